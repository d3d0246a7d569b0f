//! A fit's budget, and its account of the stages that spend it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::config::Config;
use super::dataset::Dataset;
use super::finishing::{Finished, finish};
use super::journal::Journal;
use super::levels::LevelTable;
use super::sampling::Subset;
use crate::algorithm::{Archive, Scheme, Settings};
use crate::error::require;
use crate::run::{Crew, Executor, History, Islands};
use crate::{Error, Hooks, Result, Rng, Tree, Workers};

/// What the user chose.
#[derive(Clone)]
pub struct Options {
    /// No formula will have more nodes.
    pub max_size: usize,
    /// For the whole fit.
    pub budget: Allowance,
    pub algorithm: (Settings, Scheme),
    pub hooks: Option<Arc<dyn Hooks>>,
    /// Formulas to start from.
    pub initial: Vec<Tree>,
    pub seed: u64,
    pub islands: usize,
    /// The population of each of several islands, if not the algorithm's.
    pub island_size: Option<usize>,
    /// Where islands and restarts run, if not on this process's threads.
    pub executor: Option<Arc<dyn Executor>>,
    pub earlier: Earlier,
}

/// The fit that a warm start continues.
#[derive(Clone, Default)]
pub struct Earlier {
    /// Those of each member of its front in turn.
    pub formulas: Vec<Tree>,
    /// Those of each member.
    pub tables: Vec<Vec<LevelTable>>,
    /// They move the seed on, so that nothing is searched twice.
    pub evaluations: u64,
}

impl Options {
    /// With the config's algorithm, the seed 0 and no limit on time.
    pub fn new(config: &Config, max_size: usize, evaluations: u64) -> Self {
        let budget = Allowance { evaluations: Some(evaluations), seconds: None };
        Self {
            max_size,
            budget,
            algorithm: config.algorithm(),
            hooks: None,
            initial: Vec::new(),
            seed: 0,
            islands: config.islands.count,
            island_size: Some(config.islands.population_size),
            executor: None,
            earlier: Earlier::default(),
        }
    }
}

/// Where a fit or a part of it ends: at a count of evaluations or a time, whichever is first.
#[derive(Clone, Copy)]
pub struct Allowance {
    pub evaluations: Option<u64>,
    pub seconds: Option<f64>,
}

/// Whoever follows a fit.
pub trait Observer {
    /// Whether it needs every generation. The fit's result is the same, but islands then wait for
    /// each other after each, and restarts take turns.
    fn follows_generations(&self) -> bool {
        false
    }

    /// Follows each generation, if it needs them.
    fn generation(&mut self, _islands: &Islands) -> Result<()> {
        Ok(())
    }

    /// Ends each stage whose generations it could follow.
    fn stage(&mut self, _history: &History) -> Result<()> {
        Ok(())
    }

    /// Gets a stage's best formulas now and then, and the evaluations of the whole fit so far.
    fn progress(&mut self, _data: &Dataset, _archive: &Archive, _evaluations: u64) -> Result<()> {
        Ok(())
    }

    /// Keeps the bytes of the fit's [`Journal`], if it has one.
    fn save(&mut self, _journal: &[u8]) -> Result<()> {
        Ok(())
    }

    /// Whether this error asks the fit to finish what it has, and not to fail.
    fn is_interruption(&self, _error: &Error) -> bool {
        false
    }
}

impl Observer for () {}

/// One fit: its options, and what it has spent.
pub struct Fit<'a> {
    pub(super) options: Options,
    pub(super) workers: Workers,
    pub(super) observer: &'a mut dyn Observer,
    pub(super) journal: Option<Journal>,
    started: Instant,
    pub(super) stages: u64,
    /// How many effects have been named.
    pub(super) effects: usize,
    /// The rows on which an earlier stage's formula failed, the latest first.
    pub(super) failed_rows: Vec<usize>,
    /// What every stage has found, in the user's units.
    pub(super) formulas: Vec<Tree>,
    pub evaluations: u64,
    /// If so, no more is evolved, but what there is can still be finished.
    pub is_interrupted: bool,
}

/// What a stage found.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Outcome {
    /// In the user's units, from the smallest up. Each beats all before it, in loss or in score.
    pub trees: Vec<Tree>,
    /// The starting points that are power laws. Without its offset, one may beat all of `trees`.
    pub power_laws: Vec<Tree>,
    /// The one with the best score.
    pub best: Option<Tree>,
    /// On the sample alone, until [`Fit::validate`] has tried the other rows.
    pub is_exact: bool,
    pub sample: Vec<usize>,
}

