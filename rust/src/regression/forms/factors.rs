//! The QR factors of a Jacobian in which some constants have a value for each level.
//!
//! Such a constant's columns do not overlap, so one column holds them all, and Gram-Schmidt runs on
//! every level at once. The time and the room do not grow with the levels. Normal equations would
//! square the condition number, which is large for sums of exponentials and for polynomials.

use nalgebra::DMatrix;

use crate::optimize::{dot, orthonormalise, project_out};
use crate::regression::levels::by_level;

/// A column depends on earlier ones if they leave less than this share of its length.
const RESOLUTION: f64 = 1e-9;

/// The unknowns are the levels of each grouped column in turn, and then the dense columns.
pub struct Factors {
    /// Each row's level, or `levels` for none.
    codes: Vec<u32>,
    levels: usize,
    /// Orthonormal within each level.
    grouped: Vec<Vec<f64>>,
    /// For each column, its lengths along each grouped one up to itself, by level.
    lengths: Vec<Vec<Vec<f64>>>,
    dense: Vec<f64>,
    triangle: DMatrix<f64>,
    width: usize,
}

impl Factors {
    /// `dense` holds columns of `width` rows, one after another.
    pub fn new(
        (grouped, codes, levels): (Vec<Vec<f64>>, Vec<u32>, usize),
        mut dense: Vec<f64>,
        width: usize,
    ) -> Self {
        let (lengths, triangle) = (Vec::new(), DMatrix::zeros(0, 0));
        let mut own = Self {
            codes,
            levels,
            grouped: Vec::new(),
            lengths,
            dense: Vec::new(),
            triangle,
            width,
        };
        for mut column in grouped {
            let wholes = by_level(&own.codes, levels, &column, &column);
            let mut lengths = own.project_by_level(&mut column);
            let left = by_level(&own.codes, levels, &column, &column).into_iter().zip(wholes);
            let length = |(left, whole): (f64, f64)| {
                if left > RESOLUTION * RESOLUTION * whole { left.sqrt() } else { 0.0 }
            };
            let left: Vec<f64> = left.map(length).collect();
            for (value, &code) in column.iter_mut().zip(&own.codes) {
                *value = quotient(*value, left.get(code as usize).copied().unwrap_or(0.0));
            }
            lengths.push(left);
            own.lengths.push(lengths);
            own.grouped.push(column);
        }
        for column in dense.chunks_exact_mut(width).filter(|_| !own.grouped.is_empty()) {
            let whole = dot(column, column);
            let lengths = own.project_by_level(column);
            own.lengths.push(lengths);
            if dot(column, column) <= RESOLUTION * RESOLUTION * whole {
                column.fill(0.0);
            }
        }
        Self { triangle: orthonormalise(&mut dense, width), dense, ..own }
    }

    fn project_by_level(&self, column: &mut [f64]) -> Vec<Vec<f64>> {
        let project = |unit: &Vec<f64>| {
            let lengths = by_level(&self.codes, self.levels, unit, column);
            for ((value, unit), &code) in column.iter_mut().zip(unit).zip(&self.codes) {
                *value -= unit * lengths.get(code as usize).unwrap_or(&0.0);
            }
            lengths
        };
        self.grouped.iter().map(project).collect()
    }

    /// The least-squares solution, and the part of the sum of squares that it explains. An unknown
    /// whose column depends on earlier ones is 0.
    pub fn solve(&self, mut target: Vec<f64>) -> (Vec<f64>, f64) {
        let mut lengths = self.project_by_level(&mut target).concat();
        let units = self.dense.chunks_exact(self.width);
        lengths.extend(units.map(|unit| project_out(unit, &mut target)));
        let explained = lengths.iter().map(|length| length * length).sum();
        (self.back_substituted(lengths), explained)
    }

    fn back_substituted(&self, mut values: Vec<f64>) -> Vec<f64> {
        let (count, levels) = (self.grouped.len(), self.levels);
        let (grouped, dense) = values.split_at_mut(count * levels);
        for at in (0..dense.len()).rev() {
            dense[at] = quotient(dense[at], self.triangle[(at, at)]);
            (0..at).for_each(|row| dense[row] -= self.triangle[(row, at)] * dense[at]);
        }
        for (at, lengths) in self.lengths.iter().enumerate().rev() {
            for level in 0..levels {
                let value = if at < count {
                    let own = &mut grouped[at * levels + level];
                    *own = quotient(*own, lengths[at][level]);
                    *own
                } else {
                    dense[at - count]
                };
                for row in 0..at.min(count) {
                    grouped[row * levels + level] -= lengths[row][level] * value;
                }
            }
        }
        values
    }

    /// Each unknown whose column depends on earlier ones, with the mix of those that it equals.
    pub fn dependences(&self) -> impl Iterator<Item = (usize, Vec<f64>)> {
        let (count, levels) = (self.grouped.len(), self.levels);
        let (first, dense) = (count * levels, self.triangle.nrows());
        (0..first + dense).filter_map(move |unknown| {
            let mut lengths = match unknown.checked_sub(first) {
                None => {
                    let (at, level) = (unknown / levels, unknown % levels);
                    (self.lengths[at][at][level] == 0.0).then_some(())?;
                    let own = |other: usize| {
                        let is_shared = other % levels == level;
                        if is_shared { self.lengths[at][other / levels][level] } else { 0.0 }
                    };
                    (0..at * levels).map(own).collect()
                }
                Some(at) => {
                    (self.triangle[(at, at)] == 0.0).then_some(())?;
                    let shared = self.lengths.get(count + at).map(|own| own.concat());
                    [shared.unwrap_or_default(), self.triangle.column(at).iter().copied().collect()]
                        .concat()
                }
            };
            lengths.resize(first + dense, 0.0);
            Some((unknown, self.back_substituted(lengths)))
        })
    }

    /// Column `at` of the inverse of R, among the dense ones.
    pub fn inverse_column(&self, at: usize) -> Vec<f64> {
        let first = self.grouped.len() * self.levels;
        let mut unit = vec![0.0; first + self.triangle.nrows()];
        unit[first + at] = 1.0;
        self.back_substituted(unit)
    }

    /// The diagonal of the inverse of JᵀJ.
    pub fn variances(&self) -> Vec<f64> {
        let (count, levels, dense) = (self.grouped.len(), self.levels, self.triangle.nrows());
        let mut variances = vec![0.0; count * levels + dense];
        // No two levels share a row, so one solution serves them all.
        let grouped = (0..count).map(|at| {
            let units = (0..count * levels + dense).map(|one| f64::from(one / levels == at));
            self.back_substituted(units.collect())
        });
        for column in grouped.chain((0..dense).map(|at| self.inverse_column(at))) {
            variances.iter_mut().zip(column).for_each(|(sum, entry)| *sum += entry * entry);
        }
        variances
    }

    /// A row's leverage by the grouped columns, and by the dense ones beyond those.
    pub fn leverages(&self, row: usize) -> [f64; 2] {
        [
            self.grouped.iter().map(|unit| unit[row] * unit[row]).sum(),
            self.dense.chunks_exact(self.width).map(|unit| unit[row] * unit[row]).sum(),
        ]
    }
}

fn quotient(value: f64, length: f64) -> f64 {
    if length > 0.0 { value / length } else { 0.0 }
}
