"""Opens a file, and reads it as the kind of table that it is."""

import codecs
import gzip
import os
import sys
import zlib
from collections.abc import Iterator
from functools import partial
from typing import Any

import pyarrow as pa

from gpmark._messages import joined
from gpmark.io._files import user_path
from gpmark.io._tables._arrow import ArrowColumns
from gpmark.io._tables._table import TableFile

WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
UTF_16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
FAULTS = (ValueError, LookupError, OSError, EOFError, zlib.error, pa.ArrowException)
BLOCK_BYTES = 1 << 20


def open_table(
    path: str,
    *,
    sheet: str | None = None,
    sep: str | None = None,
    decimal: str | None = None,
    dates: str | None = None,
    encoding: str | None = None,
    fitted: dict[str, str] | None = None,
) -> TableFile:
    """Reads a file, or standard input for "-". What is not given is found from the content.

    Where that leaves the decimal mark or the order of dates open, it is as `fitted`, the
    `notation` of an earlier table.
    """
    try:
        file = _open(path)
        start = file.read_at(4, 0)
        encoding = encoding or ("utf-16" if start.startswith(UTF_16_MARKS) else "utf-8")
        if start in WORKBOOKS:
            table = _read_workbook(file, sheet, decimal)
        elif sheet is not None:
            raise ValueError("this is not a workbook, so --sheet does not apply")
        elif start == b"PAR1":
            table = _read_parquet(file, decimal)
        else:
            # Every pass stops at this size, although a logger may go on adding rows.
            table = TableFile(partial(_blocks, file, file.size(), encoding), decimal, sep, fitted)
    except UnicodeError:
        raise ValueError(
            f"{path} is not {encoding} text; give its --encoding, such as cp1252 or utf-16"
        ) from None
    except FAULTS as error:
        raise ValueError(f"{path}: {getattr(error, 'strerror', None) or error}") from error
    table.given_order, table.known_order = dates, (fitted or {}).get("dates")
    return table


def _open(path: str) -> Any:
    """An Arrow file, which can be read twice. Only a plain file is not held in memory."""
    is_packed = path.lower().endswith(".gz")
    place = user_path(path)
    if path != "-" and place.is_file() and not is_packed:
        return pa.OSFile(os.fsencode(place))
    data = sys.stdin.buffer.read() if path == "-" else place.read_bytes()
    return pa.BufferReader(gzip.decompress(data) if is_packed else data)


def _blocks(file: Any, size: int, encoding: str) -> Iterator[str]:
    read = partial(file.get_stream(0, size).read, BLOCK_BYTES)
    return codecs.iterdecode(iter(read, b""), encoding)


def _read_workbook(file: Any, name: str | None, decimal: str | None) -> TableFile:
    from gpmark.io._tables._workbooks import SEPARATOR, read_sheet

    sheet = read_sheet(file.read_at(file.size(), 0), name, decimal)
    choice = f"--sheet chooses another: {joined(map(repr, sheet.others))}"
    text = pa.BufferReader(sheet.text.encode())
    try:
        table = TableFile(partial(_blocks, text, text.size(), "utf-8"), decimal, SEPARATOR)
    except ValueError as error:
        fault = f"sheet {sheet.name!r}: {error}"
        raise ValueError(f"{fault}; {choice}" if sheet.others else fault) from None
    table.set_hint(f". That is sheet {sheet.name!r}; {choice}" if sheet.others else "")
    if sheet.others:
        table.notes.insert(0, f"read sheet {sheet.name!r}; {choice}")
    return table


def _read_parquet(file: Any, decimal: str | None) -> TableFile:
    from pyarrow.parquet import ParquetFile

    columns = ArrowColumns(ParquetFile(file).read())
    table = TableFile(columns, decimal)
    table.arrow = columns
    return table
