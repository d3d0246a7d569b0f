//! The state of a run, through which a scheme picks parents, breeds and scores.

use std::sync::Arc;

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::breeder::{self, Breeder};
use super::{Genealogy, Scorer, Settings};
use crate::diversity::Marker;
use crate::error::{invalid, require};
use crate::population::roots;
use crate::problem::Problem;
use crate::selection::{
    Behaviours, Parents, Picker, double_tournament, fitness_uniform, lexicase_parents,
};
use crate::variation::Grower;
use crate::{Forest, Hooks, Id, Individual, Population, Result, Rng, Tree, Workers};

/// How many duplicate random trees a run may draw again, in all.
const REDRAWS: u32 = 50_000;

/// The counters and the random stream, which are rolled back if a generation is cut short.
#[derive(Clone, Serialize, Deserialize)]
pub struct Progress {
    pub rng: Rng,
    /// The generations completed after the initial one.
    pub generation: u64,
    pub evaluations: u64,
    /// The founders so far. Checkpoints of version 0.1.0 lack it.
    #[serde(default)]
    pub founders: u32,
    pub(super) redraws_left: u32,
    /// The fingerprints of the random trees so far.
    pub(super) drawn: Arc<FxHashSet<u64>>,
}

impl Progress {
    /// The number of a new lineage.
    pub fn new_founder(&mut self) -> u32 {
        let founder = self.founders % Individual::NO_FOUNDER;
        self.founders = founder + 1;
        founder
    }
}

pub struct RunState {
    pub settings: Settings,
    pub hooks: Option<Arc<dyn Hooks>>,
    pub forest: Arc<Forest>,
    pub progress: Progress,
    pub scorer: Scorer,
    pub genealogy: Genealogy,
    grower: Grower,
    /// The size of the forest at which its dead cells are next dropped.
    collect_at: usize,
}

impl RunState {
    pub fn new(problem: Arc<dyn Problem>, settings: Settings, seed: u64) -> Self {
        let mut forest = Forest::default();
        Self {
            grower: Grower::new(problem.primitives(), &mut forest),
            scorer: Scorer::new(problem),
            settings,
            hooks: None,
            genealogy: Genealogy::default(),
            forest: Arc::new(forest),
            progress: Progress {
                rng: Rng::new(seed),
                generation: 0,
                evaluations: 0,
                founders: 0,
                redraws_left: REDRAWS,
                drawn: Arc::default(),
            },
            collect_at: 0,
        }
    }

    pub fn workers(&self) -> &Workers {
        &self.scorer.evaluator.workers
    }

    pub fn hooks(&self) -> Result<&dyn Hooks> {
        self.hooks
            .as_deref()
            .ok_or_else(|| invalid!("the algorithm needs hooks, and the run has none"))
    }

    /// The marker that this generation's survivors are selected on.
    pub fn marker(&self) -> Marker {
        let Settings { marker, marker_schedule, .. } = self.settings;
        marker_schedule.map_or(marker, |schedule| schedule.marker(marker, self.progress.generation))
    }

    pub fn view(&self, members: &[Individual]) -> Population {
        Population {
            generation: self.progress.generation,
            members: members.to_vec(),
            forest: self.forest.clone(),
            problem: self.scorer.problem.clone(),
            marker: self.marker(),
        }
    }

    /// Fails unless the problem and the limits allow a tree from outside the run.
    pub fn admit(&self, tree: &Tree) -> Result<()> {
        let (size, depth, limits) = (tree.size(), tree.depth(), self.settings.limits);
        require!(
            size <= limits.max_size as usize,
            "it has {size} nodes, and max_size is {}",
            limits.max_size
        );
        require!(
            depth <= limits.max_depth as usize,
            "it has depth {depth}, and max_depth is {}",
            limits.max_depth
        );
        self.scorer.problem.admit(tree)
    }

    /// Adds a tree from outside the run, if it is allowed.
    pub fn plant(&mut self, tree: &Tree) -> Result<Id> {
        self.admit(tree)?;
        Ok(Arc::make_mut(&mut self.forest).plant(tree))
    }

