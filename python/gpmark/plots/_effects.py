"""What a fitted model makes of each input, over the data."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike, NDArray

from gpmark.io._data import Floats, Table
from gpmark.plots._axes import COLOURS, axes, literal, sized_figure
from gpmark.plots._inputs import Cells, Levels, Quantity, axis_of, is_quantity, typical
from gpmark.plots._residuals import binned, shown_classes
from gpmark.plots._rows import (
    MOST_POINTS,
    MOST_SCORED,
    Rows,
    input_columns,
    task_of,
    used_columns,
    with_band,
)
from gpmark.plots._scales import calls_for_log, dots, frame_bulk, set_log
from gpmark.plots._systems import step_response

MOST_PANELS = 12
MOST_CURVES = 5
LEAST_DISTANCE = 0.5
"""Between the curves of levels, on average, in widths of the band."""
AVERAGED_ROWS = 200


def effect(
    model: Any, X: Table, y: ArrayLike, column: str, *, level: float = 0.9, ax: Axes | None = None
) -> Axes:
    """A fitted model's curve against one input, over the rows of `X` and `y`.

    For a regressor, the other inputs are held at a typical row, and the band is the prediction
    interval of this `level`. Each dot is a partial residual: its row moved to that typical row, and
    as far out in the band as it was. A category of a few, distinct levels gets a curve for each.

    For a classifier, a curve is a class's mean probability with the input set to each value, and
    the dots add the mean residuals of bins of rows. For a system, it is the response to a step.
    """
    rows = Rows.of(model, X, y)
    return draw_effect(model, rows, _known(model, [column])[0], level, axes(ax))


def effects(
    model: Any,
    X: Table,
    y: ArrayLike,
    *,
    columns: str | Sequence[str] | None = None,
    level: float = 0.9,
    figure: Figure | None = None,
) -> Figure:
    """A panel of `effect` for each of `columns`. It takes and returns a whole figure.

    By default they are the inputs that the formula reads, or the first 12 if it reads none.
    """
    rows = Rows.of(model, X, y)
    given = [columns] if isinstance(columns, str) else list(columns or ())
    names = _known(model, given) or used_columns(model) or input_columns(model)[:MOST_PANELS]
    if not names:
        raise ValueError("the model has no inputs")
    across = 2 if len(names) == 4 else min(len(names), 3)
    down = -(-len(names) // across)
    figure = sized_figure(figure, max(4.2 * across, 6), 3.4 * down + 0.6 * (len(names) == 1))
    for place, name in enumerate(names, 1):
        draw_effect(model, rows, name, level, figure.add_subplot(down, across, place))
    return figure


def _known(model: Any, names: list[str]) -> list[str]:
    inputs = input_columns(model)
    for name in names:
        if name not in inputs:
            raise ValueError(f"the model has no input {name!r}; it has {inputs[:20]}")
    return names


def draw_effect(model: Any, rows: Rows, column: str, level: float, ax: Axes) -> Axes:
    task = task_of(model)
    if task == "system":
        return step_response(model, rows, column, ax)
    is_regression = task == "regression"
    rows = rows.sample(MOST_POINTS if is_regression else MOST_SCORED // 5)
    cells = rows.X[column]
    axis = axis_of(cells)
    panels = [(ax, axis, np.flatnonzero(np.isfinite(axis.places)))]
    axis.label(ax, column)
    if not axis.is_discrete and len(gaps := np.flatnonzero(cells.isna())):
        beside = ax.inset_axes((1.05, 0, 0.12, 1), sharey=ax)
        gap = Levels(cells.iloc[[gaps[0]] * len(cells)])
        gap.label(beside, "")
        beside.tick_params(axis="y", which="both", left=False, labelleft=False)
        beside.spines[["left", "top", "right"]].set_visible(False)
        panels.append((beside, gap, gaps))
    ax.spines[["top", "right"]].set_visible(False)
    if is_regression:
        _values(model, rows, column, level, panels)
    else:
        _probabilities(model, rows, column, panels)
    return ax


Panel = tuple[Axes, Quantity | Levels, NDArray[np.intp]]
"""With the rows that it shows. Those with a gap have a narrow panel of their own."""


def _values(model: Any, rows: Rows, column: str, level: float, panels: list[Panel]) -> None:
    ax, X, used = panels[0][0], rows.X, used_columns(model)
    # Any cell will do for an input that the formula does not read.
    usual = _with(X.iloc[:1], {name: typical(X[name]) for name in used})
    split = _splitting(model, X, usual, level)
    split = None if panels[0][1].is_discrete and split != column else split
    groups = Levels(X[split] if split else pd.Series(np.zeros(len(X))))
    moved = _with(usual.iloc[[0] * len(X)], {name: X[name] for name in (column, split) if name})
    drawn, grids = list(itertools.product(range(len(groups.grid)), panels)), []
    for group, (_, axis, _) in drawn:
        fixed = {split: groups.grid_cells.iloc[[group] * len(axis.grid)]} if split else {}
        grids.append(_with(usual.iloc[[0] * len(axis.grid)], fixed | {column: axis.grid_cells}))
    here, there, *curves = _bands(model, [X, moved, *grids], level)
    points = _partial_residuals(rows.y, here, there)
    for (group, (panel, axis, shown)), band in zip(drawn, curves, strict=True):
        own = shown[groups.places[shown] == group]
        dots(panel, _spread(axis)[own], points[own], COLOURS[group], len(X))
        band = np.where(axis.grid == group, band, np.nan) if split == column else band
        _curve(panel, axis, band, COLOURS[group if split else 1])
    if calls_for_log(rows.y) and np.mean(points > 0) > 0.99 and _spans_widely(points):
        set_log(ax, ax.yaxis, points)
    frame_bulk(ax, points[np.concatenate([shown for *_, shown in panels])], np.hstack(curves))
    is_adjusted = bool(set(used) - {column, split})
    ax.set_ylabel(literal(model.target_name_, 30) + ", adjusted" * is_adjusted)
    if split and split != column:
        _legend(ax, split, groups.names)


def _bands(model: Any, frames: list[pd.DataFrame], level: float) -> list[Floats]:
    """In one call, as checking the columns of a wide table costs more than predicting."""
    band = with_band(model, pd.concat(frames, ignore_index=True), level)
    return np.hsplit(band, list(itertools.accumulate(map(len, frames[:-1]))))


def _partial_residuals(y: Floats, here: Floats, there: Floats) -> Floats:
    """Where the noise grows with the value, a residual shrinks or grows with its row's band."""
    with np.errstate(all="ignore"):
        ratio = (there[2] - there[1]) / (here[2] - here[1])
    return np.asarray(there[0] + (y - here[0]) * np.where(np.isfinite(ratio), ratio, 1))


