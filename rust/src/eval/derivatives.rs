//! Runs a [`Tape`] over many rows: values forwards, exact derivatives backwards.

use crate::Function;
use crate::eval::tape::{Input, Operation, Scale, Source, Step, Tape};
use crate::eval::{Operand, Word};
use crate::functions::{Kernel, Meaning};
use crate::vector::{Aligned, Lanes, Real, aligned, vectorized};

/// Columns of one length, which grow in number on demand.
pub struct Columns<T> {
    width: usize,
    values: Aligned<T>,
}

impl<T: Real> Columns<T> {
    pub fn new(width: usize) -> Self {
        Self { width, values: aligned(T::zeroed(), 0) }
    }

    /// The first `count` columns, one after another.
    pub fn first(&mut self, count: usize) -> &mut [T] {
        if self.values.len() < count * self.width {
            self.values.resize(count * self.width, T::zeroed());
        }
        &mut self.values[..count * self.width]
    }

    /// Every column that has been asked for.
    pub fn all(&self) -> &[T] {
        &self.values
    }
}

/// Where [`ReverseMode`] finds each variable's values.
pub type Variables<'a, T> = &'a dyn Fn(usize) -> &'a [T];

pub struct ReverseMode<T> {
    ones: Aligned<T>,
    /// Each step's values, from the last call of [`forward`](Self::forward).
    values: Columns<T>,
    /// A stack of the formula's derivatives by the arguments of the steps being visited.
    adjoints: Columns<T>,
    /// For each step, whether a wanted input is below it.
    leads_on: Vec<bool>,
    /// Each input to visit, with its derivative: a scale, times the top one of that many columns.
    pending: Vec<(Input, f64, usize)>,
}

impl<T: Real> ReverseMode<T> {
    /// For columns of `width` numbers, a whole number of lines.
    pub fn new(width: usize) -> Self {
        Self {
            ones: aligned(T::from_f64(1.0), width),
            values: Columns::new(width),
            adjoints: Columns::new(width),
            leads_on: Vec::new(),
            pending: Vec::new(),
        }
    }

    pub fn values<'a, 'v: 'a>(&'a self, source: Source, variables: Variables<'v, T>) -> &'a [T] {
        values_of(source, &self.ones, &self.values.values, variables)
    }

    pub fn forward(&mut self, tape: &Tape, parameters: &[f64], variables: Variables<T>) {
        let width = self.ones.len();
        let values = self.values.first(tape.steps.len());
        for (index, step) in tape.steps.iter().enumerate() {
            let (done, rest) = values.split_at_mut(index * width);
            let operands = operands(step, parameters, &self.ones, done, variables);
            let out = &mut rest[..width];
            match step.function {
                Operation::BuiltIn(function) => T::apply(function, &operands, out),
                Operation::Own { index, .. } => tape.own[index as usize].apply(&operands, out),
            }
        }
    }

    /// Writes the formula's values, after [`forward`](Self::forward) and for any outer parameters.
    pub fn total(&self, tape: &Tape, parameters: &[f64], variables: Variables<T>, out: &mut [T]) {
        out.fill(T::from_f64(tape.parts[0].scale(parameters)));
        for part in &tape.parts[1..] {
            add_scaled(operand(*part, parameters, self.values(part.source, variables)), out);
        }
    }

    /// Calls `visit` with each input that is `wanted`, the formula's derivative by that input,
    /// and the values of its source. Follows [`forward`](Self::forward).
    pub fn backward(
        &mut self,
        tape: &Tape,
        parameters: &[f64],
        variables: Variables<T>,
        wanted: impl Fn(&Input) -> bool,
        mut visit: impl FnMut(&Input, Operand<T>, &[T]),
    ) {
        let (ones, values, width) = (&self.ones[..], &self.values.values[..], self.ones.len());
        let (leads_on, pending) = (&mut self.leads_on, &mut self.pending);
        leads_on.clear();
        let matters = |input: &Input, leads_on: &[bool]| {
            wanted(input) || matches!(input.source, Source::Step(step) if leads_on[step])
        };
        for step in &tape.steps {
            leads_on.push(step.inputs.iter().any(|input| matters(input, leads_on)));
        }
        pending.extend(tape.parts.iter().map(|&part| (part, 1.0, 0)));
        while let Some((input, scale, height)) = pending.pop() {
            let (stack, free) = self.adjoints.first(height + 3).split_at_mut(height * width);
            let adjoint = |scale| Operand {
                values: if height == 0 { ones } else { &stack[(height - 1) * width..] },
                scale: T::from_f64(scale),
            };
            let own = values_of(input.source, ones, values, variables);
            if wanted(&input) {
                visit(&input, adjoint(scale), own);
            }
            let Source::Step(index) = input.source else { continue };
            let (step, scale) = (&tape.steps[index], scale * input.scale(parameters));
            let inputs =
                step.inputs.iter().enumerate().filter(|(_, input)| matters(input, leads_on));
            if step.function == Operation::BuiltIn(Function::Add) {
                // A sum passes its derivative on unchanged, so nothing need be written.
                pending.extend(inputs.map(|(_, &input)| (input, scale, height)));
                continue;
            }
            let operands = operands(step, parameters, ones, values, variables);
            for ((count, (argument, &input)), out) in
                inputs.enumerate().zip(free.chunks_exact_mut(width))
            {
                let adjoint = adjoint(scale);
                match step.function {
                    Operation::BuiltIn(function) => function.specialize(Chain {
                        operands: &operands,
                        result: own,
                        adjoint,
                        argument,
                        out,
                    }),
                    Operation::Own { index, .. } => {
                        tape.own[index as usize].slopes(&operands, argument, out);
                        for (out, &outer) in out.iter_mut().zip(adjoint.values) {
                            *out = *out * outer * adjoint.scale;
                        }
                    }
                }
                pending.push((input, 1.0, height + count + 1));
            }
        }
    }
}

