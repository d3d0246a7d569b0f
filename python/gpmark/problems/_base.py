"""What every problem has."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from functools import cached_property
from typing import Any, NamedTuple

from numpy.typing import NDArray

from gpmark import _core
from gpmark._checks import valid_seed
from gpmark._core import Program, Tree
from gpmark._functions import compiler
from gpmark.io._data import Columns, Floats


class Cases(NamedTuple):
    """A problem's data. `gpmark.evaluate(trees, cases.X)` gives outputs to compare with `y`."""

    X: Columns
    y: NDArray[Any]


class Problem(ABC):
    """Something to evolve trees for. Where its data is random, a run's seed draws it."""

    @property
    @abstractmethod
    def name(self) -> str:
        """The label in results and experiments."""

    @property
    @abstractmethod
    def boolean(self) -> bool:
        """Whether the cases are truth values."""

    @property
    def has_errors(self) -> bool:
        """Whether each tree has an error on each case, as lexicase selection needs."""
        return True

    @property
    def outputs(self) -> tuple[str, ...]:
        """If a tree's children are its outputs, their names."""
        return ()

    @property
    def is_circuit(self) -> bool:
        """Whether it is a truth table with a column for each output, whose trees share gates."""
        return False

    @property
    def _has_gates(self) -> bool:
        """Whether it is a truth table at all."""
        return False

    @abstractmethod
    def _build(self, seed: int) -> _core.Problem: ...

    def cases(self, seed: int = 0) -> Cases:
        """The data that a run with this seed uses."""
        return Cases(*self._build(valid_seed(seed)).cases())

    def fitness(self, trees: Iterable[Tree | str], seed: int = 0) -> Floats:
        """The fitness that a run would give each tree."""
        return self._build(valid_seed(seed)).fitness(trees)

    def test_fitness(self, tree: Tree, seed: int = 0) -> float | None:
        """The fitness on the test rows, if the problem has any."""
        return None

    def compile(self, tree: Tree | str) -> Program:
        """The tree as a function of single values, which takes the problem's variables in order."""
        return self._compiler(tree)

    @cached_property
    def _compiler(self) -> _core.Compiler:
        return compiler(getattr(self, "functions", ()), self._build(0), self.compile)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_compiler"}

    def __repr__(self) -> str:
        return f"problems.get({self.name!r})"
