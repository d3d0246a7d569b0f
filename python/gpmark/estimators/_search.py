"""Searching for formulas: the core's fitting problem, run by `evolve` in stages."""

import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from gpmark import _core
from gpmark._core import Tree
from gpmark.algorithms import Algorithm, DensityFitness
from gpmark.diversity._monitors import Monitors
from gpmark.estimators._front import Found
from gpmark.io._data import Columns, Floats
from gpmark.problems import Problem
from gpmark.run._budget import Budget
from gpmark.run._evolve import evolve
from gpmark.run._population import Population
from gpmark.run._progress import ProgressBar

ZERO = Tree.parse("0")
# The range of new constants. Fitting moves them at once, so it hardly matters.
CONSTANTS = (-2.0, 2.0)
SEARCH_ROWS = 1024
# The last fit of the constants uses at most this many rows, and fewer when time is short.
FINAL_ROWS = 16_384
FINAL_ROWS_PER_SECOND = 1_000
# A scout is a short search from scratch for a small, exact formula. In one long search, large
# approximations crowd out the steps towards it.
SCOUT_SHARE = 0.4
SCOUT_EVALUATIONS = 8_000
SCOUT_ROWS = 96
SCOUT_SIZES = (18, 24, 30)


def default_algorithm() -> Algorithm:
    return DensityFitness(
        population_size=200,
        parents="tournament",
        crossover_probability=0.25,
        mutation_probability=0.85,
        mutations=("point", "insert", "delete", "borrow"),
    )


@dataclass(frozen=True)
class Task:
    """What a formula is fitted to."""

    columns: Columns
    target: Floats
    weights: Floats
    loss: str
    variables: Sequence[tuple[str, int]]
    """Names with their lags."""
    coefficients: tuple[float, float] | None = None
    """The range of new variables' coefficients."""
    output: str | None = None
    """The target's own column, if formulas are judged by simulation."""


@dataclass(frozen=True, repr=False)
class Fitting(Problem):
    search: _core.Search

    name = "fit"
    boolean = False

    def _build(self, seed: int) -> _core.Problem:
        return self.search.problem()


@dataclass(frozen=True)
class Milestone:
    """Where a part of a fit ends: at a count of evaluations or a time, whichever is first."""

    evaluations: int | None
    seconds: float | None


