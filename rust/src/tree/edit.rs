//! Replacing one subtree of a flat tree, and finding that edit again to share the rest.

use super::{Forest, Id, MAX_NODES, Node, Tree};
use crate::Result;
use crate::error::require;

/// The length of the tree that `nodes` begin with, if they hold all of it.
pub(super) fn first_length(nodes: &[Node]) -> Option<usize> {
    let mut missing = 1;
    let is_last = |node: &Node| {
        missing = missing - 1 + node.kind.arity();
        missing == 0
    };
    Some(nodes.iter().position(is_last)? + 1)
}

impl Tree {
    /// This tree with `subtree` in the place of the one whose root is the node at `start`.
    pub fn replace(&self, start: usize, subtree: &Self) -> Result<Self> {
        let (before, after) = (&self.nodes[..start], &self.nodes[self.span(start).end..]);
        let size = before.len() + subtree.size() + after.len();
        require!(size <= MAX_NODES, "a tree may have at most {MAX_NODES} nodes");
        Ok(Self { nodes: [before, &subtree.nodes, after].concat().into() })
    }
}

impl Forest {
    /// As [`plant`](Self::plant), for a tree that was made from `original`, which is at `root`.
    /// Only the least subtree that holds every change is new, and the path to it.
    pub fn plant_edited(&mut self, tree: &Tree, original: &Tree, root: Id) -> Id {
        let (new, old) = (tree.nodes(), original.nodes());
        let head = new.iter().zip(old).take_while(|(a, b)| a == b).count();
        if head == old.len() {
            return root;
        }
        let tails = new[head..].iter().rev().zip(old[head..].iter().rev());
        let end = (old.len() - tails.take_while(|(a, b)| a == b).count()).max(head + 1);

        // Each subtree that holds the changes, with its start and its branch in the one above.
        let mut path = vec![(root, 0, 0)];
        while let Some(&(id, start, _)) = path.last() {
            let mut next = start + usize::from(!self[id].is_bundle());
            let mut branches = self[id].children.into_iter().enumerate().map(|(branch, child)| {
                let start = next;
                next += self[child].size as usize;
                (child, start, branch)
            });
            let holds = |&(child, start, _): &(Id, usize, usize)| {
                start <= head && end <= start + self[child].size as usize
            };
            let Some(step) = branches.find(holds) else { break };
            path.push(step);
        }
        // The nodes that take a subtree's place may be parts of several. Then one above it will do.
        let replacement = |level: usize| {
            let (id, start, _) = path[level];
            let after = old.len() - start - self[id].size as usize;
            let nodes = new.get(start..new.len().checked_sub(after)?)?;
            let is_subtree = !self[id].is_bundle() && first_length(nodes) == Some(nodes.len());
            is_subtree.then_some((level, nodes))
        };
        let (level, nodes) = (1..path.len()).rev().find_map(replacement).unwrap_or((0, new));
        let mut id = self.plant(&Tree { nodes: nodes.into() });
        for pair in path[..=level].windows(2).rev() {
            id = self.with_child(pair[0].0, pair[1].2, id);
        }
        id
    }
}
