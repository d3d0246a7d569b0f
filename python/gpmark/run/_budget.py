"""When a run stops."""

from dataclasses import dataclass, replace
from typing import Self

from gpmark._checks import LARGEST_COUNT, flag, number, whole

DEFAULT_EVALUATIONS = 10_000_000
SHRINKING_EVALUATIONS = 100_000
"""The default of a run that shrinks a circuit, which has no end of its own."""


@dataclass(frozen=True)
class Budget:
    """Totals for a run; None is no limit."""

    max_evaluations: int | None = None
    max_generations: int | None = None
    max_time: float | None = None
    stop_when_solved: bool = True

    def __post_init__(self) -> None:
        for name, low in (("max_evaluations", 1), ("max_generations", 0)):
            if getattr(self, name) is not None:
                object.__setattr__(self, name, whole(name, getattr(self, name), low))
        if self.max_time is not None:
            object.__setattr__(self, "max_time", number("max_time", self.max_time))
        stops = flag("stop_when_solved", self.stop_when_solved)
        object.__setattr__(self, "stop_when_solved", stops)

    @classmethod
    def of_run(
        cls,
        evaluations: int | None,
        generations: int | None,
        seconds: float | None,
        stop_when_solved: bool | None,
        shrinks: bool,
    ) -> Self:
        """With its defaults, which depend on whether the search `shrinks` its solutions."""
        stops = not shrinks if stop_when_solved is None else stop_when_solved
        default = SHRINKING_EVALUATIONS if shrinks and not stops else DEFAULT_EVALUATIONS
        return cls(evaluations, generations, seconds, stops).or_default(default)

    def or_default(self, evaluations: int = DEFAULT_EVALUATIONS) -> Self:
        """A default applies only when no limit at all is given."""
        is_open = (self.max_evaluations, self.max_generations, self.max_time) == (None, None, None)
        return replace(self, max_evaluations=evaluations) if is_open else self

    def of_each(self, islands: int) -> Self:
        """One island's share."""
        total = self.max_evaluations
        return replace(self, max_evaluations=total and max(1, total // islands))

    def generations(self, initial: int, each: int) -> int:
        """How many there is room for, given the evaluations of the initial one and of `each`."""
        most = max(0, (self.max_evaluations or LARGEST_COUNT) - initial) // each
        return most if self.max_generations is None else min(most, self.max_generations)

    def share_spent(self, evaluations: int, generations: int, seconds: float) -> float:
        pairs = (
            (evaluations, self.max_evaluations),
            (generations, self.max_generations),
            (seconds, self.max_time),
        )
        return min(1.0, max((spent / limit for spent, limit in pairs if limit), default=0.0))
