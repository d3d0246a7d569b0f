//! Writes formulas for spreadsheets.

use std::collections::{HashMap, HashSet};

use super::encoding::{Encoding, Rule};
use super::model::Model;
use super::steps::{Steps, Stepwise};
use super::table::{Template, row};
use super::writer::{Notation, Piece, fill, operand, substitute};
use super::{is_digits, is_word};
use crate::error::{invalid, quoted, require, with_commas};
use crate::{Function, Name, Result, Tree};

// Excel's own limits.
const MAX_CHARACTERS: usize = 8192;
const MAX_NESTING: usize = 64;
const MAX_COLUMNS: usize = 16_384;
const MAX_NAMES: usize = 126;
pub(super) const MAX_TEXT: usize = 255;

/// Where a sheet has the variables.
#[derive(Clone)]
pub enum Cells {
    /// x0, x1, … are columns A, B, …; other names are in order of first use.
    Default,
    /// The names of the columns from A on.
    Header(Vec<String>),
    /// Each variable's cell or defined name.
    Named(HashMap<Name, String>),
}

/// A formula for Excel, LibreOffice or Google Sheets, to fill down a column. Unless its cells are
/// named, it is for the first row from `first_row` on that has all its lags.
pub fn excel(tree: &Tree, cells: Cells, first_row: u32) -> Result<String> {
    formula(tree.into(), cells, first_row, false)
}

/// As [`excel`]. Where that would pass a limit, `LET` names the parts, which needs Excel 2021.
pub fn excel_of_any_length(model: Model, cells: Cells, first_row: u32) -> Result<String> {
    formula(model, cells.clone(), first_row, false)
        .or_else(|_| formula(model, cells, first_row, true))
}

fn formula(model: Model, cells: Cells, first_row: u32, has_steps: bool) -> Result<String> {
    require!(first_row >= 1, "first_row must be at least 1, not {first_row}");
    let (names, row) = (model.columns(), first_row as usize + model.max_lag());
    let in_columns = |columns: Vec<(Name, usize)>| -> Result<HashMap<Name, String>> {
        let cell = |(name, column)| Ok((name, format!("{}{row}", letters(column)?)));
        columns.into_iter().map(cell).collect()
    };
    let cells = match cells {
        Cells::Default => in_columns(default_columns(&names))?,
        Cells::Header(header) => in_columns(header_columns(&names, &header)?)?,
        Cells::Named(cells) => cells,
    };
    let (encoding, references) = (model.encoding, HashSet::new());
    let mut excel = Excel { encoding, cells, references, has_steps, steps: Steps::default() };
    let pieces = model.pieces(&mut excel)?;
    let mut text = excel.prediction(pieces, &model.literals(literal, ["FALSE", "TRUE"]));
    let steps: Vec<_> =
        excel.steps.list.iter().map(|(name, step)| format!("{name}, {step}")).collect();
    if !steps.is_empty() {
        text = format!("LET({}, {text})", steps.join(", "));
    }
    require!(
        text.chars().count() < MAX_CHARACTERS && steps.len() <= MAX_NAMES,
        "the excel formula would exceed its limit of {} characters or {MAX_NAMES} names",
        with_commas(MAX_CHARACTERS)
    );
    require!(
        nesting(&text) <= MAX_NESTING,
        "a spreadsheet formula may nest at most {MAX_NESTING} functions"
    );
    Ok(format!("={text}"))
}

/// Long text is joined from parts. A letter may count twice, as Excel measures UTF-16.
fn literal(text: &str) -> String {
    let letters: Vec<char> = text.chars().collect();
    let part = |letters: &[char]| String::from_iter(letters).replace('"', "\"\"");
    format!("\"{}\"", letters.chunks(MAX_TEXT / 2).map(part).collect::<Vec<_>>().join("\"&\""))
}

fn default_columns(names: &[Name]) -> Vec<(Name, usize)> {
    let numbered = names.iter().map(|&name| {
        let column = name.as_str().strip_prefix('x')?.parse().ok()?;
        (name.as_str() == format!("x{column}")).then_some((name, column))
    });
    numbered.collect::<Option<_>>().unwrap_or_else(|| names.iter().copied().zip(0..).collect())
}

fn header_columns(names: &[Name], header: &[String]) -> Result<Vec<(Name, usize)>> {
    let mut unseen: HashMap<&str, bool> = names.iter().map(|name| (name.as_str(), true)).collect();
    let mut columns = Vec::new();
    for (column, name) in header.iter().enumerate() {
        if let Some(is_unseen) = unseen.get_mut(name.as_str()) {
            require!(std::mem::take(is_unseen), "two columns are named {}", quoted(name));
            columns.push((name.as_str().into(), column));
        }
    }
    Ok(columns)
}

fn letters(column: usize) -> Result<String> {
    require!(column < MAX_COLUMNS, "a sheet has at most {} columns", with_commas(MAX_COLUMNS));
    let before = if column >= 26 { letters(column / 26 - 1)? } else { String::new() };
    Ok(format!("{before}{}", char::from(b'A' + (column % 26) as u8)))
}

