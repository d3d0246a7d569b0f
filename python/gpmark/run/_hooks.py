"""Calls a researcher's own selection and operators for the core, and checks what they return."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gpmark._core import Grower, Tree
from gpmark.io._data import Floats, as_numbers
from gpmark.run._population import Population

if TYPE_CHECKING:
    from gpmark.run._generator import TreeGenerator

ParentsHook: TypeAlias = Callable[[Population, int, "np.random.Generator"], ArrayLike]
ObjectiveHook: TypeAlias = Callable[[Population], ArrayLike]
InitializationHook: TypeAlias = Callable[["TreeGenerator"], Tree]
CrossoverHook: TypeAlias = Callable[[Tree, Tree, "TreeGenerator"], Tree | tuple[Tree, Tree]]
MutationHook: TypeAlias = Callable[[Tree, "TreeGenerator"], Tree]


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


def one_per_tree(
    values: Any, count: int, source: str, verb: tuple[str, str] = ("return", "returned")
) -> Floats:
    """What a user's function returned, if it is `count` numbers."""
    array = _as_array(values, source)
    if array.shape != (count,):
        raise ValueError(
            f"{source} must {verb[0]} one number for each of the {count} trees, "
            f"but {verb[1]} {type(values).__name__} of shape {array.shape}"
        )
    return as_numbers(array, f"the result of {source}")


def row_per_tree(values: Any, count: int, what: str) -> NDArray[Any]:
    array = _as_array(values, what)
    if array.ndim != 2 or len(array) != count or not array.size or array.dtype.kind not in "biuf":
        raise ValueError(
            f"{what} must be a row of numbers for each of the {count} trees, "
            f"not {array.dtype} of shape {array.shape}"
        )
    return array


def _name_of(function: Any) -> str:
    while isinstance(function, partial):
        function = function.func
    return str(getattr(function, "__name__", type(function).__name__))


@dataclass(frozen=True)
class Hooks:
    pick_parents: ParentsHook | str
    operators: dict[str, Sequence[Any]]
    """For "initialization", "crossover" and "mutation", the names or functions."""
    objectives: tuple[ObjectiveHook | str, ...] = ()

    def operator(self, role: str, index: int) -> Any:
        return self.operators[role][index]

    def name(self, role: str, index: int) -> str:
        """A mutation's index is added, if another has the same name."""
        names = [callable(one) and _name_of(one) for one in self.operators[role]]
        return f"{names[index]} {index}" if names.count(names[index]) > 1 else str(names[index])

    def generator(self, grower: Grower, seed: int) -> "TreeGenerator":
        from gpmark.run._generator import TreeGenerator

        return TreeGenerator._of(grower, np.random.PCG64(seed))

    def parents(self, pool: Population, count: int, seed: int) -> NDArray[Any]:
        assert callable(self.pick_parents)
        returned = self.pick_parents(pool, count, np.random.default_rng(seed))
        return _as_array(returned, "the parents function")

    def objective(self, index: int, candidates: Population) -> Floats:
        function = self.objectives[index]
        assert callable(function)
        return one_per_tree(function(candidates), len(candidates), f"objective {index}")
