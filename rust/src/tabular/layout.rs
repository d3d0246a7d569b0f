//! Finds the separator and the header from the first lines of a text table.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::cells::is_missing;
use super::numbers::is_number;
use super::records::{Dialect, Records};
use super::{Pattern, whole_match};
use crate::Result;
use crate::error::require;

/// In a tie the earlier wins, as the later are more often part of a cell.
const SEPARATORS: [u8; 4] = *b"\t;|,";
const MAX_ROWS_ABOVE: usize = 50;
static DECLARATION: Pattern = whole_match!(r#""?sep=([[:ascii:]])"?\s*"#);

type Row = Vec<String>;

pub struct Layout {
    pub separator: u8,
    pub names: Row,
    /// How many records come before the header.
    pub header: usize,
    /// How many of those a spreadsheet shows, which hides a line `sep=;`.
    pub rows_above: usize,
    /// The cells below the header.
    pub first_rows: Vec<Row>,
}

impl Layout {
    pub fn find(sample: &str, separator: Option<u8>) -> Result<Self> {
        require!(!sample.trim().is_empty(), "the file is empty");
        let first_line = sample.split(['\r', '\n']).next().unwrap_or_default();
        let declared = DECLARATION.captures(first_line).map(|found| found[1].as_bytes()[0]);
        let separator = separator.or(declared).unwrap_or_else(|| likeliest_separator(sample));
        let rows = split(sample, separator);
        let header = header(&rows[..rows.len().min(MAX_ROWS_ABOVE + 1)])?;
        let (mut names, first_rows) = (rows[header].clone(), rows[header + 1..].to_vec());
        let has_nul = names.iter().any(|name| name.contains('\0'));
        require!(!has_nul, "a column's name has a NUL in it; is --encoding right?");
        // Only the header, or only the rows below it, may end with a separator.
        let (width, _) = usual_width(&first_rows);
        let mut beyond =
            rows[header..].iter().flat_map(|row| row.iter().skip(width.min(names.len())));
        if width > 0 && beyond.all(String::is_empty) {
            names.resize(width, String::new());
        }
        let rows_above = header.saturating_sub(declared.is_some().into());
        Ok(Self { separator, names, header, rows_above, first_rows })
    }
}

fn split(sample: &str, separator: u8) -> Vec<Row> {
    let blocks = Box::new([Ok(sample.to_string())].into_iter());
    let mut records = Records::new(blocks, Dialect { separator, has_padded_quotes: true });
    let mut rows = Vec::new();
    while let Ok(Some(record)) = records.read() {
        let cells = record.cells.iter().filter(|_| !record.text.is_empty());
        rows.push(cells.map(|cell| cell.trim().to_string()).collect());
    }
    rows
}

fn is_empty(row: &Row) -> bool {
    row.iter().all(String::is_empty)
}

/// The most common number of cells, and how many rows have it.
fn usual_width(rows: &[Row]) -> (usize, usize) {
    let mut widths = BTreeMap::new();
    for row in rows.iter().filter(|row| !is_empty(row)) {
        *widths.entry(row.len()).or_default() += 1;
    }
    widths.into_iter().max_by_key(|&(_, count)| count).unwrap_or_default()
}

fn likeliest_separator(sample: &str) -> u8 {
    let agreeing_rows = |&separator: &u8| match usual_width(&split(sample, separator)) {
        (2.., rows) => Reverse(rows),
        _ => Reverse(0),
    };
    SEPARATORS.into_iter().min_by_key(agreeing_rows).unwrap_or(b',')
}

/// How many words a row has, and how many cells with a value.
fn merit(row: &Row) -> (usize, usize) {
    let filled: Vec<&String> = row.iter().filter(|cell| !is_missing(cell)).collect();
    if filled.first().is_some_and(|cell| cell.starts_with("```") || cell.starts_with("sep=")) {
        return (0, 0);
    }
    let has_nameless_index = row.first().is_some_and(String::is_empty);
    let words = filled.iter().filter(|cell| !is_number(cell)).count();
    (words, filled.len() + usize::from(has_nameless_index))
}

/// The row with the most words: titles have fewer cells, and data has numbers.
fn header(rows: &[Row]) -> Result<usize> {
    let (width, _) = usual_width(rows);
    let is_about_as_wide = |&index: &usize| match rows[index].len() {
        cells if cells >= width => width > 0 && cells <= width + 1,
        cells => cells > 1 && cells + 1 == width,
    };
    let rank = |&index: &usize| (Reverse(merit(&rows[index])), rows[index][0].starts_with("# "));
    let best = (0..rows.len()).filter(is_about_as_wide).min_by_key(rank).unwrap_or(0);
    let best_merit = merit(&rows[best]);
    // Notes as wide as the table, with an empty row below them.
    let below_notes = (best + 1..rows.len())
        .take_while(|&index| !rows[index].iter().any(|cell| is_number(cell)))
        .find(|&index| merit(&rows[index]) == best_merit && is_empty(&rows[index - 1]));
    let is_numbered = rows[0].iter().cloned().eq((0..width).map(|place| place.to_string()));
    require!(
        below_notes.is_some() || best_merit.0 > 0 || is_numbered,
        "found no row of column names; add one, or give --sep if the separator was misread"
    );
    Ok(below_notes.unwrap_or(best))
}
