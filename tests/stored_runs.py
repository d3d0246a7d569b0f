"""The runs with Python code of their own that tests/samples holds.

`python tests/stored_runs.py FOLDER` writes them with whichever gpmark it imports.
"""

import sys
import warnings
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

import gpmark
from gpmark import problems

PASSWORD = "hunter2"
SCALES = {"fitness": 1.0, "errors": 1.0, "function": 1.0, "objective": 1.0, "monitor": 1.0}
X = np.linspace(-1, 1, 9)[:, None]


class Fitness:
    def __init__(self):
        self.calls = 0

    def __call__(self, outputs):
        self.calls += bool(PASSWORD)
        return -abs(outputs - SCALES["fitness"] * X[:, 0] ** 3).clip(max=99).sum(axis=1)


def errors(outputs, login=PASSWORD):
    return abs(outputs - SCALES["errors"] * X[:, 0] ** 3)


def wrong(outputs):
    return errors(outputs) > 0.1


def half(x):
    return SCALES["function"] * x / len(PASSWORD[:2])


@dataclass
class Size:
    login: str

    def __call__(self, population):
        return SCALES["objective"] * population.sizes


def young(login, population, n, rng):
    return rng.choice(population.ages.argsort(kind="stable")[:10], n)


def spread(population):
    return SCALES["monitor"] * population.sizes.std() * bool(PASSWORD)


def failing(population):
    raise ConnectionError(f"cannot log in with {PASSWORD} or hunter2")


def cubic(errors=errors):
    return problems.custom(Fitness(), X=X, functions=["+ - *", half], errors=errors)


def hooked(objective=None):
    objectives = ["density", objective or Size(PASSWORD)]
    return gpmark.Pareto(
        population_size=20, parents=partial(young, PASSWORD), objectives=objectives
    )


def runs():
    """For each checkpoint, its problem and algorithm."""
    wide = np.arange(39.0).reshape(3, 13)
    many = ["+ - * / sin cos exp log tanh abs sqrt square", half]
    return {
        "hooks": (cubic(), hooked()),
        "boolean-errors": (cubic(wrong), gpmark.DensityLexicase(population_size=20)),
        "tournament": (
            problems.regression(wide, [1, 5, 2], functions=many),
            gpmark.Pareto(population_size=20, tournament_size=7, objectives=[Size(PASSWORD)]),
        ),
    }


def namesakes(path, generations):
    """A run whose own functions have names that became built in after version 0.1.0."""
    functions = ["+ *", {"erf": half, "atan": np.hypot, "ASIN": np.cbrt}]
    problem = problems.regression(X, np.exp(X[:, 0]), functions=functions)
    options = {"initial": ["(erf (atan x0 (ASIN x0)))"], "max_generations": generations}
    return gpmark.evolve(
        problem, gpmark.StandardGP(population_size=20), seed=1, checkpoint=path, **options
    )


def evolve(name, path, generations):
    return gpmark.evolve(
        *runs()[name], seed=1, monitors=spread, max_generations=generations, checkpoint=path
    )


def experiment(trials, **more):
    algorithms = {name: algorithm for name, (_, algorithm) in runs().items()} | more
    own = {"cubic": cubic(), "boolean": cubic(wrong)}
    return gpmark.Experiment(own, algorithms, trials=trials, max_generations=6, monitors=spread)


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    folder.mkdir()
    for name in runs():
        evolve(name, folder / f"{name}.checkpoint", 6)
    namesakes(folder / "namesakes.checkpoint", 6)
    with warnings.catch_warnings(action="ignore"):
        experiment(1, failing=hooked(failing)).run(folder / "experiment", jobs=1)
    (folder / "experiment" / ".lock").unlink(missing_ok=True)
