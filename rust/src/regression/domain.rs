//! Where a model holds, and what it predicts elsewhere.
//!
//! Stored models predict by [`guarded`], so a change to it needs a new version of the model file.

use super::config::Config;
use crate::Function::{Div, Log, Max, Min, Mul, Pow, ProtectedDiv, Sqrt};
use crate::error::invalid;
use crate::eval::interval::Interval;
use crate::optimize::clean;
use crate::{Function, Kind, Name, Node, Result, Tree};

/// A law holds for inputs up to this many times the largest seen.
const REACH: f64 = 1e9;
/// A part that could pass this is held,
const OVERFLOW: f64 = 1e300;
/// to this or to [`REACH`] times its values in the domain.
const HELD: f64 = 1e60;

/// A little more than `range`, with short ends. A column of one sign keeps it.
pub fn around(range: Interval, config: &Config) -> Interval {
    let (margin, least_share) =
        (config.domain.input_margin * range.width(), config.domain.least_share);
    let below = |end: f64| {
        let added = if end >= 0.0 { margin.min((1.0 - least_share) * end) } else { margin };
        let step = power_of_ten(added / 10.0);
        let mut moved = ((end - added) / step).ceil() * step;
        clean(&mut moved);
        if moved < end { moved } else { end }
    };
    Interval { low: below(range.low), high: -below(-range.high) + 0.0 }
}

/// The nearest at or above `value`.
fn power_of_ten(value: f64) -> f64 {
    format!("1e{}", libm::log10(value).ceil().clamp(-300.0, 300.0)).parse().unwrap_or(value)
}

/// A subtree, with bounds on it over the domain and over all inputs.
struct Part {
    nodes: Vec<Node>,
    inside: Interval,
    anywhere: Interval,
}

impl Part {
    fn constant(value: f64) -> Self {
        Self { nodes: vec![Node::constant(value)], inside: value.into(), anywhere: value.into() }
    }

    fn call(function: Function, arguments: &[&Self]) -> Self {
        let bounds = |of: fn(&Self) -> Interval| {
            function
                .bounds([0, 1, 2].map(|at| arguments.get(at).map_or(0.0.into(), |part| of(part))))
        };
        let nodes = arguments.iter().flat_map(|part| part.nodes.iter().copied());
        Self {
            nodes: [function.into()].into_iter().chain(nodes).collect(),
            inside: bounds(|part| part.inside),
            anywhere: bounds(|part| part.anywhere),
        }
    }

    fn at_least(&self, low: f64) -> Self {
        Self::call(Max, &[self, &Self::constant(low)])
    }

    /// It must not be NaN.
    fn within(&self, limits: Interval) -> Self {
        let held = Self::call(Min, &[&self.at_least(limits.low), &Self::constant(limits.high)]);
        Self { anywhere: limits, ..held }
    }

    /// Held at 0, or just above it.
    fn positive(&self, may_be_zero: bool) -> Self {
        let least = if self.inside.low > 0.0 { self.inside.low / REACH } else { 0.0 };
        self.at_least(if may_be_zero { 0.0 } else { power_of_ten(least) })
    }

    fn finite(self) -> Self {
        if self.anywhere.magnitude().high < OVERFLOW {
            return self;
        }
        let limit = power_of_ten((REACH * self.inside.magnitude().high).max(HELD));
        self.within(Interval { low: -limit, high: limit })
    }
}

/// A tree that has the values of `tree` wherever those are defined within the domain, and is finite
/// on every finite row.
///
/// Each input is held to its `domain`, unless the formula `extrapolates`. Then, as where a formula
/// has a pole, the argument of a root, power or logarithm is held positive, a quotient by 0 is 1,
/// and nothing overflows.
pub fn guarded(
    tree: &Tree,
    domain: impl Fn(Name) -> Option<Interval>,
    extrapolates: bool,
) -> Result<Tree> {
    for (name, _) in tree.variables() {
        let is_sound = |domain: &Interval| domain.is_defined() && domain.is_finite();
        domain(name)
            .filter(is_sound)
            .ok_or_else(|| invalid!("the column {name:?} has no domain"))?;
    }
    let root = tree.fold(|node, arguments: &[Part]| {
        let function = match node.kind {
            Kind::Function(function) => function,
            Kind::Variable { name, .. } => {
                let inside = domain(name).expect("it was checked");
                let reach =
                    power_of_ten(REACH * inside.magnitude().high).max(inside.magnitude().high);
                let limits =
                    if extrapolates { Interval { low: -reach, high: reach } } else { inside };
                let held =
                    Part { nodes: vec![node.kind.into()], inside, anywhere: limits }.within(limits);
                let is_plain = node.number == 1.0;
                return if is_plain {
                    held
                } else {
                    Part::call(Mul, &[&Part::constant(node.number), &held]).finite()
                };
            }
            _ => return Part::constant(node.number),
        };
        let (first, last) = (&arguments[0], &arguments[arguments.len() - 1]);
        // With a margin for the last digits, in which bounds may be off.
        let is_positive = first.anywhere.low > 1e-12 * first.anywhere.high.min(1.0);
        let is_whole = last.anywhere.width() == 0.0 && last.anywhere.low.fract() == 0.0;
        let part = match function {
            Sqrt | Log if !is_positive => {
                Part::call(function, &[&first.positive(function == Sqrt)])
            }
            Pow if !is_positive && !is_whole => {
                Part::call(Pow, &[&first.positive(last.anywhere.low > 0.0), last])
            }
            Div if last.anywhere.contains(0.0) => Part::call(ProtectedDiv, &[first, last]),
            _ => Part::call(function, &arguments.iter().collect::<Vec<_>>()),
        };
        part.finite()
    });
    Tree::new(root.nodes)
}
