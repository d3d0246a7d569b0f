//! Collects all that depends on one category alone into one effect: (2·a[g] + 1)·x becomes b[g]·x.

use super::{Effect, Mixed};
use crate::algebra::normal_form::{Base, Factor, Sum, Term};
use crate::eval::value_at;
use crate::regression::dataset::{Inputs, extremes};
use crate::regression::finishing::write;
use crate::{Name, Result, Tree};

/// A category, and a value for each of its levels and then for the pool.
#[derive(Clone)]
struct Values(usize, Vec<f64>);

impl Values {
    fn map(mut self, change: impl Fn(f64) -> f64) -> Self {
        self.1.iter_mut().for_each(|value| *value = change(*value));
        self
    }

    /// With the levels' mean as the pooled value, which is returned too.
    fn pooled(mut self) -> (Self, f64) {
        let levels = self.1.len() - 1;
        self.1[levels] = self.1[..levels].iter().sum::<f64>() / levels as f64;
        let mean = self.1[levels];
        (self, mean)
    }

    /// Combines it with the one of its category among `all`, if there is one.
    fn merge_into(self, all: &mut Vec<Self>, combine: fn(f64, f64) -> f64) {
        match all.iter_mut().find(|other| other.0 == self.0) {
            Some(other) => other.1.iter_mut().zip(self.1).for_each(|(a, b)| *a = combine(*a, b)),
            None => all.push(self),
        }
    }
}

/// `(constant + Σ effects) · Π rest`.
struct Coefficient {
    rest: Vec<Factor>,
    constant: f64,
    effects: Vec<Values>,
}

struct Collector {
    /// The index of the first variable that is an effect.
    first: usize,
    /// The given effects, and then the new ones.
    effects: Vec<Values>,
}

impl Mixed {
    /// `tree` may read `effects` any number of times. Each place gets an effect of its own.
    pub fn collected(inputs: &Inputs, tree: &Tree, effects: &[Effect]) -> Result<Self> {
        if !effects.iter().any(|effect| tree.names().contains(&effect.name)) {
            return Ok(Self { tree: tree.clone(), effects: Vec::new() });
        }
        let (numbers, kinds) = (inputs.numbers().iter().copied(), effects.iter().map(Effect::kind));
        let formula = inputs.algebra.of(numbers.clone().chain(kinds).collect()).read(tree);
        let given = effects.iter().map(|effect| Values(effect.category, effect.values.clone()));
        let mut collector = Collector { first: numbers.len(), effects: given.collect() };
        let formula = collector.sum(formula);

        // No column's name starts with a NUL.
        let effect = |(at, Values(category, values))| Effect {
            name: Name::from(format!("\0{at}")),
            category,
            values: finite(values),
        };
        let all: Vec<Effect> = collector.effects.into_iter().enumerate().map(effect).collect();
        let algebra = inputs.algebra.of(numbers.chain(all.iter().map(Effect::kind)).collect());
        let Some(tree) = write(&algebra, formula) else {
            return Ok(Self { tree: tree.clone(), effects: effects.to_vec() });
        };
        // A power that is written as a product repeats its base.
        let (mut nodes, mut effects) = (tree.nodes().to_vec(), Vec::new());
        for node in &mut nodes {
            if let Some(effect) = all.iter().find(|effect| effect.kind() == node.kind) {
                let own = Effect { name: format!("\0{}", effects.len()).into(), ..effect.clone() };
                node.kind = own.kind();
                effects.push(own);
            }
        }
        let tree = Tree::new(nodes)?;
        Self { tree, effects }.renamed(inputs, 0)
    }
}

/// A function of an effect may be wild between the levels' values, where the pooled one is.
fn finite(mut values: Vec<f64>) -> Vec<f64> {
    let levels = values.len() - 1;
    let known: Vec<f64> = values[..levels].iter().copied().filter(|one| one.is_finite()).collect();
    let is_plain = [0.0, 1.0].contains(&values[levels]);
    if !is_plain && !extremes(&known).contains(values[levels]) {
        values[levels] = known.iter().map(|value| value / known.len() as f64).sum();
    }
    let pooled = values[levels];
    values.into_iter().map(|value| if value.is_finite() { value } else { pooled }).collect()
}

