//! Problems whose cases are rows of numbers.

use std::sync::Arc;

use super::sample::sample_cases;
use super::{PerCase, Primitives, Problem, SLOW_WIDTH, Score};
use crate::error::require;
use crate::eval::{Evaluator, Measure, Table};
use crate::regression::likelihood::Gaussian;
use crate::vector::{self, Aligned, Lanes, sums, vectorized};
use crate::{Forest, Function, Id, Result, Rng};

/// The quartic's hit threshold, up to which an error counts as 0, and its cap on an error.
const HIT: f64 = 0.01;
const WORST_ERROR: f64 = 1e15;

#[derive(Clone, Copy)]
enum Loss {
    /// The sum of the absolute errors that are not hits.
    Misses,
    /// The mean squared error over the target's variance.
    RelativeSquares,
}

/// Fitness is 1 / (1 + loss).
pub struct Regression {
    primitives: Primitives,
    pub inputs: Table<f64>,
    pub target: Aligned<f64>,
    /// What each row's error is multiplied by: 0 in the padding.
    scales: Aligned<f64>,
    loss: Loss,
    tolerance: f64,
}

impl Regression {
    /// Least squares, solved when the loss is within `tolerance`. Weights are positive.
    pub fn new(
        primitives: Primitives,
        inputs: Table<f64>,
        target: &[f64],
        weights: &[f64],
        tolerance: f64,
    ) -> Result<Self> {
        primitives.check(&inputs)?;
        require!(
            target.len() == inputs.cases() && weights.len() == target.len(),
            "the inputs, target and weights differ in length"
        );
        let total: f64 = weights.iter().sum();
        let (_, deviation) = mean_and_deviation(target, weights);
        let deviation = if deviation > 0.0 { deviation } else { 1.0 };
        let scales = weights.iter().map(|weight| (weight / total).sqrt() / deviation);
        let (target, scales) = (padded(target.iter().copied(), &inputs), padded(scales, &inputs));
        Ok(Self { primitives, inputs, target, scales, loss: Loss::RelativeSquares, tolerance })
    }

    /// The same cases with other primitives, whose own functions `extend` adds to the table.
    pub fn with(
        &self,
        primitives: Primitives,
        extend: impl Fn(Table<f64>) -> Table<f64>,
    ) -> Result<Self> {
        let (inputs, target, scales) =
            (extend(self.inputs.clone()), self.target.clone(), self.scales.clone());
        primitives.check(&inputs)?;
        Ok(Self { primitives, inputs, target, scales, ..*self })
    }

    /// 4x⁴ + 3x³ + 2x² + x on 20 points of [-1, 1] that are drawn from `seed`.
    pub fn quartic(seed: u64) -> Result<Self> {
        use Function::{Add, Cos, Exp, Mul, ProtectedDiv, ProtectedLog, Sin, Sub};
        let (mut rng, names) = (Rng::for_data(seed), ["x".into()]);
        let points: Vec<f64> = (0..20).map(|_| rng.between((-1.0, 1.0))).collect();
        let inputs = Table::of_numbers(&names, [points.iter().copied()], points.len(), 0)?;
        Ok(Self {
            primitives: Primitives::plain(
                &[Add, Sub, Mul, ProtectedDiv, Sin, Cos, Exp, ProtectedLog],
                &names,
            )?,
            target: padded(
                points.iter().map(|x| (((4.0 * x + 3.0) * x + 2.0) * x + 1.0) * x),
                &inputs,
            ),
            scales: padded(points.iter().map(|_| 1.0), &inputs),
            inputs,
            loss: Loss::Misses,
            tolerance: 0.0,
        })
    }

