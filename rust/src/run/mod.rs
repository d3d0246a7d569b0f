//! A run: generations within a budget, their history, checkpoints, and islands.

mod checkpoint;
mod history;
mod islands;
mod migration;
pub mod room;
mod steering;
mod tasks;

use std::sync::Arc;
use std::time::Instant;

pub(crate) use checkpoint::{decoded, encoded};
pub use history::{History, thinned_rows};
pub use islands::{Islands, IslandsState};
pub use migration::Migration;
use serde::{Deserialize, Serialize};
pub use tasks::{Answer, Crew, Executor, perform};

use crate::algorithm::{Best, RunState, Scheme, Settings};
use crate::error::{invalid, require};
use crate::problem::Problem;
use crate::variation::operators;
use crate::{Error, Hooks, Individual, Population, Result, Tree, Workers};

/// After this many generations in a row without an evaluation, nothing more will happen.
const STALL_GENERATIONS: u64 = 1000;

/// When to stop. The counts are totals, checked between generations.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Budget {
    pub max_evaluations: Option<u64>,
    pub max_generations: Option<u64>,
    /// Also checked within a generation.
    #[serde(skip)]
    pub deadline: Option<Instant>,
    pub stop_when_solved: bool,
}

impl Budget {
    /// The count that a run with a whole `generation` has reached, if any.
    fn spent(&self, evaluations: u64, generation: u64) -> Option<Stop> {
        let reached = |limit: Option<u64>, count| limit.is_some_and(|limit| count >= limit);
        if reached(self.max_evaluations, evaluations) {
            return Some(Stop::Evaluations);
        }
        reached(self.max_generations, generation).then_some(Stop::Generations)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Stop {
    Solved,
    Evaluations,
    Generations,
    Time,
    Stalled,
}

pub struct Run {
    pub state: RunState,
    /// What a worker in another process makes the problem from, if it needs more than the host sends.
    pub recipe: Vec<u8>,
    scheme: Scheme,
    /// The user's trees, for the initial population.
    seeds: Vec<Tree>,
    /// Empty until the run starts.
    population: Vec<Individual>,
    history: History,
    /// The evaluations of a generation that was cut short, and will be made again if the run goes
    /// on.
    abandoned: u64,
}

impl AsMut<Run> for Run {
    fn as_mut(&mut self) -> &mut Self {
        self
    }
}

impl Run {
    pub fn new(problem: Arc<dyn Problem>, settings: Settings, scheme: Scheme, seed: u64) -> Self {
        let state = RunState::new(problem, settings, seed);
        Self {
            state,
            recipe: Vec::new(),
            scheme,
            seeds: Vec::new(),
            population: Vec::new(),
            history: History::default(),
            abandoned: 0,
        }
    }

    pub fn with_hooks(mut self, hooks: Arc<dyn Hooks>) -> Self {
        self.state.hooks = Some(hooks);
        self
    }

    /// Gives the first places of the initial population to `trees`.
    pub fn with_initial(mut self, trees: &[Tree]) -> Result<Self> {
        let (size, _) = self.scheme.survival().initial(&self.state.settings);
        require!(
            trees.len() <= size,
            "there are {} initial trees, and room for {size}",
            trees.len()
        );
        room::to_plant(trees)?;
        for (index, tree) in trees.iter().enumerate() {
            self.state.admit(tree).map_err(|error| invalid!("initial tree {index}: {error}"))?;
        }
        self.seeds = trees.to_vec();
        Ok(self)
    }

    pub fn set_workers(&mut self, workers: Workers) {
        self.state.scorer.evaluator.workers = workers;
    }

    /// Runs until the budget says to stop.
    pub fn finish(&mut self, budget: &Budget) -> Result<Stop> {
        Ok(self.advance(budget, |_| false)?.expect("it never pauses"))
    }

    /// Runs until the budget says to stop, or until `pause` holds for the generation just made.
    /// After an error the run stands at its last whole generation, and may go on from there.
    pub fn advance(
        &mut self,
        budget: &Budget,
        mut pause: impl FnMut(&Self) -> bool,
    ) -> Result<Option<Stop>> {
        loop {
            if let Some(stop) = self.reason_to_stop(budget) {
                return Ok(Some(stop));
            }
            match self.step(budget.deadline) {
                Err(Error::Deadline) => {
                    return Ok(Some(self.reason_to_stop(budget).unwrap_or(Stop::Time)));
                }
                outcome => outcome?,
            }
            if pause(self) {
                return Ok(self.reason_to_stop(budget));
            }
        }
    }

    fn reason_to_stop(&self, budget: &Budget) -> Option<Stop> {
        let (best, progress) = (self.best()?, &self.state.progress);
        if budget.stop_when_solved && best.solved_at.is_some() {
            return Some(Stop::Solved);
        }
        let spent = budget.spent(progress.evaluations, progress.generation);
        let is_stalled = self.history.is_idle_for(STALL_GENERATIONS as usize);
        spent.filter(|_| !self.population.is_empty()).or(is_stalled.then_some(Stop::Stalled))
    }

    /// Makes one generation, or leaves everything but the best tree as it was.
    fn step(&mut self, deadline: Option<Instant>) -> Result<()> {
        let (mut scheme, is_first) = (self.scheme.clone(), self.population.is_empty());
        let generation = self.generation() + u64::from(!is_first);
        self.population = self.whole_or_nothing(generation, |run| {
            if is_first {
                return run.first_generation(deadline);
            }
            run.state.scorer.evaluator.workers.set_deadline(deadline);
            run.state.workers().check()?;
            scheme.survival().advance(&run.population, &mut run.state)
        })?;
        (self.scheme, self.state.progress.generation) = (scheme, generation);
        self.history.record(&self.population, &self.state);
        self.state.collect_garbage(&mut self.population);
        Ok(())
    }

    /// The members that `make` gives this generation. If it fails, its work is rolled back.
    fn whole_or_nothing(
        &mut self,
        generation: u64,
        make: impl FnOnce(&mut Self) -> Result<Vec<Individual>>,
    ) -> Result<Vec<Individual>> {
        let (progress, bookmark) =
            (self.state.progress.clone(), self.state.genealogy.begin(generation));
        self.state.scorer.archive.begin();
        self.abandoned = 0;
        let members = make(self).inspect_err(|_| {
            self.abandoned = self.state.progress.evaluations - progress.evaluations;
            self.state.progress = progress;
            self.state.genealogy.roll_back(bookmark);
        })?;
        self.state.scorer.archive.commit();
        Ok(members)
    }

    fn first_generation(&mut self, deadline: Option<Instant>) -> Result<Vec<Individual>> {
        let (size, age) = self.scheme.survival().initial(&self.state.settings);
        operators(&*self.state.scorer.problem, &self.state.settings)?;
        let mut members = self.given(&self.seeds.clone(), age)?;
        // The first batch ignores the deadline, so that there is always a best tree.
        self.state.scorer.evaluator.workers.set_deadline(None);
        members.extend(self.state.breeder().ramped(size - members.len(), age)?);
        // On a slow problem the batches start small, so that the deadline is not far overrun.
        let mut end = if self.state.scorer.problem.is_slow() { 1 } else { size };
        self.state.score(&mut members[..end])?;
        self.state.scorer.evaluator.workers.set_deadline(deadline);
        while end < size {
            end = size.min(end + end.div_ceil(2));
            self.state.score(&mut members[..end])?;
        }
        Ok(members)
    }

    /// `None` until a tree has been scored.
    pub fn best(&self) -> Option<&Best> {
        self.state.scorer.best.as_ref()
    }

    pub fn generation(&self) -> u64 {
        self.state.progress.generation
    }

    pub fn evaluations(&self) -> u64 {
        self.state.progress.evaluations + self.abandoned
    }

    pub fn population(&self) -> Population {
        self.state.view(&self.population)
    }

    pub fn scheme(&self) -> &Scheme {
        &self.scheme
    }

    pub fn history(&self) -> &History {
        &self.history
    }
}
