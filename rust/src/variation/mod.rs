//! Making trees: at random, by crossover and by mutation.

mod crossover;
mod growth;
mod homologous;
mod join;
mod mutation;
mod point;
mod power_law;
mod residual;
mod rewrite;
mod size_fair;
mod template;

pub use crossover::{Crossover, crossover_points};
pub use growth::{DEPTHS, Grower, Method};
pub use join::join;
pub use mutation::Mutation;
use mutation::NodeMutations;
pub use point::{Among, Point, Points};
pub use power_law::{Logarithms, PowerLaws};
pub use residual::{Library, ResidualTerms};
pub use rewrite::Rewrites;
use serde::{Deserialize, Serialize};

use crate::algorithm::{Breeder, Settings};
use crate::error::invalid;
use crate::problem::Problem;
use crate::tree::Cell;
use crate::{Individual, Result, Tree};

/// An operator that follows crossover.
pub trait Variation {
    /// Replaces some of a batch of children by new, unscored trees within the limits.
    fn vary(&self, children: &mut [Individual], breeder: &mut Breeder) -> Result<()>;
}

/// The operators that `settings.mutations` names: those at a node, and then the others in order.
pub fn operators<'a>(
    problem: &'a dyn Problem,
    settings: &Settings,
) -> Result<Vec<Box<dyn Variation + 'a>>> {
    let (of_whole, at_nodes): (Vec<_>, Vec<_>) =
        settings.mutations.iter().copied().partition(|one| one.is_of_whole());
    let mut operators: Vec<Box<dyn Variation>> = Vec::new();
    if settings.mutation_probability > 0.0 && !at_nodes.is_empty() {
        operators.push(Box::new(NodeMutations(at_nodes)));
    }
    for mutation in of_whole {
        operators.push(problem.variation(mutation).ok_or_else(|| match mutation {
            Mutation::Resubstitute => invalid!("the mutation \"resubstitute\" needs a truth table, with no defined functions and none of over three arguments"),
            _ => invalid!("mutations of a whole formula, such as \"rewrite\", need an estimator, which fits constants"),
        })?);
    }
    Ok(operators)
}

/// How the random trees that join a run are made.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Initialization {
    /// Half grown and half full.
    Ramped,
    Grow,
    Full,
    /// The host's own function.
    Hook,
}

/// What no tree of a run ever exceeds.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
pub struct Limits {
    pub max_depth: u32,
    pub max_size: u32,
}

impl Limits {
    pub fn allow_cell(self, root: &Cell) -> bool {
        root.size <= self.max_size && root.levels - 1 <= self.max_depth
    }

    pub fn allow(self, tree: &Tree) -> bool {
        let most_depth = self.max_depth as usize;
        tree.size() <= self.max_size as usize
            && (tree.size() <= most_depth || tree.depth() <= most_depth)
    }
}
