"""What a model's formulas predict, from columns that have been checked."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpmark import _core
from gpmark._checks import whole
from gpmark._core import Tree
from gpmark._trees import evaluate
from gpmark.io._data import Floats, Table, as_numbers


class Predictor(NamedTuple):
    trees: tuple[Tree, ...]
    target: str
    classes: Any = None
    """A classifier's labels, as an array."""

    def outputs(self, X: Table, threads: int = 1) -> Floats:
        """A row for each tree."""
        return evaluate(self.trees, X, threads=threads)

    def labels(self, outputs: Floats) -> NDArray[Any]:
        labels: NDArray[Any] = self.classes[_class_scores(outputs).argmax(axis=0)]
        return labels

    @property
    def sides(self) -> list[str]:
        """What each tree computes."""
        if self.classes is None:
            return [self.target]
        if len(self.trees) == 1:
            return [f"log odds({self.classes[-1]})"]
        return [f"score({label})" for label in self.classes]

    @property
    def max_lag(self) -> int:
        return self.trees[0].max_lag

    def simulate(self, u: Table, rows: int, start: Floats) -> Floats:
        if len(start) < self.max_lag:
            raise ValueError(
                f"there are {len(start)} initial values, but the formula needs {self.max_lag}"
            )
        if len(start) > rows:
            raise ValueError(f"there are {len(start)} initial values, but only {rows} rows")
        outputs = np.concatenate([start, np.zeros(rows - len(start))])
        return self._forecast(u, outputs, len(start), None)

    def ahead(self, u: Table, y: Floats, steps: int) -> Floats:
        if len(y) <= self.max_lag:
            raise ValueError(
                f"the record has {len(y)} rows, but the formula reaches {self.max_lag} rows back"
            )
        return self._forecast(u, y, self.max_lag, whole("steps", steps, 1))

    def _forecast(self, u: Table, y: Floats, known: int, steps: int | None) -> Floats:
        tree = self.trees[0]
        inputs = {name: as_numbers(u[name], name) for name in tree.variables if name != self.target}
        return _core.forecast(tree, inputs | {self.target: y}, self.target, len(y), known, steps)


def _class_scores(outputs: Floats) -> Floats:
    """A row for each class. A NaN would count as the highest, and spoil every probability."""
    scores = np.nan_to_num(outputs).clip(-1e300, 1e300)
    return np.vstack([np.zeros_like(scores), scores]) if len(scores) == 1 else scores


def log_probabilities(outputs: Floats) -> Floats:
    """The softmax of a classifier's outputs, with a row for each class."""
    scores = _class_scores(outputs)
    scores -= scores.max(axis=0)
    scores -= np.log(np.exp(scores).sum(axis=0))
    return scores
