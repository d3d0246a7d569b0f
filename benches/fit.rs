//! A whole fit, on Friedman's first function with noise: `cargo bench --bench fit`.

use std::sync::Arc;
use std::time::Instant;

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use gpmark::Function::*;
use gpmark::eval::Table;
use gpmark::regression::likelihood::Gaussian;
use gpmark::regression::{Config, Dataset, Fit, Inputs, Noise, Options};
use gpmark::{Kind, Name, Rng, Workers};

const EVALUATIONS: u64 = 25_000;

fn friedman(rows: usize) -> Dataset {
    let (mut rng, names) = (Rng::new(0), ["a", "b", "c", "d", "e"].map(Name::from));
    let columns: [Vec<f64>; 5] = names.map(|_| (0..rows).map(|_| rng.unit()).collect());
    let value = |row: usize| {
        let [a, b, c, d, e] = columns.each_ref().map(|column| column[row]);
        let wave = (std::f64::consts::PI * a * b).sin();
        10.0 * wave + 20.0 * (c - 0.5).powi(2) + 10.0 * d + 5.0 * e + rng.within(1.0)
    };
    let target: Vec<f64> = (0..rows).map(value).collect();
    let table = Table::of_numbers(&names, columns, rows, 0).unwrap();
    let functions = [Add, Sub, Mul, Div, Square, Sqrt, Exp, Log, Pow, Sin, Cos, Tanh];
    let variables = names.map(|name| Kind::Variable { name, lag: 0 }).to_vec();
    let inputs = Inputs::new(&functions, variables, table, vec![1.0; rows], Config::default());
    Dataset::new(&inputs.unwrap(), &target, Arc::new(Gaussian)).unwrap()
}

fn whole_fit(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("fit");
    group.sample_size(10).throughput(Throughput::Elements(EVALUATIONS));
    for rows in [100, 10_000] {
        let data = friedman(rows);
        group.bench_function(format!("{rows} rows"), |bencher| {
            bencher.iter(|| {
                let options = Options::new(&data.config, 50, EVALUATIONS);
                Fit::new(options, Workers::new(Some(1)), &mut (), Instant::now())
                    .regression(&data, &Noise::Auto)
                    .unwrap()
            })
        });
    }
}

criterion_group!(benches, whole_fit);
criterion_main!(benches);
