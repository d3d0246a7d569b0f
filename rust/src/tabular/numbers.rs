//! Reads a column as numbers, whatever its decimal mark and its groups of digits.

use std::collections::BTreeSet;

use lexical_parse_float::format::STANDARD;
use lexical_parse_float::{FromLexicalWithOptions, Options};

use super::cells::{cleaned, is_dash, truth};
use super::{Column, Pattern, TableFile, Texts, whole_match};
use crate::Result;
use crate::error::quoted;

const NO_VALUES: &str = "no values";
const SPACES: &str = " '’\u{a0}\u{2009}\u{202f}";
static WITH_POINT: Pattern = whole_match!("{}", number_pattern('.', ','));
static WITH_COMMA: Pattern = whole_match!("{}", number_pattern(',', '.'));
/// Such a number is a fraction to some people and over a thousand to others.
static AMBIGUOUS: Pattern = whole_match!("{}", "[-+−]?[1-9][0-9]{0,2}[.,][0-9]{3}");
/// Beside a number with a comma, or the likes of 950, a point may well group thousands.
static HINT_AT_THOUSANDS: Pattern = whole_match!("{}", ".*,.*|-?[0-9]{3}");
pub static DATE: Pattern = whole_match!(
    "{}|{}|{}|{}",
    r"[0-9]{1,4}[-/.][0-9A-Za-z]{1,3}[-/.][0-9]{1,4}(?:[ T].*)?",
    r".*[0-9]:[0-9]{2}.*",
    r"(?:[0-9]{1,2} )?[A-Z][a-z]{2,8}\.? (?:[0-9]{1,2},? )?[0-9]{4}",
    r"[12][0-9]{3}-[01][0-9]|P(?:[0-9]+D)?T[0-9.HMS]+"
);
/// A number with a unit, a currency sign or an accountant's brackets.
pub static WITH_UNIT: Pattern = whole_match!(
    "{before}[-+−]?[0-9](?:[0-9.,{SPACES}]*[0-9])?{after}",
    before = "[-+−(<>~]*(?:[$€£¥] ?|[A-Z]{3} )?",
    after = "(?:[.,]?[)%$€£¥°℃-]|[\\s°][^0-9 ]{1,6}|[a-zµ]{1,3})?"
);

/// A number whose digits may be in groups, with `other` or a space between them.
fn number_pattern(mark: char, other: char) -> String {
    let group = format!("[{other}{SPACES}]");
    let whole = format!("(?:[0-9]+|[1-9][0-9]{{0,2}}(?:{group}[0-9]{{2,3}})*{group}[0-9]{{3}})");
    let digits = format!("(?:{whole}(?:[{mark}][0-9]*)?|[{mark}][0-9]+)");
    // Fortran writes D for E. With neither a mark nor a sign, as in 3D6, it is more likely a code.
    let fortran = format!("[0-9]*[{mark}][0-9]+[dD][0-9]+|{digits}[dD][-+][0-9]+");
    format!("[-+−]?(?:{digits}(?:[eE][-+]?[0-9]+)?|{fortran}|(?i:inf|infinity))")
}

pub fn is_number(cell: &str) -> bool {
    WITH_POINT.is_match(cell) || WITH_COMMA.is_match(cell)
}

/// The decimal mark, if the cell is a number with only one of the two.
pub fn evident_mark(cell: &str) -> Option<char> {
    match (WITH_POINT.is_match(cell), WITH_COMMA.is_match(cell)) {
        (true, false) => Some('.'),
        (false, true) => Some(','),
        _ => None,
    }
}

/// A bare number, or NaN for a missing one. This is the quick, usual case.
#[inline]
pub fn plain_number(cell: &str, mark: Option<char>) -> Option<f64> {
    short_number(cell, mark)
        .or_else(|| bare_number(cell, mark))
        .or_else(|| padded_number(cell, mark))
}

