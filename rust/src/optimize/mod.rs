//! Fitting a formula's parameters by nonlinear least squares.

mod covariance;
mod gram_schmidt;
mod jacobian;
mod levenberg_marquardt;
mod leverage;
mod normal_equations;
mod pruning;
mod rounding;

pub use covariance::InverseHessian;
pub use gram_schmidt::{
    combined, dot, orthonormalise, project_out, project_out_all, square_within,
};
pub use jacobian::{Jacobian, write_column};
pub use levenberg_marquardt::{Minimum, Stopping, levenberg_marquardt};
pub use leverage::{Influence, Support, jackknife, remainders};
pub use normal_equations::NormalEquations;
pub use pruning::prune;
pub use rounding::{clean, round, round_steps, to_digits};

use crate::eval::tape::Tape;

/// A loss as a function of a formula's parameters.
pub trait Objective {
    /// The loss, infinite if undefined.
    fn loss(&mut self, tape: &Tape, parameters: &[f64]) -> f64;

    /// As [`loss`](Self::loss), after improving whichever parameters can be solved for directly.
    /// Unless they are warm, they may be far off.
    fn solve(&mut self, tape: &Tape, parameters: &mut [f64], _is_warm: bool) -> f64 {
        self.loss(tape, parameters)
    }

    /// The normal equations where the loss was last taken.
    fn linearize(&mut self, tape: &Tape, parameters: &[f64]) -> Option<NormalEquations>;

    /// The part of the last loss that is not the data's but a prior's.
    fn penalty(&self) -> f64 {
        0.0
    }

    /// The outputs where the loss was last taken. Only a model's objective has to give them.
    fn outputs(&self) -> Vec<f64> {
        Vec::new()
    }

    /// Where the loss was last taken. It is empty unless the rows are independent.
    fn influence(&mut self, _tape: &Tape, _parameters: &[f64], _has_offset: bool) -> Influence {
        Influence::default()
    }
}
