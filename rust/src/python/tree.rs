//! `gpmark.Tree`.

mod exports;
mod foreign;
mod nodes;
mod sequences;

use numpy::PyArray1;
use pyo3::exceptions::PyIndexError;
use pyo3::prelude::*;
use pyo3::types::{PyString, PyTuple};

use self::exports::marker_from;
pub use self::exports::{cells_from, drawing, latex_text, nesting};
use self::nodes::{fields, node_from};
pub use self::sequences::{as_trees, checked_trees_from, read_trees, trees_from};
use super::public;
use crate::closed_form::ClosedForm;
use crate::diversity::{Marker, densities};
use crate::error::require;
use crate::notation::{self, Cells};
use crate::tree::{MAX_NODES, Unknown};
use crate::{Function, Kind, Tree};

/// An immutable, hashable expression. Make one with `Tree.parse` or `Tree.from_infix`.
///
/// `str(tree)` is its prefix notation, such as `(+ 2.5*x (sin y[-1]))`, with every digit kept.
#[pyclass(name = "Tree", module = "gpmark", frozen, eq, hash)]
#[derive(PartialEq, Eq, Hash)]
pub struct PyTree(pub Tree);

#[pymethods]
impl PyTree {
    /// Reads the notation that `str(tree)` writes. With `opaque`, a function that is not built in
    /// is kept by name and not refused.
    #[staticmethod]
    #[pyo3(signature = (text, *, opaque = false))]
    fn parse(text: &str, opaque: bool) -> PyResult<Self> {
        Ok(Self(Tree::parse(text, if opaque { Unknown::Keep } else { Unknown::Refuse })?))
    }

    /// The tree with these nodes, in prefix order: the inverse of `nodes`.
    #[staticmethod]
    fn from_nodes(nodes: &Bound<'_, PyAny>) -> PyResult<Self> {
        let nodes = nodes.try_iter()?.take(MAX_NODES + 1).map(|fields| node_from(&fields?));
        Ok(Self(Tree::new(nodes.collect::<PyResult<_>>()?)?))
    }

    /// Reads a formula such as `2.5*x + sin(y)`.
    #[staticmethod]
    fn from_infix(text: &str) -> PyResult<Self> {
        Ok(Self(Tree::from_infix(text)?))
    }

    /// Reads a DEAP individual, or its text.
    ///
    /// A function stays opaque unless its meaning is exactly ours. The option `functions` maps a
    /// primitive's name to a built-in function, or to None to keep it opaque.
    #[staticmethod]
    #[pyo3(signature = (text, *, functions = None))]
    fn from_deap(text: &Bound<'_, PyAny>, functions: Option<&Bound<'_, PyAny>>) -> PyResult<Self> {
        foreign::from_deap(text, functions).map(Self)
    }

    /// Reads a gplearn program, or its text, in which constants have only three decimals.
    ///
    /// Its `div`, `log`, `sqrt` and `inv` stay opaque, unless the option `functions` maps them to
    /// built-in functions.
    #[staticmethod]
    #[pyo3(signature = (text, *, functions = None))]
    fn from_gplearn(
        text: &Bound<'_, PyAny>,
        functions: Option<&Bound<'_, PyAny>>,
    ) -> PyResult<Self> {
        foreign::from_gplearn(text, functions).map(Self)
    }

    #[staticmethod]
    fn _unpickle(text: &str) -> PyResult<Self> {
        Self::parse(text, true)
    }

    /// The number of nodes.
    #[getter]
    fn size(&self) -> usize {
        self.0.size()
    }

    /// The depth of the deepest leaf; the root is at 0.
    #[getter]
    fn depth(&self) -> usize {
        self.0.depth()
    }

