"""Finds the columns that tell the time, and whether the rows are even steps of it."""

import re
from collections.abc import Container
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gpmark._core import NotNumbers
from gpmark.io._tables._reading import TableFile
from gpmark.io._times import read_times, uneven_steps

# With a unit or without. A capital T is more often a temperature.
CLOCK_NAME = re.compile(r"(t|(?i:time|date|datetime|timestamp))([ _]?[(\[].*|_(ms|s|sec|min|h))?")


class Clock(NamedTuple):
    columns: list[str]
    fault: str | None
    """Where the time first skips or goes back."""


def find_clock(table: TableFile, known: Container[str] = ()) -> Clock:
    """The dates, and the numbers that are named and run as time does, except those `known`."""
    readings: dict[str, list[NDArray[Any]]] = {}
    dates = []
    for name in (name for name in table.nameless + table.names if name not in known):
        try:
            values = table.numbers(name)
        except ValueError as error:
            if isinstance(error, NotNumbers) and error.kind == "dates":
                dates.append(pd.Series(table.words(name)))
                readings[name] = list(read_times(dates[-1]))
            continue
        steps = np.diff(values)
        if CLOCK_NAME.fullmatch(name) and abs(np.nansum(np.sign(steps))) > 0.8 * len(steps):
            readings[name] = [values]
    if len(dates) == 2:
        # The day and the time of day may stand apart.
        readings[list(readings)[-1]] += read_times(dates[0] + " " + dates[1])
    faults = {name: uneven_steps(times) for name, times in readings.items() if times}
    if not faults or not all(map(len, faults.values())):
        return Clock(list(readings), None)
    name = min(faults, key=lambda name: len(faults[name]))
    place = faults[name][0]
    before, after = table.cells(name)[0][place - 1 : place + 1].to_pylist()
    where = f"column {name!r}, row {table.rows[place]}"
    return Clock(list(readings), f"{where}: {after} after {before} is not an even step forward")
