"""The figures of a report. Each compares the algorithms on one problem."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, NullFormatter, PercentFormatter

from gpmark.experiments._cells import cells
from gpmark.experiments._inference import mean_interval
from gpmark.experiments._results import Results
from gpmark.experiments._statistics import summarise
from gpmark.io._data import Floats
from gpmark.plots._axes import BESIDE, COLOURS, DASHES, column_label, wrapped

GRID_POINTS = 200
LABEL_LETTERS = 36
# More dots than this are drawn as pixels, which keeps the page small.
MOST_SHAPES = 500


class Figures:
    def __init__(self, results: Results, problem: str, labels: Sequence[str] = ()) -> None:
        """Of the algorithms with these labels, or of all."""
        self.problem, self.budget = problem, results.config["budget.max_evaluations"] or np.inf
        # Those of all problems, so that each algorithm keeps its colour throughout.
        self._labels = list(labels or results.trials["algorithm"].unique())
        self.trials, self.history = (
            rows[(rows["problem"] == problem) & rows["algorithm"].isin(self._labels)]
            for rows in (results.trials, results.history)
        )
        self.cells = cells(self.trials)[problem]
        self._histories = list(self.history.groupby("algorithm", sort=False, observed=True))

    def best_fitness(self, axes: Axes) -> None:
        counts = self.history["evaluations"]
        # The curves start where every trial has a first row, so each mean is over all trials.
        start = max(1, counts[self.history["generation"] == 0].max())
        grid = np.geomspace(start, max(start, min(self.budget, counts.max())), GRID_POINTS)
        for label, history in self._histories:
            self._band(axes, str(label), grid, best_so_far(history, grid))
        self._finish(axes, "evaluations", "mean best fitness", logarithmic=True)

    def success(self, axes: Axes) -> None:
        end = min(self.budget, self.trials["evaluations"].max())
        for label, cell in self.cells.items():
            if not len(cell.values("evaluations")):
                continue
            solved = np.sort(cell.values("solved_evaluations"))
            x = [self.trials["solved_at"].min() * 0.7, *solved, end]
            shares = np.array([*range(len(solved) + 1), len(solved)]) / cell.trials
            axes.step(x, shares, where="post", label=label, **self._style(label))
        axes.set_ylim(-0.02, 1.02)
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        self._finish(axes, "budget (evaluations)", "trials solved", logarithmic=True)

    def evaluations(self, statistic: str, axes: Axes) -> None:
        """`statistic` is "expected" or "mean"."""
        summary = summarise(self.trials).set_index("algorithm")
        columns = [f"{statistic}_{part}" for part in ("evaluations", "low", "high")]
        middle, low, high = summary[columns].replace(np.inf, np.nan).to_numpy(float).T
        colours = [self._style(label)["color"] for label in summary.index]
        reach, places = [middle - low, high - middle], np.arange(len(summary))
        axes.barh(places, middle, 0.6, color=colours, xerr=reach, error_kw={"capsize": 3, "lw": 1})
        for place in places[np.isnan(middle)]:
            reason = " not recorded" if summary["solved"].iloc[place] else " never solved"
            axes.text(0, place, reason, va="center")
        axes.xaxis.set_major_formatter(EngFormatter())
        # The interval from one or two successes would dwarf every bar.
        axes.set_xlim(0, min(axes.get_xlim()[1], 3 * np.nanmax([1, *middle])))
        subject = "of the solved trials" if statistic == "mean" else "to a solution"
        self._label_rows(axes, f"{statistic} evaluations {subject}")

    def final_fitness(self, metric: str, axes: Axes) -> None:
        for place, (label, cell) in enumerate(self.cells.items()):
            if not len(sample := cell.values(metric)):
                axes.text(0, place, " not recorded", transform=axes.get_yaxis_transform())
            rows = place + np.linspace(-0.2, 0.2, len(sample) + 2)[1:-1]
            colour, is_crowded = self._style(label)["color"], len(sample) > MOST_SHAPES
            axes.plot(sample, rows, "o", color=colour, alpha=0.5, ms=4, rasterized=is_crowded)
            axes.vlines(cell.median(metric), place - 0.3, place + 0.3, color="black")
        self._label_rows(axes, f"final {column_label(metric)}")

    def monitored(self, column: str, axes: Axes) -> None:
        for label, history in self._histories:
            table = history.pivot(index="trial", columns="generation", values=column)
            # Late generations would show only the few trials that took longest.
            table = table.loc[:, table.count() >= len(table) / 2]
            self._band(axes, str(label), table.columns.to_numpy(float), table.to_numpy(float))
        self._finish(axes, "generation", wrapped(column_label(column)))

    def _style(self, label: str) -> dict[str, Any]:
        turn, colour = divmod(self._labels.index(label), len(COLOURS))
        return {"color": COLOURS[colour], "linestyle": DASHES[turn % len(DASHES)]}

    def _band(self, axes: Axes, label: str, x: Floats, by_trial: Floats) -> None:
        mean, _, low, high = mean_interval(np.where(np.isfinite(by_trial), by_trial, np.nan))
        # No mean lies beyond the values seen, however wide the interval of a few trials is.
        seen = by_trial[np.isfinite(by_trial)]
        if seen.size:
            low, high = np.clip([low, high], seen.min(), seen.max())
        style = self._style(label)
        is_lone = len(np.unique(x[np.isfinite(mean)])) == 1
        axes.plot(x, mean, marker="o" if is_lone else "", label=label, **style)
        axes.fill_between(x, low, high, color=style["color"], alpha=0.18, linewidth=0)

    def _label_rows(self, axes: Axes, x: str) -> None:
        names = [
            f"{wrapped(label, LABEL_LETTERS)}\n{cell.successes}/{cell.trials} solved"
            for label, cell in self.cells.items()
        ]
        axes.set_yticks(range(len(names)), names)
        axes.set(xlabel=x, ylim=(len(names) - 0.5, -0.5), title=wrapped(self.problem))
        axes.grid(False, axis="y")
        lines = [name.splitlines() for name in names]
        letters = max(len(line) for name in lines for line in name)
        _make_room(
            axes, 0.06 * max(0, letters - 20), len(names) * (0.1 + 0.15 * max(map(len, lines)))
        )

    def _finish(self, axes: Axes, x: str, y: str, *, logarithmic: bool = False) -> None:
        axes.set(xlabel=x, ylabel=y, title=wrapped(self.problem))
        if logarithmic:
            low, high = axes.dataLim.intervalx
            axes.set_xscale("log" if high > 30 * low > 0 else "linear")
            axes.xaxis.set_major_formatter(EngFormatter())
            axes.xaxis.set_minor_formatter(NullFormatter())
        # Given in full, as a label that starts with an underscore would otherwise be dropped.
        labels = [str(line.get_label()) for line in axes.lines]
        lines = [Line2D([], [], **self._style(label)) for label in labels]
        legend = axes.legend(
            lines, [wrapped(n, LABEL_LETTERS) for n in labels], fontsize="small", **BESIDE
        )
        box, dpi = legend.get_window_extent(), axes.figure.dpi
        _make_room(axes, box.width / dpi, box.height / dpi)


def best_so_far(history: pd.DataFrame, grid: Floats) -> Floats:
    """For each trial, its best fitness within each budget of `grid`. NaN before its first row."""
    best, spent = (history[name].to_numpy(float) for name in ("best_fitness", "evaluations"))
    curves = []
    for rows in map(np.asarray, history.groupby("trial").indices.values()):
        known = spent[rows].searchsorted(grid, side="right")
        curves.append(np.where(known > 0, best[rows[known - 1]], np.nan))
    return np.array(curves)


def _make_room(axes: Axes, added_width: float, height: float) -> None:
    figure: Any = axes.figure
    size = figure.get_size_inches()
    figure.set_size_inches(size[0] + added_width, max(size[1], height + 1))
