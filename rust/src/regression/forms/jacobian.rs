//! The linear model of a problem near some values, and its steps within the constants' limits.

use super::factors::Factors;
use super::problem::{Problem, Slot};
use crate::optimize::dot;
use crate::regression::levels::by_level;
use crate::vector::Real;

/// A value is held by damping that is this many times its column's length.
const HOLD: f64 = 1e12;

pub struct Jacobian {
    /// Weighted. Each is that of a slot, and the grouped ones come first.
    columns: Vec<(usize, Vec<f64>)>,
    /// How many columns are factored by level: those of the category with the most values.
    grouped: usize,
    pub residuals: Vec<f64>,
    /// For each unknown, in the order of [`Factors`], its slot and its place among the values.
    pub unknowns: Vec<(usize, usize)>,
}

impl Jacobian {
    /// By the slots that are `chosen`, where the problem was last evaluated.
    pub fn new(problem: &Problem, chosen: impl Fn(usize) -> bool) -> Self {
        let slots = &problem.slots;
        let mut order: Vec<usize> = (0..slots.len()).filter(|&slot| chosen(slot)).collect();
        let values = |category: &usize| {
            let own = order.iter().filter(|&&slot| slots[slot].category == Some(*category));
            own.map(|&slot| slots[slot].range.len()).sum::<usize>()
        };
        let main = order.iter().filter_map(|&slot| slots[slot].category).max_by_key(values);
        let is_grouped = |slot: &usize| main.is_some() && slots[*slot].category == main;
        order.sort_by_key(|slot| !is_grouped(slot));
        let column = |&slot: &usize| {
            let pairs = problem.slopes[slot].iter().zip(problem.residuals.sqrt_weights.iter());
            // Where a step overflows and the output does not, the output is flat.
            let finite = |value: f64| if value.is_finite() { value } else { 0.0 };
            (slot, pairs.map(|(slope, root)| finite(slope * root)).collect())
        };
        let places = |&slot: &usize| slots[slot].range.clone().map(move |place| (slot, place));
        Self {
            columns: order.iter().map(column).collect(),
            grouped: order.iter().filter(|slot| is_grouped(slot)).count(),
            residuals: problem.residuals.weighted.to_vec(),
            unknowns: order.iter().flat_map(places).collect(),
        }
    }

    /// For each unknown, the dot product of its column with `other`, or else with itself.
    fn products(&self, slots: &[Slot], other: Option<&[f64]>) -> Vec<f64> {
        let mut products = Vec::with_capacity(self.unknowns.len());
        for (slot, column) in &self.columns {
            let (slot, other) = (&slots[*slot], other.unwrap_or(column));
            match slot.category {
                None => products.push(dot(column, other)),
                Some(_) => products.extend(by_level(&slot.codes, slot.range.len(), column, other)),
            }
        }
        products
    }

    /// Of each unknown's column.
    pub fn lengths(&self, slots: &[Slot]) -> Vec<f64> {
        self.products(slots, None).into_iter().map(f64::sqrt).collect()
    }

    /// Each of `ridges` damps its unknown, as one more row. There may be none.
    pub fn factors(&self, slots: &[Slot], ridges: &[f64]) -> Factors {
        let rows = self.residuals.len();
        let width = rows + ridges.len().next_multiple_of(f64::LINE);
        let (mut grouped, mut codes, mut levels) = (Vec::new(), Vec::new(), 0);
        let (mut dense, mut unknown) = (Vec::new(), 0);
        for (at, (slot, column)) in self.columns.iter().enumerate() {
            let slot = &slots[*slot];
            if at < self.grouped {
                levels = slot.range.len();
                let mut own = column.clone();
                own.resize(width, 0.0);
                let damped = (unknown..unknown + levels).take_while(|_| !ridges.is_empty());
                damped.for_each(|one| own[rows + one] = ridges[one]);
                grouped.push(own);
                unknown += levels;
                if at == 0 {
                    let damped = (0..self.grouped * levels).map(|one| (one % levels) as u32);
                    codes = slot.codes[..rows].iter().copied().chain(damped).collect();
                    codes.resize(width, levels as u32);
                }
                continue;
            }
            for level in 0..slot.range.len() as u32 {
                let first = dense.len();
                dense.extend_from_slice(column);
                let others =
                    dense[first..].iter_mut().zip(&slot.codes).filter(|row| *row.1 != level);
                others.for_each(|(value, _)| *value = 0.0);
                dense.resize(first + width, 0.0);
                if let Some(&ridge) = ridges.get(unknown) {
                    dense[first + rows + unknown] = ridge;
                }
                unknown += 1;
            }
        }
        Factors::new((grouped, codes, levels), dense, width)
    }

    /// `values` after a damped Gauss-Newton step, and by how much that should lower the loss. A
    /// value that presses against its limit is held there.
    pub fn step(&self, slots: &[Slot], values: &[f64], mut ridges: Vec<f64>) -> (Vec<f64>, f64) {
        let presses = |unknown: usize, change: f64| {
            let (slot, place) = self.unknowns[unknown];
            let limits = slots[slot].limits;
            (change < 0.0 && values[place] <= limits.low)
                || (change > 0.0 && values[place] >= limits.high)
        };
        let count = self.unknowns.len();
        let is_at_limit = (0..count).any(|one| presses(one, 1.0) || presses(one, -1.0));
        let (mut is_held, mut lengths, mut direction) = (vec![false; count], vec![], vec![]);
        if is_at_limit {
            (lengths, direction) =
                (self.lengths(slots), self.products(slots, Some(&self.residuals)));
            ridges.resize(count, 0.0);
        }
        loop {
            for (unknown, _) in direction.iter().enumerate().filter(|&(at, &own)| presses(at, own))
            {
                (is_held[unknown], ridges[unknown]) = (true, HOLD * lengths[unknown]);
            }
            let mut target = self.residuals.clone();
            target.resize(target.len() + ridges.len().next_multiple_of(f64::LINE), 0.0);
            let (step, explained) = self.factors(slots, &ridges).solve(target);
            if (0..count).any(|at| !is_held[at] && presses(at, step[at])) {
                direction = step;
                continue;
            }
            let mut moved = values.to_vec();
            for (at, &(slot, place)) in
                self.unknowns.iter().enumerate().filter(|one| !is_held[one.0])
            {
                moved[place] = (values[place] + step[at])
                    .clamp(slots[slot].limits.low, slots[slot].limits.high);
            }
            let restraint =
                ridges.iter().zip(&step).map(|(ridge, change)| (ridge * change).powi(2));
            return (moved, explained + restraint.sum::<f64>());
        }
    }
}
