//! What is being solved: the parts that trees are made of, the cases, and the fitness.

mod benchmarks;
mod boolean;
mod classification;
mod constants;
mod declarations;
mod defined;
pub mod examples;
mod outputs;
mod primitives;
pub mod programs;
mod real;
mod sample;
mod synthetic;
mod types;

use std::sync::Arc;

pub use benchmarks::{BENCHMARKS, Benchmark};
pub use boolean::TruthTable;
pub use classification::Classification;
pub use constants::Constants;
pub use declarations::{Declaration, TRUTH};
pub use defined::{Defined, Definition};
pub use outputs::{Outputs, with_root};
pub use primitives::Primitives;
pub use real::{Regression, mean_and_deviation};
pub use sample::sample_words;
pub use synthetic::Columns;
pub use types::{Choices, Signature, Terminal, Type, Types};

use crate::algorithm::{Archive, Elite};
use crate::eval::Evaluator;
use crate::variation::{Mutation, Variation};
use crate::{Forest, Id, Result, Tree, Workers};

/// How good a tree is.
#[derive(Clone, Copy, Debug)]
pub struct Score {
    /// Higher is better. Never NaN.
    pub fitness: f64,
    pub solved: bool,
}

impl Score {
    /// A tree that could not be optimised ranks last.
    pub fn of(optimised: Option<&Optimised>) -> Self {
        Self { fitness: optimised.map_or(f64::NEG_INFINITY, |one| one.fitness), solved: false }
    }
}

/// A tree after its constants were fitted.
pub struct Optimised {
    /// It takes the original's place in the population.
    pub tree: Tree,
    pub fitness: f64,
    /// If it is worth archiving.
    pub elite: Option<Elite>,
}

/// The step between variation and scoring, for a problem whose trees have constants to fit.
pub trait Optimiser {
    /// `None` for a tree that is undefined, too large, or of a shape that `archive` has seen
    /// enough.
    fn optimise(
        &self,
        forest: &Forest,
        roots: &[Id],
        archive: &mut Archive,
        workers: &Workers,
    ) -> Result<Vec<Option<Optimised>>>;

    /// Whether there is nothing more to find.
    fn is_done(&self, archive: &Archive, evaluations: u64) -> bool;
}

/// A value for each case of each tree, one tree after another.
pub enum PerCase {
    /// Each tree starts on a new word, and bits beyond the last case are 0.
    Truths {
        words: Vec<u64>,
        cases: usize,
    },
    Numbers {
        values: Vec<f64>,
        cases: usize,
    },
}

pub trait Problem: Send + Sync {
    fn primitives(&self) -> &Primitives;

    /// Fails unless a tree from outside may join a run.
    fn admit(&self, tree: &Tree) -> Result<()> {
        self.primitives().admit(tree)
    }

    /// Whether scoring a population may take longer than a user would wait past a deadline.
    fn is_slow(&self) -> bool;

    /// The truth table of each output, if that is all that its fitness is.
    fn truth_tables(&self) -> Vec<&TruthTable> {
        Vec::new()
    }

    /// The operator for a mutation [of a whole tree](Mutation::is_of_whole), if it has that.
    fn variation(&self, _mutation: Mutation) -> Option<Box<dyn Variation + '_>> {
        None
    }

    fn optimiser(&self) -> Option<&dyn Optimiser> {
        None
    }

    fn score(
        &self,
        forest: &Arc<Forest>,
        roots: &[Id],
        evaluator: &mut Evaluator,
    ) -> Result<Vec<Score>>;

    fn outputs(&self, forest: &Forest, roots: &[Id], evaluator: &mut Evaluator) -> Result<PerCase>;

    /// True where a Boolean case is wrong; a real case's absolute error, infinite if undefined.
    fn errors(&self, forest: &Forest, roots: &[Id], evaluator: &mut Evaluator) -> Result<PerCase>;

    /// This problem on the words that [`sample_words`] draws, where that is a quicker way to their
    /// outputs and errors.
    fn sample(&self, _seed: u64) -> Option<Box<dyn Problem>> {
        None
    }
}

/// From this many words a column on, a problem [is slow](Problem::is_slow).
const SLOW_WIDTH: usize = 4096;
