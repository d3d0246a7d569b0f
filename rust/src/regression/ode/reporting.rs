//! A fitted system as the user gets it: rounded trees, and constants with standard errors.

use serde::Serialize;

use super::Problem;
use super::candidate::Candidate;
use super::field::Field;
use super::linearisation::{Linearisation, Products};
use super::scorer::Scorer;
use super::shooting::with_field;
use super::template::{Constant, System, Template};
use crate::eval::tape::Tape;
use crate::optimize::{NormalEquations, Objective, Stopping};
use crate::regression::finishing::{rounded, write};
use crate::regression::forms::{self, unused_names, variable};
use crate::regression::named_constants::{constant_places, with_names};
use crate::{Name, Node, Result, Tree};

/// A constant is not determined if the others inflate its variance by this much.
const MOST_INFLATION: f64 = 1e11;

#[derive(Serialize)]
pub struct Estimate {
    pub name: Name,
    pub value: f64,
    /// There is none if the data do not determine it.
    pub standard_error: Option<f64>,
    pub unit: Option<String>,
}

/// One member of the front.
#[derive(Serialize)]
pub struct Equations {
    pub trees: Vec<Tree>,
    /// The mean share of a state's variance that its simulation leaves.
    pub loss: f64,
    /// The trees with a name in each constant's place.
    pub forms: Vec<Tree>,
    pub constants: Vec<Estimate>,
    pub degrees_of_freedom: f64,
}

impl Equations {
    pub fn size(&self) -> usize {
        self.trees.iter().map(Tree::size).sum()
    }
}

/// The loss along a simulation, as a function of one body.
struct Body<'a> {
    reference: &'a Linearisation<'a>,
    field: Field<'a>,
    unknown: usize,
}

impl Body<'_> {
    fn products(&self, tape: &Tape, own: &[f64], has_slopes: bool) -> Products {
        let (range, mut bodies) = (self.field.range(self.unknown), self.field.bodies.to_vec());
        bodies[self.unknown] = tape;
        let all = self.field.parameters;
        let parameters = &[&all[..range.start], own, &all[range.end..]].concat();
        let free: Vec<usize> =
            (range.start..).take(if has_slopes { own.len() } else { 0 }).collect();
        self.reference.products_of(Field { bodies: &bodies, parameters, ..self.field }, &free)
    }
}

impl Objective for Body<'_> {
    fn loss(&mut self, tape: &Tape, parameters: &[f64]) -> f64 {
        self.products(tape, parameters, false).loss()
    }

    fn linearize(&mut self, tape: &Tape, parameters: &[f64]) -> Option<NormalEquations> {
        self.products(tape, parameters, true).normal()
    }
}

/// With `replacement(name)` in the place of each variable that has one.
fn substituted(tree: &Tree, replacement: impl Fn(Name) -> Option<Vec<Node>>) -> Result<Tree> {
    Tree::new(forms::substituted(tree.nodes(), replacement))
}

impl Problem {
    /// With simple constants in its bodies, as far as the simulation does not suffer.
    /// It may use a share `leeway` of what the standard errors allow.
    fn rounded(&self, scorer: &Scorer, own: &Candidate, leeway: f64) -> Option<Candidate> {
        let (reference, mut system) =
            (self.linearisation(scorer, own, &mut 0)?, own.system.clone());
        let share = leeway * self.config.finishing.rounding_errors.powi(2) / scorer.values();
        for (unknown, inputs) in self.inputs.iter().enumerate() {
            system.bodies[unknown] = with_field(&self.template, &system, |field| {
                let loss = reference.products_of(field, &[]).loss();
                let limit =
                    |count: usize| loss * (1.0 + count as f64 * share) + 0.01 * scorer.least_loss();
                let (stopping, body) = (
                    Stopping::new(&self.config.optimiser, 2, 1e-4, 0.0),
                    system.bodies[unknown].clone(),
                );
                rounded(
                    &inputs.algebra,
                    &mut Body { reference: &reference, field, unknown },
                    body,
                    stopping,
                    &limit,
                )
            });
        }
        let (solution, path, _) = self.minimiser(&system, &[], self.config.odes.steps.1).shoot(
            scorer,
            &own.starts,
            &mut 0,
        )?;
        let rounded = Candidate {
            system,
            starts: solution.starts,
            misfit: scorer.misfit(&path),
            ..own.clone()
        };
        let is_as_good =
            rounded.score(scorer) <= own.score(scorer) + self.config.odes.rounding_nats;
        (is_as_good || rounded.is_exact(scorer)).then_some(rounded)
    }

