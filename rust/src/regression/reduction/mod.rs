//! A smaller problem with the same solution: y = factor · link(f(a few variables)).
//!
//! Many laws read their inputs only as differences, products and ratios, and are a plain sum once a
//! root or a reciprocal is undone. A restart on such a problem finds in a moment what evolution
//! would not, as no step on the way pays. The idea is that of Udrescu and Tegmark (2020).

mod symmetries;

use std::sync::Arc;

use serde::{Deserialize, Serialize};
pub use symmetries::Slopes;

use super::dataset::{Dataset, Inputs};
use super::likelihood::Gaussian;
use super::model::tree_values;
use super::sampling::Subset;
use crate::algebra::normal_form::{Base, Sum};
use crate::algebra::rules::Algebra;
use crate::eval::Table;
use crate::{Function, Kind, Name, Result, Rng, Tree};

const GOLDEN_RATIO: f64 = 1.618_033_988_75;

/// What is applied last.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Link {
    Power(f64),
    Exp,
    Log,
    Asin,
    Acos,
}

impl Link {
    /// In the order of the config's odds.
    const ALL: [Self; 10] = {
        use Link::*;
        [
            Power(1.0),
            Power(0.5),
            Power(-1.0),
            Power(-0.5),
            Power(2.0),
            Power(3.0),
            Exp,
            Log,
            Asin,
            Acos,
        ]
    };

    /// The argument that gives `value`, and the link's slope there.
    fn undone(self, value: f64) -> (f64, f64) {
        match self {
            Self::Power(power) => {
                let root = libm::pow(value.abs(), 1.0 / power).copysign(value);
                (root, if power == 1.0 { 1.0 } else { power * value / root })
            }
            Self::Exp => (libm::log(value.abs()), value),
            Self::Log => (libm::exp(value), libm::exp(-value)),
            Self::Asin => (libm::sin(value), 1.0 / libm::cos(value)),
            Self::Acos => (libm::cos(value), 1.0 / libm::sin(value)),
        }
    }

    /// `None` if the functions cannot write it.
    fn applied(self, algebra: &Algebra, argument: Sum) -> Option<Sum> {
        let function = match self {
            Self::Power(power) => return algebra.plain_power(&argument, power),
            Self::Exp => Function::Exp,
            Self::Log => Function::Log,
            Self::Asin => Function::Asin,
            Self::Acos => Function::Acos,
        };
        algebra.allowed_call(function, argument)
    }

    /// Whether it gives values such as this one.
    fn reaches(self, value: f64) -> bool {
        match self {
            Self::Power(power) => value > 0.0 || power.rem_euclid(2.0) == 1.0,
            Self::Exp => value > 0.0,
            Self::Log => value.abs() < 30.0,
            Self::Asin => value.abs() < 1.6,
            Self::Acos => (-0.03..3.2).contains(&value),
        }
    }
}

/// Its trees are in the user's units.
#[derive(Clone, Serialize, Deserialize)]
pub struct Reduction {
    pub variables: Vec<Tree>,
    pub factor: Tree,
    pub link: Link,
}

impl Reduction {
    /// With the link of this `turn`, among those that suit the outputs of `slopes`. `None` if it
    /// would change nothing.
    pub fn drawn(
        data: &Dataset,
        slopes: &Slopes,
        turn: usize,
        rng: &mut Rng,
    ) -> Result<Option<Self>> {
        let config = &data.config.reductions;
        let parts = match rng.chance(config.symmetry) {
            true => {
                slopes.invariants(data, libm::exp2(-rng.between(config.tolerance_octaves)), rng)
            }
            false => (slopes.variables(), 1.0.into()),
        };
        Self::linked(data, parts, (&slopes.table, &slopes.outputs), &config.link_odds, turn)
    }

    /// On dimensionless groups, for a share of the restarts. They need no `slopes`, but gain by some.
    pub fn of_units(
        data: &Dataset,
        slopes: &[Slopes],
        turn: usize,
        rng: &mut Rng,
    ) -> Result<Option<Self>> {
        let (config, own) = (&data.config.reductions, &data.config.units);
        let is_first = turn == 0;
        let suits = data.effects.is_empty() && data.columns.len() <= own.most_columns;
        let units = data.units.as_ref().filter(|_| suits && (is_first || rng.chance(own.share)));
        let Some(units) = units else { return Ok(None) };
        let slopes = (!slopes.is_empty()).then(|| &slopes[rng.below(slopes.len())]);
        let invariants = slopes.filter(|_| rng.chance(own.symmetry)).map(|slopes| {
            slopes.invariants(data, libm::exp2(-rng.between(config.tolerance_octaves)), rng)
        });
        let Some(parts) = units.groups(data, invariants, is_first, rng) else { return Ok(None) };
        let odds = &config.link_odds
            [..if is_first || rng.chance(own.no_link) { 1 } else { Link::ALL.len() }];
        if let Some(slopes) = slopes {
            return Self::linked(data, parts, (&slopes.table, &slopes.outputs), odds, turn);
        }
        let subset = Subset::new(data, config.rows, &[], rng);
        let target: Vec<f64> = subset.rows.iter().map(|&row| data.target[row]).collect();
        Self::linked(data, parts, (&subset.table(data)?, &target), odds, turn)
    }

