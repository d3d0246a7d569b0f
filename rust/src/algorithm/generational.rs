//! Standard GP: children replace all but the elites.

use serde::{Deserialize, Serialize};

use super::{RunState, Survival};
use crate::selection::{EliteTies, elites};
use crate::{Individual, Result};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Generational {
    pub elites: usize,
    pub elite_ties: EliteTies,
}

impl Generational {
    /// The next generation, whose parents are picked as if the population were `rated`.
    pub(super) fn replace(
        &self,
        population: &[Individual],
        rated: &[Individual],
        state: &mut RunState,
    ) -> Result<Vec<Individual>> {
        let mut next = Vec::with_capacity(population.len());
        let children = population.len().saturating_sub(self.elites);
        state.breed_rated(population, rated, children, &mut next)?;
        state.score(&mut next)?;
        next.extend(elites(population, self.elites, self.elite_ties));
        next.iter_mut().for_each(|member| *member = member.older());
        Ok(next)
    }
}

impl Survival for Generational {
    fn advance(
        &mut self,
        population: &[Individual],
        state: &mut RunState,
    ) -> Result<Vec<Individual>> {
        self.replace(population, population, state)
    }
}
