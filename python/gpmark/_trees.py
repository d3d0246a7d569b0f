"""Looking into trees, and computing them on a table."""

from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from gpmark import _core
from gpmark._checks import thread_count
from gpmark._core import Tree
from gpmark._functions import Functions, OwnFunction, function_set
from gpmark._messages import joined
from gpmark.io._data import Table, as_numbers, as_truths, named_columns

DTYPES = frozenset(map(np.dtype, (np.float64, np.float32, np.bool_)))


class Node(NamedTuple):
    """One of `Tree.nodes`. An opaque node is a function that is known by its name alone."""

    kind: Literal["function", "opaque", "variable", "constant"]
    name: str | None
    """None for a constant."""
    number: float
    """A constant's value or a variable's coefficient; 1 for a function."""
    lag: int
    """How many rows back a variable is read."""
    arity: int
    """The number of arguments; 0 for a leaf."""


def leaf(name: str) -> Tree:
    """The tree of one variable, whatever its name."""
    return Tree.from_nodes([Node("variable", name, 1.0, 0, 0)])


def evaluate(
    trees: Iterable[Tree | str],
    X: Table,
    dtype: DTypeLike = np.float64,
    *,
    functions: Functions = (),
    threads: int | None = None,
) -> NDArray[Any]:
    """Each tree's output on each row of `X`, as an array of shape (trees, rows).

    `X` is a data frame or a mapping, whose columns go by name, or a 2-D array, whose columns are
    x0, x1, ... `dtype` is float64, float32, or bool, which refuses arithmetic. Rows whose lags
    reach before the first row are NaN. `functions` gives meaning to your own functions, in the
    forms that a problem takes them in. `threads=None` uses as many threads as help; the result is
    the same with any number.
    """
    kind = np.dtype(dtype)
    if kind not in DTYPES:
        raise ValueError(f"dtype must be float64, float32 or bool, not {kind}")
    columns, rows = named_columns(X)

    def column(name: str) -> NDArray[Any]:
        if name not in columns:
            known = joined(map(repr, columns))
            raise ValueError(f"a tree uses the variable {name!r}, but the columns are {known}")
        if kind.kind == "b":
            return as_truths(columns[name], f"column {name!r}")
        return as_numbers(columns[name], f"column {name!r}", kind, strided=True)

    if isinstance(trees, Tree | str):
        raise TypeError("expected a sequence of trees; put a single tree in a list")
    listed = list(trees)
    given = function_set(functions, computed_in=kind)
    own = [function for function in given if isinstance(function, OwnFunction)]
    out = np.empty((len(listed), rows), kind)
    _core.evaluate(listed, column, out, thread_count(threads), own)
    return out
