"""A fitted model's front, and its predictions beside the truth."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike, DTypeLike, NDArray

from gpmark.plots._axes import COLOURS, axes, literal

# More points than this go into a vector file as one image.
MOST_SHAPES = 5000
MOST_COUNTED_CLASSES = 15


def front(model: Any, *, ax: Axes | None = None) -> Axes:
    """A fitted estimator's best loss at each size, with the chosen formula marked."""
    sizes, losses = model.front_["size"].to_numpy(), model.front_["loss"].to_numpy()
    chosen = (model.front_["formula"] == model.formula_).to_numpy()
    ax = axes(ax)
    ax.step(sizes, losses, "o-", where="post", color=COLOURS[0], markersize=4)
    ax.plot(sizes[chosen], losses[chosen], "*", color=COLOURS[1], markersize=15, label="chosen")
    if 0 < 20 * losses.min() < losses.max():
        ax.set_yscale("log")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    ax.set(xlabel="size (nodes)", ylabel="loss")
    ax.legend(frameon=False)
    return ax


def predictions(
    actual: ArrayLike, predicted: ArrayLike, *, name: str = "value", ax: Axes | None = None
) -> Axes:
    """Predicted against actual values. A perfect model lies on the diagonal."""
    x, y = _paired(actual, predicted, float)
    ax, is_crowded = axes(ax, 5.0, 4.6), len(x) > MOST_SHAPES
    style = {"markersize": 1, "alpha": 0.3} if is_crowded else {"markersize": 4, "alpha": 0.6}
    ax.plot(x, y, "o", color=COLOURS[0], markeredgewidth=0, rasterized=is_crowded)[0].set(**style)
    ends = np.nanmin(x), np.nanmax(x)
    ax.plot(ends, ends, color=COLOURS[-1], linewidth=1)
    ax.set(xlabel=f"actual {literal(name)}", ylabel=f"predicted {literal(name)}")
    _keep_in_view(ax, x, y)
    return ax


def simulation(
    measured: ArrayLike, simulated: ArrayLike, *, name: str = "output", ax: Axes | None = None
) -> Axes:
    """A system's measured output, and its model's, over time."""
    truth, model = _paired(measured, simulated, float)
    ax = axes(ax)
    ax.plot(truth, color=COLOURS[-1], linewidth=2, alpha=0.6, label="measured")
    ax.plot(model, color=COLOURS[1], linewidth=1, label="model")
    ax.set(xlabel="step", ylabel=literal(name))
    ax.margins(y=0.15)
    ax.legend(frameon=False, ncols=2, loc="upper right")
    _keep_in_view(ax, truth, model)
    return ax


def confusion(
    actual: ArrayLike, predicted: ArrayLike, *, name: str = "class", ax: Axes | None = None
) -> Axes:
    """How many rows of each class were given each label. Shades are shares of the actual class."""
    truth, given = _paired(actual, predicted, str)
    labels = np.union1d(truth, given).tolist()
    if all(map(str.isdecimal, labels)):
        labels.sort(key=int)
    counts = pd.crosstab(truth, given).reindex(labels, columns=labels, fill_value=0).to_numpy()
    shares = counts / counts.sum(axis=1, keepdims=True).clip(min=1)
    ax = axes(ax, 5.0, 4.6)
    ax.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    if len(labels) <= MOST_COUNTED_CLASSES:
        for (row, column), count in np.ndenumerate(counts):
            colour = "white" if shares[row, column] > 0.55 else "black"
            ax.text(column, row, f"{count:,}", ha="center", va="center", color=colour)
    shown = [literal(label[:24]) for label in labels]
    ax.set_xticks(range(len(labels)), shown, rotation=90 * (sum(map(len, shown)) > 40))
    ax.set_yticks(range(len(labels)), shown)
    ax.set(xlabel=f"predicted {literal(name)}", ylabel=f"actual {literal(name)}")
    return ax


def _paired(actual: ArrayLike, predicted: ArrayLike, kind: DTypeLike) -> tuple[NDArray[Any], ...]:
    first, second = np.asarray(actual).astype(kind), np.asarray(predicted).astype(kind)
    if first.ndim != 1 or first.shape != second.shape or len(first) == 0:
        raise ValueError(
            f"expected two columns of one length, not {first.shape} and {second.shape}"
        )
    return first, second


def _keep_in_view(ax: Axes, actual: NDArray[Any], predicted: NDArray[Any]) -> None:
    """Counts wild predictions in a corner, as showing them would flatten all the rest."""
    low, high = np.nanmin(actual), np.nanmax(actual)
    reach = high - low or max(abs(high), 1)
    wild = np.sum(~((low - reach <= predicted) & (predicted <= high + reach)))
    if wild:
        ax.set_ylim(low - reach, high + reach)
        note = f"{wild:,} off the scale or not finite"
        ax.text(0.02, 0.02, note, transform=ax.transAxes, color=COLOURS[1])
