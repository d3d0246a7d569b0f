//! The factors that new terms are made of: each function of each simple argument.

use std::sync::OnceLock;

use crate::Function::{
    self, Abs, Acos, Asin, Atan, Cos, Div, Erf, Exp, Max, Min, Sin, Sqrt, Square, Tan,
};
use crate::Rng;
use crate::algebra::normal_form::{Base, Sum};
use crate::regression::dataset::Dataset;
use crate::regression::model::TableObjective;
use crate::regression::search::Search;
use crate::vector::Aligned;

/// A formula in scaled units, with its values on the search's rows.
pub struct Feature {
    pub formula: Sum,
    pub values: Aligned<f32>,
    /// What it adds to a row's description length.
    pub price: f64,
}

impl Feature {
    /// `None` if it is constant, or undefined on some row.
    pub fn new(
        search: &Search,
        objective: &mut TableObjective<f32>,
        mut formula: Sum,
    ) -> Option<Self> {
        formula.terms.first()?;
        let values = objective.values(&mut formula);
        let price = search.price(&formula);
        crate::optimize::dot(&values, &values).is_normal().then_some(Self {
            formula,
            values,
            price,
        })
    }
}

/// Each feature is computed when it is first drawn.
pub struct Library {
    /// A few powers of each variable.
    powers: Vec<OnceLock<Option<Feature>>>,
    /// Each of `outer` and of the user's functions on each argument of one variable, and then on each of two.
    calls: [Vec<OnceLock<Option<Feature>>>; 2],
    outer: Vec<Function>,
}

const POWERS: [f64; 6] = [1.0, -1.0, 2.0, -2.0, 0.5, -0.5];
const CALL_POWERS: [i32; 4] = [1, 1, -1, 2];
const OF_ONE: usize = 6;
const OF_TWO: usize = 4;

impl Library {
    pub fn new(data: &Dataset, rows: usize) -> Self {
        // A sum stands for the argument as it is, and a quotient for its reciprocal.
        let is_outer = |function: &Function| {
            let is_smooth = function.arity() == 1
                && !function.is_logic()
                && ![Asin, Acos, Atan, Erf].contains(function);
            is_smooth || [Div, Min, Max].contains(function)
        };
        let outer: Vec<_> =
            data.functions().into_iter().filter(is_outer).chain([Function::Add]).collect();
        let (count, most) = (data.varying.len(), data.config.residuals.most_cells / rows);
        let slots = |count: usize| (0..count.min(most)).map(|_| OnceLock::new()).collect();
        let pairs = count * count.saturating_sub(1);
        Self {
            powers: slots(count * if count * POWERS.len() <= most { POWERS.len() } else { 1 }),
            calls: [count * OF_ONE, pairs * OF_TWO].map(|arguments| {
                slots(arguments * (outer.len() + data.algebra.own.0.len()) * CALL_POWERS.len())
            }),
            outer,
        }
    }

    /// All of them, or about `most` that are drawn at random.
    pub fn powers<'a>(
        &'a self,
        search: &Search,
        objective: &mut TableObjective<f32>,
        most: usize,
        rng: &mut Rng,
    ) -> Vec<&'a Feature> {
        let (data, count) = (&search.data, self.powers.len());
        let feature = |draw: usize| {
            let at = if count <= most { draw } else { rng.below(count) };
            let make = || {
                let variable = Base::Variable(data.varying[at % data.varying.len()]).into();
                let power = data.algebra.plain_power(&variable, POWERS[at / data.varying.len()])?;
                Feature::new(search, objective, power)
            };
            self.powers[at].get_or_init(make).as_ref()
        };
        (0..count.min(most)).filter_map(feature).collect()
    }

    /// At most `count`, drawn at random.
    pub fn calls<'a>(
        &'a self,
        search: &Search,
        objective: &mut TableObjective<f32>,
        count: usize,
        rng: &mut Rng,
    ) -> Vec<&'a Feature> {
        let feature = |draw: usize| {
            let is_pair = draw % 2 == 1 && !self.calls[1].is_empty();
            let slots = &self.calls[usize::from(is_pair)];
            let at = (!slots.is_empty()).then(|| rng.below(slots.len()))?;
            let make = || Feature::new(search, objective, self.call(&search.data, is_pair, at)?);
            slots[at].get_or_init(make).as_ref()
        };
        (0..count).filter_map(feature).collect()
    }

    /// Its argument is in the user's units, in which angles and differences are plain.
    fn call(&self, data: &Dataset, is_pair: bool, at: usize) -> Option<Sum> {
        let (algebra, count) = (&data.algebra, data.varying.len());
        let variable = |at: usize| {
            let index = data.varying[at % count];
            data.columns[index].scaling.to_user(Base::Variable(index).into())
        };
        // The variables change fastest, so that a library that is cut short still has them all.
        let (x, at, y) =
            (variable(at), at / count, variable(at % count + 1 + at / count % (count - 1).max(1)));
        let at = if is_pair { at / (count - 1) } else { at };
        let functions = self.outer.len() + algebra.own.0.len();
        let (place, at) = (at % functions, at / functions);
        let own = place.checked_sub(self.outer.len()).map(|place| &algebra.own.0[place]);
        let function = self.outer.get(place).copied().unwrap_or(Function::Add);
        let kinds = if is_pair { OF_TWO } else { OF_ONE };
        let (kind, power) = (at % kinds, CALL_POWERS[at / kinds]);
        if let Some(own) = own.filter(|own| own.arity > 1) {
            let second = if is_pair { y } else { 1.0.into() };
            let mut arguments = vec![x, second, 1.0.into()];
            arguments.truncate(own.arity);
            arguments.rotate_left(kind % own.arity);
            return Some(Sum::own_call(own, arguments));
        }
        let argument = match (is_pair, kind) {
            (true, 0) if [Min, Max].contains(&function) => {
                return Some(algebra.apply(function, [x, y].into_iter()));
            }
            (false, 0) if [Min, Max].contains(&function) => {
                return Some(algebra.apply(function, [x, 0.0.into()].into_iter()));
            }
            _ if [Min, Max].contains(&function) => return None,
            (false, 0) => x,
            (false, 1) => x.times(-1.0),
            (false, 2) => x.plus(1.0.into()),
            (false, 3) => algebra.raise(x, 2).times(if function == Exp { -1.0 } else { 1.0 }),
            (false, 4) => algebra.raise(x, 2).plus(1.0.into()),
            (false, _) if [Sin, Cos, Tan].contains(&function) => x.times(0.5),
            (false, _) => x.plus((-1.0).into()),
            (true, 0) => x.plus(y.times(-1.0)),
            (true, 1) => x.plus(y),
            (true, 2) => algebra.multiply(x, y).times(if function == Exp { -1.0 } else { 1.0 }),
            (true, _) if algebra.allows(Div) => algebra
                .multiply(x, algebra.raise(y, -1))
                .times(if function == Exp { -1.0 } else { 1.0 }),
            _ => return None,
        };
        if let Some(own) = own {
            let power = if algebra.allows(Div) { power } else { power.abs() };
            return Some(algebra.raise(Sum::own_call(own, vec![argument]), power));
        }
        let is_sum = argument.as_product().is_none();
        match function {
            Function::Add => is_sum.then_some(argument),
            Div => is_sum.then(|| algebra.raise(argument, -1)),
            Square => is_sum.then(|| algebra.raise(argument, 2)),
            Sqrt | Abs if kind == 3 && !is_pair => None,
            _ if power < 0 && !algebra.allows(Div) => None,
            _ => Some(algebra.raise(algebra.apply(function, [argument].into_iter()), power)),
        }
    }
}
