//! The options of the exports.

use std::collections::HashMap;

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyList, PyMapping, PyString, PyTuple};

use super::{PyTree, marker_at};
use crate::Name;
use crate::diversity::Marker;
use crate::error::invalid;
use crate::notation::{self, Cells};

pub fn cells_from(cells: &Bound<'_, PyAny>, names: &[Name]) -> PyResult<Cells> {
    if cells.is_instance_of::<PyString>() {
        return Err(PyTypeError::new_err(
            "cells must be a mapping or a list of column names, not one string",
        ));
    }
    let Ok(mapping) = cells.cast::<PyMapping>() else {
        let header = cells.try_iter()?.map(|name| Ok(name?.to_string()));
        return Ok(Cells::Header(header.collect::<PyResult<_>>()?));
    };
    let mut named = HashMap::new();
    for &name in names {
        if mapping.contains(name.as_str())? {
            named.insert(name, mapping.get_item(name.as_str())?.to_string());
        }
    }
    Ok(Cells::Named(named))
}

pub fn marker_from(marker: &Bound<'_, PyAny>) -> PyResult<Marker> {
    let is_sequence = marker.is_instance_of::<PyTuple>() || marker.is_instance_of::<PyList>();
    if !is_sequence || marker.len()? != 2 {
        let message = format!("marker must be a pair (start, levels), not {marker:?}");
        return Err(PyTypeError::new_err(message));
    }
    let [start, levels] = marker.extract()?;
    Ok(marker_at(start, levels)?)
}

/// Any text as ASCII for LaTeX's text mode.
#[pyfunction]
pub fn latex_text(text: &str) -> String {
    notation::latex_text(text)
}

/// The tree's depth if a chain of sums, or of products, counts as one level.
#[pyfunction]
pub fn nesting(tree: &PyTree) -> usize {
    notation::nesting(&tree.0)
}

type Point = (f64, usize);

/// For each node of a drawing its x and depth, and its parent's index.
#[pyfunction]
pub fn drawing(tree: &PyTree, widths: Vec<f64>) -> PyResult<(Vec<Point>, Vec<usize>)> {
    if widths.len() != tree.0.size() {
        return Err(invalid!("each node needs a width").into());
    }
    let places = notation::drawing(&tree.0, &widths).into_iter();
    Ok(places.map(|place| ((place.x, place.depth), place.parent)).unzip())
}
