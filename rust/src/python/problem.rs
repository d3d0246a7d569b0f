//! Problems, as `gpmark.problems` builds them.

mod custom;
pub mod functions;

use std::sync::Arc;

use custom::{Custom, PerCaseFunction};
use functions::{OwnFunction, OwnFunctions};
use numpy::{Ix1, PyArray1, PyArrayMethods, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use pyo3::{PyTraverseError, PyVisit};

use super::arrays::{column_dict, number_table, packed, truth_bytes, truth_table};
use super::tree::PyTree;
use super::workers;
use crate::error::invalid;
use crate::eval::{Evaluator, unpack};
use crate::problem::{
    BENCHMARKS, Constants, PerCase, Primitives, Problem, Regression, TruthTable, examples,
};
use crate::run::room;
use crate::{Forest, Id, Kind, Tree};

#[pyclass(name = "Primitives", module = "gpmark._core", frozen)]
pub struct PyPrimitives(pub Primitives, pub OwnFunctions);

#[derive(FromPyObject)]
enum Listed {
    BuiltIn(String),
    Own(OwnFunction),
}

#[pymethods]
impl PyPrimitives {
    /// `variables` are names with their lags.
    #[new]
    #[pyo3(signature = (functions, variables, constants = None, coefficients = None))]
    fn new(
        functions: Vec<Listed>,
        variables: Vec<(String, u16)>,
        constants: Option<(f64, f64)>,
        coefficients: Option<(f64, f64)>,
    ) -> PyResult<Self> {
        let mut own = OwnFunctions::default();
        let kind = |listed| match listed {
            Listed::BuiltIn(name) => name.parse().map(Kind::Function),
            Listed::Own(function) => {
                let kind = function.kind();
                own.0.push(function);
                Ok(kind)
            }
        };
        let functions = functions.into_iter().map(kind).collect::<crate::Result<_>>()?;
        let variables =
            variables.iter().map(|(name, lag)| Kind::Variable { name: name.into(), lag: *lag });
        let constants = Constants::uniform(constants);
        Ok(Self(Primitives::new(functions, variables.collect(), constants, coefficients)?, own))
    }

    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        self.1.python_objects().try_for_each(|object| visit.call(object))
    }
}

enum Task {
    Boolean(Arc<TruthTable>),
    Real(Arc<Regression>),
    Custom(Arc<Custom>),
}

#[pyclass(name = "Problem", module = "gpmark._core", frozen)]
pub struct PyProblem(Task, Option<Py<PyPrimitives>>);

impl From<Task> for PyProblem {
    fn from(task: Task) -> Self {
        Self(task, None)
    }
}

impl PyProblem {
    /// The user's own functions that its trees may hold.
    pub fn functions(&self) -> &OwnFunctions {
        static NONE: OwnFunctions = OwnFunctions(Vec::new());
        self.1.as_ref().map_or(&NONE, |primitives| &primitives.get().1)
    }

    pub fn problem(&self) -> Arc<dyn Problem> {
        match &self.0 {
            Task::Boolean(problem) => problem.clone(),
            Task::Real(problem) => problem.clone(),
            Task::Custom(problem) => problem.clone(),
        }
    }
}

#[pymethods]
impl PyProblem {
    #[staticmethod]
    fn multiplexer(inputs: usize) -> PyResult<Self> {
        Ok(Task::Boolean(TruthTable::multiplexer(inputs)?.into()).into())
    }

    #[staticmethod]
    fn parity(inputs: usize) -> PyResult<Self> {
        Ok(Task::Boolean(TruthTable::even_parity(inputs)?.into()).into())
    }

    #[staticmethod]
    fn quartic(seed: u64) -> PyResult<Self> {
        Ok(Task::Real(Regression::quartic(seed)?.into()).into())
    }

    #[staticmethod]
    fn benchmark(name: &str, seed: u64, is_test: bool) -> PyResult<Self> {
        let known = BENCHMARKS.iter().find(|benchmark| benchmark.name == name);
        let benchmark = known.ok_or_else(|| invalid!("unknown benchmark {name:?}"))?;
        Ok(Task::Real(benchmark.problem(seed, is_test)?.into()).into())
    }

    #[staticmethod]
    fn truth_table(
        primitives: Py<PyPrimitives>,
        columns: &Bound<'_, PyDict>,
        target: &Bound<'_, PyAny>,
    ) -> PyResult<Self> {
        let target = truth_bytes::<Ix1>(target)?.try_readonly()?;
        let (target, PyPrimitives(parts, own)) = (target.as_slice()?, primitives.get());
        let inputs = own.teach(truth_table(columns, target.len())?);
        let problem = TruthTable::new(parts.clone(), inputs, packed(target))?;
        Ok(Self(Task::Boolean(problem.into()), Some(primitives)))
    }