impl Outcome {
    /// Whether a stage on `data` could have found it.
    pub fn suits(&self, data: &Dataset) -> bool {
        let mut trees = self.trees.iter().chain(&self.power_laws).chain(&self.best);
        trees.all(|tree| data.admit(tree).is_ok())
            && self.sample.iter().all(|&row| row < data.target.len())
    }
}

impl<'a> Fit<'a> {
    /// Its time counts from `started`.
    pub fn new(
        options: Options,
        workers: Workers,
        observer: &'a mut dyn Observer,
        started: Instant,
    ) -> Self {
        let failed_rows = Vec::new();
        Self {
            options,
            workers,
            observer,
            journal: None,
            started,
            stages: 0,
            effects: 0,
            failed_rows,
            formulas: Vec::new(),
            evaluations: 0,
            is_interrupted: false,
        }
    }

    /// Keeps a journal, and goes on from where that ends.
    pub fn with_journal(mut self, journal: Option<Journal>) -> Self {
        let spent = journal.as_ref().map(Journal::time_spent).unwrap_or_default();
        self.started = self.started.checked_sub(spent).unwrap_or(self.started);
        Self { journal, ..self }
    }

    fn seconds(&self) -> f64 {
        let now = self.started.elapsed().as_secs_f64();
        let journal = self.journal.as_ref().filter(|_| self.options.budget.seconds.is_some());
        journal.map_or(now, |journal| journal.reading(now))
    }

    /// A share of the way from here to `end`, less `spared` seconds or up to half of its time.
    pub(super) fn share(&self, share: f64, end: Allowance, spared: f64) -> Allowance {
        let (spent, now) = (self.evaluations, self.seconds());
        Allowance {
            evaluations: end
                .evaluations
                .map(|end| spent + (share * end.saturating_sub(spent) as f64) as u64),
            seconds: end.seconds.map(|end| {
                let allotted = share * (end - now).max(0.0);
                now + (allotted - spared).max(allotted / 2.0)
            }),
        }
    }

    /// `end`, or sooner after so many more evaluations.
    pub(super) fn at_most(&self, evaluations: u64, end: Allowance) -> Allowance {
        let most = self.evaluations + evaluations;
        Allowance { evaluations: Some(end.evaluations.map_or(most, |end| end.min(most))), ..end }
    }

    pub(super) fn deadline(&self, until: Allowance) -> Option<Instant> {
        self.started.checked_add(Duration::try_from_secs_f64(until.seconds?).ok()?)
    }

    pub(super) fn has_room(&self, until: Allowance, evaluations: u64) -> bool {
        until.evaluations.is_none_or(|end| self.evaluations + evaluations <= end)
            && self.has_time(until)
    }

    pub(super) fn has_time(&self, until: Allowance) -> bool {
        !self.is_interrupted && until.seconds.is_none_or(|end| self.seconds() < end)
    }

    /// `None` after an interruption, which is noted.
    pub(super) fn unless_interrupted<T>(&mut self, outcome: Result<T>) -> Result<Option<T>> {
        match outcome {
            Err(error) if self.observer.is_interruption(&error) => {
                self.is_interrupted = true;
                // What follows is hurried, and no part of the fit that will be resumed.
                self.close_journal(None).map(|()| None)
            }
            outcome => outcome.map(Some),
        }
    }

    /// Fails unless each of the user's starting formulas can be fitted as it is.
    pub(super) fn check_initial(&self, data: &Dataset) -> Result<()> {
        let max_size = self.options.max_size;
        for tree in &self.options.initial {
            let size = tree.size();
            require!(
                size <= max_size,
                "a starting formula has {size} nodes, and max_size is {max_size}"
            );
            data.admit(tree)?;
            let is_finite = data.losses([tree])?[0].is_finite();
            require!(is_finite, "the starting formula {tree} is not finite on every row");
        }
        Ok(())
    }

