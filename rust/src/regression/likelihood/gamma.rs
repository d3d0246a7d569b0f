//! Noise in proportion to the value: the gamma deviance, whose optimum is the mean.

use super::{Likelihood, Loss, Rows, twice_log_gap};
use crate::Result;
use crate::error::require;
use crate::eval::interval::Interval;
use crate::regression::scaling::{Scaling, mean};
use crate::vector::Lanes;

/// Below this share of its target, an output's variance is held still. The loss then stays finite
/// for a formula of the wrong sign, which can still be fitted.
const LEAST_RATIO: f64 = 1.0 / 64.0;

pub struct Gamma;

impl Loss for Gamma {
    #[inline(always)]
    fn measure<V: Lanes>(&self, zero: V, mut rows: Rows<V::Scalar>) -> f64 {
        let (one, least) = (zero.of(1.0), zero.of(LEAST_RATIO));
        rows.mean(
            zero,
            #[inline(always)]
            |output, target| {
                let ratio = output / target;
                let held = ratio.if_below(least, least, ratio);
                let inverse = one / (held * target);
                let beyond = (held - ratio)
                    * (one + one - held - ratio)
                    * zero.of(1.0 / (LEAST_RATIO * LEAST_RATIO));
                let loss = twice_log_gap((one - held) * target * inverse) + beyond;
                [loss, (target - output) * inverse * inverse, inverse * inverse]
            },
        )
    }
}

impl Likelihood for Gamma {
    fn name(&self) -> String {
        "relative".into()
    }

    fn loss_unit(&self, _: f64) -> f64 {
        1.0
    }

    fn noise_size(&self, output: f64) -> f64 {
        output.abs().max(f64::MIN_POSITIVE)
    }

    fn scaling(&self, target: &[f64], weights: &[f64]) -> Result<Scaling> {
        let rows = || target.iter().zip(weights).filter(|row| *row.1 > 0.0);
        let sign = rows().next().map_or(1.0, |row| row.0.signum());
        require!(
            rows().all(|row| row.0 * sign > 0.0),
            "relative loss needs a target of one sign, with no 0"
        );
        let logarithms = target.iter().map(|value| libm::log(value.abs().max(f64::MIN_POSITIVE)));
        Ok(Scaling { shift: 0.0, scale: sign * libm::exp(mean(logarithms, weights)) })
    }

    fn start(&self, target: f64) -> (f64, f64) {
        (target, 1.0 / (target * target))
    }

    /// A product of several inputs passes the highest target by a factor, not by a margin.
    fn plausible(&self, range: Interval, margin: f64) -> Interval {
        let Interval { low, high } = super::widened(range, margin);
        Interval { low, high: high * (range.high / range.low).sqrt() }
    }
}
