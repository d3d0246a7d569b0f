//! Lexicase parents for a whole generation, on Boolean or real cases.

use super::{Behaviours, EpsilonLexicase, Lexicase, smallest_of_each};
use crate::{Result, Rng, Workers};

/// The parents that are picked between checks of the deadline.
const PICKS_PER_CHECK: usize = 64;

/// `count` indices of rows of `errors`. Of trees with the same errors, only the smallest is picked.
/// On real cases each pick is among `pool` random candidates, with a tolerance of `epsilon`.
pub fn lexicase_parents(
    errors: &Behaviours,
    sizes: &[u32],
    count: usize,
    pool: Option<usize>,
    epsilon: f64,
    rng: &mut Rng,
    workers: &Workers,
) -> Result<Vec<usize>> {
    let candidates = smallest_of_each(errors.fingerprints(), sizes);
    let mut picks = |pick: &mut dyn FnMut(&mut Rng) -> usize| {
        let mut picks = Vec::with_capacity(count);
        while picks.len() < count {
            workers.check()?;
            picks.extend((picks.len()..count).take(PICKS_PER_CHECK).map(|_| pick(rng)));
        }
        Ok(picks)
    };
    if errors.is_boolean {
        let mut lexicase = Lexicase::new(errors, &candidates);
        picks(&mut |rng| lexicase.pick(rng))
    } else {
        let mut lexicase =
            EpsilonLexicase::new(errors, &candidates, pool.unwrap_or(usize::MAX), epsilon);
        picks(&mut |rng| lexicase.pick(rng))
    }
}
