//! Finds the separator, the header, its units and the first row of data in a text table.

use super::header::{FirstLines, Header};
use super::lines::{Line, Row, given_dialect, likeliest_dialect, split, usual_width};
use super::numbers::is_number;
use super::records::Dialect;
use super::units::are_units;
use super::{Pattern, whole_match};
use crate::Result;
use crate::error::require;

static DECLARATION: Pattern = whole_match!(r#""?sep=([[:ascii:]])"?\s*"#);

pub struct Layout {
    pub dialect: Dialect,
    pub names: Row,
    /// As written, and empty if there is no such row.
    pub units: Row,
    /// How many records come before the data.
    pub start: usize,
    /// How many of those a spreadsheet shows, which hides a line `sep=;`.
    pub rows_above: usize,
    pub comments: Comments,
    /// The first cells of data.
    pub first_rows: Vec<Row>,
    pub notes: Vec<String>,
}

/// Which rows are comments although they have a cell for each column, since `#1` may be a label.
#[derive(Clone, Copy)]
pub enum Comments {
    None,
    WithSpace,
    All,
}

impl Comments {
    /// For a row that starts with `#`.
    pub fn include(self, text: &str) -> bool {
        match self {
            Self::None => false,
            Self::WithSpace => text.trim_start().starts_with("# "),
            Self::All => true,
        }
    }
}

impl Layout {
    pub fn find(sample: &str, separator: Option<u8>) -> Result<Self> {
        require!(!sample.trim().is_empty(), "the file is empty");
        let first_line = sample.split(['\r', '\n']).next().unwrap_or_default();
        let declared = DECLARATION.captures(first_line).map(|found| found[1].as_bytes()[0]);
        let hidden = usize::from(declared.is_some());
        if let Some(separator) = separator.or(declared) {
            return Self::with(sample, given_dialect(sample, separator), hidden);
        }
        let dialect = likeliest_dialect(sample);
        // The spaces may be within the cells of a single column, as in 1 234.
        let is_single = || {
            let last_line = sample.trim_end().rsplit(['\r', '\n']).next().unwrap_or_default();
            !first_line.trim().contains(' ') || is_number(last_line)
        };
        match Self::with(sample, dialect, hidden) {
            Err(_) if dialect.merges_spaces && is_single() => {
                Self::with(sample, Dialect::of(b'\t'), hidden)
            }
            layout => layout,
        }
    }

    fn with(sample: &str, dialect: Dialect, hidden: usize) -> Result<Self> {
        let lines = split(sample, dialect);
        let top = FirstLines::new(&lines, dialect);
        let row_at = |index: usize| (index + 1).saturating_sub(hidden);
        let (mut notes, mut units) = (Vec::new(), Row::new());
        let (mut names, start) = match top.header()? {
            Header::Absent(start) => {
                let (names, count) = numbered_names(&lines[start..]);
                let all = if count == 1 { "x1".into() } else { format!("x1 to x{count}") };
                notes.push(format!("found no header, so the columns are {all}"));
                (names, start)
            }
            Header::Names(index, names) => {
                if row_at(index) > 1 || names.iter().any(|name| is_number(name)) {
                    notes.push(format!("took row {} as the header", row_at(index)));
                }
                let mut last = index;
                if let Some(found) = units_below(index, &lines, &top, &names) {
                    (last, units) = found;
                    notes.push(format!("took row {} as units", row_at(last)));
                }
                (names, last + 1)
            }
        };
        let has_nul = names.iter().any(|name| name.contains('\0'));
        require!(!has_nul, "a column's name has a NUL in it; is --encoding right?");
        let below = &lines[start..];
        let comments = match top.are_numbers.first() {
            _ if !below.iter().any(Line::is_plain) => Comments::None,
            Some(true) => Comments::All,
            _ => Comments::WithSpace,
        };
        let rows = below.iter().filter(|line| !(line.is_comment && comments.include(&line.text)));
        let first_rows: Vec<Row> = rows.map(|line| line.cells.clone()).collect();
        // Only the header, or only the rows below it, may end with a separator.
        let (width, _) = usual_width(below);
        let kept = width.min(names.len());
        let ends_empty = |row: &Row| row.iter().skip(kept).all(String::is_empty);
        if width > 0 && ends_empty(&names) && first_rows.iter().all(ends_empty) {
            names.resize(width, String::new());
        }
        let rows_above = start.saturating_sub(hidden);
        Ok(Self { dialect, names, units, start, rows_above, comments, first_rows, notes })
    }
}

/// The index and the cells of the row of units.
fn units_below(
    header: usize,
    lines: &[Line],
    top: &FirstLines,
    names: &Row,
) -> Option<(usize, Row)> {
    let index = (header + 1..lines.len()).find(|&index| !lines[index].is_empty())?;
    let line = &lines[index];
    let cells = match line.is_comment {
        true => top.names_in(index)?,
        false => line.cells.clone(),
    };
    let count = |row: &Row| row.iter().rposition(|cell| !cell.is_empty()).map_or(0, |at| at + 1);
    let fits = cells.len() >= count(names) && count(&cells) <= names.len();
    (fits && cells != *names && are_units(&cells, &top.are_numbers)).then_some((index, cells))
}

/// x1, x2 and so on, and how many. Empty columns beside the table get none.
fn numbered_names(lines: &[Line]) -> (Row, usize) {
    let width = lines[0].cells.len();
    let is_filled = |&place: &usize| {
        let mut cells = lines.iter().filter_map(|line| line.cells.get(place));
        cells.any(|cell| !cell.is_empty())
    };
    let first = (0..width).find(is_filled).unwrap_or(0);
    let end = (0..width).rfind(is_filled).map_or(width, |last| last + 1);
    let name = |place| match (first..end).contains(&place) {
        true => format!("x{}", place - first + 1),
        false => String::new(),
    };
    ((0..width).map(name).collect(), end - first)
}
