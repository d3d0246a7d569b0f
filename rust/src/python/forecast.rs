//! The estimators' predictions of systems.

use numpy::PyArray1;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::arrays::number_table;
use super::tree::PyTree;
use super::workers;
use crate::Name;
use crate::error::require;
use crate::eval::forecast::Forecast;

/// The column `output` as `tree` predicts it after its first `known` rows: `steps` ahead, or in a free run.
#[pyfunction]
pub fn forecast<'py>(
    tree: &PyTree,
    columns: &Bound<'py, PyDict>,
    output: &str,
    rows: usize,
    known: usize,
    steps: Option<usize>,
) -> PyResult<Bound<'py, PyArray1<f64>>> {
    let (tree, output) = (&tree.0, Name::from(output));
    let table = number_table::<f64>(columns, rows, tree.max_lag())?;
    let predictions = columns.py().detach(|| {
        require!(
            known >= tree.max_lag().min(rows),
            "the formula needs {} initial values",
            tree.max_lag()
        );
        let forecast = Forecast::new(tree, &table, output)?;
        match steps.filter(|&steps| steps < rows.saturating_sub(known)) {
            Some(steps) => forecast.ahead(known, steps, &workers(Some(1))),
            None => {
                let mut outputs = table.column(output)[..rows].to_vec();
                forecast.simulate(known..rows, &workers(Some(1)), &mut outputs).map(|()| outputs)
            }
        }
    })?;
    Ok(PyArray1::from_vec(columns.py(), predictions))
}
