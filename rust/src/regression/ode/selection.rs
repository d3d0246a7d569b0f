//! The choice among whole systems, by their simulations over ever longer segments.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Problem;
use super::candidate::Candidate;
use super::effort::Effort;
use super::integrator::Path;
use super::linearisation::Linearisation;
use super::paths::Interpolation;
use super::scorer::Scorer;
use super::shooting::with_field;
use super::template::System;
use crate::Result;
use crate::algebra::normal_form::Sum;
use crate::regression::front::improving;

#[derive(Clone)]
pub struct Selection<'a> {
    pub problem: &'a Problem,
    pub scorer: Scorer,
    /// From the best down, one of each shape.
    pub candidates: Vec<Candidate>,
    /// Those of an earlier scorer, which are yet to be fitted for this one.
    rivals: Vec<System>,
    /// How often each shape has been simulated for this scorer.
    visits: FxHashMap<u64, u8>,
    /// For each unknown, terms that the symbolic search has found.
    pub terms: Vec<Vec<Sum>>,
}

impl<'a> Selection<'a> {
    pub fn new(problem: &'a Problem, scorer: Scorer) -> Self {
        let terms = vec![Vec::new(); problem.inputs.len()];
        Self {
            problem,
            scorer,
            candidates: Vec::new(),
            rivals: Vec::new(),
            visits: FxHashMap::default(),
            terms,
        }
    }

    pub fn best(&self) -> &Candidate {
        &self.candidates[0]
    }

    pub fn size(&self, own: &Candidate) -> usize {
        own.system.bodies.iter().map(|body| self.problem.size(body)).sum()
    }

    /// The best of each size that fits better than all smaller ones.
    pub fn front(&self) -> Vec<&Candidate> {
        let mut all: Vec<&Candidate> = self.candidates.iter().collect();
        all.sort_by_cached_key(|own| (self.size(own), own.misfit.unexplained.to_bits()));
        improving(all, |own| [own.misfit.unexplained]).collect()
    }

    pub fn path(&self, effort: &mut Effort) -> Option<Path> {
        let Candidate { system, starts, .. } = self.best();
        effort.charged(|spent| {
            with_field(&self.problem.template, system, |field| {
                self.scorer.simulate(field, starts, spent)
            })
        })
    }

    /// Fits `systems` along `reference`, and simulates the `most` that promise best. Unless they
    /// `are_new`, a shape is skipped once it has been simulated enough.
    pub fn fitted(
        &self,
        effort: &mut Effort,
        reference: &Linearisation,
        mut systems: Vec<System>,
        (most, are_new): (usize, bool),
    ) -> Result<Vec<Candidate>> {
        let (problem, config, rows) =
            (self.problem, &self.problem.config.odes, self.scorer.paths.rows());
        systems.retain(|system| {
            system.bodies.iter().all(|body| problem.size(body) <= problem.max_size)
                && (are_new
                    || self
                        .visits
                        .get(&system.shape())
                        .is_none_or(|&count| count < config.most_visits))
        });
        let steps = if self.candidates.is_empty() { config.steps.2 } else { config.steps.0 };
        let mut promising: Vec<(f64, _)> = Vec::new();
        for (score, own) in effort.map(&systems, rows, |system, spent| {
            problem.predicted(reference, system, steps, spent)
        })? {
            if promising.iter().all(|(other, _)| (other - score).abs() > 1e-3) {
                promising.push((score, own));
            }
        }
        promising.sort_by(|a, b| a.0.total_cmp(&b.0));
        promising.truncate(most);
        effort.map(&promising, rows, |(_, own), spent| {
            problem.candidate(&self.scorer, (&own.system, &own.starts), config.steps.1, spent)
        })
    }

    pub fn admit(&mut self, new: Vec<Candidate>) {
        new.iter().for_each(|own| {
            let count = self.visits.entry(own.system.shape()).or_default();
            *count = count.saturating_add(1);
        });
        self.candidates.extend(new);
        // The closest fit shows best what the noise is like.
        let nats = |own: &&Candidate| self.scorer.nats(&own.misfit);
        let Some(closest) = self.candidates.iter().min_by(|a, b| nats(a).total_cmp(&nats(b)))
        else {
            return;
        };
        self.scorer.correlation = closest.misfit.correlation;
        let (scorer, mut seen) = (&self.scorer, FxHashSet::default());
        let mut scored: Vec<_> =
            self.candidates.drain(..).map(|own| (own.score(scorer), own)).collect();
        scored.sort_by(|a, b| a.0.total_cmp(&b.0));
        self.candidates.extend(
            scored.into_iter().map(|one| one.1).filter(|own| seen.insert(own.system.shape())),
        );
        self.scorer.weigh(&self.candidates[0].misfit.errors);
    }

    /// Tries what `propose` makes along the simulation of the candidate of this rank.
    pub fn attempt(
        &mut self,
        effort: &mut Effort,
        (rank, most, are_new): (usize, usize, bool),
        propose: impl FnOnce(&Self, &Linearisation, &mut Effort) -> Vec<System>,
    ) -> Result<()> {
        let (problem, own) = (self.problem, &self.candidates[rank]);
        let Some(reference) =
            effort.charged(|spent| problem.linearisation(&self.scorer, own, spent))
        else {
            return Ok(());
        };
        let systems = propose(self, &reference, effort);

        let new = self.fitted(effort, &reference, systems, (most, are_new))?;
        self.scorer.usual_steps = reference.variables[0].len();
        self.admit(new);
        Ok(())
    }

