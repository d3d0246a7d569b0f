"""What a user knows of differential equations, as the core reads it: forms and units."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from gpmark.estimators import _constraints, _forms, _units
from gpmark.estimators._rows import Rows
from gpmark.io._models._equations import variables
from gpmark.io._models._front import Units
from gpmark.io._units import require_known


def _each_form(form: Any, states: Sequence[str]) -> list[Any]:
    if isinstance(form, Mapping):
        if others := [name for name in form if name not in states]:
            raise ValueError(f"form names {others[0]!r}, but the states are {list(states)}")
        return [form.get(name) for name in states]
    forms = list(form) if isinstance(form, list | tuple) else [form]
    if len(forms) != len(states):
        raise ValueError(
            f"form has {len(forms)} equation(s) for the states {list(states)}; give a list with "
            "None for each that is to be searched for, or a dict by state"
        )
    return forms


def forms(model: Any, states: Sequence[str], names: Sequence[str]) -> dict[str, Any]:
    """The core's forms and constants. `names` are the variables."""
    given = [None] * len(states) if model.form is None else _each_form(model.form, states)
    trees = [None if one is None else _forms.parsed(one) for one in given]
    if not (texts := [f"({tree.to_infix()})" for tree in trees if tree is not None]):
        _forms.refuse_options(model)
        return {"forms": trees, "constants": []}
    form = _forms.Form(_forms.parsed(" + ".join(texts)), model, names)
    start, limits, fixed = (form.given[option] for option in _forms.OPTIONS)
    if form.groups:
        raise ValueError(f"a differential equation has no levels, as of {form.groups[0]!r}")
    if "t" in form.constants and "t" not in start | limits | fixed:
        raise ValueError("the form uses t, which is no state; for the time, give it as an input")
    form.check_names("")
    constants = [
        {
            "name": name,
            "start": fixed.get(name, start.get(name)),
            "limits": limits.get(name, (None, None)),
            "is_fixed": name in fixed,
        }
        for name in form.constants
    ]
    return {"forms": [None if one is None else str(one) for one in trees], "constants": constants}


def units(model: Any, states: Sequence[str], order: int, inputs: Sequence[str]) -> list[Any]:
    """The core's `UnitSystem` for each equation. A column without a unit is a pure number."""
    given = _constraints.mapping("units", model.units, '{"x": "m"}')
    own = {name: str(unit) for name, unit in given.items()}
    if not own:
        return []
    _constraints.require_columns("units", own, (*states, *inputs))
    time, names = str(model.time_unit), variables(states, order, inputs)
    rows = Rows(dict.fromkeys(names, np.empty(0)), np.empty(0), np.empty(0))
    for name, unit in own.items():
        require_known(f"the unit of {name!r}", unit)

    def rate(state: str, power: int) -> str:
        unit = own.get(state, "").strip()
        return f"({'1' if unit in ('', '-') else unit})/({time})^{power}"

    velocities = zip(states, names[len(states) : order * len(states)], strict=False)
    columns = own | {velocity: rate(state, 1) for state, velocity in velocities}
    return [_units.request(Units(columns, rate(one, order), True, ()), rows)[0] for one in states]
