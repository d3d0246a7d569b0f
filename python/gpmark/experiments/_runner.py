"""Hands trials to workers, and their outcomes back."""

import queue
from collections import deque
from collections.abc import Generator, Iterable
from concurrent.futures import CancelledError, Future
from dataclasses import dataclass, field
from typing import Any

from gpmark.experiments._trial import (
    SERIES_SECONDS,
    Failure,
    Outcome,
    Success,
    Trial,
    run_series,
    trial_seed,
)
from gpmark.experiments._workers import Workers

POLL_SECONDS = 0.2


@dataclass
class Cell:
    """The waiting trials of one algorithm on one problem."""

    waiting: deque[Trial] = field(default_factory=deque)
    finished: int = 0
    seconds: float = 0.0

    def take(self, most: int) -> list[Trial]:
        """As many as should fill a series: one, until their length is known."""
        fitting = int(SERIES_SECONDS * self.finished / self.seconds) if self.seconds else 1
        count = max(1, min(fitting, most, len(self.waiting)))
        return [self.waiting.popleft() for _ in range(count)]


class Backlog:
    """Advances all cells evenly, so that partial results compare and the time left is known."""

    def __init__(self, trials: Iterable[Trial]) -> None:
        self.cells: dict[tuple[str, str], Cell] = {}
        for trial in trials:
            self.cells.setdefault(trial[:2], Cell()).waiting.append(trial)
        self.suspects: deque[Trial] = deque()
        """Those whose worker died, which get another try, alone."""
        self._suspected: set[Trial] = set()

    def take(self, capacity: int) -> list[Trial]:
        if self.suspects:
            return [self.suspects.popleft()]
        waiting = sum(len(cell.waiting) for cell in self.cells.values())
        if not waiting:
            return []
        # Series shrink towards the end, so that the workers finish together.
        return max(self.cells.values(), key=lambda c: len(c.waiting)).take(waiting // capacity)

    def answered(self, series: list[Trial], outcomes: list[Outcome]) -> None:
        cell = self.cells[series[0][:2]]
        cell.waiting.extendleft(reversed(series[len(outcomes) :]))
        cell.finished += len(outcomes)
        cell.seconds += sum(o.row["seconds"] for o in outcomes if isinstance(o, Success))

    def retry(self, series: list[Trial]) -> bool:
        """After a crash. False if this trial has had its second try."""
        if series[0] in self._suspected:
            return False
        self._suspected.update(series)
        self.suspects.extend(series)
        return True


def run_trials(
    trials: Iterable[Trial], seed: int, workers: Workers
) -> Generator[list[tuple[Trial, Outcome]], None, None]:
    """Yields outcomes as they arrive, and an empty list now and then when none does."""
    backlog = Backlog(trials)
    running: dict[Future[Any], list[Trial]] = {}
    done: queue.SimpleQueue[Future[Any]] = queue.SimpleQueue()
    try:
        while True:
            capacity = workers.capacity()
            while len(running) < capacity and (series := backlog.take(capacity)):
                seeds = [trial_seed(seed, trial.problem, trial.trial) for trial in series]
                future = workers.submit(run_series, series[0].problem, series[0].algorithm, seeds)
                running[future] = series
                future.add_done_callback(done.put)
            if not running:
                return
            try:
                future = done.get(timeout=POLL_SECONDS)
            except queue.Empty:
                yield []
                continue
            series = running.pop(future)
            try:
                outcomes = workers.fetch(future)
            except workers.crashes as error:
                if not backlog.retry(series):
                    yield [(series[0], Failure(f"{type(error).__name__}: {error}"))]
            except CancelledError as error:
                raise ConnectionError(f"the executor or cluster dropped a trial: {error}") from None
            else:
                if outcomes is None:
                    running[future] = series
                    done.put(future)
                else:
                    backlog.answered(series, outcomes)
                yield list(zip(series, outcomes or (), strict=False))
    finally:
        for future in running:
            future.cancel()