    /// `None` if it cannot be written.
    pub fn report(
        &self,
        scorer: &Scorer,
        own: &Candidate,
        rounds: bool,
    ) -> Result<Option<Equations>> {
        let (template, mut scorer) = (&self.template, scorer.clone());
        scorer.weigh(&own.misfit.errors);
        let own = &self
            .config
            .odes
            .rounding_shares
            .into_iter()
            .filter(|_| rounds)
            .find_map(|leeway| self.rounded(&scorer, own, leeway))
            .unwrap_or_else(|| own.clone());
        let (mut constants, mut values) =
            (template.constants.clone(), own.system.constants.clone());
        let taken: Vec<Name> = template
            .variables
            .iter()
            .copied()
            .chain(constants.iter().map(|one| one.name))
            .collect();
        let mut names = unused_names(&taken);
        let mut bodies = Vec::new();
        for (body, inputs) in own.system.bodies.iter().zip(&self.inputs) {
            let Some(tree) =
                write(&inputs.algebra, body.clone()).map(|tree| inputs.consistent(tree))
            else {
                return Ok(None);
            };
            let (form, named) = with_names(&tree, &constant_places(&tree), &taken)?;
            let first = constants.len();
            for ((_, value), name) in named.iter().zip(&mut names) {
                constants.push(Constant {
                    name,
                    start: None,
                    limits: (None, None),
                    is_fixed: false,
                });
                values.push(*value);
            }
            let place = |name: Name| named.iter().position(|one| one.0 == name.as_str());
            bodies.push([
                substituted(&form, |name| {
                    Some(vec![variable(constants[first + place(name)?].name)])
                })?,
                tree,
            ]);
        }
        let filled = |kind: usize| {
            let body = |name| {
                Some(
                    bodies[template.unknowns.iter().position(|one| one.name == name)?][kind]
                        .nodes()
                        .to_vec(),
                )
            };
            template.trees.iter().map(|tree| substituted(tree, body)).collect::<Result<Vec<_>>>()
        };
        let value = |name| {
            Some(vec![Node::constant(values[constants.iter().position(|one| one.name == name)?])])
        };
        let valued = |trees: &[Tree]| {
            trees.iter().map(|tree| substituted(tree, value)).collect::<Result<Vec<_>>>()
        };
        let (forms, trees) = (filled(0)?, valued(&filled(1)?)?);
        let whole = Template::new(
            &forms.iter().cloned().map(Some).collect::<Vec<_>>(),
            &template.variables,
            &constants,
        )?;
        let system = System { constants: values.clone(), bodies: Vec::new() };
        let (errors, degrees_of_freedom) = standard_errors(&scorer, (&whole, &system), own);
        let mut units = Vec::new();
        for ((system, form), tree) in self.units.iter().zip(&forms).zip(valued(&forms)?) {
            let named = form.nodes().iter().enumerate().filter_map(|(place, node)| {
                constants
                    .iter()
                    .find(|one| variable(one.name).kind == node.kind)
                    .map(|one| (place, one.name))
            });
            units.extend(
                system.of_named(&tree, &named.collect::<Vec<_>>(), true).unwrap_or_default(),
            );
        }
        let estimate = |((constant, &value), standard_error): ((&Constant, &f64), _)| {
            let unit =
                units.iter().find(|one| one.0 == constant.name.as_str()).map(|one| one.1.clone());
            Estimate { name: constant.name, value, standard_error, unit }
        };
        let constants = constants.iter().zip(&values).zip(errors).map(estimate).collect();
        Ok(Some(Equations {
            trees,
            loss: own.misfit.unexplained,
            forms,
            constants,
            degrees_of_freedom,
        }))
    }
}

/// From the sensitivities of the simulation, with the starts free too, and widened where the
/// residuals are correlated. Also returns the degrees of freedom.
fn standard_errors(
    scorer: &Scorer,
    (template, system): (&Template, &System),
    own: &Candidate,
) -> (Vec<Option<f64>>, f64) {
    let (free, values) =
        (system.free(template), scorer.spare_rows() * scorer.paths.states.len() as f64);
    let freedom = (values / own.misfit.correlation - free.len() as f64).max(1.0);
    let mut errors: Vec<_> =
        template.constants.iter().map(|one| one.is_fixed.then_some(0.0)).collect();
    let products = with_field(template, system, |field| {
        let path = scorer.simulate(field, &own.starts, &mut 0)?;
        Some(Linearisation::of_simulation(scorer, field, path).products_of(field, &free))
    });
    if let Some(products) = products
        && let Some(inverse) =
            products.normal().and_then(|normal| normal.inverse_hessian(&|_| true))
    {
        for (place, &at) in free.iter().enumerate() {
            let variance = 1.0 / inverse.cost(place, 1.0, 0..0);
            let is_determined =
                (0.5..MOST_INFLATION).contains(&(variance * products.matrix[(place, place)]));
            errors[at] = is_determined.then(|| (variance * products.loss() / freedom).sqrt());
        }
    }
    (errors, freedom)
}