    pub fn breeder(&mut self) -> Breeder<'_> {
        Breeder {
            problem: &*self.scorer.problem,
            archive: &self.scorer.archive,
            settings: &self.settings,
            hooks: self.hooks.as_deref(),
            grower: &self.grower,
            workers: &self.scorer.evaluator.workers,
            forest: Arc::make_mut(&mut self.forest),
            progress: &mut self.progress,
            genealogy: &mut self.genealogy,
        }
    }

    /// Appends `count` children and copies to `out`. Those that are new trees are unscored.
    pub fn breed(
        &mut self,
        pool: &[Individual],
        count: usize,
        out: &mut Vec<Individual>,
    ) -> Result<()> {
        self.breed_rated(pool, pool, count, out)
    }

    /// Like [`breed`](Self::breed), with parents picked as if the pool were `rated`.
    pub fn breed_rated(
        &mut self,
        pool: &[Individual],
        rated: &[Individual],
        count: usize,
        out: &mut Vec<Individual>,
    ) -> Result<()> {
        if count == 0 {
            return Ok(());
        }
        // Deciding first tells a hook exactly how many parents to pick.
        let (crossings, parents) =
            breeder::crossings(count, self.settings.crossover_probability, &mut self.progress.rng);
        let picker = self.picker(rated, parents)?;
        self.breeder().vary(pool, picker, &crossings, count, out)
    }

    fn picker<'a>(&mut self, pool: &'a [Individual], count: usize) -> Result<Picker<'a>> {
        Ok(match self.settings.parents {
            Parents::Uniform => Picker::Uniform(pool.len()),
            Parents::Tournament => Picker::Tournament(pool, self.settings.tournament_size),
            Parents::DoubleTournament => {
                let pressures = (self.settings.tournament_size, self.settings.parsimony);
                let (sizes, rng) = (self.sizes(pool), &mut self.progress.rng);
                Picker::Listed(double_tournament(pool, &sizes, pressures, count, rng).into_iter())
            }
            Parents::Lexicase => {
                let (errors, sizes) = (self.errors(pool)?, self.sizes(pool));
                let Settings { lexicase_pool, lexicase_epsilon, .. } = self.settings;
                let (rng, workers) = (&mut self.progress.rng, &self.scorer.evaluator.workers);
                let picks = lexicase_parents(
                    &errors,
                    &sizes,
                    count,
                    lexicase_pool,
                    lexicase_epsilon,
                    rng,
                    workers,
                )?;
                Picker::Listed(picks.into_iter())
            }
            Parents::FitnessUniform => {
                Picker::Listed(fitness_uniform(pool, count, &mut self.progress.rng).into_iter())
            }
            Parents::Hook => {
                let seed = self.progress.rng.bits();
                Picker::Listed(self.hooks()?.parents(self.view(pool), count, seed)?.into_iter())
            }
        })
    }

    /// Scores those of `members` that are unscored. Each counts one evaluation, in order.
    pub fn score(&mut self, members: &mut [Individual]) -> Result<()> {
        let is_new = |&place: &usize| members[place].fitness.is_nan();
        let new: Option<Vec<usize>> =
            self.genealogy.is_on().then(|| (0..members.len()).filter(is_new).collect());
        self.scorer.score(&mut self.forest, members, &mut self.progress.evaluations)?;
        new.map_or(Ok(()), |places| self.record(members, &places))
    }

    /// Enters the members at `places`, which are new and scored, in the genealogy.
    pub fn record(&mut self, members: &mut [Individual], places: &[usize]) -> Result<()> {
        self.genealogy.record(members, places, &self.forest, self.marker())?;
        self.follow_best(members);
        Ok(())
    }

    pub fn follow_best(&mut self, members: &[Individual]) {
        if let Some(best) = &self.scorer.best {
            self.genealogy.follow(best, members, &self.forest);
        }
    }

    /// What `members` get wrong, on a new sample if there are many cases.
    pub(super) fn errors(&mut self, members: &[Individual]) -> Result<Behaviours> {
        let seed = self.progress.rng.bits();
        self.scorer.errors(&self.forest, &roots(members).collect::<Vec<_>>(), seed)
    }

    pub(super) fn sizes(&self, members: &[Individual]) -> Vec<u32> {
        roots(members).map(|root| self.forest[root].size).collect()
    }

    /// Now and then, drops the subtrees that no one in `population` uses.
    pub fn collect_garbage(&mut self, population: &mut [Individual]) {
        if self.forest.cells().len() >= self.collect_at {
            let mut roots: Vec<&mut Id> = population
                .iter_mut()
                .map(|member| &mut member.root)
                .chain(&mut self.grower.leaves)
                .collect();
            let former = Arc::make_mut(&mut self.forest).retain(&mut roots);
            self.scorer.retain(&former);
            // A collection costs in proportion to what is alive, so it waits for more than that to
            // die.
            self.collect_at = 2 * former.len() + 20_000;
        }
    }
}
