"""The rows that a fitted model is drawn over, and its losses on them."""

import copy
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from gpmark import _core
from gpmark.io._data import (
    Floats,
    Table,
    as_numbers,
    column_labels,
    named_columns,
    refuse_rows,
    require_rows,
)

MOST_POINTS = 2000
"""More dots than this show nothing new."""
MOST_SCORED = 100_000


def task_of(model: Any) -> Literal["regression", "classification", "system"]:
    from sklearn.utils.validation import check_is_fitted

    from gpmark.estimators._base import SymbolicModel

    if not isinstance(model, SymbolicModel):
        raise TypeError(f"expected one of gpmark's estimators, not {type(model).__name__}")
    check_is_fitted(model)
    if hasattr(model, "classes_"):
        return "classification"
    return "system" if hasattr(model, "simulate") else "regression"


class Rows(NamedTuple):
    """Raw inputs under the model's names for them. A class is its position in `classes_`."""

    X: pd.DataFrame
    y: NDArray[Any]
    weights: Floats

    @classmethod
    def of(cls, model: Any, X: Table, y: Any, sample_weight: ArrayLike | None = None) -> Self:
        """Without the rows that have no target or no weight."""
        task = task_of(model)
        if X is None or y is None:
            raise ValueError("give both X and y")
        if task == "system":
            return cls._of_record(model, X, y)
        frame = _frame(model, X)
        target = _codes(model, y) if task == "classification" else as_numbers(y, "y")
        require_rows(target, "y", len(frame))
        given = np.ones(len(frame)) if sample_weight is None else sample_weight
        weights = as_numbers(given, "sample_weight")
        require_rows(weights, "sample_weight", len(frame))
        refuse_rows(np.isinf(target), target, "y", "is not a finite number")
        rows = cls(frame, target, weights)
        is_kept = ~np.isnan(target) & (weights > 0)
        if not is_kept.any():
            raise ValueError("there is no row with a target to draw")
        return rows if is_kept.all() else rows.take(np.flatnonzero(is_kept))

    @classmethod
    def _of_record(cls, model: Any, u: Table, y: Any) -> Self:
        from gpmark.estimators._records import inputs_of, output_of, split_records

        if len(records := split_records(u, y)) > 1:
            raise ValueError(f"a picture shows one record, not {len(records)}")
        [(u, y)] = records
        output, inputs = output_of(y, "y"), inputs_of(model, u, fitting=False)
        frame = pd.DataFrame(inputs) if inputs else pd.DataFrame(index=range(len(u)))
        require_rows(output, "y", len(frame))
        return cls(frame, output, np.ones(len(output)))

    def take(self, positions: NDArray[np.intp]) -> Self:
        X = self.X.iloc[positions].reset_index(drop=True)
        return type(self)(X, self.y[positions], self.weights[positions])

    def sample(self, most: int) -> Self:
        """The same rows each time."""
        if len(self.y) <= most:
            return self
        return self.take(np.sort(np.random.default_rng(0).choice(len(self.y), most, replace=False)))


def _frame(model: Any, X: Table) -> pd.DataFrame:
    columns, names = named_columns(X)[0], model._names
    if column_labels(X) is None and len(columns) == len(names):
        columns = dict(zip(names, columns.values(), strict=True))
    if lacking := [name for name in names if name not in columns]:
        raise ValueError(f"the table has no column {lacking[0]!r}")
    return pd.DataFrame({name: _series(columns[name]) for name in names}, copy=False)


def _series(values: Any) -> "pd.Series[Any]":
    values = values.to_pandas() if hasattr(values, "to_pandas") else values
    return pd.Series(values).reset_index(drop=True).infer_objects()


def _codes(model: Any, y: Any) -> Floats:
    labels = pd.Index(np.ravel(y))
    codes = pd.Index(model.classes_).get_indexer(labels)
    if (is_unseen := (codes < 0) & labels.notna()).any():
        raise ValueError(f"the label {labels[is_unseen][0]!r} was not seen in fit")
    return np.where(codes < 0, np.nan, codes)


def used_columns(model: Any) -> list[str]:
    """The inputs that the chosen formula reads, in the table's order."""
    used = {name for tree in model.trees_ for name in tree.variables}
    return [name for name in model._names if name in used]


def with_band(model: Any, X: pd.DataFrame, level: float) -> Floats:
    """Three rows: the predictions, and the ends of their intervals, or NaN if there are none."""
    predicted = model.predict(X)
    if not hasattr(model, "constants_"):
        return np.stack([predicted, *np.full((2, len(X)), np.nan)])
    return np.stack([predicted, *model.predict_interval(X, level)])


def free_run(model: Any, rows: Rows) -> Floats:
    simulated: Floats = model.predict(rows.X, rows.y, steps=len(rows.y))
    return simulated


def front_losses(model: Any, rows: Rows) -> Floats:
    """Each member's loss on `rows`, measured as in `front_`."""
    task = task_of(model)
    if task == "classification":
        return _log_losses(model, rows.sample(MOST_SCORED))
    if task == "system":
        known = max(member.max_lag_ for member in _members(model))
        if known >= len(rows.y):
            return np.full(len(model.front_), np.inf)
        outputs = [free_run(member, rows)[known:] for member in _members(model)]
        rows = rows.take(np.arange(known, len(rows.y)))
    else:
        rows = rows.sample(MOST_SCORED)
        outputs = [member.predict(rows.X) for member in _members(model)]
    noise = getattr(model, "loss_", model.loss)
    try:
        return np.array(_core.losses(noise, outputs, model._front.chosen, rows.y, rows.weights))
    except ValueError:
        # These rows cannot come from the noise model, as a count below 0 cannot.
        return np.full(len(outputs), np.inf)


def _log_losses(model: Any, rows: Rows) -> Floats:
    codes, weights = rows.y.astype(np.intp), rows.weights
    if model.class_weight is not None:
        weights = weights * model._class_weights(codes, weights)[codes]
    own = [one.predict_log_proba(rows.X)[np.arange(len(codes)), codes] for one in _members(model)]
    return -np.average(np.array(own), axis=1, weights=weights)


def _members(model: Any) -> Iterator[Any]:
    return (copy.copy(model).select(member.size) for member in model._front.members)
