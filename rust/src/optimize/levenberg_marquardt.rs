//! Levenberg-Marquardt: Gauss-Newton steps, damped until they lower the loss.

use super::{NormalEquations, Objective};
use crate::eval::tape::Tape;
use crate::regression::config::Optimiser;

/// When to stop.
#[derive(Clone, Copy)]
pub struct Stopping<'a> {
    pub config: &'a Optimiser,
    /// Steps that cut the loss by much are not counted.
    pub steps: usize,
    /// Stop when a step promises less than this share of the loss.
    pub tolerance: f64,
    /// Stop at this loss.
    pub floor: f64,
    /// Give up when even the linear model does not promise a loss below this.
    pub threshold: f64,
    /// Which parameters may move. `None` is all.
    pub free: Option<&'a [bool]>,
}

impl<'a> Stopping<'a> {
    /// With every parameter free, and no giving up.
    pub fn new(config: &'a Optimiser, steps: usize, tolerance: f64, floor: f64) -> Self {
        Self { config, steps, tolerance, floor, threshold: f64::INFINITY, free: None }
    }
}

pub struct Minimum {
    pub loss: f64,
    /// At or near the final parameters, if they are finite.
    pub normal: Option<NormalEquations>,
    pub gave_up: bool,
}

/// Lowers `loss`, which the objective has just taken at `parameters`.
pub fn levenberg_marquardt(
    objective: &mut dyn Objective,
    tape: &Tape,
    parameters: &mut Vec<f64>,
    mut loss: f64,
    stopping: Stopping,
) -> Minimum {
    let is_free = |index: usize| stopping.free.is_none_or(|free| free[index]);
    let (mut normal, mut is_stale, mut steps_left) = (None, true, stopping.steps);
    let (config, mut damping) = (stopping.config, f64::NAN);
    let (shrink, grow) = config.damping_factors;
    for _ in 0..config.most_steps {
        if is_stale && loss.is_finite() {
            normal = objective.linearize(tape, parameters);
        }
        let Some(equations) = &normal else { break };
        if damping.is_nan() {
            damping =
                (config.first_damping.0 * equations.least_damping).max(config.first_damping.1);
        }
        let Some((step, gain)) = equations.step(damping, &is_free) else {
            (damping, is_stale) = (damping * config.singular_factor, false);
            continue;
        };
        if loss - gain > stopping.threshold {
            return Minimum { loss, normal, gave_up: true };
        }
        if loss <= stopping.floor || gain <= stopping.tolerance * loss {
            break;
        }
        let mut trial: Vec<f64> =
            parameters.iter().zip(&step).map(|(number, change)| number + change).collect();
        let reached = if (0..tape.parts.len()).all(is_free) {
            objective.solve(tape, &mut trial, true)
        } else {
            objective.loss(tape, &trial)
        };
        steps_left -= usize::from(reached > config.free_step * loss);
        is_stale = reached < loss;
        if is_stale {
            damping = (damping
                * if loss - reached > config.good_share * gain { shrink } else { 1.0 })
            .max(equations.least_damping);
            (loss, *parameters) = (reached, trial);
        } else {
            // From a tiny damping, retreat quickly.
            damping = (damping * grow).max(0.1 * damping.sqrt());
        }
        if steps_left == 0 {
            break;
        }
    }
    Minimum { loss, normal, gave_up: false }
}
