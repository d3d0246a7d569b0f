"""The measures that text can name."""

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
from gpmark.diversity._similarity import ItemSimilarity
from gpmark.run._measure import Measure

BY_NAME: dict[str, type[Measure]] = {
    measure.name: measure
    for measure in (
        ItemSimilarity,
        OverlapDistance,
        EditDistance,
        SubtreeDistance,
        OutputSimilarity,
        MarkerDensity,
        Genotypes,
        PseudoIsomorphs,
        Phenotypes,
        Behaviours,
        Entropy,
        Eve,
    )
}
"""Each measure's class, by its short name."""
