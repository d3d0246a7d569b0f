//! A user's own loss: a function of the target `y` and the prediction `p`, in the user's units.
//!
//! A row's loss is what it exceeds that of a perfect prediction by.

mod profile;
mod table;

use std::sync::Arc;

use profile::{LEAST_SIZE, Profile};
use serde::{Deserialize, Serialize};
use table::LossTable;

use super::laplace::{FEWEST_ROWS, SMOOTHING};
use super::{Likelihood, Loss, Rows};
use crate::error::{invalid, require};
use crate::eval::definition::{Definition, as_operands};
use crate::regression::scaling::Scaling;
use crate::vector::{Lanes, Real, sums};
use crate::{Result, Tree};

/// The rows in one call of the user's function.
const BLOCK: usize = 4096;
/// The step of a difference, as a share of the error. It is taken towards the target, so it stays
/// where the loss is defined, and it moves no optimum of a power of the error.
const STEP: f64 = 1e-3;
/// Where the loss is flat, a row keeps this share of the usual working weight.
const LEAST_WEIGHT: f64 = 0.1;

#[derive(Clone, Serialize, Deserialize)]
pub struct OwnLoss {
    function: Arc<Definition>,
    profile: Arc<Profile>,
    /// Without one, outputs and losses are in the user's units.
    #[serde(skip)]
    sample: Option<Arc<OnSample>>,
}

/// What is known of some fixed rows.
struct OnSample {
    /// What an error of 1 and a loss of 1 are in the user's units.
    units: (f64, f64),
    target: Vec<f64>,
    floors: Vec<f64>,
    table: Option<LossTable>,
}

/// Each row's loss at a perfect prediction. For a target of 0 that is a limit, as of y·ln p.
fn floors(function: &Definition, target: &[f64]) -> Vec<f64> {
    let perfect = target.iter().map(|&y| if y == 0.0 { 1e-300 } else { y }).collect();
    function.values(&[target.to_vec(), perfect])
}

impl OwnLoss {
    /// The function that `text` defines, or `None` if that is a mere name or number.
    pub fn formula(text: &str) -> Result<Option<Definition>> {
        let mut words = text.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
        if !text.contains('(') && !words.any(|word| word == "y" || word == "p") {
            return Ok(None);
        }
        let read = || {
            let tree = Tree::from_infix(text)?;
            let uses_prediction = tree.names().contains(&"p".into());
            let function = Definition::formula(text.into(), tree, vec!["y".into(), "p".into()])?;
            require!(uses_prediction, "it does not use the prediction, p");
            Ok(Some(function))
        };
        read().map_err(|error: crate::Error| invalid!("the loss {text:?} is not usable: {error}"))
    }

    /// Fails unless `function` is a loss on this target.
    pub fn new(function: Arc<Definition>, target: &[f64], weights: &[f64]) -> Result<Self> {
        let profile = Arc::new(Profile::new(&function, target, weights)?);
        Ok(Self { function, profile, sample: None })
    }

    /// For the rows that have this padded `target`, in the user's units. If it `is_rough`, which
    /// needs scaled units, it is read from a table and never calls the function again.
    pub fn on(&self, target: Vec<f64>, is_scaled: bool, is_rough: bool) -> Self {
        let (function, profile) = (&self.function, &self.profile);
        let units = if is_scaled { (profile.scaling.scale, profile.unit) } else { (1.0, 1.0) };
        let floors = floors(function, &target);
        let table = (is_scaled && is_rough && target.len() <= table::MOST_ROWS)
            .then(|| LossTable::new(function, profile, &target, &floors));
        Self { sample: Some(Arc::new(OnSample { units, target, floors, table })), ..self.clone() }
    }

