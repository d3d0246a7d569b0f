"""Problems: the paper's, the usual benchmarks, and those made from a user's own table."""

import os
import re
from collections.abc import Callable

from gpmark._core import BENCHMARKS
from gpmark.io._files import PathLike
from gpmark.problems._base import Cases, Problem
from gpmark.problems._benchmarks import RegressionBenchmark
from gpmark.problems._circuits import TWO_INPUT_GATES, read_pla
from gpmark.problems._classification import classification
from gpmark.problems._constants import Fixed, Gaussian, Integers, Uniform
from gpmark.problems._custom import custom
from gpmark.problems._defined import ADF, with_adfs
from gpmark.problems._paper import multiplexer, parity, quartic, with_functions
from gpmark.problems._programs import ant, lawnmower, majority, order
from gpmark.problems._tables import regression, truth_table

__all__ = [
    "ADF",
    "Cases",
    "Fixed",
    "Gaussian",
    "Integers",
    "Problem",
    "Uniform",
    "ant",
    "classification",
    "custom",
    "get",
    "lawnmower",
    "majority",
    "multiplexer",
    "order",
    "parity",
    "quartic",
    "read_pla",
    "regression",
    "truth_table",
    "with_adfs",
]

NAMES = (
    "mux-6, mux-11, mux-20, parity-N, quartic, nguyen-1 to nguyen-12, keijzer-6, korns-12, "
    "vladislavleva-4, pagie-1, ant, lawnmower-N, order-N, majority-N and FILE.pla; "
    "parity-5:and:or:xor has other functions, and parity-9+adfs-2-3 has defined ones"
)

_SIZED: dict[str, Callable[[int], Problem]] = {
    "mux": multiplexer,
    "parity": parity,
    "ant": ant,
    "lawnmower": lawnmower,
    "order": order,
    "majority": majority,
}


def get(problem: Problem | PathLike) -> Problem:
    """The problem with this name, such as "mux-11", "parity-5", "quartic" or "nguyen-7"."""
    if isinstance(problem, Problem):
        return problem
    if isinstance(problem, os.PathLike):
        return read_pla(problem)
    if not isinstance(problem, str):
        hint = "; call it to make the problem" if callable(problem) else ""
        raise TypeError(f"expected a problem or its name, not {type(problem).__name__}{hint}")
    if match := re.fullmatch(r"(.+)\+adfs((?:-\d{1,9})+)", problem):
        return with_adfs(match[1], *map(int, match[2].split("-")[1:]))
    if match := re.fullmatch(r"(?i)(.+\.pla)((?::\w+)*)", problem):
        return read_pla(match[1], functions=match[2].replace(":", " ") or TWO_INPUT_GATES)
    if ":" in problem:
        name, *functions = problem.split(":")
        return with_functions(get(name), functions)
    if problem in ("quartic", "ant"):
        return quartic() if problem == "quartic" else ant()
    if problem in BENCHMARKS:
        return RegressionBenchmark(problem)
    if (match := re.fullmatch(r"(\w+)-(\d{1,9})", problem)) and match[1] in _SIZED:
        return _SIZED[match[1]](int(match[2]))
    raise ValueError(f"unknown problem {problem!r}; the problems are {NAMES}")