impl Collector {
    fn sum(&mut self, sum: Sum) -> Sum {
        let offset = Coefficient { rest: Vec::new(), constant: sum.offset, effects: Vec::new() };
        let (mut coefficients, mut result) = (vec![offset], Sum::default());
        for Term { weight, factors } in sum.terms {
            let (rest, mut effects) = self.product(factors);
            if effects.len() > 1 {
                result = result.plus(self.term(weight, rest, effects));
                continue;
            }
            let at = coefficients.iter().position(|one| one.rest == rest).unwrap_or_else(|| {
                coefficients.push(Coefficient { rest, constant: 0.0, effects: Vec::new() });
                coefficients.len() - 1
            });
            let own = &mut coefficients[at];
            match effects.pop() {
                Some(one) => {
                    one.map(|value| weight * value).merge_into(&mut own.effects, |a, b| a + b)
                }
                None => own.constant += weight,
            }
        }
        coefficients.into_iter().fold(result, |sum, one| sum.plus(self.terms(one)))
    }

    /// The factors that are not effects, and for each category the product of those that are.
    fn product(&mut self, factors: Vec<Factor>) -> (Vec<Factor>, Vec<Values>) {
        let (mut rest, mut effects) = (Vec::new(), Vec::new());
        for mut factor in factors {
            factor.base.sums_mut().iter_mut().for_each(|sum| *sum = self.sum(std::mem::take(sum)));
            match self.values(&factor.base) {
                Some(values) => values
                    .map(|value| libm::pow(value, factor.power.into()))
                    .merge_into(&mut effects, |a, b| a * b),
                None => rest.push(factor),
            }
        }
        (rest, effects)
    }

    /// If it depends on one category alone. Its sums are collected already.
    fn values(&self, base: &Base) -> Option<Values> {
        let alone = |sum: &Sum| match &sum.as_product()?.factors[..] {
            [Factor { base: base @ Base::Variable(_), power: 1, .. }] => self.values(base),
            _ => None,
        };
        match base {
            Base::Variable(index) => self.effects.get(index.checked_sub(self.first)?).cloned(),
            Base::Group(sum) => alone(sum),
            Base::Call(_, sums) | Base::Own(_, sums) => {
                let Values(category, mut values) = sums.iter().find_map(alone)?;
                let mut arguments = vec![[0.0; 3]; values.len()];
                for (at, sum) in sums.iter().enumerate() {
                    values = match sum.as_constant() {
                        Some(constant) => vec![constant; values.len()],
                        None => alone(sum).filter(|own| own.0 == category)?.1,
                    };
                    arguments.iter_mut().zip(&values).for_each(|(all, &own)| all[at] = own);
                }
                let value = |all: [f64; 3]| match base {
                    Base::Call(function, _) => value_at(*function, all),
                    Base::Own(function, _) => function.value_at(&all),
                    _ => unreachable!("it is a call"),
                };
                Some(Values(category, arguments.into_iter().map(value).collect()))
            }
        }
    }

    /// One effect takes the constant in. Several leave it their pooled values, which then are 0.
    fn terms(&mut self, Coefficient { rest, mut constant, mut effects }: Coefficient) -> Sum {
        if effects.len() == 1 {
            let only = effects.remove(0).map(|value| value + constant);
            return self.term(1.0, rest, vec![only]);
        }
        let mut total = Sum::default();
        for effect in effects {
            let (effect, pooled) = effect.pooled();
            constant += pooled;
            total =
                total.plus(self.term(1.0, Vec::new(), vec![effect.map(|value| value - pooled)]));
        }
        if rest.is_empty() {
            return total.plus(constant.into());
        }
        let mut term = Term { weight: constant, factors: rest };
        if !total.terms.is_empty() {
            term.weight = 1.0;
            term.include(Factor::new(Base::Group(total.plus(constant.into()))));
        }
        Sum { offset: 0.0, terms: vec![term] }
    }

    /// The first effect takes the weight in, and the others' pooled values where it can.
    fn term(&mut self, mut weight: f64, rest: Vec<Factor>, effects: Vec<Values>) -> Sum {
        let mut term = Term { weight: 1.0, factors: rest };
        for (at, effect) in effects.into_iter().enumerate().rev() {
            let (pooled, mean) = effect.clone().pooled();
            let effect = match at {
                0 => effect.map(|value| value * weight),
                _ if effect.1.iter().all(|value| value * mean > 0.0) => {
                    weight *= mean;
                    pooled.map(|value| value / mean)
                }
                _ => effect,
            };
            term.factors.insert(0, Factor::new(Base::Variable(self.first + self.effects.len())));
            self.effects.push(effect);
        }
        Sum { offset: 0.0, terms: vec![term] }
    }
}
