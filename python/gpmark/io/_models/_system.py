"""What a system's equations predict, and what they need beside their trees."""

from collections.abc import Sequence
from typing import Annotated, NamedTuple

import numpy as np
from msgspec import Meta, Struct, json

from gpmark import _core
from gpmark._checks import whole
from gpmark._core import Tree
from gpmark.io._data import Floats, Table, as_numbers

MAX_LAG = 10_000


class StatePrior(Struct, frozen=True):
    """The core's: what a hidden state is like in the records."""

    name: str
    mean: float
    covariances: Annotated[tuple[float, ...], Meta(min_length=1, max_length=16)]
    noise: tuple[Annotated[float, Meta(gt=0)], ...]
    rows: Annotated[int, Meta(ge=0, le=MAX_LAG)]


class Dynamics(Struct, frozen=True, omit_defaults=True):
    horizon: Annotated[int, Meta(ge=1, le=MAX_LAG)] | None = None
    """How many steps ahead the equations were judged, if not by their free run."""
    state: StatePrior | None = None


class System(NamedTuple):
    """Its methods take and give a column for each output."""

    trees: Sequence[Tree]
    """One for each output, and then any for a hidden state."""
    outputs: Sequence[str]
    state: StatePrior | None

    @property
    def signals(self) -> list[str]:
        return [*self.outputs, self.state.name] if self.state else [*self.outputs]

    @property
    def least_rows(self) -> int:
        return max(tree.max_lag for tree in self.trees)

    @property
    def start_rows(self) -> int:
        """With those that the hidden state is estimated from."""
        return self.least_rows + (self.state.rows if self.state else 0)

    def simulate(self, u: Table, rows: int, start: Floats) -> Floats:
        """It has a further column for a hidden state."""
        if len(start) < self.least_rows:
            raise ValueError(
                f"there are {len(start)} initial values, but the formula needs {self.least_rows}"
            )
        if len(start) > rows:
            raise ValueError(f"there are {len(start)} initial values, but only {rows} rows")
        return self._forecast(u, np.pad(start, ((0, rows - len(start)), (0, 0))), len(start), None)

    def ahead(self, u: Table, y: Floats, steps: int) -> Floats:
        if len(y) <= self.start_rows:
            raise ValueError(
                f"the record has {len(y)} rows, but the formula reaches {self.start_rows} rows back"
            )
        return self._forecast(u, y, self.start_rows, whole("steps", steps, 1))

    def _forecast(self, u: Table, y: Floats, known: int, steps: int | None) -> Floats:
        names = (name for tree in self.trees for name in tree.variables)
        columns = {name: as_numbers(u[name], name) for name in names if name not in self.signals}
        columns |= dict(zip(self.outputs, np.ascontiguousarray(y.T), strict=True))
        system = self.trees, self.outputs, json.encode(self.state).decode()
        return _core.forecast(system, columns, len(y), known, steps).reshape(-1, len(y)).T
