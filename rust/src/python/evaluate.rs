//! `gpmark.evaluate`.

use std::ops::Range;

use numpy::ndarray::{ArrayViewMut1, Axis};
use numpy::{
    Element, Ix2, PyArray2, PyArrayMethods, PyReadonlyArray1, PyUntypedArray, PyUntypedArrayMethods,
};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use rustc_hash::FxHashSet;

use super::arrays::{require_table_room, truth_bytes, truth_table};
use super::problem::functions::{OwnFunction, OwnFunctions};
use super::workers;
use crate::error::require;
use crate::eval::{self, Evaluator, Table, unpack};
use crate::tree::{Distinct, inlined_tree};
use crate::vector::Real;
use crate::{Forest, Id, Kind, Name, Result, Tree};

/// Fills `out`, which has a row for each tree. `column` is called with each name that the trees
/// use, and returns that column in the type of `out`.
#[pyfunction]
pub fn evaluate(
    trees: &Bound<'_, PyAny>,
    column: &Bound<'_, PyAny>,
    out: &Bound<'_, PyUntypedArray>,
    threads: Option<usize>,
    functions: Vec<OwnFunction>,
) -> PyResult<()> {
    let own = OwnFunctions(functions);
    let (mut trees, rows, threads) =
        (own.trees_from(trees)?, out.shape()[1], own.limit_threads(threads));
    // The user's own functions may have the names of roots.
    let has_branches = |tree: &Tree| {
        let root = tree.nodes()[0].kind;
        (tree.is_program() || root.is_outputs()) && own.0.iter().all(|own| own.kind() != root)
    };
    let mut shared = None;
    if trees.iter().any(has_branches) {
        let (forest, roots) = without_branches(&trees)?;
        if out.cast::<PyArray2<bool>>().is_ok() {
            // Inlined, a Boolean program may be far too large for a tree.
            let used = forest.reachable(roots.iter().copied());
            let nodes = (1..used.len()).filter(|&id| used[id]).map(|id| forest.node(id as Id));
            shared = Some((nodes.collect::<Vec<_>>(), forest, roots));
            trees.clear();
        } else {
            trees = roots.iter().map(|&root| inlined_tree(&forest, root)).collect::<Result<_>>()?;
        }
    }
    let (mut seen, columns, mut max_lag) = (FxHashSet::default(), PyDict::new(out.py()), 0);
    let nodes = trees.iter().flat_map(Tree::nodes).chain(shared.iter().flat_map(|one| &one.0));
    for node in nodes.filter(|node| matches!(node.kind, Kind::Variable { .. })) {
        let (name, lag) = node.kind.name_and_lag();
        if seen.insert(name) {
            columns.set_item(name.as_str(), column.call1((name.as_str(),))?)?;
        }
        max_lag = lag.max(max_lag);
    }
    if let Ok(out) = out.cast::<PyArray2<f64>>() {
        return evaluate_numbers(&trees, &columns, max_lag, &own, out, threads);
    }
    if let Ok(out) = out.cast::<PyArray2<f32>>() {
        return evaluate_numbers(&trees, &columns, max_lag, &own, out, threads);
    }
    let table = own.add_to(truth_table(&columns, rows)?);
    let mut words = vec![0; trees.len() * table.width()];
    out.py().detach(|| {
        let Some((nodes, forest, roots)) = &shared else {
            return eval::evaluate(&trees, &table, &workers(threads), &mut words);
        };
        nodes.iter().try_for_each(|&node| table.admit_node(node))?;
        words = Evaluator::forgetful(workers(threads)).outputs(&table, forest, roots)?;
        Ok(())
    })?;
    let mut out = truth_bytes::<Ix2>(out)?.try_readwrite()?;
    for (row, words) in
        out.as_slice_mut()?.chunks_mut(rows.max(1)).zip(words.chunks(table.width().max(1)))
    {
        row.iter_mut().zip(unpack(words, rows)).for_each(|(place, truth)| *place = truth.into());
    }
    Ok(())
}

/// The trees with their defined functions inlined, and a lone output in the place of its root.
fn without_branches(trees: &[Tree]) -> Result<(Forest, Vec<Id>)> {
    let mut made = Distinct::default();
    let output = |tree: &Tree| {
        let root = tree.inline_into(&mut made)?;
        let (kind, count) = (made.forest[root].kind, made.forest[root].kind.arity());
        require!(
            !kind.is_outputs() || count == 1,
            "a tree has {count} outputs; evaluate its children"
        );
        Ok(if kind.is_outputs() { made.forest.argument(root, 0) } else { root })
    };
    let roots = trees.iter().map(output).collect::<Result<_>>()?;
    Ok((made.forest, roots))
}

fn evaluate_numbers<T: Real + Element>(
    trees: &[Tree],
    columns: &Bound<'_, PyDict>,
    max_lag: usize,
    own: &OwnFunctions,
    out: &Bound<'_, PyArray2<T>>,
    threads: Option<usize>,
) -> PyResult<()> {
    let (mut names, mut arrays) = (Vec::<Name>::new(), Vec::<PyReadonlyArray1<T>>::new());
    for (name, array) in columns {
        names.push(name.extract::<&str>()?.into());
        arrays.push(array.extract()?);
    }
    let (views, rows): (Vec<_>, _) =
        (arrays.iter().map(|array| array.as_array()).collect(), out.shape()[1]);
    let table_of = |range: Range<usize>| {
        require!(views.iter().all(|view| view.len() == rows), "the columns differ in length");
        require_table_room::<T>(names.len(), range.len(), max_lag)?;
        let copy = |index: usize, column: &mut [T]| {
            let values = views[index].slice_axis(Axis(0), range.clone().into());
            ArrayViewMut1::from(column).assign(&values)
        };
        Ok(own.add_to(Table::filled(&names, range.len(), max_lag, copy)?))
    };
    let mut array = out.try_readwrite()?;
    let values = array.as_slice_mut()?;
    let run = || eval::evaluate_in_stretches(trees, rows, table_of, &workers(threads), values);
    Ok(out.py().detach(run)?)
}
