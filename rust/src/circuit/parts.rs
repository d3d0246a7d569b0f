//! What a circuit's gates and leaves are in a tree, and the way between the two forms.

use rustc_hash::FxHashMap;

use super::basis::Basis;
use super::netlist::{Gate, Netlist, Signal};
use crate::eval::{Evaluator, Table};
use crate::{Forest, Id, Kind, Name, Node, Result, Workers};

/// The signals of the constants false and true come first, and then those of the variables.
pub(super) const FIRST_CONSTANT: usize = 1;
pub(super) const FIRST_VARIABLE: usize = 3;

pub struct Parts {
    functions: Vec<(Kind, u8)>,
    variables: Vec<Name>,
    signals: FxHashMap<Name, Signal>,
    pub(super) basis: Basis,
}

impl Parts {
    /// `functions` take up to three arguments, and `inputs` can compute them. The first `usable`
    /// may be put into a circuit, and the rest only stay there.
    pub fn new(functions: &[Kind], usable: usize, inputs: &Table<u64>) -> Result<Self> {
        let names = ["a", "b", "c"].map(Name::from);
        let cases = Table::of_every_case(&names)?.with_externals(inputs.externals());
        let mut forest = Forest::default();
        let leaves = names.map(|name| forest.leaf(Kind::Variable { name, lag: 0 }.into()));
        let call = |&kind: &Kind| forest.join_all(kind, &leaves[..kind.arity()]);
        let roots: Vec<Id> = functions.iter().map(call).collect();
        let truths =
            Evaluator::forgetful(Workers::new(Some(1))).outputs(&cases, &forest, &roots)?;
        let functions: Vec<_> =
            functions.iter().zip(truths).map(|(&kind, truth)| (kind, truth as u8)).collect();
        let gates: Vec<_> = functions.iter().map(|&(kind, truth)| (kind.arity(), truth)).collect();
        let variables = inputs.names().to_vec();
        let signals = variables.iter().copied().zip(FIRST_VARIABLE as Signal..).collect();
        Ok(Self { basis: Basis::new(&gates[..usable]), functions, variables, signals })
    }

    pub(super) fn leaves(&self, inputs: &Table<u64>) -> Netlist {
        let constants = [0, u64::MAX].map(|word| vec![word; inputs.width()]);
        let columns = self.variables.iter().map(|&name| inputs.column(name));
        Netlist::of_leaves(constants.iter().map(Vec::as_slice).chain(columns), inputs.width())
    }

    /// Makes `netlist` the circuit of a tree, in which equal subtrees are one gate. The order of
    /// the gates follows from the tree alone, however the forest holds it.
    pub(super) fn read(&self, forest: &Forest, root: Id, netlist: &mut Netlist) {
        netlist.clear();
        let mut known = FxHashMap::with_capacity_and_hasher(128, Default::default());
        let mut sources = Vec::new();
        let last = forest.fold(root, |node, arguments: &[Signal]| match node.kind {
            Kind::Constant => FIRST_CONSTANT as Signal + Signal::from(node.number > 0.0),
            Kind::Variable { name, .. } => self.signals[&name],
            kind => {
                let Some(index) = self.functions.iter().position(|own| own.0 == kind) else {
                    sources = arguments.to_vec();
                    return 0;
                };
                let inputs = std::array::from_fn(|place| *arguments.get(place).unwrap_or(&0));
                let gate = Gate { inputs, function: index as u16, truth: self.functions[index].1 };
                *known.entry(gate).or_insert_with(|| netlist.push(gate))
            }
        });
        sources.extend(Some(last).filter(|&signal| signal != 0));
        netlist.outputs = sources.len();
        sources.into_iter().for_each(|source| _ = netlist.push(Gate::wire(source)));
    }

    /// Adds a circuit's gates and wires to `forest`, and returns the tree of each output.
    pub(super) fn write(&self, gates: &[Gate], forest: &mut Forest) -> Vec<Id> {
        let first = FIRST_VARIABLE + self.variables.len();
        let (mut ids, mut outputs) = (vec![Forest::NOTHING; first], Vec::new());
        for gate in gates {
            for place in gate.inputs.map(|input| input as usize) {
                if place >= FIRST_CONSTANT && ids[place] == Forest::NOTHING {
                    ids[place] = forest.leaf(match place.checked_sub(FIRST_VARIABLE) {
                        Some(at) => Kind::Variable { name: self.variables[at], lag: 0 }.into(),
                        None => Node::constant((place - FIRST_CONSTANT) as f64),
                    });
                }
            }
            let children = gate.inputs.map(|input| ids[input as usize]);
            match self.functions.get(usize::from(gate.function)) {
                Some(&(kind, _)) => ids.push(forest.join(kind, children)),
                None => outputs.push(children[0]),
            }
        }
        outputs
    }
}
