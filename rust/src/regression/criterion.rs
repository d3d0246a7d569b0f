//! The description length that weighs a formula's loss against its complexity, in the search and
//! in the final choice alike.
//!
//! It follows Bartlett, Desmond and Ferreira (2023): the deviance, a code for the structure, and
//! for each parameter a length that grows with its Fisher information. Two more charges stand for
//! doubts about a fitted formula: that it rests on a few rows, and that it may blow up.

use super::config::Stage;
use super::dataset::Dataset;
use super::prior::{structure_nats, wave_charge};
use super::sample::Sample;
use super::scaling::mean;
use crate::algebra::normal_form::Sum;
use crate::eval::tape::Tape;
use crate::optimize::{Influence, NormalEquations, Objective, Support};

/// Its lengths are per row, on the scale of the likelihood's deviance. Lower is better.
#[derive(Clone, Copy)]
pub struct Criterion<'a> {
    data: &'a Dataset,
    /// No loss counts as lower.
    pub floor: f64,
    /// How many rows of a normal target would tell as much.
    pub rows: f64,
    pub per_nat: f64,
    /// For each parameter and call, beyond their nats.
    sparsity: f64,
    /// With more parameters than this a formula could fit any data.
    pub most_parameters: usize,
}

impl<'a> Criterion<'a> {
    /// For a sample of so many [effective rows](Dataset::effective_rows).
    pub fn new(data: &'a Dataset, rows: f64) -> Self {
        let config = &data.config.criterion;
        let rows = data.likelihood.information(rows);
        let (floor, most_parameters) =
            (data.likelihood.of_errors(config.exact), data.rows.len() / 2 + 1);
        Self { data, floor, rows, per_nat: 0.0, sparsity: 0.0, most_parameters }
            .overdispersed(data.overdispersion)
    }

    pub fn in_stage(self, stage: &Stage) -> Self {
        Self { sparsity: stage.sparsity, ..self.priced(stage.price) }
    }

    /// With a share of the price for each nat.
    pub fn priced(self, share: f64) -> Self {
        Self { per_nat: share * self.per_nat, ..self }
    }

    /// For errors from which a term can gain this many times what it could from independent ones.
    pub fn overdispersed(self, factor: f64) -> Self {
        let config = &self.data.config.criterion;
        Self { per_nat: 2.0 * config.price * (factor / self.rows + 1.0 / config.most_rows), ..self }
    }

    pub fn with_floor(self, floor: f64) -> Self {
        Self { floor, ..self }
    }

    /// The search gives every formula an offset, which may go in the end.
    pub fn structure_nats(&self, formula: &Sum, may_lack_offset: bool) -> f64 {
        structure_nats(
            formula,
            may_lack_offset && !self.data.has_centred,
            self.data.varying.len(),
            &self.data.config.prior,
        ) + self.data.further_nats(formula)
    }

    /// The nats that state the parameters as precisely as the data tell them apart. Without
    /// `has_offset` the first is not fitted. The weights of so many outer `terms` follow it.
    pub fn parameter_nats(
        &self,
        parameters: &[f64],
        terms: usize,
        normal: &NormalEquations,
        loss: f64,
        has_offset: bool,
    ) -> f64 {
        let precision = self.rows * self.data.likelihood.slope(loss.max(self.floor));
        let nats =
            |size: f64, information: f64| 0.5 * libm::log1p(precision * information * size * size);
        let mut information = normal.information(has_offset);
        // An offset far from 0 is no harder to state than the target's own mean.
        let size = (parameters[0] - self.data.target_scaling.scaled(0.0)).abs().min(1.0);
        let offset = information.next().filter(|_| has_offset).map_or(0.0, |own| nats(size, own));
        // A step between two rows has no slope at either, and yet its place must be stated.
        let least = self.data.config.criterion.least_inner * 0.5 * libm::log(self.rows);
        let each = information.zip(&parameters[1..]).map(|(own, &size)| nats(size, own));
        let floor = |at: usize| if at < terms { 0.0 } else { least };
        offset + each.enumerate().map(|(at, own)| own.max(floor(at))).sum::<f64>()
    }

