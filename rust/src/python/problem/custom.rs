//! A problem whose fitness is a Python function.

use std::sync::Arc;

use numpy::{Ix2, PyArrayMethods, PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::types::PyList;

use crate::error::invalid;
use crate::eval::{Evaluator, Table};
use crate::problem::{PerCase, Primitives, Problem, Score};
use crate::python::arrays::{in_rows, packed, per_case_array, truth_bytes};
use crate::python::in_python;
use crate::python::population::flattened;
use crate::{Forest, Id, Result};

/// Each function takes a batch, and has been wrapped to check what the user's code returns.
pub struct Custom {
    pub primitives: Primitives,
    /// With a table, a batch is the trees' outputs on it. Without one it is the trees.
    pub inputs: Option<Table<f64>>,
    /// Higher is better, and never NaN.
    pub fitness: Py<PyAny>,
    pub errors: Option<Py<PyAny>>,
    pub behavior: Option<Py<PyAny>>,
    /// The least fitness that solves it.
    pub target: f64,
}

impl Custom {
    fn on_table(
        &self,
        forest: &Forest,
        roots: &[Id],
        evaluator: &mut Evaluator,
    ) -> Result<Option<PerCase>> {
        let Some(inputs) = &self.inputs else { return Ok(None) };
        let values = evaluator.outputs(inputs, forest, roots)?;
        Ok(Some(PerCase::Numbers { values, cases: inputs.cases() }))
    }

    fn call<T>(
        &self,
        function: &Py<PyAny>,
        (forest, roots, evaluator): (&Forest, &[Id], &mut Evaluator),
        read: impl FnOnce(Bound<'_, PyAny>) -> PyResult<T>,
    ) -> Result<T> {
        let outputs = self.on_table(forest, roots, evaluator)?;
        in_python(|py| {
            let batch = match outputs {
                Some(outputs) => per_case_array(py, outputs)?,
                None => PyList::new(py, flattened(forest, roots)?)?.into_any(),
            };
            read(function.bind(py).call1((batch,))?)
        })
    }
}

/// From a contiguous array with a row for each tree.
fn read_per_case(array: Bound<'_, PyAny>) -> PyResult<PerCase> {
    if let Ok(truths) = truth_bytes::<Ix2>(&array) {
        let (cases, truths) = (truths.shape()[1], truths.try_readonly()?);
        let words = in_rows(&truths)?.chunks(cases).flat_map(packed);
        return Ok(PerCase::Truths { words: words.collect(), cases });
    }
    let numbers = array.extract::<PyReadonlyArray2<f64>>()?;
    Ok(PerCase::Numbers { values: in_rows(&numbers)?.to_vec(), cases: numbers.shape()[1] })
}

impl Problem for Custom {
    fn primitives(&self) -> &Primitives {
        &self.primitives
    }

    /// A slow problem's first generation is scored in parts, but the manual says that the user's
    /// function gets each generation in one batch.
    fn is_slow(&self) -> bool {
        false
    }

    fn score(
        &self,
        forest: &Arc<Forest>,
        roots: &[Id],
        evaluator: &mut Evaluator,
    ) -> Result<Vec<Score>> {
        self.call(&self.fitness, (forest, roots, evaluator), |fitness| {
            let score = |&fitness| Score { fitness, solved: fitness >= self.target };
            let fitness = fitness.extract::<PyReadonlyArray1<f64>>()?;
            Ok(fitness.as_slice()?.iter().map(score).collect())
        })
    }

    fn outputs(&self, forest: &Forest, roots: &[Id], evaluator: &mut Evaluator) -> Result<PerCase> {
        if let Some(behavior) = &self.behavior {
            return self.call(behavior, (forest, roots, evaluator), read_per_case);
        }
        self.on_table(forest, roots, evaluator)?.ok_or_else(|| {
            invalid!(
                "this problem's trees have no outputs, which novelty search and measures of \
                 behaviour need; give problems.custom a table X or a behavior function"
            )
        })
    }

    fn errors(&self, forest: &Forest, roots: &[Id], evaluator: &mut Evaluator) -> Result<PerCase> {
        let errors = self.errors.as_ref().ok_or_else(|| {
            invalid!(
                "this problem has no per-case errors, which lexicase selection and discard_twins \
                 need; give problems.custom an errors function, or use parents=\"tournament\" \
                 and, in DensityLexicase, also discard_twins=False"
            )
        })?;
        self.call(errors, (forest, roots, evaluator), read_per_case)
    }
}
