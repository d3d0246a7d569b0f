"""The column of `gpmark fit --weights` or `--errors`."""

import argparse

import numpy as np

from gpmark.cli import _columns
from gpmark.io._data import Columns
from gpmark.io._tables import TableFile


def read(table: TableFile, target: str, options: argparse.Namespace) -> Columns:
    """The weights under their column's name, if there is one. The largest is 1."""
    is_errors = options.errors is not None
    if not is_errors and options.weights is None:
        return {}
    name = table.find(options.errors if is_errors else options.weights)
    if name in (target, *_columns.named(table, options.inputs)):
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
