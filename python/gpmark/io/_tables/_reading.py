"""Opens a file, and reads it as the kind of table that it is."""

import csv
import gzip
import os
import sys
import zlib
from typing import Any

import numpy as np
import pyarrow as pa

from gpmark.io._files import user_path
from gpmark.io._tables._cells import Marks
from gpmark.io._tables._table import TableFile
from gpmark.io._tables._text import NO_ROWS, read_text

WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
FAULTS = (ValueError, LookupError, OSError, EOFError, csv.Error, zlib.error, pa.ArrowException)


def read_table(
    path: str,
    *,
    sep: str | None = None,
    decimal: str | None = None,
    encoding: str = "utf-8",
    fitted: dict[str, str] | None = None,
) -> TableFile:
    """Reads a file, or standard input for "-". What is not given is found from the content.

    Where that leaves the decimal mark open, it is as `fitted`, the `notation` of an earlier table.
    """
    try:
        file = _open(path)
        start = file.read_at(4, 0)
        if start in WORKBOOKS:
            raise ValueError("this is a workbook or an archive; save the table as CSV")
        if start == b"PAR1":
            table = _read_parquet(file, decimal)
        else:
            table = read_text(file, encoding, sep, Marks(decimal, fitted=fitted))
        if len(table) == 0:
            raise ValueError(NO_ROWS)
    except UnicodeError:
        raise ValueError(
            f"{path} is not {encoding} text; give its --encoding, such as cp1252 or utf-16"
        ) from None
    except FAULTS as error:
        raise ValueError(f"{path}: {getattr(error, 'strerror', None) or error}") from None
    return table


def _open(path: str) -> Any:
    """An Arrow file, which can be read twice. Only a plain file is not held in memory."""
    is_packed = path.lower().endswith(".gz")
    place = user_path(path)
    if path != "-" and place.is_file() and not is_packed:
        return pa.OSFile(os.fsencode(place))
    data = sys.stdin.buffer.read() if path == "-" else place.read_bytes()
    return pa.BufferReader(gzip.decompress(data) if is_packed else data)


def _read_parquet(file: Any, decimal: str | None) -> TableFile:
    from pyarrow.parquet import ParquetFile

    data = ParquetFile(file).read()
    # A spreadsheet would show the names in row 1.
    return TableFile(data.column_names, data.columns, np.arange(len(data)) + 2, Marks(decimal))