/// A reference such as `'My data'!$B2`, split before its row.
fn split_reference(cell: &str) -> Option<(&str, u64)> {
    let start = cell.trim_end_matches(|last: char| last.is_ascii_digit());
    let digits = &cell[start.len()..];
    let (sheet, column) = start.rsplit_once('!').unwrap_or(("Sheet", start));
    let is_sheet = match sheet.strip_prefix('\'').and_then(|rest| rest.strip_suffix('\'')) {
        Some(name) => !name.is_empty() && !name.contains('\''),
        None => !sheet.is_empty() && is_word(&format!("_{sheet}"), ""),
    };
    let column = column.strip_prefix('$').unwrap_or(column);
    let column = column.strip_suffix('$').unwrap_or(column);
    let is_column =
        (1..=3).contains(&column.len()) && column.bytes().all(|byte| byte.is_ascii_alphabetic());
    let is_row = is_digits(digits) && !digits.starts_with('0');
    (is_sheet && is_column && is_row).then_some((start, digits.parse().ok()?))
}

/// The most function calls that are open at once.
fn nesting(text: &str) -> usize {
    let (mut depths, mut deepest) = (vec![0], 0);
    // Labels and the names of sheets are in quotes, and may hold brackets.
    let mut quote = None;
    for (at, letter) in text.char_indices() {
        match (quote, letter) {
            (Some(open), _) if open == letter => quote = None,
            (None, '\'' | '"') => quote = Some(letter),
            (None, '(') => {
                let is_call = text[..at].ends_with(|last: char| last.is_ascii_uppercase());
                depths.push(depths[depths.len() - 1] + usize::from(is_call));
            }
            (None, ')') => deepest = deepest.max(depths.pop().unwrap_or(0)),
            _ => {}
        }
    }
    deepest
}

struct Excel<'a> {
    encoding: &'a Encoding,
    cells: HashMap<Name, String>,
    /// The cells and defined names that have been written.
    references: HashSet<String>,
    has_steps: bool,
    steps: Steps,
}

impl Excel<'_> {
    fn prediction(&mut self, pieces: Vec<Piece>, labels: &[String]) -> String {
        let is_named = self.has_steps && pieces.len() > 1;
        let text = |piece| {
            let piece = if is_named { self.named(piece) } else { piece };
            operand(self, &piece, "number")
        };
        let mut scores: Vec<_> = pieces.into_iter().map(text).collect();
        match labels {
            [] => scores.remove(0),
            [first, second] => format!("IF({} > 0, {second}, {first})", scores[0]),
            _ => {
                let cases =
                    scores.iter().zip(labels).map(|(one, label)| format!(", {one}, {label}"));
                format!("SWITCH(MAX({}){})", scores.join(", "), cases.collect::<String>())
            }
        }
    }
}

impl Stepwise for Excel<'_> {
    /// `t1` is a cell.
    const PREFIX: &'static str = "_t";

    fn steps(&mut self) -> &mut Steps {
        &mut self.steps
    }

    fn cell(&mut self, name: Name, lag: u16) -> Result<String> {
        let shown = quoted(name.as_str());
        let missing = || invalid!("cells has no place for the variable {shown}");
        let cell = self.cells.get(&name).ok_or_else(missing)?;
        let reference = if let Some((start, row)) = split_reference(cell) {
            require!(row > lag.into(), "{shown} needs {lag} row(s) above its cell {cell}");
            format!("{start}{}", row - u64::from(lag))
        } else {
            let is_defined_name = lag == 0 && is_word(cell, ".");
            require!(
                is_defined_name,
                "the cell of {shown} must be one such as B2, not {}",
                quoted(cell)
            );
            cell.clone()
        };
        self.references.insert(reference.clone());
        Ok(reference)
    }

    fn by_rule(&mut self, cell: &str, rule: &Rule) -> Result<String> {
        let value = super::cells::excel::variable(cell, rule)?;
        Ok(if self.has_steps { self.named(Piece::atom(value)).text } else { value })
    }
}

impl Notation for Excel<'_> {
    const NAME: &'static str = "excel";
    const MAX_CHARACTERS: usize = MAX_CHARACTERS - "=IF(, 1, 0)".len();
    const INDICATOR: [&'static str; 2] = ["IF(", ", 1, 0)"];

    fn template(function: Function) -> Template {
        row(function).excel
    }

    fn variable(&mut self, name: Name, lag: u16) -> Result<String> {
        self.encoded(self.encoding, name, lag)
    }

    /// Arithmetic takes TRUE for 1, but MIN and MAX skip it, and it compares above any number.
    fn coerced(&self, text: String) -> String {
        if self.references.contains(&text) { format!("1*{text}") } else { text }
    }

    fn call(&mut self, function: Function, mut arguments: Vec<Piece>) -> Piece {
        // The tests that a power needs are decided here if its exponent is a number.
        let exponent = arguments.last().and_then(Piece::as_number);
        let Some(known) = exponent.filter(|&known| function == Function::Pow && known != 0.0)
        else {
            return match self.has_steps {
                true => self.call_in_steps(function, arguments),
                false => fill(self, function, arguments),
            };
        };
        let template = Template::from(match known.fract() {
            0.0 => "POWER($a, $b)",
            _ => "IF($a:number < 0, NA(), POWER($a, $b))",
        });
        if self.has_steps {
            arguments = self.shortened(template, arguments);
        }
        substitute(self, template, &arguments)
    }
}
