//! Fitness sharing (Goldberg 1989) and structure fitness sharing (Hu et al. 2002): standard GP
//! in which trees in crowded niches are picked less often as parents.

use std::hash::Hasher;

use serde::{Deserialize, Serialize};

use super::{Generational, RunState, Survival};
use crate::diversity::Distance;
use crate::hash::Fingerprint;
use crate::population::roots;
use crate::selection::classify;
use crate::{Forest, Individual, Result};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Sharing {
    pub generations: Generational,
    pub niche: Niche,
}

/// Who shares with whom.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Niche {
    /// A tree at overlap distance d counts as 1 - d / `radius` of a neighbour, if that is positive.
    Distance { radius: f64 },
    /// Trees of a shape that more than `quota` have are divided by (count / `quota`) to the power
    /// `exponent`, apart from the shape's fittest.
    Structure { quota: f64, exponent: f64 },
}

impl Niche {
    /// What each member's fitness is divided by: at least 1.
    fn counts(self, members: &[Individual], state: &RunState) -> Result<Vec<f64>> {
        match self {
            Self::Distance { radius } => {
                distance_sums(state, members, |distance| (1.0 - distance / radius).max(0.0))
            }
            Self::Structure { quota, exponent } => {
                let shapes = shapes(&state.forest);
                let (labels, count) = classify(roots(members).map(|root| shapes[root as usize]));
                let (mut crowds, mut fittest) = (vec![0.0; count], vec![0; count]);
                for (index, &label) in labels.iter().enumerate() {
                    if crowds[label] == 0.0
                        || members[index].fitness > members[fittest[label]].fitness
                    {
                        fittest[label] = index;
                    }
                    crowds[label] += 1.0;
                }
                for crowd in &mut crowds {
                    *crowd = if *crowd > quota { libm::pow(*crowd / quota, exponent) } else { 1.0 };
                }
                let mut counts: Vec<f64> = labels.into_iter().map(|label| crowds[label]).collect();
                fittest.into_iter().for_each(|index| counts[index] = 1.0);
                Ok(counts)
            }
        }
    }
}

/// For each member, the sum of `term` over its overlap distances to all of them, itself included.
pub(super) fn distance_sums(
    state: &RunState,
    members: &[Individual],
    term: impl Fn(f64) -> f64,
) -> Result<Vec<f64>> {
    let distances = Distance::Overlap.among_roots(&state.forest, roots(members));
    let mut row = vec![0.0; members.len()];
    // Whole rows are added in one order, so that equal trees get equal sums.
    let mut sums = row.clone();
    for index in 0..members.len() {
        state.workers().check()?;
        distances.row(index, &mut row);
        sums.iter_mut().zip(&row).for_each(|(sum, &distance)| *sum += term(distance));
    }
    Ok(sums)
}

/// For each cell, a number that is equal for subtrees that differ only in their leaves.
fn shapes(forest: &Forest) -> Vec<u64> {
    let mut shapes = vec![0; forest.cells().len()];
    for (id, cell) in forest.cells().iter().enumerate().filter(|(_, cell)| cell.size > 1) {
        let mut hash = Fingerprint::default();
        hash.write_u64(cell.kind.code());
        cell.children.iter().for_each(|&child| hash.write_u64(shapes[child as usize]));
        shapes[id] = hash.finish();
    }
    shapes
}

impl Survival for Sharing {
    fn advance(
        &mut self,
        population: &[Individual],
        state: &mut RunState,
    ) -> Result<Vec<Individual>> {
        let fitness = population.iter().map(|member| member.fitness);
        let floor = fitness.clone().filter(|fitness| fitness.is_finite()).fold(0.0, f64::min);
        let counts = self.niche.counts(population, state)?;
        let shared = fitness.zip(counts).map(|(fitness, count)| (fitness - floor) / count);
        self.generations.replace(population, &Individual::rated(population, shared), state)
    }
}
