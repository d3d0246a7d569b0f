"""The options of `gpmark fit` for units and constraints."""

import argparse
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gpmark.io._tables import TableFile

OPTIONS = (
    *("units", "target_unit", "no_units", "rising", "falling", "at_least", "at_most"),
    *("required", "no_offset", "costs", "max_nesting"),
)


def pair(text: str) -> tuple[str, str]:
    name, value = text.rsplit("=", 1)
    return name.strip(), value


def cost(text: str) -> tuple[str, float]:
    name, value = pair(text)
    return name, float(value)


def nesting(text: str) -> tuple[tuple[str, ...], int]:
    """The outer and the inner function, if it is for a pair, and the limit."""
    if "=" not in text:
        return (), int(text)
    names, most = pair(text)
    outer, inner = names.split(":")
    return (outer, inner), int(most)


def add_arguments(group: "argparse._ArgumentGroup") -> None:
    def add(option: str, kind: Any, shape: str, meaning: str) -> None:
        group.add_argument(
            option, type=kind, nargs="+", action="extend", metavar=shape, help=meaning
        )

    add("--units", pair, "COLUMN=UNIT", "such as g=m/s^2 (default: the table's, if all have one)")
    group.add_argument("--target-unit", metavar="UNIT", help="or name the target in --units")
    group.add_argument("--no-units", action="store_true", help="ignore the table's units")
    add("--rising", str, "COLUMN", "predictions never fall with these")
    add("--falling", str, "COLUMN", "predictions never rise with these")
    group.add_argument("--at-least", type=float, metavar="VALUE", help="the lowest prediction")
    group.add_argument("--at-most", type=float, metavar="VALUE", help="the highest prediction")
    add("--required", str, "COLUMN", "every formula reads these")
    group.add_argument("--no-offset", action="store_true", help="formulas have no constant term")
    add("--costs", cost, "FUNCTION=NATS", "a further price for each use; a term costs about 5")
    add("--max-nesting", nesting, "[OUTER:INNER=]N", "of all calls, or for pairs: sin:sin=0")


def settings(
    options: argparse.Namespace, table: "TableFile", rows: list[list[Any]]
) -> dict[str, Any]:
    """The estimator's options that were given. `rows` are each target's inputs and values."""
    from gpmark.cli._columns import named

    rising, falling, required = (
        named(table, given or []) for given in (options.rising, options.falling, options.required)
    )
    if both := [name for name in rising if name in falling]:
        raise ValueError(f"--rising and --falling contradict each other: both name {both[0]!r}")
    bounds = options.at_least, options.at_most
    found = _units(options, table, rows) | {
        "monotone": dict.fromkeys(rising, 1) | dict.fromkeys(falling, -1) or None,
        "bounds": None if bounds == (None, None) else bounds,
        "required": required or None,
        "offset": False if options.no_offset else None,
        "function_costs": options.costs and dict(options.costs),
        "max_nesting": _nesting(dict(options.max_nesting or ())),
    }
    return {name: value for name, value in found.items() if value is not None}


def _units(
    options: argparse.Namespace, table: "TableFile", rows: list[list[Any]]
) -> dict[str, Any]:
    if options.no_units:
        if options.units or options.target_unit:
            raise ValueError("--no-units contradicts --units and --target-unit")
        return {"units": False}
    given = {table.find(name): unit for name, unit in options.units or ()}
    import pandas as pd

    names = [str(name) for own in rows for name in pd.DataFrame(own[1])]
    targets = {name: given.get(name, options.target_unit) for name in names}
    lacking = [name for name, unit in targets.items() if unit is None]
    if 0 < len(lacking) < len(targets):
        raise ValueError(f"--units names some of the targets, but not {lacking[0]!r}")
    inputs = {name: unit for name, unit in given.items() if name in rows[0][0]}
    return {"units": inputs or None, "target_unit": None if lacking else targets}


def _nesting(limits: dict[tuple[str, ...], int]) -> Any:
    if () in limits and len(limits) > 1:
        raise ValueError("--max-nesting takes one number, or limits for pairs, but not both")
    pairs: dict[str, dict[str, int]] = {}
    for (outer, inner), most in (item for item in limits.items() if item[0]):
        pairs.setdefault(outer, {})[inner] = most
    return limits.get((), pairs or None)
