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
from gpmark._core import read_form
from gpmark._messages import joined
from gpmark.cli import _columns, _fit_course, _fit_form, _fit_knowledge, _fit_report, _tasks
from gpmark.cli._cluster import connected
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


class Job:
    """One target's rows and model."""

    def __init__(
        self, table: TableFile, name: str, others: list[str], options: argparse.Namespace, seed: int
    ) -> None:
        self.task, self.seed, first = _tasks.TASKS[options.task], seed, len(table.notes)
        X, target, weights = _rows(self.task, table, name, others, options)
        self.rows: list[Any] = [X, target] if weights is None else [X, target, weights]
        self.file_rows, self.notes = table.rows[X.index], list(table.notes)
        # These notes are this target's, and must not appear among the next one's.
        del table.notes[first:]
        holdout = options.holdout or _fit_form.holdout(options.form)
        self.is_held = _held_out(self.task, target.to_numpy(), holdout, seed)
        self.name = name
        self.model: Any = None

    def join(self, others: list["Job"]) -> None:
        """Takes their targets too, as further outputs of one system."""
        if not all(job.rows[0].index.equals(self.rows[0].index) for job in others):
            raise ValueError("the outputs of a system must have values in the same rows")
        self.rows[1] = pd.concat([job.rows[1] for job in (self, *others)], axis=1)
        self.name = joined(self.rows[1])

    @property
    def training(self) -> list[Any]:
        return [part[~self.is_held] for part in self.rows] if self.is_held.any() else self.rows

    def preface(self, form: str | None) -> str:
        X = self.rows[0]
        means = form or joined(X) or "its own past"
        notes = "".join(f"note: {note}\n" for note in self.notes)
        return f"{notes}{len(X):,} row(s); explaining {self.name} by {means}"

    def score(self) -> None:
        """A score is only honest before the constants have seen the held-out rows."""
        (X, target, *weights), model, task = self.rows, self.model, self.task
        y, scored = target.to_numpy(), self.is_held if self.is_held.any() else ~self.is_held
        self.compared = y[scored], task.predictions(model._predictor, X, y, scored)
        score = partial(task.scores, y[scored], weights=weights[0][scored] if weights else None)
        self.scores, self.scores_by_shape = score(self.compared[1]), {}
        for member in model._front.members:
            predictor = Predictor.of(model._front, self.name, model._predictor.classes, member)
            self.scores_by_shape[member.shape] = score(task.predictions(predictor, X, y, scored))
        self.searched = copy.copy(model)

    def front(self) -> list[Row]:
        scores = self.scores_by_shape | {self.model._front.choice.shape: self.scores}
        members = self.model._front.members
        return [Row(one.size, one.loss, scores.get(one.shape), one.trees) for one in members]

    def summary(self, seconds: float, is_refitted: bool) -> dict[str, Any]:
        (X, _, *weights), model = self.rows, self.model
        fitted_rows = self.file_rows if is_refitted else self.file_rows[~self.is_held]
        return {
            "task": self.task.name,
            "target": self.name,
            "inputs": list(model._front.encoding if model._front.has_form else X),
            "notes": self.notes,
            "rows": len(X),
            "held_out_rows": int(self.is_held.sum()),
            "refitted": is_refitted,
            "scores": self.scores,
            "seed": self.seed,
            "evaluations": int(model.evaluations_),
            "seconds": round(seconds, 3),
            "saved": None,
            "weighted": bool(weights),
        } | _fit_report.findings(model, fitted_rows)


def fit(options: argparse.Namespace) -> None:
    task = _tasks.TASKS[options.task]
    _tasks.refuse_foreign_options(task, options)
    model = _fit_course.estimator(task, options)
    seed = _fit_course.seed(model, options)
    model.set_params(**_settings(options, whole("seed", seed, 0)))
    if task.name == "ode":
        from gpmark.cli import _odes

        _odes.fit(model, options)
        return
    table = _columns.read(options)
    jobs, notation = _jobs(table, options, seed), table.notation
    model.set_params(**_fit_knowledge.settings(options, table, [job.rows for job in jobs]))
    sheet = {"cells": table.header, "first_row": table.rows[0]} if options.export == "excel" else {}
    del table
    # Arrow would keep the memory that held the file's text.
    pa.default_memory_pool().release_unused()
    preface = "\n".join(job.preface(options.form) for job in jobs)
    # A person sees this first, and can stop a wrong search. In a log it would precede an error.
    if is_watched():
        say(preface)

    if options.input_lags:
        given = dict(options.input_lags)
        model.input_lags = dict.fromkeys(jobs[0].rows[0], given.pop("", model.input_lags)) | given
    started = time.perf_counter()
    with connected(options.scheduler, options.checkpoint) as model.executor:
        interruption = _fit_all(model, "fit", [job.training for job in jobs])
    seconds = time.perf_counter() - started
    if not is_watched():
        say(preface)
    for job, own in zip(jobs, getattr(model, "estimators_", [model]), strict=True):
        job.model, own._notation = own, notation
        for note in own._front.notes:
            job.notes.append(note)
            say(f"note: {note}")
        job.score()
    is_refitted = any(job.is_held.any() for job in jobs) and not interruption
    if is_refitted:
        interruption = _fit_all(model, "refit", [job.rows for job in jobs])
    summaries = [job.summary(seconds, is_refitted and bool(job.is_held.any())) for job in jobs]
    # A full disk must not cost the printed formulas, nor a closed pipe the files.
    try:
        if options.out:
            model.save(options.out)
            summaries = [summary | {"saved": options.out} for summary in summaries]
        if options.plot or options.report:
            from gpmark.cli._fit_pictures import write

            [job] = jobs
            write(options, (job.searched, model), job.rows, job.is_held, job.compared, *summaries)
    finally:
        pairs = zip(summaries, jobs, strict=True)
        _fit_report.report([(one, job.front(), job.model) for one, job in pairs], sheet, options)
    if interruption:
        raise interruption


