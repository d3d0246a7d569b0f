//! Writes formulas as people do.

use super::encoding::Derived;
use super::read::{Head, alias, named_number, whole_power};
use super::table::{Template, row};
use super::writer::{Notation, Piece, fill, substitute, write};
use crate::tree::Quoted;
use crate::{Function, Kind, Name, Node, Result, Tree};

/// Text that [`Tree::from_infix`] and SymPy read. `digits` rounds the numbers, for display only.
pub fn infix(tree: &Tree, digits: Option<usize>) -> Result<String> {
    Ok(write(&mut Infix::<true>, tree, digits)?.text)
}

/// As [`infix`]. SymPy's form of protected division repeats the divisor, so `pdiv` is written where
/// that would be too long.
pub fn infix_of_any_length(tree: &Tree) -> Result<String> {
    infix(tree, None).or_else(|_| brief_infix(tree, None))
}

/// For the eye, with `pdiv(a, b)` and `3*(x > 2)`. [`Tree::from_infix`] reads it, but SymPy may not.
pub fn brief_infix(tree: &Tree, digits: Option<usize>) -> Result<String> {
    Ok(write(&mut Infix::<false>, tree, digits)?.text)
}

struct Infix<const IS_FOR_SYMPY: bool>;

impl<const IS_FOR_SYMPY: bool> Notation for Infix<IS_FOR_SYMPY> {
    const NAME: &'static str = "infix";
    const PI: Option<&'static str> = Some("pi");
    const INDICATOR: [&'static str; 2] =
        if IS_FOR_SYMPY { ["Piecewise((1, ", "), (0, True))"] } else { ["(", ")"] };

    fn template(function: Function) -> Template {
        row(function).infix
    }

    fn variable(&mut self, name: Name, lag: u16) -> Result<String> {
        let label = Kind::Variable { name, lag }.to_string();
        Ok(match Derived::of(name.as_str()).filter(|_| lag == 0) {
            Some(Derived::Constant(constant, column)) => format!("{constant}[{}]", Quoted(column)),
            Some(Derived::Indicator(column)) => format!("missing({})", Quoted(column)),
            None if named_number(&label).is_some() => format!("\"{name}\""),
            None => label,
        })
    }

    fn opaque(&self, name: Name, _: u16) -> Result<String> {
        let label = Quoted(name.as_str()).to_string();
        let is_taken = match alias(&label) {
            Some(Head::Node(Node { kind: Kind::Function(ours), .. })) => {
                Function::reserves(ours.name())
            }
            other => other.is_some() || Function::reserves(&label),
        };
        Ok(if is_taken { format!("\"{name}\"") } else { label })
    }

    fn call(&mut self, function: Function, mut arguments: Vec<Piece>) -> Piece {
        if function == Function::ProtectedDiv && !IS_FOR_SYMPY {
            return substitute(self, "pdiv($a, $b)".into(), &arguments);
        }
        if function == Function::Pow && whole_power(&arguments[1].text).is_some() {
            // x**3 is read as `cube`, which rounds differently.
            arguments[1].text += ".0";
        }
        fill(self, function, arguments)
    }

    fn joined_squares(&mut self, base: Piece, exponent: Piece) -> Piece {
        fill(self, Function::Pow, vec![base, exponent])
    }
}
