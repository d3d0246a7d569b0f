"""Finds the separator and the header from the first lines of a text table."""

import csv
import re
from collections import Counter
from typing import NamedTuple

from gpmark.io._tables._cells import MISSING, is_number

# In a tie the earlier wins, as the later are more often part of a cell.
SEPARATORS = "\t;|,"
MAX_ROWS_ABOVE = 50


class Layout(NamedTuple):
    separator: str
    names: list[str]
    rows_above: int
    """How many rows stand above the header in a spreadsheet, which hides a line `sep=;`."""
    lines_to_skip: int
    """How many lines end with the header's last."""
    first_rows: list[list[str]]
    """The cells below the header."""


class _Row(NamedTuple):
    cells: list[str]
    last_line: int


def find_layout(lines: list[str], separator: str | None) -> Layout:
    if not any(line.strip() for line in lines):
        raise ValueError("the file is empty")
    declared = re.fullmatch(r'"?sep=(.)"?\s*', lines[0])
    separator = separator or (declared[1] if declared else _separator(lines))
    rows = _split(lines, separator)
    header = _header([row.cells for row in rows[: MAX_ROWS_ABOVE + 1]])
    names, body = rows[header].cells, [row.cells for row in rows[header + 1 :]]
    if any("\0" in name for name in names):
        raise ValueError("a column's name has a NUL in it; is --encoding right?")
    # Only the header, or only the rows below it, may end with a separator.
    width, _ = _usual_width(body)
    if width and not any(
        cell for cells in [names, *body] for cell in cells[min(width, len(names)) :]
    ):
        names = (names + [""] * width)[:width]
    return Layout(separator, names, header - bool(declared), rows[header].last_line, body)


def _split(lines: list[str], separator: str) -> list[_Row]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=separator != " ")
    return [_Row([cell.strip() for cell in cells], reader.line_num) for cells in reader]


def _usual_width(rows: list[list[str]]) -> tuple[int, int]:
    """The most common number of cells, and how many rows have it."""
    widths = Counter(len(cells) for cells in rows if any(cells))
    return max(widths.items(), key=lambda item: item[::-1], default=(0, 0))


def _separator(lines: list[str]) -> str:
    def agreeing_rows(separator: str) -> int:
        try:
            width, rows = _usual_width([row.cells for row in _split(lines, separator)])
        except csv.Error:
            return 0
        return rows if width > 1 else 0

    return max(SEPARATORS, key=agreeing_rows)


def _header(rows: list[list[str]]) -> int:
    """The row with the most words: titles have fewer cells, and data has numbers."""

    def merit(index: int) -> tuple[int, int]:
        filled = [cell for cell in rows[index] if cell.lower() not in MISSING]
        if filled and filled[0].startswith(("```", "sep=")):
            return 0, 0
        # An index column has no name.
        return sum(not is_number(cell) for cell in filled), len(filled) + (rows[index][:1] == [""])

    width, _ = _usual_width(rows)
    wide = [index for index, cells in enumerate(rows) if 0 < width <= len(cells) <= width + 1]
    near = [index for index, cells in enumerate(rows) if len(cells) == width - 1 > 1]
    candidates = sorted(wide + near, key=lambda index: (rows[index][0].startswith("# "), index))
    best = max(candidates or [0], key=merit)
    for index in range(best + 1, len(rows)):
        if any(map(is_number, rows[index])):
            break
        # Notes as wide as the table, with an empty row below them.
        if merit(index) == merit(best) and not any(rows[index - 1]):
            return index
    if merit(best)[0] == 0 and rows[0] != [str(index) for index in range(width)]:
        raise ValueError(
            "found no row of column names; add one, or give --sep if the separator was misread"
        )
    return best
