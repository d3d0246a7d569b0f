"""The rows of a table that a fit uses, as the numbers that the core reads."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpmark.io._data import Columns, Floats, checked_weights, refuse_rows, require_rows
from gpmark.io._models._encoding import Column, Encoding, learn, relearn


class Rows(NamedTuple):
    columns: Columns
    target: Floats
    weights: Floats
    positions: Any = None
    """Of these rows among the user's, if some may have been left out."""
    encoding: Encoding | None = None
    left_out: Mapping[str, str] = {}
    """This and the next are as in `Front`."""
    unlabelled: int = 0


def labelled_rows(
    table: Mapping[str, Any], target: Floats, sample_weight: Any
) -> tuple[Floats, NDArray[np.bool_]]:
    """The weights, now 0 where the target is NaN, and which rows lost their weight that way."""
    rows = len(next(iter(table.values())))
    weights = checked_weights(sample_weight, rows)
    require_rows(target, "the target", rows)
    refuse_rows((weights > 0) & np.isinf(target), target, "the target", "is not a finite number")
    is_lost = (weights > 0) & np.isnan(target)
    weights = np.where(is_lost, 0.0, weights)
    if not weights.any():
        raise ValueError("the target is missing or NaN in every row")
    return weights, is_lost


def encoded_rows(
    estimator: Any,
    table: Mapping[str, Any],
    target: Floats,
    weights: Floats,
    is_lost: NDArray[np.bool_],
    *,
    fitting: bool,
) -> Rows:
    """Rows of weight 0 play no part, in the encoding either."""
    kept = weights > 0
    if fitting:
        encoding, columns, left_out = learn(table, kept)
        if not encoding:
            raise ValueError(
                "; ".join(["no column is left to explain the target", *left_out.values()])
            )
    else:
        known = estimator._front.encoding or dict.fromkeys(table, Column("number"))
        encoding, columns = relearn(known, table, kept)
        left_out = estimator._front.left_out
    rows = columns, target[kept], weights[kept] / weights.max(), np.flatnonzero(kept)
    return Rows(*rows, encoding, left_out, int(is_lost.sum()))
