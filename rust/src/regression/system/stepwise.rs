//! Stepwise selection of terms by the error of the free run (Piroddi and Spinelli 2003).

use std::collections::BTreeMap;

use super::fitter::{Candidate, Fitter, System};
use super::records::Excerpt;
use super::terms::Proposal;
use crate::Function::{Max, Min};
use crate::algebra::normal_form::{Base, Sum};
use crate::regression::dataset::extremes;
use crate::regression::front::improving;
use crate::{Result, Rng};

/// Is told of the evaluations since it was last called, and returns whether there may be more.
pub type Spend<'a> = &'a mut dyn FnMut(u64) -> Result<bool>;

/// The search for a system's terms, and the best systems of each size that it has met.
pub struct Stepwise<'a> {
    pub fitter: Fitter<'a>,
    /// By the number of equations, and their nodes.
    pub archive: BTreeMap<(usize, usize), Candidate>,
    pub max_size: usize,
    pub rng: Rng,
}

impl<'a> Stepwise<'a> {
    /// Calls `spend` with the simulations so far.
    pub fn has_room(&mut self, spend: Spend) -> Result<bool> {
        spend(std::mem::take(&mut self.fitter.objective.simulations))
    }

    pub fn is_allowed(&self, one: &Candidate) -> bool {
        // The search counts an offset, which a constant is alone.
        one.sizes.iter().all(|&size| size <= self.max_size.max(1))
            && one.parameters
                <= self.fitter.criterion.most_parameters * self.fitter.records.outputs()
    }

    pub fn offer(&mut self, one: &Candidate) {
        let (key, fitter) = ((one.sizes.len(), one.sizes.iter().sum()), &self.fitter);
        let is_better =
            self.archive.get(&key).is_none_or(|old| fitter.score(one) < fitter.score(old));
        if is_better && self.is_allowed(one) {
            self.archive.insert(key, one.clone());
        }
    }

    pub fn fit(&mut self, system: System) -> Option<Candidate> {
        self.fitter.fit(system, self.fitter.config.fit).inspect(|one| self.offer(one))
    }

    /// The archive always holds a constant.
    pub fn best(&self) -> Candidate {
        self.fitter.best(self.archive.values().cloned()).expect("it has a constant")
    }

    /// From the smallest up, those that fit better than all before them.
    pub fn front(&self) -> impl Iterator<Item = &Candidate> {
        let mut all: Vec<_> = self.archive.values().collect();
        all.sort_by_key(|one| one.sizes.iter().copied().max());
        improving(all, |one| [self.fitter.deviance(one.loss) + one.doubts])
    }

    /// The same search on other runs, to which its front is fitted from the smallest up.
    pub fn moved_to(self, excerpt: &'a Excerpt, spend: Spend) -> Result<Self> {
        let systems: Vec<_> = self.front().map(|one| one.system.equations.clone()).collect();
        let mut fitter = Fitter::new(self.fitter.records, excerpt, self.fitter.horizon);
        fitter.integrates = self.fitter.integrates;
        let mut moved = Self { fitter, archive: BTreeMap::new(), ..self };
        let constant = vec![Sum::default(); moved.fitter.records.outputs()];
        moved.fit(constant.into()).ok_or_else(super::overflow)?;
        for system in systems {
            moved.fit(system.into());
            if !moved.has_room(spend)? {
                break;
            }
        }
        moved.fitter.set_price(&moved.best().system, moved.fitter.config.correlation_powers.1);
        Ok(moved)
    }

    /// A new term starts too small to disturb the run, with its own parameters held until it has a
    /// weight.
    fn with_term(
        &mut self,
        system: &System,
        Proposal { site, term, weight, .. }: Proposal,
    ) -> Option<Candidate> {
        let (mut system, term) =
            (system.clone(), term.times(self.fitter.config.first_weight * weight));
        let (sum, own) =
            (system.equations[site.equation].nth_sum(site.place)?, term.terms.first()?.weight);
        *sum = std::mem::take(sum).plus(term);
        let (tape, parameters) =
            self.fitter.objective.set(&system.equations, &system.initial, None);
        let scope =
            parameters.iter().position(|&number| number == own).and_then(|at| tape.scopes.get(at));
        if let Some(scope) = scope.filter(|scope| !scope.parameters.is_empty()) {
            let mut free = self.fitter.free(&system);
            free[scope.parameters.clone()].fill(false);
            let config = self.fitter.config;
            self.fitter.minimise(&mut system, &free, (config.first_steps.1, config.fit.1))?;
        }
        self.fit(system)
    }

