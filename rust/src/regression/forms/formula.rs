//! A formula whose constants have names, and the ways to rewrite its tree.

use crate::Function::{Add, Div, If, Mul, Neg, Sub};
use crate::error::require;
use crate::eval::interval::Interval;
use crate::{Kind, Name, Node, Result, Tree};

const UNLIMITED: Interval = Interval { low: f64::NEG_INFINITY, high: f64::INFINITY };

#[derive(Clone)]
pub struct Constant {
    pub name: Name,
    /// If it has a value for each level, the index of that category.
    pub category: Option<usize>,
    pub values: Vec<f64>,
    pub limits: Interval,
    pub is_fixed: bool,
    /// Whether `values` are worth starting from.
    pub has_start: bool,
}

impl Constant {
    pub fn plain(name: Name, value: f64) -> Self {
        let values = vec![value];
        Self { name, category: None, values, limits: UNLIMITED, is_fixed: false, has_start: true }
    }
}

/// A constant's limits as an interval. Fails unless they rise and hold the `given` value.
pub fn checked_limits(
    name: Name,
    (low, high): (Option<f64>, Option<f64>),
    given: Option<f64>,
) -> Result<Interval> {
    let (low, high) = (low.unwrap_or(UNLIMITED.low), high.unwrap_or(UNLIMITED.high));
    require!(low < high, "the limits of {name} must rise, and are {low} and {high}");
    if let Some(value) = given {
        require!(
            (low..=high).contains(&value),
            "{name} is given as {value}, beyond its limits {low} and {high}"
        );
    }
    Ok(Interval { low, high })
}

/// `c0`, `c1`, …, apart from those that are `taken`.
pub fn unused_names(taken: &[Name]) -> impl Iterator<Item = Name> {
    (0..).map(|at| Name::from(format!("c{at}"))).filter(|name| !taken.contains(name))
}

/// The tree reads each constant as a variable.
#[derive(Clone)]
pub struct Formula {
    pub tree: Tree,
    pub constants: Vec<Constant>,
}

impl Formula {
    /// How many numbers are fitted.
    pub fn unknowns(&self) -> usize {
        self.constants.iter().filter(|one| !one.is_fixed).map(|one| one.values.len()).sum()
    }

    /// The tree with the values of the plain constants that `is_chosen`. Every node keeps its place.
    pub fn with_values(&self, is_chosen: impl Fn(&Constant) -> bool) -> Result<Tree> {
        let valued = |node: &Node| {
            let constant = self.constants.iter().find(|one| name_of(node) == Some(one.name));
            match constant.filter(|one| one.category.is_none() && is_chosen(one)) {
                Some(constant) => Node::constant(node.number * constant.values[0]),
                None => *node,
            }
        };
        Tree::new(self.tree.nodes().iter().map(valued).collect())
    }
}

pub fn name_of(node: &Node) -> Option<Name> {
    if let Kind::Variable { name, .. } = node.kind { Some(name) } else { None }
}

pub fn variable(name: Name) -> Node {
    Kind::Variable { name, lag: 0 }.into()
}

/// `replacement` is given each node and its rewritten arguments.
pub fn rewritten(
    tree: &Tree,
    mut replacement: impl FnMut(Node, &[Vec<Node>]) -> Option<Vec<Node>>,
) -> Result<Tree> {
    Tree::new(tree.fold(|node, arguments: &[Vec<Node>]| {
        replacement(node, arguments).unwrap_or_else(|| [vec![node], arguments.concat()].concat())
    }))
}

/// `nodes` with `replacement(name)` in the place of each variable that has one.
pub fn substituted(nodes: &[Node], replacement: impl Fn(Name) -> Option<Vec<Node>>) -> Vec<Node> {
    let replaced = |node: &Node| match name_of(node).and_then(&replacement).as_deref() {
        None => vec![*node],
        Some(&[leaf]) => vec![Node { number: leaf.number * node.number, ..leaf }],
        Some(nodes) if node.number == 1.0 => nodes.to_vec(),
        Some(nodes) => [&[Mul.into(), Node::constant(node.number)], nodes].concat(),
    };
    nodes.iter().flat_map(replaced).collect()
}

/// The nodes of `body`, with `arguments` in the place of the variables `names`.
pub fn applied(body: &[Node], names: &[Name], arguments: &[Vec<Node>]) -> Vec<Node> {
    substituted(body, |name| Some(arguments[names.iter().position(|&own| own == name)?].clone()))
}

/// For each node, the place after its subtree.
pub fn subtree_ends(tree: &Tree) -> Vec<usize> {
    let (mut ends, mut place) = (vec![0; tree.size()], tree.size());
    tree.fold(|_, children: &[usize]| {
        place -= 1;
        ends[place] = children.last().copied().unwrap_or(place + 1);
        ends[place]
    });
    ends
}

/// Many of `count` constants in which the tree is linear, all at once. `owners` has the constant
/// of each node that is one.
pub fn linear_constants(tree: &Tree, owners: &[Option<usize>], count: usize) -> Vec<bool> {
    let is_linear = |chosen: &[bool]| {
        let mut place = tree.size();
        let degree = tree.fold(|node, degrees: &[u8]| {
            place -= 1;
            match (node.kind, degrees) {
                (_, []) => u8::from(owners[place].is_some_and(|owner| chosen[owner])),
                (Kind::Function(Add | Sub), &[a, b]) | (Kind::Function(If), &[0, a, b]) => a.max(b),
                (Kind::Function(Mul), &[a, b]) => (a + b).min(2),
                (Kind::Function(Neg), &[a]) | (Kind::Function(Div), &[a, 0]) => a,
                _ => 2 * u8::from(degrees.iter().any(|&degree| degree > 0)),
            }
        });
        degree < 2
    };
    let greedy = |order: &mut dyn Iterator<Item = usize>| {
        let mut chosen = vec![false; count];
        for at in order {
            chosen[at] = true;
            chosen[at] = is_linear(&chosen);
        }
        chosen
    };
    let size = |chosen: &[bool]| chosen.iter().filter(|&&is_chosen| is_chosen).count();
    let (forwards, backwards) = (greedy(&mut (0..count)), greedy(&mut (0..count).rev()));
    if size(&backwards) > size(&forwards) { backwards } else { forwards }
}
