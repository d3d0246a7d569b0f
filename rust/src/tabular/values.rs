//! Decides what a column holds: numbers, truth values, times or categories.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use super::cells::{cleaned, is_dash, is_error, tidy, trimmed, truth};
use super::numbers::{DATE, WITH_UNIT, is_number};
use super::{Column, NotNumbers, TableFile, Texts};
use crate::Result;
use crate::error::quoted;

/// Fewer words among numbers than this, or than one in `STRAY_ODDS`, are mistakes.
const FEWEST_WORDS: usize = 3;
const STRAY_ODDS: usize = 5;
/// The likes of "36 months" are categories if there are so few, and each has so many rows.
const MOST_AMOUNTS: usize = 12;
const ROWS_PER_AMOUNT: usize = 5;

/// A column's distinct cells, in order of appearance.
#[derive(Clone, Debug, Default)]
pub struct Levels {
    pub words: Vec<String>,
    /// For each row the index of its word, or `None` where the value is missing.
    pub codes: Vec<Option<u32>>,
}

#[derive(Clone, Debug)]
pub enum Values {
    /// NaN where a value is missing, which may be everywhere.
    Numbers(Vec<f64>),
    /// 1, 0 or NaN.
    Truths(Vec<f64>),
    /// What looks like dates, times of day or durations.
    Times(Levels),
    Categories(Levels),
}

impl TableFile {
    /// The column as what most of its cells are. It fails on stray text among numbers.
    pub fn values(&mut self, name: &str) -> Result<std::result::Result<Values, NotNumbers>> {
        let kind = match &*self.source.column(self.place(name)?)? {
            Column::Text(texts) => Kind::of(texts),
            Column::Numbers(_) | Column::Other(_) => Kind::Numbers,
        };
        Ok(Ok(match kind {
            Kind::Times => Values::Times(Levels::of(&self.texts(&[name])?[0], is_dash)),
            Kind::Words => Values::Categories(self.categories(name)?),
            Kind::Mixed => {
                let shown = quoted(name);
                self.notes.push(format!("took column {shown} for text, although it has numbers"));
                Values::Categories(self.categories(name)?)
            }
            Kind::Numbers | Kind::Truths => match self.numbers(name)? {
                Ok(numbers) if kind == Kind::Truths => Values::Truths(numbers),
                Ok(numbers) => Values::Numbers(numbers),
                Err(other) if other.is_empty() => Values::Numbers(vec![f64::NAN; self.rows.len()]),
                Err(other) => return Ok(Err(other)),
            },
        }))
    }

    /// The column as words, whatever it holds. A dash is one, as it may be the opposite of a plus.
    pub fn categories(&mut self, name: &str) -> Result<Levels> {
        let texts = self.texts(&[name])?.remove(0);
        let levels = Levels::of(&texts, |_| false);
        let gaps = texts.iter().zip(&levels.codes).filter(|(_, code)| code.is_none());
        // NA may be North America.
        if let Some(word) = gaps.map(|(cell, _)| trimmed(cell)).find(|cell| !cell.is_empty()) {
            let (word, name) = (quoted(word), quoted(name));
            self.notes.push(format!("took {word} in column {name} for a missing value"));
        }
        Ok(levels)
    }
}

impl Levels {
    fn of(texts: &Texts, is_gap: fn(&str) -> bool) -> Self {
        let (mut known, mut words) = (FxHashMap::<Cow<str>, u32>::default(), Vec::new());
        let code_of = |cell| {
            let cell = cleaned(cell).filter(|cell| !is_gap(cell))?;
            if let Some(&code) = known.get(cell) {
                return Some(code);
            }
            let word = tidy(cell);
            let key = if word == cell { cell.into() } else { word.clone().into() };
            Some(*known.entry(key).or_insert_with(|| {
                words.push(word);
                words.len() as u32 - 1
            }))
        };
        Self { codes: texts.iter().map(code_of).collect(), words }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Numbers,
    Truths,
    Times,
    Words,
    /// Words, with numbers or amounts among them.
    Mixed,
}

/// How many cells are of some sort, and how many of those differ.
#[derive(Clone, Copy, Default)]
struct Tally {
    cells: usize,
    distinct: usize,
}

impl Kind {
    fn of(texts: &Texts) -> Self {
        let present = || texts.iter().filter_map(cleaned).filter(|cell| !is_dash(cell));
        if present().all(|cell| cell.parse::<f64>().is_ok() || is_number(cell)) {
            return Self::Numbers;
        }
        if present().all(|cell| truth(cell).is_some()) {
            return Self::Truths;
        }
        if present().all(|cell| DATE.is_match(cell)) {
            return Self::Times;
        }
        let mut counts = FxHashMap::<&str, usize>::default();
        present().for_each(|cell| *counts.entry(cell).or_default() += 1);
        let [mut all, mut numbers, mut dates, mut amounts, mut words] = [Tally::default(); 5];
        for (cell, count) in counts {
            let sort = match cell {
                _ if is_number(cell) || is_error(cell) => &mut numbers,
                _ if DATE.is_match(cell) => &mut dates,
                _ if WITH_UNIT.is_match(cell) => &mut amounts,
                _ => &mut words,
            };
            for tally in [sort, &mut all] {
                *tally = Tally { cells: tally.cells + count, distinct: tally.distinct + 1 };
            }
        }
        let are_words_many = (words.cells >= FEWEST_WORDS || 2 * words.cells > all.cells)
            && STRAY_ODDS * words.cells >= all.cells
            && STRAY_ODDS * words.distinct >= all.distinct;
        let are_amounts_few = numbers.cells == 0
            && all.distinct <= MOST_AMOUNTS
            && all.cells >= ROWS_PER_AMOUNT * all.distinct;
        if 2 * dates.cells > all.cells {
            Self::Times
        } else if numbers.cells == 0 && 2 * amounts.cells <= all.cells {
            Self::Words
        } else if are_words_many || are_amounts_few {
            Self::Mixed
        } else {
            Self::Numbers
        }
    }
}
