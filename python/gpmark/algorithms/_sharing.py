"""Standard GP in which trees in crowded niches are picked less often as parents."""

from dataclasses import dataclass
from typing import Any, ClassVar

from gpmark.algorithms._base import MAX_POPULATION, Ranges
from gpmark.algorithms._elitist import StandardGP


@dataclass(frozen=True, kw_only=True)
class FitnessSharing(StandardGP):
    """Fitness sharing (Goldberg 1989): parents are picked on fitness over a niche count.

    A tree at overlap distance d counts as 1 - d / `radius` of a neighbour, if that is positive.
    """

    name = "fitness-sharing"
    _ranges: ClassVar[Ranges] = {"radius": (1e-9, 1.0)}

    radius: float = 0.1

    def _scheme(self) -> dict[str, Any]:
        return _sharing(self, {"distance": self._fields("radius")})


@dataclass(frozen=True, kw_only=True)
class StructureSharing(StandardGP):
    """Structure fitness sharing (Hu et al. 2002). A shape is a tree with its leaves left blank.

    If more than `quota` trees have one shape, all but the fittest of them are picked as parents
    on their fitness over (count / `quota`) ** `exponent`.
    """

    name = "structure-sharing"
    _ranges: ClassVar[Ranges] = {"quota": (1, MAX_POPULATION), "exponent": (0.0, 10.0)}

    quota: int = 5
    exponent: float = 1.5

    def _scheme(self) -> dict[str, Any]:
        return _sharing(self, {"structure": self._fields("quota", "exponent")})


def _sharing(algorithm: StandardGP, niche: dict[str, Any]) -> dict[str, Any]:
    return {"sharing": {"generations": algorithm._fields("elites", "elite_ties"), "niche": niche}}
