//! What is minimised, and its local model as weighted least squares.

use serde::Deserialize;

use crate::vector::math::{exp, log};
use crate::vector::{Aligned, Lanes, Real, aligned, sums, vectorized};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Loss {
    Squared,
    Absolute,
    /// Twice the log loss of the formula as log-odds, for targets from 0 to 1.
    Logistic,
}

impl Loss {
    /// −2 ln(likelihood) per row, up to a constant: the scale on which a formula's cost is paid.
    pub fn deviance(self, loss: f64) -> f64 {
        match self {
            Self::Squared => libm::log(loss),
            Self::Absolute => 2.0 * libm::log(loss),
            Self::Logistic => loss,
        }
    }

    /// The loss that is more surprising than `loss` by `more`.
    pub fn worsened(self, loss: f64, more: f64) -> f64 {
        match self {
            Self::Squared => loss * libm::exp(more),
            Self::Absolute => loss * libm::exp(more / 2.0),
            Self::Logistic => loss + more,
        }
    }

    /// How far one output is from its target; infinite if it is undefined.
    pub fn error(self, output: f64, target: f64) -> f64 {
        let output = if self == Self::Logistic { 1.0 / (1.0 + exp(-output)) } else { output };
        (output - target).abs().min(f64::INFINITY)
    }

    /// The loss of errors of this size, on a standardised target.
    pub fn of_errors(self, size: f64) -> f64 {
        if self == Self::Absolute { size } else { size * size }
    }
}

/// A target, and the latest outputs' standing against it.
pub struct Residuals<T> {
    loss: Loss,
    target: Aligned<T>,
    /// They sum to 1.
    weights: Aligned<T>,
    pub outputs: Aligned<T>,
    /// The square root of each row's weight in the local model.
    pub sqrt_weights: Aligned<T>,
    /// What the outputs should change by, times `sqrt_weights`.
    pub weighted: Aligned<T>,
}

impl<T: Real> Residuals<T> {
    /// `target` and `weights` are padded to whole lines, with weight 0.
    pub fn new(loss: Loss, target: &[f64], weights: &[f64]) -> Self {
        let total: f64 = weights.iter().sum();
        let column = |value: &dyn Fn(usize) -> f64| {
            Aligned::from_iter(0, (0..target.len()).map(|row| T::from_f64(value(row))))
        };
        Self {
            loss,
            target: column(&|row| target[row]),
            weights: column(&|row| weights[row] / total),
            sqrt_weights: column(&|row| (weights[row] / total).sqrt()),
            outputs: aligned(T::zeroed(), target.len()),
            weighted: aligned(T::zeroed(), target.len()),
        }
    }

    /// The weighted variance of a column.
    pub fn variance(&self, values: &[T]) -> f64 {
        let [mean, square] = vectorized!(zero: T => sums(zero, self.weights.len(), #[inline(always)] |at, [mean, square]| {
            let (value, weight) = (zero.load(&values[at..]) - zero.splat(values[0]), zero.load(&self.weights[at..]));
            [value.fused(weight, mean), (value * value).fused(weight, square)]
        }));
        (square - mean * mean).abs()
    }

    /// The loss of `outputs`, infinite if undefined. Updates the local model.
    pub fn measure(&mut self) -> f64 {
        vectorized!(zero: T => self.measure_with(zero)).min(f64::INFINITY)
    }

    #[inline(always)]
    fn measure_with<V: Lanes<Scalar = T>>(&mut self, zero: V) -> f64 {
        let (width, one) = (self.target.len(), zero.of(1.0));
        let (outputs, target, weights) =
            (&self.outputs[..width], &self.target[..], &self.weights[..width]);
        let (sqrt_weights, weighted) =
            (&mut self.sqrt_weights[..width], &mut self.weighted[..width]);
        match self.loss {
            Loss::Squared => sums(
                zero,
                width,
                #[inline(always)]
                |at, [sum]| {
                    let error = (zero.load(&target[at..]) - zero.load(&outputs[at..]))
                        * zero.load(&sqrt_weights[at..]);
                    error.store(&mut weighted[at..]);
                    [error.fused(error, sum)]
                },
            )[0],
            Loss::Absolute => {
                let [loss] = sums(
                    zero,
                    width,
                    #[inline(always)]
                    |at, [sum]| {
                        [(zero.load(&target[at..]) - zero.load(&outputs[at..]))
                            .magnitude()
                            .fused(zero.load(&weights[at..]), sum)]
                    },
                );
                // Reweighting by 1/|error| would let a row that is hit exactly pin the fit.
                let least = zero.of(0.02 * loss + 1e-30);
                for at in (0..width).step_by(V::LEN) {
                    let error = zero.load(&target[at..]) - zero.load(&outputs[at..]);
                    let size = error.magnitude().if_below(least, least, error.magnitude());
                    let root = (zero.load(&weights[at..]) / (size + size)).root();
                    root.store(&mut sqrt_weights[at..]);
                    (root * error).store(&mut weighted[at..]);
                }
                loss
            }
            Loss::Logistic => sums(
                zero,
                width,
                #[inline(always)]
                |at, [sum]| {
                    let (odds, target, weight) = (
                        zero.load(&outputs[at..]),
                        zero.load(&target[at..]),
                        zero.load(&weights[at..]),
                    );
                    let small = exp(-odds.magnitude());
                    let likelier = one / (one + small);
                    let spread = (likelier * likelier * small + zero.of(1e-3)).root();
                    (weight.root() * spread).store(&mut sqrt_weights[at..]);
                    (weight.root() * (target - odds.if_below(zero, small * likelier, likelier))
                        / spread)
                        .store(&mut weighted[at..]);
                    let deviance =
                        odds.if_below(zero, zero, odds) - target * odds + log(one + small);
                    [(deviance + deviance).fused(weight, sum)]
                },
            )[0],
        }
    }
}
