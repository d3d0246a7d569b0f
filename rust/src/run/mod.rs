//! A run: generations within a budget, their history, and checkpoints.

mod checkpoint;
mod history;
pub mod room;

use std::sync::Arc;
use std::time::Instant;

pub use history::{History, thinned_rows};

use crate::algorithm::{Best, RunState, Scheme, Settings};
use crate::error::{invalid, require};
use crate::problem::Problem;
use crate::variation::operators;
use crate::{Error, Hooks, Individual, Population, Result, Tree, Workers};

/// After this many generations in a row without an evaluation, nothing more will happen.
const STALL_GENERATIONS: u64 = 1000;

/// When to stop. The counts are totals, checked between generations.
#[derive(Clone, Copy, Debug, Default)]
pub struct Budget {
    pub max_evaluations: Option<u64>,
    pub max_generations: Option<u64>,
    /// Also checked within a generation.
    pub deadline: Option<Instant>,
    pub stop_when_solved: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    Solved,
    Evaluations,
    Generations,
    Time,
    Stalled,
}

pub struct Run {
    pub state: RunState,
    scheme: Scheme,
    /// The user's trees, until the run starts.
    seeds: Vec<Individual>,
    /// Empty until the run starts.
    population: Vec<Individual>,
    history: History,
    /// The evaluations of a generation that was cut short, and will be made again if the run goes
    /// on.
    abandoned: u64,
}

impl Run {
    pub fn new(problem: Arc<dyn Problem>, settings: Settings, scheme: Scheme, seed: u64) -> Self {
        let state = RunState::new(problem, settings, seed);
        Self {
            state,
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
        let (size, age) = self.scheme.survival().initial(&self.state.settings);
        require!(
            trees.len() <= size,
            "there are {} initial trees, and room for {size}",
            trees.len()
        );
        room::to_plant(trees)?;
        for (index, tree) in trees.iter().enumerate() {
            let root = self
                .state
                .plant(tree)
                .map_err(|error| invalid!("initial tree {index}: {error}"))?;
            self.seeds.push(Individual::unscored(root, age, index as u32));
        }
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
        mut pause: impl FnMut(u64) -> bool,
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
            if pause(self.generation()) {
                return Ok(self.reason_to_stop(budget));
            }
        }
    }

    fn reason_to_stop(&self, budget: &Budget) -> Option<Stop> {
        let (best, progress) = (self.best()?, &self.state.progress);
        let has_started = !self.population.is_empty();
        let reached =
            |limit: Option<u64>, count| has_started && limit.is_some_and(|limit| count >= limit);
        let reasons = [
            (Stop::Solved, budget.stop_when_solved && best.solved_at.is_some()),
            (Stop::Evaluations, reached(budget.max_evaluations, progress.evaluations)),
            (Stop::Generations, reached(budget.max_generations, progress.generation)),
            (Stop::Stalled, self.history.is_idle_for(STALL_GENERATIONS as usize)),
        ];
        reasons.into_iter().find_map(|(stop, holds)| holds.then_some(stop))
    }

    /// Makes one generation, or leaves everything but the best tree as it was.
    fn step(&mut self, deadline: Option<Instant>) -> Result<()> {
        let (progress, mut scheme) = (self.state.progress.clone(), self.scheme.clone());
        let is_first = self.population.is_empty();
        let outcome = if is_first {
            self.first_generation(deadline)
        } else {
            self.state.scorer.evaluator.workers.set_deadline(deadline);
            self.state
                .workers()
                .check()
                .and_then(|()| scheme.survival().advance(&self.population, &mut self.state))
        };
        self.abandoned = 0;
        self.population = outcome.inspect_err(|_| {
            self.abandoned = self.state.progress.evaluations - progress.evaluations;
            self.state.progress = progress;
        })?;
        self.scheme = scheme;
        self.state.progress.generation += u64::from(!is_first);
        self.history.record(&self.population, &self.state);
        self.state.collect_garbage(&mut self.population);
        Ok(())
    }

    fn first_generation(&mut self, deadline: Option<Instant>) -> Result<Vec<Individual>> {
        let (size, age) = self.scheme.survival().initial(&self.state.settings);
        operators(&*self.state.scorer.problem, &self.state.settings)?;
        let mut members = self.seeds.clone();
        self.state.progress.founders = members.len() as u32;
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
