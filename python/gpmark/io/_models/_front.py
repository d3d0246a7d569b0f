"""The trade-off between size and loss that a fit ends with."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

from gpmark._checks import whole
from gpmark._core import Tree, guarded
from gpmark.io._models._uncertainty import Uncertainty


class Member(NamedTuple):
    """A whole model: one tree, or one for each class."""

    trees: tuple[Tree, ...]
    loss: float
    is_law: bool = False
    """Whether it is supported well enough to hold beyond the domain."""
    is_average: bool = False
    uncertainty: Uncertainty | None = None
    """Of a regression."""

    @property
    def size(self) -> int:
        return max(tree.size for tree in self.trees)

    @property
    def shape(self) -> tuple[str, ...]:
        """The formulas without their numbers, which refitting changes."""
        return tuple(tree.marker(levels=tree.depth + 1) for tree in self.trees)


@dataclass(frozen=True)
class Front:
    members: tuple[Member, ...]
    """Each is larger than the last and has a lower loss."""
    chosen: int
    domain: dict[str, tuple[float, float]] | None = None
    """Each column's ends. A system has none, and nor has a model from version 1 of the file."""
    noise: str | None = None
    """The name of a regression's loss."""
    outliers: tuple[int, ...] | None = None

    @property
    def choice(self) -> Member:
        return self.members[self.chosen]

    def guarded(self, member: Member) -> tuple[Tree, ...]:
        """A member's trees as they predict: with the rule for rows outside the domain."""
        if self.domain is None:
            return member.trees
        return tuple(guarded(tree, self.domain, member.is_law) for tree in member.trees)

    def choose(self, size: int) -> Self:
        size = whole("size", size, 1)
        fitting = [index for index, member in enumerate(self.members) if member.size <= size]
        if not fitting:
            raise ValueError(
                f"no formula is as small as {size}; the smallest has {self.members[0].size} nodes"
            )
        return replace(self, chosen=fitting[-1])
