//! The loss of finished formulas on rows that they were not fitted to.

use std::sync::Arc;

use super::student::MEDIAN_SIZE;
use super::{Likelihood, OwnLoss, Residuals, Student, named};
use crate::Result;
use crate::error::require;
use crate::regression::scaling::Scaling;

/// The mean loss of each formula's `outputs`. Heavy tails take their scale from the `chosen` one.
pub fn losses(
    (noise, own): (&str, Option<OwnLoss>),
    outputs: &[Vec<f64>],
    chosen: usize,
    target: &[f64],
    weights: &[f64],
) -> Result<Vec<f64>> {
    let rows = target.len();
    let is_table = weights.len() == rows && outputs.iter().all(|one| one.len() == rows);
    require!(rows > 0 && is_table && chosen < outputs.len(), "expected columns of one length");
    let likelihood: Arc<dyn Likelihood> = match (noise, own) {
        (_, Some(own)) => Arc::new(own),
        ("robust", _) => Arc::new(student(&outputs[chosen], target, weights)),
        _ => named(noise)?,
    };
    let scale = likelihood.scaling(target, weights)?.scale;
    let mut residuals = Residuals::new(&*likelihood, scale, target, weights);
    let loss = |outputs: &Vec<f64>| {
        residuals.outputs.fill(outputs[0]);
        residuals.outputs[..rows].copy_from_slice(outputs);
        residuals.measure()
    };
    Ok(outputs.iter().map(loss).collect())
}

fn student(outputs: &[f64], target: &[f64], weights: &[f64]) -> Student {
    let unit = Scaling::robust(target, weights).scale;
    let mut sizes: Vec<_> = outputs.iter().zip(target).map(|(a, b)| (a - b).abs() / unit).collect();
    let errors = sizes.clone();
    let median = *sizes.select_nth_unstable_by(target.len() / 2, f64::total_cmp).1;
    let least = f64::EPSILON;
    let scale = Student::fitted_scale(&errors, weights, (median / MEDIAN_SIZE).max(least));
    Student { scale: scale.max(least) }
}
