//! ALPS (Hornby 2006): layers by age, so that trees compete only with others of similar age.

use serde::{Deserialize, Serialize};

use super::{RunState, Settings, Survival};
use crate::error::{invalid, require};
use crate::selection::{EliteTies, elites};
use crate::{Individual, Result};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Layered {
    pub layers: usize,
    pub age_gap: u64,
    /// Per layer.
    pub elites: usize,
    pub elite_ties: EliteTies,
    /// The population is its layers from the bottom up. These are the sizes of all but the top one.
    #[serde(default)]
    pub lower_sizes: Vec<usize>,
    /// The generation in which the bottom layer was last filled.
    #[serde(default)]
    pub filled_at: u64,
}

/// An individual, and the layer that it began the generation in.
type Resident = (Individual, usize);

impl Layered {
    fn capacity(&self, settings: &Settings) -> usize {
        settings.population_size / self.layers
    }

    fn age_limit(&self, layer: usize) -> u64 {
        match layer as u64 {
            _ if layer + 1 == self.layers => u64::MAX,
            layer @ (0 | 1) => self.age_gap * (layer + 1),
            layer => self.age_gap.saturating_mul(layer * layer),
        }
    }

    fn is_too_old(&self, member: &Individual, layer: usize) -> bool {
        u64::from(member.age) > self.age_limit(layer)
    }

    /// Moves everyone who is too old for their layer up, from the bottom.
    fn promote(&self, layers: &mut [Vec<Resident>], capacity: usize) {
        for layer in 0..layers.len() - 1 {
            let movers: Vec<Resident> = layers[layer]
                .extract_if(.., |(member, _)| self.is_too_old(member, layer))
                .collect();
            for mover in movers {
                self.move_up(layers, mover, layer, capacity);
            }
        }
    }

    fn move_up(&self, layers: &mut [Vec<Resident>], mover: Resident, from: usize, capacity: usize) {
        let Some(above) = layers.get_mut(from + 1) else { return };
        if above.len() < capacity {
            return above.push(mover);
        }
        let gives_way = |(resident, origin): &Resident| {
            *origin != from
                && (resident.fitness < mover.0.fitness || self.is_too_old(resident, from + 1))
        };
        if let Some(place) = above.iter().position(gives_way) {
            let replaced = above.remove(place);
            above.push(mover);
            if self.is_too_old(&replaced.0, from + 1) {
                self.move_up(layers, replaced, from + 1, capacity);
            }
        }
    }
}

/// The layers of a population from the bottom up, given the sizes of all but the top one.
pub(super) fn split<'a>(
    mut population: &'a [Individual],
    lower_sizes: &[usize],
) -> Result<Vec<&'a [Individual]>> {
    let layers = lower_sizes.iter().map(|&size| population.split_off(..size));
    let mut layers: Vec<_> = (layers.collect::<Option<_>>())
        .ok_or_else(|| invalid!("the layers do not match the population"))?;
    layers.push(population);
    Ok(layers)
}

/// Appends `count` children and copies, each a generation older than its parents.
fn breed_older(
    state: &mut RunState,
    pool: &[Individual],
    count: usize,
    out: &mut Vec<Individual>,
) -> Result<()> {
    let first = out.len();
    state.breed(pool, count, out)?;
    out[first..].iter_mut().for_each(|child| *child = child.older());
    Ok(())
}

impl Survival for Layered {
    fn initial(&self, settings: &Settings) -> (usize, u32) {
        (self.capacity(settings), 0)
    }

    fn advance(
        &mut self,
        population: &[Individual],
        state: &mut RunState,
    ) -> Result<Vec<Individual>> {
        let (capacity, generation) = (self.capacity(&state.settings), state.progress.generation);
        let residents = |members: &[Individual], layer| {
            members.iter().map(|&member| (member, layer)).collect::<Vec<_>>()
        };
        let members = split(population, &self.lower_sizes)?;
        let top = members[members.len() - 1];
        require!(!top.is_empty(), "the top layer is empty");
        let mut layers: Vec<_> =
            members.iter().enumerate().map(|(layer, members)| residents(members, layer)).collect();

        let adds_layer = generation >= self.age_limit(layers.len() - 1);
        if adds_layer {
            let mut bred = Vec::new();
            breed_older(state, top, capacity, &mut bred)?;
            state.score(&mut bred)?;
            layers.push(residents(&bred, layers.len()));
        }
        self.promote(&mut layers, capacity);
        // A lone layer is also the top one, which is never discarded.
        let is_due = self.layers > 1 && generation - self.filled_at >= self.age_gap;
        if layers[0].is_empty() || is_due {
            let mut fresh = state.breeder().ramped(capacity, 0)?;
            state.score(&mut fresh)?;
            (layers[0], self.filled_at) = (residents(&fresh, 0), generation);
        }

        let before: Vec<Individual> = layers.iter().flatten().map(|&(member, _)| member).collect();
        let (mut next, mut below, mut start) = (Vec::with_capacity(layers.len() * capacity), 0, 0);
        self.lower_sizes.clear();
        for (layer, len) in layers.iter().map(Vec::len).enumerate() {
            let (own, pool, first) =
                (&before[start..start + len], &before[below..start + len], next.len());
            if adds_layer && layer + 1 == layers.len() {
                next.extend_from_slice(own);
            } else if !pool.is_empty() {
                breed_older(state, pool, capacity - self.elites.min(own.len()), &mut next)?;
                next.extend(elites(own, self.elites, self.elite_ties));
            }
            self.lower_sizes.push(next.len() - first);
            (below, start) = (start, start + len);
        }
        self.lower_sizes.pop();
        state.score(&mut next)?;
        Ok(next)
    }
}
