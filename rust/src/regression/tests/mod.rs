//! The algebra against plain evaluation, and exact derivatives against finite differences.

mod bounds;
mod influence;

use std::sync::Arc;

use super::likelihood::{Bernoulli, Gamma, Gaussian, Laplace, Likelihood, Poisson, Student};
use super::sample::{Sample, Units};
use super::sampling::Subset;
use super::system::Simulation;
use super::{Config, Dataset, Inputs};
use crate::eval::tape::Tape;
use crate::eval::{Table, value_at};
use crate::optimize::Objective;
use crate::{Function, Kind, Name, Node, Rng, Tree};

const ROWS: usize = 24;
/// Whole and half parameters set off the special rules.
const NUMBERS: [f64; 12] = [-2.0, -1.0, -0.7, -0.5, 0.0, 0.3, 0.5, 1.0, 1.5, 2.0, 3.0, 4.1];

/// The rules depend on which functions there are to write with.
const FUNCTION_SETS: [&[Function]; 4] = {
    use Function::*;
    [
        Function::ALL,
        &[Add, Sub, Mul, Div, Square, Sqrt, Pow, Exp, Log],
        &[Add, Mul, Pow, Exp, Log, Cos],
        &[Sub, Mul, Div, Sqrt, Exp, Log, Sin],
    ]
};

/// Two records of a positive input, an input of either sign and an output from 0 to 1.
fn data(functions: &[Function], likelihood: Arc<dyn Likelihood>, is_simulated: bool) -> Dataset {
    let (mut rng, names) = (Rng::new(1), ["x", "z", "y"].map(Name::from));
    let columns: [Vec<f64>; 3] = [(0.5, 2.0), (-2.0, 2.0), (0.0, 1.0)]
        .map(|range| (0..ROWS).map(|_| rng.between(range)).collect());
    let weights = (0..ROWS).map(|row| if row % 12 < 2 { 0.0 } else { rng.between((0.5, 2.0)) });
    let variables = [(0, 0), (1, 1), (2, 1), (2, 2)]
        .map(|(column, lag)| Kind::Variable { name: names[column], lag });
    let (weights, target) = (weights.collect(), columns[2].clone());
    let table = Table::of_numbers(&names, columns, ROWS, 2).unwrap();
    let inputs = Inputs::new(functions, variables.to_vec(), table, weights, Config::default());
    let data = Dataset::new(&inputs.unwrap(), &target, likelihood).unwrap();
    let (outputs, equations) =
        (vec![names[2]], vec![Tree::new(vec![Node::constant(0.0)]).unwrap()]);
    let model = Arc::new(Simulation { outputs, equations, subject: 0, horizon: None });
    if is_simulated { Dataset { model, ..data } } else { data }
}

fn random_tree(data: &Dataset, depth: usize, rng: &mut Rng) -> Tree {
    let (mut nodes, mut open) = (Vec::new(), vec![0]);
    while let Some(level) = open.pop() {
        let node = if level < depth && (level == 0 || rng.chance(0.8)) {
            rng.choose(&data.primitives.functions).into()
        } else if rng.chance(0.3) {
            Node::constant(rng.choose(&NUMBERS))
        } else {
            let number = if rng.chance(0.7) { 1.0 } else { rng.choose(&NUMBERS) };
            Node { kind: rng.choose(&data.algebra.variables), number }
        };
        open.extend(std::iter::repeat_n(level + 1, node.kind.arity()));
        nodes.push(node);
    }
    Tree::new(nodes).unwrap()
}

/// The tree's value in a row, with every result but a constant passed through `disturb`.
fn value(tree: &Tree, data: &Dataset, row: usize, mut disturb: impl FnMut(f64) -> f64) -> f64 {
    tree.fold(|node, arguments: &[f64]| match node.kind {
        Kind::Constant => node.number,
        Kind::Function(function) => {
            let arguments = [0, 1, 2].map(|index| arguments.get(index).copied().unwrap_or(0.0));
            disturb(value_at(function, arguments))
        }
        variable => disturb(node.number * data.values(data.algebra.index(variable).unwrap())(row)),
    })
}

