//! Order and Majority (Goldberg and O'Reilly 1998), in which only a tree's leaves count.

use rustc_hash::FxHashMap;

use super::{World, function, mark, terminal};
use crate::problem::Primitives;
use crate::{Forest, Id, Result};

/// When a tree expresses `x1`, whose opposite is `n1`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Expression {
    /// It has `x1` to the left of any `n1`.
    Order,
    /// It has `x1`, and at least as often as `n1`.
    Majority,
}

pub struct Order {
    primitives: Primitives,
    expression: Expression,
    /// By a terminal's code: twice its goal, plus one for an opposite.
    places: FxHashMap<u64, usize>,
}

impl Order {
    pub fn new(pairs: usize, expression: Expression) -> Result<Self> {
        let pair = |number| ['x', 'n'].map(|letter| terminal(&format!("{letter}{number}")));
        let terminals: Vec<_> = (1..=pairs).flat_map(pair).collect();
        let places = terminals.iter().map(|kind| kind.code()).zip(0..).collect();
        let primitives = Primitives::new(vec![function("join", 2)], terminals, Vec::new(), None)?;
        Ok(Self { primitives, expression, places })
    }
}

impl World for Order {
    fn primitives(&self) -> &Primitives {
        &self.primitives
    }

    fn goals(&self) -> usize {
        self.places.len() / 2
    }

    fn nanoseconds(&self) -> usize {
        self.places.len()
    }

    fn run(&self, forest: &Forest, roots: &[Id], reached: std::slice::ChunksMut<u64>) {
        let (mut counts, mut pending) = (vec![0u32; self.places.len()], Vec::new());
        for (&root, reached) in roots.iter().zip(reached) {
            counts.fill(0);
            pending.push(root);
            while let Some(mut id) = pending.pop() {
                while let [first @ (1..), second, _] = forest[id].children {
                    pending.push(second);
                    id = first;
                }
                let place = self.places[&forest[id].kind.code()];
                counts[place] +=
                    u32::from((self.expression == Expression::Majority) | (counts[place ^ 1] == 0));
            }
            for (goal, pair) in counts.chunks_exact(2).enumerate() {
                mark(reached, goal, pair[0] >= pair[1].max(1));
            }
        }
    }
}
