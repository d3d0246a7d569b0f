//! Made-up inputs a little beyond the data, on which a sound formula stays calm.

use crate::regression::dataset::Dataset;
use crate::{Name, Rng};

pub struct Probes {
    pub count: usize,
    /// A variable's values, in the user's units.
    pub values: Box<dyn Fn(usize) -> Vec<f64> + Send + Sync>,
}

impl Probes {
    /// Each lies beyond one row, away from another. Moving along such a line keeps whatever linear
    /// relations the columns have. Extreme rows come first.
    pub fn beyond_rows(data: &Dataset, rows: &[usize]) -> Self {
        let (count, mut rng, mut pairs) = (data.config.stability.probes, Rng::new(0), Vec::new());
        let graded = (0..data.columns.len()).filter(|&variable| !data.columns[variable].is_binary);
        for variable in graded.take(count / 6) {
            let value = data.values(variable);
            let by_value = |a: &usize, b: &usize| value(*a).total_cmp(&value(*b));
            let lowest = rows.iter().copied().min_by(by_value).expect("there is a row");
            let highest = rows.iter().copied().max_by(by_value).expect("there is a row");
            pairs.extend([
                (lowest, highest),
                (highest, lowest),
                (lowest, rng.choose(rows)),
                (highest, rng.choose(rows)),
            ]);
        }
        pairs.resize_with(count, || (rng.choose(rows), rng.choose(rows)));
        let data = data.clone();
        let values = move |variable| {
            let value = data.values(variable);
            pairs
                .iter()
                .map(|&(row, other)| beyond(&data, variable, value(row), value(other)))
                .collect()
        };
        Self { count, values: Box::new(values) }
    }

    /// The inputs are pieces of the record in a new order, a little amplified. The output starts
    /// as it was measured.
    pub fn test_signal(data: &Dataset, rows: &[usize], output: Name) -> Self {
        let ((count, longest), mut rng) = (data.config.systems.test_signal, Rng::new(0));
        let piece = || rows[rng.below(rows.len())..].iter().take(1 + rng.below(longest));
        let order: Vec<usize> =
            std::iter::repeat_with(piece).flatten().take(count).copied().collect();
        let (data, first) = (data.clone(), rows[0]);
        let values = move |variable: usize| {
            let (name, lag) = data.algebra.variables[variable].name_and_lag();
            if name == output {
                return vec![data.values(variable)(first); count];
            }
            let (column, measured) = (&data.columns[variable], data.table.column(name));
            let middle = column.low.midpoint(column.high);
            let value = |at: usize| measured[order[at.saturating_sub(lag)]];
            (0..count).map(|at| beyond(&data, variable, value(at), middle)).collect()
        };
        Self { count, values: Box::new(values) }
    }
}

/// A column that keeps one sign in the data keeps it in the probes, so that logarithms and
/// reciprocals of it stay sound.
fn beyond(data: &Dataset, variable: usize, value: f64, other: f64) -> f64 {
    let (column, config) = (&data.columns[variable], &data.config.stability);
    let moved = value + config.reach * (value - other);
    match () {
        () if column.is_binary => value,
        () if column.low >= 0.0 => moved.max(config.least_share * value),
        () if column.high <= 0.0 => moved.min(config.least_share * value),
        () => moved,
    }
}
