"""Summaries of trials, and tests between algorithms."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from gpmark._checks import one_of
from gpmark.experiments._trial import METRICS
from gpmark.io._data import Floats

CONFIDENCE = 0.95
PAPERS_BASELINE = "density-fitness"
CELL = ["problem", "algorithm"]
SUMMARY = """problem algorithm trials failed solved success_rate success_low success_high
    mean_evaluations mean_low mean_high standard_error median_evaluations median_low median_high
    expected_evaluations factor expected_factor median_fitness median_test_fitness median_size
    mean_seconds""".split()  # noqa: SIM905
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
    mean, error, low, high = map(float, mean_interval(solved))
    spent = float(cell["solved_at"].fillna(cell["evaluations"]).sum())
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
        "expected_evaluations": spent / count if count else math.inf,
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


def mean_interval(samples: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """Down each column, without its NaNs: the mean, its standard error, and Student's interval."""
    count = np.count_nonzero(~np.isnan(samples), axis=0)
    with np.errstate(all="ignore"):
        mean = np.nansum(samples, axis=0) / count
        error = np.sqrt(np.nansum((samples - mean) ** 2, axis=0) / (count - 1) / count)
    reach = error * stats.t.ppf((1 + CONFIDENCE) / 2, count - 1)
    return mean, error, mean - reach, mean + reach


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
        | _test(cell, bases[problem], metric or _default_metric(cell, bases[problem]))
        for problem, algorithm, cell in cells(trials)
        if algorithm != baseline and problem in bases
    ]
    table = pd.DataFrame(rows, columns=COMPARISON)
    return table.assign(**{f"{p}_holm": holm(table[p].to_numpy(float)) for p in ("p", "fisher_p")})


def _default_metric(cell: pd.DataFrame, base: pd.DataFrame) -> str:
    if cell["solved"].any() or base["solved"].any():
        return "evaluations"
    return "test_fitness" if cell["test_fitness"].notna().any() else "fitness"


def _test(cell: pd.DataFrame, base: pd.DataFrame, metric: str) -> dict[str, Any]:
    ours, theirs = values(cell, metric), values(base, metric)
    if metric == "test_fitness" and cell[metric].isna().all() and base[metric].isna().all():
        ours, theirs = ours[:0], theirs[:0]
    solved, base_solved = int(cell["solved"].sum()), int(base["solved"].sum())
    row = {
        "metric": metric,
        "median": _median(ours),
        "baseline_median": _median(theirs),
        "solved": solved,
        "baseline_solved": base_solved,
        "fisher_p": fisher_p(solved, len(cell), base_solved, len(base)),
    }
    if pairs := len(ours) * len(theirs):
        all_tie = len(np.unique([*ours, *theirs])) == 1
        u, p = (pairs / 2, 1.0) if all_tie else stats.mannwhitneyu(ours, theirs)
        row |= {"u": u, "p": p, "a12": u / pairs if METRICS[metric] else 1 - u / pairs}
    return row


def fisher_p(solved: int, trials: int, other_solved: int, other_trials: int) -> float:
    table = [[solved, trials - solved], [other_solved, other_trials - other_solved]]
    return float(stats.fisher_exact(table).pvalue)


def holm(p: Floats) -> Floats:
    """Holm's step-down correction. NaN is no test, and stays."""
    order = np.argsort(p)[: np.count_nonzero(~np.isnan(p))]
    corrected = np.full(len(p), np.nan)
    corrected[order] = np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return corrected
