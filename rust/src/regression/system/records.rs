//! A system's records, with a dataset for each equation.

use std::sync::Arc;

use super::free_run::FreeRun;
use super::simulation::{interleaved, spread_stretches, stretches};
use crate::algebra::normal_form::Sum;
use crate::eval::Table;
use crate::eval::forecast::Forecast;
use crate::eval::recurrence::{LANES, Runs};
use crate::regression::dataset::{Dataset, Inputs};
use crate::regression::likelihood::Likelihood;
use crate::regression::sample::{Sample, Units};
use crate::regression::sampling::Subset;
use crate::regression::scaling::Scaling;
use crate::{Kind, Name, Result, Rng, Tree, Workers};

/// The signals that a system's equations give.
#[derive(Clone, serde::Deserialize)]
pub struct Signals {
    pub outputs: Vec<Name>,
    /// What a hidden state is called, if there may be one.
    pub state: Option<Name>,
}

impl Signals {
    /// The outputs, and then the state.
    pub fn all(&self) -> Vec<Name> {
        self.outputs.iter().copied().chain(self.state).collect()
    }
}

pub struct Records {
    pub signals: Signals,
    /// One for each signal. They share their variables, among which are the state's lags.
    pub data: Vec<Dataset>,
}

/// Some rows of the records, with a sample for each output.
pub struct Excerpt {
    pub samples: Vec<Sample<f64>>,
    pub subset: Subset,
    /// How many different ones.
    pub rows: usize,
    stride: usize,
}

impl Records {
    /// `state` is the hidden state's column. While that is empty, no search draws its variables.
    pub fn new(
        given: &Arc<Inputs>,
        signals: &Signals,
        likelihood: &Arc<dyn Likelihood>,
        state: &[f64],
    ) -> Result<Self> {
        let (rows, mut inputs) = (given.weights.len(), given.clone());
        if let Some(name) = signals.state {
            let lags = 1..=given.config.systems.state_order as u16;
            let own = lags.map(|lag| Kind::Variable { name, lag });
            let variables: Vec<_> = given.algebra.variables.iter().copied().chain(own).collect();
            let max_lag = variables.iter().map(|kind| kind.name_and_lag().1).max().unwrap_or(0);
            let (names, zeros) = ([given.table.names(), &[name]].concat(), vec![0.0; rows]);
            let columns = given.table.names().iter().map(|&name| &given.table.column(name)[..rows]);
            let columns = columns.chain([if state.is_empty() { &zeros } else { state }]);
            let table =
                Table::of_numbers(&names, columns.map(|own| own.iter().copied()), rows, max_lag)?;
            inputs = Inputs::new(
                &given.functions(),
                variables,
                table,
                given.weights.clone(),
                given.config,
            )?;
            // Its units are its own to choose, and formulas pass between datasets as they are.
            let own = Arc::make_mut(&mut inputs);
            own.columns[given.columns.len()..]
                .iter_mut()
                .for_each(|one| one.scaling = Scaling::NONE);
            own.algebra.is_positive[given.columns.len()..].fill(false);
            own.has_centred = given.has_centred;
        }
        let dataset = |name: Name| {
            let data =
                Dataset::new(&inputs, &inputs.table.column(name)[..rows], likelihood.clone())?;
            // An output that is fed back must be in the units of the variable that reads it.
            let read = data.algebra.variables.iter().position(|kind| kind.name_and_lag().0 == name);
            let target_scaling = read.map_or(data.target_scaling, |at| data.columns[at].scaling);
            Ok(Dataset { target_scaling, ..data })
        };
        let data = signals.all().into_iter().map(dataset).collect::<Result<_>>()?;
        Ok(Self { signals: signals.clone(), data })
    }

    pub fn outputs(&self) -> usize {
        self.signals.outputs.len()
    }

    /// The equation that gives a variable, if it is no input.
    pub fn equation_of(&self, variable: usize) -> Option<usize> {
        let name = self.data[0].algebra.variables[variable].name_and_lag().0;
        self.signals.outputs.iter().chain(&self.signals.state).position(|&own| own == name)
    }

    pub fn lag_of(&self, variable: usize) -> usize {
        self.data[0].algebra.variables[variable].name_and_lag().1
    }