    #[inline(always)]
    fn loss_from<V: Lanes<Scalar = f64>>(&self, zero: V, start: usize, outputs: &[f64]) -> f64 {
        let (target, scales) =
            (&self.target[start..][..outputs.len()], &self.scales[start..][..outputs.len()]);
        match self.loss {
            Loss::RelativeSquares => {
                Gaussian::sum_of_squares(zero, [outputs, target, scales], |_, _| ())
            }
            Loss::Misses => sums(
                zero,
                outputs.len(),
                #[inline(always)]
                |at: usize, [sum]: [V; 1]| {
                    let size = (zero.load(&outputs[at..]) - zero.load(&target[at..])).magnitude();
                    let worst = zero.of(WORST_ERROR);
                    let miss = size.if_below(worst, zero.of(HIT).if_below(size, size, zero), worst);
                    [miss.fused(zero.load(&scales[at..]), sum)]
                },
            )[0],
        }
    }
}

fn padded(values: impl Iterator<Item = f64>, like: &Table<f64>) -> Aligned<f64> {
    vector::padded(values, 0.0, like.width())
}

/// The weighted mean and standard deviation, without overflow, and exact for equal values.
pub fn mean_and_deviation(values: &[f64], weights: &[f64]) -> (f64, f64) {
    let total: f64 = weights.iter().sum();
    let average = |term: &dyn Fn(f64) -> f64| {
        values.iter().zip(weights).map(|(&x, w)| term(x) * (w / total)).sum::<f64>()
    };
    let heaviest = (0..values.len()).fold(0, |a, b| if weights[b] > weights[a] { b } else { a });
    let mean = values[heaviest] + average(&|x| x - values[heaviest]);
    let reach = values.iter().fold(f64::MIN_POSITIVE, |reach, x| reach.max((x - mean).abs()));
    (mean, reach * average(&|x| (x - mean) / reach * ((x - mean) / reach)).sqrt())
}

impl Measure<f64> for Regression {
    #[inline(always)]
    fn block(&self, start: usize, outputs: &[f64]) -> f64 {
        vectorized!(zero: f64 => self.loss_from(zero, start, outputs))
    }
}

impl Problem for Regression {
    fn primitives(&self) -> &Primitives {
        &self.primitives
    }

    fn is_slow(&self) -> bool {
        self.inputs.width() >= SLOW_WIDTH
    }

    fn score(
        &self,
        forest: &Arc<Forest>,
        roots: &[Id],
        evaluator: &mut Evaluator,
    ) -> Result<Vec<Score>> {
        let losses = evaluator.totals(&self.inputs, forest, roots, self)?;
        // `max` turns the NaN of a non-finite output into 0.
        let score = |loss: f64| Score {
            fitness: (1.0 / (1.0 + loss)).max(0.0),
            solved: loss <= self.tolerance,
        };
        Ok(losses.into_iter().map(score).collect())
    }

    fn outputs(&self, forest: &Forest, roots: &[Id], evaluator: &mut Evaluator) -> Result<PerCase> {
        Ok(PerCase::Numbers {
            values: evaluator.outputs(&self.inputs, forest, roots)?,
            cases: self.inputs.cases(),
        })
    }

    fn errors(&self, forest: &Forest, roots: &[Id], evaluator: &mut Evaluator) -> Result<PerCase> {
        let (mut values, cases) =
            (evaluator.outputs(&self.inputs, forest, roots)?, self.inputs.cases());
        for outputs in values.chunks_exact_mut(cases) {
            for (value, target) in outputs.iter_mut().zip(self.target.iter()) {
                *value = (*value - target).abs().min(f64::INFINITY);
            }
        }
        Ok(PerCase::Numbers { values, cases })
    }

    fn sample(&self, seed: u64) -> Option<Box<dyn Problem>> {
        let (cases, names) = (sample_cases(&self.inputs, seed)?, self.inputs.names());
        let kept = |column: &[f64]| cases.iter().map(|&case| column[case]).collect::<Vec<_>>();
        let columns = names.iter().map(|&name| kept(self.inputs.column(name)));
        let inputs = Table::of_numbers(names, columns, cases.len(), 0).ok()?;
        let inputs = inputs.with_externals(self.inputs.externals());
        let [target, scales] =
            [&self.target, &self.scales].map(|column| padded(kept(column).into_iter(), &inputs));
        Some(Box::new(Self {
            primitives: self.primitives.clone(),
            inputs,
            target,
            scales,
            ..*self
        }))
    }
}
