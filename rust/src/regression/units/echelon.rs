//! Gaussian elimination, a row at a time.

use crate::optimize::combined;

/// Whether they are all 0 but for rounding errors.
pub fn is_zero(numbers: &[f64]) -> bool {
    numbers.iter().all(|number| number.abs() < 1e-9)
}

/// Rows with their pivots' places. Each is 0 at the pivots of those before it.
#[derive(Default)]
pub struct Echelon(Vec<(usize, Vec<f64>)>);

impl Echelon {
    /// What the rows leave of `row`.
    pub fn reduced(&self, row: Vec<f64>) -> Vec<f64> {
        self.0.iter().fold(row, |row, (pivot, own)| combined(&row, -row[*pivot] / own[*pivot], own))
    }

    /// Takes `row` with the first of `pivots` that is left of it. If none is, returns what is left.
    pub fn add(
        &mut self,
        row: Vec<f64>,
        pivots: impl IntoIterator<Item = usize>,
    ) -> Option<Vec<f64>> {
        let row = self.reduced(row);
        let Some(pivot) = pivots.into_iter().find(|&at| !is_zero(&row[at..=at])) else {
            return Some(row);
        };
        self.0.push((pivot, row));
        None
    }
}
