//! Formulas on independent rows.

use super::Model;
use crate::algebra::normal_form::Sum;
use crate::eval::derivatives::{Columns, ReverseMode, is_parameter};
use crate::eval::enclosure::enclose;
use crate::eval::interval::Interval;
use crate::eval::tape::{Scale, Source, Tape};
use crate::eval::{Operand, Table, evaluate};
use crate::optimize::{Influence, Jacobian, NormalEquations, Objective, jackknife, write_column};
use crate::regression::dataset::Dataset;
use crate::regression::likelihood::{Precision, Residuals};
use crate::regression::sample::Sample;
use crate::regression::sampling::{Subset, effective_rows};
use crate::vector::{Aligned, aligned};
use crate::{Result, Rng, Tree, Workers};

/// A tree's value in each row of `table`, computed on this thread.
pub fn tree_values(tree: &Tree, table: &Table<f64>) -> Result<Vec<f64>> {
    let mut values = vec![0.0; table.cases()];
    evaluate(std::slice::from_ref(tree), table, &Workers::new(Some(1)), &mut values)?;
    Ok(values)
}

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

    /// By interval arithmetic over the domain. It is 1 unless the formula is proved to be finite.
    fn instability(
        &self,
        sample: &Sample<f64>,
        tape: &Tape,
        parameters: &[f64],
        effort: usize,
    ) -> f64 {
        let (data, config) = (&sample.data, &sample.data.config.domain);
        let side = |variable: usize| {
            let column = &data.columns[variable];
            column.domain.map(|value| column.scaling.scaled(value))
        };
        let goal = data.likelihood.plausible(sample.target_range, config.output_margin);
        let bounds = enclose(tape, parameters, side, goal, effort);
        let overshoot = libm::log(bounds.hull(goal).width() / goal.width());
        if bounds.is_finite() { (overshoot / libm::log(config.wild_ratio)).min(1.0) } else { 1.0 }
    }

    /// Without the linear scaling, which fitting restores and which would only hide its marker.
    fn genotype(&self, formula: Sum) -> Sum {
        let scale = formula.terms.get(formula.pivot()).map_or(1.0, |term| term.weight);
        Sum { offset: 0.0, ..formula }.rescaled(|weight| weight / scale)
    }

    fn output_range(&self, _: &Sample<f64>) -> Option<Interval> {
        None
    }

    fn shortest(&self, data: &Dataset, formula: Sum) -> Sum {
        data.algebra.shortest(formula, |formula| data.size(formula))
    }
}

pub struct TableObjective<'s, T> {
    sample: &'s Sample<T>,
    reverse_mode: ReverseMode<T>,
    pub residuals: Residuals<'s, T>,
    /// From [`Residuals::start`].
    start: [Aligned<T>; 2],
    /// The heaviest row.
    anchor: usize,
    columns: Columns<T>,
    /// The strength of a normal prior on each term's weight times its deviation.
    prior: f64,
    /// For each outer parameter, the prior's curvature at the last values, and the prior's loss
    /// there.
    ridge: Vec<f64>,
    penalty: f64,
}

impl<'s, T: Precision> TableObjective<'s, T> {
    pub fn new(sample: &'s Sample<T>) -> Self {
        let (width, residuals) = (sample.width(), sample.residuals());
        let start = residuals.start();
        let heavier = |a: usize, b: usize| if start[0][b] > start[0][a] { b } else { a };
        Self {
            sample,
            reverse_mode: ReverseMode::new(width),
            residuals,
            anchor: (0..width).fold(0, heavier),
            start,
            columns: Columns::new(width),
            prior: sample.data.likelihood.prior_precision() / effective_rows(&sample.weights),
            ridge: Vec::new(),
            penalty: 0.0,
        }
    }

    /// A formula's values as it stands.
    pub fn values(&mut self, formula: &mut Sum) -> Aligned<T> {
        let (tape, parameters, sample) = (Tape::new(formula), formula.parameters(), self.sample);
        let (variables, mut values) =
            (&|index| sample.column(index), aligned(T::zeroed(), sample.width()));
        self.reverse_mode.forward(&tape, &parameters, variables);
        self.reverse_mode.total(&tape, &parameters, variables, &mut values);
        values
    }

