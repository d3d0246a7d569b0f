"""Reads users' tables: CSV and TSV as people really save them, and Parquet."""

from gpmark.io._tables._clock import find_clock
from gpmark.io._tables._reading import read_table
from gpmark.io._tables._table import NotNumbers, TableFile

__all__ = ["NotNumbers", "TableFile", "find_clock", "read_table"]
