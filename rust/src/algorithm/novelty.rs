//! Novelty search (Lehman and Stanley 2011): parents are those that behave unlike the rest.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Generational, RunState, Survival};
use crate::error::require;
use crate::population::roots;
use crate::problem::Problem;
use crate::selection::{Behaviours, EliteTies};
use crate::vector::vectorized;
use crate::{Individual, Result};

/// Novelty is the mean distance to the nearest `neighbors` behaviours in the population and the
/// archive.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Novelty {
    pub neighbors: usize,
    pub archive_size: usize,
    /// The chance of each individual to be archived.
    pub archive_probability: f64,
    /// One behaviour after another, the oldest first.
    #[serde(default)]
    pub archive: Arc<Vec<u64>>,
}

/// Maps outputs into [-1, 1], since otherwise ever larger outputs would always be novel.
fn squash(bits: u64) -> u64 {
    let output = f64::from_bits(bits);
    (if output.is_finite() { output / (1.0 + output.abs()) } else { 0.0 }).to_bits()
}

/// Fills `distances` with those from one behaviour to each: Hamming or Euclidean.
/// `by_word` holds every behaviour's first word, then every second word, and so on.
#[inline(always)]
fn measure(from: &[u64], by_word: &[u64], is_boolean: bool, distances: &mut [f64]) {
    distances.fill(0.0);
    for (&own, words) in from.iter().zip(by_word.chunks_exact(distances.len())) {
        for (sum, &word) in distances.iter_mut().zip(words) {
            let gap = f64::from_bits(own) - f64::from_bits(word);
            *sum += if is_boolean { f64::from((own ^ word).count_ones()) } else { gap * gap };
        }
    }
}

impl Novelty {
    /// The novelty of the first `count` of `all`.
    fn scores(&self, all: &Behaviours, count: usize, state: &RunState) -> Result<Vec<f64>> {
        let (by_word, mut distances) = (all.by_word(), vec![0.0; all.rows().len()]);
        let neighbors = self.neighbors.min(distances.len() - 1);
        let novelty = |row| {
            state.workers().check()?;
            vectorized!(measure(row, &by_word, all.is_boolean, &mut distances));
            // Distances order as their bits do. The least is to the individual itself.
            let order: &mut [u64] = bytemuck::cast_slice_mut(&mut distances);
            order.select_nth_unstable(neighbors);
            order[..neighbors].sort_unstable();
            let nearest = distances[..=neighbors].iter();
            let total: f64 =
                nearest.map(|&sum| if all.is_boolean { sum } else { sum.sqrt() }).sum();
            Ok(total / neighbors.max(1) as f64)
        };
        all.rows().take(count).map(novelty).collect()
    }
}

impl Survival for Novelty {
    fn advance(
        &mut self,
        population: &[Individual],
        state: &mut RunState,
    ) -> Result<Vec<Individual>> {
        // If the cases are sampled, the archive needs the same sample every time.
        let mut all = state.scorer.behaviours(
            &state.forest,
            &roots(population).collect::<Vec<_>>(),
            Problem::outputs,
            0,
        )?;
        require!(
            self.archive.len().is_multiple_of(all.width),
            "the archive does not match the problem"
        );
        let is_finite = |&bits: &u64| all.is_boolean || f64::from_bits(bits).is_finite();
        let is_defined: Vec<bool> = (all.rows().zip(population))
            .map(|(row, member)| member.fitness.is_finite() && row.iter().all(is_finite))
            .collect();
        if !all.is_boolean {
            all.words.iter_mut().for_each(|bits| *bits = squash(*bits));
        }
        all.words.extend_from_slice(&self.archive);
        let scores = self.scores(&all, population.len(), state)?;

        let (archive, rng) = (Arc::make_mut(&mut self.archive), &mut state.progress.rng);
        let newcomers = all.rows().take(population.len());
        archive.extend(newcomers.filter(|_| rng.chance(self.archive_probability)).flatten());
        archive.drain(..archive.len().saturating_sub(self.archive_size * all.width));

        let merits = (scores.into_iter().zip(is_defined))
            .map(|(novelty, is_defined)| if is_defined { novelty } else { f64::NEG_INFINITY });
        let generations = Generational { elites: 0, elite_ties: EliteTies::Child };
        generations.replace(population, &Individual::rated(population, merits), state)
    }
}
