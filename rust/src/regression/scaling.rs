//! The change of units that makes a column well scaled.

use super::config::Config;
use crate::algebra::normal_form::Sum;

/// `user = shift + scale · scaled`.
#[derive(Clone, Copy)]
pub struct Scaling {
    pub shift: f64,
    pub scale: f64,
}

impl Scaling {
    pub const NONE: Self = Self { shift: 0.0, scale: 1.0 };

    pub fn of_input((mean, deviation): (f64, f64), config: &Config) -> Self {
        let (size, (least, most)) = (libm::hypot(mean, deviation), config.scaling.moderate);
        if deviation > 0.0 && mean.abs() > config.scaling.far_from_zero * deviation {
            Self { shift: mean, scale: deviation }
        } else if size == 0.0 || (least..most).contains(&size) {
            Self::NONE
        } else {
            Self { shift: 0.0, scale: size }
        }
    }

    /// Where the target never varies, errors are measured against its size.
    pub fn standard((mean, deviation): (f64, f64)) -> Self {
        let size = if mean == 0.0 { 1.0 } else { mean.abs().clamp(1e-150, 1e150) };
        Self { shift: mean, scale: if deviation > 0.0 { deviation } else { size } }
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
