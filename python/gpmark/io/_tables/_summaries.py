"""Finds the rows of totals and statistics that people add below a table."""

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
    r"(total|sum|mean|average|std|s\.?d|sem?|var|min(imum)?|max(imum)?|n|count|all)\b.*"
)


def refuse_summaries(table: TableFile, columns: Columns) -> None:
    """Judges each of the last rows by its words, and by its numbers in `columns`."""
    texts = table.text_columns()
    numbers = [values for values in columns.values() if values.dtype.kind == "f"]
    for place in range(max(len(table) - LAST_ROWS, 2), len(table)):
        upto = [values[: place + 1] for values in numbers if not np.isnan(values[place])]
        with np.errstate(all="ignore"):
            is_summary = (
                _has_word(SUMMARY, texts, place)
                or (_has_word(MAYBE_SUMMARY, texts, place) and _ends_in_statistics(upto))
                or _ends_in_sums(upto)
            )
        if is_summary:
            raise ValueError(
                f"row {table.rows[place]} looks like a summary of the rows above; "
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


def _ends_in_statistics(columns: list[Floats]) -> bool:
    """Whether in most columns the last value is one statistic of the others, perhaps rounded."""
    agreeing = np.zeros(8)
    for values in columns:
        if len(above := values[:-1][~np.isnan(values[:-1])]) > 1:
            count, deviation = len(above), above.std(ddof=1)
            spread = [deviation, deviation**2, deviation / count**0.5]
            statistics = [count, above.sum(), above.mean(), above.min(), above.max(), *spread]
            agreeing += np.isclose(values[-1], statistics, rtol=0.05, atol=0)
    return bool(agreeing.max() > len(columns) / 2)


def _ends_in_sums(columns: list[Floats]) -> bool:
    """A series that doubles also ends in its sum, but does not tower over its other values."""
    return (
        len(columns) > 1
        and all(np.isclose(one[-1], np.nansum(one[:-1]), rtol=1e-3, atol=0) for one in columns)
        and any(abs(one[-1]) > 3 * np.nan_to_num(abs(one[:-1])).max() for one in columns)
    )
