"""Estimators' inputs, checked as scikit-learn checks them but with the column and row named."""

from collections.abc import Mapping
from enum import Enum
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse
from sklearn.utils.validation import (
    check_array,
    check_consistent_length,
    column_or_1d,
    validate_data,
)

from gpmark.io import _data
from gpmark.io._data import Columns, Floats, Table, as_numbers, named_columns, refuse_rows


def checked_table(estimator: Any, X: Table, *, fitting: bool) -> dict[str, Any]:
    """The columns of `X` under the names that the estimator's trees use. Nothing is converted."""
    # One kind of sparse matrix is a dict.
    labels = None if issparse(X) else _data.column_labels(X)
    if labels is None and not isinstance(X, np.ma.MaskedArray):
        # NumPy would turn the numbers in a list of mixed rows into text.
        is_mixed = isinstance(X, list | tuple) and np.asarray(X).dtype.kind in "SU"
        dtype = object if is_mixed else None
        X = check_array(
            X, dtype=dtype, ensure_all_finite=False, estimator=estimator, input_name="X"
        )
    columns, rows = named_columns(X)
    if rows == 0 or not columns:
        raise ValueError(f"the table is empty: it has {rows} rows and {len(columns)} columns")
    names = tuple(columns)
    is_named = labels is not None and not _data.are_positions(labels)
    if fitting:
        estimator._names = names
    elif labels and set(names) == set(estimator._names):
        if names == estimator._names:
            return columns
        # scikit-learn checks the order only if both tables have names.
        if not (is_named and hasattr(estimator, "feature_names_in_")):
            raise ValueError(f"the columns must be in the same order as in fit: {estimator._names}")
    # scikit-learn sees only names of type str, in frames that it knows, so it gets a stand-in.
    header = pd.DataFrame(columns=list(names)) if is_named else np.empty((0, len(names)))
    validate_data(estimator, header, reset=fitting, skip_check_array=True)
    return dict(zip(estimator._names, columns.values(), strict=True))


def finite(values: Any, label: str) -> Floats:
    numbers = as_numbers(values, label)
    refuse_rows(~np.isfinite(numbers), numbers, label, "is not a finite number")
    return numbers


def finite_columns(columns: Mapping[str, Any]) -> Columns:
    return {name: finite(values, f"column {name!r}") for name, values in columns.items()}


def checked_target(estimator: Any, y: Any) -> Any:
    if y is None:
        raise ValueError(
            f"{type(estimator).__name__} requires y to be passed, but the target y is None"
        )
    if isinstance(y, list | tuple) and y and isinstance(y[0], Enum) and isinstance(y[0], str):
        # NumPy would cut each member's name to the length of its value.
        y = np.array(y, object)
    return y if isinstance(y, np.ma.MaskedArray) else column_or_1d(np.asarray(y), warn=True)


def scored_rows(y: Any, predicted: Any, sample_weight: Any) -> dict[str, Any]:
    """The arguments of one of scikit-learn's metrics, without the rows that have no target."""
    parts = {"y_true": y, "y_pred": predicted, "sample_weight": sample_weight}
    if not (is_missing := pd.isna(np.asarray(y)).ravel()).any():
        return parts
    check_consistent_length(*parts.values())
    given = {name: np.ravel(part) for name, part in parts.items() if part is not None}
    return {name: pd.Series(part[~is_missing]).infer_objects() for name, part in given.items()}


def target_name(y: Any) -> str:
    names = list(getattr(y, "columns", [getattr(y, "name", None)]))
    return names[0] if len(names) == 1 and isinstance(names[0], str) else "y"
