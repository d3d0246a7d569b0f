"""Any setting as a flat list of facts that JSON can hold, the same in every process.

Data is known by its digest, a library's function by its name, and a user's function by its code and
the values that it reads. Only the facts of code depend on the version of Python.
"""

import dataclasses
import dis
import functools
import hashlib
import itertools
import json
import math
import os
import re
import sys
import types
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from gpmark._core import Tree

# A longer collection becomes one digest, which keeps identities small.
LONGEST_LISTED = 12
DEEPEST = 40


class Fact(NamedTuple):
    path: str
    value: object
    is_default: bool = False


def facts_of(path: str, value: object) -> list[Fact]:
    return _Walk().facts(path, value)


def compiler_of(value: object) -> str | None:
    """Such as "Python 3.12", if this is the value of a fact of code."""
    found = isinstance(value, str) and re.fullmatch(r"(Python 3\.\d+) code #\w+", value)
    return found[1] if found else None


def is_users_own(module_name: str | None) -> bool:
    """Whether a module is neither gpmark, nor part of Python, nor an installed library."""
    if module_name == "__main__":
        return True
    package = (module_name or "").partition(".")[0]
    file = getattr(sys.modules.get(module_name or ""), "__file__", None) or ""
    is_installed = not {"site-packages", "dist-packages"}.isdisjoint(file.split(os.sep))
    return not (package == "gpmark" or package in sys.stdlib_module_names or is_installed)


class _Walk:
    def __init__(self) -> None:
        self._depth = 0
        # The values keep each id taken.
        self._seen: dict[int, object] = {}

    def facts(self, path: str, value: Any) -> list[Fact]:
        if isinstance(value, np.generic) and value.dtype.kind in "biuf":
            value = float(value) if value.dtype.kind == "f" else value.item()
        if _is_plain(value):
            return [Fact(path, value)]
        if isinstance(value, float | complex | Tree | os.PathLike | np.dtype):
            return [Fact(path, str(value))]
        if isinstance(value, bytes | bytearray):
            return [Fact(path, _digest(value))]
        if isinstance(value, np.ndarray) and not value.dtype.hasobject:
            content = np.ascontiguousarray(value).reshape(-1).view(np.uint8)
            return [Fact(path, f"{value.dtype}{list(value.shape)} {_digest(content.data)}")]
        if isinstance(value, types.ModuleType):
            return [Fact(path, value.__name__)]
        if self._depth > DEEPEST or id(value) in self._seen:
            return [Fact(path, type(value).__name__)]
        self._seen[id(value)] = value
        self._depth += 1
        found = list(self._parts(path, value))
        self._depth -= 1
        if isinstance(value, Mapping | list | tuple | set | frozenset) or _is_config(value):
            # Whether two equal settings are also one object must not matter.
            del self._seen[id(value)]
        return found

    def _parts(self, path: str, value: Any) -> Iterator[Fact]:
        if _is_config(value):
            yield from self._class(path, type(value))
            for field in dataclasses.fields(value):
                if field.compare:
                    yield from self._field(f"{path}.{field.name}", field, value)
        elif isinstance(value, Mapping):
            yield from self._collection(path, list(value), list(value.values()))
        elif isinstance(value, list | tuple):
            yield from self._collection(path, None, list(value))
        elif isinstance(value, set | frozenset):
            yield from self._digests(path, value, sorted)
        elif isinstance(value, types.FunctionType):
            yield from self._function(path, value)
        elif isinstance(value, type):
            yield from self._class(path, value)
        elif isinstance(value, types.CodeType):
            yield _code(path, self.facts("", [value.co_code, value.co_names, value.co_consts]))
        elif isinstance(value, types.MethodType):
            yield from self.facts(path, value.__func__)
            yield from self.facts(f"{path}.self", value.__self__)
        elif isinstance(value, functools.partial):
            yield from self.facts(path, value.func)
            yield from self.facts(f"{path}.arguments", [value.args, value.keywords])
        elif isinstance(value, property):
            yield from self.facts(path, value.fget)
        elif isinstance(value, functools.cached_property):
            yield from self.facts(path, value.func)
        elif callable(value) and hasattr(value, "__wrapped__"):
            yield from self.facts(path, value.__wrapped__)
        else:
            yield from self._class(path, type(value))
            yield from self._digests(f"{path}.state", [_state(value)])

    def _field(self, path: str, field: dataclasses.Field[Any], owner: object) -> list[Fact]:
        found = self.facts(path, getattr(owner, field.name, None))
        default = field.default_factory() if callable(field.default_factory) else field.default
        is_default = default is not dataclasses.MISSING and found == facts_of(path, default)
        return [fact._replace(is_default=True) for fact in found] if is_default else found

    def _collection(self, path: str, keys: list[Any] | None, items: list[Any]) -> Iterator[Fact]:
        is_short = len(items) <= LONGEST_LISTED
        if keys is None and all(map(_is_plain, items)):
            yield Fact(path, items if is_short else _digest_of(items))
        elif is_short and all(isinstance(key, str) for key in keys or ()):
            yield Fact(path, f"{len(items)} items" if keys is None else keys)
            for key, item in zip(keys or range(len(items)), items, strict=True):
                yield from self.facts(f"{path}.{key}", item)
        else:
            yield from self._digests(path, [keys, *items])

    def _function(self, path: str, function: types.FunctionType) -> Iterator[Fact]:
        code = function.__code__
        read = {}
        if is_users_own(function.__module__):
            yield from self.facts(path, code)
            read = _globals_read(function)
            read |= {"defaults": [function.__defaults__, function.__kwdefaults__]}
        else:
            yield Fact(path, function.__qualname__)
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            if cell != types.CellType():
                read[name] = cell.cell_contents
        for name in sorted(read):
            yield from self.facts(f"{path}.{name}", read[name])

    def _class(self, path: str, kind: type) -> Iterator[Fact]:
        yield Fact(path, kind.__name__)
        for base in kind.__mro__:
            for name, member in vars(base).items() if is_users_own(base.__module__) else ():
                # What Python itself puts in a class, an enum too, differs between its versions.
                if name == "__call__" or not re.fullmatch("_.*_|_abc_impl", name):
                    yield from self.facts(
                        f"{path}.{base.__name__}.{name}", getattr(member, "__func__", member)
                    )

    def _digests(self, path: str, items: Iterable[Any], order: Any = list) -> Iterator[Fact]:
        """One fact for all that the items hold, and another for any code among them."""
        values, code = [], []
        for item in items:
            found = [fact[:2] for fact in self.facts("", item) if not fact.is_default]
            values.append(_digest_of([fact for fact in found if not compiler_of(fact[1])]))
            code += [fact for fact in found if compiler_of(fact[1])]
        yield Fact(path, _digest_of(order(values)))
        if code:
            yield _code(f"{path}.code", order(code))


