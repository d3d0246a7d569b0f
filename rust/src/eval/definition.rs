//! A user's own functions, each given as a formula or as the host's code.

use std::fmt;
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::derivatives::{Columns, ReverseMode, add_scaled};
use super::enclosure::enclose;
use super::interval::Interval;
use super::tape::{Input, Source, Tape};
use super::{External, Operand};
use crate::error::{abandon, invalid, require};
use crate::vector::{Real, aligned};
use crate::{Function, Kind, Name, Node, Result, Tree};

/// What a function's formula calls its arguments.
const ARGUMENTS: [&str; 3] = ["a", "b", "c"];
/// The step of a central difference, as a share of the argument.
const STEP: f64 = 1e-5;
/// For each arity, the points along each side of a box at which its values are tried.
const GRID: [usize; 3] = [65, 9, 5];
/// The effort of tightening a formula's bounds to those values.
const PASSES: usize = 48;
/// The most nodes in a tree whose functions are written out.
const MOST_EXPANDED: usize = 20_000;

pub struct Definition {
    pub name: Name,
    pub arity: usize,
    body: Body,
    parity: OnceLock<Option<f64>>,
}

enum Body {
    Formula(Formula),
    /// Its errors [abandon] the work.
    Host(External<f64>),
}

struct Formula {
    tree: Tree,
    arguments: Vec<Name>,
    tape: Tape,
    /// Which argument each of the tape's variables is.
    places: Vec<usize>,
}

impl Definition {
    /// From infix text in `a`, in `a` and `b`, or in `a`, `b` and `c`.
    pub fn function(name: Name, text: &str) -> Result<Self> {
        let read = || {
            let tree = Tree::from_infix(text)?;
            let arguments = &ARGUMENTS[..tree.names().len().clamp(1, ARGUMENTS.len())];
            require!(!tree.names().is_empty(), "it does not use its argument, a");
            Self::formula(name, tree, arguments.iter().map(|&name| name.into()).collect())
        };
        read().map_err(|error| invalid!("in the formula of the function {name:?}: {error}"))
    }

    pub fn formula(name: Name, tree: Tree, arguments: Vec<Name>) -> Result<Self> {
        let (tape, variables) = Tape::of_tree(&tree, &[], &Definitions::default())?;
        let place = |variable: Kind| {
            let is_it = |&name: &Name| variable == Kind::Variable { name, lag: 0 };
            arguments.iter().position(is_it).ok_or_else(|| {
                let names: Vec<_> = arguments.iter().map(Name::as_str).collect();
                invalid!("it may use only {}, not {variable}", names.join(" and "))
            })
        };
        let places = variables.into_iter().map(place).collect::<Result<_>>()?;
        let arity = arguments.len();
        let body = Body::Formula(Formula { tree, arguments, tape, places });
        Ok(Self { name, arity, body, parity: OnceLock::new() })
    }

    pub fn host(name: Name, arity: usize, compute: External<f64>) -> Self {
        Self { name, arity, body: Body::Host(compute), parity: OnceLock::new() }
    }

    pub fn kind(&self) -> Kind {
        Kind::Opaque { name: self.name, arity: self.arity as u16 }
    }

    pub fn is_formula(&self) -> bool {
        matches!(self.body, Body::Formula(_))
    }

    /// Operands are at least as long as `out`.
    #[inline(never)]
    pub fn apply<T: Real>(&self, operands: &[Operand<T>], out: &mut [T]) {
        match &self.body {
            Body::Formula(formula) => formula.run(operands, None, out),
            Body::Host(compute) => {
                let values = call(compute, &doubles(&operands[..self.arity], out.len()));
                out.iter_mut().zip(values).for_each(|(out, value)| *out = T::from_f64(value));
            }
        }
    }

