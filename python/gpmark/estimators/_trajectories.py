"""Measured trajectories: their times, states and inputs, checked."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gpmark.estimators._inputs import finite
from gpmark.io._data import Columns, Floats, are_positions, column_labels, named_columns
from gpmark.io._models._equations import Comparison, Equations
from gpmark.io._units import elapsed

FEWEST_ROWS, FEWEST_IN_ALL = 4, 10


class Trajectory(NamedTuple):
    t: Floats
    states: Columns
    inputs: Columns

    @property
    def measured(self) -> Floats:
        return np.column_stack(list(self.states.values()))

    def compared_with(self, equations: Equations) -> Comparison:
        columns = list(self.states.values()), list(self.inputs.values())
        return self.t, self.measured, equations.follow(self.t, *columns)


def times(t: Any, unit: str, label: str = "") -> Floats:
    """Numbers are in `unit` already."""
    if t is None or np.ndim(t) == 0:
        raise ValueError(f"{label}t must hold the time of each row, not {t!r}")
    if np.ndim(t) == 1 and (index := pd.Index(t).infer_objects()).dtype.kind in "mM" and len(t):
        t = elapsed(index, unit)
    values = finite(t, f"{label}t")
    if len(values) == 0:
        raise ValueError(f"{label}t is empty")
    if len(rows := np.flatnonzero(values[1:] <= values[:-1])):
        before, after = values[rows[0] : rows[0] + 2]
        fault = "repeats" if before == after else f"goes back from {before:.10g} to"
        raise ValueError(
            f"{label}t, row {rows[0] + 1}: the time {fault} {after:.10g}. Times must rise; give "
            "several trajectories as lists"
        )
    return values


def signals(
    given: Any, kind: str, names: Sequence[str] | None, rows: int | None, label: str = ""
) -> Columns:
    """The "states" or "inputs" by name. Those of a fit have `names`, and an array their order."""
    prefix, labels = "x" if kind == "states" else "u", column_labels(given)
    is_named = labels is not None and not are_positions(labels)
    if given is None:
        columns = {}
    elif labels is None and np.ndim(given) == 1:
        is_named = names is None and isinstance(getattr(given, "name", None), str)
        columns = {given.name if is_named else "": given}
    elif labels is None and np.ndim(given) != 2:
        raise ValueError(f"{label}{kind} must have a row for each time, and a column for each")
    else:
        columns = named_columns(given)[0]
    if names is not None and is_named and set(names) <= set(columns):
        columns = {name: columns[name] for name in names}
    elif names is not None and (len(names) != len(columns) or (is_named and columns)):
        found = list(columns) if is_named else f"{len(columns)} column(s)"
        raise ValueError(f"{label}the {kind} must be {list(names)}, but there are {found}")
    elif not is_named:
        own = names or [f"{prefix}{at}" for at in range(len(columns))]
        columns = dict(zip(own, columns.values(), strict=True))
    for values in columns.values():
        if rows is not None and len(values) != rows:
            raise ValueError(f"{label}t has {rows} rows, but the {kind} have {len(values)}")
    return {name: finite(own, f"{label}{kind[:-1]} {name!r}") for name, own in columns.items()}


def _holds_several(given: Any, depth: int) -> bool:
    """Whether it is a list of things that have so many dimensions."""
    if isinstance(given, np.ndarray) and given.dtype != object:
        return given.ndim > depth and (depth > 1 or given.shape[1] > 1)
    if not isinstance(given, list | tuple | np.ndarray) or len(given) == 0:
        return False
    return any(
        isinstance(one, Mapping) or (np.ndim(one) >= depth and np.size(one) > 1) for one in given
    )


def trajectories(
    t: Any,
    states: Any,
    inputs: Any,
    unit: str,
    known: tuple[Sequence[str], Sequence[str]] | None = None,
) -> list[Trajectory]:
    """Several are lists, which may share their times. `known` are the names from a fit."""
    if states is None:
        raise ValueError("states is None, but the measured states are needed")
    if _holds_several(t, 1):
        parts = list(t)
    else:
        parts = [t] * len(states) if _holds_several(states, 2) else []
    given = [[t], [states], [inputs]]
    if parts:
        given = [parts, states, [None] * len(parts) if inputs is None else inputs]
        for name, own in zip(("states", "inputs"), given[1:], strict=True):
            if not isinstance(own, list | tuple | np.ndarray) or len(own) != len(parts):
                raise ValueError(
                    f"there are {len(parts)} trajectories, so {name} must be a list of as many"
                )
    found: list[Trajectory] = []
    for index, (own_t, own_states, own_inputs) in enumerate(zip(*given, strict=True)):
        label, names = f"trajectory {index}: " * bool(parts), known or (None, None)
        checked = times(own_t, unit, label)
        measured = signals(own_states, "states", names[0], len(checked), label)
        driving = signals(own_inputs, "inputs", names[1], len(checked), label)
        if not measured:
            raise ValueError(f"{label}states has no columns")
        found.append(Trajectory(checked, measured, driving))
        known = list(measured), list(driving)
    return found
