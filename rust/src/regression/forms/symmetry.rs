//! One answer for a form that has several of equal loss.
//!
//! Each change is only proposed by the form's shape. It is made if the loss stays the same.

use std::f64::consts::PI;

use super::problem::{Point, Problem, Slot};
use crate::Function::{Add, Sub};
use crate::{Result, Workers};

impl Problem<'_> {
    /// With the lowest frequencies, positive constants and amplitudes, the smallest phases, and
    /// terms of one shape in rising order.
    pub fn canonical(&mut self, mut point: Point, workers: &Workers) -> Result<Point> {
        let waves = self.waves(&point.values);
        for &wave in waves.iter().filter(|wave| wave.power != 0.0) {
            let span = self.span(wave, &point.values);
            let is_sampled = self.rows() < self.data.rows.len();
            if span > self.nyquist_span(wave, &point.values) && !is_sampled {
                for peak in self.peaks((wave, &waves), &point.values.clone(), workers)? {
                    let alias = self.minimise(peak, self.data.config.forms.finish, workers)?;
                    if !self.beats(point.loss, alias.loss) {
                        point = alias;
                    }
                }
            }
        }
        self.make_positive(&mut point);
        for wave in waves.iter().filter(|wave| wave.power == 0.0) {
            let at = self.slots[wave.slot].range.start;
            let (own, mut moved) = (point.values[at], point.values.clone());
            moved[at] *= 2.0;
            let turn = self.value(wave.place, 0, &moved) - self.value(wave.place, 0, &point.values);
            let half_period = (PI * own / turn).abs();
            let nearest =
                |phase: f64| phase - 2.0 * half_period * (phase / half_period / 2.0).round();
            moved[at] = nearest(own);
            self.change(&mut point, moved.clone());
            moved[at] = nearest(own + half_period);
            let (mut other, negatives) =
                (point.clone(), |own: &Self, point: &Point| own.negatives(&point.values, true));
            if self.change(&mut other, moved) && negatives(self, &other) < negatives(self, &point) {
                point = other;
            }
        }
        let falls = |slot| waves.iter().any(|wave| wave.slot == slot && wave.power < 0.0);
        let swaps = self.swaps();
        for swap in swaps.iter().cycle().take(swaps.len() * swaps.len().min(4)) {
            let Some(&(a, b)) = swap.iter().find(|pair| !self.slots[pair.0].is_linear) else {
                continue;
            };
            let [first, second] = [a, b].map(|slot| point.values[self.slots[slot].range.start]);
            if (first > second) != falls(a) {
                let mut values = point.values.clone();
                for &(a, b) in swap {
                    let places = self.slots[a].range.clone().zip(self.slots[b].range.clone());
                    places.for_each(|(a, b)| values.swap(a, b));
                }
                self.change(&mut point, values);
            }
        }
        Ok(point)
    }

    fn negatives(&self, values: &[f64], is_linear: bool) -> usize {
        let slots = self.slots.iter().filter(|slot| slot.is_linear == is_linear);
        slots.flat_map(|slot| &values[slot.range.clone()]).filter(|&&value| value < 0.0).count()
    }

    /// Turns the sign of each negative constant, alone or with a later one.
    fn make_positive(&mut self, point: &mut Point) {
        let nonlinear = self.slots.iter().filter(|slot| !slot.is_linear);
        let nonlinear: Vec<_> = nonlinear.map(|slot| slot.range.clone()).collect();
        for (at, own) in nonlinear.iter().enumerate() {
            for other in nonlinear[at..].iter().take(4) {
                let mut values = point.values.clone();
                let negative = own.clone().filter(|&place| point.values[place] < 0.0);
                for place in negative {
                    values[place] = -point.values[place];
                    let partner = other.start + (place - own.start).min(other.len() - 1);
                    values[partner] = -point.values[partner];
                }
                if values != point.values {
                    self.change(point, values);
                }
            }
        }
    }

    fn allows(&self, values: &[f64]) -> bool {
        let are_within =
            |slot: &Slot| values[slot.range.clone()].iter().all(|&one| slot.limits.contains(one));
        self.slots.iter().all(are_within)
    }

    /// Moves to `values` if those are allowed and as good, with any linear constants.
    fn change(&mut self, point: &mut Point, values: Vec<f64>) -> bool {
        if !self.allows(&values) {
            return false;
        }
        let mut changed = Point { loss: self.evaluate(&values, |_| false), values };
        if self.beats(point.loss, changed.loss) {
            // The solution shows which signs to turn, even where it is not itself the optimum.
            let solved = self.solved(changed.values.clone(), false);
            let pairs = changed.values.iter().zip(&solved.values);
            let values: Vec<f64> = pairs.map(|(own, solved)| own.copysign(*solved)).collect();
            let turned = Point { loss: self.evaluate(&values, |_| false), values };
            changed = if self.allows(&turned.values) && turned.loss < solved.loss {
                turned
            } else {
                solved
            };
        }
        let is_equal = !self.beats(point.loss, changed.loss);
        if is_equal {
            *point = changed;
        }
        is_equal
    }

    /// For terms of one shape, the pairs of slots that would exchange them.
    fn swaps(&self) -> Vec<Vec<(usize, usize)>> {
        let nodes = self.formula.tree.nodes();
        let is_sum = |&place: &usize| [Add.into(), Sub.into()].contains(&nodes[place]);
        let sums = (0..nodes.len()).filter(is_sum);
        let mut terms: Vec<usize> = sums.flat_map(|sum| [sum + 1, self.ends[sum + 1]]).collect();
        terms.retain(|term| !is_sum(term));
        terms.sort_unstable();
        let pairs = |a: usize, b: usize| {
            (self.ends[a] - a == self.ends[b] - b).then_some(())?;
            let mut pairs = Vec::new();
            for (a, b) in (a..self.ends[a]).zip(b..) {
                match self.owners[a].zip(self.owners[b]) {
                    Some((a, b)) if self.slots[a].category != self.slots[b].category => {
                        return None;
                    }
                    Some(pair) if pair.0 != pair.1 && !pairs.contains(&pair) => pairs.push(pair),
                    Some(_) => {}
                    None => (nodes[a] == nodes[b]).then_some(())?,
                }
            }
            Some(pairs)
        };
        let mut swaps = Vec::<Vec<(usize, usize)>>::new();
        for (at, &a) in terms.iter().enumerate() {
            for own in terms[at + 1..].iter().filter_map(|&b| pairs(a, b)) {
                // A sine and a cosine of one frequency move together.
                match swaps.iter_mut().find(|swap| own.iter().any(|pair| swap.contains(pair))) {
                    Some(swap) => {
                        let new: Vec<_> =
                            own.into_iter().filter(|pair| !swap.contains(pair)).collect();
                        swap.extend(new);
                    }
                    None => swaps.extend((!own.is_empty()).then_some(own)),
                }
            }
        }
        swaps
    }
}
