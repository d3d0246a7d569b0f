//! The problem that the engine evolves formulas for. Scoring a tree fits it, and hands back the
//! fitted tree in its place.

use std::sync::{Arc, Mutex, MutexGuard};

use crate::algebra::normal_form::{Base, Sum};
use crate::error::{invalid, require};
use crate::eval::Evaluator;
use crate::eval::tape::Tape;
use crate::optimize::levenberg_marquardt::{Objective, Stopping};
use crate::problem::{PerCase, Primitives, Problem, Score};
use crate::regression::archive::Archive;
use crate::regression::criterion::Criterion;
use crate::regression::dataset::Dataset;
use crate::regression::likelihood::Loss;
use crate::regression::model::objective;
use crate::regression::model::table::TableObjective;
use crate::regression::refinement::{Candidate, Refiner};
use crate::regression::sample::{Sample, Units};
use crate::regression::sampling::Subset;
use crate::variation::power_law::Logarithms;
use crate::{Forest, Function, Id, Kind, Result, Rng, Tree};

/// Below errors of this size single precision cannot tell formulas apart, and double takes over.
const SINGLE_PRECISION: f64 = 1e-5;

#[derive(Clone, Copy)]
pub struct Options {
    /// No formula will have more nodes.
    pub max_size: usize,
    /// The most rows that formulas are fitted on during the search.
    pub rows: usize,
    /// Whether to look for a short, exact formula, and not for the most accurate one.
    pub seeks_law: bool,
    pub seed: u64,
}

pub struct Search {
    pub(crate) data: Arc<Dataset>,
    pub(crate) options: Options,
    primitives: Primitives,
    /// The variables that are not constant.
    pub(crate) variables: Vec<usize>,
    criterion: Criterion,
    single: Sample<f32>,
    pub(crate) double: Sample<f64>,
    /// Where a law is sought and can be sketched.
    pub(crate) logarithms: Option<Logarithms>,
    archive: Mutex<Archive>,
}

/// For a first fit, and for a precise one.
type Objectives<'a> = [Box<dyn Objective + 'a>; 2];

impl Search {
    /// The sample will hold `hard_rows`, from earlier searches' [`worst_rows`](Self::worst_rows).
    pub fn new(data: Arc<Dataset>, options: Options, hard_rows: &[usize]) -> Self {
        let (algebra, mut primitives) = (&data.algebra, data.primitives.clone());
        let varies = |index: usize| data.columns[index].low < data.columns[index].high;
        primitives.terminals.retain(|&kind| algebra.index(kind).is_none_or(varies));
        // Formulas are mostly products and sums, so those are drawn more often than the rest.
        let common = [Function::Add, Function::Mul, Function::Mul, Function::Div]
            .into_iter()
            .filter(|&function| algebra.allows(function));
        primitives.functions.extend(common.map(Kind::Function));
        let extremes = if options.seeks_law { &[][..] } else { &data.rare_rows.extremes };
        let mut required = [hard_rows, extremes].concat();
        required.retain(|&row| data.weights.get(row).is_some_and(|&weight| weight > 0.0));
        let rows = Subset::new(&data, options.rows, &required, &mut Rng::for_data(options.seed));
        let logarithms = options.seeks_law.then(|| Logarithms::new(&data, &rows)).flatten();
        let (single, double) = (
            Sample::new(&data, rows.clone(), Units::Scaled),
            Sample::new(&data, rows, Units::Scaled),
        );
        let criterion = Criterion::new(&data, single.effective_rows());
        let criterion = if options.seeks_law { criterion.plain() } else { criterion.bold() };
        let variables = (0..data.columns.len()).filter(|&index| varies(index)).collect();
        let archive = Mutex::new(Archive::new(options.max_size, criterion.floor));
        Self {
            data,
            options,
            primitives,
            variables,
            criterion,
            single,
            double,
            logarithms,
            archive,
        }
    }

