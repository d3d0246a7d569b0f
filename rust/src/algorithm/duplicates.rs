//! Semantic duplicates: trees with the same errors, of which a population needs only the smallest.

use super::RunState;
use super::known_errors::KnownErrors;
use crate::population::roots;
use crate::selection::smallest_of_each;
use crate::{Individual, Result};

/// The low bits of a float that are ignored, which leaves about six digits.
const IGNORED_BITS: u32 = 32;

/// A number that is equal for rows of errors that agree to about six digits. Each case has its own
/// weight, so that the same errors on other cases give another number.
fn signature(errors: &[u64]) -> u64 {
    let weights = (0u64..).map(|case| 1.0 + f64::from((case * 0x9e37_79b9) as u32) / 4e9);
    let terms = errors.iter().zip(weights).map(|(&bits, weight)| f64::from_bits(bits) * weight);
    terms.sum::<f64>().min(f64::INFINITY).to_bits() >> IGNORED_BITS
}

/// Removes those who have a smaller or later duplicate, the oldest first, while more than
/// `target` are left. The fittest is never removed.
pub(super) fn discard_semantic_duplicates(
    state: &mut RunState,
    pool: &mut Vec<Individual>,
    target: usize,
) -> Result<()> {
    let (errors, sizes) = (state.errors(pool)?, state.sizes(pool));
    let kept = match errors.is_boolean {
        true => smallest_of_each(errors.fingerprints(), &sizes),
        false => smallest_of_each(errors.rows().map(signature), &sizes),
    };
    state.scorer.known_errors = KnownErrors::new(roots(pool), errors);
    let fittest = (0..pool.len())
        .max_by(|&a, &b| pool[a].fitness.total_cmp(&pool[b].fitness).then(sizes[b].cmp(&sizes[a])));
    let mut is_duplicate = vec![true; pool.len()];
    kept.into_iter().chain(fittest).for_each(|index| is_duplicate[index] = false);
    let (mut excess, mut is_duplicate) =
        (pool.len().saturating_sub(target), is_duplicate.into_iter());
    pool.retain(|_| {
        let goes = is_duplicate.next() == Some(true) && excess > 0;
        excess -= usize::from(goes);
        !goes
    });
    Ok(())
}
