//! Guesses at a law: a few power laws put together, whose exponents are fitted and then rounded.
//!
//! Evolution finds a product of many variables only a factor at a time, and inside a root or a
//! denominator no step on the way pays. On logarithms of the inputs and the target, exponents are
//! ordinary parameters, and one descent finds them all.

use crate::algebra::normal_form::{Base, Factor, Sum};
use crate::eval::tape::Tape;
use crate::optimize::levenberg_marquardt::{Objective, Stopping, levenberg_marquardt};
use crate::regression::dataset::Dataset;
use crate::regression::model::table::TableObjective;
use crate::regression::sample::Sample;
use crate::regression::sampling::Subset;
use crate::variation::template::Template;
use crate::{Function, Rng};

/// The most variables in one sketch.
const MOST_VARIABLES: usize = 9;
const LARGEST_EXPONENT: f64 = 8.0;
/// With fewer rows than this, a sketch would fit anything.
const FEWEST_ROWS: usize = 24;
const STOPPING: Stopping =
    Stopping { steps: 12, tolerance: 1e-3, floor: 1e-14, threshold: f64::INFINITY, free: None };

/// The rows on which the target has its usual sign, with it and the positive variables as logarithms.
pub struct Logarithms {
    sample: Sample<f64>,
    /// For each variable, what has been taken off its logarithm. `None` if it is left as it is.
    centres: Vec<Option<f64>>,
}

impl Logarithms {
    /// `None` where there is nothing to sketch with.
    pub fn new(data: &Dataset, subset: &Subset) -> Option<Self> {
        let with_sign = |sign: f64| subset.only(|row| data.target[row] * sign > 0.0);
        let subset =
            std::cmp::max_by_key(with_sign(-1.0), with_sign(1.0), |subset| subset.rows.len());
        let centre = |variable: usize| {
            let column = data.columns[variable];
            let [low, high] = [column.low, column.high].map(|end| column.scaling.scaled(end));
            data.is_positive(variable).then(|| libm::log(low.midpoint(high)))
        };
        let centres: Vec<_> = (0..data.columns.len()).map(centre).collect();
        let is_possible = subset.rows.len() >= FEWEST_ROWS
            && data.output.is_none()
            && data.algebra.allows(Function::Div)
            && centres.iter().any(Option::is_some);
        let input = |variable: usize, value: f64| {
            let value = data.columns[variable].scaling.scaled(value);
            centres[variable].map_or(value, |centre| libm::log(value) - centre)
        };
        let sample =
            is_possible.then(|| Sample::mapped(data, subset, input, |y| libm::log(y.abs())))?;
        Some(Self { sample, centres })
    }

    pub fn objective(&self) -> TableObjective<'_, f64> {
        TableObjective::new(&self.sample)
    }

    /// A random sketch on some of `variables`, fitted, as a formula in scaled units but for its
    /// linear scaling. Its power laws may start from products in `parent`.
    pub fn sketch(
        &self,
        data: &Dataset,
        variables: &[usize],
        parent: &Sum,
        objective: &mut dyn Objective,
        rng: &mut Rng,
    ) -> Option<Sum> {
        let mut pool = variables.to_vec();
        let chosen =
            (0..pool.len().min(MOST_VARIABLES)).map(|_| pool.swap_remove(rng.below(pool.len())));
        let (positive, signed) = chosen.partition(|&variable| self.centres[variable].is_some());
        let mut sketch = Template::new(data, positive, signed, parent, rng).logarithm();

        let (tape, mut parameters) = (Tape::new(&sketch), sketch.parameters());
        let loss = objective.solve(&tape, &mut parameters, false);
        // The 1 in a bracket such as eᵘ − 1 must stay, or the bracket would soon change its sign.
        let free: Vec<bool> = parameters.iter().map(|number| number.abs() != 1.0).collect();
        levenberg_marquardt(
            objective,
            &tape,
            &mut parameters,
            loss,
            Stopping { free: Some(&free), ..STOPPING },
        )
        .normal?;
        sketch.set_parameters(&parameters);
        self.round_exponents(&mut sketch, data.algebra.allows(Function::Sqrt))?;

        let algebra = &data.algebra;
        let variable = |index: usize| {
            let plain = Sum::from(Base::Variable(index));
            let Some(centre) = self.centres[index] else { return plain };
            Sum::call(Function::Log, plain).plus((-centre).into())
        };
        let law =
            algebra.substitute(Sum::call(Function::Exp, Sum { offset: 0.0, ..sketch }), &variable);
        Some(data.shortest(law))
    }

    /// Rounds the weights of logarithms to whole or half parameters. `None` if one is too large.
    fn round_exponents(&self, sum: &mut Sum, has_roots: bool) -> Option<()> {
        for term in &mut sum.terms {
            let is_exponent = match term.factors[..] {
                [Factor { base: Base::Variable(index), .. }] => self.centres[index].is_some(),
                [Factor { base: Base::Call(function, _), .. }] => function == Function::Log,
                _ => false,
            };
            if is_exponent {
                let whole = term.weight.round();
                let is_whole = !has_roots || (term.weight - whole).abs() < 0.35;
                term.weight = if is_whole { whole } else { term.weight.floor() + 0.5 };
                (term.weight.abs() <= LARGEST_EXPONENT).then_some(())?;
            }
            let mut inner = term.factors.iter_mut().flat_map(|factor| factor.base.sums_mut());
            inner.try_for_each(|sum| self.round_exponents(sum, has_roots))?;
        }
        Some(())
    }
}