    /// Writes each row's loss to `weighted`, and its slope by the size of the error to
    /// `sqrt_weights`.
    #[inline(never)]
    fn write_losses<T: Real>(&self, rows: &mut Rows<T>) {
        let (sample, function) = (self.sample.as_deref(), &self.function);
        if let Some(table) = sample.and_then(|sample| sample.table.as_ref()) {
            return table.write_losses(rows);
        }
        let (scale, unit) = sample.map_or((1.0, 1.0), |sample| sample.units);
        for from in (0..rows.target.len()).step_by(BLOCK) {
            let block = from..rows.target.len().min(from + BLOCK);
            let pairs = rows.target[block.clone()].iter().zip(&rows.outputs[block.clone()]);
            let errors: Vec<f64> = pairs.map(|(y, p)| scale * (y.to_f64() - p.to_f64())).collect();
            if !errors.iter().all(|error| error.is_finite()) {
                return rows.weighted.fill(T::from_f64(f64::NAN));
            }
            let target: Vec<f64> = match sample {
                Some(sample) => sample.target[block.clone()].to_vec(),
                None => rows.target[block.clone()].iter().map(|y| y.to_f64()).collect(),
            };
            let floors = match sample {
                Some(sample) => &sample.floors[block.clone()],
                None => &floors(function, &target)[..],
            };
            let (losses, rises) = losses_and_rises(function, target, &errors);
            for (at, row) in block.enumerate() {
                let (loss, counts) = (losses[at] - floors[at], rows.weights[row].to_f64() > 0.0);
                // An infinitely low loss is as undefined as any other.
                let loss = if loss.is_finite() { loss.max(0.0) } else { f64::NAN };
                let rise = if rises[at].is_finite() { rises[at] } else { 0.0 };
                rows.weighted[row] = T::from_f64(if counts { loss / unit } else { 0.0 });
                rows.sqrt_weights[row] = T::from_f64(rise * (scale / unit));
            }
        }
    }

    /// Where the loss is flat or lost in rounding, least squares goes on in its place, so that
    /// constants still settle. `square` is the mean squared error.
    #[inline(never)]
    fn unresolved<T: Real>(&self, rows: &mut Rows<T>, unit: f64, square: f64) -> f64 {
        let (least, size) = (unit * self.profile.least, self.profile.resolution() * rows.scale);
        let total = square + size * size;
        let information = least / total * (size * size / total);
        for row in 0..rows.target.len() {
            let root = T::from_f64((rows.weights[row].to_f64() * information).sqrt());
            rows.sqrt_weights[row] = root;
            rows.weighted[row] = root * (rows.target[row] - rows.outputs[row]);
        }
        least * (square / total)
    }
}

fn losses_and_rises(function: &Definition, y: Vec<f64>, errors: &[f64]) -> (Vec<f64>, Vec<f64>) {
    let (rows, p) = (y.len(), y.iter().zip(errors).map(|(y, error)| y - error).collect());
    let mut columns: [Vec<f64>; 2] = [y, p];
    if function.is_formula() {
        let mut rises = vec![0.0; rows];
        function.slopes(&as_operands(&columns), 1, &mut rises);
        rises.iter_mut().zip(errors).for_each(|(rise, error)| *rise *= -error.signum());
        return (function.values(&columns), rises);
    }
    let [y, p] = &mut columns;
    let step = |y: f64, size: f64| (STEP * size).max(1e-13 * y.abs()).min(size);
    p.extend(y.iter().zip(errors).map(|(&y, &e)| y - e + step(y, e.abs()).copysign(e)));
    y.extend_from_within(..);
    let (losses, p) = (function.values(&columns), &columns[1]);
    let rise = |at: usize| (losses[at] - losses[rows + at]) / (p[at] - p[rows + at]).abs();
    let rises = (0..rows).map(rise).collect();
    (losses, rises)
}

