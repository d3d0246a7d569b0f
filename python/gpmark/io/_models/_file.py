"""The model file: JSON with trees as text, so that loading it runs no code.

Users keep these files. A new field of `ModelFile` needs a default, which older files then get, and
a new `VERSION`. For any other change of layout, convert older files at the end of `_content`.
"""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Annotated, Any, Literal, Self, TypedDict

import numpy as np
from msgspec import Meta, Struct, convert, to_builtins
from msgspec.structs import asdict
from numpy.typing import NDArray

from gpmark._checks import one_of, valid_seed, whole
from gpmark._core import Tree, __version__, checked_uncertainty
from gpmark._functions import formula_functions
from gpmark.io._files import PathLike, user_path, write_atomically
from gpmark.io._models._encoding import Column, sources
from gpmark.io._models._equations import Equations
from gpmark.io._models._front import Front, Member, Units
from gpmark.io._models._levels import LevelTable
from gpmark.io._models._predictor import Predictor
from gpmark.io._models._system import MAX_LAG, Dynamics

FORMAT, VERSION = "gpmark-model", 2
REGRESSOR, CLASSIFIER, SYSTEM = "SymbolicRegressor", "SymbolicClassifier", "SystemIdentifier"
ODE = "ODEIdentifier"
# Far above any `max_size`. The time to guard a formula grows with the square of its size.
MAX_GUARDED_SIZE = 2000
# A front for a hundred classes takes about 2 MB.
MAX_BYTES = 16_000_000


class Notation(TypedDict, total=False):
    decimal: Literal[".", ","]
    separator: str
    dates: Literal["dmy", "mdy", "ymd"]


class StoredMember(Struct, omit_defaults=True):
    loss: Annotated[float, Meta(ge=0)]
    trees: list[str]
    is_law: bool = False
    is_average: bool = False
    uncertainty: Any = None
    tables: tuple[LevelTable, ...] = ()
    limits: dict[str, tuple[float, float]] | None = None
    units: dict[str, str] | None = None
    dynamics: Dynamics | None = None
    output_limits: tuple[float, float] | None = None


class StoredFront(Struct, omit_defaults=True):
    """The entries with defaults, here and in a member, are new in version 2."""

    front: list[StoredMember]
    chosen: int
    domain: dict[str, tuple[float, float]] | None = None
    noise: str | None = None
    outliers: tuple[Annotated[int, Meta(ge=0, lt=2**62)], ...] | None = None
    encoding: dict[str, Column] | None = None
    left_out: dict[str, str] = {}
    unlabelled: Annotated[int, Meta(ge=0)] = 0
    functions: dict[str, str] = {}
    units: Units | None = None
    outputs: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class ModelFile:
    """Reading checks each entry against its annotation here."""

    estimator: str
    options: dict[str, Any]
    """As JSON values."""
    columns: tuple[str, ...]
    has_column_names: bool
    target: str
    seed: int
    evaluations: Annotated[int, Meta(ge=0)]
    front: Front
    classes: NDArray[Any] | None = None
    lags: Sequence[tuple[str, int]] | None = None
    notation: dict[str, str] | None = None
    """Of the file that `gpmark fit` read. New in version 2."""

    def predictor(self, size: int | None = None) -> Predictor:
        """Of the chosen formula, or of the best that has at most `size` nodes."""
        front = self.front if size is None else self.front.choose(size)
        return Predictor.of(front, self.target, self.classes)

    def _stored(self) -> dict[str, Any]:
        content = {name: value for name, value in vars(self).items() if value is not None}
        if isinstance(self.front, Equations):
            return content | self.front.stored()
        members = [
            StoredMember(float(one.loss), list(map(str, one.trees)), *one[2:])
            for one in self.front.members
        ]
        facts = {name: value for name, value in vars(self.front).items() if name != "members"}
        facts["functions"] = _formulas(self.front)
        content |= to_builtins(StoredFront(members, **facts))
        content |= {} if self.classes is None else _stored_classes(self.classes)
        return content

    @staticmethod
    def write_all(path: PathLike, models: Sequence["ModelFile"]) -> None:
        """The models of several targets are listed under "targets"."""
        parts = [model._stored() for model in models]
        content = {"format": FORMAT, "version": VERSION, "written_by": __version__}
        content |= parts[0] if len(parts) == 1 else {"targets": parts}
        data = json.dumps(content, indent=1, ensure_ascii=False).encode()
        if len(data) > MAX_BYTES:
            raise ValueError(f"a model file holds at most {MAX_BYTES:,} bytes; use pickle")
        write_atomically(path, data)

    @classmethod
    def read_all(cls, path: PathLike) -> list[Self]:
        """One for each target."""
        with open(user_path(path), "rb") as file, naming_damage(path):
            content = _content(file.read(MAX_BYTES + 1))
            if "targets" not in content:
                return [cls._of(content)]
            models = [cls._of(part) for part in convert(content["targets"], list[dict[str, Any]])]
            kinds = {(model.estimator, model.columns) for model in models}
            names = {model.target for model in models}
            if len(names) < max(2, len(models)) or kinds != {(REGRESSOR, models[0].columns)}:
                raise ValueError("its targets are not distinct regressions on the same columns")
            return models

    @classmethod
    def _of(cls, content: dict[str, Any]) -> Self:
        kind = one_of("its estimator", content["estimator"], (REGRESSOR, CLASSIFIER, SYSTEM, ODE))
        if kind == ODE:
            front = Equations.of(content)
            columns = (*front.layout.states, *front.layout.inputs)
            own = {"front": Front((), 0), "columns": columns, "classes": None, "lags": None}
            convert(content.get("notation"), Notation | None)
            valid_seed(content["seed"])
            return replace(convert(content | own, cls), front=front)
        parts = {
            "front": _front(content, len(content["classes"]) if kind == CLASSIFIER else 0),
            "classes": _classes(content) if kind == CLASSIFIER else None,
            "lags": list(content["lags"]) if kind == SYSTEM else None,
        }
        saved = convert(content | parts, cls)
        saved._check()
        return saved

    def _check(self) -> None:
        valid_seed(self.seed)
        convert(self.notation, Notation | None)
        outputs = self.front.outputs or (self.target,)
        for name, lag in self.lags or ():
            whole("a lag", lag, int(name in outputs), MAX_LAG)
        if self.lags is None and (
            self.front.outputs or any(m.dynamics for m in self.front.members)
        ):
            raise ValueError("it has the entries of a system, but no lags")
        if len(set(self.columns)) < len(self.columns):
            raise ValueError("two of its columns have one name")
        variables = self._checked_variables()
        if (domain := self.front.domain) is not None:
            are_ranges = all(-np.inf < low <= high < np.inf for low, high in domain.values())
            if self.lags is not None or set(domain) != variables or not are_ranges:
                raise ValueError("its domain is not a finite range for each column of a table")
            whole("a formula's size", self.front.members[-1].size, 1, MAX_GUARDED_SIZE)
        if self.front.functions and domain is None:
            raise ValueError("it has functions of its own, but no domain")
        if not {name for name, _ in self.lags or ()} <= {*self.columns, *outputs}:
            raise ValueError("its lags name a signal that it does not have")
        for member in self.front.members:
            names = variables | {table.name for table in member.tables}
            allowed = {(name, 0) for name in names} if self.lags is None else set(self.lags)
            if state := member.state:
                allowed |= {(state.name, lag + 1) for lag in range(len(state.covariances))}
            signals = [*self.columns, *outputs, *([state.name] if state else [])]
            if self.lags is not None and len(set(signals)) < len(signals):
                raise ValueError("two of its signals have one name")
            nodes = (node for tree in member.trees for node in self.front.expanded(tree).nodes)
            used = {(node.name, node.lag) for node in nodes if node.kind == "variable"}
            if unknown := used - allowed:
                raise ValueError(
                    f"a formula uses {min(unknown)[0]!r}, which is not among its columns and lags"
                )

    def _checked_variables(self) -> set[str]:
        """The numeric variables that its encoding makes of its columns."""
        encoding = self.front.encoding
        for column in (encoding or {}).values():
            column.check()
        for table in (table for member in self.front.members for table in member.tables):
            table.check(encoding or {})
        if encoding is None:
            return set(self.columns)
        if not encoding or self.front.domain is None or not encoding.keys() <= set(self.columns):
            raise ValueError("its encoding does not suit its columns")
        return {name for name, column in sources(encoding).items() if not encoding[column].levels}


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


