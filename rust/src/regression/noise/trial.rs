//! The best of a few formulas under one noise model, on a subset of the rows.

use std::sync::Arc;

use super::outliers::{Residual, without};
use crate::eval::tape::Tape;
use crate::regression::dataset::Dataset;
use crate::regression::likelihood::Likelihood;
use crate::regression::sample::{Sample, Units};
use crate::regression::sampling::Subset;
use crate::regression::scaling::mean;
use crate::regression::search::Search;
use crate::{Result, Tree, Workers};

pub struct Trial {
    /// With the noise model, and still with any outliers.
    pub data: Dataset,
    /// In the user's units, as are its outputs on the whole subset.
    pub tree: Tree,
    pub outputs: Vec<f64>,
    /// Its description length, which is comparable between noise models.
    pub length: f64,
    /// If rows were left out: those whose residual from this tree is above this limit.
    pub outliers: Option<(Tree, Residual, f64)>,
}

impl Trial {
    pub fn dataset(self) -> Result<Dataset> {
        match self.outliers {
            Some((tree, residual, limit)) => without(&self.data, &tree, residual, limit),
            None => Ok(self.data),
        }
    }
}

pub struct Trials<'a> {
    pub data: &'a Dataset,
    pub subset: Subset,
    pub formulas: &'a [Tree],
    pub max_size: usize,
    pub workers: &'a Workers,
}

impl Trials<'_> {
    pub fn target(&self) -> Vec<f64> {
        self.subset.rows.iter().map(|&row| self.data.target[row]).collect()
    }

    pub fn residuals(&self, trial: &Trial, residual: Residual) -> Vec<f64> {
        let pairs = self.subset.rows.iter().zip(&trial.outputs);
        pairs.map(|(&row, &output)| residual.of(&trial.data, row, output)).collect()
    }

    /// Fitted to the target of `data`, at the places in the subset that are kept. `None` if the
    /// likelihood does not suit those rows.
    pub fn fit(
        &self,
        data: &Dataset,
        likelihood: Arc<dyn Likelihood>,
        is_kept: &dyn Fn(usize) -> bool,
    ) -> Result<Option<Trial>> {
        let subset = self.subset.only(is_kept);
        let target: Vec<_> = subset.rows.iter().map(|&row| data.target[row]).collect();
        let Ok(target_scaling) = likelihood.scaling(&target, &subset.weights) else {
            return Ok(None);
        };
        let data = Dataset { likelihood, target_scaling, ..data.clone() };
        let search = Search::on(&data, subset, data.config.search, self.max_size)?;
        let points = search.starting_points(self.formulas, None, self.workers)?;
        let Some(best) = points.into_iter().next().and_then(|point| point.elite) else {
            return Ok(None);
        };
        let mut formula = data.to_user(data.algebra.read(&best.tree));
        let Some(tree) = data.algebra.tree(&formula) else { return Ok(None) };
        let whole = Sample::new(&data, self.subset.clone(), Units::User);
        let mut objective = data.model.objective(&whole);
        objective.loss(&Tape::new(&formula), &formula.parameters());

        let (outputs, likelihood) = (objective.outputs(), &data.likelihood);
        let mut trial = Trial { data: data.clone(), tree, outputs, length: 0.0, outliers: None };
        let (errors, sizes, weights) = self.scaled_errors(&trial, is_kept);
        let deviance = likelihood.row_deviance(&errors, &sizes, &weights)
            + 2.0 * libm::log(target_scaling.scale.abs());
        // All but the deviance: the price of the formula.
        trial.length = (best.score - likelihood.deviance(best.loss) + deviance).min(f64::MAX);
        Ok(Some(trial))
    }

    /// At the places that are kept: the true target's errors, the noise's sizes, and the weights.
    fn scaled_errors(
        &self,
        trial: &Trial,
        is_kept: &dyn Fn(usize) -> bool,
    ) -> (Vec<f64>, Vec<f64>, Vec<f64>) {
        let (scaling, target) = (trial.data.target_scaling, self.target());
        let row = |at: usize| {
            let size = trial.data.likelihood.noise_size(scaling.scaled(trial.outputs[at]));
            ((target[at] - trial.outputs[at]) / scaling.scale, size, self.subset.weights[at])
        };
        (0..target.len()).filter(|&at| is_kept(at)).map(row).collect()
    }

    /// The kurtosis of the errors, in their own sizes, over that of normal ones.
    pub fn kurtosis(&self, trial: &Trial, is_kept: &dyn Fn(usize) -> bool) -> f64 {
        let (errors, sizes, weights) = self.scaled_errors(trial, is_kept);
        let moment = |power| {
            mean(
                errors.iter().zip(&sizes).map(|(error, size)| libm::pow(error / size, power)),
                &weights,
            )
        };
        (moment(4.0) / (3.0 * moment(2.0) * moment(2.0))).max(1.0)
    }
}
