"""A formula for a number."""

from dataclasses import dataclass
from typing import Any, Self

from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin
from sklearn.utils.validation import check_is_fitted

from gpmark.estimators._inputs import checked_table, checked_target, target_name
from gpmark.estimators._numeric import NumericModel
from gpmark.estimators._search import Task
from gpmark.io._data import Floats, Table, weighted_rows


@dataclass(kw_only=True, eq=False, repr=False)
class SymbolicRegressor(RegressorMixin, NumericModel):  # type: ignore[misc]
    """Finds a formula that predicts a number from the columns of a table.

    A scikit-learn estimator. After `fit`, `tree_` and `formula_` are the chosen formula, in the
    table's own units and column names. `front_` has the best of each size, and `select` chooses
    another.
    """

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
        """The chosen formula's value on each row; NaN or infinite where it is undefined."""
        outputs: Floats = self._outputs(X)[0]
        return outputs

    def _task(self, X: Table, y: Any, sample_weight: Any, *, fitting: bool) -> Task:
        columns = checked_table(self, X, fitting=fitting)
        rows = weighted_rows(columns, checked_target(self, y), sample_weight)
        if fitting:
            self.target_name_ = target_name(y)
        return Task({"regression": {"loss": self._checked_loss()}}, *rows)
