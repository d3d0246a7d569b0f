//! The island model: runs on one problem that keep step, and exchange trees now and then.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::checkpoint::{Checkpoint, decoded, encoded};
use super::{Budget, Crew, History, Migration, Run, Stop, room};
use crate::algorithm::{Archive, Best, Births, Genealogy};
use crate::error::require;
use crate::problem::Problem;
use crate::{Forest, Hooks, Individual, Population, Result, Rng, Tree};

/// A run pauses for its host to take so many births, which keeps them within the cache.
const BIRTHS_AT_A_TIME: usize = 30_000;

/// It counts as one run, whose generation is that of every island. One island is just its run.
pub struct Islands {
    runs: Vec<Run>,
    migration: Migration,
    next_migration: u64,
    /// Of several islands, as far as all have come.
    history: History,
    /// The most evaluations that a generation has taken.
    largest_generation: u64,
}

/// Checkpoints store it.
#[derive(Clone, Serialize, Deserialize)]
pub struct IslandsState {
    islands: Vec<Checkpoint>,
    next_migration: u64,
}

impl IslandsState {
    pub fn trees(&self) -> impl Iterator<Item = &Tree> {
        self.islands.iter().flat_map(Checkpoint::trees)
    }
}

impl Islands {
    /// `run` makes an island from its own seed. The first has `seed`.
    pub fn new(
        count: usize,
        migration: Migration,
        seed: u64,
        run: impl FnMut(u64) -> Result<Run>,
    ) -> Result<Self> {
        require!(count > 0, "there must be at least one island");
        let mut rng = Rng::for_data(seed.rotate_left(32) ^ 1);
        let seeds = (0..count).map(|index| if index == 0 { seed } else { rng.bits() });
        let runs: Vec<Run> = seeds.map(run).collect::<Result<_>>()?;
        if count > 1 {
            room::for_islands(count, runs[0].state.settings.population_size)?;
        }
        Ok(Self {
            runs,
            next_migration: migration.after(0),
            migration,
            history: History::default(),
            largest_generation: 0,
        })
    }

    /// Records every tree from the start on, and if it `keeps_trees` more than their figures.
    pub fn with_genealogy(mut self, keeps_trees: bool) -> Self {
        let count = self.runs.len() as u32;
        for (run, index) in self.runs.iter_mut().zip(0..) {
            run.state.genealogy = Genealogy::new(index, count, keeps_trees);
        }
        self
    }

    /// Hands over the births of the generations that every island has made, if they are many or
    /// `all` are wanted.
    pub fn take_births(&mut self, all: bool) -> Option<Births> {
        let waiting: usize = self.runs.iter().map(|run| run.state.genealogy.waiting()).sum();
        let end = self.history().evaluations.len();
        let parts = self.runs.iter_mut().map(|run| run.state.genealogy.take(end));
        let births =
            (all || waiting >= BIRTHS_AT_A_TIME).then(|| Births::merged(parts.collect()))?;
        (!births.rows.is_empty()).then_some(births)
    }

    /// The best tree's id in the genealogy, if it was made in a whole generation.
    pub fn best_id(&self) -> Option<u32> {
        let best = self.best()?.tree;
        let mut known = self.counted_runs().iter().filter_map(|run| run.state.genealogy.best());
        known.find(|(_, tree)| *tree == best).map(|&(id, _)| id)
    }

    /// See [`Run::insert`].
    pub fn insert(&mut self, crew: &Crew, island: usize, trees: &[Tree]) -> Result<()> {
        let last = self.runs.len() - 1;
        require!(island <= last, "island must be at most {last}, not {island}");
        self.runs[island].set_workers(crew.workers.clone());
        self.runs[island].insert(trees)?;
        self.amend_history();
        Ok(())
    }

