import math
import pickle

import numpy as np
import pytest

import gpmark
from gpmark import diversity, problems
from gpmark.diversity import Monitor, parse_monitor

TREES = ["(+ x (sin y))", "(+ x (sin y))", "(* x y)", "(+ 2 (cos y))"]


def run(problem="parity-4", algorithm="standard", generations=6, **options):
    config = gpmark.algorithms.get(algorithm, population_size=60, max_depth=9)
    budget = {"max_generations": generations, "stop_when_solved": False}
    return gpmark.evolve(problem, config, seed=3, **budget, **options)


def test_counts():
    assert diversity.Genotypes()(TREES) == 3
    assert diversity.PseudoIsomorphs()(TREES) == 2
    fitness = [0.0, -0.0, math.nan, -math.nan, 1.0, -math.inf, 1.0, 1.0]
    assert diversity.Phenotypes()(fitness) == 4
    shares = np.array([2, 2, 3, 1]) / 8
    assert diversity.Entropy()(fitness) == pytest.approx(-(shares * np.log(shares)).sum())
    assert diversity.Behaviours()([[0.0, math.nan], [-0.0, -math.nan], [0.0, 1.0]]) == 2
    assert diversity.Eve().readings([4, 4, 7, -1, -1, -1]) == {"eve": 2, "eve_share": 1 / 3}
    assert diversity.MarkerDensity(starts=[0, 1], levels=1).readings(TREES) == {
        "marker_density_0_0": 0.75,
        "marker_density_1_1": 0.5,
    }


def test_distances():
    a, b = TREES[0], TREES[2]
    assert diversity.OverlapDistance()(a, b) == 2 / 3
    assert diversity.EditDistance()(a, b) == 3
    assert diversity.EditDistance(discounted=True)(a, b) == 1.75
    assert diversity.SubtreeDistance()(a, b) == pytest.approx(1 - 4 / 7)
    assert diversity.EditDistance().readings(TREES) == {
        "edit_distance": pytest.approx(14 / 6),
        "edit_distance_min": 5 / 4,
    }


def test_output_similarity_matches_numpy():
    generator, measure = np.random.default_rng(0), diversity.OutputSimilarity()
    values = generator.normal(size=(9, 70))
    expected = np.corrcoef(values) ** 2
    for outputs in (values, np.asfortranarray(values * 1e300), values * 1e-300):
        np.testing.assert_allclose(measure.matrix(outputs), expected, atol=1e-13)
    truths = np.asfortranarray(values > 0)
    assert (measure.matrix(truths[:2], truths) == (truths[:2, None] == truths).mean(2)).all()
    undefined = [[0.1] * 3, [0.1] * 3, [2, 2, 2], [1, 2, math.inf], [1, 2, 3]]
    assert measure.population(undefined).max_per_tree.tolist() == [1, 1, 0, 0, 0]
    with pytest.raises(ValueError, match="same cases"):
        measure([1, 2], [1, 2, 3])


@pytest.mark.parametrize("measure", [diversity.Entropy(), diversity.OutputSimilarity()])
def test_measures_of_behaviour_say_what_they_need(measure):
    for trees in (TREES, [gpmark.Tree.parse(tree) for tree in TREES]):
        with pytest.raises(TypeError, match="takes a run's Population, or"):
            measure(trees)


@pytest.mark.parametrize("problem", ["mux-6", "quartic"])
@pytest.mark.parametrize("algorithm", ["standard", "alps", "density-fitness"])
def test_monitors_read_each_generation_and_change_nothing(problem, algorithm):
    watched = run(problem, algorithm, monitors=list(diversity.BY_NAME))
    plain = run(problem, algorithm)
    assert watched.population == plain.population
    assert watched.history[plain.history.columns].equals(plain.history)
    assert watched.history.notna().all().all()
    for kind in diversity.BY_NAME.values():
        measure = kind(max_height=9) if hasattr(kind, "max_height") else kind()
        subjects = list(getattr(plain.population, measure.reads))
        for column, value in measure.readings(subjects).items():
            assert watched.history[column].iloc[-1] == value
        assert pickle.loads(pickle.dumps(Monitor(measure))) == Monitor(measure)


def test_eve_follows_roots():
    history = run(generations=150, monitors="eve").history
    assert (history.eve[0], history.eve_share[0]) == (60, 1 / 60)
    assert history.eve.is_monotonic_decreasing and history.eve.iloc[-1] < 5


def test_a_monitor_takes_unset_scales_from_the_run():
    X = np.linspace(0, 1, 10)[:, None]
    problem = problems.regression(X, X[:, 0] ** 3, constants=(-20, 30))
    monitors = {"own": gpmark.ItemSimilarity(), "set": gpmark.ItemSimilarity(constant_scale=1)}
    result = run(problem, generations=0, monitors=monitors)
    for name, scale in [("own", 50), ("set", 1)]:
        expected = gpmark.ItemSimilarity(max_height=9, constant_scale=scale)(result.population)
        assert result.history[name][0] == pytest.approx(expected, abs=1e-13)
    assert result.history["own"][0] > result.history["set"][0]


@pytest.mark.parametrize("callback", [None, lambda population: False])
def test_periods(callback):
    monitors = {"two": Monitor(lambda p: p.generation, every=2), "three": "genotypes@3"}
    history = run(monitors=monitors, callback=callback).history
    assert history.two.dropna().tolist() == [0, 2, 4, 6]
    assert history.three.dropna().index.tolist() == [0, 3, 6]


@pytest.mark.parametrize(
    ("monitors", "columns"),
    [
        (gpmark.ItemSimilarity(), ["similarity", "similarity_max"]),
        ([diversity.Genotypes, len, lambda p: None], ["genotypes", "len", "monitor"]),
        ({"top": diversity.MarkerDensity(starts=0)}, ["top"]),
        ("marker-density:starts=1,3:levels=3", ["marker_density_1_3", "marker_density_3_5"]),
        (None, []),
    ],
)
def test_column_names(monitors, columns):
    assert list(run(generations=0, monitors=monitors).history)[5:] == columns


def test_monitors_as_text():
    expected = gpmark.ItemSimilarity(mode="additive", symmetric=True, max_lag=3)
    text = "similarity:mode=additive:symmetric=True:max-lag=3@10"
    assert parse_monitor(text) == Monitor(expected, every=10)


@pytest.mark.parametrize(
    ("monitors", "message"),
    [
        ("simlarity", "one of similarity, "),
        ("entropy@0", "every must be at least 1"),
        ("entropy@often", "number of generations"),
        ("similarity:colour=red", "has the settings mode, "),
        (["eve", "eve"], "two columns named 'eve'"),
        ({"mean_size": len}, "two columns named 'mean_size'"),
        ([3], "a monitor must be"),
        ({"sizes": lambda population: population.sizes}, "'sizes' must return one number"),
    ],
)
def test_bad_monitors(monitors, message):
    with pytest.raises((ValueError, TypeError), match=message):
        run(monitors=monitors)
