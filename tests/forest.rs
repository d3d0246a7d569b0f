//! Shared subtrees, crossover, markers and the memo, against flat and obvious versions.

use std::collections::HashMap;

use gpmark::diversity::Marker;
use gpmark::eval::{Evaluator, Measure, Memo, Table, Word, evaluate};
use gpmark::problem::{Constants, Primitives};
use gpmark::variation::{Among, Grower, Limits, Method, Points, crossover_points};
use gpmark::{Forest, Function, Id, Name, Node, Rng, Tree, Workers};

const LIMITS: Limits = Limits { max_depth: 7, max_size: 40 };

fn names() -> [Name; 2] {
    ["x".into(), "y".into()]
}

fn random_trees(functions: &[Function], forest: &mut Forest, rng: &mut Rng) -> Vec<Id> {
    let plain = Primitives::plain(functions, &names()).unwrap();
    let primitives = Primitives::new(
        plain.functions,
        plain.terminals,
        vec![Constants::Uniform(-2.0, 2.0)],
        None,
    );
    let grower = Grower::new(&primitives.unwrap(), forest);
    let methods = [Method::Grow, Method::Full].into_iter().cycle().take(100);
    methods.map(|method| grower.tree(forest, method, LIMITS, rng).0).collect()
}

/// Children where they are within the limits, and else their parents.
fn cross(forest: &mut Forest, parents: &[Id], rng: &mut Rng) -> Vec<Id> {
    let points = crossover_points(forest, parents, rng);
    let child = |(index, &parent): (usize, &Id)| {
        points.graft(index, forest, points[index ^ 1].subtree, LIMITS).unwrap_or(parent)
    };
    parents.iter().enumerate().map(child).collect()
}

/// The tree with leaves that all differ, so that a subtree has only one place.
fn labelled(first: usize, tree: &Tree) -> Tree {
    let label = |(place, &node): (usize, &Node)| match node.kind.arity() {
        0 => Node::constant((first + place) as f64),
        _ => node,
    };
    Tree::new(tree.nodes().iter().enumerate().map(label).collect()).unwrap()
}

fn place_of(subtree: &Tree, tree: &Tree) -> usize {
    (0..tree.size()).find(|&place| tree.subtree(place) == *subtree).unwrap()
}

fn assert_holds(forest: &Forest, root: Id, tree: &Tree) {
    let functions = tree.nodes().iter().filter(|node| node.kind.arity() > 0).count();
    let cell = forest[root];
    assert_eq!(forest.tree(root), *tree);
    assert_eq!(
        [cell.size, cell.functions, cell.levels].map(|figure| figure as usize),
        [tree.size(), functions, tree.depth() + 1]
    );
}

#[test]
fn crossover_splices_prefix_order_unless_over_a_limit() {
    let (mut forest, mut rng) = (Forest::default(), Rng::new(1));
    let trees: Vec<Tree> = (0..)
        .zip(random_trees(Function::ALL, &mut forest, &mut rng))
        .map(|(index, root)| labelled(100 * index, &forest.tree(root)))
        .collect();
    let roots: Vec<Id> = trees.iter().map(|tree| forest.plant(tree)).collect();
    let mut refused = 0;
    for _ in 0..60 {
        let points = crossover_points(&forest, &roots, &mut rng);
        for (index, parent) in trees.iter().enumerate() {
            let donor = points[index ^ 1].subtree;
            let (old, mut nodes) = (forest.tree(points[index].subtree), parent.nodes().to_vec());
            let place = place_of(&old, parent);
            nodes.splice(place..place + old.size(), forest.tree(donor).nodes().iter().copied());
            let child = Tree::new(nodes).unwrap();
            let fits = child.size() <= LIMITS.max_size as usize
                && child.depth() <= LIMITS.max_depth as usize;
            let grafted = points.graft(index, &mut forest, donor, LIMITS);
            assert_eq!(grafted.is_some(), fits);
            grafted.inspect(|&root| assert_holds(&forest, root, &child));
            refused += usize::from(!fits);
        }
    }
    assert!((100..5900).contains(&refused), "both outcomes must be common, not {refused} of 6,000");
}

#[test]
fn points_are_uniform_among_their_kind() {
    const DRAWS: usize = 40_000;
    let (mut forest, mut rng) = (Forest::default(), Rng::new(2));
    let tree: Tree = "(if (sin 1) (+ 2 (* 3 4)) (if 5 6 (cos 7)))".parse().unwrap();
    let roots = vec![forest.plant(&tree); DRAWS];
    let mut pick = |among| Points::pick(&forest, &roots, |_| among, &mut rng);
    let cases = [
        (pick(Among::Functions), 1.0),
        (pick(Among::Leaves), 0.0),
        (pick(Among::Nodes), 6.0 / 13.0),
        (crossover_points(&forest, &roots, &mut rng), 0.9),
    ];
    for (points, share_of_functions) in cases {
        let mut counts = HashMap::new();
        (0..DRAWS).for_each(|index| *counts.entry(points[index].subtree).or_insert(0.0) += 1.0);
        for (id, cell) in (0..).zip(forest.cells()).skip(1) {
            let share: f64 = if cell.size > 1 {
                share_of_functions / 6.0
            } else {
                (1.0 - share_of_functions) / 7.0
            };
            let (count, expected) = (counts.get(&id).unwrap_or(&0.0), share * DRAWS as f64);
            assert!((count - expected).abs() <= 4.0 * expected.sqrt(), "{count}, not {expected}");
        }
    }
}