    /// With one equation held at one end of its range, for each end that is not held yet.
    fn saturated(&mut self, one: &Candidate) -> Vec<Candidate> {
        let (system, effort) = (&one.system, self.fitter.config.fit);
        let (algebra, mut trials) = (&self.fitter.records.data[0].algebra, Vec::new());
        self.fitter.loss(system);
        for (equation, formula) in system.equations.iter().enumerate() {
            let (mut bases, samples) = (Vec::new(), &self.fitter.excerpt.samples);
            formula.collect_bases(&mut bases);
            let own = extremes(self.fitter.objective.run.outputs(equation));
            let range = samples.get(equation).map_or(own, |sample| sample.target_range);
            let (low, high) = (range.low.max(own.low), range.high.min(own.high));
            let inset =
                self.fitter.config.insets[usize::from(equation >= samples.len())] * (high - low);
            for (function, end) in [(Min, high - inset), (Max, low + inset)] {
                let is_held = |base: &Base| matches!(base, Base::Call(own, sides) if *own == function && sides.iter().any(|side| side.terms.len() > 1));
                if algebra.allows(function)
                    && !bases.iter().any(is_held)
                    && formula.terms.len() + bases.len() > 1
                {
                    let mut trial = system.clone();
                    trial.equations[equation] =
                        algebra.apply(function, [formula.clone(), end.into()].into_iter());
                    trials.push(trial);
                }
            }
        }
        // A limit that the records do not show would only hide that the formula strays.
        let found = trials.into_iter().filter_map(|trial| self.fitter.fit(trial, effort));
        let mut found: Vec<_> = found.collect();
        let plain = |own: &Candidate| self.fitter.score(own) - own.doubts;
        found.retain(|own| plain(own) < plain(one));
        found.iter().for_each(|own| self.offer(own));
        found
    }

    /// Adds and drops parts until a few steps in a row gain nothing. Returns the best on the way.
    pub fn improved(&mut self, start: Candidate, spend: Spend) -> Result<Candidate> {
        let (config, mut current) = (self.fitter.config, self.trimmed(start, spend)?);
        let (mut best, mut misses, mut seen) =
            (current.clone(), 0, vec![current.system.outlines()]);
        while misses < config.patience
            && best.loss > self.fitter.criterion.floor
            && self.has_room(spend)?
        {
            if misses == 1 || seen.len() == 1 {
                let again = self.fitter.restarted(&current.system, config.fit);
                let again =
                    again.inspect(|one| self.offer(one)).filter(|one| one.loss < current.loss);
                current = again.unwrap_or(current);
            }
            let (proposals, tested) =
                self.fitter.proposals(&current.system, &mut self.rng).unwrap_or_default();
            self.fitter.objective.simulations += (tested / config.terms_per_evaluation) as u64;
            let mut grown: Vec<_> = proposals
                .into_iter()
                .filter_map(|one| self.with_term(&current.system, one))
                .collect();
            if misses > 0 || seen.len() % config.saturation_interval == 1 {
                grown.extend(self.saturated(&current));
            }
            grown.retain(|one| !seen.contains(&one.system.outlines()));
            let Some(grown) = self.fitter.best(grown) else { break };
            let trimmed = self.trimmed(grown.clone(), spend)?;
            // Some terms pay only in pairs, so it goes on from one that was dropped again.
            seen.push(grown.system.outlines());
            let is_new = !seen.contains(&trimmed.system.outlines());
            let is_better = self.is_allowed(&trimmed)
                && self.fitter.score(&trimmed) < self.fitter.score(&best) - config.least_gain;
            (best, misses) = if is_better { (trimmed.clone(), 0) } else { (best, misses + 1) };
            seen.extend(is_new.then(|| trimmed.system.outlines()));
            current = if is_new { trimmed } else { grown };
        }
        Ok(best)
    }
}
