//! Fits the constants of known systems to other records.

use std::sync::Arc;

use super::fitter::{Fitter, System};
use super::records::{Records, Signals};
use crate::algebra::normal_form::Sum;
use crate::regression::dataset::Inputs;
use crate::regression::front::Front;
use crate::regression::likelihood::Likelihood;
use crate::regression::stages::Fit;
use crate::{Result, Tree};

impl Fit<'_> {
    /// `models` with their constants fitted to other records. The first stays the choice, unless it
    /// diverges there.
    pub fn refit_system(
        &mut self,
        inputs: &Arc<Inputs>,
        (signals, horizon): (&Signals, Option<usize>),
        likelihood: Arc<dyn Likelihood>,
        models: &[Vec<Tree>],
    ) -> Result<Front> {
        let records = Records::new(inputs, signals, &likelihood, &[])?;
        let (config, mut members) = (&inputs.config.systems, Vec::new());
        let constant = vec![Sum::default(); records.outputs()].into();
        let read = |trees: &Vec<Tree>| {
            trees
                .iter()
                .zip(&records.data)
                .map(|(tree, data)| data.read(tree))
                .collect::<Result<Vec<_>>>()
        };
        let systems =
            models.iter().map(|trees| read(trees).map(System::from)).collect::<Result<Vec<_>>>()?;
        let excerpts = [inputs.config.finishing.most_rows, config.stepwise_rows]
            .map(|rows| records.excerpt(rows, !self.options.seed));
        let users = excerpts.each_ref().map(|own| records.in_user_units(own));
        let mut fitters = excerpts.each_ref().map(|own| Fitter::new(&records, own, horizon));
        for system in systems.into_iter().chain([constant]) {
            let (fitter, user) = (&mut fitters[members.len().min(1)], &users[members.len().min(1)]);
            let found = [fitter.fit_in_full(system.clone()), fitter.fit_by_stages(system)];
            let best = found.into_iter().flatten().min_by(|a, b| a.loss.total_cmp(&b.loss));
            let Some(trees) = best.and_then(|one| fitter.written(&one, user)) else { continue };
            members
                .extend(Some(records.member(trees, horizon)?).filter(|one| one.loss.is_finite()));
            let checked = self.workers.check();
            if self.unless_interrupted(checked)?.is_none() {
                break;
            }
        }
        let choice = members.first().cloned().ok_or_else(super::overflow)?;
        Ok(Front::around(choice, members))
    }
}
