"""Differential equations for measured states."""

import json
import time
import warnings
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from gpmark._checks import one_of, whole
from gpmark._core import Tree
from gpmark.estimators import _ode_knowledge
from gpmark.estimators._base import SymbolicModel
from gpmark.estimators._inputs import finite
from gpmark.estimators._rows import Rows
from gpmark.estimators._search import Task
from gpmark.estimators._spikes import without_spikes
from gpmark.estimators._trajectories import (
    FEWEST_IN_ALL,
    FEWEST_ROWS,
    Trajectory,
    signals,
    times,
    trajectories,
)
from gpmark.io._data import Floats, Table, column_labels
from gpmark.io._files import PathLike
from gpmark.io._models import Front, _uncertainty
from gpmark.io._models._equations import Equations, r_squared, variables
from gpmark.io._units import require_known
from gpmark.run._result import Interrupted

MOST_STATES = 32
POOR_SCORE = 0.5


@dataclass(kw_only=True, eq=False, repr=False)
class ODEIdentifier(SymbolicModel):
    """Finds a differential equation for each measured state, and judges them by their simulation.

    The sizes in `front_` count all equations, and a loss is the share of the variance that is left.
    """

    order: Literal[1, 2] = 1
    """With 2, each equation gives an acceleration, and may read velocities such as `x_dot`."""
    functions: str | Sequence[str] = "+ - * / square cube sqrt exp log pow sin cos tanh abs sign"
    """Sums and products with fitted constants are always allowed."""
    max_size: int = 40
    """The most nodes in one equation."""
    form: str | Sequence[str | None] | Mapping[str, str] | None = None
    """Right sides as for a table, in order or by state. The others are searched for."""
    start: Mapping[str, float] | None = None
    """Starting values for a form's constants. None are needed."""
    limits: Mapping[str, tuple[float | None, float | None]] | None = None
    """Their ranges, as in {"k": (0, None)}."""
    fixed: Mapping[str, float] | None = None
    """The values of those that are known."""
    units: Mapping[str, str] | None = None
    """Of the states and inputs, as in {"x": "m"}."""
    time_unit: str = "s"
    """That of `t` and of the rates. Dates and durations are converted to it."""
    interpolation: Literal["auto", "hold", "linear", "cubic"] = "auto"
    """How the inputs move between rows. "auto" takes for each what fits best."""

    DEFAULT_EVALUATIONS = 200_000

    def fit(self, t: Any, states: Table, inputs: Table = None) -> Self:
        """Fits one trajectory, or several given as lists. There is a row for each time in `t`.

        On Ctrl-C the model keeps the best so far, and `gpmark.Interrupted` is raised.
        """
        self._fit(self._task, t, states, inputs)
        runs, spikes = without_spikes(self._trajectories(t, states, inputs))
        notes = tuple(filter(None, (spikes, self._undetermined(), self._misfit(runs))))
        self._front: Front = replace(self._equations, warnings=notes)
        for note in notes:
            warnings.warn(note, UserWarning, stacklevel=2)
        return self

    def simulate(
        self, t: ArrayLike, start: Any, inputs: Table = None, *, velocities: bool = False
    ) -> Floats:
        """The states at the times `t`, a column each. With `velocities`, those of order 2 follow.

        `start` holds the states at `t[0]`, and for order 2 then their velocities, which are
        otherwise 0. Or it is the first few measured rows, to which the start is fitted.
        """
        own = self._equations
        checked = times(t, own.layout.time_unit)
        given = list(signals(inputs, "inputs", own.layout.inputs, len(checked)).values())
        states = own.run(checked, self._start(checked, start, given), given)
        if (is_lost := np.isnan(states).any(axis=1)).any():
            warnings.warn(
                f"after t = {checked[is_lost.argmax() - 1]:g} the equations explode, are undefined "
                "or are too stiff, so the later states are NaN",
                RuntimeWarning,
                stacklevel=2,
            )
        return states if velocities else np.ascontiguousarray(states[:, : len(own.layout.states)])

    def score(self, t: Any, states: Table, inputs: Table = None) -> float:
        """The states' mean R², in simulations from the first rows; -inf if one explodes."""
        return self._score(self._trajectories(t, states, inputs))

    @property
    def state_names_(self) -> tuple[str, ...]:
        """In the order of `trees_` and of a simulation's columns."""
        return self._equations.layout.states

    @property
    def formula_(self) -> str:
        """A line for each equation, with every digit."""
        return self._formula(self.trees_)

    @property
    def forms_(self) -> tuple[Tree, ...]:
        """The chosen trees with a name in each constant's place."""
        return tuple(map(Tree.parse, self._equations.system.forms))

    @property
    def constants_(self) -> pd.DataFrame:
        """Each one's `value`, `standard_error`, 95% interval `low` to `high`, and any `unit`."""
        frame = _uncertainty.constants(self._equations.uncertainty)
        units = [one.unit for one in self._equations.system.constants]
        return frame.assign(unit=pd.Series(units, frame.index)) if any(units) else frame

    @property
    def horizon_(self) -> int:
        """The most rows that the fit could simulate from one start."""
        return self._equations.layout.horizon

    @property
    def interpolation_(self) -> dict[str, str]:
        """How each input moves between rows."""
        layout = self._equations.layout
        return dict(zip(layout.inputs, layout.interpolation, strict=True))

    def export(self, language: str, *, name: str | None = None) -> str:  # type: ignore[override]
        """The equations in "python", "c", "latex" or "infix".

        Python's function is as `scipy.integrate.solve_ivp` takes it, and is called `name`.
        """
        return self._equations.export(language, name)

    def report(  # type: ignore[override]
        self, path: PathLike, t: Any = None, states: Table = None, inputs: Table = None
    ) -> Path:
        """Writes one HTML page, with pictures of any trajectories, and returns its path."""
        from gpmark.pages._equations import write_report

        runs = [] if t is None and states is None else self._trajectories(t, states, inputs)
        return write_report(path, self, runs)

    def _repr_html_inner(self) -> str:
        if not self.__sklearn_is_fitted__():
            return super()._repr_html_inner()
        from gpmark.pages import _equations, _page

        return _page.fragment(_equations.sections(self))

    @property
    def _equations(self) -> Equations:
        check_is_fitted(self)
        assert isinstance(self._front, Equations)
        return self._front

    def _known(self, name: str, read: Any) -> Any:
        raise AttributeError(f"differential equations have no {name}: they hold as they stand")

    def _formula(self, trees: Sequence[Tree]) -> str:
        return "\n".join(self._equations.lines(trees))

    def _trajectories(self, t: Any, states: Table, inputs: Table) -> list[Trajectory]:
        layout = self._equations.layout
        return trajectories(t, states, inputs, layout.time_unit, (layout.states, layout.inputs))

    def _score(self, runs: list[Trajectory]) -> float:
        return r_squared([one.compared_with(self._equations) for one in runs])

    def _undetermined(self) -> str | None:
        given = _ode_knowledge.forms(self, self.state_names_, self._equations.variables)
        names = {one["name"] for one in given["constants"]}
        constants = self._equations.system.constants
        if lost := [c.name for c in constants if c.standard_error is None and c.name in names]:
            return (
                f"the data do not determine {', '.join(lost)}; give one a fixed value, or take it "
                "out of the form"
            )
        return None

    def _misfit(self, runs: list[Trajectory]) -> str | None:
        if (score := self._score(runs)) >= POOR_SCORE:
            return None
        return (
            f"a simulation of the whole training data has an R² of only {score:.2g}, and the fit "
            f"followed {self.horizon_:,} rows at a time. The system may be chaotic or mostly "
            "noise, or have a state or an input that is not measured"
            + "; for a position without its velocity, use order 2"
            * (self.order == 1)
        )

    def _start(self, t: Floats, start: Any, inputs: list[Floats]) -> Floats:
        own = self._equations
        names, count = own.variables[: len(own.layout.scales)], len(own.layout.states)
        is_labelled = isinstance(start, pd.Series) and start.index.inferred_type == "string"
        if is_labelled or (isinstance(start, Mapping) and not any(map(np.ndim, start.values()))):
            values = dict.fromkeys(names[count:], 0.0) | dict(start)
            if missing := [name for name in names if name not in values]:
                raise ValueError(f"start lacks the state {missing[0]!r}")
            return finite([values[name] for name in names], "start")
        if column_labels(start) is None:
            shape = np.shape(start) or (1,)
            if shape in ((count,), (len(names),), (own.layout.order, count)):
                known = finite(np.ravel(start), "start")
                return np.pad(known, (0, len(names) - len(known)))
            if shape[1:] != (count,) and (count, len(shape)) != (1, 1):
                raise ValueError(
                    f"start must hold {', '.join(names)}, or be the first measured rows; its "
                    f"shape is {shape}"
                )
        rows = list(signals(start, "states", names[:count], None, "start: ").values())
        if not 0 < len(rows[0]) <= len(t):
            raise ValueError(f"start has {len(rows[0])} measured rows, and t has {len(t)}")
        return own.start(t, rows, inputs)

    def _task(self, t: Any, states: Table, inputs: Table, *, fitting: bool) -> Task:
        order = whole("order", self.order, 1, 2)
        way = one_of("interpolation", self.interpolation, ("auto", "hold", "linear", "cubic"))
        known = None if fitting else (self.state_names_, self._equations.layout.inputs)
        runs = trajectories(t, states, inputs, str(self.time_unit), known)
        require_known("the time unit", str(self.time_unit))
        own, driving = list(runs[0].states), list(runs[0].inputs)
        names, lengths = variables(own, order, driving), [len(one.t) for one in runs]
        whole("the number of states", len(own), 1, MOST_STATES)
        if (repeated := Counter(names).most_common(1)[0])[1] > 1:
            raise ValueError(f"two states, velocities or inputs are named {repeated[0]!r}")
        if min(lengths) < FEWEST_ROWS or sum(lengths) < FEWEST_IN_ALL:
            raise ValueError(
                f"there are too few rows: a trajectory needs {FEWEST_ROWS} and all together "
                f"{FEWEST_IN_ALL}, and the shortest has {min(lengths)}"
            )
        started, runs = time.monotonic(), without_spikes(runs)[0]
        lengths = [len(one.t) for one in runs]
        dynamics = _ode_knowledge.forms(self, own, names) | {
            "order": order,
            "lengths": lengths,
            "variables": names,
            "units": _ode_knowledge.units(self, own, order, driving),
            "interpolation": None if way == "auto" else way,
        }
        self._names, self.target_name_ = (*own, *driving), "t"
        self.n_features_in_ = len(self._names)
        parts = [one.states | one.inputs for one in runs]
        columns = {name: np.concatenate([part[name] for part in parts]) for name in self._names}
        rows = Rows(columns, np.concatenate([one.t for one in runs]), np.ones(sum(lengths)))
        return Task({"differential": dynamics}, rows, loading_seconds=time.monotonic() - started)

    def _adopt(self, outcome: dict[str, Any], task: Task) -> Self:
        found, count = json.loads(outcome["equations"]), len(task.kind["differential"]["forms"])
        names = {"states": self._names[:count], "inputs": self._names[count:]}
        layout = found | names | {"order": int(self.order), "time_unit": str(self.time_unit)}
        self._front = Equations.of(found | {"dynamics": layout, "front": found["members"]})
        if outcome["is_interrupted"]:
            raise Interrupted(self)
        return self
