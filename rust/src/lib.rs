//! The core of gpmark: tree-based genetic programming with genetic markers.
//!
//! ```
//! use gpmark::eval::{Table, evaluate};
//! use gpmark::{Tree, Workers};
//!
//! let tree: Tree = "(+ 1 2.5*x)".parse()?;
//! let table = Table::of_numbers(&["x".into()], [[0.0, 2.0]], 2, 0)?;
//! let mut outputs = [0.0; 2];
//! evaluate(&[tree], &table, &Workers::new(None), &mut outputs)?;
//! assert_eq!(outputs, [1.0, 6.0]);
//! # Ok::<(), gpmark::Error>(())
//! ```

#![forbid(unsafe_code)]

pub mod algebra;
pub mod algorithm;
pub mod circuit;
mod closed_form;
pub mod diversity;
mod error;
pub mod eval;
pub mod exact_tests;
mod functions;
mod hash;
mod memory;
pub mod notation;
pub mod optimize;
mod population;
pub mod problem;
#[cfg(feature = "python")]
mod python;
mod random;
pub mod regression;
pub mod run;
mod sampling;
pub mod selection;
pub mod tabular;
pub mod tree;
pub mod variation;
pub mod vector;
mod workers;

pub use error::{Error, Result, abandonable};
pub use functions::{Function, Kernel, Meaning};
pub use population::{Hooks, Individual, OwnOperator, Population};
pub use random::Rng;
pub use tree::{Forest, Id, Kind, Name, Node, Tree};
pub use workers::Workers;
