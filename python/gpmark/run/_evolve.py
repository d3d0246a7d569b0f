"""One run of one algorithm on one problem."""

import os
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, nullcontext, suppress
from typing import TYPE_CHECKING, Any

from gpmark import algorithms, problems
from gpmark._checks import flag, thread_count, valid_seed
from gpmark._core import Tree
from gpmark.algorithms import Algorithm
from gpmark.problems import Problem
from gpmark.run._budget import Budget
from gpmark.run._driver import Driver
from gpmark.run._islands import MIGRANTS, MIGRATION_INTERVAL, checked_spread
from gpmark.run._population import Population
from gpmark.run._progress import ProgressBar
from gpmark.run._result import Interrupted, Result

if TYPE_CHECKING:
    from gpmark.diversity._monitors import Monitors


def evolve(
    problem: Problem | str,
    algorithm: Algorithm | str | None = None,
    *,
    seed: int | None = None,
    max_evaluations: int | None = None,
    max_generations: int | None = None,
    max_time: float | None = None,
    stop_when_solved: bool = True,
    threads: int | None = None,
    islands: int = 1,
    migration_interval: int = MIGRATION_INTERVAL,
    migrants: int = MIGRANTS,
    executor: Any = None,
    initial: Iterable[Tree | str] = (),
    monitors: "Monitors" = (),
    callback: Callable[[Population], object] | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
    progress: bool | None = None,
) -> Result:
    """Evolves trees for `problem` until it is solved or a budget is spent.

    Args:
        problem: One from `gpmark.problems`, or its name, such as "parity-5".
        algorithm: A config or its short name. None means the best that we have.
        seed: Fixes the result, at any thread count. None draws one, which the result reports.
        max_evaluations, max_generations: Checked between generations.
        max_time: In seconds, checked also within a generation. With no budget at all, a run
            gets 10 million evaluations.
        stop_when_solved: False goes on past a solution.
        threads: The most to use. None means as many as help.
        islands: How many populations evolve side by side, each of the algorithm's size. The budget
            is for all, and monitors, the callback and the result see them as one population.
        migration_interval, migrants: Every so many generations, each island sends copies of so many
            of its fittest trees to the next on a ring.
        executor: A Dask client or any executor, on which the islands run. It changes no result.
        initial: Trees that take the first places of the initial population.
        monitors: Measures of the population, which become columns of `history`.
        callback: Called with each generation. A true result stops the run.
        checkpoint: A file that keeps the run: every few seconds, at its end, and on Ctrl-C or an
            error. If it exists the run goes on from there, to the result of an unbroken one.
            Budgets are totals and may grow; `seed=None` takes the file's, and so does an `opening`
            of None.
        progress: Whether to show a bar. None shows one on a terminal or in a notebook.

    Raises:
        Interrupted: On Ctrl-C. Its `result` holds the run so far. So does the `result`
            attribute of any other exception that a callback, a hook or a signal handler raises.
    """
    budget = Budget(max_evaluations, max_generations, max_time, stop_when_solved).or_default()
    if callback is not None and not callable(callback):
        raise TypeError(f"callback must be a function of the population, not {callback!r}")
    progress = None if progress is None else flag("progress", progress)
    spread = checked_spread(islands, migration_interval, migrants, thread_count(threads), executor)
    problem = problems.get(problem)
    algorithm = algorithms.get(algorithm, per_case=problem.has_errors)
    file = None
    if checkpoint is not None:
        from gpmark.run._checkpoint import Checkpointer

        file = Checkpointer(checkpoint)
    if file is not None and file.stored:
        seed = file.stored.seed if seed is None else seed
        algorithm = file.stored.with_its_defaults(algorithm, problem)
    else:
        algorithm._require_effective(problem.boolean)
        algorithm = algorithm._for_budget(budget.of_each(spread.islands), problem.boolean)
    seed = int.from_bytes(os.urandom(4)) if seed is None else valid_seed(seed)
    driver = Driver(problem, algorithm, seed, initial, monitors, spread, executor)
    saving: AbstractContextManager[Callable[[], None]]
    saving = nullcontext(lambda: None) if file is None else file.keep(driver)
    try:
        with ProgressBar(problem.name, progress) as bar, saving as save_if_due:
            stop_reason = driver.finish(budget, callback, bar, save_if_due)
        return driver.result(stop_reason)
    except KeyboardInterrupt:
        raise Interrupted(driver.result_so_far()) from None
    except BaseException as error:
        if not hasattr(error, "result"):
            with suppress(AttributeError):
                error.result = driver.result_so_far()  # type: ignore[attr-defined]
        raise
