//! The usual symbolic regression benchmarks.

use super::synthetic::{Columns, Draws, computed, table_of};
use super::{Constants, Primitives, Regression};
use crate::{Kind, Result};

const KOZA: &str = "+ - * % sin cos exp rlog";
const X: &[&str] = &["x"];
const XY: &[&str] = &["x", "y"];
const FIVE: &[&str] = &["x0", "x1", "x2", "x3", "x4"];
const CONSTANTS: Option<(f64, f64)> = Some((-5.0, 5.0));
/// The rows that test a problem whose authors gave it none.
const FRESH_ROWS: usize = 1000;
const TOLERANCE: f64 = 1e-12;

pub struct Benchmark {
    pub name: &'static str,
    target: Target,
    variables: &'static [&'static str],
    training: Rows,
    test: Rows,
    functions: &'static str,
    constants: Option<(f64, f64)>,
}

enum Target {
    Formula(&'static str),
    /// 1 + 1/2 + ... + 1/x, for x = 1, 2, 3, ...
    Harmonic,
}

enum Rows {
    /// From a low to a high value, so many times.
    Uniform(f64, f64, usize),
    /// Every variable takes each of the integers from `first` to `last`, divided by `over`.
    Grid { first: i32, last: i32, step: usize, over: f64 },
}

const fn nguyen(
    name: &'static str,
    formula: &'static str,
    variables: &'static [&'static str],
    (low, high): (f64, f64),
) -> Benchmark {
    Benchmark {
        name,
        target: Target::Formula(formula),
        variables,
        training: Rows::Uniform(low, high, if variables.len() == 1 { 20 } else { 100 }),
        test: Rows::Uniform(low, high, FRESH_ROWS),
        functions: KOZA,
        constants: None,
    }
}

/// Stored runs depend on every bit of the targets. `x^4` would be read as a square of a square,
/// which rounds otherwise than `x^4.0`.
pub const BENCHMARKS: &[Benchmark] = &[
    nguyen("nguyen-1", "x^3 + x^2 + x", X, (-1.0, 1.0)),
    nguyen("nguyen-2", "x^4.0 + x^3 + x^2 + x", X, (-1.0, 1.0)),
    nguyen("nguyen-3", "x^5 + x^4.0 + x^3 + x^2 + x", X, (-1.0, 1.0)),
    nguyen("nguyen-4", "x^6 + x^5 + x^4.0 + x^3 + x^2 + x", X, (-1.0, 1.0)),
    nguyen("nguyen-5", "sin(x^2)*cos(x) - 1", X, (-1.0, 1.0)),
    nguyen("nguyen-6", "sin(x) + sin(x + x^2)", X, (-1.0, 1.0)),
    nguyen("nguyen-7", "log(x + 1) + log(x^2 + 1)", X, (0.0, 2.0)),
    nguyen("nguyen-8", "sqrt(x)", X, (0.0, 4.0)),
    nguyen("nguyen-9", "sin(x) + sin(y^2)", XY, (0.0, 1.0)),
    nguyen("nguyen-10", "2*sin(x)*cos(y)", XY, (0.0, 1.0)),
    nguyen("nguyen-11", "x^y", XY, (0.0, 1.0)),
    nguyen("nguyen-12", "x^4.0 - x^3 + y^2/2 - y", XY, (0.0, 1.0)),
    Benchmark {
        name: "keijzer-6",
        target: Target::Harmonic,
        variables: X,
        training: Rows::Grid { first: 1, last: 50, step: 1, over: 1.0 },
        test: Rows::Grid { first: 1, last: 120, step: 1, over: 1.0 },
        functions: "+ * / neg sqrt",
        constants: CONSTANTS,
    },
    Benchmark {
        name: "korns-12",
        target: Target::Formula("2 - 2.1*cos(9.8*x0)*sin(1.3*x4)"),
        variables: FIVE,
        training: Rows::Uniform(-50.0, 50.0, 10_000),
        test: Rows::Uniform(-50.0, 50.0, 10_000),
        functions: "+ - * % sin cos exp rlog square cube sqrt tan tanh",
        constants: CONSTANTS,
    },
    Benchmark {
        name: "vladislavleva-4",
        target: Target::Formula(
            "10/(5 + (x0 - 3)^2 + (x1 - 3)^2 + (x2 - 3)^2 + (x3 - 3)^2 + (x4 - 3)^2)",
        ),
        variables: FIVE,
        training: Rows::Uniform(0.05, 6.05, 1024),
        test: Rows::Uniform(-0.25, 6.35, 5000),
        functions: "+ - * % square pow",
        constants: CONSTANTS,
    },
    Benchmark {
        name: "pagie-1",
        target: Target::Formula("1/(1 + x^-4) + 1/(1 + y^-4)"),
        variables: XY,
        training: Rows::Grid { first: -50, last: 50, step: 4, over: 10.0 },
        test: Rows::Uniform(-5.0, 5.0, FRESH_ROWS),
        functions: KOZA,
        constants: None,
    },
];

impl Benchmark {
    /// The problem on its training rows or its test rows, which `seed` draws if they are random.
    pub fn problem(&self, seed: u64, is_test: bool) -> Result<Regression> {
        let rows = if is_test { &self.test } else { &self.training };
        let columns = rows.columns(self.variables, Draws::new(seed, is_test.into()));
        let target = match self.target {
            Target::Formula(formula) => computed(formula, &columns)?,
            Target::Harmonic => {
                let add = |sum: &mut f64, x| {
                    *sum += 1.0 / x;
                    Some(*sum)
                };
                columns[0].1.iter().scan(0.0, add).collect()
            }
        };
        let inputs = table_of(&columns)?;
        let functions = self.functions.split(' ').map(|name| name.parse().map(Kind::Function));
        let variables = inputs.names().iter().map(|&name| Kind::Variable { name, lag: 0 });
        let functions = functions.collect::<Result<_>>()?;
        let primitives = Primitives::new(
            functions,
            variables.collect(),
            Constants::uniform(self.constants),
            None,
        )?;
        Regression::new(primitives, inputs, &target, &vec![1.0; target.len()], TOLERANCE)
    }
}

impl Rows {
    fn columns(&self, names: &[&'static str], mut draws: Draws) -> Columns {
        let column = |place: usize| match *self {
            Self::Uniform(low, high, rows) => draws.uniform(low, high, rows),
            Self::Grid { first, last, step, over } => {
                let axis: Vec<_> = (first..=last).step_by(step).map(f64::from).collect();
                let rows = axis.len().pow(names.len() as u32);
                let repeats = rows / axis.len().pow(place as u32 + 1);
                (0..rows).map(|row| axis[row / repeats % axis.len()] / over).collect()
            }
        };
        names.iter().copied().zip((0..names.len()).map(column)).collect()
    }
}
