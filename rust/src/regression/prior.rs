//! A prior for what people write: the nats that spell out a formula's structure.

use std::f64::consts::TAU;

use super::config::Prior;
use super::dataset::{Dataset, extremes};
use super::model::TableObjective;
use super::sample::Sample;
use crate::Function;
use crate::algebra::normal_form::{Base, Factor, Sum, Term};
use crate::eval::tape::Tape;
use crate::optimize::Objective;

/// Apart from its parameters and its outer offset. It may read any of `variables`. A power law is
/// short to write, if it `may_lack_offset`.
pub fn structure_nats(
    formula: &Sum,
    may_lack_offset: bool,
    variables: usize,
    prior: &Prior,
) -> f64 {
    let mut prior = *prior;
    if may_lack_offset && is_power_law(formula) {
        prior.call = prior.power_law - prior.term;
    }
    let code = Code { prior: &prior, variable: libm::log(variables.max(1) as f64) };
    if formula.terms.is_empty() { 0.0 } else { prior.relation + code.sum(formula, 0) }
}

/// Whether few formulas need it.
pub fn is_special(function: Function) -> bool {
    use Function::*;
    matches!(function, Abs | Sign | Min | Max | Less | Greater | Tan | Asin | Acos | Atan | Erf)
}

/// Whether it is one product of powers of variables, plainly written, apart from its offset. A
/// variable with a fitted exponent must occur only there.
pub fn is_power_law(formula: &Sum) -> bool {
    let [Term { factors, .. }] = &formula.terms[..] else { return false };
    let (mut variables, mut fitted) = (Vec::new(), Vec::new());
    for factor in factors {
        let is_fitted = factor.base.exponent().is_some();
        let inner = match &factor.base {
            Base::Call(function, arguments) if is_fitted || *function == Function::Sqrt => {
                let Some(product) = arguments[0].as_product() else { return false };
                &product.factors
            }
            _ => std::slice::from_ref(factor),
        };
        for Factor { base, power, .. } in inner {
            let (&Base::Variable(index), false) = (base, is_fitted && power.abs() > 1) else {
                return false;
            };
            variables.push(index);
            fitted.extend(is_fitted.then_some(index));
        }
    }
    fitted.iter().all(|index| variables.iter().filter(|&other| other == index).count() == 1)
}

/// The deviance of a row that a scaled formula's waves are charged. One that the data never see
/// repeat is most often just a bend, which some other function would give too.
pub fn wave_charge(sample: &Sample<f64>, formula: &Sum) -> f64 {
    let config = &sample.data.config.criterion;
    let own = |base: &Base| {
        let Base::Call(Function::Sin | Function::Cos, arguments) = base else { return 0.0 };
        if is_plain_angle(&sample.data, &arguments[0]) {
            return 0.0;
        }
        let mut objective = TableObjective::new(sample);
        objective.loss(&Tape::new(&arguments[0]), &arguments[0].clone().parameters());
        let repeats = extremes(&objective.outputs()).width() >= TAU * config.periods;
        if repeats { config.wave.0 } else { config.wave.1 }
    };
    let within = |Factor { base, .. }: &Factor| {
        own(base) + base.sums().iter().map(|sum| wave_charge(sample, sum)).sum::<f64>()
    };
    formula.terms.iter().flat_map(|term| &term.factors).map(within).sum()
}

/// Whether a scaled sum is an angle as the user's columns give it, and so not a fitted bend.
fn is_plain_angle(data: &Dataset, scaled: &Sum) -> bool {
    let (angle, tolerance) =
        (data.in_user_variables(scaled.clone()), data.config.criterion.plain_wave);
    let is_plain = |term: &Term| {
        let is_near = |plain: f64| (term.weight.abs() / plain - 1.0).abs() < tolerance;
        [0.5, 1.0, 2.0, TAU, TAU / 360.0].into_iter().any(is_near)
            && term.factors.iter().all(|factor| !factor.base.is_call())
    };
    angle.offset.abs() < 2.0 * tolerance && angle.terms.iter().all(is_plain)
}

struct Code<'a> {
    prior: &'a Prior,
    /// The nats that name a variable.
    variable: f64,
}

/// The order of a sum's terms, or of a product's factors, need not be spelt out.
fn orders(count: usize) -> f64 {
    if count < 2 { 0.0 } else { libm::lgamma(count as f64 + 1.0) }
}

impl Code<'_> {
    /// `depth` counts the calls that it is within.
    fn sum(&self, sum: &Sum, depth: usize) -> f64 {
        let product = |factors: &[Factor]| {
            let own: f64 = factors.iter().map(|factor| self.factor(factor, depth)).sum();
            self.prior.term + own + self.prior.factor * (factors.len() - 1) as f64
                - orders(factors.len())
        };
        sum.terms.iter().map(|term| product(&term.factors)).sum::<f64>() - orders(sum.terms.len())
    }

    fn factor(&self, Factor { base, power, .. }: &Factor, depth: usize) -> f64 {
        let prior = self.prior;
        let own = match base {
            Base::Variable(_) => self.variable,
            Base::Group(_) => prior.bracket,
            Base::Own(..) => prior.call + prior.nesting * depth as f64,
            Base::Call(function, _) => {
                let kind = match function {
                    Function::Sin | Function::Cos | Function::Tan => prior.wave,
                    Function::Pow if base.exponent().is_none() => prior.variable_exponent,
                    Function::Abs | Function::Sign | Function::Min | Function::Max => prior.kink,
                    _ if function.is_predicate() => prior.step,
                    _ if is_special(*function) => prior.special,
                    _ => prior.call,
                };
                kind + prior.nesting * depth as f64
            }
        };
        let depth = depth + usize::from(base.is_call());
        let inner =
            |sum: &Sum| self.sum(sum, depth) + if sum.offset == 0.0 { 0.0 } else { prior.shift };
        let exponent = base.exponent().unwrap_or(1.0) * f64::from(*power);
        let steps = (exponent.abs() - 1.0).max(0.0);
        let steps = steps * (steps / prior.usual_steps).max(1.0) + f64::from(exponent < 0.0);
        own + base.sums().iter().map(inner).sum::<f64>() + prior.power * steps
    }
}
