"""Calls a researcher's own selection functions for the core, and checks what they return."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gpmark.io._data import Floats, as_numbers
from gpmark.run._population import Population

ParentsHook: TypeAlias = Callable[[Population, int, "np.random.Generator"], ArrayLike]
ObjectiveHook: TypeAlias = Callable[[Population], ArrayLike]


def check_signature(function: Callable[..., Any], role: str, *arguments: str) -> None:
    """Fails if the function is known not to take these arguments."""
    try:
        inspect.signature(function).bind(*arguments)
    except TypeError as error:
        raise TypeError(f"{role} must take ({', '.join(arguments)}): {error}") from None
    except ValueError:
        pass  # Some compiled functions have no signature.


def _as_array(values: Any, source: str) -> NDArray[Any]:
    try:
        array: NDArray[Any] = np.asanyarray(values)
    except ValueError:
        raise ValueError(f"{source} returned items of different shapes, not numbers") from None
    return array


def one_per_tree(values: Any, count: int, source: str) -> Floats:
    """What a user's function returned, if it is `count` numbers."""
    array = _as_array(values, source)
    if array.shape != (count,):
        raise ValueError(
            f"{source} must return one number for each of the {count} trees, "
            f"but returned {type(values).__name__} of shape {array.shape}"
        )
    return as_numbers(array, f"the result of {source}")


@dataclass(frozen=True)
class Hooks:
    pick_parents: ParentsHook | str
    objectives: tuple[ObjectiveHook | str, ...]

    def parents(self, pool: Population, count: int, seed: int) -> NDArray[Any]:
        assert callable(self.pick_parents)
        returned = self.pick_parents(pool, count, np.random.default_rng(seed))
        return _as_array(returned, "the parents function")

    def objective(self, index: int, candidates: Population) -> Floats:
        function = self.objectives[index]
        assert callable(function)
        return one_per_tree(function(candidates), len(candidates), f"objective {index}")
