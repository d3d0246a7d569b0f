"""Single trials, and the short series of them that a worker is given at a time."""

import hashlib
import json
import pickle
import re
import sys
import time
import traceback
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias, TypedDict

import numpy as np

from gpmark._core import __version__, thinned_rows
from gpmark.io._data import Floats
from gpmark.problems import Problem
from gpmark.run._evolve import evolve
from gpmark.run._replay import Scores, per_case_scores

SERIES_SECONDS = 0.25
"""A worker starts no further trial after this long, so that it never holds much finished work."""

VERSIONS = f"gpmark {__version__} on Python 3.{sys.version_info.minor}"
"""What a worker must share with its caller: another Python would crash on a hook's code."""

# What trials can be compared by, and whether more is better.
METRICS = {
    "evaluations": False,
    "solved_evaluations": False,
    "fitness": True,
    "test_fitness": True,
    "size": False,
    "seconds": False,
}


class Trial(NamedTuple):
    problem: str
    algorithm: str
    trial: int


class Success(NamedTuple):
    """A trial that ran to its end, solved or not."""

    row: dict[str, Any]
    columns: tuple[str, ...]
    history: Floats
    """A row for each of `columns`. One array is far quicker to send than several."""
    scores: Scores = {}  # noqa: RUF012


class Failure(NamedTuple):
    error: str
    traceback: str = ""


class FailedTrial(TypedDict):
    problem: str
    algorithm: str
    trial: int
    seed: int
    error: str
    traceback: str


def without_values(failure: FailedTrial) -> FailedTrial:
    """Only the error's type and places, as its message and its lines of code may hold secrets."""
    frames = re.findall(r'(?m)^  File "(?:.*[/\\])?(.*", line \d+, in \S+)$', failure["traceback"])
    places = "".join(f'  File "{frame}\n' for frame in frames)
    return {**failure, "error": failure["error"].partition(":")[0], "traceback": places}


Outcome: TypeAlias = Success | Failure
Setup: TypeAlias = tuple[Problem, dict[str, Any]]
"""A problem, and the other arguments of `evolve`."""
Task: TypeAlias = Callable[[Callable[[], Setup], Any], Any]
"""What a worker does, such as `run_series`."""


def trial_seed(seed: int, problem: str, trial: int) -> int:
    """Has 48 bits, so that it survives a float or a spreadsheet."""
    return int.from_bytes(hashlib.sha256(json.dumps([seed, problem, trial]).encode()).digest()[:6])


def run_series(setup: Callable[[], Setup], seeds: Sequence[int]) -> list[Outcome]:
    """The outcomes for the first of these seeds: as many as there is time for."""
    ends = time.monotonic() + SERIES_SECONDS
    outcomes = []
    for seed in seeds:
        outcomes.append(_run_trial(*setup(), seed))
        if time.monotonic() > ends:
            break
    return outcomes


def run_packed(versions: str, task: Task, problem: bytes, options: bytes, argument: Any) -> Any:
    """Unpacks anew for each trial, so that no hook carries state from one to the next."""
    if versions != VERSIONS:
        raise ImportError(f"a worker has {VERSIONS}, and this process has {versions}")
    return task(lambda: (pickle.loads(problem), pickle.loads(options)), argument)


def _run_trial(problem: Problem, options: dict[str, Any], seed: int) -> Outcome:
    started = time.thread_time()
    try:
        # A setting may be meant for another of the experiment's problems.
        algorithm = options["algorithm"]._for_problem(problem)._effective(problem.boolean)
        options = options | {"algorithm": algorithm}
        result = evolve(problem, seed=seed, threads=1, progress=False, **options)
        test_fitness = result.test_fitness
    except (Exception, SystemExit) as error:
        return Failure(f"{type(error).__name__}: {error}", traceback.format_exc())
    copied = "seed solved evaluations fitness seconds solved_at generations stop_reason"
    row = {name: getattr(result, name) for name in copied.split()} | {
        "test_fitness": test_fitness,
        "size": result.best.gates if problem.is_circuit else result.best.size,
        "best": str(result.best),
        "version": __version__,
        "cpu_seconds": time.thread_time() - started,
    }
    history = np.array(list(result.history_columns.values()), float)
    scores = per_case_scores(problem, result.population)
    return Success(row, tuple(result.history_columns), history[:, thinned_rows([*history])], scores)
