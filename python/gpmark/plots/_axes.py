"""What the plots share."""

import re
import textwrap
from typing import Any

from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.figure import Figure

COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555")
"""Okabe and Ito's, which colour-blind readers can tell apart."""
DASHES: tuple[Any, ...] = ("-", "--", ":", "-.", (0, (6, 1, 1, 1, 1, 1)))
BESIDE: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1, 1)}
"""The place for a legend that would cover curves."""
MARKER_COLUMN = re.compile(r"(.*)_(\d+)_(\d+)")


def axes(ax: Axes | None, width: float = 6.4, height: float = 4.0) -> Axes:
    return sized_figure(None, width, height).add_subplot() if ax is None else ax


def sized_figure(figure: Figure | None, width: float, height: float) -> Figure:
    if figure is None:
        from matplotlib import pyplot

        figure = pyplot.figure()
    figure.set_size_inches(width, height)
    figure.set_layout_engine("constrained")
    return figure


def column_label(column: str) -> str:
    """A column of a history in words, such as "marker density, levels 0:1"."""
    if found := MARKER_COLUMN.fullmatch(column):
        column = f"{found[1]}, levels {found[2]}:{found[3]}"
    return column.replace("_", " ")


def literal(text: object, most: int | None = None) -> str:
    """A user's text in at most so many letters, which matplotlib will not read as mathematics."""
    # A control character would make an SVG file unreadable.
    shown = "".join(letter if letter.isprintable() else " " for letter in str(text))
    if most is not None and len(shown) > most:
        shown = f"{shown[: most - 1]}…"
    return shown.replace("$", r"\$") if rcParams["text.parse_math"] else shown


def wrapped(text: str, width: int = 50) -> str:
    """As `literal`, in a few lines."""
    return "\n".join(map(literal, textwrap.wrap(text, width, max_lines=4, placeholder="…")))


def stacked(ax: Axes, count: int) -> "list[Axes]":
    """Panels one above another in the place of `ax`, for signals whose units differ."""
    if count == 1:
        return [ax]
    ax.set_axis_off()
    panels = [ax.inset_axes((0, 1 - (at + 1) / count, 1, 0.92 / count)) for at in range(count)]
    for panel in panels:
        panel.spines[["top", "right"]].set_visible(False)
        panel.xaxis.set_visible(panel is panels[-1])
    return panels
