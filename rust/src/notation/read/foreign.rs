//! Reads the programs that DEAP and gplearn print, such as `add(x, mul(0.5, y))`.

use std::collections::HashMap;

use super::{after_number, before, place, without_sign};
use crate::Function::{self, *};
use crate::error::{invalid, require};
use crate::tree::MAX_NODES;
use crate::{Kind, Node, Result, Tree};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Library {
    Deap,
    Gplearn,
}

impl Library {
    /// The tree of a printed program. Its functions are all opaque until [`Library::translate`].
    pub fn parse(self, text: &str) -> Result<Tree> {
        let error = |rest: &str, problem: &str| match rest.trim_start() {
            "" => invalid!("at the end: {problem}"),
            rest => invalid!("at {}: {problem}", place(text, rest)),
        };
        let (mut nodes, mut rest) = (Vec::new(), text);
        // The place in `nodes` of each open call.
        let mut calls = Vec::new();
        loop {
            require!(nodes.len() < MAX_NODES, "a tree may have at most {MAX_NODES} nodes");
            let start = rest.trim_start();
            let node;
            (node, rest) = (constant(start).or_else(|| call(start)).or_else(|| self.leaf(start)))
                .ok_or_else(|| error(start, "expected a number, a name or a call"))?;
            if !node.number.is_finite() {
                return Err(error(start, "numbers must be finite"));
            }
            nodes.push(node);
            if let Kind::Opaque { .. } = node.kind {
                calls.push(nodes.len() - 1);
                continue;
            }
            while let Some(after) = rest.trim_start().strip_prefix(')')
                && calls.pop().is_some()
            {
                rest = after;
            }
            match (calls.last(), rest.trim_start().strip_prefix(',')) {
                (None, _) if rest.trim_start().is_empty() => return Tree::new(nodes),
                (None, _) => return Err(error(rest, "unexpected text after the tree")),
                (Some(_), None) => return Err(error(rest, "expected ',' or ')'")),
                (Some(&call), Some(after)) => {
                    if let Kind::Opaque { arity, .. } = &mut nodes[call].kind {
                        let too_many = || error(rest, "a function takes 1 to 65535 arguments");
                        *arity = arity.checked_add(1).ok_or_else(too_many)?;
                    }
                    rest = after;
                }
            }
        }
    }

    /// Replaces each opaque function that means exactly what a built-in one does. `functions`
    /// overrides that for its names, and `None` there keeps a function opaque.
    pub fn translate(
        self,
        tree: &Tree,
        functions: &HashMap<String, Option<Function>>,
    ) -> Result<Tree> {
        // For each subtree that waits for its parent, whether its value is always 1 or 0.
        let (mut nodes, mut is_truth) = (tree.nodes().to_vec(), Vec::new());
        for node in nodes.iter_mut().rev() {
            let on_truths = is_truth.drain(is_truth.len() - node.kind.arity()..).all(|is| is);
            if let Kind::Opaque { name, arity } = node.kind
                && let given = functions.get(name.as_str()).copied()
                && let Some(ours) =
                    given.unwrap_or_else(|| self.meaning(name.as_str(), arity, on_truths))
            {
                require!(
                    ours.arity() == usize::from(arity),
                    "{name} is read as {}, which takes {} argument(s), not {arity}; \
                     if it is a function of your own, map it to None",
                    ours.name(),
                    ours.arity()
                );
                *node = ours.into();
            }
            is_truth.push(match node.kind {
                Kind::Function(function) => function.is_predicate() || function == If && on_truths,
                Kind::Constant => node.number == 0.0 || node.number == 1.0,
                _ => false,
            });
        }
        Tree::new(nodes)
    }

