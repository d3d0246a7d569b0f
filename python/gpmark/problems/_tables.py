"""Problems made from a user's own table."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gpmark import _core
from gpmark._checks import flag, number
from gpmark._core import Tree
from gpmark._functions import Functions, FunctionSet, function_set
from gpmark.io._data import (
    Columns,
    Floats,
    Rows,
    Table,
    as_truths,
    named_columns,
    output_columns,
    require_rows,
    weighted_rows,
)
from gpmark.problems._base import Cases, Problem
from gpmark.problems._circuits import circuit
from gpmark.problems._constants import (
    ConstantSet,
    GivenConstants,
    Range,
    constant_set,
    optional_range,
)
from gpmark.problems._primitives import Typing, primitives, refuse_types


@dataclass(frozen=True, eq=False, repr=False)
class Tabular(Problem):
    columns: Columns
    target: NDArray[Any]
    functions: FunctionSet

    def __repr__(self) -> str:
        shape = f"{len(self.target)} rows by {len(self.columns)} columns"
        return f"<{self.name} problem: {shape}, functions {' '.join(map(str, self.functions))}>"


@dataclass(frozen=True, eq=False, repr=False)
class TruthTable(Tabular):
    name = "truth-table"
    boolean = True
    _has_gates = True

    def __post_init__(self) -> None:
        self._build(0)

    def _build(self, seed: int) -> _core.Problem:
        return _core.Problem.truth_table(
            primitives(self.functions, self.columns), self.columns, self.target
        )


@dataclass(frozen=True, eq=False, repr=False)
class Regression(Tabular):
    weights: Floats
    constants: ConstantSet
    coefficients: Range | None
    tolerance: float
    test: "Regression | None" = None
    typing: Typing | None = None

    name = "regression"
    boolean = False

    def __post_init__(self) -> None:
        self._parts()

    def _parts(self) -> _core.Primitives:
        return primitives(
            self.functions, self.columns, self.constants, self.coefficients, self.typing
        )

    def _build(self, seed: int) -> _core.Problem:
        return _core.Problem.regression(
            self._parts(), self.columns, self.target, self.weights, self.tolerance
        )

    def test_fitness(self, tree: Tree, seed: int = 0) -> float | None:
        return None if self.test is None else float(self.test.fitness([tree])[0])


@dataclass(frozen=True, eq=False, repr=False)
class SeveralTargets(Regression):
    """Its `target` has a column for each of `names`."""

    names: tuple[str, ...] = ()

    @property
    def outputs(self) -> tuple[str, ...]:
        return self.names

    def _build(self, seed: int) -> _core.Problem:
        targets = list(np.ascontiguousarray(self.target.T))
        return _core.targets_problem(
            self._parts(), self.columns, targets, self.weights, self.tolerance
        )

    def cases(self, seed: int = 0) -> Cases:
        return Cases({name: one.copy() for name, one in self.columns.items()}, self.target.copy())


def truth_table(
    inputs: Table, outputs: ArrayLike | Table, *, functions: Functions = "and or nand nor"
) -> Problem:
    """A Boolean function, given by some or all of its rows. Fitness is the share that are right.

    `inputs` is a table as `evaluate` takes it. It and `outputs` hold truth values, or 0 and 1.
    If `outputs` is a table too, the problem is a circuit: a tree's children are its outputs, and
    the masked entries of a masked array do not matter.
    """
    columns, rows = named_columns(inputs)
    truths = {
        name: as_truths(values, f"column {name!r}").copy() for name, values in columns.items()
    }
    gates = function_set(functions, computed_in=np.bool_)
    if (several := output_columns(outputs)) is not None:
        return circuit(truths, rows, several, gates)
    target = as_truths(outputs, "outputs").copy()
    require_rows(target, "outputs", rows)
    return TruthTable(truths, target, gates)


def regression(
    X: Table,
    y: ArrayLike | Table,
    *,
    functions: Functions = "+ - * / sin cos exp log",
    constants: GivenConstants = (-5.0, 5.0),
    coefficients: Range | None = None,
    sample_weight: ArrayLike | None = None,
    tolerance: float = 1e-12,
    typed: bool = False,
    test: tuple[Table, ArrayLike] | None = None,
) -> Problem:
    """Least squares on a table. Fitness is 1 / (1 + MSE / var y), and 0 for a non-finite output.

    `functions` are built-in names, NumPy callables, or mappings from a name to a callable.
    New constants come from `constants`, and new variables get a coefficient from the range
    `coefficients`; None turns either off. Neither is fitted. With `typed`, numbers and truth values
    are kept apart. A run is solved when MSE / var y is within `tolerance`. `test` is a pair (X, y)
    of rows that the search never sees. A `sample_weight` of 0 drops a row, and one of 2 repeats it.
    If `y` has several columns, a tree has a child for each, and its fitness is the mean of theirs.
    """
    names = tuple(several) if len(several := output_columns(y) or {}) > 1 else ()
    read = partial(_rows_of_targets, names) if names else weighted_rows
    columns, target, weights = read(X, y, sample_weight)
    parts = function_set(functions, computed_in=np.float64)
    kind: Callable[..., Regression] = partial(SeveralTargets, names=names) if names else Regression
    problem = kind(
        columns,
        target,
        parts,
        weights,
        constant_set(constants),
        optional_range("coefficients", coefficients),
        number("tolerance", tolerance),
        typing=table_typing(flag("typed", typed), float, parts, X),
    )
    if test is None:
        return problem
    columns, target, weights = unseen_rows(test, columns, read)
    return replace(problem, test=replace(problem, columns=columns, target=target, weights=weights))


def _rows_of_targets(names: tuple[str, ...], X: Table, Y: Table, sample_weight: Any = None) -> Rows:
    targets = output_columns(Y) or {}
    if targets.keys() != set(names):
        raise ValueError(f"the targets are {list(targets)}, not {list(names)}")
    each = [weighted_rows(X, targets[name], sample_weight, f"target {name!r}") for name in names]
    return each[0][0], np.column_stack([rows[1] for rows in each]), each[0][2]


def table_typing(is_typed: bool, returns: type, functions: FunctionSet, X: Table) -> Typing | None:
    if not is_typed:
        refuse_types(functions, "pass typed=True")
    return Typing.of(returns, functions, {}, X) if is_typed else None


def unseen_rows(test: Any, columns: Columns, read: Callable[..., Rows] = weighted_rows) -> Rows:
    if not isinstance(test, tuple | list) or len(test) != 2:
        raise TypeError("test must be a pair (X, y)")
    try:
        rows = read(*test)
    except ValueError as error:
        raise ValueError(f"in the test rows: {error}") from None
    if rows[0].keys() != columns.keys():
        raise ValueError(f"the test columns are {list(rows[0])}, not {list(columns)}")
    return rows
