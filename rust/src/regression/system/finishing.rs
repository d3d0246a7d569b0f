//! From a fitted system to the model that the user is offered.

use serde::Serialize;

use super::fitter::{Candidate, Fitter, System, input_term};
use super::objective::SystemObjective;
use super::prediction::{Predictor, StatePrior};
use super::records::{Excerpt, Records};
use super::simulation::stretches;
use crate::Function::{Max, Min};
use crate::algebra::normal_form::{Base, Sum};
use crate::eval::interval::Interval;
use crate::eval::tape::Tape;
use crate::optimize::{Objective, Stopping, levenberg_marquardt, to_digits};
use crate::regression::dataset::extremes;
use crate::regression::finishing::{rounded, write};
use crate::regression::front::Member;
use crate::regression::likelihood::widened;
use crate::regression::scaling::{NORMAL_MEDIAN_SIZE, median};
use crate::{Result, Tree, Workers};

/// What a system needs beside its trees.
#[derive(Clone, Serialize)]
pub struct Dynamics {
    /// How many steps ahead it was judged, if not by its free run.
    pub horizon: Option<usize>,
    pub state: Option<StatePrior>,
}

impl Fitter<'_> {
    /// Its rounded trees in the user's units. `user` is the fitter's own excerpt in those.
    pub fn written(&self, one: &Candidate, user: &Excerpt) -> Option<Vec<Tree>> {
        let (records, criterion) = (self.records, self.criterion);
        let (data, mut system) = (&records.data[0], self.in_user_units(&one.system));
        let mut objective = SystemObjective::new(records.free_run(user, self.horizon));
        let (config, unit) = (&data.config.finishing, records.loss_unit());
        let stopping = Stopping::new(&data.config.optimiser, config.steps, config.tolerance, 0.0);
        for subject in (0..system.equations.len()).rev() {
            objective.set(&system.equations, &system.initial, Some(subject));
            let mut formula = system.equations[subject].clone();
            let (tape, mut parameters) = (Tape::new(&formula), formula.parameters());
            let mut loss = objective.loss(&tape, &parameters) / unit;
            if !formula.terms.is_empty() && parameters[0] != 0.0 {
                let free: Vec<_> = (0..parameters.len()).map(|index| index > 0).collect();
                parameters[0] = 0.0;
                let (without, stopping) = (
                    objective.loss(&tape, &parameters),
                    Stopping { free: Some(&free), ..stopping },
                );
                let without =
                    levenberg_marquardt(&mut objective, &tape, &mut parameters, without, stopping)
                        .loss
                        / unit;
                if without <= loss + criterion.allowance(loss, data.offset_nats()) {
                    formula.set_parameters(&parameters);
                    loss = without;
                }
            }
            let limit = |count| unit * criterion.rounding_limit(loss, count);
            system.equations[subject] =
                rounded(&data.algebra, &mut objective, formula, stopping, &limit);
        }
        // A fit over a horizon has not yet run free through the records.
        let diverges = || {
            let trees = system.equations.iter().map(|own| data.algebra.tree(own));
            let member = trees.collect::<Option<_>>().map(|trees| records.member(trees, None));
            !matches!(member, Some(Ok(member)) if member.loss.is_finite())
        };
        if one.loss > criterion.floor && (one.explodes || self.horizon.is_some() && diverges()) {
            self.confine(&mut system);
        }
        system.equations.into_iter().map(|formula| write(&data.algebra, formula)).collect()
    }

    /// A hidden state takes the units of its main input.
    fn in_user_units(&self, scaled: &System) -> System {
        let (records, state) = (self.records, self.records.outputs());
        let to_user = |(at, formula): (usize, &Sum)| records.data[at].to_user(formula.clone());
        let mut equations: Vec<_> = scaled.equations.iter().enumerate().map(to_user).collect();
        let Some(own) = equations.get_mut(state) else { return equations.into() };
        own.settle_scales();
        let scale = input_term(records, own).map_or(1.0, |term| term.weight);
        *own = std::mem::take(own).rescaled(|weight| weight / scale);
        let variable = |at| {
            Sum::from(Base::Variable(at)).times(if records.equation_of(at) == Some(state) {
                scale
            } else {
                1.0
            })
        };
        System {
            equations: equations
                .into_iter()
                .map(|own| records.data[0].algebra.substitute(own, &variable))
                .collect(),
            initial: scaled.initial.iter().map(|value| value / scale).collect(),
        }
    }

    /// Holds the outputs within wide limits. Powers that are fed back overflow once they leave the
    /// records' range, which no plant does. Linear growth is left alone.
    fn confine(&self, system: &mut System) {
        let algebra = &self.records.data[0].algebra;
        let is_linear = |formula: &Sum| Tape::new(formula).steps.is_empty();
        if system.equations.iter().all(is_linear)
            || ![Min, Max].iter().all(|&own| algebra.allows(own))
        {
            return;
        }
        for (formula, data) in
            system.equations.iter_mut().zip(&self.records.data[..self.records.outputs()])
        {
            let range = extremes(&data.target);
            let Interval { low, high } = widened(range, self.config.confinement);
            let is_near = |end: f64, own: &f64| (own - end).abs() <= 0.1 * range.width();
            let short = |end: f64| {
                (1..17)
                    .map(|digits| to_digits(end, digits))
                    .find(|own| is_near(end, own))
                    .unwrap_or(end)
            };
            for (function, end) in [(Min, high), (Max, low)] {
                *formula = algebra
                    .apply(function, [std::mem::take(formula), short(end).into()].into_iter());
            }
        }
    }
}

