//! Counts over a whole population that are cheap enough for every generation.

use std::hash::Hasher;

use super::{Marker, densities};
use crate::hash::Fingerprint;
use crate::{Forest, Id, Kind};

/// Of the polynomial hash of a level.
const BASE: u64 = 0x9e37_79b9_7f4a_7c15;

/// −Σ p ln p over the classes of equal values. All NaNs make one class.
pub fn entropy(values: &[f64]) -> f64 {
    let bits = |value: &f64| if value.is_nan() { f64::NAN } else { value + 0.0 }.to_bits();
    let mut sorted: Vec<u64> = values.iter().map(bits).collect();
    sorted.sort_unstable();
    let shares = sorted.chunk_by(u64::eq).map(|class| class.len() as f64 / values.len() as f64);
    shares.fold(0.0, |entropy, share| entropy - share * libm::log(share))
}

/// For each of `markers`, the highest density among `roots`. One walk serves them all.
pub fn peak_densities(forest: &Forest, roots: &[Id], markers: &[Marker]) -> Vec<f64> {
    if forest.has_bundles() {
        let densities =
            |marker: &Marker| densities(&marker.of_roots(forest, roots.iter().copied()));
        return markers
            .iter()
            .map(|marker| densities(marker).into_iter().fold(0.0, f64::max))
            .collect();
    }
    let end = |marker: &Marker| marker.start.saturating_add(marker.levels);
    let depth = markers.iter().map(end).max().unwrap_or(0);
    let levels = level_hashes::<2>(forest, roots, depth)
        .or_else(|| level_hashes::<{ Forest::BRANCHES }>(forest, roots, depth))
        .expect("no function has more arguments");
    let mut table = vec![(0, 0u32); (4 * roots.len()).next_power_of_two()];
    let peak = |marker: &Marker| {
        let mut hashes = vec![Fingerprint::default(); roots.len()];
        for level in levels.iter().take(end(marker)).skip(marker.start) {
            hashes.iter_mut().zip(level).for_each(|(hash, &level)| hash.write_u64(level));
        }
        table.fill((0, 0));
        let (mask, mut most) = (table.len() - 1, 0);
        for hash in hashes.iter().map(Hasher::finish) {
            let mut at = hash as usize & mask;
            // One branch, which is seldom taken, in place of two that cannot be predicted.
            while u64::from(table[at].1).min(table[at].0 ^ hash) != 0 {
                at = (at + 1) & mask;
            }
            table[at] = (hash, table[at].1 + 1);
            most = most.max(table[at].1);
        }
        f64::from(most) / roots.len().max(1) as f64
    };
    markers.iter().map(peak).collect()
}

/// A hash of a list of kinds, from which that of two lists end to end follows.
#[derive(Clone, Copy)]
struct Stretch {
    hash: u64,
    power: u64,
}

impl Stretch {
    const EMPTY: Self = Self { hash: 0, power: 1 };

    #[inline(always)]
    fn of(kind: Kind) -> Self {
        let mut hash = Fingerprint::default();
        hash.write_u64(kind.code());
        Self { hash: hash.finish(), power: BASE }
    }

    #[inline(always)]
    fn then(self, next: Self) -> Self {
        let hash = self.hash.wrapping_mul(next.power).wrapping_add(next.hash);
        Self { hash, power: self.power.wrapping_mul(next.power) }
    }
}

/// For each of the top levels and each tree, a hash of the level's kinds from left to right.
///
/// A subtree's level is its children's levels above end to end, so a subtree that many trees
/// share is hashed once. Gives up on meeting a function with more than `ARITY` arguments.
fn level_hashes<const ARITY: usize>(
    forest: &Forest,
    roots: &[Id],
    depth: usize,
) -> Option<Vec<Vec<u64>>> {
    let cells = forest.cells();
    let deepest = roots.iter().map(|&root| forest[root].levels as usize).max().unwrap_or(0);
    let depth = depth.min(deepest);
    // The distinct subtrees are numbered from the roots down. The empty one is number 0.
    let (mut numbers, mut found) = (vec![u32::MAX; cells.len()], Vec::new());
    numbers[Forest::NOTHING as usize] = 0;
    let mut tops = roots.to_vec();
    let room = cells.len().min(16 * roots.len());
    let (mut level, mut children) = (Vec::with_capacity(room), Vec::with_capacity(room));
    level.push(Stretch::EMPTY);
    children.push([0; ARITY]);
    // For each depth, how many subtrees there are above it.
    let mut above = vec![0];
    renumber(&mut tops, &mut numbers, 1, &mut found);
    for below in (0..depth).rev() {
        let first = level.len();
        if below > 0 {
            let mut surplus = Forest::NOTHING;
            children.extend(found.iter().map(|&id| {
                let all = cells[id as usize].children;
                surplus |= all.get(ARITY).unwrap_or(&Forest::NOTHING);
                std::array::from_fn(|branch| all[branch])
            }));
            if surplus != Forest::NOTHING {
                return None;
            }
        }
        level.extend(found.iter().map(|&id| Stretch::of(cells[id as usize].kind)));
        if below > 0 {
            renumber(children[first..].as_flattened_mut(), &mut numbers, level.len(), &mut found);
            above.push(level.len());
        }
    }
    let mut next = Vec::new();
    let hashes = above[..depth].iter().rev().map(|&needed| {
        let hashes = tops.iter().map(|&top| level[top as usize].hash).collect();
        // Only the subtrees high enough to have a next level within `depth` go on.
        next.resize(needed, Stretch::EMPTY);
        join(&level, &children, &mut next);
        std::mem::swap(&mut level, &mut next);
        hashes
    });
    Some(hashes.collect())
}

#[inline(never)]
fn join<const ARITY: usize>(level: &[Stretch], children: &[[u32; ARITY]], next: &mut [Stretch]) {
    for (joined, children) in next.iter_mut().zip(children) {
        let rest = children[1..].iter().map(|&child| level[child as usize]);
        *joined = rest.fold(level[children[0] as usize], Stretch::then);
    }
}

/// Replaces `ids` by their `numbers`. Those with none yet are `found`, and numbered from `next`.
#[inline(never)]
fn renumber(ids: &mut [u32], numbers: &mut [u32], next: usize, found: &mut Vec<Id>) {
    found.resize(ids.len(), Forest::NOTHING);
    let (places, mut count) = (&mut found[..], 0);
    for id in ids {
        // Whether a subtree is new cannot be predicted, so nothing branches on it.
        let number = &mut numbers[*id as usize];
        let is_new = *number == u32::MAX;
        places[count] = *id;
        *id = (*number).min((next + count) as u32);
        *number = *id;
        count += usize::from(is_new);
    }
    found.truncate(count);
}
