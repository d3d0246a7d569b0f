//! The functions that trees are made of. A new function is one row of the table below.

use std::f64::consts::{FRAC_2_SQRT_PI, FRAC_PI_2};

use crate::error::invalid;
use crate::eval::interval::Interval;
use crate::vector::Lanes;
use crate::vector::math::{acos, asin, atan, cos, erf, exp, log, pow, sin, tan, tanh};

/// What a function computes on numbers. Arguments beyond its arity are ignored.
pub trait Meaning {
    const FUNCTION: Function;
    const ARITY: usize;
    fn value<V: Lanes>(arguments: [V; 3]) -> V;
    /// The partial derivatives, given the arguments and the function's value there.
    fn slopes<V: Lanes>(arguments: [V; 3], value: V) -> [V; 3];
}

/// A loop that is compiled once for each function, so that nothing is decided per row.
pub trait Kernel {
    type Output;
    fn run<M: Meaning>(self) -> Self::Output;
}

macro_rules! functions {
    (
        where $zero:ident = 0, $one:ident = 1, $y:ident = value;
        $($variant:ident $name:literal ($($argument:ident),+) = $value:expr,
            slopes [$($slope:expr),*], bounds $bounds:expr $(, truth $truth:expr)?;)+
    ) => {
        /// A built-in function.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
        pub enum Function { $($variant),+ }

        impl Function {
            pub const ALL: &[Function] = &[$(Function::$variant),+];

            pub const fn name(self) -> &'static str {
                match self { $(Self::$variant => $name),+ }
            }

            #[inline]
            pub const fn arity(self) -> usize {
                [$(meanings::$variant::ARITY),+][self as usize]
            }

            /// The function on truth values, or `None` for arithmetic.
            #[allow(unused_variables)]
            pub const fn truth(self, arguments: [bool; 3]) -> Option<bool> {
                match self {
                    $(Self::$variant => {
                        let [$($argument),+, ..] = arguments;
                        functions!(optional $($truth)?)
                    })+
                }
            }

            /// Bounds on its values, given bounds on its arguments.
            #[allow(unused_variables)]
            pub fn bounds(self, arguments: [Interval; 3]) -> Interval {
                if !arguments[..self.arity()].iter().all(|argument| argument.is_defined()) {
                    return Interval::UNDEFINED;
                }
                let [$zero, $one] = [0.0, 1.0].map(Interval::from);
                match self {
                    $(Self::$variant => {
                        let [$($argument),+, ..] = arguments;
                        $bounds
                    })+
                }
            }

            #[inline(always)]
            pub fn specialize<K: Kernel>(self, kernel: K) -> K::Output {
                match self { $(Self::$variant => kernel.run::<meanings::$variant>()),+ }
            }
        }

        mod meanings { $(pub struct $variant;)+ }

        $(#[allow(unused_variables)]
        impl Meaning for meanings::$variant {
            const FUNCTION: Function = Function::$variant;
            const ARITY: usize = [$(stringify!($argument)),+].len();

            #[inline(always)]
            fn value<V: Lanes>(arguments: [V; 3]) -> V {
                let ([$($argument),+, ..], $zero, $one) = (arguments, arguments[0].of(0.0), arguments[0].of(1.0));
                $value
            }

            #[inline(always)]
            fn slopes<V: Lanes>(arguments: [V; 3], $y: V) -> [V; 3] {
                let ([$($argument),+, ..], $zero, $one) = (arguments, $y.of(0.0), $y.of(1.0));
                let padded = [$($slope,)* $zero, $zero, $zero];
                [padded[0], padded[1], padded[2]]
            }
        })+
    };
    (optional) => { None };
    (optional $value:expr) => { Some($value) };
}

