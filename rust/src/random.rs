//! Random numbers that are the same on every platform.

use rand_xoshiro::Xoshiro256PlusPlus;
use rand_xoshiro::rand_core::{Rng as _, SeedableRng};
use serde::{Deserialize, Serialize};

/// A seeded generator. Its draws never loop or branch, as a run makes millions a second.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Rng(Xoshiro256PlusPlus);

impl Rng {
    pub fn new(seed: u64) -> Self {
        Self(Xoshiro256PlusPlus::seed_from_u64(seed))
    }

    /// The stream that draws a problem's data, which never overlaps the run's own.
    pub fn for_data(seed: u64) -> Self {
        let mut rng = Self::new(seed);
        rng.0.jump();
        rng
    }

    #[inline]
    pub fn bits(&mut self) -> u64 {
        self.0.next_u64()
    }

    /// Uniform in `0..n`, with a bias of at most n / 2⁶⁴.
    #[inline]
    pub fn below(&mut self, n: usize) -> usize {
        ((u128::from(self.bits()) * n as u128) >> 64) as usize
    }

    /// Two different numbers from `0..n`, where n is at least 2.
    #[inline]
    pub fn distinct_pair(&mut self, n: usize) -> (usize, usize) {
        let (first, second) = (self.below(n), self.below(n - 1));
        (first, second + usize::from(second >= first))
    }

    #[inline]
    pub fn choose<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())]
    }

    /// A uniform one of `items`, if there are any.
    pub fn any_of<T>(&mut self, mut items: impl Iterator<Item = T> + Clone) -> Option<T> {
        items.nth(self.below(items.clone().count()))
    }

    /// An index, with these odds. They must not all be 0.
    pub fn weighted(&mut self, odds: &[usize]) -> usize {
        let mut ticket = self.below(odds.iter().sum());
        let wins = |own: &usize| ticket.checked_sub(*own).map(|rest| ticket = rest).is_none();
        odds.iter().position(wins).unwrap_or(0)
    }

    /// Uniform in [0, 1).
    #[inline]
    pub fn unit(&mut self) -> f64 {
        (self.bits() >> 11) as f64 / (1u64 << 53) as f64
    }

    #[inline]
    pub fn between(&mut self, (low, high): (f64, f64)) -> f64 {
        low + (high - low) * self.unit()
    }

    /// Uniform within ± `reach`.
    #[inline]
    pub fn within(&mut self, reach: f64) -> f64 {
        self.between((-reach, reach))
    }

    #[inline]
    pub fn chance(&mut self, probability: f64) -> bool {
        self.unit() < probability
    }
}
