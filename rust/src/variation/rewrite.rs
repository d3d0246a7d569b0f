//! Changes that tree variation would take many steps to make, each through a worse formula.
//!
//! Most leave the values nearly as they were and add parameters, so that fitting decides what to
//! make of them and pruning takes back what it does not use.

use super::Variation;
use crate::algebra::normal_form::{Base, Sum, Term};
use crate::algebra::rules::Algebra;
use crate::algorithm::Breeder;
use crate::eval::interval::Interval;
use crate::regression::config;
use crate::regression::dataset::{Column, Dataset};
use crate::regression::search::Search;
use crate::{Function, Individual, Result, Rng};

/// Rewrites a child whose shape has been fitted enough, and now and then any other.
pub struct Rewrites<'a>(pub &'a Search);

impl Variation for Rewrites<'_> {
    fn vary(&self, children: &mut [Individual], breeder: &mut Breeder) -> Result<()> {
        let (search, archive) = (self.0, breeder.archive);
        let (data, config) = (&search.data, &search.data.config.rewrites);
        let output_range = data.model.output_range(&search.double);
        let is_spent =
            |formula: &Sum| archive.visits(formula.outline()) >= data.config.evolution.most_visits;
        breeder.replace_each(
            children,
            || (),
            |(), tree, _, rng| {
                let mut formula = data.algebra.read(&tree());
                let mut rewriter = Rewriter { data, config, output_range, rng };
                let is_chosen = rewriter.rng.chance(search.stage.rewrite_rate);
                if !is_chosen && !is_spent(&formula) {
                    return None;
                }
                for _ in 0..config.attempts + usize::from(is_chosen) {
                    formula = rewriter.rewrite(formula);
                    if !is_spent(&formula) {
                        break;
                    }
                }
                data.algebra.tree(&formula)
            },
        )
    }
}

#[derive(Clone, Copy)]
enum Rewrite {
    /// t → t + c·m, for a product of variables m.
    AddProduct,
    /// t → t·(1 + c·m)ᵖ, for p of ±1 or ±½.
    Correct,
    /// t → t·xᵖ·yᑫ…
    PowerLaw,
    /// a·b → aᵖ·b, or a + b → (a + b)ᵖ.
    FreeExponent,
    /// Every fitted exponent → the nearest multiple of ½.
    SnapExponents,
    /// x·t → (x + c)·t.
    Shift,
    /// t + u → t·(1 + u/t).
    Factor,
    /// t·(a + b) → t·a + t·b.
    Expand,
    /// The whole formula f → min(f, c) or max(f, c), for c near an end of the target's range.
    Saturate,
    /// One variable, wherever it occurs: x → x + c, x + c·y, x·y or x/y.
    Substitute,
}

struct Rewriter<'a> {
    data: &'a Dataset,
    config: &'a config::Rewrites,
    output_range: Option<Interval>,
    rng: &'a mut Rng,
}

