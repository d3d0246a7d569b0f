"""A formula for a number."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import RegressorMixin
from sklearn.utils.validation import check_is_fitted

from gpmark._core import Tree
from gpmark.estimators._inputs import checked_table, checked_target, scored_rows, target_name
from gpmark.estimators._rows import encoded_rows, labelled_rows
from gpmark.estimators._search import Task
from gpmark.estimators._table import TableModel
from gpmark.io._data import Floats, Table, as_numbers
from gpmark.io._models import _uncertainty


@dataclass(kw_only=True, eq=False, repr=False)
class SymbolicRegressor(RegressorMixin, TableModel):  # type: ignore[misc]
    """Finds a formula that predicts a number from the columns of a table.

    A scikit-learn estimator. After `fit`, `tree_` and `formula_` are the chosen formula, in the
    table's own units and column names. `front_` has the best of each size, and `select` chooses
    another.
    """

    loss: str | float = "auto"
    """Or "squared", "absolute", "relative", "robust", "poisson", or a quantile such as 0.9."""

    def fit(self, X: Table, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Searches for formulas, and chooses one.

        `X` is a data frame, a mapping of columns or a 2-D array. It may hold categories, dates and
        gaps, and needs no scaling. On Ctrl-C the model keeps the best so far, and
        `gpmark.Interrupted` is raised.
        """
        return self._fit(self._task, X, y, sample_weight)

    def refit(self, X: Table, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fits the constants of every formula on the front to these rows."""
        return self._refit(self._task, X, y, sample_weight)

    def predict(self, X: Table) -> Floats:
        """The chosen formula's value on each row. Outside `domain_`, only a law extrapolates."""
        outputs: Floats = self._outputs(X)[0]
        return outputs

    def score(self, X: Table, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """R² on the rows that have a target."""
        from sklearn.metrics import r2_score

        return float(r2_score(**scored_rows(y, self.predict(X), sample_weight)))

    def predict_interval(self, X: Table, level: float = 0.9) -> tuple[Floats, Floats]:
        """For each row, the ends of a range that holds a new target with probability `level`."""
        uncertainty, predicted = self._estimated("prediction interval"), self.predict(X)
        columns = self._predictor.variables(self._table(X))
        return _uncertainty.interval(self.tree_, uncertainty, columns, predicted, level)

    @property
    def constants_(self) -> pd.DataFrame:
        """Each fitted constant's value, standard error and 95% interval, by its name in `form_`."""
        return _uncertainty.constants(self._estimated("constants_"))

    @property
    def form_(self) -> Tree:
        """The chosen tree with a name in the place of each fitted constant."""
        return Tree.parse(self._estimated("form_")["form"])

    @property
    def is_average_(self) -> bool:
        """Whether the chosen formula stands for an average of many, as no one form stood out."""
        check_is_fitted(self)
        return self._front.choice.is_average

    @property
    def loss_(self) -> str:
        """The noise model in use: `loss`, or the one that "auto" chose."""
        return self._known("loss_", lambda front: front.noise)

    @property
    def outliers_(self) -> NDArray[np.intp]:
        """The positions of the rows that the last `fit` or `refit` treated as outliers."""
        return np.array(self._known("outliers_", lambda front: front.outliers), np.intp)

    def _estimated(self, name: str) -> _uncertainty.Uncertainty:
        return self._known(name, lambda front: front.choice.uncertainty)

    def _findings(self, outcome: dict[str, Any], task: Task) -> dict[str, Any]:
        outliers = tuple(np.unique(task.rows.positions[outcome["outliers"]]).tolist())
        return super()._findings(outcome, task) | {"noise": outcome["loss"], "outliers": outliers}

    def _task(self, X: Table, y: Any, sample_weight: Any, *, fitting: bool) -> Task:
        table = checked_table(self, X, fitting=fitting)
        target = as_numbers(checked_target(self, y), "the target")
        weights, is_lost = labelled_rows(table, target, sample_weight)
        rows = encoded_rows(self, table, target, weights, is_lost, fitting=fitting)
        if fitting:
            self.target_name_ = target_name(y)
        kind = {"loss": str(self.loss), "is_average": not fitting and self.is_average_}
        return Task({"regression": kind}, rows)
