//! Individuals, and the view of them that a host's code is given.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::diversity::{Marker, densities};
use crate::problem::{Primitives, Problem};
use crate::{Forest, Id, Result, Tree};

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Individual {
    #[serde(skip)]
    pub root: Id,
    pub age: u32,
    /// The tree that its root descends from: an initial tree, an immigrant, or a mutant with a new
    /// root. They are numbered in order of birth.
    pub founder: u32,
    /// Its number in the run's [genealogy](crate::algorithm::Genealogy), if there is one.
    #[serde(default = "no_id", skip_serializing_if = "is_no_id")]
    pub id: u32,
    /// NaN until it is scored.
    pub fitness: f64,
}

fn no_id() -> u32 {
    Individual::NO_ID
}

fn is_no_id(id: &u32) -> bool {
    *id == Individual::NO_ID
}

impl Individual {
    pub const NO_ID: u32 = u32::MAX;
    /// What checkpoints of version 0.1.0 hold for all but the initial trees' descendants.
    pub const NO_FOUNDER: u32 = u32::MAX;

    pub fn unscored(root: Id, age: u32, founder: u32) -> Self {
        Self { root, age, founder, id: Self::NO_ID, fitness: f64::NAN }
    }

    pub fn older(&self) -> Self {
        Self { age: self.age.saturating_add(1), ..*self }
    }

    /// `members` with `merits` in the place of their fitness.
    pub fn rated(members: &[Self], merits: impl Iterator<Item = f64>) -> Vec<Self> {
        members.iter().zip(merits).map(|(&member, fitness)| Self { fitness, ..member }).collect()
    }
}

pub fn roots(members: &[Individual]) -> impl Iterator<Item = Id> {
    members.iter().map(|member| member.root)
}

/// A snapshot of some individuals. It stays valid as the run goes on, and is nearly free to make:
/// the forest is copied only if the snapshot is still held when the run next changes it.
#[derive(Clone)]
pub struct Population {
    pub generation: u64,
    pub members: Vec<Individual>,
    pub forest: Arc<Forest>,
    pub problem: Arc<dyn Problem>,
    /// The run's own marker.
    pub marker: Marker,
}

impl Population {
    pub fn roots(&self) -> Vec<Id> {
        roots(&self.members).collect()
    }

    pub fn densities(&self) -> Vec<f64> {
        densities(&self.marker.of_roots(&self.forest, roots(&self.members)))
    }
}

/// An operator that a host supplies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OwnOperator {
    Initialization,
    Crossover,
    /// With its index in `mutations`.
    Mutation(u16),
}

impl OwnOperator {
    pub fn role(self) -> &'static str {
        match self {
            Self::Initialization => "initialization",
            Self::Crossover => "crossover",
            Self::Mutation(_) => "mutation",
        }
    }
}

/// The parts of an algorithm that a host supplies.
pub trait Hooks: Send + Sync {
    /// `count` indices into `pool`, made with random numbers from `seed`.
    fn parents(&self, pool: Population, count: usize, seed: u64) -> Result<Vec<usize>>;

    /// The value of the host's objective with this index, for each candidate.
    fn objective(&self, index: usize, candidates: Population) -> Result<Vec<f64>>;

    /// `count` trees, made with random numbers from `seed`. Each is the child of the parent at its
    /// index, if there are parents. In a crossover they come in pairs.
    fn vary(
        &self,
        operator: OwnOperator,
        parents: &[Tree],
        count: usize,
        primitives: &Primitives,
        seed: u64,
    ) -> Result<Vec<Tree>>;

    /// What messages and the genealogy call it.
    fn name(&self, operator: OwnOperator) -> Result<String>;
}
