//! Reads formulas as people write them, by the shunting-yard algorithm.

use super::place;
use super::terms::{Head, Term, Terms};
use super::tokens::{Token, token};
use crate::error::{invalid, require, with_commas};
use crate::notation::writer::MAX_SQUARES;
use crate::notation::{MAX_CHARACTERS, MAX_DEPTH, is_word};
use crate::{Function, Kind, Node, Result, Tree};

/// Writing a level takes up to four brackets.
const MAX_NESTING: usize = 5 * MAX_DEPTH;
const NO_OPERAND: &str = "expected a number, a name or '('";

pub fn named_number(name: &str) -> Option<f64> {
    match name {
        "pi" => Some(std::f64::consts::PI),
        "True" => Some(1.0),
        "False" => Some(0.0),
        _ => None,
    }
}

/// What may be called by a name other than a function's own.
pub fn alias(name: &str) -> Option<Head> {
    match name.to_ascii_lowercase().as_str() {
        "ln" => Some(Function::Log.into()),
        "arcsin" => Some(Function::Asin.into()),
        "arccos" => Some(Function::Acos.into()),
        "arctan" => Some(Function::Atan.into()),
        "pdiv" => Some(Function::ProtectedDiv.into()),
        "ite" => Some(Function::If.into()),
        "equivalent" => Some(Function::Xnor.into()),
        "piecewise" => Some(Head::Piecewise),
        _ => None,
    }
}

/// The function that an exponent stands for in place of `pow`, and how often it is applied.
pub fn whole_power(exponent: &str) -> Option<(Function, u32)> {
    match exponent.parse::<u32>().ok().filter(|_| !exponent.starts_with('0'))? {
        3 => Some((Function::Cube, 1)),
        whole => (1..=MAX_SQUARES).find(|times| 1 << times == whole).map(|n| (Function::Square, n)),
    }
}

pub fn infix(text: &str) -> Result<Tree> {
    read(text, Reader::default())
}

/// As [`infix`], but a function that is not built in becomes an opaque node.
pub fn infix_with_unknowns(text: &str) -> Result<Tree> {
    read(text, Reader { keeps_unknowns: true, ..Reader::default() })
}

fn read(text: &str, mut reader: Reader) -> Result<Tree> {
    let length = text.chars().count();
    require!(
        length <= MAX_CHARACTERS,
        "a formula may have {} characters, not {}",
        with_commas(MAX_CHARACTERS),
        with_commas(length)
    );
    let mut rest = text.trim_start();
    while let Some((token, after)) = token(rest) {
        reader.read(token).map_err(|error| invalid!("at {}: {error}", place(text, rest)))?;
        rest = after.trim_start();
    }
    let root = reader.finish().map_err(|error| invalid!("at the end of the formula: {error}"))?;
    reader.terms.tree(root)
}

struct Bracket {
    function: Option<Head>,
    operands_before: usize,
    operators_before: usize,
}

#[derive(Default)]
struct Reader {
    terms: Terms,
    operands: Vec<Term>,
    operators: Vec<Function>,
    brackets: Vec<Bracket>,
    has_operand: bool,
    keeps_unknowns: bool,
    /// The last token's term and meaning, if it could be the exponent of a whole power.
    exponent: Option<(Term, (Function, u32))>,
}

impl Reader {
    fn read(&mut self, token: Token) -> Result<()> {
        match (self.has_operand, token) {
            (true, Token::Sign(sign)) => self.operator(sign)?,
            (true, _) => return Err(invalid!("expected an operator; a product needs its *")),
            (false, Token::Leaf(text)) => {
                let leaf = self.terms.leaf(leaf(text)?);
                self.operands.push(leaf);
                self.has_operand = true;
                self.exponent = whole_power(text).map(|power| (leaf, power));
                return Ok(());
            }
            (false, Token::Derived([start, column, end])) => {
                let Kind::Variable { name, .. } = tree_leaf(column)?.kind else {
                    return Err(invalid!("expected a column's name in {start}{end}"));
                };
                let name = format!("{start}{name}{end}").as_str().into();
                self.operands.push(self.terms.leaf(Kind::Variable { name, lag: 0 }.into()));
                self.has_operand = true;
            }
            (false, Token::Call(name)) => match function(name) {
                Err(_) if self.keeps_unknowns && is_word(name, "") => {
                    self.open(Some(Head::Unknown(name.into())))?
                }
                known => self.open(Some(known?))?,
            },
            (false, Token::Sign('(')) => self.open(None)?,
            (false, Token::Sign('-')) => self.operators.push(Function::Neg),
            (false, Token::Sign(sign)) => require!(sign == '+', "{NO_OPERAND}"),
        }
        self.exponent = None;
        Ok(())
    }