functions! {
    where zero = 0, one = 1, y = value;
    Add "+" (a, b) = a + b, slopes [one, one], bounds a + b;
    Sub "-" (a, b) = a - b, slopes [one, -one], bounds a - b;
    Mul "*" (a, b) = a * b, slopes [b, a], bounds a * b;
    Div "/" (a, b) = a / b, slopes [one / b, -y * (one / b)], bounds a / b;
    ProtectedDiv "%" (a, b) = b.if_equal(zero, one, a / b), slopes [reciprocal(b), -y * reciprocal(b)],
        bounds a / b;
    Aq "aq" (a, b) = a / (one + b * b).root(), slopes [one / (one + b * b).root(), -y * b / (one + b * b)],
        bounds a / (one + b.square()).map(f64::sqrt);
    Neg "neg" (a) = -a, slopes [-one], bounds -a;
    Abs "abs" (a) = a.magnitude(), slopes [a.if_below(zero, -one, one)], bounds a.magnitude();
    Square "square" (a) = a * a, slopes [a + a], bounds a.square();
    Cube "cube" (a) = a * a * a, slopes [a * (a + a + a)], bounds a.map(|a| a * a * a);
    Sqrt "sqrt" (a) = a.root(), slopes [reciprocal(y + y)], bounds a.map(f64::sqrt);
    Pow "pow" (a, b) = pow(a, b), slopes [b * y * reciprocal(a), zero.if_below(a, y * log(a), zero)],
        bounds a.pow(b);
    Exp "exp" (a) = exp(a), slopes [y], bounds a.map(libm::exp);
    Log "log" (a) = log(a), slopes [one / a], bounds a.map(libm::log);
    ProtectedLog "rlog" (a) = log(a.if_equal(zero, one, a.magnitude())), slopes [reciprocal(a)],
        bounds if a.contains(0.0) { Interval::UNDEFINED } else { a.magnitude().map(libm::log) };
    Sin "sin" (a) = sin(a), slopes [cos(a)], bounds a.wave(libm::sin, FRAC_PI_2);
    Cos "cos" (a) = cos(a), slopes [-sin(a)], bounds a.wave(libm::cos, 0.0);
    Tan "tan" (a) = tan(a), slopes [one + y * y], bounds a.tan();
    Tanh "tanh" (a) = tanh(a), slopes [one - y * y], bounds a.map(libm::tanh);
    Min "min" (a, b) = b.unless_nan(b.if_below(a, b, a)), slopes [b.if_below(a, zero, one), b.if_below(a, one, zero)],
        bounds a.corners(b, f64::min);
    Max "max" (a, b) = b.unless_nan(a.if_below(b, b, a)), slopes [a.if_below(b, zero, one), a.if_below(b, one, zero)],
        bounds a.corners(b, f64::max);
    Less "<" (a, b) = a.unless_nan(b.unless_nan(a.if_below(b, one, zero))), slopes [],
        bounds zero.hull(one);
    Greater ">" (a, b) = a.unless_nan(b.unless_nan(b.if_below(a, one, zero))), slopes [],
        bounds zero.hull(one);
    And "and" (a, b) = truth(a) * truth(b), slopes [], bounds zero.hull(one), truth a & b;
    Or "or" (a, b) = truth(truth(a) + truth(b)), slopes [], bounds zero.hull(one), truth a | b;
    Not "not" (a) = one - truth(a), slopes [], bounds zero.hull(one), truth !a;
    Nand "nand" (a, b) = one - truth(a) * truth(b), slopes [],
        bounds zero.hull(one), truth !(a & b);
    Nor "nor" (a, b) = one - truth(truth(a) + truth(b)), slopes [],
        bounds zero.hull(one), truth !(a | b);
    Xor "xor" (a, b) = (truth(a) - truth(b)).magnitude(), slopes [],
        bounds zero.hull(one), truth a ^ b;
    If "if" (a, b, c) = a.unless_nan(zero.if_below(a, b, c)), slopes [zero, truth(a), one - truth(a)],
        bounds b.hull(c), truth if a { b } else { c };
    Asin "asin" (a) = asin(a), slopes [reciprocal(((one - a) * (one + a)).root())], bounds a.map(libm::asin);
    Acos "acos" (a) = acos(a), slopes [-reciprocal(((one - a) * (one + a)).root())], bounds a.map(libm::acos);
    Atan "atan" (a) = atan(a), slopes [one / (one + a * a)], bounds a.map(libm::atan);
    Erf "erf" (a) = erf(a), slopes [a.of(FRAC_2_SQRT_PI) * exp(-(a * a))], bounds a.map(libm::erf);
    Sign "sign" (a) = truth(a) - truth(-a), slopes [], bounds a.map(|a| f64::from(a > 0.0) - f64::from(a < 0.0));
    Equal "eq" (a, b) = a.unless_nan(b.unless_nan(a.if_equal(b, one, zero))), slopes [], bounds zero.hull(one);
    Xnor "xnor" (a, b) = one - (truth(a) - truth(b)).magnitude(), slopes [],
        bounds zero.hull(one), truth a == b;
}

/// 1 above zero, NaN at NaN, else 0.
#[inline(always)]
fn truth<V: Lanes>(x: V) -> V {
    x.unless_nan(x.of(0.0).if_below(x, x.of(1.0), x.of(0.0)))
}

/// 1/x, and 0 at 0: one row at a singular point must not make a whole gradient infinite.
#[inline(always)]
fn reciprocal<V: Lanes>(x: V) -> V {
    x.if_equal(x.of(0.0), x.of(0.0), x.of(1.0) / x)
}

impl std::str::FromStr for Function {
    type Err = crate::Error;

    fn from_str(name: &str) -> crate::Result<Self> {
        Self::named(name).ok_or_else(|| {
            invalid!("unknown function \"{name:.40}\"; the functions are {}", Self::names())
        })
    }
}

impl Function {
    /// The function with this name, in any letter case.
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|function| function.name().eq_ignore_ascii_case(name))
    }

    /// Whether a user's function may not have this name. Those after `if` in the table give way to
    /// a user's, so that a new one breaks no program.
    pub fn reserves(name: &str) -> bool {
        Self::named(name).is_some_and(|function| function <= Self::If)
    }

    pub const fn is_logic(self) -> bool {
        self.truth([false; 3]).is_some()
    }

    /// Whether its value is 1 or 0 for all numbers: a comparison or a gate.
    pub const fn is_predicate(self) -> bool {
        matches!(self, Self::Less | Self::Greater | Self::Equal)
            || self.is_logic() && !matches!(self, Self::If)
    }

    /// Every name, for error messages.
    pub fn names() -> String {
        Self::ALL.iter().map(|function| function.name()).collect::<Vec<_>>().join(" ")
    }
}
