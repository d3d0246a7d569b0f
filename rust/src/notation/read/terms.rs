//! Builds a tree from the parts of a formula, and finds the functions that were spelt out.

use std::collections::HashMap;

use crate::Function::{self, *};
use crate::closed_form::ClosedForm;
use crate::error::{invalid, require};
use crate::eval::value_at;
use crate::tree::MAX_NODES;
use crate::{Kind, Name, Node, Result, Tree};

/// A tree's node, or what a formula may hold on its way to a tree.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Head {
    Node(Node),
    /// `(value, condition)`
    Pair,
    Piecewise,
    /// A function of any number of arguments.
    Unknown(Name),
}

impl From<Function> for Head {
    fn from(function: Function) -> Self {
        Self::Node(function.into())
    }
}

/// An index into [`Terms`]. Equal terms have equal indices.
pub type Term = usize;

/// Makes each distinct term once, so that terms of any depth compare at once.
#[derive(Default)]
pub struct Terms {
    terms: Vec<(Head, Vec<Term>)>,
    indices: HashMap<(Head, Vec<Term>), Term>,
}

impl Terms {
    pub fn leaf(&mut self, node: Node) -> Term {
        self.term(Head::Node(node), &[])
    }

    pub fn call(&mut self, head: Head, arguments: &[Term]) -> Result<Term> {
        match head {
            Head::Node(Node { kind: Kind::Function(function), .. }) => {
                return self.function(function, arguments);
            }
            Head::Piecewise => return self.piecewise(arguments),
            Head::Unknown(name) => {
                let arity = u16::try_from(arguments.len()).map_err(|error| invalid!("{error}"))?;
                return Ok(self.term(Head::Node(Kind::Opaque { name, arity }.into()), arguments));
            }
            _ => {}
        }
        require!(arguments.len() == 2, "a pair takes 2 argument(s), not {}", arguments.len());
        Ok(self.term(head, arguments))
    }

    pub fn tree(&self, root: Term) -> Result<Tree> {
        let (mut nodes, mut pending) = (Vec::new(), vec![root]);
        while nodes.len() <= MAX_NODES
            && let Some(term) = pending.pop()
        {
            let (Head::Node(node), children) = &self.terms[term] else {
                return Err(invalid!("pairs in brackets can stand only in Piecewise"));
            };
            nodes.push(*node);
            pending.extend(children.iter().rev());
        }
        Tree::new(nodes)
    }

    fn term(&mut self, head: impl Into<Head>, children: &[Term]) -> Term {
        *self.indices.entry((head.into(), children.to_vec())).or_insert_with_key(|term| {
            self.terms.push(term.clone());
            self.terms.len() - 1
        })
    }

    fn as_leaf(&self, term: Term) -> Option<Node> {
        match self.terms[term] {
            (Head::Node(node), ref children) if children.is_empty() => Some(node),
            _ => None,
        }
    }

    /// The term's two arguments, if it has this head.
    fn sides(&self, term: Term, head: impl Into<Head>) -> Option<[Term; 2]> {
        let (found, children) = &self.terms[term];
        children[..].try_into().ok().filter(|_| *found == head.into())
    }

    fn equals(&self, term: Term, number: f64) -> bool {
        self.as_leaf(term).is_some_and(|leaf| leaf.kind == Kind::Constant && leaf.number == number)
    }

    fn function(&mut self, function: Function, arguments: &[Term]) -> Result<Term> {
        if let (Min | Max | And | Or | Xor, [first, rest @ ..]) = (function, arguments)
            && rest.len() > 1
        {
            return rest
                .iter()
                .try_fold(*first, |all, &next| self.function(function, &[all, next]));
        }
        let (name, arity) = (function.name(), function.arity());
        require!(
            arguments.len() == arity,
            "{name} takes {arity} argument(s), not {}",
            arguments.len()
        );
        if function.is_logic() && function != If {
            let tested: Vec<_> = arguments.iter().map(|&term| self.tested(term)).collect();
            return Ok(self.term(function, &tested));
        }
        let leaves: Vec<_> = arguments.iter().map(|&term| self.as_leaf(term)).collect();
        let merged = match (function, leaves.as_slice()) {
            (Neg, &[Some(leaf)]) => Some(Node { number: -leaf.number, ..leaf }),
            (Mul, &[Some(a), Some(b)]) => weighted(a, b).or(weighted(b, a)),
            _ => None,
        };
        Ok(match merged.or_else(|| closed_form(function, &leaves)) {
            Some(leaf) => self.leaf(leaf),
            None => self.term(function, arguments),
        })
    }

    fn piecewise(&mut self, cases: &[Term]) -> Result<Term> {
        let pairs: Option<Vec<_>> =
            cases.iter().map(|&case| self.sides(case, Head::Pair)).collect();
        match pairs.as_deref() {
            Some([earlier @ .., [last, always]]) if self.equals(*always, 1.0) => {
                let choose =
                    |otherwise, &[then, test]: &[Term; 2]| self.choice(test, then, otherwise);
                Ok(earlier.iter().rfold(*last, choose))
            }
            _ => Err(invalid!("Piecewise takes pairs (value, condition), the last one with True")),
        }
    }

    fn choice(&mut self, condition: Term, then: Term, otherwise: Term) -> Term {
        if let Some([left, right]) = self.sides(condition, Equal) {
            if let Some([dividend, divisor]) = self.sides(otherwise, Div)
                && divisor == left
                && self.equals(right, 0.0)
                && self.equals(then, 1.0)
            {
                return self.term(ProtectedDiv, &[dividend, divisor]);
            }
            let magnitude = self.term(Abs, &[left]);
            let is_logarithm = otherwise == self.term(Log, &[magnitude]);
            if is_logarithm && self.equals(right, 0.0) && self.equals(then, 0.0) {
                return self.term(ProtectedLog, &[left]);
            }
        }
        let is_indicator = self.equals(then, 1.0) && otherwise == self.leaf(Node::constant(0.0));
        match self.terms[condition].0 {
            Head::Node(Node { kind: Kind::Function(test), .. })
                if is_indicator && test.is_predicate() =>
            {
                condition
            }
            _ => self.term(If, &[self.tested(condition), then, otherwise]),
        }
    }

    /// `x` for `x > 0`, which is what true means.
    fn tested(&self, condition: Term) -> Term {
        match self.sides(condition, Greater) {
            Some([value, bound]) if self.equals(bound, 0.0) => value,
            _ => condition,
        }
    }
}

/// A constant times a variable as one leaf, where that changes no bit of the product.
fn weighted(constant: Node, variable: Node) -> Option<Node> {
    let is_variable = matches!(variable.kind, Kind::Variable { .. });
    (constant.kind == Kind::Constant && is_variable && variable.number.abs() == 1.0)
        .then_some(Node { number: constant.number * variable.number, ..variable })
}

/// A call on constants as one leaf, if it is a step in how a closed form is written.
fn closed_form(function: Function, arguments: &[Option<Node>]) -> Option<Node> {
    let number =
        |leaf: &Option<Node>| Some(leaf.filter(|leaf| leaf.kind == Kind::Constant)?.number);
    let (first, last) = (number(arguments.first()?)?, number(arguments.last()?)?);
    let is_step = matches!(function, Mul | Div | Square | Sqrt | Exp | Log);
    let value = is_step.then(|| value_at(function, [first, last, 0.0]))?;
    ClosedForm::of(value).map(|_| Node::constant(value))
}
