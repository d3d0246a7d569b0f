"""The figures of a report. Each compares the algorithms on one problem."""

import textwrap
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, NullFormatter, PercentFormatter

from gpmark.experiments._statistics import mean_interval, summarise, values
from gpmark.io._data import Floats
from gpmark.plots._axes import COLOURS, DASHES, column_label

GRID_POINTS = 200
# More dots than this are drawn as pixels, which keeps the page small.
MOST_SHAPES = 500


class Figures:
    """`labels` are all the report's algorithms, so that each keeps its colour throughout."""

    def __init__(
        self, problem: str, trials: pd.DataFrame, history: pd.DataFrame, labels: list[str]
    ) -> None:
        self.problem, self._labels = problem, labels
        self.trials = trials[trials["problem"] == problem]
        self.history = history[history["problem"] == problem]

    def best_fitness(self, axes: Axes) -> None:
        counts = self.history["evaluations"]
        # From where every trial has begun, so that no mean is of only some of them.
        start = counts[self.history["generation"] == 0].max()
        grid = np.geomspace(max(1, start), max(1, counts.max()), GRID_POINTS)
        for label, history in self._each(self.history):
            self._band(axes, label, grid, best_so_far(history, grid))
        self._finish(axes, "evaluations", "mean best fitness", logarithmic=True)

    def success(self, axes: Axes) -> None:
        end = self.trials["evaluations"].max()
        for label, cell in self._each(self.trials):
            solved = np.sort(values(cell, "solved_evaluations"))
            x = [self.trials["solved_at"].min() * 0.7, *solved, end]
            shares = np.array([*range(len(solved) + 1), len(solved)]) / len(cell)
            axes.step(x, shares, where="post", **self._style(label))
        axes.set_ylim(-0.02, 1.02)
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        self._finish(axes, "budget (evaluations)", "trials solved", logarithmic=True)

    def evaluations(self, axes: Axes) -> None:
        rows: list[Any] = list(summarise(self.trials).itertuples())
        for place, row in enumerate(rows):
            mean = row.mean_evaluations
            axes.barh(place, mean, height=0.6, color=self._style(row.algorithm)["color"])
            reach = [[mean - row.mean_low], [row.mean_high - mean]]
            axes.errorbar(mean, place, xerr=reach, color="black", capsize=3, linewidth=1)
        names = [f"{_wrapped(row.algorithm, 20)}\n{row.solved}/{row.trials} solved" for row in rows]
        axes.set_yticks(range(len(rows)), names)
        axes.set(ylim=(len(rows) - 0.5, -0.5), xlim=(0, None), title=_wrapped(self.problem))
        axes.set_xlabel("mean evaluations of the solved trials")
        axes.xaxis.set_major_formatter(EngFormatter())
        axes.grid(False, axis="y")
        _make_room(axes, len(rows))

    def final_fitness(self, metric: str, axes: Axes) -> None:
        cells = list(self._each(self.trials))
        for place, (label, cell) in enumerate(cells):
            sample = values(cell, metric)
            sample = sample[np.isfinite(sample)]
            rows = place + np.linspace(-0.2, 0.2, len(sample) + 2)[1:-1]
            colour = self._style(label)["color"]
            axes.plot(
                sample,
                rows,
                "o",
                color=colour,
                alpha=0.5,
                markersize=4,
                rasterized=len(sample) > MOST_SHAPES,
            )
            axes.vlines(np.median(values(cell, metric)), place - 0.3, place + 0.3, color="black")
        axes.set_yticks(range(len(cells)), [_wrapped(label, 20) for label, _ in cells])
        axes.set(ylim=(len(cells) - 0.5, -0.5), title=_wrapped(self.problem))
        axes.set_xlabel(f"final {metric.replace('_', ' ')}")
        _make_room(axes, len(cells))

    def monitored(self, column: str, axes: Axes) -> None:
        for label, history in self._each(self.history):
            table = history.pivot(index="trial", columns="generation", values=column)
            # Late generations would show only the few trials that took longest.
            table = table.loc[:, table.count() >= len(table) / 2]
            self._band(axes, label, table.columns.to_numpy(float), table.to_numpy(float))
        self._finish(axes, "generation", _wrapped(column_label(column)))

    @staticmethod
    def _each(frame: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
        for label, part in frame.groupby("algorithm", sort=False, observed=True):
            yield str(label), part

    def _style(self, label: str) -> dict[str, Any]:
        turn, colour = divmod(self._labels.index(label), len(COLOURS))
        return {"color": COLOURS[colour], "linestyle": DASHES[turn % len(DASHES)]}

    def _band(self, axes: Axes, label: str, x: Floats, by_trial: Floats) -> None:
        mean, _, low, high = mean_interval(np.where(np.isfinite(by_trial), by_trial, np.nan))
        # No mean lies beyond the values seen, however wide the interval of a few trials is.
        seen = by_trial[np.isfinite(by_trial)]
        low, high = (
            edge.clip(seen.min(), seen.max()) if seen.size else edge for edge in (low, high)
        )
        style = self._style(label)
        is_lone = len(np.unique(x[np.isfinite(mean)])) == 1
        axes.plot(x, mean, marker="o" if is_lone else "", **style)
        axes.fill_between(x, low, high, color=style["color"], alpha=0.18, linewidth=0)

    def _finish(self, axes: Axes, x: str, y: str, *, logarithmic: bool = False) -> None:
        axes.set(xlabel=x, ylabel=y, title=_wrapped(self.problem))
        if logarithmic:
            low, high = axes.dataLim.intervalx
            axes.set_xscale("log" if high > 30 * low > 0 else "linear")
            axes.xaxis.set_major_formatter(EngFormatter())
            axes.xaxis.set_minor_formatter(NullFormatter())
        labels = list(self.trials["algorithm"].unique())
        # Given in full, as a label that starts with an underscore would otherwise be dropped.
        lines = [Line2D([], [], **self._style(label)) for label in labels]
        axes.legend(lines, [_wrapped(label, 30) for label in labels], fontsize="small")


def best_so_far(history: pd.DataFrame, grid: Floats) -> Floats:
    """For each trial, its best fitness within each budget of `grid`. NaN before its first row."""
    best, spent = (history[name].to_numpy(float) for name in ("best_fitness", "evaluations"))
    curves = []
    for rows in map(np.asarray, history.groupby("trial").indices.values()):
        known = spent[rows].searchsorted(grid, side="right")
        curves.append(np.where(known > 0, best[rows[known - 1]], np.nan))
    return np.array(curves)


def _wrapped(label: str, width: int = 50) -> str:
    return textwrap.fill(label, width, max_lines=3, placeholder="…")


def _make_room(axes: Axes, rows: int) -> None:
    figure: Any = axes.figure
    figure.set_figheight(max(figure.get_figheight(), 0.4 * rows + 1))
