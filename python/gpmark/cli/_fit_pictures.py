"""The picture and the page of `gpmark fit`."""

import argparse
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpmark.cli._tasks import TASKS, Values, described
from gpmark.plots._models import draw_front
from gpmark.plots._rows import HeldOut, Rows


def write(
    options: argparse.Namespace,
    models: tuple[Any, Any],
    table: list[Any],
    is_held: NDArray[np.bool_],
    compared: tuple[Values, Values],
    summary: dict[str, Any],
) -> None:
    """`models` are those before and after the refit, and `table` is what `fit` takes, for all rows.

    `compared` are the actual and the predicted values that were scored.
    """
    (searched, model), held_out = models, None
    if is_held.any():
        # As for the printed score, a free run starts from the values just before the held-out rows.
        first, is_read = int(is_held.argmax()), is_held.copy()
        is_read[max(first - getattr(searched, "max_lag_", 0), 0) : first] = True
        held_out = HeldOut(searched, Rows.of(searched, *(part[is_read] for part in table)))
    if options.plot:
        title = f"{'Held-out' if held_out else 'Training'} rows: {described(summary['scores'])}"
        front = partial(draw_front, model, held_out.losses(model) if held_out else None)
        name = model._front.outputs or str(summary["target"])
        TASKS[options.task].draw(options.plot, name, *compared, title, front)
    if options.report:
        from gpmark.pages._report import write_report

        rows = Rows.of(model, *(part[~is_held | summary["refitted"]] for part in table))
        outliers = summary.get("outlier_rows")
        write_report(options.report, model, rows, held_out, summary["notes"], outliers)
