"""A population's matrix, ordered so that its clusters show."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from gpmark.diversity import ItemSimilarity, Monitor, PairMeasure
from gpmark.io._data import Floats
from gpmark.plots._axes import axes

MOST_TICKS = 30
MOST_TREES = 5000


def heatmap(
    trees: Any,
    *,
    measure: PairMeasure | str | None = None,
    cluster: bool = True,
    limits: tuple[float, float] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Every pair of trees, coloured by a measure. Bright is alike.

    Args:
        trees: What `measure.matrix` takes, or the square matrix that it returned.
        measure: A similarity or a distance, or its name. By default `ItemSimilarity()`.
        cluster: Whether to order the trees by average-linkage clustering.
        limits: The ends of the colour scale. By default those of the values.
        ax: Where to draw. By default a new figure.
    """
    measure = _pair_measure(measure)
    is_matrix = isinstance(trees, np.ndarray) and trees.ndim == 2 and measure.reads == "trees"
    subjects = trees if is_matrix else measure._read(trees)
    require_drawable(len(subjects))
    matrix = subjects if is_matrix else measure.matrix(subjects)
    if len(matrix) < 2 or matrix.shape[0] != matrix.shape[1]:
        raise ValueError(f"a heat map needs a square matrix of at least two trees: {matrix.shape}")
    order = _leaf_order(matrix if measure.is_distance else 1 - matrix) if cluster else None
    low, high = limits or (None, None)
    ax = axes(ax, 5.8, 4.8)
    image = ax.imshow(
        matrix if order is None else matrix[np.ix_(order, order)],
        cmap="viridis_r" if measure.is_distance else "viridis",
        vmin=low,
        vmax=high,
        interpolation_stage="data",
    )
    ax.figure.colorbar(image, ax=ax, label=measure.name.replace("-", " "), fraction=0.046, pad=0.04)
    for axis in (ax.xaxis, ax.yaxis):
        if order is None:
            axis.set_major_locator(MaxNLocator(integer=True))
        else:
            shown = order if len(order) <= MOST_TICKS else order[:0]
            axis.set_ticks(range(len(shown)), list(map(str, shown)), fontsize="x-small")
    ax.set(xlabel="compared with", ylabel=f"{len(matrix):,} trees{', clustered' * cluster}")
    return ax


def _pair_measure(given: Any) -> PairMeasure:
    measure = Monitor(given or ItemSimilarity()).measure
    if not isinstance(measure, PairMeasure):
        raise TypeError(f"a heat map needs a similarity or a distance, not {given!r}")
    return measure


def require_drawable(trees: int) -> None:
    if trees > MOST_TREES:
        raise ValueError(
            f"a heat map shows at most {MOST_TREES:,} trees, not {trees:,}; sample them"
        )


def _leaf_order(distances: Floats) -> NDArray[Any]:
    from scipy.cluster import hierarchy
    from scipy.spatial.distance import squareform

    pairs = squareform(distances + distances.T, checks=False).clip(min=0)
    return np.asarray(hierarchy.leaves_list(hierarchy.linkage(pairs, "average")))
