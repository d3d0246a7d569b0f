//! A formula's outputs beside the target, and the least-squares problem that they pose.

use super::{Likelihood, Measure};
use crate::vector::{Aligned, Lanes, Real, aligned, padded, sums, vectorized};

/// `f32` or `f64`, each of which picks its own kernel from a likelihood.
pub trait Precision: Real {
    fn measure(likelihood: &dyn Likelihood, rows: Rows<Self>) -> f64;
}

impl Precision for f32 {
    fn measure(likelihood: &dyn Likelihood, rows: Rows<f32>) -> f64 {
        Measure::<f32>::measure_rows(likelihood, rows)
    }
}

impl Precision for f64 {
    fn measure(likelihood: &dyn Likelihood, rows: Rows<f64>) -> f64 {
        Measure::<f64>::measure_rows(likelihood, rows)
    }
}

/// Columns of one length, a whole number of lines.
pub struct Rows<'a, T> {
    /// The scale of the target in these units, which is 1 in scaled ones.
    pub scale: f64,
    pub outputs: &'a [T],
    pub target: &'a [T],
    /// They sum to 1.
    pub weights: &'a [T],
    /// The square roots of the working weights. They start as those of `weights`.
    pub sqrt_weights: &'a mut [T],
    /// What the outputs should change by, times `sqrt_weights`.
    pub weighted: &'a mut [T],
}

impl<T: Real> Rows<'_, T> {
    /// The weighted mean of a loss, given what `row(output, target)` returns: the loss, half its
    /// slope towards a higher output with the sign turned, and half its expected curvature.
    #[inline(always)]
    pub fn mean<V: Lanes<Scalar = T>>(&mut self, zero: V, row: impl Fn(V, V) -> [V; 3]) -> f64 {
        sums(
            zero,
            self.target.len(),
            #[inline(always)]
            |at, [sum]| {
                let weight = zero.load(&self.weights[at..]);
                let [loss, score, information] =
                    row(zero.load(&self.outputs[at..]), zero.load(&self.target[at..]));
                let root = (weight * information).root();
                root.store(&mut self.sqrt_weights[at..]);
                (root * (score / information)).store(&mut self.weighted[at..]);
                [loss.fused(weight, sum)]
            },
        )[0]
    }
}

/// The owner of [`Rows`].
pub struct Residuals<'a, T> {
    likelihood: &'a dyn Likelihood,
    scale: f64,
    target: Aligned<T>,
    weights: Aligned<T>,
    pub outputs: Aligned<T>,
    pub sqrt_weights: Aligned<T>,
    pub weighted: Aligned<T>,
}

impl<'a, T: Precision> Residuals<'a, T> {
    /// The columns are padded to whole lines with the last target, at weight 0.
    pub fn new(
        likelihood: &'a dyn Likelihood,
        scale: f64,
        target: &[f64],
        weights: &[f64],
    ) -> Self {
        let (total, width) = (weights.iter().sum::<f64>(), target.len().next_multiple_of(T::LINE));
        let shares = || weights.iter().map(|weight| weight / total);
        Self {
            likelihood,
            scale,
            target: padded(target.iter().copied(), target.last().copied().unwrap_or(0.0), width),
            weights: padded(shares(), 0.0, width),
            sqrt_weights: padded(shares().map(f64::sqrt), 0.0, width),
            outputs: aligned(T::zeroed(), width),
            weighted: aligned(T::zeroed(), width),
        }
    }

    /// The local model of a formula that is 0, before any is fitted: `sqrt_weights` and `weighted`.
    pub fn start(&self) -> [Aligned<T>; 2] {
        let rows = self.target.iter().zip(self.weights.iter()).map(|(target, weight)| {
            let (working, information) = self.likelihood.start(target.to_f64());
            let root = (weight.to_f64() * information).sqrt();
            [root, root * working].map(T::from_f64)
        });
        [0, 1].map(|part| Aligned::from_iter(0, rows.clone().map(|row| row[part])))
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
        let width = self.target.len();
        let rows = Rows {
            scale: self.scale,
            outputs: &self.outputs[..width],
            target: &self.target,
            weights: &self.weights[..width],
            sqrt_weights: &mut self.sqrt_weights[..width],
            weighted: &mut self.weighted[..width],
        };
        T::measure(self.likelihood, rows).min(f64::INFINITY)
    }
}
