"""Problems with automatically defined functions."""

from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass

from gpmark import _core
from gpmark._checks import flag, listed, whole
from gpmark._core import Program, Tree
from gpmark.problems._base import Cases, Problem

MOST_ARGUMENTS = 16


@dataclass(frozen=True)
class ADF:
    """An automatically defined function, whose body evolves with the main branch."""

    arity: int
    """Its body reads the arguments as `arg0`, `arg1` and so on."""
    _: KW_ONLY
    functions: str | Iterable[str] | None = None
    """The names of those in its body. By default the problem's, and the defined ones before it."""
    terminals: bool | None = None
    """Whether its body also has the problem's terminals. By default, only without arguments."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "arity", whole("an ADF's arity", self.arity, 0, MOST_ARGUMENTS))
        given = self.arity == 0 if self.terminals is None else self.terminals
        object.__setattr__(self, "terminals", flag("terminals", given))
        if self.functions is not None:
            names = listed("functions", self.functions)
            if not all(isinstance(name, str) for name in names):
                raise TypeError("an ADF's functions are the names of some of the problem's")
            object.__setattr__(self, "functions", tuple(dict.fromkeys(names)))


@dataclass(frozen=True, eq=False, repr=False)
class WithADFs(Problem):
    inner: Problem
    adfs: tuple[ADF, ...]

    def __post_init__(self) -> None:
        self._build(0)

    @property
    def name(self) -> str:
        return f"{self.inner.name}+adfs-{'-'.join(str(one.arity) for one in self.adfs)}"

    @property
    def boolean(self) -> bool:
        return self.inner.boolean

    @property
    def has_errors(self) -> bool:
        return self.inner.has_errors

    @property
    def outputs(self) -> tuple[str, ...]:
        return self.inner.outputs

    def _build(self, seed: int) -> _core.Problem:
        definitions = [(one.arity, one.functions, bool(one.terminals)) for one in self.adfs]
        return _core.defined_problem(self.inner._build(seed), definitions)

    def cases(self, seed: int = 0) -> Cases:
        return self.inner.cases(seed)

    def test_fitness(self, tree: Tree, seed: int = 0) -> float | None:
        # A truth table has no test rows, and its trees may be too large to inline.
        return None if self.inner._has_gates else self.inner.test_fitness(tree.inline(), seed)

    def compile(self, tree: Tree | str) -> Program:
        return self.inner.compile(self._build(0).as_trees([tree])[0].inline())

    def __repr__(self) -> str:
        return f"problems.with_adfs({self.inner!r}, {', '.join(map(repr, self.adfs))})"


def with_adfs(problem: Problem | str, *adfs: int | ADF) -> Problem:
    """`problem` with automatically defined functions, each given as an `ADF` or as its arity.

    A tree is then `(program main body0 body1 ...)`, and calls the bodies as `adf0`, `adf1` and so
    on. A fitness function of your own gets it with the calls inlined.
    """
    from gpmark.problems import get

    return WithADFs(get(problem), tuple(one if isinstance(one, ADF) else ADF(one) for one in adfs))