@dataclass(kw_only=True)
class Searcher:
    """One call of `fit`: its checked options, and what it has spent."""

    functions: tuple[str, ...]
    max_size: int
    algorithm: Algorithm
    initial: Sequence[Tree]
    monitors: Monitors
    budget: Budget
    seed: int
    threads: int
    bar: ProgressBar
    started: float

    evaluations: int = 0
    histories: list[Columns] = field(default_factory=list)
    hard_rows: list[int] = field(default_factory=list)
    """Rows that belied an earlier stage's formula, the latest first. Later samples hold them."""
    is_exact: bool = False
    """Whether the last stage found a formula that is exact on all rows."""
    is_belied: bool = False
    """Whether the last stage's formula was exact only on its sample."""
    is_interrupted: bool = False
    """After Ctrl-C no more is evolved, but what there is can still be finished."""

    @property
    def seconds(self) -> float:
        return time.monotonic() - self.started

    def prepare(self, task: Task) -> _core.FitData:
        primitives = _core.Primitives(self.functions, task.variables, CONSTANTS, task.coefficients)
        data = _core.FitData(
            primitives, task.columns, task.target, task.weights, task.loss, task.output
        )
        if self.initial:
            self._search(data, SEARCH_ROWS).check(self.initial)
        return data

    def _search(self, data: _core.FitData, rows: int = 1) -> _core.Search:
        return _core.Search(data, self.max_size, rows, False, self.seed, [])

    def milestone(
        self, share: float, spared_seconds: float = 0.0, of: Milestone | None = None
    ) -> Milestone:
        """A share of the way to the budget's end or to `of`, sparing up to half the time."""
        end = of or Milestone(self.budget.max_evaluations, self.budget.max_time)
        evaluations = seconds = None
        if end.evaluations is not None:
            evaluations = self.evaluations + int(share * (end.evaluations - self.evaluations))
        if end.seconds is not None:
            allotted = share * max(0.0, end.seconds - self.seconds)
            seconds = self.seconds + max(allotted / 2, allotted - spared_seconds)
        return Milestone(evaluations, seconds)

    def stage(
        self,
        data: _core.FitData,
        leads: Iterable[Tree],
        until: Milestone,
        rows: int,
        scout_size: int | None = None,
    ) -> list[Tree]:
        """Evolves from `leads` on a sample of `rows` rows. Returns the best trees of all sizes."""
        seed = (self.seed + (len(self.histories) << 40)) % 2**64
        size = min(self.max_size, scout_size or self.max_size)
        # The search counts an offset, which may round to nothing. That matters when size is tight.
        size += 2 if size < min(SCOUT_SIZES) else 0
        search = _core.Search(data, size, rows, scout_size is not None, seed, self.hard_rows)
        # A child may be larger than a formula, as fitting prunes it.
        room = int(1.3 * size) + 2
        algorithm = replace(self.algorithm.resolve(boolean=False), max_size=room, max_depth=room)
        most_initial = min(max(1, algorithm.population_size // 10), algorithm._initial_size())
        result = None
        try:
            initial = [tree for tree in search.starting_trees(leads) if tree.size <= room]
            if not self.is_interrupted:
                result = evolve(
                    Fitting(search),
                    algorithm,
                    seed=seed,
                    max_evaluations=None
                    if until.evaluations is None
                    else max(1, until.evaluations - self.evaluations),
                    max_time=None
                    if until.seconds is None
                    else max(0.0, until.seconds - self.seconds),
                    threads=self.threads,
                    initial=initial[:most_initial],
                    monitors=self.monitors,
                    callback=self._show_progress if self.bar.shown else None,
                    progress=False,
                )
        except KeyboardInterrupt as interruption:
            self.is_interrupted, result = True, getattr(interruption, "result", None)
        if result is not None:
            self.evaluations += result.evaluations
            self.histories.append(result.history_columns)
        worst = search.worst_rows() if scout_size or search.has_exact() else []
        self.hard_rows[:0] = worst
        self.is_exact = search.has_exact() and not worst
        self.is_belied = search.has_exact() and bool(worst)
        return search.leads()

    def _show_progress(self, population: Population) -> None:
        evaluations = self.evaluations + population.generation * len(population)
        share = self.budget.share_spent(evaluations, 0, self.seconds)
        self.bar.update(share, f"about {evaluations:,} evaluations")

    def explore(self, data: _core.FitData, until: Milestone, *, scouts: bool = True) -> list[Tree]:
        """Some scouts, and then one long search from the best that they found."""
        leads, end = list(self.initial), self.milestone(SCOUT_SHARE, of=until)
        self.is_exact, self.hard_rows = False, []
        while scouts and not self.is_exact and self._has_room(end, SCOUT_EVALUATIONS):
            limit = self.evaluations + SCOUT_EVALUATIONS
            size = SCOUT_SIZES[len(self.histories) % len(SCOUT_SIZES)]
            leads += self.stage(
                data, self.initial, Milestone(limit, end.seconds), SCOUT_ROWS, size
            )[::-1][:3]
        leads = self.stage(data, leads, until, SEARCH_ROWS)
        while self.is_belied and self._has_room(until, 1):
            leads = self.stage(data, leads, until, SEARCH_ROWS)
        return leads

    def _has_room(self, until: Milestone, evaluations: int) -> bool:
        return (
            not self.is_interrupted
            and (until.evaluations is None or self.evaluations + evaluations <= until.evaluations)
            and (until.seconds is None or self.seconds < until.seconds)
        )

    def final_rows(self, searches: int = 1) -> int:
        if self.is_interrupted:
            return SEARCH_ROWS
        seconds = float("inf") if self.budget.max_time is None else self.budget.max_time
        return int(min(FINAL_ROWS, max(SEARCH_ROWS, FINAL_ROWS_PER_SECOND * seconds / searches)))

    def finish(self, data: _core.FitData, trees: Sequence[Tree], rows: int) -> list[Found | None]:
        """Each tree with its constants fitted in float64 and rounded, if it survives that."""
        search = self._search(data)
        try:
            finished = search.finish(trees, rows, self.threads)
        except KeyboardInterrupt:
            self.is_interrupted = True
            finished = search.finish(trees, SEARCH_ROWS, self.threads)
        return [one and Found(*one) for one in finished]

    def losses(self, data: _core.FitData, trees: Sequence[Tree]) -> list[float]:
        return self._search(data).losses(trees)
