//! Markers that change as a run goes on, as Burks and Punch (2015) propose.

use serde::{Deserialize, Serialize};

use crate::diversity::Marker;

/// Every `every` generations the marker takes a step. After `steps` of them it starts over, since
/// at deep levels nearly all markers differ, which makes all densities equal.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
pub struct Schedule {
    /// What a step adds to the marker's start and to its levels.
    pub step: Marker,
    pub every: u64,
    pub steps: u64,
}

impl Schedule {
    pub fn marker(&self, first: Marker, generation: u64) -> Marker {
        let taken = (generation / self.every % (self.steps + 1)) as usize;
        Marker {
            start: first.start + taken * self.step.start,
            levels: first.levels + taken * self.step.levels,
        }
    }
}
