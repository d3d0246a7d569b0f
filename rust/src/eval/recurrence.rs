//! A formula that reads its own past outputs, run one row at a time.

use crate::Function;
use crate::eval::tape::{Input, Operation, Source, Tape};
use crate::eval::value_at;
use crate::vector::vectorized;

/// Where a variable's values come from.
#[derive(Clone, Copy)]
pub struct Signal<'a> {
    /// As measured, by row.
    pub values: &'a [f64],
    /// If it is the output, how many rows back. Once the run has come that far, its own output
    /// is read and not the measured one.
    pub feedback: Option<usize>,
}

/// A register, and what it is multiplied by.
type Argument = (usize, f64);

pub struct Recurrence<'a> {
    /// Register 0 holds 1, the next ones these signals, and the rest each step's result.
    signals: Vec<Signal<'a>>,
    steps: Vec<(Function, [Argument; 3])>,
    parts: Vec<Argument>,
}

impl<'a> Recurrence<'a> {
    pub fn new(tape: &Tape, parameters: &[f64], signal: impl Fn(usize) -> Signal<'a>) -> Self {
        let variables = tape.variables();
        let argument = |input: &Input| {
            let register = match input.source {
                Source::Ones => 0,
                Source::Variable(index) => 1 + variables.partition_point(|&other| other < index),
                Source::Step(index) => 1 + variables.len() + index,
            };
            (register, input.scale(parameters))
        };
        let built_in = |operation| match operation {
            Operation::BuiltIn(function) => function,
            Operation::Own { .. } => unreachable!("a system has only built-in functions"),
        };
        Self {
            signals: variables.iter().map(|&index| signal(index)).collect(),
            steps: tape
                .steps
                .iter()
                .map(|step| (built_in(step.function), step.inputs.each_ref().map(argument)))
                .collect(),
            parts: tape.parts.iter().map(argument).collect(),
        }
    }

    /// Fills `outputs[rows]`, for a run that began at row `start`. Stops at the first output
    /// whose magnitude is beyond `limit`, and returns whether it got through.
    pub fn run(
        &self,
        start: usize,
        rows: std::ops::Range<usize>,
        limit: f64,
        outputs: &mut [f64],
    ) -> bool {
        let first_step = 1 + self.signals.len();
        let mut registers = vec![1.0; first_step + self.steps.len()];
        vectorized!({
            for row in rows {
                for (register, signal) in registers[1..].iter_mut().zip(&self.signals) {
                    *register = match signal.feedback {
                        Some(lag) if row - start >= lag => outputs[row - lag],
                        _ => signal.values[row],
                    };
                }
                for (index, (function, [a, b, c])) in self.steps.iter().enumerate() {
                    let (x, y) = (registers[a.0] * a.1, registers[b.0] * b.1);
                    // Testing for the commonest two is quicker than a jump through the table.
                    registers[first_step + index] = match function {
                        Function::Mul => x * y,
                        Function::Add => x + y,
                        _ => value_at(*function, [x, y, registers[c.0] * c.1]),
                    };
                }
                let mut output = registers[self.parts[0].0] * self.parts[0].1;
                for part in &self.parts[1..] {
                    output += registers[part.0] * part.1;
                }
                outputs[row] = output;
                if output.abs() > limit || (output.is_nan() && limit.is_finite()) {
                    return false;
                }
            }
            true
        })
    }
}
