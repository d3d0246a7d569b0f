//! The Pareto front, the Pareto tournament and the elites, against quadratic versions.

use gpmark::selection::{EliteTies, Standings, elites, pareto_tournament};
use gpmark::{Individual, Rng, Workers};

/// Few distinct values, so that ties are common.
fn column(len: usize, rng: &mut Rng) -> Vec<f64> {
    let values = [-2.0, 0.0, 0.25, 0.5, 1.0, 7.0, f64::NEG_INFINITY];
    let distinct = 1 + rng.below(values.len());
    (0..len).map(|_| rng.choose(&values[..distinct])).collect()
}

fn obvious_front(standings: &Standings) -> Vec<usize> {
    let point = |index: usize| {
        let objectives = standings.objectives.iter().map(|column| column[index]);
        objectives.chain([-standings.fitness[index]]).collect::<Vec<_>>()
    };
    let beats = |a: usize, b: usize| match point(a) == point(b) {
        true => (standings.tie_breaks[a], b) < (standings.tie_breaks[b], a),
        false => point(a).iter().zip(point(b)).all(|(&a, b)| a <= b),
    };
    let all = 0..standings.fitness.len();
    all.clone().filter(|&b| !all.clone().any(|a| beats(a, b))).collect()
}

#[test]
fn the_front_is_the_obvious_one_and_always_survives() {
    let mut rng = Rng::new(1);
    for trial in 0..1000 {
        let len = 1 + rng.below(40);
        let objectives: Vec<_> = (0..trial % 4).map(|_| column(len, &mut rng)).collect();
        let tie_breaks: Vec<_> = (0..len).map(|_| rng.below(1 + trial % 3) as u32).collect();
        let fitness = &column(len, &mut rng);
        let standings = Standings { fitness, objectives: &objectives, tie_breaks: &tie_breaks };
        let mut front = standings.front(&Workers::new(None)).unwrap();
        front.sort_unstable();
        assert_eq!(front, obvious_front(&standings));

        let target = 1 + rng.below(len);
        let size = rng.choose(&[2, 2, 3, 7, 1000]);
        let survives =
            pareto_tournament(&standings, target, size, &mut rng, &Workers::new(None)).unwrap();
        assert!(front.iter().all(|&member| survives[member]));
        assert_eq!(survives.iter().filter(|&&lives| lives).count(), target.max(front.len()));
    }
}

#[test]
fn one_removal_follows_the_pairs_that_have_a_loser() {
    // 0 is the front. 1 and 2 are incomparable, 3 ties with 2 but is larger, and 4 loses to all.
    let standings = Standings {
        fitness: &[9.0, 5.0, 3.0, 3.0, 1.0],
        objectives: &[vec![0.0, 2.0, 1.0, 1.0, 3.0]],
        tie_breaks: &[1, 1, 1, 2, 1],
    };
    let (mut rng, mut removals) = (Rng::new(2), [0.0_f64; 5]);
    for _ in 0..8000 {
        let survives = pareto_tournament(&standings, 4, 2, &mut rng, &Workers::new(None)).unwrap();
        removals[survives.iter().position(|lives| !lives).unwrap()] += 1.0;
    }
    for (found, expected) in removals.into_iter().zip([0.0, 1000.0, 1000.0, 2000.0, 4000.0]) {
        assert!((found - expected).abs() <= 4.0 * expected.sqrt(), "{removals:?}");
    }
}

#[test]
fn elites_are_the_head_of_a_stable_sort() {
    let mut rng = Rng::new(3);
    for _ in 0..200 {
        let member =
            |(founder, fitness)| Individual { fitness, ..Individual::unscored(0, 0, founder) };
        let population: Vec<_> = (0..).zip(column(20, &mut rng)).map(member).collect();
        let count = rng.below(22);
        for ties in [EliteTies::Child, EliteTies::Elite] {
            let mut sorted = population.clone();
            if ties == EliteTies::Elite {
                sorted.reverse();
            }
            sorted.sort_by(|a, b| b.fitness.total_cmp(&a.fitness));
            let found = elites(&population, count, ties).map(|elite| elite.founder);
            assert!(found.eq(sorted.iter().take(count).map(|elite| elite.founder)));
        }
    }
}

#[test]
fn a_tournament_removes_all_its_dominated_members() {
    // Each is dominated by the one before, so a tournament of 4 keeps only its first.
    let standings = Standings {
        fitness: &[5.0, 4.0, 3.0, 2.0, 1.0],
        objectives: &[vec![0.0; 5]],
        tie_breaks: &[0; 5],
    };
    let (mut rng, mut survivals) = (Rng::new(3), [0.0_f64; 5]);
    for _ in 0..5000 {
        let survives = pareto_tournament(&standings, 2, 4, &mut rng, &Workers::new(None)).unwrap();
        (0..5).for_each(|index| survivals[index] += f64::from(survives[index]));
    }
    // The survivors are that one and the one who was not drawn.
    for (found, expected) in survivals.into_iter().zip([5000.0, 2000.0, 1000.0, 1000.0, 1000.0]) {
        assert!((found - expected).abs() <= 4.0 * expected.sqrt(), "{survivals:?}");
    }
}
