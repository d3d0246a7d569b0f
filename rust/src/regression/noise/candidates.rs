//! The noise models that are tried, and the choice among them.

use std::sync::Arc;

use super::outliers::{Residual, gap, without};
use super::trial::{Trial, Trials};
use crate::Result;
use crate::problem::mean_and_deviation;
use crate::regression::dataset::Dataset;
use crate::regression::likelihood::student::MEDIAN_SIZE;
use crate::regression::likelihood::{Gamma, Gaussian, Likelihood, Poisson, Student};
use crate::regression::sampling::{Subset, effective_rows};
use crate::regression::scaling::{Scaling, mean, median};

impl Trials<'_> {
    /// The target's spread, apart from any outliers.
    fn spread(&self) -> f64 {
        Scaling::robust(&self.target(), &self.subset.weights).scale
    }

    /// The fit without any gross outliers, if its errors are likelier with variances that are the
    /// inverses of the weights than with one variance.
    pub fn precise_fit(&self) -> Result<Option<Trial>> {
        // A wrong row may be a heavy one, which only a fit without weights would show.
        let (rows, even) = (self.subset.rows.clone(), vec![1.0; self.subset.rows.len()]);
        let unweighted = Trials { subset: Subset { rows, weights: even.clone() }, ..*self };
        let Some(plain) = unweighted.fit(self.data, Arc::new(Gaussian), &|_| true)? else {
            return Ok(None);
        };
        let sizes = self.residuals(&unweighted.robust(&plain)?.unwrap_or(plain), Residual::Plain);
        let limit = gap(self.data, &sizes, &even, unweighted.spread());
        let is_kept = |at: usize| limit.is_none_or(|limit| sizes[at].abs() <= limit);
        let Some(trial) = self.fit(self.data, Arc::new(Gaussian), &is_kept)? else {
            return Ok(None);
        };

        let (errors, places) =
            (self.residuals(&trial, Residual::Plain), (0..even.len()).filter(|&at| is_kept(at)));
        let (errors, bars): (Vec<_>, Vec<_>) = places
            .map(|at| (errors[at], 1.0 / self.data.weights[self.subset.rows[at]].sqrt()))
            .unzip();
        let even = &even[..errors.len()];
        let deviance = |sizes| Gaussian.row_deviance(&errors, sizes, even);
        Ok((deviance(&bars) < deviance(even)).then_some(trial))
    }

    /// The data with its weights taken so, and without the rows that are gross outliers by them.
    pub fn with_precisions(&self, plain: &Trial) -> Result<Dataset> {
        let data = Dataset { has_precisions: true, ..self.data.clone() };
        let (rows, even) = (&self.subset.rows, vec![1.0; self.subset.rows.len()]);
        let distance =
            |&row: &usize| Residual::Weighted.of(&data, row, data.target_scaling.shift).abs();
        let spread = median(rows.iter().map(distance), &even);
        let limit = gap(&data, &self.residuals(plain, Residual::Weighted), &even, spread);
        limit.map_or(Ok(data.clone()), |limit| {
            without(&data, &plain.tree, Residual::Weighted, limit)
        })
    }

    /// Under Student's t, with the formula and the scale fitted in turns.
    pub fn robust(&self, plain: &Trial) -> Result<Option<Trial>> {
        let (config, weights, spread) =
            (&self.data.config.noise, &self.subset.weights, self.spread());
        let (least, mut trial) = (config.least_scale * spread, None);
        for _ in 0..config.robust_rounds {
            let errors = self.residuals(trial.as_ref().unwrap_or(plain), Residual::Plain);
            let guess = median(errors.iter().map(|error| error.abs()), weights) / MEDIAN_SIZE;
            let scale =
                Student::fitted_scale(&errors, weights, guess.max(least)).max(least).min(spread);
            trial = self
                .fit(self.data, Arc::new(Student { scale: scale / spread }), &|_| true)?
                .or(trial);
        }
        Ok(trial)
    }

    /// Whether a robust fit also estimates the mean, as it does not of a skewed target.
    fn is_unbiased(&self, trial: &Trial, is_kept: &dyn Fn(usize) -> bool) -> bool {
        let (errors, weights) =
            (self.residuals(trial, Residual::Plain), self.subset.only(is_kept).weights);
        let errors: Vec<f64> =
            (0..errors.len()).filter(|&at| is_kept(at)).map(|at| errors[at]).collect();
        let (mean, deviation) = mean_and_deviation(&errors, &weights);
        mean.abs() * effective_rows(&weights).sqrt()
            <= self.data.config.noise.bias_errors * deviation
    }

    /// Under `likelihood` without the rows that are gross outliers from `pilot`, if there are any.
    fn trimmed(
        &self,
        likelihood: Arc<dyn Likelihood>,
        pilot: &Trial,
        residual: Residual,
    ) -> Result<Option<Trial>> {
        let (sizes, weights) = (self.residuals(pilot, residual), &self.subset.weights);
        let spread = if matches!(residual, Residual::Relative) { 1.0 } else { self.spread() };
        let Some(limit) = gap(self.data, &sizes, weights, spread) else { return Ok(None) };
        let is_kept = |at: usize| sizes[at].abs() <= limit;
        let Some(mut trial) = self.fit(&pilot.data, likelihood, &is_kept)? else { return Ok(None) };
        // An outlier is marked, and then stated within its own distance from the fit.
        let (target, places) = (self.target(), 0..sizes.len());
        let share = mean(places.clone().map(|at| f64::from(!is_kept(at))), weights);
        let nats = |at: usize| {
            libm::log((target[at] - pilot.outputs[at]).abs() / share)
                + self.data.config.noise.outlier_nats
        };
        let apart = mean(places.map(|at| if is_kept(at) { 0.0 } else { 2.0 * nats(at) }), weights);
        trial.length = (1.0 - share) * trial.length + apart;
        trial.data.overdispersion = self.overdispersion(&trial, &is_kept);
        Ok(Some(Trial { outliers: Some((pilot.tree.clone(), residual, limit)), ..trial }))
    }

    fn overdispersion(&self, trial: &Trial, is_kept: &dyn Fn(usize) -> bool) -> f64 {
        libm::pow(self.kurtosis(trial, is_kept), self.data.config.noise.kurtosis_power)
    }

    /// The data with a few targets of the wrong sign, or 0, moved to the nearest of the right one.
    /// `None` if there are more.
    fn one_signed(&self, usual: f64) -> Option<Dataset> {
        let (data, is_right) = (self.data, |value: &f64| value * usual.signum() > 0.0);
        let wrong =
            mean(data.target.iter().map(|value| f64::from(!is_right(value))), &data.weights);
        let nearest = data
            .target
            .iter()
            .copied()
            .filter(is_right)
            .min_by(|a, b| a.abs().total_cmp(&b.abs()))?;
        let target = data.target.iter().map(|value| if is_right(value) { *value } else { nearest });
        (wrong <= data.config.noise.wrong_sign)
            .then(|| Dataset { target: target.collect(), ..data.clone() })
    }

    /// Noise in proportion to the value or to its root. `is_kept` is false for plain outliers.
    fn growing(&self, usual: f64, is_kept: &dyn Fn(usize) -> bool) -> Result<Vec<Trial>> {
        let mut trials = Vec::new();
        if let Some(data) = self.one_signed(usual) {
            // Rows that are far in plain terms may be near in relative ones, so they are only kept
            // from pulling the first relative fit.
            let pilot = self.fit(&data, Arc::new(Gamma), is_kept)?;
            trials.extend(
                pilot
                    .as_ref()
                    .map(|pilot| self.trimmed(Arc::new(Gamma), pilot, Residual::Relative))
                    .transpose()?
                    .flatten(),
            );
            let has_all = (0..self.subset.rows.len()).all(is_kept);
            trials.extend(if has_all {
                pilot
            } else {
                self.fit(&data, Arc::new(Gamma), &|_| true)?
            });
        }
        if self.data.config.noise.tries_poisson
            && self.data.target.iter().all(|&value| value >= 0.0)
        {
            trials.extend(self.fit(self.data, Arc::new(Poisson), &|_| true)?);
        }
        for trial in trials.iter_mut().filter(|trial| trial.outliers.is_none()) {
            trial.data.overdispersion = self.overdispersion(trial, &|_| true);
        }
        Ok(trials)
    }

    pub fn best(&self, mut plain: Trial) -> Result<Trial> {
        let (config, target, weights) =
            (&self.data.config.noise, self.target(), &self.subset.weights);
        let rounding = 1e-9 * plain.data.target_scaling.scale;
        if self.residuals(&plain, Residual::Plain).iter().all(|error| error.abs() <= rounding) {
            return Ok(plain);
        }
        // Where most targets are one value, the rest are the signal and not outliers.
        let usual = median(target.iter().copied(), weights);
        let has_spread = median(target.iter().map(|value| (value - usual).abs()), weights) > 0.0;
        let robust = if has_spread && target.len() >= config.fewest_rows.0 {
            self.robust(&plain)?
        } else {
            None
        };
        // A robust fit does not chase the tails, and so shows how heavy they are.
        let has_tails = target.len() >= config.fewest_rows.1;
        plain.data.overdispersion =
            self.overdispersion(robust.as_ref().filter(|_| has_tails).unwrap_or(&plain), &|_| true);
        let sizes = self.residuals(robust.as_ref().unwrap_or(&plain), Residual::Plain);
        let limit = robust.as_ref().and_then(|_| gap(self.data, &sizes, weights, self.spread()));
        let is_kept = |at: usize| limit.is_none_or(|limit| sizes[at].abs() <= limit);

        let mut others = if target.len() >= config.fewest_rows.0 {
            self.growing(usual, &is_kept)?
        } else {
            Vec::new()
        };
        let mut trials = vec![plain];
        if let Some(robust) = robust {
            trials.extend(self.trimmed(Arc::new(Gaussian), &robust, Residual::Plain)?);
            others.extend((has_tails && self.is_unbiased(&robust, &is_kept)).then_some(robust));
        }
        let margin = config.margin.0 + 2.0 * config.margin.1 / effective_rows(weights);
        trials.extend(
            others.into_iter().map(|trial| Trial { length: trial.length + margin, ..trial }),
        );
        Ok(trials
            .into_iter()
            .min_by(|a, b| a.length.total_cmp(&b.length))
            .expect("least squares was tried"))
    }
}
