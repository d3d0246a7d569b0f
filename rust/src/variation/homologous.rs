//! One-point and uniform crossover (Poli and Langdon 1998), which exchange only what two trees
//! have at the same place.

use crate::problem::{Type, Types};
use crate::{Forest, Id, Rng};

/// A place that both trees have: each of its ancestors takes the same arguments in both.
#[derive(Clone, Copy)]
struct Place {
    subtrees: [Id; 2],
    of: Type,
    above: usize,
    /// The first of its arguments' places, which follow each other, unless the region ends here.
    below: Option<usize>,
}

/// The common region of two trees, level by level.
fn common_region(forest: &Forest, parents: [Id; 2], types: &Types) -> Vec<Place> {
    let (mut region, mut at) = (Vec::with_capacity(64), 0);
    region.push(Place { subtrees: parents, of: Types::ROOT, above: 0, below: None });
    while let Some(&Place { subtrees, of, .. }) = region.get(at) {
        let [ours, theirs] = subtrees.map(|id| types.arguments(forest[id].kind, of));
        if !ours.is_empty() && ours.iter().eq(theirs) {
            region[at].below = Some(region.len());
            region.extend(ours.iter().enumerate().map(|(place, &of)| {
                let subtrees = subtrees.map(|id| forest.argument(id, place));
                Place { subtrees, of, above: at, below: None }
            }));
        }
        at += 1;
    }
    region
}

/// Gives a place in each tree its own node, over the subtrees that the region now has below it.
fn rejoin(forest: &mut Forest, region: &mut [Place], at: usize) {
    let Some(below) = region[at].below else { return };
    for side in 0..2 {
        let id = region[at].subtrees[side];
        let argument = |place: usize| region[below + place].subtrees[side];
        if forest.arguments(id).enumerate().any(|(place, old)| old != argument(place)) {
            let joined = forest.join_each(forest[id].kind, |_, place| Some(argument(place)));
            region[at].subtrees[side] = joined.expect("every argument is there");
        }
    }
}

/// Swaps the subtrees at a uniform place below the root, if the trees share one.
pub fn one_point(
    forest: &mut Forest,
    parents: [Id; 2],
    types: &Types,
    rng: &mut Rng,
) -> Option<[Id; 2]> {
    let mut region = common_region(forest, parents, types);
    let mut at = rng.any_of(1..region.len())?;
    region[at].subtrees.reverse();
    while at > 0 {
        at = region[at].above;
        rejoin(forest, &mut region, at);
    }
    Some(region[0].subtrees)
}

/// At each place, with even odds, swaps the nodes, or at the region's edge the whole subtrees.
/// Also says whether the roots stayed.
pub fn uniform(
    forest: &mut Forest,
    parents: [Id; 2],
    types: &Types,
    rng: &mut Rng,
) -> ([Id; 2], bool) {
    let (mut region, mut swaps) = (common_region(forest, parents, types), false);
    for at in (0..region.len()).rev() {
        swaps = rng.chance(0.5);
        region[at].subtrees.swap(0, swaps.into());
        rejoin(forest, &mut region, at);
    }
    (region[0].subtrees, !swaps)
}
