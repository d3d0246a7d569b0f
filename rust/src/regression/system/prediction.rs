//! What a finished system predicts, with its hidden state estimated from the first outputs.

use std::ops::Range;

use nalgebra::{DMatrix, DVector};
use serde::{Deserialize, Serialize};

use super::records::Signals;
use crate::error::{invalid, require};
use crate::eval::Table;
use crate::eval::forecast::Forecast;
use crate::eval::recurrence::LANES;
use crate::eval::tape::Tape;
use crate::optimize::{Jacobian, NormalEquations, Objective, Stopping, levenberg_marquardt};
use crate::regression::config::Optimiser;
use crate::{Name, Result, Tree, Workers};

/// No more rows than this are used to estimate the initial state.
pub const MOST_ROWS: usize = 64;

/// What a hidden state is like in the records, which weighs against noise in the first outputs.
#[derive(Clone, Serialize, Deserialize)]
pub struct StatePrior {
    pub name: Name,
    pub mean: f64,
    /// With itself at each lag from 0, for as many lags as it has initial values.
    pub covariances: Vec<f64>,
    /// The deviation of each output's errors one step ahead.
    pub noise: Vec<f64>,
    /// How many rows beyond the lags are enough to estimate it.
    pub rows: usize,
}

/// Trees in the user's units: one for each output, and then any for a hidden state.
pub struct Predictor<'a> {
    pub trees: &'a [Tree],
    pub outputs: &'a [Name],
    pub state: Option<&'a StatePrior>,
}

impl Predictor<'_> {
    fn max_lag(&self) -> usize {
        self.trees.iter().map(Tree::max_lag).max().unwrap_or(0)
    }

    /// How many measured rows it likes to start from.
    pub fn start_rows(&self) -> usize {
        self.max_lag() + self.state.map_or(0, |state| state.rows)
    }

    /// Some rows of `table` by themselves, with `state` as the state's column.
    fn record(&self, table: &Table<f64>, rows: Range<usize>, state: &[f64]) -> Result<Table<f64>> {
        let own = self.state.map(|state| state.name);
        let given = table.names().iter().copied().filter(|&name| Some(name) != own);
        let names: Vec<_> = given.chain(own).collect();
        let column = |&name: &Name| match Some(name) == own {
            true => state[..rows.len()].iter().copied(),
            false => table.column(name)[rows.clone()].iter().copied(),
        };
        Table::of_numbers(&names, names.iter().map(column), rows.len(), self.max_lag())
    }

    fn signals(&self) -> Vec<Name> {
        Signals { outputs: self.outputs.to_vec(), state: self.state.map(|own| own.name) }.all()
    }

    /// A column for each output and then the state, on the `rows` of a record. The first `known`
    /// are as measured. The rest are a free run, or so many `steps` ahead.
    pub fn predict(
        &self,
        (table, rows): (&Table<f64>, Range<usize>),
        known: usize,
        steps: Option<usize>,
        workers: &Workers,
    ) -> Result<Vec<f64>> {
        let (count, lag) = (rows.len(), self.max_lag());
        require!(known >= lag.min(count), "the formula needs {lag} initial values");
        require!(
            self.trees.len() == self.signals().len(),
            "a system needs one formula for each signal"
        );
        let mut state = Vec::new();
        if let Some(prior) = self.state {
            state = vec![prior.mean; count];
            if count > lag {
                let first = self.record(
                    table,
                    rows.start..rows.start + known.min(count).min(lag + MOST_ROWS),
                    &state,
                )?;
                let initial = self.initial_state(&first, prior)?;
                state[lag - initial.len()..lag].copy_from_slice(&initial);
                let (record, own) = (self.record(table, rows.clone(), &state)?, [prior.name]);
                Forecast::new(&self.trees[self.outputs.len()..], &own, &record)?.simulate(
                    lag..count,
                    workers,
                    &mut state,
                )?;
            }
        }
        let record = self.record(table, rows, &state)?;
        let forecast = Forecast::new(&self.trees[..self.outputs.len()], self.outputs, &record)?;
        let mut columns = match steps.filter(|&steps| steps < count.saturating_sub(known)) {
            Some(steps) => forecast.ahead(known, steps, workers)?,
            None => {
                let mut columns = measured(&record, self.outputs);
                forecast.simulate(known..count, workers, &mut columns).map(|()| columns)?
            }
        };
        columns.extend(state);
        Ok(columns)
    }

    /// The likeliest values of the state before the first row that the formulas can compute. A
    /// rectified output leaves several minima, so it descends from each side of the mean.
    fn initial_state(&self, first: &Table<f64>, prior: &StatePrior) -> Result<Vec<f64>> {
        let (order, signals) = (prior.covariances.len(), self.signals());
        let covariance = |i: usize, j: usize| {
            prior.covariances[i.abs_diff(j)] * if i == j { 1.0 + 1e-9 } else { 1.0 }
        };
        let is_sound =
            (1..=self.max_lag()).contains(&order) && prior.noise.len() == self.outputs.len();
        let factor =
            is_sound.then(|| DMatrix::from_fn(order, order, covariance).cholesky()).flatten();
        let factor =
            factor.ok_or_else(|| invalid!("the hidden state's statistics are damaged"))?.unpack();
        let forecast = Forecast::new(self.trees, &signals, first)?;
        let mut start = Start {
            forecast,
            measured: measured(first, &signals),
            prior,
            factor,
            lag: self.max_lag(),
        };
        let (config, tape, mut best) =
            (Optimiser::default(), Tape::default(), (f64::INFINITY, vec![0.0; order]));
        for corner in 0..3_usize.pow(order.min(3) as u32) {
            let side = |at: usize| [0.0, 1.0, -1.0][corner / 3_usize.pow(at.min(3) as u32) % 3];
            let mut scores: Vec<f64> = (0..order).map(side).collect();
            let (loss, stopping) =
                (start.loss(&tape, &scores), Stopping::new(&config, 20, 1e-9, 0.0));
            let loss = levenberg_marquardt(&mut start, &tape, &mut scores, loss, stopping).loss;
            best = if loss < best.0 { (loss, scores) } else { best };
        }
        Ok(start.values(&best.1))
    }
}

