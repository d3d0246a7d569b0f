"""One run of one algorithm on one problem."""

import os
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from gpmark._core import Tree
from gpmark.algorithms import Algorithm
from gpmark.problems import Problem
from gpmark.run._islands import MIGRANTS, MIGRATION_INTERVAL
from gpmark.run._population import Population
from gpmark.run._result import Result
from gpmark.run._run import Run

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
    stop_when_solved: bool | None = None,
    threads: int | None = None,
    islands: int = 1,
    migration_interval: int = MIGRATION_INTERVAL,
    migrants: int = MIGRANTS,
    executor: Any = None,
    initial: Iterable[Tree | str] = (),
    monitors: "Monitors" = (),
    callback: Callable[[Population], object] | None = None,
    genealogy: bool | str | os.PathLike[str] = False,
    genealogy_trees: bool = False,
    checkpoint: str | os.PathLike[str] | None = None,
    progress: bool | None = None,
) -> Result:
    """Evolves trees for `problem` until it is solved or a budget is spent.

    Args:
        problem: One from `gpmark.problems`, or its name, such as "parity-5".
        algorithm: A config or its short name. None is `DensityLexicase`, or `DensityFitness` on a
            problem that has no errors for single cases.
        seed: Fixes the result, at any thread count. None draws one, which the result reports.
        max_evaluations: Checked between generations, so the last one may pass it.
        max_generations: The most after the initial population.
        max_time: In seconds, checked also within a generation. With no budget at all, a run
            gets 10 million evaluations, or 100,000 if it shrinks a circuit.
        stop_when_solved: False goes on past a solution. None stops there, except that
            `HillClimbing` goes on to shrink a circuit.
        threads: The most to use. None means as many as help.
        islands: How many populations evolve side by side, each of the algorithm's size. The budget
            is for all, and monitors, the callback and the result see them as one population.
        migration_interval: The generations between the islands' exchanges.
        migrants: How many of its fittest trees each island then sends to the next on a ring.
        executor: A Dask client or any executor, on which the islands run. With one island, it
            computes a custom problem's fitness, a part of each batch on each worker.
        initial: Trees that take the first places of the initial population.
        monitors: Measures of the population, which become columns of `history`.
        callback: Called with each generation. A true result stops the run.
        genealogy: Whether to record every tree's parents and operator. A path streams them to a
            new folder of Parquet files. It changes no result.
        genealogy_trees: Whether the genealogy also holds each tree's text.
        checkpoint: A file that keeps the run: every few seconds, at its end, and on Ctrl-C or an
            error. If it exists the run goes on from there, to the result of an unbroken one.
            Budgets are totals and may grow; `seed=None` takes the file's, and so does an `opening`
            of None.
        progress: Whether to show a bar. None shows one on a terminal or in a notebook.

    Raises:
        Interrupted: On Ctrl-C. Its `result` holds the run so far. So does the `result`
            attribute of any other exception that a callback, a hook or a signal handler raises.
    """
    with Run(
        problem,
        algorithm,
        seed=seed,
        max_evaluations=max_evaluations,
        max_generations=max_generations,
        max_time=max_time,
        stop_when_solved=stop_when_solved,
        threads=threads,
        islands=islands,
        migration_interval=migration_interval,
        migrants=migrants,
        executor=executor,
        initial=initial,
        monitors=monitors,
        genealogy=genealogy,
        genealogy_trees=genealogy_trees,
        checkpoint=checkpoint,
    ) as run:
        return run.finish(callback=callback, progress=progress)
