//! Writes the tree notation.

use std::fmt::{self, Display, Formatter, Write};

use super::{Kind, Node, Tree};
use crate::Function;

/// Whether a name may stand without quotes. `inf` and `nan` may not, as they look like numbers.
pub(super) fn is_plain(name: &str) -> bool {
    name.starts_with(|first: char| first.is_alphabetic() || first == '_')
        && name.chars().all(|letter| letter.is_alphanumeric() || letter == '_')
        && name.parse::<f64>().is_err()
}

/// Whether a call by this name, without quotes, is read as a built-in function's.
fn is_ours(name: &str, arity: u16) -> bool {
    Function::named(name).is_some_and(|ours| {
        Function::reserves(name) || ours.name() == name && ours.arity() == usize::from(arity)
    })
}

/// A name, in double quotes unless it is a plain identifier.
pub struct Quoted<'a>(pub &'a str);

impl Display for Quoted<'_> {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        if is_plain(self.0) {
            return out.write_str(self.0);
        }
        out.write_char('"')?;
        for letter in self.0.chars() {
            match letter {
                '"' | '\\' => write!(out, "\\{letter}")?,
                '\n' => out.write_str("\\n")?,
                '\r' => out.write_str("\\r")?,
                _ => out.write_char(letter)?,
            }
        }
        out.write_char('"')
    }
}

/// A kind alone is written as markers show it: without its number.
impl Display for Kind {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Function(function) => out.write_str(function.name()),
            Self::Opaque { name, arity }
                if is_plain(name.as_str()) && is_ours(name.as_str(), arity) =>
            {
                write!(out, "\"{name}\"")
            }
            Self::Opaque { name, .. } | Self::Variable { name, lag: 0 } => {
                Quoted(name.as_str()).fmt(out)
            }
            Self::Variable { name, lag } => write!(out, "{}[-{lag}]", Quoted(name.as_str())),
            Self::Constant => out.write_char('#'),
        }
    }
}

impl Display for Node {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        match self.kind {
            Kind::Constant => write!(out, "{:?}", self.number),
            Kind::Variable { .. } if self.number != 1.0 => {
                write!(out, "{:?}*{}", self.number, self.kind)
            }
            _ => self.kind.fmt(out),
        }
    }
}

/// Writes labels in prefix order with their brackets. Each comes with its depth, and with whether
/// it is a function. Those at depth 0 are separated by commas.
pub fn write_nested(
    out: &mut impl Write,
    labels: impl Iterator<Item = (impl Display, usize, bool)>,
) -> fmt::Result {
    let mut open = 0;
    for (index, (label, depth, is_function)) in labels.enumerate() {
        (depth..open).try_for_each(|_| out.write_char(')'))?;
        if index > 0 {
            out.write_str(if depth == 0 { ", " } else { " " })?;
        }
        write!(out, "{}{label}", if is_function { "(" } else { "" })?;
        open = depth + usize::from(is_function);
    }
    (0..open).try_for_each(|_| out.write_char(')'))
}

impl Display for Tree {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        write_nested(
            out,
            self.with_depths().map(|(node, depth)| (node, depth, node.kind.arity() > 0)),
        )
    }
}

impl fmt::Debug for Tree {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        Display::fmt(self, out)
    }
}
