"""A form that the user has written: its options, and its names beside the table's."""

import math
import re
from collections.abc import Iterable, Mapping
from difflib import SequenceMatcher
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gpmark import _core
from gpmark._checks import number
from gpmark._core import Tree
from gpmark._functions import Functions, OwnFunction, function_set
from gpmark._messages import joined
from gpmark.estimators._rows import Rows
from gpmark.io._kinds import kind_of
from gpmark.io._models import Front
from gpmark.io._models._encoding import gaps, read

OPTIONS = "start", "limits", "fixed"
COMMON_FUNCTIONS = "sin cos tan tanh exp log sqrt abs square cube asin acos atan"
OTHER_FUNCTIONS = "erfc expit logit sigmoid relu sinc sec csc cot sech coth lg"
LEAST_LIKENESS = 0.75


def parsed(form: Any) -> Tree:
    if not isinstance(form, str | Tree):
        raise TypeError(f'form must be text such as "Vm*conc/(K + conc)", not {form!r}')
    try:
        return _core.read_form(form if isinstance(form, str) else form.to_infix())
    except ValueError as error:
        hint = "; write only the right side of the equation" * ("=" in str(form))
        raise ValueError(f"the form cannot be read: {error}{hint}") from None


def refuse_options(model: Any) -> None:
    """Of a model that has no form."""
    if given := [option for option in OPTIONS if getattr(model, option) is not None]:
        raise ValueError(f"{given[0]} is for the constants of a form, and there is none")


def unknown_functions(tree: Tree) -> list[str]:
    return list(dict.fromkeys(str(node.name) for node in tree.nodes if node.kind == "opaque"))


def _written_out(tree: Tree, functions: Functions) -> Tree:
    """With the formula of each of the user's functions in the place of its calls."""
    own = {one.name: one for one in function_set(functions) if isinstance(one, OwnFunction)}
    calls = [(str(node.name), node.arity) for node in tree.nodes if node.kind == "opaque"]
    for name in (name for name, _ in calls if name in own and not own[name].formula):
        raise ValueError(f"a form cannot call the Python function {name!r}; define it by a formula")
    # An unknown function gets stand-in code and no formula, so its calls stay as they are.
    used = [own.get(name) or OwnFunction(name, arity, abs) for name, arity in calls]
    if not any(one.formula for one in used):
        return tree
    expanded = _core.expanded(tree, used)
    if expanded.size > _core.MAX_FORM_SIZE:
        raise ValueError(
            f"with your functions written out the form has {expanded.size:,} nodes, and it may "
            f"have at most {_core.MAX_FORM_SIZE}"
        )
    return expanded


class Form:
    """Checked against the names of a table's `columns`."""

    def __init__(self, tree: Tree, model: Any, columns: Iterable[str]) -> None:
        self.tree, self.is_law, self._all = tree, True, list(columns)
        self.found: list[str] = []
        self.numbers = [name for name in tree.variables if name in self._all]
        self.constants = [name for name in tree.variables if name not in self._all]
        parts = (name.removesuffix("]").partition("[") for name in self.constants)
        self.groups = list(dict.fromkeys(column for _, bracket, column in parts if bracket))
        self.given = {option: self._by_name(option, getattr(model, option)) for option in OPTIONS}

    @classmethod
    def of(cls, model: Any, columns: Iterable[str], *, fitting: bool) -> Self | None:
        """The model's option, or in a refit the form that it was fitted with."""
        if not fitting:
            return cls._stored(model, model._front) if model._front.has_form else None
        if model.form is None:
            refuse_options(model)
            return None
        form = cls(_written_out(parsed(model.form), model.functions), model, columns)
        form.check_names(model.target_name_)
        return form

    @classmethod
    def _stored(cls, model: Any, front: Front) -> Self:
        encoding = front.encoding or {}
        form = cls(model.form_, model, encoding)
        # A function that was found may ignore a column, which the model still has.
        form.numbers = [name for name, column in encoding.items() if not column.levels]
        form.groups = [name for name, column in encoding.items() if column.levels]
        written = parsed(model.form).variables if model.form is not None else ()
        form.found = [name for name in form.constants if name not in written]
        form.is_law = front.choice.is_law
        form.given["start"] = {
            name: float(np.clip(value, *_ends(form.given["limits"].get(name, (None, None)))))
            for name, value in model.constants_["value"].items()
        }
        return form

    def _by_name(self, option: str, given: Any) -> dict[str, Any]:
        """`Vm` stands for `Vm[state]`."""
        if not isinstance(given, Mapping | pd.Series | None):
            raise TypeError(f"{option} must map the names of constants to values, not {given!r}")
        names = {key: name for name in self.constants for key in (name.partition("[")[0], name)}
        checked = {}
        for key, value in dict({} if given is None else given).items():
            if key not in names:
                known = ", ".join(self.constants) or "none"
                raise ValueError(f"{option} names {key!r}, but the form's constants are {known}")
            label = f"{option}[{key!r}]"
            checked[names[key]] = (_limits if option == "limits" else _finite)(label, value)
        return checked

    def check_names(self, target: str) -> None:
        stems = [name.partition("[")[0] for name in self.constants]
        declared = {name for given in self.given.values() for name in given}
        for name in self.constants:
            if name == f"missing({name[8:-1]})":
                raise ValueError(f"a form cannot use {name}, as it leaves out the rows with gaps")
            if stems.count(stem := name.partition("[")[0]) > 1:
                raise ValueError(
                    f"the form uses {stem} in two ways; give each constant its own name"
                )
            if name in declared or name != stem:
                continue
            if name == target:
                raise ValueError(f"the form uses {name}, which is the target that it explains")
            for column in self._all:
                if _is_misspelling(name, column, is_used=column in self.numbers):
                    raise ValueError(
                        f"{name} in the form is no column; did you mean {_written(column)}? If it "
                        "is a constant, rename it or give it a starting value"
                    )
        for column in self.groups:
            if column not in self._all:
                raise ValueError(f"the form has levels of {column!r}, {self._no_column()}")
            if column in self.numbers:
                raise ValueError(f"the form uses {column!r} both as a number and for its levels")
        for name in unknown_functions(self.tree):
            _check_function(name, name in stems or name in self._all)
        if not self.numbers and not self.groups:
            raise ValueError(f"every name in the form is a constant, {self._no_column()}")

    def _no_column(self) -> str:
        return f"and the table's columns are {joined(map(_written, self._all))}"

    def columns(self, table: Mapping[str, Any]) -> dict[str, Any]:
        """Those that it reads. Numbers in brackets are levels."""
        used = {name: table[name] for name in table if name in (*self.numbers, *self.groups)}
        for name in self.groups:
            if kind_of(used[name], f"column {name!r}") not in ("text", "code"):
                cells = pd.Series(np.asarray(used[name], object)).infer_objects()
                is_number = cells.dtype.kind in "iuf"
                used[name] = (cells if is_number else cells.map(str, "ignore")).astype("category")
        return used

    def request(self, rows: Rows) -> dict[str, Any]:
        """The core's `Form`."""
        encoding = rows.encoding or {}
        for name in (*self.numbers, *self.groups):
            if name not in encoding:
                raise ValueError(f"the form uses a column that the fit {rows.left_out[name]}")
        levels = {name: encoding[name].levels for name in self.groups}
        facts = {"levels": levels, "is_law": self.is_law, "found": self.found}
        return {"tree": str(self.tree)} | self.given | facts


