"""What a user's column holds, and its cells as numbers, seconds or levels."""

import re
from collections.abc import Iterable
from decimal import Decimal
from numbers import Real
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.types import infer_dtype

from gpmark.io._data import Floats, as_numbers, cell_number

Kind: TypeAlias = Literal["number", "date", "time", "duration", "text", "code"]
"""Text and codes are the two kinds of category. Codes are levels that are all numbers."""
Cells: TypeAlias = Any
"""Floats, in which a time is in seconds and a gap is NaN; or for a category a `pd.Categorical` of
text, in which a gap is the level ""."""

CATEGORIES = "text", "code"
NUMBERS = "floating", "integer", "mixed-integer-float", "boolean", "decimal", "empty"
CLOCK = r"([01][0-9]|2[0-3]):[0-5][0-9](:[0-5][0-9](\.[0-9]+)?)?"
ZONE = r" ?(Z|[+-][0-9]{2}(:?[0-9]{2})?)"
FORMS: dict[Kind, str] = {
    "date": rf"[0-9]{{4}}-[0-9]{{2}}-[0-9]{{2}}([T ]{CLOCK}({ZONE})?)?",
    "time": CLOCK,
    "duration": r".*[:A-Za-z].*",
}
EXAMPLES = {
    "date": "2024-01-31 or 2024-01-31 09:30",
    "time": "09:30",
    "duration": "1 days 09:30:00",
}
# A float holds 15 digits, and would lose the zeros of 007 and 1.10.
CODE = re.compile(
    r"-?(0|[1-9][0-9]{0,14})(\.0+|\.[0-9]*[1-9])?|-?[1-9](\.[0-9]{0,16}[1-9])?e[+-][0-9]{2,3}"
)


def kind_of(values: Any, label: str) -> Kind:
    """Numbers or dates with a few stray words are refused, as levels would hide the mistake."""
    if _is_numeric(values):
        return "number"
    series = _series(values, label)
    if isinstance(series.dtype, pd.CategoricalDtype):
        cells = series.dropna().unique().tolist()
        if infer_dtype(cells) in ("boolean", "empty"):
            return "number"
        levels, are_floats = list(map(_text, cells)), infer_dtype(cells) == "floating"
        is_exact = are_floats or all(map(CODE.fullmatch, filter(None, levels)))
        return "code" if is_exact and are_codes(levels) else "text"
    inferred = infer_dtype(series)
    if series.dtype.kind == "m" or inferred in ("timedelta", "timedelta64"):
        return "duration"
    if series.dtype.kind == "M" or inferred == "period":
        return "date"
    if inferred in (*NUMBERS, "complex"):
        return "number"
    codes, cells = _distinct(series, label)
    texts = pd.Series(map(_text, cells), dtype="string")
    rows = np.bincount(codes, minlength=len(cells)) * (texts != "").to_numpy(bool)
    is_number = np.array([cell_number(cell) is not None for cell in cells])
    if _are_nearly_all(is_number, rows):
        try:
            as_numbers(series, label)
        except ValueError as error:
            raise ValueError(f"{error}; if these are levels, make the column a category") from None
        return "number"
    kinds: tuple[Kind, ...] = "date", "time"
    matching = (one for one in kinds if _are_nearly_all(_are_written_as(texts, one), rows))
    return next(matching, "text")


def are_codes(levels: Iterable[str]) -> bool:
    numbers = map(cell_number, filter(None, levels))
    return all(number is not None and np.isfinite(number) for number in numbers)


def _are_nearly_all(is_usual: NDArray[np.bool_], rows: NDArray[np.intp]) -> bool:
    """Whether the other values are strays: few rows, or a few words beside many usual values."""
    usual, strays = rows[is_usual], rows[~is_usual]
    are_few = strays.sum() <= max(2, rows.sum() / 20)
    are_markers = np.count_nonzero(usual) >= 10 * np.count_nonzero(strays)
    return bool(are_markers or (are_few and usual.sum() > strays.sum()))


def read(values: Any, kind: Kind, label: str) -> Cells:
    if kind == "number":
        return as_numbers(values if _is_numeric(values) else _series(values, label), label)
    series = _series(values, label)
    if kind not in CATEGORIES:
        return _seconds(series, kind, label)
    codes, cells = _distinct(series, label)
    texts = [_code(cell) if kind == "code" else _text(cell) for cell in cells]
    places = {text: place for place, text in enumerate(dict.fromkeys(texts))}
    merged = np.array([places[text] for text in texts])[codes]
    return pd.Categorical.from_codes(merged, pd.Index(list(places), dtype=object))


