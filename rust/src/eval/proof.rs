//! Proves by branch and bound that a tree is bounded or monotone over a box.

use std::borrow::Cow;
use std::cell::Cell;

use super::definition::Definitions;
use super::enclosure::{best_split, halves};
use super::interval::Interval;
use super::slope_bounds::Sloped;
use crate::{Kind, Name, Tree};

/// A least value that misses its goal is sought to this share of the miss.
const PRECISION: f64 = 0.02;

/// What is known of a least value.
#[derive(Clone, Copy)]
pub struct Least {
    /// It is at least this,
    pub proved: f64,
    /// and at most this.
    pub seen: f64,
}

pub struct Prover<'a> {
    tree: Cow<'a, Tree>,
    names: Vec<Name>,
    whole: Vec<Interval>,
    most_passes: usize,
    passes: Cell<usize>,
}

fn low_end(bounds: Interval) -> f64 {
    if bounds.is_defined() { bounds.low } else { f64::NEG_INFINITY }
}

impl<'a> Prover<'a> {
    /// Each proof gives up after about `most_passes` over the tree. Of the user's `own` functions,
    /// only formulas can be seen through.
    pub fn new(
        tree: &'a Tree,
        own: &Definitions,
        side: &dyn Fn(Name) -> Interval,
        most_passes: usize,
    ) -> Self {
        let expanded = if own.0.is_empty() { None } else { own.expanded(tree).ok() };
        let tree = expanded.map_or(Cow::Borrowed(tree), Cow::Owned);
        let names = tree.names();
        let whole = names.iter().map(|&name| side(name)).collect();
        Self { tree, names, whole, most_passes, passes: Cell::new(0) }
    }

    /// With its slope by one variable, or by that one's logarithm.
    fn pass(&self, sides: &[Interval], by: Option<(usize, bool)>) -> Sloped {
        self.passes.set(self.passes.get() + 1);
        self.tree.fold(|node, arguments| match node.kind {
            Kind::Function(function) => Sloped::call(function, arguments),
            Kind::Constant => Sloped::fixed(node.number.into()),
            Kind::Variable { name, .. } => {
                let at = self.names.iter().position(|&own| own == name).expect("it is listed");
                let own = by.filter(|by| by.0 == at).map(|by| Sloped::variable(sides[at], by.1));
                own.unwrap_or(Sloped::fixed(sides[at])).times(node.number)
            }
            _ => Sloped::UNDEFINED,
        })
    }

    /// Bounds that have the sign of the slope by a variable.
    fn slope(&self, sides: &[Interval], at: usize) -> Interval {
        let has_sign = |slope: &Interval| slope.low >= 0.0 || slope.high <= 0.0;
        let plain = self.pass(sides, Some((at, false))).slope;
        let may_be_logarithmic = !has_sign(&plain) && sides[at].low >= 0.0 && sides[at].high > 0.0;
        let logarithmic = may_be_logarithmic.then(|| self.pass(sides, Some((at, true))).slope);
        logarithmic.filter(has_sign).unwrap_or(plain)
    }

    /// Of `sign` times the slope by `name`. The tree is monotone if that is at least 0.
    pub fn least_slope(&self, name: Name, sign: f64) -> Least {
        let Some(at) = self.names.iter().position(|&own| own == name) else {
            return Least { proved: 0.0, seen: 0.0 };
        };
        self.least(&|sides| low_end(self.slope(sides, at) * sign.into()), 0.0, f64::INFINITY)
    }

    /// Of `sign` times the value. It is not sought beyond `goal`.
    pub fn least_value(&self, sign: f64, goal: f64) -> Least {
        let value = |sides: &[Interval]| low_end(self.pass(sides, None).value * sign.into());
        let uses = |name: Name| self.tree.variables().filter(|own| own.0 == name).count();
        let repeated: Vec<usize> =
            (0..self.names.len()).filter(|&at| uses(self.names[at]) > 1).collect();
        let bound = |sides: &[Interval]| {
            let plain = value(sides);
            if plain >= goal || repeated.iter().all(|&at| sides[at].width() == 0.0) {
                return plain;
            }
            // Where it is monotone in a variable, the least value is at an end.
            let mut sides = sides.to_vec();
            for &at in &repeated {
                match self.slope(&sides, at) * sign.into() {
                    slope if slope.low >= 0.0 => sides[at].high = sides[at].low,
                    slope if slope.high <= 0.0 => sides[at].low = sides[at].high,
                    _ => {}
                }
            }
            plain.max(value(&sides))
        };
        self.least(&bound, goal, PRECISION)
    }

    /// Splits the box with the lowest `bound`, until all reach `goal` or a miss is known to
    /// `precision`.
    fn least(&self, bound: &dyn Fn(&[Interval]) -> f64, goal: f64, precision: f64) -> Least {
        let at_point = |sides: &[Interval], point: fn(Interval) -> f64| {
            let sides: Vec<Interval> = sides.iter().map(|&side| point(side).into()).collect();
            // A slope may be undefined at a point where the tree is monotone all the same.
            Some(bound(&sides)).filter(|value| value.is_finite()).unwrap_or(f64::MAX)
        };
        self.passes.set(0);
        let (mut boxes, mut seen) = (vec![(bound(&self.whole), self.whole.clone())], f64::MAX);
        loop {
            let worst = (0..boxes.len()).min_by(|&a, &b| boxes[a].0.total_cmp(&boxes[b].0));
            let (proved, sides) = boxes.swap_remove(worst.expect("there is a box"));
            if proved >= goal {
                return Least { proved, seen };
            }
            if boxes.is_empty() {
                seen = at_point(&sides, |side| side.low).min(at_point(&sides, |side| side.high));
            }
            seen = seen.min(at_point(&sides, |side| halves(side)[0].high));
            let is_known = seen < goal && seen - proved <= precision * (goal - seen);
            if is_known || self.passes.get() >= self.most_passes {
                return Least { proved, seen };
            }
            let places = (0..sides.len()).filter(|&at| sides[at].width() > 0.0);
            let within = |sides: &[Interval]| bound(sides).max(proved);
            let miss = |least: f64| (goal - least).clamp(0.0, f64::MAX);
            match best_split(&sides, &self.whole, places, within, miss) {
                Some(parts) => boxes.extend(parts),
                None => return Least { proved, seen },
            }
        }
    }
}
