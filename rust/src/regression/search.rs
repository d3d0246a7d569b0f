//! The problem that the engine evolves formulas for, in one stage of a fit.

use std::iter::repeat_n;
use std::sync::Arc;
use std::time::Instant;

use super::config::Stage;
use super::constraints::Repairer;
use super::criterion::Criterion;
use super::dataset::Dataset;
use super::model::TableObjective;
use super::prior::is_special;
use super::refinement::{Candidate, Refiner};
use super::sample::{Sample, Units};
use super::sampling::Subset;
use crate::algebra::normal_form::{Base, Sum};
use crate::algorithm::{Archive, Elite};
use crate::eval::Evaluator;
use crate::eval::tape::Tape;
use crate::memory::require_room;
use crate::optimize::{Objective, Stopping};
use crate::problem::{Optimised, Optimiser, PerCase, Primitives, Problem, Score};
use crate::variation::{
    Library, Logarithms, Mutation, PowerLaws, ResidualTerms, Rewrites, Variation,
};
use crate::{Forest, Id, Kind, Result, Rng, Tree, Workers};

/// It fits formulas on a sample of the rows, in scaled units.
pub struct Search {
    pub data: Dataset,
    pub stage: Stage,
    /// No formula will have more nodes.
    max_size: usize,
    /// Its effective rows.
    rows: f64,
    primitives: Primitives,
    pub single: Sample<f32>,
    pub double: Sample<f64>,
    /// In the user's units, if there are constraints.
    user: Option<Sample<f64>>,
    /// If the data suit power laws.
    pub logarithms: Option<Logarithms>,
    pub library: Library,
}

/// For a first fit, and for a precise one.
type Objectives<'a> = [Box<dyn Objective + 'a>; 2];

impl Search {
    /// On a sample that holds each column's extremes.
    pub fn new(data: &Dataset, stage: Stage, max_size: usize, seed: u64) -> Result<Self> {
        let subset =
            Subset::new(data, stage.rows, &data.rare_rows.extremes, &mut Rng::for_data(seed));
        Self::on(data, subset, stage, max_size)
    }

    pub fn on(data: &Dataset, subset: Subset, stage: Stage, max_size: usize) -> Result<Self> {
        let effective_rows = data.effective_rows(&subset.weights);
        let subset = data.model.arranged(data, subset);
        let (variables, rows) = (data.columns.len(), subset.rows.len());
        let double = Sample::new(data, subset.clone(), Units::Scaled);
        // In both precisions, and as logarithms.
        let bytes = 20 * rows;
        require_room(variables, bytes, format_args!("{variables} variables on {rows} rows"))?;
        Ok(Self {
            data: data.clone(),
            stage,
            max_size,
            primitives: primitives(data),
            rows: effective_rows,
            logarithms: Logarithms::new(data, &subset),
            library: Library::new(data, rows),
            user: data.constraints.as_ref().map(|_| Sample::new(data, subset.clone(), Units::User)),
            single: Sample::new(data, subset, Units::Scaled),
            double,
        })
    }

