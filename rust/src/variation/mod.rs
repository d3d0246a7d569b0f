//! Making trees: at random, by crossover and by mutation.

mod crossover;
mod growth;
mod join;
mod mutation;
mod point;
pub mod power_law;
pub mod rewrite;
mod template;

pub use crossover::crossover_points;
pub use growth::{Grower, Method};
pub use join::join;
pub use mutation::Mutation;
pub use point::{Among, Point, Points};
use serde::Deserialize;

/// What no tree of a run ever exceeds.
#[derive(Clone, Copy, Debug, Deserialize)]
pub struct Limits {
    pub max_depth: u32,
    pub max_size: u32,
}
