//! Checks a user's loss, and finds the deviance that it stands for.
//!
//! Errors of density exp(−loss/T) are the least informative that have their mean loss m. Their
//! deviance rises by 2m/T with ln m, which for the kth power of the error is 2/k.

use serde::{Deserialize, Serialize};

use super::floors;
use crate::Result;
use crate::error::require;
use crate::eval::definition::Definition;
use crate::problem::mean_and_deviation;
use crate::regression::scaling::{Scaling, median};

/// The loss is tried at so many quantiles of the target,
const PROBES: usize = 33;
/// with so many sizes of error on each side, a quarter of an octave apart.
const SIZES: usize = 201;
/// The place of the size that is the target's deviation, and the least size in such deviations.
const ONE: usize = 176;
pub const LEAST_SIZE: f64 = 1.0 / (1u64 << (ONE / 4)) as f64;
/// No loss is trusted more than the absolute error, or less than the tenth power.
const SHARPNESS: (f64, f64) = (0.2, 2.0);
/// The scaled loss of a usual fit.
const USUAL: f64 = 0.2;
/// A loss may dip below that of a perfect prediction by this share of a large error's.
const DIP: f64 = 1e-4;

/// Its losses and outputs are scaled.
#[derive(Serialize, Deserialize)]
pub struct Profile {
    pub scaling: Scaling,
    /// The usual loss of predicting the median, in the user's units.
    pub unit: f64,
    /// Lower losses cannot be told from 0.
    pub least: f64,
    /// That of a usual fit.
    pub sharpness: f64,
    /// How many rows of a normal target one row is worth.
    pub efficiency: f64,
    /// The usual loss at each size of error.
    by_size: Vec<f64>,
    /// From the lowest loss up.
    knots: Vec<Knot>,
    /// Outputs in order, with the size of the errors that the loss expects there.
    noise_sizes: Vec<(f64, f64)>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Knot {
    log_loss: f64,
    deviance: f64,
    /// From here up to the next knot.
    sharpness: f64,
}

/// One target's losses, with predictions below it and above it.
type Probe = [Vec<f64>; 2];

fn size(at: usize) -> f64 {
    libm::exp2((at as f64 - ONE as f64) / 4.0)
}

/// Of those that are finite.
fn middle(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.filter(|value| value.is_finite()).collect();
    values.sort_unstable_by(f64::total_cmp);
    values.get(values.len() / 2).copied().unwrap_or(f64::MAX)
}

impl Profile {
    pub fn new(function: &Definition, target: &[f64], weights: &[f64]) -> Result<Self> {
        let counted = target.iter().zip(weights).filter(|row| *row.1 > 0.0);
        let mut sorted: Vec<f64> = counted.map(|row| *row.0).collect();
        require!(!sorted.is_empty(), "there are no rows to learn from");
        sorted.sort_unstable_by(f64::total_cmp);
        let shift = median(target.iter().copied(), weights);
        let scaling = Scaling { shift, ..Scaling::standard(mean_and_deviation(target, weights)) };
        let (floors, of_median) = finite_losses(function, &sorted, shift)?;
        let rows: Vec<usize> =
            (0..PROBES).map(|at| at * (sorted.len() - 1) / (PROBES - 1)).collect();
        let prediction = |y: f64, side: usize, at| y + [-1.0, 1.0][side] * scaling.scale * size(at);
        let probe = |&row: &usize| {
            [0, 1].map(|side| {
                let p = (0..SIZES).map(|at| prediction(sorted[row], side, at)).collect();
                let losses = function.values(&[vec![sorted[row]; SIZES], p]);
                losses.into_iter().map(|loss| loss - floors[row]).collect()
            })
        };
        let mut probes: Vec<Probe> = rows.iter().map(probe).collect();

        let large = middle(probes.iter().flatten().map(|losses| losses[ONE].abs()));
        for at in (0..=ONE).rev().chain(ONE + 1..SIZES) {
            for (probe, &row) in probes.iter().zip(&rows) {
                for (side, losses) in probe.iter().enumerate() {
                    let (y, floor, loss) = (sorted[row], floors[row], losses[at]);
                    require!(
                        !loss.is_finite() || loss >= -(DIP * large + 1e-12 * floor.abs()),
                        "a loss must be lowest where the prediction p is the target y, but for \
                         y = {y:?} it is {:?} at p = y and {:?} at p = {:?}",
                        floor as f32,
                        (floor + loss) as f32,
                        prediction(y, side, at) as f32
                    );
                }
            }
        }

        let usual = |at: usize| middle(probes.iter().flatten().map(|losses| losses[at]));
        let by_size: Vec<f64> = (0..SIZES).map(usual).collect();
        let of_median = middle(of_median.iter().zip(&floors).map(|(loss, floor)| loss - floor));
        let is_clear = |loss: &f64| *loss > 1e-12 * large && *loss < f64::MAX;
        let mut candidates = [of_median].into_iter().chain(by_size[ONE..].iter().copied());
        let unit = candidates.find(is_clear).unwrap_or(0.0);
        require!(unit > 0.0, "the loss does not rise as the prediction moves away from the target");
        probes.iter_mut().flatten().flatten().for_each(|loss| *loss /= unit);
        let by_size: Vec<f64> = by_size.into_iter().map(|loss| loss / unit).collect();
        let least = least_loss(&by_size);

        let (mut knots, mut typical, mut temperature) = (Vec::<Knot>::new(), None, 8.0);
        while let Some(noise) =
            Errors::at(&probes, temperature).filter(|own| own.loss > 1e3 * least)
        {
            let log_loss = libm::log(noise.loss);
            let sharpness = (2.0 * noise.loss / temperature).clamp(SHARPNESS.0, SHARPNESS.1);
            if knots.last().is_none_or(|last| log_loss < last.log_loss) {
                let above = knots.last().map_or((0.0, 0.0), |last| (last.log_loss, last.deviance));
                let deviance = above.1 + sharpness * (log_loss - above.0);
                knots.push(Knot { log_loss, deviance, sharpness });
            }
            if typical.as_ref().is_none_or(|(own, _): &(Errors, f64)| own.loss > USUAL) {
                typical = Some((noise, sharpness));
            }
            temperature /= 4.0;
        }
        let Some((errors, sharpness)) = typical else {
            return Err(crate::error::invalid!("the loss is too coarse to fit constants by"));
        };
        knots.reverse();
        let usual_size = middle(errors.sizes.iter().copied());
        let noise_size =
            |(&row, size): (&usize, &f64)| (scaling.scaled(sorted[row]), size / usual_size);
        Ok(Self {
            scaling,
            unit,
            least,
            sharpness,
            // As for a quantile: fits are less certain than the likelihood says, the more so the
            // further the noise is from normal.
            efficiency: (2.0 * errors.lesser_side.max(0.01)).sqrt()
                / sharpness.max(1.0 / sharpness),
            by_size,
            knots,
            noise_sizes: rows.iter().zip(&errors.sizes).map(noise_size).collect(),
        })
    }

