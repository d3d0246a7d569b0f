//! Heavy tails: Student's t with three degrees of freedom, at a scale that is estimated apart.

use super::{Likelihood, Loss, Rows, twice_log_gap};
use crate::Result;
use crate::regression::scaling::{Scaling, mean};
use crate::vector::Lanes;
use crate::vector::math::log;

const FREEDOM: f64 = 3.0;
/// The mean of (ν + 1)·ln(1 + t²/ν) over that distribution, which is 8·ln 2 − 4.
const MEAN_DEVIANCE: f64 = 1.545_177_444_479_562;
/// −2 ln of its density at 0.
const PEAK_DEVIANCE: f64 = 2.001_777_699_247_019;
/// The median of |t|.
pub const MEDIAN_SIZE: f64 = 0.765;

pub struct Student {
    /// The errors' scale, as a share of the target's.
    pub scale: f64,
}

impl Student {
    /// The scale of the highest likelihood for these errors, from a first guess.
    pub fn fitted_scale(errors: &[f64], weights: &[f64], guess: f64) -> f64 {
        (0..10).fold(guess, |scale, _| {
            let share = |error: f64| 1.0 - FREEDOM / (FREEDOM + (error / scale) * (error / scale));
            scale * ((FREEDOM + 1.0) * mean(errors.iter().copied().map(share), weights)).sqrt()
        })
    }
}

impl Loss for Student {
    /// It is the squared error for small errors.
    #[inline(always)]
    fn measure<V: Lanes>(&self, zero: V, mut rows: Rows<V::Scalar>) -> f64 {
        let reach = FREEDOM * (self.scale * rows.scale) * (self.scale * rows.scale);
        let (one, inverse) = (zero.of(1.0), zero.of(1.0 / reach.sqrt()));
        let mean = rows.mean(
            zero,
            #[inline(always)]
            |output, target| {
                let (error, largest) = (target - output, zero.of(1e15));
                let size = (error * inverse).magnitude();
                let size = largest.if_below(size, largest, size);
                let square = size * size;
                let small = square - zero.of(0.5) * twice_log_gap(square);
                let information = one / (one + square);
                [one.if_below(square, log(one + square), small), error * information, information]
            },
        );
        reach * mean
    }
}

impl Likelihood for Student {
    fn name(&self) -> String {
        "robust".into()
    }

    fn sharpness(&self) -> f64 {
        MEAN_DEVIANCE
    }

    fn row_deviance(&self, errors: &[f64], _: &[f64], weights: &[f64]) -> f64 {
        let variance = self.scale * self.scale;
        let tails = mean(
            errors.iter().map(|error| libm::log1p(error * error / (FREEDOM * variance))),
            weights,
        );
        PEAK_DEVIANCE + libm::log(variance) + (FREEDOM + 1.0) * tails
    }

    fn scaling(&self, target: &[f64], weights: &[f64]) -> Result<Scaling> {
        Ok(Scaling::robust(target, weights))
    }

    fn tail_scale(&self) -> Option<f64> {
        Some(self.scale)
    }

    fn start(&self, target: f64) -> (f64, f64) {
        (target, 1.0 / (1.0 + target * target / (FREEDOM * FREEDOM)))
    }
}
