//! Templates for a law: a few power laws put together, whose exponents are fitted and then rounded.
//!
//! Evolution finds a product of many variables only a factor at a time, and inside a root or a
//! denominator no single factor improves the fit. On logarithms of the inputs and the target, exponents are
//! ordinary parameters, and one descent finds them all.

use std::sync::Arc;

use super::Variation;
use super::template::Template;
use crate::algebra::normal_form::{Base, Factor, Sum, Term};
use crate::algorithm::Breeder;
use crate::eval::tape::Tape;
use crate::optimize::{Objective, Stopping, levenberg_marquardt};
use crate::regression::dataset::Dataset;
use crate::regression::likelihood::Gaussian;
use crate::regression::model::TableObjective;
use crate::regression::sample::Sample;
use crate::regression::sampling::Subset;
use crate::regression::search::Search;
use crate::{Function, Individual, Result, Rng};

/// A loss on logarithms below this is rounding.
const EXACT: f64 = 1e-14;

/// Replaces some children by a fitted template.
pub struct PowerLaws<'a>(pub &'a Search);

impl Variation for PowerLaws<'_> {
    fn vary(&self, children: &mut [Individual], breeder: &mut Breeder) -> Result<()> {
        let (search, start) = (self.0, self.0.stage.template_start);
        let Some(logarithms) = &search.logarithms else { return Ok(()) };
        let is_possible = start > 0
            && logarithms.sample.rows.len() >= search.data.config.templates.fewest_rows
            && search.data.algebra.allows(Function::Div);
        if !is_possible || breeder.archive.has_exact() {
            return Ok(());
        }
        let (data, samples) = (&search.data, [&logarithms.sample, &logarithms.as_given]);
        let scratch = || samples.map(TableObjective::new);
        breeder.replace_each(children, scratch, |objectives, tree, count, rng| {
            (count >= start && rng.chance(start as f64 / count as f64)).then_some(())?;
            let is_logarithm = data.algebra.allows(Function::Log)
                && rng.chance(data.config.templates.logarithmic_target);
            let (parent, objective) =
                (data.algebra.read(&tree()), &mut objectives[usize::from(is_logarithm)]);
            let law = logarithms.fit_template(&parent, objective, is_logarithm, rng)?;
            data.algebra.tree(&data.model.genotype(law))
        })
    }
}

/// The rows on which the target has its usual sign, with it and the positive variables as
/// logarithms.
pub struct Logarithms {
    sample: Sample<f64>,
    /// All rows, with the target as it is. It may be a logarithm already, as a pH or a magnitude
    /// is.
    as_given: Sample<f64>,
    /// For each variable, what has been taken off its logarithm. `None` if it is left as it is.
    centres: Vec<Option<f64>>,
}

impl Logarithms {
    /// `None` where there is too little to fit a template to.
    pub fn new(data: &Dataset, subset: &Subset) -> Option<Self> {
        let with_sign = |sign: f64| subset.only(|at| data.target[subset.rows[at]] * sign > 0.0);
        let one_signed =
            std::cmp::max_by_key(with_sign(-1.0), with_sign(1.0), |subset| subset.rows.len());
        let centre = |variable: usize| {
            let column = data.columns[variable];
            let [low, high] =
                [column.range.low, column.range.high].map(|end| column.scaling.scaled(end));
            data.algebra.is_positive[variable].then(|| libm::log(low.midpoint(high)))
        };
        let centres: Vec<_> = (0..data.columns.len()).map(centre).collect();
        let is_possible = !one_signed.rows.is_empty() && centres.iter().any(Option::is_some);
        let (inputs, own_centres) = (data.inputs.clone(), centres.clone());
        let input = move |variable: usize, value: f64| {
            let value = inputs.columns[variable].scaling.scaled(value);
            own_centres[variable].map_or(value, |centre| libm::log(value) - centre)
        };
        let data = Dataset { likelihood: Arc::new(Gaussian), ..data.clone() };
        is_possible.then(|| Self {
            sample: Sample::mapped(&data, one_signed, Box::new(input.clone()), |y| {
                libm::log(y.abs())
            }),
            as_given: Sample::mapped(&data, subset.clone(), Box::new(input), |y| {
                y - data.target_scaling.shift
            }),
            centres,
        })
    }