    fn refit_rivals(&mut self, effort: &mut Effort) -> Result<()> {
        let rivals = std::mem::take(&mut self.rivals);
        if rivals.is_empty() {
            Ok(())
        } else {
            self.attempt(effort, (0, usize::MAX, true), |_, _, _| rivals)
        }
    }

    /// Moves to better systems nearby, until there is none around the best or its runner-up.
    pub fn improve(&mut self, effort: &mut Effort) -> Result<()> {
        self.refit_rivals(effort)?;
        let (config, mut tried) = (&self.problem.config.odes, Vec::new());
        while tried.len() < config.passes && effort.has_room() && !self.terms.is_empty() {
            let mut leaders = self
                .candidates
                .iter()
                .take(config.leaders)
                .map(|own| own.system.shape())
                .enumerate();
            let Some((rank, shape)) = leaders.find(|own| !tried.contains(&own.1)) else { break };
            tried.push(shape);
            self.attempt(effort, (rank, config.simulated, false), |own, reference, effort| {
                let system = &own.candidates[rank].system;
                let mut systems = own.problem.sparse(reference, system, &own.terms, effort);
                systems.extend(own.problem.neighbours(system));
                let mut seen = FxHashSet::default();
                systems.retain(|system| seen.insert(system.shape()));
                systems
            })?;
        }
        Ok(())
    }

    /// `best` has been fitted for `scorer`. The other candidates wait as rivals.
    pub fn change_scorer(&mut self, scorer: Scorer, best: Candidate) {
        let most = self.problem.config.odes.rivals;
        let front = self.front();
        let front = front.iter().copied().step_by(front.len().div_ceil(most));
        let mut rivals: Vec<System> = Vec::new();
        let ranked = self.candidates.iter().take(most / 2).chain(front).map(|own| &own.system);
        for system in ranked.chain(&self.rivals) {
            if system.shape() != best.system.shape()
                && rivals.iter().all(|own| own.shape() != system.shape())
            {
                rivals.push(system.clone());
            }
        }
        (self.scorer, self.rivals) = (scorer, rivals);
        self.visits.clear();
        self.candidates.clear();
        self.admit(vec![best]);
    }

    /// The best system fitted for another scorer, from where its simulation is.
    pub fn refitted(&self, effort: &mut Effort, scorer: &Scorer, path: &Path) -> Option<Candidate> {
        let (from, steps) =
            ((&self.best().system, &scorer.starts(path)[..]), self.problem.config.odes.steps.2);
        effort.charged(|spent| self.problem.candidate(scorer, from, steps, spent))
    }

    /// Moves to longer segments and chooses the noise model anew, if the best system then leaves at
    /// most the share `limit` of the variance.
    fn lengthen_once(&mut self, effort: &mut Effort, limit: f64) -> bool {
        let (Some(path), count) = (self.path(effort), self.scorer.scales.len()) else {
            return false;
        };
        let mut scorer =
            self.scorer.with_length(self.scorer.config.lengthening * self.scorer.length);
        scorer.shape_noise(|state, row| path.states[row * count + state]);
        let holds = |own: &Candidate| {
            own.misfit.unexplained <= limit && own.growth <= scorer.config.most_growth
        };
        let best = self.refitted(effort, &scorer, &path).filter(holds);
        best.map(|best| self.change_scorer(scorer, best)).is_some()
    }

    /// Lengthens the segments while some system can follow them, as longer ones tell more. Unless
    /// it `improves` on the way, that is the best one so far.
    pub fn lengthen(&mut self, effort: &mut Effort, limit: f64, improves: bool) -> Result<()> {
        let config = &self.problem.config.odes;
        while self.scorer.segments.len() > self.scorer.paths.pieces.len()
            && effort.fit.has_time(effort.until)
        {
            let before = self.clone();
            if !self.lengthen_once(effort, limit * if improves { config.trial_misfit } else { 1.0 })
            {
                break;
            }
            if improves {
                self.improve(effort)?;
            }
            // If only noise was left before, a worse fit is a local minimum.
            let (old, left) = (before.best(), self.best().misfit.unexplained);
            let was_done = old.misfit.correlation < config.white || old.is_exact(&self.scorer);
            if left > limit
                || was_done
                    && left > self.scorer.floor().max(config.setback * old.misfit.unexplained)
            {
                *self = before;
                break;
            }
        }
        Ok(())
    }

    /// Lets each input move between rows in the way that fits best.
    pub fn choose_interpolation(&mut self, effort: &mut Effort) {
        let ways = (0..self.scorer.paths.inputs.len())
            .flat_map(|at| Interpolation::ALL.map(|way| (at, way)));
        for (input, way) in ways {
            let mut ways = self.scorer.paths.interpolation.clone();
            if std::mem::replace(&mut ways[input], way) == way || !effort.has_room() {
                continue;
            }
            let (Some(path), mut scorer) = (self.path(effort), self.scorer.clone()) else { return };
            scorer.paths = Arc::new((*scorer.paths).clone().interpolated(ways));
            let bar = self.best().score(&scorer) - scorer.config.interpolation_nats;
            if let Some(best) =
                self.refitted(effort, &scorer, &path).filter(|own| own.score(&scorer) < bar)
            {
                self.change_scorer(scorer, best);
            }
        }
    }
}
