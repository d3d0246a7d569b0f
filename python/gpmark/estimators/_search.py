"""One call of the core's fit: its checked options, and the monitors and bar that follow it."""

import json
import time
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import replace
from numbers import Integral
from typing import TYPE_CHECKING, Any, NamedTuple

from msgspec import to_builtins
from sklearn.utils.validation import check_random_state

from gpmark import _core, algorithms
from gpmark._checks import whole
from gpmark._core import Tree
from gpmark._own_code import OwnCode
from gpmark.algorithms import Algorithm, DensityFitness
from gpmark.diversity._monitors import as_monitors
from gpmark.estimators._course import TUNED, Course
from gpmark.estimators._rows import Rows
from gpmark.io._data import Columns
from gpmark.io._models import Front
from gpmark.io._models._front import Units
from gpmark.run._budget import Budget
from gpmark.run._population import Population
from gpmark.run._progress import ProgressBar
from gpmark.run._recorder import Recorder

if TYPE_CHECKING:
    from gpmark.estimators._base import SymbolicModel

MAX_SIZE = 200


def default_algorithm() -> Algorithm:
    names = "population_size", "crossover_probability", "mutation_probability", "mutations"
    settings = {name: TUNED["evolution"][name] for name in names}
    return DensityFitness(parents="tournament", **settings)


class Task(NamedTuple):
    """What a formula is fitted to."""

    kind: dict[str, Any]
    """The core's `Task`."""
    rows: Rows
    lags: Sequence[tuple[str, int]] | None = None
    """The names and lags that a system's trees may use."""
    form: dict[str, Any] | None = None
    """The core's `Form`."""
    known: Mapping[str, Any] = {}
    """The request's `units` and `constraints`."""
    units: Units | None = None
    remote: Sequence[int] = ()
    """The user's positions of rows that were left out for a remote input."""
    loading_seconds: float = 0.0
    """What reading the units took, which is mostly an import and no part of `max_time`."""


class Search:
    """Checks an estimator's options, which scikit-learn leaves to `fit`."""

    def __init__(self, model: "SymbolicModel", *, is_refit: bool = False) -> None:
        self.started, seed = time.monotonic(), model.random_state
        if not isinstance(seed, Integral):
            seed = check_random_state(seed).randint(2**31 - 1)
        self.course = Course(model, whole("random_state", seed, 0, 2**64 - 1), is_refit=is_refit)
        self.seed = self.course.seed
        self.code = OwnCode.of(model)
        self.functions, self.own_functions, self.own_loss = self.code
        if model.executor is not None and not is_refit:
            self.code.require_no_python()
        self.max_size = whole("max_size", model.max_size, 1, MAX_SIZE)
        self.initial = _as_trees(model.initial, opaque=bool(self.own_functions))
        self.monitors = as_monitors(model.monitors)
        self.threads, self.bar = job_count(model.n_jobs), ProgressBar("fit", model.progress)
        budget = Budget(model.max_evaluations, max_time=model.max_time)
        self.budget = budget.or_default(model.DEFAULT_EVALUATIONS)
        option = model.algorithm
        self.algorithm = default_algorithm() if option is None else algorithms.get(option)
        self.config, self._stop = model._config, getattr(model, "_stop", None)
        self.histories: list[Columns] = []
        self._recorder: Recorder | None = None
        self._status = ""

    def run(self, task: Task, front: Front | None = None) -> dict[str, Any]:
        """Searches, or refits a front: first its choice, and then each member."""
        rows, members = task.rows, [front.choice, *front.members] if front and not task.form else []
        encoding, models = rows.encoding or {}, [member.trees for member in members]
        levels = {name: len(column.levels) for name, column in encoding.items() if column.levels}
        earlier = self.course.earlier or front or Front((), 0)
        tables = [
            [table.moved(earlier.encoding or {}, encoding) for table in member.tables]
            for member in (members if front else earlier.members)
        ]
        if not front:
            _refuse_other_columns(self.initial, levels, rows.left_out)
        if task.form and self.initial:
            raise ValueError("initial is for a free search; a form's starting values go in start")
        algorithm = self.algorithm if models else _checked(self.algorithm)
        algorithm = _completed(algorithm, self.budget)
        self.started = min(self.started + task.loading_seconds, time.monotonic())
        request = {
            "task": task.kind,
            "form": task.form,
            **{name: part for name, part in task.known.items() if part},
            "functions": self.functions,
            "variables": task.lags or [(name, 0) for name in rows.columns if name not in levels],
            "levels": levels,
            "tables": to_builtins(tables),
            "max_size": self.max_size,
            "max_evaluations": self.budget.max_evaluations,
            "max_time": self.budget.max_time,
            "elapsed": time.monotonic() - self.started,
            "algorithm": json.loads(algorithm._to_core(False)),
            "seed": self.seed,
            # Threads would only queue for the GIL.
            "threads": 1 if self.code.in_python else self.threads,
            "has_bar": bool(self.bar.shown),
            "has_monitors": bool(self.monitors),
            "config": self.config,
        }
        hooks, data, course = algorithm._hooks(), rows[:3], self.course
        with self.bar, course.during(request | self.code.settings, data, self.initial, algorithm):
            found = _core.fit(json.dumps(request), data, self.initial, models, hooks, self, course)
        return found | {"functions": self.own_functions}

    def check(self) -> None:
        """Raises, once, the Ctrl-C that the main thread has had."""
        if self._stop is not None and self._stop.is_set():
            self._stop = None
            raise KeyboardInterrupt

    def generation(self, population: Population, max_depth: int) -> None:
        self._recorder = self._recorder or Recorder(self.monitors, max_depth, self.threads)
        self._recorder.record(population)

    def progress(self, evaluations: int) -> None:
        share = self.budget.share_spent(evaluations, 0, time.monotonic() - self.started)
        self.bar.update(share, self._status)

    def lead(self, tree: Tree, loss: float) -> None:
        self._status = f"loss {loss:.4g}: {_core.brief_infix(tree, 3)}"

    def stage(self, history: Columns) -> None:
        if self._recorder and self.monitors:
            self.histories.append(history | self._recorder.columns(len(history["generation"])))
        self._recorder = None


