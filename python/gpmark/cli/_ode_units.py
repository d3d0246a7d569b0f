"""The times and the units of a table of trajectories."""

import argparse
from collections.abc import Sequence

import numpy as np
import pandas as pd

from gpmark.io._data import Floats
from gpmark.io._models._encoding import Column
from gpmark.io._tables import TableFile
from gpmark.io._units import elapsed, in_table, parsed, require_known, seconds_in


def _suggested(table: TableFile) -> dict[str, str]:
    return in_table(table.names) | table.units


def _has_dates(table: TableFile, clock: str) -> bool:
    values = table.values(clock)
    return isinstance(values, pd.Series) and values.dtype.kind in "mM"


def times(table: TableFile, clock: str, unit: str) -> Floats:
    """Dates and durations are converted to `unit`, and numbers are taken to be in it."""
    if _has_dates(table, clock):
        shown = "seconds" if unit == "s" else unit
        table.notes.append(f"{clock!r} counts in {shown} since its first value")
        return elapsed(table.values(clock), unit)
    own = _suggested(table).get(clock, unit)
    if own != unit and seconds_in(own) not in (None, seconds_in(unit)):
        table.notes.append(f"{clock!r} is marked as {own}, but its numbers are taken as {unit}")
    return table.numbers(clock)


def time_unit(table: TableFile, clock: str, options: argparse.Namespace) -> str | None:
    """The one that the user or else the table gives."""
    given = {unit for name, unit in options.units or () if table.find(name) == clock}
    if len(given := given | ({options.time_unit} - {None})) > 1:
        raise ValueError(f"--units and --time-unit give {clock!r} different units")
    if given:
        require_known("the time unit", text := str(given.pop()))
        return text
    if _has_dates(table, clock):
        return "s"
    own = None if options.no_units else _suggested(table).get(clock)
    if own is None or (unit := parsed(own)) is None:
        return None
    return own if unit.powers else "1"


def units(
    table: TableFile,
    clock: str,
    unit: str | None,
    names: Sequence[str],
    options: argparse.Namespace,
) -> dict[str, str] | None:
    """Of the states and inputs `names`, by the rules for any table. `unit` is that of the times."""
    # Only a fit needs the estimators, which load scikit-learn.
    from gpmark.estimators import _units
    from gpmark.estimators._rows import Rows

    if options.no_units:
        if options.units:
            raise ValueError("--no-units contradicts --units")
        return None
    given = {table.find(name): own for name, own in options.units or ()}
    encoding = {name: Column("number") for name in names if name != clock}
    rows = Rows({}, np.empty(0), np.empty(0), encoding=encoding)
    suggested = {name: own for name, own in _suggested(table).items() if name != clock}
    if given:
        given[clock] = unit or "s"
        table.notes += [f"took {clock!r} to be in seconds; if not, give --time-unit"] * (not unit)
        found = _units.given(rows, clock, given, suggested)
    elif not unit or not (own := _units.found(rows, clock, suggested | {clock: unit})):
        return None
    else:
        found = own
    table.notes += found.notes
    columns = given | found.columns | {clock: unit or "s"}
    return {name: own for name, own in columns.items() if name != clock or clock in names}
