"""Telling two classes apart by a rule on a user's own table."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from gpmark import _core
from gpmark._checks import flag
from gpmark._core import Tree
from gpmark._functions import Functions, function_set
from gpmark.io._data import Table, as_truths, weighted_rows
from gpmark.problems._base import Problem
from gpmark.problems._constants import ConstantSet, GivenConstants, constant_set
from gpmark.problems._primitives import Typing, primitives
from gpmark.problems._tables import Tabular, table_typing, unseen_rows


@dataclass(frozen=True, eq=False, repr=False)
class Classification(Tabular):
    constants: ConstantSet
    typing: Typing | None
    test: "Classification | None" = None

    name = "classification"
    boolean = True

    def __post_init__(self) -> None:
        self._parts()

    def _parts(self) -> _core.Primitives:
        return primitives(self.functions, self.columns, self.constants, None, self.typing)

    def _build(self, seed: int) -> _core.Problem:
        return _core.Problem.classification(self._parts(), self.columns, self.target)

    def test_fitness(self, tree: Tree, seed: int = 0) -> float | None:
        return None if self.test is None else float(self.test.fitness([tree])[0])


def classification(
    X: Table,
    y: ArrayLike,
    *,
    functions: Functions = "and or not < + - * if",
    constants: GivenConstants = (-5.0, 5.0),
    typed: bool = True,
    test: tuple[Table, ArrayLike] | None = None,
) -> Problem:
    """A rule that says which rows of `X` have a true `y`. Fitness is the share that are right.

    Trees are strongly typed and give a truth value. With `typed=False` any tree will do, and a
    number above 0 is true. NaN is wrong. `test` is a pair (X, y) that the search never sees.
    """
    columns, target, _ = weighted_rows(X, y)
    parts = function_set(functions, computed_in=np.float64)
    typing = table_typing(flag("typed", typed), bool, parts, X)
    problem = Classification(
        columns, as_truths(target, "y"), parts, constant_set(constants), typing
    )
    if test is None:
        return problem
    columns, target, _ = unseen_rows(test, columns)
    unseen = replace(problem, columns=columns, target=as_truths(target, "the test rows' y"))
    return replace(problem, test=unseen)
