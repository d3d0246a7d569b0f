//! The measures behind `gpmark.diversity`. A measure's settings arrive as JSON.

use numpy::{PyArray1, PyArray2, PyArrayMethods, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;
use serde::Deserialize;

use super::arrays::in_rows;
use super::tree::{PyTree, trees_from};
use super::workers;
use crate::diversity::{
    self, Agreement, Correlation, Direction, Distance, ItemSimilarity, Pairwise, Summary,
};
use crate::error::invalid;

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Measure {
    Items(ItemSimilarity),
    Distance(Distance),
    /// Its subjects are rows of packed truth values, of which there are this many.
    Agreement(usize),
    /// Its subjects are rows of numbers.
    Correlation,
}

fn from_json<'a, T: Deserialize<'a>>(json: &'a str) -> crate::Result<T> {
    serde_json::from_str(json).map_err(|error| invalid!("the measure is not valid: {error}"))
}

fn each_row<E: numpy::Element, T>(
    array: &Bound<'_, PyAny>,
    convert: impl Fn(&[E]) -> T,
) -> PyResult<Vec<T>> {
    let array = array.extract::<PyReadonlyArray2<E>>()?;
    Ok(in_rows(&array)?.chunks(array.as_array().ncols().max(1)).map(convert).collect())
}

/// Fills `out` with the matrix. Without `out`, returns each row's mean, min and max.
#[pyfunction]
pub fn compare<'py>(
    measure: &str,
    rows: &Bound<'py, PyAny>,
    columns: Option<&Bound<'py, PyAny>>,
    out: Option<&Bound<'py, PyArray2<f64>>>,
    threads: Option<usize>,
) -> PyResult<Vec<Bound<'py, PyArray1<f64>>>> {
    let job = Job { rows, columns, out, threads };
    let summary = match from_json(measure)? {
        Measure::Items(measure) => job.run(measure, trees_from),
        Measure::Distance(measure) => job.run(measure, trees_from),
        Measure::Agreement(cases) => {
            job.run(Agreement { cases }, |words| each_row(words, <[u64]>::to_vec))
        }
        Measure::Correlation => job.run(Correlation, |values| each_row(values, Direction::new)),
    }?;
    let arrays = summary.into_iter().flat_map(|Summary { mean, min, max }| [mean, min, max]);
    Ok(arrays.map(|values| PyArray1::from_vec(rows.py(), values)).collect())
}

struct Job<'a, 'py> {
    rows: &'a Bound<'py, PyAny>,
    columns: Option<&'a Bound<'py, PyAny>>,
    out: Option<&'a Bound<'py, PyArray2<f64>>>,
    threads: Option<usize>,
}

impl<'py> Job<'_, 'py> {
    fn run<M: Pairwise<Subject: Sync> + Sync>(
        self,
        measure: M,
        subjects: impl Fn(&Bound<'py, PyAny>) -> PyResult<Vec<M::Subject>>,
    ) -> PyResult<Option<Summary>> {
        let (rows, columns) = (subjects(self.rows)?, self.columns.map(&subjects).transpose()?);
        let (rows, columns, workers) = (&rows[..], columns.as_deref(), &workers(self.threads));
        let mut array = self.out.map(PyArrayMethods::readwrite);
        let out = array.as_mut().map(|array| array.as_slice_mut()).transpose()?;
        Ok(self.rows.py().detach(|| match out {
            Some(out) => measure.matrix(rows, columns, workers, out).map(|()| None),
            None => measure.summary(rows, columns, workers).map(Some),
        })?)
    }
}

/// The mean item similarity of all pairs, if it can be had without visiting them.
#[pyfunction]
pub fn quick_mean(
    measure: &str,
    rows: &Bound<'_, PyAny>,
    columns: Option<&Bound<'_, PyAny>>,
    threads: Option<usize>,
) -> PyResult<Option<f64>> {
    let (py, measure) = (rows.py(), from_json::<ItemSimilarity>(measure)?);
    let (rows, columns) = (trees_from(rows)?, columns.map(trees_from).transpose()?);
    Ok(py.detach(|| measure.quick_mean(&rows, columns.as_deref(), &workers(threads)))?)
}

#[pyfunction]
pub fn checked_families(families: Vec<Vec<String>>) -> PyResult<Vec<Vec<String>>> {
    Ok(ItemSimilarity::checked_families(families)?)
}

/// Each item's ancestor, descendant, level delta and branch.
#[pyfunction]
pub fn genetic_items(measure: &str, tree: &PyTree) -> PyResult<Vec<(usize, usize, usize, u32)>> {
    let items = from_json::<ItemSimilarity>(measure)?.items(&tree.0)?.into_iter();
    Ok(items.map(|item| (item.ancestor, item.descendant, item.level_delta, item.branch)).collect())
}

#[pyfunction]
pub fn best_matches(
    py: Python<'_>,
    measure: &str,
    a: &PyTree,
    b: &PyTree,
) -> PyResult<Vec<Option<(usize, f64)>>> {
    let measure = from_json::<ItemSimilarity>(measure)?;
    Ok(py.detach(|| measure.matches(&a.0, &b.0, &workers(Some(1))))?)
}

#[pyfunction]
pub fn entropy(values: PyReadonlyArray1<f64>) -> PyResult<f64> {
    Ok(diversity::entropy(values.as_slice()?))
}

/// Each tree's leaves, functions and depth.
#[pyfunction]
pub fn tree_shapes(trees: &Bound<'_, PyAny>) -> PyResult<Vec<(usize, usize, usize)>> {
    let shape = |tree: &crate::Tree| {
        let leaves = tree.nodes().iter().filter(|node| node.kind.arity() == 0).count();
        (leaves, tree.size() - leaves, tree.depth())
    };
    Ok(trees_from(trees)?.iter().map(shape).collect())
}

/// For each tree, an unrelated random one of its size.
#[pyfunction]
pub fn size_matched(trees: &Bound<'_, PyAny>, seed: u64) -> PyResult<Vec<PyTree>> {
    Ok(diversity::size_matched(&trees_from(trees)?, seed)?.into_iter().map(PyTree).collect())
}
