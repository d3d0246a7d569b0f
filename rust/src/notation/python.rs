//! Writes a tree as the source of a NumPy function.

use rustc_hash::FxHashMap;

use super::cells;
use super::encoding::{Encoding, Rule};
use super::model::Model;
use super::rates::Rates;
use super::steps::{Steps, Stepwise};
use super::table::{Template, row};
use super::writer::{Notation, Piece};
use super::{is_digits, is_word};
use crate::error::{quoted, require};
use crate::{Function, Name, Result};

const KEYWORDS: &str = "False None True and as assert async await break class continue def del \
    elif else except finally for from global if import in is lambda nonlocal not or pass raise \
    return try while with yield";
/// The global names that the source uses.
const GLOBALS: [&str; 5] = ["np", "float", "hasattr", "getattr", "enumerate"];

/// Turns `X` into a dict of columns, named as `gpmark.evaluate` names them.
const COLUMNS: &str = r#"    if not hasattr(X, "keys") and not hasattr(X, "columns"):
        X = np.asarray(X)
        X = {key: X[key] for key in X.dtype.names or ()} or {i: x for i, x in enumerate(X.T)}
    labels = [*(X.keys() if hasattr(X, "keys") else getattr(X, "column_names", X.columns))]
    prefix = "x" if {*labels} == {i for i, _ in enumerate(labels)} else ""
    X = {f"{prefix}{label}": X[label] for label in labels}
"#;

/// The source of a function called `name`, which computes a tree or model on a table with NumPy
/// alone.
pub fn python<'a>(model: impl Into<Model<'a>>, name: &str) -> Result<String> {
    require_name(name)?;
    let model = model.into();
    let columns = model.columns();
    let locals = columns.iter().enumerate().map(|(index, &column)| (column, local(column, index)));
    let mut python =
        Python { encoding: model.encoding, locals: locals.collect(), steps: Steps::default() };
    let pieces = model.pieces(&mut python)?;
    let mut value = python.prediction(pieces, &model.literals(quoted, ["False", "True"]));

    let is_numbered = |column: &Name| column.as_str().strip_prefix('x').is_some_and(is_digits);
    let takes = match columns.iter().all(is_numbered) {
        true => "a mapping of columns, or a 2-D array whose columns are x0, x1, ..",
        false => "a mapping of columns",
    };
    let mut source = format!("def {name}(X):\n");
    source += &format!("    \"\"\"X is a data frame or {takes}.\"\"\"\n{COLUMNS}");
    for column in &columns {
        let has_gaps =
            matches!(model.encoding.source(*column).1, Rule::Filled(one) if one.has_gaps);
        let array = cells::python::column(column.as_str(), model.encoding.holds(*column), has_gaps);
        source += &format!("    {} = {array}\n", python.locals[column]);
    }
    if columns.is_empty() {
        source += "    rows = max((len(X[key]) for key in X), default=0)\n";
        value = format!("np.full(rows, {value})");
    }
    source += "    with np.errstate(all=\"ignore\"):\n";
    for (step, expression) in python.steps.list {
        source += &format!("        {step} = {}\n", as_numpy(&expression).unwrap_or(expression));
    }
    source += &format!("        value = {value}\n");
    if model.max_lag() > 0 {
        source += &format!("        value[:{}] = np.nan\n", model.max_lag());
    }
    Ok(module(&(source + "    return value\n")))
}

/// A function's source, after the import and the other functions that it needs.
fn module(source: &str) -> String {
    format!("import numpy as np\n\n\n{}{source}", cells::python::functions(source))
}

impl Rates<'_> {
    /// The source of a function called `name`, as `scipy.integrate.solve_ivp` takes it.
    pub fn python(self, name: &str) -> Result<String> {
        require_name(name)?;
        let own = |(index, &column): (usize, &Name)| match column.as_str() {
            "t" | "y" | "inputs" | "callable" => (column, format!("v{index}")),
            _ => (column, local(column, index)),
        };
        let locals = self.variables.iter().enumerate().map(own).collect();
        let mut python = Python { encoding: Encoding::NONE, locals, steps: Steps::default() };
        let rates = self.derivatives(&mut python)?;
        let (states, inputs) = self.variables.split_at(rates.len());
        let listed = |names: &[Name]| {
            names.iter().map(|own| python.locals[own].as_str()).collect::<Vec<_>>().join(", ")
        };
        let (states, inputs) = (listed(states), listed(inputs));
        let mut source = match inputs.is_empty() {
            true => format!("def {name}(t, y):\n    \"\"\"The derivatives of y.\"\"\"\n"),
            false => format!(
                "def {name}(t, y, inputs):\n    \"\"\"The derivatives of y. The inputs are values, \
                 or a function of t that gives them.\"\"\"\n    [{inputs}] = \
                 np.ravel(inputs(t) if callable(inputs) else inputs).astype(float)\n"
            ),
        };
        source += &format!("    [{states}] = np.asarray(y, float)\n");
        for (step, expression) in python.steps.list {
            source += &format!("    {step} = {}\n", as_numpy(&expression).unwrap_or(expression));
        }
        let rates: String = rates.iter().map(|rate| format!("        {},\n", rate.text)).collect();
        source += &format!("    return np.array(np.broadcast_arrays(\n{rates}    ))\n");
        Ok(module(&source))
    }
}

