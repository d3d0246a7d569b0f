//! Noise models. Each gives a loss, and a local model of it as weighted least squares.

mod bernoulli;
mod gamma;
mod gaussian;
mod held_out;
mod laplace;
mod own;
mod poisson;
mod residuals;
pub mod student;

use std::sync::Arc;

pub use bernoulli::Bernoulli;
pub use gamma::Gamma;
pub use gaussian::Gaussian;
pub use held_out::losses;
pub use laplace::Laplace;
pub use own::OwnLoss;
pub use poisson::Poisson;
pub use residuals::{Precision, Residuals, Rows};
pub use student::Student;

use super::config::Config;
use super::scaling::{Scaling, mean};
use crate::Result;
use crate::error::invalid;
use crate::eval::interval::Interval;
use crate::problem::mean_and_deviation;
use crate::vector::math::log;
use crate::vector::{Lanes, Real, vectorized};

/// 1 + ln 2π: the deviance of a normal row, beyond the logarithm of its variance.
const NORMAL_CONSTANT: f64 = 2.837_877_066_409_345;

/// The likelihood with this name, or that of a quantile given as a number.
pub fn named(loss: &str) -> Result<Arc<dyn Likelihood>> {
    let fixed: [Arc<dyn Likelihood>; _] =
        [Arc::new(Gaussian), Arc::new(Laplace::MEDIAN), Arc::new(Gamma), Arc::new(Poisson)];
    if let Some(quantile) = loss.parse().ok().filter(|&quantile| 0.0 < quantile && quantile < 1.0) {
        return Ok(Arc::new(Laplace { quantile }));
    }
    let names = fixed.each_ref().map(|one| one.name()).join(", ");
    fixed.into_iter().find(|one| one.name() == loss).ok_or_else(|| {
        invalid!(
            "loss must be one of {names}, robust, auto, or a quantile between 0 and 1, \
             or a formula in y and p, not {loss:?}"
        )
    })
}

/// The part of a likelihood that runs over the rows.
pub trait Loss {
    /// The weighted mean loss. Writes each row's working weight and working residual.
    ///
    /// It must be `#[inline(always)]`, closures too, to be compiled for each vector path.
    fn measure<V: Lanes>(&self, zero: V, rows: Rows<V::Scalar>) -> f64;
}

/// A [`Loss`] in one precision, on the CPU's vector path.
pub trait Measure<T> {
    fn measure_rows(&self, rows: Rows<T>) -> f64;
}

impl<T: Real, L: Loss> Measure<T> for L {
    fn measure_rows(&self, rows: Rows<T>) -> f64 {
        vectorized!(zero: T => self.measure(zero, rows))
    }
}

/// The provided methods suit a loss that is about the squared error, of unknown scale.
pub trait Likelihood: Measure<f32> + Measure<f64> + Send + Sync {
    /// What users call it.
    fn name(&self) -> String;

    fn as_own(&self) -> Option<&OwnLoss> {
        None
    }

    /// How much the deviance rises with the logarithm of the loss.
    fn sharpness(&self) -> f64 {
        1.0
    }

    /// −2 ln(likelihood) of a row, up to a constant: the scale on which a formula's length is paid.
    fn deviance(&self, loss: f64) -> f64 {
        self.sharpness() * libm::log(loss)
    }

    /// The whole deviance of a row, by which noise models are compared, given errors and their
    /// [sizes](Self::noise_size) in scaled units. Here the errors are normal.
    fn row_deviance(&self, errors: &[f64], sizes: &[f64], weights: &[f64]) -> f64 {
        let squares = errors.iter().zip(sizes).map(|(error, size)| (error / size) * (error / size));
        let logarithms = sizes.iter().map(|&size| libm::log(size));
        NORMAL_CONSTANT + libm::log(mean(squares, weights)) + 2.0 * mean(logarithms, weights)
    }

    /// The loss whose deviance is `more` than that of `loss`.
    fn worsened(&self, loss: f64, more: f64) -> f64 {
        loss * libm::exp(more / self.sharpness())
    }

    /// The deviance's derivative by the loss.
    fn slope(&self, loss: f64) -> f64 {
        self.sharpness() / loss
    }

    /// The loss of errors of this size, in scaled units.
    fn of_errors(&self, size: f64) -> f64 {
        size * size
    }

    /// What a scaled loss of 1 is in the user's units, given the target's scale.
    fn loss_unit(&self, scale: f64) -> f64 {
        self.of_errors(scale)
    }

    /// The noise's deviation at a scaled output, up to a factor.
    fn noise_size(&self, _output: f64) -> f64 {
        1.0
    }

    /// What a formula's output predicts the target to be.
    fn prediction(&self, output: f64) -> f64 {
        output
    }

    /// The units in which formulas are fitted. Fails if the target does not suit the likelihood.
    fn scaling(&self, target: &[f64], weights: &[f64]) -> Result<Scaling> {
        Ok(Scaling::standard(mean_and_deviation(target, weights)))
    }

    /// A row's working target and working weight before any formula is fitted, in scaled units.
    fn start(&self, target: f64) -> (f64, f64) {
        (target, 1.0)
    }

    /// Whether the local model is exact, so that one step solves for linear parameters.
    fn is_quadratic(&self) -> bool {
        false
    }

    /// Whether a formula of the lowest loss gives the target's mean.
    fn estimates_mean(&self) -> bool {
        true
    }

    /// The precision of a normal prior on each term's weight times its deviation, in rows.
    fn prior_precision(&self) -> f64 {
        0.0
    }

    /// How many rows of a normal target tell as much as these.
    fn information(&self, rows: f64) -> f64 {
        rows
    }

    /// The outputs that a sound formula keeps to, given the scaled target's range.
    fn plausible(&self, range: Interval, margin: f64) -> Interval {
        widened(range, margin)
    }

    /// The errors' scale in scaled units, if rows far beyond it count for next to nothing.
    fn tail_scale(&self) -> Option<f64> {
        None
    }

    /// The target with its outliers brought near the rest, if it has any and that moves no optimum.
    fn winsorised(&self, _target: &[f64], _config: &Config) -> Option<Vec<f64>> {
        None
    }
}

/// By `margin` times its width on each side.
pub fn widened(range: Interval, margin: f64) -> Interval {
    let margin = margin * range.width() + 1e-6 * (1.0 + range.high.abs());
    Interval { low: range.low - margin, high: range.high + margin }
}

/// 2·(x − ln(1 + x)), by its series near 0, where the difference would be mostly rounding.
#[inline(always)]
fn twice_log_gap<V: Lanes>(x: V) -> V {
    let (one, mut series) = (x.of(1.0), x.of(0.0));
    for coefficient in [-2.0 / 7.0, 2.0 / 6.0, -2.0 / 5.0, 2.0 / 4.0, -2.0 / 3.0, 1.0] {
        series = series.fused(x, x.of(coefficient));
    }
    x.magnitude().if_below(x.of(0.03), x * x * series, (one + one) * (x - log(one + x)))
}

impl dyn Likelihood {
    /// How far one output is from its target; infinite if it is undefined.
    pub fn error(&self, output: f64, target: f64) -> f64 {
        (self.prediction(output) - target).abs().min(f64::INFINITY)
    }
}
