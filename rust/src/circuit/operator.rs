//! Resubstitution as a mutation.

use super::netlist::Extent;
use super::parts::FIRST_VARIABLE;
use super::walk::{Goal, MOVES, Walker};
use crate::algorithm::Breeder;
use crate::problem::{Problem, TruthTable};
use crate::tree::Role;
use crate::variation::{Limits, Mutation, Variation};
use crate::{Forest, Individual, Result, Rng};

/// Takes each child for a short walk, on which gates give way to others that do as well wherever
/// an output depends on them, or better. No child gets more errors, nor grows unless it gets fewer.
pub struct Resubstitution<'a> {
    /// One for each output, with the same inputs.
    tables: Vec<&'a TruthTable>,
    /// Whether trees have a root above their outputs.
    is_circuit: bool,
}

impl<'a> Resubstitution<'a> {
    /// The operator, if `mutation` names it and the problem's trees are made of gates.
    pub fn of(problem: &'a dyn Problem, mutation: Mutation) -> Option<Box<dyn Variation + 'a>> {
        let tables = problem.truth_tables();
        let gates = tables.first()?.primitives();
        let suits = mutation == Mutation::Resubstitute
            && !gates.is_typed()
            && gates.functions.iter().all(|kind| kind.arity() <= Forest::BRANCHES);
        let is_circuit = problem.primitives().is_typed();
        suits.then(|| Box::new(Self { tables, is_circuit }) as _)
    }
}

impl Variation for Resubstitution<'_> {
    fn vary(&self, children: &mut [Individual], breeder: &mut Breeder) -> Result<()> {
        let (inputs, parts) = (&self.tables[0].inputs, self.tables[0].parts()?);
        let Limits { max_size, max_depth } = breeder.settings.limits;
        let above = u32::from(self.is_circuit);
        let goal = Goal {
            outputs: &self.tables.iter().map(|table| table.output()).collect::<Vec<_>>(),
            basis: &parts.basis,
            first_divisor: FIRST_VARIABLE,
            most: Extent { size: max_size - above, levels: max_depth + 1 - above },
            shares: self.is_circuit,
        };
        let (forest, workers) = (&*breeder.forest, breeder.workers);
        let seeded = |child: &Individual| (child.root, breeder.progress.rng.bits());
        let walks: Vec<_> = children.iter().map(seeded).collect();
        let nanoseconds = children.len() * MOVES * (1000 + 100 * inputs.width());
        let walker = || Walker::new(parts.leaves(inputs));
        let circuits = workers.map(walks.into_iter(), nanoseconds, walker, |walker, walk| {
            parts.read(forest, walk.0, &mut walker.netlist);
            walker.walk(&goal, &mut Rng::new(walk.1), workers)?;
            Ok(walker.netlist.gates[walker.netlist.first_gate..].to_vec())
        })?;
        for (child, gates) in children.iter_mut().zip(circuits) {
            let outputs = parts.write(&gates, breeder.forest);
            let root = match self.is_circuit {
                true => breeder.forest.join_all(Role::Outputs.kind(outputs.len()), &outputs),
                false => outputs[0],
            };
            breeder.mutate(child, root, true, Mutation::Resubstitute);
        }
        Ok(())
    }
}
