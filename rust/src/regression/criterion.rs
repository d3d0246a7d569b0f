//! Weighs a formula's loss against its length, in the search and in the final choice alike.

use super::config::Stage;
use super::dataset::Dataset;
use crate::algebra::normal_form::{Base, Factor, Sum};

/// A description length (Rissanen 1978) per row, on the scale of the likelihood's deviance.
#[derive(Clone, Copy)]
pub struct Criterion<'a> {
    data: &'a Dataset,
    /// No loss counts as lower.
    pub floor: f64,
    per_node: f64,
    /// The share of `per_node` that a node costs beyond the size of a law.
    further_share: f64,
    /// For a term that is only a variable, in the place of its two nodes' price.
    per_linear_term: f64,
    per_parameter: f64,
    per_call: f64,
    rows: f64,
    /// With more parameters than this a formula could fit any data.
    pub most_parameters: usize,
}

impl<'a> Criterion<'a> {
    pub fn new(data: &'a Dataset, rows: f64) -> Self {
        let config = &data.config.criterion;
        let rows = data.likelihood.information(rows).max(config.fewest_rows);
        let choice_nats = libm::log(data.columns.len() as f64);
        let linear_nats = config.linear_nats.0.max(config.linear_nats.1 * choice_nats);
        let node_nats = config.node_nats.max(config.leaf_share * choice_nats);
        let per_node = 2.0 * node_nats / rows + config.least_gain;
        Self {
            data,
            floor: data.likelihood.of_errors(config.exact),
            per_node,
            further_share: config.further_share,
            per_linear_term: 2.0 * linear_nats / rows + 2.0 * config.least_gain,
            per_parameter: 0.0,
            per_call: config.call_nodes * per_node,
            rows,
            most_parameters: data.rows.len() / 2 + 1,
        }
    }

    pub fn in_stage(self, stage: &Stage) -> Self {
        let per_call = if stage.sparsity > 0.0 { stage.sparsity } else { self.per_call };
        Self { per_parameter: stage.sparsity, per_call, further_share: stage.further_share, ..self }
    }

    pub fn with_floor(self, floor: f64) -> Self {
        Self { floor, ..self }
    }

    /// With a share of the price for each node.
    pub fn lenient(self, share: f64) -> Self {
        Self {
            per_node: share * self.per_node,
            per_linear_term: share * self.per_linear_term,
            ..self
        }
    }

    fn rebate(&self) -> f64 {
        (1.0 - self.further_share) * self.per_node
    }

    /// Lower is better.
    pub fn score(
        &self,
        formula: &Sum,
        size: usize,
        parameters: usize,
        loss: f64,
        is_risky: bool,
    ) -> f64 {
        let config = &self.data.config.criterion;
        let is_linear = |factors: &[Factor]| {
            matches!(factors, [Factor { base: Base::Variable(_), power: 1, .. }])
        };
        let linear = formula.terms.iter().filter(|term| is_linear(&term.factors)).count() as f64;
        let price = self.per_linear_term * linear + self.per_node * (size as f64 - 2.0 * linear)
            - self.rebate() * (size as f64 - 2.0 * linear - config.law_size as f64).max(0.0)
            + self.per_parameter * parameters as f64
            + self.per_call * formula.calls() as f64;
        let risk = if is_risky { config.instability } else { 0.0 };
        self.data.likelihood.deviance(loss.max(self.floor)) + price + risk
    }

    /// The rise in `loss` that is worth saving a node of a formula of this size.
    pub fn allowance(&self, loss: f64, size: usize) -> f64 {
        let is_large = size > self.data.config.criterion.law_size;
        let per_node = self.per_node - if is_large { self.rebate() } else { 0.0 };
        let price = per_node.min(self.per_linear_term / 2.0);
        self.data.likelihood.worsened(loss.max(self.floor), price) - loss
    }

    /// The highest loss after rounding so many parameters: about a standard error each, and little in all.
    pub fn rounding_limit(&self, loss: f64, rounded: usize) -> f64 {
        let more = (rounded as f64 / self.rows).min(self.data.config.finishing.rounding_deviance);
        self.data.likelihood.worsened(loss, more) + 1e-3 * self.floor
    }
}
