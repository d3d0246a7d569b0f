//! FOCUS (de Jong, Watson and Pollack 2001): only the non-dominated survive.

use serde::{Deserialize, Serialize};

use super::sharing::distance_sums;
use super::{RunState, Survival};
use crate::selection::Standings;
use crate::{Individual, Result};

/// The objectives are fitness, size, and the mean squared overlap distance to all candidates.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Focus {
    pub children: usize,
}

impl Survival for Focus {
    fn advance(
        &mut self,
        population: &[Individual],
        state: &mut RunState,
    ) -> Result<Vec<Individual>> {
        let mut pool = population.to_vec();
        state.breed(population, self.children, &mut pool)?;
        state.score(&mut pool)?;
        // The sum ranks as the mean does, and its negative is minimised.
        let sameness = distance_sums(state, &pool, |distance| -distance * distance)?;
        let standings = Standings {
            fitness: &pool.iter().map(|member| member.fitness).collect::<Vec<_>>(),
            objectives: &[state.sizes(&pool).into_iter().map(f64::from).collect(), sameness],
            tie_breaks: &vec![0; pool.len()],
        };
        Ok(standings.front(state.workers())?.into_iter().map(|index| pool[index].older()).collect())
    }
}
