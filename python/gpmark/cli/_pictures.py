"""The option that writes a picture."""

import argparse
import io
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from gpmark.io._files import write_atomically

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FORMATS = (".png", ".svg", ".pdf")


def add_plot(parser: argparse.ArgumentParser, shows: str) -> None:
    parser.add_argument("--plot", metavar="FILE", help=f"draw {shows} ({', '.join(FORMATS)})")


def save(path: str, draw: "Callable[[Figure], object]") -> None:
    from matplotlib.figure import Figure

    figure, picture = Figure(layout="constrained"), io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        draw(figure)
        figure.savefig(picture, format=Path(path).suffix[1:].lower(), dpi=150)
    write_atomically(path, picture.getvalue())
