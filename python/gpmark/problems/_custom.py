"""Problems whose fitness is a Python function."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from gpmark import _core
from gpmark._checks import flag, listed, number
from gpmark._functions import Functions, FunctionSet, OwnFunction, function_set
from gpmark._types import Type
from gpmark.io._data import Columns, Floats, Table, named_columns, weighted_rows
from gpmark.problems._base import Cases, Problem
from gpmark.problems._constants import ConstantSet, GivenConstants, constant_set
from gpmark.problems._primitives import Typing, primitives, refuse_types
from gpmark.run._hooks import one_per_tree

OfBatch: TypeAlias = Callable[[Any], ArrayLike]
"""Takes a list of trees, or an array of their outputs with a row for each."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Custom(Problem):
    label: str
    score: OfBatch | None
    errors: OfBatch | None
    behavior: OfBatch | None
    functions: FunctionSet
    terminals: tuple[str, ...]
    constants: ConstantSet
    columns: Columns | None
    maximize: bool
    target: float | None
    typing: Typing | None = None
    compiled: bool = False

    def __post_init__(self) -> None:
        self._build(0)

    @property
    def name(self) -> str:
        return self.label

    @cached_property
    def boolean(self) -> bool:
        try:
            return self.has_errors and self._build(0).has_boolean_errors()
        except Exception:
            # It may know only trees that have been scored. A real fault is raised in the run.
            return False

    @property
    def has_errors(self) -> bool:
        return self.errors is not None

    def _build(self, seed: int) -> _core.Problem:
        columns = self.columns
        return _core.Problem.custom(
            primitives(self.functions, self.terminals, self.constants, None, self.typing),
            (columns, len(next(iter(columns.values())))) if columns else None,
            self._fitness,
            self.errors and partial(self._call, self.errors),
            self.behavior and partial(self._call, self.behavior),
            math.inf if self.target is None else self.target if self.maximize else -self.target,
        )

    def on_trees(self) -> Self:
        """With functions that compile their own batch, so that only trees need be sent to them."""
        given = {role: getattr(self, role) for role in ("score", "errors", "behavior")}
        functions: Any = {role: one and partial(self._call, one) for role, one in given.items()}
        return replace(self, compiled=False, **functions) if self.compiled else self

    def _call(self, function: OfBatch, batch: Any) -> ArrayLike:
        return function(list(map(self._compiler, batch)) if self.compiled else batch)

    def _fitness(self, batch: Any) -> Floats:
        if self.score is None:
            raise ValueError("this problem has no fitness function; a gpmark.Run can ask and tell")
        count = len(batch)  # The user's code may empty the list.
        values = one_per_tree(self._call(self.score, batch), count, "the fitness function")
        return np.where(np.isfinite(values), values if self.maximize else 0.0 - values, -np.inf)

    def cases(self, seed: int = 0) -> Cases:
        columns = {name: values.copy() for name, values in (self.columns or {}).items()}
        return Cases(columns, np.empty(0))

    def __repr__(self) -> str:
        functions, terminals = " ".join(map(str, self.functions)), " ".join(self.terminals)
        return f"<{self.name} problem: functions {functions}, terminals {terminals}>"


