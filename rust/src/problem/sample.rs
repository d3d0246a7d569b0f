//! A few of many cases.

use crate::Rng;
use crate::eval::{Table, Word};
use crate::sampling::stratified;

/// Up to this many words, trees' outputs are remembered and a sample would save nothing.
const WHOLE_WIDTH: usize = 256;
/// A sample has this many real cases, or this many words of 64 Boolean ones.
const REAL_SAMPLE: usize = 64;
const BOOLEAN_SAMPLE: usize = 256;

/// One word from each of several even stretches of `width`, or `None` if all will do.
pub fn sample_words(width: usize, is_boolean: bool, seed: u64) -> Option<Vec<usize>> {
    let count = if is_boolean { BOOLEAN_SAMPLE } else { REAL_SAMPLE };
    (width > WHOLE_WIDTH)
        .then(|| stratified(width, count, 1, &mut Rng::new(seed)).flatten().collect())
}

/// The cases of `table` in those words, if they alone are enough to evaluate trees on.
pub(super) fn sample_cases<W: Word>(table: &Table<W>, seed: u64) -> Option<Vec<usize>> {
    if table.has_lags() {
        return None;
    }
    let cases = |word| word * W::CASES..table.cases().min((word + 1) * W::CASES);
    Some(
        sample_words(table.used_width(), W::CASES > 1, seed)?.into_iter().flat_map(cases).collect(),
    )
}
