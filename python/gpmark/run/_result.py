"""What a run returns."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from gpmark._core import Tree
from gpmark.algorithms import Algorithm
from gpmark.io._data import Columns
from gpmark.problems import Cases, Problem
from gpmark.run._genealogy import Births
from gpmark.run._population import Population

if TYPE_CHECKING:
    import pandas as pd

OWN_COLUMNS = ("generation", "evaluations", "best_fitness", "mean_fitness", "mean_size")
"""Those of every history, before the monitors'."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Result:
    """What `evolve` returns. `problem`, `algorithm` and `seed` repeat the run."""

    best: Tree
    """The fittest tree ever seen; of equally fit ones, the smallest."""
    fitness: float
    """Its fitness; higher is better."""
    solved: bool
    """Whether any tree solved the problem."""
    solved_at: int | None
    """The evaluations at the first solution, also if the run went on."""
    evaluations: int
    """At the solution if the run stopped there, else in all."""
    generations: int
    """Completed after the initial population."""
    seconds: float
    """The time taken, that before a checkpoint included."""
    stop_reason: str
    """solved, max_evaluations, max_generations, max_time, callback, stalled, interrupted, or
    paused for a `Run` that is not done."""
    population: Population
    """The last whole generation."""
    problem: Problem
    """What was to be solved."""
    algorithm: Algorithm
    """With every default filled in."""
    seed: int
    """As given, or as drawn."""
    history_columns: Columns
    """`history` as plain arrays."""
    _births: Births | None = None

    @cached_property
    def history(self) -> "pd.DataFrame":
        """A row for each generation, from the initial population on."""
        import pandas as pd

        return pd.DataFrame(self.history_columns)

    @cached_property
    def genealogy(self) -> "pd.DataFrame | None":
        """A row for every tree of every whole generation, if the run had `genealogy` on."""
        if self._births is None:
            return None
        from gpmark.run._ancestry import frame

        return frame(self._births.parts)

    def ancestry(self, id: int | None = None) -> "pd.DataFrame":
        """The genealogy's rows of the best tree, or that with this id, and of all its ancestors."""
        from gpmark.run._ancestry import ancestors

        return ancestors(self._recorded(), id, with_mates=True)

    def lineage(self, id: int | None = None) -> "pd.DataFrame":
        """Like `ancestry`, but only the one line from `parent` to `parent`, without the mates."""
        from gpmark.run._ancestry import ancestors

        return ancestors(self._recorded(), id, with_mates=False)

    def operator_success(self) -> "pd.DataFrame":
        """For each operator: its trees, the shares of them that were better than, equal to and
        worse than their fitter parent, and how many are in the ancestry of the best."""
        from gpmark.run._ancestry import operator_success

        return operator_success(self._recorded())

    def _recorded(self) -> Births:
        if self._births is None:
            raise ValueError("this run kept no genealogy; repeat it with genealogy=True")
        return self._births

    @cached_property
    def cases(self) -> Cases:
        """The data that the run used."""
        return self.problem.cases(self.seed)

    @cached_property
    def test_fitness(self) -> float | None:
        """The best tree's fitness on the problem's test rows, if it has any."""
        return self.problem.test_fitness(self.best, self.seed)

    def __repr__(self) -> str:
        return (
            f"<Result of {self.algorithm.name} on {self.problem.name}: fitness {self.fitness:.6g}, "
            f"{self.evaluations:,} evaluations, {self.stop_reason}, seed {self.seed}>"
        )


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during a run. `result` is the run so far, or None if no tree had been scored.

    From an estimator's `fit` it is the estimator, and from an experiment its `Results`.
    """

    def __init__(self, result: Any) -> None:
        super().__init__("the run was interrupted; this exception's .result holds it so far")
        self.result = result

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.result,)
