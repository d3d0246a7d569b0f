//! Dot products and projections of columns, and QR factors by Gram-Schmidt.

use nalgebra::DMatrix;

use crate::eval::Operand;
use crate::eval::derivatives::add_scaled;
use crate::vector::{Lanes, Real, sums, vectorized};

/// `a + weight·b`.
pub fn combined(a: &[f64], weight: f64, b: &[f64]) -> Vec<f64> {
    a.iter().zip(b).map(|(a, b)| a + weight * b).collect()
}

/// Of columns that are a whole number of lines long.
pub fn dot<T: Real>(a: &[T], b: &[T]) -> f64 {
    vectorized!(zero: T => sums(zero, a.len(), #[inline(always)] |at, [sum]| {
        [zero.load(&a[at..]).fused(zero.load(&b[at..]), sum)]
    }))[0]
}

/// Takes the part along `unit` off `column`, and returns its length.
pub fn project_out<T: Real>(unit: &[T], column: &mut [T]) -> f64 {
    let length = dot(unit, column);
    add_scaled(Operand { values: unit, scale: T::from_f64(-length) }, column);
    length
}

/// Takes the parts along all the orthonormal columns of `basis` off `column`.
pub fn project_out_all<T: Real>(basis: &[T], column: &mut [T]) {
    basis.chunks_exact(column.len()).for_each(|unit| _ = project_out(unit, column));
}

/// The squared length of the part of `column` that the orthonormal columns of `basis` span.
pub fn square_within<T: Real>(basis: &[T], column: &[T]) -> f64 {
    basis.chunks_exact(column.len()).map(|unit| dot(unit, column).powi(2)).sum()
}

/// The share of a length, or of 1, below which this precision cannot be trusted.
pub(super) fn resolution<T: Real>() -> f64 {
    libm::exp2(-0.6 * f64::from(T::FRACTION_BITS))
}

/// Makes the columns orthonormal by modified Gram-Schmidt, and returns the triangular factor R.
/// A column that depends on earlier ones becomes 0, as does its place on R's diagonal.
pub fn orthonormalise<T: Real>(columns: &mut [T], width: usize) -> DMatrix<f64> {
    let count = columns.len() / width;
    let mut factor = DMatrix::zeros(count, count);
    for index in 0..count {
        let (earlier, rest) = columns.split_at_mut(index * width);
        let column = &mut rest[..width];
        let whole = dot(column, column).sqrt();
        for (other, unit) in earlier.chunks_exact(width).enumerate() {
            factor[(other, index)] = project_out(unit, column);
        }
        let length = dot(column, column).sqrt();
        if length > resolution::<T>() * whole && length.is_finite() {
            factor[(index, index)] = length;
            let scale = T::from_f64(1.0 / length);
            vectorized!(column.iter_mut().for_each(|value| *value = *value * scale));
        } else {
            column.fill(T::zeroed());
        }
    }
    factor
}
