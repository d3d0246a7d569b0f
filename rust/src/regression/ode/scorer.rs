//! What simulations are measured against: the rows in segments, and a model of their noise.

use std::ops::Range;
use std::sync::Arc;

use super::field::Field;
use super::integrator::{Integrator, Path, Precision};
use super::paths::{Paths, spread};
use crate::Rng;
use crate::regression::config::Odes;
use crate::regression::dataset::extremes;

#[derive(Clone)]
pub struct Scorer {
    pub config: Odes,
    pub paths: Arc<Paths>,
    /// Each is simulated from a start of its own.
    pub segments: Vec<Range<usize>>,
    /// About how many rows each has.
    pub length: usize,
    /// The spread of each state, and of any velocity.
    pub scales: Vec<f64>,
    /// For each row and measured state, what the noise's deviation is proportional to.
    sizes: Vec<f64>,
    /// For each measured state, the noise's variance against those sizes.
    variances: Vec<f64>,
    /// For each row and measured state, the root of its weight.
    pub sqrt_weights: Vec<f64>,
    /// How many rows tell as much as one with an independent error.
    pub correlation: f64,
    /// How many steps a sound simulation takes.
    pub usual_steps: usize,
    /// For each segment and state, where it is known to start, and the inverse of that variance.
    pub anchors: Vec<(f64, f64)>,
    /// Whether small errors that are not noise count for little. A coarse solver leaves such.
    pub is_lenient: bool,
}

/// How far a path is from the rows.
#[derive(Clone)]
pub struct Misfit {
    /// Each state's mean square against the noise's sizes.
    pub errors: Vec<f64>,
    /// The mean share of a state's variance that is left.
    pub unexplained: f64,
    /// The residuals' autocorrelation time, in rows.
    pub correlation: f64,
}

impl Scorer {
    /// With even noise, of these variances against the scales.
    pub fn new(
        paths: Arc<Paths>,
        length: usize,
        scales: Vec<f64>,
        variances: &[f64],
        config: &Odes,
    ) -> Self {
        let mut own = Self {
            config: *config,
            segments: paths.cut(length),
            length,
            sizes: scales[..paths.states.len()].repeat(paths.rows()),
            scales,
            variances: Vec::new(),
            sqrt_weights: Vec::new(),
            correlation: 1.0,
            usual_steps: 0,
            anchors: Vec::new(),
            is_lenient: false,
            paths,
        };
        own.weigh(variances);
        own
    }

    pub fn with_length(&self, length: usize) -> Self {
        Self { segments: self.paths.cut(length), length, ..self.clone() }
    }

    pub fn floor(&self) -> f64 {
        self.config.exact * self.config.exact
    }

    pub fn weigh(&mut self, variances: &[f64]) {
        // No state is trusted so much more than another that rounding would hide the other.
        let least = self.floor() + 1e-6 * variances.iter().copied().fold(0.0, f64::max);
        self.variances = variances.iter().map(|own| own + least).collect();
        let deviations: Vec<f64> = self.variances.iter().map(|own| own.sqrt()).collect();
        let pairs = self.sizes.iter().zip(deviations.iter().cycle());
        self.sqrt_weights = pairs.map(|(size, deviation)| 1.0 / (size * deviation)).collect();
    }

    /// The weighted loss of errors that count as none.
    pub fn least_loss(&self) -> f64 {
        self.variances.iter().map(|own| self.paths.rows() as f64 * self.floor() / own).sum()
    }

