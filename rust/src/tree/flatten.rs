//! Copying a population's trees out of their forest.

use super::{Forest, Id, Node, Tree};

impl Forest {
    /// As [`tree`](Self::tree) for each root, but a subtree met before is copied in one go.
    pub fn trees(&self, roots: &[Id]) -> Vec<Tree> {
        // For each cell, the tree that it was first met in and its place there.
        let mut met: Vec<Option<(u32, u32)>> = vec![None; self.cells().len()];
        let mut trees: Vec<Tree> = Vec::with_capacity(roots.len());
        let (mut nodes, mut pending) = (Vec::new(), Vec::new());
        for &root in roots {
            nodes.clear();
            pending.push(root);
            while let Some(id) = pending.pop() {
                let cell = &self[id];
                if cell.size == 1 {
                    nodes.push(self.node(id));
                } else if let Some((tree, start)) = met[id as usize] {
                    let span = start as usize..(start + cell.size) as usize;
                    match trees.get(tree as usize) {
                        Some(earlier) => nodes.extend_from_slice(&earlier.nodes[span]),
                        None => nodes.extend_from_within(span),
                    }
                } else {
                    met[id as usize] = Some((trees.len() as u32, nodes.len() as u32));
                    nodes.extend((!cell.is_bundle()).then(|| Node::from(cell.kind)));
                    pending.extend(cell.children.iter().rev().filter(|&&id| id != Self::NOTHING));
                }
            }
            trees.push(Tree { nodes: nodes.as_slice().into() });
        }
        trees
    }
}
