"""A fitted model's front, and its predictions beside the truth."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike, DTypeLike, NDArray

from gpmark.io._data import Table
from gpmark.plots._axes import COLOURS, axes, literal, stacked
from gpmark.plots._rows import HeldOut, Rows, task_of
from gpmark.plots._scales import LEAST_LOG_RATIO, calls_for_log, dots, keep_in_view, set_log

MOST_COUNTED_CLASSES = 15


def front(
    model: Any,
    X: Table = None,
    y: ArrayLike | None = None,
    *,
    sample_weight: ArrayLike | None = None,
    ax: Axes | None = None,
) -> Axes:
    """A fitted estimator's best loss at each size, with the chosen formula marked.

    `X` and `y` are rows that the fit has not seen. Each formula's loss on them is drawn too.
    """
    if not hasattr(model, "state_names_") or X is not None:
        task_of(model)
    if X is None and y is None:
        return draw_front(model, None, axes(ax))
    losses = HeldOut(model, Rows.of(model, X, y, sample_weight)).losses(model)
    return draw_front(model, losses, axes(ax))


def draw_front(model: Any, held_out: Mapping[int, float] | None, ax: Axes) -> Axes:
    """`held_out` has losses by the members' sizes."""
    sizes, losses = model.front_["size"].to_numpy(), model.front_["loss"].to_numpy()
    chosen, label = [model._front.chosen], None if held_out is None else "fitted rows"
    ax.step(sizes, losses, "o-", where="post", color=COLOURS[0], markersize=4, label=label)
    star: dict[str, Any] = {"color": COLOURS[1], "markersize": 15, "zorder": 3}
    ax.plot(sizes[chosen], losses[chosen], "*", label="chosen", **star)
    if 0 < LEAST_LOG_RATIO * losses.min() < losses.max():
        set_log(ax, ax.yaxis, losses)
    if held_out is not None:
        style: dict[str, Any] = {"color": COLOURS[2], "markersize": 4, "label": "held-out rows"}
        unseen = np.array(list(held_out.values()))
        ax.step(sizes, [held_out.get(size, np.nan) for size in sizes], "s--", where="post", **style)
        own = held_out[sizes[chosen[0]]]
        keep_in_view(ax, np.append(losses, [own] if np.isfinite(own) else []), unseen)
        ax.set_ylim(bottom=max(ax.get_ylim()[0], 0))
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    ax.set(xlabel="size (nodes)", ylabel="loss")
    ax.legend(frameon=False)
    return ax


def predictions(
    actual: ArrayLike, predicted: ArrayLike, *, name: str = "value", ax: Axes | None = None
) -> Axes:
    """Predicted against actual values. A perfect model lies on the diagonal."""
    x, y = _paired(actual, predicted, float)
    ax = axes(ax, 5.0, 4.6)
    dots(ax, x, y)
    ends = np.nanmin(x), np.nanmax(x)
    ax.plot(ends, ends, color=COLOURS[-1], linewidth=1)
    if calls_for_log(x) and np.mean(y > 0) > 0.99:
        set_log(ax, ax.xaxis, x)
        set_log(ax, ax.yaxis, x)
    ax.set(xlabel=f"actual {literal(name, 40)}", ylabel=f"predicted {literal(name, 40)}")
    keep_in_view(ax, x, y)
    return ax


def simulation(
    measured: ArrayLike,
    simulated: ArrayLike,
    *,
    name: str | Sequence[str] = "output",
    ax: Axes | None = None,
) -> Axes:
    """A system's measured output, and its model's, over time.

    Several outputs have a column and a `name` each, and are drawn one above another.
    """
    if np.ndim(measured) == 2:
        if np.shape(measured) != np.shape(simulated):
            raise ValueError(f"the shapes differ: {np.shape(measured)} and {np.shape(simulated)}")
        columns = np.stack([np.asarray(measured, float).T, np.asarray(simulated, float).T], axis=1)
        names = [f"{name} {at}" for at in range(len(columns))] if isinstance(name, str) else name
        ax = axes(ax)
        for panel, pair, own in zip(stacked(ax, len(columns)), columns, names, strict=True):
            simulation(*pair, name=own, ax=panel)
        return ax
    truth, model = _paired(measured, simulated, float)
    ax = axes(ax)
    ax.plot(truth, color=COLOURS[-1], linewidth=2, alpha=0.6, label="measured")
    ax.plot(model, color=COLOURS[1], linewidth=1, label="model")
    ax.set(xlabel="step", ylabel=literal(str(name)))
    ax.margins(y=0.15)
    ax.legend(frameon=False, ncols=2, loc="upper right")
    keep_in_view(ax, truth, model)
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
