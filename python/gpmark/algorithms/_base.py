"""The settings that every algorithm has."""

import json
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import MISSING, dataclass, fields, replace
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeAlias

from gpmark._checks import depth_range, flag, listed, number, one_of, whole
from gpmark._core import CROSSOVERS, INITIALIZATIONS, MUTATIONS, PARENTS, unused_settings
from gpmark.run._budget import Budget
from gpmark.run._hooks import (
    CrossoverHook,
    Hooks,
    InitializationHook,
    MutationHook,
    ParentsHook,
    check_signature,
)

if TYPE_CHECKING:
    from gpmark.problems import Problem

MAX_POPULATION = 1_000_000
MAX_SIZE = 100_000
MAX_BROOD_NODES = 100_000_000
# Full, of depth 6, with three arguments to each function. Larger trees share most of their nodes.
LARGEST_RANDOM_TREE = 1093
MAX_MUTATIONS = 1000
PROBABILITY = (0.0, 1.0)

Ranges: TypeAlias = Mapping[str, tuple[float, float]]
"""The limits of a class's own settings. Integer limits ask for a whole number."""


def default_marker_levels(boolean: bool) -> int:
    return 2 if boolean else 3


def _check_choice(setting: str, value: object, names: Sequence[str], *arguments: str) -> None:
    if callable(value):
        check_signature(value, f"the {setting} function", *arguments)
    else:
        one_of(f"{setting}, unless it is a function,", value, names)


