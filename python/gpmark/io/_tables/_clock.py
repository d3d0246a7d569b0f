"""Finds the columns that tell the time, and whether the rows are even steps of it."""

from collections.abc import Container
from typing import NamedTuple

import pandas as pd

from gpmark.io._tables._table import TableFile
from gpmark.io._times import read_times


class Clock(NamedTuple):
    columns: list[str]
    fault: str | None
    """Where the time first skips or goes back."""


def find_clock(table: TableFile, known: Container[str] = ()) -> Clock:
    """The dates, and the numbers that are named and run as time does, except those `known`."""
    names = [name for name in table.nameless + table.names if name not in known]
    columns, fault = table.clock(names, lambda texts: list(read_times(pd.Series(texts))))
    if fault is None:
        return Clock(columns, None)
    name, place = fault
    for at in (place - 1, place):
        if table.levels(name)[0][at] < 0:
            where = f"column {name!r}, row {table.rows[at]}"
            return Clock(columns, f"{where}: a missing time is not an even step forward")
    before, after = table.cells(name)[0][place - 1 : place + 1].to_pylist()
    where = f"column {name!r}, row {table.rows[place]}"
    return Clock(columns, f"{where}: {after} after {before} is not an even step forward")
