"""Reads users' tables: text and workbooks as people really save them, and Parquet."""

from gpmark._core import NotNumbers, refuse_summaries
from gpmark.io._tables._arrow import as_text
from gpmark.io._tables._clock import find_clock
from gpmark.io._tables._frames import read_table
from gpmark.io._tables._reading import open_table
from gpmark.io._tables._table import TableFile

__all__ = [
    "NotNumbers",
    "TableFile",
    "as_text",
    "find_clock",
    "open_table",
    "read_table",
    "refuse_summaries",
]