fn is_close(a: f64, b: f64) -> bool {
    (a - b).abs() <= 1e-6 * (1.0 + b.abs())
}

/// The value, if every part of the tree is moderate and small errors in them stay small.
fn sound_value(tree: &Tree, data: &Dataset, row: usize, rng: &mut Rng) -> Option<f64> {
    let mut is_moderate = true;
    let exact = value(tree, data, row, |part| {
        is_moderate &= part.abs() < 1e3;
        part
    });
    let mut shake = |part: f64| part + 1e-9 * (1.0 + part.abs()) * rng.between((-1.0, 1.0));
    let is_calm =
        is_moderate && (0..24).all(|_| is_close(value(tree, data, row, &mut shake), exact));
    is_calm.then_some(exact)
}

#[test]
fn the_normal_form_and_its_layout_keep_a_trees_values() {
    let mut rng = Rng::new(2015);
    for functions in FUNCTION_SETS {
        let data = data(functions, Arc::new(Gaussian), false);
        let (algebra, mut compared, mut given_up) = (&data.algebra, 0, 0);
        let sample = Sample::<f64>::new(&data, Subset::of(&data, data.rows.to_vec()), Units::User);
        let mut objective = data.model.objective(&sample);
        for _ in 0..1500 {
            let tree = random_tree(&data, 4, &mut rng);
            let mut formula = algebra.read(&tree);
            objective.loss(&Tape::new(&formula), &formula.parameters());
            let written = [algebra.tree(&formula), algebra.tree(&algebra.tidy(formula))];
            let has_pow = tree.nodes().contains(&Function::Pow.into());
            for (&row, taped) in data.rows.iter().zip(objective.outputs()).step_by(4) {
                let Some(expected) = sound_value(&tree, &data, row, &mut rng) else { continue };
                let [Some(first), Some(second)] = &written else {
                    given_up += 1;
                    continue;
                };
                for written in [first, second] {
                    let found = value(written, &data, row, |part| part);
                    assert!(is_close(found, expected), "{tree} = {expected}; {written} = {found}");
                }
                // The tape takes a power through the logarithm of its base.
                let is_excused = taped.is_nan() && has_pow;
                assert!(
                    is_close(taped, expected) || is_excused,
                    "{tree} = {expected}, not {taped}"
                );
                compared += 1;
            }
        }
        // Only very high powers are given up on.
        assert!(compared > 1000 && given_up * 50 < compared, "{compared}, {given_up}");
    }
}

fn tolerance(slope: f64) -> f64 {
    1e-6 + 1e-3 * slope.abs()
}

/// The loss's slope by each number, unless it is large, undefined or kinked there.
fn differences(objective: &mut dyn Objective, tape: &Tape, parameters: &[f64]) -> Option<Vec<f64>> {
    let loss = Some(objective.loss(tape, parameters)).filter(|&loss| loss < 100.0)?;
    let slope = |index: usize| {
        let [ahead, behind] = [1e-6, -1e-6].map(|change| {
            let mut moved = parameters.to_vec();
            moved[index] += change;
            (objective.loss(tape, &moved) - loss) / change
        });
        let slope = (ahead + behind) / 2.0;
        (slope.abs() < 1e4 && (ahead - behind).abs() < tolerance(slope)).then_some(slope)
    };
    (0..parameters.len()).map(slope).collect()
}

