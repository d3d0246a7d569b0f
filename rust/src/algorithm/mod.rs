//! An algorithm is a way to breed ([`Settings`]) and a way to survive ([`Scheme`]).

mod archive;
mod breeder;
mod climbing;
mod duplicates;
mod focus;
mod genealogy;
mod generational;
mod hierarchy;
mod known_errors;
mod layered;
mod novelty;
mod own;
mod pareto;
mod restart;
mod schedule;
mod scorer;
mod sharing;
mod state;
mod steady;
mod unused;

pub use archive::{Archive, Elite};
pub use breeder::Breeder;
pub use climbing::{Climbing, Shrinking};
pub use focus::Focus;
pub use genealogy::{Birth, Births, Genealogy, Origin, Source, ancestors};
pub use generational::Generational;
pub use hierarchy::Hierarchy;
pub use layered::Layered;
pub use novelty::Novelty;
pub use pareto::{Objective, Pareto};
pub use restart::Restart;
pub use schedule::Schedule;
pub use scorer::{Aspect, Best, Scorer};
use serde::{Deserialize, Serialize};
pub use sharing::{Niche, Sharing};
pub use state::{Progress, RunState};
pub use steady::Steady;
pub use unused::Unused;

use crate::diversity::Marker;
use crate::selection::Parents;
use crate::variation::{Crossover, Initialization, Limits, Mutation};
use crate::{Individual, Result};

/// What every algorithm has. The Python configs hold the defaults and check the ranges.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Settings {
    pub population_size: usize,
    #[serde(flatten)]
    pub limits: Limits,
    pub initialization: Initialization,
    /// The least and the most depth that is drawn for a random tree.
    pub initial_depth: (u32, u32),
    pub crossover: Crossover,
    pub crossover_probability: f64,
    /// The chance that a crossover child keeps its own subtree, joined to its mate's by a function.
    pub join_probability: f64,
    pub mutation_probability: f64,
    /// Whether crossover children may be mutated, or only copies.
    pub mutate_crossed: bool,
    /// The names of the [operators](crate::variation::operators) that follow crossover.
    pub mutations: Vec<Mutation>,
    pub parents: Parents,
    /// Of the tournaments that pick parents, and of the Pareto tournament.
    pub tournament_size: usize,
    /// In a double tournament, the smaller tree wins with half this probability.
    pub parsimony: f64,
    /// On real cases, how many random candidates each lexicase pick is among, if not all.
    pub lexicase_pool: Option<usize>,
    /// In median absolute deviations.
    pub lexicase_epsilon: f64,
    /// At the start of the run.
    pub marker: Marker,
    #[serde(default)]
    pub marker_schedule: Option<Schedule>,
    /// Whether a [`Pareto`] scheme also [shrinks](Shrinking) the solution of a truth table.
    #[serde(default)]
    pub shrink_solutions: bool,
}

/// Makes one generation from the last. Whatever it remembers in between is part of a checkpoint.
pub trait Survival {
    /// The size and the age of the initial population.
    fn initial(&self, settings: &Settings) -> (usize, u32) {
        (settings.population_size, 0)
    }

    fn advance(
        &mut self,
        population: &[Individual],
        state: &mut RunState,
    ) -> Result<Vec<Individual>>;

    /// Follows a change of the fitness function.
    fn forget_fitness(&mut self) {}
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Scheme {
    Generational(Generational),
    Layered(Layered),
    Pareto(Pareto),
    Focus(Focus),
    Sharing(Sharing),
    Steady(Steady),
    Novelty(Novelty),
    Hierarchy(Hierarchy),
    Climbing(Climbing),
}

impl Scheme {
    /// Whether it calls the host's code, with these settings.
    pub fn has_hooks(&self, settings: &Settings) -> bool {
        let is_hook = |objective: &Objective| matches!(objective, Objective::Hook(_));
        settings.parents == Parents::Hook
            || settings.initialization == Initialization::Hook
            || settings.crossover == Crossover::Hook
            || settings.mutations.iter().any(|one| matches!(one, Mutation::Hook(_)))
            || matches!(self, Self::Pareto(pareto) if pareto.objectives.iter().any(is_hook))
    }

    pub fn survival(&mut self) -> &mut dyn Survival {
        match self {
            Self::Generational(scheme) => scheme,
            Self::Layered(scheme) => scheme,
            Self::Pareto(scheme) => scheme,
            Self::Focus(scheme) => scheme,
            Self::Sharing(scheme) => scheme,
            Self::Steady(scheme) => scheme,
            Self::Novelty(scheme) => scheme,
            Self::Hierarchy(scheme) => scheme,
            Self::Climbing(scheme) => scheme,
        }
    }
}
