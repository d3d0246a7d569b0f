//! Size-fair crossover (Langdon 2000), which on average leaves a tree's size as it was.

use super::{Limits, crossover_points};
use crate::problem::Types;
use crate::{Forest, Id, Rng};

/// How many points of the parent are tried, if the mate has no fair subtree for one.
const ATTEMPTS: usize = 8;

/// `parent` with a subtree of `mate` at a point, and whether it keeps its root.
pub fn size_fair(
    forest: &mut Forest,
    [parent, mate]: [Id; 2],
    types: &Types,
    limits: Limits,
    rng: &mut Rng,
) -> Option<(Id, bool)> {
    let places: Vec<_> = types.places(forest, mate).collect();
    for _ in 0..ATTEMPTS {
        let points = crossover_points(forest, &[parent], rng);
        let of = points.type_at(0, forest, types);
        let subtrees = places.iter().filter(|&&(_, other)| other == of).map(|&(id, _)| id);
        if let Some(donor) = fair_one(forest, subtrees, forest[points[0].subtree].size, rng) {
            return Some((points.graft(0, forest, donor, limits)?, points[0].depth > 0));
        }
    }
    None
}

/// One of `subtrees`, of at most twice `size` and one, whose expected size is `size`.
fn fair_one(
    forest: &Forest,
    subtrees: impl Iterator<Item = Id> + Clone,
    size: u32,
    rng: &mut Rng,
) -> Option<Id> {
    const SMALLER: usize = 0;
    const EQUAL: usize = 1;
    const LARGER: usize = 2;
    let class = |id: Id| {
        let own = forest[id].size;
        usize::from(own >= size) + usize::from(own > size) + usize::from(own > 2 * size + 1)
    };
    let (mut counts, mut gaps) = ([0; 4], [0u64; 4]);
    for id in subtrees.clone() {
        counts[class(id)] += 1;
        gaps[class(id)] += u64::from(forest[id].size.abs_diff(size));
    }
    let can_balance = counts[SMALLER] > 0 && counts[LARGER] > 0;
    let chosen = if !can_balance || (counts[EQUAL] > 0 && rng.chance(1.0 / f64::from(size))) {
        EQUAL
    } else {
        let [loss, gain] = [SMALLER, LARGER].map(|side| gaps[side] as f64 / counts[side] as f64);
        if rng.chance(loss / (loss + gain)) { LARGER } else { SMALLER }
    };
    subtrees.filter(|&id| class(id) == chosen).nth(rng.below(counts[chosen]))
}
