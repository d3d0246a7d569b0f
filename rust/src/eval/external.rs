//! The host's functions on many subtrees at once, as a call to one costs more than its few rows.

use super::{Table, Word};
use crate::{Forest, Id, Result};

/// The most words of an argument in one call, which keeps the host's arrays in the cache.
const BATCH_WORDS: usize = 4096;

/// Fills the places in `words` of `cells`, which are independent and all of the host's functions.
pub(super) fn compute_all<W: Word>(
    table: &Table<W>,
    forest: &Forest,
    mut cells: Vec<Id>,
    words: &mut [W],
) -> Result<()> {
    let width = table.width();
    let span = |id: Id| id as usize * width..(id as usize + 1) * width;
    while let Some(&first) = cells.first() {
        let function = forest[first].kind;
        let alike: Vec<Id> = cells.extract_if(.., |id| forest[*id].kind == function).collect();
        for batch in alike.chunks(BATCH_WORDS.div_ceil(width)) {
            let mut arguments = vec![Vec::new(); function.arity()];
            for (place, values) in arguments.iter_mut().enumerate() {
                values.reserve(batch.len() * width);
                for &id in batch {
                    values.extend_from_slice(&words[span(forest.argument(id, place))]);
                }
            }
            let mut out = vec![W::zeroed(); batch.len() * width];
            table.apply_to_all(function, &arguments, &mut out)?;
            for (&id, values) in batch.iter().zip(out.chunks(width)) {
                words[span(id)].copy_from_slice(values);
            }
        }
    }
    Ok(())
}
