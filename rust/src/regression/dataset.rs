//! A user's table, and the change of units that makes it well scaled.

use crate::algebra::normal_form::{Base, Sum};
use crate::algebra::rules::Algebra;
use crate::error::require;
use crate::eval::Table;
use crate::problem::{Primitives, mean_and_deviation};
use crate::regression::likelihood::Loss;
use crate::regression::rare_rows::RareRows;
use crate::{Kind, Name, Result};

/// A column is centred only if its mean is this many deviations from 0. Centring costs nodes,
/// and hides products and powers, but single precision cannot do without it beyond here.
const FAR_FROM_ZERO: f64 = 50.0;
/// A column of about this size keeps its units, in which angles and exponents are often plain.
const MODERATE: std::ops::Range<f64> = 0.25..8.0;

/// `user = shift + scale · scaled`.
#[derive(Clone, Copy)]
pub struct Scaling {
    pub shift: f64,
    pub scale: f64,
}

impl Scaling {
    pub const USER: Self = Self { shift: 0.0, scale: 1.0 };

    pub fn scaled(self, user: f64) -> f64 {
        (user - self.shift) / self.scale
    }

    fn to_scaled(self, user: Sum) -> Sum {
        user.plus((-self.shift).into()).rescaled(|weight| weight / self.scale)
    }

    fn to_user(self, scaled: Sum) -> Sum {
        scaled.times(self.scale).plus(self.shift.into())
    }
}

/// What is known of one variable.
#[derive(Clone, Copy)]
pub struct Column {
    pub scaling: Scaling,
    pub low: f64,
    pub high: f64,
    /// Whether it has no values between `low` and `high`.
    pub is_binary: bool,
}

impl Column {
    fn of(values: &[f64], (mean, deviation): (f64, f64)) -> Self {
        let (low, high) = values
            .iter()
            .fold((values[0], values[0]), |(low, high), &value| (value.min(low), value.max(high)));
        let size = libm::hypot(mean, deviation);
        let scaling = match () {
            () if deviation > 0.0 && mean.abs() > FAR_FROM_ZERO * deviation => {
                Scaling { shift: mean, scale: deviation }
            }
            () if size == 0.0 || MODERATE.contains(&size) => Scaling::USER,
            () => Scaling { shift: 0.0, scale: size },
        };
        Self {
            scaling,
            low,
            high,
            is_binary: values.iter().all(|&value| value == low || value == high),
        }
    }
}

pub struct Dataset {
    pub primitives: Primitives,
    pub algebra: Algebra,
    pub loss: Loss,
    pub table: Table<f64>,
    pub target: Vec<f64>,
    /// A row of weight 0 is only there for lags to read.
    pub weights: Vec<f64>,
    /// The rows of positive weight.
    pub rows: Vec<usize>,
    /// One for each of the algebra's variables.
    pub columns: Vec<Column>,
    pub rare_rows: RareRows,
    pub has_centred: bool,
    pub target_scaling: Scaling,
    /// The target's own column, if formulas are simulated: fed their own outputs for its lags.
    pub output: Option<Name>,
}

impl Dataset {
    pub fn new(
        primitives: Primitives,
        table: Table<f64>,
        target: Vec<f64>,
        weights: Vec<f64>,
        loss: Loss,
        output: Option<Name>,
    ) -> Result<Self> {
        primitives.check(&table)?;
        require!(
            target.len() == table.cases() && weights.len() == target.len(),
            "the inputs, target and weights differ in length"
        );
        let rows: Vec<usize> = (0..target.len()).filter(|&row| weights[row] > 0.0).collect();
        require!(!rows.is_empty(), "there are no rows to learn from");
        let algebra = Algebra::new(&primitives);
        let (mut columns, mut rare_rows) = (Vec::<Column>::new(), RareRows::default());
        for (index, &variable) in algebra.variables.iter().enumerate() {
            let (name, lag) = name_and_lag(variable);
            // The lags of one signal stand together, and share what is known of it.
            let known = index
                .checked_sub(1)
                .filter(|&last| name_and_lag(algebra.variables[last]).0 == name);
            let column = known.map_or_else(
                || {
                    let values = &table.column(name)[..target.len()];
                    let moments = mean_and_deviation(values, &weights);
                    rare_rows.note(&rows, |row| values[row.saturating_sub(lag)], moments);
                    Column::of(values, moments)
                },
                |last| columns[last],
            );
            require!(
                (column.high - column.low).is_finite(),
                "the values of {name:?} are too large to compute with"
            );
            columns.push(column);
        }
        let (shift, deviation) = mean_and_deviation(&target, &weights);
        require!(
            deviation == 0.0 || (1e-150..1e150).contains(&deviation),
            "the target varies by about {deviation:.0e}, whose square cannot be computed; rescale it"
        );
        rare_rows.note(&rows, |row| target[row], (shift, deviation));
        let scale = if deviation > 0.0 { deviation } else { constant_scale(shift) };
        // An output that is fed back must be in the units of the variable that reads it.
        let fed_back =
            algebra.variables.iter().position(|&variable| Some(name_and_lag(variable).0) == output);
        let standard =
            if loss == Loss::Logistic { Scaling::USER } else { Scaling { shift, scale } };
        let target_scaling = fed_back.map_or(standard, |index| columns[index].scaling);
        let has_centred = columns.iter().any(|column| column.scaling.shift != 0.0);
        Ok(Self {
            primitives,
            algebra,
            loss,
            table,
            target,
            weights,
            rows,
            columns,
            rare_rows,
            has_centred,
            target_scaling,
            output,
        })
    }

    /// A variable's value in a row of positive weight, in the user's units.
    pub fn values(&self, variable: usize) -> impl Fn(usize) -> f64 {
        let (name, lag) = name_and_lag(self.algebra.variables[variable]);
        let column = self.table.column(name);
        move |row| column[row - lag]
    }

    pub fn is_positive(&self, variable: usize) -> bool {
        self.columns[variable].low > 0.0 && self.columns[variable].scaling.shift == 0.0
    }

    /// The variable's lag, if it is a simulated output.
    pub fn feedback(&self, variable: usize) -> Option<usize> {
        let (name, lag) = name_and_lag(self.algebra.variables[variable]);
        (Some(name) == self.output).then_some(lag)
    }

    pub fn to_user(&self, scaled: Sum) -> Sum {
        let variable =
            |index: usize| self.columns[index].scaling.to_scaled(Base::Variable(index).into());
        self.target_scaling.to_user(self.algebra.substitute(scaled, &variable))
    }

    pub fn to_scaled(&self, user: Sum) -> Sum {
        let variable =
            |index: usize| self.columns[index].scaling.to_user(Base::Variable(index).into());
        self.target_scaling.to_scaled(self.algebra.substitute(user, &variable))
    }
}

/// What errors are measured against where the target never varies.
fn constant_scale(value: f64) -> f64 {
    if value == 0.0 { 1.0 } else { value.abs().clamp(1e-150, 1e150) }
}

pub fn name_and_lag(variable: Kind) -> (Name, usize) {
    let Kind::Variable { name, lag } = variable else {
        unreachable!("the algebra lists only variables")
    };
    (name, lag.into())
}
