"""Algorithms ranked over many problems, as Demšar (2006) recommends."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from gpmark.experiments._cells import cells, check_metric, standings
from gpmark.experiments._inference import SIGNIFICANCE, friedman, normal_range

FEWEST_ALGORITHMS = 3
FEWEST_PROBLEMS = 2


@dataclass(frozen=True, eq=False, repr=False)
class Ranking:
    """What `Results.friedman` returns."""

    ranks: pd.DataFrame
    """A row for each problem and a column for each algorithm. 1 is the best."""
    statistic: float
    """Friedman's χ², corrected for ties."""
    p: float
    """Of the hypothesis that no algorithm tends to rank above another."""
    critical_difference: float
    """Mean ranks that lie further apart differ at the 5% level, by Nemenyi's test."""

    @classmethod
    def _of(cls, trials: pd.DataFrame, metric: str | None) -> Self | None:
        """Of the problems on which every algorithm has the metric. None if those are too few."""
        check_metric(trials, metric)
        labels = trials["algorithm"].unique()
        rows = {
            problem: dict(zip(rivals, standings(rivals.values(), metric), strict=True))
            for problem, rivals in cells(trials).items()
        }
        ranks = pd.DataFrame(list(rows.values()), list(rows), labels).dropna()
        problems, count = ranks.shape
        if problems < FEWEST_PROBLEMS or count < FEWEST_ALGORITHMS:
            return None
        statistic, p = friedman(ranks.to_numpy())
        difference = normal_range(count) * math.sqrt(count * (count + 1) / (12 * problems))
        named = ranks.rename_axis(index="problem", columns="algorithm")
        return cls(named, statistic, p, difference)

    @property
    def mean_ranks(self) -> "pd.Series[float]":
        """By algorithm, from the best."""
        return self.ranks.mean().sort_values(kind="stable").rename("mean_rank")

    @property
    def groups(self) -> list[list[str]]:
        """The longest runs of algorithms that are not shown to differ: the bars of the diagram.

        Unless Friedman's test is significant, all are in one.
        """
        means = self.mean_ranks
        reach = self.critical_difference if self.p < SIGNIFICANCE else np.inf
        ends = np.searchsorted(means, means + reach, side="right")
        is_longest = np.diff(ends, prepend=0) > 0
        runs = (list(means.index[start : ends[start]]) for start in np.flatnonzero(is_longest))
        return [run for run in runs if len(run) > 1]

    def __repr__(self) -> str:
        problems, count = self.ranks.shape
        return (
            f"<Ranking: {count:,} algorithms on {problems:,} problems, p = {self.p:.2g}, "
            f"critical difference {self.critical_difference:.3g}>"
        )
