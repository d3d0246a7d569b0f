//! Formulas that run free: fed their own outputs and not the measured ones.

use std::ops::Range;
use std::sync::Arc;

use super::{Model, TableObjective, TestSignal};
use crate::eval::Operand;
use crate::eval::derivatives::{Columns, ReverseMode, add_scaled, is_parameter};
use crate::eval::forecast::Forecast;
use crate::eval::interval::Interval;
use crate::eval::recurrence::{Recurrence, Signal};
use crate::eval::tape::{Input, Scale, Source, Tape};
use crate::optimize::{Jacobian, NormalEquations, Objective};
use crate::regression::dataset::Dataset;
use crate::regression::likelihood::widened;
use crate::regression::sample::Sample;
use crate::regression::sampling::Subset;
use crate::sampling::stratified;
use crate::vector::vectorized;
use crate::{Name, Result, Rng, Tree, Workers};

/// It has no objective in single precision, for which its derivatives are too nearly alike.
pub struct Simulation {
    /// The target's own column.
    pub output: Name,
}

impl Simulation {
    /// `data` with its formulas simulated.
    pub fn of(data: &Dataset, output: Name) -> Dataset {
        // An output that is fed back must be in the units of the variable that reads it.
        let fed_back =
            data.algebra.variables.iter().position(|kind| kind.name_and_lag().0 == output);
        let target_scaling = fed_back.map_or(data.target_scaling, |at| data.columns[at].scaling);
        Dataset { model: Arc::new(Self { output }), target_scaling, ..data.clone() }
    }
}

impl Model for Simulation {
    fn fed_back(&self) -> Option<Name> {
        Some(self.output)
    }

    fn objective<'a>(&self, sample: &'a Sample<f64>) -> Box<dyn Objective + 'a> {
        Box::new(SimulationObjective::new(sample, self.output))
    }

    fn outputs(&self, data: &Dataset, tree: &Tree, out: &mut [f64]) -> Result<()> {
        let (forecast, workers) =
            (Forecast::new(tree, &data.table, self.output)?, Workers::new(Some(1)));
        stretches(&data.rows).into_iter().try_for_each(|places| {
            forecast.simulate(data.rows[places.start]..data.rows[places.end - 1] + 1, &workers, out)
        })
    }

    fn subset(&self, data: &Dataset, most: usize, _: &[usize], rng: &mut Rng) -> Subset {
        let length = data.config.systems.stretch.min(most);
        let places = stratified(data.rows.len(), most / length, length, rng);
        Subset::of(data, places.flat_map(|places| &data.rows[places]).copied().collect())
    }

    /// It is 1 if the formula leaves the plausible outputs under a test signal, and else 0.
    fn instability(&self, sample: &Sample<f64>, tape: &Tape, parameters: &[f64], _: usize) -> f64 {
        let (data, signal) = (&sample.data, TestSignal::new(sample, self.output));
        let variables = tape.variables();
        let columns: Vec<_> = variables.iter().map(|&variable| signal.values(variable)).collect();
        let signal = |variable| Signal {
            values: &columns[variables.partition_point(|&other| other < variable)],
            feedback: feedback(data, self.output, variable),
        };
        let (mut outputs, plausible) =
            (vec![0.0; data.config.systems.test_signal.0], plausible(sample));
        let holds = Recurrence::new(tape, parameters, signal).run(
            0,
            0..outputs.len(),
            limit(sample),
            &mut outputs,
        );
        f64::from(!holds || !outputs.into_iter().all(|output| plausible.contains(output)))
    }
}

/// The variable's lag, if it is the output.
fn feedback(data: &Dataset, output: Name, variable: usize) -> Option<usize> {
    let (name, lag) = data.algebra.variables[variable].name_and_lag();
    (name == output).then_some(lag)
}

fn plausible(sample: &Sample<f64>) -> Interval {
    widened(sample.target_range, sample.data.config.systems.margin)
}

/// A simulation that passes this has diverged.
fn limit(sample: &Sample<f64>) -> f64 {
    sample.data.config.systems.divergence * plausible(sample).magnitude().high
}

struct SimulationObjective<'s> {
    output: Name,
    sample: &'s Sample<f64>,
    /// Its residuals hold the simulation.
    one_step: TableObjective<'s, f64>,
    /// The runs of consecutive rows. Each starts from measured outputs.
    stretches: Vec<Range<usize>>,
    reverse_mode: ReverseMode<f64>,
    /// For each fed-back variable in use: its simulated values, and the formula's derivative by it.
    fed_back: Columns<f64>,
    slopes: Columns<f64>,
    columns: Columns<f64>,
}

/// The ranges of places in `rows` whose rows follow one another.
pub fn stretches(rows: &[usize]) -> Vec<Range<usize>> {
    let mut end = 0;
    let next = |run: &[usize]| {
        end += run.len();
        end - run.len()..end
    };
    rows.chunk_by(|a, b| a + 1 == *b).map(next).collect()
}