def _jobs(table: TableFile, options: argparse.Namespace, seed: int) -> list[Job]:
    names = list(dict.fromkeys(_columns.named(table, options.target))) or [
        table.find(options.target[0])
    ]
    if len(names) > 1 and options.task == "classification":
        raise ValueError("several targets are for regression and systems, not classification")
    for option in ("plot", "report", "export"):
        if len(names) > 1 and options.task == "regression" and getattr(options, option):
            remedy = "save the model with --out and use gpmark export --target"
            remedy = remedy if option == "export" else "fit that target alone"
            raise ValueError(f"--{option} is for one target; {remedy}")
    jobs = [
        Job(table, name, [other for other in names if other != name], options, seed)
        for name in names
    ]
    if len(jobs) > 1:
        # One model file has one set of columns.
        shared = [name for name in jobs[0].rows[0] if all(name in job.rows[0] for job in jobs)]
        for job in jobs:
            job.rows[0] = job.rows[0][shared]
        if options.task == "system":
            jobs[0].join(jobs[1:])
            del jobs[1:]
    _fit_form.require_columns(options.form, table.names, jobs[0].rows[0])
    return jobs


def _fit_all(model: Any, method: str, rows: list[list[Any]]) -> KeyboardInterrupt | None:
    """`rows` are the arguments of `fit` or `refit` for each target."""
    if len(rows) == 1:
        return interruption_of(getattr(model, method), *rows[0])
    return interruption_of(model._each_target, method, rows)


def interruption_of(fit: Callable[..., object], *rows: Any) -> KeyboardInterrupt | None:
    """Fits, and returns a Ctrl-C that left a model to report."""
    try:
        with warnings.catch_warnings():
            # These are printed as notes.
            warnings.filterwarnings("ignore", "left out |the target's unit|no free run")
            fit(*rows)
    except gpmark.Interrupted as error:
        if not hasattr(error.result, "trees_"):
            raise
        return error
    return None


def _functions(options: argparse.Namespace) -> Any:
    names = options.functions and " ".join(options.functions)
    return (
        [names or gpmark.SymbolicRegressor.functions, *options.define] if options.define else names
    )


def _settings(options: argparse.Namespace, seed: int) -> dict[str, Any]:
    """The estimator's options. Those not given keep its own defaults."""
    read = read_form if options.define else gpmark.Tree.from_infix
    same = "max_time max_evaluations max_size loss algorithm output_lags islands checkpoint form"
    settings = {name: getattr(options, name) for name in same.split()} | {
        "functions": _functions(options),
        "initial": options.initial and list(map(read, options.initial)),
        "start": options.form_start and dict(options.form_start),
        "limits": options.form_limits and dict(options.form_limits),
        "fixed": options.form_fixed and dict(options.form_fixed),
        "class_weight": "balanced" if options.balanced else None,
        "n_jobs": thread_count(options.threads) or -1,
    }
    given = {name: value for name, value in settings.items() if value is not None}
    return given | {"random_state": seed, "progress": None}


def _rows(
    task: Task, table: TableFile, name: str, others: list[str], options: argparse.Namespace
) -> tuple[pd.DataFrame, "pd.Series[Any]", Values | None]:
    """The inputs, the target and any weights. The table's notes say what was left out."""
    y = task.target(table, name)
    weighing = _columns.weights(table, name, options)
    options = argparse.Namespace(
        **vars(options) | {"ignore": [*options.ignore, *weighing, *others]}
    )
    columns = _columns.inputs(table, name, y, options)
    refuse_summaries(table, columns | {name: y})
    if not columns and task.name != "system":
        raise ValueError("; ".join([f"no column is left to explain {name!r}", *table.notes]))
    remedy = None if options.drop_missing else "fill it in, or give --drop-missing"
    is_strict = options.drop_missing or task.name == "system"
    needed = columns | {name: y} | weighing if is_strict else weighing
    is_complete = _columns.complete_rows(table, needed, remedy)
    if options.form:
        used = _fit_form.used_columns(options.form, columns) | {name: y}
        is_complete &= _columns.complete_rows(table, used, None)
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
    X.attrs["units"] = table.units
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
