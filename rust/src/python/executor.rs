//! Tasks on their way to Python's executors, and their arrival on a worker.

use std::sync::Arc;
use std::time::Duration;

use pyo3::prelude::*;
use pyo3::types::PyBytes;

use super::hooks::PyHooks;
use super::in_python;
use super::problem::PyProblem;
use crate::Result;
use crate::regression::Dataset;
use crate::run::{self, Answer, Executor};

/// A `gpmark.run._remote.Remote`.
pub struct PyExecutor(pub Py<PyAny>);

impl Executor for PyExecutor {
    fn share(&self, data: &[u8]) -> Result<()> {
        in_python(|py| self.0.call_method1(py, "share", (data,)).map(drop))
    }

    fn submit(&self, tasks: Vec<Vec<u8>>) -> Result<()> {
        in_python(|py| self.0.call_method1(py, "submit", (tasks,)).map(drop))
    }

    fn answer(&self, index: usize, patience: Duration) -> Result<Answer> {
        in_python(|py| {
            let answer = self.0.bind(py).call_method1("answer", (index, patience.as_secs_f64()))?;
            Ok(match answer.extract::<Option<&[u8]>>()? {
                None => Answer::Pending,
                Some([]) => Answer::Lost,
                Some(bytes) => Answer::Ready(bytes.to_vec()),
            })
        })
    }
}

/// The data that a fit's tasks share.
#[pyclass(name = "Dataset", module = "gpmark._core", frozen)]
pub struct PyDataset(Dataset);

#[pymethods]
impl PyDataset {
    #[new]
    fn new(py: Python<'_>, shared: &[u8]) -> PyResult<Self> {
        Ok(Self(py.detach(|| Dataset::from_bytes(shared))?))
    }
}

/// Answers a task of a run on a `Problem`, or of a fit to a `Dataset`.
#[pyfunction]
pub fn perform<'py>(
    task: &[u8],
    subject: &Bound<'py, PyAny>,
    hooks: Py<PyAny>,
) -> PyResult<Bound<'py, PyBytes>> {
    let py = subject.py();
    let answer = if let Ok(problem) = subject.cast::<PyProblem>() {
        let hooks = Arc::new(PyHooks { hooks, problem: Some(problem.clone().unbind()) });
        let problem = problem.get().problem();
        py.detach(|| run::perform(task, |_| Ok(problem), hooks))
    } else {
        let data = &subject.cast::<PyDataset>()?.get().0;
        let hooks = Arc::new(PyHooks { hooks, problem: None });
        py.detach(|| run::perform(task, |recipe| data.problem(recipe), hooks))
    };
    Ok(PyBytes::new(py, &answer?))
}
