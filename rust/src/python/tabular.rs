//! Users' tables. Python opens and decodes a file, and reads Parquet.

use std::borrow::Cow;
use std::collections::HashMap;

use numpy::{AllowTypeChange, PyArray1, PyArrayLike1, PyArrayMethods, PyReadonlyArray1};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyBytes, PyDict, PyList, PyString};
use pyo3::{IntoPyObjectExt, create_exception};

use super::arrays::in_rows;
use super::in_python;
use crate::Result;
use crate::tabular::{
    self, Blocks, Column, Label, Levels, Marks, Open, Readings, Source, TableFile, Texts, Values,
};

create_exception!(
    gpmark._core,
    NotNumbers,
    PyValueError,
    "A column has no numbers at all. `kind` is what it has."
);

/// A column's name and a row's index.
type Cell = (String, usize);
/// Text as Arrow stores it: where each cell starts and the last ends, and the bytes.
type Packed<'py> = (PyReadonlyArray1<'py, i64>, PyReadonlyArray1<'py, u8>);
/// Each row's code, which is -1 for a missing value, and the words.
type Coded<'py> = (Bound<'py, PyAny>, Vec<String>);

fn coded(py: Python<'_>, levels: Levels) -> Coded<'_> {
    let codes = levels.codes.iter().map(|code| code.map_or(-1, i64::from));
    (PyArray1::from_iter(py, codes).into_any(), levels.words)
}

fn not_numbers(py: Python<'_>, other: tabular::NotNumbers) -> PyErr {
    let error = NotNumbers::new_err(other.to_string());
    error.value(py).setattr("kind", other.kind).err().unwrap_or(error)
}

fn unpacked((offsets, bytes): Packed<'_>) -> PyResult<Texts> {
    let (mut texts, bytes) = (Texts::default(), bytes.as_slice()?);
    for pair in offsets.as_slice()?.windows(2) {
        let cell = bytes.get(pair[0] as usize..pair[1] as usize).unwrap_or_default();
        texts.push(&String::from_utf8_lossy(cell));
    }
    Ok(texts)
}

/// A `gpmark.io._tables._arrow.ArrowColumns`.
struct ArrowColumns {
    object: Py<PyAny>,
    are_text: Vec<bool>,
}

impl Source for ArrowColumns {
    fn is_text(&self, place: usize) -> bool {
        self.are_text[place]
    }

    fn column(&self, place: usize) -> Result<Cow<'_, Column>> {
        if self.is_text(place) {
            return Ok(Cow::Owned(Column::Text(self.texts(&[place])?.remove(0))));
        }
        in_python(|py| {
            let values = self.object.bind(py).call_method1("numbers", (place,))?;
            Ok(Cow::Owned(match values.extract() {
                Ok(kind) => Column::Other(kind),
                Err(_) => Column::Numbers(values.cast::<PyArray1<f64>>()?.to_vec()?),
            }))
        })
    }

    fn texts(&self, places: &[usize]) -> Result<Vec<Texts>> {
        in_python(|py| {
            let text = |place| self.object.bind(py).call_method1("text", (place,));
            places.iter().map(|place| unpacked(text(place)?.extract()?)).collect()
        })
    }
}

/// From a Python function that returns an iterator of strings.
fn opener(blocks: Py<PyAny>) -> Open {
    Box::new(move || {
        let iterator = in_python(|py| Ok(blocks.bind(py).call0()?.try_iter()?.unbind()))?;
        let next = move |py: Python<'_>| {
            iterator.bind(py).clone().next().map(|block| block?.extract::<String>()).transpose()
        };
        Ok(Box::new(std::iter::from_fn(move || in_python(&next).transpose())) as Blocks)
    })
}

#[pyclass(name = "TableFile", module = "gpmark._core", subclass)]
pub struct PyTableFile {
    table: TableFile,
    /// The rows' numbers in a spreadsheet.
    #[pyo3(get)]
    rows: Py<PyArray1<i64>>,
    /// What reading has passed over or guessed. A command adds its own.
    #[pyo3(get, set)]
    notes: Py<PyList>,
}

