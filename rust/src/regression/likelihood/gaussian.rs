//! Normal noise of one size: least squares.

use super::{Likelihood, Loss, Rows};
use crate::vector::{Lanes, sums};

pub struct Gaussian;

impl Gaussian {
    /// The sum of the squares of the weighted residuals, each of which is given to `keep` with
    /// its place.
    #[inline(always)]
    pub fn sum_of_squares<V: Lanes>(
        zero: V,
        [outputs, target, sqrt_weights]: [&[V::Scalar]; 3],
        mut keep: impl FnMut(usize, V),
    ) -> f64 {
        sums(
            zero,
            outputs.len(),
            #[inline(always)]
            |at, [sum]| {
                let residual = (zero.load(&target[at..]) - zero.load(&outputs[at..]))
                    * zero.load(&sqrt_weights[at..]);
                keep(at, residual);
                [residual.fused(residual, sum)]
            },
        )[0]
    }
}

impl Loss for Gaussian {
    #[inline(always)]
    fn measure<V: Lanes>(&self, zero: V, rows: Rows<V::Scalar>) -> f64 {
        Self::sum_of_squares(
            zero,
            [rows.outputs, rows.target, rows.sqrt_weights],
            #[inline(always)]
            |at, residual| residual.store(&mut rows.weighted[at..]),
        )
    }
}

impl Likelihood for Gaussian {
    fn name(&self) -> String {
        "squared".into()
    }

    fn is_quadratic(&self) -> bool {
        true
    }
}
