//! Random trees.

use std::hash::Hasher;

use super::Limits;
use crate::error::invalid;
use crate::hash::Fingerprint;
use crate::problem::{Constants, Primitives, Signature, Terminal, Type, Types};
use crate::{Forest, Id, Node, Result, Rng};

/// The least and the most depth that is drawn for a random tree, unless others are asked for.
pub const DEPTHS: (u32, u32) = (3, 6);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    /// Every node above the drawn depth is any function or terminal.
    Grow,
    /// Every node above the drawn depth is a function, where its type has one.
    Full,
}

/// Makes random trees in one forest.
pub struct Grower {
    pub primitives: Primitives,
    pub types: Types,
    /// For each terminal, the cell that all trees share, or nothing if its number is random.
    pub leaves: Vec<Id>,
}

/// One attempt at a tree.
struct Attempt<'a> {
    rng: &'a mut Rng,
    method: Method,
    nodes_left: u32,
    fingerprint: Fingerprint,
}

impl Grower {
    pub fn new(primitives: &Primitives, forest: &mut Forest) -> Self {
        let leaf = |Terminal { kind, constants, .. }| match constants {
            Some(Constants::Fixed(number)) => forest.leaf(Node { kind, number }),
            None if primitives.coefficients.is_none() => forest.leaf(kind.into()),
            _ => Forest::NOTHING,
        };
        let leaves = primitives.each_terminal().map(leaf).collect();
        Self { leaves, types: primitives.types(), primitives: primitives.clone() }
    }

    /// Fails unless the types allow a whole tree within `limits`.
    pub fn check(&self, limits: Limits) -> Result<()> {
        let (root, Limits { max_depth, max_size }) = (&self.types[Types::ROOT], limits);
        match root.least_size(max_depth) {
            Some(size) if size <= max_size => Ok(()),
            Some(size) => Err(invalid!(
                "the problem's types need at least {size} nodes, and max_size is {max_size}"
            )),
            None => Err(invalid!(
                "the problem's types need a depth of {}, and max_depth is {max_depth}",
                root.least_depth()
            )),
        }
    }

    /// A whole tree within `limits`, which passed [`check`](Self::check), and a number that
    /// identifies it in any process.
    pub fn tree(
        &self,
        forest: &mut Forest,
        method: Method,
        limits: Limits,
        rng: &mut Rng,
    ) -> (Id, u64) {
        self.tree_between(DEPTHS, forest, method, limits, rng)
    }

    /// As [`tree`](Self::tree), with a depth that is drawn from a range.
    pub fn tree_between(
        &self,
        depths: (u32, u32),
        forest: &mut Forest,
        method: Method,
        limits: Limits,
        rng: &mut Rng,
    ) -> (Id, u64) {
        let depth = Self::depth(depths, rng);
        self.grow(forest, Types::ROOT, method, depth, limits, rng).expect("the limits were checked")
    }

    /// A uniform depth from `least` to `most`.
    pub fn depth((least, most): (u32, u32), rng: &mut Rng) -> u32 {
        least + rng.below(most.saturating_sub(least) as usize + 1) as u32
    }

    /// A subtree of a type and its fingerprint, unless none is within `limits`. It is deeper than
    /// `depth` only if the type needs that, and shallower if it would be too large.
    pub fn grow(
        &self,
        forest: &mut Forest,
        of: Type,
        method: Method,
        depth: u32,
        limits: Limits,
        rng: &mut Rng,
    ) -> Option<(Id, u64)> {
        let (cells, least) = (forest.cells().len(), self.types[of].least_depth());
        for depth in (least..=depth.max(least).min(limits.max_depth)).rev() {
            let fingerprint = Fingerprint::default();
            let mut attempt = Attempt { rng, method, nodes_left: limits.max_size, fingerprint };
            if let Some(root) = self.subtree(forest, &mut attempt, of, depth) {
                return Some((root, attempt.fingerprint.finish()));
            }
            forest.truncate(cells);
        }
        self.types[of].least_size(limits.max_depth).filter(|&size| size <= limits.max_size)?;
        // Such trees are the last resort, so none counts as a duplicate.
        Some((self.smallest_within(forest, of, limits.max_depth, rng), rng.bits()))
    }

    fn subtree(
        &self,
        forest: &mut Forest,
        attempt: &mut Attempt,
        of: Type,
        depth: u32,
    ) -> Option<Id> {
        attempt.nodes_left = attempt.nodes_left.checked_sub(1)?;
        let choices = &self.types[of];
        let (functions, terminals) = (choices.functions_within(depth), &choices.terminals);
        let choice = attempt.rng.below(match attempt.method {
            Method::Full if !functions.is_empty() => functions.len(),
            _ => functions.len() + terminals.len(),
        });
        // A terminal has one number at every depth.
        let skipped =
            if choice < functions.len() { 0 } else { choices.functions.len() - functions.len() };
        attempt.fingerprint.write_u64((choice + skipped) as u64);
        let Some(Signature { function, arguments, .. }) = functions.get(choice) else {
            let leaf = self.terminal(forest, &terminals[choice - functions.len()], attempt.rng);
            attempt.fingerprint.write_u64(forest.node(leaf).number.to_bits());
            return Some(leaf);
        };
        forest.join_each(*function, |forest, place| {
            self.subtree(forest, attempt, arguments[place], depth - 1)
        })
    }

    /// A random one of the smallest subtrees of a type: a leaf, if it has terminals.
    pub fn smallest(&self, forest: &mut Forest, of: Type, rng: &mut Rng) -> Id {
        self.smallest_within(forest, of, u32::MAX, rng)
    }

    fn smallest_within(&self, forest: &mut Forest, of: Type, depth: u32, rng: &mut Rng) -> Id {
        let choices = &self.types[of];
        if !choices.terminals.is_empty() {
            let terminal = &choices.terminals[rng.below(choices.terminals.len())];
            return self.terminal(forest, terminal, rng);
        }
        let is_least =
            |one: &&Signature| self.types.least_size(one, depth) == choices.least_size(depth);
        let Signature { function, arguments, .. } =
            rng.any_of(choices.functions.iter().filter(is_least)).expect("the type can be made");
        let argument = |forest: &mut Forest, place: usize| {
            Some(self.smallest_within(forest, arguments[place], depth - 1, rng))
        };
        forest.join_each(*function, argument).expect("every argument is made")
    }

    /// A leaf of this terminal.
    pub fn terminal(&self, forest: &mut Forest, terminal: &Terminal, rng: &mut Rng) -> Id {
        let number = match (terminal.constants, self.primitives.coefficients) {
            (Some(Constants::Fixed(_)), _) | (None, None) => return self.leaves[terminal.index],
            (Some(constants), _) => constants.draw(rng),
            (None, Some(range)) => rng.between(range),
        };
        forest.leaf(Node { kind: terminal.kind, number })
    }
}
