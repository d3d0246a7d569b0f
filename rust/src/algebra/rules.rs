//! From trees to the normal form, by rules that keep a formula's values wherever it is defined.

use rustc_hash::FxHashMap;

use crate::algebra::normal_form::{Base, Factor, Sum, Term};
use crate::eval::definition::Definitions;
use crate::problem::Primitives;
use crate::{Function, Kind, Tree};

/// A formula with a higher power is of no use, and would take long to write out.
pub(crate) const MAX_POWER: i32 = 32;

/// The variables and functions that formulas may be written with, besides `+ - *`.
#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub struct Algebra {
    pub variables: Vec<Kind>,
    /// For each variable, whether the rules may take it to be positive.
    pub is_positive: Vec<bool>,
    indices: FxHashMap<Kind, usize>,
    functions: Vec<Kind>,
    /// What the user's own functions among them mean.
    pub own: Definitions,
}

impl Algebra {
    pub fn new(primitives: &Primitives) -> Self {
        let variables = primitives.terminals.iter().copied().filter(|&kind| kind != Kind::Constant);
        Self::over(variables.collect(), primitives.functions.clone())
    }

    /// With the same functions, and other variables.
    pub fn of(&self, variables: Vec<Kind>) -> Self {
        Self { own: self.own.clone(), ..Self::over(variables, self.functions.clone()) }
    }

    fn over(variables: Vec<Kind>, functions: Vec<Kind>) -> Self {
        Self {
            indices: variables.iter().copied().zip(0..).collect(),
            is_positive: vec![false; variables.len()],
            variables,
            functions,
            own: Definitions::default(),
        }
    }

    pub fn allows(&self, function: Function) -> bool {
        self.functions.contains(&Kind::Function(function))
    }

    pub fn index(&self, variable: Kind) -> Option<usize> {
        self.indices.get(&variable).copied()
    }

    pub fn knows(&self, kind: Kind) -> bool {
        matches!(kind, Kind::Function(_) | Kind::Constant)
            || self.indices.contains_key(&kind)
            || self.own.get(kind).is_some()
    }

    /// The normal form of a tree whose every node it [knows](Self::knows).
    pub fn read(&self, tree: &Tree) -> Sum {
        let mut stack: Vec<Sum> = Vec::with_capacity(16);
        for node in tree.nodes().iter().rev() {
            let sum = match node.kind {
                Kind::Function(function) => {
                    let first = stack.len() - function.arity();
                    self.apply(function, stack.drain(first..).rev())
                }
                Kind::Opaque { arity, .. } => {
                    let arguments = stack.drain(stack.len() - usize::from(arity)..).rev();
                    Sum::own_call(
                        self.own.get(node.kind).expect("it is known"),
                        arguments.collect(),
                    )
                }
                Kind::Constant => node.number.into(),
                variable => Sum::from(Base::Variable(self.indices[&variable])).times(node.number),
            };
            stack.push(sum);
        }
        stack.pop().expect("a tree has a root")
    }

    /// Makes a formula normal again after its parameters have changed.
    pub fn tidy(&self, sum: Sum) -> Sum {
        self.substitute(sum, &|index| Base::Variable(index).into())
    }

    /// The normal form of `sum` with a formula in the place of each variable.
    pub fn substitute(&self, sum: Sum, variable: &dyn Fn(usize) -> Sum) -> Sum {
        let factor = |Factor { base, power, .. }| {
            let value = match base {
                Base::Variable(index) => variable(index),
                Base::Group(sum) => self.substitute(sum, variable),
                Base::Own(function, arguments) => Sum::own_call(
                    &function,
                    arguments.into_iter().map(|sum| self.substitute(sum, variable)).collect(),
                ),
                Base::Call(function, arguments) => self.apply(
                    function,
                    arguments.into_iter().map(|sum| self.substitute(sum, variable)),
                ),
            };
            self.raise(value, power)
        };
        let terms = sum.terms.into_iter().filter(|term| term.weight != 0.0);
        let products = terms.map(|term| {
            term.factors
                .into_iter()
                .map(factor)
                .fold(term.weight.into(), |a, b| self.multiply(a, b))
        });
        products.fold(sum.offset.into(), Sum::plus)
    }

    pub fn apply(&self, function: Function, mut arguments: impl Iterator<Item = Sum>) -> Sum {
        let mut next = || arguments.next().expect("a function has its arguments");
        let a = next();
        match function {
            Function::Add => a.plus(next()),
            Function::Sub => a.plus(next().times(-1.0)),
            Function::Neg => a.times(-1.0),
            Function::Mul => self.multiply(a, next()),
            Function::Div => self.multiply(a, self.raise(next(), -1)),
            Function::Square => self.raise(a, 2),
            Function::Cube => self.raise(a, 3),
            _ => self.call(function, std::iter::once(a).chain(arguments).collect()),
        }
    }

