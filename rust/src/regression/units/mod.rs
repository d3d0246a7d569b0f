//! The units of the columns and the target.
//!
//! A fitted constant can carry any unit, so every formula can be made consistent. Those that need
//! few such constants are preferred, and dimensionless groups make the search smaller.

mod echelon;
mod groups;
mod inference;
mod pricing;
mod reporting;

use std::sync::Arc;

use echelon::{Echelon, is_zero};
use serde::{Deserialize, Serialize};

use super::dataset::Inputs;
use super::scaling::Scaling;
use crate::Function::{self, *};
use crate::algebra::normal_form::{Base, Sum};
use crate::closed_form::ClosedForm;
use crate::error::require;
use crate::optimize::to_digits;
use crate::problem::mean_and_deviation;
use crate::{Name, Result};

/// One of the names that the user's units are made of, such as km.
#[derive(Clone, Serialize, Deserialize)]
pub struct Symbol {
    pub name: String,
    /// The power of each base dimension.
    pub dimension: Vec<f64>,
    /// Its size in base units.
    pub scale: f64,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Unit {
    /// Of each symbol.
    pub powers: Vec<f64>,
    /// Where its scale has the quantity's true zero: −273.15 for °C.
    pub zero: f64,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct UnitSystem {
    pub symbols: Vec<Symbol>,
    /// In the order of the variables. Effects come after those, and take any unit.
    pub columns: Vec<(Name, Unit)>,
    pub target: Unit,
    /// Whether a constant with a dimension costs more.
    pub is_priced: bool,
    /// For each column, to units that agree with the target's and with each other.
    #[serde(default)]
    conversions: Vec<Scaling>,
    /// The [fingerprint](pricing::fingerprint) of each column's dimension, and then the target's.
    #[serde(default)]
    fingerprints: Vec<f64>,
}

/// How a function's unit follows from those of its arguments.
enum Rule {
    /// It is their product, with these powers.
    Product([f64; 2]),
    /// Those from this one on share a unit, which is its own too.
    Alike(usize),
    /// They share a unit, and it has none.
    Comparison,
    /// Neither they nor it have one.
    Pure,
}

impl Rule {
    /// `pow` is pure unless its exponent [is plain](is_plain).
    fn of(function: Function) -> Self {
        match function {
            Add | Sub | Neg | Abs | Min | Max => Self::Alike(0),
            If => Self::Alike(1),
            Less | Greater | Equal | Sign => Self::Comparison,
            Mul => Self::Product([1.0, 1.0]),
            Div | ProtectedDiv => Self::Product([1.0, -1.0]),
            Square => Self::Product([2.0, 0.0]),
            Cube => Self::Product([3.0, 0.0]),
            Sqrt => Self::Product([0.5, 0.0]),
            _ => Self::Pure,
        }
    }
}

/// Whether a unit may have this power: a multiple of a half or a third.
fn is_plain(exponent: f64) -> bool {
    [2.0, 3.0].iter().any(|parts| is_zero(&[parts * exponent - (parts * exponent).round()]))
}

/// Without the errors of a logarithm and its inverse, if it is a decimal such as 0.001.
fn short(scale: f64) -> f64 {
    let decimal = to_digits(scale, 10);
    if (decimal - scale).abs() < 1e-13 * scale { decimal } else { scale }
}

impl UnitSystem {
    /// The power of each base dimension in a product of symbols, and then its size's logarithm.
    fn in_base_units(&self, powers: &[f64]) -> Vec<f64> {
        let mut total = vec![0.0; self.bases() + 1];
        for (symbol, power) in self.symbols.iter().zip(powers) {
            let own = symbol.dimension.iter().copied().chain([libm::log(symbol.scale)]);
            total.iter_mut().zip(own).for_each(|(sum, own)| *sum += power * own);
        }
        total
    }

    fn bases(&self) -> usize {
        self.symbols.first().map_or(0, |symbol| symbol.dimension.len())
    }

    fn dimension(&self, unit: &Unit) -> Vec<f64> {
        self.in_base_units(&unit.powers)[..self.bases()].to_vec()
    }

    /// Whether a product of symbols is just 1, as N·s²/(kg·m) is and km/m is not.
    fn is_one(&self, powers: &[f64]) -> bool {
        is_zero(&self.in_base_units(powers))
    }

    /// The target and then each column keeps its unit, unless the earlier ones make another for
    /// its dimension. So km, h and km/h need no conversion.
    fn coherent(&self) -> Vec<Scaling> {
        let (mut known, bases) = (Echelon::default(), self.bases());
        let mut conversion = |unit: &Unit| {
            let rest = known.add(self.in_base_units(&unit.powers), 0..bases);
            let excess = rest.map(|rest| rest[bases]).filter(|&excess| !is_zero(&[excess]));
            let scale = excess.map_or(1.0, |excess| short(libm::exp(-excess)));
            Scaling { shift: unit.zero, scale }
        };
        conversion(&self.target);
        self.columns.iter().map(|(_, unit)| conversion(unit)).collect()
    }

    pub fn conversion(&self, variable: usize) -> Scaling {
        self.conversions.get(variable).copied().unwrap_or(Scaling::NONE)
    }

    pub fn has_conversions(&self) -> bool {
        self.conversions.iter().any(|own| own.scale != 1.0 || own.shift != 0.0)
    }
}

/// How many of its numbers are more than a small whole number, a half or the like.
fn arbitrary_numbers(formula: &Sum) -> usize {
    let is_simple = |number: f64| {
        number.abs() <= 10.0 && (2.0 * number).fract() == 0.0 || ClosedForm::of(number).is_some()
    };
    formula.clone().parameters().into_iter().filter(|&number| !is_simple(number)).count()
}

impl Inputs {
    /// The search then sees degrees as radians, and km beside m as m.
    pub fn with_units(mut self: Arc<Self>, units: Option<UnitSystem>) -> Result<Arc<Self>> {
        let Some(mut units) = units else { return Ok(self) };
        let names = self.algebra.variables.iter().map(|kind| kind.name_and_lag().0);
        let all = || units.columns.iter().map(|column| &column.1).chain([&units.target]);
        let is_sound = |one: &Symbol| one.dimension.len() == units.bases() && one.scale > 0.0;
        require!(
            names.take(units.columns.len()).eq(units.columns.iter().map(|column| column.0))
                && all().all(|unit| unit.powers.len() == units.symbols.len())
                && units.symbols.iter().all(is_sound),
            "the units do not suit the columns"
        );
        let fingerprints = all().map(|unit| pricing::fingerprint(&units.dimension(unit))).collect();
        (units.conversions, units.fingerprints) = (units.coherent(), fingerprints);
        let own = Arc::make_mut(&mut self);
        for (at, &Scaling { scale, .. }) in units.conversions.iter().enumerate() {
            if scale != 1.0 && own.columns[at].scaling.shift == 0.0 {
                let values = &own.table.column(units.columns[at].0)[..own.weights.len()];
                let (mean, deviation) = mean_and_deviation(values, &own.weights);
                let converted = Scaling::of_input((mean / scale, deviation / scale), &own.config);
                own.columns[at].scaling.scale = converted.scale * scale;
            }
        }
        own.units = Some(Arc::new(units));
        Ok(self)
    }

    /// `plain`, or what `round` makes of `formula` in converted units if that is simpler. There,
    /// π/180 and 273.15 are no constants at all, and so they come out exactly. `round` is given
    /// the roundings that it may spend beyond its own.
    pub fn rounded_if_converted(
        &self,
        plain: Sum,
        formula: Sum,
        mut round: impl FnMut(Sum, usize) -> Sum,
    ) -> Sum {
        let Some(units) = &self.units else { return plain };
        let substituted = |formula: Sum, change: fn(Scaling, Sum) -> Sum| {
            let variable = |at: usize| change(units.conversion(at), Base::Variable(at).into());
            self.algebra.substitute(formula, &variable)
        };
        let formula = substituted(formula, Scaling::to_user);
        let bare = round(formula.clone(), self.config.units.conversion_roundings);
        let is_bare = arbitrary_numbers(&bare) == 0 && bare.terms.len() == plain.terms.len();
        let converted = if is_bare { bare } else { round(formula, 0) };
        match arbitrary_numbers(&converted) < arbitrary_numbers(&plain) {
            true => substituted(converted, Scaling::to_scaled),
            false => plain,
        }
    }
}
