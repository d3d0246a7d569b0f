"""The stages that find formulas for a table, and refit them."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from gpmark._core import FitData, Tree
from gpmark.estimators._front import Found
from gpmark.estimators._search import FINAL_ROWS, SEARCH_ROWS, ZERO, Milestone, Searcher, Task
from gpmark.io._data import Floats

# Targets are wild if they are few, and this many times further from the median than all the others.
WILD_GAP = 20
WILD_SHARE = 0.2


def find_formulas(searcher: Searcher, tasks: Sequence[Task]) -> list[list[Found]]:
    """For each task, the finished formulas of a search with an equal share of the budget."""
    found = []
    for index, task in enumerate(tasks):
        data, length = searcher.prepare(task), len(task.target)
        finishing_seconds = (
            0.02 + 6e-5 * min(searcher.final_rows(len(tasks)), length) + 4e-7 * length
        )
        until = searcher.milestone(1 / (len(tasks) - index), finishing_seconds)
        tamed = _tamed(searcher, task, data, partial(_first_look, searcher, data, until))
        # Labels are never fitted exactly, so there is nothing to scout for.
        leads = searcher.explore(tamed, until, scouts=task.loss != "logistic")
        finished = _finish_on(
            searcher, tamed, data, [ZERO, *leads], searcher.final_rows(len(tasks))
        )
        found.append([one for one in finished if one])
    return found


def refitted(searcher: Searcher, task: Task, trees: Sequence[Tree]) -> list[Found | None]:
    data = searcher.prepare(task)
    return _finish_on(
        searcher, _tamed(searcher, task, data, lambda: trees), data, trees, FINAL_ROWS
    )


def _first_look(searcher: Searcher, data: FitData, until: Milestone) -> list[Tree]:
    return searcher.stage(data, searcher.initial, searcher.milestone(0.2, of=until), SEARCH_ROWS)


def _tamed(
    searcher: Searcher, task: Task, data: FitData, formulas: Callable[[], Sequence[Tree]]
) -> FitData:
    """`data` with its wild targets clipped, unless one of `formulas()` explains them.

    That moves no least absolute error, but beside them all other errors would look like nothing.
    """
    target = _clipped(task.target) if task.loss == "absolute" and not task.output else None
    if target is None:
        return data
    excess = np.average(abs(task.target - target), weights=task.weights)
    if any(loss < excess / 2 for loss in searcher.losses(data, formulas())):
        return data
    return searcher.prepare(replace(task, target=target))


def _finish_on(
    searcher: Searcher, tamed: FitData, data: FitData, trees: Sequence[Tree], rows: int
) -> list[Found | None]:
    """Finished on `tamed`, with their losses on `data`."""
    found = searcher.finish(tamed, trees, rows)
    if tamed is data:
        return found
    losses = iter(searcher.losses(data, [one.tree for one in found if one]))
    return [one and one._replace(loss=next(losses)) for one in found]


def _clipped(target: Floats) -> Floats | None:
    """With wild values, such as 999999 for "missing", brought near the rest; or None."""
    median = np.median(target)
    distances = np.sort(abs(target - median))[int((1 - WILD_SHARE) * (len(target) - 1)) :]
    before_gaps = distances[:-1][(distances[1:] / WILD_GAP > distances[:-1]) & (distances[:-1] > 0)]
    if not len(before_gaps):
        return None
    return np.clip(target, median - 2 * before_gaps[0], median + 2 * before_gaps[0])