/// Compares the slopes of random formulas, and returns how many of those read their own output.
fn compare_slopes(likelihood: Arc<dyn Likelihood>, is_simulated: bool) -> usize {
    let (mut rng, mut compared, mut fed_back) = (Rng::new(2015), 0, 0);
    for functions in FUNCTION_SETS {
        let data = data(functions, likelihood.clone(), is_simulated);
        let subset = data.model.arranged(&data, Subset::of(&data, data.rows.to_vec()));
        let sample = Sample::<f64>::new(&data, subset, Units::User);
        let mut objective = data.model.objective(&sample);
        for _ in 0..500 {
            let tree = random_tree(&data, 3, &mut rng);
            let mut formula = data.algebra.read(&tree);
            let (tape, parameters) = (Tape::new(&formula), formula.parameters());
            let Some(slopes) = differences(objective.as_mut(), &tape, &parameters) else {
                continue;
            };
            let reached = objective.loss(&tape, &parameters);
            // A loss that grows as a logarithm has too few digits left out there for differences.
            if objective.outputs().iter().any(|output| output.abs() > 1e4) {
                continue;
            }
            // The absolute error's local model is rounded off near 0.
            let mut pairs = objective.outputs().into_iter().zip(&sample.target);
            if likelihood.of_errors(2.0) == 2.0
                && pairs.any(|(a, b)| (a - b).abs() < 0.03 * reached)
            {
                continue;
            }
            let Some(normal) = objective.linearize(&tape, &parameters) else { continue };
            // The local model takes the prior's ridge as fixed, which inner parameters change.
            let count = if likelihood.prior_precision() > 0.0 {
                tape.parts.len()
            } else {
                parameters.len()
            };
            for (index, &expected) in slopes.iter().enumerate().take(count) {
                // An undamped step in one number gains its length times half the slope.
                let step = normal.step(0.0, &|other| other == index);
                let found = step
                    .filter(|(step, _)| step[index] != 0.0)
                    .map_or(0.0, |(step, gain)| -2.0 * gain / step[index]);
                assert!(
                    (found - expected).abs() < tolerance(expected),
                    "number {index} of {tree} has the slope {expected}, not {found}"
                );
            }
            compared += 1;
            fed_back += usize::from(tape.variables().iter().any(|&at| at >= 2));
        }
    }
    assert!(compared > 200, "only {compared} formulas were compared");
    fed_back
}

#[test]
fn slopes_on_independent_rows_match_finite_differences() {
    compare_slopes(Arc::new(Gaussian), false);
    compare_slopes(Arc::new(Laplace::MEDIAN), false);
    compare_slopes(Arc::new(Bernoulli), false);
    compare_slopes(Arc::new(Laplace { quantile: 0.8 }), false);
    compare_slopes(Arc::new(Gamma), false);
    compare_slopes(Arc::new(Poisson), false);
    compare_slopes(Arc::new(Student { scale: 0.5 }), false);
}

#[test]
fn slopes_of_a_free_run_match_finite_differences() {
    assert!(compare_slopes(Arc::new(Gaussian), true) > 50);
    assert!(compare_slopes(Arc::new(Laplace::MEDIAN), true) > 50);
}

#[test]
fn moving_variables_through_brackets_keeps_the_values_and_adds_no_node() {
    use Function::*;
    let (mut rng, mut shortened) = (Rng::new(2008), 0);
    let data = data(&[Add, Sub, Mul, Div, Square, Sqrt], Arc::new(Gaussian), false);
    for _ in 0..2000 {
        let tree = random_tree(&data, 4, &mut rng);
        let formula = data.algebra.read(&tree);
        let shortest = data.model.shortest(&data, formula.clone());
        assert!(data.size(&shortest) <= data.size(&formula));
        shortened += usize::from(data.size(&shortest) < data.size(&formula));
        let Some(written) = data.algebra.tree(&shortest) else { continue };
        for &row in data.rows.iter().step_by(5) {
            let Some(expected) = sound_value(&tree, &data, row, &mut rng) else { continue };
            let found = value(&written, &data, row, |part| part);
            assert!(is_close(found, expected), "{tree} = {expected}; {written} = {found}");
        }
    }
    assert!(shortened > 50, "only {shortened} formulas got shorter");
}

#[test]
fn a_draws_weights_make_up_for_the_rows_left_out() {
    let (mut data, mut rng) = (data(Function::ALL, Arc::new(Gaussian), false), Rng::new(2007));
    Arc::make_mut(&mut data.rare_rows).rarity[3] = 40.0;
    let mut totals = [0.0; ROWS];
    for _ in 0..20_000 {
        let subset = Subset::new(&data, 8, &[17], &mut rng);
        assert!(subset.rows.is_sorted() && subset.rows.contains(&17));
        subset.rows.iter().zip(subset.weights).for_each(|(&row, weight)| totals[row] += weight);
    }
    for (total, weight) in totals.iter().zip(&*data.weights) {
        assert!((total / 20_000.0 - weight).abs() <= 0.08 * weight, "{total} for {weight}");
    }
}