impl Records {
    /// A scaled loss of 1, in the user's units.
    pub fn loss_unit(&self) -> f64 {
        geometric_mean(self.data[..self.outputs()].iter().map(|data| data.loss_unit()).collect())
    }

    /// With the loss of what it predicts on all records.
    pub fn member(&self, trees: Vec<Tree>, horizon: Option<usize>) -> Result<Member> {
        let Ok(state) = self.state_prior(&trees) else {
            return Ok(Member { trees, loss: f64::INFINITY, ..Member::default() });
        };
        let predictor =
            Predictor { trees: &trees, outputs: &self.signals.outputs, state: state.as_ref() };
        let (predicted, mut losses) = (self.predicted(&predictor, horizon)?, Vec::new());
        for (data, own) in self.data[..self.outputs()].iter().zip(predicted) {
            let write = |out: &mut [f64]| {
                out.copy_from_slice(&own);
                Ok(())
            };
            // One exact output must not hide the errors of the others.
            let least =
                data.likelihood.of_errors(1e-3 * data.config.criterion.exact) * data.loss_unit();
            let loss = data.loss_of(write, &mut data.residuals())?;
            losses.push(if self.outputs() > 1 && loss < least { least } else { loss });
        }
        let (loss, dynamics) = (geometric_mean(losses), Some(Dynamics { horizon, state }));
        Ok(Member { trees, loss, dynamics, ..Member::default() })
    }

    /// A column for each equation, over all records.
    pub fn predicted(
        &self,
        predictor: &Predictor,
        horizon: Option<usize>,
    ) -> Result<Vec<Vec<f64>>> {
        let (data, mut columns, mut start) =
            (&self.data[0], vec![Vec::new(); predictor.trees.len()], 0);
        for places in stretches(&data.rows) {
            let (first, end) = (data.rows[places.start], data.rows[places.end - 1] + 1);
            let known = (first - start).max(predictor.start_rows()).min(end - start);
            let own = predictor.predict(
                (&data.table, start..end),
                known,
                horizon,
                &Workers::new(Some(1)),
            )?;
            columns
                .iter_mut()
                .zip(own.chunks_exact(end - start))
                .for_each(|(all, own)| all.extend(own));
            start = end;
        }
        Ok(columns)
    }

    /// From a run through all records, without its start. It fails if the state diverges there.
    pub fn state_prior(&self, trees: &[Tree]) -> Result<Option<StatePrior>> {
        let (data, outputs) = (&self.data[0], &self.signals.outputs);
        let (Some(name), [own]) = (self.signals.state, &trees[outputs.len()..]) else {
            return Ok(None);
        };
        let (rows, state) = (data.target.len(), self.state_column(own, 0.0, data.target.len())?);
        let settled = data.rows[data.rows.len() / 4];
        let (later, count) = (&state[settled..], (rows - settled) as f64);
        let mean = later.iter().sum::<f64>() / count;
        let covariance = |lag: usize| {
            let sum: f64 = later
                .iter()
                .zip(later.iter().skip(lag))
                .map(|(a, b)| (a - mean) * (b - mean))
                .sum();
            sum / count + if lag == 0 { f64::MIN_POSITIVE } else { 0.0 }
        };
        let lags = trees.iter().flat_map(Tree::variables).filter(|own| own.0 == name);
        let order = lags.map(|own| own.1).max().unwrap_or(1);
        let (covariances, noise) = ((0..order).map(covariance).collect(), vec![1.0; outputs.len()]);
        let mut prior = StatePrior { name, mean, covariances, noise, rows: 2 * order + 2 };
        let predicted =
            self.predicted(&Predictor { trees, outputs, state: Some(&prior) }, Some(1))?;
        for (noise, (data, own)) in prior.noise.iter_mut().zip(self.data.iter().zip(predicted)) {
            // The median is not moved by the rows on which a wrong initial state still shows.
            let errors = data.target.iter().zip(own).map(|(target, own)| (target - own).abs());
            let size = median(errors, &data.weights) / NORMAL_MEDIAN_SIZE;
            *noise = size.max(1e-7 * data.target_scaling.scale);
        }
        Ok(Some(prior))
    }
}

fn geometric_mean(values: Vec<f64>) -> f64 {
    let share = 1.0 / values.len() as f64;
    values.into_iter().map(|value| libm::pow(value, share)).product()
}
