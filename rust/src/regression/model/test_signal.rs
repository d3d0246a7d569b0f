//! Made-up inputs like those of a record, under which a sound system stays calm.

use crate::regression::sample::Sample;
use crate::{Name, Rng};

/// Pieces of the record in a new order, stretched to the ends of each signal's domain.
pub struct TestSignal<'a> {
    sample: &'a Sample<f64>,
    output: Name,
    /// The record's row at each step.
    order: Vec<usize>,
}

impl<'a> TestSignal<'a> {
    pub fn new(sample: &'a Sample<f64>, output: Name) -> Self {
        let ((count, longest), mut rng) = (sample.data.config.systems.test_signal, Rng::new(0));
        let piece =
            || sample.rows[rng.below(sample.rows.len())..].iter().take(1 + rng.below(longest));
        Self {
            sample,
            output,
            order: std::iter::repeat_with(piece).flatten().take(count).copied().collect(),
        }
    }

    /// In scaled units. The output only starts the run, as it was measured.
    pub fn values(&self, variable: usize) -> Vec<f64> {
        let data = &self.sample.data;
        let ((name, lag), column) =
            (data.algebra.variables[variable].name_and_lag(), &data.columns[variable]);
        if name == self.output || column.range.width() == 0.0 {
            return vec![self.sample.column(variable)[0]; self.order.len()];
        }
        let (measured, stretch) =
            (data.table.column(name), column.domain.width() / column.range.width());
        let value = |step: usize| {
            let above_lowest = measured[self.order[step.saturating_sub(lag)]] - column.range.low;
            column.scaling.scaled(column.domain.low + stretch * above_lowest)
        };
        (0..self.order.len()).map(value).collect()
    }
}
