"""Tests and intervals, on plain arrays and counts."""

import math
from functools import lru_cache

import numpy as np
from scipy import stats

from gpmark._core import rank_sum_p
from gpmark.io._data import Floats

CONFIDENCE = 0.95
SIGNIFICANCE = 0.05
# The cells of a grid have few different counts, and SciPy takes a millisecond for each.
cached = lru_cache(10_000)


@cached
def share_interval(successes: int, trials: int) -> tuple[float, float]:
    """Clopper and Pearson's."""
    low, high = stats.binomtest(successes, trials).proportion_ci(CONFIDENCE, method="exact")
    return low, high


def mean_interval(samples: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """Down each column, without its NaNs: the mean, its standard error, and Student's interval."""
    count = np.count_nonzero(~np.isnan(samples), axis=0)
    with np.errstate(all="ignore"):
        mean = np.nansum(samples, axis=0) / count
        error = np.sqrt(np.nansum((samples - mean) ** 2, axis=0) / (count - 1) / count)
    reach = error * stats.t.ppf((1 + CONFIDENCE) / 2, count - 1)
    return mean, error, mean - reach, mean + reach


def ratio_interval(costs: Floats, successes: Floats) -> Floats:
    """The cost of a success and its interval, by the delta method on its logarithm."""
    if not successes.any():
        return np.array([math.inf, math.nan, math.nan])
    *_, low, high = mean_interval(costs / costs.mean() - successes / successes.mean())
    return np.asarray(costs.sum() / successes.sum() * np.exp(np.array([0, low, high])))


def mann_whitney(ours: Floats, theirs: Floats) -> tuple[float, float]:
    """U and its two-sided p. SciPy's exact test ignores ties, and its approximation overstates
    significance where most values tie.
    """
    ranks = stats.rankdata(np.concatenate([ours, theirs]))
    u = ranks[: len(ours)].sum() - len(ours) * (len(ours) + 1) / 2
    p = rank_sum_p((2 * ranks).astype(int).tolist(), len(ours))
    return u, stats.mannwhitneyu(ours, theirs).pvalue if p is None else p


@cached
def fisher_p(solved: int, trials: int, other_solved: int, other_trials: int) -> float:
    table = [[solved, trials - solved], [other_solved, other_trials - other_solved]]
    return float(stats.fisher_exact(table).pvalue)


def holm(p: Floats) -> Floats:
    """Holm's step-down correction. NaN is no test, and stays."""
    order = np.argsort(p)[: np.count_nonzero(~np.isnan(p))]
    corrected = np.full(len(p), np.nan)
    corrected[order] = np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return corrected