    /// With the link of this `turn`, by `odds` among those that suit the `outputs` on `table`.
    fn linked(
        data: &Dataset,
        (variables, factor): (Vec<Sum>, Sum),
        (table, outputs): (&Table<f64>, &[f64]),
        odds: &[usize],
        turn: usize,
    ) -> Result<Option<Self>> {
        let algebra = &data.algebra;
        let trees: Option<Vec<Tree>> = variables.iter().map(|sum| algebra.tree(sum)).collect();
        let (Some(variables), Some(unsigned)) = (trees, algebra.tree(&factor)) else {
            return Ok(None);
        };
        let factors = tree_values(&unsigned, table)?;
        let ratios: Vec<f64> = outputs.iter().zip(factors).map(|(y, factor)| y / factor).collect();
        let sign = if ratios.iter().all(|&ratio| ratio < 0.0) { -1.0 } else { 1.0 };
        let suits = |link: &Link| {
            let misses = ratios.iter().filter(|&&ratio| !link.reaches(sign * ratio)).count();
            let variable = Base::Variable(0).into();
            misses as f64 <= data.config.noise.wrong_sign * ratios.len() as f64
                && link.applied(algebra, variable).is_some()
        };
        // Steps of the golden ratio give each link its share of even a few turns.
        let odds = Link::ALL.into_iter().zip(odds.iter().copied()).filter(|(link, _)| suits(link));
        let links: Vec<Link> =
            odds.flat_map(|(link, odds)| std::iter::repeat_n(link, odds)).collect();
        let place = (turn as f64 * GOLDEN_RATIO).fract() * links.len() as f64;
        let link = links.get(place as usize).copied().unwrap_or(Link::ALL[0]);
        // With one variable there is only the link to gain, so plain restarts keep half the turns.
        let is_plain = link == Link::ALL[0] || data.varying.len() == 1 && turn % 2 == 1;
        let is_new = !is_plain || variables.len() < data.varying.len();
        let factor = algebra.tree(&factor.times(sign)).filter(|_| is_new && !variables.is_empty());
        Ok(factor.map(|factor| Self { variables, factor, link }))
    }

    fn kinds(&self) -> Vec<Kind> {
        let kind = |at| Kind::Variable { name: Name::from(format!("z{at}")), lag: 0 };
        (1..=self.variables.len()).map(kind).collect()
    }

    /// The smaller problem on the rows of `subset`. Fails if it is undefined on all of them.
    pub fn dataset(&self, data: &Dataset, subset: &Subset) -> Result<Dataset> {
        let table = subset.table(data)?;
        let mut columns = self
            .variables
            .iter()
            .map(|tree| tree_values(tree, &table))
            .collect::<Result<Vec<_>>>()?;
        let factors = tree_values(&self.factor, &table)?;
        // An error in the argument counts as much as the one that it causes in the target.
        let row = |at: usize| {
            let given = data.target[subset.rows[at]];
            let (target, slope) = self.link.undone(given / factors[at]);
            let noise = data.likelihood.noise_size(data.target_scaling.scaled(given));
            let root = (factors[at] * slope / (noise * data.target_scaling.scale)).abs();
            let is_defined = columns
                .iter()
                .map(|column| column[at])
                .chain([target, root])
                .all(|value| value.abs() < 1e100);
            (is_defined && self.link.reaches(given / factors[at])).then_some((at, target, root))
        };
        let rows: Vec<_> = (0..subset.rows.len()).filter_map(row).collect();
        let mut roots: Vec<f64> = rows.iter().map(|row| row.2).collect();
        roots.sort_unstable_by(f64::total_cmp);
        let most = roots
            .get((data.config.reductions.weight_quantile * roots.len() as f64) as usize)
            .map_or(1.0, |&root| root.max(1e-100));
        let weight = |&(at, _, root): &(usize, f64, f64)| {
            subset.weights[at] * (root / most).min(1.0).powi(2)
        };
        columns
            .iter_mut()
            .for_each(|column| *column = rows.iter().map(|row| column[row.0]).collect());
        let names: Vec<Name> = self.kinds().into_iter().map(|kind| kind.name_and_lag().0).collect();
        let table = Table::of_numbers(&names, columns, rows.len(), 0)?;
        let table = table.with_definitions(&data.algebra.own);
        let inputs = Inputs::new(
            &data.functions(),
            self.kinds(),
            table,
            rows.iter().map(weight).collect(),
            data.config,
        )?;
        let target: Vec<f64> = rows.iter().map(|row| row.1).collect();
        Ok(Dataset { has_precisions: true, ..Dataset::new(&inputs, &target, Arc::new(Gaussian))? })
    }

    /// The formula for `data` that one for the smaller problem stands for.
    pub fn restored(&self, data: &Dataset, formula: Sum) -> Option<Tree> {
        let algebra = &data.algebra;
        let inner = algebra.substitute(formula, &|at| algebra.read(&self.variables[at]));
        let whole =
            algebra.multiply(algebra.read(&self.factor), self.link.applied(algebra, inner)?);
        algebra.tree(&algebra.shortest(whole, |formula| algebra.nodes(formula).len()))
    }
}
