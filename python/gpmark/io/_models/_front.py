"""The trade-off between size and loss that a fit ends with."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

from gpmark._checks import whole
from gpmark._core import Tree, guarded


class Member(NamedTuple):
    """A whole model: one tree, or one for each class."""

    trees: tuple[Tree, ...]
    loss: float
    is_law: bool = False
    """Whether it is supported well enough to hold beyond the domain."""
    uncertainty: dict[str, Any] | None = None
    """The core's `Uncertainty`, for a regression."""

    @property
    def size(self) -> int:
        return max(tree.size for tree in self.trees)


@dataclass(frozen=True)
class Front:
    members: tuple[Member, ...]
    """Each is larger than the last and has a lower loss."""
    chosen: int
    domain: dict[str, tuple[float, float]] | None = None
    """Each column's ends. A system has none, and nor has a model from version 1 of the file."""

    @property
    def trees(self) -> tuple[Tree, ...]:
        return self.members[self.chosen].trees

    @property
    def guarded_trees(self) -> tuple[Tree, ...]:
        """The chosen trees as they predict: with the rule for rows outside the domain."""
        if self.domain is None:
            return self.trees
        is_law = self.members[self.chosen].is_law
        return tuple(guarded(tree, self.domain, is_law) for tree in self.trees)

    def choose(self, size: int) -> Self:
        size = whole("size", size, 1)
        fitting = [index for index, member in enumerate(self.members) if member.size <= size]
        if not fitting:
            raise ValueError(
                f"no formula is as small as {size}; the smallest has {self.members[0].size} nodes"
            )
        return replace(self, chosen=fitting[-1])
