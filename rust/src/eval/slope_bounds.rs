//! Forward-mode derivatives in interval arithmetic: bounds on a formula's slope over a box.
//!
//! The slope of x/(K + x) is a small difference of large parts, which plain intervals lose. So each
//! value also carries its relative slope, which products add and sums of one sign only average.

use std::f64::consts::FRAC_2_SQRT_PI;

use super::interval::Interval;
use crate::Function::{self, *};

const ZERO: Interval = Interval { low: 0.0, high: 0.0 };
const ONE: Interval = Interval { low: 1.0, high: 1.0 };
const UNKNOWN: Interval = Interval::UNDEFINED;
/// The slope of a step, which outweighs every other.
const JUMP: Interval = Interval { low: 0.0, high: 1e100 };

#[derive(Clone, Copy)]
pub struct Sloped {
    pub value: Interval,
    pub slope: Interval,
    /// The slope is the value times this.
    rate: Interval,
}

/// What two bounds on one number say together.
fn both(a: Interval, b: Interval) -> Interval {
    let common = Interval { low: a.low.max(b.low), high: a.high.min(b.high) };
    if common.is_defined() { common } else { a.hull(b) }
}

impl Sloped {
    pub fn fixed(value: Interval) -> Self {
        Self { value, slope: ZERO, rate: ZERO }
    }

    /// The variable that slopes are taken by, or whose logarithm they are.
    pub fn variable(value: Interval, is_logarithmic: bool) -> Self {
        match is_logarithmic {
            true => Self { value, slope: value, rate: ONE },
            false => Self { value, slope: ONE, rate: ONE / value },
        }
    }

    /// The evaluator may fuse this product with a sum, so its bounds hold before rounding too.
    pub fn times(self, number: f64) -> Self {
        let product = |end: f64| {
            let rounded = end * number;
            Interval::of(match end.mul_add(number, -rounded) {
                error if error < 0.0 => [rounded.next_down(), rounded],
                error if error > 0.0 => [rounded, rounded.next_up()],
                _ => [rounded, rounded],
            })
        };
        let value = product(self.value.low).hull(product(self.value.high));
        Self { value, slope: self.slope.map(|slope| slope * number), ..self }
    }

    fn negated(self) -> Self {
        Self { value: -self.value, slope: -self.slope, ..self }
    }

    /// The slope and the rate of a sum.
    fn plus(self, other: Self) -> (Interval, Interval) {
        let [a, b] = [self.value, other.value];
        let have_one_sign = a.low.min(b.low) >= 0.0 || a.high.max(b.high) <= 0.0;
        let rate = if have_one_sign { self.rate.hull(other.rate) } else { UNKNOWN };
        (self.slope + other.slope, rate)
    }

    /// 1 where it is above `other`, and else 0.
    fn above(self, other: Self) -> Self {
        match () {
            () if self.value.low > other.value.high => Self::fixed(ONE),
            () if self.value.high <= other.value.low => Self::fixed(ZERO),
            () => Self {
                value: ZERO.hull(ONE),
                slope: JUMP * (self.slope - other.slope),
                rate: UNKNOWN,
            },
        }
    }

    /// The slope and the rate of the larger.
    fn larger(self, other: Self) -> (Interval, Interval) {
        match () {
            () if self.value.low >= other.value.high => (self.slope, self.rate),
            () if self.value.high <= other.value.low => (other.slope, other.rate),
            () => (self.slope.hull(other.slope), self.rate.hull(other.rate)),
        }
    }

    pub const UNDEFINED: Self = Self { value: UNKNOWN, slope: UNKNOWN, rate: UNKNOWN };

    pub fn call(function: Function, arguments: &[Self]) -> Self {
        let [a, b, c] = [0, 1, 2].map(|at| *arguments.get(at).unwrap_or(&Self::fixed(ZERO)));
        let y = function.bounds([a.value, b.value, c.value]);
        let chain = |outer: Interval| (outer * a.slope, UNKNOWN);
        let (slope, rate) = match function {
            _ if !y.is_finite() => return Self::UNDEFINED,
            Greater => return a.above(b),
            Less => return b.above(a),
            Sign => (a.above(Self::fixed(ZERO)).slope - Self::fixed(ZERO).above(a).slope, UNKNOWN),
            If => match a.above(Self::fixed(ZERO)) {
                Self { value: ONE, .. } => return b,
                Self { value: ZERO, .. } => return c,
                step => (b.slope.hull(c.slope) + step.slope * (b.value - c.value), UNKNOWN),
            },
            _ if arguments.iter().all(|one| one.slope == ZERO) => return Self::fixed(y),
            Add => a.plus(b),
            Sub => a.plus(b.negated()),
            Neg => return a.negated(),
            Mul => (a.slope * b.value + a.value * b.slope, a.rate + b.rate),
            Div | ProtectedDiv => ((a.slope - y * b.slope) / b.value, a.rate - b.rate),
            Square => (a.value * a.slope * 2.0.into(), a.rate * 2.0.into()),
            Cube => (a.value.square() * a.slope * 3.0.into(), a.rate * 3.0.into()),
            Sqrt => (a.slope / (y + y), a.rate * 0.5.into()),
            Pow if b.slope == ZERO => {
                (b.value * a.value.pow(b.value - ONE) * a.slope, b.value * a.rate)
            }
            Pow => (UNKNOWN, b.value * a.rate + a.value.map(libm::log) * b.slope),
            Exp => (UNKNOWN, a.slope),
            Log | ProtectedLog => (a.rate, UNKNOWN),
            Abs => (a.larger(a.negated()).0, a.rate),
            Max => a.larger(b),
            Min => {
                let (slope, rate) = a.negated().larger(b.negated());
                (-slope, rate)
            }
            Aq => {
                let square = ONE + b.value.square();
                (a.slope / square.map(f64::sqrt) - y * b.value * b.slope / square, UNKNOWN)
            }
            Sin => chain(Cos.bounds([a.value; 3])),
            Cos => chain(-Sin.bounds([a.value; 3])),
            Tan => chain(ONE + y.square()),
            Tanh => chain(ONE - y.square()),
            Asin => chain(ONE / (ONE - a.value.square()).map(f64::sqrt)),
            Acos => chain(-ONE / (ONE - a.value.square()).map(f64::sqrt)),
            Atan => chain(ONE / (ONE + a.value.square())),
            Erf => chain(a.value.square().map(|square| FRAC_2_SQRT_PI * libm::exp(-square))),
            _ => (UNKNOWN, UNKNOWN),
        };
        Self { value: y, slope: both(slope, rate * y), rate: both(rate, slope / y) }
    }
}
