//! The first lines of a text table, and the separator that splits them best.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::cells::{is_dash, is_error, is_missing};
use super::numbers::is_number;
use super::records::{Dialect, Records};

/// In a tie the earlier wins, as the later are more often part of a cell.
pub const SEPARATORS: [u8; 4] = *b"\t;|,";

pub type Row = Vec<String>;

pub struct Line {
    pub text: String,
    pub cells: Row,
    pub is_comment: bool,
}

impl Line {
    pub fn is_empty(&self) -> bool {
        self.cells.iter().all(String::is_empty)
    }

    pub fn is_plain(&self) -> bool {
        !self.is_comment && !self.is_empty()
    }

    pub fn has_number(&self) -> bool {
        self.cells.iter().any(|cell| is_number(cell))
    }
}

pub fn is_word(cell: &str) -> bool {
    !is_missing(cell) && !is_dash(cell) && !is_number(cell)
}

/// `#` and `# of rooms` are names of columns, and `#DIV/0!` is a value.
pub fn is_comment(text: &str, first_cell: &str, dialect: Dialect) -> bool {
    let (text, first_cell) = (text.trim_start(), first_cell.trim());
    let is_name = first_cell == "#" && text.trim_end() != "#" && dialect.separator != b' ';
    text.starts_with('#') && !is_name && !text.starts_with("# of ") && !is_error(first_cell)
}

pub fn split(sample: &str, dialect: Dialect) -> Vec<Line> {
    let mut records = Records::new(Box::new([Ok(sample.to_string())].into_iter()), dialect);
    let mut lines = Vec::new();
    while let Ok(Some(record)) = records.read() {
        let cells = record.cells.iter().filter(|_| !record.text.is_empty());
        lines.push(Line {
            text: record.text.to_string(),
            cells: cells.map(|cell| cell.trim().to_string()).collect(),
            is_comment: is_comment(record.text, record.cells.get(0), dialect),
        });
    }
    if !lines.iter().any(Line::is_plain) {
        lines.iter_mut().for_each(|line| line.is_comment = false);
    }
    lines
}

/// The most common number of cells, and how many rows have it.
pub fn usual_width(lines: &[Line]) -> (usize, usize) {
    let mut widths = BTreeMap::new();
    for line in lines.iter().filter(|line| line.is_plain()) {
        *widths.entry(line.cells.len()).or_default() += 1;
    }
    widths.into_iter().max_by_key(|&(_, count)| count).unwrap_or_default()
}

/// The rows of the usual width, if that is two cells or more.
fn agreeing_rows(sample: &str, dialect: Dialect) -> Vec<Row> {
    let lines = split(sample, dialect);
    let (width, _) = usual_width(&lines);
    let agrees = |line: &Line| width > 1 && line.is_plain() && line.cells.len() == width;
    lines.into_iter().filter(agrees).map(|line| line.cells).collect()
}

/// A space stands for runs of spaces, unless single ones with empty cells between fit better.
pub fn given_dialect(sample: &str, separator: u8) -> Dialect {
    let single = Dialect::of(separator);
    let count = |dialect| agreeing_rows(sample, dialect).len();
    if separator == b' ' && count(Dialect::RUNS) >= count(single) { Dialect::RUNS } else { single }
}

pub fn likeliest_dialect(sample: &str) -> Dialect {
    let tried = SEPARATORS.map(Dialect::of).map(|one| (one, agreeing_rows(sample, one)));
    let best = tried.into_iter().min_by_key(|(_, rows)| Reverse(rows.len()));
    let (rival, rows) = best.unwrap_or((Dialect::of(b','), Vec::new()));
    if are_spaces_likelier(&agreeing_rows(sample, Dialect::RUNS), &rows, rival.separator) {
        Dialect::RUNS
    } else {
        rival
    }
}

/// Spaces stand within cells too, so they separate only where that brings out numbers.
fn are_spaces_likelier(spaced: &[Row], rival: &[Row], separator: u8) -> bool {
    // The later half is clear of titles.
    let mostly = |rows: &[Row], test: &dyn Fn(&Row) -> bool| {
        let later = &rows[rows.len() / 2..];
        2 * later.iter().filter(|row| test(row)).count() > later.len()
    };
    let is_bare = |cell: &str| is_number(cell) && !cell.ends_with(',');
    if 2 * rival.len() <= spaced.len() {
        return mostly(spaced, &|row| row.iter().any(|cell| is_bare(cell)));
    }
    let are_numbers = || mostly(spaced, &|row| row.iter().all(|cell| is_bare(cell)));
    let has_several = |cell: &String| is_word(cell) && cell.split_whitespace().all(is_bare);
    let is_undivided = || mostly(rival, &|row| row.iter().any(has_several));
    match separator {
        b'\t' => spaced.len() >= rival.len() && is_undivided(),
        // The commas may be decimal marks.
        b',' => are_numbers() && (spaced.len() > rival.len() || is_undivided()),
        _ => false,
    }
}
