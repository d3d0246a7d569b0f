//! Finds the law of a pendulum in a table, with no Python: `cargo run --release --example
//! fit_table`.

use std::f64::consts::TAU;
use std::sync::Arc;
use std::time::Instant;

use gpmark::Function::{Add, Div, Mul, Sqrt};
use gpmark::eval::Table;
use gpmark::regression::likelihood::Gaussian;
use gpmark::regression::{Config, Dataset, Fit, Inputs, Noise, Options};
use gpmark::{Kind, Name, Result, Rng, Workers};

const ROWS: usize = 200;

fn pendulum() -> Result<String> {
    let mut rng = Rng::new(0);
    let [length, gravity]: [Vec<f64>; 2] =
        [(0.1, 3.0), (1.6, 25.0)].map(|range| (0..ROWS).map(|_| rng.between(range)).collect());
    let period: Vec<f64> = (0..ROWS).map(|row| TAU * (length[row] / gravity[row]).sqrt()).collect();

    let (names, config) = (["length", "gravity"].map(Name::from), Config::default());
    let table = Table::of_numbers(&names, [length, gravity], ROWS, 0)?;
    let variables = names.map(|name| Kind::Variable { name, lag: 0 }).to_vec();
    let inputs = Inputs::new(&[Add, Mul, Div, Sqrt], variables, table, vec![1.0; ROWS], config)?;
    let data = Dataset::new(&inputs, &period, Arc::new(Gaussian))?;

    let options = Options::new(&config, 30, 20_000);
    let front = Fit::new(options, Workers::new(None), &mut (), Instant::now())
        .regression(&data, &Noise::Auto)?
        .front;
    front.choice().trees[0].to_infix()
}

fn main() -> Result<()> {
    println!("period = {}", pendulum()?);
    Ok(())
}

#[test]
fn it_finds_the_law() {
    let formula = pendulum().unwrap();
    assert_eq!(formula, "2*pi*sqrt(length/gravity)");
}