    /// Scores every member on `problem`, which with `hooks` becomes the run's own.
    pub fn rescore(
        &mut self,
        crew: &Crew,
        problem: &Arc<dyn Problem>,
        hooks: &Arc<dyn Hooks>,
    ) -> Result<()> {
        let rescored = self.runs.iter_mut().map(|run| {
            run.set_workers(crew.workers.clone());
            run.rescored(problem)
        });
        let rescored: Vec<_> = rescored.collect::<Result<_>>()?;
        for (run, scores) in self.runs.iter_mut().zip(rescored) {
            run.take_scores(scores);
            run.state.hooks = Some(hooks.clone());
        }
        self.amend_history();
        Ok(())
    }

    fn amend_history(&mut self) {
        if self.runs.len() > 1 {
            self.history.drop_last();
            self.catch_up();
        }
    }

    pub fn runs(&self) -> &[Run] {
        &self.runs
    }

    /// As [`Run::advance`], with a pause at generation `pause_at` and whenever `pause()` holds.
    /// Several islands ask that only between tasks. No pause changes what they evolve.
    pub fn advance(
        &mut self,
        crew: &Crew,
        budget: &Budget,
        pause_at: Option<u64>,
        mut pause: impl FnMut() -> bool,
    ) -> Result<Option<Stop>> {
        let mut pause = |generation| pause_at.is_some_and(|at| generation >= at) || pause();
        if let [run] = &mut self.runs[..] {
            run.set_workers(crew.workers.clone());
            return run.advance(budget, |run| {
                pause(run.generation()) || run.state.genealogy.waiting() >= BIRTHS_AT_A_TIME
            });
        }
        loop {
            if let Some(stop) = self.reason_to_stop(budget) {
                return Ok(Some(stop));
            }
            if self.history.evaluations.len() as u64 > self.next_migration {
                self.migration.exchange(&mut self.runs)?;
                self.next_migration = self.migration.after(self.next_migration);
            }
            let end = self.epoch_end(budget).min(pause_at.unwrap_or(u64::MAX));
            let epoch = Budget { max_evaluations: None, max_generations: Some(end), ..*budget };
            let mut cut = None;
            let note = |_, stop| {
                cut = cut.or(matches!(stop, Stop::Time | Stop::Stalled).then_some(stop));
                Ok(true)
            };
            let runs = self.runs.iter_mut().collect();
            let outcome = crew.advance(runs, |run, _| Ok(run), (&epoch, false), note);
            self.catch_up();
            outcome?;
            if cut.is_some() || pause(end) {
                return Ok(self.reason_to_stop(budget).or(cut));
            }
        }
    }

    /// Any but the deadline.
    pub fn reason_to_stop(&self, budget: &Budget) -> Option<Stop> {
        if let [run] = &self.runs[..] {
            return run.reason_to_stop(budget);
        }
        if budget.stop_when_solved && self.first_solution().is_some() {
            return Some(Stop::Solved);
        }
        let evaluations = &self.history.evaluations;
        budget.spent(*evaluations.last()?, evaluations.len() as u64 - 1)
    }

    /// How far the islands can go before they must be synchronised.
    fn epoch_end(&self, budget: &Budget) -> u64 {
        let rows = self.history.evaluations.len() as u64;
        let end = self.next_migration.min(budget.max_generations.unwrap_or(u64::MAX));
        let Some(most) = budget.max_evaluations else { return end };
        // None may pass the generation in which they spend the budget together. What one costs
        // shows only after the initial one.
        let members = (self.runs.len() * self.runs[0].state.settings.population_size) as u64;
        let left = most.saturating_sub(self.history.evaluations.last().copied().unwrap_or(0));
        let sure = if rows > 1 { left / (2 * self.largest_generation.max(members)) } else { 0 };
        end.min(rows.saturating_add(sure))
    }

    /// Adds the generations that every island has now made to the history.
    fn catch_up(&mut self) {
        let parts: Vec<_> = self.runs.iter().map(Run::history).collect();
        let rows = parts.iter().map(|part| part.evaluations.len()).min().unwrap_or(0);
        for row in self.history.evaluations.len()..rows {
            let before = self.history.evaluations.last().copied().unwrap_or(0);
            self.history.record_all(&parts, row);
            let cost = self.history.evaluations[row].saturating_sub(before);
            self.largest_generation = self.largest_generation.max(cost);
        }
    }

