//! Formulas on independent rows.

use super::{Model, Probes};
use crate::algebra::normal_form::Sum;
use crate::eval::derivatives::{Columns, ReverseMode, is_parameter};
use crate::eval::tape::{Scale, Source, Tape};
use crate::eval::{Operand, evaluate};
use crate::optimize::{Jacobian, NormalEquations, Objective, write_column};
use crate::regression::dataset::Dataset;
use crate::regression::likelihood::{Precision, Residuals};
use crate::regression::sample::Sample;
use crate::regression::sampling::{Subset, effective_rows};
use crate::vector::{Aligned, Real, aligned, vectorized};
use crate::{Function, Result, Rng, Tree, Workers};

pub struct Tabular;

impl Model for Tabular {
    fn objective<'a>(&self, sample: &'a Sample<f64>) -> Box<dyn Objective + 'a> {
        Box::new(TableObjective::new(sample))
    }

    fn rough_objective<'a>(&self, sample: &'a Sample<f32>) -> Option<Box<dyn Objective + 'a>> {
        Some(Box::new(TableObjective::new(sample)))
    }

    fn outputs(&self, data: &Dataset, tree: &Tree, out: &mut [f64]) -> Result<()> {
        evaluate(std::slice::from_ref(tree), &data.table, &Workers::new(Some(1)), out)
    }

    fn subset(&self, data: &Dataset, most: usize, required: &[usize], rng: &mut Rng) -> Subset {
        Subset::of_independent_rows(data, most, required, rng)
    }

    fn probes(&self, data: &Dataset, rows: &[usize]) -> Probes {
        Probes::beyond_rows(data, rows)
    }

    /// Without the linear scaling, which fitting restores and which would only hide its marker.
    fn genotype(&self, formula: &Sum) -> Sum {
        let scale = formula.terms.get(formula.pivot()).map_or(1.0, |term| term.weight);
        Sum { offset: 0.0, ..formula.clone() }.rescaled(|weight| weight / scale)
    }

    fn output_range(&self, _: &Sample<f64>) -> Option<(f64, f64)> {
        None
    }

    fn shortest(&self, data: &Dataset, formula: Sum) -> Sum {
        data.algebra.shortest(formula, |formula| data.size(formula))
    }
}

pub struct TableObjective<'s, T> {
    sample: &'s Sample<T>,
    reverse_mode: ReverseMode<T>,
    probe_mode: ReverseMode<T>,
    probe_outputs: Aligned<T>,
    pub residuals: Residuals<'s, T>,
    columns: Columns<T>,
    /// The strength of a normal prior on each term's weight times its deviation.
    prior: f64,
    /// For each outer parameter, the prior's curvature at the last values, and the prior's loss there.
    ridge: Vec<f64>,
    penalty: f64,
}

impl<'s, T: Precision> TableObjective<'s, T> {
    pub fn new(sample: &'s Sample<T>) -> Self {
        let (width, probes) = (sample.width(), sample.probe_width());
        Self {
            sample,
            reverse_mode: ReverseMode::new(width),
            probe_mode: ReverseMode::new(probes),
            probe_outputs: aligned(T::zeroed(), probes),
            residuals: sample.residuals(),
            columns: Columns::new(width),
            prior: sample.data.likelihood.prior_precision() / effective_rows(&sample.weights),
            ridge: Vec::new(),
            penalty: 0.0,
        }
    }

    /// The loss for new outer parameters.
    fn measure(&mut self, tape: &Tape, parameters: &[f64]) -> f64 {
        let sample = self.sample;
        self.reverse_mode.total(
            tape,
            parameters,
            &|index| sample.column(index),
            &mut self.residuals.outputs,
        );
        self.penalty =
            self.ridge.iter().zip(parameters).map(|(ridge, number)| ridge * number * number).sum();
        (self.residuals.measure() + self.penalty).min(f64::INFINITY)
    }

    /// A Newton step in the outer parameters alone.
    fn step_outer(&mut self, tape: &Tape, parameters: &mut [f64]) -> Option<f64> {
        let (sample, Residuals { sqrt_weights, weighted, .. }) = (self.sample, &self.residuals);
        let variables = &|index| sample.column(index);
        let ones = Operand {
            values: self.reverse_mode.values(Source::Ones, variables),
            scale: T::from_f64(1.0),
        };
        let columns = self.columns.first(tape.parts.len());
        let parts = tape.parts.iter().zip(columns.chunks_exact_mut(sqrt_weights.len())).enumerate();
        let shifts: Vec<f64> = parts
            .map(|(index, (part, out))| {
                write_column(
                    ones,
                    self.reverse_mode.values(part.source, variables),
                    sqrt_weights,
                    index > 0,
                    out,
                )
            })
            .collect();
        let normal = NormalEquations::new(Jacobian { columns, shifts: &shifts }, weighted)?
            .with_prior(&self.ridge, parameters);
        let (step, _) = [1.0, 1e2]
            .into_iter()
            .find_map(|more| normal.step(more * normal.least_damping, &|_| true))?;
        parameters.iter_mut().zip(&step).for_each(|(number, change)| *number += change);
        Some(self.measure(tape, parameters))
    }
}