#[test]
fn retaining_keeps_the_trees_and_nothing_else() {
    let (mut forest, mut rng) = (Forest::default(), Rng::new(3));
    let parents = random_trees(Function::ALL, &mut forest, &mut rng);
    let mut kept = cross(&mut forest, &parents, &mut rng)[..30].to_vec();
    let trees: Vec<Tree> = kept.iter().map(|&root| forest.tree(root)).collect();
    forest.retain(&mut kept.iter_mut().collect::<Vec<_>>());
    kept.iter().zip(&trees).for_each(|(&root, tree)| assert_holds(&forest, root, tree));
    assert!(forest.cells().len() <= 1 + trees.iter().map(Tree::size).sum::<usize>());
}

#[test]
fn copying_trees_out_together_is_copying_each() {
    let (mut forest, mut rng) = (Forest::default(), Rng::new(8));
    let parents = random_trees(Function::ALL, &mut forest, &mut rng);
    // Crossing a tree with itself repeats subtrees within one tree.
    let selfed: Vec<Id> = parents.iter().flat_map(|&parent| [parent; 2]).collect();
    let roots = [cross(&mut forest, &selfed, &mut rng), selfed].concat();
    assert!(forest.trees(&roots).into_iter().eq(roots.iter().map(|&root| forest.tree(root))));
}

#[test]
fn marker_numbers_are_equal_exactly_when_marker_texts_are() {
    let (mut forest, mut rng) = (Forest::default(), Rng::new(4));
    let mut roots =
        random_trees(&[Function::Sin, Function::Add, Function::If], &mut forest, &mut rng);
    roots.extend(cross(&mut forest, &roots.clone(), &mut rng));
    let trees: Vec<Tree> = roots.iter().map(|&root| forest.tree(root)).collect();
    for (start, levels) in (0..6).flat_map(|start| [1, 2, 3, 99].map(|levels| (start, levels))) {
        let marker = Marker { start, levels };
        let texts: Vec<String> = trees.iter().map(|tree| marker.text(tree)).collect();
        let flat: Vec<u64> = trees.iter().map(|tree| marker.of_tree(tree)).collect();
        let shared = marker.of_roots(&forest, roots.iter().copied());
        for (a, b) in (0..trees.len()).flat_map(|a| (0..a).map(move |b| (a, b))) {
            assert_eq!([flat[a] == flat[b], shared[a] == shared[b]], [texts[a] == texts[b]; 2]);
        }
    }
}

/// Words as bits, with every NaN alike.
trait Bits: Word {
    fn bits(self) -> u64;
}

impl Bits for u64 {
    fn bits(self) -> u64 {
        self
    }
}

impl Bits for f64 {
    fn bits(self) -> u64 {
        if self.is_nan() { 1 } else { self.to_bits() }
    }
}

/// A sum that rounds, so that it shows the order of its terms.
struct Checksum;

impl<W: Bits> Measure<W> for Checksum {
    fn block(&self, _: usize, outputs: &[W]) -> f64 {
        outputs.iter().map(|word| word.bits() as f64).sum()
    }
}

fn assert_evaluators_agree<W: Bits>(functions: &[Function], table: &Table<W>) {
    let (mut forest, mut rng) = (Forest::default(), Rng::new(5));
    let mut roots = random_trees(functions, &mut forest, &mut rng);
    // This budget is outgrown between one tidying and the next.
    let tight = Memo::new((forest.cells().len() + 400) * table.width() * size_of::<W>());
    let mut evaluators = [
        Evaluator::forgetful(Workers::new(Some(1))),
        Evaluator::new(Workers::new(Some(3))),
        Evaluator { memo: tight, ..Evaluator::new(Workers::new(Some(1))) },
    ];
    let bits = |words: Vec<W>| words.into_iter().map(Bits::bits).collect::<Vec<_>>();
    for generation in 0..8 {
        let trees: Vec<Tree> = roots.iter().map(|&root| forest.tree(root)).collect();
        let mut flat = vec![W::zeroed(); trees.len() * table.used_width()];
        evaluate(&trees, table, &Workers::new(Some(1)), &mut flat).unwrap();
        let totals = evaluators[0].totals(table, &forest, &roots, &Checksum).unwrap();
        for evaluator in &mut evaluators {
            assert!(bits(evaluator.outputs(table, &forest, &roots).unwrap()) == bits(flat.clone()));
            assert!(evaluator.totals(table, &forest, &roots, &Checksum).unwrap() == totals);
        }
        roots.rotate_left(1);
        roots = cross(&mut forest, &roots, &mut rng);
        if generation % 4 == 3 {
            let former = forest.retain(&mut roots.iter_mut().collect::<Vec<_>>());
            evaluators.iter_mut().for_each(|evaluator| evaluator.memo.retain(&former));
        }
    }
}

#[test]
fn the_memo_and_threads_change_no_bit_of_real_outputs() {
    let mut rng = Rng::new(6);
    for rows in [1, 20, 256, 700] {
        let columns =
            [(); 2].map(|()| (0..rows).map(|_| rng.between((-3.0, 3.0))).collect::<Vec<_>>());
        assert_evaluators_agree(
            Function::ALL,
            &Table::of_numbers(&names(), columns, rows, 0).unwrap(),
        );
    }
}

#[test]
fn the_memo_and_threads_change_no_bit_of_boolean_outputs() {
    let mut rng = Rng::new(7);
    let logic: Vec<Function> = Function::ALL.iter().copied().filter(|f| f.is_logic()).collect();
    for rows in [32, 100, 130, 200, 20_000] {
        let columns = [(); 2].map(|()| (0..rows).map(|_| rng.chance(0.5)).collect::<Vec<_>>());
        assert_evaluators_agree(&logic, &Table::of_truths(&names(), columns, rows).unwrap());
    }
}
