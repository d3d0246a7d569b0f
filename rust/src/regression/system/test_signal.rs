//! Made-up inputs like those of a record, under which a sound system stays bounded.

use std::sync::OnceLock;

use super::free_run::feedback;
use crate::eval::interval::Interval;
use crate::eval::recurrence::{Equation, Feedback, LANES, Recurrence, Runs, Signal};
use crate::regression::dataset::{Dataset, extremes};
use crate::regression::likelihood::widened;
use crate::{Name, Rng};

/// A run that passes this, in scaled units, is on its way to overflow.
const EXPLOSION: f64 = 1e12;

/// Pieces of the record in a new order, stretched to the ends of each input's domain. Each lane
/// has longer pieces than the last.
pub struct TestSignal<'a> {
    data: &'a Dataset,
    feedback: Vec<Option<Feedback>>,
    runs: Runs,
    /// The record's row at each place.
    order: Vec<usize>,
    columns: Vec<OnceLock<Vec<f64>>>,
}

impl<'a> TestSignal<'a> {
    /// The equations give `signals`.
    pub fn new(data: &'a Dataset, signals: &[Name]) -> Self {
        let (config, mut rng) = (&data.config.systems, Rng::new(0));
        let mut order = vec![0; config.test_steps * LANES];
        for lane in 0..LANES {
            let longest = config.shortest_piece << (lane * 3 / 4);
            let piece =
                || data.rows[rng.below(data.rows.len())..].iter().take(1 + rng.below(longest));
            let places = order[lane..].iter_mut().step_by(LANES);
            places.zip(std::iter::repeat_with(piece).flatten()).for_each(|(to, &row)| *to = row);
        }
        Self {
            data,
            feedback: feedback(data, signals),
            runs: Runs::unbroken(LANES, 0, order.len()),
            columns: data.columns.iter().map(|_| OnceLock::new()).collect(),
            order,
        }
    }

    /// In scaled units. What is fed back only starts the run, as it was measured.
    fn column(&self, variable: usize) -> Vec<f64> {
        let (data, column) = (self.data, &self.data.columns[variable]);
        let (name, lag) = data.algebra.variables[variable].name_and_lag();
        let is_measured = self.feedback[variable].is_some() || column.range.width() == 0.0;
        let (measured, stretch) =
            (data.table.column(name), column.domain.width() / column.range.width());
        let value = |place: usize| match place.checked_sub(lag * LANES) {
            Some(place) if !is_measured => {
                column.domain.low + stretch * (measured[self.order[place]] - column.range.low)
            }
            _ => measured[self.order[place % LANES] + place.min(lag * LANES) / LANES - lag],
        };
        (0..self.order.len()).map(|place| column.scaling.scaled(value(place))).collect()
    }

    /// From 0 to 1, how far equations in scaled units stray beyond the `ranges` of their targets.
    /// It is `None` if they explode.
    pub fn straying(&self, equations: &[Equation], ranges: &[(usize, Interval)]) -> Option<f64> {
        let (config, width) = (&self.data.config.systems, self.order.len());
        let signal = |_, variable: usize| Signal {
            values: self.columns[variable].get_or_init(|| self.column(variable)),
            feedback: self.feedback[variable],
        };
        let mut outputs = vec![0.0; equations.len() * width];
        let recurrence = Recurrence::new(equations, signal);
        recurrence.run(&self.runs, 0..width, Some(EXPLOSION), &mut outputs).then_some(())?;
        let own = |&(equation, range): &(usize, Interval)| {
            // The first steps are left for a hidden state to settle.
            let reached = extremes(&outputs[equation * width..][width / 8..width]);
            let plausible = widened(range, config.margin);
            libm::log(reached.hull(plausible).width() / plausible.width())
                / libm::log(config.wild_ratio)
        };
        Some(ranges.iter().map(own).fold(0.0, f64::max).min(1.0))
    }
}
