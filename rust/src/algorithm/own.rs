//! Breeding by a host's own operators, whose trees are held to the problem and the limits.

use super::Breeder;
use crate::error::{invalid, require};
use crate::population::roots;
use crate::run::room;
use crate::variation::Mutation;
use crate::{Id, Individual, OwnOperator, Result, Tree};

/// How many trees in a row an initialisation function may make that are over a limit.
const MOST_MISFITS: usize = 1000;
/// The most trees that it is asked for at a time.
const BATCH: usize = 512;

impl Breeder<'_> {
    /// What the operator makes of `parents`: `count` trees that the problem admits.
    fn made_by(&mut self, own: OwnOperator, parents: &[Tree], count: usize) -> Result<Vec<Tree>> {
        let hooks = self.hooks.ok_or_else(|| invalid!("the algorithm's operators need hooks"))?;
        let (primitives, seed) = (self.problem.primitives(), self.progress.rng.bits());
        let trees = hooks.vary(own, parents, count, primitives, seed)?;
        for tree in &trees {
            if let Err(error) = self.problem.admit(tree) {
                let name = hooks.name(own)?;
                return Err(invalid!(
                    "the {} function {name} returned a tree that the problem cannot take: {error}",
                    own.role()
                ));
            }
        }
        Ok(trees)
    }

    /// A child of each of `parents`, unless it is over a limit, and whether its root is unchanged.
    fn varied(&mut self, own: OwnOperator, parents: &[Id]) -> Result<Vec<Option<(Id, bool)>>> {
        room::to_flatten(self.forest, parents, 2)?;
        let trees = self.forest.trees(parents);
        let children = self.made_by(own, &trees, trees.len())?;
        let plant = |((child, tree), &root): ((&Tree, &Tree), &Id)| {
            let limits = self.settings.limits;
            let id = (child.size() <= limits.max_size as usize)
                .then(|| self.forest.plant_edited(child, tree, root))?;
            let keeps_root = child.nodes()[0] == tree.nodes()[0];
            limits.allow_cell(&self.forest[id]).then_some((id, keeps_root))
        };
        Ok(children.iter().zip(&trees).zip(parents).map(plant).collect())
    }

    /// `roots` are those of one pair after another.
    pub(super) fn own_crossover(&mut self, roots: &[Id]) -> Result<Vec<Option<(Id, bool)>>> {
        self.varied(OwnOperator::Crossover, roots)
    }

    /// Applies the host's mutation with this index to each of `children`.
    pub fn own_mutation(&mut self, index: u16, children: &mut [&mut Individual]) -> Result<()> {
        let members: Vec<Individual> = children.iter().map(|child| **child).collect();
        let parents: Vec<Id> = roots(&members).collect();
        let mutants = self.varied(OwnOperator::Mutation(index), &parents)?;
        for (child, mutant) in children.iter_mut().zip(mutants) {
            if let Some((root, keeps_root)) = mutant {
                self.mutate(child, root, keeps_root, Mutation::Hook(index));
            }
        }
        Ok(())
    }

    /// `count` trees within the limits from the host's initialisation.
    pub(super) fn own_trees(&mut self, count: usize, age: u32) -> Result<Vec<Individual>> {
        let (mut members, mut misfits) = (Vec::with_capacity(count), 0);
        let limits = self.settings.limits;
        while members.len() < count {
            if !members.is_empty() {
                self.workers.check()?;
            }
            let wanted = BATCH.min(count - members.len());
            for tree in self.made_by(OwnOperator::Initialization, &[], wanted)? {
                if !limits.allow(&tree) {
                    misfits += 1;
                    require!(
                        misfits < MOST_MISFITS,
                        "the initialization function returned {MOST_MISFITS} trees in a row that \
                         are over max_size {} or max_depth {}; the last has {} nodes and depth {}",
                        limits.max_size,
                        limits.max_depth,
                        tree.size(),
                        tree.depth()
                    );
                    continue;
                }
                misfits = 0;
                let root = self.forest.plant(&tree);
                members.push(self.founder(root, age));
            }
        }
        Ok(members)
    }
}