    pub(crate) fn archive(&self) -> MutexGuard<'_, Archive> {
        self.archive.lock().expect("no holder panics")
    }

    /// The normal form of a tree in the user's units, in scaled units.
    pub(crate) fn read(&self, tree: &Tree) -> Result<Sum> {
        self.admit(tree)?;
        Ok(self.data.to_scaled(self.data.algebra.read(tree)))
    }

    /// The best formulas so far in the user's units, unfinished, to start another search from.
    pub fn seeds(&self) -> Vec<Tree> {
        let tree =
            |candidate: Candidate| self.data.algebra.tree(&self.data.to_user(candidate.formula));
        self.archive().improving().into_iter().filter_map(tree).collect()
    }

    pub fn has_exact(&self) -> bool {
        self.archive().has_exact()
    }

    /// Fails unless each of a user's starting formulas can be fitted as it is.
    pub fn check(&self, formulas: &[Tree]) -> Result<()> {
        let (mut rows, max_size) = (TableObjective::new(&self.double), self.options.max_size);
        for tree in formulas {
            require!(
                tree.size() <= max_size,
                "a starting formula has {} nodes, and max_size is {max_size}",
                tree.size()
            );
            let mut formula = self.read(tree)?;
            let loss = rows.loss(&Tape::new(&formula), &formula.parameters());
            require!(loss.is_finite(), "the starting formula {tree} is not finite on every row");
        }
        Ok(())
    }

    /// Fitted trees to start from, the best first: the given ones, a constant and a linear model.
    pub fn starting_trees(&self, given: &[Tree]) -> Result<Vec<Tree>> {
        let mut formulas = given.iter().map(|tree| self.read(tree)).collect::<Result<Vec<_>>>()?;
        formulas.extend([Sum::default(), self.linear_model()]);
        let mut objectives = self.objectives();
        let mut fitted: Vec<_> = formulas
            .into_iter()
            .filter_map(|formula| self.fit(&mut objectives, formula, &|_| f64::INFINITY))
            .collect();
        fitted.sort_by(|a, b| a.score.total_cmp(&b.score));
        let trees = fitted.iter().filter_map(|candidate| self.genotype(candidate)).collect();
        fitted.into_iter().for_each(|candidate| self.archive().offer(candidate));
        Ok(trees)
    }

    /// The sum of the variables that fit best alone, twice as many as could stay.
    fn linear_model(&self) -> Sum {
        let mut rows = TableObjective::new(&self.single);
        let alone = |&index| {
            let mut formula = Sum::from(Base::Variable(index));
            (rows.solve(&Tape::new(&formula), &mut formula.parameters(), false), formula)
        };
        let mut ranked: Vec<_> = self.variables.iter().map(alone).collect();
        ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
        let count = self.options.max_size.min(self.criterion.most_parameters);
        ranked.into_iter().take(count).map(|(_, formula)| formula).fold(Sum::default(), Sum::plus)
    }

    /// A simulation's derivatives are too nearly alike for single precision.
    fn objectives(&self) -> Objectives<'_> {
        let precise = || objective(&self.data, &self.double);
        [
            if self.data.output.is_some() {
                precise()
            } else {
                Box::new(TableObjective::new(&self.single))
            },
            precise(),
        ]
    }

    fn fit(
        &self,
        [first, precise]: &mut Objectives,
        formula: Sum,
        threshold: &dyn Fn(usize) -> f64,
    ) -> Option<Candidate> {
        let floor = self.data.loss.of_errors(SINGLE_PRECISION);
        let stopping =
            Stopping { steps: 4, tolerance: 0.003, floor, threshold: f64::INFINITY, free: None };
        let refiner = Refiner {
            data: &self.data,
            criterion: self.criterion.with_floor(floor),
            max_size: self.options.max_size,
            stopping,
        };
        let rough =
            refiner.refine(first.as_mut(), formula, false, &|size| threshold(size).max(floor))?;
        if rough.loss > floor {
            return Some(rough);
        }
        let stopping = Stopping { floor: 1e-6 * self.criterion.floor, ..stopping };
        let refiner = Refiner { criterion: self.criterion, stopping, ..refiner };
        let formula = self.data.shortest(self.data.algebra.tidy(rough.formula));
        refiner.refine(precise.as_mut(), formula, true, &|_| f64::INFINITY)
    }

    /// The tree that breeds: the formula without its linear scaling, which would only hide its
    /// marker. In a simulation the scaling is part of the dynamics, and stays.
    fn genotype(&self, candidate: &Candidate) -> Option<Tree> {
        if self.data.output.is_some() {
            return self.data.algebra.tree(&candidate.formula);
        }
        let formula = Sum { offset: 0.0, ..candidate.formula.clone() };
        let scale = formula.terms.get(formula.pivot()).map_or(1.0, |term| term.weight);
        self.data.algebra.tree(&formula.rescaled(|weight| weight / scale))
    }

    /// Each tree's values on the search's rows, once it is scaled, combined with the target.
    fn per_case(
        &self,
        forest: &Forest,
        roots: &[Id],
        combine: impl Fn(f64, f64) -> f64,
    ) -> PerCase {
        let ([mut objective, _], cases, mut values) =
            (self.objectives(), self.single.rows.len(), Vec::new());
        for &root in roots {
            let mut formula = self.data.algebra.read(&forest.tree(root));
            let is_defined =
                objective.solve(&Tape::new(&formula), &mut formula.parameters(), false).is_finite();
            let outputs = objective
                .outputs()
                .into_iter()
                .map(|output| if is_defined { output } else { f64::NAN });
            values.extend(
                outputs
                    .zip(&self.double.target[..cases])
                    .map(|(output, &target)| combine(output, target)),
            );
        }
        PerCase::Numbers { values, cases }
    }
}

