"""Formulas coevolve with sets of ten points, which are fit if the best formula misses them."""

import numpy as np

import gpmark


def target(x):
    return x**4 + x**3 + x**2 + x


def problem_on(x):
    return gpmark.problems.regression({"x": x}, target(x), functions="+ - * % neg sin cos")


def errors(tree, sets):
    outputs = gpmark.evaluate([tree], {"x": sets.ravel()}).reshape(sets.shape)
    return np.nan_to_num(abs(outputs - target(sets)), nan=np.inf).mean(axis=1)


rng = np.random.default_rng(1)
sets = rng.uniform(-1, 1, (200, 10))
algorithm = gpmark.StandardGP(population_size=200, tournament_size=3, mutation_probability=0.2)
run = gpmark.Run(problem_on(sets[0]), algorithm, seed=1, max_generations=50)
while not run.done:
    run.step()
    hardest = sets[np.argsort(-errors(run.best, sets))[:100]]
    mutants = np.clip(hardest + rng.normal(0, 0.05, hardest.shape), -1, 1)
    sets = np.concatenate([hardest, mutants])
    run.rescore(problem_on(hardest[0]))
print(errors(run.best, sets).max(), run.best)
