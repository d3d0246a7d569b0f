//! Matrices of item similarity beside the plain version: `cargo bench --bench diversity`.
//!
//! The plain version would take minutes, so it is timed on a sample of pairs, with each tree's
//! items listed beforehand.

#[path = "../tests/plain/mod.rs"]
mod plain;

use std::hint::black_box;
use std::sync::Arc;
use std::time::Instant;

use gpmark::algorithm::{Generational, Scheme, Settings};
use gpmark::diversity::{Distance, Marker, Pairwise};
use gpmark::problem::TruthTable;
use gpmark::run::{Budget, Run};
use gpmark::selection::{EliteTies, Parents};
use gpmark::variation::{Crossover, DEPTHS, Initialization, Limits};
use gpmark::{Rng, Tree, Workers};

/// The population after 200 generations of standard GP on parity-5.
fn evolved() -> Vec<Tree> {
    let settings = Settings {
        population_size: 500,
        limits: Limits { max_depth: 17, max_size: 300 },
        crossover_probability: 0.9,
        initialization: Initialization::Ramped,
        initial_depth: DEPTHS,
        crossover: Crossover::Subtree,
        join_probability: 0.0,
        mutation_probability: 0.0,
        mutate_crossed: true,
        mutations: Vec::new(),
        parents: Parents::Tournament,
        tournament_size: 2,
        parsimony: 1.0,
        lexicase_pool: None,
        lexicase_epsilon: 1.0,
        marker: Marker { start: 0, levels: 2 },
        marker_schedule: None,
        shrink_solutions: false,
    };
    let scheme = Scheme::Generational(Generational { elites: 50, elite_ties: EliteTies::Elite });
    let mut run = Run::new(Arc::new(TruthTable::even_parity(5).unwrap()), settings, scheme, 1);
    run.finish(&Budget { max_generations: Some(200), ..Budget::default() }).unwrap();
    let population = run.population();
    population.forest.trees(&population.roots())
}

/// A tree of exactly `size` nodes over five variables, each leaf with a number of its own.
fn random_text(size: usize, rng: &mut Rng) -> String {
    if size == 1 {
        let number = rng.between((-1.0, 1.0));
        return if rng.chance(0.3) {
            format!("{number}")
        } else {
            format!("{number}*x{}", rng.below(5))
        };
    }
    if size == 2 || rng.chance(0.1) {
        return format!("({} {})", rng.choose(&["sin", "cos", "exp"]), random_text(size - 1, rng));
    }
    let (function, left) = (rng.choose(&["+", "-", "*", "/"]), 1 + rng.below(size - 2));
    format!("({function} {} {})", random_text(left, rng), random_text(size - 1 - left, rng))
}

/// The least of several timings.
fn seconds(repeats: usize, mut work: impl FnMut()) -> f64 {
    let time = |_| {
        let start = Instant::now();
        work();
        start.elapsed().as_secs_f64()
    };
    (0..repeats).map(time).fold(f64::INFINITY, f64::min)
}

fn matrix_seconds(measure: &impl Pairwise<Subject = Tree>, trees: &[Tree], threads: usize) -> f64 {
    let (workers, mut out) = (Workers::new(Some(threads)), vec![0.0; trees.len() * trees.len()]);
    seconds(7, || measure.matrix(trees, None, &workers, black_box(&mut out)).unwrap())
}

fn plain_seconds(trees: &[Tree], pairs: usize) -> f64 {
    let (measure, mut rng) = (black_box(plain::defaults()), Rng::new(0));
    let items: Vec<_> = trees.iter().map(|tree| plain::items(&measure, tree)).collect();
    let sample: Vec<_> = (0..pairs).map(|_| rng.distinct_pair(trees.len())).collect();
    let compare = |&(a, b): &(usize, usize)| {
        black_box(plain::similarity(&measure, &items[a], &items[b]));
    };
    seconds(3, || sample.iter().for_each(compare)) * (trees.len() * trees.len()) as f64
        / pairs as f64
}

fn main() {
    let mut rng = Rng::new(0);
    let random = (0..1000).map(|_| random_text(50, &mut rng).parse().unwrap()).collect();
    let populations = [("500 from parity-5", evolved(), 100), ("1,000 random", random, 2000)];
    println!("| Trees | Plain | One core | Speed-up | Two cores | Gain | Overlap distance |");
    println!("|---|---|---|---|---|---|---|");
    for (name, trees, pairs) in populations {
        let plain = plain_seconds(&trees, pairs);
        let [one, two] = [1, 2].map(|threads| matrix_seconds(&plain::defaults(), &trees, threads));
        let overlap = matrix_seconds(&Distance::Overlap, &trees, 1);
        println!(
            "| {name} | {plain:.0} s | {:.0} ms | {:.0} | {:.0} ms | {:.2} | {:.1} ms |",
            1e3 * one,
            plain / one,
            1e3 * two,
            one / two,
            1e3 * overlap,
        );
    }
}
