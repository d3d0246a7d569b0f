//! Makes a fitted formula keep the constraints that least squares knows nothing of.
//!
//! Noise takes a decay a little below 0, and pruning drops a required input. To refuse such formulas
//! would refuse the true one.

use std::borrow::Cow;

use super::Constraints;
use crate::Name;
use crate::algebra::normal_form::{Base, Sum, Term};
use crate::eval::proof::{Least, Prover};
use crate::eval::tape::Tape;
use crate::optimize::{Stopping, levenberg_marquardt, to_digits};
use crate::regression::criterion::Criterion;
use crate::regression::finishing::{rounded, write};
use crate::regression::refinement::Candidate;
use crate::regression::sample::Sample;
use crate::regression::scaling::mean;

/// The first weight of a required input, in scaled units.
const FIRST_WEIGHT: f64 = 1e-3;
/// The digits of a repaired formula's constants, each with the share by which it is first moved
/// away from a bound so that rounding cannot take it back over.
const ROUNDINGS: [(usize, f64); 3] = [(6, 1e-4), (9, 1e-7), (17, 1e-7)];

/// Its formulas are in the user's units, as its sample is.
#[derive(Clone, Copy)]
pub struct Repairer<'a> {
    constraints: &'a Constraints,
    sample: &'a Sample<f64>,
    passes: usize,
    /// If not, whatever a few points do not refute passes.
    needs_proof: bool,
    steps: usize,
    margin: f64,
}

impl<'a> Repairer<'a> {
    /// `None` if there are no constraints.
    pub fn new(sample: &'a Sample<f64>) -> Option<Self> {
        let (constraints, config) = (sample.data.constraints.as_deref()?, &sample.data.config);
        let (passes, steps) = (config.proofs.final_passes, config.finishing.steps);
        Some(Self { constraints, sample, passes, needs_proof: true, steps, margin: 0.0 })
    }

    /// A candidate of the search, with the score that repair leaves it.
    pub fn candidate(
        self,
        fitted: Candidate,
        criterion: &Criterion,
        needs_proof: bool,
    ) -> Option<Candidate> {
        let (data, config) = (&self.sample.data, &self.sample.data.config);
        let passes = if needs_proof { config.proofs.search_passes } else { 0 };
        let own = Self { passes, needs_proof, steps: config.optimiser.steps, ..self };
        let given = data.to_user(fitted.formula.clone());
        let Cow::Owned(repaired) = own.repaired(&given)? else { return Some(fitted) };
        let formula = data.read(&data.algebra.tree(&repaired)?).ok()?;
        let loss = self.loss(repaired) / data.loss_unit();
        let length = |formula: &Sum, loss: f64| {
            data.likelihood.deviance(loss.max(criterion.floor))
                + criterion.per_nat * criterion.structure_nats(formula, true)
        };
        let score = fitted.score + length(&formula, loss) - length(&fitted.formula, fitted.loss);
        loss.is_finite().then(|| Candidate { size: data.size(&formula), formula, loss, score })
    }

    /// Repaired, and as far rounded as it then still keeps the constraints.
    pub fn finished(self, formula: &Sum, criterion: &Criterion) -> Option<Sum> {
        let data = &self.sample.data;
        let repaired = self.repaired(formula)?.into_owned();
        let loss = self.loss(repaired.clone()) / data.loss_unit();
        let limit = |count| data.loss_unit() * criterion.rounding_limit(loss, count);
        let mut objective = data.model.objective(self.sample);
        let plain = rounded(&data.algebra, objective.as_mut(), repaired, self.stopping(), &limit);
        let shortened = ROUNDINGS.into_iter().filter_map(|(digits, margin)| {
            let mut repaired = Self { margin, ..self }.repaired(formula)?.into_owned();
            repaired.for_each_parameter(&mut |number| *number = to_digits(*number, digits));
            Some(repaired)
        });
        let obeys = |formula: &Sum| {
            write(&data.algebra, formula.clone()).is_some_and(|tree| data.obeys(&tree))
        };
        [plain].into_iter().chain(shortened).find(obeys)
    }