    fn finish(&mut self) -> Result<Term> {
        require!(self.has_operand, "{NO_OPERAND}");
        require!(self.brackets.is_empty(), "missing ')'");
        self.reduce(0)?;
        Ok(self.operands[0])
    }

    fn open(&mut self, function: Option<Head>) -> Result<()> {
        require!(
            self.brackets.len() < MAX_NESTING,
            "brackets may be nested at most {} deep",
            with_commas(MAX_NESTING)
        );
        let (operands_before, operators_before) = (self.operands.len(), self.operators.len());
        self.brackets.push(Bracket { function, operands_before, operators_before });
        Ok(())
    }

    fn operator(&mut self, sign: char) -> Result<()> {
        self.has_operand = sign == ')';
        let operator = match sign {
            ')' | ',' => return self.end_argument(sign),
            '+' | '-' | '*' | '/' | '<' | '>' => sign.to_string().parse()?,
            '^' => Function::Pow,
            '%' => {
                return Err(invalid!("% could mean a remainder; protected division is pdiv(a, b)"));
            }
            _ => return Err(invalid!("expected one of + - * / ** ^ < >")),
        };
        // Powers group from the right, the others from the left.
        self.reduce(precedence(operator) + u8::from(operator == Function::Pow))?;
        self.operators.push(operator);
        Ok(())
    }

    fn end_argument(&mut self, sign: char) -> Result<()> {
        require!(!self.brackets.is_empty(), "'{sign}' without a '(' before it");
        self.reduce(0)?;
        if let Some(bracket) = self.brackets.pop_if(|_| sign == ')') {
            let count = self.operands.len() - bracket.operands_before;
            if bracket.function.is_some() || count > 1 {
                self.apply(bracket.function.unwrap_or(Head::Pair), count)?;
            }
        }
        Ok(())
    }

    /// Applies the waiting operators whose precedence is at least `lowest`.
    fn reduce(&mut self, lowest: u8) -> Result<()> {
        let floor = self.brackets.last().map_or(0, |bracket| bracket.operators_before);
        while self.operators.len() > floor
            && let Some(operator) = self.operators.pop_if(|last| precedence(*last) >= lowest)
        {
            require!(
                precedence(operator) != COMPARISON || lowest != COMPARISON,
                "comparisons do not chain; write And(a < b, b < c)"
            );
            match self.exponent {
                Some((exponent, (function, times)))
                    if operator == Function::Pow && self.operands.last() == Some(&exponent) =>
                {
                    self.operands.pop();
                    (0..times).try_for_each(|_| self.apply(function.into(), 1))?;
                }
                _ => self.apply(operator.into(), operator.arity())?,
            }
        }
        Ok(())
    }

    /// Replaces the last `count` operands by a call on them.
    fn apply(&mut self, head: Head, count: usize) -> Result<()> {
        let arguments = self.operands.split_off(self.operands.len() - count);
        self.operands.push(self.terms.call(head, &arguments)?);
        Ok(())
    }
}

const COMPARISON: u8 = 1;

fn precedence(operator: Function) -> u8 {
    match operator {
        Function::Less | Function::Greater => COMPARISON,
        Function::Add | Function::Sub => 2,
        Function::Mul | Function::Div => 3,
        Function::Neg => 4,
        _ => 5,
    }
}

fn leaf(text: &str) -> Result<Node> {
    named_number(text).map_or_else(|| tree_leaf(text), |number| Ok(Node::constant(number)))
}

fn tree_leaf(text: &str) -> Result<Node> {
    // The tree notation's message gives a place within the token, which is of no use here.
    let tree = text.parse::<Tree>().map_err(|error| {
        invalid!("{}", error.to_string().rsplit("): ").next().unwrap_or_default())
    })?;
    Ok(tree.nodes()[0])
}

fn function(name: &str) -> Result<Head> {
    alias(name).or(Function::named(name).map(Head::from)).ok_or_else(|| {
        let names = Function::ALL.iter().map(|function| function.name());
        let known: Vec<_> = names.filter(|name| name.starts_with(char::is_alphabetic)).collect();
        invalid!("unknown function {name:.40}; the functions are {} pdiv", known.join(" "))
    })
}
