//! Solves for the units of a tree's constants. They are linear in the powers of the symbols.

use super::echelon::Echelon;
use super::{Rule, UnitSystem, is_plain};
use crate::Function::{Mul, Pow};
use crate::eval::value_at;
use crate::optimize::combined;
use crate::regression::named_constants::constant_places;
use crate::{Kind, Name, Node, Tree};

/// A unit: the power of the unknown unit at each of the tree's places, and then of each symbol.
type Powers = Vec<f64>;

pub struct Inference<'a> {
    units: &'a UnitSystem,
    tree: &'a Tree,
    /// The places of named constants.
    named: &'a [(usize, Name)],
    /// The places of all numbers that may have a unit.
    numbers: Vec<usize>,
    /// A user's form cannot be given a reference for a base whose exponent is fitted.
    allows_any_power: bool,
    equations: Echelon,
    /// The places of the parts that need a further constant, in order.
    pub gaps: Vec<usize>,
}

impl<'a> Inference<'a> {
    /// Where there is a choice, the `named` constants take the units and other numbers stay pure.
    pub fn new(
        units: &'a UnitSystem,
        tree: &'a Tree,
        named: &'a [(usize, Name)],
        allows_any_power: bool,
    ) -> Self {
        let (numbers, equations, gaps) = (constant_places(tree), Echelon::default(), Vec::new());
        let mut own = Self { units, tree, named, numbers, allows_any_power, equations, gaps };
        own.require(0, &own.known(&units.target.powers));
        own.gaps.sort_unstable();
        own
    }

    /// The powers of the symbols in the unit of the constant at `place`.
    pub fn unit(&self, place: usize) -> Vec<f64> {
        self.equations.reduced(self.unknown(place)).split_off(self.tree.size())
    }

    /// The tree with a factor of 1 in each gap, which can carry the unit.
    pub fn completed(&self) -> Tree {
        let mut nodes = self.tree.nodes().to_vec();
        for &gap in self.gaps.iter().rev() {
            nodes.splice(gap..gap, [Mul.into(), Node::constant(1.0)]);
        }
        Tree::new(nodes).unwrap_or_else(|_| self.tree.clone())
    }

    fn known(&self, powers: &[f64]) -> Powers {
        [&vec![0.0; self.tree.size()], powers].concat()
    }

    fn pure(&self) -> Powers {
        vec![0.0; self.tree.size() + self.units.symbols.len()]
    }

    fn name(&self, place: usize) -> Option<Name> {
        self.named.iter().find(|own| own.0 == place).map(|own| own.1)
    }

    /// The uses of one name share the unknown of the first.
    fn unknown(&self, place: usize) -> Powers {
        let first = self.named.iter().find(|own| Some(own.1) == self.name(place));
        let mut powers = self.pure();
        powers[first.map_or(place, |first| first.0)] = 1.0;
        powers
    }

    fn arguments(&self, place: usize) -> Vec<usize> {
        let mut next = place + 1;
        let own = |_| {
            let start = next;
            next += self.tree.subtree(start).size();
            start
        };
        (0..self.tree.nodes()[place].kind.arity()).map(own).collect()
    }

    fn rule(&self, place: usize) -> Rule {
        let Kind::Function(function) = self.tree.nodes()[place].kind else { return Rule::Pure };
        if function != Pow {
            return Rule::of(function);
        }
        let exponent =
            self.tree.subtree(self.arguments(place)[1]).fold(|node, own: &[f64]| match node.kind {
                Kind::Function(function) => {
                    value_at(function, [0, 1, 2].map(|at| *own.get(at).unwrap_or(&0.0)))
                }
                Kind::Constant => node.number,
                _ => f64::NAN,
            });
        let is_allowed = is_plain(exponent) || self.allows_any_power && exponent.is_finite();
        if is_allowed { Rule::Product([exponent, 0.0]) } else { Rule::Pure }
    }

    fn require(&mut self, place: usize, wanted: &Powers) {
        if let Rule::Alike(from) = self.rule(place) {
            for (at, argument) in self.arguments(place).into_iter().enumerate() {
                if at < from { drop(self.infer(argument)) } else { self.require(argument, wanted) }
            }
            return;
        }
        let (equation, size) = (combined(&self.infer(place), -1.0, wanted), self.tree.size());
        let pivots = self.named.iter().map(|own| own.0).chain(0..size);
        let rest = self.equations.add(equation, pivots);
        self.gaps.extend(rest.filter(|rest| !self.units.is_one(&rest[size..])).map(|_| place));
    }

    fn infer(&mut self, place: usize) -> Powers {
        let (arguments, pure, rule) = (self.arguments(place), self.pure(), self.rule(place));
        let mut shared = |from: usize| {
            arguments[..from].iter().for_each(|&condition| drop(self.infer(condition)));
            let first = self.infer(arguments[from]);
            arguments[from + 1..].iter().for_each(|&other| self.require(other, &first));
            first
        };
        match rule {
            _ if arguments.is_empty() => self.leaf(place),
            Rule::Alike(from) => shared(from),
            Rule::Comparison => {
                shared(0);
                pure
            }
            Rule::Product(powers) => {
                let mut product = pure.clone();
                for (&argument, power) in arguments.iter().zip(powers) {
                    match power {
                        0.0 => self.require(argument, &pure),
                        _ => product = combined(&product, power, &self.infer(argument)),
                    }
                }
                product
            }
            Rule::Pure => {
                arguments.iter().for_each(|&argument| self.require(argument, &pure));
                pure
            }
        }
    }

    fn leaf(&self, place: usize) -> Powers {
        let (nodes, kind) = (self.tree.nodes(), self.tree.nodes()[place].kind);
        let has_number = self.numbers.contains(&place) || self.name(place).is_some();
        let number = if has_number { self.unknown(place) } else { self.pure() };
        let Kind::Variable { name, .. } = kind else { return number };
        let own = match self.units.columns.iter().find(|column| column.0 == name) {
            Some((_, unit)) => self.known(&unit.powers),
            // A constant that depends on a level. Its coefficient needs no unit besides.
            None => {
                return self
                    .unknown(nodes.iter().position(|own| own.kind == kind).unwrap_or(place));
            }
        };
        combined(&own, 1.0, &number)
    }
}

impl UnitSystem {
    /// With a constant for each unit that it lacks, such as the 1/s in sin(t).
    pub fn consistent(&self, tree: &Tree) -> Tree {
        Inference::new(self, tree, &[], false).completed()
    }
}
