//! Counts the constants of a formula that need a dimension.

use super::echelon::is_zero;
use super::{Rule, UnitSystem, is_plain};
use crate::algebra::normal_form::{Base, Sum, Term};
use crate::eval::enclosure::enclose;
use crate::eval::interval::Interval;
use crate::eval::tape::Tape;
use crate::regression::Inputs;

/// How many readings of a product are followed up.
const MOST_READINGS: usize = 4;

/// One number that stands for a dimension. It adds as dimensions multiply, and the logarithms of
/// primes have no rational relation. Vectors would slow the search.
pub fn fingerprint(dimension: &[f64]) -> f64 {
    let primes = (2u32..).filter(|&number| (2..number).all(|factor| number % factor != 0));
    dimension.iter().zip(primes).map(|(power, prime)| power * libm::log(prime.into())).sum()
}

/// The dimensions that a part may have, each with the constants that then need one. NaN is any.
type Readings = Vec<(f64, usize)>;

fn differs(a: f64, b: f64) -> usize {
    usize::from(!(a - b).is_nan() && !is_zero(&[a - b]))
}

/// The fewest constants with a dimension, if each of the terms is to have the `wanted` one.
fn needed(terms: &[Readings], wanted: f64) -> usize {
    let own = |term: &Readings| term.iter().map(|one| one.1 + differs(one.0, wanted)).min();
    terms.iter().filter_map(own).sum()
}

/// Those of terms that must agree.
fn common(terms: &[Readings]) -> Readings {
    let known = terms.iter().flatten().map(|one| one.0).filter(|own| !own.is_nan());
    let mut readings: Readings = Vec::new();
    for dimension in known {
        if readings.iter().all(|one| differs(one.0, dimension) > 0) {
            readings.push((dimension, needed(terms, dimension)));
        }
    }
    if readings.is_empty() { vec![(f64::NAN, needed(terms, f64::NAN))] } else { readings }
}

impl UnitSystem {
    fn target_fingerprint(&self) -> f64 {
        self.fingerprints[self.columns.len()]
    }

    /// How many constants are charged for a dimension, apart from the outer offset.
    pub fn dimensioned_constants(&self, formula: &Sum) -> usize {
        let terms = formula.terms.iter().filter(|_| self.is_priced).map(|term| self.product(term));
        needed(&terms.collect::<Vec<_>>(), self.target_fingerprint())
    }

    pub fn charges_offset(&self) -> bool {
        self.is_priced && differs(self.target_fingerprint(), 0.0) > 0
    }

    /// Whether the units alone make a scaled formula grow as it does, and it has no pole. Such a
    /// law may well pass the target's range by far in a corner of the domain.
    pub fn explains_growth(&self, data: &Inputs, formula: &mut Sum, effort: usize) -> bool {
        let side = |at: usize| {
            let column = &data.columns[at];
            column.domain.map(|value| column.scaling.scaled(value))
        };
        let reach = data.config.units.reach;
        let goal = Interval { low: -reach, high: reach };
        self.charges_offset()
            && self.dimensioned_constants(formula) == 0
            && enclose(&Tape::new(formula), &formula.parameters(), side, goal, effort).hull(goal)
                == goal
    }

    /// Those of each term and offset.
    fn parts(&self, sums: &[Sum]) -> Vec<Readings> {
        let terms = sums.iter().flat_map(|sum| &sum.terms).map(|term| self.product(term));
        terms.chain(sums.iter().filter(|sum| sum.offset != 0.0).map(|_| vec![(0.0, 0)])).collect()
    }

    fn product(&self, term: &Term) -> Readings {
        let (mut plain, mut readings) = (0.0, vec![(0.0, 0)]);
        for factor in &term.factors {
            let power = f64::from(factor.power);
            if let Base::Variable(at) = factor.base {
                let is_column = at < self.columns.len();
                plain += if is_column { power * self.fingerprints[at] } else { f64::NAN };
                continue;
            }
            let own = self.bracket(&factor.base);
            let times = |&(a, first): &(f64, usize)| {
                own.iter().map(move |&(b, second)| (a + power * b, first + second))
            };
            readings = readings.iter().flat_map(times).collect();
            readings.sort_by_key(|one| one.1);
            readings.truncate(MOST_READINGS);
        }
        readings.iter_mut().for_each(|one| one.0 += plain);
        readings
    }

    /// Of a group or a call.
    fn bracket(&self, base: &Base) -> Readings {
        let sums = base.sums();
        let rule = match (base, base.exponent().filter(|&exponent| is_plain(exponent))) {
            (_, Some(exponent)) => Rule::Product([exponent, 0.0]),
            (Base::Call(function, _), _) => Rule::of(*function),
            (Base::Own(..), _) => Rule::Pure,
            _ => Rule::Alike(0),
        };
        let cheapest = |sums: &[Sum]| {
            common(&self.parts(sums)).into_iter().min_by_key(|one| one.1).expect("there is one")
        };
        match rule {
            Rule::Product([first, second]) => {
                let (other, more) = cheapest(&sums[1..]);
                let other = if second == 0.0 { 0.0 } else { second * other };
                let own = common(&self.parts(&sums[..1])).into_iter();
                own.map(|(dimension, count)| (first * dimension + other, count + more)).collect()
            }
            Rule::Alike(from) => {
                let (own, more) = (common(&self.parts(&sums[from..])), cheapest(&sums[..from]).1);
                own.into_iter().map(|(dimension, count)| (dimension, count + more)).collect()
            }
            Rule::Comparison => vec![(0.0, cheapest(sums).1)],
            Rule::Pure => vec![(0.0, needed(&self.parts(sums), 0.0))],
        }
    }
}
