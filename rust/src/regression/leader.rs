//! The best formula so far, for whoever watches a fit. It has no effect on the result.

use std::time::Instant;

use super::dataset::Dataset;
use crate::algorithm::Archive;
use crate::{Result, Tree};

/// After a look at all rows, it rests this many times as long.
const REST: u32 = 50;

/// Stages score formulas on different samples, so their best are compared by the loss on all rows.
#[derive(Default)]
pub struct Leader {
    tree: Option<Tree>,
    /// That of the last formula tried.
    score: f64,
    rests_until: Option<Instant>,
}

impl Leader {
    /// The best formula in the user's units, and its loss, if either may have changed.
    pub fn follow(&mut self, data: &Dataset, archive: &Archive) -> Result<Option<(Tree, f64)>> {
        let started = Instant::now();
        let best = archive.elites().min_by(|a, b| a.score.total_cmp(&b.score));
        let is_due = self.rests_until.is_none_or(|end| started >= end);
        let Some(best) = best.filter(|best| is_due && best.score != self.score) else {
            return Ok(None);
        };
        let challenger = data.algebra.tree(&data.to_user(data.algebra.read(&best.tree)));
        // The holder is measured again, as the noise model or the class may have changed. It
        // leaves with any constant for levels that it reads.
        let holder = self.tree.take().filter(|tree| data.admit(tree).is_ok());
        let trees: Vec<_> = challenger.into_iter().chain(holder).collect();
        let losses = data.losses(&trees)?;
        let finite = trees.into_iter().zip(losses).filter(|(_, loss)| loss.is_finite());
        let leader = finite.min_by(|a, b| a.1.total_cmp(&b.1));
        self.tree = leader.as_ref().map(|(tree, _)| tree.clone());
        (self.score, self.rests_until) = (best.score, Some(started + REST * started.elapsed()));
        Ok(leader)
    }
}
