"""Made-up tables with the faults of real ones. Each returns inputs and a target."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

Table = tuple[np.ndarray, np.ndarray]


def typos(rng: Generator, rows: int) -> Table:
    """A plane, with 1% of the targets ten times too large."""
    X = rng.normal(10, 3, (rows, 4))
    y = 2 * X[:, 0] + X[:, 1] + rng.normal(0, 2, rows)
    return X, y * np.where(np.arange(rows) % 100 == 7, 10, 1)


def firms(rng: Generator, rows: int) -> Table:
    """Values from sales and profits, all skewed."""
    sales = rng.lognormal(3, 1.6, rows)
    profit = sales * rng.normal(0.05, 0.1, rows)
    value = (1.5 * sales + 6 * np.maximum(profit, 0)) * rng.lognormal(0, 0.4, rows)
    return np.c_[sales, profit, rng.normal(size=rows), rng.lognormal(size=rows)], value


def claims(rng: Generator, rows: int) -> Table:
    """Mostly zeros, and otherwise skewed."""
    X = np.c_[rng.uniform(18, 80, rows), rng.lognormal(0, 0.7, rows), rng.random(rows) < 0.3]
    happens = rng.random(rows) < 0.2 + 0.3 * X[:, 2]
    return X, happens * X[:, 0] * X[:, 1] * rng.gamma(3, 10, rows)


def sensors(rng: Generator, rows: int) -> Table:
    """Heavy tails in correlated inputs and in the noise."""
    X = rng.standard_t(3, (rows, 1)) + 0.4 * rng.standard_t(3, (rows, 5))
    return X, 3 * np.tanh(X[:, 0]) + 0.5 * X[:, 1] + 0.5 * rng.standard_t(2.5, rows)


def counts(rng: Generator, rows: int) -> Table:
    """Small counts, with a rare flag and a column that is mostly 0."""
    sparse = rng.exponential(5, rows) * (rng.random(rows) < 0.2)
    X = np.c_[rng.gamma(2, 2, rows), rng.integers(0, 24, rows), sparse, rng.random(rows) < 0.02]
    return X, rng.poisson(0.5 + X[:, 0] * (1 + (X[:, 1] > 15))).astype(float)


def sentinels(rng: Generator, rows: int) -> Table:
    """A power law in which 9999 stands for a missing target."""
    X = rng.lognormal(0, 0.8, (rows, 3))
    y = 4 * X[:, 0] ** 0.7 * X[:, 1] ** 0.4 * rng.lognormal(0, 0.15, rows)
    return X, np.where(np.arange(rows) % 50 == 3, 9999, y)


MESSY: list[Callable[[Generator, int], Table]] = [typos, firms, claims, sensors, counts, sentinels]

NOISES: dict[str, Callable[[Generator, int], np.ndarray]] = {
    "normal": lambda rng, rows: rng.normal(size=rows),
    "uniform": lambda rng, rows: rng.uniform(5, 6, rows),
    "lognormal": lambda rng, rows: rng.lognormal(size=rows),
    "t3": lambda rng, rows: rng.standard_t(3, rows),
    "counts": lambda rng, rows: rng.poisson(2, rows).astype(float),
}

# Formulas in a and b, with their true constants in the order in which they are printed.
SIMULATED: list[tuple[str, int, Callable[[Generator, np.ndarray], np.ndarray]]] = [
    ("{}*a + {}*b + {}", 3, lambda rng, y: y + rng.normal(0, 0.5, len(y))),
    ("{}*a*b + {}", 2, lambda rng, y: y + 0.3 * rng.standard_t(3, len(y))),
    ("{}*a**2/b", 1, lambda rng, y: y * rng.gamma(100, 0.01, len(y))),
    ("{}*exp(-{}*a/4)", 2, lambda rng, y: y + rng.normal(0, 0.01, len(y))),
]