    /// Notes a few rows outside the sample on which the best formula is undefined, or far worse
    /// than on any inside it. Returns whether there are none.
    pub(super) fn validate(&mut self, data: &Dataset, outcome: &mut Outcome) -> Result<bool> {
        let is_sampled = outcome.sample.len() < data.rows.len();
        let Some(tree) = outcome.best.as_ref().filter(|_| is_sampled) else { return Ok(true) };
        let (config, mut outputs) = (&data.config.sampling, vec![0.0; data.target.len()]);
        data.model.outputs(data, tree, &mut outputs)?;
        let error = |row: usize| data.likelihood.error(outputs[row], data.target[row]);
        let rounding = 1e-9 * data.target_scaling.scale;
        let usual = outcome.sample.iter().map(|&row| error(row)).fold(rounding, f64::max);
        let mut rows: Vec<_> = data
            .rows
            .iter()
            .copied()
            .filter(|&row| error(row) > config.failure_ratio * usual)
            .collect();
        rows.sort_by(|&a, &b| error(b).total_cmp(&error(a)));
        outcome.is_exact &= rows.is_empty();
        self.failed_rows.splice(..0, rows.iter().copied().take(config.failures_kept));
        Ok(rows.is_empty())
    }

    /// Where so many runs are advanced. One alone would gain nothing from a journey.
    pub(super) fn crew(&self, runs: usize) -> Crew {
        let (settings, scheme) = &self.options.algorithm;
        Crew {
            workers: self.workers.clone(),
            executor: self.options.executor.clone().filter(|_| runs > 1),
            calls_host: scheme.has_hooks(settings),
        }
    }

    fn count(&mut self, evaluations: u64, outcome: &Outcome) {
        self.evaluations = self.evaluations.saturating_add(evaluations);
        self.stages += 1;
        self.formulas.extend_from_slice(&outcome.trees);
    }

    /// Takes note of a stage that has ended.
    pub(super) fn record(&mut self, evaluations: u64, outcome: &Outcome) -> Result<()> {
        self.count(evaluations, outcome);
        self.journal.iter_mut().for_each(|journal| journal.record(evaluations, outcome));
        self.save_if_due(None)
    }

    /// What the next stage found before the checkpoint, if it had ended.
    pub(super) fn replay(&mut self, data: &Dataset) -> Option<Outcome> {
        let (evaluations, outcome) = self.journal.as_mut()?.replay(data)?;
        self.count(evaluations, &outcome);
        Some(outcome)
    }

    fn save(&mut self, journal: &mut Journal, islands: Option<&Islands>) -> Result<()> {
        let seconds = self.started.elapsed().as_secs_f64();
        journal.save(seconds, || islands.map(Islands::state), |bytes| self.observer.save(bytes))
    }

    pub(super) fn save_if_due(&mut self, islands: Option<&Islands>) -> Result<()> {
        let Some(mut journal) = self.journal.take_if(|journal| journal.is_due()) else {
            return Ok(());
        };
        let saved = self.save(&mut journal, islands);
        self.journal = Some(journal);
        saved
    }

    /// Saves the journal for the last time, with the islands of any stage that was cut short.
    pub fn close_journal(&mut self, islands: Option<&Islands>) -> Result<()> {
        self.journal.take().map_or(Ok(()), |mut journal| self.save(&mut journal, islands))
    }

    /// The rows for the last fit of the constants, in one of several searches.
    pub(super) fn final_rows(&self, data: &Dataset, searches: usize) -> usize {
        let config = &data.config.finishing;
        let seconds = self.options.budget.seconds.unwrap_or(f64::INFINITY) / searches as f64;
        let rows = ((config.rows_per_second * seconds) as usize).min(config.most_rows);
        rows.max(data.config.search.rows)
    }

    /// About how long it will take to finish on `rows` rows.
    pub(super) fn finishing_seconds(data: &Dataset, rows: usize) -> f64 {
        let ([fixed, per_fitted, per_row], all) = (data.config.finishing.seconds, data.rows.len());
        fixed + per_fitted * rows.min(all) as f64 + per_row * all as f64
    }

    /// [`finish`], which an interruption only hurries.
    pub(super) fn finish(
        &mut self,
        data: &Dataset,
        trees: &[Tree],
        rows: usize,
    ) -> Result<Vec<Option<Finished>>> {
        let attempt = |fit: &Self| {
            finish(data, trees, &fit.final_subset(data, rows), fit.options.max_size, &fit.workers)
        };
        let finished = attempt(self);
        self.unless_interrupted(finished)?.map_or_else(|| attempt(self), Ok)
    }

    /// It has fewer than `rows` after an interruption.
    pub(super) fn final_subset(&self, data: &Dataset, rows: usize) -> Subset {
        let rows = if self.is_interrupted { data.config.search.rows } else { rows };
        Subset::new(data, rows, &data.rare_rows.extremes, &mut Rng::for_data(!self.options.seed))
    }
}
