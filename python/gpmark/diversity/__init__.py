"""Measures of a population's diversity. Each is also a monitor for `evolve`."""

from gpmark._core import marker_density
from gpmark.diversity._counts import (
    Behaviours,
    Entropy,
    Eve,
    Genotypes,
    MarkerDensity,
    Phenotypes,
    PseudoIsomorphs,
)
from gpmark.diversity._distances import (
    EditDistance,
    OutputSimilarity,
    OverlapDistance,
    SubtreeDistance,
)
from gpmark.diversity._monitors import BY_NAME, Monitor, parse_monitor
from gpmark.diversity._pairs import Comparison, PairMeasure
from gpmark.diversity._reading import read_trees
from gpmark.diversity._similarity import ExcessSimilarity, Item, ItemSimilarity, Match, size_matched
from gpmark.run._measure import Measure

__all__ = [
    "BY_NAME",
    "Behaviours",
    "Comparison",
    "EditDistance",
    "Entropy",
    "Eve",
    "ExcessSimilarity",
    "Genotypes",
    "Item",
    "ItemSimilarity",
    "MarkerDensity",
    "Match",
    "Measure",
    "Monitor",
    "OutputSimilarity",
    "OverlapDistance",
    "PairMeasure",
    "Phenotypes",
    "PseudoIsomorphs",
    "SubtreeDistance",
    "marker_density",
    "parse_monitor",
    "read_trees",
    "size_matched",
]
