"""Genetic-item similarity (Winkler, Affenzeller and Wagner 2008)."""

import dataclasses
import json
import math
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from gpmark import _core
from gpmark._checks import flag, number, one_of, valid_seed, whole
from gpmark._core import Tree
from gpmark._trees import Node
from gpmark.diversity._pairs import Comparison, Job, PairMeasure
from gpmark.run._measure import Measure, Reader
from gpmark.run._population import Population

STAND_ALONE = {"max_height": 17, "max_lag": 10, "coefficient_scale": 1.0, "constant_scale": 1.0}


class Item(NamedTuple):
    """A node with one of its descendants, or with itself."""

    ancestor: Node
    descendant: Node
    level_delta: int
    branch: int | None
    """The index of the ancestor's argument that holds the descendant; None for a node itself."""

    def __str__(self) -> str:
        ancestor, descendant = _label(self.ancestor), _label(self.descendant)
        if self.branch is None:
            return f"{ancestor} itself"
        return f"{descendant}, {self.level_delta} below {ancestor} in argument {self.branch}"


class Match(NamedTuple):
    """An item of one tree, and the best for it in another. That is None if none has its types."""

    item: Item
    match: Item | None
    similarity: float


def _label(node: Node) -> str:
    return str(node.name if node.arity else Tree.from_nodes([node]))


@dataclass(frozen=True, kw_only=True)
class _ItemMeasure(Measure):
    """The settings of item similarity."""

    mode: str = "multiplicative"
    """How the ten terms combine: "multiplicative" or "additive"."""
    weights: Sequence[float] = (0.8, *[0.2] * 9)
    """Ten, from 0 to 1: of the level delta and the branch; then, for the ancestor and the
    descendant in turn, of the variant, the coefficient, the lag and the variable."""
    families: Sequence[Sequence[str]] = (("sin", "cos", "tan"), ("<", ">"))
    """The functions of a family are variants of one type."""
    max_level_delta: int | None = None
    """Leaves out pairs of nodes that are further apart."""
    symmetric: bool = False
    """Whether to average both directions."""
    max_height: float | None = None
    """The difference in level deltas that counts as wholly unlike."""
    max_lag: float | None = None
    """The same for lags."""
    coefficient_scale: float | None = None
    """The same for variables' coefficients."""
    constant_scale: float | None = None
    """The same for constants."""

    def __post_init__(self) -> None:
        one_of("mode", self.mode, ("multiplicative", "additive"))
        self._set("weights", _checked_weights(self.weights))
        self._set("families", _checked_families(self.families))
        self._set("symmetric", flag("symmetric", self.symmetric))
        if self.max_level_delta is not None:
            self._set("max_level_delta", whole("max_level_delta", self.max_level_delta, 0))
        for name in STAND_ALONE:
            if (scale := getattr(self, name)) is not None:
                self._set(name, number(name, scale, 0, sys.float_info.max))

    def _settings(self, scales: Mapping[str, float | None]) -> dict[str, Any]:
        """The fields, with `scales` in place of those that are not set."""
        return vars(self) | {name: scales[name] for name in scales if getattr(self, name) is None}

    def _in_run(self, first: Population, max_depth: int) -> Self:
        scales = dict(zip(STAND_ALONE, (max_depth, *first._snapshot.scales()), strict=True))
        return dataclasses.replace(self, **self._settings(scales))


@dataclass(frozen=True, kw_only=True)
class ItemSimilarity(_ItemMeasure, PairMeasure):
    """The mean, over one tree's genetic items, of the best match among another's.

    Of the four scales, those left at None are 17, 10, 1.0 and 1.0, or in a monitor the run's own.
    """

    name = "similarity"

    def items(self, tree: Tree | str) -> list[Item]:
        """The tree's genetic items: for each node in prefix order, itself and then upwards."""
        [tree] = self._read([tree])
        nodes, items = tree.nodes, _core.genetic_items(self._json(), tree)
        return [
            Item(nodes[ancestor], nodes[descendant], level_delta, branch - 1 if branch else None)
            for ancestor, descendant, level_delta, branch in items
        ]

    def explain(self, a: Tree | str, b: Tree | str) -> list[Match]:
        """Each item of `a` with its best match in `b`. Their mean is the directed similarity."""
        matches, theirs = _core.best_matches(self._json(), *self._read([a, b])), self.items(b)
        return [
            Match(item, theirs[best[0]], best[1]) if best else Match(item, None, 0.0)
            for item, best in zip(self.items(a), matches, strict=True)
        ]

    def _json(self) -> str:
        return json.dumps(self._settings(STAND_ALONE))

    def _to_core(self) -> Any:
        return {"items": self._settings(STAND_ALONE)}

    def _compare(self, job: Job, threads: int | None) -> Comparison:
        mean = _core.quick_mean(self._json(), job.rows, job.columns, threads)
        return Comparison(job, threads, mean)

    def _reader(self, first: Population, max_depth: int, threads: int | None) -> Reader:
        return PairMeasure._reader(self._in_run(first, max_depth), first, max_depth, threads)


@dataclass(frozen=True, kw_only=True)
class ExcessSimilarity(_ItemMeasure):
    """A population's mean `ItemSimilarity`, less that of unrelated trees of the same sizes.

    Its other numbers are that `_baseline`, and the `_share` of the way from there to 1.
    """

    name = "excess-similarity"

    seed: int = 0
    """Of the unrelated trees, which are those of `size_matched`."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self._set("seed", valid_seed(self.seed))

    def _suffixes(self) -> Sequence[str]:
        return ("", "_baseline", "_share")

    def _values(self, population: Any, threads: int | None = None) -> Sequence[float]:
        trees = self._read(population)
        similarity = ItemSimilarity(**{k: v for k, v in vars(self).items() if k != "seed"})
        mean, baseline = (
            similarity.population(each, threads=threads).mean
            for each in (trees, size_matched(trees, self.seed))
        )
        share = (mean - baseline) / (1 - baseline) if baseline < 1 else math.nan
        return mean - baseline, baseline, share

    def _reader(self, first: Population, max_depth: int, threads: int | None) -> Reader:
        in_run = self._in_run(first, max_depth)
        return lambda trees: in_run._values(trees, threads) if len(trees) > 1 else [math.nan] * 3


def size_matched(trees: Iterable[Tree | str], seed: int = 0) -> list[Tree]:
    """For each tree an unrelated one of its size: a random shape with as many nodes of each arity,
    and symbols drawn uniformly from those in `trees`. It gives any measure of trees a baseline.
    """
    return _core.size_matched(trees, valid_seed(seed))


def _checked_weights(weights: object) -> tuple[float, ...]:
    if not isinstance(weights, Iterable) or isinstance(weights, str | Mapping):
        raise TypeError(f"weights must be a sequence of ten numbers, not {weights!r}")
    checked = tuple(number(f"weights[{at}]", weight, 0, 1) for at, weight in enumerate(weights))
    if len(checked) != 10:
        raise ValueError(f"weights must be ten numbers, not {len(checked)}")
    if not any(checked):
        raise ValueError("weights must not all be zero")
    return checked


def _checked_families(families: Any) -> tuple[tuple[str, ...], ...]:
    def members(group: Any) -> list[Any]:
        is_group = isinstance(group, Iterable) and not isinstance(group, str | Mapping)
        return list(group) if is_group else [None]

    groups = [members(group) for group in members(families)]
    if not all(isinstance(name, str) for group in groups for name in group):
        raise TypeError(f"families must be groups of names, such as [['+', '-']]; not {families!r}")
    return tuple(map(tuple, _core.checked_families(groups)))
