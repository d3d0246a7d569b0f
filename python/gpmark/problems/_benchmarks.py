"""The usual symbolic regression benchmarks, which the core defines."""

from dataclasses import dataclass

from gpmark import _core
from gpmark._checks import valid_seed
from gpmark._core import Tree
from gpmark.problems._base import Cases, Problem


@dataclass(frozen=True, repr=False)
class RegressionBenchmark(Problem):
    key: str

    boolean = False

    @property
    def name(self) -> str:
        return self.key

    def test_cases(self, seed: int = 0) -> Cases:
        """The rows that `test_fitness` uses."""
        return Cases(*self._build(seed, is_test=True).cases())

    def test_fitness(self, tree: Tree, seed: int = 0) -> float:
        return float(self._build(seed, is_test=True).fitness([tree])[0])

    def _build(self, seed: int, is_test: bool = False) -> _core.Problem:
        return _core.Problem.benchmark(self.key, valid_seed(seed), is_test)
