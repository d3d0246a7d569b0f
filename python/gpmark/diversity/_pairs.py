"""What measures of two trees have in common: a matrix, and a population's mean and extremes."""

import json
import math
import os
from abc import abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np

from gpmark import _core
from gpmark._checks import thread_count
from gpmark.io._data import Floats
from gpmark.run._measure import Measure, Reader
from gpmark.run._population import Population


class Job(NamedTuple):
    """A measure and its subjects, as the core takes them."""

    measure: str
    rows: Any
    columns: Any


class MatrixTooLarge(MemoryError, ValueError):
    """A matrix that was asked for does not fit in memory."""


class Comparison:
    """How each tree compares with the others, and the averages of that over the trees.

    No matrix is held. Where the mean can be had in linear time, the rest waits until it is read.
    """

    mean: float
    """The mean over all pairs."""

    def __init__(self, job: Job, threads: int | None, mean: float | None) -> None:
        self._job, self._threads = job, threads
        self.mean = _average(self.mean_per_tree) if mean is None else mean

    @cached_property
    def _per_tree(self) -> list[Floats]:
        return _core.compare(*self._job, None, self._threads)

    @property
    def mean_per_tree(self) -> Floats:
        """For each tree, the mean over the trees that it is compared with."""
        return self._per_tree[0]

    @property
    def min_per_tree(self) -> Floats:
        """For each tree, its least value against any of them."""
        return self._per_tree[1]

    @property
    def max_per_tree(self) -> Floats:
        """For each tree, its greatest value against any of them."""
        return self._per_tree[2]

    @property
    def min(self) -> float:
        """The average of `min_per_tree`: for a distance, that to the nearest other tree."""
        return _average(self.min_per_tree)

    @property
    def max(self) -> float:
        """The average of `max_per_tree`: for a similarity, that to the most similar other tree."""
        return _average(self.max_per_tree)

    def __repr__(self) -> str:
        known = ("mean", "min", "max") if "_per_tree" in vars(self) else ("mean",)
        numbers = ", ".join(f"{name} {getattr(self, name):.6g}" for name in known)
        return f"<Comparison of {len(self._job.rows)} trees: {numbers}>"


def _average(values: Floats) -> float:
    return math.fsum(values) / len(values)


class PairMeasure(Measure):
    """A similarity or a distance. `measure(a, b)` is that of two trees, and `measure(trees)` the
    mean over a population. As a monitor it adds that mean, and the mean for the closest tree.
    """

    is_distance: ClassVar[bool] = False
    """Whether less means more alike."""

    def __call__(self, first: Any, second: Any = None, /) -> float:
        if second is None:
            return self.population(first).mean
        return float(self.matrix([first], [second], threads=1)[0, 0])

    def matrix(self, trees: Any, others: Any = None, *, threads: int | None = None) -> Floats:
        """`[i, j]` is the measure of `trees[i]` and `others[j]`, or without those `trees[j]`."""
        job = self._job(trees, others)
        out = _empty_matrix(len(job.rows), len(job.rows if others is None else job.columns))
        _core.compare(*job, out, thread_count(threads))
        return out

    def population(self, trees: Any, *, threads: int | None = None) -> Comparison:
        """Compares each tree with all the others. A clone is another."""
        return self._compare(self._job(trees, None), thread_count(threads))

    def between(self, trees: Any, others: Any, *, threads: int | None = None) -> Comparison:
        """Compares each of `trees` with all of `others`."""
        return self._compare(self._job(trees, others), thread_count(threads))

    def readings(
        self, trees: Any, others: Any = None, /, *, threads: int | None = None
    ) -> dict[str, float]:
        """The mean over all pairs and the mean for the closest tree, named as in a history."""
        return dict(zip(self.columns(), self._values(trees, others, threads), strict=True))

    @abstractmethod
    def _to_core(self) -> Any:
        """The core's `Measure`."""

    def _job(self, trees: Any, others: Any) -> Job:
        columns = None if others is None else self._read(others)
        return Job(json.dumps(self._to_core()), self._read(trees), columns)

    def _compare(self, job: Job, threads: int | None) -> Comparison:
        return Comparison(job, threads, None)

    def _suffixes(self) -> Sequence[str]:
        return ("", "_min" if self.is_distance else "_max")

    def _values(
        self, trees: Any, others: Any = None, threads: int | None = None
    ) -> Sequence[float]:
        comparison = Comparison(self._job(trees, others), thread_count(threads), None)
        return comparison.mean, comparison.min if self.is_distance else comparison.max

    def _reader(self, first: Population, max_depth: int, threads: int | None) -> Reader:
        def read(population: Population) -> Sequence[float]:
            # An algorithm that keeps only a front may be down to one tree, and must run on.
            is_alone = len(population) < 2
            return (math.nan, math.nan) if is_alone else self._values(population, None, threads)

        return read


def _empty_matrix(rows: int, columns: int) -> Floats:
    # Many systems grant any request, and kill the process when it comes to use the memory.
    size, memory = 8 * rows * columns, math.inf
    with suppress(AttributeError, ValueError, OSError):
        memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    if size < 0.8 * memory:
        with suppress(MemoryError):
            _core.require_room(size, "the matrix")
            return np.empty((rows, columns))
    raise MatrixTooLarge(
        f"a matrix of {rows:,} by {columns:,} needs {size / 1e9:,.1f} GB, which is too much "
        "memory; population() and between() give the means and extremes without one"
    )
