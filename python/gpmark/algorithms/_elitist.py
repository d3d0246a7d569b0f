"""Algorithms in which children replace all but the fittest."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal, Self

from gpmark._checks import one_of
from gpmark.algorithms._base import MAX_POPULATION, Algorithm, Ranges


@dataclass(frozen=True, kw_only=True)
class Elitist(Algorithm):
    elites: int | None = None
    """How many of the fittest stay."""
    elite_ties: Literal["elite", "child"] = "elite"
    """Who is kept when an elite and a child are equally fit. The paper keeps the elite."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self._within("elites", 0, self.population_size - 1)
        one_of("elite_ties", self.elite_ties, ("elite", "child"))


@dataclass(frozen=True, kw_only=True)
class StandardGP(Elitist):
    """Generational GP. The `elites` fittest stay: by default a tenth of the population."""

    name = "standard"

    def resolve(self, *, boolean: bool) -> Self:
        return self if self.elites is not None else replace(self, elites=self.population_size // 10)

    def _scheme(self) -> dict[str, Any]:
        return {"generational": self._fields("elites", "elite_ties")}


@dataclass(frozen=True, kw_only=True)
class Layered(Elitist):
    """The population is split evenly among layers, each with its own elites."""

    _fewest_layers: ClassVar[int]
    _default_layers: ClassVar[int]

    layers: int | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self._within("layers", self._fewest_layers, self.population_size)
        self._within("elites", 0, self._layer_size() - 1)

    def _layers(self) -> int:
        most = max(self._fewest_layers, self.population_size // 2)
        return self.layers or min(self._default_layers, most)

    def _layer_size(self) -> int:
        return self.population_size // self._layers()

    def resolve(self, *, boolean: bool) -> Self:
        elites = min(2, self._layer_size() - 1) if self.elites is None else self.elites
        return replace(self, layers=self._layers(), elites=elites)


@dataclass(frozen=True, kw_only=True)
class ALPS(Layered):
    """Age-layered population structure (Hornby 2006).

    The population is split evenly among up to `layers` layers, 10 by default, each of which keeps
    its `elites` fittest, 2 by default. Both defaults shrink to suit a small population.
    """

    name = "alps"
    _fewest_layers, _default_layers = 1, 10
    _ranges: ClassVar[Ranges] = {"age_gap": (1, MAX_POPULATION)}

    age_gap: int = 20
    """The generations between refills of the bottom layer, and the unit of the age limits."""

    def _scheme(self) -> dict[str, Any]:
        return {"layered": self._fields("layers", "age_gap", "elites", "elite_ties")}
