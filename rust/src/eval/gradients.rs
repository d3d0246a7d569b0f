//! A tree's derivatives by some of its numbers, on a table.

use super::derivatives::{ReverseMode, is_parameter};
use super::tape::{Scale, Tape};
use super::{Table, block_len};
use crate::error::require;
use crate::{Result, Tree};

/// Calls `visit(first_row, outputs, gradients)` on blocks of rows, padded to whole lines.
/// `gradients` has a column for each of `places`, which are indices of the tree's leaves.
pub fn for_each_block(
    tree: &Tree,
    places: &[usize],
    table: &Table<f64>,
    mut visit: impl FnMut(usize, &[f64], &[f64]),
) -> Result<()> {
    table.admit(tree)?;
    let is_leaf =
        |&place: &usize| tree.nodes().get(place).is_some_and(|node| node.kind.arity() == 0);
    require!(places.iter().all(is_leaf), "a constant's place is not a leaf of its formula");
    let (tape, variables) = Tape::of_tree(tree, places, table.definitions())?;
    let parameters: Vec<f64> = places.iter().map(|&place| tree.nodes()[place].number).collect();
    let block = 8 * block_len::<f64>();
    for from in (0..table.width()).step_by(block) {
        let width = block.min(table.width() - from);
        let (mut outputs, mut gradients) = (vec![0.0; width], vec![0.0; width * places.len()]);
        let columns = &|index: usize| {
            let (name, lag) = variables[index].name_and_lag();
            &table.lagged(name, lag)[from..]
        };
        let mut reverse_mode = ReverseMode::new(width);
        reverse_mode.forward(&tape, &parameters, columns);
        reverse_mode.total(&tape, &parameters, columns, &mut outputs);
        reverse_mode.backward(
            &tape,
            &parameters,
            columns,
            is_parameter,
            |input, adjoint, values| {
                let Scale::Parameter(index) = input.scale else { return };
                let column = gradients[index * width..][..width].iter_mut();
                column
                    .zip(adjoint.values)
                    .zip(values)
                    .for_each(|((out, a), b)| *out = a * adjoint.scale * b);
            },
        );
        visit(from, &outputs, &gradients);
    }
    Ok(())
}
