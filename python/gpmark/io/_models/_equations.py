"""Fitted differential equations: their part of a model file, their simulation and their export."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Annotated, Any, Literal, Self, TypeAlias, cast

import numpy as np
from msgspec import Meta, Struct, convert, to_builtins

from gpmark import _core
from gpmark._checks import one_of, whole
from gpmark._core import Tree
from gpmark._trees import leaf
from gpmark.io._data import Floats
from gpmark.io._models._front import Front, Member
from gpmark.io._models._uncertainty import Uncertainty

LANGUAGES = "python", "c", "latex", "infix"
START_ROWS = 20
"""A score's simulation starts from these first rows, or from the first tenth if that is more."""

Positive = Annotated[float, Meta(gt=0, le=1e300)]
Comparison: TypeAlias = tuple[Floats, Floats, Floats]
"""Times, the measured states, and the simulated states with any velocities."""


class Estimate(Struct, frozen=True):
    name: str
    value: float
    standard_error: Annotated[float, Meta(ge=0)] | None
    unit: str | None


class StoredSystem(Struct, frozen=True):
    trees: tuple[str, ...]
    loss: Annotated[float, Meta(ge=0)]
    forms: tuple[str, ...]
    constants: tuple[Estimate, ...]
    degrees_of_freedom: Positive


class Layout(Struct, frozen=True):
    """What all members of a front share."""

    states: tuple[str, ...]
    inputs: tuple[str, ...]
    order: Literal[1, 2]
    interpolation: tuple[Literal["hold", "linear", "cubic"], ...]
    scales: tuple[Positive, ...]
    horizon: Annotated[int, Meta(ge=0)]
    time_unit: str = "s"
    trajectory: str | None = None
    """The column that told the paths apart in the file that `gpmark fit` read."""


def variables(states: Sequence[str], order: int, inputs: Sequence[str]) -> list[str]:
    """The states, any velocities, and the inputs."""
    return [*states, *(f"{name}_dot" for name in states if order == 2), *inputs]


class System(Member):
    """A tree for each state."""

    @property
    def size(self) -> int:
        return sum(tree.size for tree in self.trees)


@dataclass(frozen=True, kw_only=True)
class Equations(Front):
    layout: Layout
    systems: tuple[StoredSystem, ...]
    """The members, as the core and the file have them."""
    warnings: tuple[str, ...] = ()

    @classmethod
    def of(cls, content: Mapping[str, Any]) -> Self:
        """From the entries of a model file."""
        layout = convert(content["dynamics"], Layout)
        systems = convert(content["front"], tuple[StoredSystem, ...])
        members = tuple(System(tuple(map(Tree.parse, one.trees)), one.loss) for one in systems)
        counts = {len(trees) for one in systems for trees in (one.trees, one.forms)}
        if counts != {len(layout.states)} or any(a.size >= b.size for a, b in pairwise(members)):
            raise ValueError("its front is not a formula for each state, in order of size")
        chosen = whole("the chosen formula", content["chosen"], 0, len(members) - 1)
        notes = convert(content.get("notes", ()), tuple[str, ...])
        own = cls(members, chosen, layout=layout, systems=systems, warnings=notes)
        if len(set(own.variables)) < len(own.variables):
            raise ValueError("two of its columns have one name")
        for system in systems:
            _core.export_equations(own._request(system), "python", "formula")
            _core.as_trees(system.forms)
        return own

    def stored(self) -> dict[str, Any]:
        entries = {"dynamics": self.layout, "front": self.systems, "chosen": self.chosen}
        return cast(dict[str, Any], to_builtins(entries | {"notes": self.warnings}))

    @property
    def notes(self) -> list[str]:
        return list(self.warnings)

    @property
    def variables(self) -> list[str]:
        return variables(self.layout.states, self.layout.order, self.layout.inputs)

    @property
    def sides(self) -> list[str]:
        return [name + "'" * self.layout.order for name in self.layout.states]

    @property
    def system(self) -> StoredSystem:
        return self.systems[self.chosen]

    @property
    def uncertainty(self) -> Uncertainty:
        constants = to_builtins(self.system.constants)
        for one in constants:
            error = one["standard_error"]
            one["standard_error"] = math.inf if error is None else error
        freedom = self.system.degrees_of_freedom
        return Uncertainty(form="", constants=constants, degrees_of_freedom=freedom, quantiles=[])

    def lines(self, trees: Sequence[Tree], digits: int | None = None) -> list[str]:
        names = (leaf(name).to_infix() + "'" * self.layout.order for name in self.layout.states)
        pairs = zip(names, trees, strict=True)
        return [f"{side} = {tree.to_infix(digits=digits)}" for side, tree in pairs]

    def _request(self, system: StoredSystem | None = None) -> str:
        trees = (system or self.system).trees
        return json.dumps(to_builtins(self.layout) | {"trees": trees, "variables": self.variables})

    def start(self, t: Floats, states: Sequence[Floats], inputs: Sequence[Floats]) -> Floats:
        """The states and any velocities at `t[0]` that best suit their first measured rows."""
        rows = len(states[0])
        if rows == 1:
            return np.pad(np.ravel(states), (0, (self.layout.order - 1) * len(states)))
        given = [column[:rows] for column in inputs]
        return np.array(_core.fitted_start(self._request(), t[:rows], list(states), given))

    def run(self, t: Floats, start: Floats, inputs: Sequence[Floats]) -> Floats:
        """A column for each state and any velocity."""
        return _core.integrate(self._request(), t, start.tolist(), list(inputs)).reshape(len(t), -1)

    def follow(self, t: Floats, states: Sequence[Floats], inputs: Sequence[Floats]) -> Floats:
        """A simulation from the first of the measured rows, of which there may be only a few."""
        first = [column[: max(START_ROWS, len(t) // 10)] for column in states]
        return self.run(t, self.start(t, first, inputs), inputs)

    def export(self, language: str, name: str | None = None) -> str:
        one_of("the language of differential equations", language, LANGUAGES)
        if language in ("python", "c"):
            return _core.export_equations(self._request(), language, name or "formula")
        if name is not None:
            raise TypeError(f"{language} has no option name")
        if language == "infix":
            return "\n".join(self.lines(self.choice.trees))
        dots = "\\ddot" if self.layout.order == 2 else "\\dot"
        symbols = {name: leaf(name).to_latex() for name in self.variables}
        count, lines = len(self.layout.states), []
        velocities = self.variables[count : self.layout.order * count]
        for state, tree in zip(self.layout.states, self.choice.trees, strict=True):
            text = tree.to_latex()
            for position, velocity in zip(self.layout.states, velocities, strict=False):
                text = text.replace(symbols[velocity], f"\\dot{{{symbols[position]}}}")
            lines.append(f"{dots}{{{symbols[state]}}} = {text}")
        return "\n".join(lines)


def r_squared(runs: Sequence[Comparison]) -> float:
    """The mean over the states, in the rows without gaps. It is -inf if the simulation fails."""
    measured, simulated = (np.vstack([run[at] for run in runs]) for at in (1, 2))
    is_known = ~np.isnan(measured).any(axis=1)
    measured, simulated = measured[is_known], simulated[is_known, : measured.shape[1]]
    if not np.isfinite(simulated).all():
        return -math.inf
    with np.errstate(all="ignore"):
        errors, variances = np.mean((simulated - measured) ** 2, axis=0), measured.var(axis=0)
        is_close = np.isclose(simulated, measured).all(axis=0)
        return float(np.where(np.ptp(measured, axis=0), 1 - errors / variances, is_close).mean())
