//! A fitted system, and the length of the description that it gives of the data.

use super::Problem;
use super::linearisation::Linearisation;
use super::proposals::terms;
use super::scorer::{Misfit, Scorer};
use super::shooting::{Minimiser, Solution, with_field};
use super::template::System;
use crate::Function::{Abs, Sign};
use crate::algebra::normal_form::{Base, Factor, Sum};
use crate::regression::prior::structure_nats;

/// What it takes to state a system.
#[derive(Clone)]
pub struct Code {
    /// Of its structure, and of any doubt about it.
    nats: f64,
    /// For each parameter, the loss that would come of setting it to 0, and to ±1, both against the
    /// loss that there is.
    parameters: Vec<(f64, f64)>,
}

impl Code {
    /// The data fix the parameters as if their variance were `inflation` times what it is.
    fn nats(&self, scorer: &Scorer, inflation: f64) -> f64 {
        let (values, count, least) =
            (scorer.values(), self.parameters.len() as f64, scorer.config.unit_nats);
        let own = |&(zero, one): &(f64, f64)| {
            (0.5 * libm::log1p(values * zero / inflation))
                .min(least + 0.5 * values * one / inflation)
                .max(least)
        };
        // As in the corrected AIC.
        let small_sample = 1.0 + count / (values - count).max(1.0);
        small_sample * (self.nats + self.parameters.iter().map(own).sum::<f64>())
    }
}

#[derive(Clone)]
pub struct Candidate {
    pub system: System,
    pub starts: Vec<f64>,
    pub misfit: Misfit,
    pub code: Code,
    /// The most that a change of a start grows by.
    pub growth: f64,
}

impl Candidate {
    /// In nats. Lower is better.
    pub fn score(&self, scorer: &Scorer) -> f64 {
        let inflation = scorer.fine_variance() / (self.misfit.unexplained + scorer.floor());
        (scorer.nats(&self.misfit) + self.code.nats(scorer, inflation.max(1.0))).min(f64::MAX)
    }

    pub fn is_exact(&self, scorer: &Scorer) -> bool {
        self.misfit.unexplained.sqrt() <= scorer.config.exact
    }
}

impl Problem {
    /// Of a body's structure.
    pub fn nats(&self, unknown: usize, body: &Sum) -> f64 {
        let inputs = &self.inputs[unknown];
        structure_nats(body, false, inputs.varying.len(), &self.config.prior)
            + inputs.further_nats(body)
            + self.further_nats(body)
            + if body.offset == 0.0 { 0.0 } else { inputs.offset_nats() }
    }

    pub fn is_velocity(&self, variable: usize) -> bool {
        (self.template.tapes.len()..self.order * self.template.tapes.len()).contains(&variable)
    }

    /// Beyond a table's prices: rates seldom divide, are read term by term, and often have friction.
    fn further_nats(&self, body: &Sum) -> f64 {
        let config = &self.config.odes;
        let is_velocity = |sum: &Sum| match sum.as_product().map(|term| &term.factors[..]) {
            Some(&[Factor { base: Base::Variable(at), power: 1, .. }]) => self.is_velocity(at),
            _ => false,
        };
        let own = |Factor { base, power, .. }: &Factor| {
            let own = match base {
                _ if base.exponent().unwrap_or(1.0) * f64::from(*power) < 0.0 => config.pole_nats,
                Base::Group(_) => config.bracket_nats,
                Base::Call(Sign | Abs, inner) if is_velocity(&inner[0]) => {
                    config.friction_nats - self.config.prior.kink
                }
                _ => 0.0,
            };
            own + base.sums().iter().map(|sum| self.further_nats(sum)).sum::<f64>()
        };
        body.terms.iter().flat_map(|term| &term.factors).map(own).sum()
    }