def has_zone(values: Any) -> bool:
    """Whether the first of these dates names its time zone."""
    first = next(filter(None, map(_text, _series(values, "").dropna())), "")
    return bool(re.search(f"{CLOCK}{ZONE}$", first))


def _is_numeric(values: Any) -> bool:
    dtype = getattr(values, "dtype", None)
    return isinstance(dtype, np.dtype) and dtype.kind in "biuf"


def _series(values: Any, label: str) -> "pd.Series[Any]":
    """Polars and Arrow convert their own columns, and so keep categories and time zones."""
    if hasattr(values, "to_pandas"):
        values = values.to_pandas()
    if isinstance(values, pd.Series) and isinstance(values.dtype, pd.ArrowDtype):
        values = values.array.__arrow_array__().to_pandas()  # type: ignore[attr-defined]
    if getattr(values, "ndim", 1) != 1:
        values = as_numbers(values, label)
    # NumPy's own text may be of a type that pandas does not take.
    is_text = isinstance(values, np.ndarray) and values.dtype.kind in "OSTU"
    return pd.Series(values.astype(object), dtype=object) if is_text else pd.Series(values)


def _distinct(series: "pd.Series[Any]", label: str) -> tuple[NDArray[np.intp], list[Any]]:
    """Each row's place among the distinct cells, of which the last stands for a gap."""
    try:
        codes, cells = pd.factorize(series)
    except (TypeError, NotImplementedError) as error:
        raise TypeError(
            f"{label}: each cell of the argument must be a string, a date or a number ({error})"
        ) from None
    return np.where(codes < 0, len(cells), codes), [*cells.tolist(), ""]


def _text(cell: Any) -> str:
    """1 and 1.0 are one level, as a column of whole numbers turns to floats at its first gap."""
    if not isinstance(cell, str):
        if isinstance(cell, Real | Decimal) and not isinstance(cell, int):
            cell = int(float(cell)) if float(cell).is_integer() else float(cell)
        cell = cell.decode(errors="replace") if isinstance(cell, bytes) else cell
    return str(cell).strip(" ")


def _code(cell: Any) -> str:
    number = cell_number(cell)
    return _text(cell) if number is None else "" if np.isnan(number) else _text(number)


def _are_written_as(texts: "pd.Series[str]", kind: Kind) -> NDArray[np.bool_]:
    return texts.str.fullmatch(FORMS[kind]).to_numpy(bool)


def _seconds(series: "pd.Series[Any]", kind: Kind, label: str) -> Floats:
    """Since 1970 for a date. One with a time zone is taken in UTC, and one without as it stands."""
    if isinstance(series.dtype, pd.PeriodDtype):
        series = series.dt.to_timestamp()
    if series.dtype.kind == "M" and kind == "date":
        moments = series if series.dt.tz is None else series.dt.tz_convert(None)
        # In microseconds every library's dates are equal, and a float holds them exactly.
        elapsed = moments.to_numpy("M8[us]") - np.datetime64(0, "us")
        return np.asarray(elapsed / np.timedelta64(1, "s"))
    if series.dtype.kind == "m" and kind != "date":
        return np.asarray(series.to_numpy() / np.timedelta64(1, "s"))
    codes, cells = _distinct(series, label)
    texts = pd.Series(map(_text, cells), dtype="string")
    known = texts.where(_are_written_as(texts, kind))
    if kind == "date":
        times: Any = pd.to_datetime(known, format="ISO8601", utc=True, errors="coerce")
    else:
        spans = known.str.replace(r"^([0-9]+:[0-9]+)$", r"\1:00", regex=True)
        times = pd.to_timedelta(spans, errors="coerce")
    if (is_bad := (times.isna() & (texts != "")).to_numpy(bool)[codes]).any():
        row = is_bad.argmax()
        raise ValueError(
            f"{label}, row {row}: {cells[codes[row]]!r} is not a {kind} such as {EXAMPLES[kind]}"
        )
    return _seconds(times, kind, label)[codes]
