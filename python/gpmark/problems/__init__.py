"""Problems: the paper's, the usual benchmarks, and those made from a user's own table."""

import re

from gpmark._core import BENCHMARKS
from gpmark.problems._base import Cases, Problem
from gpmark.problems._benchmarks import RegressionBenchmark
from gpmark.problems._custom import custom
from gpmark.problems._paper import multiplexer, parity, quartic
from gpmark.problems._tables import regression, truth_table

__all__ = [
    "Cases",
    "Problem",
    "custom",
    "get",
    "multiplexer",
    "parity",
    "quartic",
    "regression",
    "truth_table",
]

NAMES = (
    "mux-6, mux-11, mux-20, parity-N, quartic, nguyen-1 to nguyen-12, keijzer-6, korns-12, "
    "vladislavleva-4 and pagie-1"
)


def get(problem: Problem | str) -> Problem:
    """The problem with this name, such as "mux-11", "parity-5", "quartic" or "nguyen-7"."""
    if isinstance(problem, Problem):
        return problem
    if not isinstance(problem, str):
        hint = "; call it to make the problem" if callable(problem) else ""
        raise TypeError(f"expected a problem or its name, not {type(problem).__name__}{hint}")
    if problem == "quartic":
        return quartic()
    if problem in BENCHMARKS:
        return RegressionBenchmark(problem)
    if match := re.fullmatch(r"(mux|parity)-(\d{1,9})", problem):
        return (multiplexer if match[1] == "mux" else parity)(int(match[2]))
    raise ValueError(f"unknown problem {problem!r}; the problems are {NAMES}")
