"""Tables of numbers as people read them, and as CSV."""

import math
from collections.abc import Callable
from typing import Any

import pandas as pd

from gpmark.experiments._grid import GRID
from gpmark.io._escapes import as_cell

MISSING = "–"
SPARE = ["success", "median evaluations", "expected factor"]
"""Columns of the summary's text for which a terminal or a paper has no room."""


def number(value: float, layout: str = ".4g") -> str:
    if math.isinf(value):
        return "∞" if value > 0 else "-∞"
    return MISSING if math.isnan(value) else format(value, layout)


def count(value: float) -> str:
    """Evaluations, with no more digits than an estimate has."""
    if 1e6 <= value < math.inf:
        return f"{value / 1e6:,.2f} M"
    return number(float(f"{value:.3g}") if value >= 1e4 else value, ",.0f")


def fitness(value: float) -> str:
    """With the digits that tell it from a perfect 1."""
    is_nearly_one = 0.99 < value < 1
    return number(value, f".{min(16, 2 - int(math.log10(1 - value)))}f" if is_nearly_one else ".4g")


def level(value: Any) -> str:
    """A setting of a grid."""
    return number(value, ".12g") if isinstance(value, float) else str(value)


def settings_of(summary: pd.DataFrame) -> list[str]:
    """The columns that grids have added."""
    names = list(summary.columns)
    return names[names.index(GRID) + 1 : names.index("trials")] if GRID in names else []


def with_interval(row: Any, name: str, show: Callable[[float], str] = count) -> str:
    """A column such as `mean_evaluations`, with `mean_low` and `mean_high`."""
    stem = name.partition("_")[0]
    middle, low, high = (show(getattr(row, c)) for c in (name, f"{stem}_low", f"{stem}_high"))
    return middle if MISSING in (low, high) else f"{middle} ({low}–{high})"


def summary_text(summary: pd.DataFrame) -> pd.DataFrame:
    """Leaves out the columns that say nothing."""

    def describe(row: Any) -> dict[str, str]:
        return {
            "problem": row.problem,
            "algorithm": row.algorithm,
            "solved": f"{row.solved}/{row.trials}",
            "failed": str(row.failed or MISSING),
            "success": with_interval(row, "success_rate", "{:.0%}".format),
            "mean evaluations": with_interval(row, "mean_evaluations"),
            "median evaluations": with_interval(row, "median_evaluations"),
            "expected evaluations": with_interval(row, "expected_evaluations"),
            "factor": number(row.factor, ".2f"),
            "expected factor": number(row.expected_factor, ".2f"),
            "fitness": fitness(row.median_fitness),
            "test fitness": fitness(row.median_test_fitness),
            "size": number(row.median_size, ",.0f"),
            "seconds": number(row.mean_seconds, ".3g"),
        }

    table = pd.DataFrame(map(describe, summary.itertuples()))
    for place, name in enumerate(settings_of(summary), 2):
        table["algorithm"] = summary[GRID].fillna(summary["algorithm"])
        title = name.replace("_", " ")
        table.insert(
            place, f"{title} setting" if title in table else title, summary[name].map(level)
        )
    return table.loc[:, (table != MISSING).any()]


def comparison_text(comparison: pd.DataFrame) -> pd.DataFrame:
    def describe(row: Any) -> dict[str, str]:
        show = count if row.metric.endswith("evaluations") else fitness
        return {
            "problem": row.problem,
            "algorithm": row.algorithm,
            "baseline": row.baseline,
            "metric": row.metric.replace("_", " "),
            "median": show(row.median),
            "baseline's": show(row.baseline_median),
            "A12": number(row.a12, ".2f"),
            "p": number(row.p, ".2g"),
            "Holm p": number(row.p_holm, ".2g"),
            "solved": f"{row.solved} against {row.baseline_solved}",
            "Fisher Holm p": number(row.fisher_p_holm, ".2g"),
        }

    return pd.DataFrame(map(describe, comparison.itertuples()))


def ranks_table(ranks: pd.DataFrame) -> pd.DataFrame:
    """A row for each algorithm, from the best, with its mean rank and its rank on each problem."""
    own = ("algorithm", "mean_rank", "mean rank")
    table = ranks.T.rename(columns=lambda name: f"{name} (problem)" if name in own else name)
    table.insert(0, "mean_rank", ranks.mean())
    return table.sort_values("mean_rank", kind="stable").reset_index()


def ranks_text(ranks: pd.DataFrame) -> pd.DataFrame:
    table = ranks_table(ranks)
    text = table.map(level).assign(mean_rank=table["mean_rank"].map("{:.2f}".format))
    return text.rename(columns={"mean_rank": "mean rank"})


def to_plain(text: pd.DataFrame) -> str:
    rows = [list(text.columns), *text.to_numpy().tolist()]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def to_csv(table: pd.DataFrame) -> str:
    safe = table.map(lambda cell: as_cell(cell) if isinstance(cell, str) else cell)
    return safe.rename(columns=as_cell).to_csv(index=False, lineterminator="\n")