fn require_name(name: &str) -> Result<()> {
    require!(
        is_free_identifier(name),
        "name must be a Python identifier that the source does not use, not {}",
        quoted(name)
    );
    Ok(())
}

/// Python would merge some distinct names that are not ASCII.
fn is_free_identifier(name: &str) -> bool {
    let globals = cells::python::GLOBALS.split(' ').chain(GLOBALS);
    let is_reserved = KEYWORDS.split(' ').chain(globals).any(|word| word == name);
    name.is_ascii() && is_word(name, "") && !is_reserved && !name.starts_with("__")
}

fn local(column: Name, index: usize) -> String {
    let name = column.as_str();
    let is_taken = matches!(name, "X" | "value" | "cell")
        || name.strip_prefix(['t', 'v']).is_some_and(is_digits);
    if is_free_identifier(name) && !is_taken { name.into() } else { format!("v{index}") }
}

/// Arithmetic on literals alone as a NumPy float, since Python's own raise on division by zero.
fn as_numpy(text: &str) -> Option<String> {
    let is_literal = text.bytes().enumerate().all(|(at, byte)| {
        let is_exponent = byte == b'e' && at > 0 && text.as_bytes()[at - 1].is_ascii_digit();
        is_exponent || b"0123456789.+-*/() ".contains(&byte)
    });
    is_literal.then(|| format!("np.float64({text})"))
}

struct Python<'a> {
    encoding: &'a Encoding,
    locals: FxHashMap<Name, String>,
    steps: Steps,
}

impl Python<'_> {
    fn prediction(&mut self, mut pieces: Vec<Piece>, labels: &[String]) -> String {
        if labels.is_empty() {
            return pieces.remove(0).text;
        }
        let zero = (labels.len() == 2).then(|| Self::number(0.0));
        let scores: Vec<_> =
            zero.into_iter().chain(pieces).map(|one| self.named(one).text).collect();
        let scores = format!("np.nan_to_num(np.broadcast_arrays({}))", scores.join(", "));
        format!("np.array([{}])[{scores}.argmax(axis=0)]", labels.join(", "))
    }
}

impl Stepwise for Python<'_> {
    fn steps(&mut self) -> &mut Steps {
        &mut self.steps
    }

    fn cell(&mut self, column: Name, lag: u16) -> Result<String> {
        let local = &self.locals[&column];
        Ok(if lag > 0 { format!("np.roll({local}, {lag})") } else { local.clone() })
    }

    fn by_rule(&mut self, cell: &str, rule: &Rule) -> Result<String> {
        Ok(self.named(Piece::atom(cells::python::variable(cell, rule))).text)
    }
}

impl Notation for Python<'_> {
    const NAME: &'static str = "python";
    /// NumPy's power rounds differently.
    const JOINS_SQUARES: bool = false;

    fn template(function: Function) -> Template {
        row(function).python
    }

    fn variable(&mut self, name: Name, lag: u16) -> Result<String> {
        self.encoded(self.encoding, name, lag)
    }

    fn number(value: f64) -> Piece {
        Piece::float(value)
    }

    fn call(&mut self, function: Function, mut arguments: Vec<Piece>) -> Piece {
        if function == Function::Div
            && let Some(divisor) = as_numpy(&arguments[1].text)
        {
            arguments[1] = Piece::atom(divisor);
        }
        self.call_in_steps(function, arguments)
    }
}

#[cfg(test)]
mod tests {
    use super::Rates;

    #[test]
    fn equations_come_with_the_functions_that_numpy_lacks() {
        let (trees, states) = (["(erf x)".parse().unwrap()], ["x".into()]);
        let source = Rates::new(&trees, &states, 1).unwrap().python("rates").unwrap();
        assert!(source.contains("_erf(x)") && source.contains("def _erf("), "{source}");
    }
}
