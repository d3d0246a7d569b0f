"""The paper's four algorithms."""

import dataclasses
import pickle
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
import reference
from scipy.stats import fisher_exact

from gpmark import ALPS, AgeFitness, DensityFitness, StandardGP, algorithms, evolve

PAPER = ["standard", "alps", "age-fitness", "density-fitness"]


def generations(problem, algorithm, count, **options):
    seen = []
    options |= {"max_generations": count, "stop_when_solved": False, "callback": seen.append}
    evolve(problem, algorithm, seed=1, **options)
    return seen


def confirm(result):
    """Checks a reported solution with the independent evaluator."""
    errors = np.abs(np.array(reference.evaluate(result.best, result.cases.X)) - result.cases.y)
    assert errors.max() <= 0.01


def test_the_defaults_are_the_papers():
    def resolved(name, problem="parity-3"):
        return dataclasses.asdict(evolve(problem, name, max_generations=0).algorithm).items()

    shared = {"population_size": 500, "max_depth": 17, "max_size": 300, "mutation_probability": 0}
    for name in PAPER:
        assert resolved(name) >= (shared | {"crossover_probability": 0.9}).items()
    assert resolved("standard") >= {"elites": 50, "parents": "tournament"}.items()
    assert resolved("alps") >= {"elites": 2, "layers": 10, "age_gap": 20}.items()
    assert resolved("density-fitness") >= {"marker_levels": 2, "parents": "uniform"}.items()
    assert ("marker_levels", 3) in resolved("density-fitness", "quartic")


def test_the_initial_population_is_ramped_half_and_half():
    (population,) = generations("parity-5", "standard", 0)
    assert len(set(population)) == 500
    assert {(t.depth, t.size) for t in population[250:]} == {(3, 15), (4, 31), (5, 63), (6, 127)}
    assert {tree.depth for tree in population[:250]} == set(range(7))


@pytest.mark.parametrize("name", algorithms.BY_NAME)
@pytest.mark.parametrize(("max_size", "max_depth"), [(7, 17), (300, 2), (1, 0)])
def test_no_individual_exceeds_a_limit(name, max_size, max_depth):
    limits = {"max_size": max_size, "max_depth": max_depth}
    algorithm = algorithms.get(name, population_size=60, mutation_probability=0.5, **limits)
    trees = {t for trees in generations("quartic", algorithm, 30, initial=["x"]) for t in trees}
    assert max(tree.size for tree in trees) == min(max_size, 2 ** (max_depth + 1) - 1)
    assert max(tree.depth for tree in trees) <= max_depth


@pytest.mark.parametrize("name", algorithms.BY_NAME)
@pytest.mark.parametrize("size", [2, 3, 21])
def test_tiny_populations_work(name, size):
    last = generations("mux-6", algorithms.get(name, population_size=size), 100)[-1]
    assert last.generation == 100


@pytest.mark.parametrize(
    ("algorithm", "each"),
    [
        (StandardGP(crossover_probability=1, elites=51), 449),
        (StandardGP(crossover_probability=0), 0),
        (StandardGP(crossover_probability=0.5, mutation_probability=1), 450),
        (AgeFitness(crossover_probability=1), 500),
        (DensityFitness(crossover_probability=0), 1),
    ],
)
def test_each_new_tree_counts_one_evaluation(algorithm, each):
    roomy = dataclasses.replace(algorithm, max_size=10_000, max_depth=100)
    history = evolve("parity-5", roomy, seed=1, max_generations=3).history
    assert list(history.evaluations) == [500 + each * generation for generation in range(4)]


def test_a_child_over_a_limit_counts_nothing():
    algorithm = StandardGP(crossover_probability=1, max_size=15)
    assert 700 < evolve("parity-5", algorithm, seed=1, max_generations=1).evaluations < 940


