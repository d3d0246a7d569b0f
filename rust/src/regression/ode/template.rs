//! Equations as far as the user has written them, and the formulas that complete them.

use std::hash::Hasher;

use serde::Deserialize;

use crate::algebra::normal_form::Sum;
use crate::error::{invalid, require};
use crate::eval::definition::Definitions;
use crate::eval::tape::{Source, Tape};
use crate::hash::Fingerprint;
use crate::regression::forms::{checked_limits, variable};
use crate::{Kind, Name, Node, Result, Tree};

/// A constant that a form names.
#[derive(Clone, Deserialize)]
pub struct Constant {
    pub name: Name,
    pub start: Option<f64>,
    pub limits: (Option<f64>, Option<f64>),
    /// At `start`.
    pub is_fixed: bool,
}

impl Constant {
    pub fn range(&self) -> (f64, f64) {
        (self.limits.0.unwrap_or(f64::NEG_INFINITY), self.limits.1.unwrap_or(f64::INFINITY))
    }

    pub fn clamped(&self, value: f64) -> f64 {
        value.clamp(self.range().0, self.range().1)
    }
}

/// A function that is searched for: a whole rate, or a part that a form leaves open.
pub struct Unknown {
    /// Of the variable that stands for its value.
    pub name: Name,
    /// The variables that it may read.
    pub arguments: Vec<usize>,
    /// The equation, if it is all of one.
    pub equation: Option<usize>,
}

impl Unknown {
    /// Whether `body` reads nothing but its arguments.
    pub fn allows(&self, body: &Sum) -> bool {
        Tape::new(body).variables().iter().all(|at| self.arguments.contains(at))
    }
}

/// Its trees and tapes read the variables, then the unknowns' values, and then the constants.
pub struct Template {
    pub trees: Vec<Tree>,
    pub tapes: Vec<Tape>,
    /// The states, any velocities, and the inputs.
    pub variables: Vec<Name>,
    pub unknowns: Vec<Unknown>,
    pub constants: Vec<Constant>,
}

impl Template {
    /// An equation without a form is one unknown function of all the variables.
    pub fn new(forms: &[Option<Tree>], variables: &[Name], constants: &[Constant]) -> Result<Self> {
        for constant in constants {
            checked_limits(constant.name, constant.limits, constant.start)?;
        }
        let (variables, constants) = (variables.to_vec(), constants.to_vec());
        let mut own = Self { trees: vec![], tapes: vec![], variables, unknowns: vec![], constants };
        for (at, form) in forms.iter().enumerate() {
            let tree = match form {
                Some(form) => own.without_calls(form)?,
                None => {
                    let (name, all) = (format!("\0\0{at}").into(), 0..own.variables.len());
                    own.unknowns.push(Unknown {
                        name,
                        arguments: all.collect(),
                        equation: Some(at),
                    });
                    Tree::new(vec![variable(name)])?
                }
            };
            own.trees.push(tree);
        }
        own.tapes = own.trees.iter().map(|tree| own.tape(tree)).collect::<Result<_>>()?;
        Ok(own)
    }

    /// With a variable in the place of each call of an unknown function.
    fn without_calls(&mut self, form: &Tree) -> Result<Tree> {
        let (mut nodes, mut rest) = (Vec::new(), form.nodes().iter());
        while let Some(&node) = rest.next() {
            let Kind::Opaque { name: called, arity } = node.kind else {
                nodes.push(node);
                continue;
            };
            let place = |node: &Node| self.variables.iter().position(|&own| variable(own) == *node);
            let arguments = rest.by_ref().take(arity.into()).map(place).collect::<Option<Vec<_>>>();
            let arguments = arguments.ok_or_else(|| {
                invalid!(
                    "each argument of the unknown function {called} must be a state or an input"
                )
            })?;
            let name = format!("\0{called}").into();
            match self.unknowns.iter().find(|known| known.name == name) {
                Some(known) => require!(
                    known.arguments == arguments,
                    "the unknown function {called} must have the same arguments in every call"
                ),
                None => self.unknowns.push(Unknown { name, arguments, equation: None }),
            }
            nodes.push(variable(name));
        }
        Tree::new(nodes)
    }

    fn tape(&self, tree: &Tree) -> Result<Tape> {
        let (mut tape, read) = Tape::of_tree(tree, &[], &Definitions::default())?;
        let inputs = tape.steps.iter_mut().flat_map(|step| &mut step.inputs).chain(&mut tape.parts);
        for input in inputs {
            if let Source::Variable(index) = &mut input.source {
                let (unknowns, constants) = (self.unknowns.iter(), self.constants.iter());
                let others = unknowns.map(|one| one.name).chain(constants.map(|one| one.name));
                let mut names = self.variables.iter().copied().chain(others);
                let place = names.position(|name| variable(name).kind == read[*index]);
                *index = place.ok_or_else(|| invalid!("{} is no state or input", read[*index]))?;
            }
        }
        Ok(tape)
    }
}

/// What completes a template, in the user's units.
#[derive(Clone, Default)]
pub struct System {
    pub constants: Vec<f64>,
    /// One for each unknown.
    pub bodies: Vec<Sum>,
}

/// Which of a body's parameters are fitted: not an offset of 0, nor an inner weight of ±1.
pub fn fitted(body: &Sum) -> impl Iterator<Item = bool> + use<> {
    let outer = body.terms.len();
    body.clone().parameters().into_iter().enumerate().map(move |(at, value)| match at {
        0 => value != 0.0,
        _ => at <= outer || value.abs() != 1.0,
    })
}

impl System {
    /// The constants, and then those of each body.
    pub fn parameters(&self) -> Vec<f64> {
        let inner = self.bodies.iter().flat_map(|body| body.clone().parameters());
        self.constants.iter().copied().chain(inner).collect()
    }

    pub fn with_parameters(&self, parameters: &[f64]) -> Self {
        let (constants, inner) = parameters.split_at(self.constants.len());
        let (mut bodies, mut inner) = (self.bodies.clone(), inner.iter());
        for body in &mut bodies {
            body.for_each_parameter(&mut |own| *own = *inner.next().expect("one for each"));
        }
        Self { constants: constants.to_vec(), bodies }
    }

    pub fn with_body(&self, unknown: usize, body: Sum) -> Self {
        let mut own = self.clone();
        own.bodies[unknown] = body;
        own
    }

    /// The places of the parameters that are fitted.
    pub fn free(&self, template: &Template) -> Vec<usize> {
        let constants = template.constants.iter().map(|one| !one.is_fixed);
        let all = constants.chain(self.bodies.iter().flat_map(fitted)).enumerate();
        all.filter_map(|(at, is_free)| is_free.then_some(at)).collect()
    }

    pub fn tapes(&self) -> Vec<Tape> {
        self.bodies.iter().map(Tape::new).collect()
    }

    /// A number that is equal for systems that differ only in their fitted parameters.
    pub fn shape(&self) -> u64 {
        let mut hash = Fingerprint::default();
        for body in &self.bodies {
            hash.write_u64(body.shape());
            hash.write_u64(fitted(body).filter(|&is_free| is_free).count() as u64);
        }
        hash.finish()
    }
}
