//! The choice among the systems that a search has found.

use super::fitter::{Candidate, Fitter, System};
use super::records::Excerpt;
use super::stepwise::Stepwise;
use crate::Result;
use crate::regression::front::{Front, Member, improving};
use crate::regression::stages::Fit;

impl Stepwise<'_> {
    /// The best by score, each with what the test on unseen rows adds to that.
    pub fn finalists(&self) -> Vec<(Candidate, f64)> {
        let (fitter, mut all) = (&self.fitter, self.archive.values().cloned().collect::<Vec<_>>());
        all.sort_by(|a, b| fitter.score(a).total_cmp(&fitter.score(b)));
        // A smaller one may do better there, so they are drawn from more sizes than the best few.
        let smaller = improving(all.iter().cloned(), |one| [one.nats]);
        let smaller = smaller.skip(1).take(fitter.config.finalists).filter(|one| {
            all.get(fitter.config.finalists)
                .is_some_and(|last| fitter.score(one) >= fitter.score(last))
        });
        let mut tested: Vec<_> =
            all.iter().take(fitter.config.finalists).cloned().chain(smaller).collect();
        let is_plain = |one: &&Candidate| one.sizes.len() == fitter.records.outputs();
        if !tested.iter().any(|one| is_plain(&one)) {
            tested.extend(all.iter().find(is_plain).cloned());
        }
        let losses = self.unseen_losses(&tested);
        let charged = |(one, unseen): (Candidate, f64)| {
            let excess = fitter.deviance(unseen) - fitter.deviance(one.loss);
            (one, fitter.config.validation_weight * excess)
        };
        let mut finalists: Vec<_> = tested.into_iter().zip(losses).map(charged).collect();
        finalists.sort_by(|a, b| (fitter.score(&a.0) + a.1).total_cmp(&(fitter.score(&b.0) + b.1)));
        finalists
    }
}

impl Fit<'_> {
    /// The best few are fitted to more rows, and the loss on all rows decides among them.
    pub(super) fn choose_system(
        &mut self,
        search: &mut Stepwise,
        longer: Option<&Excerpt>,
    ) -> Result<Front> {
        let Fitter { records, config, excerpt, horizon, .. } = search.fitter;
        let (budget, max_size) = (self.options.budget, self.options.max_size);
        let last = longer.unwrap_or(excerpt);
        let (mut fitter, user) = (Fitter::new(records, last, horizon), records.in_user_units(last));
        let finished = |fitter: &Fitter, one: &Candidate, user| -> Result<Option<Member>> {
            let member = fitter
                .written(one, user)
                .map(|trees| records.member(trees, horizon))
                .transpose()?;
            Ok(member.filter(|member| member.loss.is_finite() && member.size() <= max_size))
        };
        let mut chosen: Vec<(f64, Member)> = Vec::new();
        let constant = search.archive.values().next().map(|one| (one.clone(), f64::MAX));
        for (one, charge) in search.finalists().into_iter().chain(constant) {
            // Each run of the excerpt has its own initial state, so a hidden state can overfit.
            let is_first_plain = one.sizes.len() == records.outputs()
                && chosen.iter().all(|own| own.1.trees.len() > records.outputs());
            let has_room = chosen.len() < config.last_finalists && self.has_time(budget);
            if !(has_room || is_first_plain || chosen.is_empty()) {
                continue;
            }
            let initial =
                if last.rows > excerpt.rows { Vec::new() } else { one.system.initial.clone() };
            let system = System { initial, ..one.system.clone() };
            let Some(fitted) = fitter.fit_in_full(system) else { continue };
            let Some(member) = finished(&fitter, &fitted, &user)? else { continue };
            // One run through a short record says less than the excerpt's several do, and the loss
            // of an exact equation is all rounding.
            let loss = match member.loss / records.loss_unit() {
                _ if one.loss <= fitter.criterion.floor => one.loss,
                whole if longer.is_some() => whole,
                whole => whole.max(one.loss),
            };
            chosen.push((search.fitter.score(&Candidate { loss, ..one }) + charge, member));
        }
        chosen.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut members: Vec<_> = chosen.into_iter().map(|own| own.1).collect();
        let choice = members.first().cloned();
        let choice = choice.ok_or_else(super::overflow)?;

        let user = records.in_user_units(excerpt);
        for (at, one) in search.front().enumerate() {
            if at > 0 && !self.has_time(budget) {
                break;
            }
            members.extend(finished(&search.fitter, one, &user)?);
        }
        Ok(Front::around(choice, members))
    }
}
