"""More ways to keep a population diverse, from the survey in Burks and Punch (2015)."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

from gpmark.algorithms._base import MAX_POPULATION, PROBABILITY, Algorithm, Ranges
from gpmark.algorithms._elitist import Layered
from gpmark.run._hooks import ParentsHook


@dataclass(frozen=True, kw_only=True)
class FOCUS(Algorithm):
    """Find only and complete undominated sets (de Jong, Watson and Pollack 2001).

    Each generation adds `children` and keeps only the front over fitness, size, and mean squared
    overlap distance to the rest. `population_size` is that of the initial population.
    """

    name = "focus"

    mutation_probability: float = 0.2
    """The front is so small that without mutation it soon loses terminals for good."""
    parents: str | ParentsHook = "uniform"
    children: int = 50

    def __post_init__(self) -> None:
        super().__post_init__()
        self._brood("children")

    def _scheme(self) -> dict[str, Any]:
        return {"focus": self._fields("children")}


@dataclass(frozen=True, kw_only=True)
class FitnessUniform(Algorithm):
    """Fitness uniform selection (Hutter and Legg 2006): every level of fitness breeds alike.

    Each generation, `children` replace as many random members: by default a fifth of them.
    """

    name = "fitness-uniform"

    parents: str | ParentsHook = "fitness-uniform"
    children: int | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self._within("children", 1, self.population_size)

    def resolve(self, *, boolean: bool) -> Self:
        return replace(self, children=self.children or max(1, self.population_size // 5))

    def _scheme(self) -> dict[str, Any]:
        return {"steady": self._fields("children")}


@dataclass(frozen=True, kw_only=True)
class NoveltySearch(Algorithm):
    """Novelty search (Lehman and Stanley 2011): fitness only decides when to stop.

    Parents are picked on the mean distance from their outputs to the nearest `neighbors` in the
    population and an archive. Each tree joins the archive with `archive_probability`, and it
    keeps the latest `archive_size`.
    """

    name = "novelty"
    _ranges: ClassVar[Ranges] = {
        "neighbors": (1, MAX_POPULATION),
        "archive_size": (0, MAX_POPULATION),
        "archive_probability": PROBABILITY,
    }

    neighbors: int = 15
    archive_size: int = 500
    archive_probability: float = 0.01

    def _scheme(self) -> dict[str, Any]:
        return {"novelty": self._fields("neighbors", "archive_size", "archive_probability")}


@dataclass(frozen=True, kw_only=True)
class HFC(Layered):
    """Hierarchical fair competition (Hu et al. 2005): layers by fitness.

    The population is split evenly among `layers` layers, 5 by default, each of which keeps its
    `elites` fittest, 2 by default. Both defaults shrink to suit a small population. A share
    `inflow` of the bottom layer is new in each generation, and the admission thresholds are set
    anew every `calibration_interval` generations.
    """

    name = "hfc"
    _fewest_layers, _default_layers = 2, 5
    _ranges: ClassVar[Ranges] = {"inflow": PROBABILITY, "calibration_interval": (1, MAX_POPULATION)}

    inflow: float = 0.25
    calibration_interval: int = 10

    def _scheme(self) -> dict[str, Any]:
        names = ("layers", "elites", "elite_ties", "inflow", "calibration_interval")
        return {"hierarchy": self._fields(*names)}
