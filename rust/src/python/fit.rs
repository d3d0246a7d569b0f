//! The search behind the estimators, and their predictions of systems.

use std::sync::Arc;

use numpy::{PyArray1, PyArrayMethods, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::arrays::number_table;
use super::problem::{PyPrimitives, PyProblem};
use super::tree::{PyTree, trees_from};
use super::workers;
use crate::Name;
use crate::error::{invalid, require};
use crate::eval::forecast::Forecast;
use crate::regression::dataset::Dataset;
use crate::regression::likelihood::Loss;
use crate::regression::search::{Options, Search};

#[pyclass(name = "FitData", module = "gpmark._core", frozen)]
pub struct PyFitData(Arc<Dataset>);

#[pymethods]
impl PyFitData {
    /// With `output`, the name of the target's own column, formulas are judged by simulation.
    #[new]
    fn new(
        primitives: &PyPrimitives,
        columns: &Bound<'_, PyDict>,
        target: PyReadonlyArray1<f64>,
        weights: PyReadonlyArray1<f64>,
        loss: &str,
        output: Option<&str>,
    ) -> PyResult<Self> {
        let loss: Loss =
            serde_json::from_value(loss.into()).map_err(|error| invalid!("{error}"))?;
        let (primitives, target, weights) =
            (primitives.0.clone(), target.to_vec()?, weights.to_vec()?);
        let table = number_table(columns, target.len(), primitives.max_lag())?;
        Ok(Self(Arc::new(Dataset::new(
            primitives,
            table,
            target,
            weights,
            loss,
            output.map(Name::from),
        )?)))
    }
}

#[pyclass(name = "Search", module = "gpmark._core", frozen)]
pub struct PySearch(Arc<Search>);

#[pymethods]
impl PySearch {
    #[new]
    fn new(
        data: &PyFitData,
        max_size: usize,
        rows: usize,
        seeks_law: bool,
        seed: u64,
        hard_rows: Vec<usize>,
    ) -> Self {
        Self(Arc::new(Search::new(
            data.0.clone(),
            Options { max_size, rows, seeks_law, seed },
            &hard_rows,
        )))
    }

    fn problem(&self) -> PyProblem {
        PyProblem::other(self.0.clone())
    }

    fn check(&self, formulas: &Bound<'_, PyAny>) -> PyResult<()> {
        Ok(self.0.check(&trees_from(formulas)?)?)
    }

    fn starting_trees(&self, given: &Bound<'_, PyAny>) -> PyResult<Vec<PyTree>> {
        let (py, given) = (given.py(), trees_from(given)?);
        Ok(py.detach(|| self.0.starting_trees(&given))?.into_iter().map(PyTree).collect())
    }

    fn has_exact(&self) -> bool {
        self.0.has_exact()
    }

    fn worst_rows(&self, py: Python<'_>) -> PyResult<Vec<usize>> {
        Ok(py.detach(|| self.0.worst_rows())?)
    }

    fn leads(&self) -> Vec<PyTree> {
        self.0.seeds().into_iter().map(PyTree).collect()
    }

    fn losses(&self, trees: &Bound<'_, PyAny>) -> PyResult<Vec<f64>> {
        let (py, trees) = (trees.py(), trees_from(trees)?);
        Ok(py.detach(|| self.0.losses(&trees))?)
    }

    /// For each tree, the finished tree with its loss and score.
    fn finish(
        &self,
        trees: &Bound<'_, PyAny>,
        most_rows: usize,
        threads: Option<usize>,
    ) -> PyResult<Vec<Option<(PyTree, f64, f64)>>> {
        let (py, trees) = (trees.py(), trees_from(trees)?);
        let members = py.detach(|| self.0.finish(&trees, most_rows, &workers(threads)))?;
        Ok(members
            .into_iter()
            .map(|member| member.map(|member| (PyTree(member.tree), member.loss, member.score)))
            .collect())
    }
}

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
