"""A table whose columns become numbers or labels only when they are asked for."""

import re
import unicodedata
from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from gpmark.io._data import Floats
from gpmark.io._tables import _cells
from gpmark.io._tables._cells import Cells, Marks, cleaned, matching, number_pattern

# What pandas calls an index that had no name.
NAMELESS = re.compile(r"|Unnamed: \d+|__index_level_\d+__")


class NotNumbers(ValueError):
    """A column has no numbers at all. `kind` is what it has."""

    def __init__(self, name: str, kind: str) -> None:
        super().__init__(f"column {name!r} holds {kind}, not numbers")
        self.kind = kind


def _tidy(name: str) -> str:
    return unicodedata.normalize("NFC", " ".join(name.split()))


class TableFile:
    """`rows` numbers the rows as a spreadsheet does. `notes` says what reading passed over.

    If some columns were read straight into numbers, `reread` gives their text, by place.
    """

    def __init__(
        self,
        names: list[str],
        columns: list[Cells],
        rows: NDArray[Any],
        marks: Marks,
        reread: Callable[[list[int]], list[Cells]] | None = None,
    ) -> None:
        self.header = [_tidy(name) for name in names]
        self.names = [name for name in self.header if not NAMELESS.fullmatch(name)]
        self.rows = rows
        self.notes = [
            f"passed over column {place + 1}, which has no name"
            for place, name in enumerate(self.header)
            if NAMELESS.fullmatch(name) and _present(columns[place])
        ]
        self._columns = columns
        self._marks = marks
        self._reread = reread
        self._places: dict[str, list[int]] = {}
        for place, name in enumerate(self.header):
            if not NAMELESS.fullmatch(name):
                self._places.setdefault(name, []).append(place)

    def __len__(self) -> int:
        return len(self.rows)

    def matches(self, name: str) -> list[str]:
        """The columns with this name, or failing that with it in another letter case."""
        name = _tidy(name)
        exact = [name] * len(self._places.get(name, ()))
        return exact or [known for known in self.names if known.casefold() == name.casefold()]

    def find(self, name: str) -> str:
        if len(found := self.matches(name)) > 1:
            raise ValueError(f"two columns are named {name!r}")
        if found:
            return found[0]
        listed = ", ".join(map(repr, self.names[:30])) + ", ..." * (len(self.names) > 30)
        hint = "; if that is several, give --sep" if len(self.header) == 1 else ""
        raise ValueError(f"there is no column {name!r}; the columns are {listed:.600}{hint}")

    def cells(self, *names: str) -> list[Cells]:
        """The columns as they stand in the file."""
        places = [self._places[self.find(name)][0] for name in names]
        if self._reread and not all(_is_text(self._columns[place]) for place in places):
            return self._reread(places)
        return [self._column(name) for name in names]

    def _column(self, name: str) -> Cells:
        cells = self._columns[self._places[self.find(name)][0]]
        if str(cells.type) == "string_view":  # Few of Arrow's functions take this type.
            return cells.cast(pa.large_string())
        return cells.cast(cells.type.value_type) if pa.types.is_dictionary(cells.type) else cells

    def numbers(self, name: str) -> Floats:
        """The column's finite numbers, with NaN where a value is missing."""
        cells = self._column(name)
        if _is_text(cells):
            cells = self._read_numbers(name, cells)
        elif pa.types.is_temporal(cells.type):
            raise NotNumbers(name, "dates")
        elif not (pa.types.is_primitive(cells.type) or pa.types.is_decimal(cells.type)):
            raise NotNumbers(name, f"{cells.type} values")
        values: Floats = cells.cast(pa.float64(), safe=False).to_numpy()
        if np.isnan(values).all():
            raise NotNumbers(name, "no values")
        if np.isinf(values).any():
            raise self._error(name, np.isinf(values), "is not a finite number")
        return values

    def labels(self, name: str) -> NDArray[np.object_]:
        """Whole numbers if all are, else text, with None where a value is missing."""
        texts = cleaned(self.cells(name)[0].cast(pa.string())).combine_chunks()
        coded = texts.dictionary_encode()
        labels: list[Any] = [_tidy(label) for label in coded.dictionary.to_pylist()]
        if all(re.fullmatch(r"-?(0|[1-9][0-9]{0,17})([.,]0{1,2})?", label) for label in labels):
            labels = [int(re.split("[.,]", label)[0]) for label in labels]
        codes: NDArray[np.int32] = coded.indices.fill_null(len(labels)).to_numpy()
        return np.array([*labels, None], object)[codes]

    def _read_numbers(self, name: str, cells: Cells) -> Cells:
        if (numbers := _cells.plain_numbers(cells, self._marks.usual)) is not None:
            return numbers
        cells = cleaned(cells)
        if (numbers := _cells.plain_numbers(cells, self._marks.usual)) is not None:
            return numbers
        fits = {mark: matching(cells, number_pattern(mark)).to_numpy() for mark in ".,"}
        if not (fits["."] | fits[","]).any():
            return self._read_words(name, cells)
        decimal = self._marks.given or self._decimal_of(name, cells, fits)
        is_bad = cells.is_valid().to_numpy() & ~fits[decimal]
        if is_bad.any():
            is_other = fits[",."[decimal == ","]][is_bad.argmax()]
            why = f" with the decimal mark {decimal!r}" if is_other else ""
            raise self._error(name, is_bad, f"is not a number{why}")
        numbers = _cells.grouped_numbers(cells, decimal)
        if not self._marks.given and (fits["."] == fits[","]).all():
            # Other columns settled the decimal mark, so show what came of it.
            for place in np.flatnonzero(matching(cells, _cells.AMBIGUOUS).to_numpy())[:1]:
                self.notes.append(f"read {cells[place]} in column {name!r} as {numbers[place]}")
        return numbers

    def _decimal_of(self, name: str, cells: Cells, fits: dict[str, Any]) -> str:
        """The column's own evidence comes first, and then the other columns'."""
        points, commas = (fits["."] & ~fits[","]).sum(), (fits[","] & ~fits["."]).sum()
        if points or commas:
            return "," if commas > points else "."
        if len(self._marks.evident) == 1:
            return next(iter(self._marks.evident))
        is_ambiguous = matching(cells, _cells.AMBIGUOUS).to_numpy()
        # Points alone are decimal ones, unless they stand beside the likes of 950.
        if is_ambiguous.any() and pc.any(matching(cells, ".*,.*|-?[0-9]{3}")).as_py():
            why = 'could be a fraction or over a thousand; give --decimal "," or --decimal "."'
            raise self._error(name, is_ambiguous, why)
        return "."

    def _read_words(self, name: str, cells: Cells) -> Cells:
        def share(pattern: str) -> float:
            return float(pc.sum(matching(cells, pattern)).as_py() / max(_present(cells), 1))

        if share("(?i:true|false)") == 1 or not _present(cells):
            return pc.equal(pc.ascii_lower(cells), "true")
        if share(_cells.DATE) > 0.5:
            raise NotNumbers(name, "dates")
        if share(_cells.DRESSED) > 0.5:
            why = "is not a plain number; remove the signs or units, or --ignore the column"
            raise self._error(name, cells.is_valid().to_numpy(), why)
        raise NotNumbers(name, "text")

    def _error(self, name: str, is_bad: NDArray[np.bool_], why: str) -> ValueError:
        place = int(is_bad.argmax())
        shown = str(self.cells(name)[0][place].as_py())[:40]
        return ValueError(f"column {name!r}, row {self.rows[place]}: {shown!r} {why}")


def _is_text(cells: Cells) -> bool:
    return bool(pa.types.is_string(cells.type) or pa.types.is_large_string(cells.type))


def _present(cells: Cells) -> int:
    """How many cells have a value."""
    return int(len(cells) - (cleaned(cells) if _is_text(cells) else cells).null_count)
