//! A researcher's own selection, in Python.

use numpy::{PyArrayMethods, PyReadonlyArray1};
use pyo3::prelude::*;

use super::in_python;
use super::population::PyPopulation;
use super::problem::PyProblem;
use crate::{Hooks, Population, Result};

/// A `gpmark.run._hooks.Hooks`, which checks what the user's functions return.
pub struct PyHooks {
    pub hooks: Py<PyAny>,
    pub problem: Option<Py<PyProblem>>,
}

impl Hooks for PyHooks {
    fn parents(&self, pool: Population, count: usize, seed: u64) -> Result<Vec<usize>> {
        in_python(|py| {
            let picks = self.hooks.bind(py).call_method1(
                "parents",
                (PyPopulation::wrap(py, pool, self.problem.as_ref())?, count, seed),
            )?;
            Ok(picks.extract::<PyReadonlyArray1<usize>>()?.to_vec()?)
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