def test_point_mutation_changes_exactly_one_node():
    parent = "(if (not a0) (and d0 d1) d2)"
    algorithm = StandardGP(crossover_probability=0, mutation_probability=1, mutations="point")
    before, after = generations("mux-6", algorithm, 1, initial=[parent] * 500)
    changes = Counter(
        sum(old != new for old, new in zip(before[0].nodes, child.nodes, strict=True))
        for child in after[:450]
    )
    # `if` and `not`, two of the seven nodes, have no other of their arity.
    assert set(changes) == {0, 1}
    assert changes[0] == pytest.approx(450 * 2 / 7, abs=40)


@pytest.mark.parametrize(("ties", "direction"), [("elite", -1), ("child", 1)])
def test_the_elites_follow_the_children_fittest_first(ties, direction):
    seen = generations("parity-5", StandardGP(elite_ties=ties), 5)
    for before, after in pairwise(seen):
        order = sorted(range(500), key=lambda i: (-before.fitness[i], direction * i))
        assert list(after[450:]) == [before[index] for index in order[:50]]


def test_alps_adds_a_layer_at_each_age_limit_and_refills_the_bottom():
    seen = generations("parity-5", ALPS(), 185)
    first_with = {len(population): population.generation for population in reversed(seen)}
    assert first_with == {50: 0, 100: 21, 150: 41, 200: 81, 250: 181}
    assert all(population.ages[:50].max() <= 21 for population in seen)
    assert [p.generation for p in seen[1:] if p.ages[:50].max() <= 1] == list(range(1, 185, 20))


@pytest.mark.parametrize("algorithm", [StandardGP(), AgeFitness(), DensityFitness()])
def test_the_best_is_never_lost(algorithm):
    seen = generations("quartic", algorithm, 30)
    best = [population.fitness.max() for population in seen]
    assert best == sorted(best)
    assert {len(population) for population in seen} == {500}


def test_density_fitness_spares_one_immigrant_grown_and_full_in_turn():
    seen = generations("parity-5", DensityFitness(), 20)[1:]
    assert all(list(np.flatnonzero(population.ages == 0)) == [499] for population in seen)
    is_full = [p[-1].depth >= 3 and p[-1].size == 2 ** (p[-1].depth + 1) - 1 for p in seen]
    assert all(is_full[1::2])
    assert not any(is_full[::2])


def test_age_fitness_keeps_its_immigrant_and_ages_its_survivors():
    for population in generations("parity-5", AgeFitness(), 20)[1:]:
        assert list(np.flatnonzero(population.ages == 1)) == [499]
        assert population.ages.max() <= population.generation + 1


@pytest.mark.parametrize(("start", "levels"), [(0, 2), (1, 3)])
def test_density_is_taken_on_the_chosen_marker(start, levels):
    last = generations("mux-6", DensityFitness(marker_start=start, marker_levels=levels), 10)[-1]
    markers = [reference.marker(tree, start, levels) for tree in last]
    assert list(last.density) == [markers.count(marker) / 500 for marker in markers]


def test_density_fitness_keeps_markers_diverse_where_standard_gp_does_not():
    def commonest(name):
        runs = [evolve("parity-5", name, seed=s, max_generations=200) for s in range(5)]
        return np.mean([run.population.density.max() for run in runs])

    assert commonest("density-fitness") < 0.2 < 0.5 < commonest("standard")


# The paper's solved trials in 100, and their mean evaluations. The slow cells get fewer trials.
@pytest.mark.parametrize(
    ("problem", "name", "trials", "paper_solved", "paper_mean"),
    [
        ("mux-11", "density-fitness", 15, 100, 80_304),
        ("mux-11", "age-fitness", 6, 100, 353_000),
        ("mux-11", "alps", 4, 98, 1_220_000),
        ("parity-5", "density-fitness", 10, 100, 591_788),
        ("quartic", "density-fitness", 6, 98, 481_249),
    ],
)
def test_the_papers_table(problem, name, trials, paper_solved, paper_mean):
    solved = [run for seed in range(trials) if (run := evolve(problem, name, seed=seed)).solved]
    for result in solved:
        confirm(result)
    counts = [[len(solved), trials - len(solved)], [paper_solved, 100 - paper_solved]]
    assert fisher_exact(counts).pvalue > 0.001
    # Running times are skewed: their deviation is about their mean.
    mean = np.mean([result.evaluations for result in solved])
    assert abs(np.log(mean / paper_mean)) < 3 / np.sqrt(trials)


