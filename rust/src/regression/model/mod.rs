//! Ways to run a formula on a dataset: on independent rows, or fed its own outputs.

mod probes;
mod simulation;
mod table;

pub use probes::Probes;
pub use simulation::{Simulation, stretches};
pub use table::{TableObjective, Tabular};

use super::dataset::Dataset;
use super::sample::Sample;
use super::sampling::Subset;
use crate::algebra::normal_form::Sum;
use crate::optimize::Objective;
use crate::{Result, Rng, Tree};

pub trait Model: Send + Sync {
    /// The residuals and their Jacobian on a sample.
    fn objective<'a>(&self, sample: &'a Sample<f64>) -> Box<dyn Objective + 'a>;

    /// The same in single precision, where that will do for a first fit.
    fn rough_objective<'a>(&self, _sample: &'a Sample<f32>) -> Option<Box<dyn Objective + 'a>> {
        None
    }

    /// Writes a tree's outputs on the rows of positive weight, in the user's units.
    fn outputs(&self, data: &Dataset, tree: &Tree, out: &mut [f64]) -> Result<()>;

    /// About `most` of the rows, with `required` among them if it can pick single rows.
    fn subset(&self, data: &Dataset, most: usize, required: &[usize], rng: &mut Rng) -> Subset;

    /// Made-up inputs like those on `rows`, on which a sound formula stays calm.
    fn probes(&self, data: &Dataset, rows: &[usize]) -> Probes;

    /// The part of a fitted formula that breeds.
    fn genotype(&self, formula: &Sum) -> Sum {
        formula.clone()
    }

    /// The range of a genotype's outputs, if those are in the target's units.
    fn output_range(&self, sample: &Sample<f64>) -> Option<(f64, f64)> {
        Some(sample.target_range)
    }

    /// A shorter way to write a formula, by what is known of its inputs.
    fn shortest(&self, _data: &Dataset, formula: Sum) -> Sum {
        formula
    }
}
