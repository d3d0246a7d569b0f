"""Draws the pictures of the diversity pages: `python docs/diversity_figures.py FOLDER`."""

import sys
from pathlib import Path

import pandas as pd
from matplotlib import pyplot

import gpmark
from gpmark import plots

ALGORITHMS = {"Standard GP": "standard", "Density/Fitness": "density-fitness"}


def trials(problem: str, count: int, generations: int, monitor: str) -> dict[str, list]:
    options = {"max_generations": generations, "stop_when_solved": False, "monitors": monitor}
    return {
        label: [gpmark.evolve(problem, name, seed=seed, **options).history for seed in range(count)]
        for label, name in ALGORITHMS.items()
    }


def panels(count: int, height: float = 3.4, **sharing: bool) -> list:
    return pyplot.subplots(1, count, figsize=(10, height), layout="constrained", **sharing)[1]


def similarity() -> None:
    for ax, problem in zip(panels(3, sharey=True), ("mux-11", "parity-5", "quartic"), strict=True):
        runs = trials(problem, 10, 300, "excess-similarity@30")
        plots.diversity(runs, columns="excess_similarity_share", ax=ax).set(title=problem)
        for label, histories in runs.items():
            readings = pd.concat(h.filter(like="excess").loc[[0, 30, 300]] for h in histories)
            summary = readings.groupby(level=0).agg(["mean", "sem"]).round(3)
            print(problem, label, summary.to_string(), sep="\n")


def heat_maps() -> None:
    for ax, (label, name) in zip(panels(2, 4.2), ALGORITHMS.items(), strict=True):
        result = gpmark.evolve("quartic", name, seed=0, max_generations=60, stop_when_solved=False)
        plots.heatmap(result.population, limits=(0, 1), ax=ax).set_title(label)


def tree() -> None:
    plots.tree("(+ (* x (+ 0.5*x[-2] (exp x))) (sin (- (* 2.5 x) x)))", marker=(1, 2))


def overview() -> None:
    monitors = ["marker-density", "similarity@5", "behaviours", "entropy"]
    plots.overview(gpmark.evolve("mux-11", "density-fitness", seed=1, monitors=monitors))


def lineage() -> None:
    algorithm = gpmark.DensityFitness(mutation_probability=0.1)
    plots.lineage(gpmark.evolve("mux-11", algorithm, seed=1, genealogy=True))


if __name__ == "__main__":
    for draw in (tree, overview, lineage, heat_maps, similarity):
        draw()
        name = draw.__name__.replace("_", "-")
        pyplot.savefig(Path(sys.argv[1]) / f"diversity-{name}.png", dpi=100)
