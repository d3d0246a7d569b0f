"""Presents the core's estimates of a formula's uncertainty."""

import json
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from gpmark import _core
from gpmark._core import Tree
from gpmark.io._data import Columns, Floats

CONSTANTS_LEVEL = 0.95


def constants(uncertainty: dict[str, Any]) -> pd.DataFrame:
    frame = pd.DataFrame(uncertainty["constants"], columns=["name", "value", "standard_error"])
    frame = frame.set_index("name").astype(float)
    errors = stdtrit(uncertainty["degrees_of_freedom"], (1 + CONSTANTS_LEVEL) / 2)
    reach = errors * frame["standard_error"]
    return frame.assign(low=frame["value"] - reach, high=frame["value"] + reach)


def interval(
    tree: Tree, uncertainty: dict[str, Any], columns: Columns, predicted: Floats, level: float
) -> tuple[Floats, Floats]:
    """Between the errors that were seen it follows them, and beyond them Student's t."""
    shares, errors = np.array(uncertainty["quantiles"]).T
    seen = stdtrit(uncertainty["degrees_of_freedom"], shares)
    wanted = stdtrit(uncertainty["degrees_of_freedom"], np.array([1 - level, 1 + level]) / 2)
    low, high = np.interp(wanted, seen, errors) + wanted - wanted.clip(seen[0], seen[-1])
    deviations = _core.deviations(tree, json.dumps(uncertainty), columns, predicted)
    return predicted + low * deviations, predicted + high * deviations
