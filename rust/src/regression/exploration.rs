//! The search on a table: restarts and long stages in turn, with the noise model chosen on the way.

use super::config::Stage;
use super::dataset::Dataset;
use super::noise::Noise;
use super::reduction::{Reduction, Slopes};
use super::sampling::Subset;
use super::stages::{Allowance, Fit, Outcome};
use crate::{Result, Rng, Tree};

impl Outcome {
    /// The best tree and a few of other sizes, as the best under one noise model may be junk under
    /// another.
    pub(super) fn representatives(&self, count: usize) -> impl Iterator<Item = Tree> {
        let spaced = (1..count).filter_map(move |at| self.trees.get(at * self.trees.len() / count));
        self.best.iter().chain(spaced).cloned()
    }
}

/// What the stages of one search pass on.
struct Findings<'a> {
    /// With the likelihood that `noise` starts with.
    first: &'a Dataset,
    noise: &'a Noise,
    /// As they are fitted now.
    data: Dataset,
    /// What the next long stage starts from.
    seeds: Vec<Tree>,
    /// What the noise model is chosen by.
    pilots: Vec<Tree>,
    restarts: usize,
    is_exact: bool,
}

impl Fit<'_> {
    /// `first` has the likelihood that `noise` starts with. Returns the data as they are fitted in
    /// the end, too. The long stages start from what the restarts find, and from `given`.
    pub(super) fn explore(
        &mut self,
        first: &Dataset,
        noise: &Noise,
        given: &[Tree],
        until: Allowance,
    ) -> Result<(Outcome, Dataset)> {
        let (schedule, seeds, pilots) = (first.config.schedule, given.to_vec(), given.to_vec());
        let found = &mut Findings {
            first,
            noise,
            data: first.clone(),
            seeds,
            pilots,
            restarts: 0,
            is_exact: false,
        };
        if matches!(noise, Noise::Robust) {
            self.adapt(found)?;
        }
        self.failed_rows.clear();
        if schedule.restart_share > 0.0 {
            let end = self.share(schedule.restart_share, until, 0.0);
            self.restart(
                found,
                &[],
                self.at_most(schedule.first_restarts * schedule.restart_evaluations, end),
            )?;
        }
        if !found.is_exact && self.has_time(until) {
            self.adapt(found)?;
            self.survey(found, until)?;
        }
        let outcome = self.conclude_search(found, until)?;
        if self.has_time(self.options.budget) && !(found.is_exact && found.restarts == 1) {
            found.pilots = outcome.representatives(first.config.noise.pilots).collect();
            self.adapt(found)?;
        }
        Ok((outcome, found.data.clone()))
    }

    fn adapt(&self, found: &mut Findings) -> Result<()> {
        let (max_size, seed) = (self.options.max_size, self.options.seed);
        found.data =
            found.noise.adapt(found.first, &found.pilots, max_size, seed, &self.workers)?;
        Ok(())
    }

    /// A first long stage shows whether there may be a law, and its symmetries. If so, restarts
    /// look for it.
    fn survey(&mut self, found: &mut Findings, until: Allowance) -> Result<()> {
        let (config, first) = (&found.first.config, found.first);
        let schedule = config.schedule;
        if schedule.restart_share == 0.0 || !self.has_room(until, 2 * schedule.restart_evaluations)
        {
            return Ok(());
        }
        // Rows that look like outliers may follow a rule, which least squares is keenest to find.
        let ignores_rows = found.data.rows.len() < first.rows.len()
            || found.data.likelihood.tail_scale().is_some();
        let data = if ignores_rows && matches!(found.noise, Noise::Auto) {
            first
        } else {
            &found.data.clone()
        };
        let end = self.at_most(schedule.most_survey, self.share(schedule.survey_share, until, 0.0));
        let mut outcome = self.stage(data, (config.search, usize::MAX), &found.seeds, end)?;
        self.validate(data, &mut outcome)?;
        found.pilots.extend(outcome.representatives(config.noise.pilots));
        found.is_exact = outcome.is_exact;
        found.seeds.clone_from(&outcome.trees);
        let Some(best) = outcome.best.filter(|_| !found.is_exact && self.has_time(until)) else {
            return Ok(());
        };
        self.adapt(found)?;

        let (data, rng) = (&found.data, &mut Rng::for_data(self.options.seed));
        let losses = data.losses([&best, outcome.trees.first().unwrap_or(&best)])?;
        let left = losses[0] / losses[1];
        let share =
            if left < schedule.law_loss { schedule.law_shares.0 } else { schedule.law_shares.1 };
        let subset = Subset::new(data, config.reductions.rows, &[], rng);
        let larger = outcome.trees.iter().rev().take(config.reductions.approximations - 1);
        let approximations = [&best].into_iter().chain(larger).filter(|_| !data.table.has_lags());
        let slopes = approximations.map(|tree| Slopes::new(data, &subset, tree));
        self.restart(found, &slopes.collect::<Result<Vec<_>>>()?, self.share(share, until, 0.0))
    }

    /// Restarts until `end`, some on smaller problems that `slopes` suggest.
    fn restart(&mut self, found: &mut Findings, slopes: &[Slopes], end: Allowance) -> Result<()> {
        let (config, initial) = (&found.first.config, self.options.initial.clone());
        let (schedule, rng) = (config.schedule, &mut Rng::new(self.options.seed));
        while !found.is_exact && self.has_room(end, schedule.restart_evaluations) {
            if found.restarts == 1 {
                self.adapt(found)?;
            }
            // The first is alone, as it finds most simple laws and shows what the noise is like.
            let (wave, from) = match found.restarts {
                0 => (1, self.with_earlier(&found.data, &initial)),
                done => (done.clamp(schedule.waves.0, schedule.waves.1), initial.clone()),
            };
            let room = end.evaluations.map_or(u64::MAX, |end| end - self.evaluations);
            let wave = (room / schedule.restart_evaluations.max(1)).clamp(1, wave as u64) as usize;
            let data = found.data.clone();
            let plan = |at: usize| {
                let size = schedule.restart_sizes[at % schedule.restart_sizes.len()];
                let reduction = match Reduction::of_units(&data, slopes, at, rng)? {
                    None if !slopes.is_empty() && rng.chance(config.reductions.share) => {
                        Reduction::drawn(&data, &slopes[rng.below(slopes.len())], at, rng)?
                    }
                    groups => groups,
                };
                // The survey has shown that there is noise, or that the law is not simple.
                let later = Stage { rows: config.reductions.rows, ..config.restart };
                Ok(((if slopes.is_empty() { config.restart } else { later }, size), reduction))
            };
            let plans = (found.restarts..found.restarts + wave).map(plan).collect::<Result<_>>()?;
            self.restarts(&data, plans, &from, end, |fit, mut outcome| {
                fit.validate(&data, &mut outcome)?;
                found.pilots.extend(outcome.representatives(1));
                found.pilots.drain(..found.pilots.len().saturating_sub(config.noise.pilots));
                let passed_on = if outcome.is_exact { usize::MAX } else { schedule.restart_seeds };
                found.seeds.extend(outcome.trees.into_iter().rev().take(passed_on));
                (found.restarts, found.is_exact) = (found.restarts + 1, outcome.is_exact);
                Ok(!found.is_exact && fit.has_room(end, schedule.restart_evaluations))
            })?;
        }
        Ok(())
    }

    /// The last long stage, on a sample that grows with the budget. Its front then races on more.
    fn conclude_search(&mut self, found: &mut Findings, until: Allowance) -> Result<Outcome> {
        let (data, config) = (&found.data, &found.first.config);
        let (schedule, budget) = (config.schedule, self.options.budget);
        let planned = budget.evaluations.map_or(f64::MAX, |all| all as f64);
        let planned = planned.min(budget.seconds.map_or(f64::MAX, |all| all * schedule.rate));
        let growth = libm::pow((planned / schedule.usual_budget).max(1.0), schedule.row_power);
        let on = |factor: f64| {
            let rows =
                ((factor * config.search.rows as f64) as usize).min(config.finishing.most_rows);
            (Stage { rows, ..config.search }, usize::MAX)
        };
        let (long, race) = (on(growth), on(growth * schedule.race_rows));
        let has_race = long.0.rows < race.0.rows.min(data.rows.len())
            && planned >= schedule.usual_budget / 2.0;
        // After an exact formula, it need only fit the seeds to more rows.
        let mut is_brief = found.is_exact;
        loop {
            let [evaluations, seconds] =
                schedule.race_shares.map(|race| self.share(1.0 - race, until, 0.0));
            let end = match () {
                () if is_brief => Allowance { evaluations: Some(0), ..until },
                () if has_race => Allowance { evaluations: evaluations.evaluations, ..seconds },
                () => until,
            };
            let mut outcome =
                self.stage(data, if is_brief { on(1.0) } else { long }, &found.seeds, end)?;
            let was_exact = outcome.is_exact;
            let is_valid = self.validate(data, &mut outcome)?;
            let has_failed = if was_exact { !is_valid } else { is_brief };
            if !self.has_room(until, 1) || !has_failed && (was_exact || !has_race) {
                return Ok(outcome);
            }
            if !has_failed {
                return self.stage(data, race, &outcome.trees, until);
            }
            (found.seeds, is_brief) = (outcome.trees, false);
        }
    }
}
