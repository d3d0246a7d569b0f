//! A fit's budget, and the runs of the algorithm that it is spent on.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::config::{Config, Stage};
use super::dataset::Dataset;
use super::finishing::{Finished, finish};
use super::front::improving;
use super::prior::is_power_law;
use super::sampling::Subset;
use super::search::Search;
use crate::algorithm::{Scheme, Settings};
use crate::error::require;
use crate::run::{Budget, Run};
use crate::variation::Limits;
use crate::{Error, Hooks, Result, Rng, Tree, Workers};

/// What the user chose.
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
    /// Follows each generation, given the evaluations of the whole fit so far.
    fn generation(&mut self, _run: &Run, _data: &Dataset, _evaluations: u64) -> Result<()> {
        Ok(())
    }

    /// Follows each stage.
    fn stage(&mut self, _run: &Run) -> Result<()> {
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
    observer: &'a mut dyn Observer,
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
pub(super) struct Outcome {
    /// In the user's units, from the smallest up. Each beats all before it, in loss or in score.
    pub trees: Vec<Tree>,
    /// The starting points that are power laws. Without its offset, one may beat all of `trees`.
    pub power_laws: Vec<Tree>,
    /// The one with the best score.
    pub best: Option<Tree>,
    /// On the sample alone, until [`Fit::validate`] has tried the other rows.
    pub is_exact: bool,
    sample: Vec<usize>,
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
            started,
            stages: 0,
            effects: 0,
            failed_rows,
            formulas: Vec::new(),
            evaluations: 0,
            is_interrupted: false,
        }
    }

    fn seconds(&self) -> f64 {
        self.started.elapsed().as_secs_f64()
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
    fn unless_interrupted<T>(&mut self, outcome: Result<T>) -> Result<Option<T>> {
        match outcome {
            Err(error) if self.observer.is_interruption(&error) => {
                self.is_interrupted = true;
                Ok(None)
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

    /// One run of the algorithm from `seeds`, for formulas of at most `size` nodes.
    pub(super) fn stage(
        &mut self,
        data: &Dataset,
        (stage, size): (Stage, usize),
        seeds: &[Tree],
        until: Allowance,
    ) -> Result<Outcome> {
        let (config, seed) = (&data.config, self.options.seed.wrapping_add(self.stages << 40));
        let size = self.options.max_size.min(size);
        // The search counts an offset, which may round to nothing. That matters when size is tight.
        let size = size + if size < config.schedule.restart_sizes[0] { 2 } else { 0 };
        let search = Arc::new(Search::new(data, stage, size, &self.failed_rows, seed)?);
        let deadline = self.deadline(until);
        let points = search.starting_points(seeds, deadline)?;

        let (mut settings, mut scheme) = self.options.algorithm.clone();
        let room = (config.evolution.child_size * size as f64) as u32 + 2;
        settings.limits = Limits { max_depth: room, max_size: room };
        let seeded = (config.evolution.seeded_share * settings.population_size as f64) as usize;
        let seeded = seeded.max(1).min(scheme.survival().initial(&settings).0);
        let trees = points.iter().map(|point| point.tree.clone());
        let trees: Vec<_> =
            trees.filter(|tree| tree.size() <= room as usize).take(seeded).collect();
        let mut run = Run::new(search.clone(), settings, scheme, seed).with_initial(&trees)?;
        run.state.hooks = self.options.hooks.clone();
        run.set_workers(self.workers.clone());
        let starts: Vec<_> = points.into_iter().filter_map(|point| point.elite).collect();
        starts.iter().for_each(|elite| run.state.scorer.archive.offer(elite.clone(), 0));
        if !self.is_interrupted {
            let max_evaluations =
                until.evaluations.map(|end| end.saturating_sub(self.evaluations).max(1));
            let budget =
                Budget { max_evaluations, max_generations: None, deadline, stop_when_solved: true };
            let ended = self.evolve(&mut run, data, &budget);
            self.unless_interrupted(ended)?;
            (self.evaluations, self.stages) =
                (self.evaluations + run.evaluations(), self.stages + 1);
            let noted = self.observer.stage(&run);
            self.unless_interrupted(noted)?;
        }

        let archive = &run.state.scorer.archive;
        let in_user_units = |tree| data.algebra.tree(&data.to_user(data.algebra.read(tree)));
        let front = improving(archive.elites(), |elite| {
            [data.likelihood.worsened(elite.loss, elite.doubts), elite.score]
        });
        let best = archive.elites().min_by(|a, b| a.score.total_cmp(&b.score));
        let trees: Vec<_> = front.filter_map(|elite| in_user_units(&elite.tree)).collect();
        self.formulas.extend_from_slice(&trees);
        let is_power_law = |tree: &&Tree| is_power_law(&data.algebra.read(tree));
        Ok(Outcome {
            trees,
            power_laws: starts
                .iter()
                .map(|elite| &elite.tree)
                .filter(is_power_law)
                .filter_map(in_user_units)
                .collect(),
            best: best.and_then(|elite| in_user_units(&elite.tree)),
            is_exact: archive.has_exact(),
            sample: search.double.rows.clone(),
        })
    }

    fn evolve(&mut self, run: &mut Run, data: &Dataset, budget: &Budget) -> Result<()> {
        loop {
            let before = run.history().evaluations.len();
            let stop = run.advance(budget, |_| true)?;
            if run.history().evaluations.len() > before {
                self.observer.generation(run, data, self.evaluations + run.evaluations())?;
            }
            if stop.is_some() {
                return Ok(());
            }
        }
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
        let finished = finish(
            data,
            trees,
            &self.final_subset(data, rows),
            self.options.max_size,
            &self.workers,
        );
        match self.unless_interrupted(finished)? {
            Some(finished) => Ok(finished),
            None => finish(
                data,
                trees,
                &self.final_subset(data, rows),
                self.options.max_size,
                &self.workers,
            ),
        }
    }

    /// It has fewer than `rows` after an interruption.
    pub(super) fn final_subset(&self, data: &Dataset, rows: usize) -> Subset {
        let rows = if self.is_interrupted { data.config.search.rows } else { rows };
        Subset::new(data, rows, &data.rare_rows.extremes, &mut Rng::for_data(!self.options.seed))
    }
}
