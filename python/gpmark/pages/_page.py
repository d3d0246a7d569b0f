"""Sections of formulas, tables and plots, as a page that stands alone or as a notebook's output."""

import base64
import io
import warnings
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import jinja2
import pandas as pd
from markupsafe import Markup

from gpmark._core import __version__
from gpmark.io._files import PathLike, user_path, write_atomically

if TYPE_CHECKING:
    from matplotlib.axes import Axes

SIZE_INCHES = (5.2, 3.7)
SVG_DPI = 110
"""Of the images that stand for many dots, which as shapes would bloat the page."""


class Equation(NamedTuple):
    typeset: Markup
    text: str
    """Stands in where styles and MathML are removed, as in a notebook that is not trusted."""


class Table(NamedTuple):
    name: str
    text: pd.DataFrame
    """What people read."""
    data: pd.DataFrame
    """What goes in the CSV file."""
    marked: int | None = None
    """The row that stands out."""
    keys: Sequence[str] = ()
    """The columns of `text` that name a row, from the most general. By default the first."""
    spare: Sequence[str] = ()
    """Those that a paper's table leaves out."""
    minor: Sequence[str] = ()
    """Those that it also leaves out if it is only one column wide."""


class Plot(NamedTuple):
    name: str
    caption: str
    draw: "Callable[[Axes], object]"
    is_wide: bool = False
    """Whether it gets a row of the page to itself, at its own size."""


class Section(NamedTuple):
    title: str
    note: str = ""
    tables: Sequence[Table] = ()
    plots: Sequence[Plot] = ()
    equations: Sequence[Equation] = ()
    legend: Sequence[str] = ()
    """Lines that say what the equations' variables are."""
    remarks: Sequence[str] = ()
    source: str = ""
    """Text to copy, which is folded away."""


def write(
    path: PathLike,
    title: str,
    sections: Sequence[Section],
    svg: Callable[[Plot], bytes] | None = None,
) -> Path:
    """The page has no script, and needs no other file. `svg` draws a plot in place of `render`."""

    def image(plot: Plot) -> str:
        content = svg(plot) if svg else render(plot, ["svg"])["svg"]
        return "data:image/svg+xml;base64," + base64.b64encode(content).decode()

    template = _templates().get_template("page.html")
    html = template.render(title=title, sections=sections, image=image, version=__version__)
    write_atomically(file := user_path(path), html.encode(errors="replace"))
    return file


def fragment(sections: Sequence[Section]) -> str:
    """For a notebook, whose colours it takes. It has no plots."""
    return _templates().get_template("sections.html").render(sections=sections, is_fragment=True)


@cache
def _templates() -> jinja2.Environment:
    loader = jinja2.PackageLoader(__package__, "")
    return jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)


def render(plot: Plot, formats: Sequence[str]) -> dict[str, bytes]:
    from matplotlib import style
    from matplotlib.figure import Figure

    with style.context("gpmark.pages.page"), warnings.catch_warnings():  # The file page.mplstyle.
        if formats[0] == "svg" and len(formats) == 1:
            # The browser sets the text, and has more fonts than matplotlib.
            warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure = Figure(figsize=SIZE_INCHES, layout="constrained")
        plot.draw(figure.add_subplot())
        contents = {}
        for kind in formats:
            figure.savefig(
                content := io.BytesIO(), format=kind, dpi=SVG_DPI if kind == "svg" else None
            )
            contents[kind] = content.getvalue()
            # Laying out is most of the work, and need be done only once.
            figure.set_layout_engine(None)
    return contents
