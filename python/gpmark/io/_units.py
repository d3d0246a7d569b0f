"""Units as users write them, in options and in a table's header."""

import math
import re
from collections.abc import Iterable, Mapping
from functools import cache
from threading import Lock
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gpmark.io._data import Floats

HEADER = re.compile(r"(?!(?:log\d*|ln|sqrt|exp|sin|cos)\().*?\S\s*(?:\((.+)\)|\[(.+)\])")
# As in m/s2 and kg m-3, but not in 1e3, where pint would take e for the elementary charge.
BARE_POWER = re.compile(r"(?<=[A-Za-z])(?<![0-9.][eE])(-?[1-9])(?![\w.])")
WHOLE_NUMBER = re.compile(r"(?<![\w.])[0-9]+(?![\w.])")
MOST_CHARACTERS = 100
_lock = Lock()


class Symbol(NamedTuple):
    name: str
    dimension: tuple[tuple[str, float], ...]
    scale: float
    zero: float = 0.0


class Unit(NamedTuple):
    powers: dict[Symbol, float]
    in_words: str


@cache
def _registry() -> Any:
    import pint

    return pint.UnitRegistry()


def _symbol(name: str) -> Symbol:
    registry = _registry()
    short, unit = format(registry.Unit(name), "~"), registry.Unit(name)
    zero, one, two = (
        registry.Quantity(at, unit).to_base_units().magnitude for at in (0.0, 1.0, 2.0)
    )
    if not math.isclose(two - one, one - zero):
        # A level in decibels is a logarithm, and so a pure number.
        return Symbol(short, (), 1.0)
    dimension = tuple((base, float(power)) for base, power in unit.dimensionality.items())
    return Symbol(short, dimension, one - zero, float(f"{-zero / (one - zero):.10g}") + 0.0)


@cache
def parsed(text: str) -> Unit | None:
    """None if it is no unit."""
    if text.strip() in ("", "-", "1"):
        return Unit({}, "pure numbers")
    # Pint drops commas, and so would read "m,s" as milliseconds.
    if len(text) > MOST_CHARACTERS or "," in text:
        return None
    # In floats, a tower of powers overflows at once and does not run for ever.
    plain = WHOLE_NUMBER.sub(r"\g<0>.0", BARE_POWER.sub(r"**\1", text))
    with _lock:
        registry = _registry()
        try:
            unit = registry.parse_units(plain)
            items = registry.Quantity(1.0, unit).unit_items()
            powers = {_symbol(name): float(power) for name, power in items}
        except Exception:  # Pint lets the errors of Python's tokenizer and arithmetic through.
            return None
        is_sound = all(abs(power) < 100 for power in powers.values())
        return Unit(powers, format(unit, "C") if powers else "pure numbers") if is_sound else None


def require_known(label: str, text: str) -> None:
    if text != "s" and parsed(text) is None:  # Pint takes a while to load.
        raise ValueError(
            f"{label}, {text[:MOST_CHARACTERS]!r}, is none that pint knows; write it like "
            '"m/s^2", or "1" for a pure number'
        )


def seconds_in(text: str) -> float | None:
    """None if it is no unit of time."""
    if text == "s":  # Pint takes a while to load.
        return 1.0
    powers = list(unit.powers.items()) if (unit := parsed(text)) else []
    is_time = [(one.dimension, power) for one, power in powers] == [((("[time]", 1.0),), 1.0)]
    return powers[0][0].scale if is_time else None


def elapsed(moments: Any, unit: str) -> Floats:
    """Dates or durations as numbers of `unit` since the earliest."""
    if (seconds := seconds_in(unit)) is None:
        raise ValueError(
            f"the times are dates or durations, but the time unit, {unit!r:.100}, is not a unit of "
            "time such as s, min, h or d"
        )
    index = pd.Index(moments)
    return np.asarray((index - index.min()).total_seconds() / seconds, float)


def in_table(names: Iterable[str], *holders: Any) -> dict[str, str]:
    """What may be units: from headers such as "speed (m/s)", and from the `attrs` of `holders`."""
    found = {name: own[1] or own[2] for name in names if (own := HEADER.fullmatch(name))}
    for holder in holders:
        attrs = getattr(holder, "attrs", None)
        if isinstance(attrs, Mapping) and isinstance(units := attrs.get("units"), Mapping):
            found |= {name: unit for name, unit in units.items() if isinstance(unit, str)}
    return found
