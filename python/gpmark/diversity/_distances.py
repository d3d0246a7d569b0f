"""Distances between trees, and the similarity of their outputs."""

import json
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpmark._checks import flag
from gpmark.diversity._pairs import Job, PairMeasure


class OverlapDistance(PairMeasure):
    """Overlays two trees from the root, and divides the differing nodes in the overlap by the
    smaller size (de Jong, Watson and Pollack 2001).
    """

    name = "overlap-distance"
    is_distance = True

    def _to_core(self) -> Any:
        return {"distance": "overlap"}


@dataclass(frozen=True, kw_only=True)
class EditDistance(PairMeasure):
    """Overlays two trees, pads them with empty nodes, and counts the differing nodes."""

    name = "edit-distance"
    is_distance = True

    discounted: bool = False
    """Whether each level counts half as much as the one above."""

    def __post_init__(self) -> None:
        self._set("discounted", flag("discounted", self.discounted))

    def _to_core(self) -> Any:
        return {"distance": "discounted-edit" if self.discounted else "edit"}


class SubtreeDistance(PairMeasure):
    """1 − 2·(shared subtrees) / (sum of the sizes)."""

    name = "subtree-distance"
    is_distance = True

    def _to_core(self) -> Any:
        return {"distance": "subtree"}


class OutputSimilarity(PairMeasure):
    """The squared Pearson correlation of outputs, or the share that are equal if they are Boolean.

    In place of trees it takes their outputs. Outputs that are constant or not finite have
    similarity 1 to equal outputs, and 0 to any others.
    """

    name = "output-similarity"
    reads = "outputs"

    def _to_core(self) -> Any:
        return "correlation"

    def _job(self, trees: Any, others: Any) -> Job:
        rows = self._read(trees)
        columns = rows if others is None else self._read(others)
        cases = rows.shape[1]
        if cases == 0 or columns.shape[1] != cases:
            raise ValueError(
                "outputs must cover the same cases, at least one; "
                f"not {cases} and {columns.shape[1]}"
            )
        is_boolean = rows.dtype == columns.dtype == np.bool_
        prepare = _packed if is_boolean else partial(np.ascontiguousarray, dtype=np.float64)
        measure = json.dumps({"agreement": cases} if is_boolean else self._to_core())
        return Job(measure, prepare(rows), None if others is None else prepare(columns))


def _packed(truths: NDArray[Any]) -> NDArray[Any]:
    packed = np.packbits(truths, axis=1)
    whole_words = np.pad(packed, [(0, 0), (0, -packed.shape[1] % 8)])
    return np.ascontiguousarray(whole_words).view(np.uint64)
