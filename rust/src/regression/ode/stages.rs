//! The stages of a fit: the first systems, rounds of search, the last choice, and the front.

use std::ops::Range;
use std::sync::Arc;

use super::Identified;
use super::effort::Effort;
use super::linearisation::Linearisation;
use super::paths::Paths;
use super::scorer::Scorer;
use super::selection::Selection;
use super::smoothing::{Smoothed, starts};
use super::template::System;
use crate::error::{invalid, require};
use crate::regression::front::improving;
use crate::{Result, Rng};

impl Selection<'_> {
    /// Finds the first systems, by the integral form along the smoothed states. `sizes` are like
    /// those of a form's constants.
    pub fn begin(
        &mut self,
        effort: &mut Effort,
        smoothed: &[Smoothed],
        sizes: &[f64],
    ) -> Result<()> {
        let (problem, scorer, options) =
            (self.problem, self.scorer.clone(), effort.fit.options.clone());
        let (integral, most) =
            (Linearisation::of_smoothed(&scorer, smoothed), 2 * scorer.config.simulated);
        let mut guesses = problem.guesses(sizes, &mut Rng::new(options.seed));
        if let Some(inputs) = problem.inputs.first() {
            options.initial.iter().try_for_each(|tree| inputs.admit(tree))?;
            // Trees that come one for each equation are a whole system too.
            let is_free = problem.template.unknowns.iter().all(|one| one.equation.is_some());
            let given =
                [&options.initial, &options.earlier.formulas].into_iter().filter(|_| is_free);
            for trees in given.flat_map(|trees| trees.chunks_exact(problem.inputs.len())) {
                if trees.iter().all(|tree| inputs.admit(tree).is_ok()) {
                    let bodies = trees.iter().map(|tree| inputs.algebra.read(tree)).collect();
                    guesses.push(System { bodies, ..guesses[0].clone() });
                }
            }
        }
        let new = self.fitted(effort, &integral, guesses, (most, true))?;
        self.admit(new);
        require!(
            !self.candidates.is_empty(),
            "no values of the form's constants were found with which it can be simulated; give \
             them starting values or limits"
        );
        if !problem.inputs.is_empty() {
            let systems = problem.sparse(&integral, &self.best().system, &self.terms, effort);
            let new = self.fitted(effort, &integral, systems, (most, false))?;
            self.admit(new);
        }
        Ok(())
    }

    /// Rounds of symbolic search, each twice as long as the last, with a choice after each.
    pub fn explore(
        &mut self,
        effort: &mut Effort,
        smoothed: &[Smoothed],
        limit: f64,
        interpolates: bool,
    ) -> Result<()> {
        let (config, mut held, mut last) = (self.scorer.config, 0, None);
        for round in 0.. {
            if interpolates {
                self.choose_interpolation(effort);
            }
            self.improve(effort)?;
            self.lengthen(effort, limit, true)?;
            let (best, shape) = (self.best(), Some(self.best().system.shape()));
            (held, last) = (if shape == last { held + 1 } else { 0 }, shape);
            // Enough terms can fit any smooth path, so a long system must lead for more rounds.
            let is_short =
                best.system.free(&self.problem.template).len() <= config.short * self.terms.len();
            let patience = if is_short { config.patience.0 } else { config.patience.1 };
            let is_done = self.terms.is_empty() || held >= patience && best.is_exact(&self.scorer);
            if is_done || !effort.fit.has_room(effort.until, config.round_evaluations.0 / 4) {
                break;
            }
            let evaluations =
                (config.round_evaluations.0 << round.min(20)).min(config.round_evaluations.1);
            self.search(effort, smoothed, evaluations)?;
        }
        Ok(())
    }

    /// Goes on with more rows, so many for each of the present ones, if a leading system holds there.
    pub fn extend(&mut self, effort: &mut Effort, paths: Paths, factor: usize) -> bool {
        let (old, paths) =
            (&self.scorer, paths.interpolated(self.scorer.paths.interpolation.clone()));

        let length = factor * old.length.min(old.paths.longest());
        let scorer = Scorer::new(
            Arc::new(paths),
            length,
            old.scales.clone(),
            &self.best().misfit.errors,
            &old.config,
        );
        let starts: Vec<f64> =
            starts(&scorer.paths, &scorer.segments, &old.config).iter().map(|own| own.0).collect();
        let mut leaders = self.candidates.iter().take(old.config.rivals);
        let best = leaders.find_map(|own| {
            effort.charged(|spent| {
                self.problem.candidate(&scorer, (&own.system, &starts), old.config.steps.1, spent)
            })
        });
        best.map(|best| self.change_scorer(scorer, best)).is_some()
    }

    /// Where the best system misses by far more than the noise, free starts would make up for its
    /// faults, which the start of a user's simulation cannot. So they are tied to the measured ones.
    pub fn anchor(&mut self, effort: &mut Effort, noise: f64) {
        let (config, misfit) = (&self.problem.config.odes, &self.best().misfit);
        if misfit.correlation < config.white
            || misfit.unexplained < (config.misfit.0 * noise).max(config.fine * config.fine)
        {
            return;
        }
        let (Some(path), mut scorer) = (self.path(effort), self.scorer.clone()) else { return };
        let known = starts(&scorer.paths, &scorer.segments, config)
            .into_iter()
            .zip(scorer.scales.iter().cycle());
        let anchor = |((value, variance), scale): ((f64, f64), &f64)| {
            (value, 1.0 / (config.anchor_doubt * variance + (config.rate_floor * scale).powi(2)))
        };
        scorer.anchors = known.map(anchor).collect();
        if let Some(best) = self.refitted(effort, &scorer, &path) {
            self.change_scorer(scorer, best);
        }
    }

    /// Drops the parts that do not earn their place, whatever is left of the evaluations, and
    /// fits what remains with the weights that its own residuals give.
    pub fn simplify(&mut self, effort: &mut Effort) -> Result<()> {
        let (problem, config, mut last) = (self.problem, &self.problem.config.odes, None);
        (effort.until.evaluations, self.scorer.is_lenient) = (None, true);
        self.admit(Vec::new());
        for _ in 0..config.passes {
            let (best, shape) = (self.best(), Some(self.best().system.shape()));
            if std::mem::replace(&mut last, shape) == shape || !effort.has_room() {
                break;
            }
            let systems = problem.neighbours(&best.system);
            self.attempt(effort, (0, config.simulated / 2, true), |_, _, _| systems)?;
        }
        let best = (&self.best().system, &self.best().starts[..]);
        let new =
            effort.charged(|spent| problem.candidate(&self.scorer, best, config.steps.2, spent));
        self.admit(new.into_iter().collect());
        Ok(())
    }

    /// Each of the scorer's rows stands for `merged` of the user's.
    pub fn conclude(&self, effort: &mut Effort, merged: usize) -> Result<Identified> {
        let (problem, scorer, front) = (self.problem, &self.scorer, self.front());
        // Rounding is worth a little overtime, but takes long with many states.
        let mut overtime = effort.fit.options.budget;
        overtime.seconds = overtime.seconds.map(|end| end + scorer.config.overtime_seconds);
        let rounds = effort.fit.is_interrupted || effort.fit.has_time(overtime);
        let chosen = problem.report(scorer, self.best(), rounds)?;
        let chosen =
            chosen.ok_or_else(|| invalid!("no equations with finite constants were found"))?;
        let mut others = Vec::new();
        for own in front.iter().step_by(front.len().div_ceil(scorer.config.members)) {
            if own.system.shape() != self.best().system.shape() {
                others.extend(problem.report(
                    scorer,
                    own,
                    effort.fit.has_time(effort.fit.options.budget),
                )?);
            }
        }
        others.sort_by(|a, b| a.size().cmp(&b.size()).then(a.loss.total_cmp(&b.loss)));
        let (size, loss) = (chosen.size(), chosen.loss);
        let larger = others.split_off(others.partition_point(|one| one.size() <= size));
        others.retain(|one| one.size() < size && one.loss > loss);
        let mut members: Vec<_> = improving(others, |one| [one.loss]).collect();
        let place = members.len();
        members.extend(improving([chosen].into_iter().chain(larger), |one| [one.loss]));
        Ok(Identified {
            members,
            chosen: place,
            interpolation: scorer.paths.interpolation.clone(),
            scales: scorer.scales.clone(),
            horizon: merged * scorer.segments.iter().map(Range::len).max().unwrap_or(0),
        })
    }
}