    fn knot(&self, is_below: impl Fn(&Knot) -> bool) -> Knot {
        self.knots[self.knots.partition_point(is_below).saturating_sub(1)]
    }

    /// With its slope by the logarithm of the loss.
    pub fn deviance(&self, loss: f64) -> (f64, f64) {
        let log_loss = libm::log(loss);
        let knot = self.knot(|knot| knot.log_loss <= log_loss);
        (knot.deviance + knot.sharpness * (log_loss - knot.log_loss), knot.sharpness)
    }

    pub fn loss(&self, deviance: f64) -> f64 {
        let knot = self.knot(|knot| knot.deviance <= deviance);
        libm::exp(knot.log_loss + (deviance - knot.deviance) / knot.sharpness)
    }

    pub fn of_errors(&self, size: f64) -> f64 {
        let at = (4.0 * libm::log2(size) + ONE as f64).round() as usize;
        self.by_size[at.min(SIZES - 1)].max(self.least)
    }

    /// The size of the errors whose loss is the least.
    pub fn resolution(&self) -> f64 {
        size(self.by_size.partition_point(|&loss| loss < self.least))
    }

    pub fn noise_size(&self, output: f64) -> f64 {
        let sizes = &self.noise_sizes;
        let at = sizes.partition_point(|knot| knot.0 < output);
        let (below, above) = (sizes[at.saturating_sub(1)], sizes[at.min(sizes.len() - 1)]);
        let share = if above.0 > below.0 { (output - below.0) / (above.0 - below.0) } else { 0.0 };
        below.1 + share * (above.1 - below.1)
    }
}

/// Each row's loss at a perfect prediction, and at the target's median.
fn finite_losses(
    function: &Definition,
    target: &[f64],
    median: f64,
) -> Result<(Vec<f64>, Vec<f64>)> {
    let floors = floors(function, target);
    let constant = if median == 0.0 { 1e-300 } else { median };
    let of_median = function.values(&[target.to_vec(), vec![constant; target.len()]]);
    for (y, floor) in target.iter().zip(&floors) {
        require!(
            floor.is_finite(),
            "the loss must be finite for a perfect prediction, but it is {floor} at y = p = {y:?}"
        );
    }
    for (y, loss) in target.iter().zip(&of_median) {
        require!(
            loss.is_finite(),
            "the loss must be finite where the prediction is the target's median, but it is {loss} \
             at y = {y:?}, p = {median:?}"
        );
    }
    Ok((floors, of_median))
}

/// Where small errors stop raising the loss, it is flat or is lost in rounding.
fn least_loss(by_size: &[f64]) -> f64 {
    let is_stalled = |&at: &usize| by_size[at] < 1e-9 && by_size[at] <= by_size[at - 1].max(0.0);
    let least = (1..SIZES - 1).rfind(is_stalled).map_or(by_size[0], |at| {
        let rounding = by_size[..=at].iter().fold(0.0, |most, loss| loss.abs().max(most));
        (100.0 * rounding).max(1e-3 * by_size[at + 1])
    });
    least.clamp(1e-100, 1e-5)
}

/// Those of density exp(−loss/T).
struct Errors {
    loss: f64,
    /// Their mean size at each probe.
    sizes: Vec<f64>,
    /// The share that have the rarer sign.
    lesser_side: f64,
}

impl Errors {
    /// `None` if they are too small for the sizes that were tried.
    fn at(probes: &[Probe], temperature: f64) -> Option<Self> {
        let (mut loss, mut sizes, mut below) = (0.0, Vec::new(), 0.0);
        let widths: Vec<f64> = (0..SIZES).map(size).collect();
        for probe in probes {
            let (mut masses, mut losses, mut errors) = ([0.0; 2], 0.0, 0.0);
            for (mass, side) in masses.iter_mut().zip(probe) {
                let is_likely = |loss: f64| loss.is_finite() && loss < 40.0 * temperature;
                for (loss, size) in side.iter().zip(&widths).filter(|point| is_likely(*point.0)) {
                    let own = size * libm::exp(-loss.max(0.0) / temperature);
                    *mass += own;
                    losses += own * loss.max(0.0);
                    errors += own * size;
                }
            }
            let total = masses[0] + masses[1];
            (total > 0.0).then_some(())?;
            loss += losses / total / probes.len() as f64;
            below += masses[0] / total / probes.len() as f64;
            sizes.push(errors / total);
        }
        Some(Self { loss, sizes, lesser_side: below.min(1.0 - below) })
    }
}
