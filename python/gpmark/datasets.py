"""Small made-up tables to try things on. The last column of each is its target."""

from typing import TYPE_CHECKING

import numpy as np

from gpmark._checks import one_of
from gpmark.io._data import Columns, Floats
from gpmark.problems._sampling import computed, uniform

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["NAMES", "load"]


def _noise(rows: int, deviation: float) -> Floats:
    """Nearly normal: the sum of three uniform draws."""
    a, b, c = uniform(dict.fromkeys("abc", (-deviation, deviation)), rows, seed=1).values()
    return np.asarray(a + b + c)


def _readings(rows: int, **columns: tuple[float, float, int]) -> Columns:
    """Uniform from a low to a high value, rounded to some decimals."""
    drawn = uniform({name: column[:2] for name, column in columns.items()}, rows, seed=0)
    return {name: drawn[name].round(column[2]) for name, column in columns.items()}


def _braking() -> Columns:
    table = _readings(
        300, speed=(5, 35, 1), reaction=(0.6, 2, 2), grip=(0.3, 0.9, 2), mass=(900, 2400, 0)
    )
    distance = computed("speed*reaction + speed^2/(2*9.81*grip)", table)
    return table | {"distance": (distance + _noise(300, 1.0)).round(1)}


def _bends() -> Columns:
    table = _readings(400, speed=(5, 35, 1), radius=(20, 150, 0), grip=(0.3, 0.9, 2))
    load = computed("speed^2/(9.81*radius*grip)", table)
    return table | {"outcome": np.where(load + _noise(400, 0.05) > 1, "skids", "holds")}


def _oven() -> Columns:
    current = _readings(60, current=(0, 5, 1))["current"].repeat(10)
    temperature = np.full(len(current), 20.0)
    for k in range(2, len(current)):
        temperature[k] = 0.9 * temperature[k - 1] + 0.8 * current[k - 2] * current[k - 2] + 2
    return {"current": current, "temperature": (temperature + _noise(600, 0.1)).round(2)}


_TABLES = {"braking": _braking, "bends": _bends, "oven": _oven}
NAMES = tuple(_TABLES)


def load(name: str = "braking") -> "pd.DataFrame":
    """One of the example tables.

    - `braking`, for regression: a car's stopping distance. `mass` has no effect on it.
    - `bends`, for classification: whether a car holds or skids in a bend.
    - `oven`, for system identification: a temperature that follows a heater's current.
    """
    import pandas as pd

    return pd.DataFrame(_TABLES[one_of("name", name, NAMES)]())
