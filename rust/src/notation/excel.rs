//! Writes formulas for spreadsheets.

use std::collections::{HashMap, HashSet};

use super::table::{Template, row};
use super::writer::{Notation, Piece, fill, operand, write};
use super::{grouped, is_digits, is_word, literal};
use crate::error::{invalid, require};
use crate::{Function, Name, Result, Tree};

// Excel's own limits.
const MAX_CHARACTERS: usize = 8192;
const MAX_NESTING: usize = 64;
const MAX_COLUMNS: usize = 16_384;

/// Where a sheet has the variables.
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
    require!(first_row >= 1, "first_row must be at least 1, not {first_row}");
    let (names, row) = (tree.names(), first_row as usize + tree.max_lag());
    let in_columns = |columns: Vec<(Name, usize)>| -> Result<HashMap<Name, String>> {
        let cell = |(name, column)| Ok((name, format!("{}{row}", letters(column)?)));
        columns.into_iter().map(cell).collect()
    };
    let cells = match cells {
        Cells::Default => in_columns(default_columns(&names))?,
        Cells::Header(header) => in_columns(header_columns(&names, &header)?)?,
        Cells::Named(cells) => cells,
    };
    let mut excel = Excel { cells, references: HashSet::new() };
    let root = write(&mut excel, tree, None)?;
    let text = operand(&excel, &root, "number");
    require!(
        nesting(&text) <= MAX_NESTING,
        "a spreadsheet formula may nest at most {MAX_NESTING} functions"
    );
    Ok(format!("={text}"))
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
            require!(std::mem::take(is_unseen), "two columns are named {}", literal(name));
            columns.push((name.as_str().into(), column));
        }
    }
    Ok(columns)
}

fn letters(column: usize) -> Result<String> {
    require!(column < MAX_COLUMNS, "a sheet has at most {} columns", grouped(MAX_COLUMNS));
    let before = if column >= 26 { letters(column / 26 - 1)? } else { String::new() };
    Ok(format!("{before}{}", char::from(b'A' + (column % 26) as u8)))
}

/// A reference such as `'My data'!$B2`, split before its row.
fn split_reference(cell: &str) -> Option<(&str, u64)> {
    let start = cell.trim_end_matches(|last: char| last.is_ascii_digit());
    let digits = &cell[start.len()..];
    let (sheet, column) = start.rsplit_once('!').unwrap_or(("Sheet", start));
    let is_sheet = match sheet.strip_prefix('\'').and_then(|rest| rest.strip_suffix('\'')) {
        Some(quoted) => !quoted.is_empty() && !quoted.contains('\''),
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
    // Every second part is a sheet's name.
    for part in text.split('\'').step_by(2) {
        for (at, bracket) in part.match_indices(['(', ')']) {
            if bracket == "(" {
                let is_call = part[..at].ends_with(|last: char| last.is_ascii_uppercase());
                depths.push(depths[depths.len() - 1] + usize::from(is_call));
            } else {
                deepest = deepest.max(depths.pop().unwrap_or(0));
            }
        }
    }
    deepest
}

struct Excel {
    cells: HashMap<Name, String>,
    /// The cells and defined names that have been written.
    references: HashSet<String>,
}

impl Notation for Excel {
    const NAME: &str = "excel";
    const MAX_CHARACTERS: usize = MAX_CHARACTERS - "=IF(, 1, 0)".len();
    const INDICATOR: [&str; 2] = ["IF(", ", 1, 0)"];

    fn template(function: Function) -> Template {
        row(function).excel
    }

    fn variable(&mut self, name: Name, lag: u16) -> Result<String> {
        let shown = literal(name.as_str());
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
                literal(cell)
            );
            cell.clone()
        };
        self.references.insert(reference.clone());
        Ok(reference)
    }

    /// Arithmetic takes TRUE for 1, but MIN and MAX skip it, and it compares above any number.
    fn coerced(&self, text: String) -> String {
        if self.references.contains(&text) { format!("1*{text}") } else { text }
    }

    fn call(&mut self, function: Function, arguments: Vec<Piece>) -> Piece {
        let (Function::Pow, [base, exponent]) = (function, arguments.as_slice()) else {
            return fill(self, function, arguments);
        };
        // The tests that a power needs are decided here if its exponent is a number.
        let known = exponent.text.parse::<f64>().ok();
        let Some(known) = known.filter(|known| known.is_finite() && *known != 0.0) else {
            return fill(self, function, arguments);
        };
        let power = format!("POWER({}, {})", operand(self, base, ""), exponent.text);
        Piece::atom(match known.fract() {
            0.0 => power,
            _ => format!("IF({} < 0, NA(), {power})", operand(self, base, "number")),
        })
    }
}
