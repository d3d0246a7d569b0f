//! Standard errors of a formula's constants, and the spread of its errors on new rows.
//!
//! Both take the formula's form as given, and linearise it in its constants.

use nalgebra::DMatrix;
use serde::{Deserialize, Serialize};

use super::criterion::Criterion;
use super::dataset::Dataset;
use super::likelihood::Residuals;
use super::named_constants::{constant_places, with_names};
use super::sampling::Subset;
use super::scaling::{NORMAL_MEDIAN_SIZE, median};
use crate::error::require;
use crate::eval::Table;
use crate::eval::gradients::for_each_block;
use crate::optimize::{orthonormalise, remainders};
use crate::{Kind, Result, Tree};

/// The shares of the errors at which their quantiles are kept, and the same from the other end.
const KNOTS: [f64; 12] =
    [0.0, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.075, 0.1, 0.16, 0.25, 0.4];

/// Model files hold this.
#[derive(Clone, Serialize, Deserialize)]
pub struct Uncertainty {
    /// The formula with a name in each constant's place.
    pub form: Tree,
    pub constants: Vec<Constant>,
    /// The rows of a triangular F, for which F·Fᵀ is the covariance of the tree's own numbers.
    pub covariance_factor: Vec<Vec<f64>>,
    pub degrees_of_freedom: f64,
    pub noise: NoiseSize,
    /// Probabilities with their quantiles, of leave-one-out errors in their own deviations.
    pub quantiles: Vec<(f64, f64)>,
    /// Whether the form is the user's. Its nodes are then in the tree's places, and a constant is
    /// in every one that has its name, times the number there.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_given: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Constant {
    pub name: String,
    /// The index of its node in the tree.
    pub place: usize,
    /// With the sign that the formula shows before it.
    pub value: f64,
    pub standard_error: f64,
}

/// The noise's deviation is `deviation` times (output / `least_output`) to `power`, or more.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct NoiseSize {
    pub deviation: f64,
    pub power: f64,
    pub least_output: f64,
}

impl NoiseSize {
    fn at(&self, output: f64) -> f64 {
        let growth = (output.abs() / self.least_output).max(1.0);
        self.deviation * if self.power == 0.0 { 1.0 } else { libm::pow(growth, self.power) }
    }

    /// Constant, or growing as the output or its root if that is clearly likelier.
    fn fitted(errors: &[f64], outputs: &[f64], weights: &[f64], margin: f64) -> Self {
        let total: f64 = weights.iter().sum();
        let mean = |value: &dyn Fn(usize) -> f64| {
            (0..weights.len()).map(|at| weights[at] / total * value(at)).sum::<f64>()
        };
        let has_one_sign = outputs.iter().all(|output| output * outputs[0].signum() > 0.0);
        let least_output = if has_one_sign {
            outputs.iter().map(|output| output.abs()).fold(f64::MAX, f64::min)
        } else {
            1.0
        };
        let fit = |power: f64| {
            let shape = Self { deviation: 1.0, power, least_output };
            let deviation = mean(&|at| (errors[at] / shape.at(outputs[at])).powi(2)).sqrt();
            let deviance =
                2.0 * (libm::log(deviation) + mean(&|at| libm::log(shape.at(outputs[at]))));
            (deviance + if power > 0.0 { margin } else { 0.0 }, Self { deviation, ..shape })
        };
        let powers = if has_one_sign { &[0.0, 0.5, 1.0][..] } else { &[0.0] };
        powers
            .iter()
            .map(|&power| fit(power))
            .min_by(|a, b| a.0.total_cmp(&b.0))
            .expect("there is one")
            .1
    }
}

