//! `export` of the estimators.

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyFloat};

use super::tree::{cells_from, trees_from};
use crate::error::invalid;
use crate::notation::{self, Cells, Encoding, Label, Legend, Model};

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

fn encoding_from(json: &str) -> PyResult<Encoding> {
    Ok(serde_json::from_str(json).map_err(|error| invalid!("the encoding is damaged: {error}"))?)
}

/// The lines that explain the variables of `trees`, in "infix" or "latex".
#[pyfunction]
pub fn legend(
    language: &str,
    trees: &Bound<'_, PyAny>,
    encoding: &str,
    digits: Option<usize>,
    most_levels: Option<usize>,
) -> PyResult<Vec<String>> {
    let legend = Legend { is_latex: language == "latex", digits, most_levels };
    Ok(legend.lines(&trees_from(trees)?, &encoding_from(encoding)?)?)
}

/// Text that computes a model from `columns`. The model is its trees, any labels, of which it picks
/// the one of highest score, and its [`Encoding`] as JSON.
#[pyfunction]
pub fn export(
    language: &str,
    model: (Bound<'_, PyAny>, Vec<Bound<'_, PyAny>>, String),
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
    let (trees, encoding) = (trees_from(&model.0)?, encoding_from(&model.2)?);
    let labels = model.1.iter().map(label_from).collect::<PyResult<Vec<_>>>()?;
    let (model, name) = (Model::new(&trees, &labels, &encoding)?, name.unwrap_or("formula"));
    let explained = |formulas: String| {
        let legend = Legend { is_latex: language == "latex", digits: None, most_levels: None };
        Ok([vec![formulas], legend.lines(&trees, &encoding)?].concat().join("\n"))
    };
    Ok(match language {
        "python" => notation::python(model, name),
        "c" => notation::c(model, &columns, name),
        "sql" => notation::sql(model),
        "excel" => {
            let cells = cells.map(|cells| cells_from(cells, &model.columns())).transpose()?;
            let row = first_row.unwrap_or(2);
            let row = row.try_into().map_err(|_| invalid!("a sheet has no row {row}"))?;
            notation::excel_of_any_length(model, cells.unwrap_or(Cells::Header(columns)), row)
        }
        "latex" => model.lines(|tree| notation::latex(tree, None, false)).and_then(explained),
        _ => model.lines(notation::infix_of_any_length).and_then(explained),
    }?)
}