    /// Writes the derivative by one argument, or 0 where that is not finite.
    #[inline(never)]
    pub fn slopes<T: Real>(&self, operands: &[Operand<T>], argument: usize, out: &mut [T]) {
        match &self.body {
            Body::Formula(formula) => formula.run(operands, Some(argument), out),
            Body::Host(compute) => {
                let rows = out.len();
                let mut columns = doubles(&operands[..self.arity], rows);
                columns.iter_mut().for_each(|column| column.extend_from_within(..));
                let (below, above) = columns[argument].split_at_mut(rows);
                let usual = below.iter().map(|value| value.abs()).sum::<f64>() / rows as f64;
                for (below, above) in below.iter_mut().zip(above) {
                    let step = STEP * (below.abs() + 1e-3 * usual);
                    (*below, *above) = (*below - step, *above + step);
                }
                let (values, moved) = (call(compute, &columns), &columns[argument]);
                for (at, out) in out.iter_mut().enumerate() {
                    let rise = values[rows + at] - values[at];
                    *out = T::from_f64(rise / (moved[rows + at] - moved[at]));
                }
            }
        }
        let zero = T::zeroed();
        out.iter_mut().for_each(|out| *out = if *out * zero == zero { *out } else { zero });
    }

    /// Its values on columns of one length.
    pub fn values(&self, columns: &[Vec<f64>]) -> Vec<f64> {
        let mut values = vec![0.0; columns[0].len()];
        self.apply(&as_operands(columns), &mut values);
        values
    }

    pub fn value_at(&self, arguments: &[f64]) -> f64 {
        self.values(&arguments.iter().map(|&value| vec![value]).collect::<Vec<_>>())[0]
    }

    /// 1 if it has one argument and is even, or -1 if it is odd, as far as a wide range shows.
    pub fn parity(&self) -> Option<f64> {
        *self.parity.get_or_init(|| {
            (self.arity == 1).then_some(())?;
            let sizes = (-200..200).map(|power| libm::exp(f64::from(power) / 7.0));
            let values = self.values(&[sizes.flat_map(|size| [size, -size]).collect()]);
            [1.0, -1.0].into_iter().find(|sign| {
                let agrees =
                    |pair: &[f64]| pair[0] == sign * pair[1] || pair.iter().all(|y| y.is_nan());
                values.chunks_exact(2).all(agrees)
            })
        })
    }

    /// Bounds on its values over a box. Those of the host's code are only seen on a grid.
    #[inline(never)]
    pub fn bounds(&self, sides: [Interval; 3]) -> Interval {
        if !sides[..self.arity].iter().all(|side| side.width().is_finite()) {
            return Interval::UNDEFINED;
        }
        let count = GRID[self.arity - 1];
        let column = |argument: usize| {
            let (side, stride) = (sides[argument], count.pow(argument as u32));
            let share = |at: usize| (at / stride % count) as f64 / (count - 1) as f64;
            let value = |at| (side.low + share(at) * side.width()).min(side.high);
            (0..count.pow(self.arity as u32)).map(value).collect()
        };
        let values = self.values(&(0..self.arity).map(column).collect::<Vec<_>>());
        let seen = values.into_iter().map(Interval::from).reduce(Interval::hull);
        let seen = seen.expect("a grid has points");
        match &self.body {
            Body::Formula(Formula { tape, places, .. }) if seen.is_finite() => {
                let margin = 0.25 * seen.width();
                let goal = Interval { low: seen.low - margin, high: seen.high + margin };
                enclose(tape, &[], |variable| sides[places[variable]], goal, PASSES)
            }
            _ if seen.is_finite() => seen,
            _ => Interval::UNDEFINED,
        }
    }
}

pub fn as_operands(columns: &[Vec<f64>]) -> Vec<Operand<'_, f64>> {
    columns.iter().map(|values| Operand { values, scale: 1.0 }).collect()
}

fn doubles<T: Real>(operands: &[Operand<T>], rows: usize) -> Vec<Vec<f64>> {
    let column = |Operand { values, scale }: &Operand<T>| {
        values[..rows].iter().map(|value| value.to_f64() * scale.to_f64()).collect()
    };
    operands.iter().map(column).collect()
}

fn call(compute: &External<f64>, columns: &[Vec<f64>]) -> Vec<f64> {
    let mut values = vec![0.0; columns[0].len()];
    compute(&as_operands(columns), &mut values).unwrap_or_else(|error| abandon(error));
    values
}