    fn criterion(&self) -> Criterion<'_> {
        Criterion::new(&self.data, self.rows).in_stage(&self.stage)
    }

    /// About what a factor adds to a row's description length.
    pub fn price(&self, factor: &Sum) -> f64 {
        let (criterion, prior) = (self.criterion(), &self.data.config.prior);
        let nats = criterion.structure_nats(factor, false) - prior.relation - prior.term;
        criterion.per_nat * nats + self.stage.sparsity * factor.calls() as f64
    }

    /// The given trees, a constant, a linear model and a power law, fitted. The best comes first.
    pub fn starting_points(
        &self,
        given: &[Tree],
        deadline: Option<Instant>,
        workers: &Workers,
    ) -> Result<Vec<Optimised>> {
        let mut formulas =
            given.iter().map(|tree| self.data.read(tree)).collect::<Result<Vec<_>>>()?;
        formulas.extend([Sum::default(), self.linear_model(deadline)]);
        formulas.extend(self.logarithms.as_ref().and_then(Logarithms::power_law));
        let (archive, nanoseconds) =
            (Archive::default(), 300 * formulas.len() * self.single.rows.len());
        let fit = |objectives: &mut Objectives, formula| {
            Ok(self.optimised(objectives, formula, &|_| f64::INFINITY, &archive))
        };
        let workers = workers.without_signal();
        let points = workers.map(formulas.into_iter(), nanoseconds, || self.objectives(), fit)?;
        let mut points: Vec<_> = points.into_iter().flatten().collect();
        points.sort_by(|a, b| b.fitness.total_cmp(&a.fitness));
        Ok(points)
    }

    /// The sum of the variables that fit best alone, twice as many as could stay.
    fn linear_model(&self, deadline: Option<Instant>) -> Sum {
        let (mut objective, count) = (
            TableObjective::new(&self.single),
            self.max_size.min(self.criterion().most_parameters),
        );
        let alone = |(_, &index)| {
            let mut formula = Sum::from(Base::Variable(index));
            (objective.solve(&Tape::new(&formula), &mut formula.parameters(), false), formula)
        };
        let is_in_time = |&(tried, _): &(usize, _)| {
            tried < count || deadline.is_none_or(|deadline| Instant::now() < deadline)
        };
        let mut ranked: Vec<_> =
            self.data.varying.iter().enumerate().take_while(is_in_time).map(alone).collect();
        ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
        ranked.into_iter().take(count).map(|(_, formula)| formula).fold(Sum::default(), Sum::plus)
    }

    fn objectives(&self) -> Objectives<'_> {
        let precise = || self.data.model.objective(&self.double);
        [self.data.model.rough_objective(&self.single).unwrap_or_else(precise), precise()]
    }

    /// `threshold(size)` is the loss that a formula must promise, to be fitted in full.
    fn fit(
        &self,
        [rough, precise]: &mut Objectives,
        formula: Sum,
        threshold: &dyn Fn(usize) -> f64,
    ) -> Option<Candidate> {
        let (data, criterion, config) = (&self.data, self.criterion(), &self.data.config.optimiser);
        let floor = data.likelihood.of_errors(config.single_precision);
        let stopping = Stopping::new(config, config.steps, config.tolerance, floor);
        let refiner = Refiner {
            data,
            criterion: criterion.with_floor(floor),
            max_size: self.max_size,
            stopping,
        };
        let first =
            refiner.refine(rough.as_mut(), formula, false, &|size| threshold(size).max(floor))?;
        if first.loss > floor {
            return Some(first);
        }
        let stopping = Stopping { floor: 1e-6 * criterion.floor, ..stopping };
        let formula = data.model.shortest(data, data.algebra.tidy(first.formula));
        Refiner { criterion, stopping, ..refiner }
            .refine(precise.as_mut(), formula, true, &|_| f64::INFINITY)
    }

    fn optimised(
        &self,
        objectives: &mut Objectives,
        formula: Sum,
        threshold: &dyn Fn(usize) -> f64,
        archive: &Archive,
    ) -> Option<Optimised> {
        let mut fitted = self.fit(objectives, formula, threshold)?;
        let may_lead = archive.accepts(fitted.size, fitted.score);
        if let Some(repairer) = self.user.as_ref().and_then(Repairer::new) {
            fitted = repairer.candidate(fitted, &self.criterion(), may_lead)?;
            (fitted.size <= self.max_size).then_some(())?;
        }
        let Candidate { mut formula, size, loss, mut score } = fitted;
        let (data, mut elite) = (&self.data, None);
        // Doubts take long to weigh, and only lower a formula that is behind the archive anyway.
        if may_lead && archive.accepts(size, score) {
            let (criterion, effort) = (self.criterion(), data.config.domain.search_passes);
            // Single precision cannot tell a leverage of 1 from one of 0.9999.
            let objective = objectives[1].as_mut();
            let is_decisive = |charge| !archive.accepts(size, score + charge);
            let doubts = if self.stage.has_doubts {
                criterion.doubts(
                    objective,
                    &self.double,
                    (&mut formula, true),
                    effort,
                    &is_decisive,
                )
            } else {
                0.0
            };
            let (is_exact, loss) = (loss <= criterion.floor, loss.max(criterion.floor));
            score += doubts;
            elite = data.algebra.tree(&formula).map(|tree| Elite {
                tree,
                size,
                loss,
                doubts,
                score,
                is_exact,
            });
        }
        Some(Optimised {
            tree: data.algebra.tree(&data.model.genotype(formula))?,
            fitness: -score,
            elite,
        })
    }

    /// Each tree's values on the search's rows, once it is scaled, combined with the target.
    fn per_case(
        &self,
        forest: &Forest,
        roots: &[Id],
        combine: impl Fn(f64, f64) -> f64,
    ) -> PerCase {
        let ([mut objective, _], mut values) = (self.objectives(), Vec::new());
        for &root in roots {
            let mut formula = self.data.algebra.read(&forest.tree(root));
            let loss = objective.solve(&Tape::new(&formula), &mut formula.parameters(), false);
            let value = |(output, &target)| {
                combine(if loss.is_finite() { output } else { f64::NAN }, target)
            };
            values.extend(objective.outputs().into_iter().zip(&self.double.target).map(value));
        }
        PerCase::Numbers { values, cases: self.double.rows.len() }
    }
}

