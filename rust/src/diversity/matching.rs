//! Finds the best match of every item of many trees, in a few trees at once.
//!
//! Each target tree has a lane of the vector. Items that differ only in their numbers share the
//! work on their other terms, which also rules out all but a few of the target's items.

use std::collections::BTreeMap;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::ItemSimilarity;
use super::items::{Bag, Class, Entry, Type, Vocabulary};
use super::targets::{Line, Rival, Targets};
use super::terms::{Loss, Terms};
use crate::vector::vectorized;
use crate::{Result, Workers};

/// The numbers that are matched in one pass over the rivals.
const BATCH: usize = 4;
/// The neighbouring numbers that share a shortlist.
const WINDOW: usize = 64;
/// The comparisons between checks of whether to stop.
const CHECK_INTERVAL: usize = 1 << 20;

/// The distinct items of some bags that have one pair of types.
struct Group {
    types: [Type; 2],
    terms: Terms,
    numbers_vary: bool,
    /// Each class's fields and level delta, and where its numbers end.
    classes: Vec<([f64; 4], f64, usize)>,
    numbers: Vec<f64>,
    /// Where each number's holders start, and then where the last one's end.
    starts: Vec<u32>,
    /// The bags that hold a class with a number, and with what weight.
    holders: Vec<u32>,
    weights: Vec<f64>,
}

/// The items that look for a match.
pub(super) struct Queries<'a> {
    vocabulary: &'a Vocabulary,
    groups: Vec<Option<Group>>,
}

impl<'a> Queries<'a> {
    pub fn new(
        measure: &ItemSimilarity,
        vocabulary: &'a Vocabulary,
        bags: &[Bag],
        workers: &Workers,
    ) -> Result<Self> {
        let mut parts: BTreeMap<[Type; 2], Vec<(u32, &[Entry])>> = BTreeMap::new();
        for (holder, bag) in (0..).zip(bags) {
            for (types, entries) in bag.groups() {
                parts.entry(types).or_default().push((holder, entries));
            }
        }
        let mut groups: Vec<Option<Group>> = parts.keys().map(|_| None).collect();
        let nanoseconds = 20 * bags.iter().map(|bag| bag.entries.len()).sum::<usize>();
        let jobs = groups.iter_mut().zip(parts);
        workers.for_each(
            jobs,
            nanoseconds,
            || (),
            |(), (group, (types, parts))| {
                *group = Some(Group::new(measure, vocabulary, types, &parts));
                Ok(())
            },
        )?;
        Ok(Self { vocabulary, groups })
    }

    /// For each bag and each of one vector's worth of targets, adds up the losses of the best
    /// matches.
    pub fn add_losses(
        &self,
        targets: &[&Bag],
        sums: &mut [Line],
        scratch: &mut Targets,
        workers: &Workers,
    ) -> Result<()> {
        for group in self.groups.iter().flatten() {
            scratch.load(targets.iter().map(|bag| bag.group(group.types)), self.vocabulary);
            vectorized!(zero: f64 => group.add_losses(zero, targets.len(), sums, scratch, workers))?;
        }
        Ok(())
    }
}

impl Group {
    fn new(
        measure: &ItemSimilarity,
        vocabulary: &Vocabulary,
        types: [Type; 2],
        parts: &[(u32, &[Entry])],
    ) -> Self {
        let mut by_class: FxHashMap<Class, Vec<(f64, u32, f64)>> = FxHashMap::default();
        for &(holder, entries) in parts {
            for entry in entries {
                let member = (entry.number, holder, entry.weight);
                by_class.entry(entry.class).or_default().push(member);
            }
        }
        let mut by_class: Vec<_> = by_class.into_iter().collect();
        by_class.sort_unstable_by_key(|&(class, _)| class);
        let mut group = Self {
            types,
            terms: Terms::new(measure, types),
            numbers_vary: vocabulary.numbers_vary.get(types[1] as usize) == Some(&true),
            classes: Vec::new(),
            numbers: Vec::new(),
            starts: vec![0],
            holders: Vec::new(),
            weights: Vec::new(),
        };
        for (class, mut members) in by_class {
            members.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
            for equals in members.chunk_by(|a, b| a.0 == b.0) {
                group.numbers.push(equals[0].0);
                group.starts.push(group.starts[group.starts.len() - 1] + equals.len() as u32);
            }
            group.holders.extend(members.iter().map(|&(_, holder, _)| holder));
            group.weights.extend(members.iter().map(|&(.., weight)| weight));
            group.classes.push((
                vocabulary.fields(class),
                class.level_delta(),
                group.numbers.len(),
            ));
        }
        group
    }

