//! The normal equations of a Gauss-Newton step.

use nalgebra::{DMatrix, DVector};

use super::{InverseHessian, Jacobian};
use crate::vector::Real;

/// For a parameter that has no effect, whose entry in the inverse Hessian must stay finite.
const LEAST_SCALE: f64 = 1e-200;

/// Near some parameters, the loss after a step s is about `loss − 2 sᵀ·gradient + sᵀ·hessian·s`.
#[derive(Clone)]
pub struct NormalEquations {
    /// JᵀJ, the Gauss-Newton approximation of half the Hessian.
    hessian: DMatrix<f64>,
    /// Jᵀr, which is half the gradient of the loss with its sign turned.
    gradient: DVector<f64>,
    /// What each parameter's damping is measured against.
    scales: Vec<f64>,
    /// The damping that rounding errors in `hessian` call for.
    pub least_damping: f64,
}

impl NormalEquations {
    /// `None` if anything is not finite.
    pub fn new<T: Real>(jacobian: Jacobian<T>, residuals: &[T]) -> Option<Self> {
        let (products, shifts) = (jacobian.products(residuals), jacobian.shifts);
        let count = shifts.len();
        let shifted = |i: usize, j: usize| products[(i.max(j), i.min(j))];
        let (mut hessian, first) = (DMatrix::zeros(count, count), &products.as_slice()[..count]);
        for (j, column) in hessian.as_mut_slice().chunks_exact_mut(count).enumerate() {
            for (i, (entry, (shift, own))) in
                column.iter_mut().zip(shifts.iter().zip(first)).enumerate()
            {
                *entry = shifted(i, j)
                    + shift * first[j]
                    + shifts[j] * own
                    + shift * shifts[j] * first[0];
            }
        }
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
        let are_finite =
            |values: &[f64]| values.iter().fold(true, |all, one| all & one.is_finite());
        let is_finite = are_finite(hessian.as_slice()) && are_finite(gradient.as_slice());
        let scales = scales.collect();
        is_finite.then_some(Self { hessian, gradient, scales, least_damping })
    }

    /// From products in double precision, with no offset among the parameters.
    pub fn of(hessian: DMatrix<f64>, gradient: DVector<f64>) -> Option<Self> {
        let scales = hessian.diagonal().iter().map(|own| own.max(0.0) + LEAST_SCALE).collect();
        let is_finite = hessian.iter().chain(&gradient).all(|own| own.is_finite());
        is_finite.then_some(Self { hessian, gradient, scales, least_damping: 1e-13 })
    }

    /// Adds `ridge · number²` to the loss, for each of the first parameters.
    pub fn with_prior(mut self, ridge: &[f64], parameters: &[f64]) -> Self {
        for (index, (ridge, number)) in ridge.iter().zip(parameters).enumerate() {
            self.hessian[(index, index)] += ridge;
            self.gradient[index] -= ridge * number;
        }
        self
    }

    /// A parameter that is not `free` is given a curvature that nothing can move it against.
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

    /// The Hessian's diagonal. With `has_offset`, each entry is what the offset cannot make up for.
    pub fn information(&self, has_offset: bool) -> impl Iterator<Item = f64> {
        let hessian = &self.hessian;
        (0..hessian.nrows()).map(move |at| {
            let shared = hessian[(at, 0)] * (hessian[(at, 0)] / hessian[(0, 0)]);
            (hessian[(at, at)] - if has_offset && at > 0 { shared } else { 0.0 }).max(0.0)
        })
    }

    pub fn inverse_hessian(&self, is_free: &dyn Fn(usize) -> bool) -> Option<InverseHessian> {
        [1.0, 1e2, 1e4]
            .into_iter()
            .find_map(|more| self.factored(more * self.least_damping, is_free))
            .map(|factors| InverseHessian(factors.inverse()))
    }
}
