//! Random starting values on the scales of the data.
//!
//! A size is passed from the root down, much as units are: the parts of a sum are alike, the
//! argument of an exponential is moderate, and a factor makes up what the others leave.

use super::problem::Problem;
use crate::Function::*;
use crate::{Function, Kind, Rng};

struct Guess<'a> {
    problem: &'a Problem<'a>,
    values: Vec<f64>,
    is_open: Vec<bool>,
    rng: &'a mut Rng,
}

impl Problem<'_> {
    /// `values`, with new ones for the slots that are open.
    pub fn guess(&self, values: &[f64], is_open: Vec<bool>, rng: &mut Rng) -> Vec<f64> {
        let mut guess = Guess { problem: self, values: values.to_vec(), is_open, rng };
        let wanted = self.working_target(guess.rng.below(self.rows()));
        guess.fill(0, Some(wanted));
        guess.values
    }
}

impl Guess<'_> {
    fn function(&self, place: usize) -> Option<Function> {
        let kind = self.problem.formula.tree.nodes()[place].kind;
        if let Kind::Function(function) = kind { Some(function) } else { None }
    }

    /// Whether its open constants can give the subtree any size.
    fn is_scalable(&self, place: usize) -> bool {
        let second = || self.is_scalable(self.problem.ends[place + 1]);
        match self.function(place) {
            None => self.problem.owners[place].is_some_and(|slot| self.is_open[slot]),
            Some(Add | Sub) => self.is_scalable(place + 1) && second(),
            Some(Mul | Div | ProtectedDiv) => self.is_scalable(place + 1) || second(),
            Some(Neg | Abs | Square | Cube | Sqrt | Pow) => self.is_scalable(place + 1),
            Some(_) => false,
        }
    }

    /// Of either sign, with a logarithm that is uniform over `decades`.
    fn size(&mut self, decades: (f64, f64)) -> f64 {
        let sign = if self.rng.chance(0.5) { 1.0 } else { -1.0 };
        sign * libm::exp10(self.rng.between(decades))
    }

    /// The subtree's value in some row.
    fn sample(&mut self, place: usize) -> f64 {
        self.problem.value(place, self.rng.below(self.problem.rows()), &self.values)
    }

    /// Sets the subtree's open constants, so that it is about `wanted` if they allow that.
    fn fill(&mut self, place: usize, wanted: Option<f64>) {
        let (problem, config) = (self.problem, &self.problem.data.config.forms);
        if !problem.slots_in(place).any(|slot| self.is_open[slot]) {
            return;
        }
        let wanted = wanted.filter(|wanted| wanted.is_normal());
        let Some(function) = self.function(place) else { return self.set(place, wanted) };
        let (left, right) = (place + 1, problem.ends[place + 1]);
        let ordered = |own: &Self| {
            let is_set = |place| !problem.slots_in(place).any(|slot| own.is_open[slot]);
            let is_right_first =
                is_set(right) || (own.is_scalable(left) && !own.is_scalable(right));
            if is_right_first { (right, left) } else { (left, right) }
        };
        match function {
            Add | Sub | Min | Max | Less | Greater | Equal => {
                let (first, second) = ordered(self);
                self.fill(first, wanted);
                // A place within a column's range, or a value that is only of its order.
                let factor = match self.rng.chance(config.meeting) {
                    true if function == Add => -1.0,
                    true => 1.0,
                    false => self.size(config.term_decades),
                };
                let other = self.sample(first);
                self.fill(second, Some(factor * other));
            }
            Mul | Div | ProtectedDiv => {
                let (first, second) = ordered(self);
                self.fill(first, None);
                let other = self.sample(first);
                let rest = |wanted: f64| match function {
                    Mul => wanted / other,
                    _ if second == left => wanted * other,
                    _ => other / wanted,
                };
                self.fill(second, wanted.map(rest));
            }
            Pow => {
                let exponent = self.size(config.exponent_decades);
                self.fill(right, Some(exponent));
                let exponent = self.sample(right);
                let base = wanted.map(|wanted| libm::pow(wanted.abs(), 1.0 / exponent));
                let moderate = self.size(config.exponent_decades).abs();
                self.fill(left, base.or(Some(moderate)));
            }
            Neg => self.fill(left, wanted.map(|wanted| -wanted)),
            Abs => self.fill(left, wanted),
            Square => self.fill(left, wanted.map(|wanted| wanted.abs().sqrt())),
            Cube => self.fill(left, wanted.map(libm::cbrt)),
            Sqrt => self.fill(left, wanted.map(|wanted| wanted * wanted)),
            _ => {
                let mut child = left;
                for _ in 0..function.arity() {
                    let is_far = self.rng.chance(config.far_share);
                    let size = self.size(config.argument_decades[usize::from(is_far)]);
                    self.fill(child, Some(if function == Log { size.abs() } else { size }));
                    child = problem.ends[child];
                }
            }
        }
    }

    fn set(&mut self, place: usize, wanted: Option<f64>) {
        let (problem, config) = (self.problem, &self.problem.data.config.forms);
        let Some(slot) = problem.owners[place] else { return };
        let (limits, factor) =
            (problem.slots[slot].limits, problem.formula.tree.nodes()[place].number);
        let wanted = wanted.map(|wanted| wanted / factor).filter(|value| value.is_finite());
        let value = wanted.unwrap_or_else(|| self.size(config.term_decades));
        let value = match () {
            () if limits.contains(value) => value,
            () if limits.contains(-value) => -value,
            () if limits.width().is_finite() => self.rng.between((limits.low, limits.high)),
            () if limits.low.is_finite() => limits.low + value.abs(),
            () => limits.high - value.abs(),
        };
        problem.set(&mut self.values, slot, value);
        self.is_open[slot] = false;
    }
}