impl Uncertainty {
    /// Of a tree that was fitted to `subset`, whose columns are in `table`. `None` if its
    /// derivatives are not finite.
    pub fn new(
        data: &Dataset,
        subset: &Subset,
        table: &Table<f64>,
        tree: &Tree,
    ) -> Result<Option<Self>> {
        let (count, width, places) = (subset.rows.len(), table.width(), constant_places(tree));
        let (mut outputs, mut columns) = (vec![0.0; width], vec![0.0; width * places.len()]);
        for_each_block(tree, &places, table, |from, block, gradients| {
            outputs[from..][..block.len()].copy_from_slice(block);
            for (column, part) in
                columns.chunks_exact_mut(width).zip(gradients.chunks_exact(block.len()))
            {
                column[from..][..block.len()].copy_from_slice(part);
            }
        })?;
        let target: Vec<f64> = subset.rows.iter().map(|&row| data.target[row]).collect();
        let scores = Scores::new(data, &target, &outputs, &subset.weights);
        for column in columns.chunks_exact_mut(width) {
            let weighted = |(value, root): (&mut f64, &f64)| {
                *value = if value.is_finite() { *value * root } else { 0.0 }
            };
            column.iter_mut().zip(&scores.sqrt_weights).for_each(weighted);
        }
        let factor = orthonormalise(&mut columns, width);
        let remainders = remainders(&columns, width);
        // A constant that the others can stand in for is not reported.
        let kept: Vec<usize> = (0..places.len()).filter(|&at| factor[(at, at)] > 0.0).collect();
        let places: Vec<usize> = kept.iter().map(|&at| places[at]).collect();
        let factor = DMatrix::from_fn(kept.len(), kept.len(), |row, column| {
            factor[(kept[row], kept[column])]
        });
        let Some(inverse) =
            factor.solve_upper_triangular(&DMatrix::identity(places.len(), places.len()))
        else {
            return Ok(None);
        };

        let (rows, criterion) = (
            data.effective_rows(&subset.weights),
            Criterion::new(data, data.effective_rows(&subset.weights)),
        );
        let spent: f64 = remainders[..count].iter().map(|remainder| 1.0 - remainder).sum();
        let degrees_of_freedom = (rows - spent).max(1.0);
        let factor = inverse * (scores.dispersion / degrees_of_freedom).sqrt();

        // The choice of the form has fitted some noise too.
        let choice = criterion.structure_nats(&data.algebra.read(tree), true);
        let optimism = libm::exp(data.config.finishing.optimism * choice / rows);
        let error = |at: usize| optimism * (target[at] - outputs[at]) / remainders[at].sqrt();
        let errors: Vec<f64> = (0..count).map(error).collect();
        let (noise, quantiles) = spread_of_errors(data, subset, &errors, &outputs);

        let (form, named) = with_names(tree, &places, data.table.names())?;
        let constant = |(at, (name, value))| Constant {
            name,
            place: places[at],
            value,
            standard_error: factor.row(at).norm(),
        };
        let constants: Vec<_> = named.into_iter().enumerate().map(constant).collect();
        let covariance_factor = factor
            .row_iter()
            .enumerate()
            .map(|(at, row)| row.iter().skip(at).copied().collect())
            .collect();
        let is_finite = noise.deviation.is_finite()
            && constants.iter().all(|one| one.standard_error.is_finite());
        Ok(is_finite.then_some(Self {
            form,
            constants,
            covariance_factor,
            degrees_of_freedom,
            noise,
            quantiles,
            is_given: false,
        }))
    }

    /// Each use of each constant in turn: the constant's index, the place, and its factor there.
    fn uses(&self) -> Vec<(usize, usize, f64)> {
        let mut uses = Vec::new();
        for (at, constant) in self.constants.iter().enumerate() {
            let kind = Kind::Variable { name: constant.name.as_str().into(), lag: 0 };
            let named = self.form.nodes().iter().enumerate().filter(|(_, node)| node.kind == kind);
            match self.is_given {
                true => uses.extend(named.map(|(place, node)| (at, place, node.number))),
                false => uses.push((at, constant.place, 1.0)),
            }
        }
        uses
    }

    /// For each row of `table`, the deviation of a new target from `predicted`: that of the noise
    /// and that of the constants together.
    pub fn deviations(
        &self,
        tree: &Tree,
        table: &Table<f64>,
        predicted: &[f64],
    ) -> Result<Vec<f64>> {
        let (uses, factor) = (self.uses(), &self.covariance_factor);
        let places: Vec<usize> = uses.iter().map(|one| one.1).collect();
        let is_triangle = factor.iter().rev().map(Vec::len).eq(1..=self.constants.len());
        require!(is_triangle, "the covariance does not suit the constants");
        let mut deviations: Vec<f64> =
            predicted.iter().map(|&output| self.noise.at(output)).collect();
        for_each_block(tree, &places, table, |from, block, gradients| {
            for (row, deviation) in
                deviations[from.min(predicted.len())..].iter_mut().take(block.len()).enumerate()
            {
                let along = |column: usize| {
                    let earlier = uses.iter().enumerate().take_while(|(_, one)| one.0 <= column);
                    let part = |(at, &(own, _, number)): (usize, &(usize, usize, f64))| {
                        factor[own][column - own] * number * gradients[at * block.len() + row]
                    };
                    earlier.map(part).sum::<f64>()
                };
                let variance: f64 = (0..factor.len()).map(|column| along(column).powi(2)).sum();
                *deviation = libm::hypot(
                    *deviation,
                    if variance.is_finite() { variance.sqrt() } else { 0.0 },
                );
            }
        })?;
        Ok(deviations)
    }
}

