//! Numbers that people write as a small fraction, alone or with π, e or a root: 1/3, 4π, 1/√(2π).
//!
//! Fits round constants to these, and formulas are written and read with them.

use std::f64::consts::PI;
use std::sync::LazyLock;

use crate::Function::{self, Div, Exp, Log, Mul, Sqrt, Square};
use crate::eval::value_at;
use crate::{Kind, Name, Node, Tree};

/// A form's complexity is its numerator times its denominator times its unit's rarity.
const MAX_COMPLEXITY: u32 = 64;

/// What a fraction is multiplied or divided by: a function of a product, and its rarity.
const UNITS: [(Option<Function>, &[f64], u32); 9] = [
    (None, &[PI], 2),
    (Some(Square), &[PI], 4),
    (Some(Sqrt), &[2.0, PI], 6),
    (Some(Sqrt), &[PI], 8),
    (Some(Sqrt), &[2.0], 6),
    (Some(Sqrt), &[3.0], 8),
    (Some(Exp), &[1.0], 8),
    (Some(Log), &[2.0], 12),
    (Some(Log), &[10.0], 16),
];

/// In order of value.
static ALL: LazyLock<Vec<ClosedForm>> = LazyLock::new(|| {
    let mut all = Vec::new();
    for (above, below) in fractions() {
        let whole = |number: u32| (number > 1).then(|| vec![Node::constant(number.into())]);
        // Whole numbers and short decimals are plain as they are.
        if 1_000_000 % below != 0 {
            all.push(ClosedForm::new(whole(above), whole(below), above * below));
        }
        for (function, factors, rarity) in UNITS {
            let complexity = above * below * rarity;
            if complexity <= MAX_COMPLEXITY {
                let argument = product(factors.iter().map(|&factor| vec![Node::constant(factor)]));
                let unit: Vec<_> = function.map(Node::from).into_iter().chain(argument).collect();
                let times = |number| Some(product(whole(number).into_iter().chain([unit.clone()])));
                all.push(ClosedForm::new(times(above), whole(below), complexity));
                all.push(ClosedForm::new(whole(above), times(below), complexity));
            }
        }
    }
    // Of 1/√2 and √2/2, the simpler stays.
    all.sort_by_key(|form| (form.complexity, form.tree.size()));
    let mut distinct = Vec::<ClosedForm>::new();
    for form in all {
        if distinct.iter().all(|other| (other.value - form.value).abs() > 1e-12) {
            distinct.push(form);
        }
    }
    distinct.sort_by(|a, b| a.value.total_cmp(&b.value));
    distinct
});

/// Numerators and denominators, in lowest terms.
fn fractions() -> impl Iterator<Item = (u32, u32)> {
    (1..=MAX_COMPLEXITY)
        .flat_map(|above| (1..=MAX_COMPLEXITY / above).map(move |below| (above, below)))
        .filter(|&(above, below)| (2..=above).all(|by| above % by != 0 || below % by != 0))
}

fn product(factors: impl Iterator<Item = Vec<Node>>) -> Vec<Node> {
    factors.reduce(|a, b| [vec![Mul.into()], a, b].concat()).unwrap_or_default()
}

fn computed(tree: &Tree) -> f64 {
    tree.fold(|node, arguments: &[f64]| match node.kind {
        Kind::Function(function) => {
            value_at(function, [arguments[0], arguments[arguments.len() - 1], 0.0])
        }
        _ => node.number,
    })
}

/// A positive number. Those that look it up ignore a sign.
pub struct ClosedForm {
    /// What `tree` computes, to the bit.
    pub value: f64,
    /// Its leaves are π and whole numbers.
    pub tree: Tree,
    complexity: u32,
}

impl ClosedForm {
    /// A part that is `None` is 1.
    fn new(above: Option<Vec<Node>>, below: Option<Vec<Node>>, complexity: u32) -> Self {
        let above = above.unwrap_or(vec![Node::constant(1.0)]);
        let nodes = match below {
            Some(below) => [vec![Div.into()], above, below].concat(),
            None => above,
        };
        let tree = Tree::new(nodes).expect("the parts are trees");
        Self { value: computed(&tree), tree, complexity }
    }

    pub fn nearest(number: f64) -> &'static Self {
        let place = ALL.partition_point(|form| form.value < number.abs()).clamp(1, ALL.len() - 1);
        let (below, above) = (&ALL[place - 1], &ALL[place]);
        if number.abs() - below.value < above.value - number.abs() { below } else { above }
    }

    /// The one that is exactly this number.
    pub fn of(number: f64) -> Option<&'static Self> {
        Some(Self::nearest(number)).filter(|form| form.value == number.abs())
    }

    /// Whether none of its symbols could be taken for one of these variables.
    pub fn is_clear_beside(&self, variables: &[Name]) -> bool {
        let is_named = |node: &Node, name: &str| match node.kind {
            Kind::Function(Exp) => matches!(name, "exp" | "e" | "E"),
            Kind::Function(function @ (Sqrt | Log)) => name == function.name(),
            _ => node.number == PI && matches!(name, "pi" | "π"),
        };
        !variables
            .iter()
            .any(|name| self.tree.nodes().iter().any(|node| is_named(node, name.as_str())))
    }

    /// The 4π of 1/(4π), if its numerator is 1.
    pub fn divisor(&self) -> Option<f64> {
        let is_reciprocal = self.tree.nodes().starts_with(&[Div.into(), Node::constant(1.0)]);
        is_reciprocal.then(|| computed(&self.tree.subtree(2)))
    }

    /// The chance that an arbitrary number of this size is within `distance` of a form as simple.
    pub fn chance(&self, distance: f64) -> f64 {
        // They are counted over a factor of 2 each way.
        let is_rival = |other: &&Self| {
            other.complexity <= self.complexity && (0.5..=2.0).contains(&(other.value / self.value))
        };
        let density = ALL.iter().filter(is_rival).count() as f64 / (libm::log(4.0) * self.value);
        2.0 * distance * density
    }
}