impl PyTableFile {
    /// Hands on the notes that a reading makes.
    fn read<T>(
        &mut self,
        py: Python<'_>,
        read: impl FnOnce(&mut TableFile) -> Result<T>,
    ) -> PyResult<T> {
        let result = read(&mut self.table);
        self.table.notes.drain(..).try_for_each(|note| self.notes.bind(py).append(note))?;
        Ok(result?)
    }
}

#[pymethods]
impl PyTableFile {
    /// `source` is a function that gives the text in blocks, or an `ArrowColumns`.
    #[new]
    #[pyo3(signature = (source, decimal, sep = None, fitted = None))]
    fn new(
        source: Bound<'_, PyAny>,
        decimal: Option<char>,
        sep: Option<char>,
        fitted: Option<HashMap<String, String>>,
    ) -> PyResult<Self> {
        let (py, fitted) = (source.py(), fitted.unwrap_or_default());
        let sign = |key| fitted.get(key)?.chars().next();
        let fitted = sign("decimal").map(|mark| (mark, sign("separator")));
        let marks = Marks { given: decimal, separator: Some(','), fitted, ..Marks::default() };
        let table = if source.is_callable() {
            let separator = sep.map(|sign| u8::try_from(sign).unwrap_or(u8::MAX));
            TableFile::from_text(opener(source.unbind()), separator, marks)?
        } else {
            let names: Vec<String> = source.getattr("names")?.extract()?;
            let are_text = source.getattr("are_text")?.extract()?;
            // A spreadsheet would show the names in row 1.
            let rows = (2..source.len()? + 2).collect();
            let columns = ArrowColumns { object: source.unbind(), are_text };
            TableFile::new(&names, Box::new(columns), rows, marks)?
        };
        let rows = PyArray1::from_iter(py, table.rows.iter().map(|&row| row as i64)).unbind();
        let mut this = Self { table, rows, notes: PyList::empty(py).unbind() };
        this.read(py, |_| Ok(()))?;
        Ok(this)
    }

    /// What to try when a column is not found.
    fn set_hint(&mut self, hint: String) {
        self.table.hint = hint;
    }

    fn __len__(&self) -> usize {
        self.table.rows.len()
    }

    #[getter]
    fn header(&self) -> &[String] {
        &self.table.header
    }

    #[getter]
    fn names(&self) -> &[String] {
        &self.table.names
    }

    #[getter]
    fn nameless(&self) -> &[String] {
        &self.table.nameless
    }

