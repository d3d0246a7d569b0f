//! What a search has found and tried so far.

use crate::regression::refinement::Candidate;

/// After an exact formula is found, how many more trees are tried in case a shorter one exists.
const PATIENCE: u64 = 2000;
const MOST_VISITS: u32 = 2;
const VISIT_SLOTS: usize = 1 << 20;

pub struct Archive {
    /// No loss counts as lower: a formula that reaches it is exact.
    floor: f64,
    /// The best candidate of each size.
    by_size: Vec<Option<Candidate>>,
    /// How often each shape was fitted lately: part of its hash, and a count in the low byte.
    visits: Vec<u32>,
    pub scored: u64,
    /// The shortest exact formula's size, and when it was found.
    exact: Option<(usize, u64)>,
}

impl Archive {
    pub fn new(max_size: usize, floor: f64) -> Self {
        Self {
            floor,
            by_size: vec![None; max_size + 1],
            visits: vec![0; VISIT_SLOTS],
            scored: 0,
            exact: None,
        }
    }

    /// The shape's slot, and what that holds after one more visit.
    fn next_visit(&self, shape: u64) -> (usize, u32) {
        let (slot, tag) = (shape as usize % VISIT_SLOTS, (shape >> 32) as u32 & !0xff);
        (slot, if self.visits[slot] & !0xff == tag { self.visits[slot] } else { tag } + 1)
    }

    /// Whether the shape is worth another fit. A few are, as each starts from other parameters.
    /// Refusing the rest also keeps clones out of the population.
    pub fn is_fresh(&self, shape: u64) -> bool {
        self.next_visit(shape).1 & 0xff <= MOST_VISITS
    }

    /// As [`is_fresh`](Self::is_fresh), and counts the fit.
    pub fn visit(&mut self, shape: u64) -> bool {
        let (is_fresh, (slot, visited)) = (self.is_fresh(shape), self.next_visit(shape));
        self.visits[slot] = visited - u32::from(!is_fresh);
        is_fresh
    }

    pub fn offer(&mut self, candidate: Candidate) {
        if candidate.loss <= self.floor && self.exact.is_none_or(|(size, _)| candidate.size < size)
        {
            self.exact = Some((candidate.size, self.scored));
        }
        let place = &mut self.by_size[candidate.size];
        if place.as_ref().is_none_or(|holder| candidate.score < holder.score) {
            *place = Some(candidate);
        }
    }

    pub fn has_exact(&self) -> bool {
        self.exact.is_some()
    }

    /// Whether there is nothing more to find.
    pub fn is_done(&self) -> bool {
        self.exact.is_some_and(|(size, at)| size == 1 || self.scored > at + PATIENCE)
    }

    /// For each size, the lowest loss of any formula that is no larger.
    pub fn lowest_losses(&self) -> Vec<f64> {
        let mut lowest = f64::MAX;
        let so_far = |holder: &Option<Candidate>| {
            lowest = holder.as_ref().map_or(lowest, |holder| holder.loss.min(lowest));
            lowest
        };
        self.by_size.iter().map(so_far).collect()
    }

    /// The formulas that beat every smaller one, in loss or in score.
    pub fn improving(&self) -> Vec<Candidate> {
        let (mut loss, mut score) = (f64::INFINITY, f64::INFINITY);
        let improves = |candidate: &&Candidate| {
            let own = candidate.loss.max(self.floor);
            let improves = own < loss || candidate.score < score;
            (loss, score) = (own.min(loss), candidate.score.min(score));
            improves
        };
        self.by_size.iter().flatten().filter(improves).cloned().collect()
    }
}
