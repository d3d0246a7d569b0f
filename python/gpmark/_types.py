"""The types of strongly typed GP, which are known by their names."""

import inspect
import re
import typing
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias, TypeVar

Type: TypeAlias = Any
"""A class, a name of your own, or a `TypeVar`. `float` is a number and `bool` a truth value."""


class Declaration(NamedTuple):
    takes: tuple[str, ...]
    gives: tuple[str, ...]
    """Its own type, and then those that it also counts as."""


def type_names(kind: Type) -> tuple[str, ...]:
    if isinstance(kind, TypeVar):
        return (f"~{kind.__name__}",)
    if kind is Any:
        return ("object",)
    if kind is None or kind is type(None):
        return ("None",)
    if isinstance(kind, type):
        # Python counts a truth value as an integer, which would let it into arithmetic.
        names = tuple(one.__name__ for one in ((bool, object) if kind is bool else kind.__mro__))
    elif (isinstance(kind, str) and kind) or typing.get_origin(kind):
        names = (str(kind),)
    else:
        raise TypeError(f"a type must be a class or a name, not {kind!r}")
    return (*names, "float") if "int" in names else names


def declared(takes: Any, returns: Type) -> Declaration:
    return Declaration(tuple(type_names(kind)[0] for kind in takes), type_names(returns))


def annotated(
    function: Callable[..., Any] | None, arity: int, read: Callable[[Type], Type]
) -> Declaration:
    """From a function's annotations, as `read` takes them. What has none is a number."""
    signature = inspect.Signature()
    # An annotation in quotes may be a class's name, or just a name.
    for is_code in (True, False) if function else ():
        try:
            signature = inspect.signature(function, eval_str=is_code)  # type: ignore[arg-type]
            break
        except (NameError, SyntaxError, ValueError):
            continue
    kinds: list[Any] = []
    for one in signature.parameters.values():
        if one.kind <= one.VAR_POSITIONAL:
            kinds += [one.annotation] * (arity if one.kind == one.VAR_POSITIONAL else 1)
    kinds = [*(kinds + [float] * arity)[:arity], signature.return_annotation]
    *takes, returns = (float if kind is signature.empty else read(kind) for kind in kinds)
    return declared(takes, returns)


def result_type(kind: Type) -> Type:
    """A lazy function's `Callable[[], float]` takes a number."""
    origin: Any = typing.get_origin(kind)
    return typing.get_args(kind)[-1] if origin is Callable else kind


def cell_type(kind: Type) -> Type:
    """On a table, an array stands for its numbers or truth values."""
    if not re.match(r"[\w<' .]*(ndarray|NDArray)\b", str(kind)):
        return kind
    return bool if "bool" in str(kind) else float
