"""Finds the rows of totals and statistics that people add to a table."""

import re

import numpy as np
import pyarrow.compute as pc

from gpmark.io._data import Columns, Floats
from gpmark.io._tables._cells import Cells
from gpmark.io._tables._table import TableFile

LAST_ROWS = 12
SUMMARY = re.compile(
    r"((.* |sub-?)?totals?|sum|mean|average|avg|median|variance"
    r"|std?\W*dev|std|standard (deviation|error)|summe|gesamt|mittelwert|moyenne)\W*"
)
# Max may be a person and SD a state, so with these words the numbers must agree too.
MAYBE_SUMMARY = re.compile(
    SUMMARY.pattern
    + r"|(total|sum|mean|average|std|s\.?d|sem?|var|min(imum)?|max(imum)?|n|count|all)\b.*"
)


def refuse_summaries(table: TableFile, columns: Columns) -> None:
    """Judges the first and the last rows by their words, and by their numbers in `columns`."""
    texts, rows = table.text_columns(), table.rows
    numbers = [values for values in columns.values() if values.dtype.kind == "f"]
    for place in [*range(max(len(rows) - LAST_ROWS, 2), len(rows)), 0]:
        is_at_end = place == len(rows) - 1 or _has_word(MAYBE_SUMMARY, texts, place + 1)
        follows_first_gap = rows[place] - rows[0] > place == rows[place - 1] - rows[0] + 1
        # Each ends in this row's value, after those that it might sum up.
        upto = [values[: place + 1] if place else values[::-1] for values in numbers]
        upto = [values for values in upto if not np.isnan(values[-1])]
        with np.errstate(all="ignore"):
            is_summary = (
                (is_at_end and _has_word(SUMMARY, texts, place))
                or (_has_word(MAYBE_SUMMARY, texts, place) and _ends_in_statistics(upto, 0.02))
                or (follows_first_gap and _ends_in_statistics(upto, 1e-4))
                or _ends_in_sums(upto)
            )
        if is_summary:
            raise ValueError(
                f"row {rows[place]} looks like a summary of the other rows; "
                "delete it, and any others of its kind"
            )


def _has_word(pattern: re.Pattern[str], columns: list[Cells], place: int) -> bool:
    """A word that recurs in its column is a category, unless it marks subtotals."""
    for cells in columns:
        word = str(cells[place]).strip(' "').lower()
        if pattern.fullmatch(word) and (
            word.startswith("sub") or pc.sum(pc.equal(cells, cells[place])).as_py() == 1
        ):
            return True
    return False


def _ends_in_statistics(columns: list[Floats], tolerance: float) -> bool:
    """Whether in most columns the last value is one statistic of the others, perhaps rounded."""
    agreeing = np.zeros(8)
    for values in columns:
        if len(above := values[:-1][~np.isnan(values[:-1])]) > 1:
            count, deviation = len(above), above.std(ddof=1)
            spread = [deviation, deviation**2, deviation / count**0.5]
            statistics = [count, above.sum(), above.mean(), above.min(), above.max(), *spread]
            agreeing += np.isclose(values[-1], statistics, rtol=tolerance, atol=0)
    # One column may agree by chance.
    return bool(agreeing.max() > max(1, len(columns) / 2))


def _ends_in_sums(columns: list[Floats]) -> bool:
    """A series that doubles also ends in its sum, but does not tower over its other values."""
    return (
        len(columns) > 1
        and len(columns[0]) > 3
        and all(np.isclose(one[-1], np.nansum(one[:-1]), rtol=1e-3, atol=0) for one in columns)
        and any(abs(one[-1]) > 3 * np.nanmax(abs(one[:-1]), initial=0) for one in columns)
    )