def custom(
    fitness: OfBatch | None,
    *,
    functions: Functions = "+ - * /",
    terminals: str | Iterable[str] | Mapping[str, Type] | None = None,
    returns: Type = None,
    compiled: bool = False,
    maximize: bool = True,
    target: float | None = None,
    constants: GivenConstants = None,
    X: Table = None,
    errors: OfBatch | None = None,
    behavior: OfBatch | None = None,
    name: str = "custom",
) -> Problem:
    """A problem with your own fitness function, which scores a generation's new trees at once.

    Args:
        fitness: Takes a list of trees and returns a number for each. With `X` it takes their
            outputs instead, as an array of shape (trees, rows). A non-finite number ranks last.
            None is for fitness that is computed elsewhere, by `Run.ask` and `Run.tell`.
        functions: Built-in names, NumPy callables, and mappings from a name to a callable or,
            if your fitness function interprets the trees itself, to an arity. A callable of no
            arguments is a leaf, and a `Primitive` says more about a function.
        terminals: The names of the variables, or a mapping from each to its type. By default, the
            columns of `X`.
        returns: The type of a whole tree. It makes the problem strongly typed.
        compiled: Whether your functions get a callable `Program` in the place of each tree.
        maximize: False minimises. Results then report the negative, so higher is still better.
        target: The value of `fitness` at which a run is solved.
        constants: The range that random constants are drawn from, or any of `Uniform`,
            `Integers`, `Gaussian` and `Fixed`.
        X: A table on which gpmark computes the trees.
        errors: Like `fitness`, but returns a row of errors for each tree, lower being better or
            true being wrong. Lexicase selection needs it. It is called once on a smallest tree,
            as truth values get the algorithms' Boolean defaults.
        behavior: Like `errors`, for a row that describes what each tree does. It becomes the
            population's `outputs`, which novelty search needs.
        name: The label in results and experiments.
    """
    for role, function in (("fitness", fitness), ("errors", errors), ("behavior", behavior)):
        if not callable(function) and function is not None:
            raise TypeError(f"{role} must be a function of a batch of trees, not {function!r}")
    if target is not None and math.isinf(target := number("target", target, -math.inf)):
        raise ValueError("target must be finite; None means that no run counts as solved")
    kinds = dict(terminals) if isinstance(terminals, Mapping) else {}
    terminals = list(kinds) if isinstance(terminals, Mapping) else terminals
    columns = None if X is None else _used_columns(X, terminals)
    parts = function_set(functions, computed_in=None if X is None else np.float64)
    if flag("compiled", compiled):
        _require_meanings(parts, X)
    typing = None
    if returns is not None:
        typing = Typing.of(returns, parts, kinds, X)
    elif kinds:
        raise TypeError("terminals with types need returns=, the type of a whole tree")
    else:
        refuse_types(parts, "pass returns=, the type of a whole tree")
    return Custom(
        label=str(name),
        score=fitness,
        errors=errors,
        behavior=behavior,
        functions=parts,
        terminals=_leaf_names(terminals, parts) if columns is None else tuple(columns),
        constants=constant_set(constants),
        columns=columns,
        maximize=flag("maximize", maximize),
        target=target,
        typing=typing,
        compiled=bool(compiled),
    )


def _require_meanings(functions: FunctionSet, X: Table) -> None:
    if X is not None:
        raise ValueError("with X your functions get outputs, so there are no trees to compile")
    for function in functions:
        if isinstance(function, OwnFunction) and function.compute is None:
            raise ValueError(f"compiled trees need a callable for the function {function.name!r}")


def _leaf_names(terminals: str | Iterable[str] | None, functions: FunctionSet) -> tuple[str, ...]:
    names = () if terminals is None else listed("terminals", terminals)
    taken = {str(function) for function in functions}
    for name in names:
        if not isinstance(name, str):
            raise TypeError(
                f"terminals must be names, not {name!r}; for numbers use constants=Fixed(...)"
            )
        if name in taken:
            raise ValueError(
                f"the name {name!r} is used twice among the functions and terminals; rename one"
            )
        taken.add(name)
    return names


def _used_columns(X: Table, terminals: str | Iterable[str] | None) -> Columns:
    columns, rows = named_columns(X)
    names = tuple(columns) if terminals is None else _leaf_names(terminals, ())
    if missing := [name for name in names if name not in columns]:
        raise ValueError(f"the terminal {missing[0]!r} is not a column of X: {list(columns)[:20]}")
    if not names:
        raise ValueError("there are no columns of X to use as terminals")
    return weighted_rows({name: columns[name] for name in names}, np.zeros(rows))[0]
