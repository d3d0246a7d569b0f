"""A table that has been opened, and its columns as NumPy and pandas hold them."""

from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gpmark import _core
from gpmark.io._tables._arrow import ArrowColumns, Cells, unpacked
from gpmark.io._times import IN_DIGITS, Times, readings

Values: TypeAlias = "NDArray[np.float64] | pd.Series[Any]"


class TableFile(_core.TableFile):
    """A table whose columns are converted only when they are asked for."""

    arrow: ArrowColumns | None = None
    given_order: str | None = None
    """Of day, month and year, such as "dmy"."""
    known_order: str | None = None
    """The same, as a column or the table that a model was fitted to has shown it."""

    @property
    def notation(self) -> dict[str, str] | None:
        """How the columns read so far were written, as far as the file or the user said."""
        order = self.given_order or self.known_order
        return (self.marks or {}) | ({"dates": order} if order else {}) or None

    def cells(self, *names: str) -> list[Cells]:
        """The columns as they stand in the file."""
        if self.arrow is None:
            return [unpacked(*text) for text in self.packed(names)]
        return [self.arrow.columns[self.place(name)] for name in names]

    def values(self, name: str) -> Values:
        """An array of floats, or a Series of datetime64, timedelta64, boolean or category.

        A column with no values is all NaN. Stray text among numbers or dates is a `ValueError`,
        and a Parquet column of lists or the like is `NotNumbers`.
        """
        if self.arrow and (stored := self.arrow.typed(self.place(name))) is not None:
            return stored.rename(name)
        kind, values, words = self.typed(name)
        if kind == "numbers":
            return values
        if kind == "truths":
            return pd.Series(pd.arrays.BooleanArray(values == 1, np.isnan(values)), name=name)
        if kind == "categories":
            return _categories(name, values, words)
        times = self._times(name, values, pd.Series(words))
        if times is None:
            return self.categories(name)
        return pd.Series(times.array.take(values, allow_fill=True), name=name)

    def categories(self, name: str) -> "pd.Series[Any]":
        """The column as categories of text, even if its cells look like numbers or dates."""
        return _categories(name, *self.levels(name))

    def _times(self, name: str, codes: NDArray[Any], words: "pd.Series[str]") -> "Times | None":
        """The distinct `words` as times, or None if they only resemble times."""

        def fault(code: Any, why: str) -> ValueError:
            row = self.rows[np.argmax(codes == code)]
            return ValueError(f"column {name!r}, row {row}: {words[code][:40]!r} {why}")

        found = readings(words)
        counts = np.bincount(codes[codes >= 0])
        is_time = np.any([times.notna() for times in found.values()], axis=0)
        if 2 * counts[is_time].sum() <= counts.sum():
            return None
        first = next(filter(IN_DIGITS.match, words), "") if len(found) > 1 else ""
        if self.given_order in found:
            found = {self.given_order: found[self.given_order]}
        elif "-" not in first[:3]:
            found.pop("ymd", None)
        most = max(times.count() for times in found.values())
        found = {order: times for order, times in found.items() if times.count() == most}
        order = self.known_order if self.known_order in found else next(iter(found))
        times = found[order]
        if most < len(words):
            like = f" in the order {order}" if order else " or a time like the others"
            raise fault(times.isna().argmax(), f"is not a date{like}")
        differs = np.any([other != times for other in found.values()], axis=0)
        code = differs.argmax()
        # Nobody puts the month first between points.
        if differs.any() and order != self.known_order and "." not in first[:3]:
            days = " or ".join(f"{other[code].date()}" for other in found.values())
            options = " or ".join(f"--dates {order}" for order in found)
            raise fault(code, f"could be {days}; give {options}")
        if differs.any() or (times.dtype.kind == "m" and words[0].count(":") == 1):
            shown = str(times[code]).removesuffix(" 00:00:00").removeprefix("0 days ")
            self.notes.append(f"read {words[code]} in column {name!r} as {shown}")
        elif order and len(found) == 1:
            self.known_order = order
        return times


def _categories(name: str, codes: NDArray[Any], words: list[str]) -> "pd.Series[Any]":
    levels, order = pd.Index(words, dtype=str).sort_values(return_indexer=True)
    ranks = np.append(np.argsort(order), -1)
    return pd.Series(pd.Categorical.from_codes(ranks[codes], levels), name=name)