impl Problem for Search {
    fn primitives(&self) -> &Primitives {
        &self.primitives
    }

    fn admit(&self, tree: &Tree) -> Result<()> {
        let unknown = tree.nodes().iter().find(|node| !self.data.algebra.knows(node.kind));
        unknown.map_or(Ok(()), |node| {
            Err(invalid!("{} is neither a variable here nor a built-in function", node.kind))
        })
    }

    fn is_slow(&self) -> bool {
        true
    }

    fn score(
        &self,
        forest: &mut Arc<Forest>,
        roots: &[Id],
        evaluator: &mut Evaluator,
    ) -> Result<Vec<Score>> {
        let (workers, mut archive) = (&evaluator.workers, self.archive());
        let formulas = self.proposals(forest, roots, &mut archive, workers)?;

        // A formula is fitted in earnest only if it promises to come this near the best of its size.
        let leeway = match self.data.loss {
            Loss::Logistic => 0.05,
            _ if self.options.seeks_law => 1.5,
            _ => 0.2,
        };
        let lowest = archive.lowest_losses();
        let threshold =
            |size: usize| self.data.loss.worsened(lowest[size.min(lowest.len() - 1)], leeway);
        let mut fitted: Vec<Option<(Candidate, Tree)>> = vec![None; roots.len()];
        let nanoseconds = roots.len() * (15_000 + 30 * self.single.rows.len());
        workers.for_each(
            fitted.iter_mut().zip(formulas),
            nanoseconds,
            || self.objectives(),
            |objectives, (fitted, formula)| {
                let candidate =
                    formula.and_then(|formula| self.fit(objectives, formula, &threshold));
                *fitted = candidate
                    .and_then(|candidate| self.genotype(&candidate).map(|tree| (candidate, tree)));
                Ok(())
            },
        )?;

        let forest = Arc::make_mut(forest);
        let record = |(&root, fitted): (&Id, Option<(Candidate, Tree)>)| {
            let mut score = Score { root, fitness: f64::NEG_INFINITY, solved: false };
            if let Some((candidate, tree)) = fitted {
                (score.root, score.fitness) = (forest.plant(&tree), -candidate.score);
                archive.offer(candidate);
            }
            archive.scored += 1;
            Score { solved: archive.is_done(), ..score }
        };
        Ok(roots.iter().zip(fitted).map(record).collect())
    }

    fn outputs(&self, forest: &Forest, roots: &[Id], _: &mut Evaluator) -> Result<PerCase> {
        Ok(self.per_case(forest, roots, |output, _| output))
    }

    fn errors(&self, forest: &Forest, roots: &[Id], _: &mut Evaluator) -> Result<PerCase> {
        Ok(self.per_case(forest, roots, |output, target| self.data.loss.error(output, target)))
    }
}
