//! Hill climbing that also drifts among equally good trees, as Cartesian GP does.

use serde::{Deserialize, Serialize};

use super::{RunState, Survival};
use crate::selection::Picker;
use crate::variation::Mutation;
use crate::{Individual, Result, Tree};

/// Each member is a climber, which its mutant replaces unless that is less fit, or only as fit and
/// larger.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Climbing {
    /// A climber starts over after so many generations without a gain, if they are also half of
    /// its life. 0 means never.
    pub patience: u32,
    /// Each climber's generations without a gain.
    #[serde(default)]
    idle: Vec<u32>,
}

impl Survival for Climbing {
    fn forget_fitness(&mut self) {
        self.idle.clear();
    }

    fn advance(
        &mut self,
        population: &[Individual],
        state: &mut RunState,
    ) -> Result<Vec<Individual>> {
        let (count, mut next) = (population.len(), Vec::with_capacity(population.len()));
        self.idle.resize(count, 0);
        let each = Picker::Listed((0..count).collect::<Vec<_>>().into_iter());
        state.breeder().vary(population, each, &vec![false; count], count, &mut next)?;
        let is_stuck = |idle: u32, climber: &Individual| {
            self.patience > 0 && idle >= self.patience.max(climber.age / 2)
        };
        for place in (0..count).filter(|&place| is_stuck(self.idle[place], &population[place])) {
            next[place] = state.breeder().immigrant(place)?;
        }
        state.score(&mut next)?;
        for ((child, parent), idle) in next.iter_mut().zip(population).zip(&mut self.idle) {
            if is_stuck(*idle, parent) {
                *idle = 0;
                continue;
            }
            let cost = |member: &Individual| state.forest.cost(member.root).0;
            let order = child.fitness.total_cmp(&parent.fitness);
            let order = order.then_with(|| cost(parent).cmp(&cost(child)));
            *idle = if order.is_gt() { 0 } else { idle.saturating_add(1) };
            *child = if order.is_ge() { child.older() } else { parent.older() };
        }
        Ok(next)
    }
}

/// The smallest solution of a truth table so far, which climbs beside a population.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Shrinking {
    tree: Tree,
    member: Individual,
}

impl Shrinking {
    /// A mutant by resubstitution of the smallest solution that is `known` or in `population`, if
    /// there is one. It is known from then on.
    pub(super) fn child(
        known: &mut Option<Self>,
        population: &[Individual],
        state: &mut RunState,
    ) -> Result<Option<Individual>> {
        let solutions = population.iter().filter(|member| member.fitness == 1.0);
        let found = solutions.min_by_key(|member| state.forest[member.root].size).copied();
        if found.is_none() && known.is_none() {
            return Ok(None);
        }
        let problem = state.scorer.problem.clone();
        let Some(operator) = problem.variation(Mutation::Resubstitute) else { return Ok(None) };
        let planted = |own: &Self| Ok(Individual { root: state.plant(&own.tree)?, ..own.member });
        let own: Result<_> = known.as_ref().map(planted).transpose();
        let parent = own?.into_iter().chain(found).min_by_key(|one| state.forest.cost(one.root).0);
        let mut child = Vec::from_iter(parent);
        operator.vary(&mut child, &mut state.breeder())?;
        state.score(&mut child)?;
        *known = Some(Self { tree: state.forest.tree(child[0].root), member: child[0] });
        Ok(child.pop())
    }
}
