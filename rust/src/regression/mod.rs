//! Symbolic regression: formulas whose constants are fitted as they evolve.
//!
//! A [`Fit`] spends its budget on stages. Each runs the algorithm on a [`search::Search`], which
//! fits formulas on a sample of scaled rows. The archive of the last stage is then finished in the
//! user's units, and the criterion chooses from that [`Front`].

mod averaging;
mod classification;
pub mod config;
pub mod constraints;
mod criterion;
pub mod dataset;
pub mod domain;
mod exploration;
mod finishing;
pub mod forms;
mod front;
mod journal;
mod laws;
mod leader;
pub mod levels;
pub mod likelihood;
pub mod model;
mod named_constants;
mod noise;
pub mod ode;
mod prior;
mod reduction;
mod refinement;
mod running;
pub mod sample;
pub mod sampling;
mod scaling;
pub mod search;
mod shipping;
mod softmax;
mod stages;
pub mod system;
mod tables;
#[cfg(test)]
mod tests;
mod uncertainty;
pub mod units;

pub use classification::Labels;
pub use config::Config;
pub use dataset::{Dataset, Inputs};
pub use front::{Front, Member};
pub use journal::Journal;
pub use leader::Leader;
pub use noise::Noise;
pub use stages::{Allowance, Earlier, Fit, Observer, Options};
pub use tables::Regression;
pub use uncertainty::Uncertainty;
