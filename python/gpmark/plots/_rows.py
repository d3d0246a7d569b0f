"""The rows that a fitted model is drawn over, and its losses on them."""

import copy
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from gpmark import _core
from gpmark._own_code import PYTHON_LOSS, loss_name, python_loss
from gpmark.io._data import (
    Floats,
    Table,
    as_numbers,
    cell_number,
    column_labels,
    named_columns,
    refuse_rows,
    require_rows,
)
from gpmark.io._kinds import CATEGORIES, Kind
from gpmark.io._models._encoding import read

MOST_POINTS = 2000
"""More dots than this show nothing new."""
MOST_SCORED = 100_000


def task_of(model: Any) -> Literal["regression", "classification", "system"]:
    from sklearn.utils.validation import check_is_fitted

    from gpmark.estimators._base import SymbolicModel

    if not isinstance(model, SymbolicModel):
        raise TypeError(f"expected one of gpmark's estimators, not {type(model).__name__}")
    check_is_fitted(model)
    if hasattr(model, "estimators_"):
        raise ValueError("this model has several targets; show one of its estimators_")
    if hasattr(model, "classes_"):
        return "classification"
    if hasattr(model, "state_names_"):
        raise TypeError("for differential equations, use paths, phase_portrait or front(model)")
    return "system" if hasattr(model, "simulate") else "regression"


class Rows(NamedTuple):
    """The inputs under the model's names for them. A class is its position in `classes_`."""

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
        from gpmark.estimators._records import inputs_of, outputs_of, split_records

        if len(records := split_records(u, y)) > 1:
            raise ValueError(f"a picture shows one record, not {len(records)}")
        [(u, y)] = records
        inputs = inputs_of(model, u, fitting=False)
        output = model._outputs_of(outputs_of(y, model.target_names_, "y"))
        frame = pd.DataFrame(inputs) if inputs else pd.DataFrame(index=range(len(u)))
        require_rows(np.ones(len(output)), "y", len(frame))
        return cls(frame, output, np.ones(len(output)))

    def take(self, positions: NDArray[np.intp]) -> Self:
        X = self.X.iloc[positions].reset_index(drop=True)
        return type(self)(X, self.y[positions], self.weights[positions])

    def sample(self, most: int) -> Self:
        """The same rows each time."""
        if len(self.y) <= most:
            return self
        return self.take(np.sort(np.random.default_rng(0).choice(len(self.y), most, replace=False)))


class HeldOut(NamedTuple):
    """Rows, and a model that has not seen them."""

    model: Any
    rows: Rows

    def losses(self, shown: Any) -> dict[int, float]:
        """By the sizes on the front of `shown`, which is the model or a refit of it.

        A formula that the refit has simplified has none, unless it is the chosen one.
        """
        before, after = self.model._front, shown._front
        # A refit may choose another noise model.
        losses = _front_losses(*self, getattr(shown, "loss_", None))
        if before is after:
            return {one.size: loss for one, loss in zip(after.members, losses, strict=True)}
        by_shape = {one.shape: loss for one, loss in zip(before.members, losses, strict=True)}
        by_shape[after.choice.shape] = losses[before.chosen]
        return {one.size: by_shape[one.shape] for one in after.members if one.shape in by_shape}


def _frame(model: Any, X: Table) -> pd.DataFrame:
    (columns, count), names, known = named_columns(X), model._names, input_columns(model)
    if column_labels(X) is None and len(columns) == len(names):
        columns = dict(zip(names, columns.values(), strict=True))
    if lacking := [name for name in known if name not in columns]:
        raise ValueError(f"the table has no column {lacking[0]!r}")
    kinds = {name: column.kind for name, column in (model._front.encoding or {}).items()}
    gaps = np.full(count, np.nan)
    cells = {
        name: _cells(name, columns[name], kinds.get(name, "number")) if name in known else gaps
        for name in names
    }
    return pd.DataFrame(cells, copy=False)


def _cells(name: str, values: Any, kind: Kind) -> Any:
    """As the model reads them: numbers, dates in UTC, durations or levels, with NaN for a gap."""
    cells = read(name, values, kind)
    if kind == "number":
        return cells
    if kind not in CATEGORIES:
        with np.errstate(invalid="ignore"):
            return np.round(cells * 1e6).astype("M8[us]" if kind == "date" else "m8[us]")
    levels = sorted(filter(None, cells.categories), key=_in_order)
    return cells.set_categories(levels)


def _in_order(level: str) -> tuple[float, str]:
    number = cell_number(level)
    return np.inf if number is None or np.isnan(number) else number, level


def _codes(model: Any, y: Any) -> Floats:
    labels = pd.Index(np.ravel(y))
    codes = pd.Index(model.classes_).get_indexer(labels)
    if (is_unseen := (codes < 0) & labels.notna()).any():
        raise ValueError(f"the label {labels[is_unseen][0]!r} was not seen in fit")
    return np.where(codes < 0, np.nan, codes)


def input_columns(model: Any) -> list[str]:
    """All but those that the fit left out."""
    return list(model._names if model._front.encoding is None else model._front.encoding)


def used_columns(model: Any) -> list[str]:
    """The inputs that the chosen formula reads, in the table's order."""
    used = model._predictor.used_columns
    return [name for name in model._names if name in used]


def with_band(model: Any, X: pd.DataFrame, level: float) -> Floats:
    """Three rows: the predictions, and the ends of their intervals, or NaN if there are none."""
    predicted = model.predict(X)
    if hasattr(model, "classes_") or not hasattr(model, "constants_"):
        return np.stack([predicted, *np.full((2, len(X)), np.nan)])
    return np.stack([predicted, *model.predict_interval(X, level)])


def free_run(model: Any, rows: Rows) -> Floats:
    simulated: Floats = model.predict(rows.X, rows.y, steps=len(rows.y))
    return simulated


def _front_losses(model: Any, rows: Rows, noise: str | None) -> Floats:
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
    noise, chosen, loss = noise or loss_name(model.loss), model._front.chosen, model.loss
    function = python_loss(loss) if callable(loss) and noise == PYTHON_LOSS else None

    def losses(outputs: list[Floats], y: Floats) -> Floats:
        return np.array(_core.losses(noise, outputs, chosen, y, rows.weights, function))

    try:
        if rows.y.ndim == 1:
            return losses(outputs, rows.y)
        each = [losses([run[:, at] for run in outputs], y) for at, y in enumerate(rows.y.T)]
        return np.asarray(np.prod(np.power(each, 1 / len(each)), axis=0))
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
