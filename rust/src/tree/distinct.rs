//! Trees in which equal subtrees count once.

use std::fmt::Write;

use rustc_hash::FxHashMap;

use super::{Cell, Forest, Id, Kind, MAX_NODES, Node, Quoted, Role, Tree};
use crate::Result;
use crate::error::require;

/// A forest that holds each subtree once.
#[derive(Default)]
pub struct Distinct {
    pub forest: Forest,
    narrow: FxHashMap<(Node, [Id; Forest::BRANCHES]), Id>,
    wide: FxHashMap<(Kind, Vec<Id>), Id>,
}

impl Distinct {
    /// A few cells can stand for an enormous tree, so sizes stop just above [`MAX_NODES`].
    pub fn add(&mut self, node: Node, arguments: &[Id]) -> Id {
        let forest = &mut self.forest;
        let new = || {
            if arguments.is_empty() {
                return forest.leaf(node);
            }
            let id = forest.join_all(node.kind, arguments);
            let cell = forest[id];
            if cell.size as usize <= MAX_NODES {
                return id;
            }
            forest.truncate(id as usize);
            forest.push(Cell { size: MAX_NODES as u32 + 1, functions: 1, ..cell }, 1.0)
        };
        if arguments.len() > Forest::BRANCHES {
            return *self.wide.entry((node.kind, arguments.to_vec())).or_insert_with(new);
        }
        let children = std::array::from_fn(|at| *arguments.get(at).unwrap_or(&Forest::NOTHING));
        *self.narrow.entry((node, children)).or_insert_with(new)
    }
}

impl Forest {
    /// Combines each node with its arguments' results, from the left, once for each cell.
    pub fn fold<T: Copy>(&self, root: Id, mut combine: impl FnMut(Node, &[T]) -> T) -> T {
        let room = (self[root].functions as usize).min(100);
        let mut known = FxHashMap::with_capacity_and_hasher(room, Default::default());
        let (mut results, mut pending) = (Vec::with_capacity(32), Vec::with_capacity(32));
        pending.push((root, false));
        while let Some((id, has_arguments)) = pending.pop() {
            let result = if self[id].size == 1 {
                combine(self.node(id), &[])
            } else if has_arguments {
                let first = results.len() - self[id].kind.arity();
                let result = combine(self.node(id), &results[first..]);
                results.truncate(first);
                *known.entry(id).or_insert(result)
            } else if let Some(&result) = known.get(&id) {
                result
            } else {
                pending.push((id, true));
                pending.extend(self.arguments(id).rev().map(|argument| (argument, false)));
                continue;
            };
            results.push(result);
        }
        results[0]
    }

    /// A copy of a tree in which equal subtrees are one cell.
    fn distinct(&self, root: Id) -> (Distinct, Id) {
        let mut distinct = Distinct::default();
        distinct.narrow.reserve((self[root].size as usize).min(100));
        let root = self.fold(root, |node, arguments| distinct.add(node, arguments));
        (distinct, root)
    }

    /// The cells that are gates: functions, but not a root that only holds branches.
    fn gate_cells(&self) -> impl Iterator<Item = Id> {
        let holds_branches =
            |kind: Kind| matches!(kind.role(), Some(Role::Outputs | Role::Program));
        let is_gate = move |kind: Kind| kind.arity() > 0 && !holds_branches(kind);
        (0..self.cells().len() as Id).filter(move |&id| is_gate(self[id].kind))
    }

    /// How many of a tree's function nodes head different subtrees.
    pub fn gates(&self, root: Id) -> u32 {
        self.distinct(root).0.forest.gate_cells().count() as u32
    }

    /// What makes one of two equally fit trees the smaller. The first counts distinct gates if it
    /// has outputs to share them, and else nodes, as the second does.
    #[inline]
    pub fn cost(&self, root: Id) -> (u32, u32) {
        let Cell { kind, size, .. } = self[root];
        (if kind.is_outputs() { self.gates(root) } else { size }, size)
    }
}

impl Tree {
    pub(super) fn planted(&self) -> (Forest, Id) {
        let mut forest = Forest::default();
        let root = forest.plant(self);
        (forest, root)
    }

    /// As [`Forest::gates`].
    pub fn gates(&self) -> u32 {
        let (forest, root) = self.planted();
        forest.gates(root)
    }

    /// As [`Forest::cost`].
    pub fn cost(&self) -> (u32, u32) {
        let size = self.size() as u32;
        (if self.nodes[0].kind.is_outputs() { self.gates() } else { size }, size)
    }

    /// A line for each distinct gate, such as `g1 = xor(a, b)`, after those that it reads.
    pub fn netlist(&self, names: Option<&[String]>) -> Result<String> {
        require!(!self.is_program(), "a tree with defined functions must first be inlined");
        let (forest, root) = self.planted();
        let (Distinct { forest, .. }, root) = forest.distinct(root);
        let has_several = forest[root].kind.is_outputs();
        let outputs: Vec<Id> =
            if has_several { forest.arguments(root).collect() } else { vec![root] };
        let inputs: Vec<&str> = self.names().iter().map(|name| name.as_str()).collect();
        let given = names.into_iter().flatten().map(String::as_str);
        let taken: Vec<&str> = inputs.iter().copied().chain(given).collect();
        let unused = |letter: &str| {
            let is_numbered = |name: &str, prefix: &str| {
                name.strip_prefix(prefix).is_some_and(|rest| rest.parse::<u32>().is_ok())
            };
            let mut prefix = letter.to_string();
            while taken.iter().any(|name| is_numbered(name, &prefix)) {
                prefix.push('_');
            }
            prefix
        };
        let (gate, output) = (unused("g"), unused("y"));
        let numbered = || (0..outputs.len()).map(|index| format!("{output}{index}")).collect();
        let names: Vec<String> = names.map_or_else(numbered, <[_]>::to_vec);
        let (count, found) = (outputs.len(), names.len());
        require!(found == count, "the tree has {count} output(s), and there are {found} name(s)");

        let mut labels: FxHashMap<Id, String> = FxHashMap::default();
        let mut last_lines = Vec::new();
        for (&id, name) in outputs.iter().zip(&names) {
            // A gate goes by the name of its output, unless that would hide an input.
            if forest[id].size > 1 && !labels.contains_key(&id) && !inputs.contains(&name.as_str())
            {
                labels.insert(id, Quoted(name).to_string());
            } else {
                last_lines.push((name, id));
            }
        }
        let unnamed: Vec<Id> = forest.gate_cells().filter(|id| !labels.contains_key(id)).collect();
        labels.extend(unnamed.into_iter().zip(1..).map(|(id, at)| (id, format!("{gate}{at}"))));
        let label = |id| labels.get(&id).cloned().unwrap_or_else(|| forest.node(id).to_string());
        let mut text = String::new();
        for id in forest.gate_cells() {
            let arguments: Vec<String> = forest.arguments(id).map(label).collect();
            _ = writeln!(text, "{} = {}({})", label(id), forest[id].kind, arguments.join(", "));
        }
        for (name, id) in last_lines {
            _ = writeln!(text, "{} = {}", Quoted(name), label(id));
        }
        text.pop();
        Ok(text)
    }
}
