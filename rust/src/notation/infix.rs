//! Writes formulas as people do.

use super::encoding::Derived;
use super::read::{alias, named_number, whole_power};
use super::table::{Template, row};
use super::writer::{Notation, Piece, fill, substitute, write};
use crate::tree::Quoted;
use crate::{Function, Kind, Name, Result, Tree};

/// Text that [`Tree::from_infix`] and SymPy read. `digits` rounds the numbers, for display only.
pub fn infix(tree: &Tree, digits: Option<usize>) -> Result<String> {
    Ok(write(&mut Infix { is_for_sympy: true }, tree, digits)?.text)
}

/// As [`infix`]. SymPy's form of protected division repeats the divisor, so `pdiv` is written where
/// that would be too long.
pub fn infix_of_any_length(tree: &Tree) -> Result<String> {
    infix(tree, None).or_else(|_| Ok(write(&mut Infix { is_for_sympy: false }, tree, None)?.text))
}

struct Infix {
    is_for_sympy: bool,
}

impl Notation for Infix {
    const NAME: &str = "infix";
    const INDICATOR: [&str; 2] = ["Piecewise((1, ", "), (0, True))"];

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

    fn opaque(&self, name: Name, arity: u16) -> Result<String> {
        let label = Kind::Opaque { name, arity }.to_string();
        Ok(if alias(&label).is_some() { format!("\"{name}\"") } else { label })
    }

    fn call(&mut self, function: Function, mut arguments: Vec<Piece>) -> Piece {
        if function == Function::ProtectedDiv && !self.is_for_sympy {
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
