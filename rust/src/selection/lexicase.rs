//! Lexicase selection (Spector 2012) on Boolean cases, with a bit for each candidate.

use super::Behaviours;
use crate::Rng;
use crate::vector::vectorized;

/// A bit for each of 256 candidates.
type Set = [u64; 4];
/// How many cases are tried between counts of the pool.
const BURST: usize = 8;

/// Takes cases in random order, and keeps those of the pool that get each right, if any do.
pub struct Lexicase<'a> {
    errors: &'a Behaviours,
    /// Rows of `errors`, no two of which are equal.
    candidates: &'a [usize],
    /// For each case, the candidates that get it right.
    right: Vec<Set>,
    /// Up to the last case on which the candidates differ.
    cases: usize,
    everyone: Vec<Set>,
    pool: Vec<Set>,
    differing: Vec<u64>,
}

impl<'a> Lexicase<'a> {
    pub fn new(errors: &'a Behaviours, candidates: &'a [usize]) -> Self {
        let sets = candidates.len().div_ceil(256);
        let mut everyone = vec![[0; 4]; sets];
        let mut right = vec![[0; 4]; errors.width * 64 * sets];
        vectorized!(for (group, members) in candidates.chunks(64).enumerate() {
            everyone[group / 4][group % 4] = u64::MAX >> (64 - members.len());
            for word in 0..errors.width {
                let mut square = [0; 64];
                for (bits, &member) in square.iter_mut().zip(members) {
                    *bits = !errors.row(member)[word];
                }
                transpose(&mut square);
                for (bit, members) in square.into_iter().enumerate() {
                    right[(word * 64 + bit) * sets + group / 4][group % 4] = members;
                }
            }
        });
        let cases = 1 + right.chunks(sets).rposition(|set| set != everyone).unwrap_or(0);
        let (pool, differing) = (everyone.clone(), vec![0; errors.width]);
        Self { errors, candidates, right, cases, everyone, pool, differing }
    }

    /// The winner's row.
    pub fn pick(&mut self, rng: &mut Rng) -> usize {
        vectorized!({
            self.pool.copy_from_slice(&self.everyone);
            let (mut left, mut wasted) = (self.candidates.len(), 0);
            // A case that comes up again changes nothing, so cases are drawn with replacement.
            while left > 1 {
                for _ in 0..BURST {
                    self.keep_right(rng.below(self.cases));
                }
                let before = std::mem::replace(&mut left, self.count());
                wasted += if left == before { BURST * 32 } else { 0 };
                // Once random draws have cost as much as listing the cases on which the pool
                // differs, draw from that list.
                if wasted >= left * self.errors.width && left > 1 {
                    let case = self.deciding_case(rng);
                    self.keep_right(case);
                    (left, wasted) = (self.count(), 0);
                }
            }
            self.candidates[ones(self.pool.as_flattened()).next().expect("one is left")]
        })
    }

    #[inline(always)]
    fn count(&self) -> usize {
        count_ones(self.pool.as_flattened())
    }

    #[inline(always)]
    fn keep_right(&mut self, case: usize) {
        let right = &self.right[case * self.pool.len()..][..self.pool.len()];
        let mut any = [0; 4];
        for (pool, right) in self.pool.iter().zip(right) {
            any = std::array::from_fn(|at| any[at] | pool[at] & right[at]);
        }
        let spared = u64::from(any == [0; 4]).wrapping_neg();
        for (pool, right) in self.pool.iter_mut().zip(right) {
            *pool = std::array::from_fn(|at| pool[at] & (right[at] | spared));
        }
    }

    /// A uniform one of the cases on which the pool differs.
    #[inline(always)]
    fn deciding_case(&mut self, rng: &mut Rng) -> usize {
        let mut rows =
            ones(self.pool.as_flattened()).map(|at| self.errors.row(self.candidates[at]));
        let first = rows.next().expect("the pool is never empty");
        self.differing.fill(0);
        for row in rows {
            for ((differing, a), b) in self.differing.iter_mut().zip(first).zip(row) {
                *differing |= a ^ b;
            }
        }
        let (mut rank, mut word) = (rng.below(count_ones(&self.differing)), 0);
        while let Some(rest) = rank.checked_sub(self.differing[word].count_ones() as usize) {
            (rank, word) = (rest, word + 1);
        }
        word * 64 + ones(&self.differing[word..]).nth(rank).expect("the word has that many")
    }
}

#[inline(always)]
fn count_ones(words: &[u64]) -> usize {
    words.iter().map(|word| word.count_ones() as usize).sum()
}

/// The places of the bits that are set.
#[inline(always)]
fn ones(words: &[u64]) -> impl Iterator<Item = usize> {
    let (mut at, mut bits) = (0, words[0]);
    std::iter::from_fn(move || {
        while bits == 0 {
            at += 1;
            bits = *words.get(at)?;
        }
        let place = at * 64 + bits.trailing_zeros() as usize;
        bits &= bits - 1;
        Some(place)
    })
}

/// Mirrors a square of bits, by swapping the corners of ever smaller squares.
#[inline(always)]
fn transpose(square: &mut [u64; 64]) {
    #[inline(always)]
    fn swap_corners<const HALF: usize>(square: &mut [u64; 64]) {
        let low_halves = u64::MAX / ((1 << HALF) + 1);
        for rows in square.chunks_exact_mut(2 * HALF) {
            for row in 0..HALF {
                let change = (rows[row] >> HALF ^ rows[row + HALF]) & low_halves;
                rows[row] ^= change << HALF;
                rows[row + HALF] ^= change;
            }
        }
    }
    swap_corners::<32>(square);
    swap_corners::<16>(square);
    swap_corners::<8>(square);
    swap_corners::<4>(square);
    swap_corners::<2>(square);
    swap_corners::<1>(square);
}
