"""The page of `gpmark fit --report`."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpmark.pages._report import HeldOut, write_report
from gpmark.plots._rows import Rows


def write(
    path: str,
    models: tuple[Any, Any],
    table: list[Any],
    is_held: NDArray[np.bool_],
    summary: dict[str, Any],
) -> None:
    """`models` are those before and after the refit. `table` is what `fit` takes, for all rows."""
    searched, model = models
    is_fitted = ~is_held | summary["refitted"]
    rows, held_out = Rows.of(model, *(part[is_fitted] for part in table)), None
    if is_held.any():
        # As for the printed score, a free run starts from the values just before the held-out rows.
        first, is_read = int(is_held.argmax()), is_held.copy()
        is_read[first - getattr(searched, "max_lag_", 0) : first] = True
        held_out = HeldOut(searched, Rows.of(searched, *(part[is_read] for part in table)))
    write_report(path, model, rows, held_out, summary["notes"], summary.get("outlier_rows"))
