"""Checks of single options. Each returns the value as a plain Python type."""

import math
import sys
from collections.abc import Collection, Iterable, Mapping
from numbers import Integral, Real
from typing import Any

import numpy as np

# The core counts in 64 bits.
LARGEST_COUNT = 2**63 - 1
# Random trees are grown by recursion.
DEEPEST_RANDOM_TREE = 100


def whole(name: str, value: object, low: int, high: int = LARGEST_COUNT) -> int:
    """An integer from `low` to `high`. A whole float, such as 1e6, will do."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, bool) or not isinstance(value, (int, Integral)):
        raise TypeError(f"{name} must be a whole number, not {value!r}")
    if not low <= int(value) <= high:
        wanted = f"at least {low}" if int(value) < low else f"at most {high:,}"
        raise ValueError(f"{name} must be {wanted}, not {value}")
    return int(value)


def number(name: str, value: object, low: float = 0.0, high: float = math.inf) -> float:
    if isinstance(value, bool) or not isinstance(value, (float, int, Real)):
        raise TypeError(f"{name} must be a number, not {value!r}")
    if isinstance(value, int) and abs(value) > sys.float_info.max:
        raise ValueError(f"{name} is too large a number")
    if not low <= float(value) <= high:
        wanted = f"at least {low:g}" if high == math.inf else f"from {low:g} to {high:g}"
        raise ValueError(f"{name} must be {wanted}, not {value}")
    return float(value)


def flag(name: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def one_of(name: str, value: object, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(choices)}; not {value!r}")
    return value


def listed(name: str, value: object) -> tuple[Any, ...]:
    """From an iterable, or from one string with spaces or commas between its items."""
    if isinstance(value, str):
        return tuple(value.replace(",", " ").split())
    if isinstance(value, Mapping | bytes) or not isinstance(value, Iterable):
        raise TypeError(f"{name} must be a list of names, not {value!r}")
    if isinstance(value, set | frozenset):
        # A set's order differs between processes, and would make one seed give many results.
        return tuple(sorted(value, key=lambda item: getattr(item, "__name__", str(item))))
    return tuple(value)


def depth_range(name: str, value: object) -> tuple[int, int]:
    """The least and the most depth of random trees, from a pair or from one number for both."""
    ends = value if isinstance(value, list | tuple) else (value, value)
    if len(ends) != 2 or isinstance(value, str):
        raise TypeError(f"{name} must be a number or a pair such as [2, 6], not {value!r}")
    least = whole(name, ends[0], 0, DEEPEST_RANDOM_TREE)
    return least, whole(f"the upper end of {name}", ends[1], least, DEEPEST_RANDOM_TREE)


def valid_seed(seed: object) -> int:
    return whole("seed", seed, 0, 2**64 - 1)


def thread_count(threads: object) -> int | None:
    return None if threads is None else whole("threads", threads, 1, 1024)
