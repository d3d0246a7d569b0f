//! Ways to pick parents from a pool.

use std::hint::select_unpredictable;

use serde::{Deserialize, Serialize};

use crate::{Individual, Rng};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Parents {
    Uniform,
    /// The fittest of a few, of which the first two are distinct.
    Tournament,
    /// The smaller, more often than not, of the winners of two tournaments.
    DoubleTournament,
    /// The best on one case after another, in random order.
    Lexicase,
    /// The nearest to a uniform value between the worst fitness and the best.
    FitnessUniform,
    /// The host's own function.
    Hook,
}

/// A way to pick parents, made ready for one pool.
pub enum Picker<'a> {
    Uniform(usize),
    Tournament(&'a [Individual], usize),
    /// Picks that were made beforehand, as many as will be asked for.
    Listed(std::vec::IntoIter<usize>),
}

impl Picker<'_> {
    /// An index into the pool.
    #[inline(always)]
    pub fn pick(&mut self, rng: &mut Rng) -> usize {
        match self {
            Self::Uniform(len) => rng.below(*len),
            Self::Tournament([_], _) => 0,
            Self::Tournament(pool, size) => {
                let (first, second) = rng.distinct_pair(pool.len());
                let fitter = |a: usize, b: usize| {
                    select_unpredictable(pool[b].fitness > pool[a].fitness, b, a)
                };
                (2..*size)
                    .fold(fitter(first, second), |winner, _| fitter(winner, rng.below(pool.len())))
            }
            Self::Listed(picks) => picks.next().expect("there is a pick for every parent"),
        }
    }

    /// A mate for `first`. If it is the same individual, it is picked once more.
    #[inline(always)]
    pub fn pick_mate(&mut self, first: usize, rng: &mut Rng) -> usize {
        let mate = self.pick(rng);
        if mate == first && !matches!(self, Self::Listed(_)) { self.pick(rng) } else { mate }
    }
}
