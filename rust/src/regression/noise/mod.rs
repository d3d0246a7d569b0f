//! Chooses a noise model from the data.
//!
//! A few formulas are fitted under each candidate, and the shortest description wins. Gross
//! outliers are rows that a robust fit leaves far beyond all others; a candidate may leave them out
//! at the price of describing them apart.

mod candidates;
pub mod outliers;
mod trial;

use std::sync::Arc;

use trial::Trials;

use super::dataset::Dataset;
use super::likelihood::{self, Gaussian, Likelihood};
use super::sampling::Subset;
use crate::{Result, Rng, Tree, Workers};

/// What the user asks for.
#[derive(Clone)]
pub enum Noise {
    Auto,
    /// Heavy tails, at a scale that the data give.
    Robust,
    Given(Arc<dyn Likelihood>),
}

impl std::str::FromStr for Noise {
    type Err = crate::Error;

    fn from_str(loss: &str) -> Result<Self> {
        Ok(match loss {
            "auto" => Self::Auto,
            "robust" => Self::Robust,
            _ => Self::Given(likelihood::named(loss)?),
        })
    }
}

impl Noise {
    /// What a fit starts with.
    pub fn first_likelihood(&self) -> Arc<dyn Likelihood> {
        if let Self::Given(likelihood) = self { likelihood.clone() } else { Arc::new(Gaussian) }
    }

    /// `data`, which has the first likelihood, as the best of `formulas` say it should be fitted.
    pub fn adapt(
        &self,
        data: &Dataset,
        formulas: &[Tree],
        max_size: usize,
        seed: u64,
        workers: &Workers,
    ) -> Result<Dataset> {
        let is_weighted =
            data.rows.iter().any(|&row| data.weights[row] != data.weights[data.rows[0]]);
        if matches!(self, Self::Given(_)) && !(is_weighted && data.likelihood.is_quadratic()) {
            return Ok(data.clone());
        }
        let rng = &mut Rng::for_data(seed);
        let subset = Subset::new(data, data.config.search.rows, &data.rare_rows.extremes, rng);
        let trials = Trials { data, subset, formulas, max_size, workers };
        let Some(plain) = trials.fit(data, Arc::new(Gaussian), &|_| true)? else {
            return Ok(data.clone());
        };
        let precise = if is_weighted { trials.precise_fit()? } else { None };
        match (self, precise) {
            (Self::Given(_), precise) => {
                Ok(Dataset { has_precisions: precise.is_some(), ..data.clone() })
            }
            (Self::Robust, _) => Ok(trials.robust(&plain)?.unwrap_or(plain).data),
            // Error bars say how the noise grows already.
            (Self::Auto, Some(precise)) => trials.with_precisions(&precise),
            (Self::Auto, None) => trials.best(plain)?.dataset(),
        }
    }
}
