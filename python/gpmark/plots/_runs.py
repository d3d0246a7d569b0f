"""The histories of one run or many, averaged by generation."""

from collections.abc import Mapping, Sequence
from typing import Protocol, TypeAlias

import numpy as np
import pandas as pd


class HasHistory(Protocol):
    """A `Result`, or an experiment's `Results`."""

    @property
    def history(self) -> pd.DataFrame: ...


Run: TypeAlias = HasHistory | pd.DataFrame
Runs: TypeAlias = Run | Sequence[Run] | Mapping[str, Run | Sequence[Run]]
"""A result or its history; several, to average; or a mapping from labels to either, to compare.
An experiment's results, or rows of their history, are averaged by problem and algorithm."""

CELL = ("problem", "algorithm")


def mean_histories(runs: Runs) -> dict[str, pd.DataFrame]:
    means = {}
    for label, group in (runs if isinstance(runs, Mapping) else {"": runs}).items():
        members = group if isinstance(group, Sequence) else [group]
        frames = [getattr(run, "history", run) for run in members]
        tables = [f for f in frames if isinstance(f, pd.DataFrame) and "generation" in f]
        if not frames or len(tables) < len(frames):
            raise TypeError(
                "expected the result of evolve or of an experiment, its history, or several of them"
            )
        rows = pd.concat(tables, keys=range(len(tables)), names=["member"])
        varying = [name for name in CELL if name in rows and rows[name].nunique() > 1]
        cells = rows.groupby(varying, sort=False, observed=True) if varying else [((), rows)]
        for names, cell in cells:
            means[", ".join(filter(None, map(str, [label, *names])))] = _mean(cell)
    return means


def _mean(rows: pd.DataFrame) -> pd.DataFrame:
    """Of the runs still going, while at least half are. Best fitness is of all runs."""
    run = ["member", "trial"] if "trial" in rows else ["member"]
    lasts = rows.groupby(run).tail(1).sort_values("generation")
    by_generation = rows.drop(columns="trial", errors="ignore").groupby("generation")
    mean, present = by_generation.mean(numeric_only=True), by_generation.size()
    ended = lasts["generation"].searchsorted(mean.index)
    # The last few runs would bend the curves' ends.
    mean.loc[2 * ended > len(lasts), mean.columns.drop("best_fitness", errors="ignore")] = np.nan
    if "best_fitness" in mean:
        kept = np.cumsum([0.0, *lasts["best_fitness"]])[ended]
        mean["best_fitness"] = (mean["best_fitness"] * present + kept) / (present + ended)
    # A thinned history has its last row at a generation that the others have left out.
    return mean[present + ended >= len(lasts)].reset_index()
