//! Epsilon-lexicase selection (La Cava, Spector and Danai 2016) on real cases.

use super::Behaviours;
use crate::Rng;

/// Takes cases in random order, and keeps those of the pool whose error is within the case's
/// epsilon of the pool's least.
pub struct EpsilonLexicase<'a> {
    errors: &'a Behaviours,
    /// Rows of `errors`, partly shuffled by each pick.
    candidates: Vec<usize>,
    /// Epsilon is this many median absolute deviations of a case's errors.
    deviations: f64,
    /// Each case's errors and its epsilon, from when the case first comes up.
    columns: Vec<Option<(Vec<f64>, f64)>>,
    cases: Vec<usize>,
    pool: Vec<usize>,
}

impl<'a> EpsilonLexicase<'a> {
    /// Each pick is among `entrants` random ones of `candidates`.
    pub fn new(
        errors: &'a Behaviours,
        candidates: &[usize],
        entrants: usize,
        deviations: f64,
    ) -> Self {
        Self {
            errors,
            candidates: candidates.to_vec(),
            deviations,
            columns: vec![None; errors.width],
            cases: (0..errors.width).collect(),
            pool: vec![0; entrants.clamp(1, candidates.len())],
        }
    }

    /// The winner's row.
    pub fn pick(&mut self, rng: &mut Rng) -> usize {
        let mut left = self.pool.len();
        if left == self.candidates.len() {
            self.pool.copy_from_slice(&self.candidates);
        } else {
            (0..left).for_each(|at| self.pool[at] = draw(&mut self.candidates, at, rng));
        }
        for step in 0..self.cases.len() {
            if left == 1 {
                break;
            }
            let case = draw(&mut self.cases, step, rng);
            let (errors, epsilon) = self.columns[case].get_or_insert_with(|| {
                let errors: Vec<f64> = self
                    .errors
                    .rows()
                    .map(|row| f64::from_bits(row[case]).min(f64::INFINITY))
                    .collect();
                let epsilon =
                    if self.deviations > 0.0 { self.deviations * deviation(&errors) } else { 0.0 };
                (errors, epsilon)
            });
            let pool = &mut self.pool[..left];
            let lesser =
                |least: f64, &row: &usize| if errors[row] < least { errors[row] } else { least };
            let pass = pool.iter().fold(f64::INFINITY, lesser) + *epsilon;
            left = 0;
            for at in 0..pool.len() {
                let row = pool[at];
                pool[left] = row;
                left += usize::from(errors[row] <= pass);
            }
        }
        rng.choose(&self.pool[..left])
    }
}

/// One step of a shuffle: a uniform one of the items from `at` on, which it moves to `at`.
#[inline(always)]
fn draw(items: &mut [usize], at: usize, rng: &mut Rng) -> usize {
    items.swap(at, at + rng.below(items.len() - at));
    items[at]
}

/// The median absolute deviation of the finite errors, or 0 if there are none.
fn deviation(errors: &[f64]) -> f64 {
    let mut finite: Vec<f64> = errors.iter().copied().filter(|error| error.is_finite()).collect();
    if finite.is_empty() {
        return 0.0;
    }
    let median =
        |values: &mut [f64]| *values.select_nth_unstable_by(values.len() / 2, f64::total_cmp).1;
    let middle = median(&mut finite);
    finite.iter_mut().for_each(|error| *error = (*error - middle).abs());
    median(&mut finite)
}
