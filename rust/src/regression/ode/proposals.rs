//! Systems that are worth a fit: sparse sums of terms, small changes, and guesses at a form.

use std::sync::Arc;

use super::Problem;
use super::effort::Effort;
use super::field::{Evaluation, Forcing, times};
use super::linearisation::Linearisation;
use super::shooting::with_field;
use super::subsets::{Column, Regression, Subset};
use super::template::{System, Unknown, fitted};
use crate::Function::{Abs, Cos, Sign, Sin, Sqrt};
use crate::Rng;
use crate::algebra::normal_form::{Base, Sum};
use crate::eval::tape::Tape;
use crate::regression::Inputs;

/// Each of a body's terms with a weight of 1.
pub fn terms(body: &Sum) -> impl Iterator<Item = Sum> + use<> {
    let parts = body.clone().parts().filter(|part| !part.terms.is_empty());
    parts.map(|part| part.rescaled(|_| 1.0))
}

impl Problem {
    /// A constant, low powers and their products, and the calls that mechanics is written with.
    fn library(&self, unknown: usize) -> Vec<Sum> {
        let (inputs, algebra) = (&self.inputs[unknown], &self.inputs[unknown].algebra);
        let variable = |at: usize| Sum::from(Base::Variable(at));
        let mut library = vec![Sum::from(1.0)];
        // Each monomial, with its last variable.
        let mut latest = vec![(Sum::from(1.0), 0)];
        for _ in 0..self.config.odes.degree {
            let raised = latest.iter().flat_map(|(product, last)| {
                let later = inputs.varying.iter().filter(move |&at| at >= last);
                later.map(move |&at| (algebra.multiply(product.clone(), variable(at)), at))
            });
            latest = raised.take(self.config.odes.most_terms).collect();
            library.extend(latest.iter().map(|one| one.0.clone()));
        }

        for &at in &inputs.varying {
            let call = |function| algebra.allowed_call(function, variable(at));
            let range = inputs.columns[at].range;
            if range.width() > 1.0 {
                library.extend([Sin, Cos].into_iter().filter_map(call));
            }
            library.extend(call(Sqrt).filter(|_| range.low >= 0.0));
            if self.is_velocity(at) && range.contains(0.0) {
                library.extend([Sign, Abs].into_iter().filter_map(call));
                library.extend(call(Abs).map(|size| algebra.multiply(size, variable(at))));
            }
        }
        library
    }

    /// Sums of terms from the library, from `system` and from `found`, chosen for all unknowns at
    /// once by the residuals that `reference` predicts. The best of each length is among them.
    pub fn sparse(
        &self,
        reference: &Linearisation,
        system: &System,
        found: &[Vec<Sum>],
        effort: &mut Effort,
    ) -> Vec<System> {
        let (config, scorer, unknowns) = (&self.config.odes, reference.scorer, system.bodies.len());
        let values = scorer.paths.rows() * scorer.paths.states.len();
        let most = (config.most_products / values).isqrt().min(config.most_terms) / unknowns.max(1);
        let (mut columns, mut parts, mut own) = (Vec::new(), Vec::new(), Vec::new());
        let products = with_field(&self.template, system, |field| {
            let mut evaluation = Evaluation::new(field, &reference.variables);
            let mut change = reference.change(&evaluation);
            let constants =
                system.free(&self.template).into_iter().filter(|&at| at < system.constants.len());
            let mut forcings: Vec<Forcing> = evaluation.forcings(&constants.collect::<Vec<_>>());
            columns.resize(forcings.len(), Column { owner: None, nats: 0.0, nodes: 0 });
            parts.resize(forcings.len(), Sum::default());
            own.extend(0..forcings.len());
            for (unknown, body) in system.bodies.iter().enumerate() {
                let slopes = evaluation.slopes(unknown);
                for (equation, values) in times(&slopes, evaluation.body(unknown)) {
                    change[equation].1.iter_mut().zip(values).for_each(|(sum, own)| *sum -= own);
                }
                let (present, mut library) =
                    (terms(body).collect::<Vec<_>>(), self.library(unknown));
                library.sort_by(|a, b| self.nats(unknown, a).total_cmp(&self.nats(unknown, b)));
                library.truncate(most.max(1 + self.inputs[unknown].varying.len()));
                let (first, found) = (parts.len(), found[unknown].iter().take(most / 2));
                let is_allowed = |term: &Sum| self.template.unknowns[unknown].allows(term);
                // What leaves one state often enters another.
                let others: Vec<Sum> =
                    system.bodies.iter().flat_map(terms).filter(is_allowed).collect();
                for term in library.iter().chain(&present).chain(&others).chain(found) {
                    let values = evaluation.values(&Tape::new(term), &term.clone().parameters());
                    if parts[first..].contains(term) || !values.iter().all(|own| own.abs() < 1e100)
                    {
                        continue;
                    }
                    let is_present = if term.terms.is_empty() {
                        body.offset != 0.0
                    } else {
                        present.contains(term)
                    };
                    own.extend(is_present.then_some(parts.len()));
                    let parameters = fitted(term).filter(|&is_free| is_free).count() as f64;
                    let nats = self.nats(unknown, term) + config.parameter_nats * parameters;
                    let nodes = 1 + self.size(&term.clone().times(2.0));
                    columns.push(Column { owner: Some(unknown), nats, nodes });
                    forcings.push(times(&slopes, &values));
                    parts.push(term.clone());
                }
            }
            reference.products(&forcings, &change)
        });
        let floor = reference.least_credible_loss();
        let regression = Regression {
            products: &products.matrix,
            columns: &columns,
            values: scorer.values(),
            floor,
            max_size: self.max_size + 1,
        };
        let up_to = |degree: i32| -> Vec<usize> {
            let is_low = |part: &Sum| {
                let mut factors = part.terms.iter().flat_map(|term| &term.factors);
                factors.clone().map(|factor| factor.power).sum::<i32>() <= degree
                    && factors
                        .all(|factor| factor.power > 0 && matches!(factor.base, Base::Variable(_)))
            };
            (0..parts.len())
                .filter(|&at| columns[at].owner.is_none() || is_low(&parts[at]))
                .collect()
        };
        // Adding one term at a time misses those that only pay together, so some searches drop them.
        let starts = [own, up_to(-1), up_to(1), up_to(2)];
        let (mut subsets, mut nanoseconds) = (Vec::<Subset>::new(), products.nanoseconds);
        let has_time = || effort.fit.has_time(effort.until);
        for (start, &price) in
            starts.iter().flat_map(|start| config.prices.iter().map(move |price| (start, price)))
        {
            if start.len() <= config.most_started {
                let visits = start.len() + config.visits * unknowns;
                subsets.extend(regression.search(start, price, visits, has_time));
                nanoseconds += visits * columns.len() * (start.len() / 2 + 3 * unknowns) * 15;
            }
        }
        effort.charged(|spent| *spent = nanoseconds);
        subsets.sort_by(|a, b| a.nats.total_cmp(&b.nats).then(a.columns.cmp(&b.columns)));
        subsets.dedup_by(|a, b| a.columns == b.columns);
        let mut shortest = usize::MAX;
        let kept = subsets.iter().enumerate().filter(|(rank, subset)| {
            let is_shortest = subset.columns.len() < shortest;
            shortest = shortest.min(subset.columns.len());
            is_shortest || *rank < config.subsets
        });
        let whole = |(_, subset): (usize, &Subset)| {
            let mut bodies = vec![Sum::default(); unknowns];
            for (&at, &weight) in subset.columns.iter().zip(&subset.weights) {
                if let Some(owner) = columns[at].owner {
                    bodies[owner] =
                        std::mem::take(&mut bodies[owner]).plus(parts[at].clone().times(weight));
                }
            }
            System { bodies, constants: system.constants.clone() }
        };
        kept.map(whole).collect()
    }

