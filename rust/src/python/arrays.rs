//! Between NumPy's arrays and the core's tables.

use numpy::ndarray::Dimension;
use numpy::{
    Element, Ix1, PyArray, PyArray1, PyArrayMethods, PyReadonlyArray, PyReadonlyArray1,
    PyUntypedArrayMethods,
};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyDict};

use crate::Name;
use crate::error::require;
use crate::eval::{Table, pack, unpack};
use crate::memory::require_room;
use crate::problem::PerCase;
use crate::vector::Real;

/// A Boolean array's bytes. NumPy takes any byte but 0 for true, and a Rust `bool` must be 0 or 1.
pub fn truth_bytes<'py, D: Dimension>(
    array: &Bound<'py, PyAny>,
) -> PyResult<Bound<'py, PyArray<u8, D>>> {
    let (py, array) = (array.py(), array.cast::<PyArray<bool, D>>()?);
    Ok(array.call_method1(intern!(py, "view"), (numpy::dtype::<u8>(py),))?.cast_into()?)
}

/// The values of an array in row order. `as_slice` alone would also take one in column order.
pub fn in_rows<'a, T: Element, D: Dimension>(
    array: &'a PyReadonlyArray<'_, T, D>,
) -> crate::Result<&'a [T]> {
    require!(array.is_c_contiguous(), "an array is not in C order");
    Ok(array.as_slice().map_err(PyErr::from)?)
}

pub fn packed(bytes: &[u8]) -> Vec<u64> {
    pack(bytes.iter().map(|&byte| byte != 0))
}

/// The names and values of a dict of contiguous arrays, each `rows` long.
fn with_columns<'py, T: Element, R>(
    columns: &Bound<'py, PyDict>,
    rows: usize,
    read: impl Fn(&Bound<'py, PyAny>) -> PyResult<PyReadonlyArray1<'py, T>>,
    build: impl FnOnce(&[Name], Vec<&[T]>) -> crate::Result<R>,
) -> crate::Result<R> {
    let (mut names, mut arrays) = (Vec::new(), Vec::new());
    for (name, array) in columns {
        names.push(name.extract::<&str>()?.into());
        arrays.push(read(&array)?);
    }
    let slices: Vec<&[T]> = arrays.iter().map(in_rows).collect::<crate::Result<_>>()?;
    require!(slices.iter().all(|slice| slice.len() == rows), "the columns differ in length");
    build(&names, slices)
}

pub fn require_table_room<T>(count: usize, rows: usize, max_lag: usize) -> crate::Result<()> {
    let what = format_args!("{count} columns of {rows} rows, with lags up to {max_lag},");
    require_room(count, (rows + max_lag) * size_of::<T>(), what)
}

pub fn number_table<T: Real + Element>(
    columns: &Bound<'_, PyDict>,
    rows: usize,
    max_lag: usize,
) -> crate::Result<Table<T>> {
    require_table_room::<T>(columns.len(), rows, max_lag)?;
    with_columns(
        columns,
        rows,
        |array| array.extract(),
        |names, slices| {
            Table::of_numbers(
                names,
                slices.iter().map(|slice| slice.iter().copied()),
                rows,
                max_lag,
            )
        },
    )
}

pub fn truth_table(columns: &Bound<'_, PyDict>, rows: usize) -> crate::Result<Table<u64>> {
    with_columns(
        columns,
        rows,
        |array| Ok(truth_bytes::<Ix1>(array)?.try_readonly()?),
        |names, slices| {
            Table::of_truths(
                names,
                slices.iter().map(|slice| slice.iter().map(|&byte| byte != 0)),
                rows,
            )
        },
    )
}

/// An array with a row for each tree.
pub fn per_case_array(py: Python<'_>, per_case: PerCase) -> PyResult<Bound<'_, PyAny>> {
    Ok(match per_case {
        PerCase::Truths { words, cases } => {
            let rows = words.chunks(cases.div_ceil(64));
            let shape = [rows.len(), cases];
            let what = format_args!("the outputs of {} trees on {cases} cases", shape[0]);
            require_room(shape[0], cases, what)?;
            let mut truths = Vec::with_capacity(shape[0] * cases);
            rows.for_each(|row| truths.extend(unpack(row, cases)));
            PyArray1::from_vec(py, truths).reshape(shape)?.into_any()
        }
        PerCase::Numbers { values, cases } => {
            let shape = [values.len() / cases, cases];
            PyArray1::from_vec(py, values).reshape(shape)?.into_any()
        }
    })
}

/// A dict of arrays.
pub fn column_dict<'py>(
    py: Python<'py>,
    columns: Vec<(impl IntoPyObject<'py>, Vec<f64>)>,
) -> PyResult<Bound<'py, PyDict>> {
    let arrays = columns.into_iter().map(|(name, values)| (name, PyArray1::from_vec(py, values)));
    arrays.into_py_dict(py)
}
