"""A table as LaTeX of a given width. It needs only booktabs, and no text is scaled."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import zip_longest
from typing import Any

import pandas as pd

from gpmark._core import latex_text

# In points, in the narrowest of the usual two-column classes: article on A4 paper.
COLUMN = 220
PAGE = 452
GAP = 6
MOST_LINES = 48
"""Of one tabular, as it cannot break over pages."""
OPENING = rf"{{\fontsize{{8}}{{9.5}}\selectfont\setlength{{\tabcolsep}}{{{GAP // 2}pt}}%"
KEYS_SHARE = 0.45
"""Of the width, the most for the columns that name a row."""
# The widest of each kind in Computer Modern at 8 points, which is wider than Times or Libertine.
WIDTHS = {
    "ijl.,:;'![]": 2.6,
    " -ftr()": 3.4,
    "0123456789–/_acegosz": 4.3,
    "bdhknpquvxy": 4.8,
    "MW": 8.8,
}
BREAKS = (r"(?<= )(?![^(]{,24}\))", "(?<=[_=-])", "")
"""Where a line may end, from the best place: between words but not in an interval, and so on."""

Lines = list[str]


def to_latex(text: pd.DataFrame, width: float = COLUMN, keys: Sequence[str] = ()) -> str:
    """`keys` are the columns that name a row, from the most general; by default the first.

    Keys that take too much room become headings, long cells are wrapped, and the columns that
    still do not fit follow in a further tabular.
    """
    keys = list(keys or text.columns[:1])
    others = [name for name in text.columns if name not in keys]
    needs: dict[str, float] = {name: _need(name, text[name]) for name in text.columns}

    def span(names: Iterable[str]) -> float:
        return sum(needs[name] + GAP for name in names) - GAP

    headings: list[str] = []
    while len(keys) > 1 and span(keys + others) > width:
        if headings and span(keys) < KEYS_SHARE * width:
            break
        headings.append(keys.pop(0))
    if span(keys + others) > width:
        # Intervals go below their values.
        parts = {name: text[name].str.split(r" (?=\()").explode() for name in others}
        needs |= {name: _need(name, parts[name]) for name in others}
    excess = max(0, span(keys + others) - width)
    needs[keys[-1]] = max(needs[keys[-1]] - excess, min(needs[keys[-1]], KEYS_SHARE * width))
    panels: list[list[str]] = [[]]
    for name in others:
        needs[name] = min(needs[name], width - span(keys) - GAP)
        if span([*keys, *panels[-1], name]) > width:
            panels.append([])
        panels[-1].append(name)
    tabulars = [
        tabular
        for panel in panels
        for tabular in _tabulars(text, headings, {n: needs[n] for n in keys + panel}, keys, width)
    ]
    return "\n".join([OPENING, "\\par\\medskip\n".join(tabulars) + "\\par}\n"])


def _need(name: str, cells: "pd.Series[str]") -> int:
    """The width of a column whose header is wrapped."""
    return math.ceil(max(map(_width, [*cells.unique(), *name.split(), ""])))


def _tabulars(
    text: pd.DataFrame,
    headings: list[str],
    widths: dict[str, float],
    keys: list[str],
    width: float,
) -> Iterator[str]:
    is_wordy = {n: n in keys or text[n].str.contains("[a-z]{3}").any() for n in widths}
    layout = "".join("l" if is_wordy[name] else "r" for name in widths)
    header = _row([_wrapped(name, room) for name, room in widths.items()], from_below=True)
    start = [rf"\noindent\begin{{tabular}}{{@{{}}{layout}@{{}}}}", r"\toprule", *header]

    def tabular(lines: Lines) -> str:
        return "\n".join([*start, *lines, r"\bottomrule", "\\end{tabular}%\n"])

    lines: Lines = []
    groups: Any = text.groupby(headings, sort=False) if headings else [((), text)]
    for values, group in groups:
        heading = [r"\midrule", *_heading(dict(zip(headings, values, strict=True)), widths, width)]
        cells = group[list(widths)].to_numpy().tolist()
        rows = [_row(list(map(_wrapped, row, widths.values()))) for row in cells]
        for place, row in enumerate(rows):
            opening = [] if place else heading
            if lines and len(start + lines + opening + row) > MOST_LINES:
                yield tabular(lines)
                lines, opening = [], heading
            lines += opening + row
    yield tabular(lines)


def _heading(keys: dict[str, str], widths: dict[str, float], width: float) -> Lines:
    plain = ("problem", "algorithm")
    title = "; ".join(
        value if name in plain else f"{name}: {value}" for name, value in keys.items()
    )
    # Italics are wider.
    lines = _wrapped(title, 0.85 * width) if title else ()
    return [
        rf"\multicolumn{{{len(widths)}}}{{@{{}}l@{{}}}}{{\itshape {line}}} \\" for line in lines
    ]


def _row(cells: Sequence[Sequence[str]], *, from_below: bool = False) -> Lines:
    step = -1 if from_below else 1
    lines = zip_longest(*(cell[::step] for cell in cells), fillvalue="")
    row = [" & ".join(line) + r" \\" for line in lines][::step]
    return [*row[:-1], row[-1] + "[2pt]"] if len(row) > 1 and not from_below else row


@lru_cache(10_000)
def _wrapped(text: str, room: float) -> tuple[str, ...]:
    """Escaped lines, none wider than `room`."""
    lines = [""]
    for piece in _pieces(text, room, BREAKS):
        if lines[-1] and _width((lines[-1] + piece).rstrip()) > room:
            lines.append("")
        lines[-1] += piece
    # TeX would join two hyphens into a dash.
    parted = (re.split("(?<=-)(?=-)", line.strip()) for line in lines)
    return tuple("{}".join(map(latex_text, parts)) for parts in parted)


def _pieces(text: str, room: float, breaks: Sequence[str]) -> list[str]:
    if not breaks or _width(text.rstrip()) <= room:
        return [text]
    parts = re.split(breaks[0], text)
    return [piece for part in parts for piece in _pieces(part, room, breaks[1:])]


def _width(text: str) -> float:
    return sum(map(_letter_width, text))


@cache
def _letter_width(letter: str) -> float:
    if "[U+" in latex_text(letter):
        return 48
    usual = 7.1 if letter.isascii() else 10.2
    return next((width for letters, width in WIDTHS.items() if letter in letters), usual)
