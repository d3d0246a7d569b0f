//! Which numbers of a finished tree were fitted, and the tree with names in their places.

use crate::Function::{Add, Div, Mul, Pow, Sub};
use crate::{Kind, Name, Node, Result, Tree};

/// Each node's parent and its place among that parent's arguments.
fn parents(tree: &Tree) -> Vec<Option<(usize, usize)>> {
    let mut pending = vec![None];
    let parent = |(index, node): (usize, &Node)| {
        let own = pending.pop().flatten();
        pending.extend((0..node.kind.arity()).rev().map(|argument| Some((index, argument))));
        own
    };
    tree.nodes().iter().enumerate().map(parent).collect()
}

/// The leaves with a fitted number. A coefficient of ±1 and a whole or half exponent are form.
pub fn constant_places(tree: &Tree) -> Vec<usize> {
    let (nodes, parents) = (tree.nodes(), parents(tree));
    let is_fitted = |&place: &usize| match nodes[place] {
        Node { kind: Kind::Variable { .. }, number } => number.abs() != 1.0,
        Node { kind: Kind::Constant, number } => {
            let is_exponent =
                parents[place].is_some_and(|(parent, at)| at == 1 && nodes[parent] == Pow.into());
            !is_exponent || (2.0 * number).fract() != 0.0
        }
        _ => false,
    };
    (0..nodes.len()).filter(is_fitted).collect()
}

/// The tree with `c0`, `c1`, … at `places`, and those names with their values. A constant that
/// leads a subtracted term takes the sign. No name is one of `taken`.
pub fn with_names(
    tree: &Tree,
    places: &[usize],
    taken: &[Name],
) -> Result<(Tree, Vec<(String, f64)>)> {
    let is_free = |prefix: &String| {
        let is_numbered = |rest: &str| rest.parse::<usize>().is_ok();
        !taken.iter().any(|name| name.as_str().strip_prefix(prefix).is_some_and(is_numbered))
    };
    let prefix = (0..)
        .map(|count| format!("c{}", "_".repeat(count)))
        .find(is_free)
        .expect("names are finite");
    let (mut nodes, parents, mut named) = (tree.nodes().to_vec(), parents(tree), Vec::new());
    for (index, &place) in places.iter().enumerate() {
        let (mut above, mut value) = (parents[place], nodes[place].number);
        while let Some((parent, 0)) =
            above.filter(|&(parent, _)| [Mul.into(), Div.into()].contains(&nodes[parent]))
        {
            above = parents[parent];
        }
        if let Some((parent, 1)) = above.filter(|&(parent, _)| nodes[parent] == Sub.into()) {
            (nodes[parent], value) = (Add.into(), -value);
        }
        named.push((format!("{prefix}{index}"), value));
    }
    for (&place, (name, _)) in places.iter().zip(&named).rev() {
        let (constant, kind) =
            (Kind::Variable { name: name.into(), lag: 0 }.into(), nodes[place].kind);
        let replacement = if kind == Kind::Constant {
            vec![constant]
        } else {
            vec![Mul.into(), constant, kind.into()]
        };
        nodes.splice(place..=place, replacement);
    }
    Ok((Tree::new(nodes)?, named))
}
