"""Density/Fitness with a marker that changes, as Burks and Punch (2015) propose."""

from dataclasses import dataclass
from typing import Any, ClassVar

from gpmark.algorithms._base import MAX_POPULATION, Ranges
from gpmark.algorithms._pareto import DensityFitness


@dataclass(frozen=True, kw_only=True)
class Scheduled(DensityFitness):
    """The marker takes a step `every` so many generations, and starts over after `steps`."""

    _step: ClassVar[dict[str, int]]
    _ranges: ClassVar[Ranges] = {"every": (1, MAX_POPULATION), "steps": (1, 1000)}

    every: int = 20
    steps: int = 2

    def _settings(self, boolean: bool) -> dict[str, Any]:
        schedule = {"step": self._step} | self._fields("every", "steps")
        return super()._settings(boolean) | {"marker_schedule": schedule}


@dataclass(frozen=True, kw_only=True)
class DeepeningMarker(Scheduled):
    """Density/Fitness whose marker gains a level `every` so many generations, up to `steps`."""

    name = "deepening-marker"
    _step: ClassVar[dict[str, int]] = {"start": 0, "levels": 1}


@dataclass(frozen=True, kw_only=True)
class SlidingMarker(Scheduled):
    """Density/Fitness whose marker moves down `every` so many generations, up to `steps`."""

    name = "sliding-marker"
    _step: ClassVar[dict[str, int]] = {"start": 1, "levels": 0}
