"""A circuit that adds two 2-bit numbers and a carry, with as few gates as the search finds."""

import numpy as np

import gpmark

rows = np.arange(32)
X = {name: rows >> bit & 1 for bit, name in enumerate(["a0", "a1", "b0", "b1", "c"])}
total = X["a0"] + X["b0"] + 2 * (X["a1"] + X["b1"]) + X["c"]
Y = {f"s{bit}": total >> bit & 1 for bit in range(3)}
problem = gpmark.problems.truth_table(X, Y, functions="and or nand nor xor xnor")
result = gpmark.evolve(problem, seed=1, max_evaluations=10_000)
print(f"solved: {result.solved}, with {result.best.gates} gates")
print(result.best.to_netlist(problem.outputs))
