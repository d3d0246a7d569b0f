"""A formula for a signal, from other signals and its own past."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from gpmark._checks import one_of
from gpmark.estimators._base import SymbolicModel
from gpmark.estimators._inputs import finite, target_name
from gpmark.estimators._records import (
    Lags,
    inputs_of,
    lagged_variables,
    output_of,
    split_records,
)
from gpmark.estimators._rows import Rows
from gpmark.estimators._search import Task
from gpmark.io._data import Columns, Floats, Table


@dataclass(kw_only=True, eq=False, repr=False)
class SystemIdentifier(SymbolicModel):
    """Finds a difference equation for one output, and judges it by how well it simulates.

    Lags are a maximum k, which means 1 to k, or a list. A list of input lags may include 0, and
    `input_lags` may map each input's name to its own. The losses in `front_` are free-run.
    """

    loss: Literal["squared", "absolute"] = "squared"
    """The error whose mean is minimised."""
    functions: str | Sequence[str] = "+ - * / square sqrt tanh min max"
    """Real systems saturate. Waves and exponentials, fed back, mostly fit noise or diverge."""
    max_size: int = 40
    """The most nodes in the formula."""
    input_lags: Lags | Mapping[str, Lags] | Sequence[Lags] = 5
    """One set of lags for all inputs, or each input's own, by name or in order."""
    output_lags: Lags = 5
    """With 0, the formula reads only the inputs."""

    DEFAULT_EVALUATIONS = 50_000

    def fit(self, u: Table, y: ArrayLike) -> Self:
        """Fits one record, or several given as two lists. Lags never reach across records.

        On Ctrl-C the model keeps the best so far, and `gpmark.Interrupted` is raised.
        """
        return self._fit(self._task, u, y)

    def refit(self, u: Table, y: ArrayLike) -> Self:
        """Fits the constants of every formula on the front to these records."""
        return self._refit(self._task, u, y)

    @property
    def max_lag_(self) -> int:
        """How many initial values the chosen formula needs."""
        return self._predictor.max_lag

    def predict(self, u: Table, y: ArrayLike, steps: int = 1) -> Floats:
        """Each output, from those measured at least `steps` rows earlier.

        The first `max_lag_` are as measured.
        """
        predictor, outputs = self._predictor, output_of(y, "y")
        inputs = inputs_of(self, u, fitting=False)
        _require_same_length(u, inputs, outputs, "")
        return predictor.ahead(inputs, outputs, steps)

    def simulate(self, u: Table, y0: ArrayLike) -> Floats:
        """A free run: one value for each row of `u`, beginning with `y0`.

        `y0` needs at least `max_lag_` values.
        """
        predictor, inputs = self._predictor, inputs_of(self, u, fitting=False)
        return predictor.simulate(inputs, _length(u, inputs), finite(np.atleast_1d(y0), "y0"))

    def score(self, u: Table, y: ArrayLike) -> float:
        """The R² of a free run from the first values of `y`; -inf if it diverges."""
        from sklearn.metrics import r2_score

        measured, known = output_of(y, "y"), self.max_lag_
        simulated = self.predict(u, measured, steps=len(measured))
        if not np.isfinite(simulated).all():
            return -math.inf
        return float(r2_score(measured[known:], simulated[known:]))

    def _task(self, u: Table, y: Any, *, fitting: bool) -> Task:
        records = split_records(u, y)
        if fitting:
            self.target_name_ = target_name(records[0][1])
        inputs = [
            inputs_of(self, one, fitting=fitting and not index)
            for index, (one, _) in enumerate(records)
        ]
        if self.target_name_ in self._names:
            raise ValueError(
                f"the output {self.target_name_!r} is also among the inputs; rename or drop one"
            )
        if fitting:
            self._lags = lagged_variables(
                self._names, self.input_lags, self.target_name_, self.output_lags
            )
        reach = max(lag for _, lag in self._lags)
        outputs = []
        for index, (columns, (given, values)) in enumerate(zip(inputs, records, strict=True)):
            label = f"record {index}: " if len(records) > 1 else ""
            outputs.append(output_of(values, f"{label}the output"))
            _require_same_length(given, columns, outputs[-1], label)
            if len(outputs[-1]) <= reach:
                raise ValueError(
                    f"{label}the record has {len(outputs[-1])} rows, "
                    f"too short for lags up to {reach}"
                )
        target = np.concatenate(outputs)
        joined = {
            name: np.concatenate([columns[name] for columns in inputs]) for name in self._names
        }
        # A record's first rows have weight 0, so that no lag reaches into the record before.
        is_scored = [np.arange(len(values)) >= reach for values in outputs]
        weights = np.concatenate(is_scored, dtype=np.float64)
        loss = one_of("loss", self.loss, ("squared", "absolute"))
        kind = {"identification": {"loss": loss, "output": self.target_name_}}
        return Task(kind, Rows(joined | {self.target_name_: target}, target, weights), self._lags)


def _length(u: Table, inputs: Columns) -> int:
    """A table with no columns still has rows."""
    return len(next(iter(inputs.values()), u))


def _require_same_length(u: Table, inputs: Columns, outputs: Floats, label: str) -> None:
    if (rows := _length(u, inputs)) != len(outputs):
        raise ValueError(f"{label}the inputs have {rows} rows, but the output has {len(outputs)}")
