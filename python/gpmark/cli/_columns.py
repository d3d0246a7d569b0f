"""Takes the columns that a command needs from the user's table, and says what it left."""

import argparse
import shlex
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gpmark.io._data import Columns
from gpmark.io._tables import TableFile, find_clock, read_table

MOST_NAMES = 40


def joined(names: Any) -> str:
    names = list(names)
    rest = f" and {len(names) - MOST_NAMES:,} more" if len(names) > MOST_NAMES else ""
    return ", ".join(map(str, names[:MOST_NAMES])) + rest


def read(options: argparse.Namespace, fitted: dict[str, str] | None = None) -> TableFile:
    given = {name: getattr(options, name) for name in ("sep", "decimal", "encoding")}
    return read_table(options.data, fitted=fitted, **given)


def named(table: TableFile, given: list[str]) -> list[str]:
    """The columns of an option such as --ignore a,b. A whole name wins over its commas."""
    parts = ([text] if table.matches(text) else text.split(",") for text in given)
    return [table.find(name) for names in parts for name in names if name.strip()]


def inputs(table: TableFile, target: str, y: NDArray[Any], options: argparse.Namespace) -> Columns:
    chosen, ignored = named(table, options.inputs), named(table, options.ignore)
    if target in chosen + ignored:
        raise ValueError(f"{target!r} is the target, so --inputs and --ignore cannot name it")
    skipped = {target, *ignored}
    if options.task == "system":
        skipped.update(_clock_columns(table, skipped.union(chosen)))
    names = [name for name in chosen or table.names if name not in skipped]
    if chosen:
        return {name: table.numbers(name) for name in names}
    known = y[~pd.isna(y)]
    order = pd.factorize(known)[0] if y.dtype == object else known
    return table.likely_inputs(names, order.astype(float))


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


def complete_rows(
    table: TableFile, columns: Mapping[str, NDArray[Any]], remedy: str | None
) -> NDArray[np.bool_]:
    """Which rows have every value. With a `remedy` to suggest, one that does not is an error."""
    is_complete = np.ones(len(table), bool)
    for name, values in columns.items():
        is_missing = pd.isna(values)
        if remedy and is_missing.any():
            others = f", as in {is_missing.sum() - 1:,} other row(s)" * int(is_missing.sum() > 1)
            place = f"column {name!r}, row {table.rows[is_missing.argmax()]}"
            raise ValueError(f"{place}: the value is missing or NaN{others}; {remedy}")
        is_complete &= ~is_missing
    return is_complete