impl Loss for OwnLoss {
    /// The working weight is the slope over the error, whose parabola lies above any loss that
    /// grows no faster than a square. Beyond that it is the curvature of the local power.
    #[inline(always)]
    fn measure<V: Lanes>(&self, zero: V, mut rows: Rows<V::Scalar>) -> f64 {
        self.write_losses(&mut rows);
        let [mean, square] = sums(
            zero,
            rows.target.len(),
            #[inline(always)]
            |at, [mean, square]| {
                let error = zero.load(&rows.target[at..]) - zero.load(&rows.outputs[at..]);
                let weight = zero.load(&rows.weights[at..]);
                let loss = zero.load(&rows.weighted[at..]) + zero * error;
                [loss.fused(weight, mean), (error * error).fused(weight, square)]
            },
        );
        let unit = self.profile.unit / self.sample.as_ref().map_or(1.0, |sample| sample.units.1);
        let is_single = size_of::<V::Scalar>() < size_of::<f64>();
        if mean < unit * self.profile.least && self.sample.is_some() && !is_single {
            return self.unresolved(&mut rows, unit, square);
        }
        let smallest = if is_single { 1e-20 } else { 1e-200 };
        let (usual, tiny) =
            (mean + unit * self.profile.least.max(smallest), LEAST_SIZE * rows.scale);
        let least = usual / (square + tiny * tiny);
        let least = zero.of(LEAST_WEIGHT * least.max(smallest * unit / (rows.scale * rows.scale)));
        let (smoothing, tiny) = (zero.of(SMOOTHING * usual), zero.of(tiny));
        let (half, one) = (zero.of(0.5), zero.of(1.0));
        for at in (0..rows.target.len()).step_by(V::LEN) {
            let error = zero.load(&rows.target[at..]) - zero.load(&rows.outputs[at..]);
            let (loss, rise) =
                (zero.load(&rows.weighted[at..]), zero.load(&rows.sqrt_weights[at..]));
            let (size, steepness) = (error.magnitude() + tiny, rise.magnitude());
            let (excess, per_loss) = (steepness * size - loss, one / (loss + smoothing));
            // At a kink, a row that is hit exactly must not pin the fit.
            let kink = excess.if_below(half * loss, loss * per_loss, one);
            let bend = (excess * per_loss).if_below(one, kink, excess * per_loss);
            let information = half * bend * steepness / size;
            let information = information.if_below(least, least, information);
            let root = (zero.load(&rows.weights[at..]) * information).root();
            let score = half * error.if_below(zero, -rise, rise);
            root.store(&mut rows.sqrt_weights[at..]);
            (root * (score / information)).store(&mut rows.weighted[at..]);
        }
        mean
    }
}

impl Likelihood for OwnLoss {
    fn name(&self) -> String {
        self.function.name.to_string()
    }

    fn as_own(&self) -> Option<&OwnLoss> {
        Some(self)
    }

    fn sharpness(&self) -> f64 {
        self.profile.sharpness
    }

    fn deviance(&self, loss: f64) -> f64 {
        self.profile.deviance(loss).0
    }

    fn worsened(&self, loss: f64, more: f64) -> f64 {
        self.profile.loss(self.deviance(loss) + more)
    }

    fn slope(&self, loss: f64) -> f64 {
        self.profile.deviance(loss).1 / loss
    }

    fn of_errors(&self, size: f64) -> f64 {
        self.profile.of_errors(size)
    }

    fn loss_unit(&self, _: f64) -> f64 {
        self.profile.unit
    }

    fn noise_size(&self, output: f64) -> f64 {
        self.profile.noise_size(output)
    }

    fn scaling(&self, _: &[f64], _: &[f64]) -> Result<Scaling> {
        Ok(self.profile.scaling)
    }

    fn start(&self, target: f64) -> (f64, f64) {
        let (size, robustness) = (self.noise_size(target), (self.sharpness() - 1.0).max(0.0));
        (target, 1.0 / (size * size * (1.0 + robustness * target.abs())))
    }

    fn estimates_mean(&self) -> bool {
        false
    }

    fn information(&self, rows: f64) -> f64 {
        (rows * self.profile.efficiency).max(rows.min(FEWEST_ROWS))
    }
}
