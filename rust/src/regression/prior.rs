//! A prior for what people write: the nats that spell out a formula's structure.

use super::config::Prior;
use crate::Function;
use crate::algebra::normal_form::{Base, Factor, Sum};

/// Apart from its parameters and its outer offset. It may read any of `variables`.
pub fn structure_nats(formula: &Sum, variables: usize, prior: &Prior) -> f64 {
    let code = Code { prior, variable: libm::log(variables.max(1) as f64) };
    if formula.terms.is_empty() { 0.0 } else { prior.relation + code.sum(formula, 0) }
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
            Base::Call(function, _) => {
                let kind = match function {
                    Function::Sin | Function::Cos | Function::Tan => prior.wave,
                    Function::Pow if base.exponent().is_none() => prior.variable_exponent,
                    _ => prior.call,
                };
                kind + prior.nesting * depth as f64
            }
        };
        let depth = depth + usize::from(matches!(base, Base::Call(..)));
        let inner =
            |sum: &Sum| self.sum(sum, depth) + if sum.offset == 0.0 { 0.0 } else { prior.offset };
        let exponent = base.exponent().unwrap_or(1.0) * f64::from(*power);
        let steps = (exponent.abs() - 1.0).max(0.0) + f64::from(exponent < 0.0);
        own + base.sums().iter().map(inner).sum::<f64>() + prior.power * steps
    }
}
