//! Reads formulas, and other libraries' programs. Nothing recurses, and nothing is run.

mod foreign;
mod infix;
mod lines;
mod terms;
mod tokens;

pub use foreign::Library;
pub use infix::{alias, infix, infix_with_unknowns, named_number, whole_power};
pub use lines::Syntax;
pub use terms::Head;

use crate::error::quoted;

/// Where `rest`, which is the end of `text`, begins. For messages.
fn place(text: &str, rest: &str) -> String {
    let position = text[..text.len() - rest.len()].chars().count() + 1;
    format!("character {position} ({})", quoted(&rest.chars().take(20).collect::<String>()))
}

/// The text after the unsigned decimal number that it begins with.
fn after_number(text: &str) -> Option<&str> {
    fn after_digits(text: &str) -> Option<&str> {
        let rest = text.trim_start_matches(|next: char| next.is_ascii_digit());
        (rest.len() < text.len()).then_some(rest)
    }
    let rest = match after_digits(text) {
        Some(rest) => rest.strip_prefix('.').map_or(rest, |end| after_digits(end).unwrap_or(end)),
        None => after_digits(text.strip_prefix('.')?)?,
    };
    let exponent = rest.strip_prefix(['e', 'E']).map(without_sign);
    Some(exponent.and_then(after_digits).unwrap_or(rest))
}

fn without_sign(text: &str) -> &str {
    text.strip_prefix(['+', '-']).unwrap_or(text)
}

/// The part of `text` that comes before its end `rest`.
fn before<'a>(text: &'a str, rest: &str) -> &'a str {
    &text[..text.len() - rest.len()]
}
