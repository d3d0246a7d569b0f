"""The trials of one algorithm on one problem, and how such cells are put in order."""

import math
from collections.abc import Collection
from typing import NamedTuple

import numpy as np
import pandas as pd

from gpmark._checks import one_of
from gpmark.experiments._trial import METRICS
from gpmark.io._data import Floats

CELL = ["problem", "algorithm"]


class Cell(NamedTuple):
    """Columns of the trials, as arrays: a frame for each of a grid's many cells would be slow."""

    solved: Floats
    solved_at: Floats
    evaluations: Floats
    fitness: Floats
    test_fitness: Floats
    size: Floats
    seconds: Floats

    @property
    def trials(self) -> int:
        return len(self.solved)

    @property
    def successes(self) -> int:
        return int(self.solved.sum())

    def values(self, metric: str) -> Floats:
        """One number a trial, where a failure or NaN is the worst that there is.

        There are none if the metric was not recorded, as another library's may not be.
        """
        column: Floats = getattr(self, "solved_at" if metric.endswith("evaluations") else metric)
        is_gap = np.isnan(column)
        if metric == "solved_evaluations":
            return column[~is_gap]
        if self.solved[is_gap].any() if metric == "evaluations" else is_gap.all():
            return column[:0]
        return np.where(is_gap, -np.inf if METRICS[metric] else np.inf, column)

    def median(self, metric: str) -> float:
        sample = self.values(metric)
        return float(np.median(sample)) if len(sample) else math.nan


def cells(trials: pd.DataFrame) -> dict[str, dict[str, Cell]]:
    """By problem and then by algorithm, in the order of the rows."""
    columns = np.array([trials[name].to_numpy(float) for name in Cell._fields])
    groups = trials.groupby(CELL, sort=False, observed=True).indices
    found: dict[str, dict[str, Cell]] = {}
    for problem, algorithm in trials[CELL].drop_duplicates().itertuples(index=False):
        found.setdefault(problem, {})[algorithm] = Cell(*columns[:, groups[problem, algorithm]])
    return found


def check_metric(trials: pd.DataFrame, metric: str | None) -> None:
    if metric is not None:
        one_of("metric", metric, METRICS)
    if metric == "test_fitness" and trials["test_fitness"].isna().all():
        raise ValueError("no problem has test rows, so there is no test_fitness to compare")


def fitness_metric(rivals: Collection[Cell]) -> str:
    return "test_fitness" if _all_have(rivals, "test_fitness") else "fitness"


def default_metric(rivals: Collection[Cell]) -> str:
    is_solved = any(cell.successes for cell in rivals) and _all_have(rivals, "evaluations")
    return "evaluations" if is_solved else fitness_metric(rivals)


def _all_have(rivals: Collection[Cell], metric: str) -> bool:
    return all(len(cell.values(metric)) for cell in rivals)


def standings(rivals: Collection[Cell], metric: str | None) -> Floats:
    """Each cell's rank by its median, from 1 for the best, or NaN if it lacks the metric.

    Ties in evaluations, as among those that mostly fail, go by fitness and then by successes.
    """
    metric = metric or default_metric(rivals)
    medians = np.array([cell.median(metric) for cell in rivals])
    keys = [-medians if METRICS[metric] else medians]
    if metric == "solved_evaluations":
        keys[0][[not cell.successes for cell in rivals]] = np.inf
    if metric == "evaluations":
        if _all_have(rivals, second := fitness_metric(rivals)):
            keys.append(np.array([-cell.median(second) for cell in rivals]))
        keys.append(np.array([-cell.solved.mean() for cell in rivals]))
    places = np.unique(np.transpose(keys), axis=0, return_inverse=True)[1].ravel()
    return np.array(pd.Series(places).where(~np.isnan(keys[0])).rank(), float)
