"""Differential equations' simulations beside measured trajectories."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from gpmark._trees import evaluate
from gpmark.io._data import Floats, Table
from gpmark.io._models._equations import Comparison, Layout
from gpmark.plots._axes import BESIDE, COLOURS, axes, literal
from gpmark.plots._scales import dots, keep_in_view

MOST_DOTS = 5000


def _compared(model: Any, t: Any, states: Table, inputs: Table) -> list[Comparison]:
    if not hasattr(type(model), "state_names_"):
        raise TypeError(f"expected an ODEIdentifier, not {type(model).__name__}")
    runs = model._trajectories(t, states, inputs)
    return [one.compared_with(model._equations) for one in runs]


def paths(
    model: Any, t: Any, states: Table, inputs: Table = None, *, ax: Axes | None = None
) -> Axes:
    """Each measured state over time as dots, and an `ODEIdentifier`'s simulation as a line."""
    runs = _compared(model, t, states, inputs)
    return draw_paths(model._equations.layout, runs, axes(ax))


def phase_portrait(
    model: Any,
    t: Any,
    states: Table,
    inputs: Table = None,
    *,
    pair: tuple[str, str] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """One state against another, measured and simulated, over the flow if those are all.

    `pair` names them, and may name a velocity. A lone state of order 1 is drawn against its rate.
    """
    runs = _compared(model, t, states, inputs)
    return draw_portrait(model._equations, runs, axes(ax, 5.0, 4.6), pair)


def draw_paths(layout: Layout, runs: Sequence[Comparison], ax: Axes) -> Axes:
    step = sum(len(t) for t, *_ in runs) // MOST_DOTS + 1
    for at, name in enumerate(layout.states):
        colour = COLOURS[at % len(COLOURS)]
        for index, (t, measured, simulated) in enumerate(runs):
            dots(ax, t[::step], measured[::step, at], colour)
            [line] = ax.plot(t, simulated[:, at], color=colour, linewidth=1)
            line.set_label(f" {literal(name, 24)}" if index == 0 else "_")
    ax.set(xlabel="time", ylabel="measured (dots) and simulated")
    ax.legend(frameon=False, **BESIDE)
    measured, simulated = (np.vstack([run[at] for run in runs]) for at in (1, 2))
    keep_in_view(ax, measured, simulated[:, : len(layout.states)])
    return ax


def draw_portrait(
    equations: Any, runs: Sequence[Comparison], ax: Axes, pair: tuple[str, str] | None = None
) -> Axes:
    layout = equations.layout
    names, count = equations.variables[: len(layout.scales)], len(layout.states)
    shown = names + equations.sides * (len(names) == 1)
    pair = pair or (shown[0], shown[count if layout.order == 2 else 1])
    if len(pair) != 2 or not set(pair) <= set(shown):
        raise ValueError(f"pair must name two of {shown}, not {pair!r}")
    across, up = map(shown.index, pair)
    for index, (t, measured, simulated) in enumerate(runs):
        lines = np.column_stack([simulated, _slopes(t, simulated)])
        if max(across, up) < count:
            step = len(t) // MOST_DOTS + 1
            dots(ax, measured[::step, across], measured[::step, up], COLOURS[-1])
        label = "simulated" if index == 0 else "_"
        ax.plot(lines[:, across], lines[:, up], color=COLOURS[1], linewidth=1, label=label)
    if max(across, up) < count:
        keep_in_view(ax, *(np.concatenate([run[at][:, up] for run in runs]) for at in (1, 2)))
    if len(names) == 2 and not layout.inputs and (across, up) == (0, 1):
        _draw_flow(equations, ax)
    ax.set(xlabel=literal(pair[0], 40), ylabel=literal(pair[1], 40))
    ax.legend(frameon=False, loc="lower right", bbox_to_anchor=(1, 1), borderaxespad=0)
    return ax


def _slopes(t: Floats, states: Floats) -> Floats:
    return np.gradient(states, t, axis=0) if len(t) > 1 else np.full_like(states, np.nan)


def _draw_flow(equations: Any, ax: Axes) -> None:
    ends = ax.get_xlim(), ax.get_ylim()
    x, y = np.meshgrid(*(np.linspace(*own, 40) for own in ends))
    grid = dict(zip(equations.variables, (x.ravel(), y.ravel()), strict=True))
    rates = evaluate(equations.choice.trees, grid).reshape(-1, *x.shape)
    with np.errstate(all="ignore"):
        u, v = np.ma.masked_invalid([y, *rates][-2:])
        ax.streamplot(
            x, y, u, v, color="#bbbbbb", linewidth=0.5, density=0.7, arrowsize=0.6, zorder=1
        )
    ax.set(xlim=ends[0], ylim=ends[1])