    #[inline(always)]
    fn add_losses<V: Loss>(
        &self,
        zero: V,
        lanes: usize,
        sums: &mut [Line],
        targets: &mut Targets,
        workers: &Workers,
    ) -> Result<()> {
        let terms = self.terms;
        for lane in (0..lanes).step_by(V::LEN) {
            let (mut first, mut work, mut compared) = (0, 0, None);
            for &(fields, level_delta, end) in &self.classes {
                if compared.replace(fields) != Some(fields) {
                    targets.compare_fields(zero, &terms, fields, lane);
                }
                let best = targets.compare_levels(&terms, zero.of(level_delta), lane);
                work += (end - first) * targets.rivals.len();
                if self.numbers_vary {
                    self.match_class(first..end, best, targets, lane, sums);
                } else {
                    for at in first..end {
                        self.credit(at, best, lane, sums);
                    }
                }
                if work > CHECK_INTERVAL {
                    workers.check()?;
                    work = 0;
                }
                first = end;
            }
        }
        Ok(())
    }

    /// Adds up the losses of one class's numbers, given the `least` loss of any rival apart from
    /// its number.
    #[inline(always)]
    fn match_class<V: Loss>(
        &self,
        numbers: Range<usize>,
        least: V,
        targets: &mut Targets,
        lane: usize,
        sums: &mut [Line],
    ) {
        let ceiling = self.terms.with_gap(least, least.of(f64::INFINITY)).least(least.of(1.0));
        let rivals = match numbers.len() > 2 * BATCH {
            true => targets.for_class.below(ceiling, &targets.rivals, lane),
            false => &targets.rivals,
        };
        let has_windows = numbers.len() > 3 * WINDOW;
        let step = if has_windows { WINDOW } else { numbers.len() };
        for start in numbers.clone().step_by(step) {
            let window = start..numbers.end.min(start + step);
            let (mut ceiling, mut rivals) = (ceiling, rivals);
            if has_windows {
                let ends = [least.of(self.numbers[start]), least.of(self.numbers[window.end - 1])];
                rivals = targets.for_window.within(ends, &mut ceiling, &self.terms, rivals, lane);
            }
            match self.terms.is_linear() {
                true => self.match_numbers::<V, true>(window, ceiling, rivals, lane, sums),
                false => self.match_numbers::<V, false>(window, ceiling, rivals, lane, sums),
            }
        }
    }

    #[inline(always)]
    fn match_numbers<V: Loss, const LINEAR: bool>(
        &self,
        Range { start: first, end }: Range<usize>,
        ceiling: V,
        rivals: &[Rival],
        lane: usize,
        sums: &mut [Line],
    ) {
        let terms = self.terms;
        let first_holder = self.starts[first] as usize;
        let has_one_holder_each = self.starts[end] as usize - first_holder == end - first;
        for start in (first..end).step_by(BATCH) {
            let numbers: [f64; BATCH] = match self.numbers[start..].first_chunk() {
                Some(&numbers) => numbers,
                None => std::array::from_fn(|offset| self.numbers[(start + offset).min(end - 1)]),
            };
            let mut best = [ceiling; BATCH];
            for rival in rivals {
                let loss = rival.loss.get(ceiling, lane);
                let (theirs, slope) = (rival.number.get(ceiling, lane), terms.slope(loss));
                for (best, &number) in best.iter_mut().zip(&numbers) {
                    let gap = (theirs - ceiling.of(number)).magnitude();
                    let loss =
                        if LINEAR { gap.fused(slope, loss) } else { terms.with_gap(loss, gap) };
                    *best = loss.least(*best);
                }
            }
            if has_one_holder_each && start + BATCH <= end {
                let at = first_holder + start - first;
                let (holders, weights) =
                    (&self.holders[at..][..BATCH], &self.weights[at..][..BATCH]);
                for offset in 0..BATCH {
                    sums[holders[offset] as usize].add(best[offset], weights[offset], lane);
                }
            } else {
                for (at, best) in (start..end).zip(best) {
                    self.credit(at, best, lane, sums);
                }
            }
        }
    }

    /// Adds the loss of the distinct item `at` to the sums of the bags that hold it.
    #[inline(always)]
    fn credit<V: Loss>(&self, at: usize, loss: V, lane: usize, sums: &mut [Line]) {
        let range = self.starts[at] as usize..self.starts[at + 1] as usize;
        for (&holder, &weight) in self.holders[range.clone()].iter().zip(&self.weights[range]) {
            sums[holder as usize].add(loss, weight, lane);
        }
    }
}
