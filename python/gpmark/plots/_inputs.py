"""One input as an axis: where its cells lie, and the values at which to draw a curve."""

from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from matplotlib import dates
from matplotlib.axes import Axes
from pandas.api import types

from gpmark.io._data import Floats
from gpmark.plots._axes import literal
from gpmark.plots._scales import calls_for_log, set_log

Cells: TypeAlias = "pd.Series[Any]"

CURVE_POINTS = 120
MOST_LEVELS = 20


class Quantity:
    """Numbers, dates or durations. Rows with a gap have no place."""

    is_discrete = False

    def __init__(self, cells: Cells) -> None:
        self.cells, self.places = cells, _numbers(cells)
        known = self.places[np.isfinite(self.places)]
        self.is_log = types.is_numeric_dtype(cells) and calls_for_log(known)
        spaced = np.geomspace if self.is_log else np.linspace
        self.grid: Floats = spaced(known.min(), known.max(), CURVE_POINTS)
        if types.is_numeric_dtype(cells):
            self.grid_cells: Cells = pd.Series(self.grid)
        else:
            first, last = cells.min(), cells.max()
            shares = np.linspace(0, 1, CURVE_POINTS)
            self.grid_cells = pd.Series([first + share * (last - first) for share in shares])

    def label(self, ax: Axes, name: str) -> None:
        if self.is_log:
            set_log(ax, ax.xaxis, self.grid)
        elif types.is_datetime64_any_dtype(self.cells):
            locator = dates.AutoDateLocator(minticks=3, maxticks=7)
            ax.xaxis.set_major_locator(locator)
            ax.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator))
        else:
            ax.locator_params(axis="x", nbins=6)
        ax.set_xlabel(literal(name, 50) + " (seconds)" * types.is_timedelta64_dtype(self.cells))


class Levels:
    """The commonest levels side by side, a gap among them. Rows of the others have no place."""

    is_discrete = True

    def __init__(self, cells: Cells) -> None:
        codes, distinct = pd.factorize(cells, use_na_sentinel=False)
        self.count = len(distinct)
        kept = np.argsort(-np.bincount(codes), kind="stable")[:MOST_LEVELS]
        firsts = np.unique(codes, return_index=True)[1][kept]
        shown = cells.iloc[firsts].set_axis(kept)
        is_ordered = types.is_numeric_dtype(cells) or isinstance(cells.dtype, pd.CategoricalDtype)
        shown = shown.sort_values(
            key=None if is_ordered else lambda levels: levels.astype("string")
        )
        self.grid: Floats = np.asarray(range(len(shown)), np.float64)
        self.grid_cells: Cells = shown.reset_index(drop=True)
        self.places: Floats = pd.Series(self.grid, shown.index).reindex(codes).to_numpy(np.float64)
        self.names = [literal(_text(level), 18) for level in shown]

    def label(self, ax: Axes, name: str) -> None:
        is_crowded = len(self.names) * max(map(len, self.names)) > 36
        turned: dict[str, Any] = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
        ax.set_xticks(self.grid, self.names, **(turned if is_crowded else {}))
        ax.set_xlim(-0.6, len(self.names) - 0.4)
        ax.grid(visible=False, axis="x")
        rest = f" (commonest {MOST_LEVELS} of {self.count:,})" * (self.count > MOST_LEVELS)
        ax.set_xlabel(literal(name, 50) + rest)


def axis_of(cells: Cells) -> Quantity | Levels:
    return Quantity(cells) if is_quantity(cells) and cells.nunique() > 2 else Levels(cells)


def is_quantity(cells: Cells) -> bool:
    return cells.dtype.kind in "iufmM"


def typical(cells: Cells) -> Cells:
    """One cell: the median or the commonest level. It is a gap only if all are."""
    known = cells.dropna()
    if known.empty:
        return cells.iloc[:1]
    if is_quantity(cells):
        return known.sort_values().iloc[[len(known) // 2]]
    codes = pd.factorize(known)[0]
    return known.iloc[[int(np.argmax(codes == np.bincount(codes).argmax()))]]


def _numbers(cells: Cells) -> Floats:
    if types.is_datetime64_any_dtype(cells):
        return np.asarray(dates.date2num(cells.dt.tz_localize(None).to_numpy()))
    if types.is_timedelta64_dtype(cells):
        cells = cells.dt.total_seconds()
    return cells.to_numpy(np.float64, na_value=np.nan)


def _text(level: Any) -> str:
    if pd.isna(level):
        return "missing"
    return f"{level:g}" if isinstance(level, float) else str(level)
