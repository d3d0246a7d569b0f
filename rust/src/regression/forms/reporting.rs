//! A fitted form as the user gets it: its constants with their standard errors.

use super::Form;
use super::formula::{Formula, name_of};
use super::jacobian::Jacobian;
use super::problem::Problem;
use crate::error::{invalid, quoted, require};
use crate::regression::levels::LevelTable;
use crate::regression::uncertainty::{Constant, Scores, Uncertainty, spread_of_errors};
use crate::regression::{Front, Member, Regression};
use crate::{Name, Result};

/// A constant takes part in a dependence if it has this share in it.
const LEAST_SHARE: f64 = 1e-6;
/// So many degrees of freedom make Student's t normal.
const KNOWN_DISPERSION: f64 = 1e9;

/// Each of the formula's constants that earlier ones can stand in for, with its level and those.
pub fn redundant(problem: &mut Problem) -> Vec<(Name, usize, Vec<Name>)> {
    problem.evaluate(&problem.values(), |_| true);
    let (slots, jacobian) = (&problem.slots, Jacobian::new(problem, |_| true));
    let name = |slot: usize| problem.formula.constants[slots[slot].constant].name;
    let (lengths, factors) = (jacobian.lengths(slots), jacobian.factors(slots, &[]));
    let described = |(unknown, mix): (usize, Vec<f64>)| {
        let takes_part = |&at: &usize| mix[at].abs() * lengths[at] > LEAST_SHARE * lengths[unknown];
        let others = (0..mix.len()).filter(takes_part).map(|at| name(jacobian.unknowns[at].0));
        let (mut others, (slot, place)) = (others.collect::<Vec<_>>(), jacobian.unknowns[unknown]);
        others.dedup();
        (name(slot), place - slots[slot].range.start, others)
    };
    factors.dependences().take(problem.slots.len()).map(described).collect()
}

/// Fails unless the rows determine every constant.
pub fn require_determined(problem: &mut Problem, form: &Form) -> Result<()> {
    let Some((name, level, others)) = redundant(problem).into_iter().next() else { return Ok(()) };
    let constant = problem.formula.constants.iter().find(|one| one.name == name);
    let category = constant.and_then(|one| one.category).map(|at| problem.data.categories[at].name);
    let label = category.and_then(|column| form.levels.get(column.as_str())?.get(level));
    let place = label.map_or(String::new(), |label| format!(" at the level {}", quoted(label)));
    let others: Vec<_> = others.iter().map(|name| name.as_str()).collect();
    Err(match others[..] {
        [] => invalid!(
            "the data do not determine {name}{place}, which has no effect on the best fit; give it \
             a fixed value or limits, or take it out of the form"
        ),
        _ => invalid!(
            "the data cannot tell {name}{place} from {}, as only a combination of them affects the \
             fit; give one a fixed value, or take it out of the form",
            others.join(" and ")
        ),
    })
}

