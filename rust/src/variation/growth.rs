//! Random trees.

use std::hash::Hasher;

use super::Limits;
use crate::hash::Fingerprint;
use crate::problem::Primitives;
use crate::{Forest, Id, Kind, Node, Rng};

/// The least and the most depth that is drawn for a random tree, unless others are asked for.
pub const DEPTHS: (u32, u32) = (3, 6);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    /// Every node above the drawn depth is any function or terminal.
    Grow,
    /// Every node above the drawn depth is a function.
    Full,
}

/// Makes random trees in one forest.
pub struct Grower {
    pub primitives: Primitives,
    /// For each terminal, the cell that all trees share, or nothing if its number is random.
    pub leaves: Vec<Id>,
}

/// One attempt at a tree.
struct Draft<'a> {
    forest: &'a mut Forest,
    rng: &'a mut Rng,
    method: Method,
    nodes_left: u32,
    fingerprint: Fingerprint,
}

impl Grower {
    pub fn new(primitives: &Primitives, forest: &mut Forest) -> Self {
        let is_fixed = |kind| kind != Kind::Constant && primitives.coefficients.is_none();
        let leaves = primitives
            .terminals
            .iter()
            .map(|&kind| if is_fixed(kind) { forest.leaf(kind.into()) } else { Forest::NOTHING });
        Self { leaves: leaves.collect(), primitives: primitives.clone() }
    }

    /// A tree within `limits`, and a number that identifies it in any process.
    pub fn tree(
        &self,
        forest: &mut Forest,
        method: Method,
        limits: Limits,
        rng: &mut Rng,
    ) -> (Id, u64) {
        self.tree_between(DEPTHS, forest, method, limits, rng)
    }

    /// As [`tree`](Self::tree), with a depth that is drawn from `least` to `most`.
    pub fn tree_between(
        &self,
        (least, most): (u32, u32),
        forest: &mut Forest,
        method: Method,
        limits: Limits,
        rng: &mut Rng,
    ) -> (Id, u64) {
        let depths = most.saturating_sub(least) as usize + 1;
        let mut depth = limits.max_depth.min(least + rng.below(depths) as u32);
        let cells = forest.cells().len();
        loop {
            let mut draft = Draft {
                forest,
                rng,
                method,
                nodes_left: limits.max_size,
                fingerprint: Fingerprint::default(),
            };
            if let Some(root) = self.subtree(&mut draft, depth) {
                return (root, draft.fingerprint.finish());
            }
            forest.truncate(cells);
            depth -= 1;
        }
    }

    fn subtree(&self, draft: &mut Draft, depth: u32) -> Option<Id> {
        draft.nodes_left = draft.nodes_left.checked_sub(1)?;
        let (functions, terminals) = (self.primitives.functions.len(), self.leaves.len());
        let choice = match draft.method {
            _ if depth == 0 => functions + draft.rng.below(terminals),
            Method::Grow => draft.rng.below(functions + terminals),
            Method::Full => draft.rng.below(functions),
        };
        draft.fingerprint.write_u64(choice as u64);
        let Some(&function) = self.primitives.functions.get(choice) else {
            let leaf = self.terminal(draft.forest, choice - functions, draft.rng);
            draft.fingerprint.write_u64(draft.forest.node(leaf).number.to_bits());
            return Some(leaf);
        };
        let mut children = [Forest::NOTHING; 3];
        for child in &mut children[..function.arity()] {
            *child = self.subtree(draft, depth - 1)?;
        }
        Some(draft.forest.join(function, children))
    }

    /// A leaf of the terminal with this index.
    pub fn terminal(&self, forest: &mut Forest, index: usize, rng: &mut Rng) -> Id {
        let kind = self.primitives.terminals[index];
        match if kind == Kind::Constant {
            self.primitives.constants
        } else {
            self.primitives.coefficients
        } {
            Some(range) => forest.leaf(Node { kind, number: rng.between(range) }),
            None => self.leaves[index],
        }
    }
}
