//! Levenberg-Marquardt.

use crate::eval::tape::Tape;
use crate::optimize::normal_equations::NormalEquations;

/// A loss as a function of a formula's parameters.
pub trait Objective {
    /// The loss, infinite if undefined.
    fn loss(&mut self, tape: &Tape, parameters: &[f64]) -> f64;

    /// As [`loss`](Self::loss), after improving whichever parameters can be solved for directly.
    /// Without `is_warm` they may be far off.
    fn solve(&mut self, tape: &Tape, parameters: &mut [f64], is_warm: bool) -> f64;

    /// The normal equations where the loss was last taken.
    fn linearize(&mut self, tape: &Tape, parameters: &[f64]) -> Option<NormalEquations>;

    /// The part of the last loss that is not the data's but a prior's.
    fn penalty(&self) -> f64 {
        0.0
    }

    /// The outputs where the loss was last taken.
    fn outputs(&self) -> Vec<f64>;

    /// Whether the formula may blow up on rows like those seen. Takes the loss again.
    fn is_risky(&mut self, tape: &Tape, parameters: &[f64]) -> bool;
}

/// How hard to try.
#[derive(Clone, Copy)]
pub struct Stopping<'a> {
    /// Steps that cut the loss by a fifth are not counted.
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

pub struct Minimum {
    pub loss: f64,
    /// At or near the final parameters, unless it gave up.
    pub normal: Option<NormalEquations>,
}

const MOST_STEPS: usize = 60;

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
    let mut damping = f64::NAN;
    for _ in 0..MOST_STEPS {
        if is_stale && loss.is_finite() {
            normal = objective.linearize(tape, parameters);
        }
        let Some(equations) = &normal else { break };
        if damping.is_nan() {
            damping = (2e3 * equations.least_damping).max(1e-7);
        }
        let Some((step, gain)) = equations.step(damping, &is_free) else {
            (damping, is_stale) = (damping * 100.0, false);
            continue;
        };
        if loss - gain > stopping.threshold {
            return Minimum { loss, normal: None };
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
        steps_left -= usize::from(reached > 0.8 * loss);
        is_stale = reached < loss;
        if is_stale {
            damping = (damping * if loss - reached > 0.5 * gain { 0.05 } else { 1.0 })
                .max(equations.least_damping);
            (loss, *parameters) = (reached, trial);
        } else {
            // From a tiny damping, retreat quickly.
            damping = (damping * 20.0).max(0.1 * damping.sqrt());
        }
        if steps_left == 0 {
            break;
        }
    }
    Minimum { loss, normal }
}
