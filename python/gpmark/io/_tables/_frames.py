"""A whole table as a data frame."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, Literal

import pandas as pd

from gpmark._checks import one_of
from gpmark._core import NotNumbers, refuse_summaries
from gpmark.io._files import PathLike
from gpmark.io._tables._reading import open_table
from gpmark.io._tables._table import TableFile
from gpmark.io._times import ORDERS

OPTION = re.compile(r'--(sep|decimal|dates|encoding|sheet)\b(?: "([.,])"| ([dmy]{3})\b)?')


def read_table(
    path: PathLike,
    *,
    sheet: str | None = None,
    sep: str | None = None,
    decimal: Literal[".", ","] | None = None,
    dates: Literal["dmy", "mdy", "ymd"] | None = None,
    encoding: str | None = None,
    text: str | Iterable[str] = (),
) -> pd.DataFrame:
    """Reads a text table, a workbook or a Parquet file as `gpmark fit` does.

    Numbers become floats with NaN for gaps, dates `datetime64`, durations and times of day
    `timedelta64`, true and false `boolean`, and other text `category`. `attrs["units"]` maps
    columns to the units below the header, and `attrs["notes"]` lists what was passed over or
    guessed. A table that could be misread is a `ValueError` that names the place.

    Args:
        path: The file. Its content tells its kind.
        sheet: The name of a workbook's sheet. By default, the first visible one with numbers.
        sep: The character between cells. Like the next two, it is by default found from the file.
        decimal: The decimal mark.
        dates: The order of day, month and year in a date such as 01/02/03.
        encoding: Of a text file. By default UTF-8, or UTF-16 if a byte-order mark says so.
        text: Columns that become categories whatever they hold, such as postal codes.
    """
    if not isinstance(sheet, str | None):
        raise TypeError(f"sheet must be a sheet's name, not {sheet!r}")
    if sep is not None and (len(sep) != 1 or not sep.isascii() or sep in '"\r\n'):
        raise ValueError(f"sep must be one ASCII character, not {sep!r}")
    for name, value, choices in ("decimal", decimal, (".", ",")), ("dates", dates, ORDERS):
        if value is not None:
            one_of(name, value, choices)
    with errors_for_python():
        table = open_table(
            os.fspath(path), sheet=sheet, sep=sep, decimal=decimal, dates=dates, encoding=encoding
        )
        as_text = set(map(table.find, [text] if isinstance(text, str) else text))
        columns = {name: _column(table, name, name in as_text) for name in table.names}
        refuse_summaries(table, columns)
    frame = pd.DataFrame(columns, pd.RangeIndex(len(table)), copy=False)
    frame.attrs = {"units": table.units, "notes": list(map(_for_python, table.notes))}
    return frame


@contextmanager
def errors_for_python() -> Iterator[None]:
    """The reader words its errors for the command line."""
    try:
        yield
    except ValueError as error:
        if isinstance(error.__cause__, OSError):
            raise error.__cause__ from None
        raise ValueError(_for_python(str(error))) from None


def _column(table: TableFile, name: str, is_text: bool) -> Any:
    try:
        return table.categories(name) if is_text else table.values(name)
    except NotNumbers:
        return table.cells(name)[0].to_pandas()


def _for_python(message: str) -> str:
    """With arguments in place of the command's options."""

    def argument(found: re.Match[str]) -> str:
        value = found[2] or found[3]
        return f'{found[1]}="{value}"' if value else f"{found[1]}="

    return OPTION.sub(argument, message).replace("--ignore the column", "name the column in text=")
