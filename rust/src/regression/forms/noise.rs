//! The noise model of a form. Whoever writes one expects least squares, so "auto" leaves that only
//! on overwhelming evidence.

use std::sync::Arc;

use super::formula::Formula;
use super::multistart::Fitter;
use super::problem::Problem;
use crate::Result;
use crate::regression::dataset::Dataset;
use crate::regression::likelihood::student::MEDIAN_SIZE;
use crate::regression::likelihood::{Gamma, Laplace, Student};
use crate::regression::noise::Noise;
use crate::regression::sampling::Subset;
use crate::regression::scaling::{Scaling, median};

/// A formula, and the data with the noise model that it was fitted under.
type Trial = (Dataset, Formula);

impl Fitter {
    /// `formula` was fitted to `data`, which has the first likelihood of `noise`. Under another,
    /// its minimum is sought anew if `is_global`.
    pub fn adapted(
        &mut self,
        data: &Dataset,
        noise: &Noise,
        formula: Formula,
        is_global: bool,
    ) -> Result<Trial> {
        let config = &data.config.forms;
        let subset = &self.sample(data, &formula, config.rows.1);
        let (other, formula) = match noise {
            Noise::Given(_) => return Ok((data.clone(), formula)),
            Noise::Robust => (None, formula),
            Noise::Auto => match self.rival(data, subset, &formula)? {
                None => return Ok((data.clone(), formula)),
                Some((other, formula)) => {
                    (other.likelihood.tail_scale().is_none().then_some(other), formula)
                }
            },
        };
        let first = other.clone().unwrap_or_else(|| absolute(data));
        let formula = if is_global { self.global(&first, &formula, 1.0)? } else { formula };
        match other {
            Some(other) => Ok((other, formula)),
            None => self.robust(data, subset, &formula),
        }
    }

    /// Under Student's t. Its scale comes from a fit by absolute error, which needs none.
    fn robust(&self, data: &Dataset, subset: &Subset, formula: &Formula) -> Result<Trial> {
        let (config, weights) = (&data.config, &subset.weights);
        let target: Vec<f64> = subset.rows.iter().map(|&row| data.target[row]).collect();
        let target_scaling = Scaling::robust(&target, weights);
        let (spread, mut data) = (target_scaling.scale, absolute(data));
        let mut formula = self.local((&data, subset), formula, config.forms.descent)?.0;
        for _ in 0..config.noise.robust_rounds {
            let outputs = Problem::new(&data, &formula, subset)?.outputs();
            let errors: Vec<f64> = target.iter().zip(outputs).map(|(a, b)| a - b).collect();
            let least = config.noise.least_scale * spread;
            let guess = median(errors.iter().map(|error| error.abs()), weights) / MEDIAN_SIZE;
            let scale = Student::fitted_scale(&errors, weights, guess.max(least)).max(least);
            let likelihood = Arc::new(Student { scale: scale / spread });
            data = Dataset { likelihood, target_scaling, ..data };
            formula = self.local((&data, subset), &formula, config.forms.descent)?.0;
        }
        Ok((data, formula))
    }

    /// The fit with heavy tails or with noise in proportion, if that is far likelier.
    fn rival(&self, data: &Dataset, subset: &Subset, formula: &Formula) -> Result<Option<Trial>> {
        let (config, rows) = (&data.config, subset.rows.len());
        let mut problem = Problem::new(data, formula, subset)?;
        let is_exact = problem.evaluate(&problem.values(), |_| false) <= problem.floor();
        // Weights say how the noise varies already.
        let is_weighted =
            data.rows.iter().any(|&row| data.weights[row] != data.weights[data.rows[0]]);
        if is_exact || is_weighted || rows < config.noise.fewest_rows.1 + 2 * formula.unknowns() {
            return Ok(None);
        }
        let mut trials = vec![self.robust(data, subset, formula)?];
        if let Ok(relative) = Dataset::new(&data.inputs, &data.target, Arc::new(Gamma)) {
            let formula = self.local((&relative, subset), formula, config.forms.descent)?.0;
            trials.push((Dataset { has_precisions: data.has_precisions, ..relative }, formula));
        }
        let (per_row, nats) = config.forms.noise_margin;
        let mut lowest = deviance(data, formula, subset)? - per_row - 2.0 * nats / rows as f64;
        let mut best = None;
        for trial in trials {
            let own = deviance(&trial.0, &trial.1, subset)?;
            if own < lowest {
                (lowest, best) = (own, Some(trial));
            }
        }
        Ok(best)
    }
}

fn absolute(data: &Dataset) -> Dataset {
    Dataset { likelihood: Arc::new(Laplace::MEDIAN), ..data.clone() }
}

/// Of a row, on a scale that all noise models share.
fn deviance(data: &Dataset, formula: &Formula, subset: &Subset) -> Result<f64> {
    let (scaling, outputs) = (data.target_scaling, Problem::new(data, formula, subset)?.outputs());
    let row = |(&row, output): (&usize, f64)| {
        let size = data.likelihood.noise_size(scaling.scaled(output));
        ((data.target[row] - output) / scaling.scale, size)
    };
    let (errors, sizes): (Vec<_>, Vec<_>) = subset.rows.iter().zip(outputs).map(row).unzip();
    let own = data.likelihood.row_deviance(&errors, &sizes, &subset.weights);
    Ok(own + 2.0 * libm::log(scaling.scale.abs()))
}
