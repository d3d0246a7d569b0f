"""The tests and intervals that SciPy lacks, on plain arrays."""

import math
from collections.abc import Iterable
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import stats

from gpmark.io._data import Floats

CONFIDENCE = 0.95
# Beyond either, rank sums take so many values that the normal approximation is good.
MOST_EXACT_RANKS = 100
MOST_EXACT_STEPS = 5_000_000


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
    p = _permutation_p(2 * ranks, len(ours))
    return u, stats.mannwhitneyu(ours, theirs).pvalue if p is None else p


def _permutation_p(ranks: Floats, count: int) -> float | None:
    """Exact, for the sum of the first `count` of these whole numbers. None if too costly."""
    levels, sizes = np.unique(ranks.astype(np.int64), return_counts=True)
    if len(levels) > MOST_EXACT_RANKS:
        return None
    *groups, (last_size, last_level) = sorted(zip(sizes, levels, strict=True))
    # Each rank is drawn independently, and the draws of exactly `count` are kept at the end.
    # A state is how many were drawn times `base`, plus their sum.
    share, base = count / len(ranks), int(ranks.sum()) + 1
    states, steps = np.zeros(1, np.int64), 0
    chances: NDArray[Any] = np.ones(1)
    for size, level in groups:
        drawn = np.arange(min(size, count) + 1)
        if (steps := steps + len(states) * len(drawn)) > MOST_EXACT_STEPS:
            return None
        reached = np.add.outer(states, drawn * (base + level))
        weights = np.outer(chances, stats.binom.pmf(drawn, size, share))
        is_possible = reached // base <= count
        states, places = np.unique(reached[is_possible], return_inverse=True)
        chances = np.bincount(places, weights[is_possible])
    rest = count - states // base
    chances = chances * stats.binom.pmf(np.arange(count + 1), last_size, share)[rest]
    return _two_sided(chances, states % base + rest * last_level - ranks[:count].sum())


def fisher_p(solved: int, trials: int, other_solved: int, other_trials: int) -> float:
    table = [[solved, trials - solved], [other_solved, other_trials - other_solved]]
    return float(stats.fisher_exact(table).pvalue)


def pooled_test(cells: Iterable[tuple[int, int, int, int]]) -> tuple[float, float]:
    """The Cochran-Mantel-Haenszel z and its exact p. A cell is the arguments of `fisher_p`."""
    total, nulls = 0, []
    for solved, trials, other_solved, other_trials in cells:
        total += solved
        counts = np.arange(solved + other_solved + 1)
        nulls.append(stats.hypergeom.pmf(counts, trials + other_trials, counts[-1], trials))
    chances = reduce(np.convolve, nulls)
    offsets = np.arange(len(chances)) - total
    mean = chances @ offsets
    deviation = math.sqrt(chances @ (offsets - mean) ** 2)
    return -mean / deviation if deviation else 0.0, _two_sided(chances, offsets)


def _two_sided(weights: Floats, offsets: NDArray[Any]) -> float:
    """Twice the smaller tail, where `offsets` are the outcomes less the observed one."""
    tail = min(weights[offsets <= 0].sum(), weights[offsets >= 0].sum())
    return min(1.0, float(2 * tail / weights.sum()))


def holm(p: Floats) -> Floats:
    """Holm's step-down correction. NaN is no test, and stays."""
    order = np.argsort(p)[: np.count_nonzero(~np.isnan(p))]
    corrected = np.full(len(p), np.nan)
    corrected[order] = np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return corrected
