//! Moves variables into and out of brackets, where that makes a formula shorter.

use crate::Function;
use crate::algebra::normal_form::{Base, Factor, Sum, Term};
use crate::algebra::rules::Algebra;

/// Each variable with its power.
type Monomial = Vec<(usize, i32)>;

impl Algebra {
    /// The shortest way found to write `formula`, with the same values wherever the variables
    /// that are positive in the data stay so. `m·(1 + b/m)` becomes `m + b`, for example.
    pub fn shortest(&self, formula: Sum, size: impl Fn(&Sum) -> usize) -> Sum {
        if !self.allows(Function::Div) {
            return formula;
        }
        let plain = self.rebased(formula.clone(), &mut |sum| self.common_factor(sum));
        let mut best = std::cmp::min_by_key(formula, plain, &size);
        let mut choices = Vec::new();
        self.rebased(best.clone(), &mut |sum| {
            choices.push(sum.terms.len());
            Monomial::new()
        });
        for (bracket, terms) in choices.into_iter().enumerate() {
            for choice in 0..=terms {
                let mut places = 0..;
                let other = self.rebased(best.clone(), &mut |sum| match sum.terms.get(choice) {
                    _ if places.next() != Some(bracket) => Monomial::new(),
                    Some(term) => self.monomial(term),
                    None => self.common_factor(sum),
                });
                best = std::cmp::min_by_key(best, other, &size);
            }
        }
        std::cmp::min_by_key(self.with_one_root(best.clone()), best, &size)
    }

    /// With the square roots of each product merged.
    fn with_one_root(&self, formula: Sum) -> Sum {
        let mut result = Sum::from(formula.offset);
        for mut term in formula.terms {
            for sum in term.factors.iter_mut().flat_map(|factor| factor.base.sums_mut()) {
                *sum = self.with_one_root(std::mem::take(sum));
            }
            let is_root = |factor: &mut Factor| {
                factor.power.abs() == 1 && matches!(factor.base, Base::Call(Function::Sqrt, _))
            };
            let mut roots: Vec<_> = term.factors.extract_if(.., is_root).collect();
            let power = roots.iter().map(|root| root.power).max().unwrap_or(1);
            let radicand = roots.iter_mut().fold(1.0.into(), |product, root| {
                let own = std::mem::take(&mut root.base.sums_mut()[0]);
                self.multiply(product, self.raise(own, root.power * power))
            });
            let root = self.raise(self.call(Function::Sqrt, vec![radicand]), power);
            result = result.plus(self.multiply(self.tidy(self.settle(term)), root));
        }
        result
    }

    /// The term's factors that are positive variables.
    pub fn monomial(&self, term: &Term) -> Monomial {
        let positive = |factor: &Factor| match factor.base {
            Base::Variable(index) if self.is_positive[index] => Some((index, factor.power)),
            _ => None,
        };
        term.factors.iter().filter_map(positive).collect()
    }

    /// What leaves the terms with no variable in common and none in a denominator.
    fn common_factor(&self, sum: &Sum) -> Monomial {
        let mut monomials: Vec<_> = sum.terms.iter().map(|term| self.monomial(term)).collect();
        monomials.extend((sum.offset != 0.0).then(Monomial::new));
        let lowest = |&(variable, _): &(usize, i32)| {
            let power = |monomial: &Monomial| {
                monomial.iter().find(|own| own.0 == variable).map_or(0, |own| own.1)
            };
            (variable, monomials.iter().map(power).min().unwrap_or(0))
        };
        let mut common: Monomial = monomials.iter().flatten().map(lowest).collect();
        common.sort_unstable();
        common.dedup();
        common
    }

    /// With `taken(sum)` taken out of each sum in brackets or under a root.
    fn rebased(&self, formula: Sum, taken: &mut dyn FnMut(&Sum) -> Monomial) -> Sum {
        let mut result = Sum::from(formula.offset);
        for term in formula.terms {
            let mut product = Sum::from(term.weight);
            for Factor { mut base, power, .. } in term.factors {
                for sum in base.sums_mut() {
                    *sum = self.rebased(std::mem::take(sum), taken);
                }
                let mut outside = Sum::from(1.0);
                let is_root = matches!(base, Base::Call(Function::Sqrt, _));
                if is_root || matches!(base, Base::Group(_)) {
                    let sum = &mut base.sums_mut()[0];
                    for (variable, power) in taken(sum) {
                        let power = if is_root { power.div_euclid(2) } else { power };
                        let factor = self.raise(Base::Variable(variable).into(), power);
                        outside = self.multiply(outside, factor);
                    }
                    let inverse = self.raise(outside.clone(), if is_root { -2 } else { -1 });
                    let divided = |part| self.multiply(part, inverse.clone());
                    *sum = std::mem::take(sum).parts().map(divided).fold(Sum::default(), Sum::plus);
                }
                let factor = self.multiply(outside, self.tidy(base.into()));
                product = self.multiply(product, self.raise(factor, power));
            }
            result = result.plus(product);
        }
        result
    }
}
