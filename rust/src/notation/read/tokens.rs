//! Splits a formula into tokens.

use super::{after_number, before};
use crate::notation::is_word;

#[derive(Clone, Copy)]
pub enum Token<'a> {
    /// A number, or a name with any lag.
    Leaf(&'a str),
    /// `a[origin]` or `missing(power)`: what stands before the column, the column, and what after.
    Derived([&'a str; 3]),
    /// A name and the bracket after it.
    Call(&'a str),
    /// Any other character. Each operator has one spelling here, and a power is `^`.
    Sign(char),
}

/// The token that `text` begins with, and the text after it.
pub fn token(text: &str) -> Option<(Token<'_>, &str)> {
    if let Some(rest) = after_number(text) {
        return Some((Token::Leaf(before(text, rest)), rest));
    }
    if let Some(rest) = after_name(text) {
        if let Some(found) = derived(text, rest) {
            return Some(found);
        }
        if let Some(arguments) = rest.trim_start().strip_prefix('(') {
            return Some((Token::Call(before(text, rest)), arguments));
        }
        let lag = rest.strip_prefix('[').and_then(|lag| lag.split_once(']'));
        let rest = lag.map_or(rest, |(_, rest)| rest);
        return Some((Token::Leaf(before(text, rest)), rest));
    }
    if let Some(rest) = text.strip_prefix("**") {
        return Some((Token::Sign('^'), rest));
    }
    let mut letters = text.chars();
    let sign = match letters.next()? {
        '−' => '-',
        '×' | '·' => '*',
        sign => sign,
    };
    Some((Token::Sign(sign), letters.as_str()))
}

/// `rest` follows the first name of `text`.
fn derived<'a>(text: &'a str, rest: &'a str) -> Option<(Token<'a>, &'a str)> {
    let head = Some(before(text, rest)).filter(|head| is_word(head, ""))?;
    let (open, close) =
        if head == "missing" && rest.starts_with('(') { ("(", ")") } else { ("[", "]") };
    let inside = rest.strip_prefix(open)?;
    let column = inside.trim_start();
    let after = after_name(column).filter(|_| after_number(column).is_none())?;
    let parts = [before(text, inside), before(column, after), close];
    Some((Token::Derived(parts), after.trim_start().strip_prefix(close)?))
}

fn after_name(text: &str) -> Option<&str> {
    let Some(quoted) = text.strip_prefix('"') else {
        let is_sign = |next: char| next.is_whitespace() || "\"()[],<>+-*/^%=−×·".contains(next);
        let rest = text.trim_start_matches(|next| !is_sign(next));
        return (rest.len() < text.len()).then_some(rest);
    };
    let mut letters = quoted.chars();
    loop {
        match letters.next()? {
            '"' => return Some(letters.as_str()),
            '\\' => _ = letters.next(),
            _ => {}
        }
    }
}
