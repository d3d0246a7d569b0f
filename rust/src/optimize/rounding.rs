//! Replaces fitted parameters by simple ones where the fit does not suffer.

use super::{Objective, Stopping, levenberg_marquardt};
use crate::algebra::normal_form::Sum;
use crate::eval::tape::Tape;

fn to_digits(number: f64, digits: usize) -> f64 {
    format!("{number:.0$e}", digits - 1).parse().unwrap_or(number)
}

/// Makes 0.214 of 0.21399999999999997, which sums and products of rounded parameters leave behind.
pub fn clean(number: &mut f64) {
    let short = to_digits(*number, 10);
    if (short - *number).abs() <= 4.0 * f64::EPSILON * number.abs() {
        *number = short;
    }
}

/// Values near `number`, the simplest first.
fn simpler(number: f64) -> impl Iterator<Item = f64> {
    let fractions = [1.0, 2.0]
        .map(|parts| (number * parts).round() / parts)
        .into_iter()
        .filter(|value| value.abs() <= 10.0);
    let small_fractions = [3.0, 4.0, 6.0].map(|parts| (number * parts).round() / parts).into_iter();
    let is_near =
        move |value: &f64| (value - number).abs() < 1e-6 * number.abs() && number.abs() < 10.0;
    [0.0]
        .into_iter()
        .chain(fractions)
        .chain(small_fractions.filter(is_near))
        .chain((1..=8).map(move |digits| to_digits(number, digits)))
}

/// Rounds one parameter after another, the simplest rounding first, and lets the rest make up for
/// each. The loss stays within `limit(rounded)`, for that many rounded parameters.
pub fn round(
    objective: &mut dyn Objective,
    formula: &mut Sum,
    stopping: Stopping,
    limit: &dyn Fn(usize) -> f64,
) -> Option<()> {
    let (tape, mut parameters) = (Tape::new(formula), formula.parameters());
    let mut loss = objective.loss(&tape, &parameters);
    let mut inverse_hessian =
        objective.linearize(&tape, &parameters)?.inverse_hessian(&|_| true)?;
    let mut free = vec![true; parameters.len()];
    // For each parameter, its roundings that have not failed yet, the simplest last.
    let mut refused = vec![0; parameters.len()];
    let mut rounded = 1;
    loop {
        let proposal = |index: usize| {
            let affordable = |&(_, value): &(usize, f64)| {
                let held = if value == 0.0 { tape.scopes[index].parameters.clone() } else { 0..0 };
                loss + inverse_hessian.cost(index, value - parameters[index], held)
                    <= limit(rounded)
            };
            let (rank, value) =
                simpler(parameters[index]).enumerate().skip(refused[index]).find(affordable)?;
            Some((rank, index, value))
        };
        let proposals = (0..parameters.len()).filter(|&index| free[index]).filter_map(proposal);
        let Some((rank, index, value)) = proposals.min_by_key(|&(rank, index, _)| (rank, index))
        else {
            break;
        };
        let (mut trial, mut trial_inverse, mut trial_free) =
            (parameters.clone(), inverse_hessian.clone(), free.clone());
        for inner in tape.scopes[index].parameters.clone().filter(|_| value == 0.0) {
            trial_inverse.hold(inner);
            trial_free[inner] = false;
        }
        trial_inverse.pin(&mut trial, index, value);
        trial_free[index] = false;
        let mut reached = objective.loss(&tape, &trial);
        if reached > limit(rounded) {
            let stopping = Stopping { steps: 2, floor: loss, free: Some(&trial_free), ..stopping };
            reached = levenberg_marquardt(objective, &tape, &mut trial, reached, stopping).loss;
        }
        if reached <= limit(rounded) {
            (loss, parameters, inverse_hessian, free, rounded) =
                (reached, trial, trial_inverse, trial_free, rounded + 1);
        } else {
            refused[index] = rank + 1;
        }
    }
    formula.set_parameters(&parameters);
    Some(())
}
