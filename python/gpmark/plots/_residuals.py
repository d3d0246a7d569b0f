"""What a fitted model leaves unexplained."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from numpy.typing import ArrayLike, NDArray

from gpmark.io._data import Floats, Table
from gpmark.plots._axes import COLOURS, axes, literal, stacked
from gpmark.plots._rows import MOST_POINTS, MOST_SCORED, Rows, task_of, with_band
from gpmark.plots._scales import calls_for_log, dots, frame_bulk, set_log

MOST_BINS = 20


def residuals(
    model: Any, X: Table, y: ArrayLike, *, level: float = 0.9, ax: Axes | None = None
) -> Axes:
    """A fitted model's errors on these rows. A pattern in them is something that it has missed.

    For a regressor they are drawn against the predictions, with the prediction interval of this
    `level`. For a system they are the errors one step ahead, over time. For a classifier, bins of
    rows show how often a class occurs against its predicted probability.
    """
    return draw_residuals(model, Rows.of(model, X, y), level, axes(ax))


def draw_residuals(model: Any, rows: Rows, level: float, ax: Axes) -> Axes:
    ax.spines[["top", "right"]].set_visible(False)
    task, name = task_of(model), literal(model.target_name_, 40)
    if task == "classification":
        return _calibration(model, rows.sample(MOST_SCORED), ax)
    if task == "system":
        return _over_time(model, rows, ax)
    rows = rows.sample(MOST_POINTS)
    x, *ends = with_band(model, rows.X, level)
    errors, band = rows.y - x, _band(ax, x, ends[0] - x, ends[1] - x)
    ax.set(xlabel=f"predicted {name}", ylabel="actual − predicted")
    if calls_for_log(x):
        set_log(ax, ax.xaxis, x)
    return _about_zero(ax, x, errors, band)


def _over_time(model: Any, rows: Rows, ax: Axes) -> Axes:
    names, known = model.target_names_, model.max_lag_
    errors = (rows.y - model.predict(rows.X, rows.y))[known:].reshape(-1, len(names))
    shown = np.arange(0, len(errors), -(-len(errors) // MOST_POINTS))
    for panel, name, own in zip(stacked(ax, len(names)), names, errors[shown].T, strict=True):
        label = f"error in {literal(name, 20)}" if len(names) > 1 else "error one step ahead"
        panel.set(xlabel="step", ylabel=label)
        _about_zero(panel, shown + known, own, np.zeros(1))
    return ax


def _about_zero(ax: Axes, x: Any, errors: Floats, band: Floats) -> Axes:
    dots(ax, x, errors)
    ax.axhline(0, color=COLOURS[1], linewidth=1.2)
    frame_bulk(ax, errors, band)
    return ax


def _band(ax: Axes, predicted: Floats, low: Floats, high: Floats) -> Floats:
    """Rows with one prediction differ in their intervals, so it joins the medians of bins."""
    frame = pd.DataFrame({"x": predicted, "low": low, "high": high}).sort_values("x")
    medians = frame.groupby(_bins(frame["x"].to_numpy())).median()
    x, *ends = pd.concat([frame.iloc[:1], medians, frame.iloc[-1:]]).to_numpy().T
    ax.fill_between(x, *ends, color=COLOURS[1], alpha=0.17, linewidth=0)
    return np.concatenate(ends)


def _calibration(model: Any, rows: Rows, ax: Axes) -> Axes:
    classes, probabilities = shown_classes(model, rows), model.predict_proba(rows.X)
    names = [literal(model.classes_[code], 24) for code in classes]
    keys = []
    for code, colour in zip(classes, COLOURS, strict=False):
        occurs, predicted = (rows.y == code).astype(np.float64), probabilities[:, code]
        # Most probabilities may be near 0 or 1, so bins of equal counts would leave the rest bare.
        bins = np.round(np.clip(np.sum(abs(predicted - 0.5) < 0.45) // 15, 3, 10) * predicted)
        x, share, error = binned(predicted, occurs, occurs - predicted, bins)
        keys.append(ax.errorbar(x, share, 2 * error, fmt="o", color=colour, ms=4, linewidth=1))
    ax.plot([0, 1], [0, 1], color=COLOURS[-1], linewidth=1, zorder=1)
    ax.set(xlim=(-0.03, 1.03), ylim=(-0.03, 1.03), ylabel="share of rows")
    ax.set_xlabel("predicted probability" + f" of {names[0]}" * (len(names) == 1))
    if len(names) > 1:
        ax.legend(keys, names, frameon=False, fontsize="small", loc="upper left")
    return ax


def shown_classes(model: Any, rows: Rows) -> NDArray[np.intp]:
    """The second of two classes, or as many of the commonest as there are colours."""
    if len(model.classes_) == 2:
        return np.array([1])
    counts = np.bincount(rows.y.astype(np.intp), minlength=len(model.classes_))
    return np.sort(np.argsort(-counts, kind="stable")[: len(COLOURS)])


def binned(x: Floats, y: Floats, errors: Floats, bins: Any = None) -> tuple[Floats, ...]:
    """For bins of rows, the means of `x` and `y`, and a standard error from the rows' `errors`."""
    frame = pd.DataFrame({"x": x, "y": y, "square": errors**2})
    groups = frame.groupby(_bins(x) if bins is None else bins)
    centres, means, squares = groups.mean().to_numpy().T
    return centres, means, np.sqrt(squares / groups.size().to_numpy())


def _bins(x: Floats) -> NDArray[Any]:
    """One for each value if there are few, or else bins of about equal counts."""
    if len(np.unique(x)) <= MOST_BINS:
        return x
    count = int(np.clip(len(x) // 30, 4, MOST_BINS))
    return np.searchsorted(np.quantile(x, np.arange(1, count) / count), x)
