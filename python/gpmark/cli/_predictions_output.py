"""Writes what `gpmark predict` found, as CSV or JSON."""

import argparse
import io
import sys
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from gpmark.cli import _options
from gpmark.io._escapes import DISARMED, RUNNABLE, as_cell
from gpmark.io._files import write_atomically
from gpmark.io._tables import as_text


def beside(kept: dict[str, Any], results: dict[str, Any]) -> Any:
    """An Arrow table of the columns of --keep and then the results."""
    if taken := kept.keys() & results.keys():
        raise ValueError(f"--keep cannot copy a column named {taken.pop()!r}, as a result is")
    return pa.table(kept | results)


def write(table: Any, scores: dict[str, Any] | None, options: argparse.Namespace) -> None:
    if options.out:
        write_atomically(options.out, _csv(table))
    if options.json:
        columns = {name: _json_values(table[name]) for name in table.column_names}
        _options.print_json({"columns": columns, "scores": scores})
    elif not options.out:
        # An unbuffered stream may take only a part, without an error.
        rest = memoryview(_csv(table))
        while rest:
            rest = rest[sys.stdout.buffer.write(rest) :]


def _json_values(cells: Any) -> Any:
    is_native = pa.types.is_primitive(cells.type) and not pa.types.is_temporal(cells.type)
    return (cells if is_native else as_text(cells)).to_pylist()


def _csv(table: Any) -> bytes:
    """Text stays text in a spreadsheet, and a row without a prediction stays a row."""
    names = [as_cell(name) for name in table.column_names]
    header = pd.DataFrame(columns=names).to_csv(index=False, lineterminator="\n")
    columns, quoting = table.columns, "none"
    for index, cells in enumerate(columns):
        is_alone_with_gaps = len(columns) == 1 and cells.null_count > 0
        if pa.types.is_floating(cells.type):
            columns[index] = cells.fill_null(np.nan) if is_alone_with_gaps else cells
            continue
        texts = pc.replace_substring_regex(as_text(cells), RUNNABLE, DISARMED)
        columns[index] = texts.fill_null("")
        if is_alone_with_gaps or pc.any(pc.match_substring_regex(texts, r'[,"\r\n]')).as_py():
            quoting = "needed"
    out = io.BytesIO()
    out.write(header.encode())
    style = pyarrow.csv.WriteOptions(include_header=False, quoting_style=quoting)
    pyarrow.csv.write_csv(pa.table(columns, names), out, style)
    return out.getvalue()
