//! The algebra's rules for powers, roots, exponentials, logarithms and waves.

use std::f64::consts::FRAC_PI_2;

use crate::Function;
use crate::algebra::normal_form::{Base, Factor, Sum, Term};
use crate::algebra::rules::{Algebra, MAX_POWER};
use crate::eval::value_at;
use crate::optimize::clean;

/// An offset within `exp` beyond this stays there, as the weight outside could not hold it.
const MAX_EXPONENT: f64 = 30.0;

impl Algebra {
    pub(crate) fn call(&self, function: Function, mut arguments: Vec<Sum>) -> Sum {
        if let Some(constants) = arguments.iter().map(Sum::as_constant).collect::<Option<Vec<_>>>()
        {
            return value_at(
                function,
                [0, 1, 2].map(|index| constants.get(index).copied().unwrap_or(0.0)),
            )
            .into();
        }
        if let (Function::Pow, Some(exponent)) =
            (function, arguments.get(1).and_then(Sum::as_constant))
        {
            return self.power(arguments.swap_remove(0), exponent);
        }
        let base = arguments[0].as_constant().filter(|&base| base > 0.0);
        if let (Function::Pow, Some(base), true) = (function, base, self.allows(Function::Exp)) {
            return self.call(Function::Exp, vec![arguments.swap_remove(1).times(libm::log(base))]);
        }
        let is_exponential =
            |term: &Term| term.weight > 0.0 && lone_argument(term, Function::Exp).is_some();
        if function == Function::Pow && arguments[0].as_product().is_some_and(is_exponential) {
            let exponent = arguments.swap_remove(1);
            return self.call(
                Function::Exp,
                vec![self.multiply(self.call(Function::Log, arguments), exponent)],
            );
        }
        if matches!(function, Function::Min | Function::Max) && arguments[0] == arguments[1] {
            return arguments.swap_remove(0);
        }
        if let (Function::Less | Function::Greater, [side, limit]) = (function, &mut arguments[..])
            && limit.terms.is_empty()
        {
            let scale = side.terms[side.pivot()].weight.abs();
            limit.offset = (limit.offset - std::mem::take(&mut side.offset)) / scale;
            clean(&mut limit.offset);
            *side = std::mem::take(side).rescaled(|weight| weight / scale);
        }
        if arguments.len() > 1 {
            return Base::Call(function, arguments).into();
        }
        let argument = arguments.swap_remove(0);
        let pivot = argument.terms[argument.pivot()].weight;
        let (scale, sign) = (pivot.abs(), pivot.signum());
        let unscaled = |argument: Sum| argument.rescaled(|weight| weight / scale);
        match function {
            Function::Sqrt => {
                match argument.as_product().map(|term| (term.weight, &term.factors[..])) {
                    Some((0.0.., [Factor { base, power: power @ (2 | -2), .. }]))
                        if self.allows(Function::Abs) =>
                    {
                        let size = self.call(Function::Abs, vec![self.tidy(base.clone().into())]);
                        self.raise(size, power / 2).times(scale.sqrt())
                    }
                    _ => Sum::call(function, unscaled(argument)).times(scale.sqrt()),
                }
            }
            Function::Abs => Sum::call(function, unscaled(argument).times(sign)).times(scale),
            Function::Sign => Sum::call(function, unscaled(argument).times(sign)).times(sign),
            Function::Log => logarithm(unscaled(argument)).plus(libm::log(scale).into()),
            Function::Exp => self.exponential(argument),
            Function::Sin | Function::Cos => self.wave(function, argument),
            Function::Tan | Function::Tanh | Function::Asin | Function::Atan | Function::Erf => {
                Sum::call(function, argument.times(sign)).times(sign)
            }
            _ => Sum::call(function, argument),
        }
    }

    /// A call of a function of one argument, if formulas may use that function.
    pub fn allowed_call(&self, function: Function, argument: Sum) -> Option<Sum> {
        self.allows(function).then(|| self.apply(function, std::iter::once(argument)))
    }

    /// `base` to a whole or half power, written without `pow`.
    pub fn plain_power(&self, base: &Sum, exponent: f64) -> Option<Sum> {
        let is_writable = exponent.abs() <= f64::from(MAX_POWER / 2)
            && (exponent >= 0.0 || self.allows(Function::Div));
        match exponent.fract().abs() {
            0.0 if is_writable => Some(self.raise(base.clone(), exponent as i32)),
            0.5 if is_writable && self.allows(Function::Sqrt) => Some(
                self.raise(self.call(Function::Sqrt, vec![base.clone()]), (2.0 * exponent) as i32),
            ),
            _ => None,
        }
    }

