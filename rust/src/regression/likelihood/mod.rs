//! Noise models. Each gives a loss, and a local model of it as weighted least squares.

mod bernoulli;
mod gaussian;
mod laplace;
mod residuals;

use std::sync::Arc;

pub use bernoulli::Bernoulli;
pub use gaussian::Gaussian;
pub use laplace::Laplace;
pub use residuals::{Precision, Residuals, Rows};

use super::config::Config;
use super::scaling::Scaling;
use crate::Result;
use crate::error::invalid;
use crate::vector::{Lanes, Real, vectorized};

/// The likelihood of a loss that users can ask for.
pub fn named(loss: &str) -> Result<Arc<dyn Likelihood>> {
    Ok(match loss {
        "squared" => Arc::new(Gaussian),
        "absolute" => Arc::new(Laplace),
        _ => return Err(invalid!("loss must be one of squared, absolute, not {loss:?}")),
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

/// The provided methods suit an error whose scale is unknown.
pub trait Likelihood: Measure<f32> + Measure<f64> + Send + Sync {
    /// The loss grows as the errors' size to this power.
    fn degree(&self) -> f64;

    /// −2 ln(likelihood) of a row, up to a constant: the scale on which a formula's length is paid.
    fn deviance(&self, loss: f64) -> f64 {
        2.0 / self.degree() * libm::log(loss)
    }

    /// The loss whose deviance is `more` than that of `loss`.
    fn worsened(&self, loss: f64, more: f64) -> f64 {
        loss * libm::exp(more * self.degree() / 2.0)
    }

    /// The loss of errors of this size.
    fn of_errors(&self, size: f64) -> f64 {
        libm::pow(size, self.degree())
    }

    /// What a formula's output predicts the target to be.
    fn prediction(&self, output: f64) -> f64 {
        output
    }

    /// The units in which formulas are fitted, given those that standardise the target.
    fn scaling(&self, standard: Scaling) -> Scaling {
        standard
    }

    /// Whether the local model is exact, so that one step solves for linear parameters.
    fn is_quadratic(&self) -> bool {
        false
    }

    /// The precision of a normal prior on each term's weight times its deviation, in rows.
    fn prior_precision(&self) -> f64 {
        0.0
    }

    /// How many rows of a normal target tell as much as these.
    fn information(&self, rows: f64) -> f64 {
        rows
    }

    /// The target with its outliers brought near the rest, if it has any and that moves no optimum.
    fn winsorised(&self, _target: &[f64], _config: &Config) -> Option<Vec<f64>> {
        None
    }
}

impl dyn Likelihood {
    /// How far one output is from its target; infinite if it is undefined.
    pub fn error(&self, output: f64, target: f64) -> f64 {
        (self.prediction(output) - target).abs().min(f64::INFINITY)
    }
}
