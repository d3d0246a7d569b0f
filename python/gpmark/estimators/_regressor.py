"""A formula for a number."""

from dataclasses import dataclass
from typing import Any, Self

import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin
from sklearn.utils.validation import check_is_fitted

from gpmark._checks import number
from gpmark._core import Tree
from gpmark.estimators import _uncertainty
from gpmark.estimators._base import SymbolicModel
from gpmark.estimators._inputs import checked_table, checked_target, finite_columns, target_name
from gpmark.estimators._search import Task
from gpmark.io._data import Floats, Table, weighted_rows


@dataclass(kw_only=True, eq=False, repr=False)
class SymbolicRegressor(RegressorMixin, SymbolicModel):  # type: ignore[misc]
    """Finds a formula that predicts a number from the columns of a table.

    A scikit-learn estimator. After `fit`, `tree_` and `formula_` are the chosen formula, in the
    table's own units and column names. `front_` has the best of each size, and `select` chooses
    another.
    """

    loss: str | float = "auto"
    """Or "squared", "absolute", "relative", "robust", "poisson", or a quantile such as 0.9."""

    def fit(self, X: Table, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Searches for formulas, and chooses one.

        `X` is a data frame, a mapping of columns or a 2-D array, and needs no scaling. On Ctrl-C
        the model keeps the best so far, and `gpmark.Interrupted` is raised.
        """
        return self._fit(lambda: self._task(X, y, sample_weight, fitting=True))

    def refit(self, X: Table, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fits the constants of every formula on the front to these rows."""
        check_is_fitted(self)
        return self._refit(self._task(X, y, sample_weight, fitting=False))

    def predict(self, X: Table) -> Floats:
        """The chosen formula's value on each row. Outside `domain_`, only a law extrapolates."""
        outputs: Floats = self._outputs(X)[0]
        return outputs

    def predict_interval(self, X: Table, level: float = 0.9) -> tuple[Floats, Floats]:
        """For each row, the ends of a range that holds a new target with probability `level`."""
        uncertainty, predicted = self._uncertainty, self.predict(X)
        if not 0 < number("level", level, 0, 1) < 1:
            raise ValueError(f"level must be between 0 and 1, not {level}")
        columns = finite_columns(checked_table(self, X, fitting=False))
        return _uncertainty.interval(self.tree_, uncertainty, columns, predicted, level)

    @property
    def constants_(self) -> pd.DataFrame:
        """Each fitted constant's value, standard error and 95% interval, by its name in `form_`."""
        return _uncertainty.constants(self._uncertainty)

    @property
    def form_(self) -> Tree:
        """The chosen tree with a name in the place of each fitted constant."""
        return Tree.parse(self._uncertainty["form"])

    @property
    def _uncertainty(self) -> dict[str, Any]:
        check_is_fitted(self)
        uncertainty = self._front.members[self._front.chosen].uncertainty
        if uncertainty is None:
            raise AttributeError("this model has no estimate of its uncertainty; refit it")
        return uncertainty

    def _noted(self, outcome: dict[str, Any]) -> None:
        self.loss_, self.outliers_ = outcome["loss"], outcome["outliers"]

    def _task(self, X: Table, y: Any, sample_weight: Any, *, fitting: bool) -> Task:
        columns = checked_table(self, X, fitting=fitting)
        rows = weighted_rows(columns, checked_target(self, y), sample_weight)
        if fitting:
            self.target_name_ = target_name(y)
        return Task({"regression": {"loss": str(self.loss)}}, *rows)
