//! The run behind `gpmark.Run`.

use std::sync::Arc;
use std::time::{Duration, Instant};

use numpy::PyArray1;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList};
use pyo3::{PyTraverseError, PyVisit};
use serde::Deserialize;
use serde_json::Value;

use super::executor::PyExecutor;
use super::genealogy::{Names, columns};
use super::hooks::PyHooks;
use super::population::PyPopulation;
use super::problem::PyProblem;
use super::tree::{PyTree, trees_from};
use super::workers;
use crate::algorithm::{Pareto, Scheme, Settings, Unused};
use crate::error::invalid;
use crate::run::{Budget, Crew, History, Islands, Migration, Run, Stop};

/// The longest that `advance` keeps Python waiting, if generations are shorter.
const SLICE: Duration = Duration::from_millis(40);

#[pyclass(name = "Run", module = "gpmark._core")]
pub struct PyRun {
    run: Islands,
    crew: Crew,
    executor: Option<Arc<PyExecutor>>,
    hooks: Arc<PyHooks>,
    /// The scheme's settings, without what it remembers.
    scheme: Value,
}

/// Whether `whole` has every value of `part`, in the same place.
fn contains(whole: &Value, part: &Value) -> bool {
    match part {
        Value::Object(fields) => fields.iter().all(|(name, value)| contains(&whole[name], value)),
        Value::Number(number) => whole.as_f64() == number.as_f64(),
        _ => whole == part,
    }
}

/// A stated scheme with the settings that it leaves to the core, which a state must also match.
fn with_defaults(mut scheme: Value) -> Value {
    if let Some(Value::Object(settings)) = scheme.get_mut("pareto")
        && let Ok(Value::Object(defaults)) = serde_json::to_value(Pareto::default())
    {
        for (name, value) in defaults {
            settings.entry(name).or_insert(value);
        }
    }
    scheme
}

fn not_valid(error: serde_json::Error) -> crate::Error {
    invalid!("the algorithm is not valid: {error}")
}

fn stop_name(stop: Stop) -> &'static str {
    match stop {
        Stop::Solved => "solved",
        Stop::Evaluations => "max_evaluations",
        Stop::Generations => "max_generations",
        Stop::Time => "max_time",
        Stop::Stalled => "stalled",
    }
}

/// The settings that a run of this algorithm would not use, each with the reason.
#[pyfunction]
pub fn unused_settings(algorithm: &str, boolean: bool) -> PyResult<Vec<(&'static str, String)>> {
    let (settings, scheme) = serde_json::from_str(algorithm).map_err(not_valid)?;
    Ok(Unused::of(&settings, &scheme, boolean).0)
}

/// A `gpmark.run._islands.Spread`.
#[derive(FromPyObject)]
struct Spread {
    islands: usize,
    migration_interval: u64,
    migrants: usize,
    threads: Option<usize>,
    remote: Option<Py<PyAny>>,
    /// Whether the problem or the algorithm calls the user's code.
    has_hooks: bool,
}

