//! Problems whose trees have several branches: outputs, or defined functions.

use std::sync::Arc;

use numpy::{Ix1, PyArrayMethods, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::{PyPrimitives, PyProblem, Task};
use crate::problem::{Defined, Definition, Outputs, Regression, TruthTable, with_root};
use crate::python::arrays::{number_table, packed, require_table_room, truth_bytes, truth_table};

/// Each output has its values, and the rows on which they matter.
#[pyfunction]
pub fn circuit_problem(
    primitives: Py<PyPrimitives>,
    columns: &Bound<'_, PyDict>,
    rows: usize,
    outputs: Vec<[Bound<'_, PyAny>; 2]>,
) -> PyResult<PyProblem> {
    let PyPrimitives(parts, own) = primitives.get();
    require_table_room::<u8>(outputs.len() * columns.len(), rows / 8, 0)?;
    let inputs = with_root(own.add_to(truth_table(columns, rows)?));
    let words =
        |array| PyResult::Ok(packed(truth_bytes::<Ix1>(array)?.try_readonly()?.as_slice()?));
    let mut tables = Vec::new();
    for [values, cares] in &outputs {
        let table = TruthTable::new(parts.clone(), inputs.clone(), words(values)?)?;
        tables.push(table.only_on(&words(cares)?));
    }
    Ok(PyProblem(Task::Branched(Arc::new(Outputs::new(tables)?), None), Some(primitives)))
}

#[pyfunction]
pub fn targets_problem(
    primitives: Py<PyPrimitives>,
    columns: &Bound<'_, PyDict>,
    targets: Vec<PyReadonlyArray1<f64>>,
    weights: PyReadonlyArray1<f64>,
    tolerance: f64,
) -> PyResult<PyProblem> {
    let (PyPrimitives(parts, own), weights) = (primitives.get(), weights.as_slice()?);
    require_table_room::<f64>(targets.len() * columns.len(), weights.len(), 0)?;
    let inputs = with_root(own.add_to(number_table(columns, weights.len(), 0)?));
    let mut tables = Vec::new();
    for target in &targets {
        let target = target.as_slice()?;
        tables.push(Regression::new(parts.clone(), inputs.clone(), target, weights, tolerance)?);
    }
    Ok(PyProblem(Task::Branched(Arc::new(Outputs::new(tables)?), None), Some(primitives)))
}

/// Each definition is an arity, the names of its functions, and whether it may read variables.
#[pyfunction]
pub fn defined_problem(
    inner: Bound<'_, PyProblem>,
    definitions: Vec<(usize, Option<Vec<String>>, bool)>,
) -> PyResult<PyProblem> {
    let definition =
        |(arity, functions, reads_variables)| Definition { arity, functions, reads_variables };
    let definitions: Vec<_> = definitions.into_iter().map(definition).collect();
    let problem = Defined::new(inner.get().problem(), &definitions)?;
    let primitives = inner.get().1.as_ref().map(|own| own.clone_ref(inner.py()));
    Ok(PyProblem(Task::Branched(Arc::new(problem), Some(inner.unbind())), primitives))
}
