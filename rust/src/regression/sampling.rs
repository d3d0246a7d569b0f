//! Which rows of a large table stand in for all of them.

use super::dataset::{Dataset, Inputs};
use crate::eval::Table;
use crate::sampling::by_priority;
use crate::{Result, Rng};

/// What a uniform sample would miss: the rows of a rare class or flag, and the one row on which a
/// logarithm or a quotient is undefined.
#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub struct RareRows {
    /// For each row, the largest square of its values' distances from their means, in deviations.
    pub rarity: Vec<f32>,
    /// For each column, the rows of its lowest and highest values, and one where it is 0.
    pub extremes: Vec<usize>,
}

impl RareRows {
    pub fn new(rows: usize) -> Self {
        Self { rarity: vec![0.0; rows], extremes: Vec::new() }
    }

    /// Takes note of one column, given its mean and deviation.
    pub fn note(
        &mut self,
        rows: &[usize],
        value: impl Fn(usize) -> f64,
        (mean, deviation): (f64, f64),
    ) {
        let scale = if deviation > 0.0 { 1.0 / deviation } else { 0.0 };
        let (mut lowest, mut highest, mut zero) = ((f64::MAX, rows[0]), (f64::MIN, rows[0]), None);
        for &row in rows {
            let value = value(row);
            let distance = ((value - mean) * scale).abs().min(1e9) as f32;
            self.rarity[row] = self.rarity[row].max(distance * distance);
            lowest = if value < lowest.0 { (value, row) } else { lowest };
            highest = if value > highest.0 { (value, row) } else { highest };
            zero = if value == 0.0 { Some(row) } else { zero };
        }
        self.extremes.extend([lowest.1, highest.1].into_iter().chain(zero));
    }
}

/// Rows in order, with weights that make their loss an unbiased estimate of the whole table's.
#[derive(Clone)]
pub struct Subset {
    pub rows: Vec<usize>,
    pub weights: Vec<f64>,
}

impl Subset {
    /// With their own weights.
    pub fn of(data: &Dataset, rows: Vec<usize>) -> Self {
        Self { weights: rows.iter().map(|&row| data.weights[row]).collect(), rows }
    }

    /// About `most` rows, and a few more from the start of `required`.
    pub fn new(data: &Dataset, most: usize, required: &[usize], rng: &mut Rng) -> Self {
        let config = &data.config.sampling;
        let most = most.min(config.fewest_rows.max(config.most_cells / data.columns.len().max(1)));
        if data.rows.len() <= most {
            return Self::of(data, data.rows.to_vec());
        }
        let required = required.iter().copied().filter(|&row| data.weights[row] > 0.0);
        let required: Vec<_> =
            required.take((config.required_share * most as f64) as usize).collect();
        data.model.subset(data, most, &required, rng)
    }

    /// Heavy and rare rows are likelier to be drawn, and then count for less.
    pub fn of_independent_rows(
        data: &Dataset,
        most: usize,
        required: &[usize],
        rng: &mut Rng,
    ) -> Self {
        let config = &data.config.sampling;
        let rare = config.rare_deviations * config.rare_deviations;
        let excess = |row: usize| (f64::from(data.rare_rows.rarity[row]) / rare - 1.0).max(0.0);
        // A precise row tells no more than another, as its errors are smaller in proportion.
        let (total, even): (f64, _) = (data.weights.iter().sum(), 1.0 / data.rows.len() as f64);
        let share = |row: usize| if data.has_precisions { even } else { data.weights[row] / total };
        let owed: f64 = data.rows.iter().map(|&row| share(row) * excess(row)).sum();
        let boost = (config.rare_share / (1.0 - config.rare_share) / owed).min(1.0);
        let importance = |row| share(row) * (1.0 + boost * excess(row));
        let drawn = by_priority(&data.rows, most, importance, rng);
        let mut rows: Vec<_> = required.iter().map(|&row| (row, 1.0)).chain(drawn).collect();
        // A required row is certain to be drawn, and so keeps its own weight.
        rows.sort_by_key(|&(row, _)| row);
        rows.dedup_by_key(|&mut (row, _)| row);
        let weighted = rows.into_iter().map(|(row, factor)| (row, factor * data.weights[row]));
        let (rows, weights) = weighted.unzip();
        Self { rows, weights }
    }

    /// Its rows of the columns, which must have no lags.
    pub fn table(&self, data: &Inputs) -> Result<Table<f64>> {
        let (names, rows) = (data.table.names(), &self.rows);
        let columns =
            names.iter().map(|&name| rows.iter().map(move |&row| data.table.column(name)[row]));
        Ok(Table::of_numbers(names, columns, rows.len(), 0)?.with_definitions(&data.algebra.own))
    }

    /// `is_kept` is given a row's place in the subset.
    pub fn only(&self, is_kept: impl Fn(usize) -> bool) -> Self {
        let kept = (0..self.rows.len()).filter(|&at| is_kept(at));
        let (rows, weights) = kept.map(|at| (self.rows[at], self.weights[at])).unzip();
        Self { rows, weights }
    }
}

/// How many rows of equal weight would tell as much (Kish 1965).
pub fn effective_rows(weights: &[f64]) -> f64 {
    let total: f64 = weights.iter().sum();
    1.0 / weights.iter().map(|weight| weight / total * (weight / total)).sum::<f64>()
}
