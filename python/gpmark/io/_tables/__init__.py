"""Reads users' tables: CSV and TSV as people really save them, and Parquet."""

from gpmark.io._tables._cells import as_text
from gpmark.io._tables._clock import find_clock
from gpmark.io._tables._reading import read_table
from gpmark.io._tables._summaries import refuse_summaries
from gpmark.io._tables._table import NotNumbers, TableFile

__all__ = ["NotNumbers", "TableFile", "as_text", "find_clock", "read_table", "refuse_summaries"]