#[pymethods]
impl PyRun {
    /// `algorithm` is the JSON of the settings and the scheme. There is a genealogy unless
    /// `keeps_trees` is None.
    #[new]
    fn new(
        problem: &Bound<'_, PyProblem>,
        algorithm: &str,
        hooks: Py<PyAny>,
        seed: u64,
        initial: &Bound<'_, PyAny>,
        spread: Spread,
        keeps_trees: Option<bool>,
    ) -> PyResult<Self> {
        let (settings, stated): (Settings, Value) =
            serde_json::from_str(algorithm).map_err(not_valid)?;
        let scheme = Scheme::deserialize(&stated).map_err(not_valid)?;
        let hooks = Arc::new(PyHooks { hooks, problem: Some(problem.clone().unbind()) });
        let problem = problem.get();
        let initial = problem.trees_from(initial)?;
        let island = |seed| {
            let run = Run::new(problem.problem(), settings.clone(), scheme.clone(), seed);
            run.with_hooks(hooks.clone()).with_initial(&initial)
        };
        let Spread { islands, migration_interval: interval, migrants, .. } = spread;
        let migration = Migration { intervals: (interval, interval), growth: 0.0, migrants };
        let executor = spread.remote.map(|remote| Arc::new(PyExecutor(remote)));
        let crew = Crew {
            workers: workers(problem.functions().limit_threads(spread.threads)),
            executor: executor.clone().map(|executor| executor as _),
            calls_host: spread.has_hooks,
        };
        let mut run = Islands::new(islands, migration, seed, island)?;
        if let Some(keeps_trees) = keeps_trees {
            run = run.with_genealogy(keeps_trees);
        }
        Ok(Self { run, crew, executor, hooks, scheme: with_defaults(stated) })
    }

    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        visit.call(self.executor.as_ref().map(|executor| &executor.0))?;
        visit.call(&self.hooks.hooks)?;
        visit.call(&self.hooks.problem)
    }

    /// Runs for a moment, and no further than generation `pause_at`. Returns the reason to stop, if
    /// any.
    fn advance(
        &mut self,
        py: Python<'_>,
        max_evaluations: Option<u64>,
        max_generations: Option<u64>,
        seconds_left: Option<f64>,
        stop_when_solved: bool,
        pause_at: Option<u64>,
    ) -> PyResult<Option<&'static str>> {
        let start = Instant::now();
        let deadline = seconds_left.and_then(|seconds| {
            start.checked_add(Duration::try_from_secs_f64(seconds.max(0.0)).ok()?)
        });
        let budget = Budget { max_evaluations, max_generations, deadline, stop_when_solved };
        let pause = || start.elapsed() >= SLICE;
        Ok(py.detach(|| self.run.advance(&self.crew, &budget, pause_at, pause))?.map(stop_name))
    }

    fn reason_to_stop(
        &self,
        max_evaluations: Option<u64>,
        max_generations: Option<u64>,
        stop_when_solved: bool,
    ) -> Option<&'static str> {
        let budget = Budget { max_evaluations, max_generations, deadline: None, stop_when_solved };
        self.run.reason_to_stop(&budget).map(stop_name)
    }

    fn insert(&mut self, py: Python<'_>, trees: &Bound<'_, PyAny>, island: usize) -> PyResult<()> {
        let trees = trees_from(trees)?;
        Ok(py.detach(|| self.run.insert(&self.crew, island, &trees))?)
    }

    /// Scores the population on `problem`, which the run then goes on with.
    fn rescore(&mut self, problem: &Bound<'_, PyProblem>, has_hooks: bool) -> PyResult<()> {
        let (py, owner) = (problem.py(), Some(problem.clone().unbind()));
        let hooks = Arc::new(PyHooks { hooks: self.hooks.hooks.clone_ref(py), problem: owner });
        let (problem, shared) = (problem.get().problem(), hooks.clone() as _);
        py.detach(|| self.run.rescore(&self.crew, &problem, &shared))?;
        (self.hooks, self.crew.calls_host) = (hooks, has_hooks);
        Ok(())
    }

    /// Appends the columns of the genealogy's new rows to `chunks`, if they are many or `all`
    /// are wanted.
    fn take_births(&mut self, chunks: &Bound<'_, PyList>, all: bool) -> PyResult<()> {
        // Ctrl-C can strike only while Python code runs, so none does once the rows are taken.
        let names = Names::of(&self.run.runs()[0].state.settings, &*self.hooks)?;
        let Some(births) = self.run.take_births(all) else { return Ok(()) };
        chunks.append(columns(chunks.py(), &births, &names)?)
    }

    #[getter]
    fn best_id(&self) -> Option<u32> {
        self.run.best_id()
    }

    /// The number of whole generations, the initial one included.
    #[getter]
    fn rows(&self) -> usize {
        self.run.history().evaluations.len()
    }

    #[getter]
    fn evaluations(&self) -> u64 {
        self.run.evaluations()
    }

    /// The best tree, its fitness, and the evaluations at the first solution.
    #[getter]
    fn best(&self) -> Option<(PyTree, f64, Option<u64>)> {
        self.run.best().map(|best| (PyTree(best.tree), best.fitness, best.solved_at))
    }

    fn population<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        PyPopulation::wrap(py, self.run.population()?, self.hooks.problem.as_ref())
    }

    fn history<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        history_columns(py, self.run.history())
    }

    fn save(&self, py: Python<'_>) -> PyResult<Vec<u8>> {
        Ok(py.detach(|| self.run.save())?)
    }

    fn restore(&mut self, py: Python<'_>, state: &[u8]) -> PyResult<()> {
        py.detach(|| self.run.restore(state))?;
        // The state holds the scheme's settings too, whose ranges only the configs check.
        let is_own = |run: &Run| {
            serde_json::to_value(run.scheme()).is_ok_and(|stored| contains(&stored, &self.scheme))
        };
        match self.run.runs().iter().all(is_own) {
            true => Ok(()),
            false => Err(invalid!("its state is of another algorithm").into()),
        }
    }
}

pub fn history_columns<'py>(py: Python<'py>, history: &History) -> PyResult<Bound<'py, PyDict>> {
    let columns = PyDict::new(py);
    columns.set_item("generation", PyArray1::from_iter(py, 0..history.evaluations.len() as i64))?;
    columns.set_item(
        "evaluations",
        PyArray1::from_iter(py, history.evaluations.iter().map(|&count| count as i64)),
    )?;
    columns.set_item("best_fitness", PyArray1::from_slice(py, &history.best_fitness))?;
    columns.set_item("mean_fitness", PyArray1::from_slice(py, &history.mean_fitness))?;
    columns.set_item("mean_size", PyArray1::from_slice(py, &history.mean_size))?;
    Ok(columns)
}
