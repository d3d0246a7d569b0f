"""The usual symbolic regression benchmarks."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, TypeAlias

import numpy as np

from gpmark import _core
from gpmark._checks import valid_seed
from gpmark._core import Tree
from gpmark.io._data import Columns, Floats
from gpmark.problems._base import Cases, Problem
from gpmark.problems._sampling import computed, uniform
from gpmark.problems._tables import Range, regression

Sampler: TypeAlias = Callable[[int, int], Columns]
"""Gives the inputs for a seed and a stream."""

TRAINING, TEST = 0, 1
KOZA = "+ - * % sin cos exp rlog"
FIVE = "x0 x1 x2 x3 x4"
# The rows that test a problem whose authors gave it none.
FRESH_ROWS = 1000


class Definition(NamedTuple):
    target: str | Callable[[Columns], Floats]
    training: Sampler
    test: Sampler
    functions: str = KOZA
    constants: Range | None = None


def _uniform(names: str, low: float, high: float, rows: int) -> Sampler:
    return partial(uniform, dict.fromkeys(names.split(), (low, high)), rows)


def _grid(names: str, low: int, high: int, step: int = 1, *, over: int = 1) -> Sampler:
    def sample(seed: int, stream: int) -> Columns:
        axes = [np.arange(low, high + 1, step) / over for _ in names.split()]
        points = (axis.ravel() for axis in np.meshgrid(*axes, indexing="ij"))
        return dict(zip(names.split(), points, strict=True))

    return sample


def _nguyen(formula: str, low: float = -1, high: float = 1) -> Definition:
    names, rows = ("x y", 100) if "y" in formula else ("x", 20)
    return Definition(
        formula, _uniform(names, low, high, rows), _uniform(names, low, high, FRESH_ROWS)
    )


def _harmonic(columns: Columns) -> Floats:
    """For x = 1, 2, 3, ..."""
    return np.cumsum(1 / columns["x"], dtype=np.float64)


DEFINITIONS = {
    "nguyen-1": _nguyen("x^3 + x^2 + x"),
    "nguyen-2": _nguyen("x^4 + x^3 + x^2 + x"),
    "nguyen-3": _nguyen("x^5 + x^4 + x^3 + x^2 + x"),
    "nguyen-4": _nguyen("x^6 + x^5 + x^4 + x^3 + x^2 + x"),
    "nguyen-5": _nguyen("sin(x^2)*cos(x) - 1"),
    "nguyen-6": _nguyen("sin(x) + sin(x + x^2)"),
    "nguyen-7": _nguyen("log(x + 1) + log(x^2 + 1)", 0, 2),
    "nguyen-8": _nguyen("sqrt(x)", 0, 4),
    "nguyen-9": _nguyen("sin(x) + sin(y^2)", 0, 1),
    "nguyen-10": _nguyen("2*sin(x)*cos(y)", 0, 1),
    "nguyen-11": _nguyen("x^y", 0, 1),
    "nguyen-12": _nguyen("x^4 - x^3 + y^2/2 - y", 0, 1),
    "keijzer-6": Definition(
        _harmonic, _grid("x", 1, 50), _grid("x", 1, 120), "+ * / neg sqrt", (-5, 5)
    ),
    "korns-12": Definition(
        "2 - 2.1*cos(9.8*x0)*sin(1.3*x4)",
        _uniform(FIVE, -50, 50, 10_000),
        _uniform(FIVE, -50, 50, 10_000),
        f"{KOZA} square cube sqrt tan tanh",
        (-5, 5),
    ),
    "vladislavleva-4": Definition(
        "10/(5 + (x0 - 3)^2 + (x1 - 3)^2 + (x2 - 3)^2 + (x3 - 3)^2 + (x4 - 3)^2)",
        _uniform(FIVE, 0.05, 6.05, 1024),
        _uniform(FIVE, -0.25, 6.35, 5000),
        "+ - * % square pow",
        (-5, 5),
    ),
    "pagie-1": Definition(
        "1/(1 + x^-4) + 1/(1 + y^-4)",
        _grid("x y", -50, 50, 4, over=10),
        _uniform("x y", -5, 5, FRESH_ROWS),
    ),
}


@dataclass(frozen=True, repr=False)
class RegressionBenchmark(Problem):
    key: str

    boolean = False

    @property
    def name(self) -> str:
        return self.key

    def test_cases(self, seed: int = 0) -> Cases:
        """The rows that `test_fitness` uses."""
        return self._drawn(seed, TEST).cases()

    def test_fitness(self, tree: Tree, seed: int = 0) -> float:
        return float(self._drawn(seed, TEST).fitness([tree])[0])

    def _build(self, seed: int) -> _core.Problem:
        return self._drawn(seed, TRAINING)._build(seed)

    def _drawn(self, seed: int, stream: int) -> Problem:
        target, training, test, functions, constants = DEFINITIONS[self.key]
        X = (test if stream == TEST else training)(valid_seed(seed), stream)
        y = computed(target, X) if isinstance(target, str) else target(X)
        return regression(X, y, functions=functions, constants=constants)
