//! What the user demands of every formula: its shape over the domain, and how it is written.
//!
//! The shape is proved by interval arithmetic, as in Kronberger et al. (2022).

mod limits;
mod repair;

use std::sync::Arc;

pub(super) use limits::side;
pub use repair::Repairer;
use serde::{Deserialize, Serialize};

use crate::Function::*;
use crate::eval::interval::Interval;
use crate::eval::proof::Prover;
use crate::{Kind, Name, Node, Tree};

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Constraints {
    /// Columns, each with the sign of the slope by it.
    pub monotone: Vec<(Name, f64)>,
    /// The lowest and the highest output.
    pub bounds: [Option<f64>; 2],
    /// The further nats of each use of a function.
    pub costs: Vec<(String, f64)>,
    /// The most calls within each other.
    pub max_nesting: Option<usize>,
    /// An outer function, an inner one, and how deeply that may be nested in it.
    pub nested: Vec<(String, String, usize)>,
    /// The columns that every formula reads.
    pub required: Vec<Name>,
    pub lacks_offset: bool,
}

fn is_named(kind: Kind, wanted: &str) -> bool {
    match kind {
        Kind::Function(function) => function.name() == wanted,
        Kind::Opaque { name, .. } => name.as_str() == wanted,
        _ => false,
    }
}

/// The most calls within each other. Arithmetic and whole powers are no calls.
fn nesting(tree: &Tree) -> usize {
    let root = tree.fold(|node, arguments: &[(usize, bool)]| {
        let is_call = match node.kind {
            Kind::Function(Add | Sub | Mul | Div | ProtectedDiv | Neg | Square | Cube) => false,
            Kind::Function(Pow) => !arguments[1].1,
            _ => !arguments.is_empty(),
        };
        let inner = arguments.iter().map(|argument| argument.0).max().unwrap_or(0);
        (inner + usize::from(is_call), node.kind == Kind::Constant && node.number.fract() == 0.0)
    });
    root.0
}

/// How deeply `inner` is nested in itself, within any `outer`.
fn nesting_of(tree: &Tree, outer: &str, inner: &str) -> usize {
    let root = tree.fold(|node, arguments: &[(usize, usize)]| {
        let (depth, worst) = arguments.iter().fold((0, 0), |a, b| (a.0.max(b.0), a.1.max(b.1)));
        let worst = if is_named(node.kind, outer) { worst.max(depth) } else { worst };
        (depth + usize::from(is_named(node.kind, inner)), worst)
    });
    root.1
}

/// Whether one of its terms reads nothing that `is_column`.
fn has_offset(tree: &Tree, is_column: &dyn Fn(Name) -> bool) -> bool {
    let root = tree.fold(|node, arguments: &[(bool, bool)]| {
        let reads = arguments.iter().any(|argument| argument.0);
        match node.kind {
            Kind::Variable { name, .. } => (is_column(name), !is_column(name)),
            Kind::Constant => (false, node.number != 0.0),
            Kind::Function(Add | Sub | Neg) => (reads, arguments.iter().any(|argument| argument.1)),
            _ => (reads, !reads),
        }
    });
    root.1
}

impl Constraints {
    /// What the functions among `nodes` cost.
    pub fn nats(&self, nodes: &[Node]) -> f64 {
        let uses = |name: &str| nodes.iter().filter(|node| is_named(node.kind, name)).count();
        self.costs.iter().map(|(name, cost)| cost * uses(name) as f64).sum()
    }

    pub fn is_monotone_in(&self, column: Name) -> bool {
        self.monotone.iter().any(|own| own.0 == column)
    }

    /// Each bound as a sign, and the least that the output times this may be.
    fn goals(&self) -> impl Iterator<Item = (f64, f64)> {
        let ends = [1.0, -1.0].into_iter().zip(self.bounds);
        ends.filter_map(|(sign, end)| Some((sign, sign * end?)))
    }

    fn allows_nesting(&self, tree: &Tree) -> bool {
        self.max_nesting.is_none_or(|most| nesting(tree) <= most)
            && self
                .nested
                .iter()
                .all(|(outer, inner, most)| nesting_of(tree, outer, inner) <= *most)
    }

    /// The option that the way a tree is written breaks. Other variables than those that
    /// `is_column` are constants that depend on a level.
    fn breach_of_form(&self, tree: &Tree, is_column: &dyn Fn(Name) -> bool) -> Option<&str> {
        let is_read = |name: &Name| tree.variables().any(|own| own.0 == *name);
        match () {
            () if !self.allows_nesting(tree) => Some("max_nesting"),
            () if !self.required.iter().all(is_read) => Some("required"),
            () if self.lacks_offset && has_offset(tree, is_column) => Some("offset"),
            () => None,
        }
    }

    /// The option that a tree is not proved to keep.
    fn breach_of_shape(&self, prover: &Prover) -> Option<&str> {
        let is_monotone =
            |&(name, sign): &(Name, f64)| prover.least_slope(name, sign).proved >= 0.0;
        let is_bounded = |(sign, goal)| prover.least_value(sign, goal).proved >= goal;
        match () {
            () if !self.monotone.iter().all(is_monotone) => Some("monotone"),
            () if !self.goals().all(is_bounded) => Some("bounds"),
            () => None,
        }
    }
}

impl super::Inputs {
    pub fn with_constraints(mut self: Arc<Self>, constraints: Option<Constraints>) -> Arc<Self> {
        if let Some(constraints) = constraints {
            Arc::make_mut(&mut self).constraints = Some(Arc::new(constraints));
        }
        self
    }

    /// Of a column or an effect.
    fn domain_of(&self, name: Name) -> Interval {
        let index = self.algebra.index(Kind::Variable { name, lag: 0 });
        index.map_or(Interval::UNDEFINED, |index| self.columns[index].domain)
    }

    fn is_column(&self, name: Name) -> bool {
        self.effects.iter().all(|effect| effect.name != name)
    }

    /// Whether a tree in the user's units is proved to keep the constraints.
    pub fn obeys(&self, tree: &Tree) -> bool {
        self.constraints.as_ref().is_none_or(|own| {
            let passes = self.config.proofs.final_passes;
            let prover =
                || Prover::new(tree, &self.algebra.own, &|name| self.domain_of(name), passes);
            own.breach_of_form(tree, &|name| self.is_column(name)).is_none()
                && own.breach_of_shape(&prover()).is_none()
        })
    }
}