    /// The product of powers of the positive variables that is a line through the logarithms, in
    /// scaled units but for its linear scaling.
    pub fn power_law(&self) -> Option<Sum> {
        let data = &self.sample.data;
        let positive =
            || data.varying.iter().copied().filter(|&variable| self.centres[variable].is_some());
        (positive().count() <= data.config.evolution.power_law_variables).then_some(())?;
        let mut line = positive()
            .map(|variable| Base::Variable(variable).into())
            .fold(Sum::default(), Sum::plus);
        let mut exponents = line.parameters();
        TableObjective::new(&self.sample).solve(&Tape::new(&line), &mut exponents, false);
        positive().zip(&exponents[1..]).try_fold(
            Sum::from(1.0),
            |product, (variable, &exponent)| {
                Some(data.algebra.multiply(
                    product,
                    data.algebra.free_power(&Base::Variable(variable).into(), exponent)?,
                ))
            },
        )
    }

    /// A random template, fitted, as a formula in scaled units but for its linear scaling. Its
    /// power laws may start from products in `parent`. `is_logarithm` is said of the target.
    fn fit_template(
        &self,
        parent: &Sum,
        objective: &mut dyn Objective,
        is_logarithm: bool,
        rng: &mut Rng,
    ) -> Option<Sum> {
        let (data, config) = (&self.sample.data, &self.sample.data.config.templates);
        let mut pool = data.varying.clone();
        let chosen = (0..pool.len().min(config.most_variables))
            .map(|_| pool.swap_remove(rng.below(pool.len())));
        let (positive, signed) = chosen.partition(|&variable| self.centres[variable].is_some());
        let mut template = Template::new(data, positive, signed, parent, rng).logarithm();

        let (tape, mut parameters) = (Tape::new(&template), template.parameters());
        let loss = objective.solve(&tape, &mut parameters, false);
        let stopping = Stopping::new(&data.config.optimiser, config.steps, config.tolerance, EXACT);
        // The 1 in a bracket such as eᵘ − 1 must stay, or the bracket would soon change its sign.
        let free: Vec<bool> = parameters.iter().map(|number| number.abs() != 1.0).collect();
        levenberg_marquardt(
            objective,
            &tape,
            &mut parameters,
            loss,
            Stopping { free: Some(&free), ..stopping },
        )
        .normal?;
        template.set_parameters(&parameters);
        // The base of such a logarithm is not known, so a bracket's exponent is taken to be ±1.
        let is_bracket =
            |term: &&Term| matches!(term.factors[0].base, Base::Call(Function::Log, _));
        if let Some(scale) = template
            .terms
            .iter()
            .find(is_bracket)
            .filter(|_| is_logarithm)
            .map(|term| term.weight.abs())
        {
            template = template.rescaled(|weight| weight / scale);
        }
        self.round_exponents(&mut template, data.algebra.allows(Function::Sqrt))?;

        let algebra = &data.algebra;
        let variable = |index: usize| {
            let plain = Sum::from(Base::Variable(index));
            let Some(centre) = self.centres[index] else { return plain };
            Sum::call(Function::Log, plain).plus((-centre).into())
        };
        let law = algebra
            .substitute(Sum::call(Function::Exp, Sum { offset: 0.0, ..template }), &variable);
        let law = data.model.shortest(data, law);
        Some(if is_logarithm { algebra.apply(Function::Log, [law].into_iter()) } else { law })
    }

    /// Rounds the weights of logarithms to whole or half numbers. `None` if one is too large.
    fn round_exponents(&self, sum: &mut Sum, has_roots: bool) -> Option<()> {
        let config = &self.sample.data.config.templates;
        for term in &mut sum.terms {
            let is_exponent = match term.factors[..] {
                [Factor { base: Base::Variable(index), .. }] => self.centres[index].is_some(),
                [Factor { base: Base::Call(function, _), .. }] => function == Function::Log,
                _ => false,
            };
            if is_exponent {
                let whole = term.weight.round();
                let is_whole = !has_roots || (term.weight - whole).abs() < config.whole_within;
                term.weight = if is_whole { whole } else { term.weight.floor() + 0.5 };
                (term.weight.abs() <= config.largest_exponent).then_some(())?;
            }
            let mut inner = term.factors.iter_mut().flat_map(|factor| factor.base.sums_mut());
            inner.try_for_each(|sum| self.round_exponents(sum, has_roots))?;
        }
        Some(())
    }
}