    /// `base`, which is not a constant, to any power.
    pub(crate) fn power(&self, base: Sum, exponent: f64) -> Sum {
        self.plain_power(&base, exponent).unwrap_or_else(|| {
            if let Some((inner, own)) = base.as_product().and_then(lone_power) {
                return self
                    .power(inner.clone(), own * exponent)
                    .times(libm::pow(base.terms[0].weight, exponent));
            }
            let scale = base.terms[base.pivot()].weight.abs();
            let arguments = vec![base.rescaled(|weight| weight / scale), exponent.into()];
            Sum::from(Base::Call(Function::Pow, arguments)).times(libm::pow(scale, exponent))
        })
    }

    /// `base` to a power that can be fitted, if the functions can write that.
    pub fn free_power(&self, base: &Sum, exponent: f64) -> Option<Sum> {
        if self.allows(Function::Pow) {
            return Some(self.call(Function::Pow, vec![base.clone(), exponent.into()]));
        }
        let is_writable = self.allows(Function::Exp) && self.allows(Function::Log);
        is_writable.then(|| {
            self.call(
                Function::Exp,
                vec![self.call(Function::Log, vec![base.clone()]).times(exponent)],
            )
        })
    }

    /// The offset becomes a weight, and multiples of logarithms become powers.
    pub(crate) fn exponential(&self, mut argument: Sum) -> Sum {
        let mut product = Sum::from(1.0);
        if argument.offset.abs() <= MAX_EXPONENT {
            product = libm::exp(std::mem::take(&mut argument.offset)).into();
        }
        argument.terms.retain(|term| {
            let Some(inner) = lone_argument(term, Function::Log) else { return true };
            let power = if self.allows(Function::Pow) {
                Some(self.power(inner.clone(), term.weight))
            } else {
                self.plain_power(inner, term.weight)
            };
            power
                .map(|power| product = self.multiply(std::mem::take(&mut product), power))
                .is_none()
        });
        let rest = match argument.as_constant() {
            Some(rest) => libm::exp(rest).into(),
            None => Sum::call(Function::Exp, argument),
        };
        self.multiply(product, rest)
    }

    /// Brings the phase as near 0 as the functions allow, so that a needless one can be pruned.
    fn wave(&self, function: Function, mut angle: Sum) -> Sum {
        let mut quarter_turns = f64::from(function == Function::Cos);
        if angle.terms[angle.pivot()].weight < 0.0 {
            angle = angle.times(-1.0);
            quarter_turns = 2.0 - quarter_turns;
        }
        let step = if self.allows(Function::Sin) && self.allows(Function::Cos) { 1.0 } else { 2.0 };
        let turned = (angle.offset / (step * FRAC_PI_2)).round() * step;
        angle.offset -= turned * FRAC_PI_2;
        let quarter_turns = (quarter_turns + turned).rem_euclid(4.0);
        let function = if quarter_turns % 2.0 == 0.0 { Function::Sin } else { Function::Cos };
        Sum::call(function, angle).times(if quarter_turns < 2.0 { 1.0 } else { -1.0 })
    }
}

/// The argument, if the term is a multiple of one call of `wanted`.
fn lone_argument(term: &Term, wanted: Function) -> Option<&Sum> {
    match &term.factors[..] {
        [Factor { base: Base::Call(function, arguments), power: 1, .. }] if *function == wanted => {
            arguments.first()
        }
        _ => None,
    }
}

/// The base and the exponent, if the term is a multiple of one power.
fn lone_power(term: &Term) -> Option<(&Sum, f64)> {
    // A whole exponent may hide a negative base, for which the rules of powers fail.
    Some((
        lone_argument(term, Function::Pow)?,
        term.factors[0].base.exponent().filter(|exponent| exponent.fract() != 0.0)?,
    ))
}

fn logarithm(argument: Sum) -> Sum {
    if let Some(term @ Term { weight: 1.0, .. }) = argument.as_product() {
        if let Some((base, exponent)) = lone_power(term) {
            return logarithm(base.clone()).times(exponent);
        }
        if let Some(exponent) = lone_argument(term, Function::Exp) {
            return exponent.clone();
        }
        if let Some(radicand) = lone_argument(term, Function::Sqrt) {
            return logarithm(radicand.clone()).times(0.5);
        }
    }
    Sum::call(Function::Log, argument)
}
