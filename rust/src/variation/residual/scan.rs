//! Score tests: how much of a formula's residuals a new term would explain, without fitting it.

use crate::optimize::{dot, orthonormalise, project_out};
use crate::vector::{Aligned, Lanes, aligned, sums, vectorized};

/// Single precision cannot tell what is new in a column from rounding below this share of it.
const LEAST_NOVELTY: f64 = 2e-6;

pub struct Scan {
    /// The residuals, and then an orthonormal basis of what the formula's parameters can change.
    /// All are weighted, and the residuals are orthogonal to the rest.
    columns: Aligned<f32>,
    product: Aligned<f32>,
    /// The residuals' sum of squares.
    left: f64,
}

impl Scan {
    pub fn new(jacobian: &[f32], residuals: &[f32]) -> Self {
        let width = residuals.len();
        let mut columns = Aligned::with_capacity(0, jacobian.len() + 4 * width);
        columns.extend_from_slice(residuals);
        columns.extend_from_slice(jacobian);
        let (own, basis) = columns.split_at_mut(width);
        orthonormalise(basis, width);
        basis.chunks_exact(width).for_each(|unit| _ = project_out(unit, own));
        Self { left: dot(own, own), columns, product: aligned(0.0, width) }
    }

    pub fn residuals(&self) -> &[f32] {
        &self.columns[..self.product.len()]
    }

    /// For the term `a·b`: the share of the residuals that it explains once the formula's
    /// parameters have followed, and its weight.
    pub fn test(&mut self, a: &[f32], b: &[f32]) -> (f64, f64) {
        let (columns, product) = (&self.columns[..], &mut self.product[..]);
        let [square, along, known] =
            vectorized!(zero: f32 => projections(zero, [a, b], columns, product));
        let novelty = square - known;
        if novelty > LEAST_NOVELTY * square && self.left > 0.0 {
            let weight = along / (novelty + LEAST_NOVELTY * square);
            ((weight * along / self.left).min(1.0 - LEAST_NOVELTY), weight)
        } else {
            (0.0, 0.0)
        }
    }

    /// From now on the formula has this term.
    pub fn include(&mut self, mut column: Aligned<f32>) {
        let (own, basis) = self.columns.split_at_mut(column.len());
        basis.chunks_exact(own.len()).for_each(|unit| _ = project_out(unit, &mut column));
        orthonormalise(&mut column, own.len());
        project_out(&column, own);
        self.left = dot(own, own);
        self.columns.extend_from_slice(&column);
    }
}

/// Of `a·b`: its square, its product with the first of `columns`, and the sum of the squares of
/// those with the rest.
#[inline(always)]
fn projections<V: Lanes<Scalar = f32>>(
    zero: V,
    [a, b]: [&[f32]; 2],
    columns: &[f32],
    product: &mut [f32],
) -> [f64; 3] {
    let width = product.len();
    let (residuals, basis) = columns.split_at(width);
    let [square, along] = sums(
        zero,
        width,
        #[inline(always)]
        |at, [square, along]| {
            let value = zero.load(&a[at..]) * zero.load(&b[at..]);
            value.store(&mut product[at..]);
            [value.fused(value, square), value.fused(zero.load(&residuals[at..]), along)]
        },
    );
    let mut known = 0.0;
    for group in basis.chunks(4 * width) {
        let count = group.len() / width;
        let [p, q, r, s] = [0, 1, 2, 3].map(|at| &group[at % count * width..][..width]);
        let lengths = sums(
            zero,
            width,
            #[inline(always)]
            |at, [w, x, y, z]| {
                let value = zero.load(&product[at..]);
                [
                    value.fused(zero.load(&p[at..]), w),
                    value.fused(zero.load(&q[at..]), x),
                    value.fused(zero.load(&r[at..]), y),
                    value.fused(zero.load(&s[at..]), z),
                ]
            },
        );
        for length in &lengths[..count] {
            known += length * length;
        }
    }
    [square, along, known]
}

/// With 0 for a residual that outweighs all the others, as some term could always be found for it.
pub fn without_outlier(residuals: &[f32]) -> Aligned<f32> {
    let (mut own, half) =
        (Aligned::from_slice(0, residuals), dot(residuals, residuals) as f32 / 2.0);
    vectorized!(own.iter_mut().for_each(|one| *one = if *one * *one > half { 0.0 } else { *one }));
    own
}

pub fn times(a: &[f32], b: &[f32]) -> Aligned<f32> {
    let mut product = Aligned::from_slice(0, a);
    vectorized!(product.iter_mut().zip(b).for_each(|(own, other)| *own *= other));
    product
}

#[cfg(test)]
mod tests {
    use nalgebra::{DMatrix, DVector};

    use super::*;
    use crate::Rng;

    #[test]
    fn a_test_gives_what_least_squares_with_the_term_would() {
        for seed in 0..50 {
            let (mut rng, rows) = (Rng::new(seed), 48);
            let count = 1 + rng.below(9);
            let all = DMatrix::from_fn(rows, count + 3, |_, _| rng.within(1.0) as f32);
            let column = |at: usize| &all.as_slice()[at * rows..][..rows];
            let (a, b, target) = (column(count), column(count + 1), column(count + 2));
            let mut scan = Scan::new(&all.as_slice()[..(count - 1) * rows], target);
            scan.include(Aligned::from_slice(0, column(count - 1)));
            let (share, weight) = scan.test(a, b);

            let mut design = all.columns(0, count + 1).map(f64::from);
            design.set_column(count, &DVector::from_fn(rows, |row, _| f64::from(a[row] * b[row])));
            let target = DVector::from_fn(rows, |row, _| f64::from(target[row]));
            let fit = |columns: usize| {
                let design = design.columns(0, columns);
                let weights =
                    design.tr_mul(&design).cholesky().unwrap().solve(&design.tr_mul(&target));
                ((&target - design * &weights).norm_squared(), weights[columns - 1])
            };
            let (before, after) = (fit(count), fit(count + 1));
            assert!((share - (1.0 - after.0 / before.0)).abs() < 1e-4, "seed {seed}");
            assert!((weight - after.1).abs() < 1e-3, "seed {seed}");
        }
    }
}
