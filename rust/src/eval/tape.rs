//! A formula as a list of steps that can be run forwards for values and backwards for derivatives.

use std::ops::Range;
use std::sync::Arc;

use super::definition::{Definition, Definitions};
use crate::error::require;
use crate::{Function, Kind, Result, Tree};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Source {
    Ones,
    Variable(usize),
    Step(usize),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scale {
    Fixed(f64),
    /// An index into the parameters.
    Parameter(usize),
}

/// An argument: its source times its scale.
#[derive(Clone, Copy, Debug)]
pub struct Input {
    pub source: Source,
    pub scale: Scale,
}

impl Input {
    pub const ONE: Self = Self { source: Source::Ones, scale: Scale::Fixed(1.0) };

    pub fn scale(&self, parameters: &[f64]) -> f64 {
        match self.scale {
            Scale::Fixed(scale) => scale,
            Scale::Parameter(index) => parameters[index],
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operation {
    BuiltIn(Function),
    /// An index into the tape's own functions.
    Own {
        index: u32,
        arity: u8,
    },
}

impl Operation {
    #[inline(always)]
    pub fn arity(self) -> usize {
        match self {
            Self::BuiltIn(function) => function.arity(),
            Self::Own { arity, .. } => arity.into(),
        }
    }
}

/// Each step's result is used once, by a later step or as a part.
#[derive(Clone, Copy, Debug)]
pub struct Step {
    pub function: Operation,
    pub inputs: [Input; 3],
}

#[derive(Default)]
pub struct Tape {
    pub steps: Vec<Step>,
    /// The formula is the sum of these, whose scales are its first parameters: its offset and its
    /// terms.
    pub parts: Vec<Input>,
    /// One for each parameter.
    pub scopes: Vec<Scope>,
    /// The user's functions that it calls.
    pub own: Vec<Arc<Definition>>,
}

/// What goes when a parameter is set to 0.
#[derive(Clone)]
pub struct Scope {
    /// The parameters inside the term that it weighs.
    pub parameters: Range<usize>,
    /// About how many nodes.
    pub nodes: usize,
}

impl Tape {
    /// The steps of a tree as it is written, and the variables that they read. Its parameters are
    /// the numbers of the nodes at `places`.
    pub fn of_tree(tree: &Tree, places: &[usize], own: &Definitions) -> Result<(Self, Vec<Kind>)> {
        let is_unknown = |kind| matches!(kind, Kind::Opaque { .. }) && own.get(kind).is_none();
        require!(
            !tree.nodes().iter().any(|node| is_unknown(node.kind)),
            "only built-in functions can be simulated"
        );
        let (mut tape, mut variables) = (Self::default(), Vec::new());
        let mut place = tree.size();
        let root = tree.fold(|node, inputs: &[Input]| {
            place -= 1;
            let source = match node.kind {
                Kind::Function(function) => return tape.step(function, inputs),
                Kind::Opaque { .. } => {
                    return tape.own_step(own.get(node.kind).expect("it was checked"), inputs);
                }
                Kind::Constant => Source::Ones,
                variable => Source::Variable(
                    variables.iter().position(|&known| known == variable).unwrap_or_else(|| {
                        variables.push(variable);
                        variables.len() - 1
                    }),
                ),
            };
            let index = places.iter().position(|&listed| listed == place);
            Input { source, scale: index.map_or(Scale::Fixed(node.number), Scale::Parameter) }
        });
        // Adding −0 changes no bit.
        tape.parts = vec![Input { scale: Scale::Fixed(-0.0), ..Input::ONE }, root];
        Ok((tape, variables))
    }

    pub fn inputs(&self) -> impl Iterator<Item = &Input> {
        self.steps.iter().flat_map(|step| &step.inputs).chain(&self.parts)
    }

    /// The variables that it reads, in order.
    pub fn variables(&self) -> Vec<usize> {
        let mut variables: Vec<usize> = self
            .inputs()
            .filter_map(
                |input| if let Source::Variable(index) = input.source { Some(index) } else { None },
            )
            .collect();
        variables.sort_unstable();
        variables.dedup();
        variables
    }

    #[inline(always)]
    pub(crate) fn step(&mut self, function: Function, given: &[Input]) -> Input {
        self.push(Operation::BuiltIn(function), given)
    }

    pub(crate) fn own_step(&mut self, function: &Arc<Definition>, given: &[Input]) -> Input {
        let (index, arity) = (self.own.len() as u32, function.arity as u8);
        self.own.push(function.clone());
        self.push(Operation::Own { index, arity }, given)
    }

    #[inline(always)]
    fn push(&mut self, function: Operation, given: &[Input]) -> Input {
        let input = |index: usize| given.get(index).copied().unwrap_or(Input::ONE);
        self.steps.push(Step { function, inputs: [input(0), input(1), input(2)] });
        Input { source: Source::Step(self.steps.len() - 1), ..Input::ONE }
    }
}