    /// gplearn's div, log, sqrt and inv are protected in ways of their own, and DEAP's users often
    /// give those names, `asin` and `acos` to protected forms.
    fn meaning(self, name: &str, arity: u16, on_truths: bool) -> Option<Function> {
        Some(match name {
            "add" => Add,
            "sub" => Sub,
            "mul" => Mul,
            "neg" | "abs" | "min" | "max" | "sin" | "cos" | "tan" => Function::named(name)?,
            _ if self == Self::Gplearn => return None,
            "square" | "tanh" | "exp" => Function::named(name)?,
            "atan" | "arctan" if arity == 1 => Atan,
            "erf" if arity == 1 => Erf,
            "truediv" => Div,
            "subtract" => Sub,
            "multiply" => Mul,
            "negative" => Neg,
            "absolute" => Abs,
            "minimum" => Min,
            "maximum" => Max,
            "lt" => Less,
            "gt" => Greater,
            "eq" if arity == 2 => Equal,
            _ if on_truths => Self::gate(name)?,
            _ => return None,
        })
    }

    /// What one of Python's logic operators means on 1 and 0. On other numbers they are bitwise,
    /// and `not_` takes negative ones for true.
    pub fn gate(name: &str) -> Option<Function> {
        let gates = [("and_", And), ("or_", Or), ("not_", Not), ("xor", Xor)];
        gates.into_iter().find_map(|(theirs, ours)| (theirs == name).then_some(ours))
    }

    fn leaf(self, text: &str) -> Option<(Node, &str)> {
        let rest = match self {
            Self::Deap => after_deap_name(text)?,
            Self::Gplearn => after_feature_name(text)?,
        };
        let node = match before(text, rest).trim_end() {
            "True" | "np.True_" => Node::constant(1.0),
            "False" | "np.False_" => Node::constant(0.0),
            name => Kind::Variable { name: name.into(), lag: 0 }.into(),
        };
        Some((node, rest))
    }
}

fn is_word_letter(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

/// A whole argument that is a number, alone or as in `np.float64(0.5)`.
fn constant(text: &str) -> Option<(Node, &str)> {
    let in_numpy = (text.strip_prefix("np.").or(text.strip_prefix("numpy.")))
        .and_then(|kind| kind.trim_start_matches(is_word_letter).strip_prefix('('));
    let start = in_numpy.unwrap_or(text);
    let unsigned = without_sign(start);
    let end =
        after_number(unsigned).or(unsigned.strip_prefix("inf")).or(start.strip_prefix("nan"))?;
    let rest = if in_numpy.is_some() { end.strip_prefix(')')? } else { end };
    let is_whole = matches!(rest.trim_start().chars().next(), None | Some(',' | ')'));
    is_whole.then_some((Node::constant(before(start, end).parse().ok()?), rest))
}

/// A name and its opening bracket, as a function of one argument so far.
fn call(text: &str) -> Option<(Node, &str)> {
    let end = text.find(|next: char| next.is_whitespace() || "(),'\"".contains(next))?;
    let rest = text[end..].strip_prefix('(').filter(|_| end > 0)?;
    Some((Kind::Opaque { name: text[..end].into(), arity: 1 }.into(), rest))
}

/// An identifier with any dots, or a string in quotes.
fn after_deap_name(text: &str) -> Option<&str> {
    match text.chars().next()? {
        quote @ ('\'' | '"') => Some(text[1..].split_once(quote)?.1),
        first if first.is_alphabetic() || first == '_' => {
            Some(text.trim_start_matches(|next| is_word_letter(next) || next == '.'))
        }
        _ => None,
    }
}

/// gplearn prints a name as it is, with any spaces and brackets: `sepal length (cm)`.
fn after_feature_name(text: &str) -> Option<&str> {
    let is_ordinary = |next| !matches!(next, '(' | ')' | ',');
    let mut rest = text.strip_prefix(is_ordinary)?.trim_start_matches(is_ordinary);
    while let Some(inside) = rest.strip_prefix('(')
        && let Some(after) =
            inside.trim_start_matches(|next| !"()".contains(next)).strip_prefix(')')
    {
        rest = after.trim_start_matches(is_ordinary);
    }
    Some(rest)
}
