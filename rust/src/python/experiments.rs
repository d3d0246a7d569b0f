//! What `gpmark.experiments` leaves to the core.

use numpy::PyReadonlyArray1;
use pyo3::prelude::*;

use super::arrays::in_rows;
use crate::exact_tests;

/// The exact p of the sum of the first `count` doubled ranks, or None if it is too costly.
#[pyfunction]
pub fn rank_sum_p(ranks: Vec<usize>, count: usize) -> Option<f64> {
    exact_tests::rank_sum_p(&ranks, count)
}

/// The Cochran-Mantel-Haenszel z and its exact p. A cell is the solved count and the trials of one
/// side, and then those of the other.
#[pyfunction]
pub fn pooled_test(cells: &Bound<'_, PyAny>) -> PyResult<(f64, f64)> {
    let cells = cells.try_iter()?.map(|cell| cell?.extract()).collect::<PyResult<Vec<_>>>()?;
    Ok(exact_tests::pooled_test(&cells))
}

/// The rows of a history that an experiment keeps.
#[pyfunction]
pub fn thinned_rows(columns: Vec<PyReadonlyArray1<f64>>) -> PyResult<Vec<usize>> {
    let columns = columns.iter().map(in_rows).collect::<crate::Result<Vec<_>>>()?;
    Ok(crate::run::thinned_rows(&columns))
}