    /// Lets each state's noise grow with its value, as far as that makes the residuals likelier.
    /// `value(state, row)` is the best estimate.
    pub fn shape_noise(&mut self, value: impl Fn(usize, usize) -> f64) {
        let (rows, given, mut variances) = (self.paths.rows(), self.paths.states.len(), Vec::new());
        for (state, measured) in self.paths.states.iter().enumerate() {
            let values: Vec<f64> =
                (0..rows).map(|row| value(state, row) / self.scales[state]).collect();
            let residual = |row: usize| measured[row] / self.scales[state] - values[row];
            let usual = values.iter().map(|own| own * own).sum::<f64>() / rows as f64;
            let size = |knee: f64, row: usize| {
                1.0 + (values[row] * values[row] / usual - 1.0) / (1.0 + knee * knee)
            };
            let variance = |size: &dyn Fn(usize) -> f64| {
                (0..rows).map(|row| residual(row) * residual(row) / size(row)).sum::<f64>()
                    / rows as f64
            };
            let even = variance(&|_| 1.0);
            let gain = |knee: f64| {
                let sizes: f64 = (0..rows).map(|row| libm::log(size(knee, row))).sum();
                0.5 * (rows as f64 * libm::log(even / variance(&|row| size(knee, row))) - sizes)
                    / self.correlation
            };
            let is_noisy = even > self.config.least_noise * self.config.least_noise;
            let knees =
                self.config.knees.into_iter().filter(|_| is_noisy).map(|knee| (gain(knee), knee));
            let best = knees
                .filter(|own| own.0 > self.config.knee_nats)
                .max_by(|a, b| a.0.total_cmp(&b.0));
            let size = |row: usize| best.map_or(1.0, |(_, knee)| size(knee, row));
            (0..rows).for_each(|row| {
                self.sizes[row * given + state] = self.scales[state] * size(row).sqrt()
            });
            variances.push(variance(&size));
        }
        self.weigh(&variances);
    }

    /// The rows that the starts leave over.
    pub fn spare_rows(&self) -> f64 {
        self.paths.rows().saturating_sub(self.paths.order * self.segments.len()).max(1) as f64
    }

    /// How many rows with independent errors would tell as much.
    pub fn rows(&self) -> f64 {
        let (fewest, most) = self.config.effective_rows;
        (self.spare_rows() / self.correlation).clamp(fewest, most).min(self.spare_rows())
    }

    /// The same of all measured values.
    pub fn values(&self) -> f64 {
        self.rows() * self.paths.states.len() as f64
    }

    /// The share of the variance below which residuals count for little.
    pub fn fine_variance(&self) -> f64 {
        let is_fine = self.is_lenient && self.correlation >= self.config.white;
        if is_fine { self.config.fine * self.config.fine } else { 0.0 }
    }

    /// The nats that describe such residuals.
    pub fn nats(&self, misfit: &Misfit) -> f64 {
        let (all, each) = self.config.fine_values;
        let fine_rows = (all / misfit.errors.len() as f64 + each).min(self.rows());
        let own = |error: &f64| {
            let (error, coarse) =
                (error + self.floor(), (error + self.floor()).max(self.fine_variance()));
            self.rows() * libm::log(coarse) + fine_rows * libm::log(error / coarse)
        };
        0.5 * misfit.errors.iter().map(own).sum::<f64>()
    }

    /// For each state of one segment: how far its anchor is from `start`, and that distance's weight.
    pub fn anchor_residuals(
        &self,
        segment: usize,
        start: &[f64],
    ) -> impl Iterator<Item = (f64, f64)> {
        let (anchors, weight) = (
            self.anchors.iter().skip(segment * self.scales.len()),
            self.spare_rows() / self.rows(),
        );
        anchors
            .zip(start)
            .map(move |((anchor, precision), value)| (anchor - value, weight * precision))
    }

