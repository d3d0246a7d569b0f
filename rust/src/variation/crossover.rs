//! The crossovers that an algorithm can name.

use serde::{Deserialize, Serialize};

use super::homologous::{one_point, uniform};
use super::size_fair::size_fair;
use super::{Among, Limits, Points};
use crate::problem::Types;
use crate::{Forest, Id, Rng};

/// Koza's bias: without it, most swaps would exchange two leaves.
const FUNCTION_PROBABILITY: f64 = 0.9;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Crossover {
    /// Swaps a subtree of each parent.
    Subtree,
    OnePoint,
    Uniform,
    SizeFair,
    /// The host's own function.
    Hook,
}

impl Crossover {
    /// Each parent's child, if it has one within the limits, and whether that keeps its root.
    /// Subtree crossover and the host's are left to the breeder, which does them in batches.
    pub fn children(
        self,
        forest: &mut Forest,
        [a, b]: [Id; 2],
        types: &Types,
        limits: Limits,
        rng: &mut Rng,
    ) -> [Option<(Id, bool)>; 2] {
        let pair = match self {
            Self::OnePoint => one_point(forest, [a, b], types, rng).map(|roots| (roots, true)),
            Self::Uniform => Some(uniform(forest, [a, b], types, rng)),
            Self::SizeFair => {
                return [[a, b], [b, a]].map(|pair| size_fair(forest, pair, types, limits, rng));
            }
            Self::Subtree | Self::Hook => None,
        };
        let Some((roots, keeps_root)) = pair else { return [None; 2] };
        roots.map(|root| limits.allow_cell(&forest[root]).then_some((root, keeps_root)))
    }
}

/// A point in each parent. A child is one parent with its mate's subtree [grafted](Points::graft) on.
pub fn crossover_points(forest: &Forest, parents: &[Id], rng: &mut Rng) -> Points {
    let among = |rng: &mut Rng| {
        if rng.chance(FUNCTION_PROBABILITY) { Among::Functions } else { Among::Leaves }
    };
    Points::pick(forest, parents, among, rng)
}
