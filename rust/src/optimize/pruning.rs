//! Removes the parts of a formula that cost least, by Optimal Brain Surgeon (Hassibi and Stork
//! 1993).

use super::NormalEquations;
use crate::eval::tape::Tape;

/// Sets parameters to 0, the cheapest per node first, while that costs less than `allowance` or
/// `excess` nodes must still go. Returns whether it set any.
pub fn prune(
    tape: &Tape,
    normal: &NormalEquations,
    parameters: &mut [f64],
    allowance: f64,
    excess: usize,
) -> bool {
    let Some(mut inverse_hessian) = normal.inverse_hessian(&|_| true) else { return false };
    let (mut remaining, mut saved): (Vec<usize>, _) = ((1..parameters.len()).collect(), 0);
    loop {
        let cost = |index: usize| {
            inverse_hessian.cost(index, parameters[index], tape.scopes[index].parameters.clone())
        };
        let per_node = remaining
            .iter()
            .map(|&index| (index, cost(index) / tape.scopes[index].nodes as f64))
            // The sign of a NaN, and so its rank, differs between CPUs.
            .filter(|(_, cost)| !cost.is_nan());
        match per_node.min_by(|a, b| a.1.total_cmp(&b.1)) {
            Some((index, cost)) if saved < excess || cost <= allowance => {
                let scope = &tape.scopes[index];
                scope.parameters.clone().for_each(|inner| inverse_hessian.hold(inner));
                inverse_hessian.pin(parameters, index, 0.0);
                remaining.retain(|other| *other != index && !scope.parameters.contains(other));
                saved += scope.nodes;
            }
            _ => return saved > 0,
        }
    }
}
