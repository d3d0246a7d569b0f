"""Summaries of trials, and tests between algorithms."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from gpmark._checks import one_of
from gpmark.experiments import _inference
from gpmark.experiments._inference import CONFIDENCE
from gpmark.experiments._trial import METRICS
from gpmark.io._data import Floats

PAPERS_BASELINE = "density-fitness"
CELL = ["problem", "algorithm"]
SUMMARY = """problem algorithm trials failed solved success_rate success_low success_high
    mean_evaluations mean_low mean_high standard_error median_evaluations median_low median_high
    expected_evaluations expected_low expected_high factor expected_factor median_fitness
    median_test_fitness median_size mean_seconds""".split()  # noqa: SIM905
COMPARISON = """problem algorithm baseline metric median baseline_median a12 u p p_holm
    solved baseline_solved fisher_p fisher_p_holm""".split()  # noqa: SIM905


def cells(trials: pd.DataFrame) -> Iterator[tuple[str, str, pd.DataFrame]]:
    for (problem, algorithm), cell in trials.groupby(CELL, sort=False, observed=True):
        yield str(problem), str(algorithm), cell


def choose_baseline(trials: pd.DataFrame, baseline: str | None) -> str | None:
    labels = list(trials["algorithm"].unique())
    if baseline is not None:
        return one_of("baseline", baseline, labels)
    return PAPERS_BASELINE if PAPERS_BASELINE in labels else next(iter(labels), None)


def values(cell: pd.DataFrame, metric: str) -> Floats:
    """One number a trial, where a failure or NaN is the worst that there is."""
    if metric == "solved_evaluations":
        return cell["solved_at"].dropna().to_numpy(float)
    column = cell["solved_at" if metric == "evaluations" else metric].to_numpy(float)
    return np.where(np.isnan(column), -np.inf if METRICS[metric] else np.inf, column)


def fitness_metric(trials: pd.DataFrame) -> str:
    return "test_fitness" if trials["test_fitness"].notna().any() else "fitness"


def summarise(
    trials: pd.DataFrame, failures: pd.DataFrame | None = None, baseline: str | None = None
) -> pd.DataFrame:
    failed = {} if failures is None else failures.groupby(CELL).size().to_dict()
    rows: dict[tuple[str, str], dict[str, Any]] = {
        (problem, algorithm): {"problem": problem, "algorithm": algorithm}
        | {"failed": failed.get((problem, algorithm), 0)}
        | _describe(cell)
        for problem, algorithm, cell in cells(trials)
    }
    baseline = choose_baseline(trials, baseline)
    for (problem, _), row in rows.items():
        base = rows.get((problem, str(baseline)))
        if base is not None and base["solved"]:
            row["factor"] = row["mean_evaluations"] / base["mean_evaluations"]
            row["expected_factor"] = row["expected_evaluations"] / base["expected_evaluations"]
    return pd.DataFrame(rows.values(), columns=SUMMARY)


def _describe(cell: pd.DataFrame) -> dict[str, Any]:
    solved = values(cell, "solved_evaluations")
    count = len(solved)
    rate = stats.binomtest(count, len(cell)).proportion_ci(CONFIDENCE, method="exact")
    mean, error, low, high = map(float, _inference.mean_interval(solved))
    spent = cell["solved_at"].fillna(cell["evaluations"]).to_numpy(float)
    expected = _inference.ratio_interval(spent, cell["solved"].to_numpy(float))
    row = {
        "trials": len(cell),
        "solved": count,
        "success_rate": count / len(cell),
        "success_low": rate.low,
        "success_high": rate.high,
        "mean_evaluations": mean,
        "mean_low": np.maximum(low, 0),
        "mean_high": high,
        "standard_error": error,
        "median_evaluations": _median(solved),
        "expected_evaluations": expected[0],
        "expected_low": expected[1],
        "expected_high": expected[2],
        "median_fitness": _median(values(cell, "fitness")),
        "median_size": _median(values(cell, "size")),
        "mean_seconds": cell["seconds"].mean(),
    }
    if cell["test_fitness"].notna().any():
        row["median_test_fitness"] = _median(values(cell, "test_fitness"))
    if count > 1:
        # Between two of the values, whatever their distribution. NaN for fewer than six.
        interval = stats.quantile_test(solved).confidence_interval(CONFIDENCE)
        row["median_low"], row["median_high"] = map(float, interval)
    return row


def _median(sample: Floats) -> float:
    return float(np.median(sample)) if len(sample) else math.nan


def compare(trials: pd.DataFrame, baseline: str | None, metric: str | None) -> pd.DataFrame:
    baseline = choose_baseline(trials, baseline)
    if metric is not None:
        one_of("metric", metric, METRICS)
    if metric == "test_fitness" and trials["test_fitness"].isna().all():
        raise ValueError("no problem has test rows, so there is no test_fitness to compare")
    bases = {problem: cell for problem, algorithm, cell in cells(trials) if algorithm == baseline}
    rows = [
        {"problem": problem, "algorithm": algorithm, "baseline": baseline}
        | _test(cell, bases[problem], metric)
        for problem, algorithm, cell in cells(trials)
        if algorithm != baseline and problem in bases
    ]
    table = pd.DataFrame(rows, columns=COMPARISON)
    return table.assign(
        **{f"{p}_holm": _inference.holm(table[p].to_numpy(float)) for p in ("p", "fisher_p")}
    )


def _test(cell: pd.DataFrame, base: pd.DataFrame, metric: str | None) -> dict[str, Any]:
    both = pd.concat([cell, base])
    metric = metric or ("evaluations" if both["solved"].any() else fitness_metric(both))
    ours, theirs = values(cell, metric), values(base, metric)
    if metric == "test_fitness" and both[metric].isna().all():
        ours, theirs = ours[:0], theirs[:0]
    solved, base_solved = int(cell["solved"].sum()), int(base["solved"].sum())
    row = {
        "metric": metric,
        "median": _median(ours),
        "baseline_median": _median(theirs),
        "solved": solved,
        "baseline_solved": base_solved,
        "fisher_p": _inference.fisher_p(solved, len(cell), base_solved, len(base)),
    }
    if metric == "evaluations":
        ours, theirs = np.split(_ranks(both), [len(cell)])
    if pairs := len(ours) * len(theirs):
        u, p = _inference.mann_whitney(ours, theirs)
        row |= {"u": u, "p": p, "a12": u / pairs if METRICS[metric] else 1 - u / pairs}
    return row


def _ranks(trials: pd.DataFrame) -> Floats:
    """From the best: the solved trials by their evaluations, and then the others by fitness."""
    by_fitness: Floats = stats.rankdata(-values(trials, fitness_metric(trials)))
    by_evaluations: Floats = stats.rankdata(values(trials, "evaluations"))
    return np.where(trials["solved"], by_evaluations, len(trials) + by_fitness)
