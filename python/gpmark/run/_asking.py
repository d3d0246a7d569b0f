"""Fitness that is told to a run.

The core calls for fitness in the middle of a generation. When that is not known, the generation is
rolled back, and after `tell` it is bred again from the same random numbers.
"""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gpmark._core import Tree
from gpmark.io._data import Floats
from gpmark.problems._custom import Custom
from gpmark.run._hooks import one_per_tree, row_per_tree


class Unanswered(ValueError):
    def __init__(self, trees: tuple[Tree, ...], needs_errors: bool) -> None:
        super().__init__(trees, needs_errors)
        self.trees, self.needs_errors = trees, needs_errors

    def __str__(self) -> str:
        what = "errors" if self.needs_errors else "fitness"
        return f"this problem has no {what} function, so it needs ask and tell of a gpmark.Run"


class Answers:
    """What a run has been told, and what it waits for."""

    def __init__(self) -> None:
        self.question: Unanswered | None = None
        self._action: tuple[Any, ...] = ()
        self._fitness: dict[tuple[Tree, ...], Floats] = {}
        self._unused: tuple[Tree, ...] | None = None
        self.rows: dict[Tree, NDArray[Any]] = {}

    def completed(self, problem: Custom) -> Custom:
        """With functions that read these answers."""
        if problem.columns:
            raise ValueError("ask gives trees and not their outputs; give terminals in place of X")
        problem = problem.on_trees()
        return replace(problem, score=self._scores, errors=problem.errors or self._errors)

    def _scores(self, batch: list[Tree]) -> Floats:
        if (trees := tuple(batch)) not in self._fitness:
            raise Unanswered(trees, False)
        if trees == self._unused:
            self._unused = None
        return self._fitness[trees]

    def _errors(self, batch: list[Tree]) -> list[NDArray[Any]]:
        if missing := tuple(tree for tree in dict.fromkeys(batch) if tree not in self.rows):
            raise Unanswered(missing, True)
        return [self.rows[tree] for tree in batch]

    def wait_for(self, question: Unanswered, action: tuple[Any, ...]) -> None:
        unused, self._unused = self._unused, None
        if unused and not question.needs_errors:
            raise ValueError(
                "the run bred other trees than those that ask gave; with ask and tell, your own "
                "operators and hooks must draw from their rng alone and keep no state"
            ) from None
        self.question, self._action = Unanswered(question.trees, question.needs_errors), action

    def take(self, fitness: ArrayLike, errors: ArrayLike | None) -> tuple[Any, ...]:
        """Returns what was waiting for this answer."""
        if self.question is None:
            raise ValueError("tell answers the trees that ask gave; call ask first")
        trees = self.question.trees
        values = one_per_tree(fitness, len(trees), "tell", verb=("be given", "got")).copy()
        if errors is not None:
            rows = np.array(row_per_tree(errors, len(trees), "tell's errors"))
            known = next(iter(self.rows.values()), rows[0])
            if known.shape != rows[0].shape:
                raise ValueError(f"each tree had {len(known)} errors, and now has {len(rows[0])}")
            self.rows.update(zip(trees, rows, strict=True))
        elif self.question.needs_errors:
            raise ValueError("this run needs each tree's errors too: tell(fitness, errors=rows)")
        if not self.question.needs_errors:
            self._fitness[trees], self._unused = values, trees
        self.question = None
        return self._action

    def forget_errors(self) -> None:
        """Unless they were told for the very scoring that is under way."""
        if not self._fitness:
            self.rows = {}

    def keep_only(self, population: Callable[[], Iterable[Tree]]) -> None:
        self._fitness, self._unused = {}, None
        if self.rows:
            self.rows = {tree: self.rows[tree] for tree in population() if tree in self.rows}
