//! What the languages share: the walk over a tree, templates, brackets, signs and numbers.

use std::f64::consts::PI;

use super::table::Template;
use super::{MAX_CHARACTERS, MAX_DEPTH};
use crate::closed_form::ClosedForm;
use crate::error::{invalid, require, with_commas};
use crate::{Function, Kind, Name, Node, Result, Tree};

/// The most nested squares that are written as one power, which is then the 64th.
pub const MAX_SQUARES: u32 = 6;

/// How tightly a piece of text holds together. A leading minus binds as a product does.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Binding {
    Condition,
    Sum,
    Product,
    Power,
    Atom,
}

/// The text of a subtree.
#[derive(Clone)]
pub struct Piece {
    pub text: String,
    pub binding: Binding,
}

impl Piece {
    pub fn atom(text: String) -> Self {
        Self { text, binding: Binding::Atom }
    }

    /// The shortest digits that read back as `value`, as Python writes them: `2.0`, `1e-09`.
    pub fn float(value: f64) -> Self {
        let mut text = format!("{value:?}");
        if let Some((mantissa, exponent)) = text.split_once('e') {
            let exponent: i32 = exponent.parse().expect("an exponent is a whole number");
            text = format!("{mantissa}e{exponent:+03}");
        }
        let binding = if value.is_sign_negative() { Binding::Product } else { Binding::Atom };
        Self { text, binding }
    }

    pub fn as_number(&self) -> Option<f64> {
        self.text.parse().ok().filter(|number: &f64| number.is_finite())
    }

    /// As [`Piece::float`], with `2` for `2.0`. `-0.0` stays, as the integer would lose its sign.
    pub fn number(value: f64) -> Self {
        let mut piece = Self::float(value);
        if piece.text.ends_with(".0") && piece.text != "-0.0" {
            piece.text.truncate(piece.text.len() - ".0".len());
        }
        piece
    }
}

/// A language that trees are written in. It must give its templates and its variables.
pub trait Notation: Sized {
    const NAME: &str;
    const MAX_CHARACTERS: usize = MAX_CHARACTERS;
    const BRACKETS: [&str; 2] = ["(", ")"];
    /// What stands around a condition to make it 1 or 0.
    const INDICATOR: [&str; 2] = ["(", ")"];
    /// Whether `(u**2)**2` is written `u**4`.
    const JOINS_SQUARES: bool = true;
    /// How π is written, in a language that shows closed forms. The others keep to digits.
    const PI: Option<&str> = None;

    fn template(function: Function) -> Template;

    /// The variable without its coefficient.
    fn variable(&mut self, name: Name, lag: u16) -> Result<String>;

    fn number(value: f64) -> Piece {
        Piece::number(value)
    }

    /// The name of a function that has no template.
    fn opaque(&self, name: Name, arity: u16) -> Result<String> {
        let kind = Kind::Opaque { name, arity };
        Err(invalid!("{kind} is known by name alone, so it cannot be computed"))
    }

    /// The text for the role `number`.
    fn coerced(&self, text: String) -> String {
        text
    }

    /// A function of its arguments. A language with special cases leaves the rest to [`fill`].
    fn call(&mut self, function: Function, arguments: Vec<Piece>) -> Piece {
        fill(self, function, arguments)
    }

    /// The one power that stands for nested squares.
    fn joined_squares(&mut self, base: Piece, exponent: Piece) -> Piece {
        self.call(Function::Pow, vec![base, exponent])
    }
}

/// The tree as an expression, which may be a condition. `digits` rounds its numbers.
pub fn write<N: Notation>(notation: &mut N, tree: &Tree, digits: Option<usize>) -> Result<Piece> {
    let digits = digits.unwrap_or(17);
    require!((1..=17).contains(&digits), "digits must be from 1 to 17, not {digits}");
    let depth = tree.depth();
    require!(
        depth <= MAX_DEPTH,
        "a formula may be {} levels deep, not {}",
        with_commas(MAX_DEPTH),
        with_commas(depth)
    );
    let names = if N::PI.is_some() { tree.names() } else { Vec::new() };
    // Pieces that wait to be joined count too, or many could each come near the limit.
    let (mut pieces, mut characters) = (Vec::<Piece>::new(), 0);
    let mut nodes = tree.nodes().iter().rev().peekable();
    while let Some(&node) = nodes.next() {
        let mut arguments = pieces.split_off(pieces.len() - node.kind.arity());
        arguments.reverse();
        characters -= arguments.iter().map(|piece| piece.text.chars().count()).sum::<usize>();
        let mut squares = 1;
        if N::JOINS_SQUARES && node.kind == Kind::Function(Function::Square) {
            while squares < MAX_SQUARES && nodes.next_if_eq(&&node).is_some() {
                squares += 1;
            }
        }
        let piece = match squares {
            1 => write_node(notation, node, arguments, digits, &names)?,
            _ => notation.joined_squares(arguments.remove(0), N::number((1 << squares).into())),
        };
        characters += piece.text.chars().count();
        require!(
            characters <= N::MAX_CHARACTERS,
            "the {} formula would exceed its limit of {} characters",
            N::NAME,
            with_commas(N::MAX_CHARACTERS)
        );
        pieces.push(piece);
    }
    Ok(pieces.remove(0))
}

