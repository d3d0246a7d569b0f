"""The options by which a user says what is known of a table: units and constraints."""

import time
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal, Self

from msgspec.structs import replace

from gpmark.estimators import _constraints, _units
from gpmark.estimators._base import SymbolicModel
from gpmark.estimators._rows import Rows
from gpmark.estimators._search import Task
from gpmark.io._models._front import Units
from gpmark.io._units import in_table


@dataclass(kw_only=True, eq=False, repr=False)
class InformedModel(SymbolicModel):
    units: Mapping[str, str] | Literal[False] | None = None
    """Columns' units, as in {"g": "m/s^2"}. None takes the table's own, if the target and every
    column of numbers has one, and False takes none."""
    target_unit: str | Mapping[str, str] | None = None
    """Or the unit of each of several targets."""
    monotone: Mapping[str, int] | None = None
    """1 for a column that predictions never fall with, and -1 for one that they never rise with."""
    bounds: tuple[float | None, float | None] | None = None
    """The lowest and the highest prediction, or probability of the second of two classes."""
    required: Sequence[str] | str | None = None
    """Columns that every formula must read."""
    offset: bool = True
    """Whether a formula may have a constant term."""
    function_costs: Mapping[str, float] | None = None
    """What each use of a function costs beyond its usual price, in nats. A term costs about 5."""
    max_nesting: int | Mapping[str, Mapping[str, int]] | None = None
    """The most calls within each other, or limits for pairs, as in {"sin": {"sin": 0}}."""

    def _fit(self, task: Callable[..., Task], *data: Any) -> Self:
        return super()._fit(partial(self._informed, task), *data)

    def _refit(self, task: Callable[..., Task], *data: Any) -> Self:
        return super()._refit(partial(self._informed, task), *data)

    def _informed(self, make: Callable[..., Task], *data: Any, fitting: bool) -> Task:
        task = make(*data, fitting=fitting)
        known = {"constraints": _constraints.request(self, task.rows)}
        started = time.monotonic()
        if units := self._units(task.rows, data[:2], fitting=fitting):
            known["units"], is_possible = _units.request(units, task.rows)
            if not is_possible and units.target is not None and task.form is None:
                note = (
                    f"the target's unit, {units.target}, cannot be made from the inputs' units, so "
                    "each formula has a constant with a dimension"
                )
                units = replace(units, notes=(*units.notes, note))
                if units.is_given and fitting:
                    remedy = "if that is a surprise, a unit is wrong or an input is missing"
                    warnings.warn(f"{note}; {remedy}", UserWarning, stacklevel=7)
        return task._replace(known=known, units=units, loading_seconds=time.monotonic() - started)

    def _units(self, rows: Rows, holders: Sequence[Any], *, fitting: bool) -> Units | None:
        if self.units is False:
            if self.target_unit is not None:
                raise ValueError("target_unit has no effect with units=False")
            return None
        # An unnamed target is called y, as a column may be.
        target = _units.UNKNOWN if self.target_name_ in self._names else self.target_name_
        own = dict(_constraints.mapping("units", self.units, '{"h": "m"}'))
        _constraints.require_columns("units", (name for name in own if name != target), self._names)
        if hasattr(self, "classes_"):
            if self.target_unit is not None:
                raise ValueError("target_unit is for regression; log-odds have no unit")
            if not own:
                return None
            own[target] = "1"
        elif isinstance(self.target_unit, Mapping):
            if self.target_name_ not in self.target_unit:
                raise ValueError(f"target_unit has no entry for the target {self.target_name_!r}")
            own[target] = self.target_unit[self.target_name_]
        elif self.target_unit is not None:
            own[target] = self.target_unit
        suggested = in_table([*self._names, target], *holders)
        # New rows may come without the first table's units.
        if not fitting and (earlier := self._front.units) and (own or not earlier.is_given):
            kept = earlier.columns | ({target: earlier.target} if earlier.target else {})
            suggested |= {name: unit for name, unit in kept.items() if unit != _units.NONE}
        if not own:
            return _units.found(rows, target, suggested)
        return _units.given(rows, target, {name: str(own[name]) for name in own}, suggested)
