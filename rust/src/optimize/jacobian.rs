//! The Jacobian of the weighted residuals: a column of derivatives for each parameter.

use nalgebra::DMatrix;

use crate::eval::Operand;
use crate::vector::{Lanes, Real, has_wide_registers, sums, vectorized};

pub struct Jacobian<'a, T> {
    /// One after another. The first is the offset's.
    pub columns: &'a [T],
    /// For each column, the multiple of the first that has been taken off it.
    pub shifts: &'a [f64],
}

impl<T: Real> Jacobian<'_, T> {
    /// The lower triangle of the dot products of the columns, with `residuals` as one more.
    pub(super) fn products(&self, residuals: &[T]) -> DMatrix<f64> {
        // Four columns at a time keep both multipliers busy, if the sums fit in the registers.
        if has_wide_registers() {
            self.in_tiles::<8>(residuals)
        } else {
            self.in_tiles::<4>(residuals)
        }
    }

    /// A tile has `N` products, in two columns.
    fn in_tiles<const N: usize>(&self, residuals: &[T]) -> DMatrix<f64> {
        let (count, width, height) = (self.shifts.len(), residuals.len(), N / 2);
        let column = |index: usize| {
            if index < count { &self.columns[index * width..][..width] } else { residuals }
        };
        let mut products = DMatrix::zeros(count + height, count + 1);
        for other in (0..count).step_by(2) {
            for row in (other..=count).step_by(height) {
                let (rows, others) =
                    ([0, 1, 2, 3].map(|at| column(row + at)), [other, other + 1].map(column));
                let tile = vectorized!(zero: T => dot_products::<_, N>(zero, rows, others));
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
    let (own, values, sqrt_weights) =
        (V::groups(factor.values, count), V::groups(values, count), V::groups(sqrt_weights, count));
    zero.update(
        out,
        #[inline(always)]
        |at, _| {
            (zero.read(&own[at]) * scale * zero.read(&values[at]) - shift)
                * zero.read(&sqrt_weights[at])
        },
    );
}

/// The dot product of each of the first `N / 2` of `rows` with each of `others`.
#[inline(always)]
fn dot_products<V: Lanes, const N: usize>(
    zero: V,
    [a, b, c, d]: [&[V::Scalar]; 4],
    [x, y]: [&[V::Scalar]; 2],
) -> [f64; N] {
    let len = x.len();
    let (rows, y) = ([&a[..len], &b[..len], &c[..len], &d[..len]], &y[..len]);
    sums(
        zero,
        len,
        #[inline(always)]
        |at, mut sums| {
            let (x, y) = (zero.load(&x[at..]), zero.load(&y[at..]));
            for index in 0..N / 2 {
                let row = zero.load(&rows[index][at..]);
                sums[2 * index] = row.fused(x, sums[2 * index]);
                sums[2 * index + 1] = row.fused(y, sums[2 * index + 1]);
            }
            sums
        },
    )
}
