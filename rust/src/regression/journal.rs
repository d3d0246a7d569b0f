//! What a fit's checkpoint holds.
//!
//! A fit's course follows from its input, from what its stages found and from its readings of the
//! clock. So it is resumed by starting again, with those taken from the journal while it has any.

use std::cell::{Cell, RefCell};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::dataset::Dataset;
use super::stages::Outcome;
use crate::Result;
use crate::error::invalid;
use crate::run::{IslandsState, decoded, encoded};

/// A large journal is saved less often, so that saving takes at most one part in this many.
const REST: u32 = 50;

#[derive(Default, Serialize, Deserialize)]
struct Entries {
    /// Each whole stage's evaluations and outcome.
    stages: Vec<(u64, Outcome)>,
    /// Of the stage after those.
    islands: Option<IslandsState>,
    readings: RefCell<Vec<f64>>,
    /// The time spent.
    seconds: f64,
}

pub struct Journal {
    entries: Entries,
    next_stage: usize,
    next_reading: Cell<usize>,
    period: Duration,
    due: Instant,
}

impl Journal {
    /// From the bytes of an earlier one, if any. It asks to be saved every `period`.
    pub fn new(saved: Option<&[u8]>, period: Duration) -> Result<Self> {
        let entries = saved.map(decoded).transpose().map_err(unusable)?.unwrap_or_default();
        let due = Instant::now() + period;
        Ok(Self { entries, next_stage: 0, next_reading: Cell::new(0), period, due })
    }

    pub(super) fn time_spent(&self) -> Duration {
        Duration::try_from_secs_f64(self.entries.seconds).unwrap_or_default()
    }

    /// What the clock said at this point of the fit, which is `now` unless it has been here before.
    pub(super) fn reading(&self, now: f64) -> f64 {
        let (mut readings, at) = (self.entries.readings.borrow_mut(), self.next_reading.get());
        if at == readings.len() {
            readings.push(now);
        }
        self.next_reading.set(at + 1);
        readings[at]
    }

    /// The next stage, if it was finished before. If that does not suit `data`, the fit has taken
    /// another course this time, and the rest is dropped.
    pub(super) fn replay(&mut self, data: &Dataset) -> Option<(u64, Outcome)> {
        let stage = self.entries.stages.get(self.next_stage)?;
        if stage.1.suits(data) {
            self.next_stage += 1;
            return Some(stage.clone());
        }
        self.entries.stages.truncate(self.next_stage);
        self.entries.readings.get_mut().truncate(self.next_reading.get());
        self.entries.islands = None;
        None
    }

    /// Those of the stage that was under way, if they suit `data`.
    pub(super) fn islands(&mut self, data: &Dataset) -> Option<IslandsState> {
        self.entries.islands.take().filter(|state| state.trees().all(|one| data.admit(one).is_ok()))
    }

    pub(super) fn record(&mut self, evaluations: u64, outcome: &Outcome) {
        self.entries.stages.push((evaluations, outcome.clone()));
        (self.entries.islands, self.next_stage) = (None, self.entries.stages.len());
    }

    pub(super) fn is_due(&self) -> bool {
        Instant::now() >= self.due
    }

    /// Hands its bytes to `write`. `islands` gives the state of a stage that is under way.
    pub(super) fn save(
        &mut self,
        seconds: f64,
        islands: impl FnOnce() -> Option<Result<IslandsState>>,
        write: impl FnOnce(&[u8]) -> Result<()>,
    ) -> Result<()> {
        let started = Instant::now();
        self.entries.islands = islands().transpose()?.or(self.entries.islands.take());
        self.entries.seconds = seconds;
        write(&encoded(&self.entries))?;
        self.due = Instant::now() + self.period.max(REST * started.elapsed());
        Ok(())
    }
}

pub(super) fn unusable(error: crate::Error) -> crate::Error {
    invalid!("the checkpoint cannot be used: {error}")
}
