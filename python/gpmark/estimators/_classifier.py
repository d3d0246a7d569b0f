"""Formulas for labels."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets

from gpmark.estimators._inputs import checked_table, checked_target, scored_rows, target_name
from gpmark.estimators._rows import labelled_rows
from gpmark.estimators._search import Task
from gpmark.estimators._table import TableModel
from gpmark.io._data import Floats, Table, checked_weights, refuse_rows
from gpmark.io._models import log_probabilities


@dataclass(kw_only=True, eq=False, repr=False)
class SymbolicClassifier(ClassifierMixin, TableModel):  # type: ignore[misc]
    """Finds a formula for each class, whose softmax gives the probabilities, by log loss.

    Two classes need only one: the log-odds of the second of `classes_`. After `fit`: `trees_`,
    `formula_` and `front_`, whose sizes are those of each model's largest formula.
    """

    max_size: int = 40
    """The most nodes in each class's formula."""
    class_weight: Mapping[Any, float] | Literal["balanced"] | None = None
    """Multiplies `sample_weight`. "balanced" gives each class the same total weight."""

    def fit(self, X: Table, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Searches for formulas, with an equal share of the budget for each class.

        On Ctrl-C the model keeps the best so far, and `gpmark.Interrupted` is raised.
        """
        return self._fit(self._task, X, y, sample_weight)

    def refit(self, X: Table, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fits the constants of every formula on the front to these rows."""
        return self._refit(self._task, X, y, sample_weight)

    def decision_function(self, X: Table) -> Floats:
        """The formulas' values: one column for each class, or a 1-D array for two classes."""
        scores = np.nan_to_num(self._scores(X), copy=False)
        return scores.ravel() if len(scores) == 1 else scores.T

    def predict_log_proba(self, X: Table) -> Floats:
        """The logarithms of `predict_proba`."""
        return log_probabilities(self._scores(X)).T

    def predict_proba(self, X: Table) -> Floats:
        """For each row, the probability of each of `classes_`."""
        return np.exp(log_probabilities(self._scores(X)).T)

    def predict(self, X: Table) -> NDArray[Any]:
        """Each row's likeliest label."""
        return self._predictor.labels(self._scores(X))

    def score(self, X: Table, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """The accuracy on the rows that have a label."""
        from sklearn.metrics import accuracy_score

        return float(accuracy_score(**scored_rows(y, self.predict(X), sample_weight)))

    def _scores(self, X: Table) -> Floats:
        """Warns of NaN, which only a model from a version 1 file gives, as it has no domain."""
        scores = self._outputs(X)
        if (is_undefined := np.isnan(scores).any(axis=0)).any():
            warnings.warn(
                f"a formula is undefined on {is_undefined.sum():,} row(s), first on row "
                f"{is_undefined.argmax()}; it counts as 0 there",
                RuntimeWarning,
                stacklevel=3,
            )
        return scores

    def _task(self, X: Table, y: Any, sample_weight: Any, *, fitting: bool) -> Task:
        table = checked_table(self, X, fitting=fitting)
        labels, is_known = _checked_labels(checked_target(self, y))
        if fitting:
            self.classes_, self.target_name_ = _distinct(labels), target_name(y)
        codes = pd.Index(self.classes_).get_indexer(pd.Index(labels))
        if (codes < 0).any():
            raise ValueError(f"the label {labels[codes.argmin()]!r} was not seen in fit")
        target = np.full(len(is_known), np.nan)
        target[is_known] = codes
        weights, is_lost = labelled_rows(table, target, sample_weight)
        if self.class_weight is not None:
            weights /= weights.max()
            weights[is_known] *= self._class_weights(codes, weights[is_known])[codes]
            checked_weights(weights, len(weights))
        if len(present := np.unique(target[weights > 0])) < 2:
            only = self.classes_[int(present[0])]
            raise ValueError(
                f"the target has only one class, {only}; a classifier needs two or more"
            )
        kind = {"classification": {"classes": len(self.classes_)}}
        return self._encoded(kind, table, target, (weights, is_lost), fitting=fitting)

    def _class_weights(self, codes: NDArray[np.intp], weights: Floats) -> Floats:
        if self.class_weight == "balanced":
            totals = np.bincount(codes, weights, len(self.classes_))
            return np.asarray(1 / np.where(totals > 0, totals, 1))
        if not isinstance(self.class_weight, Mapping):
            raise ValueError(
                f'class_weight must be a mapping, "balanced" or None, not {self.class_weight!r}'
            )
        given, is_given = np.ones(len(self.classes_)), np.zeros(len(self.classes_), bool)
        for key, weight in self.class_weight.items():
            # Not by hash, which differs between equal dates of NumPy and pandas.
            is_class = np.array([label == key for label in self.classes_], bool)
            given[is_class], is_given[is_class] = weight, True
        # A fold may lack a class, so a spare key counts as a typo only if a class has no weight.
        if is_given.sum() < min(len(self.class_weight), len(given)):
            raise ValueError(
                f"the classes {self.classes_[~is_given].tolist()} are not in class_weight, "
                f"and not all of its keys {list(self.class_weight)} are classes"
            )
        if not (np.isfinite(given) & (given >= 0)).all():
            raise ValueError(f"class_weight must be finite and at least 0: {self.class_weight}")
        return given


def _checked_labels(given: NDArray[Any]) -> tuple[NDArray[Any], NDArray[np.bool_]]:
    """The labels that are not missing, and which rows have them."""
    if given.dtype.kind == "f":
        refuse_rows(np.isinf(given), given, "the target", "is not a finite number")
    is_known = ~(pd.isna(np.asarray(given)) | np.ma.getmaskarray(given))
    if len(given) and not is_known.any():
        raise ValueError("the target is missing or NaN in every row")
    labels = np.asarray(given)[is_known]
    if labels.dtype.kind == "O" and not isinstance(labels[0], str):
        labels = np.asarray(pd.Series(labels).infer_objects())
    if labels.dtype.kind == "O" and len(kinds := {type(label).__name__ for label in labels}) > 1:
        raise ValueError(f"the labels are of mixed types: {', '.join(sorted(kinds))}")
    if labels.dtype.kind == "f" and len(np.unique(labels)) > max(2, len(labels) ** 0.5):
        check_classification_targets(labels)
    return labels, is_known


def _distinct(labels: NDArray[Any]) -> NDArray[Any]:
    """Sorted, or as they first appear if they have no order, as an enum's members have none."""
    try:
        return np.unique(labels)
    except TypeError:
        return np.asarray(pd.unique(labels))