fn write_node<N: Notation>(
    notation: &mut N,
    node: Node,
    arguments: Vec<Piece>,
    digits: usize,
    names: &[Name],
) -> Result<Piece> {
    Ok(match node.kind {
        Kind::Function(function) => notation.call(function, arguments),
        Kind::Opaque { name, arity } => {
            let texts: Vec<_> = arguments.iter().map(|each| operand(notation, each, "")).collect();
            let [open, close] = N::BRACKETS;
            Piece::atom(notation.opaque(name, arity)? + open + &texts.join(", ") + close)
        }
        Kind::Constant => closed_form(notation, node.number, names)
            .unwrap_or_else(|| N::number(rounded(node.number, digits))),
        Kind::Variable { name, lag } => {
            let variable = Piece::atom(notation.variable(name, lag)?);
            match (closed_form(notation, node.number, names), rounded(node.number, digits)) {
                (Some(form), _) => notation.call(Function::Mul, vec![form, variable]),
                (_, 1.0) => variable,
                (_, -1.0) => notation.call(Function::Neg, vec![variable]),
                (_, coefficient) => {
                    notation.call(Function::Mul, vec![N::number(coefficient), variable])
                }
            }
        }
    })
}

/// `4*pi` for exactly that number, in a formula whose variables have these names.
fn closed_form<N: Notation>(notation: &mut N, value: f64, names: &[Name]) -> Option<Piece> {
    let pi = N::PI?;
    let form = ClosedForm::of(value).filter(|form| form.is_clear_beside(names))?;
    let piece = form.tree.fold(|node, arguments: &[Piece]| match node.kind {
        Kind::Function(function) => notation.call(function, arguments.to_vec()),
        _ if node.number == PI => Piece::atom(pi.into()),
        _ => N::number(node.number),
    });
    Some(if value < 0.0 { notation.call(Function::Neg, vec![piece]) } else { piece })
}

/// The largest numbers stay as they are where they would round to infinity.
fn rounded(value: f64, digits: usize) -> f64 {
    let text = format!("{value:.*e}", digits - 1);
    text.parse().ok().filter(|near: &f64| near.is_finite()).unwrap_or(value)
}

/// The function's template with the arguments in their places.
pub fn fill<N: Notation>(notation: &N, mut function: Function, mut arguments: Vec<Piece>) -> Piece {
    use Function::{Add, Neg, Sub};
    let last = arguments.last_mut().expect("a function has an argument");
    let is_negative = last.binding == Binding::Product && last.text.starts_with('-');
    if is_negative && matches!(function, Add | Sub | Neg) {
        // Taking a sign out of a product changes no bit of the result.
        last.text.remove(0);
        function = match function {
            Add => Sub,
            Sub => Add,
            _ => return arguments.remove(0),
        };
    }
    substitute(notation, N::template(function), &arguments)
}

/// Any template with the arguments in their places.
pub fn substitute<N: Notation>(notation: &N, template: Template, arguments: &[Piece]) -> Piece {
    let Template(binding, template) = template;
    let mut parts = template.split('$');
    let mut text = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let argument = &arguments[usize::from(part.as_bytes()[0] - b'a')];
        let (role, rest) = match part[1..].strip_prefix(':') {
            Some(rest) => {
                rest.split_at(rest.find(|next: char| !next.is_alphabetic()).unwrap_or(rest.len()))
            }
            None => ("", &part[1..]),
        };
        text += &operand(notation, argument, role);
        text += rest;
    }
    Piece { text, binding }
}

/// The piece's text for a place in a template. `table` describes the roles.
pub fn operand<N: Notation>(notation: &N, piece: &Piece, role: &str) -> String {
    let within = |[open, close]: [&str; 2]| format!("{open}{}{close}", piece.text);
    match (role, piece.binding) {
        ("truth", Binding::Condition) => piece.text.clone(),
        (_, Binding::Condition) => within(N::INDICATOR),
        ("truth", _) => notation.coerced(piece.text.clone()) + " > 0",
        ("number", _) => notation.coerced(piece.text.clone()),
        ("product", binding) if binding < Binding::Product => within(N::BRACKETS),
        ("power", binding) if binding < Binding::Power => within(N::BRACKETS),
        ("atom", binding) if binding < Binding::Atom => within(N::BRACKETS),
        _ => piece.text.clone(),
    }
}
