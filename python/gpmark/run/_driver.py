"""The Python side of a run: monitors, the callback, the progress bar and the result."""

import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from gpmark import _core
from gpmark._core import Tree
from gpmark.algorithms import Algorithm
from gpmark.problems import Problem
from gpmark.problems._custom import Custom
from gpmark.problems._defined import WithADFs
from gpmark.run._asking import Answers
from gpmark.run._budget import Budget
from gpmark.run._genealogy import BirthLog
from gpmark.run._islands import Spread
from gpmark.run._population import Population
from gpmark.run._progress import ProgressBar
from gpmark.run._recorder import Recorder
from gpmark.run._result import Result

if TYPE_CHECKING:
    from gpmark.diversity._monitors import Monitors


class Driver:
    """Advances the core in short slices. Between them it calls the monitors and the callback."""

    def __init__(
        self,
        problem: Problem,
        algorithm: Algorithm,
        seed: int,
        initial: Iterable[Tree | str],
        monitors: "Monitors",
        spread: Spread,
        executor: Any,
        birth_log: BirthLog | None,
        answers: Answers | None = None,
    ) -> None:
        self.started = time.monotonic()
        self.problem, self.seed, self.birth_log = problem, seed, birth_log
        self.spread, self.executor = spread, executor
        self.algorithm = algorithm.resolve(boolean=problem.boolean)
        self.answers = (answers or Answers()) if _is_told(problem) else None
        self.built = self._build(problem)
        self.unresolved, trees = algorithm, self.built.as_trees(initial)
        self.recorder = Recorder(monitors, self.algorithm.max_depth, spread.threads)
        monitors = self.recorder.monitors
        self.options: dict[str, Any] = {
            "algorithm": self.algorithm,
            "initial": trees,
            "monitors": monitors,
        } | spread.options
        """The arguments of `evolve` that, with the problem and the seed, say which run this is."""
        self.is_steered = self.answers is not None
        """Whether the user has told it scores or trees, so that `options` cannot repeat it."""
        self.measured_rows = 0
        self.at_pause: Callable[[], None] = lambda: None
        self._remote = None
        if spread.islands > 1 and executor is not None:
            from gpmark.run._remote import Remote

            self._remote = Remote(executor, self.algorithm, seed)
            self._remote.share(problem)
        spread = spread._replace(remote=self._remote, has_hooks=self._has_hooks(problem))
        config, hooks = self.algorithm._to_core(problem.boolean), self.algorithm._hooks()
        keeps_trees = birth_log.keeps_trees if birth_log else None
        self.run = _core.Run(self.built, config, hooks, seed, trees, spread, keeps_trees)

    def _build(self, problem: Problem) -> _core.Problem:
        return self._served(problem)._build(self.seed)

    def _served(self, problem: Problem) -> Problem:
        """With its fitness from wherever that is computed."""
        if isinstance(problem, WithADFs):
            return replace(problem, inner=self._served(problem.inner))
        if self.answers and isinstance(problem, Custom):
            if self.executor is not None:
                raise ValueError("a problem without a fitness function has no use for an executor")
            problem = self.answers.completed(problem)
        elif self.executor is not None and self.spread.islands == 1:
            if not isinstance(problem, Custom):
                raise ValueError("an executor needs islands=2 or more, or a fitness in Python")
            from gpmark.run._scattering import scattered

            problem = scattered(problem, self.executor)
        return problem

    def _has_hooks(self, problem: Problem) -> bool:
        """Whether the run calls Python. Islands then share one thread; a lone one does not ask."""
        if self.spread.islands == 1 or self.answers:
            return self.answers is not None
        from gpmark.run._identity import Identity

        return Identity.of(problem=problem, algorithm=self.algorithm).has_hooks

    def state(self) -> dict[str, Any]:
        """What `restore` takes. These are fields of a checkpoint."""
        files, births = self.birth_log.save(self.run) if self.birth_log else (None, b"")
        return {
            "seconds": self.seconds,
            "readings": self.recorder.readings,
            "measured_rows": self.measured_rows,
            "is_steered": self.is_steered,
            "genealogy": files,
            "births": births,
            "state": self.run.save(),
        }

    def restore(self, stored: Mapping[str, Any]) -> None:
        """All but the genealogy and the clock, which wait until the state has been checked."""
        self.run.restore(stored["state"])
        if any(max(one, default=-1) >= self.run.rows for one in stored["readings"].values()):
            raise ValueError("it has readings of generations that it lacks")
        self.recorder.readings, self.measured_rows = stored["readings"], stored["measured_rows"]
        self.is_steered = stored["is_steered"]

    def resume(self, stored: Mapping[str, Any], birth_log: BirthLog | None) -> None:
        self.birth_log, self.started = birth_log, time.monotonic() - stored["seconds"]
        if birth_log and stored["genealogy"]:
            birth_log.restore(stored["genealogy"], stored["births"])

    def __reduce__(self) -> tuple[Any, ...]:
        """The copy has no checkpoint and no executor."""
        if self.birth_log and self.birth_log.folder:
            raise TypeError("a run whose genealogy is on disk cannot be copied; use a checkpoint")
        birth_log = self.birth_log and BirthLog(None, self.birth_log.keeps_trees)
        given = self.problem, self.algorithm, self.seed, self.options["initial"]
        arguments = *given, self.recorder.monitors, self.spread, None, birth_log, self.answers
        return Driver, arguments, self.state()

    def __setstate__(self, stored: dict[str, Any]) -> None:
        self.restore(stored)
        self.resume(stored, self.birth_log)

    @property
    def seconds(self) -> float:
        return time.monotonic() - self.started

    def _measure(self, population: Population) -> None:
        self.recorder.record(population)
        self.measured_rows = population.generation + 1

    def _measure_if_due(self, since: int) -> None:
        if self.recorder.next_due(since) == self.run.rows - 1:
            self._measure(self.run.population())

    def reason_to_stop(self, budget: Budget) -> str | None:
        counts = budget.max_evaluations, budget.max_generations, budget.stop_when_solved
        is_late = budget.max_time is not None and self.seconds >= budget.max_time
        return self.run.reason_to_stop(*counts) or ("max_time" if is_late else None)

    def reach(self, generation: int) -> None:
        budget = Budget(max_generations=generation, stop_when_solved=False)
        if self.finish(budget, None, None) == "stalled" and self.run.rows <= generation:
            raise ValueError("the run has stalled: no recent generation has made a new tree")

    def insert(self, trees: list[Tree], island: int) -> None:
        self.is_steered = True
        self.run.insert(trees, island)
        self._measure_if_due(self.run.rows - 1)

    def rescore(self, problem: Problem) -> None:
        if _is_told(problem) != _is_told(self.problem):
            raise ValueError("both problems must have a fitness function, or neither")
        if self.answers:
            self.answers.forget_errors()
        built, self.is_steered = self._build(problem), True
        self.run.rescore(built, self._has_hooks(problem))
        self.problem, self.built = problem, built
        if self._remote:
            self._remote.share(problem, has_changed=True)
        self._measure_if_due(self.run.rows - 1)

    def finish(
        self,
        budget: Budget,
        callback: Callable[[Population], object] | None,
        bar: ProgressBar | None,
    ) -> str:
        """Returns the reason that the run stopped."""
        run, stop = self.run, None
        # The run may have been cut short before the monitors had finished with this generation.
        self._measure_if_due(self.measured_rows)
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
            if self.birth_log:
                # A worker would be sent any rows that the core still holds.
                self.birth_log.collect(run, is_urgent=self._remote is not None)
            self.at_pause()
            if bar and bar.shown and (best := run.best):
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
            _births=self.birth_log.births(self.run) if self.birth_log else None,
        )


def _is_told(problem: Problem) -> bool:
    if isinstance(problem, WithADFs):
        return _is_told(problem.inner)
    return isinstance(problem, Custom) and problem.score is None