    /// With one part less, or with one inner constant made plain or set free.
    pub fn neighbours(&self, system: &System) -> Vec<System> {
        let mut systems = Vec::new();
        for (unknown, body) in system.bodies.iter().enumerate() {
            let (parameters, mut bodies) = (body.clone().parameters(), Vec::new());
            for (at, &value) in parameters.iter().enumerate().filter(|own| *own.1 != 0.0) {
                let plain = if value.abs() == 1.0 { 1.01 * value } else { value.signum() };
                let is_near = at > body.terms.len() && (0.5..2.0).contains(&value.abs());
                for new in [0.0].into_iter().chain(is_near.then_some(plain)) {
                    let (mut changed, mut own) = (body.clone(), parameters.clone());
                    own[at] = new;
                    changed.set_parameters(&own);
                    bodies.push(changed);
                }
            }
            bodies.extend((0..).map_while(|rank| {
                let mut changed = body.clone();
                changed.snap_exponents(|at| at == rank).then_some(changed)
            }));
            let algebra = &self.inputs[unknown].algebra;
            systems.extend(
                bodies.into_iter().map(|body| system.with_body(unknown, algebra.tidy(body))),
            );
        }
        systems
    }

    /// A form's constants at their starting values, and then at random sizes like the data's.
    /// `scales` are such sizes.
    pub fn guesses(&self, scales: &[f64], rng: &mut Rng) -> Vec<System> {
        let (constants, (fixed, each)) = (&self.template.constants, self.config.odes.guesses);
        let body = |(unknown, inputs): (&Unknown, &Arc<Inputs>)| {
            let slope = |&at: &usize| {
                Sum::from(Base::Variable(at)).times(0.1 / inputs.columns[at].range.magnitude().high)
            };
            if unknown.equation.is_some() {
                Sum::default()
            } else {
                inputs.varying.iter().map(slope).fold(0.5.into(), Sum::plus)
            }
        };
        let bodies: Vec<Sum> = self.template.unknowns.iter().zip(&self.inputs).map(body).collect();
        let free = constants.iter().filter(|one| !one.is_fixed).count();
        let guess = |index: usize| {
            let values = constants.iter().map(|constant| {
                let mut drawn = libm::pow(10.0, rng.within(1.0))
                    * if rng.chance(self.config.odes.positive_guess) { 1.0 } else { -1.0 };
                for _ in 0..rng.below(3) {
                    drawn *= libm::pow(rng.choose(scales), rng.choose(&[-1.0, 1.0]));
                }
                let start = constant.start.filter(|_| constant.is_fixed || index.is_multiple_of(2));
                constant.clamped(start.unwrap_or(if index == 0 { 1.0 } else { drawn }))
            });
            System { constants: values.collect(), bodies: bodies.clone() }
        };
        (0..if free == 0 { 1 } else { fixed + each * free }).map(guess).collect()
    }
}
