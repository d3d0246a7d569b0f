"""Between Arrow's columns and the core's."""

from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Cells: TypeAlias = Any
"""An Arrow column."""


def as_text(cells: Cells) -> Cells:
    """As a CSV file would hold them. Arrow's own text is `true`, `0E-18` or a bare count."""
    if pa.types.is_boolean(cells.type):
        return pc.if_else(cells, "True", "False")
    if pa.types.is_decimal(cells.type):
        texts = pa.chunked_array([[x if x is None else f"{x:f}" for x in cells.to_pylist()]], "str")
        return pc.replace_substring_regex(texts, r"\.0*$|(\.[0-9]*[1-9])0+$", r"\1")
    if pa.types.is_duration(cells.type):
        return pa.chunked_array([cells.to_pandas().astype("string")]).cast(pa.string())
    return cells.cast(pa.string())


def unpacked(offsets: NDArray[np.int64], text: bytes) -> Cells:
    cells = pa.LargeStringArray.from_buffers(len(offsets) - 1, *map(pa.py_buffer, (offsets, text)))
    return pa.chunked_array([cells.cast(pa.string())])


class ArrowColumns:
    """An Arrow table, of which the core converts only the columns that it needs."""

    def __init__(self, table: pa.Table) -> None:
        self.names, self._length = table.column_names, len(table)
        self.columns = list(map(_decoded, table.columns))
        self._are_coded = [pa.types.is_dictionary(cells.type) for cells in table.columns]
        self.are_text = [cells.type in (pa.string(), pa.large_string()) for cells in self.columns]

    def __len__(self) -> int:
        return self._length

    def text(self, place: int) -> tuple[NDArray[np.int64], NDArray[np.uint8]]:
        cells = as_text(self.columns[place]).cast(pa.large_string()).fill_null("").combine_chunks()
        _, offsets, text = cells.buffers()
        used = slice(cells.offset, cells.offset + len(cells) + 1)
        return np.frombuffer(offsets, np.int64)[used], np.frombuffer(text or b"", np.uint8)

    def typed(self, place: int) -> "pd.Series[Any] | None":
        """The column, if the file says that it holds truth values, times or categories."""
        cells = self.columns[place]
        if pa.types.is_time(cells.type):
            cells = cells.cast(pa.time64("ns")).cast(pa.int64()).cast(pa.duration("ns"))
        elif pa.types.is_date(cells.type):
            cells = cells.cast(pa.timestamp("ms"))
        elif pa.types.is_timestamp(cells.type):
            cells = cells.cast(pa.timestamp(cells.type.unit))
        elif self._are_coded[place] and self.are_text[place]:
            return pd.Series(cells.to_pandas(), dtype="category")
        elif not (pa.types.is_boolean(cells.type) or pa.types.is_duration(cells.type)):
            return None
        return pd.Series(cells.to_pandas(types_mapper={pa.bool_(): pd.BooleanDtype()}.get))

    def numbers(self, place: int) -> Any:
        """An array, or in words what the column has instead."""
        cells = self.columns[place]
        if pa.types.is_temporal(cells.type):
            return "dates"
        if pa.types.is_decimal(cells.type):
            cells = cells.cast(pa.string())  # Arrow's direct cast can be off in the last bit.
        elif not pa.types.is_primitive(cells.type):
            return f"{cells.type} values"
        return cells.cast(pa.float64(), safe=False).to_numpy()


def _decoded(cells: Cells) -> Cells:
    if str(cells.type) == "string_view":  # Few of Arrow's functions take this type.
        return cells.cast(pa.large_string())
    return cells.cast(cells.type.value_type) if pa.types.is_dictionary(cells.type) else cells
