"""Lexicase parents, and DensityLexicase."""

import numpy as np
import pytest

import gpmark
from gpmark import DensityLexicase, StandardGP, algorithms, evolve, problems

COPIES = {"crossover_probability": 0, "elites": 0, "parents": "lexicase"}


def generations(problem, algorithm, count, **options):
    seen = []
    options |= {"max_generations": count, "stop_when_solved": False, "callback": seen.append}
    evolve(problem, algorithm, seed=1, **options)
    return seen


def test_it_is_the_default_where_there_are_per_case_errors():
    assert evolve("mux-6", seed=1).algorithm == DensityLexicase().resolve(boolean=True)
    blind = problems.custom(lambda trees: [tree.size for tree in trees], terminals="x")
    assert evolve(blind, seed=1, max_generations=2).algorithm.name == "density-fitness"
    for algorithm in (DensityLexicase(), StandardGP(parents="lexicase")):
        with pytest.raises(ValueError, match="no per-case errors"):
            evolve(blind, algorithm, max_generations=2)


def test_the_advice_for_a_problem_without_errors_works():
    blind = problems.custom(lambda trees: [tree.size for tree in trees], terminals="x")
    with pytest.raises(ValueError, match=r'parents="tournament".*discard_twins=False'):
        evolve(blind, DensityLexicase(parents="tournament"), max_generations=2)
    advised = DensityLexicase(parents="tournament", discard_twins=False)
    assert evolve(blind, advised, max_generations=2).generations == 2


def test_given_settings_outlast_the_defaults():
    given = DensityLexicase(crossover_probability=0, patience=0, discard_twins=False)
    real = given.resolve(boolean=False)
    assert (real.crossover_probability, real.patience, real.discard_twins) == (0, 0, False)
    assert (real.max_depth, real.max_size, real.marker_levels) == (17, 300, 3)
    assert real.resolve(boolean=False) == real


@pytest.mark.parametrize(
    ("problem", "limit"), [("mux-11", 16_000), ("parity-5", 70_000), ("quartic", 150_000)]
)
def test_it_needs_few_evaluations(problem, limit):
    results = [evolve(problem, seed=seed, max_evaluations=400_000) for seed in range(9)]
    assert np.median([result.evaluations for result in results]) < limit


def test_a_specialist_breeds_however_unfit_and_the_dominated_never():
    X = {"a": [1, 1, 1, 0], "b": [0, 0, 0, 1], "c": [1, 1, 0, 0]}
    initial = ["a", "b", "(or b b)"] + ["c"] * 397
    algorithm = StandardGP(population_size=400, **COPIES)
    _, after = generations(problems.truth_table(X, [1] * 4), algorithm, 1, initial=initial)
    texts = [str(tree) for tree in after]
    assert set(texts) == {"a", "b"}
    assert 70 < texts.count("b") < 130


@pytest.mark.parametrize("rows", [20, 1000, 20_000])
def test_real_specialists_share_the_parents_by_their_rows(rows):
    first = np.arange(rows) < rows // 4
    X = {"a": np.where(first, 0.0, 9), "b": np.where(first, 9.0, 0), "c": np.ones(rows)}
    algorithm = StandardGP(population_size=400, lexicase_epsilon=0, **COPIES)
    problem = problems.regression(X, np.zeros(rows))
    _, after = generations(problem, algorithm, 1, initial=["a", "b"] + ["c"] * 398)
    texts = [str(tree) for tree in after]
    assert set(texts) == {"a", "b"}
    assert 70 < texts.count("a") < 130


# A climber picks no parents.
@pytest.mark.parametrize("name", [name for name in algorithms.BY_NAME if name != "hill-climbing"])
@pytest.mark.parametrize("problem", ["mux-11", "quartic"])
def test_it_goes_with_any_survival(name, problem):
    algorithm = algorithms.get(name, parents="lexicase", population_size=100)
    best = evolve(problem, algorithm, seed=1, max_evaluations=4000).history.best_fitness
    assert best.iloc[-1] > best.iloc[0]


@pytest.mark.parametrize("problem", ["parity-15", "vladislavleva-4"])
def test_sampled_cases_give_one_run_at_any_thread_count(problem):
    algorithm = DensityLexicase(opening=0)
    one, two = (evolve(problem, algorithm, seed=1, max_generations=4, threads=n) for n in (1, 2))
    assert one.population == two.population


def test_every_child_that_is_scored_counts():
    scored = []

    def fitness(outputs):
        scored.append(len(outputs))
        return -np.abs(outputs - 3).sum(axis=1)

    problem = problems.custom(fitness, X={"x": [1, 2, 4]}, errors=lambda outputs: abs(outputs - 3))
    result = evolve(problem, DensityLexicase(patience=3), seed=1, max_generations=40)
    assert result.evaluations == sum(scored)