    /// Of all bodies. A term that an earlier one has too, as a flow between states does, is cheap.
    fn system_nats(&self, system: &System) -> f64 {
        let (mut nats, mut seen) = (0.0, Vec::new());
        for (unknown, body) in system.bodies.iter().enumerate() {
            nats += self.nats(unknown, body);
            for term in terms(body).filter(|term| seen.contains(&term.shape())) {
                nats -= (self.nats(unknown, &term) - self.config.odes.shared_nats).max(0.0);
            }
            seen.extend(terms(body).map(|term| term.shape()));
        }
        nats
    }

    pub fn size(&self, body: &Sum) -> usize {
        self.inputs[0].algebra.nodes(body).len()
    }

    pub fn minimiser<'a>(
        &'a self,
        system: &'a System,
        free: &'a [usize],
        steps: usize,
    ) -> Minimiser<'a> {
        Minimiser {
            template: &self.template,
            system,
            free,
            optimiser: &self.config.optimiser,
            steps,
        }
    }

    fn code(
        &self,
        scorer: &Scorer,
        Solution { system, loss, normal, .. }: &Solution,
        free: &[usize],
    ) -> Code {
        let (values, loss) = (system.parameters(), loss + scorer.least_loss());
        let inverse = normal.inverse_hessian(&|_| true);
        let (mut remaining, share) = (inverse.clone(), self.config.odes.joint_share);
        let own = |((place, &at), information): ((usize, &usize), f64)| {
            let (value, change) = (values[at], values[at].abs() - 1.0);
            let near = inverse.as_ref().filter(|_| change.abs() < self.config.odes.unit_distance);
            let one = near.map_or(f64::INFINITY, |inverse| inverse.cost(place, change, 0..0));
            // With the later parameters following, these costs multiply to the determinant.
            let alone = value * value * information;
            let jointly = remaining.as_mut().map_or(alone, |inverse| {
                let cost = inverse.cost(place, value, 0..0);
                inverse.hold(place);
                cost.min(alone)
            });
            (libm::pow(alone, 1.0 - share) * libm::pow(jointly, share) / loss, one / loss)
        };
        let parameters = free.iter().enumerate().zip(normal.information(false)).map(own).collect();
        Code { nats: self.system_nats(system), parameters }
    }

    /// Fitted along `reference`, with the score that this predicts for its simulation.
    pub fn predicted(
        &self,
        reference: &Linearisation,
        system: &System,
        steps: usize,
        nanoseconds: &mut usize,
    ) -> Option<(f64, Solution)> {
        let (free, scorer) = (system.free(&self.template), reference.scorer);
        let solution = self.minimiser(system, &free, steps).along(reference, nanoseconds)?;
        let nats =
            0.5 * scorer.values() * libm::log(solution.loss + reference.least_credible_loss());
        let score = nats + self.code(scorer, &solution, &free).nats(scorer, 1.0);
        score.is_finite().then_some((score, solution))
    }

    /// Fitted by simulation.
    pub fn candidate(
        &self,
        scorer: &Scorer,
        (system, starts): (&System, &[f64]),
        steps: usize,
        nanoseconds: &mut usize,
    ) -> Option<Candidate> {
        let free = system.free(&self.template);
        let (solution, path, growth) =
            self.minimiser(system, &free, steps).shoot(scorer, starts, nanoseconds)?;
        let (mut code, Solution { system, starts, .. }) =
            (self.code(scorer, &solution, &free), solution);
        let failures = with_field(&self.template, &system, |field| {
            scorer.failures(field, &self.trial_starts, nanoseconds)
        });
        code.nats += self.config.odes.failure_nats * failures;
        Some(Candidate { system, starts, misfit: scorer.misfit(&path), code, growth })
    }

    /// Along a candidate's simulation.
    pub fn linearisation<'a>(
        &self,
        scorer: &'a Scorer,
        own: &Candidate,
        nanoseconds: &mut usize,
    ) -> Option<Linearisation<'a>> {
        with_field(&self.template, &own.system, |field| {
            Some(Linearisation::of_simulation(
                scorer,
                field,
                scorer.simulate(field, &own.starts, nanoseconds)?,
            ))
        })
    }
}
