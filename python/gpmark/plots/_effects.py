"""What a fitted model makes of each input, over the data."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike, NDArray

from gpmark.io._data import Floats, Table
from gpmark.plots._axes import COLOURS, axes, literal
from gpmark.plots._inputs import Cells, Levels, Quantity, axis_of, is_quantity, typical
from gpmark.plots._residuals import binned, shown_classes
from gpmark.plots._rows import MOST_POINTS, MOST_SCORED, Rows, task_of, used_columns, with_band
from gpmark.plots._scales import calls_for_log, dots, frame_bulk, set_log
from gpmark.plots._systems import step_response

MOST_PANELS = 12
MOST_CURVES = 5
AVERAGED_ROWS = 200


def effect(
    model: Any, X: Table, y: ArrayLike, column: str, *, level: float = 0.9, ax: Axes | None = None
) -> Axes:
    """A fitted model's curve against one input, over the rows of `X` and `y`.

    For a regressor, the other inputs are held at a typical row, and the band is the prediction
    interval of this `level`. Each dot is a partial residual: its row moved to that typical row, and
    as far out in the band as it was. A category of a few levels gets a curve for each.

    For a classifier, a curve is a class's mean probability with the input set to each value, and
    the dots add the mean residuals of bins of rows. For a system, it is the response to a step.
    """
    rows = Rows.of(model, X, y)
    return draw_effect(model, rows, _known(rows, [column])[0], level, axes(ax))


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
    names = _known(rows, given) or used_columns(model) or list(rows.X.columns[:MOST_PANELS])
    if not names:
        raise ValueError("the model has no inputs")
    across = 2 if len(names) == 4 else min(len(names), 3)
    down = -(-len(names) // across)
    if figure is None:
        from matplotlib import pyplot

        figure = pyplot.figure()
    figure.set_size_inches(max(4.2 * across, 6), 3.4 * down + 0.6 * (len(names) == 1))
    figure.set_layout_engine("constrained")
    for place, name in enumerate(names, 1):
        draw_effect(model, rows, name, level, figure.add_subplot(down, across, place))
    return figure


def _known(rows: Rows, names: list[str]) -> list[str]:
    for name in names:
        if name not in rows.X:
            raise ValueError(f"the model has no input {name!r}; it has {list(rows.X)[:20]}")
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
    split = next((name for name in used if _has_few_levels(X[name])), None)
    split = None if split == column or panels[0][1].is_discrete else split
    groups = Levels(X[split] if split else pd.Series(np.zeros(len(X))))
    # Any cell will do for an input that the formula does not read.
    usual = _with(X.iloc[:1], {name: typical(X[name]) for name in used})
    moved = _with(usual.iloc[[0] * len(X)], {name: X[name] for name in (column, split) if name})
    points = _partial_residuals(model, rows, moved, level)
    curves = []
    for group in range(len(groups.grid)):
        fixed = {split: groups.grid_cells.iloc[[group]]} if split else {}
        colour, row = COLOURS[group], _with(usual, fixed)
        for panel, axis, shown in panels:
            grid = _with(row.iloc[[0] * len(axis.grid)], {column: axis.grid_cells})
            curves.append(with_band(model, grid, level))
            own = shown[groups.places[shown] == group]
            dots(panel, _spread(axis)[own], points[own], colour, len(X))
            _curve(panel, axis, curves[-1], colour if split else COLOURS[1])
    if calls_for_log(rows.y) and np.mean(points > 0) > 0.99 and _spans_widely(points):
        set_log(ax, ax.yaxis, points)
    frame_bulk(ax, points[np.concatenate([shown for *_, shown in panels])], np.hstack(curves))
    is_adjusted = bool(set(used) - {column, split})
    ax.set_ylabel(literal(model.target_name_, 30) + ", adjusted" * is_adjusted)
    if split:
        _legend(ax, split, groups.names)


def _partial_residuals(model: Any, rows: Rows, moved: pd.DataFrame, level: float) -> Floats:
    """Where the noise grows with the value, a residual shrinks or grows with its row's band."""
    (here, low, high), (there, *ends) = (with_band(model, X, level) for X in (rows.X, moved))
    with np.errstate(all="ignore"):
        ratio = (ends[1] - ends[0]) / (high - low)
    return np.asarray(there + (rows.y - here) * np.where(np.isfinite(ratio), ratio, 1))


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


def _has_few_levels(cells: Cells) -> bool:
    return not is_quantity(cells) and 1 < cells.nunique(dropna=False) <= MOST_CURVES


def _spans_widely(points: Floats) -> bool:
    return bool(points.max() > 8 * points[points > 0].min())


def _legend(ax: Axes, title: str, names: list[str]) -> None:
    keys = [Line2D([], [], color=colour, linewidth=1.8) for colour in COLOURS[: len(names)]]
    style: dict[str, Any] = {"fontsize": "small", "title_fontsize": "small", "frameon": False}
    ax.legend(keys, names, title=literal(title, 24), loc="best", **style)
