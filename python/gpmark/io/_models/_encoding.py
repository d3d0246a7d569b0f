"""How a fit turns the user's columns into the numbers that trees read."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self, TypeAlias

import numpy as np
import pandas as pd
from msgspec import Meta, Struct
from msgspec.structs import replace
from numpy.typing import NDArray

from gpmark.io import _kinds
from gpmark.io._data import Columns, Floats, refuse_rows
from gpmark.io._kinds import CATEGORIES, Cells, Kind

Finite: TypeAlias = Annotated[
    float, Meta(ge=-np.finfo(float).max.item(), le=np.finfo(float).max.item())
]
Unit: TypeAlias = Literal["years", "days", "hours", "minutes", "seconds"]

UNITS: dict[Unit, tuple[float, Any]] = {
    "years": (365.25 * 86_400, "Y"),
    "days": (86_400, "M"),
    "hours": (3600, "D"),
    "minutes": (60, "h"),
    "seconds": (1, "m"),
}
"""Each unit's seconds, and NumPy's name for the period at whose start its origin is."""
FEWEST_UNITS = 3
# Above this share of levels to rows, a level's constant would only repeat its row's target.
MOST_LEVELS = 0.8


class Column(Struct, frozen=True, omit_defaults=True):
    kind: Kind
    fill: Finite | None = None
    """The median, which stands for a missing number or time."""
    has_gaps: bool = False
    indicator: str | None = None
    """The name of a variable that is 1 where the cell is missing."""
    unit: Unit | None = None
    origin: str | None = None
    levels: tuple[str, ...] = ()
    """In order. "" is the level of a missing cell."""

    def check(self) -> None:
        is_category = self.kind in CATEGORIES
        has = bool(self.levels), self.fill is None, self.unit is None, self.origin is None
        needs = is_category, is_category, is_category or self.kind == "number", self.kind != "date"
        if (
            has != needs
            or len(set(self.levels)) < len(self.levels)
            or (is_category and self.indicator)
        ):
            raise ValueError(f"the entries of a column do not suit its kind, {self.kind}")
        codes = [float(level) for level in self.levels if level and self.kind == "code"]
        if not np.isfinite([*codes, self.origin_seconds]).all():
            raise ValueError("a column's code or origin is not finite")

    @property
    def unit_seconds(self) -> float:
        return UNITS[self.unit or "seconds"][0]

    @property
    def origin_seconds(self) -> float:
        origin = np.datetime64((self.origin or "1970").removesuffix(" UTC"), "s")
        return float((origin - np.datetime64(0, "s")) / np.timedelta64(1, "s"))

    @property
    def meaning(self) -> str | None:
        """Of a time's variable, such as "days since 2024-01-01"."""
        start = "midnight" if self.kind == "time" else self.origin
        return f"{self.unit} since {start}" if start else self.unit

    def learnt(self, cells: Cells) -> Self:
        """With the fill or the levels of these cells."""
        if self.kind in CATEGORIES:
            seen = set(cells.remove_unused_categories().categories)
            # A refit may bring a word among codes.
            kind = self.kind if _kinds.are_codes(seen) else "text"
            levels = sorted(seen - {""}, key=float if kind == "code" else str)
            return replace(self, kind=kind, levels=(*levels, *seen & {""}), has_gaps="" in seen)
        known = self._elapsed(cells[~np.isnan(cells)])
        # Halves cannot overflow when the two in the middle are added.
        fill = 2 * float(np.median(known / 2, overwrite_input=True)) if len(known) else self.fill
        return replace(self, fill=fill or 0.0, has_gaps=len(known) < len(cells))

    def variables(self, name: str, cells: Cells) -> Columns:
        """A category gives its codes, in which an unseen level comes after the last."""
        if self.kind in CATEGORIES:
            places = {level: place for place, level in enumerate(self.levels)}
            codes = [places.get(level, len(places)) for level in cells.categories]
            return {name: np.array(codes, np.float64)[cells.codes]}
        numbers, is_missing = self._elapsed(cells), np.isnan(cells)
        filled = np.where(is_missing, self.fill or 0.0, numbers) if is_missing.any() else numbers
        indicators = {self.indicator: is_missing.astype(np.float64)} if self.indicator else {}
        return {name: filled} | indicators

    def _elapsed(self, cells: Floats) -> Floats:
        return cells if self.unit is None else (cells - self.origin_seconds) / self.unit_seconds


