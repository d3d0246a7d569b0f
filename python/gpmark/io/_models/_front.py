"""The trade-off between size and loss that a fit ends with."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

from msgspec import Struct, convert

from gpmark._checks import whole
from gpmark._core import Tree, expanded, guarded
from gpmark._functions import OwnFunction
from gpmark.io._models._encoding import Encoding
from gpmark.io._models._levels import LevelTable
from gpmark.io._models._system import Dynamics, StatePrior
from gpmark.io._models._uncertainty import Uncertainty


def fit_notes(left_out: Mapping[str, str], unlabelled: int) -> list[str]:
    rows = [f"left out {unlabelled:,} row(s) with no target"] if unlabelled else []
    return [*rows, *left_out.values()]


class Units(Struct, frozen=True):
    """Those that a fit used, as they were written."""

    columns: dict[str, str]
    target: str | None
    is_given: bool
    """If not, they all come from the table."""
    notes: tuple[str, ...]


class Member(NamedTuple):
    """A whole model: one tree, or one for each class or each signal of a system."""

    trees: tuple[Tree, ...]
    loss: float
    is_law: bool = False
    """Whether it is supported well enough to hold beyond the domain."""
    is_average: bool = False
    uncertainty: Uncertainty | None = None
    """Of a regression."""
    tables: tuple[LevelTable, ...] = ()
    """The constants that depend on a level, which the trees read as variables."""
    limits: dict[str, tuple[float, float]] | None = None
    """Of a law with constraints: how far those are proved, and so how far inputs may go."""
    units: dict[str, str] | None = None
    """Of its constants, by name."""
    dynamics: Dynamics | None = None
    """Of a system."""
    output_limits: tuple[float, float] | None = None
    """Of a regression that is no law."""

    def with_findings(self, findings: str) -> Self:
        """The core gives the last four entries as JSON."""
        limits, units, dynamics, output = json.loads(findings)
        ends = {name: (side["low"], side["high"]) for name, side in limits or ()}
        units, dynamics = None if units is None else dict(units), convert(dynamics, Dynamics | None)
        held = output and (output["low"], output["high"])
        return self._replace(
            limits=ends or None, units=units, dynamics=dynamics, output_limits=held
        )

    @property
    def state(self) -> StatePrior | None:
        """If the last tree is a system's hidden state."""
        return self.dynamics.state if self.dynamics else None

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
    """Each numeric variable's ends. A system has none, nor has a model from a version 1 file."""
    noise: str | None = None
    """The name of a regression's loss."""
    outliers: tuple[int, ...] | None = None
    encoding: Encoding | None = None
    """Without one, as for a system or version 1 of the file, the columns are finite numbers."""
    left_out: dict[str, str] = field(default_factory=dict)
    """The note about each column that the encoding lacks, or whose gaps cost a form some rows."""
    unlabelled: int = 0
    """How many rows had no target."""
    functions: tuple[OwnFunction, ...] = ()
    """The user's own, which the trees may call."""
    units: Units | None = None
    outputs: tuple[str, ...] = ()
    """Of a system that has several."""

    @property
    def choice(self) -> Member:
        return self.members[self.chosen]

    @property
    def has_form(self) -> bool:
        """Whether the user wrote the formula's form."""
        return self.choice.uncertainty is not None and "is_given" in self.choice.uncertainty

    @property
    def notes(self) -> list[str]:
        notes = fit_notes(self.left_out, self.unlabelled)
        if self.units and self.has_form and self.choice.units is None:
            notes.append("the form is not consistent in its units, so its constants have none")
        if self.choice.dynamics and (steps := self.choice.dynamics.horizon):
            notes.append(
                "no free run follows the record, so the formula is the best predictor "
                f"{steps} step(s) ahead; use predict and not simulate"
            )
        return [*notes, *(self.units.notes if self.units else ())]

    def called(self, member: Member) -> list[OwnFunction]:
        nodes = (node for tree in member.trees if self.functions for node in tree.nodes)
        names = {node.name for node in nodes if node.kind == "opaque"}
        return [function for function in self.functions if function.name in names]

    def expanded(self, tree: Tree) -> Tree:
        return expanded(tree, self.functions) if self.functions else tree

    def guarded(self, member: Member) -> tuple[Tree, ...]:
        """A member's trees as they predict: with the rule for rows outside the domain."""
        if self.domain is None:
            return member.trees
        domain = self.domain | {table.name: table.ends for table in member.tables}
        domain, extrapolates = domain | (member.limits or {}), member.is_law and not member.limits
        rules = domain, extrapolates, member.output_limits
        return tuple(guarded(self.expanded(tree), *rules) for tree in member.trees)

    def choose(self, size: int) -> Self:
        size = whole("size", size, 1)
        fitting = [index for index, member in enumerate(self.members) if member.size <= size]
        if not fitting:
            raise ValueError(
                f"no formula is as small as {size}; the smallest has {self.members[0].size} nodes"
            )
        return replace(self, chosen=fitting[-1])