impl Rewriter<'_> {
    /// Changes one term of one sum. The result may be the formula as it was.
    fn rewrite(&mut self, mut formula: Sum) -> Sum {
        use Rewrite::*;
        let kinds = [
            AddProduct,
            Correct,
            PowerLaw,
            FreeExponent,
            SnapExponents,
            Shift,
            Factor,
            Expand,
            Saturate,
            Substitute,
        ];
        let rewrite = kinds[self.rng.weighted(&self.config.odds)];
        match rewrite {
            SnapExponents => _ = formula.snap_exponents(|_| true),
            Saturate => return self.saturate(formula),
            _ if self.data.varying.is_empty() => {}
            Substitute => return self.substitute(formula),
            _ => self.descend(&mut formula, rewrite),
        }
        self.data.algebra.tidy(formula)
    }

    fn descend(&mut self, sum: &mut Sum, rewrite: Rewrite) {
        if sum.terms.is_empty() {
            return;
        }
        let place = self.rng.below(sum.terms.len());
        let factors = &mut sum.terms[place].factors;
        let factor = self.rng.below(factors.len());
        match factors[factor].base.sums_mut().first_mut() {
            Some(inner) if self.rng.chance(self.config.descent) => self.descend(inner, rewrite),
            _ => {
                let term = sum.terms.remove(place);
                *sum = self.apply(rewrite, std::mem::take(sum), term, factor);
            }
        }
    }

    /// The new `rest + term`, where `factor` is the place of one of the term's factors.
    fn apply(&mut self, rewrite: Rewrite, rest: Sum, mut term: Term, factor: usize) -> Sum {
        let algebra = &self.data.algebra;
        let whole = Sum { offset: 0.0, terms: vec![term.clone()] };
        let taken = term.factors.remove(factor);
        let (base, others) = (algebra.tidy(taken.base.into()), algebra.settle(term.clone()));
        let with_base =
            |base: Sum| algebra.multiply(others.clone(), algebra.raise(base, taken.power));
        let nudge = self.config.nudge * self.rng.within(1.0);
        let changed = match rewrite {
            Rewrite::AddProduct => whole.plus(self.product().times(nudge * term.weight)),
            Rewrite::Correct => {
                let correction = self.product().times(nudge).plus(1.0.into());
                let exponent = f64::from(self.sign()) * self.rng.choose(&[1.0, 0.5]);
                algebra.multiply(
                    whole,
                    algebra.plain_power(&correction, exponent).unwrap_or(correction),
                )
            }
            Rewrite::PowerLaw => algebra.multiply(whole, self.power_law()),
            Rewrite::FreeExponent
                if !rest.terms.is_empty() && self.rng.chance(self.config.whole_sum) =>
            {
                let sum = rest.plus(whole);
                return algebra.free_power(&sum, 1.0 + nudge).unwrap_or(sum);
            }
            Rewrite::FreeExponent => {
                let power = algebra.free_power(&base, f64::from(taken.power) + nudge);
                power.map_or(whole, |power| algebra.multiply(others.clone(), power))
            }
            Rewrite::Shift => with_base(base.plus(nudge.into())),
            Rewrite::Factor => return factor_out(algebra, rest, whole),
            Rewrite::Expand if taken.power == 1 => {
                base.parts().map(with_base).fold(Sum::default(), Sum::plus)
            }
            _ => whole,
        };
        rest.plus(changed)
    }

    fn saturate(&mut self, formula: Sum) -> Sum {
        let Some(Interval { low, high }) = self.output_range else { return formula };
        let inset = self.config.saturation_inset * (high - low) * self.rng.unit();
        let (function, bound) =
            self.rng.choose(&[(Function::Min, high - inset), (Function::Max, low + inset)]);
        if !self.data.algebra.allows(function) {
            return formula;
        }
        self.data.algebra.apply(function, [formula, bound.into()].into_iter())
    }

    /// Many laws read two variables only as their difference or their ratio, and years and kelvins
    /// count from an origin that means nothing to them.
    fn substitute(&mut self, formula: Sum) -> Sum {
        let (data, algebra) = (self.data, &self.data.algebra);
        let [index, other] = [(); 2].map(|()| self.rng.choose(&data.varying));
        let [x, y] = [index, other].map(|index| Sum::from(Base::Variable(index)));
        let Column { scaling, range, .. } = data.columns[index];
        let replacement = match self.rng.below(3) {
            _ if index == other => {
                x.plus((-scaling.scaled(range.low - self.rng.unit() * range.width())).into())
            }
            0 => algebra.multiply(x, algebra.raise(y, self.sign())),
            1 => x.plus(y.times(self.config.nudge * self.rng.within(1.0))),
            _ => x.plus(y.times(
                self.rng.choose(&[1.0, -1.0]) * data.columns[other].scaling.scale / scaling.scale,
            )),
        };
        let variable =
            |at| if at == index { replacement.clone() } else { Base::Variable(at).into() };
        algebra.substitute(formula, &variable)
    }

    fn sign(&mut self) -> i32 {
        if self.data.algebra.allows(Function::Div) && self.rng.chance(self.config.division) {
            -1
        } else {
            1
        }
    }

    /// A few variables, multiplied and divided, or a power law; sometimes squared.
    fn product(&mut self) -> Sum {
        let (algebra, mut product) = (&self.data.algebra, Sum::from(1.0));
        if self.rng.chance(self.config.power_law) {
            product = self.power_law();
        }
        for _ in 0..if product.terms.is_empty() {
            1 + self.rng.below(self.config.most_factors.0)
        } else {
            0
        } {
            let variable = self.rng.choose(&self.data.varying);
            let power = if algebra.is_positive[variable] { self.sign() } else { 1 };
            product =
                algebra.multiply(product, algebra.raise(Base::Variable(variable).into(), power));
        }
        algebra.raise(product, self.rng.choose(&[1, 1, 2]))
    }

    /// Some of the positive variables, each to a small power.
    fn power_law(&mut self) -> Sum {
        let (algebra, mut product) = (&self.data.algebra, Sum::from(1.0));
        let mut pool: Vec<usize> = self
            .data
            .varying
            .iter()
            .copied()
            .filter(|&variable| algebra.is_positive[variable])
            .collect();
        for _ in 0..pool.len().min(1 + self.rng.below(self.config.most_factors.1)) {
            let variable = Base::Variable(pool.swap_remove(self.rng.below(pool.len())));
            let power =
                algebra.free_power(&variable.into(), self.rng.within(self.config.exponent_range));
            product = algebra.multiply(product, power.unwrap_or(1.0.into()));
        }
        product
    }
}

/// Takes `term` out of itself and of each term of `rest` that it divides without a remainder
/// growing longer.
fn factor_out(algebra: &Algebra, rest: Sum, term: Sum) -> Sum {
    let (mut inside, mut outside) = (Sum::from(1.0), Sum::from(rest.offset));
    for other in rest.terms {
        let length = other.factors.len();
        let other = Sum { offset: 0.0, terms: vec![other] };
        let quotient = algebra.multiply(other.clone(), algebra.raise(term.clone(), -1));
        let is_short = |part: &Term| {
            part.factors.len() <= length
                && (algebra.allows(Function::Div)
                    || part.factors.iter().all(|factor| factor.power > 0))
        };
        if quotient.terms.iter().all(is_short) {
            inside = inside.plus(quotient);
        } else {
            outside = outside.plus(other);
        }
    }
    outside.plus(algebra.multiply(term, inside))
}
