"""Problems made from a user's own table."""

from dataclasses import dataclass, replace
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
    Table,
    as_truths,
    named_columns,
    require_rows,
    weighted_rows,
)
from gpmark.problems._base import Problem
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


def truth_table(
    inputs: Table, outputs: ArrayLike, *, functions: Functions = "and or nand nor"
) -> Problem:
    """A Boolean function, given by some or all of its rows. Fitness is the share that are right.

    `inputs` is a table as `evaluate` takes it. It and `outputs` hold truth values, or 0 and 1.
    """
    columns, rows = named_columns(inputs)
    target = as_truths(outputs, "outputs").copy()
    require_rows(target, "outputs", rows)
    truths = {
        name: as_truths(values, f"column {name!r}").copy() for name, values in columns.items()
    }
    return TruthTable(truths, target, function_set(functions, computed_in=np.bool_))


def regression(
    X: Table,
    y: ArrayLike,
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
    """
    columns, target, weights = weighted_rows(X, y, sample_weight)
    parts = function_set(functions, computed_in=np.float64)
    problem = Regression(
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
    columns, target, weights = unseen_rows(test, columns)
    return replace(problem, test=replace(problem, columns=columns, target=target, weights=weights))


def table_typing(is_typed: bool, returns: type, functions: FunctionSet, X: Table) -> Typing | None:
    if not is_typed:
        refuse_types(functions, "pass typed=True")
    return Typing.of(returns, functions, {}, X) if is_typed else None


def unseen_rows(test: Any, columns: Columns) -> tuple[Columns, Floats, Floats]:
    if not isinstance(test, tuple | list) or len(test) != 2:
        raise TypeError("test must be a pair (X, y)")
    try:
        rows = weighted_rows(*test)
    except ValueError as error:
        raise ValueError(f"in the test rows: {error}") from None
    if rows[0].keys() != columns.keys():
        raise ValueError(f"the test columns are {list(rows[0])}, not {list(columns)}")
    return rows
