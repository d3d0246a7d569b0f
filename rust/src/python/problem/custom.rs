//! A problem whose fitness is a Python function.

use std::sync::{Arc, OnceLock};

use numpy::{
    Ix2, PyArrayDescrMethods, PyArrayMethods, PyReadonlyArray1, PyReadonlyArray2, PyUntypedArray,
    PyUntypedArrayMethods,
};
use pyo3::prelude::*;
use pyo3::types::PyList;

use crate::error::invalid;
use crate::eval::{Evaluator, Table};
use crate::problem::{PerCase, Primitives, Problem, Score};
use crate::python::arrays::{in_rows, packed, per_case_array, truth_bytes};
use crate::python::in_python;
use crate::python::population::flattened;
use crate::{Forest, Id, Result};

/// Each function takes a batch.
pub struct Custom {
    pub primitives: Primitives,
    /// With a table, a batch is the trees' outputs on it. Without one it is the trees.
    pub inputs: Option<Table<f64>>,
    /// Wrapped, so that higher is better and no value is NaN.
    pub fitness: Py<PyAny>,
    pub errors: Option<PerCaseFunction>,
    pub behavior: Option<PerCaseFunction>,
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

/// A user's function that gives each tree a row, as long at every call of one run.
pub struct PerCaseFunction {
    pub function: Py<PyAny>,
    role: &'static str,
    cases: OnceLock<usize>,
}

impl PerCaseFunction {
    pub fn new(function: Py<PyAny>, role: &'static str) -> Self {
        Self { function, role, cases: OnceLock::new() }
    }

    fn read(&self, returned: Bound<'_, PyAny>, trees: usize) -> PyResult<PerCase> {
        let numpy = returned.py().import("numpy")?;
        let array = numpy.call_method1("asarray", (returned,))?.cast_into::<PyUntypedArray>()?;
        if let &[_, cases] = array.shape()
            && !array.is_empty()
        {
            self.cases.get_or_init(|| cases);
        }
        let (kind, role) = (array.dtype().kind(), self.role);
        let fits = |&&cases: &&usize| array.shape() == [trees, cases] && b"biuf".contains(&kind);
        let Some(&cases) = self.cases.get().filter(fits) else {
            let cases = self.cases.get().map_or("cases".into(), usize::to_string);
            let (dtype, shape) = (array.dtype(), array.getattr("shape")?);
            return Err(invalid!(
                "the {role} function must return numbers of shape ({trees}, {cases}), a row for \
                 each tree, but returned {dtype} of shape {shape}"
            )
            .into());
        };
        let dtype = if kind == b'b' { "bool" } else { "float64" };
        let array = numpy.call_method1("require", (array, dtype, ["C", "ALIGNED"]))?;
        if let Ok(truths) = truth_bytes::<Ix2>(&array) {
            let words = in_rows(&truths.try_readonly()?)?.chunks(cases).flat_map(packed).collect();
            return Ok(PerCase::Truths { words, cases });
        }
        let mut values = in_rows(&array.extract::<PyReadonlyArray2<f64>>()?)?.to_vec();
        if role == "errors" {
            values.iter_mut().filter(|x| !x.is_finite()).for_each(|x| *x = f64::INFINITY);
        }
        Ok(PerCase::Numbers { values, cases })
    }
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
            let read = |returned: Bound<'_, PyAny>| behavior.read(returned, roots.len());
            return self.call(&behavior.function, (forest, roots, evaluator), read);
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
        self.call(&errors.function, (forest, roots, evaluator), |returned| {
            errors.read(returned, roots.len())
        })
    }
}
