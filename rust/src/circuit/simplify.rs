//! A smaller Boolean tree with the same truth table.

use super::netlist::{Extent, Netlist, Signal};
use super::parts::{FIRST_CONSTANT, FIRST_VARIABLE, Parts};
use super::walk::{Goal, MOVES, Output, Walker};
use crate::error::require;
use crate::eval::{Table, Word};
use crate::tree::MAX_NODES;
use crate::{Forest, Function, Kind, Name, Node, Result, Rng, Tree, Workers};

/// The most variables that are tabulated at once.
const MOST_VARIABLES: usize = 16;
/// The walks for each gate, unless they would simulate more than so many words in all.
const WALKS_PER_GATE: usize = 30;
const MOST_WORDS: usize = 1 << 30;

/// An equivalent tree that is no larger, with new gates only from `functions` or else its own.
///
/// Several outputs are measured by their distinct gates. Of a tree with too many variables, the
/// largest subtrees that have few enough are simplified each by itself.
pub fn simplified(tree: &Tree, functions: Option<&[Function]>, workers: &Workers) -> Result<Tree> {
    let is_circuit = tree.nodes()[0].kind.is_outputs();
    require!(!tree.is_program(), "a tree with defined functions must first be inlined");
    let mut kinds = Vec::new();
    let mut note = |node: Node| {
        require!(
            u64::supports(node) && !matches!(node.kind, Kind::Opaque { .. }),
            "only trees of built-in Boolean functions can be simplified, not one with {node}"
        );
        if node.kind.arity() > 0 && !kinds.contains(&node.kind) {
            kinds.push(node.kind);
        }
        Ok(kinds.len())
    };
    let given = functions.into_iter().flatten().try_fold(0, |_, &one| note(one.into()))?;
    let all = tree.nodes()[is_circuit.into()..].iter().try_fold(0, |_, &node| note(node))?;
    let usable = if functions.is_some() { given } else { all };
    let (mut nodes, mut place, is_narrow) = (Vec::new(), 0, narrow_places(tree));
    while let Some(&node) = tree.nodes().get(place) {
        if node.kind.arity() > 0 && is_narrow[place] {
            let part = tree.subtree(place);
            place += part.size();
            nodes.extend_from_slice(walked(&part, (&kinds, usable), is_circuit, workers)?.nodes());
        } else {
            place += 1;
            nodes.push(node);
        }
    }
    // Parts that were simplified apart may share less than they did.
    let simple = Tree::new(nodes)?;
    Ok(if is_circuit && simple.gates() > tree.gates() { tree.clone() } else { simple })
}

/// For each node, whether its subtree has few enough variables.
fn narrow_places(tree: &Tree) -> Vec<bool> {
    let mut is_narrow = Vec::with_capacity(tree.size());
    tree.fold(|node, below: &[Vec<Name>]| {
        let mut names = Vec::new();
        let own = if let Kind::Variable { name, .. } = node.kind { Some(name) } else { None };
        for &name in below.iter().flatten().chain(&own) {
            if names.len() <= MOST_VARIABLES && !names.contains(&name) {
                names.push(name);
            }
        }
        is_narrow.push(names.len() <= MOST_VARIABLES);
        names
    });
    is_narrow.reverse();
    is_narrow
}

fn walked(
    tree: &Tree,
    (functions, usable): (&[Kind], usize),
    in_circuit: bool,
    workers: &Workers,
) -> Result<Tree> {
    let (inputs, top) = (Table::of_every_case(&tree.names())?, tree.nodes()[0].kind);
    let (parts, mut forest) = (Parts::new(functions, usable, &inputs)?, Forest::default());
    let (mut walker, root) = (Walker::new(parts.leaves(&inputs)), forest.plant(tree));
    let netlist = &mut walker.netlist;
    parts.read(&forest, root, netlist);
    netlist.require_room()?;
    netlist.simulate();
    let values: Vec<_> = netlist.wires().map(|at| netlist.value(at as Signal).to_vec()).collect();
    let (cares, shares) = (inputs.in_use(), top.is_outputs());
    // A problem's circuit stays one, so it gains no constants.
    let has_variables = !inputs.names().is_empty();
    let goal = Goal {
        outputs: &values.iter().map(|values| Output { values, cares: &cares }).collect::<Vec<_>>(),
        basis: &parts.basis,
        first_divisor: if in_circuit && has_variables { FIRST_VARIABLE } else { FIRST_CONSTANT },
        most: Extent { size: (2 * tree.size() + 20).min(MAX_NODES - 1) as u32, levels: u32::MAX },
        shares,
    };
    let words = MOVES * netlist.gates.len() * (netlist.width + 16);
    let walks = (WALKS_PER_GATE * (netlist.gate_count() + 1)).min(MOST_WORDS.div_ceil(words));
    let measure = |one: &Netlist| (if shares { one.gate_count() } else { 0 }, one.extent().size);
    let gates = |one: &Netlist| one.gates[one.first_gate..].to_vec();
    // Only a gain is kept, so that a tree with none to make stays as it was written.
    let (mut least, mut kept, mut rng) = (measure(netlist), gates(netlist), Rng::new(0));
    for _ in 0..walks {
        walker.walk(&goal, &mut rng, workers)?;
        if measure(&walker.netlist) < least {
            (least, kept) = (measure(&walker.netlist), gates(&walker.netlist));
        }
    }
    let outputs = parts.write(&kept, &mut forest);
    let root = if shares { forest.join_all(top, &outputs) } else { outputs[0] };
    Ok(forest.tree(root))
}
