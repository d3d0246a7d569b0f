//! Dimensionless groups (Buckingham 1914). A law with no hidden constant is a product that has the
//! target's dimension, times a function of those.

use super::UnitSystem;
use super::echelon::{Echelon, is_zero};
use crate::algebra::normal_form::{Base, Factor, Sum};
use crate::eval::enclosure::enclose;
use crate::eval::tape::Tape;
use crate::optimize::combined;
use crate::regression::dataset::Dataset;
use crate::{Function, Rng};

/// What a group is longer by if it divides by a quantity that may be 0.
const POLE: f64 = 10.0;

#[derive(Clone)]
struct Quantity {
    formula: Sum,
    dimension: Vec<f64>,
    is_positive: bool,
}

impl Quantity {
    fn new(data: &Dataset, mut formula: Sum, dimension: Vec<f64>) -> Self {
        let (tape, range) = (Tape::new(&formula), |at: usize| data.columns[at].range);
        let is_positive = enclose(&tape, &formula.parameters(), range, 0.0.into(), 0).low > 0.0;
        Self { formula, dimension, is_positive }
    }
}

/// Each is a power for each quantity.
struct Products {
    factor: Vec<f64>,
    groups: Vec<Vec<f64>>,
}

fn is_whole(powers: &[f64]) -> bool {
    powers.iter().all(|power| is_zero(&[power - power.round()]))
}

fn times(powers: &[f64], number: f64) -> Vec<f64> {
    powers.iter().map(|power| power * number).collect()
}

/// How long a product is to write.
fn length(quantities: &[Quantity], powers: &[f64]) -> f64 {
    let own = |(quantity, &power): (&Quantity, &f64)| {
        let is_root = !is_whole(&[power]);
        let is_unsafe = !quantity.is_positive && (power < 0.0 || is_root);
        1.0 + power.abs() / 2.0 + f64::from(is_root) + POLE * f64::from(is_unsafe)
    };
    quantities.iter().zip(powers).filter(|own| !is_zero(&[*own.1])).map(own).sum()
}

impl Products {
    /// With a random basis. `None` if the quantities cannot make the `target` dimension.
    fn drawn(quantities: &[Quantity], target: &[f64], rng: &mut Rng) -> Option<Self> {
        let (bases, mut basis, mut groups) = (target.len(), Echelon::default(), Vec::new());
        let mut order: Vec<usize> = (0..quantities.len()).collect();
        while !order.is_empty() {
            let at = order.swap_remove(rng.below(order.len()));
            let mut row = [&quantities[at].dimension[..], &vec![0.0; quantities.len()]].concat();
            row[bases + at] = 1.0;
            let Some(rest) = basis.add(row, 0..bases) else { continue };
            let multiples = (1..=12).map(|multiple| times(&rest[bases..], multiple.into()));
            groups.push(multiples.into_iter().find(|powers| is_whole(powers))?);
        }
        let rest = basis.reduced([target, &vec![0.0; quantities.len()]].concat());
        let factor = times(&rest[bases..], -1.0);
        let is_writable = is_zero(&rest[..bases]) && is_whole(&times(&factor, 2.0));
        is_writable.then(|| Self { factor, groups }.shortened(quantities, rng))
    }

    /// Groups are multiplied by each other where that shortens them, and turned over at random.
    fn shortened(mut self, quantities: &[Quantity], rng: &mut Rng) -> Self {
        let turned = |powers: &[f64]| length(quantities, &times(powers, -1.0));
        let either = |powers: &[f64]| length(quantities, powers).min(turned(powers));
        for at in 0..self.groups.len() {
            for (other, sign) in (0..self.groups.len()).flat_map(|at| [(at, 1.0), (at, -1.0)]) {
                let product = combined(&self.groups[at], sign, &self.groups[other]);
                if other != at && either(&product) < either(&self.groups[at]) - 0.1 {
                    self.groups[at] = product;
                }
            }
            let group = &mut self.groups[at];
            // A pure column is most often used as it is.
            let is_alone = group.iter().filter(|&&power| !is_zero(&[power])).count() == 1;
            let gain = length(quantities, group) - turned(group);
            if gain > 0.0 || gain == 0.0 && !is_alone && rng.chance(0.5) {
                *group = times(group, -1.0);
            }
        }
        self
    }

    fn length(&self, quantities: &[Quantity]) -> f64 {
        self.groups.iter().chain([&self.factor]).map(|powers| length(quantities, powers)).sum()
    }
}

