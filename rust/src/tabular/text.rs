//! Reads a table of text, such as CSV.

use std::borrow::Cow;

use super::cells::first_characters;
use super::header::SAMPLE_COLUMNS;
use super::layout::Layout;
use super::lines::is_comment;
use super::numbers::{evident_mark, plain_number};
use super::records::{Blocks, Open, Record, Records};
use super::units::unit;
use super::{Column, Marks, Source, TableFile, Texts};
use crate::Result;
use crate::error::{invalid, quoted, require, with_commas};

const SAMPLE_LINES: usize = 200;
/// Comments and empty lines may come to so many more.
const MOST_LINES: usize = 5000;
const CHUNK_ROWS: usize = 4096;

/// What stands below the header.
struct Body {
    open: Open,
    layout: Layout,
    has_padded_quotes: bool,
    /// The decimal mark of the columns that are read straight into numbers.
    mark: Option<char>,
    columns: Vec<Stored>,
    rows: usize,
}

/// A column as a pass fills it.
struct Stored {
    /// Numbers are set aside in chunks, since a single vector would be copied whenever it grew.
    earlier: Vec<Vec<f64>>,
    latest: Column,
}

/// How one pass over the text ended.
enum Pass {
    /// With the number of each row, and of each comment.
    Whole(Vec<Stored>, Vec<usize>, Vec<usize>),
    /// A column that began with bare numbers has something else.
    NotBare,
    /// A row has the wrong number of cells, as this message says.
    Ragged(String),
}

impl TableFile {
    /// What is not given is found from the text. The `separator` is an ASCII character.
    pub fn from_text(open: Open, separator: Option<u8>, mut marks: Marks) -> Result<Self> {
        require!(separator.is_none_or(|sign| sign.is_ascii()), "the separator must be ASCII");
        let layout = Layout::find(&sample(text_of(&open)?)?, separator)?;
        let cells = layout.first_rows.iter().flat_map(|row| row.iter().take(SAMPLE_COLUMNS));
        marks.evident = cells.filter_map(|cell| evident_mark(cell)).collect();
        marks.separator = (layout.names.len() > 1).then_some(layout.dialect.separator.into());
        let (names, above, mark) = (layout.names.clone(), layout.rows_above, marks.usual());
        let (mut notes, units) = (layout.notes.clone(), layout.units.clone());
        let mut body =
            Body { open, layout, has_padded_quotes: false, mark, columns: Vec::new(), rows: 0 };
        let (rows, comments) = body.read()?;
        let last = rows.last().copied().unwrap_or(above);
        let gaps = last - above - rows.len() - comments.partition_point(|&row| row < last);
        if gaps > 0 {
            notes.push(format!("passed over {} row(s) without data", with_commas(gaps)));
        }
        if let Some(first) = comments.first() {
            let count = with_commas(comments.len());
            notes.push(format!("passed over {count} comment(s), first in row {first}"));
        }
        let mut table = Self::new(&names, Box::new(body), rows, marks)?;
        table.notes.extend(notes);
        let named = table.header.iter().zip(&units).filter(|(name, _)| table.names.contains(name));
        let given = named.filter_map(|(name, cell)| Some((name.clone(), unit(cell)?.to_string())));
        table.units = given.collect();
        Ok(table)
    }
}

/// Without a byte order mark.
fn text_of(open: &Open) -> Result<Blocks> {
    let mut blocks = open()?;
    let first = blocks.next().map(|block| Ok(block?.trim_start_matches('\u{feff}').to_string()));
    Ok(Box::new(first.into_iter().chain(blocks)))
}

/// The first lines.
fn sample(blocks: Blocks) -> Result<String> {
    let (mut sample, mut lines, mut plain) = (String::new(), 0, 0);
    for block in blocks {
        for line in block?.split_inclusive(['\r', '\n']) {
            let ends_last_line = line == "\n" && sample.ends_with('\r');
            sample += line;
            if line.ends_with(['\r', '\n']) && !ends_last_line {
                lines += 1;
                plain += usize::from(line.trim_start().starts_with(|first| first != '#'));
            }
            if plain == SAMPLE_LINES || lines == MOST_LINES {
                return Ok(sample);
            }
        }
    }
    Ok(sample)
}

impl Body {
    /// Fills `columns`, and returns the number of each row and of each comment.
    fn read(&mut self) -> Result<(Vec<usize>, Vec<usize>)> {
        let places: Vec<usize> = (0..self.layout.names.len()).collect();
        loop {
            match self.pass(&places, |place| self.starts_bare(place))? {
                Pass::Whole(columns, rows, comments) => {
                    (self.columns, self.rows) = (columns, rows.len());
                    return Ok((rows, comments));
                }
                Pass::NotBare => self.mark = None,
                Pass::Ragged(message) if self.has_padded_quotes => {
                    return Err(invalid!("{message}"));
                }
                // Not from the start, as a quote after a space may also stand for inches.
                Pass::Ragged(_) => self.has_padded_quotes = true,
            }
        }
    }

