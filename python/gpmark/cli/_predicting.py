"""The steps of `gpmark predict`."""

import argparse
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from gpmark._messages import joined
from gpmark.cli import _columns, _fitted_columns, _predictions_output, _tasks
from gpmark.cli._options import say
from gpmark.cli._tasks import Values
from gpmark.io._data import Columns
from gpmark.io._models import Front, ModelFile, Predictor, log_probabilities
from gpmark.io._models._uncertainty import interval, widened
from gpmark.io._tables import TableFile, find_clock, refuse_summaries


def predict(options: argparse.Namespace) -> None:
    models = ModelFile.read_all(options.model)
    _tasks.refuse_foreign_options(_tasks.BY_ESTIMATOR[models[0].estimator], options)
    if options.plot and len(models) > 1:
        raise ValueError("--plot is for a model of one target")
    table = _columns.read(options, models[0].notation)
    kept, scores = _kept(table, options.keep), {}
    if models[0].estimator == "ODEIdentifier":
        from gpmark.cli import _odes

        _odes.predict(models[0], table, kept, options)
        return
    results: dict[str, Any] = {}
    for saved in models:
        own, scores[saved.target] = _results(saved, table, options)
        suffix = f"({saved.target})" * (len(models) > 1)
        results |= {name + suffix: values for name, values in own.items()}
    columns = _predictions_output.beside(kept, results)
    for note in dict.fromkeys(table.notes):
        say(f"note: {note}")
    for target, own_scores in scores.items():
        if own_scores:
            name = joined(models[0].front.outputs) or target
            say(f"against {name}: {_tasks.described(own_scores)}")
    shown = scores if len(models) > 1 else scores[models[0].target]
    _predictions_output.write(columns, shown, options)


def _results(
    saved: ModelFile, table: TableFile, options: argparse.Namespace
) -> tuple[dict[str, Any], dict[str, float] | None]:
    """One target's columns of output, and its scores."""
    front = saved.front if options.size is None else saved.front.choose(options.size)
    model = saved.predictor(options.size)
    task = _tasks.BY_ESTIMATOR[saved.estimator]
    # The table may lack the columns that no formula uses.
    used = [name for name in saved.columns if name in model.used_columns]
    inputs = {
        name: _fitted_columns.values(table, name, model.encoding[name])
        if model.encoding
        else table.numbers(name)
        for name in used
    }
    refuse_summaries(table, inputs)
    remedy = "fill it in" if task.name == "system" else "fill it in, or give --allow-missing"
    is_allowed = options.allow_missing and task.name != "system"
    needed = {} if model.encoding and not is_allowed else inputs
    is_complete = _columns.complete_rows(table, needed, None if is_allowed else remedy)
    X = pd.DataFrame(inputs, pd.RangeIndex(len(table)), copy=False)
    variables = model.variables(X)

    if task.name == "system":
        if fault := find_clock(table, (*saved.columns, *model.system.outputs)).fault:
            table.notes.append(f"{fault}, but the model takes it for one")
        outputs, given = _run_system(model, table, X, options)
    else:
        outputs, given = model.outputs(X), 0
    predicted = outputs[0] if model.classes is None else model.labels(outputs)
    results = {"prediction": predicted}
    if front.outputs:
        predicted = outputs.T
        results = {
            f"prediction({name})": own for name, own in zip(front.outputs, outputs, strict=True)
        }
    if options.probabilities:
        shares = np.exp(log_probabilities(outputs))
        results |= {f"p({label})": p for label, p in zip(model.classes, shares, strict=True)}
    if options.interval is not None:
        if (uncertainty := front.choice.uncertainty) is None:
            raise ValueError("--interval needs a model that knows its uncertainty; fit it again")
        ends = interval(
            front.choice.trees[0],
            uncertainty,
            variables,
            predicted,
            options.interval,
            front.functions,
        )
        scatters = model.scatters(X, predicted)
        results["low"], results["high"] = widened(ends, scatters, options.interval)

    is_predicted = is_complete & (np.arange(len(X)) >= given)
    if (failures := is_predicted & ~np.isfinite(outputs).all(axis=0)).any():
        first = table.rows[failures.argmax()]
        table.notes.append(
            f"a formula is not finite in {failures.sum():,} row(s), first in {first}"
        )
    if model.encoding:
        _fitted_columns.note_substitutes(table, model.encoding, X, is_predicted)
    _note_outside(front, table, variables, is_predicted)
    scores = _compare(saved, table, predicted, is_predicted, options.plot)
    return {name: pa.array(values, mask=~is_complete) for name, values in results.items()}, scores


