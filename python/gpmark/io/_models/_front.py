"""The trade-off between size and loss that a fit ends with."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

from gpmark._checks import whole
from gpmark._core import Tree


class Member(NamedTuple):
    """A whole model: one tree, or one for each class."""

    trees: tuple[Tree, ...]
    loss: float

    @property
    def size(self) -> int:
        return max(tree.size for tree in self.trees)


@dataclass(frozen=True)
class Front:
    members: tuple[Member, ...]
    """Each is larger than the last and has a lower loss."""
    chosen: int

    @property
    def trees(self) -> tuple[Tree, ...]:
        return self.members[self.chosen].trees

    def choose(self, size: int) -> Self:
        size = whole("size", size, 1)
        fitting = [index for index, member in enumerate(self.members) if member.size <= size]
        if not fitting:
            raise ValueError(
                f"no formula is as small as {size}; the smallest has {self.members[0].size} nodes"
            )
        return replace(self, chosen=fitting[-1])