def _probabilities(model: Any, rows: Rows, column: str, panels: list[Panel]) -> None:
    ax, classes = panels[0][0], shown_classes(model, rows)
    residuals = (rows.y[:, None] == classes) - model.predict_proba(rows.X)[:, classes]
    others = rows.sample(AVERAGED_ROWS).X
    for panel, axis, shown in panels:
        count = len(axis.grid)
        cells = axis.grid_cells.repeat(len(others))
        grid = _with(others.iloc[np.tile(np.arange(len(others)), count)], {column: cells})
        means = model.predict_proba(grid)[:, classes].reshape(count, len(others), -1).mean(axis=1)
        places = axis.places[shown]
        for index, (colour, curve) in enumerate(zip(COLOURS, means.T, strict=False)):
            _curve(panel, axis, np.stack([curve] * 3), colour if len(classes) > 1 else COLOURS[1])
            points = np.interp(places, axis.grid, curve) + residuals[shown, index]
            x, share, error = binned(places, points, residuals[shown, index])
            style: dict[str, Any] = {"color": colour, "markersize": 4, "linewidth": 1}
            panel.errorbar(x, share.clip(0, 1), 2 * error, fmt="o", **style)
    names = [literal(model.classes_[code], 24) for code in classes]
    ax.set(ylim=(-0.03, 1.03), ylabel="probability" + f" of {names[0]}" * (len(names) == 1))
    if len(names) > 1:
        _legend(ax, model.target_name_, names)


def _curve(ax: Axes, axis: Quantity | Levels, band: Floats, colour: str) -> None:
    middle, low, high = band
    shade: dict[str, Any] = {"color": colour, "alpha": 0.17, "linewidth": 0}
    if axis.is_discrete:
        ax.bar(axis.grid, high - low, 0.8, low, **shade)
        ax.hlines(middle, axis.grid - 0.4, axis.grid + 0.4, color=colour, linewidth=1.8)
    else:
        ax.fill_between(axis.grid, low, high, **shade)
        ax.plot(axis.grid, middle, color=colour, linewidth=1.8)


def _with(frame: pd.DataFrame, columns: dict[str, Cells]) -> pd.DataFrame:
    """By position, and with the new columns' own types."""
    frame = frame.reset_index(drop=True)
    for name, cells in columns.items():
        frame[name] = cells.reset_index(drop=True)
    return frame


def _spread(axis: Quantity | Levels) -> Floats:
    """Each row's place. The rows of a level are spread out, so that they hide each other less."""
    jitter = np.random.default_rng(0).uniform(-0.28, 0.28, len(axis.places))
    return axis.places + jitter * axis.is_discrete


def _splitting(model: Any, X: pd.DataFrame, usual: pd.DataFrame, level: float) -> str | None:
    """The category of a few levels whose curves lie furthest apart, if they can be told apart."""
    grids, distances = {}, {}
    for name in used_columns(model):
        if not is_quantity(X[name]) and 1 < X[name].nunique(dropna=False) <= MOST_CURVES:
            cells = Levels(X[name]).grid_cells
            grids[name] = _with(usual.iloc[[0] * len(cells)], {name: cells})
    bands = _bands(model, list(grids.values()), level) if grids else []
    for name, (middle, low, high) in zip(grids, bands, strict=True):
        with np.errstate(all="ignore"):
            distances[name] = np.ptp(middle) / (len(middle) - 1) / np.mean(high - low)
    clear = [name for name, distance in distances.items() if distance > LEAST_DISTANCE]
    return max(clear, key=distances.__getitem__, default=None)


def _spans_widely(points: Floats) -> bool:
    return bool(points.max() > 8 * points[points > 0].min())


def _legend(ax: Axes, title: str, names: list[str]) -> None:
    """Above the plot, where it covers no dots."""
    keys = [Line2D([], [], color=colour, linewidth=1.8) for colour in COLOURS[: len(names)]]
    labels = [f"{literal(title, 20)}:", *names]
    across = max(2, min(len(labels), 52 // (max(map(len, labels)) + 3)))
    place: dict[str, Any] = {"loc": "lower left", "bbox_to_anchor": (0, 1), "ncols": across}
    place |= {"handlelength": 1, "handletextpad": 0.4, "columnspacing": 1, "borderaxespad": 0}
    blank = Line2D([], [], visible=False)
    ax.legend([blank, *keys], labels, fontsize="small", frameon=False, **place)