impl UnitSystem {
    /// Of a formula of products, sums and roots that needs no constant with a dimension.
    fn dimension_of(&self, formula: &Sum) -> Option<Vec<f64>> {
        let pure = vec![0.0; self.bases()];
        let times = |product: Vec<f64>, Factor { base, power, .. }: &Factor| {
            let (own, root) = match base {
                Base::Variable(at) => (self.dimension(&self.columns.get(*at)?.1), 1.0),
                Base::Group(sum) => (self.dimension_of(sum)?, 1.0),
                Base::Call(Function::Sqrt, sums) => (self.dimension_of(&sums[0])?, 0.5),
                _ => return None,
            };
            Some(combined(&product, root * f64::from(*power), &own))
        };
        let terms =
            formula.terms.iter().map(|term| term.factors.iter().try_fold(pure.clone(), times));
        let terms: Vec<Vec<f64>> = terms.collect::<Option<_>>()?;
        let agree = terms.iter().all(|own| is_zero(&combined(own, -1.0, &terms[0])));
        agree.then(|| terms.into_iter().next().unwrap_or(pure))
    }

    /// The converted columns. If `has_differences`, some of one dimension are subtracted.
    fn quantities(&self, data: &Dataset, has_differences: bool, rng: &mut Rng) -> Vec<Quantity> {
        let column = |(at, (_, unit)): (usize, &(_, _))| {
            let formula = self.conversion(at).to_scaled(Base::Variable(at).into());
            let own = Quantity::new(data, formula, self.dimension(unit));
            // A constant column, such as g, may be there to make the units work out.
            (data.varying.contains(&at) || own.is_positive && !is_zero(&own.dimension))
                .then_some(own)
        };
        let mut pool: Vec<Quantity> = self.columns.iter().enumerate().filter_map(column).collect();
        let mut quantities = Vec::new();
        while !pool.is_empty() {
            let next = pool.swap_remove(rng.below(pool.len()));
            let is_alike =
                |&at: &usize| is_zero(&combined(&pool[at].dimension, -1.0, &next.dimension));
            let alike: Vec<usize> = (0..pool.len()).filter(is_alike).collect();
            quantities.push(match has_differences && !alike.is_empty() && rng.chance(0.5) {
                true => {
                    let other = pool.swap_remove(rng.choose(&alike)).formula;
                    Quantity::new(data, next.formula.plus(other.times(-1.0)), next.dimension)
                }
                false => next,
            });
        }
        quantities
    }

    /// Dimensionless variables and a factor, drawn at random with a leaning to short ones. They
    /// are made of the `invariants` that slopes have shown, if those agree with the units.
    pub fn groups(
        &self,
        data: &Dataset,
        invariants: Option<(Vec<Sum>, Sum)>,
        is_first: bool,
        rng: &mut Rng,
    ) -> Option<(Vec<Sum>, Sum)> {
        let (algebra, config, target) =
            (&data.algebra, &data.config.units, self.dimension(&self.target));
        let shortest = |quantities: Vec<Quantity>, target: &[f64], rng: &mut Rng| {
            let draws = if is_first { config.bases } else { 1 + rng.below(config.bases) };
            let drawn = (0..draws).filter_map(|_| Products::drawn(&quantities, target, rng));
            let best =
                drawn.min_by(|a, b| a.length(&quantities).total_cmp(&b.length(&quantities)))?;
            let written = |powers: &Vec<f64>| {
                quantities.iter().zip(powers).try_fold(Sum::from(1.0), |product, (own, power)| {
                    let power = (2.0 * power).round() / 2.0;
                    Some(algebra.multiply(product, algebra.plain_power(&own.formula, power)?))
                })
            };
            let groups = best.groups.iter().map(written).collect::<Option<Vec<_>>>()?;
            Some((groups, written(&best.factor)?))
        };
        let of_invariants = invariants.and_then(|(variables, factor)| {
            let own = |sum: Sum| self.dimension_of(&sum).map(|own| Quantity::new(data, sum, own));
            let quantities = variables.into_iter().map(own).collect::<Option<_>>()?;
            let rest = combined(&target, -1.0, &self.dimension_of(&factor)?);
            let (groups, more) = shortest(quantities, &rest, rng)?;
            Some((groups, algebra.multiply(factor, more)))
        });
        let (groups, factor) = of_invariants.or_else(|| {
            let has_differences = !is_first && rng.chance(config.differences);
            shortest(self.quantities(data, has_differences, rng), &target, rng)
        })?;
        // With no group, only a number is left to fit.
        Some(if groups.is_empty() { (vec![factor], 1.0.into()) } else { (groups, factor) })
    }
}
