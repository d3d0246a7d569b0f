//! The random shape of a [power-law template](super::power_law), and parameters for it to start
//! from.
//!
//! It is not in normal form, which would turn its logarithms back into powers.

use crate::algebra::normal_form::{Base, Sum, Term};
use crate::eval::value_at;
use crate::regression::config::Templates;
use crate::regression::dataset::Dataset;
use crate::{Function, Rng};

pub struct Template<'a> {
    data: &'a Dataset,
    config: &'a Templates,
    /// The variables that stand for their logarithms, and those that stand for themselves.
    positive: Vec<usize>,
    signed: Vec<usize>,
    /// The exponents of products that evolution has found.
    known: Vec<Sum>,
    rng: &'a mut Rng,
}

impl<'a> Template<'a> {
    pub fn new(
        data: &'a Dataset,
        positive: Vec<usize>,
        signed: Vec<usize>,
        parent: &Sum,
        rng: &'a mut Rng,
    ) -> Self {
        let (config, mut known) = (&data.config.templates, Vec::new());
        if rng.chance(config.inheritance.0) {
            inner_powers(data, parent, false, &mut known);
        }
        Self { data, config, positive, signed, known, rng }
    }

    /// The logarithm of a power law times one or two other factors.
    pub fn logarithm(&mut self) -> Sum {
        let mut sum = self.exponents(1.0);
        for _ in 0..self.rng.choose(&[1, 1, 2]) {
            let is_exponential =
                self.data.algebra.allows(Function::Exp) && self.rng.chance(self.config.exponential);
            sum = sum.plus(if is_exponential {
                self.part()
            } else {
                Sum::call(Function::Log, self.bracket())
            });
        }
        sum
    }

    /// A constant and one or two parts, or a function less its value at 0.
    fn bracket(&mut self) -> Sum {
        if self.data.algebra.allows(Function::Log)
            && self.rng.chance(self.config.bracket_functions.0)
        {
            let offset = self.rng.between(self.config.argument_scales);
            let value = Sum::call(Function::Log, self.power_law().plus(offset.into()));
            return value.plus((-libm::log(offset)).into());
        }
        if let Some((function, value)) =
            self.function().filter(|_| self.rng.chance(self.config.bracket_functions.1))
        {
            let at_zero = value_at(function, [0.0; 3]);
            return value.plus((-at_zero).into()).times(self.rng.choose(&[1.0, -1.0]));
        }
        let count = self.rng.choose(&[1, 1, 1, 2]);
        (0..count).fold(self.config.bracket_weights[0].into(), |sum: Sum, _| {
            let weight = self.rng.choose(&self.config.bracket_weights[1..]);
            sum.plus(self.part().times(weight))
        })
    }

    /// A power law, a function of one, or a power law times the square of a difference.
    fn part(&mut self) -> Sum {
        let algebra = &self.data.algebra;
        match (self.rng.below(9), self.function()) {
            (0 | 1, Some((_, value))) => value,
            (2, Some((_, value))) => algebra.multiply(self.power_law(), value),
            (3, _) => {
                let difference = self.power_law().plus((-1.0).into());
                algebra.multiply(self.power_law(), algebra.raise(difference, 2))
            }
            _ => self.power_law(),
        }
    }

    /// One of the smooth functions that are allowed, and its value on a power law.
    fn function(&mut self) -> Option<(Function, Sum)> {
        use Function::{Cos, Exp, Sin, Tanh};
        let function = self.rng.choose(&[Exp, Exp, Sin, Cos, Tanh]);
        let scale = self.rng.between(self.config.argument_scales) * self.rng.choose(&[1.0, -1.0]);
        self.data
            .algebra
            .allows(function)
            .then(|| (function, Sum::call(function, self.power_law().times(scale))))
    }

    /// About 1 in the middle of the data. It may have a variable of either sign as a factor.
    fn power_law(&mut self) -> Sum {
        let spread = self.rng.choose(&self.config.exponent_ranges[..2]);
        let exponents = if !self.known.is_empty() && self.rng.chance(self.config.inheritance.1) {
            let known = self.known[self.rng.below(self.known.len())].clone();
            known
                .times(self.rng.choose(&[1.0, -1.0]))
                .plus(self.exponents(self.config.exponent_ranges[2]))
        } else {
            self.exponents(spread)
        };
        let law = Sum::call(Function::Exp, exponents);
        if self.signed.is_empty() || self.rng.chance(self.config.signed_factor) {
            return law;
        }
        let variable = Base::Variable(self.rng.choose(&self.signed)).into();
        let algebra = &self.data.algebra;
        algebra.multiply(law, algebra.raise(variable, self.rng.choose(&[1, 1, 2])))
    }

    fn exponents(&mut self, spread: f64) -> Sum {
        let term =
            |&variable: &usize| Sum::from(Base::Variable(variable)).times(self.rng.within(spread));
        self.positive.iter().map(term).fold(Sum::default(), Sum::plus)
    }
}

/// Appends the exponents of each product that is an argument, and of each ratio of two terms.
fn inner_powers(data: &Dataset, sum: &Sum, is_inner: bool, out: &mut Vec<Sum>) {
    let exponents = |term: &Term| {
        let powers = data.algebra.monomial(term).into_iter();
        powers.fold(Sum::default(), |sum, (variable, power)| {
            sum.plus(Sum::from(Base::Variable(variable)).times(power.into()))
        })
    };
    if let [term] = &sum.terms[..]
        && is_inner
    {
        out.push(exponents(term));
    }
    for pair in sum.terms.windows(2) {
        out.push(exponents(&pair[0]).plus(exponents(&pair[1]).times(-1.0)));
    }
    for factor in sum.terms.iter().flat_map(|term| &term.factors) {
        factor.base.sums().iter().for_each(|sum| inner_powers(data, sum, true, out));
    }
}