def without_gaps(
    table: Mapping[str, Any], weights: NDArray[np.float64]
) -> tuple[NDArray[np.float64], dict[str, str]]:
    """Weights that leave out the rows with gaps, whose fill would bias a form, and the notes."""
    notes = {}
    for name, values in table.items():
        is_gap = gaps(read(name, values, kind_of(values, f"column {name!r}"), weights > 0))
        if is_gap.all():
            raise ValueError(f"every row that is left lacks {name!r}, which the form uses")
        if is_gap.any():
            notes[name] = f"left out {is_gap.sum():,} row(s) with no {name!r}"
            weights = weights.copy()
            weights[np.flatnonzero(weights > 0)[is_gap]] = 0
    return weights, notes


def _finite(label: str, value: Any) -> float:
    if not math.isfinite(checked := number(label, value, -math.inf)):
        raise ValueError(f"{label} must be finite, not {value}")
    return checked


def _limits(label: str, value: Any) -> list[float | None]:
    ends = list(value) if isinstance(value, Iterable) and not isinstance(value, str) else []
    if len(ends) != 2:
        raise TypeError(f"{label} must be a pair such as (0, None), not {value!r}")
    pairs = zip(ends, (-math.inf, math.inf), strict=True)
    return [None if end in (None, open) else _finite(label, end) for end, open in pairs]


def _ends(limits: Any) -> tuple[float, float]:
    low, high = limits
    return -math.inf if low is None else low, math.inf if high is None else high


def _written(column: str) -> str:
    return column if column.isidentifier() else f'"{column}"'


def _are_alike(a: str, b: str) -> bool:
    return a[:1] == b[:1] and SequenceMatcher(None, a, b).ratio() >= LEAST_LIKENESS


def _is_misspelling(name: str, column: str, *, is_used: bool) -> bool:
    """Beside a column that is used, such names as T and t, or conc0 and conc, are meant."""
    own, other = name.casefold(), column.casefold()
    if is_used:
        is_marked = re.fullmatch(rf"{re.escape(other)}([0-9]+|_.*)", own)
        return len(own) >= 3 and len(other) >= 3 and not is_marked and _are_alike(own, other)
    is_first_word = own == re.split(r"\W", other.strip())[0]
    is_near = len(own) >= 3 and (other.startswith(own) or _are_alike(own, other))
    return is_first_word or is_near


def _check_function(name: str, is_taken: bool) -> None:
    if is_taken:
        raise ValueError(f"the form calls {name}, which is no function; a product needs its *")
    word = name.casefold()
    is_known = isinstance(getattr(np, word, None), np.ufunc) or hasattr(math, word)
    near = [own for own in COMMON_FUNCTIONS.split() if _are_alike(word.replace("arc", "a"), own)]
    if len(word) > 1 and (is_known or near or word in OTHER_FUNCTIONS.split()):
        hint = f"; did you mean {near[0]}?" if near else "."
        raise ValueError(
            f"the form's {name} is not a built-in function{hint} To have a function searched "
            "for, give it a name such as f"
        )
