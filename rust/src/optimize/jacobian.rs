//! The Jacobian of the weighted residuals: a column of derivatives for each parameter.

use nalgebra::DMatrix;

use crate::eval::Operand;
use crate::vector::{Lanes, Real, sums, vectorized};

pub struct Jacobian<'a, T> {
    /// One after another. The first is the offset's.
    pub columns: &'a [T],
    /// For each column, the multiple of the first that has been taken off it.
    pub shifts: &'a [f64],
}

impl<T: Real> Jacobian<'_, T> {
    /// The lower triangle of the dot products of the columns, with `residuals` as one more.
    pub(super) fn products(&self, residuals: &[T]) -> DMatrix<f64> {
        let (count, width) = (self.shifts.len(), residuals.len());
        let column = |index: usize| {
            if index < count { &self.columns[index * width..][..width] } else { residuals }
        };
        let mut products = DMatrix::zeros(count + 2, count + 2);
        for row in (0..=count).step_by(2) {
            for other in (0..=row.min(count - 1)).step_by(2) {
                let tile = vectorized!(zero: T => dot_products(zero, [row, row + 1, other, other + 1].map(column)));
                for (place, product) in tile.into_iter().enumerate() {
                    products[(row + place / 2, other + place % 2)] = product;
                }
            }
        }
        products
    }
}

/// Writes `(factor · values − shift) · sqrt_weights`, and returns the shift.
///
/// The shift is the column's value at `anchor`, the heaviest row, or else 0. It keeps a column that
/// barely varies from vanishing against the column of ones in single precision.
pub fn write_column<T: Real>(
    factor: Operand<T>,
    values: &[T],
    sqrt_weights: &[T],
    anchor: Option<usize>,
    out: &mut [T],
) -> f64 {
    let shift = anchor.map_or(T::zeroed(), |row| factor.values[row] * factor.scale * values[row]);
    vectorized!(zero: T => weigh(zero, factor, values, shift, sqrt_weights, out));
    shift.to_f64()
}

#[inline(always)]
fn weigh<V: Lanes>(
    zero: V,
    factor: Operand<V::Scalar>,
    values: &[V::Scalar],
    shift: V::Scalar,
    sqrt_weights: &[V::Scalar],
    out: &mut [V::Scalar],
) {
    let (scale, shift) = (zero.splat(factor.scale), zero.splat(shift));
    let count = out.len() / V::LEN;
    let (own, values, roots) =
        (V::groups(factor.values, count), V::groups(values, count), V::groups(sqrt_weights, count));
    zero.update(
        out,
        #[inline(always)]
        |at, _| {
            (zero.read(&own[at]) * scale * zero.read(&values[at]) - shift) * zero.read(&roots[at])
        },
    );
}

/// The dot product of each of the first two columns with each of the last two.
#[inline(always)]
fn dot_products<V: Lanes>(zero: V, [a, b, c, d]: [&[V::Scalar]; 4]) -> [f64; 4] {
    let (b, c, d) = (&b[..a.len()], &c[..a.len()], &d[..a.len()]);
    sums(
        zero,
        a.len(),
        #[inline(always)]
        |at, [ac, ad, bc, bd]| {
            let (a, b, c, d) = (
                zero.load(&a[at..]),
                zero.load(&b[at..]),
                zero.load(&c[at..]),
                zero.load(&d[at..]),
            );
            [a.fused(c, ac), a.fused(d, ad), b.fused(c, bc), b.fused(d, bd)]
        },
    )
}
