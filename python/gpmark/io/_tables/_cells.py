"""What the text in a cell means. The patterns suit both Python and Arrow."""

import re
from collections.abc import Iterable, Mapping, Set
from typing import Any, NamedTuple, TypeAlias

import pyarrow as pa
import pyarrow.compute as pc

Cells: TypeAlias = Any
"""An Arrow column."""

MISSING = ("", "na", "n/a", "#n/a", "nan", "null", "?")
SPACES = " '’\u00a0\u2009\u202f"
EXPONENT = "(?:[eE][-+]?[0-9]+)?"
# Such a number is a fraction to some people and over a thousand to others.
AMBIGUOUS = "[-+−]?[1-9][0-9]{0,2}[.,][0-9]{3}"
DATE = r"[0-9]{1,4}[-/.][0-9A-Za-z]{1,3}[-/.][0-9]{1,4}(?:[ T].*)?|.*[0-9]:[0-9]{2}.*"
DATE += r"|(?:[0-9]{1,2} )?[A-Z][a-z]{2,8}\.? (?:[0-9]{1,2},? )?[0-9]{4}"
DATE += r"|[12][0-9]{3}-[01][0-9]|P(?:[0-9]+D)?T[0-9.HMS]+"
# A number with a unit, a currency sign or an accountant's brackets.
DRESSED = (
    rf"[-+−(<>~]*(?:[$€£¥] ?|[A-Z]{{3}} )?[-+−]?[0-9][0-9.,{SPACES}]*"
    r"(?:[)%$€£¥°℃-]|[ °][^0-9 ]{1,6}|[a-zµ]{1,3})?"
)


def number_pattern(decimal: str) -> str:
    """A number with this decimal mark, whose digits may be in groups."""
    group = f"[{',' if decimal == '.' else '.'}{SPACES}]"
    whole = f"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:{group}[0-9]{{2,3}})*{group}[0-9]{{3}})"
    digits = f"(?:{whole}(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+)"
    return f"[-+−]?(?:{digits}{EXPONENT}|(?i:inf|infinity))"


NUMBERS = {decimal: re.compile(number_pattern(decimal)) for decimal in ".,"}


class Marks(NamedTuple):
    """What is known of a table's decimal mark."""

    given: str | None
    evident: Set[str] = frozenset()
    """Those that the first rows give away."""
    separator: str | None = ","
    """None for a single column."""
    fitted: Mapping[str, str] | None = None
    """The `notation` of the table that a model was fitted to."""

    @property
    def settled(self) -> str | None:
        """The mark of a column that does not show its own."""
        if self.given or len(self.evident) == 1:
            return self.given or next(iter(self.evident))
        is_alike = self.fitted and self.separator in (None, self.fitted.get("separator"))
        return self.fitted["decimal"] if self.fitted and is_alike else None

    @property
    def hints_at_commas(self) -> bool:
        return self.separator == ";" or (self.fitted is not None and self.fitted["decimal"] == ",")

    @property
    def usual(self) -> str | None:
        """The mark of a column of bare numbers, or None if its cells must be looked at."""
        return self.settled or ("." if self.separator == "," and not self.hints_at_commas else None)


def is_number(cell: str) -> bool:
    return any(pattern.fullmatch(cell) for pattern in NUMBERS.values())


def evident_decimals(cells: Iterable[str]) -> set[str]:
    """The decimal marks that some cell can only be read with."""
    readings = ([mark for mark in NUMBERS if NUMBERS[mark].fullmatch(cell)] for cell in cells)
    return {marks[0] for marks in readings if len(marks) == 1}


def matching(cells: Cells, pattern: str) -> Cells:
    return pc.match_substring_regex(cells, f"^(?:{pattern})$").fill_null(False)


def is_text(cells: Cells) -> bool:
    return bool(pa.types.is_string(cells.type) or pa.types.is_large_string(cells.type))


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


def cleaned(cells: Cells, missing: Iterable[str] = MISSING) -> Cells:
    """Without surrounding spaces or quotes, and null where a value is missing."""
    cells = pc.utf8_trim(cells, ' \0\t\r\n\u00a0\u200b\u3000"')
    is_missing = pc.is_in(pc.ascii_lower(cells), pa.array(missing))
    return pc.if_else(is_missing, pa.scalar(None, cells.type), cells)


def plain_numbers(cells: Cells, decimal: str | None) -> Cells | None:
    """The numbers, if every cell holds a bare one. This is the quick, usual case."""
    if decimal != "." and pc.any(pc.match_substring(cells, ".")).as_py():
        return None
    try:
        return (pc.replace_substring(cells, ",", ".") if decimal == "," else cells).cast("float64")
    except pa.ArrowInvalid:
        return None


def grouped_numbers(cells: Cells, decimal: str) -> Cells:
    """The numbers in cells that match `number_pattern(decimal)`."""
    cells = pc.replace_substring_regex(cells, f"[{',' if decimal == '.' else '.'}{SPACES}]", "")
    cells = pc.replace_substring(pc.replace_substring(cells, "−", "-"), ",", ".")
    return cells.cast(pa.float64())
