"""Finds the columns that tell the time, and whether the rows are even steps of it."""

import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray
from pandas.tseries.api import guess_datetime_format

from gpmark.io._data import uneven_steps
from gpmark.io._tables._cells import cleaned
from gpmark.io._tables._table import NotNumbers, TableFile

# With a unit or without. A capital T is more often a temperature.
CLOCK_NAME = re.compile(r"(t|(?i:time|date|datetime|timestamp))([ _]?[(\[].*|_(ms|s|sec|min|h))?")


class Clock(NamedTuple):
    columns: list[str]
    fault: str | None
    """Where the time first skips or goes back."""


def find_clock(table: TableFile, names: Iterable[str]) -> Clock:
    """Among `names`, the dates, and the numbers that are named and run as time does."""
    readings: dict[str, list[NDArray[Any]]] = {}
    dates = []
    for name in names:
        try:
            values = table.numbers(name)
        except ValueError as error:
            if isinstance(error, NotNumbers) and error.kind == "dates":
                dates.append(cleaned(table.cells(name)[0].cast(pa.string())).to_pandas())
                readings[name] = list(_times(dates[-1]))
            continue
        steps = np.diff(values)
        if CLOCK_NAME.fullmatch(name) and abs(np.nansum(np.sign(steps))) > 0.8 * len(steps):
            readings[name] = [values]
    every = [(name, times) for name in readings for times in readings[name]]
    if len(dates) == 2:
        # The day and the time of day may stand apart.
        every += [(list(readings)[-1], times) for times in _times(dates[0] + " " + dates[1])]
    faults = [(uneven_steps(times), name) for name, times in every if len(times) > 1]
    if not faults or not all(is_uneven.any() for is_uneven, _ in faults):
        return Clock(list(readings), None)
    is_uneven, name = min(faults, key=lambda fault: fault[0].sum())
    place = int(is_uneven.argmax())
    before, after = table.cells(name)[0][place : place + 2].to_pylist()
    where = f"column {name!r}, row {table.rows[place + 1]}"
    return Clock(list(readings), f"{where}: {after} after {before} is not an even step forward")


def _times(texts: "pd.Series[str]") -> Iterator[NDArray[Any]]:
    """Each way to read all the texts as times, since 01/02 may be January or February."""
    with warnings.catch_warnings(action="ignore"):
        first = str(texts.iloc[0])
        guesses = [guess_datetime_format(first, dayfirst=order) for order in (False, True)]
    for form in dict.fromkeys(filter(None, ["ISO8601", *guesses, "%H:%M:%S", "%H:%M"])):
        with suppress(ValueError):
            times = pd.to_datetime(texts, format=form, utc=True)
            yield (times - times.iloc[0]).dt.total_seconds().to_numpy()
            if form == "ISO8601":
                return
