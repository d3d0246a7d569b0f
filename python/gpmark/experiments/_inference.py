"""Tests and intervals, on plain arrays and counts.

They use `scipy.special`, as `scipy.stats` takes half a second longer to import, and a millisecond
for each cell of a grid.
"""

import math

import numpy as np
import pandas as pd
from scipy import special

from gpmark._core import rank_sum_p
from gpmark.io._data import Floats

CONFIDENCE = 0.95
SIGNIFICANCE = 0.05
TAIL = (1 - CONFIDENCE) / 2


def share_interval(successes: int, trials: int) -> tuple[float, float]:
    """Clopper and Pearson's."""
    failures = trials - successes
    low = special.betaincinv(successes, failures + 1, TAIL) if successes else 0.0
    high = special.betaincinv(successes + 1, failures, 1 - TAIL) if failures else 1.0
    return low, high


def median_interval(sample: Floats) -> tuple[float, float]:
    """Between two of the values, whatever their distribution. NaN for fewer than six."""
    ordered, count = np.sort(sample), len(sample)
    place = np.count_nonzero(special.bdtr(np.arange(count), count, 0.5) < TAIL)
    return (ordered[place - 1], ordered[-place]) if place else (math.nan, math.nan)


def mean_interval(samples: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """Down each column, without its NaNs: the mean, its standard error, and Student's interval."""
    count = np.count_nonzero(~np.isnan(samples), axis=0)
    with np.errstate(all="ignore"):
        mean = np.nansum(samples, axis=0) / count
        error = np.sqrt(np.nansum((samples - mean) ** 2, axis=0) / (count - 1) / count)
    reach = error * special.stdtrit(count - 1, 1 - TAIL)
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
    ranks = pd.Series(np.concatenate([ours, theirs])).rank().to_numpy()
    u = ranks[: len(ours)].sum() - len(ours) * (len(ours) + 1) / 2
    p = rank_sum_p((2 * ranks).astype(int).tolist(), len(ours))
    if p is None:
        from scipy.stats import mannwhitneyu

        p = mannwhitneyu(ours, theirs).pvalue
    return u, p


def fisher_p(solved: int, trials: int, other_solved: int, other_trials: int) -> float:
    """Fisher's exact test: the chance of a split of the successes that is no likelier than this."""
    both = solved + other_solved
    ours = np.arange(max(0, both - other_trials), min(both, trials) + 1)
    tables = np.array([ours, trials - ours, both - ours, other_trials - both + ours])
    logs = -special.gammaln(tables + 1).sum(axis=0)
    ways = np.exp(logs - logs.max())
    # Splits that are equally likely may differ by rounding.
    return float(ways[logs <= logs[ours == solved] + 1e-7].sum() / ways.sum())


def friedman(ranks: Floats) -> tuple[float, float]:
    """χ², corrected for ties, and its p. Each row ranks the algorithms on one problem."""
    freedom, centred = ranks.shape[1] - 1, ranks - ranks.mean()
    if not centred.any():
        return 0.0, 1.0
    statistic = freedom * np.sum(centred.sum(axis=0) ** 2) / np.sum(centred**2)
    return float(statistic), float(special.chdtrc(freedom, statistic))


def normal_range(count: int) -> float:
    """The range of so many standard normal values is below this with a chance of `CONFIDENCE`."""
    lowest, step = np.linspace(-10, 10, 1001, retstep=True)
    density = count * np.exp(-(lowest**2) / 2) / math.sqrt(2 * math.pi)
    low, high = 0.0, 20.0
    while high - low > 1e-12:
        width = (low + high) / 2
        others = (special.ndtr(lowest + width) - special.ndtr(lowest)) ** (count - 1)
        low, high = (width, high) if step * density @ others < CONFIDENCE else (low, width)
    return high


def holm(p: Floats) -> Floats:
    """Holm's step-down correction. NaN is no test, and stays."""
    order = np.argsort(p)[: np.count_nonzero(~np.isnan(p))]
    corrected = np.full(len(p), np.nan)
    corrected[order] = np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return corrected
