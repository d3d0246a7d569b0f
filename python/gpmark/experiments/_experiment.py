"""Problems by algorithms by trials."""

import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack, closing
from dataclasses import asdict
from functools import cache
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeAlias, TypeVar

from gpmark._checks import one_of, valid_seed, whole
from gpmark._core import __version__
from gpmark.algorithms import Algorithm
from gpmark.algorithms import get as get_algorithm
from gpmark.diversity._monitors import Monitors, as_monitors
from gpmark.experiments._grid import Grid, Level, require_effective
from gpmark.experiments._manifest import Config
from gpmark.experiments._results import Results, some
from gpmark.experiments._runner import run_trials
from gpmark.experiments._trial import Failure, Success, Trial, trial_seed
from gpmark.experiments._workers import Workers, checked_jobs, choose_workers
from gpmark.io._files import PathLike, locked, user_path
from gpmark.problems import Problem
from gpmark.problems import get as get_problem
from gpmark.run._budget import Budget
from gpmark.run._evolve import evolve
from gpmark.run._identity import Identity
from gpmark.run._progress import ProgressBar
from gpmark.run._result import Interrupted, Result

if TYPE_CHECKING:
    from gpmark.experiments._store import Store

T = TypeVar("T")
Labelled: TypeAlias = Mapping[str, T | str] | Iterable[T | str] | T | str

DEFAULT_TRIALS = 30
MAX_TRIALS = 1_000_000
"""Of all problems and algorithms together, as their tables are held in memory."""


