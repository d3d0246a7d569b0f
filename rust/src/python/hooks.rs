//! A researcher's own selection and variation, in Python.

use numpy::{
    PyArrayDescrMethods, PyArrayMethods, PyReadonlyArray1, PyUntypedArray, PyUntypedArrayMethods,
};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use super::grower::PyGrower;
use super::in_python;
use super::population::PyPopulation;
use super::problem::PyProblem;
use super::tree::PyTree;
use crate::error::invalid;
use crate::problem::Primitives;
use crate::{Hooks, OwnOperator, Population, Result, Tree};

/// A `gpmark.run._hooks.Hooks`, which calls the user's functions and makes arrays of their results.
pub struct PyHooks {
    pub hooks: Py<PyAny>,
    pub problem: Option<Py<PyProblem>>,
}

impl Hooks for PyHooks {
    fn parents(&self, pool: Population, count: usize, seed: u64) -> Result<Vec<usize>> {
        in_python(|py| {
            let size = pool.members.len();
            let pool = PyPopulation::wrap(py, pool, self.problem.as_ref())?;
            let picks = self.hooks.bind(py).call_method1("parents", (pool, count, seed))?;
            indices(picks.cast()?, count, size)
        })
    }

    fn objective(&self, index: usize, candidates: Population) -> Result<Vec<f64>> {
        in_python(|py| {
            let values = self.hooks.bind(py).call_method1(
                "objective",
                (index, PyPopulation::wrap(py, candidates, self.problem.as_ref())?),
            )?;
            Ok(values.extract::<PyReadonlyArray1<f64>>()?.to_vec()?)
        })
    }

    fn vary(
        &self,
        operator: OwnOperator,
        parents: &[Tree],
        count: usize,
        primitives: &Primitives,
        seed: u64,
    ) -> Result<Vec<Tree>> {
        in_python(|py| {
            let hooks = self.hooks.bind(py);
            let function = hooks.call_method1("operator", address(operator))?;
            let rng = hooks.call_method1("generator", (PyGrower::new(primitives), seed))?;
            let parents = parents.iter().map(|tree| Bound::new(py, PyTree(tree.clone())));
            let parents: Vec<_> = parents.collect::<PyResult<_>>()?;
            let mut trees = Vec::with_capacity(count);
            while trees.len() < count {
                let at = trees.len();
                let returned = match operator {
                    OwnOperator::Initialization => function.call1((&rng,)),
                    OwnOperator::Mutation(_) => function.call1((&parents[at], &rng)),
                    OwnOperator::Crossover => {
                        function.call1((&parents[at], &parents[at ^ 1], &rng))
                    }
                }?;
                match returned.cast::<PyTuple>() {
                    // A pair is the children of both parents, of whom one may have its own already.
                    Ok(pair) if operator == OwnOperator::Crossover && pair.len() == 2 => {
                        for child in pair.iter().take(2 - at % 2) {
                            trees.push(self.tree_from(&child, operator)?);
                        }
                    }
                    _ => trees.push(self.tree_from(&returned, operator)?),
                }
            }
            Ok(trees)
        })
    }

    fn name(&self, operator: OwnOperator) -> Result<String> {
        in_python(|py| self.hooks.bind(py).call_method1("name", address(operator))?.extract())
    }
}

/// The arguments by which Python finds an operator.
fn address(operator: OwnOperator) -> (&'static str, u16) {
    (operator.role(), if let OwnOperator::Mutation(index) = operator { index } else { 0 })
}

impl PyHooks {
    fn tree_from(&self, returned: &Bound<'_, PyAny>, operator: OwnOperator) -> PyResult<Tree> {
        if let Ok(tree) = returned.cast::<PyTree>() {
            return Ok(tree.get().0.clone());
        }
        let (role, name) = (operator.role(), self.name(operator)?);
        let or_pair = if operator == OwnOperator::Crossover { " or a tuple of two" } else { "" };
        Err(PyTypeError::new_err(format!(
            "the {role} function {name} must return a Tree{or_pair}, not {}",
            returned.get_type().name()?
        )))
    }
}

/// What the parents function returned, if it is `count` indices into a pool of this `size`.
fn indices(picks: &Bound<'_, PyUntypedArray>, count: usize, size: usize) -> PyResult<Vec<usize>> {
    let refused = |what| Err(invalid!("the parents function must return {what}").into());
    if picks.shape() != [count] || !b"iu".contains(&picks.dtype().kind()) {
        let (dtype, shape) = (picks.dtype(), picks.getattr("shape")?);
        return refused(format!(
            "n = {count} integer indices, but returned {dtype} of shape {shape}"
        ));
    }
    // A negative index wraps round to a large one.
    let indices = picks.call_method1("astype", (numpy::dtype::<usize>(picks.py()),))?;
    let indices = indices.extract::<PyReadonlyArray1<usize>>()?.to_vec()?;
    if indices.iter().any(|&index| index >= size) {
        let (least, most) = (picks.call_method0("min")?, picks.call_method0("max")?);
        return refused(format!("indices from 0 to {}, but returned {least} to {most}", size - 1));
    }
    Ok(indices)
}
