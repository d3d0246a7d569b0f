//! Starting over when a population has stopped improving.

use serde::{Deserialize, Serialize};

use crate::Individual;

/// A gain counts as progress if it is more than this share of all that the attempt has gained.
/// Otherwise an ever closer approximation would keep a run from trying for the exact formula.
const LEAST_PROGRESS: f64 = 1e-5;

/// An attempt is given up when its best fitness has stood still for `patience` generations, and
/// for a third of its life. The second condition gives more time to problems on which progress is
/// slow.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Restart {
    pub patience: u64,
    #[serde(default)]
    attempt: Option<Attempt>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Attempt {
    started_at: u64,
    improved_at: u64,
    /// The best fitness at the start, or as soon as it was finite.
    first: f64,
    best: f64,
}

impl Restart {
    /// The generation in which the present attempt began.
    pub(super) fn started_at(&self) -> Option<u64> {
        self.attempt.as_ref().map(|attempt| attempt.started_at)
    }

    /// The next generation then counts as progress.
    pub(super) fn forget_fitness(&mut self) {
        if let Some(attempt) = &mut self.attempt {
            (attempt.first, attempt.best) = (f64::NEG_INFINITY, f64::NEG_INFINITY);
        }
    }

    /// Takes note of this generation, and says whether to start over.
    pub(super) fn is_due(&mut self, population: &[Individual], generation: u64) -> bool {
        let best = population.iter().map(|member| member.fitness).fold(f64::NEG_INFINITY, f64::max);
        let new = Attempt { started_at: generation, improved_at: generation, first: best, best };
        let attempt = self.attempt.get_or_insert(new);
        if !attempt.first.is_finite() {
            attempt.first = best;
        }
        if best - attempt.best > LEAST_PROGRESS * (best - attempt.first) {
            (attempt.best, attempt.improved_at) = (best, generation);
        }
        let [life, idle] =
            [attempt.started_at, attempt.improved_at].map(|then| generation.saturating_sub(then));
        self.attempt.take_if(|_| idle >= self.patience.max(life / 3)).is_some()
    }
}