impl<'s> SimulationObjective<'s> {
    fn new(sample: &'s Sample<f64>, output: Name) -> Self {
        let width = sample.width();
        Self {
            output,
            sample,
            one_step: TableObjective::new(sample),
            stretches: stretches(&sample.rows),
            reverse_mode: ReverseMode::new(width),
            fed_back: Columns::new(width),
            slopes: Columns::new(width),
            columns: Columns::new(width),
        }
    }
}

impl Objective for SimulationObjective<'_> {
    fn loss(&mut self, tape: &Tape, parameters: &[f64]) -> f64 {
        let signal = |index| Signal {
            values: self.sample.column(index),
            feedback: feedback(&self.sample.data, self.output, index),
        };
        let (recurrence, limit) = (Recurrence::new(tape, parameters, signal), limit(self.sample));
        let residuals = &mut self.one_step.residuals;
        let holds = self
            .stretches
            .iter()
            .all(|rows| recurrence.run(rows.start, rows.clone(), limit, &mut residuals.outputs));
        if !holds {
            return f64::INFINITY;
        }
        residuals.outputs[self.sample.rows.len()..].fill(0.0);
        residuals.measure()
    }

    /// Variation often leaves parameters that diverge. One-step least squares is then the better
    /// start.
    fn solve(&mut self, tape: &Tape, parameters: &mut [f64], is_warm: bool) -> f64 {
        if is_warm {
            return self.loss(tape, parameters);
        }
        let mut solved = parameters.to_vec();
        if !self.one_step.solve(tape, &mut solved, false).is_finite() {
            return f64::INFINITY;
        }
        let (inherited, fresh) = (self.loss(tape, parameters), self.loss(tape, &solved));
        if inherited < fresh {
            return self.loss(tape, parameters);
        }
        parameters.copy_from_slice(&solved);
        fresh
    }

    /// A parameter moves an output directly, and through each past output that the formula reads.
    fn linearize(&mut self, tape: &Tape, parameters: &[f64]) -> Option<NormalEquations> {
        let (sample, residuals, width) =
            (self.sample, &self.one_step.residuals, self.sample.width());
        let lags: Vec<(usize, usize)> = tape
            .variables()
            .into_iter()
            .filter_map(|index| Some((index, feedback(&self.sample.data, self.output, index)?)))
            .collect();
        let fed_back = self.fed_back.first(lags.len());
        for (&(variable, lag), column) in lags.iter().zip(fed_back.chunks_exact_mut(width)) {
            column.copy_from_slice(sample.column(variable));
            for rows in self.stretches.iter().filter(|rows| rows.len() > lag) {
                column[rows.start + lag..rows.end]
                    .copy_from_slice(&residuals.outputs[rows.start..rows.end - lag]);
            }
        }
        let place_of = |index: usize| lags.iter().position(|&(variable, _)| variable == index);
        let place = |input: &Input| {
            if let Source::Variable(index) = input.source { place_of(index) } else { None }
        };
        let fed_back = &*fed_back;
        let variables = &|index| {
            place_of(index).map_or(sample.column(index), |place| &fed_back[place * width..])
        };
        let (slopes, columns) =
            (self.slopes.first(lags.len()), self.columns.first(parameters.len()));
        slopes.fill(0.0);
        self.reverse_mode.forward(tape, parameters, variables);
        self.reverse_mode.backward(
            tape,
            parameters,
            variables,
            |input| is_parameter(input) || place(input).is_some(),
            |input, adjoint, values| {
                if let Scale::Parameter(index) = input.scale {
                    for ((out, outer), value) in
                        columns[index * width..].iter_mut().zip(adjoint.values).zip(values)
                    {
                        *out = outer * adjoint.scale * value;
                    }
                }
                if let Some(place) = place(input) {
                    let term =
                        Operand { scale: adjoint.scale * input.scale(parameters), ..adjoint };
                    add_scaled(term, &mut slopes[place * width..][..width]);
                }
            },
        );
        for rows in &self.stretches {
            propagate(columns, slopes, &lags, rows.clone(), width);
        }
        vectorized!(for column in columns.chunks_exact_mut(width) {
            for (value, root) in column.iter_mut().zip(residuals.sqrt_weights.iter()) {
                *value *= root;
            }
        });
        NormalEquations::new(
            Jacobian { columns, shifts: &vec![0.0; parameters.len()] },
            &residuals.weighted,
        )
    }

    fn outputs(&self) -> Vec<f64> {
        self.one_step.outputs()
    }
}

/// Adds to each row of each column its earlier rows, times the slopes at those lags. TableObjective
/// go in the outer loop, as each must wait for the last while the columns are independent.
fn propagate(
    columns: &mut [f64],
    slopes: &[f64],
    lags: &[(usize, usize)],
    rows: Range<usize>,
    width: usize,
) {
    for row in rows.clone() {
        for (place, &(_, lag)) in
            lags.iter().enumerate().filter(|&(_, &(_, lag))| row - rows.start >= lag)
        {
            let slope = slopes[place * width + row];
            for column in columns.chunks_exact_mut(width) {
                column[row] += slope * column[row - lag];
            }
        }
    }
}
