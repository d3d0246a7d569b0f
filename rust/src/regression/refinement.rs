//! Fits one formula's parameters, and prunes the parts that do not earn their place.

use super::criterion::Criterion;
use super::dataset::Dataset;
use crate::algebra::normal_form::Sum;
use crate::eval::tape::Tape;
use crate::optimize::{Minimum, Objective, Stopping, levenberg_marquardt, prune};

/// A fitted formula, in scaled units.
#[derive(Clone)]
pub struct Candidate {
    pub formula: Sum,
    pub size: usize,
    pub loss: f64,
    /// By the [`Criterion`]; lower is better.
    pub score: f64,
}

#[derive(Clone, Copy)]
pub struct Refiner<'a> {
    pub data: &'a Dataset,
    pub criterion: Criterion<'a>,
    pub max_size: usize,
    pub stopping: Stopping<'a>,
}

impl Refiner<'_> {
    /// The best of the formula and its prunings that is within the limits. `threshold(size)` is the
    /// loss that a formula must promise to be worth more than a first look.
    pub fn refine(
        &self,
        objective: &mut dyn Objective,
        mut formula: Sum,
        is_warm: bool,
        threshold: &dyn Fn(usize) -> f64,
    ) -> Option<Candidate> {
        let mut best: Option<Candidate> = None;
        for _ in 0..self.data.config.optimiser.pruning_rounds {
            let (tape, mut parameters) = (Tape::new(&formula), formula.parameters());
            let loss = objective.solve(&tape, &mut parameters, is_warm);
            if !loss.is_finite() {
                break;
            }
            formula.set_parameters(&parameters);
            let (mut size, solved) = (self.data.size(&formula), loss);
            let stopping = Stopping { threshold: threshold(size), ..self.stopping };
            let minimum = levenberg_marquardt(objective, &tape, &mut parameters, loss, stopping);
            let Minimum { loss, normal: Some(normal), gave_up } = minimum else { break };
            // New inner parameters may move a pivot, and with it the places of the parameters.
            let (criterion, mut laid_out) = (&self.criterion, None);
            if loss < solved {
                laid_out = (!gave_up).then(|| formula.clone());
                formula.set_parameters(&parameters);
                size = self.data.size(&formula);
            }
            let structure = criterion.structure_nats(&formula, true);
            let nats = structure
                + criterion.parameter_nats(&parameters, formula.terms.len(), &normal, loss, true);
            if size <= self.max_size && parameters.len() <= criterion.most_parameters {
                let score = criterion.length(&formula, parameters.len(), loss, nats);
                if best.as_ref().is_some_and(|best| best.score <= score) {
                    break;
                }
                if gave_up {
                    return Some(Candidate { formula, size, loss, score });
                }
                best = Some(Candidate { formula: formula.clone(), size, loss, score });
            }
            if !gave_up && formula.drop_dwarfed(self.data.config.optimiser.dwarfing) {
                formula = self.data.algebra.tidy(formula);
                continue;
            }
            let excess = size
                .saturating_sub(self.max_size)
                .max(2 * parameters.len().saturating_sub(self.criterion.most_parameters));
            // A node is taken to cost its share of the structure, and of a weak parameter.
            let per_node = (structure
                + self.data.config.criterion.weak_parameter * (parameters.len() - 1) as f64)
                / (size - 1).max(1) as f64;
            if gave_up
                || !prune(
                    &tape,
                    &normal,
                    &mut parameters,
                    criterion.allowance(loss, per_node),
                    excess,
                )
            {
                break;
            }

            formula = laid_out.unwrap_or(formula);
            formula.set_parameters(&parameters);
            formula = self.data.algebra.tidy(formula);
        }
        best
    }
}
