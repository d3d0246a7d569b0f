"""Strongly typed GP: a rule of comparisons and gates that tells spam from other mail.

Give it the UCI Spambase table, a CSV file whose last column is 1 for spam. Without a file it makes
up mails of the same shape.
"""

import sys

import numpy as np

import gpmark
from gpmark.problems import Fixed, Uniform

if len(sys.argv) > 1:
    table = np.loadtxt(sys.argv[1], delimiter=",")
    X, y = table[:, :-1], table[:, -1]
else:
    X = np.random.default_rng(0).exponential(size=(4000, 57))
    y = (X[:, 6] > X[:, 24]) & (X[:, 51] + X[:, 52] > X[:, 26])

problem = gpmark.problems.classification(
    X[::2],
    y[::2],
    functions="and or not < eq + - * % if",
    constants=[Uniform(0, 100), Fixed(False, True)],
    test=(X[1::2], y[1::2]),
)
result = gpmark.evolve(problem, gpmark.DensityFitness(max_size=40), seed=1, max_evaluations=100_000)
print(f"right on {result.fitness:.1%} of its rows and {result.test_fitness:.1%} of the others")
print(result.best)