    fn precision(&self, tolerance: f64) -> Precision<'_> {
        let (config, rows) = (&self.config, self.paths.rows());
        let (fixed, per_row, per_step) = config.allowance;
        let allowance = fixed.max(per_row * rows).max(per_step * self.usual_steps);
        Precision {
            scales: &self.scales,
            tolerance,
            substeps: config.substeps,
            allowance,
            bound: config.explosion,
        }
    }

    /// Adds about how long it took to `nanoseconds`.
    pub fn simulate(&self, field: Field, starts: &[f64], nanoseconds: &mut usize) -> Option<Path> {
        let noise = self.variances.iter().copied().fold(f64::INFINITY, f64::min).sqrt();
        let tolerance = (self.config.tolerance_share * noise)
            .clamp(self.config.tolerances.0, self.config.tolerances.1);
        let (mut integrator, mut path) =
            (Integrator::new(field, &self.paths, self.precision(tolerance)), Path::default());
        let mut segments = self.segments.iter().zip(starts.chunks_exact(self.scales.len()));
        let holds = segments.all(|(rows, start)| integrator.run(rows.clone(), start, &mut path));
        *nanoseconds += integrator.nanoseconds();
        holds.then_some(path)
    }

    /// Where `path` is at the start of each segment.
    pub fn starts(&self, path: &Path) -> Vec<f64> {
        let count = self.scales.len();
        self.segments
            .iter()
            .flat_map(|rows| &path.states[rows.start * count..][..count])
            .copied()
            .collect()
    }

    fn residuals(&self, path: &Path, state: usize) -> impl Iterator<Item = f64> {
        let simulated = path.states[state..].iter().step_by(self.scales.len());
        self.paths.states[state].iter().zip(simulated).map(|(a, b)| a - b)
    }

    /// The weighted sum of squares.
    pub fn loss(&self, path: &Path) -> f64 {
        let given = self.paths.states.len();
        let own = |state: usize| {
            let sqrt_weights = self.sqrt_weights[state..].iter().step_by(given);
            self.residuals(path, state)
                .zip(sqrt_weights)
                .map(|(a, b)| (a * b) * (a * b))
                .sum::<f64>()
        };
        let starts = self.starts(path);
        let anchor_residuals = starts
            .chunks_exact(self.scales.len())
            .enumerate()
            .flat_map(|(at, own)| self.anchor_residuals(at, own));
        (0..given).map(own).chain(anchor_residuals.map(|(gap, weight)| weight * gap * gap)).sum()
    }

    pub fn misfit(&self, path: &Path) -> Misfit {
        let (given, rows) = (self.paths.states.len(), self.spare_rows());
        let mut misfit = Misfit { errors: Vec::new(), unexplained: 0.0, correlation: 0.0 };
        for state in 0..given {
            let sizes = self.sizes[state..].iter().step_by(given);
            let sized: Vec<f64> =
                self.residuals(path, state).zip(sizes).map(|(a, b)| a / b).collect();
            let squares: f64 =
                self.residuals(path, state).map(|own| (own / self.scales[state]).powi(2)).sum();
            misfit.errors.push(sized.iter().map(|own| own * own).sum::<f64>() / rows);
            misfit.unexplained += squares / rows / given as f64;
            misfit.correlation += correlation_time(&sized) / given as f64;
        }
        misfit
    }

    /// Starts around the measured states. One that keeps its sign keeps it here too.
    pub fn trial_starts(&self, states: &[Vec<f64>]) -> Vec<f64> {
        let (mut rng, count) = (Rng::for_data(0), self.config.trial_starts);
        let mut starts = vec![0.0; count * states.len()];
        for (state, values) in states.iter().enumerate() {
            let (range, margin) = (extremes(values), self.config.trial_margin * spread(values));
            let (low, high) = (range.low - margin, range.high + margin);
            let slack = 0.05 * range.width();
            let low = if range.low > -slack { low.max(0.3 * range.low).max(0.0) } else { low };
            let high = if range.high < slack { high.min(0.3 * range.high).min(0.0) } else { high };
            // A Latin hypercube.
            let mut places: Vec<usize> = (0..count).collect();
            for start in starts.chunks_exact_mut(states.len()) {
                let place = places.swap_remove(rng.below(places.len())) as f64;
                start[state] = low + (high - low) * (place + 0.25) / (count as f64 - 0.5);
            }
        }
        starts
    }

    /// The share of `starts` from which `field` explodes or becomes undefined.
    pub fn failures(&self, field: Field, starts: &[f64], nanoseconds: &mut usize) -> f64 {
        let (piece, starts) = (&self.paths.pieces[0], starts.chunks_exact(self.scales.len()));
        let (rows, count) =
            (piece.start..piece.end.min(piece.start + self.config.trial_rows), starts.len());
        let fails = |start: &&[f64]| {
            let mut integrator =
                Integrator::new(field, &self.paths, self.precision(self.config.trial_tolerance));
            integrator.keeps_steps = false;
            let holds = integrator.run(rows.clone(), start, &mut Path::default());
            *nanoseconds += integrator.nanoseconds();
            !holds
        };
        starts.filter(fails).count() as f64 / count.max(1) as f64
    }
}

/// By the means of batches, less two standard errors, so that independent values give 1.
fn correlation_time(values: &[f64]) -> f64 {
    let (squares, mut time, mut batch) = (values.iter().map(|own| own * own).sum::<f64>(), 1.0, 2);
    while values.len() >= 6 * batch {
        let sums = values.chunks_exact(batch).map(|own| own.iter().sum::<f64>());
        let chance = 1.0 + 2.0 * (2.0 * batch as f64 / values.len() as f64).sqrt();
        time = (sums.map(|sum| sum * sum).sum::<f64>() / squares / chance).max(time);
        batch *= 2;
    }
    time
}