def _code(path: str, parts: object) -> Fact:
    return Fact(path, f"Python 3.{sys.version_info.minor} code {_digest_of(parts)}")


def _is_plain(value: object) -> bool:
    """Whether JSON gives it back as it was."""
    is_number = type(value) is float and math.isfinite(value)
    return is_number or value is None or type(value) in (bool, int, str)


def _is_config(value: object) -> bool:
    return dataclasses.is_dataclass(value) and not isinstance(value, type)


def _globals_read(function: types.FunctionType) -> dict[str, Any]:
    """Also what it reads from the user's other modules, as in `helpers.scale`."""
    read, scope = {}, function.__globals__
    for step, following in itertools.pairwise(_instructions(function.__code__)):
        if step.opname == "LOAD_GLOBAL" and step.argval in scope:
            value = read[step.argval] = scope[step.argval]
            is_own = isinstance(value, types.ModuleType) and is_users_own(value.__name__)
            if is_own and following.opname in ("LOAD_ATTR", "LOAD_METHOD"):
                read[f"{step.argval}.{following.argval}"] = vars(value).get(following.argval)
    return read


def _instructions(code: types.CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _instructions(constant)


def _state(value: Any) -> object:
    """What any other object holds: its table if it is one, else what a pickle would take."""
    if hasattr(value, "to_numpy") and hasattr(value, "columns"):
        return {name: value[name] for name in value.columns}
    if hasattr(value, "to_numpy"):
        return value.to_numpy()
    if isinstance(value, np.ufunc):
        return value.__name__
    try:
        recipe = value.__reduce_ex__(4)
    except Exception:
        # A lock or an open file, which holds no setting.
        return None
    if isinstance(recipe, str):
        return recipe
    return [list(part) if isinstance(part, Iterator) else part for part in recipe[1:]]


def _digest(content: bytes | bytearray | memoryview) -> str:
    return "#" + hashlib.sha256(content).hexdigest()[:16]


def _digest_of(value: object) -> str:
    return _digest(json.dumps(value).encode())
