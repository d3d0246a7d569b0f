"""A formula for a signal, from other signals and its own past."""

import math
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from gpmark._checks import one_of, whole
from gpmark._core import Tree
from gpmark.estimators._base import SymbolicModel
from gpmark.estimators._records import (
    Lags,
    inputs_of,
    is_auto,
    lagged_variables,
    output_names,
    outputs_of,
    split_records,
)
from gpmark.estimators._rows import Rows
from gpmark.estimators._search import Task
from gpmark.estimators._spikes import mend_spikes
from gpmark.io._data import Columns, Floats, Table
from gpmark.io._models._system import System

# All equations are fitted together, in a time that grows as the cube of their number.
MOST_OUTPUTS = 32


@dataclass(kw_only=True, eq=False, repr=False)
class SystemIdentifier(SymbolicModel):
    """Finds a difference equation for each output, and judges them by how well they simulate.

    Lags are "auto", a maximum k, which means 1 to k, or a list. A list of input lags may include 0.
    The losses in `front_` are free-run. With several outputs, `y` and the predictions have a
    column for each.
    """

    loss: Literal["squared", "absolute"] = "squared"
    """The error whose mean is minimised."""
    functions: str | Sequence[str] = "+ - * / square sqrt tanh min max abs sign"
    """Real systems saturate and rub. Waves and exponentials, fed back, fit noise or diverge."""
    max_size: int = 80
    """The most nodes in each equation."""
    input_lags: Lags | Mapping[str, Lags] | Sequence[Lags] = "auto"
    """One set of lags for all inputs, or each input's own, by name or in order."""
    output_lags: Lags | Mapping[str, Lags] | Sequence[Lags] = "auto"
    """Likewise. With 0, the formula reads only the inputs. Only "auto" allows a hidden state."""

    DEFAULT_EVALUATIONS = 50_000

    def fit(self, u: Table, y: ArrayLike) -> Self:
        """Fits one record, or several given as two lists. Lags never reach across records.

        It warns if no free run can follow the records. On Ctrl-C the model keeps the best so far,
        and `gpmark.Interrupted` is raised.
        """
        front = self._fit(self._task, u, y)._front
        for note in front.notes[len(front.left_out) :]:
            warnings.warn(note, UserWarning, stacklevel=2)
        return self

    def refit(self, u: Table, y: ArrayLike) -> Self:
        """Fits the constants of every formula on the front to these records."""
        return self._refit(self._task, u, y)

    @property
    def trees_(self) -> tuple[Tree, ...]:
        """The chosen tree of each output."""
        return super().trees_[: len(self.target_names_)]

    @property
    def formula_(self) -> str:
        """The chosen tree as infix text, with a line for each further output and hidden state."""
        return self._formula(super().trees_)

    @property
    def target_names_(self) -> list[str]:
        """What the formulas call the outputs."""
        return list(self._system.outputs)

    @property
    def state_(self) -> Tree | None:
        """The equation of the hidden state, if the chosen formula has one."""
        return self._system.trees[-1] if self._system.state else None

    @property
    def horizon_(self) -> int | None:
        """None, or how many steps ahead the model predicts, as no free run follows the records."""
        check_is_fitted(self)
        dynamics = self._front.choice.dynamics
        return dynamics.horizon if dynamics else None

    @property
    def max_lag_(self) -> int:
        """How many initial values the chosen formula needs."""
        return self._system.start_rows

    def predict(self, u: Table, y: ArrayLike, steps: int = 1) -> Floats:
        """Each output, from those measured at least `steps` rows earlier.

        The first `max_lag_` are as measured.
        """
        outputs, inputs = outputs_of(y, self.target_names_, "y"), inputs_of(self, u, fitting=False)
        _require_same_length(u, inputs, outputs, "")
        return self._outputs_of(self._system.ahead(inputs, outputs, steps))

    def simulate(self, u: Table, y0: ArrayLike) -> Floats:
        """A free run: one value for each row of `u`, beginning with `y0`.

        `y0` needs at least `max_lag_` values.
        """
        return self._outputs_of(self._run(u, y0))

    def simulate_state(self, u: Table, y0: ArrayLike) -> Floats:
        """The hidden state in each row of that free run."""
        if self.state_ is None:
            raise ValueError("the chosen formula has no hidden state")
        return self._run(u, y0)[:, -1]

    def score(self, u: Table, y: ArrayLike) -> float:
        """The R² of a free run from the first values of `y`, or its mean over several outputs.

        It is -inf if the run diverges.
        """
        from sklearn.metrics import r2_score

        measured, known = outputs_of(y, self.target_names_, "y"), self.max_lag_
        simulated = self.predict(u, y, steps=len(measured))
        if not np.isfinite(simulated).all():
            return -math.inf
        return float(r2_score(measured[known:], simulated[known:]))

    @property
    def _system(self) -> System:
        return self._predictor.system

    def _run(self, u: Table, y0: Any) -> Floats:
        names, inputs = self.target_names_, inputs_of(self, u, fitting=False)
        is_row = np.ndim(y0) == (len(names) > 1) and not isinstance(y0, Mapping)
        if is_row or len(names) == 1:
            y0 = np.asarray(y0)[None] if is_row else np.asarray(y0)
        start = outputs_of(y0, names, "y0") if np.size(y0) else np.empty((0, len(names)))
        return self._system.simulate(inputs, _length(u, inputs), start)

    def _outputs_of(self, signals: Floats) -> Floats:
        count = len(self.target_names_)
        return signals[:, 0] if count == 1 else signals[:, :count]

    def _formula(self, trees: Sequence[Tree]) -> str:
        names, texts = self.target_names_, [tree.to_infix() for tree in trees]
        sides = [f"{name} = " if len(names) > 1 else "" for name in names]
        sides.append(f"where {self._state_name(names)} = ")
        return "\n".join(side + text for side, text in zip(sides, texts, strict=False))

    def _state_name(self, outputs: Sequence[str]) -> str:
        name = "state"
        while name in (*self._names, *outputs):
            name += "_"
        return name

    def _findings(self, outcome: dict[str, Any], task: Task) -> dict[str, Any]:
        outputs = task.kind["identification"]["signals"]["outputs"]
        return {
            "outputs": outputs if len(outputs) > 1 else (),
            "left_out": dict(task.rows.left_out),
        }

    def _task(self, u: Table, y: Any, *, fitting: bool) -> Task:
        records = split_records(u, y)
        names = output_names(records[0][1]) if fitting else tuple(self.target_names_)
        whole("the number of outputs", len(names), 1, MOST_OUTPUTS)
        if len(names) > 1 and self.initial:
            raise ValueError("initial is for a system of one output")
        self.target_name_ = names[0]
        inputs = [
            inputs_of(self, one, fitting=fitting and not index)
            for index, (one, _) in enumerate(records)
        ]
        for name in set(names) & set(self._names):
            raise ValueError(f"the output {name!r} is also among the inputs; rename or drop one")
        labels = [f"record {index}: " * (len(records) > 1) for index in range(len(records))]
        outputs = []
        for label, columns, (given, values) in zip(labels, inputs, records, strict=True):
            outputs.append(outputs_of(values, names, f"{label}the output"))
            _require_same_length(given, columns, outputs[-1], label)
        signals = {name: np.concatenate([own[name] for own in inputs]) for name in self._names}
        measured = dict(zip(names, np.ascontiguousarray(np.concatenate(outputs).T), strict=True))
        spikes, notes = mend_spikes(signals, measured)
        signals |= measured
        lengths = [len(own) for own in outputs]
        if fitting:
            self._lags = lagged_variables(
                signals, names, lengths, self.input_lags, self.output_lags
            )
        reach = max(lag for _, lag in self._lags)
        for label, rows in zip(labels, lengths, strict=True):
            if rows <= reach:
                raise ValueError(
                    f"{label}the record has {rows} rows, too short for lags up to {reach}"
                )
        # A record's first rows have weight 0, so that no lag reaches into the record before.
        weights = np.concatenate([np.arange(rows) >= reach for rows in lengths], dtype=np.float64)
        for row in spikes:
            weights[row : row + reach + 1] = 0
        has_state = (
            (is_auto(self.output_lags) and bool(self._names)) if fitting else self._has_state
        )
        kind = {
            "loss": one_of("loss", self.loss, ("squared", "absolute")),
            "signals": {"outputs": names, "state": self._state_name(names) if has_state else None},
            "horizon": None if fitting else self.horizon_,
        }
        kept = Rows(signals, signals[names[0]], weights, left_out=notes)
        return Task({"identification": kind}, kept, self._lags)

    @property
    def _has_state(self) -> bool:
        return any(one.state for one in self._front.members)


def _length(u: Table, inputs: Columns) -> int:
    """A table with no columns still has rows."""
    return len(next(iter(inputs.values()), u))


def _require_same_length(u: Table, inputs: Columns, outputs: Floats, label: str) -> None:
    if (rows := _length(u, inputs)) != len(outputs):
        raise ValueError(f"{label}the inputs have {rows} rows, but the output has {len(outputs)}")
