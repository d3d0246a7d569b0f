"""A table whose columns become numbers or labels only when they are asked for."""

import re
import unicodedata
from collections.abc import Callable, Collection
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from gpmark.io._data import Floats
from gpmark.io._tables import _cells
from gpmark.io._tables._cells import MISSING, Cells, Marks, as_text, cleaned, is_text, matching

# What pandas calls an index that had no name.
NAMELESS = re.compile(r"|Unnamed: \d+|__index_level_\d+__")
WHOLE = re.compile(r"-?(0|[1-9][0-9]{0,17})([.,]0{1,2})?")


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
        self.nameless: list[str] = []
        """Those without a name go by their place, as "column 1"."""
        self.rows = rows
        self._columns, self._marks, self._reread = columns, marks, reread
        self._shown = set(marks.evident)
        self._places: dict[str, list[int]] = {}
        for place, name in enumerate(self.header):
            if not NAMELESS.fullmatch(name):
                self._places.setdefault(name, []).append(place)
            elif _present(columns[place]) and (name := f"column {place + 1}") not in self.names:
                self._places[name] = [place]
                self.nameless.append(name)
        self.notes = [f"passed over {name}, which has no name" for name in self.nameless]

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def notation(self) -> dict[str, str] | None:
        """How the numbers that were read so far are written, if the file or the user said."""
        decimal = self._marks._replace(evident=self._shown).settled
        return {"decimal": decimal, "separator": self._marks.separator or ""} if decimal else None

    def text_columns(self) -> list[Cells]:
        """Also those without a name."""
        return [cells for cells in map(_decoded, self._columns) if is_text(cells)]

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
        hint = "; if that is several, give --sep or save it as CSV" * (len(self.header) == 1)
        raise ValueError(f"there is no column {name!r}; the columns are {listed:.600}{hint}")

    def cells(self, *names: str) -> list[Cells]:
        """The columns as they stand in the file."""
        places = [self._places[self.find(name)][0] for name in names]
        if self._reread and not all(is_text(self._columns[place]) for place in places):
            return self._reread(places)
        return [self._column(name) for name in names]

    def _column(self, name: str) -> Cells:
        return _decoded(self._columns[self._places[self.find(name)][0]])

    def numbers(self, name: str) -> Floats:
        """The column's finite numbers, with NaN where a value is missing."""
        cells = self._column(name)
        if is_text(cells):
            cells = self._read_numbers(name, cells)
        elif pa.types.is_temporal(cells.type):
            raise NotNumbers(name, "dates")
        elif pa.types.is_decimal(cells.type):
            cells = cells.cast(pa.string())  # Arrow's direct cast can be off in the last bit.
        elif not pa.types.is_primitive(cells.type):
            raise NotNumbers(name, f"{cells.type} values")
        values: Floats = cells.cast(pa.float64(), safe=False).to_numpy()
        if np.isnan(values).all():
            raise NotNumbers(name, "no values")
        if np.isinf(values).any():
            raise self._error(name, np.isinf(values), "is not a finite number")
        return values

    def labels(self, name: str, classes: Collection[Any] | None = None) -> NDArray[np.object_]:
        """Whole numbers if all are, else text, with None where a value is missing.

        Among words, NA may be North America. It is a label unless a model's `classes` lack it.
        """
        coded = cleaned(as_text(self.cells(name)[0]), [""]).combine_chunks().dictionary_encode()
        labels: list[Any] = [_tidy(label) for label in coded.dictionary.to_pylist()]
        unsure = {label for label in labels if label.lower() in MISSING}
        sure = set(labels) - unsure
        if classes is not None:
            unsure -= set(classes)
        elif not all(_cells.is_number(x) or x.lower() in ("true", "false") for x in sure):
            for label in sorted(unsure):
                self.notes.append(f"took {label!r} for a class; if it is none, empty those cells")
            unsure = set()
        labels = [None if label in unsure else label for label in labels]
        if all(WHOLE.fullmatch(label) for label in labels if label):
            labels = [label and int(re.split("[.,]", label)[0]) for label in labels]
        codes: NDArray[np.int32] = coded.indices.fill_null(len(labels)).to_numpy()
        return np.array([*labels, None], object)[codes]

    def _read_numbers(self, name: str, cells: Cells) -> Cells:
        if (numbers := _cells.plain_numbers(cells, self._marks.usual)) is not None:
            return numbers
        cells = cleaned(cells)
        if (numbers := _cells.plain_numbers(cells, self._marks.usual)) is not None:
            return numbers
        fits = {mark: matching(cells, _cells.number_pattern(mark)).to_numpy() for mark in ".,"}
        if not (fits["."] | fits[","]).any():
            return self._read_words(name, cells)
        decimal = self._marks.given or self._decimal_of(name, cells, fits)
        is_bad = cells.is_valid().to_numpy() & ~fits[decimal]
        if is_bad.any():
            is_other = fits[",."[decimal == ","]][is_bad.argmax()]
            why = f" with the decimal mark {decimal!r}" if is_other else ""
            raise self._error(name, is_bad, f"is not a number{why}")
        numbers = _cells.grouped_numbers(cells, decimal)
        if not self._marks.given and self._marks.settled and (fits["."] == fits[","]).all():
            # The column itself did not settle the decimal mark, so show what came of it.
            for place in np.flatnonzero(matching(cells, _cells.AMBIGUOUS).to_numpy())[:1]:
                self.notes.append(f"read {cells[place]} in column {name!r} as {numbers[place]}")
        return numbers

    def _decimal_of(self, name: str, cells: Cells, fits: dict[str, Any]) -> str:
        """The column's own evidence comes first, then the other columns', then the model's."""
        points, commas = (fits["."] & ~fits[","]).sum(), (fits[","] & ~fits["."]).sum()
        if points or commas:
            mark = "," if commas > points else "."
            self._shown.add(mark)
            return mark
        if self._marks.settled:
            return self._marks.settled
        is_ambiguous = matching(cells, _cells.AMBIGUOUS).to_numpy()
        # Without a hint, points alone are decimal ones, unless they stand beside the likes of 950.
        if is_ambiguous.any() and (
            self._marks.hints_at_commas or pc.any(matching(cells, ".*,.*|-?[0-9]{3}")).as_py()
        ):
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


def _decoded(cells: Cells) -> Cells:
    if str(cells.type) == "string_view":  # Few of Arrow's functions take this type.
        return cells.cast(pa.large_string())
    return cells.cast(cells.type.value_type) if pa.types.is_dictionary(cells.type) else cells


def _present(cells: Cells) -> int:
    """How many cells have a value."""
    return int(len(cells) - (cleaned(cells) if is_text(cells) else cells).null_count)