def _refuse_other_columns(
    initial: list[Tree], categories: Container[str], left_out: Mapping[str, str]
) -> None:
    for name in (name for tree in initial for name in tree.variables):
        if name in categories:
            raise ValueError(f"a starting formula may use only numbers, and {name!r} is a category")
        if name in left_out:
            raise ValueError(f"a starting formula uses a column that the fit {left_out[name]}")


def _checked(algorithm: Algorithm) -> Algorithm:
    algorithm._require_effective(False)
    if algorithm._reset("max_size", "max_depth") != algorithm:
        raise ValueError(
            "the algorithm's max_size and max_depth have no effect, as the estimator's max_size "
            "sets both"
        )
    return algorithm


def _completed(algorithm: Algorithm, budget: Budget) -> Algorithm:
    """With its defaults filled in. Default `mutations` gain residual, rewrite and power-law."""
    restart = TUNED["schedule"]["restart_evaluations"]
    shortest_stage = min(restart, budget.max_evaluations or restart)
    resolved = algorithm._for_budget(Budget(shortest_stage), False).resolve(boolean=False)
    if algorithm._reset("mutations") != algorithm:
        return resolved
    return replace(resolved, mutations=(*resolved.mutations, *_core.FORMULA_MUTATIONS))


def _as_trees(formulas: Any, *, opaque: bool) -> list[Tree]:
    if formulas is None:
        return []
    is_one = isinstance(formulas, str | Tree) or not isinstance(formulas, Iterable)
    return [_as_tree(formula, opaque) for formula in ([formulas] if is_one else formulas)]


def _as_tree(formula: Tree | str, opaque: bool) -> Tree:
    if isinstance(formula, Tree):
        return formula
    if not isinstance(formula, str):
        raise TypeError(f"initial must hold trees or their text, not {formula!r}")
    try:
        return Tree.parse(formula, opaque=opaque)
    except ValueError as error:
        try:
            return _core.read_form(formula) if opaque else Tree.from_infix(formula)
        except ValueError as infix_error:
            raise ValueError(
                f"the starting formula {formula!r} is neither a tree ({error}) "
                f"nor infix ({infix_error})"
            ) from None


def job_count(n_jobs: int | None) -> int:
    jobs = 1 if n_jobs is None else whole("n_jobs", n_jobs, -1024, 1024)
    if jobs == 0:
        raise ValueError("n_jobs must not be 0; None is one thread and -1 is every core")
    return jobs if jobs > 0 else max(1, _core.usable_cores() + 1 + jobs)