    /// Before any [doubts](Self::doubts).
    pub fn length(&self, formula: &Sum, parameters: usize, loss: f64, nats: f64) -> f64 {
        let sparsity = if self.sparsity > 0.0 {
            self.sparsity * (parameters + formula.calls()) as f64
        } else {
            0.0
        };
        // As in the corrected AIC: the fewer rows are left over, the more a search finds by chance.
        let crowding = 1.0
            + self.data.config.criterion.small_sample * (parameters - 1) as f64
                / (self.rows - parameters as f64).max(1.0);
        let length =
            self.data.likelihood.deviance(loss.max(self.floor)) + self.per_nat * crowding * nats;
        // This turns a NaN into the worst length.
        (length + sparsity).min(f64::MAX)
    }

    /// What a fitted formula is charged beyond its length. `effort` is for [`Model::instability`].
    /// It stops adding up as soon as a charge `is_decisive`.
    ///
    /// [`Model::instability`]: super::model::Model::instability
    pub fn doubts(
        &self,
        objective: &mut dyn Objective,
        sample: &Sample<f64>,
        (formula, has_offset): (&mut Sum, bool),
        effort: usize,
        is_decisive: &dyn Fn(f64) -> bool,
    ) -> f64 {
        let (data, config) = (self.data, &self.data.config.criterion);
        let (tape, parameters) = (Tape::new(formula), formula.parameters());
        let is_due =
            data.units.as_ref().is_some_and(|units| units.explains_growth(data, formula, effort));
        let instability =
            if is_due { 0.0 } else { data.model.instability(sample, &tape, &parameters, effort) };
        // A steep law passes the target's range in the domain's corners, where no row fell.
        let is_steep_law = 0.0 < instability
            && instability < 1.0
            && data.likelihood.estimates_mean()
            && data.model.as_simulation().is_none()
            && self.structure_nats(formula, true) <= data.config.domain.law_nats
            && objective.loss(&tape, &parameters) <= data.likelihood.of_errors(config.steep_errors);
        let instability = if is_steep_law { 0.0 } else { instability };
        let mut charge =
            instability * (config.instability.0 + config.instability.1 * 2.0 / self.rows);
        if !is_decisive(charge) {
            charge += wave_charge(sample, formula);
        }
        if !is_decisive(charge) {
            charge += self.unconfirmed(objective, sample, (&tape, &parameters), has_offset);
        }
        charge
    }

    /// The part of a formula's gain that the jackknife does not confirm.
    pub fn unconfirmed(
        &self,
        objective: &mut dyn Objective,
        sample: &Sample<f64>,
        (tape, parameters): (&Tape, &[f64]),
        has_offset: bool,
    ) -> f64 {
        let (config, deviance) =
            (&self.data.config.criterion, |loss| self.data.likelihood.deviance(loss));
        let loss = objective.loss(tape, parameters);
        if loss <= self.floor {
            return 0.0;
        }
        let Influence { supports, leverages } = objective.influence(tape, parameters, has_offset);
        let excess = |Support { gain, squared_t }| {
            (deviance(loss + gain)
                - deviance(loss)
                - config.jackknife_credit * squared_t / self.rows)
                .max(0.0)
        };
        let total: f64 =
            supports.into_iter().map(|[held, free]| excess(held).max(excess(free))).sum();
        if total == 0.0 {
            return 0.0;
        }
        // A steep step is placed by a few rows, yet explains the rest. So at worst, the formula
        // knows no more than a constant does of the rows that decide it.
        let (mut residuals, usual) =
            (sample.residuals(), mean(sample.target.iter().copied(), &sample.weights));
        residuals.outputs.copy_from_slice(&objective.outputs());
        for (output, leverage) in residuals.outputs.iter_mut().zip(leverages) {
            *output += (config.leverage_factor * leverage).min(1.0) * (usual - *output);
        }
        total.min((deviance(residuals.measure()) - deviance(loss - objective.penalty())).max(0.0))
    }

    /// The rise in `loss` that is worth saving this many nats.
    pub fn allowance(&self, loss: f64, nats: f64) -> f64 {
        self.data.likelihood.worsened(loss.max(self.floor), self.per_nat * nats) - loss
    }

    /// The highest loss after rounding so many parameters, each by a share of its standard error.
    pub fn rounding_limit(&self, loss: f64, rounded: usize) -> f64 {
        let errors = self.data.config.finishing.rounding_errors;
        self.data.likelihood.worsened(loss, rounded as f64 * errors * errors / self.rows)
            + 1e-3 * self.floor
    }
}
