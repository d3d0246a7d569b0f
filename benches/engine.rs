//! The parts of a generation, each on 500 random trees: `cargo bench --bench engine`.

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use gpmark::diversity::{Marker, densities};
use gpmark::eval::{Table, Word, evaluate};
use gpmark::problem::{Problem, Regression, TruthTable};
use gpmark::selection::{Standings, pareto_tournament};
use gpmark::variation::{Grower, Limits, Method, crossover_points};
use gpmark::vector::Real;
use gpmark::{Forest, Id, Rng, Tree, Workers};

const TREES: usize = 500;
const LIMITS: Limits = Limits { max_depth: 17, max_size: 300 };

fn population(problem: &dyn Problem) -> (Forest, Vec<Id>) {
    let (mut forest, mut rng) = (Forest::default(), Rng::new(0));
    let grower = Grower::new(problem.primitives(), &mut forest);
    let roots = (0..TREES).map(|_| grower.tree(&mut forest, Method::Full, LIMITS, &mut rng).0);
    let roots = roots.collect();
    (forest, roots)
}

fn points<T: Real>(rows: usize) -> Table<T> {
    let mut rng = Rng::new(0);
    let column = (0..rows).map(|_| T::from_f64(rng.between((-1.0, 1.0))));
    Table::of_numbers(&["x".into()], [column], rows, 0).unwrap()
}

/// The throughput is in nodes times cases.
fn evaluate_on<W: Word>(
    criterion: &mut Criterion,
    name: &str,
    problem: &dyn Problem,
    table: &Table<W>,
) {
    let (forest, roots) = population(problem);
    let trees: Vec<Tree> = roots.iter().map(|&root| forest.tree(root)).collect();
    let (workers, mut out) = (Workers::new(Some(1)), vec![W::zeroed(); TREES * table.used_width()]);
    let work = trees.iter().map(Tree::size).sum::<usize>() * table.cases();
    criterion
        .benchmark_group("evaluation")
        .throughput(Throughput::Elements(work as u64))
        .bench_function(format!("{name}/{}", table.cases()), |bencher| {
            bencher.iter(|| evaluate(&trees, table, &workers, &mut out).unwrap())
        });
}

fn evaluation(criterion: &mut Criterion) {
    for problem in [TruthTable::even_parity(5).unwrap(), TruthTable::multiplexer(11).unwrap()] {
        evaluate_on(criterion, "bool", &problem, &problem.inputs);
    }
    let quartic = Regression::quartic(0).unwrap();
    for rows in [20, 1000] {
        evaluate_on(criterion, "float64", &quartic, &points::<f64>(rows));
        evaluate_on(criterion, "float32", &quartic, &points::<f32>(rows));
    }
}

fn breeding_and_survival(criterion: &mut Criterion) {
    let ((mut forest, roots), mut rng) =
        (population(&TruthTable::even_parity(5).unwrap()), Rng::new(1));
    let mut group = criterion.benchmark_group("generation");
    group.throughput(Throughput::Elements(TREES as u64));

    let cells = forest.cells().len();
    group.bench_function("crossover", |bencher| {
        bencher.iter(|| {
            forest.truncate(cells);
            let points = crossover_points(&forest, &roots, &mut rng);
            let child = |index| points.graft(index, &mut forest, points[index ^ 1].subtree, LIMITS);
            (0..TREES).filter_map(child).count()
        })
    });

    let density =
        |levels| densities(&Marker { start: 0, levels }.of_roots(&forest, roots.iter().copied()));
    for levels in [2, 3] {
        group.bench_function(format!("markers/{levels}"), |bencher| {
            bencher.iter(|| density(levels))
        });
    }

    let standings = Standings {
        fitness: &roots.iter().map(|_| rng.below(33) as f64).collect::<Vec<_>>(),
        objectives: &[density(2)],
        tie_breaks: &roots.iter().map(|&root| forest[root].size).collect::<Vec<_>>(),
    };
    let workers = Workers::new(Some(1));
    group.bench_function("pareto front", |bencher| bencher.iter(|| standings.front(&workers)));
    group.bench_function("pareto tournament", |bencher| {
        bencher.iter(|| pareto_tournament(&standings, TREES / 2, 2, &mut rng, &workers))
    });
}

criterion_group!(benches, evaluation, breeding_and_survival);
criterion_main!(benches);
