//! A few figures for each generation.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::Individual;
use crate::algorithm::RunState;

/// Columns with a row per generation, from the initial population on.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct History {
    pub evaluations: Vec<u64>,
    /// The best so far.
    pub best_fitness: Vec<f64>,
    /// Of those whose fitness is finite.
    pub mean_fitness: Vec<f64>,
    pub mean_size: Vec<f64>,
}

impl History {
    pub(super) fn record(&mut self, population: &[Individual], state: &RunState) {
        let (mut fitness, mut finite, mut size) = (0.0, 0, 0);
        for member in population {
            fitness += if member.fitness.is_finite() { member.fitness } else { 0.0 };
            finite += u32::from(member.fitness.is_finite());
            size += u64::from(state.forest[member.root].size);
        }
        self.evaluations.push(state.progress.evaluations);
        self.best_fitness.push(state.scorer.best.as_ref().map_or(f64::NAN, |best| best.fitness));
        self.mean_fitness.push(fitness / f64::from(finite));
        self.mean_size.push(size as f64 / population.len() as f64);
    }

    pub(super) fn drop_last(&mut self) {
        self.evaluations.pop();
        self.best_fitness.pop();
        self.mean_fitness.pop();
        self.mean_size.pop();
    }

    /// Adds a row for all of `parts` together. Its means are those of their means.
    pub(super) fn record_all(&mut self, parts: &[&Self], row: usize) {
        let mean = |column: fn(&Self) -> &[f64]| {
            let values = parts.iter().map(|part| column(part)[row]).filter(|one| !one.is_nan());
            values.clone().sum::<f64>() / values.count() as f64
        };
        let bests = parts.iter().map(|part| part.best_fitness[row]);
        let counts = parts.iter().map(|part| part.evaluations[row]);
        self.evaluations.push(counts.fold(0, u64::saturating_add));
        self.best_fitness.push(bests.fold(f64::NAN, f64::max));
        self.mean_fitness.push(mean(|part| &part.mean_fitness));
        self.mean_size.push(mean(|part| &part.mean_size));
    }

    /// Whether the last `generations` counted no evaluation.
    pub(super) fn is_idle_for(&self, generations: usize) -> bool {
        self.evaluations
            .iter()
            .nth_back(generations)
            .is_some_and(|earlier| Some(earlier) == self.evaluations.last())
    }
}

/// The rows to keep of a long history, in which NaN is no reading.
///
/// They are the last, and of each column's readings the first 64 and then half as many for each
/// doubling. So they are the same in every trial.
pub fn thinned_rows(columns: &[&[f64]]) -> Vec<usize> {
    let is_landmark = |count: usize| count == 0 || count >> count.trailing_zeros() < 64;
    let mut kept = BTreeSet::new();
    for column in columns {
        let readings = (0..column.len()).filter(|&row| !column[row].is_nan()).enumerate();
        kept.extend(readings.filter(|&(count, _)| is_landmark(count)).map(|(_, row)| row));
        kept.extend(column.len().checked_sub(1));
    }
    kept.into_iter().collect()
}
