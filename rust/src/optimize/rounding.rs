//! Replaces fitted parameters by simple ones where the fit does not suffer.

use super::{Objective, Stopping, levenberg_marquardt};
use crate::algebra::normal_form::Sum;
use crate::closed_form::ClosedForm;
use crate::eval::tape::Tape;

pub fn to_digits(number: f64, digits: usize) -> f64 {
    format!("{number:.0$e}", digits - 1).parse().unwrap_or(number)
}

/// Makes 0.214 of 0.21399999999999997, which sums and products of rounded parameters leave behind,
/// and restores a closed form likewise.
pub fn clean(number: &mut f64) {
    let near = [to_digits(*number, 10), ClosedForm::nearest(*number).value.copysign(*number)];
    let is_same = |value: &f64| (value - *number).abs() <= 4.0 * f64::EPSILON * number.abs();
    *number = near.into_iter().find(is_same).unwrap_or(*number);
}

/// Values near `number`, the simplest first.
fn simpler(number: f64) -> impl Iterator<Item = f64> {
    let fractions = [1.0, 2.0]
        .map(|parts| (number * parts).round() / parts)
        .into_iter()
        .filter(|value| value.abs() <= 10.0);
    let decimal = move |digits| to_digits(number, digits);
    [0.0]
        .into_iter()
        .chain(fractions)
        .chain((1..=4).map(decimal))
        .chain([ClosedForm::nearest(number).value.copysign(number)])
        .chain((5..=8).map(decimal))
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
    let (config, mut loss) = (stopping.config, objective.loss(&tape, &parameters));
    // Without this, a parameter that has next to no effect would make up for others by any amount.
    let restraint = |(index, number): (usize, &f64)| {
        let own = config.rounding_restraint * (limit(1) - loss) / (number * number);
        if index > 0 && own.is_finite() { own.max(0.0) } else { 0.0 }
    };
    let restraints: Vec<f64> = parameters.iter().enumerate().map(restraint).collect();
    let normal = objective.linearize(&tape, &parameters)?.with_prior(&restraints, &parameters);
    let mut inverse_hessian = normal.inverse_hessian(&|_| true)?;
    let mut free = vec![true; parameters.len()];
    // For each parameter, how many of its simplest roundings have been passed over.
    let mut refused = vec![0; parameters.len()];
    let (mut rounded, mut saved) = (1, 0.0);
    loop {
        // A closed form, or a weight of 1 within a bracket, needs no digits, which is worth more.
        let limit = |index: usize, value: f64| {
            let is_saved =
                value.abs() == 1.0 && index >= tape.parts.len() || ClosedForm::of(value).is_some();
            saved + limit(rounded + if is_saved { config.unit_roundings } else { 0 })
        };
        let proposal = |index: usize| {
            let affordable = |&(_, value): &(usize, f64)| {
                let held = if value == 0.0 { tape.scopes[index].parameters.clone() } else { 0..0 };
                let (room, cost) = (
                    limit(index, value),
                    inverse_hessian.cost(index, value - parameters[index], held),
                );
                let reach = || ((room - loss) / inverse_hessian.cost(index, 1.0, 0..0)).sqrt();
                loss + cost <= room
                    && ClosedForm::of(value)
                        .is_none_or(|form| form.chance(reach()) <= config.closed_form_chance)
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
        if reached > limit(index, value) {
            let stopping = Stopping {
                steps: config.rounding_steps,
                floor: loss,
                free: Some(&trial_free),
                ..stopping
            };
            reached = levenberg_marquardt(objective, &tape, &mut trial, reached, stopping).loss;
        }
        let is_near = |at: usize| {
            !trial_free[at] || trial[at].abs() <= config.rounding_growth * parameters[at].abs()
        };
        if reached <= limit(index, value) && (1..trial.len()).all(is_near) {
            saved += (reached - limit(0, 0.0)).max(0.0);
            (loss, parameters, inverse_hessian, free, rounded) =
                (reached, trial, trial_inverse, trial_free, rounded + 1);
        } else {
            refused[index] = rank + 1;
        }
    }
    formula.set_parameters(&parameters);
    Some(())
}

/// The parameters in a comparison or a sign have no slope, so each gets the fewest digits that keep
/// the loss in `limit`.
pub fn round_steps(objective: &mut dyn Objective, formula: &mut Sum, limit: f64) {
    fn nth(formula: &mut Sum, place: usize, rank: usize) -> Option<&mut Sum> {
        let factors = formula.nth_sum(place)?.terms.iter_mut().flat_map(|term| &mut term.factors);
        let steps = factors.filter(|factor| factor.base.is_step());
        steps.flat_map(|step| step.base.sums_mut()).nth(rank)
    }
    for place in 0..formula.count_sums() {
        for rank in 0.. {
            let Some(mut parameters) = nth(formula, place, rank).map(Sum::parameters) else {
                break;
            };
            for index in 0..parameters.len() {
                let (own, mut trial) = (parameters[index], formula.clone());
                let fits = |&number: &f64| {
                    parameters[index] = number;
                    nth(&mut trial, place, rank)
                        .into_iter()
                        .for_each(|sum| sum.set_parameters(&parameters));
                    number == own
                        || objective.loss(&Tape::new(&trial), &trial.parameters()) <= limit
                };
                let rounded = (1..=8).map(|digits| to_digits(own, digits)).find(fits);
                parameters[index] = rounded.unwrap_or(own);
                nth(formula, place, rank)
                    .into_iter()
                    .for_each(|sum| sum.set_parameters(&parameters));
            }
        }
    }
}
