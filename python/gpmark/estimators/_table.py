"""What the regressor and the classifier share: they take a table as it is."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from gpmark._core import Tree
from gpmark.estimators._forms import Form, without_gaps
from gpmark.estimators._inputs import checked_table, finite_columns
from gpmark.estimators._knowledge import InformedModel
from gpmark.estimators._rows import encoded_rows
from gpmark.estimators._search import Task, job_count
from gpmark.io._data import Floats, Table
from gpmark.io._models import Front, ModelFile, _levels, _uncertainty


@dataclass(kw_only=True, eq=False, repr=False)
class TableModel(InformedModel):
    """An estimator whose columns may hold numbers, categories, dates and gaps."""

    form: str | Tree | None = None
    """A formula to fit as written, such as "Vm*conc/(K + conc)". A name that is no column is a
    constant, `Vm[state]` is one for each level, and a function such as `f(T)` is searched for."""
    start: Mapping[str, float] | None = None
    """Starting values for a form's constants. None are needed."""
    limits: Mapping[str, tuple[float | None, float | None]] | None = None
    """The lowest and the highest value of a form's constants, as in {"K": (0, None)}."""
    fixed: Mapping[str, float] | None = None
    """The values of a form's constants that are known."""

    _takes_own_code: ClassVar[bool] = True

    @property
    def constants_(self) -> pd.DataFrame:
        """Each fitted constant's value, standard error and 95% interval, by its name in `form_`.

        If the columns have units, each constant has a `unit` too.
        """
        frame = _uncertainty.constants(self._estimated("constants_"))
        return self._with_units(frame, frame.index)

    def _with_units(self, frame: pd.DataFrame, names: Iterable[str]) -> pd.DataFrame:
        units = self._front.choice.units
        return (
            frame if units is None else frame.assign(unit=[units.get(name, "1") for name in names])
        )

    @property
    def form_(self) -> Tree:
        """The chosen tree with a name in the place of each fitted constant."""
        return Tree.parse(self._estimated("form_")["form"], opaque=True)

    def _estimated(self, name: str) -> _uncertainty.Uncertainty:
        if hasattr(self, "classes_") and not self._front.has_form:
            raise AttributeError(f"a classifier has {name} only if it is given a form")
        return self._known(name, lambda front: front.choice.uncertainty)

    @property
    def levels_(self) -> pd.DataFrame:
        """The chosen formula's constants that depend on a level, with a row for each level.

        The level "(missing)" is that of an empty cell, and "(other)" has the pooled value.
        """
        frame = _levels.frame(self._predictor.tables, self._front.encoding or {})
        return self._with_units(frame, frame["constant"])

    def variables(self, X: Table) -> pd.DataFrame:
        """The numbers that the chosen trees read for the rows of `X`.

        Gaps are filled, dates are elapsed time, and `a[origin]` and `missing(power)` are columns.
        """
        index = X.index if isinstance(X, pd.DataFrame) else None
        predictor, table = self._predictor, self._table(X)
        rows = pd.RangeIndex(len(next(iter(table.values()))))
        return pd.DataFrame(predictor.variables(table), rows if index is None else index)

    def expand(self, tree: Tree) -> Tree:
        """One of the model's trees, with each of your functions that has a formula written out."""
        check_is_fitted(self)
        front: Front = getattr(self, "estimators_", [self])[0]._front
        return front.expanded(tree)

    def _fit(self, task: Callable[..., Task], *data: Any) -> Self:
        is_warm = self.warm_start is True and hasattr(self, "_front")
        if is_warm and (self.form is not None or self._front.has_form):
            raise ValueError("warm_start is for a free search; refit goes on from a form's values")
        return super()._fit(task, *data)

    def _files(self) -> list[ModelFile]:
        [saved] = super()._files()
        if isinstance(self.form, Tree):
            saved.options["form"] = self.form.to_infix()
        return [saved]

    def _encoded(
        self,
        kind: dict[str, Any],
        table: dict[str, Any],
        target: Floats,
        labelled: tuple[Floats, NDArray[np.bool_]],
        *,
        fitting: bool,
    ) -> Task:
        """`labelled` are the weights, and which rows lack a target."""
        weights, is_lost = labelled
        if (form := Form.of(self, table, fitting=fitting)) is None:
            return Task(kind, encoded_rows(self, table, target, weights, is_lost, fitting=fitting))
        table = form.columns(table)
        weights, notes = without_gaps(table, weights)
        rows = encoded_rows(self, table, target, weights, is_lost, fitting=fitting)
        return Task(kind, rows._replace(left_out=notes), form=form.request(rows))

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
        return {
            "domain": domain,
            "encoding": rows.encoding,
            "units": task.units,
            "functions": outcome["functions"],
        } | notes

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.categorical = True
        return tags
