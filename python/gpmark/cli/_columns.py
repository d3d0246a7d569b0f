"""Takes the columns that a command needs from the user's table, and says what it left."""

import argparse
import shlex
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gpmark.io._data import Columns
from gpmark.io._kinds import kind_of
from gpmark.io._models._encoding import read as read_cells
from gpmark.io._models._encoding import reason_to_drop
from gpmark.io._tables import NotNumbers, TableFile, find_clock, open_table


def read(options: argparse.Namespace, fitted: dict[str, str] | None = None) -> TableFile:
    given = {
        name: getattr(options, name) for name in ("sheet", "sep", "decimal", "dates", "encoding")
    }
    return open_table(options.data, fitted=fitted, **given)


def named(table: TableFile, given: list[str]) -> list[str]:
    """The columns of an option such as --ignore a,b. A whole name wins over its commas."""
    parts = ([text] if table.matches(text) else text.split(",") for text in given)
    return [table.find(name) for names in parts for name in names if name.strip()]


def inputs(
    table: TableFile, target: str, y: NDArray[Any], options: argparse.Namespace
) -> dict[str, Any]:
    """Each column as `TableFile.values` gives it, or for a system as numbers."""
    chosen, ignored = named(table, options.inputs), named(table, options.ignore)
    coded = named(table, options.categories)
    if target in chosen + ignored + coded:
        raise ValueError(
            f"{target!r} is the target, so --inputs, --ignore and --categories cannot name it"
        )
    skipped = {target, *ignored}
    if options.task == "system":
        skipped.update(_clock_columns(table, skipped.union(chosen)))
    read = table.numbers if options.task == "system" else table.values
    columns = {}
    for name in dict.fromkeys([*(chosen or table.names), *coded]):
        if name in skipped:
            continue
        try:
            values = table.categories(name) if name in coded else read(name)
        except NotNumbers as error:
            if name in chosen:
                raise
            table.notes.append(f"left out {name!r}, which holds {error.kind}")
            continue
        if name in chosen + coded and pd.isna(values).all():
            raise ValueError(f"every value in column {name!r} is missing")
        if note := reason_to_drop(name, read_cells(name, values, kind_of(values, name))):
            table.notes.append(note)
        else:
            columns[name] = values
    if chosen or options.form:
        return columns
    known = y[~pd.isna(y)]
    order = pd.factorize(known)[0] if y.dtype == object else known
    numbers = {name: one for name, one in columns.items() if isinstance(one, np.ndarray)}
    counters = table.row_counters(numbers, len(columns), order.astype(float))
    return {name: values for name, values in columns.items() if name not in counters}


def _clock_columns(table: TableFile, others: set[str]) -> list[str]:
    """Lags count rows, so a record that skips or runs backwards would give a wrong model."""
    columns, fault = find_clock(table, others)
    if fault:
        raise ValueError(
            f"{fault}. Sort the rows or fill the gap; if they are even steps in time, "
            f"--ignore {shlex.quote(','.join(columns))}"
        )
    table.notes += [f"left out {name!r}, which tells the time" for name in columns]
    return columns


def weights(table: TableFile, target: str, options: argparse.Namespace) -> Columns:
    """The weights under their column's name, if there is one. The largest is 1."""
    is_errors = options.errors is not None
    if not is_errors and options.weights is None:
        return {}
    name = table.find(options.errors if is_errors else options.weights)
    if name in (target, *named(table, options.inputs + options.categories)):
        raise ValueError(f"{name!r} weighs the rows, so it cannot be the target or an input")
    values = table.numbers(name)
    if (is_bad := values <= 0 if is_errors else values < 0).any():
        rule = "an error bar must be above 0" if is_errors else "a weight must be at least 0"
        row = is_bad.argmax()
        raise ValueError(f"column {name!r}, row {table.rows[row]}: {rule}, not {values[row]:g}")
    if not np.nanmax(values):
        raise ValueError(f"every weight in column {name!r} is 0")
    # Dividing first keeps the squares of huge and tiny error bars in range.
    return {name: (np.nanmin(values) / values) ** 2 if is_errors else values / np.nanmax(values)}


def complete_rows(
    table: TableFile, columns: Mapping[str, Any], remedy: str | None
) -> NDArray[np.bool_]:
    """Which rows have every value. With a `remedy` to suggest, one that does not is an error."""
    is_complete = np.ones(len(table), bool)
    for name, values in columns.items():
        is_missing = np.asarray(pd.isna(values))
        if remedy and is_missing.any():
            others = f", as in {is_missing.sum() - 1:,} other row(s)" * int(is_missing.sum() > 1)
            place = f"column {name!r}, row {table.rows[is_missing.argmax()]}"
            raise ValueError(f"{place}: the value is missing or NaN{others}; {remedy}")
        is_complete &= ~is_missing
    return is_complete
