"""Several targets: a model for each, fitted side by side."""

import math
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from functools import partial
from numbers import Integral
from threading import Event
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.utils.validation import check_random_state

from gpmark._checks import flag, number
from gpmark.estimators._search import job_count
from gpmark.io._data import as_numbers, column_labels, named_columns
from gpmark.run._result import Interrupted

SHARED = "feature_names_in_", "n_features_in_", "seed_"
"""The attributes that a model of several targets copies from that of its first."""
POLL_SECONDS = 0.1


def columns(y: Any) -> "list[pd.Series[Any]] | None":
    """Each of two or more targets, with its name."""
    labels = None if isinstance(y, pd.Series) else column_labels(y)
    if labels is None:
        y = y if isinstance(y, np.ndarray) else np.asarray(y)
        if y.ndim != 2:
            return None
    if (y.shape[1] if labels is None else len(labels)) < 2:
        return None
    given = named_columns(y)[0]
    is_named = labels is not None and all(isinstance(label, str) for label in labels)
    names = list(given) if is_named else [f"y{at}" for at in range(len(given))]
    pairs = zip(names, given.values(), strict=True)
    return [pd.Series(as_numbers(own, f"the target {name!r}"), name=name) for name, own in pairs]


def matched(models: Sequence[Any], y: Any) -> "list[pd.Series[Any]]":
    """The targets of `y` in the order of fitted models: by name if they have those, or by place."""
    targets, names = columns(y) or [], [model.target_name_ for model in models]
    if len(targets) != len(models):
        raise ValueError(f"y must have a column for each of the model's targets: {names}")
    by_name = {target.name: target for target in targets}
    return [by_name[name] for name in names] if by_name.keys() == set(names) else targets


def offspring(parent: Any, count: int) -> list[Any]:
    """A model for each target, with the parent's options. All have one seed."""
    earlier = getattr(parent, "estimators_", []) if flag("warm_start", parent.warm_start) else []
    if earlier and len(earlier) != count:
        raise ValueError(f"a warm start needs the model's own targets: {parent.target_names_}")
    options = parent.get_params(deep=False)
    if not (isinstance(parent.random_state, Integral) or earlier or parent.checkpoint):
        options["random_state"] = check_random_state(parent.random_state).randint(2**31 - 1)
    models = [one.set_params(**options) for one in earlier or map(clone, [parent] * count)]
    for at, model in enumerate(models):
        model._config = parent._config
        model.checkpoint = parent.checkpoint and f"{parent.checkpoint}.{at}"
    return models


def side_by_side(models: Sequence[Any], method: str, rows: Sequence[Sequence[Any]]) -> bool:
    """Calls each model's `fit` or `refit` on its `rows`. Returns whether Ctrl-C cut that short.

    The models have equal options, and share the threads and the time that those allow.
    """
    own = {name: getattr(models[0], name) for name in ("n_jobs", "max_time", "progress")}
    threads, stop = job_count(own["n_jobs"]), Event()
    workers = min(threads, len(models))
    turns = math.ceil(len(models) / workers)
    seconds = own["max_time"] and number("max_time", own["max_time"]) / turns
    for at, model in enumerate(models):
        model.n_jobs = threads // workers + (at < threads % workers)
        # Bars side by side would write over each other.
        model.progress = own["progress"] if at % workers == 0 else False
        model.max_time, model._stop = seconds, stop
    calls = [partial(getattr(one, method), *data) for one, data in zip(models, rows, strict=True)]
    try:
        return _run(calls, [data[1].name for data in rows], workers, stop)
    finally:
        for model in models:
            vars(model).update(own)
            del model._stop


def _run(
    calls: Sequence[Callable[[], object]], names: list[str], workers: int, stop: Event
) -> bool:
    with ThreadPoolExecutor(workers) as pool:
        futures = [pool.submit(call) for call in calls]
        is_interrupted = False
        while not all(future.done() for future in futures):
            try:
                done, _ = wait(futures, POLL_SECONDS)
            except KeyboardInterrupt:
                done, is_interrupted = set(), True
            if is_interrupted or any(future.exception() for future in done):
                stop.set()
    errors = [(name, future.exception()) for name, future in zip(names, futures, strict=True)]
    # The error that stopped the others comes first.
    for name, error in sorted(errors, key=lambda pair: isinstance(pair[1], KeyboardInterrupt)):
        if type(error) is ValueError:
            raise ValueError(f"for the target {name!r}: {error}") from None
        if error and not isinstance(error, Interrupted):
            raise error
    return is_interrupted or any(error for _, error in errors)


def adopt(parent: Any, models: list[Any]) -> None:
    forget(parent)
    vars(parent).update({name: value for name, value in vars(models[0]).items() if name in SHARED})
    parent.estimators_, parent.target_names_ = models, [model.target_name_ for model in models]
    parent.evaluations_ = sum(model.evaluations_ for model in models)


def forget(parent: Any) -> None:
    for name in (*SHARED, "estimators_", "target_names_", "target_name_", "_front", "_histories"):
        vars(parent).pop(name, None)
