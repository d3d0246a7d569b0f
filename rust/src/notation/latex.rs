//! Writes formulas for LaTeX.

use super::encoding::Derived;
use super::is_digits;
use super::latex_text::{Glyph, escaped, glyphs};
use super::table::{Template, row};
use super::writer::{Binding, Notation, Piece, write};
use crate::{Function, Name, Result, Tree};

const GREEK: &str = "alpha beta gamma Gamma delta Delta epsilon zeta eta theta Theta iota kappa \
    lambda Lambda mu nu xi Xi rho sigma Sigma tau phi Phi chi psi Psi omega Omega";

/// The formula for maths mode, with amsmath. `digits` rounds the numbers. The text is ASCII, which
/// pdfLaTeX needs, unless `unicode` keeps the names' letters as they are.
pub fn latex(tree: &Tree, digits: Option<usize>, unicode: bool) -> Result<String> {
    Ok(write(&mut Latex { unicode }, tree, digits)?.text)
}

struct Latex {
    unicode: bool,
}

impl Latex {
    fn name(&self, name: &str) -> String {
        let stem = name.trim_end_matches(|last: char| last.is_ascii_digit());
        let index = &name[stem.len()..];
        let letter = match glyphs(stem).as_slice() {
            [Glyph::Maths(symbol)] if stem.chars().all(char::is_alphabetic) => Some(symbol.clone()),
            [Glyph::Text(letter)] if letter.chars().all(char::is_alphabetic) => {
                Some(letter.clone())
            }
            _ => None,
        };
        let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "_ %".contains(letter);
        match letter {
            Some(letter) if is_digits(index) => format!("{letter}_{{{index}}}"),
            Some(letter) => letter,
            None if GREEK.split(' ').any(|greek| greek == name) => format!("\\{name}"),
            None if !name.is_empty() && name.chars().all(is_plain) => {
                format!("\\mathrm{{{}}}", escaped(name).replace(' ', "\\ "))
            }
            None if self.unicode || name.is_ascii() && !name.contains(char::is_control) => {
                format!("\\text{{{}}}", escaped(name))
            }
            None => in_maths_mode(&glyphs(name)),
        }
    }
}

/// Each run of text is one `\text`, with the symbols between them.
fn in_maths_mode(glyphs: &[Glyph]) -> String {
    let runs = glyphs.chunk_by(|a, b| matches!((a, b), (Glyph::Text(_), Glyph::Text(_))));
    runs.map(|run| match run {
        [Glyph::Maths(symbol)] => format!("{{{symbol}}}"),
        _ => format!("\\text{{{}}}", run.iter().map(Glyph::in_text_mode).collect::<String>()),
    })
    .collect()
}

impl Notation for Latex {
    const NAME: &str = "latex";
    const PI: Option<&str> = Some(r"\pi");
    const BRACKETS: [&str; 2] = [r"\left(", r"\right)"];
    const INDICATOR: [&str; 2] = [r"\left[", r"\right]"];

    fn template(function: Function) -> Template {
        row(function).latex
    }

    fn variable(&mut self, name: Name, lag: u16) -> Result<String> {
        let name = match Derived::of(name.as_str()) {
            // The braces allow a second subscript after that of a1.
            Some(Derived::Constant(constant, column)) => match self.name(constant) {
                letter if letter.contains('_') => format!("{{{letter}}}_{{{}}}", self.name(column)),
                letter => format!("{letter}_{{{}}}", self.name(column)),
            },
            Some(Derived::Indicator(column)) => {
                format!(r"\operatorname{{missing}}({})", self.name(column))
            }
            None => self.name(name.as_str()),
        };
        Ok(if lag > 0 { format!("{name}[-{lag}]") } else { name })
    }

    fn opaque(&self, name: Name, _: u16) -> Result<String> {
        Ok(self.name(name.as_str()))
    }

    fn number(value: f64) -> Piece {
        match format!("{value:?}").split_once('e') {
            Some((mantissa, exponent)) => Piece {
                text: format!(r"{mantissa} \cdot 10^{{{exponent}}}"),
                binding: Binding::Product,
            },
            None => Piece::number(value),
        }
    }
}
