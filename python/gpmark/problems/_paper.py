"""The problems of Burks and Punch (2015)."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from gpmark import _core
from gpmark._checks import whole
from gpmark._core import Tree
from gpmark._functions import Functions, FunctionSet, OwnFunction, function_set
from gpmark.problems._base import Problem
from gpmark.problems._benchmarks import RegressionBenchmark
from gpmark.problems._primitives import refuse_types


@dataclass(frozen=True, repr=False)
class BooleanBenchmark(Problem):
    family: Literal["mux", "parity"]
    inputs: int

    boolean = True
    _has_gates = True

    @property
    def name(self) -> str:
        return f"{self.family}-{self.inputs}"

    def _build(self, seed: int) -> _core.Problem:
        build = _core.Problem.multiplexer if self.family == "mux" else _core.Problem.parity
        return build(self.inputs)


@dataclass(frozen=True, repr=False)
class Quartic(Problem):
    name = "quartic"
    boolean = False

    def _build(self, seed: int) -> _core.Problem:
        return _core.Problem.quartic(seed)


@dataclass(frozen=True, repr=False)
class WithFunctions(Problem):
    """A benchmark's cases and terminals, with functions of the user's choice."""

    usual: Problem
    functions: FunctionSet

    def __post_init__(self) -> None:
        refuse_types(self.functions)
        self._build(0)

    @property
    def name(self) -> str:
        return ":".join([self.usual.name, *map(str, self.functions)])

    @property
    def boolean(self) -> bool:
        return self.usual.boolean

    @property
    def _has_gates(self) -> bool:
        return self.usual._has_gates

    def _build(self, seed: int) -> _core.Problem:
        return self.usual._build(seed).with_functions(self.functions)

    def test_fitness(self, tree: Tree, seed: int = 0) -> float | None:
        if not isinstance(self.usual, RegressionBenchmark):
            return None
        unseen = self.usual._build(seed, is_test=True).with_functions(self.functions)
        return float(unseen.fitness([tree])[0])

    def __repr__(self) -> str:
        is_named = not any(isinstance(function, OwnFunction) for function in self.functions)
        return super().__repr__() if is_named else f"<{self.name} problem>"


def with_functions(problem: Problem, functions: Functions | None) -> Problem:
    if functions is None:
        return problem
    computed_in = np.bool_ if problem.boolean else np.float64
    return WithFunctions(problem, function_set(functions, computed_in=computed_in))


def multiplexer(inputs: int = 11, *, functions: Functions | None = None) -> Problem:
    """The multiplexer with 3, 6, 11 or 20 inputs, by default over `and or not if`."""
    if inputs not in _core.MULTIPLEXERS:
        sizes = ", ".join(map(str, _core.MULTIPLEXERS))
        raise ValueError(f"a multiplexer's inputs must be one of {sizes}; not {inputs!r}")
    return with_functions(BooleanBenchmark("mux", int(inputs)), functions)


def parity(inputs: int = 5, *, functions: Functions | None = None) -> Problem:
    """Even parity of 1 to 24 inputs, by default over `and or nand nor`."""
    inputs = whole("parity's inputs", inputs, 1, _core.MAX_PARITY)
    return with_functions(BooleanBenchmark("parity", inputs), functions)


def quartic(*, functions: Functions | None = None) -> Problem:
    """4x⁴ + 3x³ + 2x² + x on 20 points of [-1, 1], which each run draws from its seed."""
    return with_functions(Quartic(), functions)
