"""Hill climbing, which is the default for circuits."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar, Self

from gpmark.algorithms._base import MAX_SIZE, Algorithm, Ranges
from gpmark.run._hooks import MutationHook

if TYPE_CHECKING:
    from gpmark.problems import Problem

USUAL_DEFAULTS = {
    "max_depth": Algorithm.max_depth,
    "max_size": Algorithm.max_size,
    "initial_depth": Algorithm.initial_depth,
    "mutations": ("point", "subtree", "insert", "delete"),
}
# A climber starts small, as it would have to keep random gates wherever they happen to be right.
TABLE_DEFAULTS = {"initial_depth": (1, 2), "mutations": ("resubstitute",)}
# A circuit's tree repeats each shared gate.
CIRCUIT_DEFAULTS = TABLE_DEFAULTS | {"max_depth": 200, "max_size": MAX_SIZE}


@dataclass(frozen=True, kw_only=True)
class HillClimbing(Algorithm):
    """Each tree climbs alone: its mutant replaces it unless that is less fit, or as fit and larger.

    A setting left at None depends on the problem. A truth table gets the mutation "resubstitute",
    and a circuit also far wider limits.
    """

    name = "hill-climbing"
    _ranges: ClassVar[Ranges] = {"patience": (0, 2**32 - 1)}

    population_size: int = 4
    max_depth: int | None = None  # type: ignore[assignment]
    max_size: int | None = None  # type: ignore[assignment]
    initial_depth: int | tuple[int, int] | None = None  # type: ignore[assignment]
    crossover_probability: float = 0.0
    mutation_probability: float = 1.0
    mutations: Sequence[str | MutationHook] | None = None  # type: ignore[assignment]
    patience: int = 2000
    """The fewest generations without a gain after which a climber starts over. 0 means never."""

    def _filled(self, defaults: dict[str, Any]) -> Self:
        return replace(self, **{k: v for k, v in defaults.items() if getattr(self, k) is None})

    def resolve(self, *, boolean: bool) -> Self:
        return self._filled(USUAL_DEFAULTS)

    def _for_problem(self, problem: "Problem") -> Self:
        if not problem._has_gates:
            return self
        filled = self._filled(CIRCUIT_DEFAULTS if problem.is_circuit else TABLE_DEFAULTS)
        # A depth beside the user's own initialization would be refused as without effect.
        is_own = callable(self.initialization)
        return replace(filled, initial_depth=self.initial_depth) if is_own else filled

    def _scheme(self) -> dict[str, Any]:
        return {"climbing": self._fields("patience")}
