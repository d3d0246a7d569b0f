"""Symbolic regression of x⁴ + x³ + x² + x with three automatically defined functions."""

import numpy as np

import gpmark
from gpmark import problems

x = np.arange(-10, 10) / 10
table = problems.regression(
    {"x": x}, x**4 + x**3 + x**2 + x, functions="+ - * % neg sin cos", constants=(-1, 1)
)
algorithm = gpmark.StandardGP(
    population_size=100, initial_depth=(2, 3), tournament_size=3, mutation_probability=0.2
)
result = gpmark.evolve(problems.with_adfs(table, 2, 2, 2), algorithm, seed=1, max_generations=40)
for name, branch in zip(["main", "adf0", "adf1", "adf2"], result.best.children, strict=True):
    print(name, "=", branch.to_infix(digits=3))
print("fitness", result.fitness)
