"""The default algorithm."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

from gpmark._checks import LARGEST_COUNT
from gpmark.algorithms._base import Ranges
from gpmark.algorithms._pareto import Marked, pareto_scheme
from gpmark.run._budget import Budget
from gpmark.run._hooks import MutationHook, ParentsHook

BOOLEAN_DEFAULTS = {
    "crossover_probability": 0.5,
    "join_probability": 0.0,
    "mutations": ("point",),
    "discard_twins": False,
    "patience": 2000,
    "opening": 0,
}
REAL_DEFAULTS = {
    "crossover_probability": 0.7,
    "join_probability": 0.3,
    "mutations": ("point", "insert", "delete"),
    "discard_twins": True,
    "patience": 500,
    "opening": 120,
}


@dataclass(frozen=True, kw_only=True)
class DensityLexicase(Marked):
    """Marker density (Burks and Punch 2015) picks survivors, and lexicase (Spector 2012) parents.

    A setting left at None depends on whether the cases are Boolean or real: `resolve` shows it.
    """

    name = "density-lexicase"
    _ranges: ClassVar[Ranges] = {"patience": (0, LARGEST_COUNT), "opening": (0, LARGEST_COUNT)}

    population_size: int = 300
    crossover_probability: float | None = None  # type: ignore[assignment]
    join_probability: float | None = None  # type: ignore[assignment]
    mutation_probability: float = 1.0
    mutate_crossed: bool = False
    mutations: Sequence[str | MutationHook] | None = None  # type: ignore[assignment]
    parents: str | ParentsHook = "lexicase"
    lexicase_pool: int | None = 16
    lexicase_epsilon: float = 0.1
    children: int | None = None
    """How many each generation breeds: half the population on Boolean cases, else all of it."""
    discard_twins: bool | None = None
    """Whether semantic duplicates of a smaller tree are the first to go."""
    patience: int | None = None
    """The fewest generations without progress after which the run starts over. 0 means never."""
    opening: int | None = None
    """The generations after each start with uniform parents and no joins.

    By default they take at most half of `max_evaluations` or `max_generations`.
    """
    shrink_solutions: bool = True
    """Whether, past a truth table's solution, each generation also resubstitutes the smallest."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.children is not None:
            self._brood("children")
        self._flag("discard_twins")
        self._flag("shrink_solutions")

    def resolve(self, *, boolean: bool) -> Self:
        children = self.population_size // 2 if boolean else self.population_size
        defaults: dict[str, Any] = BOOLEAN_DEFAULTS if boolean else REAL_DEFAULTS
        defaults = defaults | {"children": children}
        if self.parents != "lexicase":
            defaults["opening"] = 0
        unset = {name: value for name, value in defaults.items() if getattr(self, name) is None}
        return replace(super().resolve(boolean=boolean), **unset)

    def _for_budget(self, budget: Budget, boolean: bool) -> Self:
        resolved = self.resolve(boolean=boolean)
        if self.opening is not None or not (resolved.opening and resolved.children):
            return self
        generations = budget.generations(self.population_size, resolved.children + 1)
        return replace(self, opening=min(resolved.opening, generations // 2))

    def _settings(self, boolean: bool) -> dict[str, Any]:
        return super()._settings(boolean) | {"shrink_solutions": boolean and self.shrink_solutions}

    def _scheme(self) -> dict[str, Any]:
        restart = self._fields("patience") if self.patience else None
        settings = self._fields("children", "discard_twins", "opening")
        return pareto_scheme(["density"], restart=restart, **settings)
