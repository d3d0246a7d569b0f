//! Where the numbers of new constants come from.

use serde::{Deserialize, Serialize};

use crate::error::require;
use crate::{Result, Rng};

/// Above this, not every whole number is a float.
const MOST_WHOLE: f64 = (1u64 << 53) as f64;

/// One terminal of a problem.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Constants {
    Uniform(f64, f64),
    /// Both ends may be drawn.
    Integers(f64, f64),
    /// A mean and a standard deviation.
    Gaussian(f64, f64),
    Fixed(f64),
}

impl Constants {
    pub fn uniform(range: Option<(f64, f64)>) -> Vec<Self> {
        range.map(|(low, high)| Self::Uniform(low, high)).into_iter().collect()
    }

    pub fn check(self) -> Result<()> {
        match self {
            Self::Uniform(low, high) => require!(
                low <= high && (high - low).is_finite(),
                "({low}, {high}) is not a finite range from low to high"
            ),
            Self::Integers(low, high) => require!(
                low <= high && [low, high].iter().all(|end| end.abs() <= MOST_WHOLE),
                "({low}, {high}) is not a range of integers from low to high, within ±2^53"
            ),
            Self::Gaussian(mean, deviation) => require!(
                deviation >= 0.0 && (mean.abs() + 10.0 * deviation).is_finite(),
                "Gaussian constants need a finite mean and deviation, not {mean} and {deviation}"
            ),
            Self::Fixed(value) => require!(value.is_finite(), "the constant {value} is not finite"),
        }
        Ok(())
    }

    #[inline]
    pub fn draw(self, rng: &mut Rng) -> f64 {
        match self {
            Self::Uniform(low, high) => rng.between((low, high)),
            Self::Integers(low, high) => {
                (low as i64 + rng.below((high as i64 - low as i64) as usize + 1) as i64) as f64
            }
            Self::Gaussian(mean, deviation) => {
                // Box and Muller's transform.
                let radius = libm::sqrt(-2.0 * libm::log(1.0 - rng.unit()));
                mean + deviation * radius * libm::cos(std::f64::consts::TAU * rng.unit())
            }
            Self::Fixed(value) => value,
        }
    }

    /// Whether a number in a typed tree can be one of these. Ranges only say where draws fall.
    pub fn allows(self, number: f64) -> bool {
        match self {
            Self::Uniform(..) | Self::Gaussian(..) => true,
            Self::Integers(..) => number.fract() == 0.0,
            Self::Fixed(value) => number == value,
        }
    }

    /// About the least and the greatest of the draws.
    pub fn range(self) -> (f64, f64) {
        match self {
            Self::Uniform(low, high) | Self::Integers(low, high) => (low, high),
            Self::Gaussian(mean, deviation) => (mean - 2.0 * deviation, mean + 2.0 * deviation),
            Self::Fixed(value) => (value, value),
        }
    }
}
