"""Algorithms in which parents and children compete in a Pareto tournament."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

from gpmark._checks import listed, one_of
from gpmark._core import OBJECTIVES
from gpmark.algorithms._base import MAX_SIZE, Algorithm, Ranges, default_marker_levels
from gpmark.run._hooks import Hooks, ObjectiveHook, ParentsHook, check_signature


def pareto_scheme(objectives: list[Any], **settings: Any) -> dict[str, Any]:
    return {"pareto": {"objectives": objectives} | settings}


@dataclass(frozen=True, kw_only=True)
class AgeFitness(Algorithm):
    """Age/Fitness Pareto optimisation (Schmidt and Lipson 2011)."""

    name = "age-fitness"

    parents: str | ParentsHook = "uniform"

    def _scheme(self) -> dict[str, Any]:
        return pareto_scheme(["age"])


@dataclass(frozen=True, kw_only=True)
class Marked(Algorithm):
    """An algorithm that may select on marker density."""

    _ranges: ClassVar[Ranges] = {"marker_start": (0, MAX_SIZE), "marker_levels": (1, MAX_SIZE)}

    parents: str | ParentsHook = "uniform"
    marker_start: int = 0
    """The depth of the marker's first level."""
    marker_levels: int | None = None
    """By default 2 for Boolean problems, else 3."""

    def resolve(self, *, boolean: bool) -> Self:
        return replace(self, marker_levels=self.marker_levels or default_marker_levels(boolean))

    def _marker(self, boolean: bool) -> dict[str, Any]:
        return {"start": self.marker_start, "levels": self.marker_levels}


@dataclass(frozen=True, kw_only=True)
class DensityFitness(Marked):
    """Density/Fitness (Burks and Punch 2015): rare genetic markers survive beside fit trees."""

    name = "density-fitness"

    def _scheme(self) -> dict[str, Any]:
        return pareto_scheme(["density"])


@dataclass(frozen=True, kw_only=True)
class Pareto(Marked):
    """Survival on fitness and any `objectives`, which are minimised.

    Each is "age", "density", "size", or a function from a `Population` to a number per tree.
    """

    name = "pareto"

    objectives: Sequence[str | ObjectiveHook] = ("density",)

    def __post_init__(self) -> None:
        super().__post_init__()
        given = self.objectives
        self._set("objectives", (given,) if callable(given) else listed("objectives", given))
        for index, objective in enumerate(self.objectives):
            if callable(objective):
                check_signature(objective, f"objective {index}", "population")
            else:
                one_of("an objective, unless it is a function,", objective, OBJECTIVES)
                if objective in self.objectives[:index]:
                    raise ValueError(f"objectives has {objective!r} twice")

    def _hooks(self) -> Hooks:
        return replace(super()._hooks(), objectives=tuple(self.objectives))

    def _scheme(self) -> dict[str, Any]:
        objectives = [{"hook": i} if callable(o) else o for i, o in enumerate(self.objectives)]
        return pareto_scheme(objectives)
