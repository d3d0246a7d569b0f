"""What the estimators share: their options, the search, the front and the model file."""

import json
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeVar

import numpy as np
import pandas as pd
from msgspec import convert
from sklearn.utils.validation import check_is_fitted

from gpmark._core import Tree
from gpmark._functions import Functions
from gpmark._own_code import PYTHON_LOSS
from gpmark.algorithms import Algorithm
from gpmark.diversity._monitors import Monitors
from gpmark.estimators._course import UNSAVED, CourseOptions
from gpmark.estimators._nested import NestedAlgorithm
from gpmark.estimators._search import Search, Task
from gpmark.estimators._showing import Shown
from gpmark.estimators._stored_options import decoded, encoded
from gpmark.io._files import PathLike
from gpmark.io._models import Front, Member, ModelFile, Predictor
from gpmark.io._models._encoding import Column
from gpmark.io._models._front import fit_notes
from gpmark.io._models._levels import MISSING, LevelTable
from gpmark.run._result import Interrupted

T = TypeVar("T")


@dataclass(kw_only=True, eq=False, repr=False)
class SymbolicModel(CourseOptions, NestedAlgorithm, Shown):
    """The options of every estimator. As in scikit-learn, `fit` checks them."""

    functions: Functions = (
        "+ - * / square sqrt exp log pow sin cos tanh abs min max > tan asin acos atan erf"
    )
    """Sums and products with fitted constants are always allowed. A table's estimator also takes
    NumPy callables, and formulas as in `{"hill": "a**2/(1 + a**2)"}`."""
    max_size: int = 50
    """The most nodes in a formula, its scaling included."""
    max_time: float | None = None
    """Seconds for the whole fit. The result then depends on the machine's speed."""
    max_evaluations: int | None = None
    """With neither limit, `DEFAULT_EVALUATIONS`."""
    algorithm: Algorithm | str | None = None
    """Any algorithm or its name. None is the one that fits best."""
    initial: Sequence[Tree | str] | Tree | str = ()
    """Formulas to start from: trees, their text, or infix text."""
    monitors: Monitors = None
    """As for `evolve`. Their readings are in `history_`."""
    n_jobs: int | None = None
    """None is one thread and -1 is every core, in `fit` and `predict`. It changes no result."""
    random_state: Any = None
    """A seed or a RandomState. Without `max_time`, one seed gives one result on any CPU."""
    progress: bool | None = False
    """Whether to show a bar. None shows one on a terminal or in a notebook."""

    DEFAULT_EVALUATIONS: ClassVar[int] = 100_000
    """The budget when no limit is given."""

    if TYPE_CHECKING:
        # Set by `fit`. As fields they would be taken for options.
        _names: tuple[str, ...] = field(init=False)
        target_name_: str = field(init=False)

    _takes_own_code: ClassVar[bool] = False
    _config: ClassVar[dict[str, Any]] = {}
    """Changes to the core's tuned numbers, for ablations."""

    @cached_property
    def _front(self) -> Front:
        """A fit of one target sets it."""
        if "estimators_" in vars(self):
            raise AttributeError("this model has several targets; ask one of its estimators_")
        raise AttributeError("this model has not been fitted")

    def _fit(self, task: Callable[..., Task], *data: Any) -> Self:
        """Checks the options before the data, and forgets the last fit, which may not suit it."""
        search = Search(self)
        if not search.course.is_warm:
            self.__dict__.pop("_front", None)
        rows = task(*data, fitting=not search.course.is_warm)
        for note in fit_notes(rows.rows.left_out, rows.rows.unlabelled):
            warnings.warn(note, UserWarning, stacklevel=3)
        outcome = search.run(rows)
        self.seed_ = search.seed
        self.evaluations_ = search.course.earlier_evaluations + outcome["evaluations"]
        self._histories = search.histories if self.monitors else None
        return self._adopt(outcome, rows)

    def _refit(self, task: Callable[..., Task], *data: Any) -> Self:
        check_is_fitted(self)
        rows, search = task(*data, fitting=False), Search(self, is_refit=True)
        search.seed = self.seed_
        for note in fit_notes({}, rows.rows.unlabelled):
            warnings.warn(note, UserWarning, stacklevel=3)
        return self._adopt(search.run(rows, self._front), rows)

    def _adopt(self, outcome: dict[str, Any], task: Task) -> Self:
        members = []
        for trees, loss, is_law, is_average, uncertainty, tables in outcome["members"]:
            found = convert(json.loads(tables), list[LevelTable])
            counted = tuple(table.counted(task.rows.columns) for table in found)
            facts = is_law, is_average, json.loads(uncertainty), counted
            members.append(Member(tuple(trees), loss, *facts))
        pairs = zip(members, outcome["findings"], strict=True)
        members = [member.with_findings(findings) for member, findings in pairs]
        self._front = Front(tuple(members), outcome["chosen"], **self._findings(outcome, task))
        if outcome["is_interrupted"]:
            raise Interrupted(self)
        return self

    def _findings(self, outcome: dict[str, Any], task: Task) -> dict[str, Any]:
        """The entries of `Front` that depend on the kind of estimator."""
        return {}

    def _known(self, name: str, read: Callable[[Front], T | None]) -> T:
        check_is_fitted(self)
        if (value := read(self._front)) is not None:
            return value
        if hasattr(self, "_lags"):
            raise AttributeError(f"a system has no {name}: its formula is applied as it stands")
        if self._front.domain is None:
            raise AttributeError(f"a model from a version 1 file has no {name}; refit gives it one")
        raise AttributeError(f"the fit could not estimate this formula's {name}")

    @property
    def _predictor(self) -> Predictor:
        check_is_fitted(self)
        classes = getattr(self, "classes_", None)
        return Predictor.of(self._front, self.target_name_, classes)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_front")

    @property
    def trees_(self) -> tuple[Tree, ...]:
        """The chosen trees, on the user's own units and column names."""
        check_is_fitted(self)
        return self._front.choice.trees

    @property
    def tree_(self) -> Tree:
        """The chosen tree."""
        if len(self.trees_) > 1:
            raise AttributeError("this model has a tree for each class or target; use trees_")
        return self.trees_[0]

    @property
    def formula_(self) -> str:
        """The chosen tree as infix text, with every digit.

        A line that begins with "where" follows for each table of levels, filled gap, date and
        function with a formula.
        """
        return "\n".join([self._formula(self.trees_), *self._predictor.legend()])

    def _formula(self, trees: Sequence[Tree]) -> str:
        if len(trees) == 1:
            return trees[0].to_infix()
        by_class = zip(self.classes_, trees, strict=True)
        return "\n".join(f"{label}: {tree.to_infix()}" for label, tree in by_class)

    @property
    def front_(self) -> pd.DataFrame:
        """The best formula of each size that beats all smaller ones, with its loss on all rows."""
        check_is_fitted(self)
        rows = [(one.size, one.loss, self._formula(one.trees)) for one in self._front.members]
        return pd.DataFrame(rows, columns=["size", "loss", "formula"])

    @property
    def domain_(self) -> pd.DataFrame:
        """For each column, the `low` and `high` between which `predict` is the formula itself.

        `is_used` says whether the chosen formula reads the column, and `fill` is what it reads for
        a missing cell. A category has its `levels`, and a date or a time its `unit`.
        """
        domain = self._known("domain_", lambda front: front.domain)
        used, encoding = self._predictor.used_columns, self._front.encoding or {}
        rows = []
        for name in self._names:
            column = encoding.get(name, Column("number"))
            levels = tuple(level or MISSING for level in column.levels)
            ends = domain.get(name, (np.nan, np.nan))
            rows.append((name, *ends, name in used, column.fill, levels, column.meaning or ""))
        columns = ["column", "low", "high", "is_used", "fill", "levels", "unit"]
        return pd.DataFrame(rows, columns=columns).astype({"fill": float}).set_index("column")

    @property
    def is_law_(self) -> bool:
        """Whether the chosen formula extrapolates. If not, `predict` holds inputs to `domain_`."""
        self._known("is_law_", lambda front: front.domain)
        return self._front.choice.is_law

    @property
    def notes_(self) -> list[str]:
        """What the last `fit` or `refit` warned of, such as rows left out, and any units taken."""
        check_is_fitted(self)
        return self._front.notes

    @property
    def history_(self) -> pd.DataFrame:
        """With `monitors`, a row for each generation of each stage of the search."""
        if (histories := getattr(self, "_histories", None)) is None:
            raise AttributeError("a history is kept only by a fit with monitors")
        if not histories:
            raise AttributeError(
                "the monitors saw no generation: the fit was over before the evolutionary search "
                "began, as its budget was spent or nothing was left to search for"
            )
        frames = [pd.DataFrame(columns) for columns in histories]
        stages = pd.concat(dict(enumerate(frames)), names=["stage"])
        return stages.reset_index(0).reset_index(drop=True)

    def select(self, size: int) -> Self:
        """From now on uses the best member of the front that has at most `size` nodes."""
        check_is_fitted(self)
        self._front = self._front.choose(size)
        return self

    def export(
        self,
        language: str,
        *,
        name: str | None = None,
        cells: Mapping[str, str] | Iterable[str] | None = None,
        first_row: int | None = None,
    ) -> str:
        """What `predict` computes, in "python", "c", "sql", "excel", "latex" or "infix".

        `name` is the function's in Python and C. `cells` and `first_row` are as for
        `Tree.to_excel`; by default the sheet has the fitted columns from A on. For a classifier,
        LaTeX and infix give the lines of `decision_function`, and the others give the label. A
        system predicts one step ahead, and has no C or SQL.
        """
        predictor = self._predictor
        columns = (*self._names, self.target_name_) if hasattr(self, "_lags") else self._names
        return predictor.export(language, columns, name, cells, first_row)

    def save(self, path: PathLike) -> None:
        """Writes the options and the whole front as JSON, for `gpmark.load`.

        If that fails, any old file at `path` stays whole.
        """
        check_is_fitted(self)
        ModelFile.write_all(path, self._files())

    def _files(self) -> list[ModelFile]:
        """One for each target."""
        options = vars(self) | {"random_state": self.seed_, "monitors": None} | UNSAVED
        if callable(options.get("loss")):
            options["loss"] = PYTHON_LOSS
        # A user's subclass opens as the estimator that it extends.
        own = next(kind for kind in type(self).__mro__ if kind.__module__.startswith("gpmark."))
        saved = ModelFile(
            estimator=own.__name__,
            options={one.name: encoded(options[one.name]) for one in fields(own)},
            columns=self._names,
            has_column_names=hasattr(self, "feature_names_in_"),
            target=self.target_name_,
            seed=self.seed_,
            evaluations=self.evaluations_,
            front=self._front,
            classes=getattr(self, "classes_", None),
            lags=getattr(self, "_lags", None),
            notation=getattr(self, "_notation", None),
        )
        return [saved]

    @classmethod
    def _from_file(cls, saved: ModelFile) -> Self:
        model = cls(**{name: decoded(value) for name, value in saved.options.items()})
        state = {
            "_front": saved.front,
            "_names": saved.columns,
            "_lags": saved.lags,
            "_notation": saved.notation,
            "classes_": saved.classes,
            "n_features_in_": len(saved.columns),
            "target_name_": saved.target,
            "seed_": saved.seed,
            "evaluations_": saved.evaluations,
        }
        for name, value in state.items():
            if value is not None:
                setattr(model, name, value)
        if saved.has_column_names:
            model.feature_names_in_ = np.array(saved.columns, object)
        return model