impl Formula {
    /// Writes its values, or its derivative `by` an argument.
    fn run<T: Real>(&self, operands: &[Operand<T>], by: Option<usize>, out: &mut [T]) {
        let (tape, width) = (&self.tape, out.len().max(1).next_multiple_of(T::LINE));
        let (mut columns, mut result) = (Columns::new(width), aligned(T::zeroed(), width));
        let columns = columns.first(self.places.len());
        for (column, &place) in columns.chunks_exact_mut(width).zip(&self.places) {
            operands[place].write_to(column);
        }
        let columns = &*columns;
        let variables = &|index: usize| &columns[index * width..][..width];
        let mut reverse_mode = ReverseMode::new(width);
        reverse_mode.forward(tape, &[], variables);
        if let Some(argument) = by {
            let is_wanted = |input: &Input| matches!(input.source, Source::Variable(index) if self.places[index] == argument);
            reverse_mode.backward(tape, &[], variables, is_wanted, |input, adjoint, _| {
                let scale = adjoint.scale * T::from_f64(input.scale(&[]));
                add_scaled(Operand { scale, ..adjoint }, &mut result);
            });
        } else {
            reverse_mode.total(tape, &[], variables, &mut result);
        }
        out.copy_from_slice(&result[..out.len()]);
    }

    /// With these subtrees in the places of its arguments. It stops soon after [`MOST_EXPANDED`].
    fn applied_to(&self, arguments: &[Vec<Node>]) -> Vec<Node> {
        let mut nodes = Vec::new();
        for &node in self.tree.nodes() {
            let is_it = |&name: &Name| node.kind == Kind::Variable { name, lag: 0 };
            match self.arguments.iter().position(is_it) {
                _ if nodes.len() > MOST_EXPANDED => break,
                Some(place) => {
                    let weight = [Function::Mul.into(), Node::constant(node.number)];
                    nodes.extend(weight.into_iter().filter(|_| node.number != 1.0));
                    nodes.extend_from_slice(&arguments[place]);
                }
                None => nodes.push(node),
            }
        }
        nodes
    }
}

/// The functions of one fit have different names.
impl PartialEq for Definition {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl fmt::Debug for Definition {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.kind(), out)
    }
}

impl Serialize for Definition {
    fn serialize<S: Serializer>(&self, to: S) -> std::result::Result<S::Ok, S::Error> {
        let formula = match &self.body {
            Body::Formula(formula) => Some((&formula.tree, &formula.arguments)),
            Body::Host(_) => None,
        };
        (self.name, formula).serialize(to)
    }
}

impl<'a> Deserialize<'a> for Definition {
    fn deserialize<D: Deserializer<'a>>(from: D) -> std::result::Result<Self, D::Error> {
        let read = match Deserialize::deserialize(from)? {
            (name, Some((tree, arguments))) => Self::formula(name, tree, arguments),
            (name, None) => Err(invalid!("the code of {name:?} cannot leave its process")),
        };
        read.map_err(serde::de::Error::custom)
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Definitions(pub Vec<Arc<Definition>>);

impl Definitions {
    pub fn get(&self, kind: Kind) -> Option<&Arc<Definition>> {
        self.0.iter().find(|own| own.kind() == kind)
    }

    /// `tree` with each formula written out. It may call no function but these.
    pub fn expanded(&self, tree: &Tree) -> Result<Tree> {
        for Node { kind, .. } in tree.nodes() {
            let is_known = !matches!(kind, Kind::Opaque { .. }) || self.get(*kind).is_some();
            require!(is_known, "no function {kind} of {} argument(s) is defined", kind.arity());
        }
        let mut is_too_large = false;
        let nodes = tree.fold(|node, arguments: &[Vec<Node>]| {
            let nodes = match self.get(node.kind).map(|own| &own.body) {
                _ if is_too_large => Vec::new(),
                Some(Body::Formula(formula)) => formula.applied_to(arguments),
                _ => [node].into_iter().chain(arguments.concat()).collect(),
            };
            is_too_large |= nodes.len() > MOST_EXPANDED;
            nodes
        });
        require!(
            !is_too_large,
            "with its functions written out, a formula has over {MOST_EXPANDED} nodes"
        );
        Tree::new(nodes)
    }
}
