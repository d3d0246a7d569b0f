"""Where a fit runs, and what it goes on from: islands, an executor, a checkpoint, a warm start."""

import copy
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from numbers import Integral
from typing import TYPE_CHECKING, Any, Self

from sklearn.base import BaseEstimator

from gpmark import _core
from gpmark._checks import flag
from gpmark._core import Tree
from gpmark.algorithms import Algorithm
from gpmark.io._models import Front
from gpmark.run._islands import island_count

if TYPE_CHECKING:
    from gpmark.run._remote import Remote

TUNED = json.loads(_core.FIT_CONFIG)
UNSAVED = {"executor": None, "checkpoint": None}
"""The options that belong to one process, and not in a model file."""
# The entries of the core's request that a checkpoint ignores. It has the last two in another form.
INCIDENTAL = ("elapsed", "threads", "has_bar", "has_monitors", "seed", "algorithm")


@dataclass(kw_only=True, eq=False, repr=False)
class CourseOptions(BaseEstimator):  # type: ignore[misc]
    islands: int | None = None
    """Populations that exchange formulas. None is 2, or 1 with an `algorithm` of your choice."""
    executor: Any = None
    """A Dask client or any executor, for the islands and restarts. It changes no result."""
    checkpoint: str | os.PathLike[str] | None = None
    """A file that keeps the fit. If it exists, the same fit goes on from there."""
    warm_start: bool = False
    """Whether `fit` goes on from the formulas of the last fit, with a new budget."""

    def __sklearn_clone__(self) -> Self:
        """Clones share the executor, which cannot be copied."""
        cloned: Self = super(CourseOptions, copy.copy(self)).__sklearn_clone__()
        cloned.executor = self.executor
        return cloned

    def __getstate__(self) -> dict[str, Any]:
        """A pickle or a copy has no executor."""
        return {**super().__getstate__(), "executor": None}


class Course:
    """One call's checked options, which the core reads as attributes."""

    def __init__(self, model: Any, seed: int, *, is_refit: bool) -> None:
        tuned = TUNED["islands"] | model._config.get("islands", {})
        is_default = model.algorithm is None
        usual = tuned["count"] if is_default else 1
        self.islands = usual if model.islands is None else island_count(model.islands)
        self.island_size = tuned["population_size"] if is_default else None
        self.is_warm = flag("warm_start", model.warm_start) and model.__sklearn_is_fitted__()
        self.earlier: Front | None = None
        self.earlier_evaluations, self.seed = 0, seed
        self.remote: Remote | None = None
        self.checkpoint: Any = None
        self._executor = None if is_refit else model.executor
        is_drawn = not isinstance(model.random_state, Integral)
        if self.is_warm and not is_refit:
            self.earlier, self.earlier_evaluations = model._front, model.evaluations_
            self.seed = model.seed_ if is_drawn else seed
        if model.checkpoint is not None and not is_refit:
            from gpmark.run._fit_checkpoint import FitCheckpoint

            self.checkpoint = FitCheckpoint(model.checkpoint)
            if self.checkpoint.stored and is_drawn:
                self.seed = self.checkpoint.stored.seed

    @property
    def earlier_formulas(self) -> list[Tree]:
        return [tree for one in self.earlier.members for tree in one.trees] if self.earlier else []

    @contextmanager
    def during(
        self, request: dict[str, Any], rows: tuple[Any, ...], initial: Any, algorithm: Algorithm
    ) -> Iterator[None]:
        """Holds the executor and the checkpoint. The arguments say which fit this is."""
        if self._executor is not None:
            from gpmark.run._remote import Remote

            self.remote = Remote(self._executor, algorithm, self.seed)
        if self.checkpoint is None:
            yield
            return
        settings = {
            "data": dict(zip(("columns", "target", "weights"), rows, strict=True)),
            **{name: value for name, value in request.items() if name not in INCIDENTAL},
            "algorithm": algorithm,
            "initial": initial,
            "islands": self.islands,
            "warm_start": {
                "evaluations": self.earlier_evaluations,
                "formulas": self.earlier_formulas,
            },
        }
        with self.checkpoint.keep(self.seed, settings):
            yield
