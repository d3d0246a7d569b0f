//! Overlapping generations, as fitness uniform selection (Hutter and Legg 2006) needs.

use serde::{Deserialize, Serialize};

use super::{RunState, Survival};
use crate::{Individual, Result};

/// A few children take the places of as many members, chosen without regard to fitness.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Steady {
    pub children: usize,
}

impl Survival for Steady {
    fn advance(
        &mut self,
        population: &[Individual],
        state: &mut RunState,
    ) -> Result<Vec<Individual>> {
        let mut next: Vec<Individual> = population.iter().map(Individual::older).collect();
        for _ in 0..self.children.min(next.len()) {
            next.swap_remove(state.progress.rng.below(next.len()));
        }
        let survivors = next.len();
        state.breed(population, population.len() - survivors, &mut next)?;
        state.score(&mut next[survivors..])?;
        next[survivors..].iter_mut().for_each(|child| *child = child.older());
        Ok(next)
    }
}
