//! Genetic markers (Burks and Punch 2015): a band of a tree's levels, without its numbers.

use std::hash::Hasher;

use rustc_hash::{FxBuildHasher, FxHashMap};
use serde::{Deserialize, Serialize};

use crate::hash::Fingerprint;
use crate::tree::write_nested;
use crate::{Forest, Id, Kind, Tree};

/// How many trees' markers are made at a time.
const TOGETHER: usize = 128;

/// The `levels` levels of a tree from depth `start` down.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub struct Marker {
    pub start: usize,
    pub levels: usize,
}

impl Marker {
    /// The marker's nodes in prefix order, with their depths below `start`.
    fn nodes(self, tree: &Tree) -> impl Iterator<Item = (Kind, usize)> {
        let below_start = tree
            .with_depths()
            .filter_map(move |(node, depth)| Some((node.kind, depth.checked_sub(self.start)?)));
        below_start.filter(move |&(_, depth)| depth < self.levels)
    }

    pub fn text(self, tree: &Tree) -> String {
        let mut text = String::new();
        let labels = self.nodes(tree).map(|(kind, depth)| (kind, depth, kind.arity() > 0));
        write_nested(&mut text, labels).expect("a string takes any text");
        text
    }

    /// A number that is equal for equal markers.
    pub fn of_tree(self, tree: &Tree) -> u64 {
        let mut hash = Fingerprint::default();
        self.nodes(tree).for_each(|(kind, _)| hash.write_u64(kind.code()));
        hash.finish()
    }

    /// For each root, a number that is equal for equal markers. Nothing below the marker is
    /// visited.
    pub fn of_roots(self, forest: &Forest, roots: impl Iterator<Item = Id>) -> Vec<u64> {
        let roots: Vec<Id> = roots.collect();
        let mut hashes = vec![Fingerprint::default(); roots.len()];
        let (mut level, mut below) = (Vec::new(), Vec::new());
        let end = self.start.saturating_add(self.levels);
        // The nodes' arities fix the shape, so they may come level by level. Many trees go down
        // together, and missing children are written and then overwritten, which avoids branches.
        for (roots, hashes) in roots.chunks(TOGETHER).zip(hashes.chunks_mut(TOGETHER)) {
            level.clear();
            level.extend((0u32..).zip(roots.iter().copied()));
            for depth in 0..end {
                for &(tree, id) in if depth >= self.start { &level[..] } else { &[] } {
                    hashes[tree as usize].write_u64(forest[id].kind.code());
                }
                if level.is_empty() || depth + 1 == end {
                    break;
                }
                if forest.has_bundles() {
                    let arguments = |&(tree, id)| forest.arguments(id).map(move |id| (tree, id));
                    level = level.iter().flat_map(arguments).collect();
                    continue;
                }
                below.resize(Forest::BRANCHES * level.len(), (0, Forest::NOTHING));
                let mut len = 0;
                for &(tree, id) in &level {
                    for child in forest[id].children {
                        below[len] = (tree, child);
                        len += usize::from(child != Forest::NOTHING);
                    }
                }
                below.truncate(len);
                std::mem::swap(&mut level, &mut below);
            }
        }
        hashes.iter().map(Fingerprint::finish).collect()
    }
}

/// For each marker, the share of `markers` that equal it.
pub fn densities(markers: &[u64]) -> Vec<f64> {
    let mut classes = FxHashMap::with_capacity_and_hasher(markers.len(), FxBuildHasher);
    let mut counts = vec![0u32; markers.len()];
    let classify = |(index, marker)| {
        let class: usize = *classes.entry(marker).or_insert(index);
        counts[class] += 1;
        class
    };
    let members: Vec<usize> = markers.iter().copied().enumerate().map(classify).collect();
    members.iter().map(|&class| f64::from(counts[class]) / markers.len() as f64).collect()
}
