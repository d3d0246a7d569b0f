"""Symbolic regression on 10,000 rows, with a function and a fitness that are written in NumPy."""

import numpy as np

import gpmark

x = np.linspace(-1, 1, 10_000)
y = x**4 + x**3 + x**2 + x


def ratio(a, b):
    """Division that gives 1 where it has no finite result."""
    with np.errstate(all="ignore"):
        return np.nan_to_num(a / b, nan=1, posinf=1, neginf=1)


def squared_error(outputs):
    """`outputs` has a row for each new tree of a generation."""
    with np.errstate(all="ignore"):
        return ((outputs - y) ** 2).sum(axis=1)


functions = ["+", "-", "*", "neg", "sin", "cos", ratio]
problem = gpmark.problems.custom(
    squared_error, X={"x": x}, functions=functions, maximize=False, target=1e-12
)
algorithm = gpmark.StandardGP(population_size=300, initial_depth=(1, 2), tournament_size=3)
result = gpmark.evolve(problem, algorithm, seed=1, max_generations=15)
print(-result.fitness, result.best)
