//! Age/Fitness, Density/Fitness and their kin: children join their parents, and a Pareto
//! tournament shrinks the whole.

use serde::{Deserialize, Serialize};

use super::duplicates::discard_semantic_duplicates;
use super::{Restart, RunState, Settings, Shrinking, Survival};
use crate::diversity::densities;
use crate::population::roots;
use crate::selection::{Parents, Standings, pareto_tournament};
use crate::{Individual, Result};

/// Something that is minimised beside fitness.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Objective {
    Age,
    Density,
    Size,
    /// The host's objective with this index.
    Hook(usize),
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Pareto {
    pub objectives: Vec<Objective>,
    /// By default, one fewer than the population.
    pub children: Option<usize>,
    /// Whether semantic duplicates are removed before the tournament.
    #[serde(rename = "discard_twins")]
    pub discard_duplicates: bool,
    pub restart: Option<Restart>,
    /// The generations after each start in which parents are uniform and nothing is joined. Under
    /// stronger selection, large approximations take over before small formulas have been tried.
    pub opening: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shrinking: Option<Shrinking>,
}

impl Objective {
    fn values(self, candidates: &[Individual], state: &RunState) -> Result<Vec<f64>> {
        Ok(match self {
            Self::Age => candidates.iter().map(|member| member.age.into()).collect(),
            Self::Density => densities(&state.marker().of_roots(&state.forest, roots(candidates))),
            Self::Size => roots(candidates).map(|root| state.forest[root].size.into()).collect(),
            Self::Hook(index) => {
                let values = state.hooks()?.objective(index, state.view(candidates))?;
                values
                    .into_iter()
                    .map(|value| if value.is_finite() { value + 0.0 } else { f64::INFINITY })
                    .collect()
            }
        })
    }
}

impl Pareto {
    fn breed(
        &self,
        parents: &[Individual],
        state: &mut RunState,
        out: &mut Vec<Individual>,
    ) -> Result<()> {
        let count = self.children.unwrap_or(state.settings.population_size - 1);
        let start = self.restart.as_ref().and_then(Restart::started_at).unwrap_or(0);
        if state.progress.generation.saturating_sub(start) >= self.opening {
            return state.breed(parents, count, out);
        }
        let opening =
            Settings { parents: Parents::Uniform, join_probability: 0.0, ..state.settings.clone() };
        let usual = std::mem::replace(&mut state.settings, opening);
        let outcome = state.breed(parents, count, out);
        state.settings = usual;
        outcome
    }
}

impl Survival for Pareto {
    fn initial(&self, settings: &Settings) -> (usize, u32) {
        (settings.population_size, 1)
    }

    fn forget_fitness(&mut self) {
        self.restart.iter_mut().for_each(Restart::forget_fitness);
        self.shrinking = None;
    }

    fn advance(
        &mut self,
        population: &[Individual],
        state: &mut RunState,
    ) -> Result<Vec<Individual>> {
        let size = state.settings.population_size;
        let generation = state.progress.generation;
        if self.restart.as_mut().is_some_and(|restart| restart.is_due(population, generation)) {
            let mut fresh = state.breeder().ramped(size, 1)?;
            state.score(&mut fresh)?;
            return Ok(fresh);
        }
        let mut pool = Vec::with_capacity(population.len() + size);
        pool.extend_from_slice(population);
        self.breed(population, state, &mut pool)?;
        if state.settings.shrink_solutions {
            pool.extend(Shrinking::child(&mut self.shrinking, population, state)?);
        }
        pool.push(state.breeder().immigrant(generation as usize)?);
        state.score(&mut pool[population.len()..])?;

        // An age objective protects the immigrant. Without one, it joins after the tournament.
        let by_age = self.objectives.contains(&Objective::Age);
        let immigrant = if by_age { None } else { pool.pop() };
        let target = size - usize::from(!by_age);
        if self.discard_duplicates {
            discard_semantic_duplicates(state, &mut pool, target)?;
        }
        let objectives = self.objectives.iter().map(|objective| objective.values(&pool, state));
        let standings = Standings {
            fitness: &pool.iter().map(|member| member.fitness).collect::<Vec<_>>(),
            objectives: &objectives.collect::<Result<Vec<_>>>()?,
            tie_breaks: &roots(&pool)
                .map(|root| if by_age { 0 } else { state.forest[root].size })
                .collect::<Vec<_>>(),
        };
        let (rng, workers) = (&mut state.progress.rng, &state.scorer.evaluator.workers);
        let survives =
            pareto_tournament(&standings, target, state.settings.tournament_size, rng, workers)?;
        let mut survivors = 0;
        for (index, survives) in survives.into_iter().enumerate() {
            pool[survivors] = pool[index].older();
            survivors += usize::from(survives);
        }
        pool.truncate(survivors);
        pool.extend(immigrant);
        Ok(pool)
    }
}
