//! The kinds of fit, and where each begins in the core.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::Value;

use crate::error::invalid;
use crate::python::own_code::OwnCode;
use crate::regression::forms::Form;
use crate::regression::ode::Dynamics;
use crate::regression::system::Signals;
use crate::regression::{Config, Dataset, Fit, Inputs, Labels, Regression, likelihood};
use crate::{Result, Tree};

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Task {
    /// `is_average` is said of the first model, in a refit.
    Regression {
        loss: String,
        is_average: bool,
    },
    Classification {
        classes: usize,
    },
    Identification {
        loss: String,
        signals: Signals,
        /// That of the models to refit.
        horizon: Option<usize>,
    },
    /// Its target is the times.
    Differential(Dynamics),
}

impl Task {
    pub fn config(&self, changes: &Value) -> Result<Config> {
        let mut config = serde_json::json!(match self {
            Self::Regression { .. } => Config::default(),
            Self::Classification { .. } => Config::for_classification(),
            Self::Identification { .. } => Config::for_systems(),
            Self::Differential(_) => Config::for_odes(),
        });
        json_patch::merge(&mut config, changes);
        serde_json::from_value(config).map_err(|error| invalid!("the config is not valid: {error}"))
    }

    /// Searches, or refits `models` if there are any.
    pub fn run(
        &self,
        (fit, own): (&mut Fit, &OwnCode),
        inputs: &Arc<Inputs>,
        target: &[f64],
        models: &[Vec<Tree>],
        form: Option<&Form>,
    ) -> Result<Regression> {
        let labels =
            |classes| Labels { codes: target.iter().map(|&code| code as usize).collect(), classes };
        let (front, loss) = match self {
            Self::Regression { loss, is_average } => {
                let noise = own.noise(loss, target, &inputs.weights)?;
                let data = Dataset::new(inputs, target, noise.first_likelihood())?;
                return match (form, models) {
                    (Some(form), _) => fit.form(&data, &noise, form),
                    (None, []) => fit.regression(&data, &noise),
                    _ => fit.refit_regression(&data, &noise, models.concat(), *is_average),
                };
            }
            &Self::Classification { classes } => match (form, models) {
                (Some(form), _) => return fit.form_of_labels(inputs, &labels(classes), form),
                (None, []) => (fit.classification(inputs, &labels(classes))?, "logistic"),
                _ => (fit.refit_classes(inputs, &labels(classes), models)?, "logistic"),
            },
            Self::Differential(_) => unreachable!("its equations are no front of a table"),
            Self::Identification { loss, signals, horizon } => {
                let likelihood = likelihood::named(loss)?;
                let front = match models {
                    [] => fit.identification(inputs, signals, likelihood)?,
                    _ => fit.refit_system(inputs, (signals, *horizon), likelihood, models)?,
                };
                (front, &loss[..])
            }
        };
        Ok(Regression { front, loss: loss.into(), outliers: Vec::new() })
    }
}
