//! The rates of a system: at one point for the integrator, and at many with their slopes.

use std::borrow::Cow;
use std::ops::Range;

use super::template::Template;
use crate::Function;
use crate::eval::derivatives::{ReverseMode, add_scaled, is_parameter};
use crate::eval::tape::{Input, Operation, Scale, Source, Tape};
use crate::eval::{Operand, value_at};
use crate::vector::vectorized;

/// A template with a tape for each unknown, and the parameters of a whole system.
#[derive(Clone, Copy)]
pub struct Field<'a> {
    pub template: &'a Template,
    pub bodies: &'a [&'a Tape],
    pub parameters: &'a [f64],
}

impl Field<'_> {
    /// The places of a body's parameters.
    pub fn range(&self, unknown: usize) -> Range<usize> {
        let before: usize = self.bodies[..unknown].iter().map(|tape| tape.scopes.len()).sum();
        let start = self.template.constants.len() + before;
        start..start + self.bodies[unknown].scopes.len()
    }

    /// Whether a rate can change at once, as dry friction does.
    pub fn has_jumps(&self) -> bool {
        let steps =
            self.bodies.iter().copied().chain(&self.template.tapes).flat_map(|tape| &tape.steps);
        steps.into_iter().any(|step| match step.function {
            Operation::BuiltIn(own) => {
                own.is_predicate() || matches!(own, Function::Sign | Function::If)
            }
            Operation::Own { .. } => false,
        })
    }
}

/// A register, and what it is multiplied by.
type Argument = (usize, f64);

/// A field for one point at a time.
pub struct Program {
    /// The variables, the number 1, and each step's result.
    registers: Vec<f64>,
    first_step: usize,
    steps: Vec<(Function, [Argument; 3])>,
    rates: Vec<Argument>,
}

impl Program {
    pub fn new(field: Field) -> Self {
        let one = field.template.variables.len();
        let mut own = Self { registers: vec![], first_step: one + 1, steps: vec![], rates: vec![] };
        let mut known: Vec<Argument> = (0..one).map(|register| (register, 1.0)).collect();
        for (unknown, tape) in field.bodies.iter().enumerate() {
            let value = own.append(tape, &field.parameters[field.range(unknown)], &known);
            known.push(value);
        }
        known.extend(
            field.parameters[..field.template.constants.len()].iter().map(|&own| (one, own)),
        );
        own.rates = field.template.tapes.iter().map(|tape| own.append(tape, &[], &known)).collect();
        own.registers = vec![1.0; own.first_step + own.steps.len()];
        own
    }

    fn append(&mut self, tape: &Tape, parameters: &[f64], known: &[Argument]) -> Argument {
        let (one, first) = (self.first_step - 1, self.first_step + self.steps.len());
        let argument = |input: &Input| {
            let (register, scale) = match input.source {
                Source::Ones => (one, 1.0),
                Source::Variable(index) => known[index],
                Source::Step(index) => (first + index, 1.0),
            };
            (register, scale * input.scale(parameters))
        };
        for step in &tape.steps {
            let Operation::BuiltIn(function) = step.function else {
                unreachable!("a system has only built-in functions")
            };
            self.steps.push((function, step.inputs.each_ref().map(argument)));
        }
        let parts = tape.parts.iter().map(argument).filter(|part| part.1 != 0.0);
        let total = parts.reduce(|sum, part| {
            self.steps.push((Function::Add, [sum, part, part]));
            (self.first_step + self.steps.len() - 1, 1.0)
        });
        total.unwrap_or((one, 0.0))
    }

    /// About how long one call of [`run`](Self::run) takes.
    pub fn nanoseconds(&self) -> usize {
        let own = |step: &(Function, _)| match step.0 {
            Function::Add | Function::Mul | Function::Square | Function::Sign => 3,
            _ => 15,
        };
        10 + self.steps.iter().map(own).sum::<usize>()
    }

    /// Where the variables are to be written.
    #[inline(always)]
    pub fn variables(&mut self) -> &mut [f64] {
        &mut self.registers[..self.first_step - 1]
    }

    pub fn run(&mut self, rates: &mut [f64]) {
        let registers = &mut self.registers[..];
        vectorized!({
            for (at, (function, [a, b, c])) in self.steps.iter().enumerate() {
                let (x, y) = (registers[a.0] * a.1, registers[b.0] * b.1);
                // Testing for the commonest two is quicker than a jump through the table.
                registers[self.first_step + at] = match function {
                    Function::Add => x + y,
                    Function::Mul => x * y,
                    _ => value_at(*function, [x, y, registers[c.0] * c.1]),
                };
            }
            for (rate, own) in rates.iter_mut().zip(&self.rates) {
                *rate = registers[own.0] * own.1;
            }
        })
    }
}