    fn stopping(&self) -> Stopping<'a> {
        let config = &self.sample.data.config;
        Stopping::new(&config.optimiser, self.steps, config.finishing.tolerance, 0.0)
    }

    fn loss(&self, mut formula: Sum) -> f64 {
        let mut objective = self.sample.data.model.objective(self.sample);
        objective.loss(&Tape::new(&formula), &formula.parameters())
    }

    /// `None` if it cannot be repaired.
    fn repaired<'f>(&self, formula: &'f Sum) -> Option<Cow<'f, Sum>> {
        let (data, constraints) = (&self.sample.data, self.constraints);
        let (mut formula, is_column) = (Cow::Borrowed(formula), |name| data.is_column(name));
        let mut tree = data.algebra.tree(&formula).filter(|own| constraints.allows_nesting(own))?;
        if constraints.breach_of_form(&tree, &is_column).is_some() {
            formula = Cow::Owned(self.completed(formula.into_owned(), &tree.names())?);
            tree = data.algebra.tree(&formula)?;
            constraints.breach_of_form(&tree, &is_column).is_none().then_some(())?;
        }
        let prover =
            Prover::new(&tree, &data.algebra.own, &|name| data.domain_of(name), self.passes);
        let known = |least: Least| if self.needs_proof { least.proved } else { least.seen };
        let is_monotone =
            |&(name, sign): &(Name, f64)| known(prover.least_slope(name, sign)) >= 0.0;
        constraints.monotone.iter().all(is_monotone).then_some(())?;
        let reached = |(sign, goal)| (sign, goal, known(prover.least_value(sign, goal)));
        let misses: Vec<_> = constraints.goals().map(reached).filter(|one| one.2 < one.1).collect();
        if misses.is_empty() {
            return Some(formula);
        }
        self.shrunk(formula.into_owned(), &misses).map(Cow::Owned)
    }

    /// Refitted with the required inputs that it has not `read`, and without a forbidden offset.
    fn completed(&self, mut formula: Sum, read: &[Name]) -> Option<Sum> {
        let (data, constraints) = (&self.sample.data, self.constraints);
        for &name in constraints.required.iter().filter(|name| !read.contains(name)) {
            let at = data.algebra.index(crate::Kind::Variable { name, lag: 0 })?;
            let weight = FIRST_WEIGHT * data.target_scaling.scale / data.columns[at].scaling.scale;
            formula = formula.plus(Sum::from(Base::Variable(at)).times(weight));
        }
        if constraints.lacks_offset {
            let reads_column = |term: &Term| {
                let nodes = data.algebra.nodes(&Sum { offset: 0.0, terms: vec![term.clone()] });
                let mut variables = nodes.iter().filter_map(|node| data.algebra.index(node.kind));
                variables.any(|at| at < data.columns.len() - data.effects.len())
            };
            formula.terms.retain(reads_column);
            formula.offset = 0.0;
        }
        let (tape, mut parameters) = (Tape::new(&formula), formula.parameters());
        let free: Vec<_> =
            (0..parameters.len()).map(|at| at > 0 || !constraints.lacks_offset).collect();
        let mut objective = data.model.objective(self.sample);
        let (loss, stopping) =
            (objective.loss(&tape, &parameters), Stopping { free: Some(&free), ..self.stopping() });
        levenberg_marquardt(objective.as_mut(), &tape, &mut parameters, loss, stopping);
        formula.set_parameters(&parameters);
        Some(data.algebra.tidy(formula))
    }

    /// Shrunk towards its mean until it keeps the bounds. Each of `misses` has a bound's sign and
    /// goal, and what the formula reaches.
    fn shrunk(&self, mut formula: Sum, misses: &[(f64, f64, f64)]) -> Option<Sum> {
        let (data, [low, high]) = (&self.sample.data, self.constraints.bounds);
        let centre = match self.constraints.lacks_offset {
            true => 0.0,
            false => {
                let mut objective = data.model.objective(self.sample);
                objective.loss(&Tape::new(&formula), &formula.parameters());
                let usual = mean(objective.outputs().into_iter(), &self.sample.weights);
                usual.max(low.unwrap_or(f64::MIN)).min(high.unwrap_or(f64::MAX))
            }
        };
        let allowed = |&(sign, goal, least): &(f64, f64, f64)| {
            (sign * centre - goal) / (sign * centre - least)
        };
        let share = misses.iter().map(allowed).fold(1.0, f64::min) * (1.0 - self.margin);
        let is_useful = share > 0.0 && share <= 1.0 || formula.terms.is_empty();
        let repaired = formula.times(share.max(0.0)).plus((centre * (1.0 - share.max(0.0))).into());
        (is_useful && self.constraints.goals().all(|(sign, goal)| sign * centre >= goal))
            .then_some(repaired)
    }
}