class Experiment:
    """Runs each algorithm on each problem `trials` times.

    `problems` and `algorithms` are names, objects, or mappings from a label to either. A `Grid`
    stands for many algorithms. A trial's seed comes from `seed`, the problem's label and the
    trial's number, so every algorithm meets the same data, and adding to an experiment changes no
    earlier result. The budgets and `monitors` are those of `evolve`, and hold for each trial.
    """

    def __init__(
        self,
        problems: Labelled[Problem],
        algorithms: Labelled[Algorithm | Grid],
        *,
        trials: int = DEFAULT_TRIALS,
        seed: int = 0,
        max_evaluations: int | None = None,
        max_generations: int | None = None,
        max_time: float | None = None,
        stop_when_solved: bool = True,
        monitors: Monitors = (),
    ) -> None:
        self.problems: dict[str, Problem] = _distinct(
            "problems", _pairs("problems", problems, get_problem)
        )
        per_case = all(problem.has_errors for problem in self.problems.values())

        def get(given: Algorithm | Grid | str) -> Algorithm | Grid:
            return given if isinstance(given, Grid) else get_algorithm(given, per_case=per_case)

        arms: list[tuple[str, Algorithm]] = []
        self._grids: dict[str, dict[str, Level]] = {}
        self._families: list[list[str]] = []
        for label, item in _pairs("algorithms", algorithms, get):
            family = item._labelled(label) if isinstance(item, Grid) else [(label, item, {})]
            arms += [arm[:2] for arm in family]
            self._grids |= {name: columns for name, _, columns in family if columns}
            self._families.append([name for name, *_ in family])
        self.algorithms = _distinct("algorithms", arms)
        self.trials = whole("trials", trials, 1)
        if (total := len(self.problems) * len(self.algorithms) * self.trials) > MAX_TRIALS:
            raise ValueError(
                f"an experiment has at most {MAX_TRIALS:,} trials over all its problems and "
                f"algorithms, not {total:,}"
            )
        self.seed = valid_seed(seed)
        budget = Budget(max_evaluations, max_generations, max_time, stop_when_solved)
        self.budget = budget.or_default()
        self.monitors = as_monitors(monitors)
        if taken := {c for m in self.monitors for c in m.columns}.intersection(Trial._fields):
            raise ValueError(f"an experiment's monitor cannot be named {taken.pop()!r}")

    @classmethod
    def from_toml(cls, path: PathLike, **overrides: Any) -> Self:
        """The experiment that a file describes, with any of its keys replaced."""
        from gpmark.experiments._toml import read_arguments

        try:
            return cls(**read_arguments(user_path(path), overrides))
        except (ValueError, TypeError) as error:
            raise ValueError(f"{path}: {error}") from None

    def run(
        self,
        folder: PathLike | None = None,
        *,
        jobs: int | None = None,
        executor: Any = None,
        progress: bool | None = None,
    ) -> Results:
        """Runs the trials that `folder` does not hold yet, and returns all of this experiment's.

        A trial that raises gives a warning and a row of `Results.failures`, and is tried again by
        the next run.

        Args:
            folder: Where trials are kept as they finish. None keeps them in memory only.
            jobs: How many worker processes; None is one for each core. With 1, trials run in this
                process. With an `executor`, how many workers that has, if it does not say.
            executor: A Dask client or any `concurrent.futures` executor, to run them instead.
            progress: Whether to show a bar. None shows one on a terminal or in a notebook.

        Raises:
            Interrupted: On Ctrl-C. Its `result` holds the finished trials.
        """
        from gpmark.experiments._tables import Tables

        jobs = checked_jobs(jobs, executor)
        shared: dict[str, Any] = asdict(self.budget) | {"monitors": self.monitors}
        options = {label: shared | {"algorithm": a} for label, a in self.algorithms.items()}
        is_interrupted = False
        with ExitStack() as cleanup:
            # None are needed for a finished experiment without hooks.
            workers = cache(lambda: choose_workers(self.problems, options, jobs, executor, cleanup))
            store = self._open(None if folder is None else user_path(folder), workers, cleanup)
            try:
                self._run_missing(store, workers, progress)
            except KeyboardInterrupt:
                is_interrupted = True
        tables = Tables.arranged([store.tables], self.problems, self.algorithms, self.trials)
        results = Results(store.manifest, tables)
        if is_interrupted:
            raise Interrupted(results)
        if warning := results._failure_notice():
            warnings.warn(warning, RuntimeWarning, stacklevel=2)
        return results

    def repeat(self, problem: str, algorithm: str, trial: int, **options: Any) -> Result:
        """The whole result of the trial with these labels and this number, which is run again here.

        `options` are further ones of `evolve`, such as `genealogy=True`.
        """
        subject = self.problems[one_of("the problem's label", problem, self.problems)]
        entrant = self.algorithms[one_of("the algorithm's label", algorithm, self.algorithms)]
        seed = trial_seed(self.seed, problem, whole("trial", trial, 0, self.trials - 1))
        shared: dict[str, Any] = asdict(self.budget) | {"monitors": self.monitors}
        return evolve(subject, entrant._effective(subject.boolean), seed=seed, **shared | options)

    def _open(
        self, folder: Path | None, workers: Callable[[], Workers], cleanup: ExitStack
    ) -> "Store":
        """Locks the folder, and refuses one that holds the trials of another experiment."""
        from gpmark.experiments._resuming import changed_behaviour
        from gpmark.experiments._store import Store, read_folder

        if folder is not None:
            try:
                folder.mkdir(parents=True, exist_ok=True)
            except OSError as error:
                reason = "it is a file" if folder.is_file() else error.strerror
                raise type(error)(f"cannot write results to {folder}: {reason}") from None
            cleanup.enter_context(locked(folder / ".lock", folder))
        manifest, tables = read_folder(folder)
        config = Config(
            Identity.of(seed=self.seed, budget=self.budget, monitors=self.monitors),
            {label: Identity.of(problem=p) for label, p in self.problems.items()},
            {label: Identity.of(algorithm=a) for label, a in self.algorithms.items()},
            self._grids,
        )
        labels = tables.distinct("problem"), tables.distinct("algorithm")
        kinds = {problem.boolean for problem in self.problems.values()}
        for family in self._families:
            if not labels[1].issuperset(family):
                require_effective(map(self.algorithms.__getitem__, family), kinds)
        change = manifest.difference(config, *labels)
        if not change and config.has_hooks and len(tables.trials):
            try:
                change = changed_behaviour(manifest, tables, workers())
            except KeyboardInterrupt:
                raise Interrupted(Results(manifest, tables)) from None
        if change:
            raise ValueError(
                f"{folder} holds trials of another experiment: {change}. Use another folder, "
                "or a new label for a changed problem or algorithm"
            )
        store = Store(folder, manifest.admit(config, *labels), tables)
        return cleanup.enter_context(closing(store))

    def _run_missing(
        self, store: "Store", workers: Callable[[], Workers], shown: bool | None
    ) -> None:
        wanted = [Trial(*k) for k in product(self.problems, self.algorithms, range(self.trials))]
        stored = set(store.tables.keys())
        missing = [trial for trial in wanted if trial not in stored]
        failures: list[Any] = []
        store.manifest.failures = failures
        if not missing:
            return
        if others := store.tables.distinct("version") - {__version__}:
            notice = f"gpmark {__version__} is adding to trials from {', '.join(sorted(others))}"
            warnings.warn(notice, RuntimeWarning, stacklevel=3)
        arrivals = run_trials(missing, self.seed, workers())
        done = len(wanted) - len(missing)
        with closing(arrivals), ProgressBar("trials", shown) as bar:
            for arrived in arrivals:
                store.add([(t, outcome) for t, outcome in arrived if isinstance(outcome, Success)])
                for trial, outcome in arrived:
                    if isinstance(outcome, Failure):
                        seed = trial_seed(self.seed, trial.problem, trial.trial)
                        failures.append(trial._asdict() | {"seed": seed} | outcome._asdict())
                done += len(arrived)
                failed = f", {len(failures):,} failed" if failures else ""
                bar.update(done / len(wanted), f"{done:,} of {len(wanted):,}{failed}")

    def __repr__(self) -> str:
        return (
            f"<Experiment: {self.trials} trials of {some(self.algorithms)} "
            f"on {some(self.problems)}, seed {self.seed}>"
        )


def _pairs(kind: str, given: Labelled[T], get: Callable[[Any], Any]) -> list[tuple[str, Any]]:
    """Each item under its label."""
    if isinstance(given, Mapping):
        pairs = [(label, get(item)) for label, item in given.items()]
    else:
        items = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
        pairs = [(item if isinstance(item, str) else get(item).name, get(item)) for item in items]
    if not pairs:
        raise ValueError(f"an experiment needs at least one of {kind}")
    for label, _ in pairs:
        if not isinstance(label, str) or not label.strip():
            raise TypeError(f"a label of {kind} must be some text, not {label!r}")
    return pairs


def _distinct(kind: str, pairs: list[tuple[str, T]]) -> dict[str, T]:
    label, count = Counter(label for label, _ in pairs).most_common(1)[0]
    if count > 1:
        raise ValueError(f"two {kind} are called {label!r}; give each a label in a mapping")
    return dict(pairs)
