"""How a system's model answers a step in one input."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from gpmark.io._data import Floats
from gpmark.plots._axes import COLOURS, literal, stacked
from gpmark.plots._rows import Rows
from gpmark.plots._scales import keep_in_view

MOST_STEPS = 2000
SETTLED = 0.005
"""The share of a response's range that may still be to come where the picture ends."""


def step_response(model: Any, rows: Rows, column: str, ax: Axes) -> Axes:
    """The model settles with every input at its median, and then `column` steps down or up."""
    rest, known, names = rows.X.median(), model.max_lag_, model.target_names_
    length = known + min(len(rows.y), MOST_STEPS)
    u = rest.to_frame().T.iloc[[0] * (2 * length)].reset_index(drop=True)
    values = np.unique(np.quantile(rows.X[column], [0.05, 0.95]))
    start, runs = np.array([np.median(rows.y, axis=0)] * max(known, 1)), []
    for value in values:
        u.loc[length:, column] = value
        runs.append(model.simulate(u, start).reshape(len(u), -1))
    measured = rows.y.reshape(len(rows.y), -1)
    for at, panel in enumerate(stacked(ax, len(names))):
        _draw(panel, values, np.array(runs)[..., at], measured[:, at])
        panel.set(xlabel="steps after the change", ylabel=literal(names[at], 40))
        panel.legend(title=f"{literal(column, 24)} from {rest[column]:.4g}", frameon=False)
    return ax


def _draw(ax: Axes, values: Floats, responses: Floats, measured: Floats) -> None:
    """The input steps to each of `values` half way through its response."""
    length = responses.shape[1] // 2
    after = responses[:, length - 1 :]
    with np.errstate(all="ignore"):
        is_moving = np.abs(after - after[:, -1:]) > SETTLED * np.ptp(after, axis=1, keepdims=True)
    last = np.flatnonzero(is_moving.any(axis=0) | ~np.isfinite(after).all(axis=0)).max(initial=0)
    end = min(max(int(1.2 * last), 10), length)
    steps = np.arange(-max(end // 10, 1), end)
    shown = responses[:, length + steps]
    for value, response, colour in zip(values, shown, COLOURS, strict=False):
        ax.plot(steps, response, color=colour, label=f"to {value:.4g}")
    ax.axvline(0, color=COLOURS[-1], linewidth=0.8, linestyle=":")
    ax.spines[["top", "right"]].set_visible(False)
    keep_in_view(ax, measured, shown)