def test_a_users_errors_are_asked_for_about_once_a_tree():
    X, asked = {"x": np.linspace(-1, 1, 9)}, []

    def errors(outputs):
        asked.append(len(outputs))
        return abs(outputs - np.exp(X["x"]))

    problem = problems.custom(lambda out: -abs(out - np.exp(X["x"])).sum(1), X=X, errors=errors)
    result = evolve(problem, DensityLexicase(opening=0), seed=1, max_generations=40)
    assert sum(asked) < 1.05 * result.evaluations


def test_twins_go_first_and_the_best_stays():
    def distinct(discard_twins):
        seen = generations("quartic", DensityLexicase(discard_twins=discard_twins, opening=0), 30)
        best = np.array([population.fitness.max() for population in seen])
        assert (np.diff(best) >= 0).all()
        assert {len(population) for population in seen} == {300}
        return len(np.unique(seen[-1].errors, axis=0))

    assert distinct(True) >= 298
    assert distinct(False) < 270


def test_a_stuck_run_starts_over_and_still_reports_its_best():
    calls = []

    def fitness(trees):
        """Rises until generation 30, and is flat after that."""
        calls.append(None)
        return np.full(len(trees), len(calls) if len(calls) <= 31 else 0)

    def restarts(patience):
        calls.clear()
        algorithm = DensityLexicase(parents="uniform", discard_twins=False, patience=patience)
        seen = generations(problems.custom(fitness, terminals="x y"), algorithm, 60)
        return [p.generation for p in seen[1:] if (p.ages == 1).all()]

    assert restarts(5) == [45, 51, 57]
    assert restarts(20) == [51]
    assert restarts(0) == []
    result = evolve("parity-6", DensityLexicase(patience=1), seed=1, max_generations=100)
    assert result.fitness == result.history.best_fitness.max() > result.population.fitness.max()


def test_tiny_gains_do_not_hold_off_a_restart():
    calls = []

    def fitness(trees):
        calls.append(None)
        return np.full(len(trees), 0 if len(calls) == 1 else 1 + 1e-9 * len(calls))

    algorithm = DensityLexicase(parents="uniform", discard_twins=False, patience=5)
    seen = generations(problems.custom(fitness, terminals="x y"), algorithm, 8)
    assert [p.generation for p in seen[1:] if (p.ages == 1).all()] == [7]


def test_each_start_opens_with_uniform_parents():
    picked = []

    def parents(population, n, rng):
        picked.append(population.generation)
        return rng.integers(len(population), size=n)

    flat = problems.custom(lambda trees: np.zeros(len(trees)), terminals="x y")
    algorithm = DensityLexicase(parents=parents, discard_twins=False, patience=5, opening=3)
    generations(flat, algorithm, 12)
    assert picked == [3, 4, 9, 10]
    assert DensityLexicase(parents=parents).resolve(boolean=False).opening == 0


def test_joining_keeps_both_subtrees():
    algorithm = StandardGP(population_size=40, crossover_probability=1, join_probability=1)
    _, after = generations("parity-2", algorithm, 1, initial=["d0", "d1"] * 20)
    assert {tree.size for tree in after[:36]} == {3}
    assert gpmark.Tree.parse("(and d0 d1)") in after or gpmark.Tree.parse("(or d0 d1)") in after


def test_crossover_children_can_be_spared_mutation():
    def sizes(mutate_crossed):
        settings = {"mutation_probability": 1, "mutations": "insert", "elites": 0}
        algorithm = StandardGP(crossover_probability=0.5, mutate_crossed=mutate_crossed, **settings)
        return set(generations("parity-2", algorithm, 1, initial=["d0"] * 500)[1].sizes)

    assert (sizes(True), sizes(False)) == ({3}, {1, 3})


@pytest.mark.parametrize(
    "settings",
    [
        {"children": 0},
        {"patience": -1},
        {"opening": 0.5},
        {"discard_twins": "yes"},
        {"mutate_crossed": None},
        {"mutation_probability": None},
        {"join_probability": 2},
        {"lexicase_pool": 1},
        {"lexicase_epsilon": float("nan")},
        {"population_size": 1_000_000},
    ],
)
def test_bad_settings(settings):
    with pytest.raises((TypeError, ValueError), match=next(iter(settings))):
        DensityLexicase(**settings)


@pytest.mark.parametrize(
    ("budget", "opening"),
    [({"max_evaluations": 25_000}, 41), ({"max_generations": 30}, 15), ({"max_time": 9}, 120)],
)
def test_the_default_opening_takes_at_most_half_of_the_budget(budget, opening):
    options = budget | {"callback": lambda _: True}
    assert evolve("quartic", **options).algorithm.opening == opening
    assert evolve("quartic", DensityLexicase(opening=99), **options).algorithm.opening == 99


def test_a_resumed_run_keeps_its_opening(tmp_path):
    first = evolve("quartic", seed=1, max_generations=6, checkpoint=tmp_path / "run")
    resumed = evolve("quartic", max_generations=12, checkpoint=tmp_path / "run")
    unbroken = evolve("quartic", first.algorithm, seed=1, max_generations=12)
    assert resumed.algorithm.opening == 3 and resumed.population == unbroken.population