def _note_outside(front: Front, table: TableFile, X: Columns, rows: Values) -> None:
    ends = (front.domain or {}).items()
    passed = [(X[name] < low) | (X[name] > high) for name, (low, high) in ends if name in X]
    if (is_outside := rows & np.any(passed, axis=0)).any():
        rule = "the law extrapolates" if front.choice.is_law else "inputs are held at its ends"
        count, first = is_outside.sum(), table.rows[is_outside.argmax()]
        table.notes.append(f"{count:,} row(s) are outside the domain, first row {first}; {rule}")


def _kept(table: TableFile, given: list[str]) -> dict[str, Any]:
    names = _columns.named(table, given)
    kept = dict(zip(names, table.cells(*names), strict=True))
    for name, cells in kept.items():
        if pa.types.is_nested(cells.type):
            raise ValueError(f"--keep cannot copy {name!r}, which holds {cells.type} values")
    return kept


def _run_system(
    model: Predictor, table: TableFile, u: pd.DataFrame, options: argparse.Namespace
) -> tuple[Values, int]:
    """A row for each output, and how many of the first values were given and not predicted."""
    system = model.system
    names, needed = system.outputs, system.least_rows
    if options.steps is not None:
        y = {name: table.numbers(name) for name in names}
        _columns.complete_rows(table, y, "--steps needs every measured value")
        run = system.ahead(u, np.column_stack([*y.values()]), options.steps)
        return run.T[: len(names)], system.start_rows
    if options.start is not None and len(names) > 1:
        raise ValueError("--start is for one output; put the first values in the outputs' columns")
    start = np.array(options.start or (), float)[:, None]
    if options.start is None:
        start = np.empty((0, len(names)))
        if all(map(table.matches, names)):
            start = np.column_stack([table.numbers(name)[: system.start_rows] for name in names])
            start = start[np.logical_and.accumulate(~np.isnan(start).any(axis=1))]
        if len(start) < needed:
            raise ValueError(
                f"a free run needs the first {needed} value(s) of {', '.join(map(repr, names))}: "
                "put them in that column, or give --start"
            )
    return system.simulate(u, len(u), start).T[: len(names)], len(start)


def _compare(
    saved: ModelFile, table: TableFile, predicted: Values, rows: Values, plot: str | None
) -> dict[str, float] | None:
    """Scores and draws the predictions, if the table holds true values for some of `rows`."""
    task, target = _tasks.BY_ESTIMATOR[saved.estimator], saved.target
    try:
        several = [table.numbers(name) for name in saved.front.outputs]
        actual = np.column_stack(several) if several else task.target(table, target, saved.classes)
        rows = rows & ~pd.isna(actual).reshape(len(rows), -1).any(axis=1)
        if not rows.any():
            raise ValueError(f"column {target!r} has no value to compare with")
    except ValueError as error:
        if plot:
            raise ValueError(f"--plot needs the true values, but {error}") from None
        if table.matches(target):
            table.notes.append(f"gave no score, as {error}")
        return None
    scores = task.scores(actual[rows], predicted[rows])
    if plot:
        name = saved.front.outputs or target
        task.draw(plot, name, actual[rows], predicted[rows], _tasks.described(scores))
    return scores
