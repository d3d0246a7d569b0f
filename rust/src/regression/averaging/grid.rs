//! The rows on which formulas are compared with each other.

use crate::eval::Table;
use crate::optimize::dot;
use crate::regression::dataset::Dataset;
use crate::regression::model::tree_values;
use crate::regression::scaling::mean;
use crate::vector::Real;
use crate::{Result, Rng, Tree};

/// The table's rows, and then copies in which some cells come from another row. Formulas that
/// agree on the few rows that they were fitted to differ on those.
pub struct Grid {
    pub table: Table<f64>,
    pub weights: Vec<f64>,
    /// Of the table's own rows.
    pub target: Vec<f64>,
}

impl Grid {
    pub fn new(data: &Dataset, rng: &mut Rng) -> Result<Self> {
        let (config, rows, names) = (&data.config.averaging, &data.rows, data.table.names());
        let count = rows.len() + config.mixed_rows;
        let own = |at: usize| rows[at % rows.len()];
        let donors: Vec<usize> = (0..count).map(|_| rng.choose(rows)).collect();
        let column = |&name| {
            let values = data.table.column(name);
            let cell = |at: usize| {
                let is_swapped = at >= rows.len() && rng.chance(config.swapped_share);
                values[if is_swapped { donors[at] } else { own(at) }]
            };
            (0..count).map(cell).collect::<Vec<_>>()
        };
        let table = Table::of_numbers(names, names.iter().map(column), count, 0)?;
        let table = table.with_definitions(&data.algebra.own);
        let target = rows.iter().map(|&row| data.target[row]).collect();
        Ok(Self { table, target, weights: (0..count).map(|at| data.weights[own(at)]).collect() })
    }

    pub fn rows(&self) -> usize {
        self.weights.len()
    }

    pub fn values(&self, tree: &Tree) -> Result<Vec<f64>> {
        tree_values(tree, &self.table)
    }

    /// The mean square difference, on as many rows as `first` has.
    pub fn distance(&self, first: &[f64], second: &[f64]) -> f64 {
        mean(first.iter().zip(second).map(|(a, b)| (a - b) * (a - b)), &self.weights[..first.len()])
    }
}

/// Weighted, centred and padded to whole lines, so that the product of two is their covariance.
pub fn centred(values: &[f64], weights: &[f64]) -> Vec<f64> {
    let (centre, total) = (mean(values.iter().copied(), weights), weights.iter().sum::<f64>());
    let weighted = |(value, weight): (&f64, &f64)| (value - centre) * (weight / total).sqrt();
    let mut column: Vec<_> = values.iter().zip(weights).map(weighted).collect();
    column.resize(column.len().next_multiple_of(f64::LINE), 0.0);
    column
}

/// At length 1, or all 0 if it has no direction, and the length that it had.
pub fn normalised(mut column: Vec<f64>) -> (Vec<f64>, f64) {
    let length = dot(&column, &column).sqrt();
    column
        .iter_mut()
        .for_each(|value| *value = if length.is_normal() { *value / length } else { 0.0 });
    (column, length)
}
