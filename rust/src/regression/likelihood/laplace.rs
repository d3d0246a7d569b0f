//! Laplace noise, which may be lopsided: absolute error for the median, or another quantile.

use super::{Likelihood, Loss, Rows};
use crate::regression::config::Config;
use crate::vector::{Lanes, sums};

/// Reweighting by 1/|error| would let a row that is hit exactly pin the fit, so no error counts as
/// less than this share of the mean.
pub(super) const SMOOTHING: f64 = 0.02;

/// So many rows count in full: with fewer, no formula could pay for a second constant.
pub(super) const FEWEST_ROWS: f64 = 10.0;

/// The loss is twice the pinball loss, which for the median is the absolute error.
pub struct Laplace {
    pub quantile: f64,
}

impl Laplace {
    pub const MEDIAN: Self = Self { quantile: 0.5 };

    /// What the size of an error is multiplied by.
    #[inline(always)]
    fn tilt<V: Lanes>(&self, error: V) -> V {
        error.if_below(
            error.of(0.0),
            error.of(2.0 - 2.0 * self.quantile),
            error.of(2.0 * self.quantile),
        )
    }
}

impl Loss for Laplace {
    #[inline(always)]
    fn measure<V: Lanes>(&self, zero: V, mut rows: Rows<V::Scalar>) -> f64 {
        let [loss] = sums(
            zero,
            rows.target.len(),
            #[inline(always)]
            |at, [sum]| {
                let error = zero.load(&rows.target[at..]) - zero.load(&rows.outputs[at..]);
                [(self.tilt(error) * error.magnitude()).fused(zero.load(&rows.weights[at..]), sum)]
            },
        );
        let least = zero.of(SMOOTHING * loss + 1e-30);
        rows.mean(
            zero,
            #[inline(always)]
            |output, target| {
                let (error, size) = (target - output, (target - output).magnitude());
                let information =
                    zero.of(0.5) * self.tilt(error) / size.if_below(least, least, size);
                [self.tilt(error) * size, error * information, information]
            },
        )
    }
}

impl Likelihood for Laplace {
    fn name(&self) -> String {
        if self.quantile == 0.5 { "absolute".into() } else { self.quantile.to_string() }
    }

    fn sharpness(&self) -> f64 {
        2.0
    }

    fn of_errors(&self, size: f64) -> f64 {
        size
    }

    fn estimates_mean(&self) -> bool {
        false
    }

    fn start(&self, target: f64) -> (f64, f64) {
        (target, 1.0 / (1.0 + target.abs()))
    }

    /// Its fits are less certain than their likelihood says, the more so in a tail.
    fn information(&self, rows: f64) -> f64 {
        (rows * (self.quantile.min(1.0 - self.quantile) / 2.0).sqrt()).max(rows.min(FEWEST_ROWS))
    }

    /// Beside a value such as 999999 for "missing", all other errors would look like nothing.
    fn winsorised(&self, target: &[f64], config: &Config) -> Option<Vec<f64>> {
        let mut distances = target.to_vec();
        let median = *distances.select_nth_unstable_by(target.len() / 2, f64::total_cmp).1;
        distances.iter_mut().for_each(|value| *value = (*value - median).abs());
        distances.sort_unstable_by(f64::total_cmp);
        let share = config.scaling.outlier_share * 2.0 * self.quantile.min(1.0 - self.quantile);
        let first = ((1.0 - share) * (target.len() - 1) as f64) as usize;
        let is_gap =
            |pair: &&[f64]| pair[0] > 0.0 && pair[1] / config.scaling.outlier_gap > pair[0];
        let reach = 2.0 * distances[first..].windows(2).find(is_gap)?[0];
        Some(target.iter().map(|value| value.clamp(median - reach, median + reach)).collect())
    }
}
