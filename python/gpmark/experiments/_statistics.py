"""Summaries of trials, and tests between algorithms."""

from typing import Any

import numpy as np
import pandas as pd

from gpmark._checks import one_of
from gpmark.experiments import _inference
from gpmark.experiments._cells import (
    CELL,
    Cell,
    cells,
    check_metric,
    default_metric,
    fitness_metric,
)
from gpmark.experiments._trial import METRICS
from gpmark.io._data import Floats

PAPERS_BASELINE = "density-fitness"
SUMMARY = """problem algorithm trials failed solved success_rate success_low success_high
    mean_evaluations mean_low mean_high standard_error median_evaluations median_low median_high
    expected_evaluations expected_low expected_high factor expected_factor median_fitness
    median_test_fitness median_size mean_seconds""".split()  # noqa: SIM905
COMPARISON = """problem algorithm baseline metric median baseline_median a12 u p p_holm
    solved baseline_solved fisher_p fisher_p_holm""".split()  # noqa: SIM905


def choose_baseline(trials: pd.DataFrame, baseline: str | None) -> str | None:
    labels = list(trials["algorithm"].unique())
    if baseline is not None:
        return one_of("baseline", baseline, labels)
    return PAPERS_BASELINE if PAPERS_BASELINE in labels else next(iter(labels), None)


def summarise(
    trials: pd.DataFrame, failures: pd.DataFrame | None = None, baseline: str | None = None
) -> pd.DataFrame:
    failed = {} if failures is None else failures.groupby(CELL).size().to_dict()
    rows: dict[tuple[str, str], dict[str, Any]] = {
        (problem, algorithm): {"problem": problem, "algorithm": algorithm}
        | {"failed": failed.get((problem, algorithm), 0)}
        | _describe(cell)
        for problem, rivals in cells(trials).items()
        for algorithm, cell in rivals.items()
    }
    baseline = choose_baseline(trials, baseline)
    for (problem, _), row in rows.items():
        base = rows.get((problem, str(baseline)))
        if base is not None and base["solved"]:
            row["factor"] = row["mean_evaluations"] / base["mean_evaluations"]
            row["expected_factor"] = row["expected_evaluations"] / base["expected_evaluations"]
    return pd.DataFrame(rows.values(), columns=SUMMARY)


def _describe(cell: Cell) -> dict[str, Any]:
    solved = cell.values("solved_evaluations")
    rate = _inference.share_interval(cell.successes, cell.trials)
    mean, error, low, high = map(float, _inference.mean_interval(solved))
    spent = np.where(cell.solved, cell.solved_at, cell.evaluations)
    expected = _inference.ratio_interval(spent, cell.solved)
    row = {
        "trials": cell.trials,
        "solved": cell.successes,
        "success_rate": cell.successes / cell.trials,
        "success_low": rate[0],
        "success_high": rate[1],
        "mean_evaluations": mean,
        "mean_low": np.maximum(low, 0),
        "mean_high": high,
        "standard_error": error,
        "median_evaluations": cell.median("solved_evaluations"),
        "expected_evaluations": expected[0],
        "expected_low": expected[1],
        "expected_high": expected[2],
        "median_fitness": cell.median("fitness"),
        "median_test_fitness": cell.median("test_fitness"),
        "median_size": cell.median("size"),
        "mean_seconds": cell.seconds.mean(),
    }
    row["median_low"], row["median_high"] = _inference.median_interval(solved)
    return row


def compare(
    trials: pd.DataFrame, baseline: str | None, metric: str | None, all_pairs: bool = False
) -> pd.DataFrame:
    baseline = choose_baseline(trials, baseline)
    check_metric(trials, metric)
    rows = []
    for problem, rivals in cells(trials).items():
        labels = sorted(rivals, key=lambda label: label != baseline)
        for place, base in enumerate(labels):
            if not all_pairs and base != baseline:
                break
            rows += [
                {"problem": problem, "algorithm": label, "baseline": base}
                | _test(rivals[label], rivals[base], metric)
                for label in labels[place + 1 :]
            ]
    table = pd.DataFrame(rows, columns=COMPARISON)
    return table.assign(
        **{f"{p}_holm": _inference.holm(table[p].to_numpy(float)) for p in ("p", "fisher_p")}
    )


def _test(cell: Cell, base: Cell, metric: str | None) -> dict[str, Any]:
    metric = metric or default_metric([cell, base])
    row = {
        "metric": metric,
        "median": cell.median(metric),
        "baseline_median": base.median(metric),
        "solved": cell.successes,
        "baseline_solved": base.successes,
        "fisher_p": _inference.fisher_p(cell.successes, cell.trials, base.successes, base.trials),
    }
    ours, theirs = cell.values(metric), base.values(metric)
    if pairs := len(ours) * len(theirs):
        if metric == "evaluations":
            ours, theirs = np.split(_order([cell, base]), [cell.trials])
        u, p = _inference.mann_whitney(ours, theirs)
        row |= {"u": u, "p": p, "a12": u / pairs if METRICS[metric] else 1 - u / pairs}
    return row


def _order(rivals: list[Cell]) -> Floats:
    """From the best: the solved trials by their evaluations, and then the others by fitness."""
    evaluations, fitness = (
        np.concatenate([cell.values(metric) for cell in rivals])
        for metric in ("evaluations", fitness_metric(rivals))
    )
    if len(fitness) < len(evaluations):
        return evaluations
    is_solved = np.isfinite(evaluations)
    behind = evaluations.max(where=is_solved, initial=0) + 1
    return np.where(is_solved, evaluations, behind + np.unique(-fitness, return_inverse=True)[1])
