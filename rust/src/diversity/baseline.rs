//! Unrelated trees of given sizes, which show how much of a measure's value is due to size alone.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::{Node, Result, Rng, Tree};

/// For each tree, a random one with as many nodes of each arity, made of the symbols in `trees`.
pub fn size_matched(trees: &[Tree], seed: u64) -> Result<Vec<Tree>> {
    let (symbols, mut rng) = (symbols_by_arity(trees), Rng::new(seed));
    let random_tree = |tree| {
        let nodes = random_shape(tree, &mut rng).into_iter().map(|arity| {
            // Symbols are equally likely, because their frequencies are part of what converges.
            let choices = &symbols[&arity];
            let occurrences = &choices[rng.below(choices.len())];
            rng.choose(occurrences)
        });
        Tree::new(nodes.collect())
    };
    trees.iter().map(random_tree).collect()
}

/// The occurrences of each symbol, which differ only in their numbers, in order of appearance.
fn symbols_by_arity(trees: &[Tree]) -> BTreeMap<usize, Vec<Vec<Node>>> {
    let (mut symbols, mut places) = (BTreeMap::new(), FxHashMap::default());
    for &node in trees.iter().flat_map(Tree::nodes) {
        let choices: &mut Vec<Vec<Node>> = symbols.entry(node.kind.arity()).or_default();
        let place = *places.entry(node.kind).or_insert_with(|| {
            choices.push(Vec::new());
            choices.len() - 1
        });
        choices[place].push(node);
    }
    symbols
}

/// The arities, in prefix order, of a tree in which the functions of `tree` have each replaced a
/// random leaf in turn. Its depth is logarithmic in its size, as under a run's limit on depth.
fn random_shape(tree: &Tree, rng: &mut Rng) -> Vec<usize> {
    let mut arities: Vec<usize> =
        tree.nodes().iter().map(|node| node.kind.arity()).filter(|&arity| arity > 0).collect();
    let (mut children, mut leaves) = (vec![0..0; tree.size()], vec![0]);
    let mut size = 1;
    while !arities.is_empty() {
        let arity = arities.swap_remove(rng.below(arities.len()));
        let leaf = leaves.swap_remove(rng.below(leaves.len()));
        children[leaf] = size..size + arity;
        leaves.extend(size..size + arity);
        size += arity;
    }
    let (mut shape, mut pending) = (Vec::with_capacity(size), vec![0]);
    while let Some(node) = pending.pop() {
        shape.push(children[node].len());
        pending.extend(children[node].clone());
    }
    shape
}