def _formulas(front: Front) -> dict[str, str | None]:
    for function in front.functions:
        if not function.formula:
            raise ValueError(
                f"a model file cannot hold the Python function {function.name!r}; use pickle, or "
                "define it by a formula and refit"
            )
    return {function.name: function.formula for function in front.functions}


def _member(stored: StoredMember, opaque: bool) -> Member:
    trees, uncertainty = tuple(Tree.parse(text, opaque=opaque) for text in stored.trees), None
    if trees and stored.uncertainty is not None:
        uncertainty = json.loads(checked_uncertainty(trees[0], json.dumps(stored.uncertainty)))
    ranges = [*(stored.limits or {}).values(), stored.output_limits or (0, 0)]
    if not all(-np.inf < low <= high < np.inf for low, high in ranges):
        raise ValueError("a formula's limits are not finite ranges")
    facts = stored.tables, stored.limits, stored.units, stored.dynamics, stored.output_limits
    return Member(trees, stored.loss, stored.is_law, stored.is_average, uncertainty, *facts)


def _front(content: dict[str, Any], classes: int) -> Front:
    stored = convert(content, StoredFront)
    members = tuple(_member(member, bool(stored.functions)) for member in stored.front)
    count = classes if classes > 2 else len(stored.outputs) or 1
    if {len(one.trees) - bool(one.state) for one in members} != {count}:
        raise ValueError(f"its front must have models of {count} formula(s) each")
    if any(a.size >= b.size for a, b in pairwise(members)):
        raise ValueError("its front is not in order of size")
    chosen = whole("the chosen formula", stored.chosen, 0, len(members) - 1)
    facts: dict[str, Any] = asdict(stored) | {"chosen": chosen}
    facts["functions"] = formula_functions(stored.functions)
    return Front(members, **{name: value for name, value in facts.items() if name != "front"})


def _stored_classes(classes: NDArray[Any]) -> dict[str, Any]:
    kind = classes.dtype
    labels = classes.astype({"M": str, "S": str, "m": int}.get(kind.kind, kind)).tolist()
    if not isinstance(labels[0], str | int | float):
        raise TypeError(
            f"a model file cannot hold labels of type {type(labels[0]).__name__}; use pickle"
        )
    return {"classes": labels, "class_type": "|O" if kind.kind == "T" else kind.str}


def _classes(content: dict[str, Any]) -> NDArray[Any]:
    kind = np.dtype(convert(content["class_type"], str))
    if kind.kind not in "biufmMOSU":
        raise ValueError(f"its classes cannot be of type {kind}")
    # Text takes its width from the labels, as the file could ask for gigabytes.
    classes = np.array(content["classes"], kind.kind if kind.kind in "SU" else kind)
    if classes.ndim != 1 or len(set(classes)) != max(2, len(classes)):
        raise ValueError("its classes are not two or more distinct labels")
    return classes
