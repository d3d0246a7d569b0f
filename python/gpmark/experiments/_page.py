"""A report as one HTML page, and its figures and tables as files."""

import base64
import io
import re
from collections.abc import Callable, Sequence
from importlib import resources
from pathlib import Path
from typing import NamedTuple

import jinja2
import pandas as pd
from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gpmark._core import __version__
from gpmark.experiments._text import to_csv, to_latex
from gpmark.io._files import write_atomically

SIZE_INCHES = (5.2, 3.7)


class Table(NamedTuple):
    name: str
    text: pd.DataFrame
    """What people read."""
    data: pd.DataFrame
    """What goes in the CSV file."""


class Plot(NamedTuple):
    name: str
    caption: str
    draw: Callable[[Axes], object]


class Section(NamedTuple):
    title: str
    note: str = ""
    tables: Sequence[Table] = ()
    plots: Sequence[Plot] = ()


def write_page(path: Path, title: str, sections: Sequence[Section], *, files: bool) -> Path:
    if path.is_dir():
        raise IsADirectoryError(f"{path} is a folder; name a page, such as {path / 'report.html'}")
    folder = path.with_name(f"{path.stem}-files")
    (folder if files else path.parent).mkdir(parents=True, exist_ok=True)
    taken: set[str] = set()

    def export(name: str, contents: dict[str, bytes]) -> None:
        stem = re.sub(r"\W+", "-", name.lower())[:60].strip("-")
        while stem in taken:
            stem += "_"
        taken.add(stem)
        for suffix, content in contents.items():
            write_atomically(folder / f"{stem}.{suffix}", content)

    def image(plot: Plot) -> str:
        contents = _render(plot, ("svg", "png", "pdf") if files else ("svg",))
        svg = contents.pop("svg")
        export(plot.name, contents)
        return "data:image/svg+xml;base64," + base64.b64encode(svg).decode()

    for table in (table for section in sections for table in section.tables if files):
        texts = {"csv": to_csv(table.data), "tex": to_latex(table.text)}
        export(table.name, {suffix: text.encode() for suffix, text in texts.items()})
    source = resources.files(__package__).joinpath("page.html").read_text(encoding="utf-8")
    template = jinja2.Template(source, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    page = template.render(title=title, sections=sections, image=image, version=__version__)
    write_atomically(path, page.encode())
    return path


def _render(plot: Plot, formats: Sequence[str]) -> dict[str, bytes]:
    with style.context("gpmark.experiments.page"):  # The file page.mplstyle.
        figure = Figure(figsize=SIZE_INCHES, layout="constrained")
        plot.draw(figure.add_subplot())
        contents = {}
        for kind in formats:
            figure.savefig(content := io.BytesIO(), format=kind)
            contents[kind] = content.getvalue()
            # Laying out is most of the work, and need be done only once.
            figure.set_layout_engine(None)
    return contents