/// Most measurements have a few digits and no exponent. Both sides of the division are then exact,
/// so it rounds as a full parser does.
#[inline]
fn short_number(cell: &str, mark: Option<char>) -> Option<f64> {
    const POWERS: [f64; 8] = [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7];
    let (sign, text) = cell.strip_prefix('-').map_or((1.0, cell), |rest| (-1.0, rest));
    if text.len() > POWERS.len() || !text.as_bytes().first()?.is_ascii_digit() {
        return None;
    }
    let (mut digits, mut decimals) = (0, None);
    for (place, byte) in text.bytes().enumerate() {
        if byte.is_ascii_digit() {
            digits = 10 * digits + u32::from(byte - b'0');
        } else if Some(byte.into()) != mark || decimals.replace(text.len() - 1 - place).is_some() {
            return None;
        }
    }
    Some(sign * f64::from(digits) / POWERS[decimals.unwrap_or(0)])
}

#[cold]
fn padded_number(cell: &str, mark: Option<char>) -> Option<f64> {
    present(cell).map_or(Some(f64::NAN), |cell| bare_number(cell, mark))
}

fn present(cell: &str) -> Option<&str> {
    cleaned(cell).filter(|cell| !is_dash(cell))
}

#[inline]
fn bare_number(cell: &str, mark: Option<char>) -> Option<f64> {
    const COMMA: Options = Options::builder().decimal_point(b',').build_strict();
    match mark {
        Some(',') => f64::from_lexical_with_options::<STANDARD>(cell.as_bytes(), &COMMA).ok(),
        None if cell.contains('.') => None,
        _ => cell.parse().ok(),
    }
}

fn grouped_number(cell: &str, mark: char) -> Option<f64> {
    let plain = cell.chars().filter_map(|letter| match letter {
        '.' | ',' => (letter == mark).then_some('.'),
        '−' => Some('-'),
        'd' | 'D' => Some('e'),
        _ => (letter.is_ascii_digit() || !SPACES.contains(letter)).then_some(letter),
    });
    let pattern = if mark == '.' { &WITH_POINT } else { &WITH_COMMA };
    pattern.is_match(cell).then(|| plain.collect::<String>().parse().ok())?
}

/// What is known of a table's decimal mark, which is a point or a comma.
#[derive(Clone, Debug, Default)]
pub struct Marks {
    pub given: Option<char>,
    /// Those that the first rows give away.
    pub evident: BTreeSet<char>,
    /// `None` for a single column.
    pub separator: Option<char>,
    /// The [notation](TableFile::notation) of the table that a model was fitted to.
    pub fitted: Option<(char, Option<char>)>,
}

impl Marks {
    /// The mark of a column that does not show its own.
    pub(super) fn settled(&self) -> Option<char> {
        let evident = self.evident.first().copied().filter(|_| self.evident.len() == 1);
        let is_alike =
            |&(_, separator): &_| self.separator.is_none() || self.separator == separator;
        self.given.or(evident).or(self.fitted.filter(is_alike).map(|(mark, _)| mark))
    }

    fn hints_at_commas(&self) -> bool {
        self.separator == Some(';') || matches!(self.fitted, Some((',', _)))
    }

    /// The mark of a column of bare numbers, or `None` if its cells must be looked at.
    pub(super) fn usual(&self) -> Option<char> {
        self.settled().or((self.separator == Some(',') && !self.hints_at_commas()).then_some('.'))
    }
}

/// A column has no numbers at all.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("column {} holds {kind}, not numbers", quoted(.name))]
pub struct NotNumbers {
    pub name: String,
    /// What it has, such as "text" or "dates".
    pub kind: String,
}

impl NotNumbers {
    pub fn is_empty(&self) -> bool {
        self.kind == NO_VALUES
    }
}

/// The numbers, or what a column has instead.
type Reading = std::result::Result<Vec<f64>, String>;

impl TableFile {
    /// The column's finite numbers, with NaN where a value is missing. It fails on a column that
    /// has other cells among its numbers.
    pub fn numbers(&mut self, name: &str) -> Result<std::result::Result<Vec<f64>, NotNumbers>> {
        let reading = match self.source.column(self.place(name)?)?.into_owned() {
            Column::Numbers(numbers) => Ok(numbers),
            Column::Text(texts) => self.read_numbers(name, &texts)?,
            Column::Other(kind) => Err(kind),
        };
        let not_numbers = |kind| Ok(Err(NotNumbers { name: name.to_string(), kind }));
        match reading {
            Err(kind) => not_numbers(kind),
            Ok(numbers) if numbers.iter().all(|x| x.is_nan()) => not_numbers(NO_VALUES.into()),
            Ok(numbers) => match numbers.iter().position(|x| x.is_infinite()) {
                Some(index) => Err(self.bad_cell(name, index, "is not a finite number")),
                None => Ok(Ok(numbers)),
            },
        }
    }

