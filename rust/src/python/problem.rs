//! Problems, as `gpmark.problems` builds them.

pub mod branches;
mod custom;
pub mod functions;
mod primitives;

use std::sync::Arc;

use custom::{Custom, PerCaseFunction};
use functions::OwnFunctions;
use numpy::{Ix1, PyArray1, PyArrayMethods, PyReadonlyArray1};
use primitives::Listed;
pub use primitives::PyPrimitives;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use pyo3::{PyTraverseError, PyVisit};

use super::arrays::{column_dict, number_table, packed, truth_bytes, truth_table};
use super::tree::{PyTree, checked_trees_from};
use super::workers;
use crate::error::invalid;
use crate::eval::{Evaluator, Table, unpack};
use crate::problem::programs::{Ant, Expression, Lawnmower, Order, Programs, World};
use crate::problem::{
    BENCHMARKS, Classification, PerCase, Problem, Regression, TruthTable, Types, examples,
};
use crate::run::room;
use crate::tree::Unknown;
use crate::variation::Grower;
use crate::{Forest, Id, Rng, Tree};

enum Task {
    Boolean(Arc<TruthTable>),
    Real(Arc<Regression>),
    Classes(Arc<Classification>),
    Programs(Arc<dyn Problem>),
    Custom(Arc<Custom>),
    /// With the problem that it was made from, whose Python objects it shares.
    Branched(Arc<dyn Problem>, Option<Py<PyProblem>>),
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
            Task::Classes(problem) => problem.clone(),
            Task::Programs(problem) => problem.clone(),
            Task::Custom(problem) => problem.clone(),
            Task::Branched(problem, _) => problem.clone(),
        }
    }

    /// An iterable of trees or their texts, which may use the problem's functions.
    pub fn trees_from(&self, trees: &Bound<'_, PyAny>) -> PyResult<Vec<Tree>> {
        match &self.0 {
            Task::Branched(_, Some(inner)) => inner.get().trees_from(trees),
            Task::Programs(_) => checked_trees_from(trees, Unknown::Keep, |_| Ok(())),
            _ => self.functions().trees_from(trees),
        }
    }

    fn of_world(world: impl World + 'static) -> Self {
        Task::Programs(Arc::new(Programs(world))).into()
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

    /// A benchmark with other functions.
    fn with_functions(&self, py: Python<'_>, functions: Vec<Listed>) -> PyResult<Self> {
        let chosen = Py::new(py, PyPrimitives::chosen(self.problem().primitives(), functions)?)?;
        let PyPrimitives(parts, own) = chosen.get();
        let task = match &self.0 {
            Task::Boolean(usual) => {
                Task::Boolean(usual.with(parts.clone(), |table| own.add_to(table))?.into())
            }
            Task::Real(usual) => {
                Task::Real(usual.with(parts.clone(), |table| own.add_to(table))?.into())
            }
            _ => return Err(invalid!("this problem's functions are fixed").into()),
        };
        Ok(Self(task, Some(chosen)))
    }

    #[staticmethod]
    fn ant(trail: &str, steps: u32) -> PyResult<Self> {
        Ok(Self::of_world(Ant::new(trail, steps)?))
    }

    #[staticmethod]
    fn lawnmower(side: u32) -> PyResult<Self> {
        Ok(Self::of_world(Lawnmower::new(side)?))
    }

    #[staticmethod]
    fn order(pairs: u16, is_majority: bool) -> PyResult<Self> {
        let expression = if is_majority { Expression::Majority } else { Expression::Order };
        Ok(Self::of_world(Order::new(pairs.into(), expression)?))
    }

    #[staticmethod]
    fn classification(
        primitives: Py<PyPrimitives>,
        columns: &Bound<'_, PyDict>,
        target: &Bound<'_, PyAny>,
    ) -> PyResult<Self> {
        let target = truth_bytes::<Ix1>(target)?.try_readonly()?;
        let (target, PyPrimitives(parts, own)) = (target.as_slice()?, primitives.get());
        let inputs = own.add_to(number_table(columns, target.len(), 0)?);
        let problem = Classification::new(parts.clone(), inputs, packed(target))?;
        Ok(Self(Task::Classes(problem.into()), Some(primitives)))
    }

    #[staticmethod]
    fn truth_table(
        primitives: Py<PyPrimitives>,
        columns: &Bound<'_, PyDict>,
        target: &Bound<'_, PyAny>,
    ) -> PyResult<Self> {
        let target = truth_bytes::<Ix1>(target)?.try_readonly()?;
        let (target, PyPrimitives(parts, own)) = (target.as_slice()?, primitives.get());
        let inputs = own.add_to(truth_table(columns, target.len())?);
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
        let inputs = own.add_to(number_table(columns, target.len(), 0)?);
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
        let inputs = inputs.map(|inputs| own.add_to(inputs));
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
        if let Task::Branched(_, inner) = &self.0 {
            visit.call(inner)?;
        }
        visit.call(&self.1)
    }

    /// Whether errors are truth values. It computes those of a smallest tree to find out.
    fn has_boolean_errors(&self) -> PyResult<bool> {
        let (problem, mut forest) = (self.problem(), Forest::default());
        let grower = Grower::new(problem.primitives(), &mut forest);
        let leaf = match grower.types[Types::ROOT].terminals.first() {
            Some(terminal) => grower.terminal(&mut forest, terminal, &mut Rng::new(0)),
            None => grower.smallest(&mut forest, Types::ROOT, &mut Rng::new(0)),
        };
        let errors =
            problem.errors(&forest, &[leaf], &mut Evaluator::forgetful(workers(Some(1))))?;
        Ok(matches!(errors, PerCase::Truths { .. }))
    }

    /// The columns by name, and the target.
    fn cases<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyDict>, Bound<'py, PyAny>)> {
        let columns = PyDict::new(py);
        let numbers = |table: &Table<f64>| {
            table.names().iter().try_for_each(|&name| {
                columns.set_item(
                    name.as_str(),
                    PyArray1::from_slice(py, &table.column(name)[..table.cases()]),
                )
            })
        };
        let target = match &self.0 {
            Task::Boolean(problem) => {
                let array = |words| PyArray1::from_iter(py, unpack(words, problem.inputs.cases()));
                problem.inputs.names().iter().try_for_each(|&name| {
                    columns.set_item(name.as_str(), array(problem.inputs.column(name)))
                })?;
                array(&problem.target).into_any()
            }
            Task::Real(problem) => {
                numbers(&problem.inputs)?;
                PyArray1::from_slice(py, &problem.target[..problem.inputs.cases()]).into_any()
            }
            Task::Classes(problem) => {
                numbers(&problem.inputs)?;
                PyArray1::from_iter(py, unpack(&problem.target, problem.inputs.cases())).into_any()
            }
            Task::Programs(_) | Task::Branched(..) | Task::Custom(_) => {
                PyArray1::<f64>::zeros(py, 0, false).into_any()
            }
        };
        Ok((columns, target))
    }

    /// From trees or their texts, which may use the problem's own functions.
    fn as_trees(&self, trees: &Bound<'_, PyAny>) -> PyResult<Vec<PyTree>> {
        Ok(self.trees_from(trees)?.into_iter().map(PyTree).collect())
    }

    fn fitness<'py>(&self, trees: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyArray1<f64>>> {
        let (py, trees, problem, mut forest) =
            (trees.py(), self.trees_from(trees)?, self.problem(), Forest::default());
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
