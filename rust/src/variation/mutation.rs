//! The mutations that an algorithm can name, and those of them that change one node.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Among, DEPTHS, Grower, Limits, Method, Points, Variation};
use crate::algorithm::Breeder;
use crate::problem::{Signature, Terminal, Type};
use crate::{Forest, Id, Individual, Kind, Result, Rng};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Mutation {
    /// Swaps the node for another that takes and gives the same types.
    Point,
    /// Puts a grown tree in the subtree's place.
    Subtree,
    /// Puts a new function above the subtree, with new leaves as its other arguments.
    Insert,
    /// Replaces a function by one of its arguments.
    Delete,
    /// As `Insert`, but one of the other arguments is a subtree of another child.
    Borrow,
    /// Replaces a function's subtree by any smaller one within it.
    Hoist,
    /// Replaces a function's subtree by a new leaf.
    Shrink,
    /// Rewrites a whole formula by algebra.
    Rewrite,
    /// Puts a fitted template of power laws in a whole formula's place.
    PowerLaw,
    /// Adds the terms that a formula's residuals call for.
    Residual,
    /// Replaces gates of a circuit by others that do as well or better.
    Resubstitute,
    /// The host's function with this index.
    Hook(u16),
}

/// With `mutation_probability`, a uniform one of these at a random node.
pub struct NodeMutations(pub Vec<Mutation>);

impl Variation for NodeMutations {
    fn vary(&self, children: &mut [Individual], breeder: &mut Breeder) -> Result<()> {
        let (rng, settings) = (&mut breeder.progress.rng, breeder.settings);
        let chosen: Vec<_> = children
            .iter_mut()
            .filter(|child| {
                (settings.mutate_crossed || !child.fitness.is_nan())
                    && rng.chance(settings.mutation_probability)
            })
            .collect();
        let roots: Vec<_> = chosen.iter().map(|child| child.root).collect();
        let points = Points::pick(breeder.forest, &roots, |_| Among::Nodes, rng);
        let mut for_host = BTreeMap::<u16, Vec<_>>::new();
        for (index, child) in chosen.into_iter().enumerate() {
            let (forest, rng) = (&mut *breeder.forest, &mut breeder.progress.rng);
            let mutation = rng.choose(&self.0);
            let borrowed = points[(index + 1) % roots.len()].subtree;
            let (points, index) = match mutation {
                Mutation::Hook(hook) => {
                    for_host.entry(hook).or_default().push(child);
                    continue;
                }
                Mutation::Hoist | Mutation::Shrink => {
                    (&Points::pick(forest, &[child.root], |_| Among::Functions, rng), 0)
                }
                _ => (&points, index),
            };
            let point = points[index];
            let replacement = mutation.replacement(
                forest,
                [point.subtree, borrowed],
                points.type_at(index, forest, &breeder.grower.types),
                breeder.grower,
                settings.limits,
                rng,
            );
            if let Some(root) = replacement
                .and_then(|subtree| points.graft(index, forest, subtree, settings.limits))
            {
                breeder.mutate(child, root, point.depth > 0, mutation);
            }
        }
        for_host.into_iter().try_for_each(|(hook, mut own)| breeder.own_mutation(hook, &mut own))
    }
}

impl Mutation {
    /// Those of an estimator.
    pub const ON_FORMULAS: &[Self] = &[Self::Residual, Self::Rewrite, Self::PowerLaw];

    /// Whether the problem supplies it. Each such is offered every child, and has its own rate.
    pub fn is_of_whole(self) -> bool {
        self == Self::Resubstitute || Self::ON_FORMULAS.contains(&self)
    }

    /// What to put in the place of `subtree`, which is of the type `of`, if there is anything.
    /// `donor` may be borrowed.
    fn replacement(
        self,
        forest: &mut Forest,
        [subtree, donor]: [Id; 2],
        of: Type,
        grower: &Grower,
        limits: Limits,
        rng: &mut Rng,
    ) -> Option<Id> {
        match self {
            Self::Point => swap_node(forest, subtree, of, grower, rng),
            Self::Subtree => {
                let depth = Grower::depth(DEPTHS, rng);
                Some(grower.grow(forest, of, Method::Grow, depth, limits, rng)?.0)
            }
            Self::Insert => insert(forest, subtree, None, of, grower, rng),
            Self::Borrow => insert(forest, subtree, Some(donor), of, grower, rng),
            Self::Hoist => {
                let within = grower.types.places_under(forest, subtree, of).skip(1);
                let alike: Vec<_> = within.filter(|&(_, other)| other == of).collect();
                Some(rng.any_of(alike.iter())?.0)
            }
            Self::Shrink => Some(grower.smallest(forest, of, rng))
                .filter(|&smallest| forest[smallest].size < forest[subtree].size),
            Self::Rewrite
            | Self::PowerLaw
            | Self::Residual
            | Self::Resubstitute
            | Self::Hook(_) => None,
            Self::Delete => {
                let types = grower.types.arguments(forest[subtree].kind, of);
                Some(forest.argument(subtree, rng.any_of(places_of(types, of))?))
            }
        }
    }
}

/// The places among `arguments` that are of one type.
fn places_of(arguments: &[Type], of: Type) -> impl Iterator<Item = usize> + Clone {
    (0..arguments.len()).filter(move |&place| arguments[place] == of)
}

fn insert(
    forest: &mut Forest,
    subtree: Id,
    donor: Option<Id>,
    of: Type,
    grower: &Grower,
    rng: &mut Rng,
) -> Option<Id> {
    let takers = grower.types[of].functions.iter().filter(|one| one.arguments.contains(&of));
    let Signature { function, arguments, .. } = rng.any_of(takers)?;
    let kept = rng.any_of(places_of(arguments, of))?;
    let donor_place = (kept + 1) % arguments.len();
    let donor = donor.filter(|&donor| grower.types.fits(forest, donor, arguments[donor_place]));
    forest.join_each(*function, |forest, place| {
        if place == kept {
            return Some(subtree);
        }
        let leaf = grower.smallest(forest, arguments[place], rng);
        Some(donor.filter(|_| place == donor_place).unwrap_or(leaf))
    })
}

fn swap_node(
    forest: &mut Forest,
    subtree: Id,
    of: Type,
    grower: &Grower,
    rng: &mut Rng,
) -> Option<Id> {
    let (cell, choices) = (forest[subtree], &grower.types[of]);
    if cell.size == 1 {
        // A terminal with a random number differs from itself.
        let is_other = |terminal: &&Terminal| match grower.leaves[terminal.index] {
            Forest::NOTHING => true,
            fixed if cell.kind == Kind::Constant => forest.node(fixed) != forest.node(subtree),
            _ => terminal.kind != cell.kind,
        };
        let terminal = rng.any_of(choices.terminals.iter().filter(is_other))?;
        return Some(grower.terminal(forest, terminal, rng));
    }
    let arguments = grower.types.arguments(cell.kind, of);
    let is_other = |other: &&Signature| other.function != cell.kind && other.arguments == arguments;
    let other = rng.any_of(choices.functions.iter().filter(is_other))?;
    Some(forest.join(other.function, cell.children))
}
