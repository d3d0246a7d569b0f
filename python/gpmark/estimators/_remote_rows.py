"""Rows with a mistyped input, which would bend a formula to reach them."""

import numpy as np
from numpy.typing import NDArray

from gpmark.estimators._course import TUNED
from gpmark.estimators._rows import Rows
from gpmark.io._data import Floats

CONFIG = TUNED["remote"]


def _is_far_above(values: Floats, most: int) -> NDArray[np.bool_]:
    """Up to `most` values beyond a gap that dwarfs both the others' range and their tail."""
    ordered = np.partition(values, (most, -most - 1))
    tail = np.sort(ordered[-most - 1 :])
    spans, gaps = tail[:-1] - ordered[most], np.diff(tail)
    for at in np.flatnonzero((spans > 0) & (gaps > CONFIG["ranges"] * spans)):
        # This scale is logarithmic beyond the usual size, so that a skewed column has no such gap.
        usual = np.median(np.abs(values[values != 0]))
        middle, edge, beyond = np.arcsinh(np.r_[np.median(values), tail[at : at + 2]] / usual)
        if beyond - edge > CONFIG["tails"] * (edge - middle):
            return np.asarray(values > tail[at])
    return np.zeros(len(values), np.bool_)


def remote_rows(rows: Rows) -> NDArray[np.intp]:
    """The user's positions of the few rows that have a remote input and an ordinary target."""
    most = min(CONFIG["most_rows"], int(CONFIG["share"] * len(rows.target)))
    is_remote, encoding = np.zeros(len(rows.target), np.bool_), rows.encoding or {}
    for name, values in rows.columns.items():
        if most and not (name in encoding and encoding[name].levels):
            with np.errstate(over="ignore"):
                is_remote |= _is_far_above(values, most) | _is_far_above(-values, most)
    if not 0 < is_remote.mean() <= CONFIG["share"]:
        return np.empty(0, np.intp)
    # A target beyond all others confirms its input.
    others = rows.target[~is_remote]
    is_ordinary = (others.min() <= rows.target) & (rows.target <= others.max())
    positions: NDArray[np.intp] = rows.positions[is_remote & is_ordinary]
    return positions