    /// The name of the root's function or variable, or None for a constant.
    #[getter]
    fn name(&self) -> Option<&'static str> {
        fields(self.0.nodes()[0]).1
    }

    /// The root's arguments.
    #[getter]
    fn children<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        PyTuple::new(py, self.0.children().into_iter().map(Self))
    }

    /// The nodes in prefix order, each a `gpmark.Node`.
    #[getter]
    fn nodes<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        let class = public(py, "Node")?;
        PyTuple::new(
            py,
            self.0
                .nodes()
                .iter()
                .map(|&node| class.call1(fields(node)))
                .collect::<PyResult<Vec<_>>>()?,
        )
    }

    /// The depth of each node, in prefix order.
    #[getter]
    fn depths<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<i64>> {
        PyArray1::from_iter(py, self.0.with_depths().map(|(_, depth)| depth as i64))
    }

    /// The size of the subtree at each node, in prefix order. It is 1 at a leaf.
    #[getter]
    fn sizes<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<i64>> {
        let mut sizes = Vec::with_capacity(self.0.size());
        self.0.fold(|_, below: &[i64]| {
            let size = 1 + below.iter().sum::<i64>();
            sizes.push(size);
            size
        });
        sizes.reverse();
        PyArray1::from_vec(py, sizes)
    }

    /// The subtree at a position in prefix order. The root is at 0.
    fn subtree(&self, position: i64) -> PyResult<Self> {
        Ok(Self(self.0.subtree(self.checked(position)?)))
    }

    /// A new tree, with `subtree` in the place of the one at this position in prefix order.
    fn replace(&self, position: i64, subtree: &Self) -> PyResult<Self> {
        Ok(Self(self.0.replace(self.checked(position)?, &subtree.0)?))
    }

    /// The names of the variables, in order of first use.
    #[getter]
    fn variables<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        PyTuple::new(py, self.0.names().iter().map(|name| name.as_str()))
    }

    /// The most rows that a variable reaches back.
    #[getter]
    fn max_lag(&self) -> usize {
        self.0.max_lag()
    }

    /// The genetic marker: `levels` levels from depth `start` down, without their numbers.
    #[pyo3(signature = (start = 0, levels = 2))]
    fn marker(&self, start: i64, levels: i64) -> PyResult<String> {
        Ok(marker_at(start, levels)?.text(&self.0))
    }

    /// The tree as a function of single values, which takes `variables` in order.
    ///
    /// By default they are its own. `functions` gives meaning to your own functions, in the forms
    /// that a problem takes them in. `Problem.compile` is quicker for many trees.
    #[pyo3(signature = (variables = None, *, functions = None))]
    fn compile<'py>(
        this: &Bound<'py, Self>,
        variables: Option<&Bound<'py, PyAny>>,
        functions: Option<&Bound<'py, PyAny>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        public(this.py(), "formulas")?.call_method1("_compiled", (variables, functions, this))
    }

    /// The number of functions, where equal subtrees count once. A root that holds outputs or
    /// defined functions is not counted.
    #[getter]
    fn gates(&self) -> u32 {
        self.0.gates()
    }

    /// An equivalent Boolean tree that is no larger, taking its variables as truth values.
    ///
    /// New gates come from `functions`, or else from the tree's own. A tree of several outputs is
    /// measured by its `gates`.
    #[pyo3(signature = (*, functions = None))]
    fn simplify(&self, py: Python<'_>, functions: Option<&Bound<'_, PyAny>>) -> PyResult<Self> {
        let parsed = |given: &Bound<'_, PyAny>| -> PyResult<Vec<Function>> {
            let listed = |_| given.extract::<Vec<String>>().map(|names| names.join(" "));
            let names = given.extract::<String>().or_else(listed)?;
            Ok(names.split_whitespace().map(str::parse).collect::<crate::Result<_>>()?)
        };
        let functions = functions.map(parsed).transpose()?;
        let workers = super::workers(Some(1));
        Ok(Self(py.detach(|| crate::circuit::simplified(&self.0, functions.as_deref(), &workers))?))
    }

    /// The tree with each call of a defined function replaced by that function's body.
    fn inline(&self, py: Python<'_>) -> PyResult<Self> {
        Ok(Self(py.detach(|| self.0.inlined())?))
    }

    /// A line for each distinct gate, such as `g1 = xor(a, b)`. `names` are those of the outputs.
    #[pyo3(signature = (names = None))]
    fn to_netlist(&self, names: Option<Vec<String>>) -> PyResult<String> {
        Ok(self.0.netlist(names.as_deref())?)
    }

    /// The formula as text that `Tree.from_infix` reads. `digits` rounds, for display only.
    #[pyo3(signature = (*, digits = None))]
    fn to_infix(&self, digits: Option<usize>) -> PyResult<String> {
        Ok(notation::infix(&self.0, digits)?)
    }

    /// The formula as a SymPy expression.
    fn to_sympy<'py>(this: &Bound<'py, Self>) -> PyResult<Bound<'py, PyAny>> {
        public(this.py(), "formulas")?.call_method1("to_sympy", (this,))
    }

    /// The formula for LaTeX's maths mode. See `formulas.to_latex`.
    #[pyo3(signature = (*, digits = None, unicode = false))]
    fn to_latex(&self, digits: Option<usize>, unicode: bool) -> PyResult<String> {
        Ok(notation::latex(&self.0, digits, unicode)?)
    }

    fn _repr_latex_(this: &Bound<'_, Self>) -> PyResult<Py<PyAny>> {
        Ok(public(this.py(), "formulas")?.call_method1("_notebook_latex", (this,))?.unbind())
    }

    fn _repr_html_(this: &Bound<'_, Self>) -> PyResult<Py<PyAny>> {
        Ok(public(this.py(), "formulas")?.call_method1("_notebook_html", (this,))?.unbind())
    }

    /// The source of a function called `name`, which computes the tree with NumPy alone.
    #[pyo3(signature = (name = "formula"))]
    fn to_python(&self, name: &str) -> PyResult<String> {
        Ok(notation::python(&self.0, name)?)
    }

    /// A spreadsheet formula. `cells` maps each variable to its cell, or lists the sheet's column
    /// names in order, whose data begin in `first_row`.
    #[pyo3(signature = (cells = None, *, first_row = 2))]
    fn to_excel(&self, cells: Option<&Bound<'_, PyAny>>, first_row: u32) -> PyResult<String> {
        let cells = cells.map_or(Ok(Cells::Default), |cells| cells_from(cells, &self.0.names()))?;
        Ok(notation::excel(&self.0, cells, first_row)?)
    }

    /// A Graphviz drawing. `marker`, a pair (start, levels), shades that genetic marker.
    #[pyo3(signature = (marker = None))]
    fn to_dot(&self, marker: Option<&Bound<'_, PyAny>>) -> PyResult<String> {
        Ok(notation::dot(&self.0, marker.map(marker_from).transpose()?))
    }

    fn __str__(&self) -> String {
        self.0.to_string()
    }

    fn __repr__(&self, py: Python<'_>) -> PyResult<String> {
        let is_opaque = self.0.nodes().iter().any(|node| matches!(node.kind, Kind::Opaque { .. }));
        let text = PyString::new(py, &self.0.to_string()).repr()?;
        Ok(format!("Tree.parse({text}{})", if is_opaque { ", opaque=True" } else { "" }))
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyAny>, (String,))> {
        Ok((py.get_type::<Self>().getattr("_unpickle")?, (self.0.to_string(),)))
    }
}

