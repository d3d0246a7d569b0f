"""The units of a table's columns, as the core reads them."""

import math
import re
from collections.abc import Iterable, Mapping
from functools import cache
from threading import Lock
from typing import Any, NamedTuple

import numpy as np

from gpmark.estimators._rows import Rows
from gpmark.io._models._front import Units

HEADER = re.compile(r"(?!(?:log\d*|ln|sqrt|exp|sin|cos)\().*?\S\s*(?:\((.+)\)|\[(.+)\])")
# As in m/s2 and kg m-3.
BARE_POWER = re.compile(r"(?<=[A-Za-z])(-?[1-9])(?![\w.])")
WHOLE_NUMBER = re.compile(r"(?<![\w.])[0-9]+(?![\w.])")
MOST_CHARACTERS = 100
UNKNOWN = "[target]"
"""Stands for the unit of a target that has been given none."""

NONE = ""
"""That of a column that has been given none."""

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


def in_table(names: Iterable[str], *holders: Any) -> dict[str, str]:
    """What may be units: from headers such as "speed (m/s)", and from the `attrs` of `holders`."""
    found = {name: own[1] or own[2] for name in names if (own := HEADER.fullmatch(name))}
    for holder in holders:
        attrs = getattr(holder, "attrs", None)
        if isinstance(attrs, Mapping) and isinstance(units := attrs.get("units"), Mapping):
            found |= {name: unit for name, unit in units.items() if isinstance(unit, str)}
    return found


def _numbers(rows: Rows) -> list[str]:
    """The columns of plain numbers. The encoding knows the units of all others."""
    return [name for name, own in (rows.encoding or {}).items() if own.kind == "number"]


def _listed(units: Mapping[str, str]) -> str:
    words = {name: unit.in_words for name, text in units.items() if (unit := parsed(text))}
    return ", ".join(f"{name!r} in {unit}" for name, unit in words.items())


def found(rows: Rows, target: str, suggested: Mapping[str, str]) -> Units | None:
    """The table's own units count only if the target and every column of numbers has one."""
    names = [*_numbers(rows), target]
    if not (all(name in suggested for name in names) and all(parsed(suggested[n]) for n in names)):
        return None
    columns = {name: suggested[name] for name in names}
    note = f"used the table's units: {_listed(columns)}"
    return Units({name: columns[name] for name in names[:-1]}, suggested[target], False, (note,))


def given(rows: Rows, target: str, own: Mapping[str, str], suggested: Mapping[str, str]) -> Units:
    """The user's `own` units, with the table's for other columns."""
    for name, text in own.items():
        require_known(f"the unit of {name!r}", text)
    others = [name for name in (*_numbers(rows), target) if name not in own]
    taken = {name: suggested[name] for name in others if name in suggested}
    taken = {name: text for name, text in taken.items() if parsed(text)}
    notes = [f"used the table's units: {_listed(taken)}"] if taken else []
    if pure := [name for name in others if name not in taken and name != target]:
        notes.append(f"took {', '.join(map(repr, pure))}, with no unit, as pure numbers")
    units = {**own, **taken}
    columns = {name: units.get(name, NONE) for name in _numbers(rows)}
    return Units(columns, units.get(target), True, tuple(notes))


def request(units: Units, rows: Rows) -> tuple[dict[str, Any], bool]:
    """The core's `UnitSystem`, and whether the columns' units can make the target's."""
    encoding = rows.encoding or {}
    texts = {name: own.unit for name, own in encoding.items() if own.unit} | units.columns
    variables = [name for name in rows.columns if name not in encoding or not encoding[name].levels]
    unknown = Unit({Symbol(UNKNOWN, ((UNKNOWN, 1.0),), 1.0): 1.0}, "")
    target = unknown if units.target is None else parsed(units.target) or unknown
    known = [parsed(texts.get(name, "1")) or unknown for name in variables] + [target]
    symbols = list(dict.fromkeys(symbol for unit in reversed(known) for symbol in unit.powers))
    bases = sorted({base for symbol in symbols for base, _ in symbol.dimension})
    dimensions = [[dict(one.dimension).get(base, 0.0) for base in bases] for one in symbols]
    powers = [[unit.powers.get(symbol, 0.0) for symbol in symbols] for unit in known]

    def entry(at: int) -> dict[str, Any]:
        alone = [one for one, power in known[at].powers.items() if power == 1]
        zero = alone[0].zero if len(alone) == len(known[at].powers) == 1 else 0.0
        return {"powers": powers[at], "zero": zero}

    is_possible = True
    if bases:
        matrix = np.array(powers) @ np.array(dimensions)
        ranks = [
            np.linalg.matrix_rank(own, 1e-9) if len(own) else 0 for own in (matrix, matrix[:-1])
        ]
        is_possible = bool(ranks[0] == ranks[1])
    system = {
        "symbols": [
            {"name": one.name, "dimension": dimension, "scale": one.scale}
            for one, dimension in zip(symbols, dimensions, strict=True)
        ],
        "columns": [(name, entry(at)) for at, name in enumerate(variables)],
        "target": entry(-1),
        # Units taken from a table that cannot make the target's label the constants, at no cost.
        "is_priced": units.is_given or is_possible,
    }
    return system, is_possible
