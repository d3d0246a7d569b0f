//! The one call behind each estimator's `fit` and `refit`.

mod task;
mod watcher;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use numpy::{PyArrayMethods, PyReadonlyArray1};
use pyo3::exceptions::PyKeyboardInterrupt;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use serde::Deserialize;
use serde_json::Value;

use self::task::Task;
use self::watcher::Watcher;
use super::arrays::number_table;
use super::executor::PyExecutor;
use super::hooks::PyHooks;
use super::in_python;
use super::own_code::OwnCode;
use super::tree::{PyTree, trees_from};
use crate::algorithm::{Scheme, Settings};
use crate::error::invalid;
use crate::regression::constraints::Constraints;
use crate::regression::forms::{self, Form};
use crate::regression::levels::{Category, LevelTable};
use crate::regression::units::UnitSystem;
use crate::regression::{
    Allowance, Config, Earlier, Fit, Front, Inputs, Journal, Leader, Member, Options, Regression,
};
use crate::{Function, Kind, Result, Workers, abandonable};

#[derive(Deserialize)]
struct Request {
    task: Task,
    form: Option<Form>,
    units: Option<UnitSystem>,
    constraints: Option<Constraints>,
    functions: Vec<String>,
    /// Names with their lags.
    variables: Vec<(String, u16)>,
    /// The columns that hold codes, each with its number of levels.
    #[serde(default)]
    levels: BTreeMap<String, usize>,
    /// Those of each model to refit, or of each that a warm start continues.
    #[serde(default)]
    tables: Vec<Vec<LevelTable>>,
    max_size: usize,
    max_evaluations: Option<u64>,
    max_time: Option<f64>,
    /// The part of `max_time` that is spent already.
    elapsed: f64,
    algorithm: (Settings, Scheme),
    seed: u64,
    threads: usize,
    has_bar: bool,
    has_monitors: bool,
    /// Changes to the task's [`Config`].
    config: Value,
}

type FittedMember = (Vec<PyTree>, f64, bool, bool, String, String);

/// A `gpmark.estimators._course.Course`.
#[derive(FromPyObject)]
pub struct Course<'py> {
    islands: usize,
    island_size: Option<usize>,
    remote: Option<Py<PyAny>>,
    earlier_formulas: Bound<'py, PyAny>,
    earlier_evaluations: u64,
    checkpoint: Option<Bound<'py, PyAny>>,
}

impl Course<'_> {
    fn journal(&self) -> PyResult<Option<Journal>> {
        let Some(checkpoint) = &self.checkpoint else { return Ok(None) };
        let period = Duration::from_secs_f64(checkpoint.getattr("PERIOD_SECONDS")?.extract()?);
        let journal = Journal::new(checkpoint.getattr("state")?.extract()?, period);
        Ok(Some(journal?))
    }
}

#[derive(IntoPyObject, Default)]
pub struct Fitted {
    /// As JSON, in the place of the members, for differential equations.
    equations: Option<String>,
    /// Each member's trees, its loss, whether it is a law or an average, and as JSON its
    /// `Uncertainty` and its tables.
    members: Vec<FittedMember>,
    /// For each, as JSON, the limits of its inputs, the units of its constants, its `Dynamics` and
    /// the limits of its output.
    findings: Vec<String>,
    chosen: usize,
    loss: String,
    outliers: Vec<usize>,
    /// The ends of each variable's domain.
    domain: Vec<(f64, f64)>,
    evaluations: u64,
    is_interrupted: bool,
}

