//! `gpmark.Tree`.

mod nodes;
mod sequences;

use numpy::PyArray1;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyDict, PyString, PyTuple, PyType};
use rustc_hash::FxHashSet;

use self::nodes::{fields, node_from};
pub use self::sequences::{as_trees, checked_trees_from, trees_from};
use crate::diversity::{Marker, densities};
use crate::error::require;
use crate::tree::{MAX_NODES, Unknown};
use crate::{Function, Kind, Tree};

/// An immutable, hashable expression. Make one with `Tree.parse` or `Tree.from_infix`.
///
/// `str(tree)` is its prefix notation, such as `(+ 2.5*x (sin y[-1]))`, with every digit kept.
#[pyclass(name = "Tree", module = "gpmark", frozen, eq, hash)]
#[derive(PartialEq, Eq, Hash)]
pub struct PyTree(pub Tree);

/// One of the Python functions that write and read formulas.
fn formulas<'py>(py: Python<'py>, function: &str) -> PyResult<Bound<'py, PyAny>> {
    py.import("gpmark.formulas")?.getattr(function)
}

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
    fn from_infix<'py>(text: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        formulas(text.py(), "from_infix")?.call1((text,))
    }

    /// Reads a DEAP individual, or its text.
    ///
    /// A function stays opaque unless its meaning is exactly ours. The option `functions` maps a
    /// primitive's name to a built-in function, or to None to keep it opaque.
    #[staticmethod]
    #[pyo3(signature = (text, **options))]
    fn from_deap<'py>(
        text: &Bound<'py, PyAny>,
        options: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        text.py().import("gpmark.formulas._foreign")?.call_method("from_deap", (text,), options)
    }

    /// Reads a gplearn program, or its text, in which constants have three decimals.
    ///
    /// Its `div`, `log`, `sqrt` and `inv` stay opaque, unless the option `functions` maps them to
    /// built-in functions.
    #[staticmethod]
    #[pyo3(signature = (text, **options))]
    fn from_gplearn<'py>(
        text: &Bound<'py, PyAny>,
        options: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        text.py().import("gpmark.formulas._foreign")?.call_method("from_gplearn", (text,), options)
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
        static CLASS: PyOnceLock<Py<PyType>> = PyOnceLock::new();
        let class = CLASS.import(py, "gpmark._trees", "Node")?;
        PyTuple::new(
            py,
            self.0
                .nodes()
                .iter()
                .map(|&node| class.call1(fields(node)))
                .collect::<PyResult<Vec<_>>>()?,
        )
    }

    /// The names of the variables, in order of first use.
    #[getter]
    fn variables<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        let mut seen = FxHashSet::default();
        let names = self
            .0
            .variables()
            .filter(|&(name, _)| seen.insert(name))
            .map(|(name, _)| name.as_str());
        PyTuple::new(py, names.collect::<Vec<_>>())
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

    /// The formula as text, with every digit. `Tree.from_infix` reads it.
    fn to_infix<'py>(this: &Bound<'py, Self>) -> PyResult<Bound<'py, PyAny>> {
        formulas(this.py(), "to_infix")?.call1((this,))
    }

    /// The formula as a SymPy expression.
    fn to_sympy<'py>(this: &Bound<'py, Self>) -> PyResult<Bound<'py, PyAny>> {
        formulas(this.py(), "to_sympy")?.call1((this,))
    }

    /// The formula for LaTeX's maths mode.
    fn to_latex<'py>(this: &Bound<'py, Self>) -> PyResult<Bound<'py, PyAny>> {
        formulas(this.py(), "to_latex")?.call1((this,))
    }

    /// The source of a function called `name`, which computes the tree with NumPy alone.
    #[pyo3(signature = (name = "formula"))]
    fn to_python<'py>(this: &Bound<'py, Self>, name: &str) -> PyResult<Bound<'py, PyAny>> {
        formulas(this.py(), "to_python")?.call1((this, name))
    }

    /// A spreadsheet formula. `cells` maps each variable to its cell, or lists the sheet's column
    /// names in order.
    #[pyo3(signature = (cells = None))]
    fn to_excel<'py>(
        this: &Bound<'py, Self>,
        cells: Option<&Bound<'py, PyAny>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        formulas(this.py(), "to_excel")?.call1((this, cells))
    }

    /// A Graphviz drawing. `marker`, a pair (start, levels), shades that genetic marker.
    #[pyo3(signature = (marker = None))]
    fn to_dot<'py>(
        this: &Bound<'py, Self>,
        marker: Option<&Bound<'py, PyAny>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        formulas(this.py(), "to_dot")?.call1((this, marker))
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

pub fn marker_at(start: i64, levels: i64) -> crate::Result<Marker> {
    require!(start >= 0, "a marker's start must be at least 0, not {start}");
    require!(levels >= 1, "a marker's levels must be at least 1, not {levels}");
    Ok(Marker { start: start as usize, levels: levels as usize })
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
