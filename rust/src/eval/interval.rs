//! Interval arithmetic: bounds on a formula's values over a box of inputs.
//!
//! Bounds are computed by the operations that compute values, which keep their order under
//! rounding. They are not widened, so an elementary function may pass one by its last digit.

use std::f64::consts::{PI, TAU};
use std::ops::{Add, Div, Mul, Neg, Sub};

/// Every value from `low` to `high`. NaN means that the value may be undefined.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Interval {
    pub low: f64,
    pub high: f64,
}

impl From<f64> for Interval {
    fn from(value: f64) -> Self {
        Self { low: value, high: value }
    }
}

impl Interval {
    pub const UNDEFINED: Self = Self { low: f64::NAN, high: f64::NAN };

    /// The least interval that holds them all.
    pub fn of<const N: usize>(values: [f64; N]) -> Self {
        values.into_iter().map(Self::from).reduce(Self::hull).unwrap_or(Self::UNDEFINED)
    }

    pub fn hull(self, other: Self) -> Self {
        let hull = Self { low: self.low.min(other.low), high: self.high.max(other.high) };
        if self.is_defined() && other.is_defined() { hull } else { Self::UNDEFINED }
    }

    pub fn is_defined(self) -> bool {
        self.low <= self.high
    }

    pub fn is_finite(self) -> bool {
        self.low.is_finite() && self.high.is_finite()
    }

    pub fn contains(self, value: f64) -> bool {
        self.low <= value && value <= self.high
    }

    pub fn width(self) -> f64 {
        self.high - self.low
    }

    /// Through a function that only rises, or only falls.
    pub fn map(self, monotone: impl Fn(f64) -> f64) -> Self {
        Self::of([monotone(self.low), monotone(self.high)])
    }

    /// Through a function that is monotone in each argument.
    pub fn corners(self, other: Self, function: impl Fn(f64, f64) -> f64) -> Self {
        self.map(|own| function(own, other.low)).hull(self.map(|own| function(own, other.high)))
    }

    pub fn magnitude(self) -> Self {
        let ends = self.map(f64::abs);
        if self.contains(0.0) { ends.hull(0.0.into()) } else { ends }
    }

    pub fn square(self) -> Self {
        self.magnitude().map(|value| value * value)
    }

    pub fn pow(self, exponent: Self) -> Self {
        let is_whole = exponent.width() == 0.0 && exponent.low.fract() == 0.0;
        match () {
            () if self.contains(0.0) && exponent.low < 0.0 => Self::UNDEFINED,
            () if is_whole && exponent.low % 2.0 == 0.0 => {
                self.magnitude().corners(exponent, libm::pow)
            }
            () if is_whole || self.low >= 0.0 => self.corners(exponent, libm::pow),
            () => Self::UNDEFINED,
        }
    }

    /// Whether it holds `phase` plus a whole number of `period`s.
    fn meets(self, phase: f64, period: f64) -> bool {
        ((self.low - phase) / period).ceil() <= (self.high - phase) / period
    }

    /// Of a sine or cosine that is highest at `crest`.
    pub fn wave(self, function: fn(f64) -> f64, crest: f64) -> Self {
        let Self { low, high } = self.map(function);
        let low = if self.meets(crest + PI, TAU) { -1.0 } else { low };
        let high = if self.meets(crest, TAU) { 1.0 } else { high };
        if self.is_finite() { Self { low, high } } else { Self::UNDEFINED }
    }

    pub fn tan(self) -> Self {
        if self.meets(PI / 2.0, PI) { Self::UNDEFINED } else { self.map(libm::tan) }
    }
}

impl Add for Interval {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        self.corners(other, f64::add)
    }
}

impl Neg for Interval {
    type Output = Self;

    fn neg(self) -> Self {
        Self { low: -self.high, high: -self.low }
    }
}

impl Sub for Interval {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self.corners(other, f64::sub)
    }
}

impl Mul for Interval {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        let meets_infinity = |a: Self, b: Self| a.contains(0.0) && !b.is_finite();
        let is_undefined = meets_infinity(self, other) || meets_infinity(other, self);
        if is_undefined { Self::UNDEFINED } else { self.corners(other, f64::mul) }
    }
}

impl Div for Interval {
    type Output = Self;

    fn div(self, other: Self) -> Self {
        if other.contains(0.0) { Self::UNDEFINED } else { self.corners(other, f64::div) }
    }
}
