"""A problem's functions, terminals and types, as the core takes them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from gpmark import _core
from gpmark._functions import FunctionSet, OwnFunction, Retyped, progn
from gpmark._types import Declaration, Type, annotated, cell_type, result_type, type_names
from gpmark.io._data import Table, named_columns
from gpmark.problems._constants import ConstantSet, Range, sources


@dataclass(frozen=True)
class Typing:
    returns: str
    functions: Mapping[str, Declaration]
    """Built-in functions that keep their usual types are left out."""
    variables: Mapping[str, tuple[str, ...]]
    """So are numbers."""

    @classmethod
    def of(
        cls, returns: Type, functions: FunctionSet, variables: Mapping[str, Type], X: Table
    ) -> Self:
        if X is not None:
            variables = {**_column_types(X), **variables}
        own = [one for one in functions if isinstance(one, OwnFunction)]
        declared = {str(one): _types(one, X is not None) for one in own}
        declared |= {str(one): one.types for one in functions if isinstance(one, Retyped)}
        kinds = {name: type_names(kind) for name, kind in variables.items() if kind is not float}
        return cls(type_names(returns)[0], declared, kinds)


def _types(function: OwnFunction, is_on_table: bool) -> Declaration:
    if function.types is None and function.compute is progn:
        return Declaration(("~",) * function.arity, ("~",))
    read = cell_type if is_on_table else result_type if function.lazy else lambda kind: kind
    return function.types or annotated(function.compute, function.arity, read)


def refuse_types(functions: FunctionSet, remedy: str = "leave them out") -> None:
    for function in functions:
        if getattr(function, "types", None):
            raise ValueError(
                f"the function {str(function)!r} has types, but the problem has none; {remedy}"
            )


def _column_types(X: Table) -> dict[str, Type]:
    """A column of truth values is one, and any other is a number."""
    columns = named_columns(X)[0].items()
    return {name: bool if np.asarray(cells).dtype.kind == "b" else float for name, cells in columns}


def primitives(
    functions: FunctionSet,
    variables: Iterable[str],
    constants: ConstantSet = None,
    coefficients: Range | None = None,
    typing: Typing | None = None,
) -> _core.Primitives:
    # A function of no arguments is a leaf.
    actions = [str(one) for one in functions if isinstance(one, OwnFunction) and not one.arity]
    inner = [one for one in functions if str(one) not in actions]
    drawn, variables = sources(constants), list(variables)
    types: Any = None
    if typing is None:
        refuse_types(functions)
    else:
        leaves = [typing.variables.get(name, ("float",)) for name in variables]
        leaves += [typing.functions[name].gives for name in actions]
        leaves += [names for _, names in drawn]
        declared = [typing.functions.get(str(one)) for one in inner]
        types = typing.returns, declared, [((), names) for names in leaves]
    terminals = [(name, 0) for name in variables + actions]
    return _core.Primitives(inner, terminals, [source for source, _ in drawn], coefficients, types)
