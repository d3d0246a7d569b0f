//! What the estimators predict with, beyond evaluating trees.

use std::collections::HashMap;

use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::arrays::number_table;
use super::own_code::OwnCode;
use super::problem::functions::OwnFunction;
use super::tree::{PyTree, trees_from};
use super::workers;
use crate::error::{invalid, require};
use crate::eval::interval::Interval;
use crate::regression::likelihood;
use crate::regression::system::{self, Predictor, StatePrior};
use crate::regression::{Uncertainty, domain};
use crate::{Name, Result, Tree, abandonable};

/// A tree that computes what a model predicts, given the ends of each column's domain.
#[pyfunction]
pub fn guarded(
    tree: &PyTree,
    domain: HashMap<String, (f64, f64)>,
    is_law: bool,
    output_limits: Option<(f64, f64)>,
) -> PyResult<PyTree> {
    let side = |name: Name| domain.get(name.as_str()).map(|&(low, high)| Interval { low, high });
    let limits = output_limits.map(|(low, high)| Interval { low, high });
    Ok(PyTree(domain::guarded(&tree.0, side, is_law, limits)?))
}

/// The JSON of a model file's `Uncertainty` as a fit writes it, if that could be one of `tree`.
#[pyfunction]
pub fn checked_uncertainty(tree: &PyTree, uncertainty: &str) -> PyResult<String> {
    let uncertainty = serde_json::from_str(uncertainty)
        .map_err(|error| invalid!("a formula's uncertainty is damaged: {error}"))?;
    check(&uncertainty, &tree.0)?;
    Ok(serde_json::json!(uncertainty).to_string())
}

fn check(uncertainty: &Uncertainty, tree: &Tree) -> Result<()> {
    let Uncertainty { constants, covariance_factor, noise, quantiles, .. } = uncertainty;
    let is_leaf = |place: usize| tree.nodes().get(place).is_some_and(|node| node.kind.arity() == 0);
    require!(
        constants.iter().all(|one| is_leaf(one.place) && one.standard_error >= 0.0)
            && (!uncertainty.is_given || uncertainty.form.size() == tree.size())
            && constants.is_sorted_by(|a, b| a.place < b.place)
            && covariance_factor.iter().rev().map(Vec::len).eq(1..=constants.len()),
        "a formula's uncertainty does not suit its constants"
    );
    require!(
        uncertainty.degrees_of_freedom > 0.0
            && noise.deviation >= 0.0
            && noise.least_output > 0.0
            && !quantiles.is_empty()
            && quantiles.iter().all(|&(share, _)| 0.0 < share && share < 1.0),
        "a formula's uncertainty has a number out of range"
    );
    Ok(())
}

/// For each row, the deviation of a new target from `predicted`. `uncertainty` is JSON.
#[pyfunction]
pub fn deviations<'py>(
    tree: &PyTree,
    uncertainty: &str,
    columns: &Bound<'py, PyDict>,
    predicted: PyReadonlyArray1<f64>,
    functions: Vec<OwnFunction>,
) -> PyResult<Bound<'py, PyArray1<f64>>> {
    let uncertainty: Uncertainty =
        serde_json::from_str(uncertainty).map_err(|error| invalid!("{error}"))?;
    let predicted = predicted.as_array().to_vec();
    let table = number_table(columns, predicted.len(), 0)?;
    let table = table.with_definitions(&OwnCode::new(&functions, None)?.functions);
    let work = || uncertainty.deviations(&tree.0, &table, &predicted);
    let deviations = columns.py().detach(|| abandonable(work))?;
    Ok(PyArray1::from_vec(columns.py(), deviations))
}

/// The mean loss of each member's `outputs`, under the noise model of this name or a user's
/// `function`.
#[pyfunction]
pub fn losses(
    noise: &str,
    outputs: Vec<PyReadonlyArray1<f64>>,
    chosen: usize,
    target: PyReadonlyArray1<f64>,
    weights: PyReadonlyArray1<f64>,
    function: Option<OwnFunction>,
) -> PyResult<Vec<f64>> {
    let copy = |column: &PyReadonlyArray1<f64>| column.as_array().to_vec();
    let outputs: Vec<_> = outputs.iter().map(copy).collect();
    let (code, target, weights) =
        (OwnCode::new(&[], function.as_ref())?, copy(&target), copy(&weights));
    Ok(abandonable(|| {
        let own = code.own_loss(noise, &target, &weights)?;
        likelihood::losses((noise, own), &outputs, chosen, &target, &weights)
    })?)
}

/// Each of `outputs` and then any hidden state, as `trees` predict them after the first `known`
/// rows: `steps` ahead, or in a free run. `state` is the JSON of a `StatePrior`, or null.
#[pyfunction]
pub fn forecast<'py>(
    system: (Bound<'py, PyAny>, Vec<String>, String),
    columns: &Bound<'py, PyDict>,
    rows: usize,
    known: usize,
    steps: Option<usize>,
) -> PyResult<Bound<'py, PyArray1<f64>>> {
    let (trees, outputs, state) = system;
    let state: Option<StatePrior> =
        serde_json::from_str(&state).map_err(|error| invalid!("the state is damaged: {error}"))?;
    let (trees, outputs) =
        (trees_from(&trees)?, outputs.iter().map(Name::from).collect::<Vec<_>>());
    let predictor = Predictor { trees: &trees, outputs: &outputs, state: state.as_ref() };
    let table = number_table::<f64>(columns, rows, 0)?;
    let predict = || predictor.predict((&table, 0..rows), known, steps, &workers(Some(1)));
    Ok(PyArray1::from_vec(columns.py(), columns.py().detach(predict)?))
}

/// The lags for each of `signals`, whose last ones are so many `outputs`. Records of these
/// `lengths` follow one another in them.
#[pyfunction]
pub fn find_lags(
    py: Python,
    signals: Vec<PyReadonlyArray1<f64>>,
    outputs: usize,
    lengths: Vec<usize>,
) -> PyResult<Vec<Vec<usize>>> {
    let signals: Vec<_> = signals.iter().map(|own| own.as_array().to_vec()).collect();
    let rows: usize = lengths.iter().sum();
    if !(1..=signals.len()).contains(&outputs) || signals.iter().any(|own| own.len() != rows) {
        return Err(invalid!("the signals do not suit the records").into());
    }
    Ok(py.detach(|| system::find_lags(&signals, outputs, &lengths, &Default::default())))
}
