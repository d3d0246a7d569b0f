//! What a run learns about trees from its problem: fitness, outputs and errors.

use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};

use super::Archive;
use super::known_errors::KnownErrors;
use crate::eval::Evaluator;
use crate::problem::{PerCase, Problem, Score};
use crate::selection::Behaviours;
use crate::{Forest, Id, Individual, Result, Tree, Workers};

/// [`Problem::errors`] or [`Problem::outputs`].
pub type Aspect = fn(&(dyn Problem + 'static), &Forest, &[Id], &mut Evaluator) -> Result<PerCase>;

/// The trees that a slow problem is asked about at a time, which bounds the memory.
const SLOW_BATCH: usize = 32;

/// The fittest tree ever scored. Of equally fit ones it is the smallest, and then the first.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Best {
    pub tree: Tree,
    pub fitness: f64,
    /// The count of evaluations at the first solution.
    pub solved_at: Option<u64>,
    #[serde(skip)]
    cost: OnceLock<(u32, u32)>,
}

impl Best {
    pub fn new(tree: Tree, fitness: f64, solved_at: Option<u64>) -> Self {
        Self { tree, fitness, solved_at, cost: OnceLock::new() }
    }

    /// As [`Forest::cost`].
    #[inline]
    pub fn cost(&self) -> (u32, u32) {
        *self.cost.get_or_init(|| self.tree.cost())
    }

    #[inline]
    pub fn loses_to(&self, member: &Individual, forest: &Forest) -> bool {
        member.fitness > self.fitness
            || (member.fitness == self.fitness && forest.cost(member.root) < self.cost())
    }
}

pub struct Scorer {
    pub problem: Arc<dyn Problem>,
    pub evaluator: Evaluator,
    pub best: Option<Best>,
    /// Empty unless the problem optimises its trees.
    pub archive: Archive,
    pub(super) known_errors: Option<KnownErrors>,
}

impl Scorer {
    pub fn new(problem: Arc<dyn Problem>) -> Self {
        let evaluator = Evaluator::new(Workers::new(Some(1)));
        Self { problem, evaluator, best: None, archive: Archive::default(), known_errors: None }
    }

    /// Scores those of `members` that are unscored. Each adds one to `evaluations`, in order.
    pub fn score(
        &mut self,
        forest: &mut Arc<Forest>,
        members: &mut [Individual],
        evaluations: &mut u64,
    ) -> Result<()> {
        let (mut places, mut count) = (vec![0; members.len() + 1], 0);
        for (place, member) in members.iter().enumerate() {
            places[count] = place;
            count += usize::from(member.fitness.is_nan());
        }
        if count == 0 {
            return Ok(());
        }
        let mut roots: Vec<Id> = places[..count].iter().map(|&place| members[place].root).collect();
        let scores = self.scores(forest, &mut roots, *evaluations)?;
        for ((&place, root), score) in places.iter().zip(roots).zip(scores) {
            (members[place].root, members[place].fitness) = (root, score.fitness);
            *evaluations += 1;
            let solved_at = self.best.as_ref().and_then(|best| best.solved_at);
            let first_solution = (score.solved && solved_at.is_none()).then_some(*evaluations);
            if first_solution.is_some()
                || self.best.as_ref().is_none_or(|best| best.loses_to(&members[place], forest))
            {
                let tree = forest.tree(root);
                self.best = Some(Best::new(tree, score.fitness, solved_at.or(first_solution)));
            }
        }
        Ok(())
    }

    /// Optimises the trees if the problem can, scores them and archives the best. The optimised
    /// trees take the places of `roots`.
    fn scores(
        &mut self,
        forest: &mut Arc<Forest>,
        roots: &mut [Id],
        evaluations: u64,
    ) -> Result<Vec<Score>> {
        let Some(optimiser) = self.problem.optimiser() else {
            return self.problem.score(forest, roots, &mut self.evaluator);
        };
        let optimised =
            optimiser.optimise(forest, roots, &mut self.archive, &self.evaluator.workers)?;
        let (forest, mut scores) = (Arc::make_mut(forest), Vec::with_capacity(roots.len()));
        for ((root, optimised), count) in roots.iter_mut().zip(optimised).zip(evaluations + 1..) {
            let fitness = Score::of(optimised.as_ref()).fitness;
            if let Some(optimised) = optimised {
                *root = forest.plant(&optimised.tree);
                optimised.elite.into_iter().for_each(|elite| self.archive.offer(elite, count));
            }
            scores.push(Score { fitness, solved: optimiser.is_done(&self.archive, count) });
        }
        Ok(scores)
    }

    /// What trees do on the cases. Of many cases, `seed` draws a sample.
    pub(super) fn behaviours(
        &mut self,
        forest: &Forest,
        roots: &[Id],
        aspect: Aspect,
        seed: u64,
    ) -> Result<Behaviours> {
        if let Some(sample) = self.problem.sample(seed) {
            let mut evaluator = Evaluator::forgetful(self.evaluator.workers.alone());
            let per_case = aspect(&*sample, forest, roots, &mut evaluator)?;
            return Ok(Behaviours { is_sample: true, ..per_case.into() });
        }
        let batch = if self.problem.is_slow() { SLOW_BATCH } else { roots.len() };
        let mut batches = roots.chunks(batch).map(|roots| {
            aspect(&*self.problem, forest, roots, &mut self.evaluator)
                .map(|per_case| Behaviours::from(per_case).sampled(seed))
        });
        let mut all = batches.next().expect("a pool is never empty")?;
        for batch in batches {
            all.words.extend(batch?.words);
        }
        Ok(all)
    }

    /// What trees get wrong. Those whose errors are known are not evaluated again.
    pub(super) fn errors(
        &mut self,
        forest: &Forest,
        roots: &[Id],
        seed: u64,
    ) -> Result<Behaviours> {
        let known = self.known_errors.take();
        let mut compute = |roots: &[Id]| self.behaviours(forest, roots, Problem::errors, seed);
        let Some(mut known) = known else { return compute(roots) };
        let errors = known.of(roots, compute)?;
        self.known_errors = Some(known);
        Ok(errors)
    }

    /// Follows [`Forest::retain`], given what it returned.
    pub(super) fn retain(&mut self, former: &[Id]) {
        self.evaluator.memo.retain(former);
        self.known_errors.iter_mut().for_each(|known| known.retain(former));
    }
}
