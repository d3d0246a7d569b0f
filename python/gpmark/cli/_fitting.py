"""The steps of `gpmark fit`."""

import argparse
import copy
import time
import warnings
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

import gpmark
from gpmark._checks import thread_count, whole
from gpmark.cli import _columns, _fit_course, _fit_report, _tasks
from gpmark.cli._cluster import connected
from gpmark.cli._columns import joined
from gpmark.cli._fit_report import Row
from gpmark.cli._options import say
from gpmark.cli._tasks import Task, Values
from gpmark.io._models import Predictor
from gpmark.io._tables import TableFile, refuse_summaries
from gpmark.run._progress import is_watched

DEFAULT_SHARE = 0.2
# Below this, the search needs every row and a score would say little.
FEWEST_ROWS_TO_SPARE = 20
MOST_CLASSES = 100


def fit(options: argparse.Namespace) -> None:
    task = _tasks.TASKS[options.task]
    _tasks.refuse_foreign_options(task, options)
    model = _fit_course.estimator(task, options)
    seed = _fit_course.seed(model, options)
    settings = _settings(options, whole("seed", seed, 0))
    table = _columns.read(options)
    X, target, weights = _rows(task, table, options)
    file_rows = table.rows[X.index]
    notes, notation = table.notes, table.notation
    sheet = {"cells": table.header, "first_row": table.rows[0]} if options.export == "excel" else {}
    del table
    # Arrow would keep the memory that held the file's text.
    pa.default_memory_pool().release_unused()
    y = target.to_numpy()
    is_held = _held_out(task, y, options.holdout, seed)
    preface = "".join(f"note: {note}\n" for note in notes)
    preface += f"{len(X):,} row(s); explaining {target.name} by {joined(X) or 'its own past'}"
    # A person may want to stop a search at once. For a program, an error stays the only line.
    if is_watched():
        say(preface)

    model.set_params(**settings)
    model._notation = notation
    if options.input_lags:
        given = dict(options.input_lags)
        model.input_lags = dict.fromkeys(X, given.pop("", model.input_lags)) | given
    started = time.perf_counter()
    rows: list[Any] = [X, target] if weights is None else [X, target, weights]
    training = [part[~is_held] for part in rows] if is_held.any() else rows
    with connected(options.scheduler, options.checkpoint) as model.executor:
        interruption = _interruption_of(model.fit, *training)
    seconds = time.perf_counter() - started
    if not is_watched():
        say(preface)
    for note in model._front.notes:
        notes.append(note)
        say(f"note: {note}")

    # A score is only honest before the constants have seen the held-out rows.
    scored = is_held if is_held.any() else ~is_held
    predicted = task.predictions(model._predictor, X, y, scored)
    score = partial(task.scores, y[scored], weights=None if weights is None else weights[scored])
    scores, scores_by_shape = score(predicted), {}
    for member in model._front.members:
        predictor = Predictor.of(model._front, model.target_name_, model._predictor.classes, member)
        scores_by_shape[member.shape] = score(task.predictions(predictor, X, y, scored))
    searched, is_refitted = copy.copy(model), bool(is_held.any() and not interruption)
    if is_refitted:
        interruption = _interruption_of(model.refit, *rows)
    scores_by_shape[model._front.choice.shape] = scores
    front = [
        Row(one.size, one.loss, scores_by_shape.get(one.shape), one.trees)
        for one in model._front.members
    ]
    summary = {
        "task": task.name,
        "target": target.name,
        "inputs": list(X),
        "notes": notes,
        "rows": len(X),
        "held_out_rows": int(is_held.sum()),
        "refitted": is_refitted,
        "scores": scores,
        "seed": seed,
        "evaluations": int(model.evaluations_),
        "seconds": round(seconds, 3),
        "saved": None,
        "weighted": weights is not None,
    } | _fit_report.findings(model, file_rows if is_refitted else file_rows[~is_held])
    # A full disk must not cost the printed formulas, nor a closed pipe the files.
    try:
        if options.out:
            model.save(options.out)
            summary["saved"] = options.out
        if options.plot or options.report:
            from gpmark.cli._fit_pictures import write

            write(options, (searched, model), rows, is_held, (y[scored], predicted), summary)
    finally:
        _fit_report.report(summary, front, model, sheet, options)
    if interruption:
        raise interruption


