//! A researcher's own selection, in Python.

use numpy::{
    PyArrayDescrMethods, PyArrayMethods, PyReadonlyArray1, PyUntypedArray, PyUntypedArrayMethods,
};
use pyo3::prelude::*;

use super::in_python;
use super::population::PyPopulation;
use super::problem::PyProblem;
use crate::error::invalid;
use crate::{Hooks, Population, Result};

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
