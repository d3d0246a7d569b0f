//! The problem that the engine evolves formulas for, in one stage of a fit.

use std::sync::Arc;
use std::time::Instant;

use super::config::Stage;
use super::criterion::Criterion;
use super::dataset::Dataset;
use super::model::TableObjective;
use super::refinement::{Candidate, Refiner};
use super::sample::{Sample, Units};
use super::sampling::{Subset, effective_rows};
use crate::algebra::normal_form::{Base, Sum};
use crate::algorithm::{Archive, Elite};
use crate::eval::Evaluator;
use crate::eval::tape::Tape;
use crate::memory::require_room;
use crate::optimize::{Objective, Stopping};
use crate::problem::{Optimised, Optimiser, PerCase, Primitives, Problem, Score};
use crate::variation::{Logarithms, Mutation, PowerLaws, Rewrites, Variation};
use crate::{Forest, Function, Id, Kind, Result, Rng, Tree, Workers};

/// It fits formulas on a sample of the rows, in scaled units.
pub struct Search {
    pub data: Dataset,
    pub stage: Stage,
    /// No formula will have more nodes.
    max_size: usize,
    primitives: Primitives,
    rows: f64,
    single: Sample<f32>,
    pub double: Sample<f64>,
    /// If the stage has templates, and the data suit them.
    pub logarithms: Option<Logarithms>,
}

/// For a first fit, and for a precise one.
type Objectives<'a> = [Box<dyn Objective + 'a>; 2];

impl Search {
    /// The sample will hold `failed_rows`, on which earlier stages' formulas failed.
    pub fn new(
        data: &Dataset,
        stage: Stage,
        max_size: usize,
        failed_rows: &[usize],
        seed: u64,
    ) -> Result<Self> {
        let extremes = if stage.has_extremes { &data.rare_rows.extremes[..] } else { &[] };
        let required = [failed_rows, extremes].concat();
        let subset = Subset::new(data, stage.rows, &required, &mut Rng::for_data(seed));
        let (variables, rows) = (data.columns.len(), subset.rows.len());
        let double = Sample::new(data, subset.clone(), Units::Scaled);
        // In both precisions, and as logarithms.
        let bytes = 20 * (rows + double.probe_width());
        require_room(variables, bytes, format_args!("{variables} variables on {rows} rows"))?;
        Ok(Self {
            data: data.clone(),
            stage,
            max_size,
            primitives: primitives(data),
            rows: effective_rows(&subset.weights),
            logarithms: (stage.template_start > 0)
                .then(|| Logarithms::new(data, &subset))
                .flatten(),
            single: Sample::new(data, subset, Units::Scaled),
            double,
        })
    }

    fn criterion(&self) -> Criterion<'_> {
        Criterion::new(&self.data, self.rows).in_stage(&self.stage)
    }

    /// The given trees, a constant and a linear model, fitted. The best comes first.
    pub fn starting_points(
        &self,
        given: &[Tree],
        deadline: Option<Instant>,
    ) -> Result<Vec<Optimised>> {
        let mut formulas =
            given.iter().map(|tree| self.data.read(tree)).collect::<Result<Vec<_>>>()?;
        formulas.extend([Sum::default(), self.linear_model(deadline)]);
        let (mut objectives, archive) = (self.objectives(), Archive::default());
        let fit = |formula| self.fit(&mut objectives, formula, &|_| f64::INFINITY);
        let fitted = formulas.into_iter().filter_map(fit);
        let mut points: Vec<_> =
            fitted.filter_map(|fitted| self.optimised(fitted, &archive)).collect();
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

    fn optimised(&self, fitted: Candidate, archive: &Archive) -> Option<Optimised> {
        let (Candidate { formula, size, loss, score }, algebra) = (fitted, &self.data.algebra);
        let floor = self.data.likelihood.of_errors(self.data.config.criterion.exact);
        let elite =
            |tree| Elite { tree, size, loss: loss.max(floor), score, is_exact: loss <= floor };
        Some(Optimised {
            tree: algebra.tree(&self.data.model.genotype(&formula))?,
            fitness: -score,
            elite: archive
                .accepts(size, score)
                .then(|| algebra.tree(&formula))
                .flatten()
                .map(elite),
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

/// Without constant columns, and with arithmetic drawn more often, as formulas are mostly that.
fn primitives(data: &Dataset) -> Primitives {
    let mut primitives = data.primitives.clone();
    let varies = |index: usize| data.columns[index].low < data.columns[index].high;
    primitives.terminals.retain(|&kind| data.algebra.index(kind).is_none_or(varies));
    let arithmetic = [Function::Add, Function::Mul, Function::Div];
    for (function, count) in arithmetic.into_iter().zip(data.config.evolution.extra_arithmetic) {
        let count = if data.algebra.allows(function) { count } else { 0 };
        primitives.functions.extend(std::iter::repeat_n(Kind::Function(function), count));
    }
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

        let lowest = archive.lowest(self.max_size, |elite| elite.loss);
        let threshold = |size: usize| {
            self.data.likelihood.worsened(lowest[size.min(self.max_size)], self.stage.leeway)
        };
        let fit = |objectives: &mut Objectives, formula: Option<Sum>| {
            let fitted = formula.and_then(|formula| self.fit(objectives, formula, &threshold));
            Ok(fitted.and_then(|fitted| self.optimised(fitted, archive)))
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
