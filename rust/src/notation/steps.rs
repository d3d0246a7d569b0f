//! Names for intermediate values, in a language that has statements.

use rustc_hash::FxHashMap;

use super::encoding::{Encoding, Rule};
use super::is_word;
use super::table::Template;
use super::writer::{Notation, Piece, fill, operand};
use crate::{Function, Name, Result};

/// Longer arguments get a statement of their own, so that no depth of tree troubles a compiler.
const MAX_INLINE: usize = 60;

/// Names with their expressions, in the order in which they must be computed.
#[derive(Default)]
pub struct Steps {
    pub list: Vec<(String, String)>,
    places: FxHashMap<String, usize>,
}

/// A notation that names some values, and computes each of those once.
pub trait Stepwise: Notation {
    /// What comes before a step's number.
    const PREFIX: &str = "t";

    fn steps(&mut self) -> &mut Steps;

    /// A name for the piece, unless it is a name or a number already.
    fn named(&mut self, piece: Piece) -> Piece {
        if is_word(&piece.text, "") || piece.as_number().is_some() {
            return piece;
        }
        let expression = operand(self, &piece, "number");
        let Steps { list, places } = self.steps();
        let place = *places.entry(expression).or_insert_with_key(|expression| {
            list.push((format!("{}{}", Self::PREFIX, list.len()), expression.clone()));
            list.len() - 1
        });
        Piece::atom(list[place].0.clone())
    }

    /// What the language calls a column's cell.
    fn cell(&mut self, column: Name, lag: u16) -> Result<String>;

    /// The variable that the rule makes of a cell, as a name or a call.
    fn by_rule(&mut self, cell: &str, rule: &Rule) -> Result<String>;

    /// A variable, from the cell that the user's table has.
    fn encoded(&mut self, encoding: &Encoding, name: Name, lag: u16) -> Result<String> {
        let (column, rule) = encoding.source(name);
        let mut cell = self.cell(column, lag)?;
        if let Rule::Nearest { variable, .. } = rule {
            cell = self.by_rule(&cell, &encoding.numeric_source(variable).1)?;
        }
        if matches!(rule, Rule::Plain) { Ok(cell) } else { self.by_rule(&cell, &rule) }
    }

    /// Names each argument that is long, or that the template would compute twice.
    fn shortened(&mut self, Template(_, template): Template, arguments: Vec<Piece>) -> Vec<Piece> {
        let shorten = |(argument, place): (Piece, &str)| {
            let is_repeated = template.matches(place).count() > 1;
            let is_long = argument.text.len() > MAX_INLINE;
            if is_repeated || is_long { self.named(argument) } else { argument }
        };
        arguments.into_iter().zip(["$a", "$b", "$c"]).map(shorten).collect()
    }

    /// As [`fill`]. A value that is held below a limit gets a name, as each use of a model's input
    /// is such a value.
    fn call_in_steps(&mut self, function: Function, arguments: Vec<Piece>) -> Piece {
        let is_held = function == Function::Min && arguments[1].as_number().is_some();
        let arguments = self.shortened(Self::template(function), arguments);
        let piece = fill(self, function, arguments);
        if is_held { self.named(piece) } else { piece }
    }
}
