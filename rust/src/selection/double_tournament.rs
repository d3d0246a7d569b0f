//! Double tournament (Luke and Panait 2002), which presses against bloat.

use super::Picker;
use crate::{Individual, Rng};

/// `count` picks. Each is one of two winners of fitness tournaments, and is the smaller with
/// probability `parsimony` / 2.
pub fn double_tournament(
    pool: &[Individual],
    sizes: &[u32],
    (tournament_size, parsimony): (usize, f64),
    count: usize,
    rng: &mut Rng,
) -> Vec<usize> {
    let mut qualifier = Picker::Tournament(pool, tournament_size);
    let pick = |_| {
        let (a, b) = (qualifier.pick(rng), qualifier.pick(rng));
        if (sizes[a] <= sizes[b]) == rng.chance(parsimony / 2.0) { a } else { b }
    };
    (0..count).map(pick).collect()
}
