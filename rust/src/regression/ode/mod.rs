//! Ordinary differential equations from measured trajectories.
//!
//! Sparse regression on the integral form and the symbolic search on estimated rates propose
//! systems. Each is fitted by multiple shooting, and judged by its simulation alone.

mod candidate;
mod effort;
mod field;
mod integrator;
mod linearisation;
mod paths;
mod proposals;
mod rates;
mod reporting;
mod scorer;
mod selection;
mod shooting;
mod simulation;
mod smoothing;
mod stages;
mod subsets;
mod template;
mod transitions;

use std::sync::Arc;

use effort::Effort;
use paths::spread;
pub use paths::{Interpolation, Paths};
pub use reporting::Equations;
use scorer::Scorer;
use selection::Selection;
use serde::{Deserialize, Serialize};
pub use simulation::Simulator;
use smoothing::{Smoothed, column, signals, variables};
use template::{Constant, Template};

use super::units::UnitSystem;
use super::{Config, Fit, Inputs};
use crate::error::require;
use crate::{Function, Name, Result, Tree};

/// What the user says of a system.
#[derive(Deserialize)]
pub struct Dynamics {
    /// The derivative that the equations give: 1 or 2.
    pub order: usize,
    /// The rows of each trajectory.
    pub lengths: Vec<usize>,
    /// The states, any velocities, and the inputs.
    pub variables: Vec<Name>,
    /// One for each state. An equation without one is searched for.
    pub forms: Vec<Option<Tree>>,
    pub constants: Vec<Constant>,
    /// For each equation, if any are known.
    pub units: Vec<UnitSystem>,
    /// Of all inputs. Without one, each is chosen by the fit.
    pub interpolation: Option<Interpolation>,
}

#[derive(Serialize)]
pub struct Identified {
    /// Each is larger than the last and has a lower loss.
    pub members: Vec<Equations>,
    pub chosen: usize,
    pub interpolation: Vec<Interpolation>,
    /// The spread of each state, and of any velocity.
    pub scales: Vec<f64>,
    /// The rows of the longest segment that was simulated from one start.
    pub horizon: usize,
}

/// What stays the same throughout a fit.
pub struct Problem {
    template: Template,
    order: usize,
    /// What each unknown's formulas read.
    inputs: Vec<Arc<Inputs>>,
    functions: Vec<Function>,
    units: Vec<UnitSystem>,
    config: Config,
    max_size: usize,
    /// The rows of the first segments.
    first_length: usize,
    /// Other starts than the measured ones, from which a sound system does not explode.
    trial_starts: Vec<f64>,
}

/// At most about `most` rows, and how many rows each is the mean of. Rows are only merged where
/// the signals barely move, or a smoother would merge them anyway.
fn reduced(paths: &Paths, (most, stretch): (usize, usize), config: &Config) -> (Paths, usize) {
    if paths.rows() <= most {
        return (paths.clone(), 1);
    }
    let half = signals(paths).map(|signal| signal.window(&config.odes).half).min().unwrap_or(1);
    let slow = (config.odes.bin_change / paths.pace()) as usize;
    let bin = (half / config.odes.bins_per_half).max(slow).clamp(1, paths.rows().div_ceil(most));
    (paths.reduced(bin, most, stretch), bin)
}

impl Dynamics {
    /// `signals` has a column for each state and then each input.
    pub fn paths(&self, times: Vec<f64>, mut signals: Vec<Vec<f64>>) -> Result<Paths> {
        let given = self.forms.len();
        require!(
            (1..=2).contains(&self.order)
                && (1..=signals.len()).contains(&given)
                && self.variables.len() == signals.len() + (self.order - 1) * given
                && self.lengths.iter().all(|&rows| rows > 1)
                && self.lengths.iter().sum::<usize>() == times.len()
                && signals.iter().all(|signal| signal.len() == times.len()),
            "the trajectories do not suit the system"
        );
        let inputs = signals.split_off(given);
        let ways = inputs
            .iter()
            .map(|own| self.interpolation.unwrap_or_else(|| Interpolation::likely(own)))
            .collect();
        Ok(Paths::new(times, (signals, inputs), &self.lengths, self.order, ways))
    }
}

