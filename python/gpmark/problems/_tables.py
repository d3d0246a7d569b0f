"""Problems made from a user's own table."""

from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gpmark import _core
from gpmark._checks import number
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

Range: TypeAlias = tuple[float, float]


def optional_range(name: str, value: Any) -> Range | None:
    match list(value) if isinstance(value, np.ndarray) and value.ndim else value:
        case None | False | []:
            return None
        case [low, high]:
            return number(name, low, -np.inf), number(name, high, -np.inf)
    raise TypeError(f"{name} must be a range (low, high) or None, not {value!r}")


@dataclass(frozen=True, eq=False, repr=False)
class Tabular(Problem):
    columns: Columns
    target: NDArray[Any]
    functions: FunctionSet

    def _primitives(
        self, constants: Range | None = None, coefficients: Range | None = None
    ) -> _core.Primitives:
        variables = [(name, 0) for name in self.columns]
        return _core.Primitives(self.functions, variables, constants, coefficients)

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
        return _core.Problem.truth_table(self._primitives(), self.columns, self.target)


@dataclass(frozen=True, eq=False, repr=False)
class Regression(Tabular):
    weights: Floats
    constants: Range | None
    coefficients: Range | None
    tolerance: float
    test: "Regression | None" = None

    name = "regression"
    boolean = False

    def __post_init__(self) -> None:
        self._primitives(self.constants, self.coefficients)

    def _build(self, seed: int) -> _core.Problem:
        primitives = self._primitives(self.constants, self.coefficients)
        return _core.Problem.regression(
            primitives, self.columns, self.target, self.weights, self.tolerance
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
    constants: Range | None = (-5.0, 5.0),
    coefficients: Range | None = None,
    sample_weight: ArrayLike | None = None,
    tolerance: float = 1e-12,
    test: tuple[Table, ArrayLike] | None = None,
) -> Problem:
    """Least squares on a table. Fitness is 1 / (1 + MSE / var y), and 0 for a non-finite output.

    `functions` are built-in names, NumPy callables, or mappings from a name to a callable.
    New constants are uniform in `constants`, and new variables get a coefficient from
    `coefficients`; None turns either off. Neither is fitted. A run is solved when MSE / var y is
    within `tolerance`. `test` is a pair (X, y) of rows that the search never sees. A
    `sample_weight` of 0 drops a row, and one of 2 repeats it.
    """
    columns, target, weights = weighted_rows(X, y, sample_weight)
    problem = Regression(
        columns,
        target,
        function_set(functions, computed_in=np.float64),
        weights,
        optional_range("constants", constants),
        optional_range("coefficients", coefficients),
        number("tolerance", tolerance),
    )
    if test is None:
        return problem
    if not isinstance(test, tuple | list) or len(test) != 2:
        raise TypeError("test must be a pair (X, y)")
    try:
        test_columns, target, weights = weighted_rows(*test)
    except ValueError as error:
        raise ValueError(f"in the test rows: {error}") from None
    if test_columns.keys() != columns.keys():
        raise ValueError(f"the test columns are {list(test_columns)}, not {list(columns)}")
    unseen = replace(problem, columns=test_columns, target=target, weights=weights)
    return replace(problem, test=unseen)
