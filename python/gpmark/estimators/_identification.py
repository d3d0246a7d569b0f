"""The stages that identify a system."""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from gpmark.estimators._front import Found
from gpmark.estimators._search import ZERO, Searcher, Task
from gpmark.io._data import Floats

# The end of each record, on which formulas are tested after their constants are fitted to the rest.
LATER_SHARE = 0.25
# One-step fits are many times quicker than simulations, and find the terms to start from.
ONE_STEP_SHARE = 0.3
SIMULATED_ROWS = 2048


def identify(searcher: Searcher, task: Task) -> list[Found]:
    """Searches one step ahead, then by simulation, and chooses on the later part of each record."""
    one_step, whole = searcher.prepare(replace(task, output=None)), searcher.prepare(task)
    leads = [ZERO, *searcher.explore(one_step, searcher.milestone(ONE_STEP_SHARE))]
    rows = min(searcher.final_rows(), 4 * SIMULATED_ROWS)
    if searcher.is_exact:
        # An exact equation is right even if it is chaotic, and rounding errors ruin its free run.
        found = [one for one in searcher.finish(one_step, leads, rows) if one]
        losses = searcher.losses(whole, [one.tree for one in found])
        return [
            one._replace(loss=loss)
            for one, loss in zip(found, losses, strict=True)
            if math.isfinite(loss)
        ]

    finishing_seconds = 0.05 + 4e-4 * min(rows, len(task.target)) + 3e-6 * len(task.target)
    leads = [
        ZERO,
        *searcher.stage(whole, leads, searcher.milestone(1.0, finishing_seconds), SIMULATED_ROWS),
    ]
    found = [one for one in searcher.finish(whole, leads, rows) if one]
    is_later = _later_rows(task.weights)
    if not is_later.any():
        return found
    earlier, later = (
        searcher.prepare(replace(task, weights=task.weights * part))
        for part in (~is_later, is_later)
    )
    refitted = [
        one.tree if one else ZERO
        for one in searcher.finish(earlier, [one.tree for one in found], rows)
    ]
    return [
        _judged(one, loss, task)
        for one, loss in zip(found, searcher.losses(later, refitted), strict=True)
    ]


def _judged(found: Found, unseen_loss: float, task: Task) -> Found:
    """Moves the score a quarter of the way from the loss on all rows to that on the later ones."""
    power = 1.0 if task.loss == "absolute" else 0.5
    # Below this, errors are rounding, and their ratio means nothing.
    least = 1e-9 * float(np.std(task.target)) + 1e-300
    ratio = max(unseen_loss**power, least) / max(found.loss**power, least)
    return found._replace(score=found.score + 0.5 * math.log(ratio))


def _later_rows(weights: Floats) -> NDArray[np.bool_]:
    edges = np.flatnonzero(np.diff(weights > 0, prepend=False, append=False))
    is_later = np.zeros(len(weights), np.bool_)
    for start, end in edges.reshape(-1, 2):
        is_later[end - int(LATER_SHARE * (end - start)) : end] = True
    return is_later
