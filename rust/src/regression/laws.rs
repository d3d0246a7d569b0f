//! Whether a formula that is not exact is supported well enough to hold beyond the data.

use super::criterion::Criterion;
use super::dataset::Dataset;
use super::finishing::Finished;
use super::prior::is_power_law;
use super::sampling::Subset;
use super::scaling::median;
use crate::algebra::normal_form::Sum;

/// Whether it is short, and has enough `lead` over a constant for the share of the loss `left`.
pub fn leads(data: &Dataset, criterion: &Criterion, formula: &Sum, left: f64, lead: f64) -> bool {
    let (config, nats) = (&data.config.domain, criterion.structure_nats(formula, true));
    let needed = nats * (config.law_lead.0 + config.law_lead.1 * left);
    nats <= config.law_nats && left <= config.law_loss && lead >= criterion.per_nat * needed
}

/// The square of the median error over the target's median spread. By its loss alone, any formula
/// that reaches a few large targets would look good.
pub fn usual_share_left(data: &Dataset, Subset { rows, weights }: &Subset, outputs: &[f64]) -> f64 {
    let usual = median(rows.iter().map(|&row| data.target[row]), weights);
    let spread = median(rows.iter().map(|&row| (data.target[row] - usual).abs()), weights);
    let errors = rows.iter().map(|&row| data.likelihood.error(outputs[row], data.target[row]));
    if spread > 0.0 { (median(errors, weights) / spread).powi(2) } else { 0.0 }
}

/// A formula is no law if another beats it clearly, or if a simpler one is nearly as good: its
/// further parts may then do anything beyond the data. Power laws all extrapolate much alike.
pub fn weigh_rivals(data: &Dataset, criterion: &Criterion, finished: &mut [Option<Finished>]) {
    let margin = criterion.per_nat * data.config.domain.law_evidence;
    let traits = |one: &Finished| {
        let formula = data.algebra.read(&one.tree);
        let is_plain = formula.offset == 0.0 && is_power_law(&formula);
        (one.score, criterion.structure_nats(&formula, is_plain), is_plain)
    };
    let all: Vec<_> = finished.iter().flatten().map(traits).collect();
    for (one, &(score, nats, is_plain)) in finished.iter_mut().flatten().zip(&all) {
        let is_exact = one.loss <= criterion.floor * data.loss_unit();
        one.is_law &= all.iter().all(|&(rival, fewer, _)| {
            let is_simpler = fewer < nats && !is_plain && !is_exact;
            rival >= score + if is_simpler { margin } else { -margin }
        });
    }
}