@pytest.mark.parametrize("name", PAPER)
@pytest.mark.parametrize("problem", ["mux-6", "parity-3"])
def test_every_algorithm_finds_true_solutions(name, problem):
    result = evolve(problem, name, seed=0)
    assert result.solved
    confirm(result)


def test_a_misspelt_setting_is_answered_with_the_real_ones():
    with pytest.raises(TypeError, match="no setting 'popsize'; it has population_size, max_depth"):
        ALPS(popsize=10)


def test_a_set_of_mutations_has_one_order_in_every_process():
    mutations = {"subtree", "point", "insert", "delete", "borrow"}
    assert ALPS(mutations=mutations).mutations == tuple(sorted(mutations))


def test_configs_are_frozen_values():
    algorithm = DensityFitness(population_size=1e3)
    assert pickle.loads(pickle.dumps(algorithm)) == algorithm == eval(repr(algorithm))
    assert hash(algorithm) == hash(DensityFitness(population_size=1000))
    with pytest.raises(dataclasses.FrozenInstanceError):
        algorithm.max_size = 1


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("standard", {"population_size": 1}, "population_size must be at least 2"),
        ("standard", {"population_size": 10**12}, "population_size must be at most"),
        ("standard", {"population_size": 10**6}, "to fit in memory"),
        ("standard", {"max_size": 0}, "max_size must be at least 1"),
        ("standard", {"max_depth": 2.5}, "max_depth must be a whole number"),
        ("standard", {"crossover_probability": float("nan")}, "from 0 to 1"),
        ("standard", {"mutation_probability": "0.1"}, "must be a number"),
        ("standard", {"mutations": ["swap"]}, "one of point, subtree"),
        ("standard", {"parents": "roulette"}, "one of uniform, tournament"),
        ("standard", {"elites": 500}, "elites must be at most 499"),
        ("standard", {"elite_ties": "random"}, "one of elite, child"),
        ("standard", {"popsize": 10}, "popsize"),
        ("alps", {"elites": 50}, "elites must be at most 49"),
        ("alps", {"layers": 0}, "layers must be at least 1"),
        ("density-fitness", {"marker_levels": 0}, "marker_levels must be at least 1"),
        ("density", {}, "one of standard, alps"),
    ],
)
def test_bad_settings(name, settings, message):
    with pytest.raises((ValueError, TypeError), match=message):
        algorithms.get(name, **settings)


@pytest.mark.parametrize("kind", [AgeFitness, DensityFitness])
def test_tournament_size_sizes_the_pareto_tournament(kind):
    runs = [generations("mux-6", kind(tournament_size=size), 3) for size in (2, 7, 50, 1000)]
    assert len({run[-1].trees for run in runs}) == 4
    assert {len(population) for run in runs for population in run} == {500}
    assert all(a.fitness.max() <= b.fitness.max() for run in runs for a, b in pairwise(run))


@pytest.mark.parametrize("name", ["alps", "age-fitness", "hfc", "density-lexicase"])
def test_later_random_trees_and_new_roots_are_founders(name):
    seen = generations("parity-5", algorithms.get(name, population_size=60), 100)
    assert min(population.founders.min() for population in seen) == 0
    assert max(population.founders.max() for population in seen) >= len(seen[0])


def test_each_immigrant_has_the_next_founder_number():
    seen = generations("parity-5", DensityFitness(population_size=60), 20)
    assert [population.founders[-1] for population in seen] == list(range(59, 80))
