//! Finds the rows that lie far beyond all others.

use crate::regression::dataset::Dataset;
use crate::regression::scaling::{NORMAL_MEDIAN_SIZE, median};
use crate::{Result, Tree};

/// How a row's distance from a formula is measured.
#[derive(Clone, Copy)]
pub enum Residual {
    Plain,
    /// In the row's own deviations, where its weight is a precision.
    Weighted,
    /// The logarithm of their ratio.
    Relative,
}

impl Residual {
    pub fn of(self, data: &Dataset, row: usize, output: f64) -> f64 {
        let target = data.target[row];
        match self {
            Self::Plain => target - output,
            Self::Weighted => (target - output) * data.weights[row].sqrt(),
            // An output of the wrong sign is the formula's fault, and not the row's.
            Self::Relative if target / output <= 0.0 => 0.0,
            Self::Relative => libm::log(target / output),
        }
    }
}

/// The size above which `residuals` are gross outliers, if a few of them are far from 0 and a
/// wide gap divides those from the rest. The long tail of a skewed target has no such gap.
///
/// Beside an exact fit any error is far, so one must also matter beside `spread`, the target's.
pub fn gap(data: &Dataset, residuals: &[f64], weights: &[f64], spread: f64) -> Option<f64> {
    let config = &data.config.noise;
    let mut sizes: Vec<_> = residuals.iter().map(|residual| residual.abs()).zip(weights).collect();
    let deviation = median(sizes.iter().map(|size| size.0), weights) / NORMAL_MEDIAN_SIZE;
    let is_few = weights.len() < config.fewest_rows.1;
    let least = if is_few { config.lone_outlier } else { config.least_outlier };
    let far = (config.outlier_deviations * deviation).max(least * spread);
    sizes.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
    let share = config.outlier_share.max(1.000_001 / weights.len() as f64);
    let (mut left, mut limit) = (share * weights.iter().sum::<f64>(), None);
    for pair in sizes.windows(2).take((share * weights.len() as f64) as usize) {
        let [(outer, weight), (inner, _)] = [pair[0], pair[1]];
        left -= weight;
        if left < 0.0 || outer <= far {
            break;
        }
        if outer > config.outlier_gap * inner {
            limit = Some((config.outlier_gap * inner).max(far));
        }
    }
    limit
}

/// The rows whose residual from `tree` is larger than `limit`.
pub fn beyond(data: &Dataset, tree: &Tree, residual: Residual, limit: f64) -> Result<Vec<usize>> {
    let mut outputs = vec![0.0; data.target.len()];
    data.model.outputs(data, tree, &mut outputs)?;
    let is_beyond = |&row: &usize| residual.of(data, row, outputs[row]).abs() > limit;
    Ok(data.rows.iter().copied().filter(is_beyond).collect())
}

/// `data` with weight 0 on those rows.
pub fn without(data: &Dataset, tree: &Tree, residual: Residual, limit: f64) -> Result<Dataset> {
    let outliers = beyond(data, tree, residual, limit)?;
    data.only(|row| outliers.binary_search(&row).is_err())
}

/// The rows that a fit of `tree` to `data` left out, or all but ignored.
pub fn named(data: &Dataset, tree: &Tree) -> Result<Vec<usize>> {
    let is_left_out = |&row: &usize| data.weights[row] == 0.0 && data.inputs.weights[row] > 0.0;
    let mut rows: Vec<usize> = (0..data.weights.len()).filter(is_left_out).collect();
    if let Some(scale) = data.likelihood.tail_scale() {
        let limit = data.config.noise.outlier_deviations * scale * data.target_scaling.scale;
        rows.extend(beyond(data, tree, Residual::Plain, limit)?);
    }
    Ok(rows)
}