impl PyTree {
    pub fn checked(&self, position: i64) -> PyResult<usize> {
        let last = self.0.size() - 1;
        usize::try_from(position).ok().filter(|&position| position <= last).ok_or_else(|| {
            PyIndexError::new_err(format!("this tree's positions are 0 to {last}, not {position}"))
        })
    }
}

pub fn marker_at(start: i64, levels: i64) -> crate::Result<Marker> {
    require!(start >= 0, "a marker's start must be at least 0, not {start}");
    require!(levels >= 1, "a marker's levels must be at least 1, not {levels}");
    Ok(Marker { start: start as usize, levels: levels as usize })
}

/// Whether a user's function may not have this name.
#[pyfunction]
pub fn is_reserved(name: &str) -> bool {
    Function::reserves(name)
}

/// Infix text such as `4*pi`, if one of the tree's numbers is written so.
#[pyfunction]
pub fn closed_form(tree: &PyTree, number: f64) -> PyResult<Option<String>> {
    let form = ClosedForm::of(number).filter(|form| form.is_clear_beside(&tree.0.names()));
    Ok(form.map(|_| Tree::new(vec![crate::Node::constant(number)])?.to_infix()).transpose()?)
}

/// A formula for the eye, which SymPy may not read.
#[pyfunction]
pub fn brief_infix(tree: &PyTree, digits: usize) -> PyResult<String> {
    Ok(notation::brief_infix(&tree.0, Some(digits))?)
}

/// Each built-in function's name and arity.
#[pyfunction]
pub fn functions() -> Vec<(&'static str, usize)> {
    Function::ALL.iter().map(|function| (function.name(), function.arity())).collect()
}

/// For each tree, the share of `trees` that have its genetic marker. See `Tree.marker`.
#[pyfunction]
#[pyo3(signature = (trees, start = 0, levels = 2))]
pub fn marker_density<'py>(
    trees: &Bound<'py, PyAny>,
    start: i64,
    levels: i64,
) -> PyResult<Bound<'py, PyArray1<f64>>> {
    let marker = marker_at(start, levels)?;
    let markers: Vec<u64> = trees_from(trees)?.iter().map(|tree| marker.of_tree(tree)).collect();
    Ok(PyArray1::from_vec(trees.py(), densities(&markers)))
}
