"""Hands the core's tasks to an executor or a Dask cluster, and their answers back."""

import uuid
import warnings
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, CancelledError, Future
from contextlib import ExitStack
from threading import Event
from typing import Any

from gpmark import _core
from gpmark.algorithms import Algorithm
from gpmark.experiments._workers import checked_jobs, choose_workers
from gpmark.problems import Problem
from gpmark.run._identity import Identity

LOST = b""
"""On this answer, the core does the task itself."""

_latest: tuple[str, Any, Any] | None = None
"""On a worker: the last subject's key, and the core's form of it and of the hooks."""


class Remote:
    """The core's `Executor`."""

    def __init__(self, executor: Any, algorithm: Algorithm, seed: int) -> None:
        checked_jobs(None, executor)
        self._executor, self._options = executor, {"algorithm": algorithm, "seed": seed}
        self._subject: Problem | bytes | None = None
        self._tasks: list[bytes] = []
        self._futures: list[tuple[Future[Any], Event]] = []
        self._retried: set[int] = set()
        self._is_broken = False

    def share(self, subject: Problem | bytes, *, has_changed: bool = False) -> None:
        """The problem of a run, or the data of a fit's next tasks."""
        if subject == self._subject and not has_changed:
            return
        # A hook is unpacked for each task, so that it carries no state from one to the next.
        has_hooks = Identity.of(subject=subject, options=self._options).has_hooks
        self._subject, self._key = subject, None if has_hooks else uuid.uuid4().hex
        parts: tuple[Any, Any] = {"the problem": subject}, {"the algorithm": self._options}
        self._workers = choose_workers(*parts, None, self._executor, ExitStack())

    def submit(self, tasks: list[bytes]) -> None:
        for future, is_done in self._futures:
            if not is_done.is_set():
                future.cancel()
        self._tasks, self._futures, self._retried = tasks, [], set()
        try:
            for task in tasks:
                self._futures.append(self._sent(task))
        except BrokenExecutor as error:
            self._give_up(error)

    def _sent(self, task: bytes) -> tuple[Future[Any], Event]:
        future = self._workers.submit(perform, "the problem", "the algorithm", (self._key, task))
        is_done = Event()
        future.add_done_callback(lambda _: is_done.set())
        return future, is_done

    def answer(self, index: int, seconds: float) -> bytes | None:
        """None if there is none yet."""
        if self._is_broken:
            return LOST
        future, is_done = self._futures[index]
        if not is_done.wait(seconds):
            self._workers.capacity()  # This reports a lost scheduler, or a lack of workers.
            return None
        try:
            answer: bytes | None = self._workers.fetch(future)
        except CancelledError as error:
            raise ConnectionError(f"the executor or cluster dropped a task: {error}") from None
        except BrokenExecutor as error:
            return self._give_up(error)
        except self._workers.crashes:
            if index in self._retried:
                return LOST
            self._retried.add(index)
            self._futures[index] = self._sent(self._tasks[index])
            return None
        return answer

    def _give_up(self, error: Exception) -> bytes:
        if not self._is_broken:
            text = f"the executor is broken, so this process does the rest of the work: {error}"
            warnings.warn(text, RuntimeWarning, stacklevel=1)
        self._is_broken = True
        return LOST


def perform(setup: Callable[[], tuple[Any, Any]], argument: tuple[str | None, bytes]) -> bytes:
    """A worker's side."""
    global _latest
    (key, task), known = argument, _latest
    if known is None or known[0] != key:
        subject, options = setup()
        is_data = isinstance(subject, bytes)
        built = _core.Dataset(subject) if is_data else subject._build(options["seed"])
        known = key or "", built, options["algorithm"]._hooks()
        _latest = known if key else None
    return _core.perform(task, *known[1:])
