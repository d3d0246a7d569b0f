//! Running finished equations.

use std::sync::Arc;

use super::integrator::{Integrator, Path, Precision};
use super::paths::Paths;
use super::scorer::Scorer;
use super::shooting::{Minimiser, with_field};
use super::smoothing::starts;
use super::template::{System, Template};
use crate::error::require;
use crate::regression::Config;
use crate::{Name, Result, Tree, Workers};

/// Errors below this share of a state's usual scale do not matter.
const SMALL: f64 = 1e-3;
const TOLERANCE: f64 = 1e-8;
/// The steps that the rows share, and the fewest that each may take.
const STEPS: (usize, usize) = (2_000_000, 256);
/// The rows between two looks for a signal.
const STRETCH: usize = 4096;

pub struct Simulator {
    template: Template,
    /// Of each state and any velocity.
    scales: Vec<f64>,
}

impl Simulator {
    pub fn new(trees: &[Tree], variables: &[Name], scales: Vec<f64>) -> Result<Self> {
        let forms: Vec<_> = trees.iter().cloned().map(Some).collect();
        let template = Template::new(&forms, variables, &[])?;
        require!(template.unknowns.is_empty(), "only built-in functions can be simulated");
        Ok(Self { template, scales })
    }

    /// The start from which a simulation best follows one measured trajectory.
    pub fn start(&self, paths: Paths) -> Result<Vec<f64>> {
        require!(
            paths.rows() > 1 && paths.states.len() == self.template.tapes.len(),
            "the measured rows do not suit the equations"
        );
        let (config, given) = (Config::for_odes(), paths.states.len());
        let (guess, variances): (Vec<f64>, Vec<f64>) =
            starts(&paths, &paths.pieces, &config.odes).into_iter().unzip();
        let noise: Vec<f64> =
            (0..given).map(|at| variances[at] / self.scales[at].powi(2)).collect();
        let length = paths.rows();
        let scorer =
            Scorer::new(Arc::new(paths), length, self.scales.clone(), &noise, &config.odes);
        let (system, optimiser) = (&System::default(), &config.optimiser);
        let minimiser = Minimiser {
            template: &self.template,
            system,
            free: &[],
            optimiser,
            steps: config.odes.steps.2,
        };
        Ok(minimiser.shoot(&scorer, &guess, &mut 0).map_or(guess, |found| found.0.starts))
    }

    /// All states of one row after another. They are NaN from where the integration fails.
    pub fn run(&self, paths: &Paths, start: &[f64], workers: &Workers) -> Result<Vec<f64>> {
        let (rows, count) = (paths.rows(), start.len());
        require!(count == self.scales.len(), "the start does not suit the equations");
        let scales: Vec<f64> = self.scales.iter().map(|scale| SMALL * scale).collect();
        let substeps = (STEPS.0 / rows.max(1)).max(STEPS.1);
        let precision = Precision {
            scales: &scales,
            tolerance: TOLERANCE,
            substeps,
            allowance: usize::MAX,
            bound: f64::INFINITY,
        };
        let mut integrator = with_field(&self.template, &System::default(), |field| {
            Integrator::new(field, paths, precision)
        });
        integrator.keeps_steps = false;
        let mut path = Path { states: start.to_vec(), ..Path::default() };
        for first in (0..rows.saturating_sub(1)).step_by(STRETCH) {
            workers.check()?;
            let start = path.states.split_off(first * count);
            if !integrator.run(first..rows.min(first + STRETCH + 1), &start, &mut path) {
                break;
            }
        }
        path.states.resize(rows * count, f64::NAN);
        Ok(path.states)
    }
}
