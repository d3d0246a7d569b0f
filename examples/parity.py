"""Even parity of six bits, from its truth table."""

from itertools import product

import numpy as np

import gpmark

bits = np.array(list(product([0, 1], repeat=6)))
problem = gpmark.problems.truth_table(bits, bits.sum(axis=1) % 2 == 0, functions="and or xor not")
result = gpmark.evolve(problem, seed=1, max_evaluations=500_000)
print(result, result.best, sep="\n")
