//! The stages that identify a system.

use super::config::Stage;
use super::dataset::Dataset;
use super::finishing::Finished;
use super::front::Front;
use super::model::{Simulation, stretches};
use super::noise::Noise;
use super::stages::Fit;
use super::tables::with_constant;
use crate::{Name, Result};

impl Fit<'_> {
    /// Searches one step ahead, then by simulation, and chooses on the later part of each record.
    /// `output` is the target's own column.
    pub fn identification(&mut self, one_step: &Dataset, output: Name) -> Result<Front> {
        self.check_initial(one_step)?;
        let (data, config) = (Simulation::of(one_step, output), &one_step.config.systems);
        let budget = self.options.budget;
        let noise = Noise::Given(one_step.likelihood.clone());
        let (first, _) = self.explore(
            one_step,
            &noise,
            &self.options.initial.clone(),
            self.share(config.one_step_share, budget, 0.0),
        )?;
        let (seeds, rows) = (with_constant(first.trees), self.final_rows(&data, 1));
        if first.is_exact {
            // An exact equation is right even if it is chaotic, and rounding errors ruin its free
            // run.
            let mut found: Vec<_> =
                self.finish(one_step, &seeds, rows)?.into_iter().flatten().collect();
            let losses = data.losses(found.iter().map(|one| &one.tree))?;
            found.iter_mut().zip(losses).for_each(|(one, loss)| one.loss = loss);
            found.retain(|one| one.loss.is_finite());
            return Front::of(found);
        }

        let until = self.share(1.0, budget, Self::finishing_seconds(&data, rows));
        let stage = Stage { rows: config.rows, ..data.config.search };
        let trees = with_constant(self.stage(&data, (stage, usize::MAX), &seeds, until)?.trees);
        let mut found: Vec<_> = self.finish(&data, &trees, rows)?.into_iter().flatten().collect();
        self.cross_validate(&data, &mut found, rows)?;
        Front::of(found)
    }

    /// Moves each score towards the loss on the end of each record, after a fit to the rest.
    fn cross_validate(
        &mut self,
        data: &Dataset,
        found: &mut [Finished],
        rows: usize,
    ) -> Result<()> {
        let (config, mut is_later) = (&data.config.systems, vec![false; data.target.len()]);
        for record in stretches(&data.rows) {
            let count = (config.validation_share * record.len() as f64) as usize;
            data.rows[record.end - count..record.end].iter().for_each(|&row| is_later[row] = true);
        }
        if !is_later.contains(&true) {
            return Ok(());
        }
        let (earlier, later) = (data.only(|row| !is_later[row])?, data.only(|row| is_later[row])?);
        let trees: Vec<_> = found.iter().map(|one| one.tree.clone()).collect();
        // Below this, errors are rounding, and their ratio means nothing.
        let least =
            data.likelihood.of_errors(1e-9 * data.target_scaling.scale).max(f64::MIN_POSITIVE);
        let deviance = |loss: f64| data.likelihood.deviance(loss.max(least));
        let mut residuals = later.residuals();
        for (one, refitted) in found.iter_mut().zip(self.finish(&earlier, &trees, rows)?) {
            let unseen =
                refitted.map_or(Ok(f64::MAX), |one| later.loss(&one.tree, &mut residuals))?;
            one.score += config.validation_weight * (deviance(unseen) - deviance(one.loss));
        }
        Ok(())
    }
}
