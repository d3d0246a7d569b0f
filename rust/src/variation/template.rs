//! The random shape of a [sketch](super::sketch), and parameters for it to start from.
//!
//! A draft is not in normal form, which would turn its logarithms back into powers.

use crate::algebra::normal_form::{Base, Sum, Term};
use crate::eval::value_at;
use crate::regression::dataset::Dataset;
use crate::{Function, Rng};

pub struct Template<'a> {
    data: &'a Dataset,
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
        let mut known = Vec::new();
        if rng.chance(0.75) {
            inner_powers(data, parent, false, &mut known);
        }
        Self { data, positive, signed, known, rng }
    }

    /// The logarithm of a power law times one or two other factors.
    pub fn logarithm(&mut self) -> Sum {
        let mut sum = self.exponents(1.0);
        for _ in 0..self.rng.choose(&[1, 1, 2]) {
            let is_exponential = self.data.algebra.allows(Function::Exp) && self.rng.chance(0.2);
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
        if self.data.algebra.allows(Function::Log) && self.rng.chance(0.05) {
            let offset = self.rng.between((0.2, 2.0));
            let value = Sum::call(Function::Log, self.power_law().plus(offset.into()));
            return value.plus((-libm::log(offset)).into());
        }
        if let Some((function, value)) = self.function().filter(|_| self.rng.chance(0.2)) {
            let at_zero = value_at(function, [0.0; 3]);
            return value.plus((-at_zero).into()).times(self.rng.choose(&[1.0, -1.0]));
        }
        let count = self.rng.choose(&[1, 1, 1, 2]);
        (0..count).fold(0.7.into(), |sum: Sum, _| {
            let weight = self.rng.choose(&[0.7, 0.2, -0.07, -0.2]);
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
        let scale = self.rng.between((0.2, 2.0)) * self.rng.choose(&[1.0, -1.0]);
        self.data
            .algebra
            .allows(function)
            .then(|| (function, Sum::call(function, self.power_law().times(scale))))
    }

    /// About 1 in the middle of the data. It may have a variable of either sign as a factor.
    fn power_law(&mut self) -> Sum {
        let spread = self.rng.choose(&[0.3, 1.0]);
        let exponents = if !self.known.is_empty() && self.rng.chance(0.7) {
            let known = self.known[self.rng.below(self.known.len())].clone();
            known.times(self.rng.choose(&[1.0, -1.0])).plus(self.exponents(0.01))
        } else {
            self.exponents(spread)
        };
        let law = Sum::call(Function::Exp, exponents);
        if self.signed.is_empty() || self.rng.chance(0.5) {
            return law;
        }
        let variable = Base::Variable(self.rng.choose(&self.signed)).into();
        let algebra = &self.data.algebra;
        algebra.multiply(law, algebra.raise(variable, self.rng.choose(&[1, 1, 2])))
    }

    fn exponents(&mut self, spread: f64) -> Sum {
        let term = |&variable: &usize| {
            Sum::from(Base::Variable(variable)).times(self.rng.between((-spread, spread)))
        };
        self.positive.iter().map(term).fold(Sum::default(), Sum::plus)
    }
}

/// Appends the exponents of each product that is an argument, and of each ratio of two terms.
fn inner_powers(data: &Dataset, sum: &Sum, is_inner: bool, out: &mut Vec<Sum>) {
    let exponents = |term: &Term| {
        let powers = data.monomial(term).into_iter();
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
