"""A formula for a number."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import RegressorMixin
from sklearn.utils.validation import check_is_fitted

from gpmark._core import Tree
from gpmark._own_code import PYTHON_LOSS, loss_name
from gpmark.estimators import _targets
from gpmark.estimators._inputs import checked_table, checked_target, scored_rows, target_name
from gpmark.estimators._remote_rows import remote_rows
from gpmark.estimators._rows import labelled_rows
from gpmark.estimators._search import Task
from gpmark.estimators._table import TableModel
from gpmark.io._data import Floats, Table, as_numbers
from gpmark.io._models import ModelFile, _uncertainty
from gpmark.run._result import Interrupted


@dataclass(kw_only=True, eq=False, repr=False)
class SymbolicRegressor(RegressorMixin, TableModel):  # type: ignore[misc]
    """Finds a formula that predicts a number from the columns of a table.

    A scikit-learn estimator. After `fit`, `tree_` and `formula_` are the chosen formula, in the
    table's own units and column names. `front_` has the best of each size, and `select` chooses
    another.
    """

    loss: str | float | Callable[[Floats, Floats], ArrayLike] = "auto"
    """Or "squared", "absolute", "relative", "robust", "poisson", a quantile such as 0.9, a formula
    in `y` and `p`, or a function `loss(y_true, y_pred)` that returns each row's loss."""

    def fit(self, X: Table, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Searches for formulas, and chooses one.

        `X` is a data frame, a mapping of columns or a 2-D array. It may hold categories, dates and
        gaps, and needs no scaling. On Ctrl-C the model keeps the best so far, and
        `gpmark.Interrupted` is raised.

        If `y` has several columns, each gets a model of its own in `estimators_`. They share
        `n_jobs` and `max_time`, and each has `max_evaluations`.
        """
        is_warm = self._several and self.warm_start
        if targets := _targets.matched(self._several, y) if is_warm else _targets.columns(y):
            return self._each_target("fit", [(X, one, sample_weight) for one in targets])
        return self._fit(self._task, X, y, sample_weight)

    def refit(self, X: Table, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fits the constants of every formula on the front to these rows."""
        if models := self._several:
            rows = [(X, one, sample_weight) for one in _targets.matched(models, y)]
            return self._each_target("refit", rows)
        return self._refit(self._task, X, y, sample_weight)

    def predict(self, X: Table) -> Floats:
        """The chosen formula's value on each row. Outside `domain_`, only a law extrapolates.

        With several targets, each has a column.
        """
        if self._several:
            return np.column_stack([one.predict(X) for one in self._several])
        outputs: Floats = self._outputs(X)[0]
        return outputs

    def score(self, X: Table, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """R² on the rows that have a target, or its mean over several targets."""
        from sklearn.metrics import r2_score

        if models := self._several:
            pairs = zip(models, _targets.matched(models, y), strict=True)
            return float(np.mean([one.score(X, own, sample_weight) for one, own in pairs]))
        return float(r2_score(**scored_rows(y, self.predict(X), sample_weight)))

    def predict_interval(self, X: Table, level: float = 0.9) -> tuple[Floats, Floats]:
        """For each row, the ends of a range that holds a new target with probability `level`."""
        if self._several:
            low, high = np.stack([one.predict_interval(X, level) for one in self._several], axis=2)
            return low, high
        uncertainty, predicted = self._estimated("prediction interval"), self.predict(X)
        predictor, table = self._predictor, self._table(X)
        columns, functions = predictor.variables(table), self._front.functions
        ends = _uncertainty.interval(self.tree_, uncertainty, columns, predicted, level, functions)
        return _uncertainty.widened(ends, predictor.scatters(table, predicted), level)

    @property
    def constants_(self) -> pd.DataFrame:
        """Each fitted constant's value, standard error and 95% interval, by its name in `form_`.

        With several targets, the index has the target's name first.
        """
        if not self._several:
            return super().constants_
        frames = {one.target_name_: one.constants_ for one in self._several}
        return pd.concat(frames, names=["target"])

    @property
    def trees_(self) -> tuple[Tree, ...]:
        """The chosen tree of each target, on the user's own units and column names."""
        return tuple(one.tree_ for one in self._several) or super().trees_

    @property
    def formula_(self) -> str:
        """The chosen tree as infix text, with every digit. Of several targets, each has a line.

        A line that begins with "where" follows for each table of levels, filled gap, date and
        function with a formula.
        """
        lines = [f"{one.target_name_} = {one.formula_}" for one in self._several]
        return "\n".join(lines) or super().formula_

    @property
    def is_average_(self) -> bool:
        """Whether the chosen formula stands for an average of many, as no one form stood out."""
        check_is_fitted(self)
        return self._front.choice.is_average

    @property
    def loss_(self) -> str:
        """The noise model in use: `loss`, or the one that "auto" chose. A function is "custom"."""
        return self._known("loss_", lambda front: front.noise)

    @property
    def outliers_(self) -> NDArray[np.intp]:
        """The positions of the rows that the last `fit` or `refit` treated as outliers."""
        return np.array(self._known("outliers_", lambda front: front.outliers), np.intp)

    @property
    def _several(self) -> list[Self]:
        models: list[Self] = vars(self).get("estimators_", [])
        return models

    def _fit(self, task: Callable[..., Task], *data: Any) -> Self:
        if self._several:
            _targets.forget(self)
        return super()._fit(task, *data)

    def _each_target(self, method: str, rows: Sequence[Sequence[Any]]) -> Self:
        """`rows` are the arguments of `fit` or `refit` for each."""
        models = self._several
        if method == "fit":
            models = _targets.offspring(self, len(rows))
            _targets.forget(self)
        is_interrupted = _targets.side_by_side(models, method, rows)
        _targets.adopt(self, models)
        if is_interrupted:
            raise Interrupted(self)
        return self

    def _files(self) -> list[ModelFile]:
        return [saved for one in self._several for saved in one._files()] or super()._files()

    def __sklearn_is_fitted__(self) -> bool:
        return bool(self._several) or super().__sklearn_is_fitted__()

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    def _findings(self, outcome: dict[str, Any], task: Task) -> dict[str, Any]:
        outliers = tuple(sorted({*task.rows.positions[outcome["outliers"]].tolist(), *task.remote}))
        noise = PYTHON_LOSS if callable(self.loss) else outcome["loss"]
        return super()._findings(outcome, task) | {"noise": noise, "outliers": outliers}

    def _task(self, X: Table, y: Any, sample_weight: Any, *, fitting: bool) -> Task:
        table = checked_table(self, X, fitting=fitting)
        target = as_numbers(checked_target(self, y), "the target")
        labelled = labelled_rows(table, target, sample_weight)
        if fitting:
            self.target_name_ = target_name(y)
        kind = {"loss": loss_name(self.loss), "is_average": not fitting and self.is_average_}
        encoded = partial(self._encoded, {"regression": kind}, table, target, fitting=fitting)
        task, (weights, is_lost) = encoded(labelled), labelled
        if task.form or self.loss not in ("auto", "robust"):
            return task
        weights[remote := remote_rows(task.rows)] = 0
        return encoded((weights, is_lost))._replace(remote=remote.tolist()) if len(remote) else task