    pub fn multiply(&self, mut a: Sum, b: Sum) -> Sum {
        match (a.as_constant(), b.as_constant()) {
            (Some(number), _) => b.times(number),
            (_, Some(number)) => a.times(number),
            // Most products are of variables alone, to which no rule applies.
            _ if is_monomial(&a) && is_monomial(&b) => {
                let (product, other) = (&mut a.terms[0], as_term(b));
                product.weight *= other.weight;
                other.factors.into_iter().for_each(|factor| product.include(factor));
                if is_monomial(&a) { a } else { self.settle(as_term(a)) }
            }
            _ => {
                let (mut product, other) = (as_term(a), as_term(b));
                product.weight *= other.weight;
                other.factors.into_iter().for_each(|factor| product.include(factor));
                self.settle(product)
            }
        }
    }

    pub fn raise(&self, sum: Sum, power: i32) -> Sum {
        match sum.as_constant() {
            _ if power == 0 => 1.0.into(),
            _ if power == 1 => sum,
            Some(number) => libm::pow(number, power.into()).into(),
            None => {
                let mut term = as_term(sum);
                term.weight = libm::pow(term.weight, power.into());
                term.factors.iter_mut().for_each(|factor| factor.power *= power);
                self.settle(term)
            }
        }
    }

    /// A product as a sum, with its exponentials and its powers of one base merged, and squared
    /// roots undone.
    pub fn settle(&self, mut term: Term) -> Sum {
        let is_call = |factor: &Factor, wanted| matches!(factor.base, Base::Call(function, _) if function == wanted);
        if term.factors.iter().any(|factor| factor.power.abs() > MAX_POWER) {
            return f64::NAN.into();
        }
        let exponentials = || term.factors.iter().filter(|factor| is_call(factor, Function::Exp));
        if exponentials().count() > 1 || exponentials().any(|factor| factor.power != 1) {
            let merged = term.factors.extract_if(.., |factor| is_call(factor, Function::Exp));
            let exponent = merged.fold(Sum::default(), |sum, factor| {
                sum.plus(factor.base.sums()[0].clone().times(factor.power.into()))
            });
            return self.multiply(self.settle(term), self.exponential(exponent));
        }
        if let Some(place) = term
            .factors
            .iter()
            .position(|factor| is_call(factor, Function::Sqrt) && factor.power % 2 == 0)
        {
            let root = term.factors.remove(place);
            return self.multiply(
                self.settle(term),
                self.raise(root.base.sums()[0].clone(), root.power / 2),
            );
        }
        if let Some((base, exponent)) = take_shared_power(&mut term) {
            return self.multiply(self.settle(term), self.power(base, exponent));
        }
        match &mut term.factors[..] {
            [] => term.weight.into(),
            [Factor { base: Base::Group(sum), power: 1, .. }] => {
                std::mem::take(sum).times(term.weight)
            }
            _ => Sum { offset: 0.0, terms: vec![term] },
        }
    }
}

/// If a fitted power is itself raised, or shares its base with other factors, takes them all out
/// and returns them as one base and exponent.
fn take_shared_power(term: &mut Term) -> Option<(Sum, f64)> {
    let exponent_on = |base: &Sum, factor: &Factor| {
        let own =
            match (&factor.base, base.as_product().map(|term| (term.weight, &term.factors[..]))) {
                (Base::Group(sum), _) => (sum == base).then_some(1.0),
                (own, Some((1.0, [Factor { base, power: 1, .. }]))) if own == base => Some(1.0),
                (Base::Call(Function::Sqrt, arguments), _) => {
                    (arguments[0] == *base).then_some(0.5)
                }
                (own, _) => own.exponent().filter(|_| own.sums()[0] == *base),
            };
        own.map(|own| own * f64::from(factor.power))
    };
    let is_shared = |factor: &&Factor| {
        let sharers =
            || term.factors.iter().filter_map(|other| exponent_on(&factor.base.sums()[0], other));
        factor.base.exponent().is_some() && (factor.power != 1 || sharers().count() > 1)
    };
    let base = term.factors.iter().find(is_shared)?.base.sums()[0].clone();
    let (count, mut exponent) = (term.factors.len(), 0.0);
    term.factors.retain(|factor| exponent_on(&base, factor).map(|own| exponent += own).is_none());
    (term.factors.len() < count).then_some((base, exponent))
}

fn is_monomial(sum: &Sum) -> bool {
    let is_plain = |factor: &Factor| {
        matches!(factor.base, Base::Variable(_)) && factor.power.abs() <= MAX_POWER
    };
    sum.as_product()
        .is_some_and(|term| !term.factors.is_empty() && term.factors.iter().all(is_plain))
}

/// A sum that is not a constant, as one product: in brackets, if it has several parts.
fn as_term(mut sum: Sum) -> Term {
    if sum.offset == 0.0 && sum.terms.len() == 1 {
        return sum.terms.swap_remove(0);
    }
    let weight = sum.terms[sum.pivot()].weight;
    let weight = if sum.offset == 0.0 { weight } else { weight.copysign(sum.offset) };
    Term { weight, factors: vec![Factor::new(Base::Group(sum.rescaled(|own| own / weight)))] }
}
