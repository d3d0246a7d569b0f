"""Reads text as dates, times of day and durations."""

import re
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, TypeAlias

import pandas as pd
from numpy.typing import NDArray
from pandas.tseries.api import guess_datetime_format

Texts: TypeAlias = "pd.Series[str]"
Times: TypeAlias = "pd.Series[Any]"
Parser: TypeAlias = Callable[[Texts], Times]

ORDERS = ("dmy", "mdy", "ymd")
IN_DIGITS = re.compile(r"\d\d?([-/.])\d\d?\1(\d{4}|\d\d)\b")
"""A date that does not show which part is the day."""
HOURS = ("%H:%M", "%H:%M:%S", "%H:%M:%S.%f", "%I:%M %p", "%I:%M:%S %p")
WITH_MONTH_NAMES = ("%d-%b-%y", "%d-%b-%Y", "%d %b %Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y")
SAMPLE = 30


def readings(texts: Texts) -> dict[str, Times]:
    """Each way to read the texts, with NaT where it fails. Times with an offset become UTC.

    As 01/02 may be January or February, such dates have a reading for each of the `ORDERS` that
    people write them in. Anything else has one, under "".
    """
    sample = list(_sample(texts.dropna()))
    with warnings.catch_warnings(action="ignore"):
        if found := next(filter(None, map(IN_DIGITS.match, sample)), None):
            return {
                order: _read(texts, ["ISO8601", *_forms(order, found[1], len(found[2]) == 2)])
                for order in (ORDERS if len(found[2]) == 2 else ORDERS[:2])
            }
        guesses = filter(None, map(guess_datetime_format, sample[:3]))
        named = [form for form in guesses if "%b" in form.lower()]
        dates = _read(texts, ["ISO8601", *named, *WITH_MONTH_NAMES, "%b %Y", "%B %Y"])
        if 2 * dates.count() > texts.count():
            return {"": dates}
        return {"": _in_turn(texts, [_spans, *(partial(_of_day, form) for form in HOURS[3:])])}


def read_times(texts: Texts) -> Iterator[NDArray[Any]]:
    """Each way to read all the texts, as seconds from the first."""
    for times in readings(texts).values():
        if times.count() == texts.count():
            yield (times - times.iloc[0]).dt.total_seconds().to_numpy()


def _sample(texts: Texts) -> Texts:
    return texts.iloc[:: len(texts) // SAMPLE + 1]


def _forms(order: str, sign: str, is_year_short: bool) -> list[str]:
    day = sign.join(f"%{part}" for part in (order if is_year_short else order.replace("y", "Y")))
    return [day, *(f"{day}{gap}{hour}" for gap in (" ", ", ") for hour in (*HOURS, "%H:%M:%S%z"))]


def _read(texts: Texts, forms: list[str]) -> Times:
    return _in_turn(texts, [partial(_dates, form) for form in dict.fromkeys(forms)])


def _in_turn(texts: Texts, parsers: list[Parser]) -> Times:
    """Each parser takes what the earlier ones left, as midnight is often written as a bare day."""
    left, parts = texts.dropna(), []
    for parse in parsers:
        if len(left) and parse(_sample(left)).count():
            parts.append(parse(left).dropna())
            left = left.drop(parts[-1].index)
    return (pd.concat(parts) if parts else pd.Series(dtype="m8[s]")).reindex(texts.index)


def _dates(form: str, texts: Texts) -> Times:
    if form == "ISO8601":
        # Otherwise pandas takes "now" and "2024" too.
        texts = texts.where(texts.str.match(r"\d{4}[-/.]?\d"))
    return pd.to_datetime(texts, format=form, utc=True, errors="coerce").dt.tz_localize(None)


def _of_day(form: str, texts: Texts) -> Times:
    times = _dates(form, texts)
    spans: Times = times - times.dt.normalize()
    return spans


def _spans(texts: Texts) -> Times:
    """10:30 is hours and minutes, unless the column has the likes of 10:30.5."""
    has_fractions = texts.str.fullmatch(r"\d+:\d\d\.\d+").any()
    whole = r"\g<1>0:\2" if has_fractions else r"\1\2:00"
    texts = texts.str.replace(r"^(-?)(\d+:\d\d(?:\.\d+)?)$", whole, regex=True)
    is_span = texts.str.fullmatch(r"-?(\d+ days?,? \+?)?\d+:\d+:[0-5]\d(\.\d+)?|-?P.+")
    return pd.to_timedelta(texts.where(is_span), errors="coerce")
