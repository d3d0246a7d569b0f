//! The backward steps of stepwise selection.

use super::fitter::Candidate;
use super::stepwise::{Spend, Stepwise};
use crate::Result;

impl Stepwise<'_> {
    /// Without the part that costs least, by Optimal Brain Surgeon. Unless it `must`, it tries only
    /// those whose loss promises to be worth their nats.
    fn pruned(&mut self, one: &Candidate, must: bool) -> Option<Candidate> {
        let (system, free) = (&one.system, self.fitter.free(&one.system));
        let (tape, parameters) =
            self.fitter.objective.set(&system.equations, &system.initial, None);
        let (scopes, mut removals, mut first) = (&tape.scopes, Vec::new(), 0);
        let nats = one.nats / one.parameters as f64;
        let allowance =
            self.fitter.criterion.allowance(one.loss, self.fitter.config.pruning_nats * nats);
        for formula in &system.equations {
            let count = formula.clone().parameters().len();
            for index in (first + 1..first + count).filter(|&index| free[index]) {
                // The weight of a minimum can make up for any change of scale within it.
                let is_free = |other: usize| {
                    let encloses =
                        scopes.get(other).is_some_and(|own| own.parameters.contains(&index));
                    free[other] && !encloses && !scopes[index].parameters.contains(&other)
                };
                let Some(inverse) = one.normal.inverse_hessian(&is_free) else { continue };
                let cost = inverse.cost(index, parameters[index], 0..0);
                removals.extend(
                    (cost < allowance || must && cost < f64::INFINITY)
                        .then_some((cost, index, inverse)),
                );
            }
            first += count;
        }
        removals.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut found = Vec::new();
        for (cost, index, mut inverse) in removals.into_iter().take(self.fitter.config.removals) {
            let (mut made_up, mut bare) = (parameters.clone(), parameters.clone());
            inverse.pin(&mut made_up, index, 0.0);
            bare[index] = 0.0;
            let with = |parameters: &[f64]| {
                let mut system = system.clone();
                system.set_parameters(parameters);
                system
            };
            let Some(smaller) = self.fit(with(&made_up)).or_else(|| self.fit(with(&bare))) else {
                continue;
            };
            let slack = self.fitter.config.pruning_slack;
            let is_as_promised = smaller.loss <= one.loss + slack.0 * cost + slack.1 * allowance
                && smaller.doubts <= one.doubts;
            found.extend((smaller.parameters < one.parameters).then_some(smaller));
            if is_as_promised {
                break;
            }
        }
        self.fitter.best(found)
    }

    /// Pruned until it is within the limits, and for as long as its score falls.
    pub fn trimmed(&mut self, mut one: Candidate, spend: Spend) -> Result<Candidate> {
        while self.has_room(spend)? {
            let must = !self.is_allowed(&one);
            match self.pruned(&one, must) {
                Some(next) if must || self.fitter.score(&next) < self.fitter.score(&one) => {
                    one = next
                }
                _ => break,
            }
        }
        Ok(one)
    }

    /// Prunes it down to a constant, for the sake of the sizes on the way.
    pub fn prune_to_constant(&mut self, one: Candidate, spend: Spend) -> Result<()> {
        let mut left = Some(one);
        while let (Some(one), true) = (&left, self.has_room(spend)?) {
            left = self.pruned(one, true);
        }
        Ok(())
    }
}
