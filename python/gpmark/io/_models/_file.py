"""The model file: JSON with trees as text, so that loading it runs no code.

Users keep these files. A change of layout needs a new version, and the old ones must still open.
"""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from gpmark._checks import number, one_of, whole
from gpmark._core import Tree, __version__
from gpmark.io._files import PathLike, user_path, write_atomically
from gpmark.io._models._front import Front, Member

FORMAT, VERSION = "gpmark-model", 2
REGRESSOR, CLASSIFIER, SYSTEM = "SymbolicRegressor", "SymbolicClassifier", "SystemIdentifier"
MAX_LAG = 10_000
# A front for a hundred classes takes about 2 MB.
MAX_BYTES = 16_000_000


@dataclass(frozen=True, kw_only=True)
class ModelFile:
    estimator: str
    options: dict[str, Any]
    """As JSON values."""
    columns: tuple[str, ...]
    has_column_names: bool
    target: str
    seed: int
    evaluations: int
    front: Front
    classes: NDArray[Any] | None = None
    lags: Sequence[tuple[str, int]] | None = None
    notation: dict[str, str] | None = None
    """The decimal mark and separator of the file that `gpmark fit` read. New in version 2."""

    def write(self, path: PathLike) -> None:
        content = {"format": FORMAT, "version": VERSION, "written_by": __version__}
        members = self.front.members
        entries: dict[str, Any] = {
            "front": [{"loss": one.loss, "trees": list(map(str, one.trees))} for one in members],
            "chosen": self.front.chosen,
            **({} if self.classes is None else _stored_classes(self.classes)),
        }
        held = {name: value for name, value in vars(self).items() if value is not None}
        data = json.dumps(content | held | entries, indent=1, ensure_ascii=False).encode()
        if len(data) > MAX_BYTES:
            raise ValueError(f"a model file holds at most {MAX_BYTES:,} bytes; use pickle")
        write_atomically(path, data)

    @classmethod
    def read(cls, path: PathLike) -> Self:
        with open(user_path(path), "rb") as file, naming_damage(path):
            content = _content(file.read(MAX_BYTES + 1))
            kind = one_of("its estimator", content["estimator"], (REGRESSOR, CLASSIFIER, SYSTEM))
            target = _typed(content["target"], str)
            saved = cls(
                estimator=kind,
                options=_typed(content["options"], dict),
                columns=tuple(_typed(name, str) for name in _typed(content["columns"], list)),
                has_column_names=_typed(content["has_column_names"], bool),
                target=target,
                seed=whole("the seed", content["seed"], 0, 2**64 - 1),
                evaluations=whole("the evaluations", content["evaluations"], 0),
                front=_front(content, len(content["classes"]) if kind == CLASSIFIER else 0),
                classes=_classes(content) if kind == CLASSIFIER else None,
                lags=_lags(content, target) if kind == SYSTEM else None,
                notation=_notation(content["notation"]) if "notation" in content else None,
            )
            saved._check_names()
            return saved

    def _check_names(self) -> None:
        if len(set(self.columns)) < len(self.columns):
            raise ValueError("two of its columns have one name")
        allowed = {(name, 0) for name in self.columns} if self.lags is None else set(self.lags)
        if not {name for name, _ in allowed} <= {*self.columns, self.target}:
            raise ValueError("its lags name a signal that it does not have")
        nodes = (node for one in self.front.members for tree in one.trees for node in tree.nodes)
        used = {(node.name, node.lag) for node in nodes if node.kind == "variable"}
        if unknown := used - allowed:
            raise ValueError(
                f"a formula uses {min(unknown)[0]!r}, which is not among its columns and lags"
            )


@contextmanager
def naming_damage(path: PathLike) -> Iterator[None]:
    """Turns whatever a file's wrong content raises into one ValueError."""
    try:
        yield
    except KeyError as error:
        raise ValueError(f"{path} is not a usable gpmark model: it lacks {error}") from None
    except (ValueError, TypeError, AttributeError, OverflowError, RecursionError) as error:
        raise ValueError(f"{path} is not a usable gpmark model: {error!s:.300}") from None


def _content(data: bytes) -> dict[str, Any]:
    if len(data) > MAX_BYTES:
        raise ValueError(f"it has over {MAX_BYTES:,} bytes")
    try:
        content = json.loads(data)
    except json.JSONDecodeError as error:
        raise ValueError(f"it is not JSON, or is cut short ({error})") from None
    except RecursionError:
        raise ValueError("its brackets are nested too deeply") from None
    if not isinstance(content, dict) or content.get("format") != FORMAT:
        raise ValueError("it is some other kind of JSON")
    if whole("its version", content["version"], 1) > VERSION:
        raise ValueError(f"its format is version {content['version']}; upgrade gpmark to open it")
    return content


def _typed(value: Any, kind: type) -> Any:
    if not isinstance(value, kind):
        raise ValueError(f"expected a {kind.__name__}, not {value!r}")
    return value


def _front(content: dict[str, Any], classes: int) -> Front:
    members = tuple(
        Member(tuple(map(Tree.parse, _typed(one["trees"], list))), number("a loss", one["loss"]))
        for one in content["front"]
    )
    count = classes if classes > 2 else 1
    if {len(member.trees) for member in members} != {count}:
        raise ValueError(f"its front must have models of {count} formula(s) each")
    if any(a.size >= b.size for a, b in pairwise(members)):
        raise ValueError("its front is not in order of size")
    return Front(members, whole("the chosen formula", content["chosen"], 0, len(members) - 1))


def _lags(content: dict[str, Any], target: str) -> list[tuple[str, int]]:
    pairs = content["lags"]
    return [(name, whole("a lag", lag, int(name == target), MAX_LAG)) for name, lag in pairs]


def _notation(entry: dict[str, Any]) -> dict[str, str]:
    decimal = one_of("its decimal mark", entry["decimal"], (".", ","))
    return {"decimal": decimal, "separator": _typed(entry["separator"], str)}


def _stored_classes(classes: NDArray[Any]) -> dict[str, Any]:
    kind = classes.dtype
    labels = classes.astype({"M": str, "S": str, "m": int}.get(kind.kind, kind)).tolist()
    if not isinstance(labels[0], str | int | float):
        raise TypeError(
            f"a model file cannot hold labels of type {type(labels[0]).__name__}; use pickle"
        )
    return {"classes": labels, "class_type": "|O" if kind.kind == "T" else kind.str}


def _classes(content: dict[str, Any]) -> NDArray[Any]:
    kind = np.dtype(_typed(content["class_type"], str))
    if kind.kind not in "biufmMOSU":
        raise ValueError(f"its classes cannot be of type {kind}")
    # Text takes its width from the labels, as the file could ask for gigabytes.
    classes = np.array(content["classes"], kind.kind if kind.kind in "SU" else kind)
    if classes.ndim != 1 or len(set(classes)) != max(2, len(classes)):
        raise ValueError("its classes are not two or more distinct labels")
    return classes
