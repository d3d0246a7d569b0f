//! From the normal form to the steps that compute it.

use super::normal_form::{Base, Factor, Sum};
use crate::Function;
use crate::eval::tape::{Input, Scale, Scope, Source, Tape};

impl Tape {
    /// Parameters are counted in the order of [`Sum::for_each_parameter`].
    pub fn new(formula: &Sum) -> Self {
        let mut tape = Self {
            steps: Vec::with_capacity(32),
            parts: Vec::new(),
            scopes: Vec::with_capacity(16),
        };
        tape.parts = tape.parts_of(formula, true, None);
        tape
    }

    fn parts_of(&mut self, sum: &Sum, has_offset: bool, pivot: Option<usize>) -> Vec<Input> {
        let mut next_parameter = || {
            self.scopes.push(Scope { parameters: 0..0, nodes: 2 });
            Input { source: Source::Ones, scale: Scale::Parameter(self.scopes.len() - 1) }
        };
        let mut parts = Vec::with_capacity(sum.terms.len() + 1);
        parts.extend(has_offset.then(&mut next_parameter));
        for (index, term) in sum.terms.iter().enumerate() {
            parts.push(if pivot == Some(index) {
                Input { scale: Scale::Fixed(term.weight), ..Input::ONE }
            } else {
                next_parameter()
            });
        }
        for (part, term) in parts[usize::from(has_offset)..].iter_mut().zip(&sum.terms) {
            let (first_parameter, first_step) = (self.scopes.len(), self.steps.len());
            part.source = self.product(&term.factors);
            if let Scale::Parameter(index) = part.scale {
                let nodes = 2 + self.steps[first_step..]
                    .iter()
                    .map(|step| step.function.arity())
                    .sum::<usize>();
                self.scopes[index] =
                    Scope { parameters: first_parameter..self.scopes.len(), nodes };
            }
        }
        parts
    }

    fn product(&mut self, factors: &[Factor]) -> Source {
        let (mut above, mut below) = (None, None);
        for factor in factors {
            let value = self.base(&factor.base);
            let value = self.power(value, factor.power.abs());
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
            let parts =
                self.parts_of(sum, sum.offset != 0.0, base.ignores_scale().then(|| sum.pivot()));
            let total =
                parts.into_iter().reduce(|total, part| self.step(Function::Add, &[total, part]));
            *argument = total.unwrap_or(Input { scale: Scale::Fixed(0.0), ..Input::ONE });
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
        }
    }
}
