//! The mutations that an algorithm can name, and those of them that change one node.

use serde::{Deserialize, Serialize};

use super::{Among, Grower, Limits, Method, Points, Variation};
use crate::algorithm::Breeder;
use crate::{Forest, Id, Individual, Result, Rng};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Mutation {
    /// Swaps the node for another of the same arity.
    Point,
    /// Puts a grown tree in the subtree's place.
    Subtree,
    /// Puts a new function above the subtree, with new leaves as its other arguments.
    Insert,
    /// Replaces a function by one of its arguments.
    Delete,
    /// As `Insert`, but one of the other arguments is a subtree of another child.
    Borrow,
    /// Rewrites a whole formula by algebra.
    Rewrite,
    /// Puts a fitted template of power laws in a whole formula's place.
    PowerLaw,
    /// Adds the terms that a formula's residuals call for.
    Residual,
}

/// With `mutation_probability`, a uniform one of these at a random node.
pub struct NodeMutations(pub Vec<Mutation>);

impl Variation for NodeMutations {
    fn vary(&self, children: &mut [Individual], breeder: &mut Breeder) -> Result<()> {
        let (forest, rng, settings) =
            (&mut *breeder.forest, &mut breeder.progress.rng, breeder.settings);
        let chosen: Vec<_> = children
            .iter_mut()
            .filter(|child| {
                (settings.mutate_crossed || !child.fitness.is_nan())
                    && rng.chance(settings.mutation_probability)
            })
            .collect();
        let roots: Vec<_> = chosen.iter().map(|child| child.root).collect();
        let points = Points::pick(forest, &roots, |_| Among::Nodes, rng);
        for (index, child) in chosen.into_iter().enumerate() {
            let rng = &mut breeder.progress.rng;
            let (point, mutation) = (points[index], rng.choose(&self.0));
            let borrowed = points[(index + 1) % roots.len()].subtree;
            let replacement = mutation.replacement(
                forest,
                [point.subtree, borrowed],
                breeder.grower,
                settings.limits,
                rng,
            );
            if let Some(root) = replacement
                .and_then(|subtree| points.graft(index, forest, subtree, settings.limits))
            {
                let founder =
                    if point.depth == 0 { breeder.progress.new_founder() } else { child.founder };
                *child = Individual::unscored(root, child.age, founder);
            }
        }
        Ok(())
    }
}

impl Mutation {
    /// Those that the problem supplies. Each is offered every child, and has its own rate.
    pub const ON_FORMULAS: &[Self] = &[Self::Residual, Self::Rewrite, Self::PowerLaw];

    /// What to put in the place of `subtree`, if there is anything. `loan` may be borrowed.
    fn replacement(
        self,
        forest: &mut Forest,
        [subtree, loan]: [Id; 2],
        grower: &Grower,
        limits: Limits,
        rng: &mut Rng,
    ) -> Option<Id> {
        match self {
            Self::Point => swap_node(forest, subtree, grower, rng),
            Self::Subtree => Some(grower.tree(forest, Method::Grow, limits, rng).0),
            Self::Insert | Self::Borrow => {
                let (function, mut children) =
                    (rng.choose(&grower.primitives.functions), [Forest::NOTHING; 3]);
                let kept = rng.below(function.arity());
                for (place, child) in children[..function.arity()].iter_mut().enumerate() {
                    *child = if place == kept {
                        subtree
                    } else {
                        grower.terminal(forest, rng.below(grower.leaves.len()), rng)
                    };
                }
                if self == Self::Borrow && function.arity() > 1 {
                    children[(kept + 1) % function.arity()] = loan;
                }
                Some(forest.join(function, children))
            }
            Self::Rewrite | Self::PowerLaw | Self::Residual => None,
            Self::Delete => any_of(
                forest[subtree].children.into_iter().filter(|&child| child != Forest::NOTHING),
                rng,
            ),
        }
    }
}

fn swap_node(forest: &mut Forest, subtree: Id, grower: &Grower, rng: &mut Rng) -> Option<Id> {
    let cell = forest[subtree];
    if cell.size == 1 {
        // A terminal with a random number differs from itself.
        let is_other = |&index: &usize| {
            grower.leaves[index] == Forest::NOTHING
                || grower.primitives.terminals[index] != cell.kind
        };
        let index = any_of((0..grower.leaves.len()).filter(is_other), rng)?;
        return Some(grower.terminal(forest, index, rng));
    }
    let others = grower
        .primitives
        .functions
        .iter()
        .filter(|&&other| other.arity() == cell.kind.arity() && other != cell.kind);
    Some(forest.join(*any_of(others, rng)?, cell.children))
}

fn any_of<T>(mut items: impl Iterator<Item = T> + Clone, rng: &mut Rng) -> Option<T> {
    items.nth(rng.below(items.clone().count()))
}
