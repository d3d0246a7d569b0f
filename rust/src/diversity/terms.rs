//! The ten terms of the similarity of two items whose types agree.
//!
//! They are computed as a loss, one less the similarity. A loss stays exact at 0 and keeps its
//! digits under tiny weights, and both modes build it up in the same way.

#[cfg(target_arch = "x86_64")]
use fearless_simd::SimdBase;

use super::items::{CONSTANT, Type, VARIABLE};
use super::{ItemSimilarity, Mode};
use crate::vector::{Lanes, Simd};

/// The weights that apply to one pair of types, as shares of the worst possible loss.
#[derive(Clone, Copy)]
pub(super) struct Terms {
    /// How much an earlier loss scales down a later penalty: 0 in the additive mode.
    shield: f64,
    level: f64,
    branch: f64,
    /// These three are for the ancestor and the descendant.
    identity: [f64; 2],
    lag: [f64; 2],
    number: [f64; 2],
    per_level: f64,
    per_lag: f64,
    per_number: f64,
    scale: f64,
}

pub(super) trait Loss: Lanes<Scalar = f64> {
    /// The smaller, or `so_far` if `self` is NaN.
    #[inline(always)]
    fn least(self, so_far: Self) -> Self {
        self.if_below(so_far, self, so_far)
    }
}

impl Loss for f64 {}

impl<S: Simd> Loss for fearless_simd::f64x8<S> {
    /// On x86 that is just what the one instruction does.
    #[cfg(target_arch = "x86_64")]
    #[inline(always)]
    fn least(self, so_far: Self) -> Self {
        self.min(so_far)
    }
}

impl Terms {
    pub fn new(measure: &ItemSimilarity, types: [Type; 2]) -> Self {
        let shield = f64::from(measure.mode == Mode::Multiplicative);
        let worst = measure.weights.iter().fold(0.0, |loss, c| loss + c * (1.0 - shield * loss));
        let c = measure.weights.map(|weight| weight / worst);
        let each = |weight: &dyn Fn(usize, Type) -> f64| [0, 1].map(|at| weight(at, types[at]));
        let scale =
            if types[1] == CONSTANT { measure.constant_scale } else { measure.coefficient_scale };
        let inverse = |divisor: f64| divisor.recip().abs().min(f64::MAX);
        Self {
            shield: shield * worst,
            level: c[0],
            branch: c[1],
            identity: each(&|at, of_type| if of_type == VARIABLE { c[8 + at] } else { c[2 + at] }),
            lag: each(&|at, of_type| if of_type == VARIABLE { c[6 + at] } else { 0.0 }),
            number: each(&|at, of_type| if of_type <= CONSTANT { c[4 + at] } else { 0.0 }),
            per_level: inverse(measure.max_height).min(1.0),
            per_lag: inverse(measure.max_lag),
            per_number: inverse(scale),
            // Unequal numbers over a scale of 0 are as far apart as can be, and equal ones are not.
            scale: scale.max(f64::from_bits(1)),
        }
    }

    #[inline(always)]
    fn add<V: Lanes>(&self, loss: V, penalty: V) -> V {
        penalty.fused(self.exposure(loss), loss)
    }

    /// The share of any further penalty that an item with this loss takes.
    #[inline(always)]
    fn exposure<V: Lanes>(&self, loss: V) -> V {
        loss.fused(loss.of(-self.shield), loss.of(1.0))
    }

    /// Adds to `loss` the terms of these [fields](super::items::Vocabulary::fields).
    #[inline(always)]
    pub fn with_fields<V: Loss>(&self, mut loss: V, a: [V; 4], b: [V; 4]) -> V {
        let zero = loss.of(0.0);
        for (field, weight) in [(0, self.branch), (1, self.identity[0]), (2, self.identity[1])] {
            loss = self.add(loss, a[field].if_equal(b[field], zero, zero.of(weight)));
        }
        let lags = ((a[3] - b[3]).magnitude() * zero.of(self.per_lag)).least(zero.of(1.0));
        self.add(self.add(loss, lags * zero.of(self.lag[0])), lags * zero.of(self.lag[1]))
    }

    /// Adds to `loss` the term of these level deltas.
    #[inline(always)]
    pub fn with_levels<V: Loss>(&self, loss: V, a: V, b: V) -> V {
        let penalty = (a - b).magnitude() * loss.of(self.per_level * self.level);
        self.add(loss, penalty.least(loss.of(self.level)))
    }

    /// Adds to `loss` the cost of numbers that are `gap` apart.
    #[inline(always)]
    pub fn with_gap<V: Lanes>(&self, loss: V, gap: V) -> V {
        let share = gap.if_below(gap.of(self.scale), gap * gap.of(self.per_number), gap.of(1.0));
        let [ancestor, descendant] = self.number;
        let both = share
            .fused(gap.of(-self.shield * ancestor * descendant), gap.of(ancestor + descendant));
        self.add(loss, share * both)
    }

    /// Whether [`with_gap`](Self::with_gap) rises in a straight line, up to its ceiling.
    pub fn is_linear(&self) -> bool {
        self.shield * self.number[0] * self.number[1] == 0.0 && self.per_number < 1e300
    }

    /// The slope of that line. Rounding must not turn it negative, as a gap can be vast.
    #[inline(always)]
    pub fn slope<V: Lanes>(&self, loss: V) -> V {
        self.exposure(loss).magnitude()
            * loss.of((self.number[0] + self.number[1]) * self.per_number)
    }
}