@dataclass(frozen=True, kw_only=True)
class Algorithm(ABC):
    """The settings that say how children are bred. A subclass adds how they survive."""

    name: ClassVar[str]
    """The short name, which will do wherever an algorithm is expected."""

    _ranges: ClassVar[Ranges] = {
        "population_size": (2, MAX_POPULATION),
        "max_depth": (0, MAX_SIZE),
        "max_size": (1, MAX_SIZE),
        "crossover_probability": PROBABILITY,
        "join_probability": PROBABILITY,
        "mutation_probability": PROBABILITY,
        "tournament_size": (2, 1000),
        "parsimony": (1.0, 2.0),
        "lexicase_pool": (2, MAX_POPULATION),
        "lexicase_epsilon": (0.0, 1000.0),
    }

    population_size: int = 500
    max_depth: int = 17
    """The root is at depth 0."""
    max_size: int = 300
    """The most nodes in a tree."""
    initialization: str | InitializationHook = "ramped"
    """How random trees are made: ramped (half and half), grow, full, or a function `(rng)`."""
    initial_depth: int | tuple[int, int] = (3, 6)
    """The least and the most depth that is drawn for such a tree."""
    crossover: str | CrossoverHook = "subtree"
    """subtree, one-point, uniform, size-fair, or a function `(a, b, rng)` that returns a child."""
    crossover_probability: float = 0.9
    """Otherwise a parent is copied."""
    join_probability: float = 0.0
    """The chance that crossover joins the two subtrees with a function instead of swapping them."""
    mutation_probability: float = 0.0
    """For each child or copy."""
    mutate_crossed: bool = True
    """Whether crossover children may be mutated, or only copies."""
    mutations: Sequence[str | MutationHook] = ("point", "subtree")
    """Each mutation is a uniform one of these: point, subtree, insert, delete, borrow, hoist,
    shrink, or a function `(tree, rng)` that returns a tree.

    On a truth table it may also name resubstitute, and in an estimator residual, rewrite and
    power-law. These see every child.
    """
    parents: str | ParentsHook = "tournament"
    """A name, such as "lexicase", or a function `(population, n, rng)` that returns n indices."""
    tournament_size: int = 2
    """Of the tournaments that pick parents, and of the Pareto tournament that picks survivors."""
    parsimony: float = 1.4
    """From 1 to 2. In a double tournament, the smaller tree wins with half this probability."""
    lexicase_pool: int | None = None
    """On real cases, how many random candidates each lexicase pick is among. None means all."""
    lexicase_epsilon: float = 1.0
    """How far behind the best a real error may be and still pass, in median absolute deviations."""

    def __new__(cls, /, *arguments: Any, **settings: Any) -> Self:
        if unknown := sorted(settings.keys() - cls.__dataclass_fields__.keys()):
            known = ", ".join(field.name for field in fields(cls))
            raise TypeError(f"{cls.__name__} has no setting {unknown[0]!r}; it has {known}")
        return super().__new__(cls)

    def __post_init__(self) -> None:
        for kind in reversed(type(self).__mro__):
            for name, (low, high) in vars(kind).get("_ranges", {}).items():
                self._within(name, low, high)
        if not self._is_open("initial_depth"):
            self._set("initial_depth", depth_range("initial_depth", self.initial_depth))
        self._brood("population_size")
        self._flag("mutate_crossed")
        if not self._is_open("mutations"):
            given = self.mutations
            self._set("mutations", (given,) if callable(given) else listed("mutations", given))
            whole("the number of mutations", len(self.mutations), 0, MAX_MUTATIONS)
            for mutation in self.mutations or [""]:
                _check_choice("mutation", mutation, MUTATIONS, "tree", "rng")
        _check_choice("initialization", self.initialization, INITIALIZATIONS, "rng")
        _check_choice("crossover", self.crossover, CROSSOVERS, "a", "b", "rng")
        _check_choice("parents", self.parents, PARENTS, "population", "n", "rng")

    def _is_open(self, name: str) -> bool:
        """Whether a setting is None and may be, as that is its default here or in `Algorithm`."""
        defaults = getattr(type(self), name), getattr(Algorithm, name, MISSING)
        return getattr(self, name) is None and None in defaults

    def _set(self, name: str, value: object) -> None:
        object.__setattr__(self, name, value)

    def _within(self, name: str, low: Any, high: Any) -> None:
        if not self._is_open(name):
            check = whole if isinstance(low, int) else number
            self._set(name, check(name, getattr(self, name), low, high))

    def _flag(self, name: str) -> None:
        if not self._is_open(name):
            self._set(name, flag(name, getattr(self, name)))

    def _brood(self, name: str) -> None:
        """Checks a number of trees that are held at once, which must fit in memory."""
        self._within(name, 1, MAX_POPULATION)
        is_deep = callable(self.initialization) or depth_range("", self.initial_depth or 0)[1] > 6
        most = self.max_size or Algorithm.max_size
        largest = most if is_deep else min(most, LARGEST_RANDOM_TREE)
        if getattr(self, name) * largest > MAX_BROOD_NODES:
            raise ValueError(
                f"{name} times max_size must be at most {MAX_BROOD_NODES:,}, to fit in memory"
            )

    def _fields(self, *names: str) -> dict[str, Any]:
        return {name: getattr(self, name) for name in names}

    def resolve(self, *, boolean: bool) -> Self:
        """This algorithm with the defaults that depend on the kind of problem filled in."""
        return self

    def _for_problem(self, problem: "Problem") -> Self:
        """This algorithm with the defaults that depend on more than the kind of cases filled in."""
        return self

    def _for_budget(self, budget: Budget, boolean: bool) -> Self:
        """This algorithm with the defaults that depend on the budget filled in."""
        return self

    def _ineffective(self, boolean: bool) -> dict[str, str]:
        """The unused settings that are not at their defaults, each with the reason."""
        resolved = self.resolve(boolean=boolean)
        return {
            name: reason
            for name, reason in unused_settings(resolved._to_core(boolean), boolean)
            if name in vars(self)
            and getattr(self, name) != getattr(type(self), name)
            and self._reset(name).resolve(boolean=boolean) != resolved
        }

    def _require_effective(self, *kinds: bool) -> None:
        """Refuses a setting that has no effect on any of these kinds of problem, Boolean or not.

        A run calls this as it starts, so that what was stored with such a setting still opens.
        """
        first, *others = map(self._ineffective, kinds)
        for name, reason in first.items():
            if all(name in other for other in others):
                setting = f"{type(self).__name__}({name}={getattr(self, name)!r})"
                raise ValueError(f"in {setting}, {name} has no effect, as {reason}")

    def _effective(self, boolean: bool) -> Self:
        """The same run, without the settings that have no effect on this kind of problem."""
        return self._reset(*self._ineffective(boolean))

    def _reset(self, *names: str) -> Self:
        return replace(self, **{name: getattr(type(self), name) for name in names})

    @abstractmethod
    def _scheme(self) -> dict[str, Any]:
        """The core's `Scheme`, for a resolved algorithm."""

    def _marker(self, boolean: bool) -> dict[str, Any]:
        return {"start": 0, "levels": default_marker_levels(boolean)}

    def _hooks(self) -> Hooks:
        operators: dict[str, Sequence[Any]] = {
            "initialization": [self.initialization],
            "crossover": [self.crossover],
            "mutation": self.mutations,
        }
        return Hooks(self.parents, operators)

    def _settings(self, boolean: bool) -> dict[str, Any]:
        """The core's `Settings`, for a resolved algorithm."""
        settings = self._fields(*(field.name for field in fields(Algorithm)))
        settings |= {name: "hook" for name, value in settings.items() if callable(value)}
        mutations = [{"hook": i} if callable(m) else m for i, m in enumerate(self.mutations)]
        return settings | {"mutations": mutations, "marker": self._marker(boolean)}

    def _to_core(self, boolean: bool) -> str:
        return json.dumps([self._settings(boolean), self._scheme()])
