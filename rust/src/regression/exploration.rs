//! The search on a table: restarts, then one long stage, with the noise model chosen on the way.

use super::dataset::Dataset;
use super::noise::Noise;
use super::stages::{Allowance, Fit, Outcome};
use crate::{Result, Tree};

impl Outcome {
    /// The best tree and a few of other sizes, as the best under one noise model may be junk under
    /// another.
    pub(super) fn representatives(&self, count: usize) -> impl Iterator<Item = Tree> {
        let spaced = (1..count).filter_map(move |at| self.trees.get(at * self.trees.len() / count));
        self.best.iter().chain(spaced).cloned()
    }
}

impl Fit<'_> {
    /// `first` has the likelihood that `noise` starts with. Returns the data as they are fitted in
    /// the end, too. The long stage starts from what the restarts find, and from `given`.
    pub(super) fn explore(
        &mut self,
        first: &Dataset,
        noise: &Noise,
        given: &[Tree],
        until: Allowance,
    ) -> Result<(Outcome, Dataset)> {
        let (config, initial) = (&first.config, self.options.initial.clone());
        let (schedule, long) = (config.schedule, (config.search, usize::MAX));
        let (max_size, seed, workers) =
            (self.options.max_size, self.options.seed, self.workers.clone());
        let adapt = |pilots: &[Tree]| noise.adapt(first, pilots, max_size, seed, &workers);
        let (mut seeds, mut pilots) = (given.to_vec(), given.to_vec());
        let mut data = if matches!(noise, Noise::Robust) { adapt(&pilots)? } else { first.clone() };
        let (end, mut restarts, mut is_exact) =
            (self.share(schedule.restart_share, until, 0.0), 0, false);
        self.failed_rows.clear();
        while schedule.restart_share > 0.0
            && !is_exact
            && self.has_room(end, schedule.restart_evaluations)
        {
            if restarts == 1 {
                data = adapt(&pilots)?;
            }
            // The first is alone, as it finds most simple laws and shows what the noise is like.
            let (wave, from) = match restarts {
                0 => (1, self.with_earlier(&data, &initial)),
                _ => (restarts.clamp(schedule.waves.0, schedule.waves.1), initial.clone()),
            };
            let room = end.evaluations.map_or(u64::MAX, |end| end - self.evaluations);
            let wave = (room / schedule.restart_evaluations.max(1)).clamp(1, wave as u64) as usize;
            let sizes = schedule
                .restart_sizes
                .into_iter()
                .cycle()
                .skip(restarts % schedule.restart_sizes.len());
            let sizes: Vec<_> = sizes.take(wave).collect();
            self.restarts(&data, &sizes, &from, end, |fit, mut outcome| {
                fit.validate(&data, &mut outcome)?;
                pilots.extend(outcome.representatives(1));
                pilots.drain(..pilots.len().saturating_sub(config.noise.pilots));
                let passed_on = if outcome.is_exact { usize::MAX } else { schedule.restart_seeds };
                seeds.extend(outcome.trees.into_iter().rev().take(passed_on));
                (restarts, is_exact) = (restarts + 1, outcome.is_exact);
                Ok(!is_exact && fit.has_room(end, schedule.restart_evaluations))
            })?;
        }
        if !is_exact && self.has_time(until) {
            data = adapt(&pilots)?;
            // Rows that look like outliers may follow a rule, which least squares is keenest to
            // find.
            let ignores_rows =
                data.rows.len() < first.rows.len() || data.likelihood.tail_scale().is_some();
            if ignores_rows && matches!(noise, Noise::Auto) && schedule.pilot_share > 0.0 {
                let pilot =
                    self.stage(first, long, &seeds, self.share(schedule.pilot_share, until, 0.0))?;
                pilots.extend(pilot.representatives(config.noise.pilots));
                seeds.extend(pilot.trees);
                data = adapt(&pilots)?;
            }
        }
        // After an exact restart, the long stage need only fit the seeds to more rows.
        let mut is_brief = is_exact;
        loop {
            let end = if is_brief { Allowance { evaluations: Some(0), ..until } } else { until };
            let mut outcome = self.stage(&data, long, &seeds, end)?;
            let has_failed =
                if outcome.is_exact { !self.validate(&data, &mut outcome)? } else { is_brief };
            if has_failed && self.has_room(until, 1) {
                (seeds, is_brief) = (outcome.trees, false);
                continue;
            }
            if self.has_time(self.options.budget) && !(is_exact && restarts == 1) {
                data = adapt(&outcome.representatives(config.noise.pilots).collect::<Vec<_>>())?;
            }
            return Ok((outcome, data));
        }
    }
}
