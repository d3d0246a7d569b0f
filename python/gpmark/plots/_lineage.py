"""The line of descent of one tree."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from gpmark.plots._axes import BESIDE, COLOURS, axes, literal
from gpmark.run._result import Result

SHAPES = "os^Dv<>Ph"
OTHERS = "#bbbbbb"
MOST_DOTS = 20_000


def lineage(result: Result, id: int | None = None, *, ax: Axes | None = None) -> Axes:
    """The fitness along the line of the best tree, or of that with this id in the genealogy.

    Each tree has its genetic marker as its colour and its operator as its shape. The other
    ancestors, who gave parts by crossover, are small dots.
    """
    if not isinstance(result, Result):
        raise TypeError(f"expected the result of a run with a genealogy, not {result!r}")
    line, others = result.lineage(id), result.ancestry(id)
    others = others[~others["id"].isin(line["id"])]
    others = others.iloc[:: len(others) // MOST_DOTS + 1]
    ax = axes(ax, 8.4, 4.2)
    dots: dict[str, Any] = {"marker": ".", "markersize": 2, "linestyle": "", "color": "#cccccc"}
    ax.plot(others["generation"], others["fitness"], rasterized=len(others) > 2000, **dots)
    ax.plot(line["generation"], line["fitness"], "-", color="#555555", lw=0.8, ds="steps-post")

    # The last marker and those that lasted longest get a colour, and are listed as they appear.
    markers, operators = line["marker"].astype(str), line["operator"].astype(str)
    lives = line["generation"].diff().shift(-1).fillna(np.inf).groupby(markers, sort=False).sum()
    ranked = dict(zip(lives.nlargest(len(COLOURS)).index, COLOURS, strict=False))
    colours = {marker: ranked[marker] for marker in lives.index if marker in ranked}
    shapes = dict(zip(operators.value_counts().index, SHAPES, strict=False))
    for operator, rows in line.groupby(operators):
        fills = [colours.get(marker, OTHERS) for marker in markers[rows.index]]
        shape = shapes.get(operator, "x")
        ax.scatter(rows["generation"], rows["fitness"], 26, fills, marker=shape, zorder=3)

    keys = [_key(marker or "(empty)", "o", colour) for marker, colour in colours.items()]
    keys += [_key("other markers", "o", OTHERS)] * (len(lives) > len(colours))
    keys += [_key(operator, shape, "none") for operator, shape in shapes.items()]
    keys += [Line2D([], [], label="other ancestors", **dots)] * (len(others) > 0)
    ax.legend(keys, [str(key.get_label()) for key in keys], fontsize="small", **BESIDE)
    ax.set(xlabel="generation", ylabel="fitness")
    return ax


def _key(text: object, shape: str, fill: str) -> Line2D:
    edge = "#333333" if fill == "none" else fill
    return Line2D([], [], linestyle="", marker=shape, mfc=fill, mec=edge, label=literal(text, 44))
