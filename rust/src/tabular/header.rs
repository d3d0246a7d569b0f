//! Finds the names of the columns among the first lines of a text table.

use std::cmp::Reverse;

use super::cells::is_missing;
use super::lines::{Line, Row, SEPARATORS, is_word, split, usual_width};
use super::numbers::{DATE, is_number, plain_number};
use super::records::Dialect;
use super::units::are_units;
use crate::Result;
use crate::error::{invalid, require};

const MAX_ROWS_ABOVE: usize = 50;
pub const SAMPLE_COLUMNS: usize = 100;

pub enum Header {
    /// The index of its line, and the names.
    Names(usize, Row),
    /// The index of the first line of data.
    Absent(usize),
}

/// The first lines, and what their columns hold.
pub struct FirstLines<'a> {
    lines: &'a [Line],
    dialect: Dialect,
    width: usize,
    /// For the first columns, whether each is mostly of numbers.
    pub are_numbers: Vec<bool>,
}

impl<'a> FirstLines<'a> {
    pub fn new(all: &'a [Line], dialect: Dialect) -> Self {
        let mut plain = (0..all.len()).filter(|&index| all[index].is_plain());
        let lines = &all[..plain.nth(MAX_ROWS_ABOVE + 1).unwrap_or(all.len())];
        let (width, _) = usual_width(lines);
        let rows = all.iter().filter(|line| line.is_plain() && line.cells.len() == width);
        let rows: Vec<_> = rows.filter(|line| line.has_number()).collect();
        let is_of_numbers = |place: usize| {
            let count = |test: fn(&str) -> bool| {
                rows.iter().filter(|line| test(&line.cells[place])).count()
            };
            count(is_number) >= count(is_word).max(1)
        };
        let are_numbers = (0..width.min(SAMPLE_COLUMNS)).map(is_of_numbers).collect();
        Self { lines, dialect, width, are_numbers }
    }

    pub fn header(&self) -> Result<Header> {
        let lines = self.lines;
        let at = |index: usize| Ok(Header::Names(index, lines[index].cells.clone()));
        let best = self.wordiest();
        let Some(first) = lines.iter().position(|line| self.is_like_data(line)) else {
            return at(best);
        };
        let has_words = merit(&lines[best].cells).0 > 0;
        if self.dialect.merges_spaces {
            // Any title of a few words is as wide as the table.
            if let Some(header) = self.nearest(first, false) {
                return Ok(header);
            }
        } else if has_words && !lines[best].has_number() {
            return at(best);
        }
        if best < first && has_words && !self.dialect.merges_spaces {
            return at(best);
        }
        let above = lines[..first].iter().rposition(|line| !line.is_comment);
        let above = above.filter(|&index| !lines[index].is_empty());
        match above {
            Some(index) if lines[index].cells.len() == self.width => at(index),
            Some(index) if self.dialect.merges_spaces => Err(invalid!(
                "row {} has {} name(s) for {} columns; put names that have spaces in quotes",
                index + 1,
                lines[index].cells.len(),
                self.width
            )),
            Some(_) => {
                require!(
                    has_words,
                    "found no row of column names; add one, or give --sep if the separator was misread"
                );
                at(best)
            }
            None => match self.nearest(first, true) {
                Some(header) => Ok(header),
                None if self.is_numbered_header(first) => at(first),
                None => Ok(Header::Absent(first)),
            },
        }
    }

    /// The row with the most words: titles have fewer cells, and data has numbers.
    fn wordiest(&self) -> usize {
        let (lines, width) = (self.lines, self.width);
        let is_about_as_wide = |&index: &usize| match lines[index].cells.len() {
            _ if !lines[index].is_plain() => false,
            cells if cells >= width => cells <= width + 1,
            cells => cells > 1 && cells + 1 == width,
        };
        let merit = |index: usize| merit(&lines[index].cells);
        let candidates = (0..lines.len()).filter(is_about_as_wide);
        let best = candidates.min_by_key(|&index| Reverse(merit(index))).unwrap_or(0);
        // Notes as wide as the table, with an empty row below them.
        (best + 1..lines.len())
            .take_while(|&index| !lines[index].has_number())
            .filter(|&index| lines[index].is_plain() && lines[index - 1].is_empty())
            .find(|&index| merit(index) == merit(best))
            .unwrap_or(best)
    }

    /// Whether it has numbers, and no word where the other rows have numbers.
    fn is_like_data(&self, line: &Line) -> bool {
        let mut cells = line.cells.iter().zip(&self.are_numbers);
        line.is_plain()
            && line.cells.len() == self.width
            && line.has_number()
            && cells.all(|(cell, &is_of_numbers)| !(is_of_numbers && is_word(cell)))
    }

