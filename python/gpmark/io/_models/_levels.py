"""Constants that depend on a column's level."""

from collections.abc import Iterable
from typing import Annotated, Any, Self

import numpy as np
import pandas as pd
from msgspec import Meta, Struct
from msgspec.structs import replace
from numpy.typing import NDArray

from gpmark.io._data import Columns, Floats
from gpmark.io._models._encoding import Encoding, Finite, sources

MISSING, OTHER = "(missing)", "(other)"


class LevelTable(Struct, frozen=True):
    name: str
    """Of the variable that trees read, such as a[origin]."""
    column: str
    values: tuple[Finite, ...]
    standard_errors: tuple[float | None, ...]
    pooled: Finite
    first: Finite | None = None
    """For a column of whole numbers, the one that has the first value."""
    rows: tuple[Annotated[int, Meta(ge=0)], ...] = ()

    def check(self, encoding: Encoding) -> None:
        levels = encoding[sources(encoding)[self.column]].levels
        sizes = {len(self.values), len(self.standard_errors), len(self.rows)}
        if bool(levels) != (self.first is None) or sizes != {len(levels or self.values) or 1}:
            raise ValueError(f"the table {self.name!r} does not suit its column")

    @property
    def ends(self) -> tuple[float, float]:
        return min(*self.values, self.pooled), max(*self.values, self.pooled)

    def looked_up(self, variables: Columns) -> Floats:
        return np.array([*self.values, self.pooled])[self._places(variables)]

    def counted(self, variables: Columns) -> Self:
        rows = np.bincount(self._places(variables), minlength=len(self.values))
        return replace(self, rows=tuple(rows.tolist()))

    def _places(self, variables: Columns) -> NDArray[np.intp]:
        places = variables[self.column]
        if self.first is not None:
            places = (np.floor(places + 0.5) - self.first).clip(0, len(self.values) - 1)
        return places.astype(np.intp)

    def moved(self, old: Encoding, new: Encoding) -> Self:
        """For the levels of other rows. A new one starts at the pooled value."""
        if self.first is not None:
            return self
        known = dict(zip(old[self.column].levels, self.values, strict=True))
        values = tuple(known.get(level, self.pooled) for level in new[self.column].levels)
        return replace(self, values=values, standard_errors=(0.0,) * len(values))

    def levels(self, encoding: Encoding) -> list[str]:
        if self.first is None:
            return [level or MISSING for level in encoding[self.column].levels]
        return [str(int(self.first) + place) for place in range(len(self.values))]


def frame(tables: Iterable[LevelTable], encoding: Encoding) -> pd.DataFrame:
    rows: list[tuple[Any, ...]] = []
    for one in tables:
        entries = list(
            zip(one.levels(encoding), one.values, one.standard_errors, one.rows, strict=True)
        )
        entries += [(OTHER, one.pooled, None, 0)] if one.first is None else []
        rows += [(one.name, one.column, *entry) for entry in entries]
    columns = ["constant", "column", "level", "value", "standard_error", "rows"]
    types = {"value": float, "standard_error": float, "rows": int}
    return pd.DataFrame(rows, columns=columns).astype(types)
