"""How a fitted estimator shows itself: in a notebook, and as a page."""

from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from gpmark.io._data import Table
from gpmark.io._files import PathLike


class Shown(BaseEstimator):  # type: ignore[misc]
    """An estimator that is not fitted keeps scikit-learn's box."""

    def report(
        self,
        path: PathLike,
        X: Table = None,
        y: ArrayLike | None = None,
        *,
        sample_weight: ArrayLike | None = None,
        held_out: tuple[Any, ...] | None = None,
    ) -> Path:
        """Writes one self-contained HTML page about the model, and returns its path.

        With the rows `X` and `y` that it was fitted to, the page has scores and pictures.
        `held_out` is `(X, y)` or `(X, y, sample_weight)` of rows that it has not seen.
        """
        from gpmark.pages._report import write_report, write_targets
        from gpmark.plots._rows import HeldOut, Rows

        check_is_fitted(self)
        if hasattr(self, "estimators_"):
            if any(given is not None for given in (X, y, held_out)):
                raise ValueError("pictures are of one target: call report on one of estimators_")
            return write_targets(path, self.estimators_)
        is_tuple = isinstance(held_out, tuple | list) and len(held_out) in (2, 3)
        if held_out is not None and not is_tuple:
            raise TypeError("held_out must be (X, y) or (X, y, sample_weight)")
        rows = None if X is None and y is None else Rows.of(self, X, y, sample_weight)
        unseen = None if held_out is None else HeldOut(self, Rows.of(self, *held_out))
        return write_report(path, self, rows, unseen)

    def _repr_html_inner(self) -> str:
        if not self.__sklearn_is_fitted__():
            return str(super()._repr_html_inner())
        from gpmark.pages import _model, _page

        models = getattr(self, "estimators_", [self])
        return "".join(_page.fragment(_model.sections(one)) for one in models)

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        # scikit-learn takes `_repr_html_` away if it is set to display text.
        html = {"text/html": self._repr_html_()} if hasattr(self, "_repr_html_") else {}
        return {"text/plain": repr(self)} | html
