//! The immutable tree that users see, and the shared form that a run keeps.

mod branches;
mod distinct;
mod edit;
mod flatten;
mod forest;
mod node;
mod parse;
mod print;
mod wide;

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashSet;

pub use branches::{MAX_DEFINED, Program, Role, inlined_tree, require_earlier};
pub use distinct::Distinct;
pub use forest::{Cell, Forest, Id};
pub use node::{Kind, Name, Node};
pub use parse::Unknown;
pub use print::{Quoted, write_nested};

use crate::Result;
use crate::error::require;

/// The most nodes in a tree. Nothing recurses over a tree, so its depth has no limit of its own.
pub const MAX_NODES: usize = 1_000_000;

/// An expression: its nodes in prefix order.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Tree {
    nodes: Arc<[Node]>,
}

impl Tree {
    /// Checks that `nodes`, in prefix order, make exactly one tree with finite numbers.
    pub fn new(nodes: Vec<Node>) -> Result<Self> {
        require!(nodes.len() <= MAX_NODES, "a tree may have at most {MAX_NODES} nodes");
        let mut missing = 1;
        for node in &nodes {
            require!(missing > 0, "the nodes make more than one tree");
            require!(
                node.number.is_finite(),
                "a tree's numbers must be finite, not {}",
                node.number
            );
            missing = missing - 1 + node.kind.arity();
        }
        require!(missing == 0, "the tree lacks {missing} of its arguments");
        Ok(Self { nodes: nodes.into() })
    }

    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    pub fn size(&self) -> usize {
        self.nodes.len()
    }

    /// The depth of the deepest leaf; the root is at 0.
    pub fn depth(&self) -> usize {
        self.fold(|_, depths: &[usize]| depths.iter().max().map_or(0, |deepest| deepest + 1))
    }

    /// Combines each node with its children's results, from the last node to the root.
    pub fn fold<T>(&self, mut combine: impl FnMut(Node, &[T]) -> T) -> T {
        let mut results = Vec::with_capacity(16);
        for &node in self.nodes.iter().rev() {
            let first = results.len() - node.kind.arity();
            results[first..].reverse();
            let result = combine(node, &results[first..]);
            results.truncate(first);
            results.push(result);
        }
        results.pop().expect("a tree has a root")
    }

    /// Each node with its depth, in prefix order.
    pub fn with_depths(&self) -> impl Iterator<Item = (Node, usize)> {
        let mut pending = vec![0];
        self.nodes.iter().map(move |&node| {
            let depth = pending.pop().expect("every node fills a place");
            pending.extend(std::iter::repeat_n(depth + 1, node.kind.arity()));
            (node, depth)
        })
    }

    /// The nodes of the subtree whose root is the node at `start`.
    pub fn span(&self, start: usize) -> Range<usize> {
        start..start + edit::first_length(&self.nodes[start..]).expect("a tree is whole")
    }

    pub fn subtree(&self, start: usize) -> Self {
        Self { nodes: self.nodes[self.span(start)].into() }
    }

    /// The root's arguments.
    pub fn children(&self) -> Vec<Self> {
        let mut start = 1;
        let next = |_| {
            let child = self.subtree(start);
            start += child.size();
            child
        };
        (0..self.nodes[0].kind.arity()).map(next).collect()
    }

    /// With each opaque function among `functions` in the place of a built-in one of its name.
    pub fn preferring(&self, functions: &[Kind]) -> Self {
        let preferred = |node: &Node| {
            let Kind::Function(ours) = node.kind else { return *node };
            let is_namesake = |kind: &&Kind| {
                matches!(kind, Kind::Opaque { name, .. } if name.as_str() == ours.name())
                    && kind.arity() == ours.arity()
            };
            functions.iter().find(is_namesake).map_or(*node, |&own| own.into())
        };
        Self { nodes: self.nodes.iter().map(preferred).collect() }
    }

    /// The name and lag of each variable leaf.
    pub fn variables(&self) -> impl Iterator<Item = (Name, usize)> {
        self.nodes.iter().filter_map(|node| match node.kind {
            Kind::Variable { name, lag } => Some((name, lag.into())),
            _ => None,
        })
    }

    /// The names of the variables, in order of first use.
    pub fn names(&self) -> Vec<Name> {
        let mut seen = FxHashSet::default();
        self.variables().map(|(name, _)| name).filter(|&name| seen.insert(name)).collect()
    }

    pub fn max_lag(&self) -> usize {
        self.variables().map(|(_, lag)| lag).max().unwrap_or(0)
    }
}

/// A tree is stored as its text, which does not change between versions.
impl serde::Serialize for Tree {
    fn serialize<S: serde::Serializer>(
        &self,
        serializer: S,
    ) -> std::result::Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> serde::Deserialize<'de> for Tree {
    fn deserialize<D: serde::Deserializer<'de>>(
        deserializer: D,
    ) -> std::result::Result<Self, D::Error> {
        Self::parse(&String::deserialize(deserializer)?, Unknown::Keep)
            .map_err(serde::de::Error::custom)
    }
}