/// Without constant columns, and with each function as often as it should be drawn.
fn primitives(data: &Dataset) -> Primitives {
    let mut primitives = data.primitives.clone();
    let varies = |index: usize| data.columns[index].range.width() > 0.0;
    primitives.terminals.retain(|&kind| data.algebra.index(kind).is_none_or(varies));
    let odds = |kind: Kind| match kind {
        Kind::Function(function) if is_special(function) => 1,
        _ => data.config.evolution.usual_odds,
    };
    let repeated = primitives.functions.iter().flat_map(|&kind| repeat_n(kind, odds(kind)));
    primitives.functions = repeated.collect();
    primitives
}

impl Optimiser for Search {
    fn optimise(
        &self,
        forest: &Forest,
        roots: &[Id],
        archive: &mut Archive,
        workers: &Workers,
    ) -> Result<Vec<Option<Optimised>>> {
        let read = |(): &mut (), &root: &Id| Ok(self.data.algebra.read(&forest.tree(root)));
        let formulas = workers.map(roots.iter(), 3_000 * roots.len(), || (), read)?;
        let most_visits = self.data.config.evolution.most_visits;
        let if_fresh =
            |formula: Sum| archive.visit(formula.outline(), most_visits).then_some(formula);
        let formulas: Vec<_> = formulas.into_iter().map(if_fresh).collect();

        let lowest = archive
            .lowest(self.max_size, |elite| self.data.likelihood.worsened(elite.loss, elite.doubts));
        let threshold = |size: usize| {
            self.data.likelihood.worsened(lowest[size.min(self.max_size)], self.stage.leeway)
        };
        let fit = |objectives: &mut Objectives, formula: Option<Sum>| {
            Ok(formula.and_then(|formula| self.optimised(objectives, formula, &threshold, archive)))
        };
        let nanoseconds = roots.len() * (15_000 + 30 * self.single.rows.len());
        workers.map(formulas.into_iter(), nanoseconds, || self.objectives(), fit)
    }

    fn is_done(&self, archive: &Archive, evaluations: u64) -> bool {
        archive.is_done(evaluations, self.data.config.evolution.patience)
    }
}

impl Problem for Search {
    fn primitives(&self) -> &Primitives {
        &self.primitives
    }

    fn admit(&self, tree: &Tree) -> Result<()> {
        self.data.admit(tree)
    }

    fn is_slow(&self) -> bool {
        true
    }

    fn variation(&self, mutation: Mutation) -> Option<Box<dyn Variation + '_>> {
        match mutation {
            Mutation::Residual => Some(Box::new(ResidualTerms(self))),
            Mutation::Rewrite => Some(Box::new(Rewrites(self))),
            Mutation::PowerLaw => Some(Box::new(PowerLaws(self))),
            _ => None,
        }
    }

    fn optimiser(&self) -> Option<&dyn Optimiser> {
        Some(self)
    }

    /// What each tree earns once it is optimised, whatever a run has seen.
    fn score(
        &self,
        forest: &Arc<Forest>,
        roots: &[Id],
        evaluator: &mut Evaluator,
    ) -> Result<Vec<Score>> {
        let optimised =
            self.optimise(forest, roots, &mut Archive::default(), &evaluator.workers)?;
        Ok(optimised.iter().map(|one| Score::of(one.as_ref())).collect())
    }

    fn outputs(&self, forest: &Forest, roots: &[Id], _: &mut Evaluator) -> Result<PerCase> {
        Ok(self.per_case(forest, roots, |output, _| output))
    }

    fn errors(&self, forest: &Forest, roots: &[Id], _: &mut Evaluator) -> Result<PerCase> {
        Ok(self
            .per_case(forest, roots, |output, target| self.data.likelihood.error(output, target)))
    }
}
