//! Formulas that read their own past outputs, run one step at a time.

use std::ops::Range;

use crate::Function;
use crate::eval::tape::{Input, Operation, Source, Tape};
use crate::eval::value_at;
use crate::vector::{Lanes, Real, vectorized};

/// How many runs advance side by side.
pub const LANES: usize = f64::LINE;

/// A variable that is the output of an equation, `lag` steps back. The lag is at least 1.
#[derive(Clone, Copy)]
pub struct Feedback {
    pub equation: usize,
    pub lag: usize,
}

/// Where a variable's values come from.
#[derive(Clone, Copy)]
pub struct Signal<'a> {
    /// As measured, by place.
    pub values: &'a [f64],
    /// Once a run has come that far, it reads its own output and not the measured one.
    pub feedback: Option<Feedback>,
}

/// How runs lie in a column.
pub struct Runs {
    /// The distance from one step of a run to the next: 1, or [`LANES`] for runs side by side.
    pub stride: usize,
    /// For each place, how many steps its run has taken before it.
    pub ages: Vec<f64>,
}

impl Runs {
    /// A run goes on while `rows` follow one another, for at most `horizon` steps. There are
    /// `width` places.
    pub fn of(rows: &[usize], stride: usize, horizon: Option<usize>, width: usize) -> Self {
        let (mut ages, horizon) = (vec![0.0; width], horizon.map_or(f64::MAX, |most| most as f64));
        for place in stride..rows.len() {
            let age = ages[place - stride] + 1.0;
            if rows[place] == rows[place - stride] + 1 && age < horizon {
                ages[place] = age;
            }
        }
        Self { stride, ages }
    }

    /// In each lane, one run that starts at step `first`.
    pub fn unbroken(stride: usize, first: usize, width: usize) -> Self {
        let age = |place: usize| (place / stride).saturating_sub(first) as f64;
        Self { stride, ages: (0..width).map(age).collect() }
    }
}

/// A tape with its parameters.
pub type Equation<'a> = (&'a Tape, &'a [f64]);
/// A register, and what it is multiplied by.
type Argument = (usize, f64);

pub struct Recurrence<'a> {
    /// Register 0 holds 1, the next ones these signals, and the rest each step's result.
    signals: Vec<Signal<'a>>,
    steps: Vec<(Function, [Argument; 3])>,
    /// Each equation is the sum of its parts.
    parts: Vec<Vec<Argument>>,
}

impl<'a> Recurrence<'a> {
    /// `signal` is given an equation and one of its variables.
    pub fn new(equations: &[Equation], signal: impl Fn(usize, usize) -> Signal<'a>) -> Self {
        let variables: Vec<_> = equations.iter().map(|(tape, _)| tape.variables()).collect();
        let signal_count: usize = variables.iter().map(Vec::len).sum();
        let mut all = Self { signals: Vec::new(), steps: Vec::new(), parts: Vec::new() };
        for (equation, (&(tape, parameters), own)) in equations.iter().zip(&variables).enumerate() {
            let (signals, steps) = (1 + all.signals.len(), 1 + signal_count + all.steps.len());
            let argument = |input: &Input| {
                let register = match input.source {
                    Source::Ones => 0,
                    Source::Variable(index) => signals + own.partition_point(|&one| one < index),
                    Source::Step(index) => steps + index,
                };
                (register, input.scale(parameters))
            };
            all.signals.extend(own.iter().map(|&index| signal(equation, index)));
            all.steps.extend(tape.steps.iter().map(|step| match step.function {
                Operation::BuiltIn(function) => (function, step.inputs.each_ref().map(argument)),
                Operation::Own { .. } => unreachable!("a system has only built-in functions"),
            }));
            all.parts.push(tape.parts.iter().map(argument).collect());
        }
        all
    }

    /// Fills `places` of `outputs`, which has a column for each equation. With a `limit`, it stops
    /// at the first output whose magnitude is not below that. Returns whether it got through.
    pub fn run(
        &self,
        runs: &Runs,
        places: Range<usize>,
        limit: Option<f64>,
        outputs: &mut [f64],
    ) -> bool {
        match runs.stride {
            1 => vectorized!(self.run_on(0.0, runs, places, limit, outputs)),
            _ => vectorized!(zero: f64 => self.run_on(zero, runs, places, limit, outputs)),
        }
    }

    #[inline(always)]
    fn run_on<V: Lanes<Scalar = f64>>(
        &self,
        zero: V,
        Runs { stride, ages }: &Runs,
        places: Range<usize>,
        limit: Option<f64>,
        outputs: &mut [f64],
    ) -> bool {
        let (first_step, width) = (1 + self.signals.len(), ages.len());
        let mut registers = vec![zero.of(1.0); first_step + self.steps.len()];
        for place in places.step_by(V::LEN) {
            let age = zero.load(&ages[place..]);
            for (register, signal) in registers[1..].iter_mut().zip(&self.signals) {
                *register = zero.load(&signal.values[place..]);
                if let Some(Feedback { equation, lag }) = signal.feedback
                    && place >= lag * stride
                {
                    let own = zero.load(&outputs[equation * width + place - lag * stride..]);
                    *register = age.if_below(zero.of(lag as f64), *register, own);
                }
            }
            for (index, (function, [a, b, c])) in self.steps.iter().enumerate() {
                let (x, y) = (registers[a.0] * zero.of(a.1), registers[b.0] * zero.of(b.1));
                // Testing for the commonest two is quicker than a jump through the table.
                registers[first_step + index] = match function {
                    Function::Mul => x * y,
                    Function::Add => x + y,
                    _ => value_at(*function, [x, y, registers[c.0] * zero.of(c.1)]),
                };
            }
            for (equation, parts) in self.parts.iter().enumerate() {
                let mut output = registers[parts[0].0] * zero.of(parts[0].1);
                for part in &parts[1..] {
                    output = output + registers[part.0] * zero.of(part.1);
                }
                output.store(&mut outputs[equation * width + place..]);
                if let Some(limit) = limit
                    && !output.magnitude().all_below(zero.of(limit))
                {
                    return false;
                }
            }
        }
        true
    }
}
