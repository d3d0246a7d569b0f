//! What trees do on each case.

use std::hash::Hasher;

use crate::hash::Fingerprint;
use crate::problem::{PerCase, sample_words};

/// A row of words for each tree: 64 truth values to a word, or the bits of one number.
#[derive(Clone, Debug)]
pub struct Behaviours {
    pub is_boolean: bool,
    /// Whether the words are only some of each row.
    pub is_sample: bool,
    pub width: usize,
    pub words: Vec<u64>,
}

impl From<PerCase> for Behaviours {
    fn from(per_case: PerCase) -> Self {
        match per_case {
            PerCase::Truths { words, cases } => {
                Self { is_boolean: true, is_sample: false, width: cases.div_ceil(64), words }
            }
            PerCase::Numbers { values, cases } => Self {
                is_boolean: false,
                is_sample: false,
                width: cases,
                words: values.into_iter().map(f64::to_bits).collect(),
            },
        }
    }
}

impl Behaviours {
    pub fn rows(&self) -> std::slice::ChunksExact<'_, u64> {
        self.words.chunks_exact(self.width)
    }

    #[inline(always)]
    pub fn row(&self, index: usize) -> &[u64] {
        &self.words[index * self.width..][..self.width]
    }

    /// The words that [`sample_words`] draws.
    pub fn sampled(self, seed: u64) -> Self {
        let Some(kept) = sample_words(self.width, self.is_boolean, seed) else { return self };
        let words = self.rows().flat_map(|row| kept.iter().map(|&word| row[word])).collect();
        Self { is_sample: true, width: kept.len(), words, ..self }
    }

    /// Every row's first word, then every second word, and so on.
    pub fn by_word(&self) -> Vec<u64> {
        let mut words = Vec::with_capacity(self.words.len());
        (0..self.width).for_each(|word| words.extend(self.rows().map(|row| row[word])));
        words
    }

    /// For each row, a number that is equal for equal rows.
    pub fn fingerprints(&self) -> impl Iterator<Item = u64> {
        self.rows().map(|row| {
            // Four independent hashes let the CPU overlap their multiplications.
            let ((quads, rest), mut lanes) = (row.as_chunks::<4>(), [Fingerprint::default(); 4]);
            for quad in quads {
                lanes.iter_mut().zip(quad).for_each(|(lane, &word)| lane.write_u64(word));
            }
            let mut hash = Fingerprint::default();
            if !quads.is_empty() {
                lanes.iter().for_each(|lane| hash.write_u64(lane.finish()));
            }
            rest.iter().for_each(|&word| hash.write_u64(word));
            hash.finish()
        })
    }
}

/// Numbers the distinct keys in order of appearance. Returns each key's number, and how many there
/// are.
pub fn classify(keys: impl Iterator<Item = u64>) -> (Vec<usize>, usize) {
    let mut numbers = rustc_hash::FxHashMap::default();
    numbers.reserve(keys.size_hint().0);
    let number = |key| {
        let next = numbers.len();
        *numbers.entry(key).or_insert(next)
    };
    (keys.map(number).collect(), numbers.len())
}

/// For each distinct key, the index of its smallest tree: the latest, if several are as small.
pub fn smallest_of_each(keys: impl Iterator<Item = u64>, sizes: &[u32]) -> Vec<usize> {
    let (classes, count) = classify(keys);
    let mut best = vec![u64::MAX; count];
    for ((index, class), &size) in (0u32..).zip(classes).zip(sizes) {
        best[class] = best[class].min(u64::from(size) << 32 | u64::from(!index));
    }
    best.into_iter().map(|key| !(key as u32) as usize).collect()
}
