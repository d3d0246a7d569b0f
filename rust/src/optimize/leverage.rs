//! How much single rows decide: leverages, and jackknife errors of the parameters.

use nalgebra::{DMatrix, DVector};

use super::gram_schmidt::{dot, orthonormalise, project_out_all, resolution};
use crate::eval::Operand;
use crate::eval::derivatives::add_scaled;
use crate::vector::{Real, vectorized};

/// One less each row's leverage, given orthonormal columns. A row's leave-one-out error is its
/// residual over this.
pub fn remainders<T: Real>(units: &[T], width: usize) -> Vec<T> {
    let (mut remainders, least) = (vec![T::from_f64(1.0); width], T::from_f64(resolution::<T>()));
    vectorized!(for unit in units.chunks_exact(width) {
        for (remainder, &value) in remainders.iter_mut().zip(unit) {
            *remainder = *remainder - value * value;
        }
    });
    remainders.iter_mut().for_each(|value| *value = value.if_below(least, least, *value));
    remainders
}

/// What the rows say of one parameter.
pub struct Support {
    /// The rise in the loss if it were 0.
    pub gain: f64,
    /// Its square over its jackknife variance (MacKinnon and White 1985).
    pub squared_t: f64,
}

/// How far a fit rests on single rows.
#[derive(Default)]
pub struct Influence {
    /// For each parameter but the offset: with the others held, and with them free. A term of
    /// several parameters that rests on a row shows in the first, and one that is much like another
    /// term in the second.
    pub supports: Vec<[Support; 2]>,
    /// Each row's share in its own fitted value.
    pub leverages: Vec<f64>,
}

/// `columns` is the weighted Jacobian. Its first is the offset's, or 0 if there is none. `rows`
/// counts those that are not padding.
pub fn jackknife<T: Real>(
    columns: &mut [T],
    residuals: &[T],
    parameters: &[f64],
    rows: usize,
) -> Influence {
    let width = residuals.len();
    let factor = orthonormalise(columns, width);
    let mut errors = residuals.to_vec();
    project_out_all(columns, &mut errors);
    let variance = T::from_f64(dot(residuals, residuals) / rows as f64);
    let remainders = remainders(columns, width);
    for (error, &remainder) in errors.iter_mut().zip(&remainders) {
        // No error counts as less than its expected size, or a search would select for lucky rows.
        let square = *error * *error / remainder;
        *error = square.if_below(variance, variance, square) / remainder;
    }
    // The mean square of the errors along a mix of the orthonormal columns.
    let mut direction = vec![T::zeroed(); width];
    let mut variance_along = |mix: DVector<f64>| {
        direction.fill(T::zeroed());
        for (unit, &share) in
            columns.chunks_exact(width).zip(&mix.normalize()).filter(|part| *part.1 != 0.0)
        {
            add_scaled(Operand { values: unit, scale: T::from_f64(share) }, &mut direction);
        }
        vectorized!(direction.iter_mut().for_each(|value| *value = *value * *value));
        dot(&direction, &errors)
    };
    let mut regular = factor.clone();
    (0..parameters.len())
        .filter(|&at| factor[(at, at)] == 0.0)
        .for_each(|at| regular[(at, at)] = f64::INFINITY);
    let mut inverse = DMatrix::identity(parameters.len(), parameters.len());
    regular.solve_upper_triangular_mut(&mut inverse);
    let support = |at: usize| {
        let (mut held, free) = (factor.column(at).into_owned(), inverse.row(at).transpose());
        held[0] = 0.0;
        [(held.norm_squared(), held), (1.0 / free.norm_squared(), free)].map(
            |(information, mix)| {
                let gain = parameters[at] * parameters[at] * information;
                Support { gain, squared_t: gain / variance_along(mix) }
            },
        )
    };
    let leverages = remainders[..rows].iter().map(|remainder| 1.0 - remainder.to_f64()).collect();
    Influence { supports: (1..parameters.len()).map(support).collect(), leverages }
}
