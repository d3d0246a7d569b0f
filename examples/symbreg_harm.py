"""Bloat control. In the place of HARM-GP, it compares the methods that are built in."""

import gpmark

algorithms = {
    "none": gpmark.StandardGP(),
    "double tournament": gpmark.StandardGP(parents="double-tournament"),
    "size-fair crossover": gpmark.StandardGP(crossover="size-fair"),
    "size as an objective": gpmark.Pareto(objectives=["size"]),
}
budget = {"max_generations": 100, "stop_when_solved": False}
for label, algorithm in algorithms.items():
    runs = [gpmark.evolve("nguyen-4", algorithm, seed=seed, **budget) for seed in range(5)]
    size = sum(run.population.sizes.mean() for run in runs) / len(runs)
    fitness = sum(run.fitness for run in runs) / len(runs)
    print(f"{label:<21} mean size {size:5.1f}, best fitness {fitness:.4f}")
