"""The multiplexer of three address bits and eight data bits, from its truth table."""

from itertools import product

import numpy as np

import gpmark

bits = np.array(list(product([0, 1], repeat=11)))
addressed = bits[np.arange(len(bits)), 3 + bits[:, :3] @ [4, 2, 1]]
problem = gpmark.problems.truth_table(bits, addressed, functions="and or not if")
result = gpmark.evolve(problem, seed=1, max_evaluations=500_000)
print(result, result.best, sep="\n")