    /// The variables that vary and that `equation` may read, in a system of so many `equations`.
    /// A hidden state follows from the inputs alone.
    pub fn readable(&self, equation: usize, equations: usize) -> Vec<usize> {
        let (data, state) = (&self.data[0], self.outputs());
        let is_readable = |&variable: &usize| match self.equation_of(variable) {
            Some(source) if source == state => equations > state,
            Some(_) if equation == state => false,
            _ => data.varying.contains(&variable),
        };
        (0..data.columns.len()).filter(is_readable).collect()
    }

    pub fn tree(&self, equation: usize, scaled: &Sum) -> Option<Tree> {
        self.data[0].algebra.tree(&self.data[equation].to_user(scaled.clone()))
    }

    pub fn trees(&self, scaled: &[Sum]) -> Option<Vec<Tree>> {
        scaled.iter().enumerate().map(|(at, own)| self.tree(at, own)).collect()
    }

    /// At most so many rows, in runs side by side. The runs of a short record overlap: a formula
    /// that is fitted to one run alone may rest on the noise in its first values.
    pub fn excerpt(&self, most: usize, seed: u64) -> Excerpt {
        let (data, config) = (&self.data[0], &self.data[0].config.systems);
        let subset = match data.rows.len() <= most {
            true => Subset::of(data, data.rows.to_vec()),
            false => spread_stretches(data, most, &mut Rng::for_data(seed)),
        };
        let (rows, records) = (subset.rows.len(), stretches(&subset.rows).len());
        let run = ((config.run.0 * rows as f64) as usize).min(config.run.1);
        match records {
            _ if rows < LANES * LANES => self.sampled(subset, rows, 1, Units::Scaled),
            1 | 2 => self.sampled(interleaved(&subset, run), rows, LANES, Units::Scaled),
            _ if rows == data.rows.len() => self.sampled(subset, rows, 1, Units::Scaled),
            _ => self.sampled(interleaved(&subset, 0), rows, LANES, Units::Scaled),
        }
    }

    /// At most so many rows from the start, in order.
    pub fn beginning(&self, most: usize) -> Excerpt {
        let rows: Vec<_> = self.data[0].rows.iter().copied().take(most).collect();
        let count = rows.len();
        self.sampled(Subset::of(&self.data[0], rows), count, 1, Units::Scaled)
    }

    fn sampled(&self, subset: Subset, rows: usize, stride: usize, units: Units) -> Excerpt {
        let sample = |data| Sample::new(data, subset.clone(), units);
        let samples = self.data[..self.outputs()].iter().map(sample).collect();
        Excerpt { samples, subset, rows, stride }
    }

    /// A hidden state's first `rows`, when it starts from the value `start`.
    pub fn state_column(&self, equation: &Tree, start: f64, rows: usize) -> Result<Vec<f64>> {
        let (data, mut state) = (&self.data[0], vec![start; rows]);
        let forecast = Forecast::new(
            std::slice::from_ref(equation),
            self.signals.state.as_slice(),
            &data.table,
        )?;
        forecast.simulate(data.rows[0]..rows, &Workers::new(Some(1)), &mut state)?;
        Ok(state)
    }

    /// The same runs, of which only some rows count.
    pub fn scoring(&self, excerpt: &Excerpt, counts: impl Fn(usize) -> bool) -> Option<Excerpt> {
        let mut subset = excerpt.subset.clone();
        let pairs = subset.weights.iter_mut().zip(&subset.rows);
        pairs.filter(|(_, row)| !counts(**row)).for_each(|(weight, _)| *weight = 0.0);
        let has_rows = subset.weights.iter().any(|&weight| weight > 0.0);
        has_rows.then(|| self.sampled(subset, excerpt.rows, excerpt.stride, Units::Scaled))
    }

    pub fn in_user_units(&self, excerpt: &Excerpt) -> Excerpt {
        self.sampled(excerpt.subset.clone(), excerpt.rows, excerpt.stride, Units::User)
    }

    pub fn free_run<'s>(&self, excerpt: &'s Excerpt, horizon: Option<usize>) -> FreeRun<'s> {
        let state = self.signals.state.filter(|_| horizon.is_none()).map(|_| self.outputs());
        let scored = excerpt.samples.iter().enumerate();
        FreeRun::new(scored, &self.signals.all(), state, excerpt.runs(horizon))
    }
}

impl Excerpt {
    pub fn runs(&self, horizon: Option<usize>) -> Runs {
        Runs::of(&self.subset.rows, self.stride, horizon, self.samples[0].width())
    }
}
