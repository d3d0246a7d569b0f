"""What the regressor and the classifier share: they take a table as it is."""

from dataclasses import dataclass
from typing import Any

import pandas as pd
from sklearn.utils.validation import check_is_fitted

from gpmark.estimators._base import SymbolicModel
from gpmark.estimators._inputs import checked_table, finite_columns
from gpmark.estimators._search import Task, job_count
from gpmark.io._data import Floats, Table
from gpmark.io._models import _levels


@dataclass(kw_only=True, eq=False, repr=False)
class TableModel(SymbolicModel):
    """An estimator whose columns may hold numbers, categories, dates and gaps."""

    @property
    def notes_(self) -> list[str]:
        """Which rows and columns the last `fit` or `refit` left out, and why."""
        check_is_fitted(self)
        return self._front.notes

    @property
    def levels_(self) -> pd.DataFrame:
        """The chosen formula's constants that depend on a level, with a row for each level.

        The level "(missing)" is that of an empty cell, and "(other)" has the pooled value.
        """
        return _levels.frame(self._predictor.tables, self._front.encoding or {})

    def variables(self, X: Table) -> pd.DataFrame:
        """The numbers that the chosen trees read for the rows of `X`.

        Gaps are filled, dates are elapsed time, and `a[origin]` and `missing(power)` are columns.
        """
        index = X.index if isinstance(X, pd.DataFrame) else None
        predictor, table = self._predictor, self._table(X)
        rows = pd.RangeIndex(len(next(iter(table.values()))))
        return pd.DataFrame(predictor.variables(table), rows if index is None else index)

    def _table(self, X: Table) -> dict[str, Any]:
        table = checked_table(self, X, fitting=False)
        return table if self._front.encoding else finite_columns(table)

    def _outputs(self, X: Table) -> Floats:
        """A row for each of `trees_`."""
        return self._predictor.outputs(self._table(X), job_count(self.n_jobs))

    def _findings(self, outcome: dict[str, Any], task: Task) -> dict[str, Any]:
        rows = task.rows
        categories = {name for name, column in (rows.encoding or {}).items() if column.levels}
        numeric = [name for name in rows.columns if name not in categories]
        domain = dict(zip(numeric, outcome["domain"], strict=True))
        notes = {"left_out": dict(rows.left_out), "unlabelled": rows.unlabelled}
        return {"domain": domain, "encoding": rows.encoding} | notes

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.categorical = True
        return tags
