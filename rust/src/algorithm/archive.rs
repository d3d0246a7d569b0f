//! What a run that optimises its trees has found and tried so far.

use serde::{Deserialize, Serialize};

use crate::Tree;

/// Few enough to send to a worker with an island's state.
const VISIT_SLOTS: usize = 1 << 18;

/// An optimised tree.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Elite {
    pub tree: Tree,
    /// The size that it counts as.
    pub size: usize,
    pub loss: f64,
    /// The part of its score that discounts that loss.
    pub doubts: f64,
    /// Lower is better.
    pub score: f64,
    pub is_exact: bool,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Archive {
    /// The best of each size.
    by_size: Vec<Option<Elite>>,
    /// How often each shape was optimised lately: part of its hash, and a count in the low byte.
    #[serde(with = "sparse")]
    visits: Vec<u32>,
    /// The smallest exact tree's size, and the count of evaluations at which it was found.
    exact: Option<(usize, u64)>,
    /// While a generation is under way: the archive before it, but for the visits.
    #[serde(skip)]
    before: Option<Box<Self>>,
    /// The slots of `visits` that the generation has written, with what they held.
    #[serde(skip)]
    overwritten: Vec<(usize, u32)>,
}

/// A shape's slot, and the part of its hash that is kept there.
fn place(shape: u64) -> (usize, u32) {
    (shape as usize % VISIT_SLOTS, (shape >> 32) as u32 & !0xff)
}

impl Archive {
    pub fn is_empty(&self) -> bool {
        self.by_size.is_empty() && self.visits.is_empty()
    }

    /// Whether a stored one can be used.
    pub fn is_valid(&self) -> bool {
        let mut held = self.by_size.iter().enumerate();
        held.all(|(size, elite)| elite.as_ref().is_none_or(|elite| elite.size == size))
    }

    /// The best of each size among all of theirs.
    pub fn pooled<'a>(archives: impl IntoIterator<Item = &'a Self>) -> Self {
        let mut pooled = Self::default();
        for archive in archives {
            archive.elites().for_each(|elite| pooled.offer(elite.clone(), 0));
            pooled.exact = pooled.exact.or(archive.exact);
        }
        pooled
    }

    /// What follows, up to [`commit`](Self::commit), is left out of [`committed`](Self::committed).
    pub fn begin(&mut self) {
        if !self.is_empty() && self.before.is_none() {
            let (by_size, exact) = (self.by_size.clone(), self.exact);
            self.before = Some(Box::new(Self { by_size, exact, ..Self::default() }));
        }
    }

    pub fn commit(&mut self) {
        self.before = None;
        self.overwritten.clear();
    }

    /// As it was after the last whole generation.
    pub fn committed(&self) -> Self {
        let Some(before) = &self.before else { return self.clone() };
        let mut visits = self.visits.clone();
        self.overwritten.iter().rev().for_each(|&(slot, held)| visits[slot] = held);
        Self { visits, ..(**before).clone() }
    }

    pub fn forget_visits(&mut self) {
        (self.visits, self.overwritten) = Default::default();
    }

    pub fn visits(&self, shape: u64) -> u8 {
        let (slot, tag) = place(shape);
        self.visits.get(slot).filter(|&&held| held & !0xff == tag).map_or(0, |&held| held as u8)
    }

    /// Counts a visit, unless the shape has had `most`. Returns whether it did.
    pub fn visit(&mut self, shape: u64, most: u8) -> bool {
        if self.visits.len() != VISIT_SLOTS {
            self.visits = vec![0; VISIT_SLOTS];
        }
        let ((slot, tag), count) = (place(shape), self.visits(shape));
        if self.before.is_some() {
            self.overwritten.push((slot, self.visits[slot]));
        }
        self.visits[slot] = tag | u32::from(count.saturating_add(1).min(most));
        count < most
    }

    /// Whether a tree of this size and score would be kept.
    pub fn accepts(&self, size: usize, score: f64) -> bool {
        self.by_size.get(size).and_then(Option::as_ref).is_none_or(|holder| score < holder.score)
    }

    pub fn offer(&mut self, elite: Elite, evaluations: u64) {
        let size = elite.size;
        if elite.is_exact && self.exact.is_none_or(|(smallest, _)| size < smallest) {
            self.exact = Some((size, evaluations));
        }
        if self.accepts(size, elite.score) {
            self.by_size.resize(self.by_size.len().max(size + 1), None);
            self.by_size[size] = Some(elite);
        }
    }

    pub fn has_exact(&self) -> bool {
        self.exact.is_some()
    }

    /// Whether it has an exact tree, and `patience` evaluations have found no smaller one.
    pub fn is_done(&self, evaluations: u64, patience: u64) -> bool {
        self.exact.is_some_and(|(size, at)| size == 1 || evaluations > at + patience)
    }

    /// From the smallest up.
    pub fn elites(&self) -> impl Iterator<Item = &Elite> {
        self.by_size.iter().flatten()
    }

    /// For each size up to `largest`, the lowest `measure` of any tree that is no larger.
    pub fn lowest(&self, largest: usize, measure: impl Fn(&Elite) -> f64) -> Vec<f64> {
        let mut lowest = f64::MAX;
        let so_far = |size: usize| {
            let holder = self.by_size.get(size).and_then(Option::as_ref);
            lowest = holder.map_or(lowest, |holder| measure(holder).min(lowest));
            lowest
        };
        (0..=largest).map(so_far).collect()
    }
}

/// The visits as bytes: for each 64 slots, a mask of those in use and then their values. Serde
/// would take milliseconds over them one by one, each time an island goes to a worker.
mod sparse {
    use serde::de::Error;
    use serde::{Deserialize, Deserializer, Serializer};

    pub fn serialize<S: Serializer>(slots: &[u32], to: S) -> Result<S::Ok, S::Error> {
        let mut bytes = Vec::new();
        for group in slots.as_chunks::<64>().0 {
            let mask = (0..64).fold(0u64, |mask, at| mask | u64::from(group[at] != 0) << at);
            bytes.extend(mask.to_le_bytes());
            places(mask).for_each(|at| bytes.extend(group[at].to_le_bytes()));
        }
        to.serialize_bytes(&bytes)
    }

    pub fn deserialize<'a, D: Deserializer<'a>>(from: D) -> Result<Vec<u32>, D::Error> {
        unpacked(<&[u8]>::deserialize(from)?).ok_or_else(|| Error::custom("the visits are cut off"))
    }

    fn unpacked(mut bytes: &[u8]) -> Option<Vec<u32>> {
        let mut slots = vec![0; if bytes.is_empty() { 0 } else { super::VISIT_SLOTS }];
        for group in slots.chunks_exact_mut(64) {
            for at in places(u64::from_le_bytes(bytes.split_off(..8)?.try_into().ok()?)) {
                group[at] = u32::from_le_bytes(bytes.split_off(..4)?.try_into().ok()?);
            }
        }
        Some(slots)
    }

    fn places(mask: u64) -> impl Iterator<Item = usize> {
        let rests = std::iter::successors(Some(mask), |rest| Some(rest & rest.wrapping_sub(1)));
        rests.take_while(|&rest| rest != 0).map(|rest| rest.trailing_zeros() as usize)
    }
}