    /// Whether a column's first rows hold only bare numbers. Kept as text, they would take several
    /// times the memory.
    fn starts_bare(&self, place: usize) -> bool {
        let Layout { first_rows, names, .. } = &self.layout;
        let rows = first_rows.iter().filter(|row| row.len() == names.len());
        let mut letters = rows.flat_map(|row| row[place].chars());
        self.mark.is_some_and(|mark| {
            letters
                .all(|letter| letter == mark || matches!(letter, '0'..='9' | '-' | '+' | 'e' | 'E'))
        })
    }

    fn pass(&self, places: &[usize], is_bare: impl Fn(usize) -> bool) -> Result<Pass> {
        let Layout { dialect, start, rows_above, ref names, .. } = self.layout;
        let separator = dialect.separator;
        let mut records = Records::new(text_of(&self.open)?, dialect);
        for _ in 0..start {
            records.read()?;
        }
        records.dialect.has_padded_quotes = self.has_padded_quotes;
        let empty_column = |&place| match is_bare(place) {
            true => Column::Numbers(Vec::new()),
            false => Column::Text(Texts::default()),
        };
        let stored = |place| Stored { earlier: Vec::new(), latest: empty_column(place) };
        let mut columns: Vec<Stored> = places.iter().map(stored).collect();
        let (mut rows, mut comments, mut row) = (Vec::new(), Vec::new(), rows_above);
        while let Some(Record { cells, text, is_unclosed }) = records.read()? {
            row += 1;
            let swallows_lines = is_unclosed && text.contains(['\r', '\n']);
            require!(!swallows_lines, "row {row} opens a quote that is never closed");
            let is_ragged = cells.iter().len() != names.len();
            if text.starts_with(['#', ' ', '\t'])
                && is_comment(text, cells.get(0), dialect)
                && (is_ragged || self.layout.comments.include(text))
            {
                comments.push(row);
                continue;
            }
            if is_ragged {
                let is_filler = |sign| sign == separator.into() || " \t\x1a\u{a0}`".contains(sign);
                if text.chars().all(is_filler) {
                    continue;
                }
                return Ok(Pass::Ragged(format!(
                    "row {row} has {} cell(s) separated by {}, but the header has {}: {}",
                    cells.iter().len(),
                    quoted(&char::from(separator).to_string()),
                    names.len(),
                    quoted(first_characters(text, 60))
                )));
            }
            if cells.iter().all(|cell| cell.trim_start().is_empty()) {
                continue;
            }
            rows.push(row);
            for (&place, column) in places.iter().zip(&mut columns) {
                if column.push(cells.get(place), self.mark).is_none() {
                    return Ok(Pass::NotBare);
                }
            }
        }
        Ok(Pass::Whole(columns, rows, comments))
    }
}

impl Stored {
    /// `None` if the column is of bare numbers and the cell is something else.
    fn push(&mut self, cell: &str, mark: Option<char>) -> Option<()> {
        match &mut self.latest {
            Column::Text(texts) => texts.push(cell),
            Column::Numbers(numbers) => {
                if numbers.len() == CHUNK_ROWS {
                    self.earlier.push(std::mem::replace(numbers, Vec::with_capacity(CHUNK_ROWS)));
                }
                numbers.push(plain_number(cell, mark)?);
            }
            Column::Other(_) => {}
        }
        Some(())
    }
}

impl Source for Body {
    fn is_text(&self, place: usize) -> bool {
        matches!(self.columns[place].latest, Column::Text(_))
    }

    fn column(&self, place: usize) -> Result<Cow<'_, Column>> {
        let Stored { earlier, latest } = &self.columns[place];
        let Column::Numbers(last) = latest else { return Ok(Cow::Borrowed(latest)) };
        let chunks: Vec<&[f64]> = earlier.iter().chain([last]).map(Vec::as_slice).collect();
        Ok(Cow::Owned(Column::Numbers(chunks.concat())))
    }

    fn texts(&self, places: &[usize]) -> Result<Vec<Texts>> {
        let columns: Vec<Column> = match places.iter().all(|&place| self.is_text(place)) {
            true => places.iter().map(|&place| self.columns[place].latest.clone()).collect(),
            false => match self.pass(places, |_| false)? {
                Pass::Whole(columns, rows, _) if rows.len() == self.rows => {
                    columns.into_iter().map(|column| column.latest).collect()
                }
                _ => return Err(invalid!("the table changed while it was being read")),
            },
        };
        let texts = |column| if let Column::Text(texts) = column { Some(texts) } else { None };
        Ok(columns.into_iter().filter_map(texts).collect())
    }
}