/// A change in some of the rates: each one's equation, and its value at each point.
pub type Forcing = Vec<(usize, Vec<f64>)>;

/// To a whole number of lines, with its last value.
pub fn padded(mut column: Vec<f64>) -> Vec<f64> {
    column.resize(column.len().max(1).next_multiple_of(8), column.last().copied().unwrap_or(0.0));
    column
}

/// A field at many points.
pub struct Evaluation<'a> {
    field: Field<'a>,
    /// Those that the template's tapes read.
    columns: Vec<Cow<'a, [f64]>>,
    mode: ReverseMode<f64>,
    pub rates: Vec<Vec<f64>>,
}

impl<'a> Evaluation<'a> {
    /// `variables` are [`padded`] columns.
    pub fn new(field: Field<'a>, variables: impl IntoIterator<Item = &'a Vec<f64>>) -> Self {
        let columns: Vec<Cow<[f64]>> = variables.into_iter().map(|own| own[..].into()).collect();
        let width = columns[0].len();
        let mut own = Self { field, columns, mode: ReverseMode::new(width), rates: Vec::new() };
        for (unknown, tape) in field.bodies.iter().enumerate() {
            let values = own.values(tape, &field.parameters[field.range(unknown)]);
            own.columns.push(values.into());
        }
        let constants = &field.parameters[..field.template.constants.len()];
        own.columns.extend(constants.iter().map(|&value| vec![value; width].into()));
        own.rates = field.template.tapes.iter().map(|tape| own.values(tape, &[])).collect();
        own
    }

    pub fn values(&mut self, tape: &Tape, parameters: &[f64]) -> Vec<f64> {
        let (columns, mut values) = (&self.columns, vec![0.0; self.columns[0].len()]);
        let variables = &|index: usize| &columns[index][..];
        self.mode.forward(tape, parameters, variables);
        self.mode.total(tape, parameters, variables, &mut values);
        values
    }

    pub fn body(&self, unknown: usize) -> &[f64] {
        &self.columns[self.field.template.variables.len() + unknown]
    }

    /// The rates' slopes by the value of an unknown. The constants follow the unknowns.
    pub fn slopes(&mut self, unknown: usize) -> Forcing {
        let (columns, template) = (&self.columns, self.field.template);
        let (variables, mut forcing) = (&|index: usize| &columns[index][..], Forcing::new());
        let wanted =
            |input: &Input| input.source == Source::Variable(template.variables.len() + unknown);
        for (equation, tape) in template.tapes.iter().enumerate() {
            if tape.inputs().any(wanted) {
                let mut slopes = vec![0.0; columns[0].len()];
                self.mode.forward(tape, &[], variables);
                self.mode.backward(tape, &[], variables, wanted, |input, adjoint, _| {
                    let scale = adjoint.scale * input.scale(&[]);
                    add_scaled(Operand { scale, ..adjoint }, &mut slopes);
                });
                forcing.push((equation, slopes));
            }
        }
        forcing
    }

    /// The rates' slopes by the parameters at these places, which are in order.
    pub fn forcings(&mut self, free: &[usize]) -> Vec<Forcing> {
        let (field, unknowns) = (self.field, self.field.bodies.len());
        let constants = free.iter().filter(|&&at| at < field.template.constants.len());
        let mut forcings: Vec<Forcing> = constants.map(|&at| self.slopes(unknowns + at)).collect();
        forcings.resize(free.len(), Forcing::new());
        for (unknown, tape) in field.bodies.iter().enumerate() {
            let range = field.range(unknown);
            if !free.iter().any(|at| range.contains(at)) {
                continue;
            }
            let (outer, columns) = (self.slopes(unknown), &self.columns);
            let (variables, own) =
                (&|index: usize| &columns[index][..], &field.parameters[range.clone()]);
            self.mode.forward(tape, own, variables);
            self.mode.backward(tape, own, variables, is_parameter, |input, adjoint, values| {
                if let Scale::Parameter(index) = input.scale
                    && let Ok(place) = free.binary_search(&(range.start + index))
                {
                    let inner =
                        adjoint.values.iter().zip(values).map(|(a, b)| a * adjoint.scale * b);
                    forcings[place] = times(&outer, &inner.collect::<Vec<_>>());
                }
            });
        }
        forcings
    }
}

pub fn times(forcing: &Forcing, factor: &[f64]) -> Forcing {
    let product = |values: &[f64]| values.iter().zip(factor).map(|(a, b)| a * b).collect();
    forcing.iter().map(|(equation, values)| (*equation, product(values))).collect()
}