    #[staticmethod]
    fn regression(
        primitives: Py<PyPrimitives>,
        columns: &Bound<'_, PyDict>,
        target: PyReadonlyArray1<f64>,
        weights: PyReadonlyArray1<f64>,
        tolerance: f64,
    ) -> PyResult<Self> {
        let (target, weights) = (target.as_slice()?, weights.as_slice()?);
        let PyPrimitives(parts, own) = primitives.get();
        let inputs = own.teach(number_table(columns, target.len(), 0)?);
        let problem = Regression::new(parts.clone(), inputs, target, weights, tolerance)?;
        Ok(Self(Task::Real(problem.into()), Some(primitives)))
    }

    /// `table` is the columns and their length.
    #[staticmethod]
    fn custom(
        primitives: Py<PyPrimitives>,
        table: Option<(Bound<'_, PyDict>, usize)>,
        fitness: Py<PyAny>,
        errors: Option<Py<PyAny>>,
        behavior: Option<Py<PyAny>>,
        target: f64,
    ) -> PyResult<Self> {
        let PyPrimitives(parts, own) = primitives.get();
        let inputs = table.map(|(columns, rows)| number_table(&columns, rows, 0)).transpose()?;
        let inputs = inputs.map(|inputs| own.teach(inputs));
        inputs.iter().try_for_each(|inputs| parts.check(inputs))?;
        let errors = errors.map(|function| PerCaseFunction::new(function, "errors"));
        let behavior = behavior.map(|function| PerCaseFunction::new(function, "behavior"));
        let problem =
            Custom { primitives: parts.clone(), inputs, fitness, errors, behavior, target };
        Ok(Self(Task::Custom(problem.into()), Some(primitives)))
    }

    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        if let Task::Custom(custom) = &self.0 {
            visit.call(&custom.fitness)?;
            custom
                .errors
                .iter()
                .chain(&custom.behavior)
                .try_for_each(|one| visit.call(&one.function))?;
        }
        visit.call(&self.1)
    }

    /// Whether errors are truth values. It computes those of one leaf to find out.
    fn has_boolean_errors(&self) -> PyResult<bool> {
        let (problem, mut forest) = (self.problem(), Forest::default());
        let leaf = forest.plant(&Tree::new(vec![problem.primitives().terminals[0].into()])?);
        let errors =
            problem.errors(&forest, &[leaf], &mut Evaluator::forgetful(workers(Some(1))))?;
        Ok(matches!(errors, PerCase::Truths { .. }))
    }

    /// The columns by name, and the target.
    fn cases<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyDict>, Bound<'py, PyAny>)> {
        let columns = PyDict::new(py);
        let target = match &self.0 {
            Task::Boolean(problem) => {
                let array = |words| PyArray1::from_iter(py, unpack(words, problem.inputs.cases()));
                problem.inputs.names().iter().try_for_each(|&name| {
                    columns.set_item(name.as_str(), array(problem.inputs.column(name)))
                })?;
                array(&problem.target).into_any()
            }
            Task::Real(problem) => {
                let array =
                    |values: &[f64]| PyArray1::from_slice(py, &values[..problem.inputs.cases()]);
                problem.inputs.names().iter().try_for_each(|&name| {
                    columns.set_item(name.as_str(), array(problem.inputs.column(name)))
                })?;
                array(&problem.target).into_any()
            }
            Task::Custom(_) => PyArray1::<f64>::zeros(py, 0, false).into_any(),
        };
        Ok((columns, target))
    }

    /// From trees or their texts, which may use the problem's own functions.
    fn as_trees(&self, trees: &Bound<'_, PyAny>) -> PyResult<Vec<PyTree>> {
        Ok(self.functions().trees_from(trees)?.into_iter().map(PyTree).collect())
    }

    fn fitness<'py>(&self, trees: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyArray1<f64>>> {
        let (py, trees, problem, mut forest) =
            (trees.py(), self.functions().trees_from(trees)?, self.problem(), Forest::default());
        room::to_plant(&trees)?;
        trees.iter().try_for_each(|tree| problem.admit(tree))?;
        let roots: Vec<Id> = trees.iter().map(|tree| forest.plant(tree)).collect();
        let scores = py.detach(|| {
            problem.score(&Arc::new(forest), &roots, &mut Evaluator::forgetful(workers(Some(1))))
        })?;
        Ok(PyArray1::from_iter(py, scores.iter().map(|score| score.fitness)))
    }
}

/// The columns of one of `gpmark.datasets`.
#[pyfunction]
pub fn example_table<'py>(py: Python<'py>, name: &str) -> PyResult<Bound<'py, PyDict>> {
    let columns = match name {
        "braking" => examples::braking(),
        "stops" => examples::stops(),
        "bends" => examples::bends(),
        "oven" => examples::oven(),
        _ => Err(invalid!("unknown table {name:?}")),
    };
    column_dict(py, columns?)
}
