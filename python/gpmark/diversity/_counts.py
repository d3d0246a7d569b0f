"""Measures that sort a population into classes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from gpmark import _core
from gpmark._checks import whole
from gpmark.run._measure import Measure, Reader
from gpmark.run._population import Population


class Genotypes(Measure):
    """The number of distinct trees."""

    name = "genotypes"

    def _values(self, population: Any) -> Sequence[float]:
        return (len(set(self._read(population))),)


class Phenotypes(Measure):
    """The number of distinct fitness values (Burke, Gustafson and Kendall 2004)."""

    name = "phenotypes"
    reads = "fitness"

    def _values(self, population: Any) -> Sequence[float]:
        return (len(np.unique(self._read(population))),)


class Behaviours(Measure):
    """The number of distinct output vectors."""

    name = "behaviours"
    reads = "outputs"

    def _values(self, population: Any) -> Sequence[float]:
        outputs = self._read(population)
        if outputs.dtype.kind == "f":
            # One bit pattern for NaN, and one for zero.
            outputs = np.where(np.isnan(outputs), np.nan, outputs + 0.0)
        return (len({row.tobytes() for row in outputs}),)


class PseudoIsomorphs(Measure):
    """The number of distinct (leaves, functions, depth) triples."""

    name = "pseudo-isomorphs"

    def _values(self, population: Any) -> Sequence[float]:
        return (len(set(_core.tree_shapes(self._read(population)))),)


class Entropy(Measure):
    """−Σ p ln p over the classes of equal fitness."""

    name = "entropy"
    reads = "fitness"

    def _values(self, population: Any) -> Sequence[float]:
        return (_core.entropy(np.ascontiguousarray(self._read(population), np.float64)),)


class Eve(Measure):
    """Eve analysis (McPhee and Hopper 1999).

    `eve` is the number of founders, initial or later, that still supply a root, and `eve_share` the
    largest share of the population that has its root from one of them.
    """

    name = "eve"
    reads = "founders"

    def _suffixes(self) -> Sequence[str]:
        return ("", "_share")

    def _values(self, population: Any) -> Sequence[float]:
        founders = self._read(population)
        _, counts = np.unique(founders[founders >= 0], return_counts=True)
        return len(counts), int(counts.max(initial=0)) / max(1, len(founders))


@dataclass(frozen=True, kw_only=True)
class MarkerDensity(Measure):
    """The highest density of any genetic marker (Burks and Punch 2015), from each of `starts`.

    The defaults are the paper's levels 0:1 to 4:5, in the columns `marker_density_0_1` and so on.
    """

    name = "marker-density"

    starts: Sequence[int] = (0, 1, 2, 3, 4)
    """The depths at which the markers begin."""
    levels: int = 2
    """How many levels each covers."""

    def __post_init__(self) -> None:
        starts = self.starts if isinstance(self.starts, Iterable) else [self.starts]
        self._set("starts", tuple(dict.fromkeys(whole("a start", s, 0, 10**6) for s in starts)))
        self._set("levels", whole("levels", self.levels, 1, 10**6))
        if not self.starts:
            raise ValueError("starts must hold at least one level")

    def _suffixes(self) -> Sequence[str]:
        return [f"_{start}_{start + self.levels - 1}" for start in self.starts]

    def _reader(self, first: Population, max_depth: int, threads: int | None) -> Reader:
        return lambda population: population._snapshot.peak_densities(self.starts, self.levels)

    def _values(self, population: Any) -> Sequence[float]:
        trees = self._read(population)
        densities = (_core.marker_density(trees, start, self.levels) for start in self.starts)
        return [float(density.max(initial=0.0)) for density in densities]
