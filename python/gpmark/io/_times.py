"""Dates and times as seconds."""

import warnings
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import pandas as pd
from numpy.typing import NDArray
from pandas.tseries.api import guess_datetime_format


def read_times(texts: "pd.Series[str]") -> Iterator[NDArray[Any]]:
    """Each way to read all the texts as seconds, since 01/02 may be January or February."""
    with warnings.catch_warnings(action="ignore"):
        first = str(texts.iloc[0])
        guesses = [guess_datetime_format(first, dayfirst=order) for order in (False, True)]
    for form in dict.fromkeys(filter(None, ["ISO8601", *guesses, "%I:%M %p", "%I:%M:%S %p"])):
        with suppress(ValueError):
            times = pd.to_datetime(texts, format=form, utc=True)
            yield (times - times.iloc[0]).dt.total_seconds().to_numpy()
            if form == "ISO8601":
                return
    # Durations and times of day. Whether 10:30 is hours or minutes, its steps are as even.
    with suppress(ValueError, OverflowError):
        spans = pd.to_timedelta("0:" + texts if first.count(":") == 1 else texts)
        yield spans.dt.total_seconds().to_numpy()
