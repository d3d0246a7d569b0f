"""A fitted model's page: what it says of itself, with scores and pictures on rows."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from gpmark import plots
from gpmark.io._files import PathLike
from gpmark.pages import _model
from gpmark.pages._page import Plot, Section, write
from gpmark.plots._effects import MOST_PANELS, draw_effect
from gpmark.plots._models import draw_front
from gpmark.plots._residuals import draw_residuals
from gpmark.plots._rows import (
    MOST_POINTS,
    MOST_SCORED,
    HeldOut,
    Rows,
    free_run,
    input_columns,
    task_of,
    used_columns,
)

LEVEL = 0.9
MOST_USED_PANELS = 24

EFFECTS = {
    "regression": "The curve is the formula with the other inputs at a typical row, and the band "
    f"should hold {LEVEL:.0%} of new rows. Each dot is a row moved to that typical one, with its "
    "residual. Dots that bend away from the curve show something that it has missed.",
    "classification": "A curve is a class's mean probability with one input set to each value. The "
    "dots add the mean residual of a bin of rows, with two standard errors each way.",
    "system": "The model rests with every input at its median, and then one input steps to the "
    "5th or the 95th percentile of its values.",
}
COMPARISONS = {
    "regression": "Predicted against actual",
    "classification": "Actual and predicted classes",
    "system": "A free run beside the measured output",
}
RESIDUALS = {
    "regression": f"Residuals, with the {LEVEL:.0%} prediction interval",
    "classification": "How often a class occurs, against its predicted probability",
    "system": "Errors one step ahead",
}


def write_report(
    path: PathLike,
    model: Any,
    rows: Rows | None,
    held_out: HeldOut | None,
    notes: Sequence[str] = (),
    outlier_rows: Sequence[int] | None = None,
) -> Path:
    """`notes` and `outlier_rows` are from the file that the rows were read from."""
    sections = [_model.formula(model, notes), *_model.constants(model)]
    if drawn := rows or (held_out and held_out.rows):
        sections += [*_inputs(model, drawn), _fit(model, rows, held_out)]
    sections += [*_model.validity(model, outlier_rows), _front(model, held_out)]
    name = ", ".join(model._front.outputs) or model.target_name_
    return write(path, f"A formula for {name}", sections)


def write_targets(path: PathLike, models: Sequence[Any]) -> Path:
    """What each target's model says of itself."""
    sections = [section for model in models for section in _model.sections(model)]
    names = ", ".join(model.target_name_ for model in models)
    return write(path, f"Formulas for {names}", sections)


def _inputs(model: Any, rows: Rows) -> Iterator[Section]:
    task, used, inputs = task_of(model), used_columns(model), input_columns(model)
    # An input that the formula leaves out may show what it has missed.
    unused = [name for name in inputs if name not in used and task != "system"]
    names = used[:MOST_USED_PANELS] + unused[: max(MOST_PANELS - len(used), 0)]
    if not names:
        return
    effect = "A step in" if task == "system" else "The effect of"
    captions = [
        f"{effect} {name}" if name in used else f"Not in the formula: {name}" for name in names
    ]
    pictures = [
        Plot(name, caption, partial(draw_effect, model, rows, name, LEVEL))
        for name, caption in zip(names, captions, strict=True)
    ]
    remarks = []
    if task == "regression" and len(rows.y) > MOST_POINTS:
        remarks.append(f"The dots are a sample of {MOST_POINTS:,} of the {len(rows.y):,} rows.")
    if task != "system" and len(names) < len(inputs):
        remarks.append(f"{len(names)} of the {len(inputs):,} inputs are shown.")
    yield Section("Each input", EFFECTS[task], plots=pictures, remarks=remarks)


def _fit(model: Any, rows: Rows | None, held_out: HeldOut | None) -> Section:
    task = task_of(model)
    sets = {"fitted": rows and (model, rows), "held-out": held_out}
    given = {name: pair for name, pair in sets.items() if pair}
    scores = [(name, f"{_count(*pair):,}", f"{_score(*pair):.5g}") for name, pair in given.items()]
    header = ["rows", "scored", "accuracy" if task == "classification" else "R²"]
    shown, first = list(given)[-1], next(iter(given))
    pictures = [
        Plot("fit", f"{COMPARISONS[task]}, on the {shown} rows", partial(_compare, *given[shown])),
        Plot(
            "residuals",
            f"{RESIDUALS[task]}, on the {first} rows",
            partial(draw_residuals, *given[first], LEVEL),
        ),
    ]
    note = "" if held_out else "The rows that a formula was fitted to flatter it."
    if held_out and held_out.model._front is not model._front:
        note = "The held-out rows were scored first. The constants were then refitted on all rows."
    return Section("Fit", note, [_model.text_table("scores", header, scores)], pictures)


def _count(model: Any, rows: Rows) -> int:
    """A free run is given its first values."""
    return len(rows.y) - getattr(model, "max_lag_", 0)


def _score(model: Any, rows: Rows) -> float:
    if (task := task_of(model)) == "system":
        return float(model.score(rows.X, rows.y))
    if task == "classification":
        is_right = model.predict_proba(rows.X).argmax(axis=1) == rows.y
        return float(np.average(is_right, weights=rows.weights))
    return float(model.score(rows.X, rows.y, rows.weights)) if len(rows.y) > 1 else np.nan


def _compare(model: Any, rows: Rows, ax: Any) -> None:
    task, name = task_of(model), model.target_name_
    if task == "system":
        plots.simulation(rows.y, free_run(model, rows), name=model._front.outputs or name, ax=ax)
    elif task == "classification":
        rows = rows.sample(MOST_SCORED)
        actual = model.classes_[rows.y.astype(np.intp)]
        plots.confusion(actual, model.predict(rows.X), name=name, ax=ax).grid(visible=False)
    else:
        rows = rows.sample(MOST_POINTS)
        plots.predictions(rows.y, model.predict(rows.X), name=name, ax=ax)


def _front(model: Any, held_out: HeldOut | None) -> Section:
    losses = None if held_out is None else held_out.losses(model)
    picture = Plot("front", "Loss against size", partial(draw_front, model, losses))
    return _model.front(model, losses)._replace(plots=[picture])
