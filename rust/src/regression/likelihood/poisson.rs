//! Counts: the Poisson deviance, with a free dispersion.

use super::{Likelihood, Loss, Rows, twice_log_gap};
use crate::Result;
use crate::error::require;
use crate::problem::mean_and_deviation;
use crate::regression::scaling::Scaling;
use crate::vector::Lanes;

/// Below this share of the target's mean, an output's variance is held still.
const LEAST_SHARE: f64 = 0.02;

pub struct Poisson;

impl Loss for Poisson {
    #[inline(always)]
    fn measure<V: Lanes>(&self, zero: V, mut rows: Rows<V::Scalar>) -> f64 {
        let least = zero.of(LEAST_SHARE * rows.scale);
        rows.mean(
            zero,
            #[inline(always)]
            |output, target| {
                let floor = target.if_equal(zero, least, target.if_below(least, target, least));
                let held = output.if_below(floor, floor, output);
                let at_held = target.if_equal(
                    zero,
                    held + held,
                    target * twice_log_gap((held - target) / target),
                );
                let beyond = (held - output) * (target + target - held - output) / floor;
                [at_held + beyond, (target - output) / held, zero.of(1.0) / held]
            },
        )
    }
}

impl Likelihood for Poisson {
    fn name(&self) -> String {
        "poisson".into()
    }

    fn loss_unit(&self, scale: f64) -> f64 {
        scale
    }

    fn noise_size(&self, output: f64) -> f64 {
        output.max(LEAST_SHARE).sqrt()
    }

    fn scaling(&self, target: &[f64], weights: &[f64]) -> Result<Scaling> {
        require!(
            target.iter().all(|&value| value >= 0.0),
            "Poisson loss needs a target of at least 0"
        );
        let (mean, _) = mean_and_deviation(target, weights);
        Ok(Scaling { shift: 0.0, scale: if mean > 0.0 { mean } else { 1.0 } })
    }

    fn start(&self, target: f64) -> (f64, f64) {
        (target, 1.0 / (target + 0.5))
    }
}
