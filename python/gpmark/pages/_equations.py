"""What fitted differential equations say of themselves, as sections and as a page."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from gpmark.io._files import PathLike
from gpmark.pages import _model
from gpmark.pages._page import Plot, Section, write


def sections(model: Any) -> list[Section]:
    own = model._equations
    note = f"Simulations of up to {own.layout.horizon:,} rows were fitted."
    note += " A name that ends in _dot is a velocity." * (own.layout.order == 2)
    equations = list(map(_model.equation, model.trees_, own.sides))
    found = [Section("Equations", note, equations=equations, source=model.formula_)]
    if len(model.constants_):
        forms = list(map(_model.equation, model.forms_, own.sides))
        found.append(Section("Constants", tables=[_model.constants_table(model)], equations=forms))
    return [*found, _model.front(model, sides=own.sides)]


def write_report(path: PathLike, model: Any, runs: Sequence[Any]) -> Path:
    """`runs` are measured trajectories."""
    from gpmark.plots._trajectories import draw_paths, draw_portrait

    own, found = model._equations, sections(model)
    if compared := [one.compared_with(own) for one in runs]:
        plots = [
            Plot("paths", "Measured and simulated", partial(draw_paths, own.layout, compared)),
            Plot("portrait", "Phase portrait", partial(draw_portrait, own, compared)),
        ]
        found.insert(-1, Section("Simulation", "From the first rows of each path.", plots=plots))
    return write(path, f"Equations for {', '.join(own.layout.states)}", found)
