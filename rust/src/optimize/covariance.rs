//! The inverse Hessian, which is the parameters' covariance up to the noise's variance.

use std::ops::Range;

use nalgebra::DMatrix;

/// How far fitted parameters can be moved if the others make up for it (Hassibi and Stork 1993).
#[derive(Clone)]
pub struct InverseHessian(pub(super) DMatrix<f64>);

impl InverseHessian {
    /// The rise in the loss from moving a parameter by `change`, while those in `held` stay.
    pub fn cost(&self, index: usize, change: f64, held: Range<usize>) -> f64 {
        let mut own = self.0[(index, index)];
        if !held.is_empty() {
            let place = |at: usize| if at < held.len() { held.start + at } else { index };
            let mut part = Self(DMatrix::from_fn(held.len() + 1, held.len() + 1, |i, j| {
                self.0[(place(i), place(j))]
            }));
            (0..held.len()).for_each(|at| part.hold(at));
            own = part.0[(held.len(), held.len())];
        }
        change * change / own.max(f64::MIN_POSITIVE)
    }

    /// Sets a parameter for good, and moves those that are still free to suit.
    pub fn pin(&mut self, parameters: &mut [f64], index: usize, value: f64) {
        let change = (value - parameters[index]) / self.0[(index, index)].max(f64::MIN_POSITIVE);
        parameters
            .iter_mut()
            .zip(&self.0.column(index))
            .for_each(|(number, share)| *number += share * change);
        parameters[index] = value;
        self.hold(index);
    }

    /// Keeps a parameter where it is from now on.
    pub fn hold(&mut self, index: usize) {
        let column = self.0.column(index).clone_owned();
        if column[index] > 0.0 {
            self.0.ger(-1.0 / column[index], &column, &column, 1.0);
        }
        self.0.row_mut(index).fill(0.0);
        self.0.column_mut(index).fill(0.0);
    }
}