/// `request` is JSON. `rows` are the columns, the target and the weights.
#[pyfunction]
pub fn fit<'py>(
    request: &str,
    rows: (Bound<'py, PyDict>, PyReadonlyArray1<f64>, PyReadonlyArray1<f64>),
    initial: &Bound<'py, PyAny>,
    models: Vec<Bound<'py, PyAny>>,
    hooks: Py<PyAny>,
    search: Py<PyAny>,
    course: Course<'py>,
) -> PyResult<Fitted> {
    let now = Instant::now();
    let Request {
        task,
        form,
        units,
        constraints,
        functions,
        variables,
        levels,
        mut tables,
        max_size,
        max_evaluations,
        max_time,
        elapsed,
        algorithm,
        seed,
        threads,
        has_bar,
        has_monitors,
        config,
    } = serde_json::from_str(request).map_err(|error| invalid!("{error}"))?;
    let started = now.checked_sub(Duration::from_secs_f64(elapsed)).unwrap_or(now);
    let (target, weights) = (rows.1.to_vec()?, rows.2.to_vec()?);
    let max_lag = variables.iter().map(|&(_, lag)| lag.into()).max().unwrap_or(0);
    let (columns, mut categories) = (rows.0.copy()?, Vec::new());
    for (name, count) in levels {
        let codes: PyReadonlyArray1<f64> = columns.call_method1("pop", (&name,))?.extract()?;
        categories.push(Category::new(name.into(), &codes.to_vec()?, count, target.len())?);
    }
    let own = OwnCode::of(search.bind(initial.py()))?;
    let table = number_table(&columns, target.len(), max_lag)?.with_definitions(&own.functions);
    let earlier_tables = if models.is_empty() { std::mem::take(&mut tables) } else { Vec::new() };
    tables.resize(models.len(), Vec::new());
    let models = models.iter().map(trees_from).collect::<PyResult<Vec<_>>>()?;
    let (journal, formulas) = (course.journal()?, trees_from(&course.earlier_formulas)?);
    let (leader, checkpoint) =
        (has_bar.then(Leader::default), course.checkpoint.map(Bound::unbind));
    // Only the main thread sees Ctrl-C, and tells the searches on others.
    let (told, waiting) = (search.clone_ref(initial.py()), own.clone());
    let signal = move || {
        in_python(|py| {
            waiting.check()?;
            py.check_signals().and(told.call_method0(py, "check").map(drop))
        })
    };
    let workers = Workers::new(Some(threads)).with_signal(Arc::new(signal));
    let mut watcher = Watcher { search, has_monitors, leader, checkpoint };
    let options = Options {
        max_size,
        budget: Allowance { evaluations: max_evaluations, seconds: max_time },
        algorithm,
        hooks: Some(Arc::new(PyHooks { hooks, problem: None })),
        initial: trees_from(initial)?,
        seed,
        islands: course.islands,
        island_size: course.island_size,
        executor: course.remote.map(|remote| Arc::new(PyExecutor(remote)) as _),
        earlier: Earlier {
            formulas,
            tables: earlier_tables,
            evaluations: course.earlier_evaluations,
        },
    };
    let py = initial.py();
    let mut fitted = py.detach(|| -> PyResult<_> {
        let functions =
            functions.iter().map(|name| name.parse()).collect::<Result<Vec<Function>>>()?;
        if let Task::Differential(dynamics) = &task {
            let signals =
                table.names().iter().map(|&name| table.column(name)[..target.len()].to_vec());
            let (paths, config) =
                (dynamics.paths(target.clone(), signals.collect())?, task.config(&config)?);
            let mut fit = Fit::new(options, workers, &mut watcher, started).with_journal(journal);
            let found = fit.differential_equations(dynamics, &paths, &functions, config);
            fit.close_journal(None)?;
            let Fit { evaluations, is_interrupted, .. } = fit;
            let equations = Some(serde_json::json!(found?).to_string());
            return Ok(Fitted { equations, evaluations, is_interrupted, ..Fitted::default() });
        }
        let variables =
            variables.iter().map(|(name, lag)| Kind::Variable { name: name.into(), lag: *lag });
        let inputs = Inputs::new(
            &functions,
            variables.collect(),
            table,
            weights,
            task.config(&config)?.allowing(max_size),
        )?;
        let inputs = inputs.with_units(units)?.with_constraints(constraints);
        let inputs = inputs.with_categories(categories);
        let (stored, models) =
            abandonable(|| inputs.with_stored(models.into_iter().zip(tables).collect()))?;
        let mut fit = Fit::new(options, workers, &mut watcher, started).with_journal(journal);
        let found =
            abandonable(|| task.run((&mut fit, &own), &stored, &target, &models, form.as_ref()));
        fit.close_journal(None)?;
        let Regression { mut front, loss, outliers } = found?;
        if let Some(units) = &inputs.units {
            front = units.completed(&front, inputs.table.names())?;
        }
        if let Some(constraints) = &inputs.constraints {
            front = constraints.enforced(&inputs, front)?;
        }
        let findings = |member: &Member| {
            let limits = inputs.constraints.as_ref().and_then(|own| own.limits(&inputs, member));
            let units = inputs.units.as_ref().and_then(|own| own.of_constants(member));
            serde_json::json!((limits, units, &member.dynamics, member.output_limits)).to_string()
        };
        let Front { members, chosen } = front;
        let member = |Member { trees, loss, is_law, is_average, tables, uncertainty, .. }| {
            (
                trees.into_iter().map(PyTree).collect(),
                loss,
                is_law,
                is_average,
                serde_json::json!(uncertainty).to_string(),
                serde_json::json!(tables).to_string(),
            )
        };
        Ok(Fitted {
            equations: None,
            findings: members.iter().map(findings).collect(),
            members: members.into_iter().map(member).collect(),
            loss,
            outliers,
            domain: inputs
                .columns
                .iter()
                .map(|column| (column.domain.low, column.domain.high))
                .collect(),
            chosen,
            evaluations: fit.evaluations,
            is_interrupted: fit.is_interrupted,
        })
    })?;
    // The last steps look for no signal, and a Ctrl-C during them must not cost the result.
    match own.check().and_then(|()| py.check_signals()) {
        Err(error) if error.is_instance_of::<PyKeyboardInterrupt>(py) => {
            fitted.is_interrupted = true
        }
        other => other?,
    }
    Ok(fitted)
}

/// A form's tree, in which constants are variables and unknown functions are opaque.
#[pyfunction]
pub fn read_form(text: &str) -> PyResult<PyTree> {
    Ok(PyTree(forms::read(text)?))
}

/// The default [`Config`], as JSON.
pub fn default_config() -> String {
    serde_json::json!(Config::default()).to_string()
}
