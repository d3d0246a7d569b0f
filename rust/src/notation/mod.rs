//! Trees as formulas for people and for other programs, and formulas as trees.
//!
//! `table` says how each function is written in each language, and `writer` fills its templates.
//! A language is a column of that table and a file that implements `writer::Notation`.
//! `encoding` says how a model's variables come from raw columns, and `cells` writes that.

mod c;
mod cells;
mod dot;
mod drawing;
mod encoding;
mod excel;
mod infix;
mod latex;
mod latex_text;
mod legend;
mod model;
mod python;
mod rates;
mod read;
mod sql;
mod steps;
mod table;
mod writer;

pub use c::c;
pub use dot::dot;
pub use drawing::{Place, drawing};
pub use encoding::Encoding;
pub use excel::{Cells, excel, excel_of_any_length};
pub use infix::{brief_infix, infix, infix_of_any_length};
pub use latex::latex;
pub use latex_text::latex_text;
pub use legend::Legend;
pub use model::{Label, Model};
pub use python::python;
pub use rates::Rates;
pub use read::{Library, Syntax, infix_with_unknowns};
pub use sql::sql;

use crate::{Function, Kind, Result, Tree};

/// The deepest tree that is written as a formula. Each level copies the text below it.
const MAX_DEPTH: usize = 10_000;
/// The longest formula. Some templates repeat an argument, so text can double at each level.
const MAX_CHARACTERS: usize = 1_000_000;

impl Tree {
    /// The formula as people write it, with every digit. [`Tree::from_infix`] reads it.
    ///
    /// ```
    /// let tree: gpmark::Tree = "(+ 2.5*x (square (square y)))".parse()?;
    /// assert_eq!(tree.to_infix()?, "2.5*x + y**4");
    /// assert_eq!(gpmark::Tree::from_infix("2.5*x + y**4")?, tree);
    /// # Ok::<(), gpmark::Error>(())
    /// ```
    pub fn to_infix(&self) -> Result<String> {
        infix(self, None)
    }

    /// Reads a formula such as `2.5*x + sin("flow rate"[-1])**2`, with Python's precedence.
    pub fn from_infix(text: &str) -> Result<Self> {
        read::infix(text)
    }
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Whether the text is letters, digits, underscores and `others`, and begins with no digit.
fn is_word(text: &str, others: &str) -> bool {
    text.starts_with(|first: char| first.is_alphabetic() || first == '_')
        && text.chars().all(|next| next.is_alphanumeric() || next == '_' || others.contains(next))
}

/// A tree's depth if a chain of sums, or of products, counts as one level.
pub fn nesting(tree: &Tree) -> usize {
    let (depth, _) = tree.fold(|node, children: &[(usize, Option<Function>)]| {
        let chain = match node.kind {
            Kind::Function(Function::Add | Function::Sub) => Some(Function::Add),
            Kind::Function(Function::Mul) => Some(Function::Mul),
            _ => None,
        };
        let depth = |&(depth, below): &_| depth + usize::from(chain.is_none() || below != chain);
        (children.iter().map(depth).max().unwrap_or(0), chain)
    });
    depth
}
