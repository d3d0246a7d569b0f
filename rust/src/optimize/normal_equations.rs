//! The normal equations of a Gauss-Newton step.

use std::ops::Range;

use nalgebra::{DMatrix, DVector};

use crate::eval::Operand;
use crate::vector::{Lanes, Real, sums, vectorized};

/// For a number that has no effect. Its inverse_hessian is about the inverse, and must stay finite.
const LEAST_SCALE: f64 = 1e-200;

/// Near some parameters, the loss after a step s is about `loss − 2 sᵀ·gradient + sᵀ·hessian·s`.
#[derive(Clone)]
pub struct NormalEquations {
    hessian: DMatrix<f64>,
    gradient: DVector<f64>,
    /// What each number's damping is measured against.
    scales: Vec<f64>,
    /// The damping that rounding errors in `hessian` call for.
    pub least_damping: f64,
}

/// Writes `(factor · values − shift) · sqrt_weights`, and returns the shift.
///
/// The shift is the column's first value. Any value near the mean will do to keep a column that
/// barely varies from vanishing against the column of ones in single precision.
pub fn write_column<T: Real>(
    factor: Operand<T>,
    values: &[T],
    sqrt_weights: &[T],
    is_shifted: bool,
    out: &mut [T],
) -> f64 {
    let shift = if is_shifted { factor.values[0] * factor.scale * values[0] } else { T::zeroed() };
    vectorized!(for (((out, own), value), root) in
        out.iter_mut().zip(factor.values).zip(values).zip(sqrt_weights)
    {
        *out = (*own * factor.scale * *value - shift) * *root;
    });
    shift.to_f64()
}

impl NormalEquations {
    /// `columns` holds the weighted derivatives by each number, one after another. Each has had
    /// its `shift` times the first taken off. `None` if anything is not finite.
    pub fn new<T: Real>(columns: &[T], shifts: &[f64], residuals: &[T]) -> Option<Self> {
        let (count, width) = (shifts.len(), residuals.len());
        let column = |index: usize| {
            if index < count { &columns[index * width..][..width] } else { residuals }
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
        let shifted = |i: usize, j: usize| products[(i.max(j), i.min(j))];
        let hessian = DMatrix::from_fn(count, count, |i, j| {
            shifted(i, j)
                + shifts[i] * shifted(0, j)
                + shifts[j] * shifted(0, i)
                + shifts[i] * shifts[j] * shifted(0, 0)
        });
        let gradient =
            DVector::from_fn(count, |i, _| shifted(count, i) + shifts[i] * shifted(count, 0));
        // The offset is barely damped, or it could not follow the others.
        let scales = (0..count).map(|i| {
            if i == 0 {
                1e-9 * shifted(0, 0)
            } else {
                shifted(i, i) + 1e-9 * hessian[(i, i)] + LEAST_SCALE
            }
        });
        let least_damping = 4.0 / (1u64 << T::FRACTION_BITS.min(46)) as f64;
        let is_finite = hessian.iter().chain(&gradient).all(|value| value.is_finite());
        let scales = scales.collect();
        is_finite.then_some(Self { hessian, gradient, scales, least_damping })
    }

    /// Adds `ridge · number²` to the loss, for each of the first parameters.
    pub fn with_prior(mut self, ridge: &[f64], parameters: &[f64]) -> Self {
        for (index, (ridge, number)) in ridge.iter().zip(parameters).enumerate() {
            self.hessian[(index, index)] += ridge;
            self.gradient[index] -= ridge * number;
        }
        self
    }

    /// A number that is not `free` is given a hessian that nothing can move it against.
    fn factored(
        &self,
        damping: f64,
        is_free: &dyn Fn(usize) -> bool,
    ) -> Option<nalgebra::Cholesky<f64, nalgebra::Dyn>> {
        let mut matrix = self.hessian.clone();
        for (index, scale) in self.scales.iter().enumerate() {
            matrix[(index, index)] += damping * scale;
            if !is_free(index) {
                matrix.row_mut(index).fill(0.0);
                matrix.column_mut(index).fill(0.0);
                matrix[(index, index)] = f64::MAX;
            }
        }
        matrix.cholesky()
    }

    /// The damped step, and by how much it should lower the loss.
    pub fn step(
        &self,
        damping: f64,
        is_free: &dyn Fn(usize) -> bool,
    ) -> Option<(DVector<f64>, f64)> {
        let mut step = self.factored(damping, is_free)?.solve(&self.gradient);
        step.iter_mut()
            .enumerate()
            .filter(|&(index, _)| !is_free(index))
            .for_each(|(_, change)| *change = 0.0);
        let restraint: f64 =
            step.iter().zip(&self.scales).map(|(change, scale)| change * change * scale).sum();
        let gain = step.dot(&self.gradient) + damping * restraint;
        gain.is_finite().then_some((step, gain))
    }

    pub fn inverse_hessian(&self, is_free: &dyn Fn(usize) -> bool) -> Option<InverseHessian> {
        [1.0, 1e2, 1e4]
            .into_iter()
            .find_map(|more| self.factored(more * self.least_damping, is_free))
            .map(|factors| InverseHessian(factors.inverse()))
    }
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

/// How far fitted parameters can be moved if the others make up for it (Hassibi and Stork 1993).
#[derive(Clone)]
pub struct InverseHessian(DMatrix<f64>);

impl InverseHessian {
    /// The rise in the loss from moving a number by `change`, while those in `held` stay.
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

    /// Sets a number for good, and moves those that are still free to suit.
    pub fn pin(&mut self, parameters: &mut [f64], index: usize, value: f64) {
        let change = (value - parameters[index]) / self.0[(index, index)].max(f64::MIN_POSITIVE);
        parameters
            .iter_mut()
            .zip(&self.0.column(index))
            .for_each(|(number, share)| *number += share * change);
        parameters[index] = value;
        self.hold(index);
    }

    /// Keeps a number where it is from now on.
    pub fn hold(&mut self, index: usize) {
        let column = self.0.column(index).clone_owned();
        if column[index] > 0.0 {
            self.0.ger(-1.0 / column[index], &column, &column, 1.0);
        }
        self.0.row_mut(index).fill(0.0);
        self.0.column_mut(index).fill(0.0);
    }
}
