"""Measures of the population that become columns of a run's history."""

import dataclasses
import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any, TypeAlias

from gpmark._checks import one_of, whole
from gpmark.diversity import _counts, _distances, _similarity
from gpmark.run._measure import Measure
from gpmark.run._population import Population
from gpmark.run._result import OWN_COLUMNS

BY_NAME: dict[str, type[Measure]] = {
    measure.name: measure
    for module in (_similarity, _distances, _counts)
    for measure in vars(module).values()
    if isinstance(measure, type) and issubclass(measure, Measure) and "name" in vars(measure)
}
"""Each measure's class, by its short name."""


@dataclass(frozen=True)
class Monitor:
    """A measure, or a function from a `Population` to a number, read every so many generations."""

    measure: Measure | Callable[[Population], Any]
    _: KW_ONLY
    every: int = 1
    """The period, in generations. Those between are NaN in the history."""
    name: str | None = None
    """Of its column, or the start of its columns' names. By default the measure's."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "every", whole("every", self.every, 1))
        if isinstance(self.measure, str):
            object.__setattr__(self, "measure", _named_measure(self.measure))
        if isinstance(self.measure, type) and issubclass(self.measure, Measure):
            object.__setattr__(self, "measure", self.measure())
        if not callable(self.measure):
            raise TypeError(
                "a monitor must be a measure, its name, or a function of the population; "
                f"not {self.measure!r}"
            )
        if self.name is not None and not (isinstance(self.name, str) and self.name):
            raise TypeError(f"a monitor's name must be a non-empty string, not {self.name!r}")

    @property
    def columns(self) -> tuple[str, ...]:
        """What it adds to a run's history."""
        if isinstance(self.measure, Measure):
            return self.measure.columns(self.name)
        own = getattr(self.measure, "__name__", "")
        return (self.name or (own if own.isidentifier() else "monitor"),)


Watchable: TypeAlias = Monitor | Measure | Callable[[Population], Any] | str
Monitors: TypeAlias = Mapping[str, Watchable] | Iterable[Watchable] | Watchable | None


def parse_monitor(text: str) -> Monitor:
    """Reads `NAME[:SETTING=VALUE]...[@EVERY]`, such as `similarity:symmetric=true@10`."""
    measure, has_period, period = text.strip().partition("@")
    if has_period and not period.isdecimal():
        raise ValueError(f"monitor {text!r}: '@' must be followed by a number of generations")
    return Monitor(_named_measure(measure), every=int(period or 1))


def _named_measure(text: str) -> Measure:
    name, *assignments = text.split(":")
    kind = BY_NAME[one_of("a measure", name.replace("_", "-"), BY_NAME)]
    known = [field.name for field in dataclasses.fields(kind)]
    settings = {}
    for assignment in assignments:
        setting, has_value, value = assignment.partition("=")
        setting = setting.replace("-", "_")
        if not has_value or setting not in known:
            raise ValueError(
                f"{text}: expected SETTING=VALUE after ':'; "
                f"{name} has {'the settings ' + ', '.join(known) if known else 'no settings'}"
            )
        try:
            settings[setting] = json.loads(f"[{value}]" if "," in value else value.lower())
        except ValueError:
            settings[setting] = value
    return kind(**settings)


def as_monitors(monitors: Monitors) -> tuple[Monitor, ...]:
    """Checks whatever `monitors=` takes, and puts it in one form, which it also takes."""

    def as_monitor(given: Watchable) -> Monitor:
        if isinstance(given, Monitor):
            return given
        return parse_monitor(given) if isinstance(given, str) else Monitor(given)

    if isinstance(monitors, Mapping):
        listed = [dataclasses.replace(as_monitor(m), name=name) for name, m in monitors.items()]
    elif isinstance(monitors, Iterable) and not isinstance(monitors, str):
        listed = [as_monitor(monitor) for monitor in monitors]
    else:
        listed = [] if monitors is None else [as_monitor(monitors)]
    taken = set(OWN_COLUMNS)
    for column in (column for monitor in listed for column in monitor.columns):
        if column in taken:
            raise ValueError(
                f"the history would have two columns named {column!r}; "
                "name the monitors, as in monitors={'spread': ...}"
            )
        taken.add(column)
    return tuple(listed)
