"""Users' tables as named, checked NumPy columns."""

from collections import Counter
from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

Table: TypeAlias = Any
"""A data frame, a mapping from names to columns, or a 2-D array."""
Floats: TypeAlias = NDArray[np.float64]
Columns: TypeAlias = dict[str, NDArray[Any]]
Rows: TypeAlias = tuple[Columns, Floats, Floats]
"""The inputs, the target and the weights."""


def column_labels(table: Table) -> list[Any] | None:
    """The labels of the table's columns, or None for a plain array."""
    if isinstance(table, Mapping):
        return list(table)
    if isinstance(table, np.ndarray) and table.dtype.names:
        return list(table.dtype.names)
    # Arrow's `columns` are the values.
    if hasattr(type(table), "column_names"):
        return list(table.column_names)
    return list(table.columns) if hasattr(table, "columns") else None


def are_positions(labels: list[Any]) -> bool:
    """Whether these are the 0, 1, ... that pandas gives to unnamed columns, in any order."""
    return {label for label in labels if type(label) is int} == set(range(len(labels)))


def named_columns(table: Table) -> tuple[dict[str, Any], int]:
    """The table's columns as they are, and its number of rows. Unnamed ones are x0, x1, ..."""
    if (labels := column_labels(table)) is None:
        return _array_columns(table)
    prefix = "x" if are_positions(labels) else ""
    names = [prefix + str(label) for label in labels]
    if len(set(names)) < len(names):
        raise ValueError(f"two columns are named {Counter(names).most_common(1)[0][0]!r}")
    columns = {name: table[label] for name, label in zip(names, labels, strict=True)}
    for name, values in columns.items():
        if not hasattr(values, "__len__") or isinstance(values, str):
            raise ValueError(f"column {name!r} must be a sequence of numbers, not {values!r}")
    lengths = {len(values): name for name, values in columns.items()}
    if len(lengths) > 1:
        found = ", ".join(f"{name!r} has {rows}" for rows, name in lengths.items())
        raise ValueError(f"the columns differ in length: {found}")
    return columns, next(iter(lengths), len(table))


def output_columns(outputs: Any) -> dict[str, Any] | None:
    """A table's columns, of which unnamed ones are y0, y1, ...; None for a plain sequence."""
    labels = column_labels(outputs)
    if labels is None and np.ndim(outputs) != 2:
        return None
    columns = named_columns(outputs)[0]
    is_unnamed = labels is None or are_positions(labels)
    return {f"y{name[1:]}": values for name, values in columns.items()} if is_unnamed else columns


def _array_columns(table: Table) -> tuple[dict[str, Any], int]:
    array = np.asanyarray(table)
    if array.ndim != 2:
        raise ValueError(
            "expected a data frame, a mapping of columns or a 2-D array, not "
            f"{type(table).__name__} of shape {array.shape}; for one column use reshape(-1, 1)"
        )
    if isinstance(array, np.matrix):
        array = np.asarray(array)
    return {f"x{index}": column for index, column in enumerate(array.T)}, len(array)


def as_numbers(
    values: Any, label: str, dtype: DTypeLike = np.float64, *, strided: bool = False
) -> NDArray[Any]:
    """A 1-D array, contiguous unless it may be `strided`.

    Missing values become NaN; dates and non-numerals are refused.
    """
    array = np.asarray(values)
    if array.dtype.kind in "OUS":
        cells = [_as_number(cell, label, row) for row, cell in enumerate(array.ravel().tolist())]
        array = np.reshape(cells, array.shape)
    if array.dtype.kind not in "biuf":
        raise ValueError(f"{label} holds {array.dtype} values, not real numbers")
    if isinstance(values, np.ma.MaskedArray):
        array = np.where(values.mask, np.nan, array)
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim != 1:
        raise ValueError(f"{label} must have one value in each row, but has shape {array.shape}")
    is_usable = array.strides[0] % array.itemsize == 0 if strided else array.flags.c_contiguous
    if array.dtype == dtype and is_usable and array.flags.aligned:
        return array
    with np.errstate(over="ignore"):
        return array.astype(dtype, order="C")


def _as_number(cell: Any, label: str, row: int) -> float:
    if (number := cell_number(cell)) is None:
        raise ValueError(f"{label}, row {row}: {cell!r} is not a number")
    return number


def cell_number(cell: Any) -> float | None:
    """NaN for a missing cell, and None for one that holds something else than a number."""
    # Python would read a label such as "2020_01" as 202001.
    if isinstance(cell, str) and "_" in cell:
        return None
    try:
        return float(cell)
    except (TypeError, ValueError, OverflowError):
        is_blank = isinstance(cell, str) and not cell.strip(" ")
        return np.nan if is_blank or cell is None or type(cell).__name__ == "NAType" else None


def refuse_rows(is_bad: NDArray[np.bool_], values: NDArray[Any], label: str, why: str) -> None:
    if is_bad.any():
        row = int(is_bad.argmax())
        shown = "NaN" if np.isnan(values[row]) else values[row]
        raise ValueError(f"{label}, row {row}: {shown} {why}")


def as_truths(values: Any, label: str) -> NDArray[np.bool_]:
    """A contiguous 1-D Boolean array, from truth values or from 0 and 1."""
    if getattr(values, "dtype", None) == np.bool_ and not isinstance(values, np.ma.MaskedArray):
        return as_numbers(values, label, np.bool_)
    numbers = as_numbers(values, label)
    refuse_rows((numbers != 0) & (numbers != 1), numbers, label, "is not 0, 1, True or False")
    return numbers.astype(np.bool_)


def require_rows(values: NDArray[Any], label: str, rows: int) -> None:
    if len(values) != rows:
        raise ValueError(f"the inputs have {rows} rows, but {label} has length {len(values)}")


def checked_weights(sample_weight: Any, rows: int) -> Floats:
    weights = np.ones(rows) if sample_weight is None else as_numbers(sample_weight, "sample_weight")
    require_rows(weights, "sample_weight", rows)
    is_bad = ~np.isfinite(weights) | (weights < 0)
    refuse_rows(is_bad, weights, "sample_weight", "is not a finite number of at least 0")
    if not weights.any():
        raise ValueError("every sample_weight is zero")
    return weights


def weighted_rows(X: Table, y: Any, sample_weight: Any = None, target: str = "the target") -> Rows:
    """Copies of the finite columns, target and weights, without the rows of weight 0."""
    columns, rows = named_columns(X)
    if rows == 0:
        raise ValueError("the table has no rows")
    weights = checked_weights(sample_weight, rows)
    kept = weights > 0

    def checked(values: Any, label: str) -> Floats:
        numbers = as_numbers(values, label)
        require_rows(numbers, label, rows)
        refuse_rows(kept & ~np.isfinite(numbers), numbers, label, "is not a finite number")
        return numbers[kept]

    inputs = {name: checked(values, f"column {name!r}") for name, values in columns.items()}
    return inputs, checked(y, target), weights[kept] / weights.max()
