//! Splits text into rows and cells.
//!
//! Unlike the `csv` crate, it keeps empty lines, by which rows are numbered, and can take a quote
//! that follows a space.

use memchr::{memchr, memchr2, memchr3};

use crate::Result;

/// A file's text, a piece at a time.
pub type Blocks = Box<dyn Iterator<Item = Result<String>>>;
/// Starts at the top of a file, and gives the same text at every call.
pub type Open = Box<dyn Fn() -> Result<Blocks> + Send + Sync>;

#[derive(Clone, Copy)]
pub struct Dialect {
    /// An ASCII character.
    pub separator: u8,
    /// Whether a quote opens a cell even after spaces, as in `1, "x, y"`.
    pub has_padded_quotes: bool,
    /// Whether any run of spaces and tabs is one separator.
    pub merges_spaces: bool,
}

/// The cells of one record, without their quotes.
#[derive(Default)]
pub struct Cells {
    /// The separators stay in, so that a run of cells is copied at once.
    joined: String,
    ends: Vec<usize>,
}

impl Cells {
    #[inline]
    pub fn get(&self, index: usize) -> &str {
        let start = index.checked_sub(1).map_or(0, |before| self.ends[before] + 1);
        &self.joined[start..self.ends[index]]
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &str> {
        (0..self.ends.len()).map(|index| self.get(index))
    }

    /// Adds text in which each `separator` ends a cell. Cells are short, so looking at eight bytes
    /// at a time is quicker than a call of `memchr` for each.
    fn extend(&mut self, text: &str, separator: u8) {
        const LOW_BITS: u64 = u64::from_le_bytes([0x7f; 8]);
        let mut start = self.joined.len();
        self.joined.push_str(text);
        let (words, rest) = text.as_bytes().as_chunks::<8>();
        for &word in words {
            let differences = u64::from_le_bytes(word) ^ u64::from_le_bytes([separator; 8]);
            // The top bit of each byte that is zero.
            let mut found = !(((differences & LOW_BITS) + LOW_BITS) | differences | LOW_BITS);
            while found != 0 {
                self.ends.push(start + found.trailing_zeros() as usize / 8);
                found &= found - 1;
            }
            start += 8;
        }
        self.ends.extend((0..rest.len()).filter(|&at| rest[at] == separator).map(|at| start + at));
    }

    /// Fills the cells from a line that has runs of spaces between them, and perhaps a comment after.
    fn extend_spaced(&mut self, line: &str) {
        let mut rest = line.trim_ascii_start();
        loop {
            if let Some(quoted) = rest.strip_prefix('"') {
                rest = self.extend_quoted(quoted).unwrap_or_default();
            }
            let end = memchr2(b' ', b'\t', rest.as_bytes()).unwrap_or(rest.len());
            self.joined.push_str(&rest[..end]);
            self.ends.push(self.joined.len());
            self.joined.push(' ');
            rest = rest[end..].trim_ascii_start();
            if rest.is_empty() || rest.starts_with("# ") {
                return;
            }
        }
    }

    /// Adds what follows an opening quote. Returns the text after the closing one, if there is one.
    fn extend_quoted<'a>(&mut self, mut text: &'a str) -> Option<&'a str> {
        while let Some(quote) = memchr(b'"', text.as_bytes()) {
            self.joined.push_str(&text[..quote]);
            let after = &text[quote + 1..];
            let Some(after_doubled) = after.strip_prefix('"') else { return Some(after) };
            self.joined.push('"');
            text = after_doubled;
        }
        self.joined.push_str(text);
        None
    }
}

pub struct Record<'a> {
    pub cells: &'a Cells,
    /// As it stands in the file, without its line end.
    pub text: &'a str,
    /// Whether the file ends within quotes.
    pub is_unclosed: bool,
}

pub struct Records {
    blocks: Blocks,
    pub dialect: Dialect,
    buffer: String,
    /// Of the next record in `buffer`.
    start: usize,
    is_exhausted: bool,
    cells: Cells,
}

impl Records {
    pub fn new(blocks: Blocks, dialect: Dialect) -> Self {
        let (buffer, cells) = Default::default();
        Self { blocks, dialect, buffer, start: 0, is_exhausted: false, cells }
    }

    pub fn read(&mut self) -> Result<Option<Record<'_>>> {
        let (end, is_unclosed) = loop {
            let (rest, is_unclosed) =
                self.dialect.split(&self.buffer[self.start..], &mut self.cells);
            // The end of a line may be two characters.
            if rest.len() > 1 || self.is_exhausted {
                break (self.buffer.len() - rest.len(), is_unclosed);
            }
            self.refill()?;
        };
        let (text, rest) = (&self.buffer[self.start..end], &self.buffer[end..]);
        self.start = end + if rest.starts_with("\r\n") { 2 } else { rest.len().min(1) };
        let record = Record { cells: &self.cells, text, is_unclosed };
        Ok((text.len() + rest.len() > 0).then_some(record))
    }

    /// At least doubles the unread text, so that a very long record is split only a few times.
    fn refill(&mut self) -> Result<()> {
        self.buffer.drain(..std::mem::take(&mut self.start));
        let unread = self.buffer.len();
        while !self.is_exhausted && self.buffer.len() <= 2 * unread {
            match self.blocks.next() {
                Some(block) => self.buffer += &block?,
                None => self.is_exhausted = true,
            }
        }
        Ok(())
    }
}

impl Dialect {
    pub const RUNS: Self = Self { merges_spaces: true, ..Self::of(b' ') };

    pub const fn of(separator: u8) -> Self {
        Self { separator, has_padded_quotes: true, merges_spaces: false }
    }

    /// Puts the first record in `cells`. Returns the text from its line end on, and whether a quote
    /// is left open.
    fn split<'a>(self, mut text: &'a str, cells: &mut Cells) -> (&'a str, bool) {
        cells.joined.clear();
        cells.ends.clear();
        if self.merges_spaces {
            let (line, rest) =
                text.split_at(memchr2(b'\n', b'\r', text.as_bytes()).unwrap_or(text.len()));
            cells.extend_spaced(line);
            return (rest, false);
        }
        let skips_spaces = self.has_padded_quotes && self.separator != b' ';
        let whole = text.len();
        let ending = loop {
            let end = memchr3(b'"', b'\n', b'\r', text.as_bytes());
            let (plain, rest) = text.split_at(end.unwrap_or(text.len()));
            let Some(after_quote) = rest.strip_prefix('"') else {
                cells.extend(plain, self.separator);
                break (rest, false);
            };
            let before = if skips_spaces { plain.trim_end_matches(' ') } else { plain };
            // Only at the start of a cell is a quote more than a character.
            if before.bytes().last().map_or(text.len() == whole, |last| last == self.separator) {
                cells.extend(before, self.separator);
                let Some(after) = cells.extend_quoted(after_quote) else { break ("", true) };
                text = after;
            } else {
                cells.extend(&text[..=plain.len()], self.separator);
                text = after_quote;
            }
        };
        cells.ends.push(cells.joined.len());
        ending
    }
}
