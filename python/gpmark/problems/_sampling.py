"""Synthetic rows that are the same on any CPU."""

from collections.abc import Mapping

import numpy as np

from gpmark._core import Tree
from gpmark._trees import evaluate
from gpmark.io._data import Columns, Floats


def uniform(
    ranges: Mapping[str, tuple[float, float]], rows: int, seed: int, stream: int = 0
) -> Columns:
    """A column of uniform draws for each range."""
    # NumPy promises a stable stream for its raw bits alone.
    bits = np.random.PCG64(np.random.SeedSequence(seed, spawn_key=[stream])).random_raw(
        (len(ranges), rows)
    )
    return {
        name: low + (high - low) * ((draws >> np.uint64(11)) / 2.0**53)
        for (name, (low, high)), draws in zip(ranges.items(), bits, strict=True)
    }


def computed(formula: str, columns: Columns) -> Floats:
    """By our own evaluator, as NumPy's sin and exp vary with the CPU."""
    values: Floats = evaluate([Tree.from_infix(formula)], columns, threads=1)[0]
    return values
