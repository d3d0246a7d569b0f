"""Checks the constraints against each other and the table, and writes them for the core."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from gpmark._checks import flag, listed, number, whole
from gpmark._functions import OwnFunction, function_set
from gpmark._messages import joined
from gpmark.estimators._rows import Rows

# The softmax rounds, so a bound on a probability is kept with this much to spare in log-odds.
SPARE_ODDS = 1e-9


def require_columns(option: str, names: Any, columns: Sequence[str]) -> None:
    for name in names:
        if name not in columns:
            known = joined(map(repr, columns))
            raise ValueError(f"{option} names {name!r}, which is no input; the inputs are {known}")


def mapping(option: str, value: Any, example: str) -> Mapping[Any, Any]:
    if not (value is None or isinstance(value, Mapping)):
        raise TypeError(f"{option} must be a mapping such as {example}, not {value!r}")
    return value or {}


def request(model: Any, rows: Rows) -> dict[str, Any] | None:
    """The core's `Constraints`, if there are any."""
    parts = {
        "monotone": _monotone(model, rows),
        "bounds": _bounds(model, rows),
        "required": _required(model, rows),
        "lacks_offset": not flag("offset", model.offset),
        "costs": [
            (_function(model, "function_costs", name), number(f"the cost of {name}", cost, 0, 1e6))
            for name, cost in mapping("function_costs", model.function_costs, '{"sin": 5}').items()
        ],
    }
    options = {"monotone": "monotone", "bounds": "bounds", "required": "required"}
    for part, option in (options | {"lacks_offset": "offset=False"}).items():
        if parts[part] and len(getattr(model, "classes_", ())) > 2:
            raise ValueError(f"{option} is for two classes, and there are {len(model.classes_)}")
    return ({name: part for name, part in parts.items() if part} | _nesting(model)) or None


def _is_category(name: str, rows: Rows) -> bool:
    return bool(rows.encoding and name in rows.encoding and rows.encoding[name].levels)


def _monotone(model: Any, rows: Rows) -> list[tuple[str, int]]:
    signs = mapping("monotone", model.monotone, '{"dose": 1}')
    require_columns("monotone", signs, model._names)
    for name, sign in signs.items():
        if isinstance(sign, bool) or not np.isscalar(sign) or sign not in (1, -1, 0):
            raise ValueError(
                f"monotone takes 1 for rising and -1 for falling; {name!r} has {sign!r}"
            )
        if sign and _is_category(name, rows):
            raise ValueError(f"monotone names {name!r}, a category, whose levels have no order")
    return [(name, int(sign)) for name, sign in signs.items() if sign and name in rows.columns]


def _bounds(model: Any, rows: Rows) -> list[float | None] | None:
    if model.bounds is None:
        return None
    if isinstance(model.bounds, str | Mapping) or np.shape(model.bounds) != (2,):
        raise TypeError(f"bounds must be a pair such as (0, None), not {model.bounds!r}")
    is_classifier = hasattr(model, "classes_")
    widest = (0.0, 1.0) if is_classifier else (-math.inf, math.inf)
    label = "a bound on a probability" if is_classifier else "a bound"
    low, high = (
        usual if end is None else number(label, end, *widest)
        for end, usual in zip(model.bounds, widest, strict=True)
    )
    if not low < high:
        raise ValueError(f"bounds contradict each other: {low:g} is not below {high:g}")
    if is_classifier:
        with np.errstate(divide="ignore"):
            odds = np.log([low, high]) - np.log1p([-low, -high])
        low, high = odds[0] + SPARE_ODDS, odds[1] - SPARE_ODDS
    elif rows.target.max() < low or rows.target.min() > high:
        raise ValueError(
            f"bounds from {low:g} to {high:g} leave out every value of the target, which runs from "
            f"{rows.target.min():g} to {rows.target.max():g}"
        )
    ends = [float(end) if math.isfinite(end) else None for end in (low, high)]
    return None if ends == [None, None] else ends


def _required(model: Any, rows: Rows) -> list[str]:
    names = () if model.required is None else model.required
    names = list(dict.fromkeys([names] if isinstance(names, str) else listed("required", names)))
    require_columns("required", names, model._names)
    for name in names:
        if _is_category(name, rows):
            raise ValueError(f"required takes columns of numbers, and {name!r} is a category")
        if name not in rows.columns:
            why = rows.left_out.get(name, "does not use, as the form lacks it")
            raise ValueError(f"required names a column, {name!r}, that the fit {why}")
        if np.ptp(rows.columns[name]) == 0:
            raise ValueError(f"required names {name!r}, which has the same value in every row")
    if 2 * len(names) - 1 > model.max_size:
        raise ValueError(
            f"required and max_size contradict each other: {len(names)} inputs take "
            f"{2 * len(names) - 1} nodes, and max_size is {model.max_size}"
        )
    return names


def _function(model: Any, option: str, name: Any) -> str:
    functions = function_set(model.functions)
    names = (one.name if isinstance(one, OwnFunction) else one for one in functions)
    known = dict.fromkeys(("+", "-", "*", *names))
    if name not in known:
        raise ValueError(f"{option} names {name!r}, which is not in functions: {' '.join(known)}")
    return str(name)


def _nesting(model: Any) -> dict[str, Any]:
    if model.max_nesting is None:
        return {}
    if not isinstance(model.max_nesting, Mapping):
        return {"max_nesting": whole("max_nesting", model.max_nesting, 0)}
    nested = [
        (*(_function(model, "max_nesting", name) for name in (outer, inner)), most)
        for outer, limits in model.max_nesting.items()
        for inner, most in mapping(f"max_nesting[{outer!r}]", limits, '{"sin": 0}').items()
    ]
    return {"nested": [(*names, whole("max_nesting", most, 0)) for *names, most in nested]}
