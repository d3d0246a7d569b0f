"""Reads a table of text."""

import codecs
import io
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from numpy.typing import NDArray

from gpmark.io._tables._cells import Cells, Marks, evident_decimals
from gpmark.io._tables._layout import Layout, find_layout
from gpmark.io._tables._table import TableFile

SAMPLE_LINES = 200
# Arrow reads some thirty blocks ahead, and needs a whole row in each.
BLOCK_BYTES, BLOCK_BYTES_PER_COLUMN = 1 << 20, 1 << 8
NO_ROWS = "the table has no rows below its header"


def read_text(file: Any, encoding: str, sep: str | None, marks: Marks) -> TableFile:
    # Every pass stops at this size, although a logger may go on adding rows.
    open_text = partial(_as_utf8, file, file.size(), encoding)
    with io.TextIOWrapper(open_text(), "utf-8-sig", newline="") as text:
        lines = list(islice(text, SAMPLE_LINES))
    layout = find_layout(lines, sep)
    if not layout.first_rows and len(lines) < SAMPLE_LINES:
        raise ValueError(NO_ROWS)
    evident = evident_decimals(cell for cells in layout.first_rows for cell in cells[:100])
    separator = layout.separator if len(layout.names) > 1 else None
    marks = marks._replace(evident=evident, separator=separator)
    body = _Body(open_text, layout)
    texts = dict.fromkeys(range(len(layout.names)), pa.string())
    try:
        # Numbers that never become text take half the time and a third of the memory.
        numbers = dict.fromkeys(_bare_columns(layout, marks.usual), pa.float64())
        data, rows = body.parse(texts | numbers, marks.usual or ".")
    except pa.ArrowInvalid:
        data, rows = body.parse(texts)
    is_filled, count = _filled_rows(data), len(data)
    if not is_filled.all():
        data, rows = data.filter(is_filled), rows[is_filled]
    if len(data) and any(str(cells[-1]).endswith(("\n", "\r")) for cells in data.columns):
        raise ValueError(f"row {rows[-1]} opens a quote that is never closed")

    def reread(places: list[int]) -> list[Cells]:
        again, _ = body.parse(dict.fromkeys(places, pa.string()))
        if len(again) != count:
            raise ValueError("the table changed while it was being read")
        again = again if is_filled.all() else again.filter(is_filled)
        return [again[str(place)] for place in places]

    table = TableFile(layout.names, data.columns, rows, marks, reread)
    if layout.rows_above:
        table.notes.append(f"took row {layout.rows_above + 1} as the header")
    if len(rows) and (gaps := rows[-1] - layout.rows_above - 1 - len(rows)):
        table.notes.append(f"passed over {gaps:,} row(s) without data")
    return table


def _as_utf8(file: Any, size: int, encoding: str) -> Any:
    """A stream of the file's text, in the only encoding that Arrow parses."""
    decode = codecs.getincrementaldecoder(encoding)().decode
    return pa.TransformInputStream(
        file.get_stream(0, size), lambda block: str.encode(decode(block, len(block) == 0))
    )


def _bare_columns(layout: Layout, mark: str | None) -> list[int]:
    """The places of the columns whose first rows hold only bare numbers."""
    bare = re.compile(rf"[-+0-9eE{mark}]*")
    rows = [cells for cells in layout.first_rows if len(cells) == len(layout.names)]
    columns = zip(*rows, strict=True) if mark else ()
    return [place for place, cells in enumerate(columns) if bare.fullmatch("".join(cells))]


@dataclass
class _Body:
    """What stands below the header."""

    open_text: Callable[[], Any]
    layout: Layout
    is_unpadded: bool = False

    def parse(self, types: dict[int, Any], mark: str = ".") -> tuple[Any, NDArray[Any]]:
        """The columns at some places, with these types, and the number of each row."""
        layout, above = self.layout, self.layout.rows_above + 1
        skipped: list[int] = []
        ragged: list[str] = []

        def judge(row: Any) -> str:
            number = row.number - layout.lines_to_skip
            is_blank = not row.text.strip(f" \t\x1a\u00a0`{layout.separator}")
            if is_blank or row.text.startswith("# "):
                skipped.append(number - 1)
                return "skip"
            ragged.append(
                f"row {above + number} has {row.actual_columns} cell(s) separated by "
                f"{layout.separator!r}, but the header has {row.expected_columns}: "
                f"{row.text[:60]!r}"
            )
            return "error"

        keys = [str(place) for place in range(len(layout.names))]
        try:
            table = pyarrow.csv.read_csv(
                self.open_text(),
                # With threads, Arrow does not number the rows.
                pyarrow.csv.ReadOptions(
                    column_names=keys,
                    skip_rows=layout.lines_to_skip,
                    use_threads=False,
                    block_size=max(BLOCK_BYTES, BLOCK_BYTES_PER_COLUMN * len(keys)),
                ),
                pyarrow.csv.ParseOptions(
                    delimiter=layout.separator,
                    newlines_in_values=True,
                    ignore_empty_lines=False,
                    invalid_row_handler=judge,
                ),
                pyarrow.csv.ConvertOptions(
                    column_types={keys[place]: kind for place, kind in types.items()},
                    include_columns=[keys[place] for place in types],
                    null_values=[""],
                    decimal_point=mark,
                    check_utf8=False,
                ),
            )
        except pa.ArrowInvalid:
            if not ragged:
                raise
            if self.is_unpadded:
                raise ValueError(ragged[0]) from None
            self._unpad_quotes()
            return self.parse(types, mark)
        return table, above + 1 + np.delete(np.arange(len(table) + len(skipped)), skipped)

    def _unpad_quotes(self) -> None:
        """Arrow takes a quote after a space for text, and so splits `1, "x, y"` in three."""
        starts = re.escape(f"{self.layout.separator}\r\n".encode())
        quoted = rb'(?<![^%b]) *+("[^"]*+(?:""[^"]*+)*+")' % starts
        text = re.sub(quoted, rb"\1", self.open_text().read())
        self.open_text, self.is_unpadded = partial(pa.BufferReader, text), True


def _filled_rows(table: Any) -> NDArray[np.bool_]:
    is_filled = np.zeros(len(table), bool)
    for cells in table.columns:
        if is_filled.all():
            break
        if cells.type == pa.string():
            is_filled |= pc.not_equal(pc.utf8_trim_whitespace(cells), "").to_numpy()
        else:
            is_filled |= cells.is_valid().to_numpy()
    return is_filled
