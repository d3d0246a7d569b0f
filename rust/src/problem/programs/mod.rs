//! Benchmarks whose trees are programs that act, and compute nothing on a table.

mod ant;
mod lawnmower;
mod order;

use std::sync::Arc;

pub use ant::{Ant, SANTA_FE};
pub use lawnmower::Lawnmower;
pub use order::{Expression, Order};

use super::{PerCase, Primitives, Problem, Score};
use crate::eval::Evaluator;
use crate::memory::require_room;
use crate::{Forest, Id, Kind, Result};

/// The programs that a thread takes at a time.
const BATCH: usize = 64;

/// Where programs run. It has goals, such as pieces of food, and fitness counts those reached.
pub trait World: Send + Sync {
    fn primitives(&self) -> &Primitives;

    fn goals(&self) -> usize;

    /// A rough cost of running one program, beyond that of reading it.
    fn nanoseconds(&self) -> usize {
        0
    }

    /// Sets the bit of each goal that a program reaches, in its row of `reached`.
    fn run(&self, forest: &Forest, roots: &[Id], reached: std::slice::ChunksMut<u64>);
}

/// The problem of reaching every goal of a world. Each goal is a Boolean case.
pub struct Programs<W>(pub W);

impl<W: World> Programs<W> {
    fn width(&self) -> usize {
        self.0.goals().div_ceil(64)
    }

    fn reached(&self, forest: &Forest, roots: &[Id], evaluator: &Evaluator) -> Result<Vec<u64>> {
        let width = self.width();
        require_room(roots.len(), 8 * width, format_args!("the goals of {} trees", roots.len()))?;
        let mut words = vec![0; roots.len() * width];
        let cost = |&root: &Id| self.0.nanoseconds() + 10 * forest[root].size as usize;
        evaluator.workers.for_each(
            roots.chunks(BATCH).zip(words.chunks_mut(BATCH * width)),
            roots.iter().map(cost).sum(),
            || (),
            |(), (roots, words)| {
                self.0.run(forest, roots, words.chunks_mut(width));
                Ok(())
            },
        )?;
        Ok(words)
    }
}

impl<W: World> Problem for Programs<W> {
    fn primitives(&self) -> &Primitives {
        self.0.primitives()
    }

    fn admit(&self, tree: &crate::Tree) -> Result<()> {
        self.primitives().admit(tree)?;
        for node in tree.nodes() {
            let has_meaning = match node.kind {
                Kind::Constant => {
                    self.primitives().constants.iter().any(|one| one.allows(node.number))
                }
                _ => node.number == 1.0,
            };
            crate::error::require!(has_meaning, "{node} has no meaning in this problem");
        }
        Ok(())
    }

    fn is_slow(&self) -> bool {
        self.0.nanoseconds() >= 100_000
    }

    fn score(
        &self,
        forest: &Arc<Forest>,
        roots: &[Id],
        evaluator: &mut Evaluator,
    ) -> Result<Vec<Score>> {
        let score = |words: &[u64]| {
            let count: u32 = words.iter().map(|word| word.count_ones()).sum();
            Score { fitness: count.into(), solved: count as usize == self.0.goals() }
        };
        Ok(self.reached(forest, roots, evaluator)?.chunks(self.width()).map(score).collect())
    }

    fn outputs(&self, forest: &Forest, roots: &[Id], evaluator: &mut Evaluator) -> Result<PerCase> {
        Ok(PerCase::Truths {
            words: self.reached(forest, roots, evaluator)?,
            cases: self.0.goals(),
        })
    }

    fn errors(&self, forest: &Forest, roots: &[Id], evaluator: &mut Evaluator) -> Result<PerCase> {
        let (mut words, cases) = (self.reached(forest, roots, evaluator)?, self.0.goals());
        let all = crate::eval::pack(std::iter::repeat_n(true, cases));
        words.iter_mut().zip(all.iter().cycle()).for_each(|(word, all)| *word ^= all);
        Ok(PerCase::Truths { words, cases })
    }
}

fn function(name: &str, arity: u16) -> Kind {
    Kind::Opaque { name: name.into(), arity }
}

fn terminal(name: &str) -> Kind {
    Kind::Variable { name: name.into(), lag: 0 }
}

#[inline(always)]
fn mark(reached: &mut [u64], goal: usize, is_reached: bool) {
    reached[goal / 64] |= u64::from(is_reached) << (goal % 64);
}
