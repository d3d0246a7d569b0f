"""Takes the columns that a command needs from the user's table, and says what it left."""

import argparse
import re
import shlex
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gpmark.io._data import Columns
from gpmark.io._tables import NotNumbers, TableFile, find_clock, read_table

MOST_NAMES = 40
# Spreadsheets and loggers often store these as numbers.
BOOKKEEPING = re.compile(r"(.*[ _])?(id|date|day|datetime|timestamp)", re.IGNORECASE)
IDENTIFIER = re.compile(
    r"(?i:(.*[ _.-])?id|id[ _.-].*|index|idx|row|no\.?|nr\.?|#"
    r"|(row|sample|serial|record|case|subject|patient)[ _.]?(id|no|nr|num|number|index)\.?)"
    r"|.*[a-z]I[dD]"
)
# A formula may well be about one of these, although it counts 1, 2, 3.
VARIABLE = re.compile(r"(?i)(.[0-9]*|time|year|month|week|day|hour|minute|second|age)s?([ _(].*)?")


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
    columns: Columns = {}
    for name in chosen or table.names:
        if name in skipped:
            continue
        try:
            columns[name] = table.numbers(name)
        except NotNumbers as error:
            if chosen:
                raise
            table.notes.append(f"left out {name!r}, which holds {error.kind}")
    for name, values in [] if chosen else list(columns.items()):
        if _is_identifier(name, values) or (len(columns) > 1 and _is_rank(name, values, y)):
            del columns[name]
            table.notes.append(f"left out {name!r}, which numbers the rows; --inputs can name it")
        elif BOOKKEEPING.fullmatch(name) or _rises_evenly(values):
            table.notes.append(f"using {name!r}; if it only numbers or dates the rows, --ignore it")
    return columns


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


def _is_identifier(name: str, values: NDArray[Any]) -> bool:
    if not IDENTIFIER.fullmatch(name):
        return False
    known = values[~np.isnan(values)]
    return bool((known % 1 == 0).all() and len(np.unique(known)) > len(known) / 2)


def _is_rank(name: str, values: NDArray[Any], y: NDArray[Any]) -> bool:
    """Whether the column counts rows that are sorted by the target, and so gives it away."""
    counts = len(values) > 10 and values[0] in (0, 1) and (np.diff(values) == 1).all()
    if not counts or VARIABLE.fullmatch(name):
        return False
    known = y[~pd.isna(y)]
    steps = np.diff(pd.factorize(known)[0] if y.dtype == object else known)
    return bool((steps >= 0).all() or (steps <= 0).all())


def _rises_evenly(values: NDArray[Any]) -> bool:
    steps = np.diff(values)
    return bool(len(steps) >= 10 and steps[0] > 0 and np.ptp(steps) < steps[0] / 1000)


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
