//! The text of cells, and how a message shows it.

use unicode_normalization::UnicodeNormalization;

use super::{Pattern, whole_match};

static ERROR: Pattern = whole_match!(r"#[A-Z][A-Z/0_]+[!?]|#N/A|Err:[0-9]{{3}}");
const MISSING: [&str; 7] = ["", "na", "n/a", "#n/a", "nan", "null", "?"];

/// Many cells in one string.
#[derive(Clone, Debug, Default)]
pub struct Texts {
    pub joined: String,
    /// Where in `joined` each cell ends.
    pub ends: Vec<usize>,
}

impl Texts {
    #[inline]
    pub fn push(&mut self, text: &str) {
        self.joined.push_str(text);
        self.ends.push(self.joined.len());
    }

    #[inline]
    pub fn get(&self, index: usize) -> &str {
        &self.joined[index.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[index]]
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &str> + Clone {
        (0..self.ends.len()).map(|index| self.get(index))
    }
}

/// Without surrounding spaces or quotes.
pub fn trimmed(cell: &str) -> &str {
    cell.trim_matches([' ', '\0', '\t', '\r', '\n', '\u{a0}', '\u{200b}', '\u{3000}', '"'])
}

pub fn is_missing(cell: &str) -> bool {
    MISSING.iter().any(|word| word.eq_ignore_ascii_case(cell))
}

/// Among numbers or dates, this too stands for a missing value.
pub fn is_dash(cell: &str) -> bool {
    matches!(cell, "-" | "--" | "---" | "–" | "—" | "−" | ".")
}

/// What a spreadsheet shows for a formula that failed, such as `#DIV/0!`.
pub fn is_error(cell: &str) -> bool {
    cell.starts_with(['#', 'E']) && ERROR.is_match(cell)
}

/// Without surrounding spaces or quotes, and `None` if the value is missing.
pub fn cleaned(cell: &str) -> Option<&str> {
    Some(trimmed(cell)).filter(|cell| !is_missing(cell))
}

pub fn truth(cell: &str) -> Option<bool> {
    [false, true]
        .into_iter()
        .zip(["false", "true"])
        .find_map(|(value, word)| word.eq_ignore_ascii_case(cell).then_some(value))
}

/// A name or a label with single spaces, and one spelling of each accented letter.
pub fn tidy(text: &str) -> String {
    let is_plain = text.bytes().all(|byte| matches!(byte, b' '..=b'~'));
    if is_plain && text.trim_ascii() == text && !text.contains("  ") {
        return text.to_string();
    }
    text.split_whitespace().collect::<Vec<_>>().join(" ").nfc().collect()
}

pub fn first_characters(text: &str, count: usize) -> &str {
    text.char_indices().nth(count).map_or(text, |(end, _)| &text[..end])
}
