"""Takes the monitors' readings, which become columns of a run's history."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from gpmark.io._data import Columns
from gpmark.run._measure import Measure, Reader
from gpmark.run._population import Population

if TYPE_CHECKING:
    from gpmark.diversity._monitors import Monitor, Monitors


class Recorder:
    """Takes the monitors' readings during one run."""

    def __init__(self, monitors: "Monitors", max_depth: int, threads: int | None) -> None:
        self.monitors = _checked(monitors)
        self._max_depth, self._threads = max_depth, threads
        self._periods = {monitor.every for monitor in self.monitors}
        self._readers: list[tuple[int, tuple[str, ...], Reader]] = []
        self.readings: dict[str, dict[int, float]] = {}
        """For each column, its value by generation. A checkpoint stores this."""

    def next_due(self, generation: int) -> int | None:
        """The first generation from this one on that is measured."""
        if 1 in self._periods:
            return generation
        return min((generation + -generation % every for every in self._periods), default=None)

    def record(self, population: Population) -> None:
        """Reads the monitors that are due."""
        if not self._readers:
            self._readers = [
                (monitor.every, monitor.columns, self._reader(monitor, population))
                for monitor in self.monitors
            ]
            for _, columns, _ in self._readers:
                self.readings.update({name: {} for name in columns if name not in self.readings})
        generation, readings = population.generation, self.readings
        for every, columns, read in self._readers:
            if generation % every == 0:
                for at, value in enumerate(read(population)):
                    readings[columns[at]][generation] = value

    def _reader(self, monitor: "Monitor", first: Population) -> Reader:
        if isinstance(monitor.measure, Measure):
            return monitor.measure._reader(first, self._max_depth, self._threads)

        def read(population: Population) -> Sequence[float]:
            value = monitor.measure(population)
            try:
                return (math.nan if value is None else float(value),)
            except (TypeError, ValueError):
                raise TypeError(
                    f"the monitor {monitor.columns[0]!r} must return one number, "
                    f"not {type(value).__name__}"
                ) from None

        return read

    def columns(self, rows: int) -> Columns:
        """NaN where a generation was not measured."""
        names = [*(name for monitor in self.monitors for name in monitor.columns), *self.readings]
        columns = {name: np.full(rows, np.nan) for name in names}
        for name, readings in self.readings.items():
            columns[name][list(readings)] = list(readings.values())
        return columns


def _checked(monitors: "Monitors") -> "tuple[Monitor, ...]":
    """A run without monitors does not wait for the measures to load."""
    if isinstance(monitors, list | tuple | None) and not monitors:
        return ()
    from gpmark.diversity._monitors import as_monitors

    return as_monitors(monitors)