impl Fit<'_> {
    pub fn differential_equations(
        &mut self,
        dynamics: &Dynamics,
        all: &Paths,
        functions: &[Function],
        config: Config,
    ) -> Result<Identified> {
        let (odes, template) = (
            &config.odes,
            Template::new(&dynamics.forms, &dynamics.variables, &dynamics.constants)?,
        );
        let (paths, bin) = reduced(all, odes.search_rows, &config);
        let (smoothed, count) = (Smoothed::all(&paths, odes), all.order * all.states.len());
        let columns = variables(&paths, &smoothed);
        let rates: Vec<f64> =
            smoothed.iter().map(|one| spread(&column(&one.jets, all.order))).collect();
        let scales: Vec<f64> = columns
            .iter()
            .enumerate()
            .map(|(at, own)| spread(paths.states.get(at).unwrap_or(own)))
            .collect();
        require!(
            scales.iter().chain(&rates).all(|size| (1e-60..1e60).contains(size)),
            "the states, inputs or their rates are too large or too small to compute with; \
             rescale them or the times"
        );
        let noise: Vec<f64> = smoothed
            .iter()
            .zip(&scales)
            .map(|(one, scale)| one.window.error / (scale * scale))
            .collect();
        let half = smoothed.iter().map(|one| one.window.half).min().unwrap_or(0);
        let first_length =
            (odes.first_length * all.order).max(half.min(paths.longest() / 8) * all.order);
        let mut scorer =
            Scorer::new(Arc::new(paths), first_length, scales[..count].to_vec(), &noise, odes);
        scorer.shape_noise(|state, row| columns[state][row]);
        let inputs = (0..template.unknowns.len()).map(|at| {
            rates::inputs(
                (&template, at),
                (&columns, vec![1.0; columns[0].len()]),
                (functions, &dynamics.units, config),
            )
        });
        let problem = Problem {
            inputs: inputs.collect::<Result<_>>()?,
            template,
            order: all.order,
            functions: functions.to_vec(),
            units: dynamics.units.clone(),
            config,
            max_size: self.options.max_size,
            first_length,
            trial_starts: scorer.trial_starts(&columns[..count]),
        };
        let is_reduced = scorer.paths.rows() < all.rows();
        let share = if is_reduced { odes.shares.1 } else { odes.shares.0 };
        let until = self.share(share, self.options.budget, 0.0);
        let effort = &mut Effort { fit: self, until, unit: odes.evaluation_nanoseconds };
        let mut selection = Selection::new(&problem, scorer);
        let rates_of_change = rates.iter().zip(&scales).map(|(rate, scale)| rate / scale);
        selection.begin(
            effort,
            &smoothed,
            &scales.iter().copied().chain(rates_of_change).collect::<Vec<_>>(),
        )?;
        let noise = noise.iter().sum::<f64>() / noise.len() as f64;
        let limit = (odes.misfit.0 * noise).min(noise + odes.misfit.1 * (1.0 - noise).max(0.1))
            + odes.exact * odes.exact;
        selection.explore(
            effort,
            &smoothed,
            limit,
            dynamics.interpolation.is_none() && bin == 1,
        )?;

        let rows = all.rows().min(odes.final_rows.0);
        effort.until = effort.fit.share(
            1.0,
            effort.fit.options.budget,
            odes.seconds.0 + odes.seconds.1 * rows as f64,
        );
        let mut merged = bin;
        if is_reduced && !effort.fit.is_interrupted {
            let (paths, last_bin) = reduced(all, odes.final_rows, &config);
            if selection.extend(effort, paths, bin.div_ceil(last_bin)) {
                merged = last_bin;
            }
        }
        let limit = limit.max(odes.setback * selection.best().misfit.unexplained) + odes.misfit.2;
        selection.lengthen(effort, limit, !is_reduced)?;
        if !effort.fit.is_interrupted {
            selection.anchor(effort, noise);
            selection.improve(effort)?;
            selection.simplify(effort)?;
        }
        selection.conclude(effort, merged)
    }
}
