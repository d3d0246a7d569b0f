"""The units of a table's columns, as the core reads them."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from gpmark.estimators._rows import Rows
from gpmark.io._models._front import Units
from gpmark.io._units import Symbol, Unit, parsed, require_known

UNKNOWN = "[target]"
"""Stands for the unit of a target that has been given none."""

NONE = ""
"""That of a column that has been given none."""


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