def _interruption_of(fit: Callable[..., object], *rows: Any) -> KeyboardInterrupt | None:
    """Fits, and returns a Ctrl-C that left a model to report."""
    try:
        with warnings.catch_warnings():
            # These are printed as notes.
            warnings.filterwarnings("ignore", "left out ")
            fit(*rows)
    except gpmark.Interrupted as error:
        if not hasattr(error.result, "trees_"):
            raise
        return error
    return None


def _settings(options: argparse.Namespace, seed: int) -> dict[str, Any]:
    """The estimator's options. Those not given keep its own defaults."""
    same = "max_time max_evaluations max_size loss algorithm output_lags islands checkpoint"
    settings = {name: getattr(options, name) for name in same.split()} | {
        "functions": options.functions and " ".join(options.functions),
        "initial": options.initial and [gpmark.Tree.from_infix(text) for text in options.initial],
        "class_weight": "balanced" if options.balanced else None,
        "n_jobs": thread_count(options.threads) or -1,
    }
    given = {name: value for name, value in settings.items() if value is not None}
    return given | {"random_state": seed, "progress": None}


def _rows(
    task: Task, table: TableFile, options: argparse.Namespace
) -> tuple[pd.DataFrame, "pd.Series[Any]", Values | None]:
    """The inputs, the target and any weights. The table's notes say what was left out."""
    name = table.find(options.target)
    y = task.target(table, name)
    weighing = _columns.weights(table, name, options)
    options.ignore = [*options.ignore, *weighing]
    columns = _columns.inputs(table, name, y, options)
    refuse_summaries(table, columns | {name: y})
    if not columns and task.name != "system":
        raise ValueError("; ".join([f"no column is left to explain {name!r}", *table.notes]))
    remedy = None if options.drop_missing else "fill it in, or give --drop-missing"
    is_strict = options.drop_missing or task.name == "system"
    needed = columns | {name: y} | weighing if is_strict else weighing
    is_complete = _columns.complete_rows(table, needed, remedy)
    X, target = pd.DataFrame(columns, pd.RangeIndex(len(y)), copy=False), pd.Series(y, name=name)
    if (is_unlabelled := pd.isna(y)).all():
        raise ValueError(f"every value in column {name!r}, the target, is missing")
    if not is_complete.all():
        _check_dropping(task, table, is_complete)
        table.notes.append(f"left out {np.sum(~is_complete):,} row(s) with missing values")
    elif is_unlabelled.any():
        is_complete = ~is_unlabelled
        table.notes.append(f"left out {is_unlabelled.sum():,} row(s) with no target")
    weights = next(iter(weighing.values()), None)
    is_kept = is_complete if weights is None else is_complete & (weights > 0)
    if weightless := np.sum(is_complete & ~is_kept):
        table.notes.append(f"left out {weightless:,} row(s) of weight 0")
    if not is_kept.all():
        X, target = X[is_kept], target[is_kept]
    if task.name == "classification":
        target = target.infer_objects()
        table.notes.append(_classes(target))
    return X, target, None if weights is None else weights[is_kept]


def _check_dropping(task: Task, table: TableFile, is_complete: NDArray[np.bool_]) -> None:
    kept = np.flatnonzero(is_complete)
    if len(kept) == 0:
        raise ValueError("every row has a missing value; --ignore the columns that have most")
    if task.name == "system" and len(gaps := kept[:-1][np.diff(kept) > 1]):
        raise ValueError(
            f"row {table.rows[gaps[0] + 1]} has a missing value, and dropping it would break the "
            "even steps of a system's record; fill it in"
        )


def _classes(target: "pd.Series[Any]") -> str:
    counts = Counter(target.tolist())
    if len(counts) > min(MOST_CLASSES, max(len(target) / 2, 2)):
        raise ValueError(
            f"{target.name!r} has {len(counts):,} different values in {len(target):,} rows, too "
            "many for classes; for a quantity, use --task regression"
        )
    return "the classes are " + joined(f"{label} ({n:,})" for label, n in sorted(counts.items()))


def _held_out(task: Task, y: Values, holdout: Any, seed: int) -> NDArray[np.bool_]:
    share, is_last = holdout or (DEFAULT_SHARE * (len(y) >= FEWEST_ROWS_TO_SPARE), False)
    is_held = task.held_out(y, share, is_last, seed)
    if share and (is_held.all() or not is_held.any()):
        raise ValueError(f"--holdout {share:g} cannot split {len(y):,} row(s) in two")
    if task.name == "classification" and (unseen := set(y[is_held]) - set(y[~is_held])):
        raise ValueError(f"--holdout leaves the search no row of the class {min(unseen)!r}")
    return is_held