    fn read_numbers(&mut self, name: &str, texts: &Texts) -> Result<Reading> {
        let usual = self.marks.usual();
        if let Some(numbers) = texts.iter().map(|cell| plain_number(cell, usual)).collect() {
            return Ok(Ok(numbers));
        }
        let cells: Vec<Option<&str>> = texts.iter().map(present).collect();
        if !cells.iter().flatten().any(|cell| is_number(cell)) {
            return self.read_words(name, &cells);
        }
        let (mark, is_borrowed) = self.decimal_mark(name, &cells)?;
        let read = |(index, cell): (usize, &Option<&str>)| {
            let Some(cell) = cell else { return Ok(f64::NAN) };
            grouped_number(cell, mark).ok_or_else(|| {
                let why = match is_number(cell) {
                    true => &format!("is not a number with the decimal mark '{mark}'"),
                    false => "is not a number",
                };
                self.bad_cell(name, index, why)
            })
        };
        let numbers = cells.iter().enumerate().map(read).collect::<Result<Vec<_>>>()?;
        if is_borrowed && let Some((index, cell)) = first_match(&cells, &AMBIGUOUS) {
            let (name, number) = (quoted(name), numbers[index]);
            self.notes.push(format!("read {cell} in column {name} as {number:?}"));
        }
        Ok(Ok(numbers))
    }

    /// The column's own evidence comes first, then the other columns', then the model's. The flag
    /// says whether the mark is from those others.
    fn decimal_mark(&mut self, name: &str, cells: &[Option<&str>]) -> Result<(char, bool)> {
        if let Some(mark) = self.marks.given {
            return Ok((mark, false));
        }
        let evidence: Vec<char> = cells.iter().filter_map(|&cell| evident_mark(cell?)).collect();
        if !evidence.is_empty() {
            let commas = evidence.iter().filter(|&&mark| mark == ',').count();
            let mark = if 2 * commas > evidence.len() { ',' } else { '.' };
            self.shown.insert(mark);
            return Ok((mark, false));
        }
        if let Some(mark) = self.marks.settled() {
            return Ok((mark, true));
        }
        if let Some((index, _)) = first_match(cells, &AMBIGUOUS)
            && (self.marks.hints_at_commas() || first_match(cells, &HINT_AT_THOUSANDS).is_some())
        {
            let why =
                r#"could be a fraction or over a thousand; give --decimal "," or --decimal ".""#;
            return Err(self.bad_cell(name, index, why));
        }
        Ok(('.', false))
    }

    /// For a column in which no cell is a number.
    fn read_words(&self, name: &str, cells: &[Option<&str>]) -> Result<Reading> {
        let value = |cell: &Option<&str>| cell.map_or(Some(f64::NAN), |c| truth(c).map(f64::from));
        if let Some(truths) = cells.iter().map(value).collect() {
            return Ok(Ok(truths));
        }
        let words = cells.iter().flatten();
        let are_mostly = |pattern: &Pattern| {
            2 * words.clone().filter(|word| pattern.is_match(word)).count() > words.clone().count()
        };
        if are_mostly(&DATE) {
            return Ok(Err("dates".into()));
        }
        if are_mostly(&WITH_UNIT) {
            let why = "is not a plain number; remove the signs or units, or --ignore the column";
            return Err(self.bad_cell(name, cells.iter().take_while(|c| c.is_none()).count(), why));
        }
        Ok(Err("text".into()))
    }
}

fn first_match<'a>(cells: &[Option<&'a str>], pattern: &Pattern) -> Option<(usize, &'a str)> {
    let mut present = cells.iter().enumerate().filter_map(|(index, &cell)| Some((index, cell?)));
    present.find(|(_, cell)| pattern.is_match(cell))
}
