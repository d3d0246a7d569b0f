//! Moves a common scale out of the arguments of `min`, `max`, `if` and the like.

use std::ops::Range;

use super::normal_form::{Base, Sum, Term};
use crate::Function;

/// The groups of arguments that may be multiplied by one positive number, each with whether the
/// function's value is then multiplied by it too, or stays as it is.
fn homogeneous(function: Function) -> &'static [(Range<usize>, bool)] {
    use Function::*;
    match function {
        Min | Max => &[(0..2, true)],
        If => &[(0..1, false), (1..3, true)],
        Aq => &[(0..1, true)],
        Less | Greater => &[(0..2, false)],
        And | Or | Nand | Nor | Xor | Xnor => &[(0..1, false), (1..2, false)],
        Not => &[(0..1, false)],
        _ => &[],
    }
}

impl Sum {
    /// Turns 50·c·min(0.02·a, 0.02·b) into c·min(a, b). A call that is a term by itself takes the
    /// term's weight in, where it costs no node.
    pub fn settle_scales(&mut self) {
        for Term { weight, factors } in &mut self.terms {
            let is_alone = matches!(&factors[..], [factor] if factor.power == 1);
            for factor in factors {
                factor.base.sums_mut().iter_mut().for_each(Self::settle_scales);
                let Base::Call(function, arguments) = &mut factor.base else { continue };
                for (group, passes_on) in homogeneous(*function) {
                    let group = &mut arguments[group.clone()];
                    let first = group.iter().find_map(|sum| sum.terms.get(sum.pivot()));
                    let scale = match first {
                        _ if is_alone && *passes_on => 1.0 / weight.abs(),
                        Some(term) => term.weight.abs(),
                        None => 1.0,
                    };
                    for sum in group {
                        *sum = std::mem::take(sum).rescaled(|own| own / scale);
                    }
                    *weight *= libm::pow(scale, f64::from(factor.power * i32::from(*passes_on)));
                }
            }
        }
    }
}
