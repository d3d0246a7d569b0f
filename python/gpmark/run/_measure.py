"""What every measure of a population has."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, TypeAlias

import numpy as np

from gpmark import _core
from gpmark.run._population import Population
from gpmark.run._result import Result

Reader: TypeAlias = Callable[[Population], Sequence[float]]

_STAND_INS = {
    "fitness": (1, "a number for each individual"),
    "outputs": (2, "a row of outputs for each individual, as from gpmark.evaluate"),
    "founders": (1, "the number of each individual's founder"),
}


@dataclass(frozen=True, kw_only=True)
class Measure(ABC):
    """A measure of a population. Call it for its main number, or give it to `evolve` as a monitor.

    It takes a `Population`, a `Result` for its last one, or in their place whatever it `reads`:
    trees or their texts, fitness values, or a row of outputs for each individual.
    """

    name: ClassVar[str]
    """Its short name, for `monitors` and the command line."""
    reads: ClassVar[Literal["trees", "fitness", "outputs", "founders"]] = "trees"
    """What it needs of a population."""

    def __call__(self, population: Any, /) -> float:
        return self._values(population)[0]

    def readings(self, population: Any, /) -> dict[str, float]:
        """All of its numbers, named as the columns of a run's history."""
        return dict(zip(self.columns(), self._values(population), strict=True))

    def columns(self, name: str | None = None) -> tuple[str, ...]:
        """The names of its numbers. They begin with `name`, by default the measure's own."""
        suffixes = self._suffixes()
        if name is not None and len(suffixes) == 1:
            return (name,)
        return tuple((name or self.name.replace("-", "_")) + suffix for suffix in suffixes)

    def _suffixes(self) -> Sequence[str]:
        return ("",)

    @abstractmethod
    def _values(self, population: Any) -> Sequence[float]:
        """A number for each suffix."""

    def _reader(self, first: Population, max_depth: int, threads: int | None) -> Reader:
        """What gives its numbers in a run that begins with `first`."""
        return self._values

    def _set(self, name: str, value: object) -> None:
        object.__setattr__(self, name, value)

    def _read(self, population: Any) -> Any:
        if isinstance(population, Result):
            population = population.population
        if isinstance(population, Population):
            return getattr(population, self.reads)
        if self.reads == "trees":
            return _core.as_trees(population)
        dimensions, wanted = _STAND_INS[self.reads]
        listed = population if hasattr(population, "__array__") else list(population)
        values = np.asarray(listed)
        if values.dtype.kind not in "biuf" or values.ndim != dimensions:
            raise TypeError(f"{self.name} takes a run's Population, or {wanted}")
        return values