pub fn is_parameter(input: &Input) -> bool {
    matches!(input.scale, Scale::Parameter(_))
}

#[inline(always)]
fn operands<'a, 'v: 'a, T: Real>(
    step: &Step,
    parameters: &[f64],
    ones: &'a [T],
    steps: &'a [T],
    variables: Variables<'v, T>,
) -> [Operand<'a, T>; 3] {
    let mut operands = [Operand { values: ones, scale: T::from_f64(1.0) }; 3];
    for (place, &input) in operands.iter_mut().zip(&step.inputs[..step.function.arity()]) {
        *place = operand(input, parameters, values_of(input.source, ones, steps, variables));
    }
    operands
}

#[inline(always)]
fn values_of<'a, 'v: 'a, T>(
    source: Source,
    ones: &'a [T],
    steps: &'a [T],
    variables: Variables<'v, T>,
) -> &'a [T] {
    match source {
        Source::Ones => ones,
        Source::Variable(index) => &variables(index)[..ones.len()],
        Source::Step(index) => &steps[index * ones.len()..][..ones.len()],
    }
}

fn operand<'a, T: Real>(input: Input, parameters: &[f64], values: &'a [T]) -> Operand<'a, T> {
    Operand { values, scale: T::from_f64(input.scale(parameters)) }
}

/// `out` is a whole number of lines.
pub fn add_scaled<T: Real>(term: Operand<T>, out: &mut [T]) {
    #[inline(always)]
    fn add<V: Lanes>(zero: V, term: Operand<V::Scalar>, out: &mut [V::Scalar]) {
        let (values, scale) = (V::groups(term.values, out.len() / V::LEN), zero.splat(term.scale));
        zero.update(
            out,
            #[inline(always)]
            |at, sum| sum + zero.read(&values[at]) * scale,
        );
    }
    vectorized!(zero: T => add(zero, term, out));
}

/// The chain rule for one argument of a step.
struct Chain<'a, T> {
    operands: &'a [Operand<'a, T>; 3],
    result: &'a [T],
    adjoint: Operand<'a, T>,
    argument: usize,
    out: &'a mut [T],
}

impl<T: Real> Kernel for Chain<'_, T> {
    type Output = ();

    #[inline(never)]
    fn run<M: Meaning>(self) {
        vectorized!(zero: T => match self.argument {
            2 if M::ARITY > 2 => self.map::<M, _, 2>(zero),
            1 if M::ARITY > 1 => self.map::<M, _, 1>(zero),
            _ => self.map::<M, _, 0>(zero),
        });
    }
}

impl<T: Real> Chain<'_, T> {
    #[inline(always)]
    fn map<M: Meaning, V: Lanes<Scalar = T>, const ARGUMENT: usize>(self, zero: V) {
        let ([a, b, c], adjoint) = (*self.operands, self.adjoint);
        let count = self.out.len() / V::LEN;
        let (x, y, z) =
            (V::groups(a.values, count), V::groups(b.values, count), V::groups(c.values, count));
        let (result, outer) = (V::groups(self.result, count), V::groups(adjoint.values, count));
        zero.update(
            self.out,
            #[inline(always)]
            |at, _| {
                let arguments = [
                    zero.read(&x[at]) * zero.splat(a.scale),
                    zero.read(&y[at]) * zero.splat(b.scale),
                    zero.read(&z[at]) * zero.splat(c.scale),
                ];
                M::slopes(arguments, zero.read(&result[at]))[ARGUMENT]
                    * zero.read(&outer[at])
                    * zero.splat(adjoint.scale)
            },
        );
    }
}
