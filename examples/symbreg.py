"""Symbolic regression of x⁴ + x³ + x² + x by standard GP."""

import numpy as np

import gpmark

x = np.arange(-10, 10) / 10
problem = gpmark.problems.regression(
    {"x": x}, x**4 + x**3 + x**2 + x, functions="+ - * % neg sin cos", constants=(-1, 1)
)
algorithm = gpmark.StandardGP(
    population_size=300,
    initial_depth=(1, 2),
    tournament_size=3,
    crossover_probability=0.5,
    mutation_probability=0.1,
    mutations="subtree",
)
result = gpmark.evolve(problem, algorithm, seed=1, max_generations=40)
print(result.history.tail())
print(result.best.to_infix(digits=3))
