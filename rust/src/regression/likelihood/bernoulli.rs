//! Labels: twice the log loss of the formula as log-odds, for targets from 0 to 1.

use super::{Likelihood, Loss, Rows};
use crate::Result;
use crate::regression::scaling::Scaling;
use crate::vector::Lanes;
use crate::vector::math::{exp, log};

/// Keeps the step finite on a row whose label is all but certain.
const LEAST_INFORMATION: f64 = 1e-3;

pub struct Bernoulli;

impl Loss for Bernoulli {
    #[inline(always)]
    fn measure<V: Lanes>(&self, zero: V, mut rows: Rows<V::Scalar>) -> f64 {
        let one = zero.of(1.0);
        rows.mean(
            zero,
            #[inline(always)]
            |odds, target| {
                let small = exp(-odds.magnitude());
                let likelier = one / (one + small);
                let loss = odds.if_below(zero, zero, odds) - target * odds + log(one + small);
                let probability = odds.if_below(zero, small * likelier, likelier);
                let information = likelier * likelier * small + zero.of(LEAST_INFORMATION);
                [loss + loss, target - probability, information]
            },
        )
    }
}

impl Likelihood for Bernoulli {
    fn name(&self) -> String {
        "logistic".into()
    }

    fn deviance(&self, loss: f64) -> f64 {
        loss
    }

    fn worsened(&self, loss: f64, more: f64) -> f64 {
        loss + more
    }

    fn slope(&self, _: f64) -> f64 {
        1.0
    }

    fn prediction(&self, odds: f64) -> f64 {
        1.0 / (1.0 + exp(-odds))
    }

    fn scaling(&self, _: &[f64], _: &[f64]) -> Result<Scaling> {
        Ok(Scaling::NONE)
    }

    fn estimates_mean(&self) -> bool {
        false
    }

    fn start(&self, target: f64) -> (f64, f64) {
        (4.0 * (target - 0.5), 0.25)
    }

    /// Without a prior, log-odds overfit wherever the classes nearly separate.
    fn prior_precision(&self) -> f64 {
        1.0
    }
}