    /// Its generation and its island. Within a generation, the islands count as made in turn.
    fn first_solution(&self) -> Option<(usize, usize)> {
        let solution = |(index, run): (usize, &Run)| {
            let at = run.best()?.solved_at?;
            Some((run.history().evaluations.partition_point(|&count| count < at), index))
        };
        self.runs.iter().enumerate().filter_map(solution).min()
    }

    /// Those whose findings count. After a solution, how far the others got depends on the pauses.
    fn counted_runs(&self) -> &[Run] {
        match self.first_solution() {
            Some((row, at)) if row + 1 >= self.history().evaluations.len() => &self.runs[at..=at],
            _ => &self.runs,
        }
    }

    /// `None` until a tree has been scored.
    pub fn best(&self) -> Option<Best> {
        let bests = self.counted_runs().iter().filter_map(Run::best);
        let best =
            bests.min_by(|a, b| b.fitness.total_cmp(&a.fitness).then(a.cost().cmp(&b.cost())))?;
        let solved_at = self.first_solution().map(|(row, solver)| {
            let before = |(index, run): (usize, &Run)| match run.best() {
                Some(best) if index == solver => best.solved_at,
                _ => {
                    let rows = row + usize::from(index < solver);
                    run.history().evaluations.iter().take(rows).next_back().copied()
                }
            };
            self.runs.iter().enumerate().filter_map(before).sum()
        });
        Some(Best::new(best.tree.clone(), best.fitness, solved_at))
    }

    /// The best optimised tree of each size.
    pub fn archive(&self) -> Archive {
        Archive::pooled(self.counted_runs().iter().map(|run| &run.state.scorer.archive))
    }

    pub fn evaluations(&self) -> u64 {
        match self.history.evaluations.last() {
            Some(&together) if self.counted_runs().len() == 1 => together,
            _ => self.runs.iter().map(Run::evaluations).sum(),
        }
    }

    pub fn history(&self) -> &History {
        if let [run] = &self.runs[..] { run.history() } else { &self.history }
    }

    /// The members of one island after another.
    pub fn population(&self) -> Result<Population> {
        let (first, count) = (self.runs[0].population(), self.runs.len() as u32);
        if count == 1 {
            return Ok(first);
        }
        let (mut forest, mut members) = (Forest::default(), Vec::new());
        for (run, index) in self.runs.iter().zip(0..) {
            let own = run.population();
            room::to_flatten(&own.forest, &own.roots(), 4 * count as usize)?;
            members.extend(own.members.iter().map(|member| Individual {
                root: forest.plant(&own.forest.tree(member.root)),
                founder: member.founder.wrapping_mul(count).wrapping_add(index),
                ..*member
            }));
        }
        let generation = self.history.evaluations.len().saturating_sub(1) as u64;
        Ok(Population { generation, members, forest: Arc::new(forest), ..first })
    }

    pub fn state(&self) -> Result<IslandsState> {
        let islands = self.runs.iter().map(Run::checkpoint).collect::<Result<_>>()?;
        Ok(IslandsState { islands, next_migration: self.next_migration })
    }

    /// Puts new islands where others with the same problem, algorithm and seed were.
    pub fn adopt(&mut self, state: IslandsState) -> Result<()> {
        require!(state.islands.len() == self.runs.len(), "it has another number of islands");
        for (run, saved) in self.runs.iter_mut().zip(state.islands) {
            run.adopt(saved)?;
        }
        if self.runs.len() > 1 {
            self.next_migration = state.next_migration;
            let is_due_later = |run: &Run| run.generation() <= self.next_migration;
            require!(self.runs.iter().all(is_due_later), "its parts do not agree");
            self.catch_up();
        }
        Ok(())
    }

    pub fn save(&self) -> Result<Vec<u8>> {
        if let [run] = &self.runs[..] { run.save() } else { Ok(encoded(&self.state()?)) }
    }

    pub fn restore(&mut self, bytes: &[u8]) -> Result<()> {
        if let [run] = &mut self.runs[..] {
            run.restore(bytes)
        } else {
            self.adopt(decoded(bytes)?)
        }
    }
}