Encoding: TypeAlias = dict[str, Column]
"""By name, without the columns that the fit left out."""


def read(name: str, values: Any, kind: Kind, rows: NDArray[np.bool_] | None = None) -> Cells:
    """The cells of `rows`, or of all."""
    label = f"column {name!r}"
    cells = _kinds.read(values, kind, label)
    if kind == "number":
        is_bad = np.isinf(cells) if rows is None else np.isinf(cells) & rows
        refuse_rows(is_bad, cells, label, "is not a finite number")
    return cells if rows is None else cells[rows]


def gaps(cells: Cells) -> NDArray[np.bool_]:
    return np.asarray(cells == "" if isinstance(cells, pd.Categorical) else np.isnan(cells))


def reason_to_drop(name: str, cells: Cells) -> str | None:
    """The note about a column that can explain nothing."""
    if gaps(cells).all():
        return f"left out {name!r}, in which every value is missing"
    if isinstance(cells, pd.Categorical):
        levels = np.count_nonzero(np.bincount(cells.codes))
        if levels == 1:
            return f"left out {name!r}, which has one level"
        if levels > MOST_LEVELS * len(cells):
            return f"left out {name!r}, which has {levels:,} levels in {len(cells):,} rows"
    return None


def learn(
    table: Mapping[str, Any], rows: NDArray[np.bool_]
) -> tuple[Encoding, Columns, dict[str, str]]:
    """The encoding that `rows` call for, their variables, and a note for each column left out."""
    encoding, notes, patterns = {}, {}, set()
    variables: Columns = {}
    for name, values in table.items():
        kind = _kinds.kind_of(values, f"column {name!r}")
        cells = read(name, values, kind, rows)
        if note := reason_to_drop(name, cells):
            notes[name] = note
            continue
        is_time = kind != "number" and kind not in CATEGORIES
        column = (_timed(kind, cells, values) if is_time else Column(kind)).learnt(cells)
        if column.has_gaps and not column.levels:
            indicator, pattern = f"missing({name})", np.packbits(gaps(cells)).tobytes()
            if pattern not in patterns and indicator not in table:
                column = replace(column, indicator=indicator)
                patterns.add(pattern)
        encoding[name] = column
        variables |= column.variables(name, cells)
    return encoding, variables, notes


def relearn(
    encoding: Encoding, table: Mapping[str, Any], rows: NDArray[np.bool_]
) -> tuple[Encoding, Columns]:
    """With new fills and levels. Variables keep their names and units, as formulas use them."""
    learnt = {}
    variables: Columns = {}
    for name, column in encoding.items():
        cells = read(name, table[name], column.kind, rows)
        learnt[name] = column.learnt(cells)
        variables |= learnt[name].variables(name, cells)
    return learnt, variables


def _timed(kind: Kind, seconds: Floats, values: Any) -> Column:
    """The largest unit of which the rows span a few, and for dates a round origin before them."""
    known = seconds[~np.isnan(seconds)]
    span = np.ptp(known) if kind == "date" else np.abs(known).max()
    fitting = (unit for unit, (size, _) in UNITS.items() if span >= FEWEST_UNITS * size)
    unit: Unit = next(fitting, "seconds")
    if kind != "date":
        return Column(kind, unit="hours" if kind == "time" else unit)
    if unit != "years" and not (known % UNITS["days"][0]).any():
        unit = "days"
    start = np.datetime64(int(np.floor(known.min())), "s").astype(f"M8[{UNITS[unit][1]}]")
    origin = str(start.astype("M8[m]")).replace("T", " ").removesuffix(" 00:00")
    return Column(kind, unit=unit, origin=origin + " UTC" * _kinds.has_zone(values))


def sources(encoding: Encoding) -> dict[str, str]:
    """The column that each variable comes from."""
    indicators = {one.indicator: name for name, one in encoding.items() if one.indicator}
    return {name: name for name in encoding} | indicators
