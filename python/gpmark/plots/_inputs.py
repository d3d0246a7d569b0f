"""One input as an axis: where its cells lie, and the values at which to draw a curve."""

import itertools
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
        is_number, low, high = types.is_numeric_dtype(cells), known.min(), known.max()
        self._is_whole = is_number and bool((known == known.round()).all())
        self._is_log = is_number and low >= 0 and calls_for_log(known[known > 0])
        self.grid: Floats = np.linspace(low, high, CURVE_POINTS)
        if self._is_log:
            self.grid = np.union1d(low, np.geomspace(known[known > 0].min(), high, CURVE_POINTS))
        if self._is_whole:
            self.grid = np.unique(self.grid.round())
        if is_number:
            self.grid_cells: Cells = pd.Series(self.grid)
        else:
            first, last = cells.min(), cells.max()
            shares = np.linspace(0, 1, CURVE_POINTS)
            self.grid_cells = pd.Series([first + share * (last - first) for share in shares])

    def label(self, ax: Axes, name: str) -> None:
        if self._is_log:
            set_log(ax, ax.xaxis, self.grid, has_zero=self.grid[0] == 0)
        elif types.is_datetime64_any_dtype(self.cells):
            locator = dates.AutoDateLocator(minticks=3, maxticks=7)
            ax.xaxis.set_major_locator(locator)
            ax.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator))
        else:
            ax.locator_params(axis="x", nbins=6, integer=self._is_whole)
        ax.set_xlabel(literal(name, 50) + " (hours)" * types.is_timedelta64_dtype(self.cells))


class Levels:
    """The commonest levels side by side, a gap among them. Rows of the others have no place."""

    is_discrete = True

    def __init__(self, cells: Cells) -> None:
        codes, distinct = pd.factorize(cells, use_na_sentinel=False)
        self._is_cut = len(distinct) > MOST_LEVELS
        kept = np.argsort(-np.bincount(codes), kind="stable")[:MOST_LEVELS]
        firsts = np.unique(codes, return_index=True)[1][kept]
        shown = cells.iloc[firsts].set_axis(kept).sort_values()
        self.grid: Floats = np.asarray(range(len(shown)), np.float64)
        self.grid_cells: Cells = shown.reset_index(drop=True)
        places = np.full(len(distinct), np.nan)
        places[shown.index] = self.grid
        self.places: Floats = places[codes]
        self.names = [literal(_text(level), 18) for level in shown]

    def label(self, ax: Axes, name: str) -> None:
        pairs = (len(a + b) for a, b in itertools.pairwise(self.names))
        is_crowded = len(self.names) * (max(pairs, default=0) + 2) > 90
        turned: dict[str, Any] = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
        ax.set_xticks(self.grid, self.names, **(turned if is_crowded else {}))
        ax.set_xlim(-0.6, len(self.names) - 0.4)
        ax.grid(visible=False, axis="x")
        rest = f" (the {MOST_LEVELS} commonest)" * self._is_cut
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
        return np.asarray(dates.date2num(cells.to_numpy()))
    if types.is_timedelta64_dtype(cells):
        cells = cells.dt.total_seconds() / 3600
    return cells.to_numpy(np.float64, na_value=np.nan)


def _text(level: Any) -> str:
    if pd.isna(level):
        return "missing"
    return f"{level:g}" if isinstance(level, float) else str(level)
