//! Symbolic regression: formulas whose constants are fitted as they evolve.

pub mod archive;
pub mod criterion;
pub mod dataset;
pub mod finishing;
pub mod likelihood;
pub mod model;
mod probes;
mod proposal;
mod rare_rows;
mod refinement;
pub mod sample;
pub mod sampling;
pub mod search;
#[cfg(test)]
mod tests;
