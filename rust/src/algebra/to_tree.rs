//! From the normal form to a tree with few nodes.

use crate::algebra::normal_form::{Base, Factor, Sum, Term};
use crate::algebra::rules::Algebra;
use crate::closed_form::ClosedForm;
use crate::{Function, Node, Tree};

impl Algebra {
    /// `None` if a number is not finite.
    pub fn tree(&self, sum: &Sum) -> Option<Tree> {
        Tree::new(self.nodes(sum)).ok()
    }

    pub fn nodes(&self, sum: &Sum) -> Vec<Node> {
        let mut nodes = Vec::with_capacity(64);
        self.write_sum(sum, &mut nodes);
        nodes
    }

    /// A positive part comes first if there is one. The others are added or subtracted, with the
    /// offset last.
    fn write_sum(&self, sum: &Sum, out: &mut Vec<Node>) {
        let offset = (sum.offset != 0.0 || sum.terms.is_empty()).then_some((sum.offset, &[][..]));
        let parts = sum.terms.iter().map(|term| (term.weight, &term.factors[..])).chain(offset);
        let leader = parts.clone().position(|(weight, _)| weight > 0.0).unwrap_or(0);
        let others = || {
            parts.clone().enumerate().filter(|&(index, _)| index != leader).map(|(_, part)| part)
        };
        let signs = out.len();
        out.extend(others().map(|(weight, _)| {
            Node::from(if weight < 0.0 { Function::Sub } else { Function::Add })
        }));
        out[signs..].reverse();
        let (weight, factors) = parts.clone().nth(leader).expect("there is a part");
        self.write_product(weight, factors, out);
        others().for_each(|(weight, factors)| self.write_product(weight.abs(), factors, out));
    }

    fn write_product(&self, weight: f64, factors: &[Factor], out: &mut Vec<Node>) {
        let above = || factors.iter().filter(|factor| factor.power > 0);
        let below = || factors.iter().filter(|factor| factor.power < 0);
        // The weight costs no node as the coefficient of a variable.
        let carrier = above()
            .position(|factor| matches!(factor, Factor { base: Base::Variable(_), power: 1, .. }));
        let has_constant = above().next().is_none() || (weight != 1.0 && carrier.is_none());
        let multiplications =
            |count: usize| std::iter::repeat_n(Node::from(Function::Mul), count.saturating_sub(1));
        out.extend(below().next().map(|_| Node::from(Function::Div)));
        out.extend(multiplications(above().count() + usize::from(has_constant)));
        out.extend(has_constant.then_some(Node::constant(weight)));
        if let Some(factor) = carrier.and_then(|place| above().nth(place)) {
            self.write_power(&factor.base, 1, out);
            out.last_mut().expect("a variable was written").number = weight;
        }
        for (_, factor) in above().enumerate().filter(|&(place, _)| Some(place) != carrier) {
            self.write_power(&factor.base, factor.power, out);
        }
        out.extend(multiplications(below().count()));
        below().for_each(|factor| self.write_power(&factor.base, -factor.power, out));
    }

    fn write_power(&self, base: &Base, power: i32, out: &mut Vec<Node>) {
        // Nested squares are written as one whole power, and a fourth takes no more nodes that way.
        let has_own_function = power < 3
            || (power == 3 && self.allows(Function::Cube))
            || (power == 4 && self.allows(Function::Square));
        if !has_own_function && self.allows(Function::Pow) {
            out.push(Function::Pow.into());
            let is_root = matches!(base, Base::Call(Function::Sqrt, _));
            if is_root {
                self.write_sum(&base.sums()[0], out);
            } else {
                self.write_power(base, 1, out);
            }
            return out.push(Node::constant(f64::from(power) * if is_root { 0.5 } else { 1.0 }));
        }
        let shortcut = [(Function::Cube, 3), (Function::Square, 2)]
            .into_iter()
            .find(|&(function, by)| power % by == 0 && self.allows(function));
        if let Some((function, by)) = shortcut {
            out.push(function.into());
            return self.write_power(base, power / by, out);
        }
        if power > 1 {
            out.push(Function::Mul.into());
            self.write_power(base, power - 1, out);
        }
        match base {
            Base::Variable(index) => out.push(self.variables[*index].into()),
            Base::Call(function, _) => out.push((*function).into()),
            Base::Own(function, _) => out.push(function.kind().into()),
            Base::Group(_) => {}
        }
        base.sums().iter().for_each(|sum| self.write_sum(sum, out));
    }
}

/// Turns −a/(1 − b) into a/(b − 1). The result is for writing out, and no longer in normal form.
pub fn drop_leading_minus(sum: &mut Sum) {
    let has_positive_part = |sum: &Sum, sign: f64| {
        sum.offset * sign > 0.0 || sum.terms.iter().any(|term| term.weight * sign > 0.0)
    };
    let factors = sum.terms.iter_mut().flat_map(|term| &mut term.factors);
    factors.flat_map(|factor| factor.base.sums_mut()).for_each(drop_leading_minus);
    if has_positive_part(sum, 1.0) {
        return;
    }
    for term in &mut sum.terms {
        for Factor { base, power, .. } in &mut term.factors {
            if let Base::Group(inner) = base
                && *power % 2 != 0
                && has_positive_part(inner, -1.0)
            {
                (*inner, term.weight) = (std::mem::take(inner).times(-1.0), -term.weight);
                return;
            }
        }
    }
}

/// Turns (1/3)·x into x/3, and (1/4π)·q/r² into q/(4π·r²). The result is for writing out, and no
/// longer in normal form.
pub fn divide_by_weights(sum: &mut Sum) {
    let has_leader = sum.offset > 0.0 || sum.terms.iter().any(|term| term.weight > 0.0);
    for Term { weight, factors } in &mut sum.terms {
        factors.iter_mut().flat_map(|factor| factor.base.sums_mut()).for_each(divide_by_weights);
        // A numerator that needed a constant 1 or -1 would make two numbers of one.
        let takes_sign = |factor: &Factor| match factor {
            Factor { base: Base::Variable(_), power: 1, .. } => true,
            _ => factor.power > 0 && has_leader,
        };
        let divisor = ClosedForm::of(*weight).and_then(ClosedForm::divisor);
        let Some(divisor) = divisor.filter(|_| factors.iter().any(takes_sign)) else { continue };
        let mut below: Vec<Factor> = factors.extract_if(.., |factor| factor.power < 0).collect();
        below.iter_mut().for_each(|factor| factor.power *= -1);
        let mut bracket = Factor::new(Base::Group(match below.is_empty() {
            true => divisor.into(),
            false => Sum { offset: 0.0, terms: vec![Term { weight: divisor, factors: below }] },
        }));
        (*weight, bracket.power) = (weight.signum(), -1);
        factors.push(bracket);
    }
}
