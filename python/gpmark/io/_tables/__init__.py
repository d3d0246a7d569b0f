"""Reads users' tables: CSV and TSV as people really save them, and Parquet."""

from gpmark.io._tables._clock import find_clock
from gpmark.io._tables._reading import read_sheet
from gpmark.io._tables._sheet import NotNumbers, Sheet

__all__ = ["NotNumbers", "Sheet", "find_clock", "read_sheet"]
