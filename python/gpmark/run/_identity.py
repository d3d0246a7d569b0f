"""The settings of a stored run or experiment, and whether they are those of the present one.

Data is known by its digest, and a hook by its name and the digest of its source. What a hook holds
or reads is never looked at, as it may be a secret: `_replay` compares what the hook does.
"""

import hashlib
import json
import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import MISSING, fields, is_dataclass
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np

from gpmark._core import OBJECTIVES, PARENTS, Tree, is_reserved
from gpmark._functions import BUILT_IN
from gpmark.run._source import name_and_source

Settings: TypeAlias = dict[str, Any]
"""A flat table for JSON, such as {"algorithm.max_size": 300}. A hook's value is a dict."""

# A longer collection of data becomes one digest.
LONGEST_LISTED = 12
UNKNOWN = "(not recorded)"


class Identity(NamedTuple):
    settings: Settings
    defaults: frozenset[str]
    """The settings that are at their default, which an earlier release may not have known of."""

    @classmethod
    def of(cls, **parts: object) -> Self:
        found = [entry for name, part in parts.items() for entry in _flattened(name, part)]
        defaults = frozenset(path for path, _, is_default in found if is_default)
        return cls({path: value for path, value, _ in found}, defaults)

    @property
    def has_hooks(self) -> bool:
        return any(isinstance(value, dict) for value in self.settings.values())

    def difference(self, stored: Settings) -> str | None:
        """The first way in which this is not what was stored, in words."""
        unknown = tuple(f"{path}." for path, value in stored.items() if value == UNKNOWN)
        for path in stored | self.settings:
            if f"{path}.".startswith(unknown) or (path not in stored and path in self.defaults):
                continue
            old, new = stored.get(path, "absent"), self.settings.get(path, "absent")
            if isinstance(old, dict) and isinstance(new, dict):
                if old.get("source") and new["source"] not in (None, old["source"]):
                    return f"the code of {path} has changed"
            elif old != new:
                return f"{path} was {shown(old)!r} and is now {shown(new)!r}"
        return None


def shown(value: object) -> object:
    return value.get("function") if isinstance(value, dict) else value


def _flattened(path: str, value: Any) -> Iterator[tuple[str, object, bool]]:
    """Each setting's path and value, and whether that is its default."""
    if callable(value) and not type(value).__module__.startswith("gpmark."):
        name, source = name_and_source(value)
        yield path, {"function": name, "source": source and _digest(source.encode())}, False
    elif is_dataclass(value):
        yield path, type(value).__name__, False
        for field in filter(lambda field: field.compare, fields(value)):
            inner = f"{path}.{field.name}"
            found = list(_flattened(inner, getattr(value, field.name)))
            default = field.default_factory() if callable(field.default_factory) else field.default
            is_default = default is not MISSING and found == list(_flattened(inner, default))
            yield from ((at, item, was or is_default) for at, item, was in found)
    elif isinstance(value, Mapping | list | tuple):
        yield from _collection(path, value)
    elif isinstance(value, np.ndarray):
        content = np.ascontiguousarray(value).reshape(-1).view(np.uint8)
        yield path, f"{value.dtype}{list(value.shape)} {_digest(content.data)}", False
    elif _is_plain(value := value.item() if isinstance(value, np.generic) else value):
        yield path, value, False
    elif isinstance(value, Tree):
        yield path, _text(value), False
    else:
        yield path, str(value) if isinstance(value, float) else type(value).__name__, False


def _text(tree: Tree) -> str:
    """A user's function gains quotes when its name becomes built in, but is still the same."""
    names = "|".join(name for name in BUILT_IN if not is_reserved(name))
    return re.sub(rf'\("({names})" ', r"(\1 ", str(tree))


def _collection(path: str, value: Any) -> Iterator[tuple[str, object, bool]]:
    keys = list(value) if isinstance(value, Mapping) else None
    items = list(value if keys is None else value.values())
    is_long = len(items) > LONGEST_LISTED
    if keys is None and all(map(_is_plain, items)):
        yield path, _digest_of(items) if is_long else items, False
    elif is_long and isinstance(items[0], np.ndarray | Tree):
        parts = ([entry[:2] for entry in _flattened("", part)] for part in (keys, *items))
        yield path, _digest_of(list(map(_digest_of, parts))), False
    else:
        yield path, keys or f"{len(items)} items", False
        for key, item in zip(keys or range(len(items)), items, strict=True):
            yield from _flattened(f"{path}.{key}", item)


def _is_plain(value: object) -> bool:
    """Whether JSON gives it back as it was."""
    is_number = isinstance(value, float) and math.isfinite(value)
    return is_number or isinstance(value, int | str | None)


def _digest(content: bytes | memoryview) -> str:
    return "#" + hashlib.sha256(content).hexdigest()[:16]


def _digest_of(value: object) -> str:
    return _digest(json.dumps(value).encode())


def from_version_1(stored: Settings) -> Settings:
    """Version 1 followed each hook with the values that it read. These are dropped."""
    from gpmark import diversity

    built_in = [None, *PARENTS, *OBJECTIVES, *diversity.__all__]
    hook = (
        r"problem\.(score|errors|behavior|(test\.)?functions\.\d+\.compute)"
        r"|algorithm\.(parents|objectives\.\d+)|monitors\.\d+\.measure"
    )
    list_of_hooks = r"problem\.(test\.)?functions|algorithm\.objectives|monitors"
    kept: Settings = {}
    # The first prefix is of the members of a user's own subclass.
    dropped = [f"algorithm.{stored.get('algorithm')}."]
    for path, value in stored.items():
        if path.startswith(tuple(dropped)):
            continue
        kept[path] = value
        if re.fullmatch(list_of_hooks, path) and str(value).startswith("#"):
            kept[path] = UNKNOWN
        elif re.fullmatch(hook, path) and value not in built_in:
            kept[path] = {"function": UNKNOWN, "source": None}
        dropped += [f"{path}."] if kept[path] is not value else []
    return kept
