"""Where a problem's constants come from."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from gpmark._checks import number, whole
from gpmark._types import Type, type_names

Range: TypeAlias = tuple[float, float]
Source: TypeAlias = tuple[str, float, float]
"""One terminal, as the core takes it."""

LARGEST = 2**53


@dataclass(frozen=True, init=False, repr=False)
class Constants(ABC):
    numbers: tuple[float, ...]
    types: tuple[str, ...] | None

    def _set(self, numbers: Iterable[float], kind: Type) -> None:
        object.__setattr__(self, "numbers", tuple(numbers))
        object.__setattr__(self, "types", None if kind is None else type_names(kind))

    @abstractmethod
    def _sources(self) -> Iterator[tuple[Source, Type]]:
        """Each with the type that it has by default."""

    def __repr__(self) -> str:
        kind = [f"type={self.types[0]!r}"] if self.types else []
        return f"{type(self).__name__}({', '.join([*map(repr, self.numbers), *kind])})"


class Uniform(Constants):
    """Constants drawn evenly from `low` to `high`. `type` is for a typed problem."""

    def __init__(self, low: float, high: float, *, type: Type = None) -> None:
        self._set((number("low", low, -math.inf), number("high", high, -math.inf)), type)

    def _sources(self) -> Iterator[tuple[Source, Type]]:
        yield ("uniform", self.numbers[0], self.numbers[1]), float


class Integers(Constants):
    """Whole constants from `low` to `high`, both included."""

    def __init__(self, low: int, high: int, *, type: Type = None) -> None:
        low = whole("low", low, -LARGEST, LARGEST)
        self._set((low, whole("high", high, low, LARGEST)), type)

    def _sources(self) -> Iterator[tuple[Source, Type]]:
        yield ("integers", self.numbers[0], self.numbers[1]), int


class Gaussian(Constants):
    """Constants drawn from a normal distribution."""

    def __init__(self, mean: float = 0.0, deviation: float = 1.0, *, type: Type = None) -> None:
        self._set((number("mean", mean, -math.inf), number("deviation", deviation)), type)

    def _sources(self) -> Iterator[tuple[Source, Type]]:
        yield ("gaussian", self.numbers[0], self.numbers[1]), float


class Fixed(Constants):
    """These numbers or truth values, each as a terminal of its own."""

    def __init__(self, *values: float, type: Type = None) -> None:
        if not values:
            raise ValueError("Fixed needs at least one value")
        self._set(map(_fixed, values), type)

    def _sources(self) -> Iterator[tuple[Source, Type]]:
        for value in self.numbers:
            yield ("integers" if type(value) is int else "fixed", value, value), type(value)


def _fixed(value: Any) -> float:
    if isinstance(value, bool | np.bool_):
        return bool(value)
    if isinstance(value, int | np.integer):
        return whole("a constant", value, -LARGEST, LARGEST)
    return number("a constant", value, -math.inf)


GivenConstants: TypeAlias = Range | Constants | Iterable[Range | Constants] | None
"""A range (low, high), any of `Uniform`, `Integers`, `Gaussian` and `Fixed`, or a list of them."""

ConstantSet: TypeAlias = Range | tuple[Constants, ...] | None


def optional_range(name: str, value: Any) -> Range | None:
    match list(value) if isinstance(value, np.ndarray) and value.ndim else value:
        case None | False | []:
            return None
        case [low, high]:
            return number(name, low, -np.inf), number(name, high, -np.inf)
    raise TypeError(f"{name} must be a range (low, high) or None, not {value!r}")


def constant_set(given: Any) -> ConstantSet:
    if isinstance(given, Constants):
        return (given,)
    if isinstance(given, list | tuple) and any(isinstance(one, Constants) for one in given):
        return tuple(part for one in given for part in _parts(constant_set(one)))
    try:
        return optional_range("constants", given)
    except TypeError as error:
        raise TypeError(f"{error}; or use Uniform, Integers, Gaussian or Fixed") from None


def _parts(constants: Any) -> tuple[Constants, ...]:
    if constants and not isinstance(constants[0], Constants):
        return (Uniform(*constants),)
    return constants or ()


def sources(constants: ConstantSet) -> list[tuple[Source, tuple[str, ...]]]:
    """Each terminal with the names of its types."""
    return [
        (source, part.types or type_names(kind))
        for part in _parts(constants)
        for source, kind in part._sources()
    ]
