"""Pictures of runs and trees, each drawn and saved as a PNG."""

import io
from collections.abc import Callable
from functools import cache, partial
from typing import Any

from matplotlib.figure import Figure

import gpmark
from gpmark import plots


@cache
def runs(scale: int) -> list[Any]:
    """1, 30 and 300 histories."""
    algorithm, monitors = gpmark.StandardGP(population_size=10), ["marker-density", "genotypes"]
    run = partial(gpmark.evolve, "parity-6", algorithm, max_generations=100, monitors=monitors)
    return [run(seed=seed).history for seed in range((1, 30, 300)[scale])]


def trees(scale: int) -> gpmark.Population:
    algorithm = gpmark.DensityFitness(population_size=(10, 500, 5000)[scale])
    return gpmark.evolve("quartic", algorithm, seed=0, max_generations=5).population


def with_genealogy(scale: int) -> gpmark.Result:
    budget = {"max_generations": (2, 100, 1000)[scale], "stop_when_solved": False}
    return gpmark.evolve("parity-6", "standard", genealogy=True, **budget)


def full_tree(scale: int) -> str:
    """Of 7, 127 and 1,023 nodes."""
    text = "x"
    for _ in range((2, 6, 9)[scale]):
        text = f"(+ {text} {text})"
    return text


def saved(plot: Callable[..., Any], subject: object) -> None:
    figure = Figure(layout="constrained")
    plot(subject, **{"figure": figure} if plot is plots.overview else {"ax": figure.add_subplot()})
    figure.savefig(io.BytesIO(), format="png")


def case(plot: Callable[..., Any], subject: Callable[[int], object], scale: int) -> Any:
    return partial(saved, plot, subject(scale))


OF_RUNS = (plots.fitness, plots.size, plots.diversity, plots.marker_density, plots.overview)
CASES: dict[str, Callable[[int], Callable[[], object]]] = {
    **{plot.__name__: partial(case, plot, runs) for plot in OF_RUNS},
    "heatmap": partial(case, plots.heatmap, trees),
    "lineage": partial(case, plots.lineage, with_genealogy),
    "tree": partial(case, plots.tree, full_tree),
}
