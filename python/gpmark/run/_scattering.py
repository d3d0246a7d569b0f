"""A costly Python fitness, computed in parts by an executor's workers."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpmark.experiments._workers import Workers, checked_jobs, choose_workers
from gpmark.problems._custom import Custom
from gpmark.run._hooks import one_per_tree, row_per_tree

ROLES = {"score": "fitness", "errors": "errors", "behavior": "behavior"}
# Trees differ in cost, so with only one part each the workers would wait for the slowest.
PARTS_PER_WORKER = 4


class OnThreads(Workers):
    """They share this process, so nothing is pickled."""

    def __init__(self, problems: dict[str, Any], pool: ThreadPoolExecutor) -> None:
        super().__init__(problems, {})
        self._pool = pool

    def capacity(self) -> int:
        return 2 * self._pool._max_workers

    def submit(self, task: Any, problem: str, algorithm: str, argument: Any) -> Future[Any]:
        return self._pool.submit(task, lambda: (self.problems[problem], {}), argument)


def scattered(problem: Custom, executor: Any) -> Custom:
    """With functions that share each batch out, and join the results in order."""
    checked_jobs(None, executor)
    problem = problem.on_trees()
    given = {role: getattr(problem, field) for field, role in ROLES.items()}
    # The functions are pickled together, since one may look up what another has computed.
    parts: Any = {"the problem": given}
    workers = (
        OnThreads(parts, executor)
        if isinstance(executor, ThreadPoolExecutor)
        else choose_workers(parts, {"": {}}, None, executor, ExitStack())
    )
    functions: dict[str, Any] = {
        field: partial(_gathered, workers, role) for field, role in ROLES.items() if given[role]
    }
    return replace(problem, **functions)


def _gathered(workers: Workers, role: str, batch: Any) -> NDArray[Any]:
    size = -(-len(batch) // (workers.capacity() // 2 * PARTS_PER_WORKER))
    futures, results = [], []
    try:
        for start in range(0, len(batch), size):
            futures.append(
                workers.submit(_compute, "the problem", "", (role, batch[start:][:size]))
            )
        for future in futures:
            while (result := workers.fetch(future)) is None:
                workers.capacity()  # This reports a lost scheduler, or a lack of workers.
            results.append(result)
    finally:
        for future in futures[len(results) :]:
            future.cancel()
    if len({result.shape[1:] for result in results}) > 1:
        raise ValueError(f"the {role} function must return rows of one length")
    return np.concatenate(results)


def _compute(setup: Callable[[], Any], argument: tuple[str, Any]) -> NDArray[Any]:
    """A worker's side."""
    (role, part), (functions, _) = argument, setup()
    count, source = len(part), f"the {role} function"
    if role == "fitness":
        return one_per_tree(functions[role](part), count, source)
    return row_per_tree(functions[role](part), count, f"the result of {source}")