/// `problem` holds all rows, and its formula's constants are in the order of the tree.
pub fn reported(problem: &mut Problem, is_law: bool) -> Result<Regression> {
    let (data, formula, subset) = (problem.data, problem.formula, problem.subset);
    let loss = problem.evaluate(&problem.values(), |_| true);
    let (count, outputs) = (problem.rows(), problem.residuals.outputs.to_vec());
    let target: Vec<f64> = subset.rows.iter().map(|&row| data.target[row]).collect();
    let mut freedom = (count - formula.unknowns()) as f64;
    let has_labels = data.likelihood.name() == "logistic";
    let variance = if has_labels {
        let total: f64 = subset.weights.iter().sum();
        for (at, weight) in subset.weights.iter().enumerate() {
            let share = data.likelihood.prediction(-outputs[at].abs());
            problem.residuals.sqrt_weights[at] = (weight / total * share * (1.0 - share)).sqrt();
        }
        freedom = KNOWN_DISPERSION;
        1.0 / count as f64
    } else {
        let scores = Scores::new(data, &target, &outputs, &subset.weights);
        problem.residuals.sqrt_weights.copy_from_slice(&scores.sqrt_weights);
        scores.dispersion / freedom
    };
    let (slots, jacobian) = (&problem.slots, Jacobian::new(problem, |_| true));
    let factors = jacobian.factors(slots, &[]);
    let mut errors: Vec<_> =
        formula.constants.iter().map(|one| vec![0.0; one.values.len()]).collect();
    for (&(slot, place), own) in jacobian.unknowns.iter().zip(factors.variances()) {
        errors[slots[slot].constant][place - slots[slot].range.start] = (variance * own).sqrt();
    }
    require!(
        errors.iter().flatten().all(|error| error.is_finite()),
        "the form's slopes are too large or too small to compute standard errors; rescale the columns"
    );

    // Intervals add the plain constants' variance alone, so the errors must include the levels'.
    let error = |at: usize| {
        let [levels, others] = factors.leverages(at);
        let inflation = (1.0 + levels) / (1.0 - levels - others).max(1e-9);
        (target[at] - data.likelihood.prediction(outputs[at])) * inflation.sqrt()
    };
    let left_out: Vec<f64> = (0..count).map(error).collect();
    let (noise, quantiles) = spread_of_errors(data, subset, &left_out, &outputs);
    let (constants, tables) = constants_and_tables(problem, &errors);
    let uncertainty = Uncertainty {
        form: formula.tree.clone(),
        covariance_factor: covariance_factor(problem, variance.sqrt()),
        degrees_of_freedom: freedom,
        is_given: true,
        constants,
        noise,
        quantiles,
    };
    let limit = data.likelihood.tail_scale().map_or(f64::INFINITY, |scale| {
        data.config.noise.outlier_deviations * scale * data.target_scaling.scale
    });
    let outliers = (0..count).filter(|&at| (target[at] - outputs[at]).abs() > limit);
    let member = Member {
        trees: vec![formula.with_values(|_| true)?],
        // The likelihood of labels measures twice the log loss.
        loss: if has_labels { loss / 2.0 } else { loss },
        is_law,
        tables,
        uncertainty: Some(uncertainty),
        ..Member::default()
    };
    Ok(Regression {
        front: Front { members: vec![member], chosen: 0 },
        loss: data.likelihood.name(),
        outliers: outliers.map(|at| subset.rows[at]).collect(),
    })
}

fn constants_and_tables(
    problem: &Problem,
    errors: &[Vec<f64>],
) -> (Vec<Constant>, Vec<LevelTable>) {
    let (Formula { tree, constants }, mut plain, mut tables) = (problem.formula, vec![], vec![]);
    for (constant, errors) in constants.iter().zip(errors) {
        let (name, values) = (constant.name.to_string(), &constant.values);
        let place = tree.nodes().iter().position(|node| name_of(node) == Some(constant.name));
        match constant.category {
            None => plain.push(Constant {
                name,
                place: place.unwrap_or_default(),
                value: values[0],
                standard_error: errors[0],
            }),
            Some(category) => tables.push(LevelTable {
                name,
                column: problem.data.categories[category].name.to_string(),
                values: values.clone(),
                standard_errors: errors.clone(),
                pooled: values.iter().map(|value| value / values.len() as f64).sum(),
                first: None,
            }),
        }
    }
    (plain, tables)
}

/// Of the plain constants, given the levels' values. A fixed one has a row of zeros.
fn covariance_factor(problem: &Problem, deviation: f64) -> Vec<Vec<f64>> {
    let jacobian = Jacobian::new(problem, |slot| problem.slots[slot].category.is_none());
    let factors = jacobian.factors(&problem.slots, &[]);
    let columns: Vec<_> =
        (0..jacobian.unknowns.len()).map(|at| factors.inverse_column(at)).collect();
    let plain = problem.formula.constants.iter().enumerate().filter(|one| one.1.category.is_none());
    let unknown = |(constant, _)| {
        jacobian.unknowns.iter().position(|&(slot, _)| problem.slots[slot].constant == constant)
    };
    let unknowns: Vec<Option<usize>> = plain.map(unknown).collect();
    let row = |at: usize| {
        let entry = |column: &Option<usize>| Some(deviation * columns[(*column)?][unknowns[at]?]);
        unknowns[at..].iter().map(|column| entry(column).unwrap_or(0.0)).collect()
    };
    (0..unknowns.len()).map(row).collect()
}
