"""A run that its user advances, a generation at a time or to its end."""

import os
import weakref
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import TYPE_CHECKING, Any, Self

from numpy.typing import ArrayLike

from gpmark import _core, algorithms, problems
from gpmark._checks import flag, thread_count, valid_seed, whole
from gpmark._core import Tree
from gpmark.algorithms import Algorithm
from gpmark.io._files import PathLike
from gpmark.problems import Problem
from gpmark.run._asking import Answers, Unanswered
from gpmark.run._budget import Budget
from gpmark.run._driver import Driver
from gpmark.run._genealogy import BirthLog
from gpmark.run._islands import MIGRANTS, MIGRATION_INTERVAL, checked_spread
from gpmark.run._population import Population
from gpmark.run._progress import ProgressBar
from gpmark.run._result import Interrupted, Result

if TYPE_CHECKING:
    from gpmark.diversity._monitors import Monitors


class Run:
    """What `evolve` does, a generation at a time. The arguments are those of `evolve`.

    The initial population is made when it is first needed. The budget says when the run is `done`,
    and `step` may go on past that. With a checkpoint or a genealogy on disk, use the run in a
    `with` block or `close` it.
    """

    def __init__(
        self,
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
        genealogy: bool | PathLike = False,
        genealogy_trees: bool = False,
        checkpoint: PathLike | None = None,
    ) -> None:
        spread = checked_spread(islands, migration_interval, migrants, thread_count(threads))
        problem, birth_log = problems.get(problem), BirthLog.of(genealogy, genealogy_trees)
        algorithm = algorithms.get(
            algorithm, per_case=problem.has_errors, circuit=problem.is_circuit
        )
        algorithm = algorithm._for_problem(problem)
        shrinks = problem.is_circuit and isinstance(algorithm, algorithms.HillClimbing)
        budget = Budget.of_run(
            max_evaluations, max_generations, max_time, stop_when_solved, shrinks
        )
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
            if birth_log:
                birth_log.require_unused()
        seed = int.from_bytes(os.urandom(4)) if seed is None else valid_seed(seed)
        driver = Driver(problem, algorithm, seed, initial, monitors, spread, executor, birth_log)
        self._driver, self._budget, self._release = driver, budget, None
        with self._keeping_result(), ExitStack() as files:
            if file is not None:
                driver.at_pause = files.enter_context(file.keep(driver))
            if birth_log:
                files.callback(birth_log.flush, driver.run)
            if file is not None or (birth_log and birth_log.folder):
                self._release = weakref.finalize(self, files.pop_all().close)

    @property
    def problem(self) -> Problem:
        """What is being solved."""
        return self._driver.problem

    @property
    def algorithm(self) -> Algorithm:
        """With every default filled in."""
        return self._driver.algorithm

    @property
    def seed(self) -> int:
        """As given, or as drawn."""
        return self._driver.seed

    @property
    def population(self) -> Population:
        """The present generation."""
        return self._started().population()

    @property
    def generation(self) -> int:
        """Those completed after the initial population."""
        return max(0, self._idle().rows - 1)

    @property
    def evaluations(self) -> int:
        """So far, those of `insert` and `rescore` included."""
        return self._started().evaluations

    @property
    def best(self) -> Tree:
        """The fittest tree since the start, or since the last `rescore`."""
        return self._best()[0]

    @property
    def fitness(self) -> float:
        """That of `best`; higher is better."""
        return self._best()[1]

    @property
    def done(self) -> bool:
        """Whether `evolve` would stop here, as the problem is solved or the budget is spent."""
        self._started()
        return self._driver.reason_to_stop(self._budget) is not None

    def step(self, generations: int = 1) -> None:
        """Makes the next generation, or so many. After an exception the run can step again."""
        self._open()
        with self._keeping_result():
            self._driver.reach(self.generation + whole("generations", generations, 0))

    def finish(
        self,
        *,
        callback: Callable[[Population], object] | None = None,
        progress: bool | None = None,
    ) -> Result:
        """Goes on until the run is done. `callback` and `progress` are those of `evolve`."""
        if callback is not None and not callable(callback):
            raise TypeError(f"callback must be a function of the population, not {callback!r}")
        progress = None if progress is None else flag("progress", progress)
        self._open()
        with self._keeping_result():
            with ProgressBar(self.problem.name, progress) as bar:
                stop_reason = self._driver.finish(self._budget, callback, bar)
            return self._driver.result(stop_reason)

    def result(self) -> Result:
        """The run so far. Unless it is done, the `stop_reason` is "paused"."""
        self._best()
        return self._driver.result(self._driver.reason_to_stop(self._budget) or "paused")

    def insert(self, trees: Iterable[Tree | str], *, island: int = 0) -> None:
        """Scores these trees, and gives them the places of the least fit."""
        self._best()
        self._do("insert", self._driver.built.as_trees(trees), whole("island", island, 0))

    def rescore(self, problem: Problem | str | None = None) -> None:
        """Scores the population again, after its fitness has changed, and forgets the best so far.

        The run goes on with `problem` if one is given, which must have the same primitives.
        """
        self._best()
        self._do("rescore", self.problem if problem is None else problems.get(problem))

    def ask(self) -> list[Tree]:
        """The trees whose fitness the run needs next, on a problem without a fitness function.

        They are the new ones of the next generation, or of a part of it. The list is the same until
        `tell` answers it.
        """
        answers = self._answers()
        while answers.question is None:
            self._do("reach", self._open().rows)
        return list(answers.question.trees)

    def tell(self, fitness: ArrayLike, *, errors: ArrayLike | None = None) -> None:
        """Answers `ask` with a number for each tree, and for lexicase a row of errors for each."""
        self._open()
        self._do(*self._answers().take(fitness, errors))

    def close(self) -> None:
        """Saves and releases the checkpoint, and writes the rest of a genealogy."""
        if self._release is not None:
            with self._keeping_result():
                self._release()

    def _do(self, *action: Any) -> None:
        """Calls a method of the driver. One that lacks a fitness is called again after `tell`."""
        self._open()
        answers = self._driver.answers
        if answers and answers.question:
            raise ValueError("the trees that ask gave still need their fitness; call tell first")
        with self._keeping_result():
            try:
                getattr(self._driver, action[0])(*action[1:])
            except Unanswered as question:
                if answers is None:
                    raise
                answers.wait_for(question, action)
            else:
                if answers:
                    answers.keep_only(self._driver.run.population)

    def _answers(self) -> Answers:
        if self._driver.answers is None:
            raise ValueError(
                "ask and tell are for a problem without a fitness function, which "
                "problems.custom(None, ...) makes; on this one, use step"
            )
        return self._driver.answers

    def _idle(self) -> _core.Run:
        """The core's run, unless it is in use: any access to it then raises."""
        try:
            self._driver.run.rows  # noqa: B018
        except RuntimeError:
            raise RuntimeError(
                "this run is in the middle of a generation, so neither its own functions nor "
                "another thread can use it"
            ) from None
        return self._driver.run

    def _open(self) -> _core.Run:
        if self._release is not None and not self._release.alive:
            raise ValueError("this run is closed; a new one can resume from its checkpoint")
        return self._idle()

    def _started(self) -> _core.Run:
        if not self._idle().rows and self._driver.answers is None:
            self.step(0)
        return self._driver.run

    def _best(self) -> tuple[Tree, float, int | None]:
        best = (self._idle().rows or self._started().rows) and self._driver.run.best
        if not best:
            raise ValueError("the initial population has no fitness yet; call ask and tell first")
        return best

    @contextmanager
    def _keeping_result(self) -> Iterator[None]:
        try:
            yield
        except KeyboardInterrupt:
            raise Interrupted(self._driver.result_so_far()) from None
        except BaseException as error:
            if not hasattr(error, "result"):
                with suppress(AttributeError):
                    error.result = self._driver.result_so_far()  # type: ignore[attr-defined]
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __getstate__(self) -> dict[str, Any]:
        return {"_driver": self._driver, "_budget": self._budget, "_release": None}

    def __repr__(self) -> str:
        return (
            f"<Run of {self.algorithm.name} on {self.problem.name}: generation {self.generation}, "
            f"{self._driver.run.evaluations:,} evaluations, seed {self.seed}>"
        )
