"""A researcher's own parents and objectives."""

import pickle

import numpy as np
import pytest

import gpmark
from gpmark import Pareto, StandardGP, algorithms, evolve


def uniform(population, n, rng):
    return rng.integers(len(population), size=n)


def density(population):
    return population.density


def sizes(population):
    return population.sizes.tolist()


def final(algorithm, problem="parity-5", seed=1):
    return evolve(problem, algorithm, seed=seed, max_generations=12).population


@pytest.mark.parametrize(
    ("hooked", "built_in"),
    [
        (density, gpmark.DensityFitness()),
        ([sizes], Pareto(objectives="size")),
        (["age", density, sizes], Pareto(objectives=["age", "density", "size"])),
        ([lambda population: -1.0 / population.sizes], Pareto(objectives="size")),
    ],
)
def test_a_hook_gives_the_run_of_the_objective_that_it_copies(hooked, built_in):
    assert final(Pareto(objectives=hooked)) == final(built_in)


def test_an_objective_is_called_once_a_generation_on_parents_and_children():
    calls = []

    def objective(population):
        calls.append((population.generation, len(population), population.errors.shape[1]))
        return population.errors[:, 0]

    final(Pareto(objectives=objective, population_size=20))
    assert calls == [(generation, 39, 32) for generation in range(12)]


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
def test_a_non_finite_objective_ranks_last(bad):
    def unless_large(value):
        return Pareto(objectives=lambda population: np.where(population.sizes > 9, value, 0))

    assert final(unless_large(bad)) == final(unless_large(1))


def test_the_picks_become_the_parents_in_order():
    seen = []
    backwards = StandardGP(
        parents=lambda population, n, rng: list(range(n))[::-1], crossover_probability=0, elites=0
    )
    evolve("quartic", backwards, seed=1, max_generations=1, callback=seen.append)
    assert seen[1].trees == seen[0].trees[::-1]


# A climber picks no parents.
@pytest.mark.parametrize("name", [name for name in algorithms.BY_NAME if name != "hill-climbing"])
def test_any_algorithm_takes_parents_whose_generator_follows_the_seed(name):
    algorithm = algorithms.get(name, parents=uniform, population_size=40)
    assert final(algorithm) == final(pickle.loads(pickle.dumps(algorithm)))
    assert final(algorithm) != final(algorithm, seed=2)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"parents": lambda population, n, rng: None}, "integer indices"),
        ({"parents": lambda population, n, rng: np.zeros(n)}, "float64"),
        ({"parents": lambda population, n, rng: [0] * (n + 1)}, "integer indices"),
        ({"parents": lambda population, n, rng: [0, [1]]}, "parents function"),
        ({"parents": lambda population, n, rng: [-1] * n}, "from 0 to 499"),
        ({"parents": lambda population, n, rng: [500] * n}, "from 0 to 499"),
        ({"parents": density}, r"\(population, n, rng\)"),
        ({"objectives": uniform}, r"\(population\)"),
        ({"objectives": lambda population: 1.0}, "one number for each of the 999 trees"),
        ({"objectives": lambda population: population.errors}, r"shape \(999, 32\)"),
        ({"objectives": ["age", lambda population: population.trees]}, "objective 1"),
        ({"objectives": lambda population: ["low"] * 999}, "objective 0"),
        ({"objectives": "height"}, "age, density, size"),
        ({"objectives": ["age", "age"]}, "twice"),
        ({"objectives": 3}, "objectives must be"),
    ],
)
def test_bad_hooks(settings, message):
    with pytest.raises((TypeError, ValueError), match=message):
        final(Pareto(**settings))


@pytest.mark.parametrize("role", ["parents", "objectives"])
def test_an_exception_comes_back_with_its_traceback_and_the_run_so_far(role):
    def failing(population, *rest):
        if population.generation == 3:
            raise LookupError("mine")
        return uniform(population, *rest) if rest else density(population)

    with pytest.raises(LookupError, match="mine") as caught:
        final(Pareto(**{role: failing}))
    assert caught.traceback[-1].name == "failing"
    assert caught.value.result.generations == 3