fn measured(record: &Table<f64>, signals: &[Name]) -> Vec<f64> {
    signals.iter().flat_map(|&name| &record.column(name)[..record.cases()]).copied().collect()
}

/// The first rows' errors and the prior's, as a function of the initial state's standard scores.
struct Start<'a> {
    forecast: Forecast<'a>,
    measured: Vec<f64>,
    prior: &'a StatePrior,
    factor: DMatrix<f64>,
    lag: usize,
}

impl Start<'_> {
    fn values(&self, scores: &[f64]) -> Vec<f64> {
        (&self.factor * DVector::from_column_slice(scores)).add_scalar(self.prior.mean).data.into()
    }

    fn errors(&self, scores: &[f64]) -> Vec<f64> {
        let (outputs, mut run) = (self.prior.noise.len(), self.measured.clone());
        let rows = run.len() / (outputs + 1);
        run[outputs * rows + self.lag - scores.len()..][..scores.len()]
            .copy_from_slice(&self.values(scores));
        // Without a signal, nothing can stop it.
        _ = self.forecast.simulate(self.lag..rows, &Workers::new(Some(1)), &mut run);
        let error = |at: usize| (run[at] - self.measured[at]) / self.prior.noise[at / rows];
        let mut errors: Vec<_> =
            (0..outputs * rows).map(error).chain(scores.iter().copied()).collect();
        errors.resize(errors.len().next_multiple_of(LANES), 0.0);
        errors
    }
}

impl Objective for Start<'_> {
    fn loss(&mut self, _: &Tape, scores: &[f64]) -> f64 {
        self.errors(scores).iter().map(|error| error * error).sum::<f64>().min(f64::INFINITY)
    }

    /// So few rows cost little by finite differences.
    fn linearize(&mut self, _: &Tape, scores: &[f64]) -> Option<NormalEquations> {
        const STEP: f64 = 1e-6;
        let (errors, mut columns) = (self.errors(scores), Vec::new());
        for index in 0..scores.len() {
            let mut moved = scores.to_vec();
            moved[index] += STEP;
            columns.extend(
                errors.iter().zip(self.errors(&moved)).map(|(old, new)| (old - new) / STEP),
            );
        }
        NormalEquations::new(
            Jacobian { columns: &columns, shifts: &vec![0.0; scores.len()] },
            &errors,
        )
    }
}
