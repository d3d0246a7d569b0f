//! Ways to run a formula on a dataset: on independent rows, or fed its own outputs.

mod table;

pub use table::{TableObjective, Tabular, tree_values};

use super::dataset::Dataset;
use super::sample::Sample;
use super::sampling::Subset;
use super::system::Simulation;
use crate::algebra::normal_form::Sum;
use crate::eval::interval::Interval;
use crate::eval::tape::Tape;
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

    /// From 0 to 1, how far a formula may blow up on inputs like the sample's, in scaled units.
    /// `effort` limits the passes of interval arithmetic.
    fn instability(
        &self,
        sample: &Sample<f64>,
        tape: &Tape,
        parameters: &[f64],
        effort: usize,
    ) -> f64;

    /// A subset's rows in the order that its objective needs.
    fn arranged(&self, _data: &Dataset, subset: Subset) -> Subset {
        subset
    }

    fn as_simulation(&self) -> Option<&Simulation> {
        None
    }

    /// The part of a fitted formula that breeds.
    fn genotype(&self, formula: Sum) -> Sum {
        formula
    }

    /// The range of a genotype's outputs, if those are in the target's units.
    fn output_range(&self, sample: &Sample<f64>) -> Option<Interval> {
        Some(sample.target_range)
    }

    /// A shorter way to write a formula, by what is known of its inputs.
    fn shortest(&self, _data: &Dataset, formula: Sum) -> Sum {
        formula
    }
}
