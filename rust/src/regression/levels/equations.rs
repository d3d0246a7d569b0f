//! The normal equations of a formula's constants and its levels' deviations from them.
//!
//! A row has one level of each category, so an effect's own block is diagonal. The largest effects
//! are eliminated by that, and a step takes time in proportion to their levels. What two of those
//! have in common is left to later steps.

use std::ops::Range;

use nalgebra::{Cholesky, DMatrix, DVector, Dyn};

use crate::optimize::dot;

/// An effect, as the equations see it.
pub struct Block<'a> {
    /// The weighted slope of each row's output by the effect.
    pub slopes: &'a [f64],
    /// A row with the code `deviations.len()` has no deviation.
    pub codes: &'a [u32],
    pub deviations: &'a [f64],
    /// The loss of a deviation of 1.
    pub ridge: f64,
}

/// The unknowns are the constants, and then the levels of each block, the eliminated ones last.
pub struct Equations {
    /// The rows of the Hessian for the unknowns that are not eliminated.
    products: DMatrix<f64>,
    diagonal: DVector<f64>,
    gradient: DVector<f64>,
    /// Each block's first unknown.
    pub starts: Vec<usize>,
}

pub struct Factored<'a> {
    equations: &'a Equations,
    /// Of the Schur complement.
    factors: Cholesky<f64, Dyn>,
    /// The eliminated unknowns' damped diagonal, and their columns divided by it.
    pivots: DVector<f64>,
    multiples: DMatrix<f64>,
}

impl Equations {
    /// `columns` and `residuals` are weighted. At most `room` levels are not eliminated.
    pub fn new(columns: &[&[f64]], blocks: &[Block], residuals: &[f64], room: usize) -> Self {
        let mut order: Vec<usize> = (0..blocks.len()).collect();
        order.sort_by_key(|&at| blocks[at].deviations.len());
        let (mut starts, mut count, mut kept) =
            (vec![0; blocks.len()], columns.len(), columns.len());
        for (rank, &at) in order.iter().enumerate() {
            (starts[at], count) = (count, count + blocks[at].deviations.len());
            if rank + 1 < order.len() && count <= columns.len() + room {
                kept = count;
            }
        }
        let mut products = DMatrix::zeros(kept, count);
        let (mut diagonal, mut gradient) = (DVector::zeros(count), DVector::zeros(count));
        for (at, column) in columns.iter().enumerate() {
            (0..=at).for_each(|other| products[(other, at)] = dot(columns[other], column));
            (diagonal[at], gradient[at]) = (products[(at, at)], dot(column, residuals));
        }
        for (rank, &at) in order.iter().enumerate() {
            let (block, start) = (&blocks[at], starts[at]);
            let (own, scores) = (block.by_level(block.slopes), block.by_level(residuals));
            for (level, deviation) in block.deviations.iter().enumerate() {
                diagonal[start + level] = own[level] + block.ridge;
                gradient[start + level] = scores[level] - block.ridge * deviation;
            }
            for (other, column) in columns.iter().enumerate() {
                let sums = block.by_level(column).into_iter().zip(start..);
                sums.for_each(|(sum, unknown)| products[(other, unknown)] = sum);
            }
            for &other in order[..rank].iter().filter(|&&other| starts[other] < kept) {
                let rows = block.levels().zip(blocks[other].levels());
                for ((level, slope), (theirs, other_slope)) in rows.filter_map(|(a, b)| a.zip(b)) {
                    products[(starts[other] + theirs, start + level)] += slope * other_slope;
                }
            }
        }
        products.columns_mut(0, kept).fill_lower_triangle_with_upper_triangle();
        Self { products, diagonal, gradient, starts }
    }

    pub fn factored(&self, damping: f64) -> Option<Factored<'_>> {
        let (kept, count) = self.products.shape();
        let diagonal = self.diagonal.map(|own| own * (1.0 + damping) + 1e-200);
        let (cross, pivots) =
            (self.products.columns(kept, count - kept), diagonal.rows(kept, count - kept));
        let mut complement = self.products.columns(0, kept).into_owned();
        complement.set_diagonal(&diagonal.rows(0, kept));
        let multiples = cross.map_with_location(|_, at, product| product / pivots[at]);
        for (multiple, column) in multiples.column_iter().zip(cross.column_iter()) {
            complement.syger(-1.0, &multiple, &column, 1.0);
        }
        let factors = complement.cholesky()?;
        Some(Factored { equations: self, factors, pivots: pivots.into_owned(), multiples })
    }
}

impl Block<'_> {
    /// Each row's level and slope.
    fn levels(&self) -> impl Iterator<Item = Option<(usize, f64)>> {
        let known = |(&code, &slope)| {
            Some((code as usize, slope)).filter(|own| own.0 < self.deviations.len())
        };
        self.codes.iter().zip(self.slopes).map(known)
    }

    fn by_level(&self, column: &[f64]) -> Vec<f64> {
        by_level(self.codes, self.deviations.len(), self.slopes, column)
    }
}

/// For each level, the dot product of two columns over its rows.
pub fn by_level(codes: &[u32], levels: usize, a: &[f64], b: &[f64]) -> Vec<f64> {
    let mut sums = vec![0.0; levels + 1];
    codes.iter().zip(a).zip(b).for_each(|((&code, a), b)| sums[code as usize] += a * b);
    sums.truncate(levels);
    sums
}

impl Factored<'_> {
    pub fn step(&self) -> Vec<f64> {
        self.solve(&self.equations.gradient)
    }

    fn solve(&self, goal: &DVector<f64>) -> Vec<f64> {
        let kept = self.multiples.nrows();
        let own = goal.rows(kept, self.pivots.len());
        let first = self.factors.solve(&(goal.rows(0, kept) - &self.multiples * own));
        let rest = own.component_div(&self.pivots) - self.multiples.tr_mul(&first);
        first.iter().chain(&rest).copied().collect()
    }

    /// If the sum of each of these runs of unknowns is known, the covariance falls by the outer
    /// product of each of the results with itself.
    pub fn given_sums(&self, runs: impl Iterator<Item = Range<usize>>) -> Vec<Vec<f64>> {
        let (count, mut parts) = (self.equations.gradient.len(), Vec::<Vec<f64>>::new());
        for run in runs {
            let mut own =
                self.solve(&DVector::from_fn(count, |at, _| f64::from(run.contains(&at))));
            for part in &parts {
                let shared: f64 = part[run.clone()].iter().sum();
                own.iter_mut().zip(part).for_each(|(own, other)| *own -= shared * other);
            }
            let deviation = own[run].iter().sum::<f64>().sqrt();
            parts
                .extend((deviation > 0.0).then(|| own.iter().map(|one| one / deviation).collect()));
        }
        parts
    }

    /// Of the sum of these unknowns, in units of the inverse Hessian.
    pub fn variance(&self, unknowns: &[usize]) -> f64 {
        let (kept, mut own) = (self.multiples.nrows(), 0.0);
        let mut direction = DVector::zeros(kept);
        for &unknown in unknowns {
            match unknown.checked_sub(kept) {
                None => direction[unknown] += 1.0,
                Some(at) => {
                    direction -= self.multiples.column(at);
                    own += 1.0 / self.pivots[at];
                }
            }
        }
        own + direction.dot(&self.factors.solve(&direction))
    }
}
