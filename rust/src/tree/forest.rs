//! Many trees that share their subtrees.
//!
//! A child differs from its parent along one path, so it costs only that path. Cells are appended
//! and never changed, which puts every cell after its children: one forward sweep evaluates them
//! and one backward sweep finds those still in use.

use super::{Kind, Node, Tree};

/// A subtree's place in its [`Forest`].
pub type Id = u32;

/// A node, and what variation needs to know of the subtree under it.
#[derive(Clone, Copy, Debug)]
#[repr(align(32))]
pub struct Cell {
    pub kind: Kind,
    /// Padded with [`Forest::NOTHING`], so that walks need not look at the arity. They are the
    /// [arguments](Forest::arguments) only of a function that has no more than three.
    pub children: [Id; Forest::BRANCHES],
    pub size: u32,
    /// How many of the subtree's nodes are functions.
    pub functions: u32,
    /// The subtree's depth plus one.
    pub levels: u32,
}

#[derive(Clone, Debug)]
pub struct Forest {
    pub(super) cells: Vec<Cell>,
    numbers: Vec<f64>,
    pub(super) has_bundles: bool,
}

impl Default for Forest {
    fn default() -> Self {
        let nothing = Cell {
            kind: Kind::Constant,
            children: [Self::NOTHING; 3],
            size: 0,
            functions: 0,
            levels: 0,
        };
        Self { cells: vec![nothing], numbers: vec![0.0], has_bundles: false }
    }
}

impl std::ops::Index<Id> for Forest {
    type Output = Cell;

    #[inline(always)]
    fn index(&self, id: Id) -> &Cell {
        &self.cells[id as usize]
    }
}

impl Forest {
    /// The empty subtree.
    pub const NOTHING: Id = 0;
    /// The children that a cell has room for.
    pub const BRANCHES: usize = 3;

    /// Whether any cell may be a [bundle](Cell::is_bundle).
    #[inline]
    pub fn has_bundles(&self) -> bool {
        self.has_bundles
    }

    pub fn cells(&self) -> &[Cell] {
        &self.cells
    }

    pub fn clear(&mut self) {
        self.truncate(1);
    }

    /// Takes back the cells from `len` on.
    pub fn truncate(&mut self, len: usize) {
        self.cells.truncate(len);
        self.numbers.truncate(len);
    }

    #[inline]
    pub fn node(&self, id: Id) -> Node {
        Node { kind: self[id].kind, number: self.numbers[id as usize] }
    }

    pub fn leaf(&mut self, node: Node) -> Id {
        let cell = Cell {
            kind: node.kind,
            children: [Self::NOTHING; 3],
            size: 1,
            functions: 0,
            levels: 1,
        };
        self.push(cell, node.number)
    }

    #[inline(always)]
    pub fn join(&mut self, function: Kind, children: [Id; 3]) -> Id {
        let [a, b, c] = [&self[children[0]], &self[children[1]], &self[children[2]]];
        let cell = Cell {
            kind: function,
            children,
            size: 1 + a.size + b.size + c.size,
            functions: 1 + a.functions + b.functions + c.functions,
            levels: 1 + a.levels.max(b.levels).max(c.levels),
        };
        self.push(cell, 1.0)
    }

    #[inline(always)]
    pub(crate) fn push(&mut self, cell: Cell, number: f64) -> Id {
        self.cells.push(cell);
        self.numbers.push(number);
        (self.cells.len() - 1) as Id
    }

    /// Adds a tree.
    pub fn plant(&mut self, tree: &Tree) -> Id {
        tree.fold(|node, arguments: &[Id]| match arguments {
            [] => self.leaf(node),
            _ => self.join_all(node.kind, arguments),
        })
    }

    /// Copies a tree out.
    pub fn tree(&self, root: Id) -> Tree {
        if self.has_bundles {
            let mut pending = vec![root];
            let nodes = (0..self[root].size).map(|_| {
                let id = pending.pop().expect("a size counts the nodes");
                pending.extend(self.arguments(id).rev());
                self.node(id)
            });
            return Tree { nodes: nodes.collect() };
        }
        // Each node writes its children to their places in prefix order. Missing ones land on
        // the place after the subtree, so they are sent to a spare place at the end instead.
        let size = self[root].size as usize;
        let mut ids = vec![root; size + 1];
        let nodes = (0..size).map(|at| {
            let (id, mut place) = (ids[at], at + 1);
            for child in self[id].children {
                ids[if child == Self::NOTHING { size } else { place }] = child;
                place += self[child].size as usize;
            }
            self.node(id)
        });
        Tree { nodes: nodes.collect() }
    }

    /// Whether the subtree at `root` is `tree`.
    pub fn is_tree(&self, root: Id, tree: &Tree) -> bool {
        self[root].size as usize == tree.size() && self.tree(root) == *tree
    }

    /// Which cells belong to a tree in `roots`.
    pub fn reachable(&self, roots: impl IntoIterator<Item = Id>) -> Vec<bool> {
        let mut used = vec![false; self.cells.len()];
        roots.into_iter().for_each(|root| used[root as usize] = true);
        for (id, cell) in self.cells.iter().enumerate().rev() {
            let is_used = used[id];
            for child in cell.children {
                // A plain store to a spare place is far quicker here than a branch.
                used[std::hint::select_unpredictable(is_used, child, Self::NOTHING) as usize] =
                    true;
            }
        }
        used[Self::NOTHING as usize] = true;
        used
    }

    /// Drops the cells that `roots` do not use, and renumbers `roots`.
    /// Returns the former ids of the cells that remain.
    pub fn retain(&mut self, roots: &mut [&mut Id]) -> Vec<Id> {
        let used = self.reachable(roots.iter().map(|root| **root));
        let (mut former, mut renumbered) =
            (vec![0; used.len() + 1], Vec::with_capacity(used.len()));
        let mut count = 0;
        for (id, &is_used) in used.iter().enumerate() {
            former[count] = id as Id;
            renumbered.push(count as Id);
            count += usize::from(is_used);
        }
        former.truncate(count);
        for (new, &old) in former.iter().enumerate() {
            let cell = self[old];
            self.cells[new] =
                Cell { children: cell.children.map(|child| renumbered[child as usize]), ..cell };
            self.numbers[new] = self.numbers[old as usize];
        }
        self.truncate(count);
        roots.iter_mut().for_each(|root| **root = renumbered[**root as usize]);
        former
    }
}
