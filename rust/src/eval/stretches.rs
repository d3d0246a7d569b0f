//! Trees' outputs on a tall table, which the threads copy and compute a stretch of rows at a time.

use std::ops::Range;

use super::program::{Program, Scratch};
use super::{Table, evaluate, group_len, nanoseconds};
use crate::vector::Real;
use crate::{Forest, Result, Tree, Workers};

/// Enough rows to pay for compiling the trees again, and few enough to stay in the cache.
const STRETCH: usize = 1 << 15;
/// A table of fewer stretches is copied whole.
const FEWEST_STRETCHES: usize = 6;

/// As [`evaluate`], on a table of `rows` rows of which `table_of` copies any range.
pub fn evaluate_in_stretches<T: Real>(
    trees: &[Tree],
    rows: usize,
    table_of: impl Fn(Range<usize>) -> Result<Table<T>> + Sync,
    workers: &Workers,
    out: &mut [T],
) -> Result<()> {
    if rows < FEWEST_STRETCHES * STRETCH || trees.is_empty() {
        return evaluate(trees, &table_of(0..rows)?, workers, out);
    }
    let first_row = table_of(0..1)?;
    trees.iter().try_for_each(|tree| first_row.admit(tree))?;
    let (max_lag, group) = (trees.iter().map(Tree::max_lag).max().unwrap_or(0), group_len(trees));
    let mut parts: Vec<_> = out.chunks_mut(rows).map(|row| row.chunks_mut(STRETCH)).collect();
    let stretches = (0..rows)
        .step_by(STRETCH)
        .map(|start| (start, parts.iter_mut().filter_map(Iterator::next).collect::<Vec<_>>()));
    workers.for_each(
        stretches,
        nanoseconds::<T>(trees, rows) + rows,
        <(Forest, Scratch<T>)>::default,
        |(forest, scratch), (start, mut outs)| {
            // The rows before the stretch are there for lags to read.
            let (lead, len) = (max_lag.min(start), outs[0].len());
            let table = table_of(start - lead..start + len)?;
            for (trees, outs) in trees.chunks(group).zip(outs.chunks_mut(group)) {
                let program = Program::of_trees(&table, forest, trees);
                for block in program.blocks().filter(|block| block.end > lead) {
                    let (from, to) = (block.start.max(lead), block.end.min(lead + len));
                    let skipped = from - block.start;
                    workers.check()?;
                    program.run(block, scratch, |root, outputs| {
                        outs[root][from - lead..to - lead]
                            .copy_from_slice(&outputs[skipped..][..to - from])
                    })?;
                }
            }
            Ok(())
        },
    )?;
    for (tree, row) in trees.iter().zip(out.chunks_mut(rows)) {
        row[..tree.max_lag()].fill(T::from_f64(f64::NAN));
    }
    Ok(())
}
