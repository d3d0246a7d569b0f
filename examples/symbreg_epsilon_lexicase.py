"""Symbolic regression with parents picked by epsilon-lexicase selection."""

import numpy as np

import gpmark

x = np.arange(-10, 10) / 10
problem = gpmark.problems.regression(
    {"x": x}, x**4 + x**3 + x**2 + x, functions="+ - * % neg sin cos", constants=(-1, 1)
)
# On real cases, epsilon is the median absolute deviation of each case's errors.
algorithm = gpmark.StandardGP(population_size=300, initial_depth=(1, 2), parents="lexicase")
result = gpmark.evolve(problem, algorithm, seed=1, max_generations=40)
print(result.fitness, result.best.to_infix(digits=3))
