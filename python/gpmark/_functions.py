"""Function sets: built-in functions by name, and a user's own."""

import inspect
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

from gpmark import _core
from gpmark._checks import flag, listed, whole
from gpmark._types import Declaration, Type, declared

BUILT_IN = dict(_core.functions())

Functions: TypeAlias = str | Mapping[str, Any] | Iterable[Any]
"""Built-in names, NumPy callables, and mappings from a name to a formula, to a callable, an
arity or both, or to a `Primitive`."""


@dataclass(frozen=True)
class Primitive:
    """A function with more said about it, for any list or mapping of `functions`."""

    function: Callable[..., Any] | str | None = None
    """A callable or a formula. Without one, its name is a built-in function's or a mere name."""
    _: KW_ONLY
    takes: int | Iterable[Type] | None = None
    """Its arity, or the types of its arguments. By default, its signature tells."""
    returns: Type = float
    """The type of its result, if `takes` has types."""
    lazy: bool = False
    """Whether a compiled tree hands it callables, each of which computes one argument."""


def progn(*values: Any) -> Any:
    """The last of its arguments. As `{"prog3": (progn, 3)}`, it makes programs act in turn."""
    return values[-1]


class Retyped(str):
    """The name of a built-in function that a user has given other types."""

    types: Declaration


@dataclass(frozen=True)
class Formula:
    """A function written as infix text in `a`, `b` and `c`."""

    text: str

    def __call__(self, *arguments: NDArray[Any]) -> NDArray[Any]:
        from gpmark._trees import evaluate

        columns = dict(zip("abc", arguments, strict=False))
        values: NDArray[Any] = evaluate([_core.Tree.from_infix(self.text)], columns, threads=1)[0]
        return values


@dataclass(frozen=True)
class OwnFunction:
    """A function that is not built in. Without `compute`, only the user's code gives it meaning."""

    name: str
    arity: int
    compute: Callable[..., Any] | None
    lazy: bool = False
    types: Declaration | None = None

    @property
    def on_values(self) -> Callable[..., Any] | None:
        """What a compiled tree calls."""
        if self.formula is None:
            return self.compute
        return _core.Tree.from_infix(self.formula).compile(list("abc"[: self.arity]))

    @property
    def formula(self) -> str | None:
        return self.compute.text if isinstance(self.compute, Formula) else None

    def held(self) -> Self:
        """With its values clipped to finite ones, which a guarded tree relies on."""
        compute = self.compute
        assert compute is not None

        def finite(*arguments: NDArray[Any]) -> NDArray[Any]:
            values = self._converted(compute(*arguments), arguments[0])
            return np.asarray(np.nan_to_num(values, copy=False).clip(-_core.HELD, _core.HELD))

        return replace(self, compute=finite)

    @property
    def kernel(self) -> tuple[Callable[..., Any], Callable[..., NDArray[Any]]] | None:
        """What the core calls, and what it calls on a result that is not a plain array."""
        if self.compute is None:
            return None
        # Evolved trees overflow and divide by zero all the time.
        return np.errstate(all="ignore")(self.compute), self._converted

    def _converted(self, result: Any, like: NDArray[Any]) -> NDArray[Any]:
        values = np.asarray(result)
        if values.shape != like.shape or values.dtype.kind not in "biuf":
            raise ValueError(
                f"the function {self.name!r} must return a real number for each row, but "
                f"for {len(like)} rows it returned {values.dtype} of shape {values.shape}"
            )
        with np.errstate(all="ignore"):
            return values > 0 if like.dtype.kind == "b" else np.array(values, like.dtype)

    def require_row_by_row(self, dtype: DTypeLike) -> None:
        """Rows arrive in padded blocks, so looking across them would quietly go wrong."""
        if (kernel := self.kernel) is None:
            raise ValueError(
                f"the function {self.name!r} has an arity but no meaning, so it cannot be "
                "computed on a table; give a NumPy callable for it"
            )
        if self.lazy or not self.arity:
            raise ValueError(
                f"the function {self.name!r} {'is lazy' if self.lazy else 'takes no arguments'}, "
                "so it cannot be computed on a table; compile the trees instead"
            )
        probe, some = np.sin(np.arange(1.0, 1 + 8 * self.arity)).reshape(-1, 8), [6, 4, 1]
        probe = probe > 0 if np.dtype(dtype).kind == "b" else (probe + 1.5).astype(dtype)
        few, every = (
            self._converted(kernel[0](*rows), rows[0]) for rows in (probe[:, some], probe)
        )
        if not np.allclose(few, every[some], rtol=1e-4, atol=1e-6, equal_nan=True):
            raise ValueError(
                f"the function {self.name!r} must compute each row from that row's arguments "
                "alone, but its values changed with the other rows or from call to call"
            )

    def __str__(self) -> str:
        return self.name


