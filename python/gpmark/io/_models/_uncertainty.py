"""Presents the core's estimates of a formula's uncertainty."""

import json
from collections.abc import Iterable, Sequence
from typing import Any, TypedDict

import numpy as np
import pandas as pd

from gpmark import _core
from gpmark._checks import number
from gpmark._core import Tree
from gpmark._functions import OwnFunction
from gpmark.io._data import Columns, Floats

CONSTANTS_LEVEL = 0.95


class Uncertainty(TypedDict):
    """The entries that Python reads. The core writes and checks them all."""

    form: str
    constants: list[dict[str, Any]]
    degrees_of_freedom: float
    quantiles: list[list[float]]


def _student(uncertainty: Uncertainty, shares: Any) -> Any:
    # SciPy is slow to import, and most predictions do without it.
    from scipy.special import stdtrit

    return stdtrit(uncertainty["degrees_of_freedom"], shares)


def constants(uncertainty: Uncertainty) -> pd.DataFrame:
    frame = pd.DataFrame(uncertainty["constants"], columns=["name", "value", "standard_error"])
    frame = frame.set_index("name").astype(float)
    reach = _student(uncertainty, (1 + CONSTANTS_LEVEL) / 2) * frame["standard_error"]
    return frame.assign(low=frame["value"] - reach, high=frame["value"] + reach)


def interval(
    tree: Tree,
    uncertainty: Uncertainty,
    columns: Columns,
    predicted: Floats,
    level: float,
    functions: Sequence[OwnFunction],
) -> tuple[Floats, Floats]:
    """Between the errors that were seen it follows them, and beyond them Student's t."""
    if not 0 < number("level", level, 0, 1) < 1:
        raise ValueError(f"level must be between 0 and 1, not {level}")
    shares, errors = np.array(uncertainty["quantiles"]).T
    seen = _student(uncertainty, shares)
    wanted = _student(uncertainty, np.array([1 - level, 1 + level]) / 2)
    low, high = np.interp(wanted, seen, errors) + wanted - wanted.clip(seen[0], seen[-1])
    deviations = _core.deviations(tree, json.dumps(uncertainty), columns, predicted, functions)
    return predicted + low * deviations, predicted + high * deviations


def widened(
    ends: tuple[Floats, Floats], scatters: Iterable[tuple[Floats, int]], level: float
) -> tuple[Floats, Floats]:
    """A new level is one more draw from what gave the known ones, of which there may be few."""
    from scipy.special import stdtrit

    low, high = ends
    for scatter, count in scatters:
        freedom = max(count - 1, 1)
        reach = stdtrit(freedom, (1 + level) / 2) * np.sqrt((count + 1) / freedom) * scatter
        half = high / 2 - low / 2
        growth = np.hypot(half, reach) - half
        low, high = low - growth, high + growth
    return low, high
