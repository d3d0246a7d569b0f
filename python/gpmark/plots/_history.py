"""Columns of a run's history, by generation."""

import itertools
import re
from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from gpmark.plots._axes import (
    BESIDE,
    COLOURS,
    DASHES,
    MARKER_COLUMN,
    axes,
    column_label,
    literal,
    sized_figure,
)
from gpmark.plots._runs import Runs, mean_histories
from gpmark.run._result import OWN_COLUMNS

MOST_KEYS_INSIDE = 5


def fitness(runs: Runs, *, ax: Axes | None = None) -> Axes:
    """The best and the mean fitness, by generation.

    Args:
        runs: A result or its history; a list of them, to average; a mapping from labels to either,
            to compare; or an experiment's results. A mean is of the runs still going, while at
            least half are; but a run that has ended keeps its best fitness.
        ax: Where to draw. By default a new figure.
    """
    labels = {"best_fitness": "best", "mean_fitness": "mean"}
    return _lines(mean_histories(runs), labels, "fitness", ax)


def size(runs: Runs, *, ax: Axes | None = None) -> Axes:
    """The mean number of nodes, by generation. `runs` is as in `fitness`."""
    return _lines(mean_histories(runs), {"mean_size": "mean size"}, "mean size (nodes)", ax)


def diversity(
    runs: Runs, *, columns: str | Sequence[str] | None = None, ax: Axes | None = None
) -> Axes:
    """These `columns` of the history; by default, all that monitors added."""
    histories = mean_histories(runs)
    names = [columns] if isinstance(columns, str) else list(columns or _monitored(histories))
    if not names:
        raise ValueError("the run had no monitors; give evolve some, such as monitors='similarity'")
    labels = {name: column_label(name) for name in names}
    is_one_measure = all(name.startswith(names[0]) for name in names)
    return _lines(histories, labels, labels[names[0]] if is_one_measure else "diversity", ax)


def marker_density(runs: Runs, *, ax: Axes | None = None) -> Axes:
    """The highest marker density at each level, as in Burks and Punch's Figures 3 and 4."""
    histories = mean_histories(runs)
    found = filter(None, map(MARKER_COLUMN.fullmatch, _monitored(histories)))
    labels = {match[0]: f"levels {match[2]}:{match[3]}" for match in found}
    if not labels:
        raise ValueError("the run has no marker densities; give evolve monitors='marker-density'")
    ax = _lines(histories, labels, "highest marker density", ax, _shades("viridis", len(labels)))
    ax.set_ylim(0, 1.02)
    return ax


def overview(runs: Runs, *, figure: Figure | None = None) -> Figure:
    """A panel each for fitness, size and every monitor. It takes and returns a whole figure."""
    histories = mean_histories(runs)
    monitored = _monitored(histories)
    panels: dict[str, list[str]] = {}
    for name in itertools.filterfalse(MARKER_COLUMN.fullmatch, monitored):
        panels.setdefault(re.sub("_(min|max|baseline)$", "", name), []).append(name)
    has_markers = any(map(MARKER_COLUMN.fullmatch, monitored))
    count = 2 + len(panels) + has_markers
    across = 2 if count in (2, 4) else 3
    down = -(-count // across)
    figure = sized_figure(figure, 4.4 * across, 3.2 * down)
    places = (figure.add_subplot(down, across, place) for place in itertools.count(1))
    fitness(histories, ax=next(places))
    size(histories, ax=next(places))
    if has_markers:
        marker_density(histories, ax=next(places))
    for columns in panels.values():
        diversity(histories, columns=columns, ax=next(places))
    return figure


def _monitored(histories: Mapping[str, pd.DataFrame]) -> list[str]:
    names = dict.fromkeys(str(name) for history in histories.values() for name in history)
    return [name for name in names if name not in OWN_COLUMNS]


def _lines(
    histories: Mapping[str, pd.DataFrame],
    labels: Mapping[str, str],
    quantity: str,
    ax: Axes | None,
    colours: Sequence[Any] = (),
) -> Axes:
    """Colour tells the runs apart and dashes the columns. For one run, colour does the columns."""
    for column in labels:
        if not any(column in history for history in histories.values()):
            known = ", ".join(_monitored(histories)) or "none"
            raise ValueError(f"the history has no column {column!r}; its monitors' are: {known}")
    ax = axes(ax)
    earlier, is_comparison = len(ax.lines), len(histories) > 1
    if is_comparison or not colours:
        count = earlier + len(histories if is_comparison else labels)
        colours = COLOURS if count <= len(COLOURS) else _shades("turbo", count)
    for run, (label, history) in enumerate(histories.items()):
        for index, (column, name) in enumerate(labels.items()):
            if column not in history:
                continue
            measured = history[np.isfinite(history[column])]
            ax.plot(
                measured["generation"],
                measured[column],
                color=colours[(earlier + (run if is_comparison else index)) % len(colours)],
                linestyle=DASHES[index % len(DASHES) if is_comparison else 0],
                marker="o" if len(measured) == 1 else "",
                label=literal(f"{label}: {name}" if label and len(labels) > 1 else label or name),
            )
    ax.set(xlabel="generation", ylabel=literal(quantity))
    ax.xaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(alpha=0.25)
    ax.margins(x=0)
    keys: Sequence[Artist] = ax.get_legend_handles_labels()[0]
    if is_comparison and len(labels) > 1 and not earlier:
        # A key for each colour and each kind of dash is far fewer than one for each line.
        dashed = zip(labels.values(), itertools.cycle(DASHES))
        keys = [
            *(Line2D([], [], c=colours[i], label=literal(run)) for i, run in enumerate(histories)),
            *(Line2D([], [], c="black", ls=dash, label=literal(name)) for name, dash in dashed),
        ]
    if len(keys) > 1:
        place = BESIDE if len(keys) > MOST_KEYS_INSIDE else {}
        ax.legend(handles=keys, frameon=False, fontsize="small", **place)
    return ax


def _shades(colour_map: str, count: int) -> list[Any]:
    return list(matplotlib.colormaps[colour_map](np.linspace(0, 0.85, count)))