    #[getter]
    fn units<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        self.table.units.clone().into_py_dict(py)
    }

    #[getter]
    fn marks<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyDict>>> {
        let Some((mark, separator)) = self.table.notation() else { return Ok(None) };
        let signs = [("decimal", Some(mark)), ("separator", separator)];
        signs.map(|(key, sign)| (key, String::from_iter(sign))).into_py_dict(py).map(Some)
    }

    fn matches(&self, name: &Bound<'_, PyString>) -> Vec<String> {
        self.table.matches(&name.to_string_lossy())
    }

    fn find(&self, name: &Bound<'_, PyString>) -> PyResult<String> {
        Ok(self.table.find(&name.to_string_lossy())?)
    }

    fn place(&self, name: &str) -> PyResult<usize> {
        Ok(self.table.place(name)?)
    }

    /// Each column's text, as the offsets and the bytes of an Arrow array.
    fn packed<'py>(&self, py: Python<'py>, names: Vec<String>) -> PyResult<Vec<Bound<'py, PyAny>>> {
        let pack = |texts: &Texts| {
            let offsets = [0].iter().chain(&texts.ends).map(|&end| end as i64);
            let bytes = PyBytes::new(py, texts.joined.as_bytes());
            (PyArray1::from_iter(py, offsets), bytes).into_bound_py_any(py)
        };
        self.table.texts(&names)?.iter().map(pack).collect()
    }

    /// The columns that tell the time, and the column and the index of the first uneven step.
    fn clock(
        &mut self,
        names: Vec<String>,
        read_times: &Bound<'_, PyAny>,
    ) -> PyResult<(Vec<String>, Option<Cell>)> {
        let read = |texts: &[Option<String>]| Ok(readings_from(&read_times.call1((texts,))?)?);
        let clock = self.read(read_times.py(), |table| table.clock(names, read))?;
        Ok((clock.columns, clock.fault))
    }

    fn numbers<'py>(&mut self, py: Python<'py>, name: &str) -> PyResult<Bound<'py, PyArray1<f64>>> {
        let numbers = self.read(py, |table| table.numbers(name))?;
        Ok(PyArray1::from_vec(py, numbers.map_err(|other| not_numbers(py, other))?))
    }

    /// The column's kind, its numbers or codes, and the words that the codes stand for.
    fn typed<'py>(
        &mut self,
        py: Python<'py>,
        name: &str,
    ) -> PyResult<(&'static str, Bound<'py, PyAny>, Vec<String>)> {
        let plain = |numbers| (PyArray1::from_vec(py, numbers).into_any(), Vec::new());
        let values = self.read(py, |table| table.values(name))?;
        let (kind, (array, words)) = match values.map_err(|other| not_numbers(py, other))? {
            Values::Numbers(numbers) => ("numbers", plain(numbers)),
            Values::Truths(truths) => ("truths", plain(truths)),
            Values::Times(levels) => ("times", coded(py, levels)),
            Values::Categories(levels) => ("categories", coded(py, levels)),
        };
        Ok((kind, array, words))
    }

    fn levels<'py>(&mut self, py: Python<'py>, name: &str) -> PyResult<Coded<'py>> {
        Ok(coded(py, self.read(py, |table| table.categories(name))?))
    }

    #[pyo3(signature = (name, classes = None))]
    fn labels<'py>(
        &mut self,
        py: Python<'py>,
        name: &str,
        classes: Option<Bound<'py, PyAny>>,
    ) -> PyResult<Bound<'py, PyArray1<Py<PyAny>>>> {
        let classes: Option<Vec<String>> = classes
            .map(|given| {
                given.try_iter()?.map(|class| Ok(class?.to_string())).collect::<PyResult<_>>()
            })
            .transpose()?;
        let (labels, codes) = self.read(py, |table| table.labels(name, classes.as_deref()))?;
        let object = |label| match label {
            Label::Whole(number) => number.into_py_any(py),
            Label::Text(text) => text.into_py_any(py),
            Label::Missing => Ok(py.None()),
        };
        let labels = labels.into_iter().map(object).collect::<PyResult<Vec<_>>>()?;
        Ok(PyArray1::from_iter(py, codes.iter().map(|&code| labels[code].clone_ref(py))))
    }

    fn row_counters<'py>(
        &mut self,
        numbers: &Bound<'py, PyDict>,
        inputs: usize,
        target: PyReadonlyArray1<'py, f64>,
    ) -> PyResult<Vec<String>> {
        let arrays: Vec<(String, PyReadonlyArray1<f64>)> = numbers.items().extract()?;
        let columns = arrays.iter().map(|(name, values)| Ok((name.clone(), values.as_slice()?)));
        let (columns, target) = (columns.collect::<PyResult<Vec<_>>>()?, target.as_slice()?);
        self.read(numbers.py(), |table| Ok(table.row_counters(&columns, inputs, target)))
    }
}

/// Fails on a row of totals or statistics. Of the `columns`, only those of numbers count.
#[pyfunction]
pub fn refuse_summaries(table: &PyTableFile, columns: &Bound<'_, PyDict>) -> PyResult<()> {
    let arrays: Vec<PyReadonlyArray1<f64>> =
        columns.iter().filter_map(|(_, values)| values.extract().ok()).collect();
    let numbers = arrays.iter().map(in_rows).collect::<Result<Vec<_>>>()?;
    Ok(table.table.refuse_summaries(&numbers)?)
}

fn readings_from(arrays: &Bound<'_, PyAny>) -> PyResult<Readings> {
    let read = |array: Bound<'_, PyAny>| {
        Ok(array.extract::<PyArrayLike1<f64, AllowTypeChange>>()?.as_array().to_vec())
    };
    arrays.try_iter()?.map(|array| read(array?)).collect()
}

/// The rows that go back or skip, in the reading of the times that has the fewest.
#[pyfunction]
pub fn uneven_steps(readings: &Bound<'_, PyAny>) -> PyResult<Vec<usize>> {
    Ok(tabular::uneven_steps(&readings_from(readings)?))
}
