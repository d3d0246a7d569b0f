//! The change of units that makes a column well scaled.

use super::config::Config;
use crate::algebra::normal_form::Sum;
use crate::problem::mean_and_deviation;

/// The median size of a standard normal value.
pub const NORMAL_MEDIAN_SIZE: f64 = 0.6745;

pub fn mean(values: impl Iterator<Item = f64>, weights: &[f64]) -> f64 {
    let total: f64 = weights.iter().sum();
    values.zip(weights).map(|(value, weight)| value * (weight / total)).sum()
}

/// The lowest value that has over half of the weight at or below it.
pub fn median(values: impl Iterator<Item = f64>, weights: &[f64]) -> f64 {
    let mut pairs: Vec<_> = values.zip(weights).collect();
    pairs.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.total_cmp(b.1)));
    let mut left = weights.iter().sum::<f64>() / 2.0;
    let middle = pairs.into_iter().find(|&(_, weight)| {
        left -= weight;
        left < 0.0
    });
    middle.map_or(f64::NAN, |(value, _)| value)
}

/// `user = shift + scale · scaled`.
#[derive(Clone, Copy, serde::Serialize, serde::Deserialize)]
pub struct Scaling {
    pub shift: f64,
    pub scale: f64,
}

impl Scaling {
    pub const NONE: Self = Self { shift: 0.0, scale: 1.0 };

    pub fn of_input((mean, deviation): (f64, f64), config: &Config) -> Self {
        if deviation > 0.0 && mean.abs() > config.scaling.far_from_zero * deviation {
            Self { shift: mean, scale: deviation }
        } else {
            Self::of_size(libm::hypot(mean, deviation), config)
        }
    }

    /// For a column that is not centred.
    pub fn of_size(size: f64, config: &Config) -> Self {
        let (least, most) = config.scaling.moderate;
        let is_moderate = size == 0.0 || (least..most).contains(&size);
        if is_moderate { Self::NONE } else { Self { shift: 0.0, scale: size } }
    }

    /// Where the target never varies, errors are measured against its size.
    pub fn standard((mean, deviation): (f64, f64)) -> Self {
        let size = if mean == 0.0 { 1.0 } else { mean.abs().clamp(1e-150, 1e150) };
        Self { shift: mean, scale: if deviation > 0.0 { deviation } else { size } }
    }

    /// By the median and the median distance from it, which outliers do not move.
    pub fn robust(values: &[f64], weights: &[f64]) -> Self {
        let shift = median(values.iter().copied(), weights);
        let scale =
            median(values.iter().map(|value| (value - shift).abs()), weights) / NORMAL_MEDIAN_SIZE;
        if scale > 0.0 {
            Self { shift, scale }
        } else {
            Self::standard(mean_and_deviation(values, weights))
        }
    }

    pub fn scaled(self, user: f64) -> f64 {
        (user - self.shift) / self.scale
    }

    pub fn to_scaled(self, user: Sum) -> Sum {
        user.plus((-self.shift).into()).rescaled(|weight| weight / self.scale)
    }

    pub fn to_user(self, scaled: Sum) -> Sum {
        scaled.times(self.scale).plus(self.shift.into())
    }
}
