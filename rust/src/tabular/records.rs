//! Splits text into rows and cells.
//!
//! Unlike the `csv` crate, it keeps empty lines, by which rows are numbered, and can take a quote
//! that follows a space.

use super::Texts;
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
}

pub struct Record<'a> {
    pub cells: &'a Texts,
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
    cells: Texts,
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
    /// Puts the first record in `cells`. Returns the text from its line end on, and whether a quote
    /// is left open.
    fn split<'a>(self, mut text: &'a str, cells: &mut Texts) -> (&'a str, bool) {
        cells.joined.clear();
        cells.ends.clear();
        let skips_spaces = self.has_padded_quotes && self.separator != b' ';
        loop {
            let start = if skips_spaces { text.trim_start_matches(' ') } else { text };
            if let Some(mut quoted) = start.strip_prefix('"') {
                text = loop {
                    let Some((part, after)) = quoted.split_once('"') else {
                        cells.push(quoted);
                        return ("", true);
                    };
                    cells.joined.push_str(part);
                    let Some(after_doubled) = after.strip_prefix('"') else { break after };
                    cells.joined.push('"');
                    quoted = after_doubled;
                };
            }
            let ends_cell = |byte| byte == self.separator || byte == b'\n' || byte == b'\r';
            let (cell, rest) =
                text.split_at(text.bytes().position(ends_cell).unwrap_or(text.len()));
            cells.push(cell);
            if rest.bytes().next() != Some(self.separator) {
                return (rest, false);
            }
            text = &rest[1..];
        }
    }
}
