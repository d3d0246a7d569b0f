//! Whether many trees fit in memory. Shared subtrees can stand for far more nodes than they take.

use crate::memory::{CELL_BYTES, NODE_BYTES, require_room};
use crate::{Forest, Id, Result, Tree};

fn for_nodes(nodes: usize, bytes: usize, trees: usize) -> Result<()> {
    require_room(nodes, bytes, format_args!("{trees} trees with {nodes} nodes in all"))
}

/// A member of a population has about so many nodes that no other shares, or more.
const OWN_NODES: usize = 4;

/// Fails if these islands cannot fit, though each is within the limit on a population.
pub fn for_islands(islands: usize, trees: usize) -> Result<()> {
    let what = format_args!("{islands} islands of {trees} trees");
    require_room(islands.saturating_mul(trees), OWN_NODES * CELL_BYTES, what)
}

/// Fails unless `trees` can be planted in a forest.
pub fn to_plant(trees: &[Tree]) -> Result<()> {
    for_nodes(trees.iter().map(Tree::size).sum(), CELL_BYTES, trees.len())
}

/// Fails unless the trees at `roots` can be copied out, `copies` times.
pub fn to_flatten(forest: &Forest, roots: &[Id], copies: usize) -> Result<()> {
    let nodes = roots.iter().map(|&root| forest[root].size as usize).sum();
    for_nodes(nodes, copies * NODE_BYTES, roots.len())
}
