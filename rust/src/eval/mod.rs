//! Computing trees' outputs on a table, 64 Boolean cases to a word or a vector of reals at a time.

pub mod definition;
pub mod derivatives;
pub mod enclosure;
mod external;
pub mod forecast;
pub mod gradients;
pub mod interval;
mod memo;
mod program;
pub mod proof;
pub mod recurrence;
mod slope_bounds;
mod stretches;
mod table;
pub mod tape;
mod truths;
mod word;

pub use memo::Memo;
use program::{Program, Scratch};
pub use stretches::evaluate_in_stretches;
pub use table::{External, Table, block_len, pack, unpack};
pub use truths::Truths;
pub use word::{Operand, Word, value_at};

use crate::memory::require_room;
use crate::vector::vectorized;
use crate::{Forest, Id, Result, Tree, Workers};

/// Writes each tree's outputs to its row of `out`, which has [`Table::used_width`] words a row.
pub fn evaluate<W: Word>(
    trees: &[Tree],
    table: &Table<W>,
    workers: &Workers,
    out: &mut [W],
) -> Result<()> {
    let width = table.used_width();
    trees.iter().try_for_each(|tree| table.admit(tree))?;
    if out.is_empty() {
        return Ok(());
    }
    let nanoseconds = nanoseconds::<W>(trees, width);
    // Every thread should have a group.
    let group = group_len(trees).min(trees.len().div_ceil(workers.threads_for(nanoseconds)));
    let groups = trees.chunks(group).zip(out.chunks_mut(group * width));
    workers.for_each(
        groups,
        nanoseconds,
        <(Forest, Scratch<W>)>::default,
        |(forest, scratch), (trees, out)| {
            let program = Program::of_trees(table, forest, trees);
            write_outputs(&program, scratch, workers, out, width)?;
            for (tree, row) in trees.iter().zip(out.chunks_mut(width)).filter(|_| table.has_lags())
            {
                row[..tree.max_lag().min(width)].fill(W::from_number(f64::NAN));
            }
            Ok(())
        },
    )
}

/// A rough cost of the trees' outputs on `width` words.
fn nanoseconds<W>(trees: &[Tree], width: usize) -> usize {
    trees.iter().map(Tree::size).sum::<usize>() * (20 + width * size_of::<W>() / 32)
}

/// How many of the trees make a program that fits the cache.
fn group_len(trees: &[Tree]) -> usize {
    (1000 * trees.len()).div_ceil(trees.iter().map(Tree::size).sum())
}

fn write_outputs<W: Word>(
    program: &Program<W>,
    scratch: &mut Scratch<W>,
    workers: &Workers,
    out: &mut [W],
    width: usize,
) -> Result<()> {
    for block in program.blocks() {
        let (start, len) = (block.start, block.end.min(width) - block.start);
        workers.check()?;
        program.run(block, scratch, |root, outputs| {
            out[root * width + start..][..len].copy_from_slice(&outputs[..len])
        })?;
    }
    Ok(())
}

/// A number that is summed over the blocks of a tree's outputs, such as an error.
pub trait Measure<W>: Sync {
    /// `outputs` begin at word `start` of the table and may end in padding. Mark this
    /// `#[inline(always)]`.
    fn block(&self, start: usize, outputs: &[W]) -> f64;
}

/// Evaluates the trees of one forest on one table. The memo and the threads change no result.
pub struct Evaluator {
    pub memo: Memo,
    pub workers: Workers,
}

impl Evaluator {
    pub fn new(workers: Workers) -> Self {
        Self { memo: Memo::new(Memo::DEFAULT_BUDGET), workers }
    }

    /// For a forest that is evaluated once, where remembering would gain nothing.
    pub fn forgetful(workers: Workers) -> Self {
        Self { memo: Memo::new(0), workers }
    }

    /// Each root's outputs, [`Table::used_width`] words a root.
    pub fn outputs<W: Word>(
        &mut self,
        table: &Table<W>,
        forest: &Forest,
        roots: &[Id],
    ) -> Result<Vec<W>> {
        let (width, trees) = (table.used_width(), roots.len());
        let what = format_args!("the outputs of {trees} trees on {} cases", table.cases());
        require_room(trees, width * size_of::<W>(), what)?;
        let mut out = Vec::with_capacity(trees * width);
        if let Some(words) = self.memo.update(table, forest, &self.workers)? {
            roots.iter().for_each(|&root| {
                out.extend_from_slice(&words[root as usize * table.width()..][..width])
            });
        } else {
            out.resize(roots.len() * width, W::zeroed());
            write_outputs(
                &Program::new(table, forest, roots),
                &mut Scratch::default(),
                &self.workers,
                &mut out,
                width,
            )?;
        }
        Ok(out)
    }

    /// Each root's total of `measure`.
    pub fn totals<W: Word>(
        &mut self,
        table: &Table<W>,
        forest: &Forest,
        roots: &[Id],
        measure: &impl Measure<W>,
    ) -> Result<Vec<f64>> {
        let mut totals = vec![0.0; roots.len()];
        if let Some(words) = self.memo.update(table, forest, &self.workers)? {
            let width = table.width();
            vectorized!(for (total, &root) in totals.iter_mut().zip(roots) {
                *total = measure.block(0, &words[root as usize * width..][..width]);
            });
        } else if !roots.is_empty() {
            let program = Program::new(table, forest, roots);
            // Blocks finish in any order, so each batch of them is summed afterwards in a fixed
            // one.
            let mut blocks = program.blocks();
            let (count, wave) = (blocks.len(), ((1 << 20) / roots.len()).clamp(1, blocks.len()));
            let mut parts = vec![0.0; wave * roots.len()];
            while blocks.len() > 0 {
                let parts = &mut parts[..wave.min(blocks.len()) * roots.len()];
                let tasks = parts.chunks_mut(roots.len()).zip(&mut blocks);
                self.workers.for_each(
                    tasks,
                    program.nanoseconds() / count * wave,
                    Scratch::default,
                    |scratch, (parts, block)| {
                        let start = block.start;
                        program.run(
                            block,
                            scratch,
                            #[inline(always)]
                            |root, outputs| parts[root] = measure.block(start, outputs),
                        )
                    },
                )?;
                for parts in parts.chunks(roots.len()) {
                    totals.iter_mut().zip(parts).for_each(|(total, part)| *total += part);
                }
            }
        }
        Ok(totals)
    }
}
