"""Pictures that compare an experiment's algorithms: over a grid, in pairs, and by mean rank."""

import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm, Normalize
from matplotlib.ticker import FuncFormatter, MaxNLocator

from gpmark._checks import one_of
from gpmark.experiments import _text
from gpmark.experiments._grid import GRID
from gpmark.io._data import Floats
from gpmark.plots._axes import COLOURS, axes, column_label, literal, wrapped

if TYPE_CHECKING:
    from gpmark.experiments import Results
    from gpmark.experiments._ranking import Ranking

Size = tuple[float, float]
"""The inches that a drawing needs."""

# What a heat map may show, and how its numbers are written.
VALUES: dict[str, Callable[[float], str]] = {
    "expected_evaluations": _text.count,
    "mean_evaluations": _text.count,
    "median_evaluations": _text.count,
    "success_rate": "{:.0%}".format,
    "median_fitness": _text.fitness,
    "median_test_fitness": _text.fitness,
    "median_size": _text.count,
    "mean_seconds": "{:.3g}".format,
}
MOST_NUMBERS = 150
MOST_TICKS = 40
MOST_RANKED = 20
LETTER_INCHES = 0.07
LINE_INCHES = 0.16


def grid(
    results: "Results",
    *,
    problem: str | None = None,
    value: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """A heat map of an experiment's grid, with a cell for each arm. Bright is better.

    Args:
        results: Of an experiment with a `Grid`.
        problem: Its label, if there are several.
        value: A column of the summary, such as "success_rate". By default the expected
            evaluations if at least half of the arms solved a trial, else the median (test) fitness.
        ax: Where to draw. By default a new figure.
    """
    summary = results.summary()
    if GRID not in summary or summary[GRID].isna().all():
        raise ValueError("these results have no trials of a Grid")
    problems = list(summary["problem"][summary[GRID].notna()].unique())
    problem = one_of(
        "problem", problems[0] if len(problems) == 1 and not problem else problem, problems
    )
    value = value and one_of("value", value, VALUES)
    return _drawn(ax, lambda ax: draw_grid(summary[summary["problem"] == problem], value, ax))


def critical_difference(ranking: "Ranking", *, ax: Axes | None = None) -> Axes:
    """Demšar's diagram of `results.friedman()`, for at most the 20 best algorithms.

    Each stands at its mean rank, and a bar joins those that are not shown to differ.
    """
    if not hasattr(ranking, "mean_ranks"):
        raise TypeError(f"expected what Results.friedman returns, not {type(ranking).__name__}")
    return _drawn(ax, lambda ax: draw_ranks(ranking, ax))


def _drawn(ax: Axes | None, draw: Callable[[Axes], Size]) -> Axes:
    if ax is None:
        return fitted(draw, axes(None))
    draw(ax)
    return ax


def fitted(draw: Callable[[Axes], Size], ax: Axes) -> Axes:
    """Draws, and gives the figure the size that the drawing needs."""
    figure: Any = ax.figure
    figure.set_size_inches(draw(ax))
    return ax


def draw_grid(summary: pd.DataFrame, value: str | None, ax: Axes) -> Size:
    """Of one problem's rows. With more than two settings, each axis has several."""
    arms = summary[summary[GRID].notna()]
    if value is None:
        fitness = "test_fitness" if arms["median_test_fitness"].notna().any() else "fitness"
        is_solved = (arms["solved"] > 0).mean() >= 0.5
        value = "expected_evaluations" if is_solved else f"median_{fitness}"
    settings = _text.settings_of(arms)
    varied = [n for n in (GRID, *settings) if arms[n].nunique(dropna=False) > 1] or settings[-1:]
    # The axes get as nearly equal numbers of cells as the order of the settings allows.
    counts = np.cumprod([arms[name].nunique() for name in varied])
    cut = int(np.abs(np.log(counts**2 / counts[-1])).argmin()) + 1
    sides = varied[:cut], varied[cut:]
    (rows, down), (columns, across) = (_places(arms, names) for names in sides)
    matrix = np.full((len(down), len(across)), np.nan)
    matrix[rows, columns] = arms[value]
    finite = matrix[np.isfinite(matrix)]
    low, high = (finite.min(), finite.max()) if finite.size else (0, 1)
    norm = (LogNorm if "evaluations" in value and high > 10 * low > 0 else Normalize)(low, high)
    colours = "viridis" if value.endswith(("fitness", "rate")) else "viridis_r"
    texts = [["" if math.isnan(v) else VALUES[value](v) for v in row] for row in matrix]
    bar, size = _matrix(ax, matrix, texts, (down, across), colours, norm)
    bar.set_label(column_label(value))
    if value.endswith(("evaluations", "rate")):
        bar.formatter = FuncFormatter(lambda number, _: VALUES[value](number))
    y, x = (literal(", ".join(map(column_label, names))) for names in sides)
    subject = arms["problem"].iloc[0] + ("" if GRID in varied else f": {arms[GRID].iloc[0]}")
    ax.set(xlabel=x, ylabel=y, title=wrapped(subject))
    return size


def _places(arms: pd.DataFrame, names: list[str]) -> tuple[Any, list[str]]:
    """Each arm's place along an axis, and the labels there. Numbers rise; text keeps its order."""
    if not names:
        return np.zeros(len(arms), int), [""]
    codes = [pd.factorize(arms[n], sort=arms[n].dtype.kind in "if")[0] for n in names]
    _, firsts, places = np.unique(codes, axis=1, return_index=True, return_inverse=True)
    labels = arms[names].iloc[firsts].astype(object).map(_text.level)
    return places.ravel(), [literal(", ".join(row), 70) for row in labels.to_numpy()]


def draw_pairs(tests: pd.DataFrame, level: float, ax: Axes) -> Size:
    """Of one problem's tests of all pairs."""
    labels = pd.Index(pd.concat([tests["baseline"], tests["algorithm"]]).unique())
    rows, columns = (labels.get_indexer(pd.Index(tests[n])) for n in ("algorithm", "baseline"))
    a12, p = np.full((2, len(labels), len(labels)), np.nan)
    a12[rows, columns], a12[columns, rows] = tests["a12"], 1 - tests["a12"]
    p[rows, columns] = p[columns, rows] = tests["p_holm"]
    numbers = [["" if math.isnan(v) else f"{v:.2f}" for v in row] for row in a12]
    texts = np.char.add(numbers, np.where(p < level, "*", "")).tolist()
    places = [str(place) for place in range(1, len(labels) + 1)]
    names = [
        f"{literal(label, 110)} ({place})" for label, place in zip(labels, places, strict=True)
    ]
    bar, size = _matrix(ax, a12, texts, (names, places), "RdBu", Normalize(0, 1))
    if a12.size > MOST_NUMBERS:
        ax.plot(
            *np.nonzero(p < level), "*", color="white", mec="black", ms=6, mew=0.4, rasterized=True
        )
    bar.set_label("A12: the row beats the column")
    ax.set_title(wrapped(tests["problem"].iloc[0]))
    return size


def _matrix(
    ax: Axes,
    matrix: Floats,
    texts: list[list[str]],
    ticks: tuple[Sequence[str], Sequence[str]],
    colours: str,
    norm: Normalize,
) -> tuple[Any, Size]:
    """Draws the cells, and returns their colour bar."""
    shades = matplotlib.colormaps[colours].with_extremes(bad="#eeeeee")
    image = ax.imshow(matrix, shades, norm, aspect="auto", interpolation="none")
    bar = ax.figure.colorbar(image, ax=ax)
    has_numbers = matrix.size <= MOST_NUMBERS
    if has_numbers:
        style: dict[str, Any] = {"ha": "center", "va": "center", "size": 9, "in_layout": False}
        brightness = shades(norm(np.ma.masked_invalid(matrix)))[..., :3] @ [0.3, 0.6, 0.1]
        for (row, column), shade in np.ndenumerate(brightness):
            ax.text(column, row, texts[row][column], color="k" if shade > 0.5 else "w", **style)
    shown: list[Sequence[str]] = []
    for axis, labels in zip((ax.yaxis, ax.xaxis), ticks, strict=True):
        step = -(-len(labels) // MOST_TICKS)
        shown.append(labels[::step])
        axis.set_ticks(range(0, len(labels), step), shown[-1])
    left, below = (LETTER_INCHES * max(map(len, labels)) for labels in shown)
    longest = max(len(text) for row in texts for text in row) if has_numbers else 1
    cell = LETTER_INCHES * longest + 0.22
    is_upright = below < max(cell, 4 / len(shown[1])) - 0.05
    ax.tick_params(length=0)
    ax.tick_params("x", rotation=0 if is_upright else 90)
    ax.grid(visible=False)
    ax.spines[:].set_visible(False)
    width = max(4, cell * len(shown[1])) + left + 1.5
    height = max(2, (0.32 if has_numbers else 0.2) * len(shown[0]))
    return bar, (width, height + (0 if is_upright else below) + 0.9)


def draw_ranks(ranking: "Ranking", ax: Axes) -> Size:
    """The y axis counts lines of text, down from the scale of ranks."""
    means, count = ranking.mean_ranks[:MOST_RANKED], len(ranking.mean_ranks)
    last = count if count <= MOST_RANKED else math.floor(means.max()) + 1
    bars: list[tuple[float, float]] = []
    for group in ranking.groups:
        ranks = means[means.index.isin(group)]
        # A bar that goes on to algorithms that are not shown runs to the edge, and covers the rest.
        if len(ranks) > 1 and not (bars and bars[-1][1] == last and count > MOST_RANKED):
            bars.append((ranks.min(), ranks.max() if len(ranks) == len(group) else last))
    margin, half = 0.04 * (last - 1), -(-len(means) // 2)
    for place, (low, high) in enumerate(bars):
        ends = [low - margin / 4, high + margin / 4]
        ax.plot(ends, [0.7 + 0.5 * place] * 2, color=COLOURS[0], lw=3.5, zorder=3, clip_on=False)
    names = [wrapped(label, 36) for label in means.index]
    spacing = 0.3 + max(name.count("\n") + 1 for name in names)
    top = 0.7 + 0.5 * len(bars) + spacing / 2
    for place, (name, rank) in enumerate(zip(names, means, strict=True)):
        is_left = place < half
        y = top + spacing * (place if is_left else len(means) - 1 - place)
        edge, side = (1 - margin, -1) if is_left else (last + margin, 1)
        ax.plot([rank, rank, edge], [0, y, y], color="black", lw=0.8, clip_on=False)
        style: dict[str, Any] = {"textcoords": "offset points", "va": "center", "size": 9}
        style |= {"ha": "right" if is_left else "left", "annotation_clip": False}
        ax.annotate(f"{rank:.2f}", (edge, y), (3 * side, 0), color="#555555", **style)
        ax.annotate(name, (edge, y), (33 * side, 0), **style)
    depth, difference = top + spacing * (half - 0.5), ranking.critical_difference
    if difference <= last - 1:
        ax.plot([1, 1 + difference], [-2.1, -2.1], "|-", color="black", lw=1, clip_on=False)
    caption = f"critical difference {difference:.2f}; Friedman's p = {ranking.p:.2g}"
    ax.text(1, -2.6, caption, size=9)
    ax.set(xlim=(1, last), ylim=(depth, -3.6), yticks=[])
    ax.spines[:].set_visible(False)
    ax.spines["top"].set(visible=True, position=("data", 0))
    ax.xaxis.set_ticks_position("top")
    ticks = MaxNLocator(integer=True).tick_values(1, last)
    ax.set_xticks([1, *(tick for tick in ticks if 1 + margin < tick <= last)])
    ax.grid(visible=False)
    ax.patch.set_visible(False)
    longest = max(len(line) for name in names for line in name.splitlines())
    return 4.4 + 2 * LETTER_INCHES * longest, LINE_INCHES * (depth + 3.6) + 0.2
