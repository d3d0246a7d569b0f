"""A report as one HTML page, and its figures and tables as files."""

import re
from collections.abc import Sequence
from pathlib import Path

from gpmark.experiments._latex import COLUMN, PAGE, to_latex
from gpmark.experiments._text import to_csv
from gpmark.io._files import write_atomically
from gpmark.pages._page import Plot, Section, render, write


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

    def svg(plot: Plot) -> bytes:
        contents = render(plot, ("svg", "png", "pdf") if files else ("svg",))
        shown = contents.pop("svg")
        export(plot.name, contents)
        return shown

    for table in (table for section in sections for table in section.tables if files):
        text = table.text.drop(columns=list(table.spare), errors="ignore")
        wide = to_latex(text, PAGE, table.keys)
        narrow = to_latex(text.drop(columns=list(table.minor), errors="ignore"), COLUMN, table.keys)
        export(table.name, {"csv": to_csv(table.data).encode(), "tex": narrow.encode()})
        export(f"{table.name}-wide", {"tex": wide.encode()})
    return write(path, title, sections, svg)