/// The size of the noise and the quantiles of leave-one-out `errors` in it.
pub(super) fn spread_of_errors(
    data: &Dataset,
    subset: &Subset,
    errors: &[f64],
    outputs: &[f64],
) -> (NoiseSize, Vec<(f64, f64)>) {
    let (count, rows) = (errors.len(), data.effective_rows(&subset.weights));
    let weights = if data.has_precisions { vec![1.0; count] } else { subset.weights.clone() };
    let margin = Criterion::new(data, rows).per_nat * data.config.noise.margin.1;
    let noise = NoiseSize::fitted(errors, &outputs[..count], &weights, margin);
    let standard =
        |at: usize| if noise.deviation > 0.0 { errors[at] / noise.at(outputs[at]) } else { 0.0 };
    (noise, quantiles((0..count).map(standard).zip(weights).collect(), rows))
}

/// The scale of an M-estimator's covariance, from how its score moves with the outputs.
pub(super) struct Scores {
    /// Of each row's weight over the likelihood's variance there. They are padded with 0.
    pub sqrt_weights: Vec<f64>,
    /// The mean square of the score over the square of its mean slope (Huber 1964).
    pub dispersion: f64,
}

impl Scores {
    pub fn new(data: &Dataset, target: &[f64], outputs: &[f64], weights: &[f64]) -> Self {
        let (scale, total) = (data.target_scaling.scale, weights.iter().sum::<f64>());
        let sizes: Vec<f64> = outputs
            .iter()
            .map(|output| data.likelihood.noise_size(data.target_scaling.scaled(*output)))
            .collect();
        let sizes = &sizes[..target.len()];
        let typical = median(
            (0..target.len()).map(|at| ((target[at] - outputs[at]) / sizes[at]).abs()),
            weights,
        );
        // Wide enough to see the density of the errors, where the score is a step (Powell 1991).
        let reach = typical / NORMAL_MEDIAN_SIZE * libm::pow(target.len() as f64, -0.2);
        let mut residuals = Residuals::<f64>::new(&*data.likelihood, scale, target, weights);
        let mut scores = |shift: f64| {
            residuals.outputs.copy_from_slice(outputs);
            residuals
                .outputs
                .iter_mut()
                .zip(sizes)
                .for_each(|(output, size)| *output += shift * size);
            residuals.measure();
            (0..target.len())
                .map(|at| residuals.sqrt_weights[at] * residuals.weighted[at] * sizes[at])
                .collect::<Vec<_>>()
        };
        let mean_square = |values: &[f64]| {
            values
                .iter()
                .zip(weights)
                .map(|(value, weight)| value * (value / (weight / total)))
                .sum::<f64>()
        };
        let pearson: Vec<f64> = (0..target.len())
            .map(|at| weights[at] / total * (target[at] - outputs[at]) / sizes[at])
            .collect();
        let slope = (scores(-reach).iter().sum::<f64>() - scores(reach).iter().sum::<f64>())
            / (2.0 * reach);
        let is_least_squares = data.likelihood.sharpness() == 1.0;
        let dispersion = if is_least_squares || !slope.is_normal() {
            mean_square(&pearson)
        } else {
            mean_square(&scores(0.0)) / (slope * slope)
        };
        let mut sqrt_weights: Vec<f64> = weights
            .iter()
            .zip(sizes)
            .map(|(weight, size)| (weight / total).sqrt() / size)
            .collect();
        sqrt_weights.resize(outputs.len(), 0.0);
        Self { sqrt_weights, dispersion }
    }
}

/// At [`KNOTS`], with each error's probability as its rank over one more than `rows`. Between two
/// such, a new error falls with just the difference of their probabilities.
fn quantiles(mut errors: Vec<(f64, f64)>, rows: f64) -> Vec<(f64, f64)> {
    errors.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)));
    let (total, mut below) = (errors.iter().map(|error| error.1).sum::<f64>(), 0.0);
    let ranked: Vec<(f64, f64)> = errors
        .iter()
        .map(|&(error, weight)| {
            below += weight / total;
            ((rows * (below - weight / total / 2.0) + 0.5) / (rows + 1.0), error)
        })
        .collect();
    let shares = KNOTS.into_iter().chain(KNOTS.into_iter().rev().map(|share| 1.0 - share));
    let nearest =
        |share: f64| ranked[ranked.partition_point(|knot| knot.0 < share).min(ranked.len() - 1)];
    let mut knots: Vec<_> = shares.map(nearest).collect();
    knots.dedup_by_key(|knot| knot.0);
    knots
}
