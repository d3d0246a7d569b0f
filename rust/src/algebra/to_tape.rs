//! From the normal form to the steps that compute it.

use super::normal_form::{Base, Factor, Sum};
use crate::Function;
use crate::eval::tape::{Input, Scale, Scope, Source, Tape};

impl Tape {
    /// Parameters are counted in the order of [`Sum::for_each_parameter`].
    pub fn new(formula: &Sum) -> Self {
        let mut tape = Self {
            steps: Vec::with_capacity(32),
            parts: Vec::with_capacity(24),
            scopes: Vec::with_capacity(16),
            own: Vec::new(),
        };
        tape.push_parts(formula, true, None);
        tape
    }

    /// `parts` serves as a stack, from which those of inner sums are taken off again.
    fn push_parts(&mut self, sum: &Sum, has_offset: bool, pivot: Option<usize>) {
        let mut next_parameter = || {
            self.scopes.push(Scope { parameters: 0..0, nodes: 2 });
            Input { source: Source::Ones, scale: Scale::Parameter(self.scopes.len() - 1) }
        };
        if has_offset {
            self.parts.push(next_parameter());
        }
        let first = self.parts.len();
        for (index, term) in sum.terms.iter().enumerate() {
            self.parts.push(if pivot == Some(index) {
                Input { scale: Scale::Fixed(term.weight), ..Input::ONE }
            } else {
                next_parameter()
            });
        }
        for (term, place) in sum.terms.iter().zip(first..) {
            let (first_parameter, first_step) = (self.scopes.len(), self.steps.len());
            self.parts[place].source = self.product(&term.factors);
            if let Scale::Parameter(index) = self.parts[place].scale {
                let nodes = 2 + self.steps[first_step..]
                    .iter()
                    .map(|step| step.function.arity())
                    .sum::<usize>();
                self.scopes[index] =
                    Scope { parameters: first_parameter..self.scopes.len(), nodes };
            }
        }
    }

    fn total(&mut self, sum: &Sum, pivot: Option<usize>) -> Input {
        let first = self.parts.len();
        self.push_parts(sum, sum.offset != 0.0, pivot);
        let zero = Input { scale: Scale::Fixed(0.0), ..Input::ONE };
        let mut total = self.parts.get(first).copied().unwrap_or(zero);
        for place in first + 1..self.parts.len() {
            total = self.step(Function::Add, &[total, self.parts[place]]);
        }
        self.parts.truncate(first);
        total
    }

    /// With no parameters.
    fn fixed_total(&mut self, sum: &Sum) -> Input {
        let (first, first_step) = (self.scopes.len(), self.steps.len());
        let numbers = &sum.clone().parameters()[usize::from(sum.offset == 0.0)..];
        let mut total = self.total(sum, None);
        let inputs = self.steps[first_step..].iter_mut().flat_map(|step| &mut step.inputs);
        for input in inputs.chain([&mut total]) {
            if let Scale::Parameter(index) = input.scale {
                input.scale = Scale::Fixed(numbers[index - first]);
            }
        }
        self.scopes.truncate(first);
        total
    }

    fn product(&mut self, factors: &[Factor]) -> Source {
        let (mut above, mut below) = (None, None);
        for factor in factors {
            let (parameters, power) = (self.scopes.len(), factor.power.abs());
            let value = self.base(&factor.base);
            // A step's result is used once, and the exact power is slow scalar code.
            let is_prime = power > 3 && power % 2 != 0 && power % 3 != 0;
            let value = match &factor.base {
                base if is_prime && self.scopes.len() == parameters => {
                    let pair = [self.power(value, power - 1), self.base(base)];
                    self.step(Function::Mul, &pair)
                }
                Base::Call(Function::Sqrt | Function::Abs, _) if is_prime => {
                    let logarithm = self.step(Function::Log, &[value]);
                    self.step(
                        Function::Exp,
                        &[Input { scale: Scale::Fixed(power.into()), ..logarithm }],
                    )
                }
                _ => self.power(value, power),
            };
            let side = if factor.power > 0 { &mut above } else { &mut below };
            *side = Some(side.map_or(value, |product| self.step(Function::Mul, &[product, value])));
        }
        let above = above.unwrap_or(Input::ONE);
        below.map_or(above, |below| self.step(Function::Div, &[above, below])).source
    }

    fn power(&mut self, base: Input, power: i32) -> Input {
        let (function, by) = match (power, base.source) {
            (1, _) => return base,
            _ if power % 2 == 0 => (Function::Square, 2),
            _ if power % 3 == 0 => (Function::Cube, 3),
            (_, Source::Variable(_)) => {
                let rest = self.power(base, power - 1);
                return self.step(Function::Mul, &[rest, base]);
            }
            _ => {
                return self.step(
                    Function::Pow,
                    &[base, Input { scale: Scale::Fixed(power.into()), ..Input::ONE }],
                );
            }
        };
        let rest = self.power(base, power / by);
        self.step(function, &[rest])
    }

    fn base(&mut self, base: &Base) -> Input {
        let mut arguments = [Input::ONE; 3];
        for (argument, sum) in arguments.iter_mut().zip(base.sums()) {
            *argument = match base.is_step() {
                true => self.fixed_total(sum),
                false => self.total(sum, base.ignores_scale().then(|| sum.pivot())),
            };
        }
        match *base {
            Base::Variable(index) => Input { source: Source::Variable(index), ..Input::ONE },
            Base::Group(_) => arguments[0],
            // The exact power is scalar code, many times slower.
            Base::Call(Function::Pow, _) => {
                let logarithm = self.step(Function::Log, &arguments[..1]);
                let exponent = match arguments[1].source {
                    Source::Ones => Input { scale: arguments[1].scale, ..logarithm },
                    _ => self.step(Function::Mul, &[logarithm, arguments[1]]),
                };
                self.step(Function::Exp, &[exponent])
            }
            Base::Call(function, _) => self.step(function, &arguments),
            Base::Own(ref function, _) => self.own_step(function, &arguments),
        }
    }
}
