"""The Python side of a run: monitors, the callback, the progress bar and the result."""

import time
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from gpmark import _core
from gpmark._core import Tree
from gpmark.algorithms import Algorithm
from gpmark.problems import Problem
from gpmark.run._budget import Budget
from gpmark.run._islands import Spread
from gpmark.run._population import Population
from gpmark.run._progress import ProgressBar
from gpmark.run._recorder import Recorder
from gpmark.run._result import Result

if TYPE_CHECKING:
    from gpmark.diversity._monitors import Monitors


class Driver:
    """Runs the core a moment at a time, and between those serves everything in Python."""

    def __init__(
        self,
        problem: Problem,
        algorithm: Algorithm,
        seed: int,
        initial: Iterable[Tree | str],
        monitors: "Monitors",
        spread: Spread,
        executor: Any,
    ) -> None:
        self.started = time.monotonic()
        self.problem, self.seed = problem, seed
        self.algorithm = algorithm.resolve(boolean=problem.boolean)
        built = problem._build(seed)
        self.unresolved, trees = algorithm, built.as_trees(initial)
        self.recorder = Recorder(monitors, self.algorithm.max_depth, spread.threads)
        monitors = self.recorder.monitors
        self.options: dict[str, Any] = {
            "algorithm": self.algorithm,
            "initial": trees,
            "monitors": monitors,
        } | spread.options
        """The arguments of `evolve` that, with the problem and the seed, say which run this is."""
        self.measured_rows = 0
        config, hooks = self.algorithm._to_core(problem.boolean), self.algorithm._hooks()
        spread = self._completed(spread, executor)
        self.run = _core.Run(built, config, hooks, seed, trees, spread, None)

    def _completed(self, spread: Spread, executor: Any) -> Spread:
        if spread.islands == 1:
            return spread
        from gpmark.run._identity import Identity

        if executor is not None:
            from gpmark.run._remote import Remote

            spread = spread._replace(remote=Remote(executor, self.algorithm, self.seed))
            spread.remote.share(self.problem)
        identity = Identity.of(problem=self.problem, algorithm=self.algorithm)
        return spread._replace(has_hooks=identity.has_hooks)

    @property
    def seconds(self) -> float:
        return time.monotonic() - self.started

    def _measure(self, population: Population) -> None:
        self.recorder.record(population)
        self.measured_rows = population.generation + 1

    def finish(
        self,
        budget: Budget,
        callback: Callable[[Population], object] | None,
        bar: ProgressBar,
        at_pause: Callable[[], None],
    ) -> str:
        """Returns the reason that the run stopped."""
        run, stop = self.run, None
        if self.recorder.next_due(self.measured_rows) == run.rows - 1:
            # The checkpoint was saved before the monitors had finished with this generation.
            self._measure(run.population())
        while stop is None:
            due = run.rows if callback is not None else self.recorder.next_due(run.rows)
            seconds_left = None if budget.max_time is None else budget.max_time - self.seconds
            stop = run.advance(
                budget.max_evaluations,
                budget.max_generations,
                seconds_left,
                budget.stop_when_solved,
                due,
            )
            if due == run.rows - 1:
                population = run.population()
                self._measure(population)
                if callback is not None and callback(population):
                    stop = stop or "callback"
                # While a view is held, the next generation would have to copy what it shows.
                del population
            at_pause()
            if bar.shown and (best := run.best):
                share = budget.share_spent(run.evaluations, run.rows - 1, self.seconds)
                bar.update(share, f"{run.evaluations:,} evaluations, best {best[1]:.6g}")
        return stop

    def result_so_far(self) -> Result | None:
        return None if self.run.best is None else self.result("interrupted")

    def result(self, stop_reason: str) -> Result:
        assert self.run.best is not None
        best, fitness, solved_at = self.run.best
        history, evaluations = self.run.history(), self.run.evaluations
        if stop_reason == "solved" and solved_at is not None:
            evaluations = solved_at
            history["evaluations"][-1:] = history["evaluations"][-1:].clip(max=solved_at)
        return Result(
            best=best,
            fitness=fitness,
            solved=solved_at is not None,
            solved_at=solved_at,
            evaluations=evaluations,
            generations=max(0, self.run.rows - 1),
            seconds=self.seconds,
            stop_reason=stop_reason,
            population=self.run.population(),
            problem=self.problem,
            algorithm=self.algorithm,
            seed=self.seed,
            history_columns=history | self.recorder.columns(self.run.rows),
        )