impl<T: Precision> Objective for TableObjective<'_, T> {
    fn loss(&mut self, tape: &Tape, parameters: &[f64]) -> f64 {
        let sample = self.sample;
        let variables = &|index| sample.column(index);
        self.reverse_mode.forward(tape, parameters, variables);
        self.ridge.clear();
        for part in tape.parts.iter().filter(|_| self.prior > 0.0) {
            let values = self.reverse_mode.values(part.source, variables);
            self.ridge.push(self.prior * self.residuals.variance(values));
        }
        self.measure(tape, parameters)
    }

    fn penalty(&self) -> f64 {
        self.penalty
    }

    /// The outer parameters enter linearly, so least squares finds them at once (variable projection).
    fn solve(&mut self, tape: &Tape, parameters: &mut [f64], is_warm: bool) -> f64 {
        if !is_warm {
            parameters[..tape.parts.len()].fill(0.0);
        }
        let mut loss = self.loss(tape, parameters);
        let (data, config) = (&self.sample.data, &self.sample.data.config.optimiser);
        for _ in
            0..if is_warm || data.likelihood.is_quadratic() { 1 } else { config.reweighting_steps }
        {
            let before = loss;
            if before.is_finite() {
                loss = self.step_outer(tape, parameters).unwrap_or(f64::INFINITY);
            }
            if loss > config.reweighting_progress * before {
                break;
            }
        }
        loss
    }

    fn linearize(&mut self, tape: &Tape, parameters: &[f64]) -> Option<NormalEquations> {
        let (sample, Residuals { sqrt_weights, weighted, .. }) = (self.sample, &self.residuals);
        let (columns, mut shifts) =
            (self.columns.first(parameters.len()), vec![0.0; parameters.len()]);
        self.reverse_mode.backward(
            tape,
            parameters,
            &|index| sample.column(index),
            is_parameter,
            |input, adjoint, values| {
                if let Scale::Parameter(index) = input.scale {
                    shifts[index] = write_column(
                        adjoint,
                        values,
                        sqrt_weights,
                        index > 0,
                        &mut columns[index * sqrt_weights.len()..][..sqrt_weights.len()],
                    );
                }
            },
        );
        Some(
            NormalEquations::new(Jacobian { columns, shifts: &shifts }, weighted)?
                .with_prior(&self.ridge, parameters),
        )
    }

    fn outputs(&self) -> Vec<f64> {
        self.residuals.outputs.iter().map(|output| output.to_f64()).collect()
    }

    /// Risky if a divisor takes both signs, or the formula runs far from the target on a probe.
    fn is_risky(&mut self, tape: &Tape, parameters: &[f64]) -> bool {
        let sample = self.sample;
        let (rows, probes) = (&|index| sample.column(index), &|index| sample.probe(index));
        self.probe_mode.forward(tape, parameters, probes);
        self.probe_mode.total(tape, parameters, probes, &mut self.probe_outputs);
        let (low, high) = sample.plausible(sample.data.config.stability.margin);
        let (low, high) = (T::from_f64(low), T::from_f64(high));
        if !all(&self.probe_outputs, |output| (output >= low) & (output <= high)) {
            return true;
        }
        let mut divisors = tape
            .steps
            .iter()
            .filter(|step| step.function == Function::Div)
            .map(|step| step.inputs[1].source)
            .peekable();
        if divisors.peek().is_some() {
            self.reverse_mode.forward(tape, parameters, rows);
        }
        divisors.any(|divisor| {
            let columns =
                [self.reverse_mode.values(divisor, rows), self.probe_mode.values(divisor, probes)];
            let is_positive = columns[0][0] > T::zeroed();
            !columns.iter().all(|values| all(values, |value| (value > T::zeroed()) == is_positive))
        })
    }
}

/// With no early exit, this runs on whole vectors.
fn all<T: Real>(values: &[T], holds: impl Fn(T) -> bool) -> bool {
    vectorized!(values.iter().fold(true, |all, &value| all & holds(value)))
}
