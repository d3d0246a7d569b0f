use std::sync::Arc;

use super::fitter::{Fitter, System};
use super::records::{Records, Signals};
use crate::eval::Table;
use crate::optimize::Objective;
use crate::regression::likelihood::Gaussian;
use crate::regression::{Config, Inputs};
use crate::{Function, Kind, Name, Rng, Tree};

/// Coupled equations with a hidden state, in one run and in runs side by side.
#[test]
fn slopes_of_a_whole_system_match_finite_differences() {
    let (rows, names, mut rng) = (150, ["u", "a", "b"].map(Name::from), Rng::new(3));
    let columns = names.map(|_| (0..rows).map(|_| rng.within(1.0)).collect::<Vec<_>>());
    let variables = [(0, 0), (0, 2), (1, 1), (1, 3), (2, 1), (2, 2)];
    let variables = variables.map(|(at, lag)| Kind::Variable { name: names[at], lag });
    let weights = (0..rows).map(|row| f64::from(row % 90 >= 3)).collect();
    let table = Table::of_numbers(&names, columns, rows, 3).unwrap();
    let inputs =
        Inputs::new(Function::ALL, variables.to_vec(), table, weights, Config::for_systems());
    let signals = Signals { outputs: names[1..].to_vec(), state: Some("s".into()) };
    let records =
        Records::new(&inputs.unwrap(), &signals, &(Arc::new(Gaussian) as _), &[]).unwrap();
    let equations = [
        "(+ (+ (* 0.5 a[-1]) (* 0.2 (* a[-3] b[-2]))) (tanh (+ 0.1 (* 0.7 s[-2]))))",
        "(+ (+ (* -0.4 b[-1]) (* 0.3 (square s[-1]))) (+ (* 0.3 a[-1]) u[-2]))",
        "(+ (+ (* 0.6 s[-1]) (* -0.2 s[-3])) (sin (* 0.8 u)))",
    ];
    let read = |text: &str| records.data[0].algebra.read(&text.parse::<Tree>().unwrap());
    for excerpt in [records.beginning(rows), records.excerpt(rows, 0)] {
        let objective = &mut Fitter::new(&records, &excerpt, None).objective;
        let initial = (0..objective.run.initial_values()).map(|_| rng.within(1.0)).collect();
        let system = System { equations: equations.map(read).into(), initial };
        let (tape, parameters) = objective.set(&system.equations, &system.initial, None);
        objective.loss(&tape, &parameters);
        let normal = objective.linearize(&tape, &parameters).unwrap();
        assert!(system.initial.len() >= 6);
        for index in 0..parameters.len() {
            let [ahead, behind] = [1e-6, -1e-6].map(|change| {
                let mut moved = parameters.clone();
                moved[index] += change;
                objective.loss(&tape, &moved)
            });
            // An undamped step in one number gains its length times half the slope.
            let step = normal.step(0.0, &|other| other == index).filter(|own| own.0[index] != 0.0);
            let found = step.map_or(0.0, |(step, gain)| -2.0 * gain / step[index]);
            assert!((found - (ahead - behind) / 2e-6).abs() < 1e-7, "parameter {index}");
        }
    }
}
