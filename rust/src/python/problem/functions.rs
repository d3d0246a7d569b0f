//! A user's own functions, which are NumPy callables or mere names.

use std::sync::Arc;

use numpy::{Element, Ix1, PyArray1, PyArrayMethods, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use crate::error::{invalid, require};
use crate::eval::definition::Definition;
use crate::eval::{External, Operand, Table, Word, unpack};
use crate::python::arrays::{packed, truth_bytes};
use crate::python::in_python;
use crate::python::tree::{checked_trees_from, trees_from};
use crate::tree::Unknown;
use crate::{Kind, Name, Result, Tree};

/// A `gpmark._functions.OwnFunction`.
#[derive(Clone, FromPyObject)]
pub struct OwnFunction {
    name: String,
    arity: u16,
    /// A mere name has none.
    #[pyo3(from_py_with = shared)]
    kernel: Option<Arc<Kernel>>,
    formula: Option<String>,
}

/// The user's callable, and what turns a result of an unusual type or layout into a plain array.
type Kernel = (Py<PyAny>, Py<PyAny>);

fn shared(kernel: &Bound<'_, PyAny>) -> PyResult<Option<Arc<Kernel>>> {
    Ok(kernel.extract::<Option<Kernel>>()?.map(Arc::new))
}

#[derive(Clone, Default)]
pub struct OwnFunctions(pub Vec<OwnFunction>);

/// A word as NumPy sees it.
pub trait Exchanged: Word {
    type Item: Element + Copy;

    fn items(words: Vec<Self>) -> Vec<Self::Item>;
    /// `None` unless `values` is a contiguous array of items that fills `out`.
    fn store(values: &Bound<'_, PyAny>, out: &mut [Self]) -> Option<()>;
}

impl<T: crate::vector::Real + Element> Exchanged for T {
    type Item = T;

    fn items(words: Vec<T>) -> Vec<T> {
        words
    }

    fn store(values: &Bound<'_, PyAny>, out: &mut [T]) -> Option<()> {
        let values = values.extract::<PyReadonlyArray1<T>>().ok()?;
        let values = values.as_slice().ok()?;
        (values.len() == out.len()).then(|| out.copy_from_slice(values))
    }
}

impl Exchanged for u64 {
    type Item = bool;

    fn items(words: Vec<u64>) -> Vec<bool> {
        unpack(&words, words.len() * 64).collect()
    }

    fn store(values: &Bound<'_, PyAny>, out: &mut [u64]) -> Option<()> {
        let values = truth_bytes::<Ix1>(values).ok()?.try_readonly().ok()?;
        let values = values.as_slice().ok()?;
        (values.len() == out.len() * 64).then(|| out.copy_from_slice(&packed(values)))
    }
}

impl OwnFunction {
    pub fn kind(&self) -> Kind {
        Kind::Opaque { name: Name::from(&self.name), arity: self.arity }
    }

    /// What a fit computes it by. Calls of Python go through `wrap`.
    pub fn definition(&self, wrap: impl Fn(External<f64>) -> External<f64>) -> Result<Definition> {
        let name = Name::from(&self.name);
        match (&self.formula, &self.kernel) {
            (Some(formula), _) => Definition::function(name, formula),
            (_, Some(kernel)) => {
                require!(
                    (1..=3).contains(&self.arity),
                    "a fit's function {name:?} must take 1 to 3 arguments"
                );
                Ok(Definition::host(name, self.arity.into(), wrap(external(kernel.clone()))))
            }
            _ => Err(invalid!("the function {name:?} has no meaning")),
        }
    }
}

fn external<W: Exchanged>(kernel: Arc<Kernel>) -> External<W> {
    Arc::new(move |operands, out| {
        let (compute, convert) = &*kernel;
        let is_stored = in_python(|py| {
            let array = |operand: &Operand<W>| {
                let mut words = vec![W::zeroed(); out.len()];
                operand.write_to(&mut words);
                PyArray1::from_vec(py, W::items(words))
            };
            let arguments = PyTuple::new(py, operands.iter().map(array))?;
            let values = compute.bind(py).call1(&arguments)?;
            Ok(W::store(&values, out).is_some()
                || W::store(&convert.bind(py).call1((values, arguments.get_item(0)?))?, out)
                    .is_some())
        })?;
        require!(is_stored, "a function must not change the shape or the type of its arguments");
        Ok(())
    })
}

impl OwnFunctions {
    pub fn python_objects(&self) -> impl Iterator<Item = &Py<PyAny>> {
        let kernels = self.0.iter().filter_map(|function| function.kernel.as_deref());
        kernels.flat_map(|(compute, convert)| [compute, convert])
    }

    /// Lets `table` compute those that have a meaning.
    pub fn add_to<W: Exchanged>(&self, table: Table<W>) -> Table<W> {
        table.with_externals(self.0.iter().filter_map(|function| {
            Some((Name::from(&function.name), external(function.kernel.clone()?)))
        }))
    }

    /// Threads would only queue for the GIL.
    pub fn limit_threads(&self, threads: Option<usize>) -> Option<usize> {
        if self.0.is_empty() { threads } else { Some(1) }
    }

    /// An iterable of trees or their texts, which may use these functions.
    pub fn trees_from(&self, objects: &Bound<'_, PyAny>) -> PyResult<Vec<Tree>> {
        if self.0.is_empty() {
            return trees_from(objects);
        }
        let trees = checked_trees_from(objects, Unknown::Keep, |tree| self.admit(tree))?;
        let kinds: Vec<Kind> = self.0.iter().map(OwnFunction::kind).collect();
        Ok(trees.iter().map(|tree| tree.preferring(&kinds)).collect())
    }

    fn admit(&self, tree: &Tree) -> Result<()> {
        for node in tree.nodes() {
            let Kind::Opaque { name, arity } = node.kind else { continue };
            let Some(own) = self.0.iter().find(|own| own.name == name.as_str()) else {
                if node.kind.role().is_some() {
                    continue;
                }
                let names: Vec<&str> = self.0.iter().map(|own| own.name.as_str()).collect();
                return Err(invalid!("unknown function {node}; yours are {}", names.join(" ")));
            };
            require!(own.arity == arity, "{node} takes {} argument(s), not {arity}", own.arity);
        }
        Ok(())
    }
}