FunctionSet: TypeAlias = tuple[str | OwnFunction, ...]


def function_names(functions: str | Iterable[str]) -> tuple[str, ...]:
    """For a function set that may hold built-in functions only."""
    names = listed("functions", functions)
    if not all(isinstance(name, str) for name in names):
        raise TypeError(f"functions must be names such as '+' and 'sin', not {functions!r}")
    return tuple(name.lower() for name in names)


def function_set(functions: Functions, *, computed_in: DTypeLike | None = None) -> FunctionSet:
    """`computed_in` is the type of the table, if gpmark itself is to compute the functions."""
    found = tuple(_entries(functions))
    own = [function for function in found if isinstance(function, OwnFunction)]
    for index, function in enumerate(own):
        if function.name in found or any(function.name == other.name for other in own[:index]):
            raise ValueError(f"two functions are named {function.name!r}; rename one")
        if computed_in is not None:
            function.require_row_by_row(computed_in)
    return found


def formula_functions(formulas: Mapping[str, str]) -> tuple[OwnFunction, ...]:
    return tuple(one for one in function_set(formulas) if isinstance(one, OwnFunction))


def _entries(given: Any) -> Iterator[str | OwnFunction]:
    match given:
        case []:
            pass
        case Retyped():
            yield given
        case str():
            yield from listed("functions", given.lower())
        case OwnFunction():
            yield given
        case Mapping():
            yield from (_defined(name, definition) for name, definition in given.items())
        case (str(name), definition) if isinstance(definition, int):
            yield _defined(name, definition)
        case _ if callable(given) or isinstance(given, Primitive):
            name = getattr(
                given.function if isinstance(given, Primitive) else given, "__name__", ""
            )
            if not name.isidentifier():
                raise ValueError(f"{given!r} has no name; give it as {{'name': function}}")
            yield _defined(name, given)
        case _:
            for entry in listed("functions", given):
                yield from _entries(entry)


def _defined(name: Any, definition: Any) -> str | OwnFunction:
    if not isinstance(name, str) or not name:
        raise TypeError(f"a function's name must be text, not {name!r}")
    match definition:
        case Primitive():
            return _described(name, definition)
        case (compute, arity) if callable(compute):
            pass
        case str():
            compute, arity = Formula(definition), _core.formula_arity(name, definition)
        case _ if callable(definition):
            compute, arity = definition, _arity(name, definition)
        case _:
            compute, arity = None, definition
    arity = whole(f"the arity of {name!r}", arity, int(compute is None), _core.MAX_ARITY)
    if not _core.is_reserved(name):
        return OwnFunction(name, arity, compute)
    if compute is not None or arity != BUILT_IN[name.lower()]:
        raise ValueError(
            f"{name!r} is the name of a built-in function; list the name alone to use that one, "
            "or give yours another name"
        )
    return name.lower()


def _described(name: str, primitive: Primitive) -> str | OwnFunction:
    function, takes, types = primitive.function, primitive.takes, None
    if isinstance(takes, Iterable):
        types = declared(listed("takes", takes), primitive.returns)
        takes = len(types.takes)
    elif primitive.returns is not float:
        raise ValueError(f"{name!r} has a type for its result, so give takes=[...] its arguments'")
    if function is None and takes is None:
        raise ValueError(f"the primitive {name!r} needs a function, or takes=...")
    if types and function is None and BUILT_IN.get(name) == takes and not primitive.lazy:
        retyped = Retyped(name)
        retyped.types = types
        return retyped
    is_open = callable(function) and takes is not None
    found = _defined(
        name, (function, takes) if is_open else takes if function is None else function
    )
    if flag("lazy", primitive.lazy) and not callable(function):
        raise ValueError(f"the lazy function {name!r} must be a Python callable")
    if not isinstance(found, OwnFunction):
        return found
    if takes not in (None, found.arity):
        raise ValueError(f"the formula of {name!r} has {found.arity} argument(s), not {takes}")
    return replace(found, lazy=primitive.lazy, types=types)


def compiler(functions: FunctionSet, variables: Any, remake: Callable[..., Any]) -> _core.Compiler:
    return _core.Compiler(
        [one for one in functions if isinstance(one, OwnFunction)], variables, remake
    )


def _arity(name: str, function: Callable[..., Any]) -> int:
    if isinstance(function, np.ufunc):
        return function.nin
    try:
        parameters = list(inspect.signature(function).parameters.values())
    except ValueError:
        parameters = None
    if parameters == []:
        return 0
    required = [
        p for p in parameters or () if p.kind <= p.POSITIONAL_OR_KEYWORD and p.default is p.empty
    ]
    if not required:
        raise ValueError(
            f"cannot tell how many arguments {name!r} takes; "
            f"give it as {{{name!r}: (function, arity)}}"
        )
    return len(required)
