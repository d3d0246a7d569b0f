//! Ways to draw a few of many rows.

use std::ops::Range;

use crate::Rng;

/// A range of `length` from each of `count` even parts of `0..total`.
pub fn stratified(
    total: usize,
    count: usize,
    length: usize,
    rng: &mut Rng,
) -> impl Iterator<Item = Range<usize>> {
    let bound = move |part: usize| (part as u64 * total as u64 / count as u64) as usize;
    (0..count).map(move |part| {
        let start = bound(part) + rng.below(bound(part + 1) - bound(part) - length + 1);
        start..start + length
    })
}

/// At most `count` of `rows`, each with what its weight must be multiplied by for sums to stay
/// unbiased. This is priority sampling (Duffield, Lund and Thorup 2007).
pub fn by_priority(
    rows: &[usize],
    count: usize,
    importance: impl Fn(usize) -> f64,
    rng: &mut Rng,
) -> Vec<(usize, f64)> {
    if rows.len() <= count {
        return rows.iter().map(|&row| (row, 1.0)).collect();
    }
    let mut ranked: Vec<_> =
        rows.iter().map(|&row| (importance(row) / (1.0 - rng.unit()), row)).collect();
    let (drawn, &mut (threshold, _), _) =
        ranked.select_nth_unstable_by(count, |a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
    let mut drawn: Vec<_> =
        drawn.iter().map(|&(_, row)| (row, (threshold / importance(row)).max(1.0))).collect();
    drawn.sort_unstable_by_key(|&(row, _)| row);
    drawn
}