    /// Whether a first row that has numbers is a header all the same, as `0,1,2` from pandas is,
    /// or `country,2019,2020`.
    fn is_numbered_header(&self, index: usize) -> bool {
        let cells = &self.lines[index].cells;
        let mut words = cells.iter().enumerate().filter(|(_, cell)| is_word(cell)).peekable();
        if words.peek().is_none() {
            let named = &cells[usize::from(cells[0].is_empty())..];
            return !self.dialect.merges_spaces
                && named.iter().cloned().eq((0..named.len()).map(|place| place.to_string()));
        }
        let is_value = |(place, word): (usize, &String)| {
            let mut below = self.lines[index + 1..].iter();
            DATE.is_match(word) || below.any(|line| line.cells.get(place) == Some(word))
        };
        let number = |(place, cell): (usize, &String)| Some((place, value_of(cell)?));
        let (places, numbers): (Vec<_>, Vec<_>) =
            cells.iter().enumerate().filter_map(number).unzip();
        let steps: Vec<f64> = numbers.windows(2).map(|pair| pair[1] - pair[0]).collect();
        let are_in_order = steps.iter().all(|step| step * steps[0] > 0.0);
        let are_even =
            steps.len() > 1 && steps.iter().all(|step| (step / steps[0] - 1.0).abs() < 1e-6);
        let are_years = numbers.iter().all(|x| x.fract() == 0.0 && (1800.0..2200.0).contains(x));
        let is_outlying = |(&place, &number): (&usize, &f64)| {
            let below = self.lines[index + 1..].iter();
            let values = below.filter_map(|line| value_of(line.cells.get(place)?));
            let least = values.clone().fold(f64::INFINITY, f64::min);
            let most = values.fold(f64::NEG_INFINITY, f64::max);
            !(2.0 * least - most..=2.0 * most - least).contains(&number)
        };
        !words.any(is_value)
            && (are_years
                || are_in_order && (are_even || places.iter().zip(&numbers).all(is_outlying)))
    }

    /// The last line above `end` that has a name for each column, among the comments or the others.
    fn nearest(&self, end: usize, is_comment: bool) -> Option<Header> {
        let indices = (0..end).rev().filter(|&index| self.lines[index].is_comment == is_comment);
        let mut found = indices.filter_map(|index| Some((index, self.names_in(index)?)));
        let (last, names) = found.find(|(_, names)| !(is_comment && is_sentence(names)))?;
        Some(match found.next() {
            Some((index, above))
                if index + 1 == last
                    && are_units(&names, &self.are_numbers)
                    && !is_sentence(&above) =>
            {
                Header::Names(index, above)
            }
            _ => Header::Names(last, names),
        })
    }

    /// A line's words, split so that each column has one. `numpy.savetxt` writes its header as it
    /// is given, whatever separates the numbers.
    pub fn names_in(&self, index: usize) -> Option<Row> {
        let line = &self.lines[index];
        let text = line.text.trim_start_matches(' ');
        let text = if line.is_comment { text.trim_start_matches('#') } else { text };
        let text = text.trim_start_matches(' ');
        let cells = |dialect| split(text, dialect).pop().map(|line| line.cells).unwrap_or_default();
        let apart = text.split('\t').flat_map(|part| part.split("  ")).map(str::trim);
        let mut ways = SEPARATORS.map(Dialect::of).map(cells).to_vec();
        ways.retain(|cells| cells.len() > 1);
        ways.extend([
            cells(self.dialect),
            with_brackets_joined(cells(Dialect::RUNS)),
            apart.filter(|part| !part.is_empty()).map(String::from).collect(),
        ]);
        // R and pandas print no name above the rows' labels.
        if self.dialect.merges_spaces && !line.is_comment && self.has_row_labels(index) {
            ways.push([vec![String::new()], cells(self.dialect)].concat());
        }
        ways.into_iter().find(|cells| {
            cells.len() == self.width
                && cells.iter().all(|cell| cell == "1" || !is_number(cell))
                && cells.iter().any(|cell| cell.contains(char::is_alphabetic))
                && !self.is_like_data(line)
        })
    }

    fn has_row_labels(&self, header: usize) -> bool {
        let below = || self.lines[header + 1..].iter().filter(|line| line.is_plain());
        let labels = || below().map(|line| line.cells[0].clone());
        below().all(|line| line.text.starts_with('"'))
            || (self.lines[header].text.starts_with(' ')
                && labels().eq((0..below().count()).map(|row| row.to_string())))
    }
}

/// How many words a row has, and how many cells with a value.
fn merit(row: &Row) -> (usize, usize) {
    let filled: Vec<&String> = row.iter().filter(|cell| !is_missing(cell)).collect();
    if filled.first().is_some_and(|cell| cell.starts_with("```") || cell.starts_with("sep=")) {
        return (0, 0);
    }
    let has_nameless_index = row.first().is_some_and(String::is_empty);
    let words = filled.iter().filter(|cell| is_word(cell)).count();
    (words, filled.len() + usize::from(has_nameless_index))
}

fn value_of(cell: &str) -> Option<f64> {
    plain_number(&cell.replace(',', "."), Some('.')).filter(|number| !number.is_nan())
}

/// Such as "Made by hand".
fn is_sentence(words: &Row) -> bool {
    let is_small = |word: &str| word.len() > 1 && word.chars().all(char::is_lowercase);
    words.len() > 1
        && words[0].strip_prefix(char::is_uppercase).is_some_and(is_small)
        && words[1..].iter().all(|word| is_small(word.trim_end_matches(['.', ':'])))
}

/// `time (s)` is one name.
fn with_brackets_joined(words: Row) -> Row {
    let mut names = Row::new();
    for word in words {
        match names.last_mut() {
            Some(name) if word.starts_with(['(', '[']) && !name.ends_with([')', ']']) => {
                *name += &format!(" {word}");
            }
            _ => names.push(word),
        }
    }
    names
}
