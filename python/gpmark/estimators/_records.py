"""Records of signals, and the lags at which a system's formula may read them."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd

from gpmark._checks import whole
from gpmark._core import find_lags, uneven_steps
from gpmark.estimators import _targets
from gpmark.estimators._inputs import checked_table, finite, finite_columns, target_name
from gpmark.io._data import Columns, Floats, Table, column_labels
from gpmark.io._models._system import MAX_LAG
from gpmark.io._times import read_times

Lags: TypeAlias = int | Sequence[int] | Literal["auto"]


def is_auto(lags: Any) -> bool:
    return isinstance(lags, str) and lags == "auto"


def lagged_variables(
    signals: Columns, outputs: Sequence[str], lengths: list[int], input_lags: Any, output_lags: Any
) -> list[tuple[str, int]]:
    """Each signal's name with each of its lags. The outputs are the last of `signals`."""
    inputs = list(signals)[: -len(outputs)]
    given = _by_name("input", inputs, input_lags) | _by_name("output", outputs, output_lags)
    if any(map(is_auto, given.values())):
        found = find_lags(list(signals.values()), len(outputs), lengths)
        pairs = zip(given.items(), found, strict=True)
        given = {name: own if is_auto(lags) else lags for (name, lags), own in pairs}
    variables = [(name, lag) for name in inputs for lag in _lag_list("input_lags", given[name], 0)]
    variables += [
        (name, lag) for name in outputs for lag in _lag_list("output_lags", given[name], 1)
    ]
    if not variables:
        raise ValueError("input_lags and output_lags leave no variable to build a formula from")
    return variables


def _by_name(role: str, names: Sequence[str], lags: Any) -> dict[str, Any]:
    if isinstance(lags, list | tuple) and any(np.ndim(own) or is_auto(own) for own in lags):
        if len(lags) != len(names):
            raise ValueError(f"{role}_lags has {len(lags)} entries for {len(names)} {role}s")
        return dict(zip(names, lags, strict=True))
    if not isinstance(lags, Mapping):
        return dict.fromkeys(names, lags)
    if set(lags) != set(names):
        raise ValueError(f"{role}_lags names {list(lags)}, but the {role}s are {list(names)}")
    return {name: lags[name] for name in names}


def _lag_list(name: str, lags: Lags, lowest: int) -> list[int]:
    if np.ndim(lags) == 0:
        return list(range(1, whole(name, lags, 0, MAX_LAG) + 1))
    return sorted(
        {whole(f"each of {name}", lag, lowest, MAX_LAG) for lag in np.ravel(lags).tolist()}
    )


def split_records(u: Any, y: Any) -> list[tuple[Any, Any]]:
    """Several records are a list of inputs and a list of outputs."""
    if y is None:
        raise ValueError("a system needs its measured output, but y is None")
    if not isinstance(y, list | tuple) or all(np.size(part) <= 1 for part in y):
        return [(u, y)]
    if not isinstance(u, list | tuple) or len(u) != len(y):
        raise ValueError(f"y is a list of {len(y)} records, so u must be a list of as many")
    return list(zip(u, y, strict=True))


def refuse_gaps(signal: Any, label: str) -> None:
    """Lags count rows, so a pandas index that skips or goes back would give a wrong model."""
    index = getattr(signal, "index", None)
    if isinstance(index, pd.Index) and len(index) > 1 and len(rows := _uneven_rows(index)):
        row = rows[0]
        raise ValueError(
            f"{label}, row {row}: the index goes from {index[row - 1]} to "
            f"{index[row]}, which is a gap or out of order. Fill it in or split the record "
            "there; if the rows are even steps in time, use reset_index(drop=True)"
        )


def _uneven_rows(index: "pd.Index[Any]") -> Any:
    index = index.infer_objects()
    if isinstance(index, pd.DatetimeIndex) and index.freq is not None:
        # Business days have a frequency although the clock skips.
        return [] if index.is_monotonic_increasing else [1]
    if isinstance(index, pd.DatetimeIndex | pd.TimedeltaIndex | pd.PeriodIndex):
        ticks = index.astype(np.int64).to_numpy()
        return uneven_steps([ticks - ticks[:1]])  # As floats, nanoseconds since 1970 would round.
    if index.dtype.kind in "iuf":
        return uneven_steps([index.to_numpy(np.float64, na_value=np.nan)])
    # Times of any other type are read from their text, as in a file.
    is_time = str(index[0]).lstrip("-")[:1].isdigit()
    return uneven_steps(read_times(pd.Series(list(map(str, index))))) if is_time else []


def output_names(y: Any) -> tuple[str, ...]:
    several = _targets.columns(y)
    return tuple(str(own.name) for own in several) if several else (target_name(y),)


def outputs_of(y: Any, names: Sequence[str], label: str) -> Floats:
    """A column for each of `names`: by name if `y` has those, and else by place."""
    for signal in y.values() if isinstance(y, Mapping) else [y]:
        refuse_gaps(signal, label)
    if len(names) == 1:
        return finite(y, label)[:, None]
    given = {own.name: own for own in _targets.columns(y) or []}
    if len(given) != len(names):
        raise ValueError(f"{label} must have a column for each of the outputs {list(names)}")
    if given.keys() != set(names):
        if not given.keys().isdisjoint(names):
            raise ValueError(f"{label} has the columns {list(given)}, not {list(names)}")
        given = dict(zip(names, given.values(), strict=True))
    return np.column_stack([finite(given[name], f"{label} {name!r}") for name in names])


def inputs_of(system: Any, u: Table, *, fitting: bool) -> Columns:
    """The input signals by name. One that comes alone is called by its own name, or else u."""
    if u is None:
        raise ValueError("u is None; for a system with no inputs, give numpy.empty((rows, 0))")
    for signal in u.values() if isinstance(u, Mapping) else [u]:
        refuse_gaps(signal, "u")
    if column_labels(u) is None and np.ndim(u) == 1:
        name = getattr(u, "name", None)
        fitted = (name if isinstance(name, str) else "u",) if fitting else system._names
        if len(fitted) != 1:
            raise ValueError(f"u is one signal, but the system has {len(fitted)} inputs")
        columns = {fitted[0]: u}
    elif not isinstance(u, Mapping) and np.shape(u)[1:] == (0,):
        if not fitting and system._names:
            raise ValueError(f"u has no columns, but the system has {len(system._names)} inputs")
        columns = {}
    else:
        return finite_columns(checked_table(system, u, fitting=fitting))
    if fitting:
        vars(system).pop("feature_names_in_", None)
        system._names, system.n_features_in_ = tuple(columns), len(columns)
    return finite_columns(columns)
