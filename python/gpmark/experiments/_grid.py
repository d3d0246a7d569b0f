"""Every combination of some settings, as the arms of an experiment."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import islice, product
from typing import Any, TypeAlias

import numpy as np

from gpmark._checks import listed
from gpmark.algorithms import Algorithm, get
from gpmark.run._source import name_and_source

Level: TypeAlias = bool | int | float | str
"""A setting's value, as a column shows it."""

GRID = "grid"
"""The column with the label of an arm's grid."""
MAX_ARMS = 10_000


class Grid:
    """An algorithm with every combination of some settings, for the `algorithms` of an experiment.

    Each setting is a list of the values to try, or a mapping from names to them. It becomes a
    column of the trials and the summary. A lone value holds for every arm, and gets no column.
    """

    def __init__(self, algorithm: Algorithm | str, /, **settings: Any) -> None:
        varied = {
            name: _levels(name, values)
            for name, values in settings.items()
            if isinstance(values, Iterable) and not isinstance(values, str)
        }
        if not varied:
            raise ValueError("a grid needs a setting with a list of values to try")
        if math.prod(map(len, varied.values())) > MAX_ARMS:
            raise ValueError(f"a grid has at most {MAX_ARMS:,} combinations")
        self._arms: list[tuple[dict[str, Level], Algorithm]] = []
        for combination in product(*varied.values()):
            levels = dict(zip(varied, combination, strict=True))
            values = {name: varied[name][level] for name, level in levels.items()}
            try:
                self._arms.append((levels, get(algorithm, **settings | values)))
            except (ValueError, TypeError) as error:
                raise type(error)(f"in the grid, at {_joined(levels)}: {error}") from None
        self._levels = {name: list(levels) for name, levels in varied.items()}

    @property
    def name(self) -> str:
        """The algorithm's, which starts each arm's label unless the grid is given another."""
        return self._arms[0][1].name

    def _labelled(self, label: str) -> list[tuple[str, Algorithm, dict[str, Level]]]:
        """Each arm's label, algorithm and columns. No label changes when the grid gains a value."""
        return [(f"{label}, {_joined(at)}", arm, {GRID: label} | at) for at, arm in self._arms]

    def __len__(self) -> int:
        return len(self._arms)

    def __repr__(self) -> str:
        return f"<Grid: {len(self):,} arms of {self.name}, {_joined(self._levels)}>"


def require_effective(arms: Iterable[Algorithm], kinds: Iterable[bool]) -> None:
    """A setting may be without effect in some arms, as `mutations` is at a probability of 0."""
    kinds = set(kinds)
    idle = [(arm, set.intersection(*({*arm._ineffective(k)} for k in kinds))) for arm in arms]
    suspects = set().union(*(names for _, names in idle))
    used = {
        name
        for arm, names in idle
        for name in suspects - names
        if getattr(arm, name) != getattr(type(arm), name)
    }
    for arm, names in idle:
        if names - used:
            arm._reset(*names & used)._require_effective(*kinds)


def _levels(name: str, given: Iterable[Any]) -> dict[Level, Any]:
    """Each value under what its column shows."""
    ordered = listed(name, given) if isinstance(given, set | frozenset) else given
    keys = list(islice(ordered, MAX_ARMS + 1))
    if not keys:
        raise ValueError(f"the grid has no values for {name}")
    levels = list(map(_level, keys))
    counts, seen = Counter(levels), Counter[Level]()
    found = {}
    for key, level in zip(keys, levels, strict=True):
        if counts[level] > 1 and _has_function(key):
            # Lambdas share a name, and so do the closures that one function makes.
            seen[level] += 1
            level = f"{level} {seen[level]}"
        if level in found:
            raise ValueError(f"the grid has {name}={level} twice")
        found[level] = given[key] if isinstance(given, Mapping) else key
    return found


def _level(value: Any) -> Level:
    value = value.tolist() if isinstance(value, np.generic | np.ndarray) else value
    if isinstance(value, float) and math.isfinite(value):
        # Sums of steps, such as 0.30000000000000004, are shown as they were meant.
        return int(value) if value.is_integer() else float(f"{value:.12g}")
    if isinstance(value, int | str):
        return value
    if isinstance(value, Mapping):
        return f"[{_joined(value)}]"
    if isinstance(value, list | tuple | set | frozenset):
        return f"[{', '.join(str(_level(item)) for item in listed('a value', value))}]"
    return name_and_source(value)[0].strip("<>") if callable(value) else str(value)


def _has_function(value: Any) -> bool:
    items = value.values() if isinstance(value, Mapping) else value
    is_several = isinstance(value, Mapping | list | tuple | set | frozenset)
    return any(map(_has_function, items)) if is_several else callable(value)


def _joined(settings: Mapping[str, Any]) -> str:
    return ", ".join(f"{name}={_level(value)}" for name, value in settings.items())
