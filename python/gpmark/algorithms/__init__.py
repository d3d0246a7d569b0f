"""Algorithms: frozen, validated configs. The paper's four have the paper's defaults."""

from dataclasses import replace
from typing import Any

from gpmark._checks import one_of
from gpmark.algorithms._base import Algorithm
from gpmark.algorithms._climbing import HillClimbing
from gpmark.algorithms._elitist import ALPS, StandardGP
from gpmark.algorithms._lexicase import DensityLexicase
from gpmark.algorithms._pareto import AgeFitness, DensityFitness, Pareto
from gpmark.algorithms._schedules import DeepeningMarker, SlidingMarker
from gpmark.algorithms._sharing import FitnessSharing, StructureSharing
from gpmark.algorithms._surveyed import FOCUS, HFC, FitnessUniform, NoveltySearch

__all__ = [  # noqa: RUF022 - help lists them in this order, the paper's first.
    "Algorithm",
    "StandardGP",
    "ALPS",
    "AgeFitness",
    "DensityFitness",
    "DensityLexicase",
    "Pareto",
    "DeepeningMarker",
    "SlidingMarker",
    "FOCUS",
    "FitnessSharing",
    "StructureSharing",
    "FitnessUniform",
    "NoveltySearch",
    "HFC",
    "HillClimbing",
]

BY_NAME: dict[str, type[Algorithm]] = {
    algorithm.name: algorithm
    for algorithm in map(globals().__getitem__, __all__)
    if algorithm is not Algorithm
}


def get(
    algorithm: Algorithm | str | None = None,
    /,
    *,
    per_case: bool = True,
    circuit: bool = False,
    **settings: Any,
) -> Algorithm:
    """The algorithm with this short name, or the given one, with these settings.

    None means the best that we have, which depends on whether the problem has `per_case` errors,
    and on whether it is a `circuit`.
    """
    if isinstance(algorithm, Algorithm):
        return replace(algorithm, **settings) if settings else algorithm
    if isinstance(algorithm, type):
        raise TypeError(f"expected an algorithm, not a class; write {algorithm.__name__}()")
    if algorithm is None and circuit:
        return HillClimbing(**settings)
    if algorithm is None:
        return DensityLexicase(**settings) if per_case else DensityFitness(**settings)
    return BY_NAME[one_of("the algorithm", algorithm, BY_NAME)](**settings)
