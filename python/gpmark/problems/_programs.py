"""Benchmarks whose trees are programs that act. The core runs them."""

from dataclasses import dataclass
from typing import Literal

from gpmark import _core
from gpmark._checks import whole
from gpmark.problems._base import Problem

STEPS = 600
MOST_STEPS = 1_000_000
MOST_PAIRS = 1000


@dataclass(frozen=True, repr=False)
class Ant(Problem):
    trail: str
    steps: int

    boolean = True

    def __post_init__(self) -> None:
        self._build(0)

    @property
    def name(self) -> str:
        name = "ant" if self.trail == _core.SANTA_FE else "ant-on-own-trail"
        return name if self.steps == STEPS else f"{name}-{self.steps}"

    def _build(self, seed: int) -> _core.Problem:
        return _core.Problem.ant(self.trail, self.steps)

    def __repr__(self) -> str:
        return super().__repr__() if self.trail == _core.SANTA_FE else f"<{self.name} problem>"


@dataclass(frozen=True, repr=False)
class Scalable(Problem):
    family: Literal["lawnmower", "order", "majority"]
    size: int

    boolean = True

    @property
    def name(self) -> str:
        return f"{self.family}-{self.size}"

    def _build(self, seed: int) -> _core.Problem:
        if self.family == "lawnmower":
            return _core.Problem.lawnmower(self.size)
        return _core.Problem.order(self.size, self.family == "majority")


def ant(steps: int = STEPS, *, trail: str | None = None) -> Ant:
    """The artificial ant on the Santa Fe trail. Fitness is the food eaten within `steps`, of 89.

    `trail` is a map of your own: lines of `#` for food, `.` for none, and an `S` for the start.
    The problem's own `trail` is the map in use.
    """
    if not isinstance(trail, str | None):
        raise TypeError(f"trail must be the text of a map, not {type(trail).__name__}")
    return Ant(_core.SANTA_FE if trail is None else trail, whole("steps", steps, 1, MOST_STEPS))


def lawnmower(side: int = 8) -> Problem:
    """Koza's lawnmower on a square lawn. Fitness is the number of squares mown."""
    return Scalable("lawnmower", whole("a lawn's side", side, 1, 256))


def order(pairs: int = 16) -> Problem:
    """Order: fitness counts the terminals `x1`, `x2`, … that are left of any `n1`, `n2`, …"""
    return Scalable("order", whole("pairs", pairs, 1, MOST_PAIRS))


def majority(pairs: int = 16) -> Problem:
    """Majority: fitness counts the terminals `x1`, `x2`, … that `n1`, `n2`, … do not outnumber."""
    return Scalable("majority", whole("pairs", pairs, 1, MOST_PAIRS))