    /// Solves for the formula's outer parameters, and returns its weighted Jacobian and residuals.
    pub fn linearised(&mut self, formula: &mut Sum) -> Option<(&[T], &[T])> {
        let (tape, mut parameters) = (Tape::new(formula), formula.parameters());
        self.solve(&tape, &mut parameters, false).is_finite().then_some(())?;
        formula.set_parameters(&parameters);
        self.write_jacobian(&tape, &parameters, None);
        Some((self.columns.first(parameters.len()), &self.residuals.weighted))
    }

    /// Computes the terms, for new inner parameters.
    fn forward(&mut self, tape: &Tape, parameters: &[f64]) {
        let sample = self.sample;
        let variables = &|index| sample.column(index);
        self.reverse_mode.forward(tape, parameters, variables);
        self.ridge.clear();
        for part in tape.parts.iter().filter(|_| self.prior > 0.0) {
            let values = self.reverse_mode.values(part.source, variables);
            self.ridge.push(self.prior * self.residuals.variance(values));
        }
    }

    /// Writes the weighted Jacobian to `columns`, and returns the shifts.
    fn write_jacobian(
        &mut self,
        tape: &Tape,
        parameters: &[f64],
        anchor: Option<usize>,
    ) -> Vec<f64> {
        let (sample, sqrt_weights) = (self.sample, &self.residuals.sqrt_weights);
        let (columns, mut shifts) =
            (self.columns.first(parameters.len()), vec![0.0; parameters.len()]);
        let variables = &|index| sample.column(index);
        self.reverse_mode.backward(
            tape,
            parameters,
            variables,
            is_parameter,
            |input, adjoint, values| {
                if let Scale::Parameter(index) = input.scale {
                    let out = &mut columns[index * sqrt_weights.len()..][..sqrt_weights.len()];
                    shifts[index] = write_column(
                        adjoint,
                        values,
                        sqrt_weights,
                        anchor.filter(|_| index > 0),
                        out,
                    );
                }
            },
        );
        shifts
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

    /// A Newton step in the outer parameters alone. The first is from the likelihood's own start.
    fn step_outer(&mut self, tape: &Tape, parameters: &mut [f64], is_first: bool) -> Option<f64> {
        let (sample, latest) =
            (self.sample, [&self.residuals.sqrt_weights, &self.residuals.weighted]);
        let [sqrt_weights, weighted] = if is_first { self.start.each_ref() } else { latest };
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
                    (index > 0).then_some(self.anchor),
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
        self.forward(tape, parameters);
        self.measure(tape, parameters)
    }

    fn penalty(&self) -> f64 {
        self.penalty
    }

    /// The outer parameters enter linearly, so least squares finds them at once (variable
    /// projection).
    fn solve(&mut self, tape: &Tape, parameters: &mut [f64], is_warm: bool) -> f64 {
        if is_warm {
            let is_defined = self.loss(tape, parameters).is_finite();
            return is_defined
                .then(|| self.step_outer(tape, parameters, false))
                .flatten()
                .unwrap_or(f64::INFINITY);
        }
        parameters[..tape.parts.len()].fill(0.0);
        self.forward(tape, parameters);
        let (data, mut loss) = (&self.sample.data, f64::INFINITY);
        let config = &data.config.optimiser;
        for step in 0..if data.likelihood.is_quadratic() { 1 } else { config.reweighting_steps } {
            let before = loss;
            loss = self.step_outer(tape, parameters, step == 0).unwrap_or(f64::INFINITY);
            if loss >= config.reweighting_progress * before {
                break;
            }
        }
        loss
    }

    fn linearize(&mut self, tape: &Tape, parameters: &[f64]) -> Option<NormalEquations> {
        let shifts = self.write_jacobian(tape, parameters, Some(self.anchor));
        let jacobian = Jacobian { columns: self.columns.first(parameters.len()), shifts: &shifts };
        Some(
            NormalEquations::new(jacobian, &self.residuals.weighted)?
                .with_prior(&self.ridge, parameters),
        )
    }

    fn outputs(&self) -> Vec<f64> {
        self.residuals.outputs.iter().map(|output| output.to_f64()).collect()
    }

    fn influence(&mut self, tape: &Tape, parameters: &[f64], has_offset: bool) -> Influence {
        self.write_jacobian(tape, parameters, has_offset.then_some(self.anchor));
        let columns = self.columns.first(parameters.len());
        if !has_offset {
            columns[..self.sample.width()].fill(T::zeroed());
        }
        jackknife(columns, &self.residuals.weighted, parameters, self.sample.rows.len())
    }
}
