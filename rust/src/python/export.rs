//! `export` of the estimators.

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyFloat};

use super::tree::{cells_from, trees_from};
use crate::error::invalid;
use crate::notation::{self, Cells, Label, Model};

/// Each language, with the options that it takes.
const LANGUAGES: [(&str, &[&str]); 6] = [
    ("python", &["name"]),
    ("c", &["name"]),
    ("sql", &[]),
    ("excel", &["cells", "first_row"]),
    ("latex", &[]),
    ("infix", &[]),
];

/// A label that is neither a number nor a truth value is written as its text.
fn label_from(label: &Bound<'_, PyAny>) -> PyResult<Label> {
    if label.is_instance_of::<PyBool>() {
        return Ok(Label::Truth(label.extract()?));
    }
    if label.is_instance_of::<PyFloat>() {
        return Ok(Label::Real(label.extract()?));
    }
    label.extract().map(Label::Whole).or_else(|_| Ok(Label::Text(label.str()?.extract()?)))
}

/// Text that computes `trees` from `columns`, or with `labels` picks the one of highest score.
#[pyfunction]
pub fn export(
    language: &str,
    trees: &Bound<'_, PyAny>,
    labels: Vec<Bound<'_, PyAny>>,
    columns: Vec<String>,
    name: Option<&str>,
    cells: Option<&Bound<'_, PyAny>>,
    first_row: Option<i64>,
) -> PyResult<String> {
    let (_, takes) = LANGUAGES.iter().find(|one| one.0 == language).ok_or_else(|| {
        let names = LANGUAGES.map(|one| one.0).join(", ");
        invalid!("language must be one of {names}; not {language:?}")
    })?;
    let given =
        [("name", name.is_some()), ("cells", cells.is_some()), ("first_row", first_row.is_some())];
    if let Some((option, _)) = given.iter().find(|one| one.1 && !takes.contains(&one.0)) {
        return Err(PyTypeError::new_err(format!("{language} has no option {option}")));
    }
    let trees = trees_from(trees)?;
    let labels = labels.iter().map(label_from).collect::<PyResult<Vec<_>>>()?;
    let (model, name) = (Model::new(&trees, &labels)?, name.unwrap_or("formula"));
    Ok(match language {
        "python" => notation::python(model, name),
        "c" => notation::c(model, &columns, name),
        "sql" => notation::sql(model),
        "excel" => {
            let cells = cells.map(|cells| cells_from(cells, &model.names())).transpose()?;
            let row = first_row.unwrap_or(2);
            let row = row.try_into().map_err(|_| invalid!("a sheet has no row {row}"))?;
            notation::excel_of_any_length(model, cells.unwrap_or(Cells::Header(columns)), row)
        }
        "latex" => model.lines(|tree| notation::latex(tree, None, false)),
        _ => model.lines(notation::infix_of_any_length),
    }?)
}
