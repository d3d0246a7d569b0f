//! The reader behind `gpmark.problems.read_pla`.

use numpy::PyArray1;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::circuit::pla;
use crate::eval::unpack;

/// The inputs, the outputs and the rows on which each output matters, all by name.
#[pyfunction]
pub fn read_pla<'py>(py: Python<'py>, text: &str) -> PyResult<[Bound<'py, PyDict>; 3]> {
    let table = py.detach(|| pla::read(text))?;
    let array = |words| PyArray1::from_iter(py, unpack(words, table.rows));
    let [inputs, outputs, cares] = [(); 3].map(|()| PyDict::new(py));
    for (name, values) in &table.inputs {
        inputs.set_item(name, array(values))?;
    }
    for (name, values, matters) in &table.outputs {
        outputs.set_item(name, array(values))?;
        cares.set_item(name, array(matters))?;
    }
    Ok([inputs, outputs, cares])
}
