"""What a model's formulas predict, here and in other languages."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from msgspec import to_builtins
from msgspec.structs import asdict
from numpy.typing import NDArray

from gpmark import _core
from gpmark._core import Tree
from gpmark._functions import OwnFunction
from gpmark._trees import Node, evaluate
from gpmark.io._data import Columns, Floats, Table, as_numbers, named_columns
from gpmark.io._models._encoding import Encoding, read, sources
from gpmark.io._models._front import Front, Member
from gpmark.io._models._levels import LevelTable
from gpmark.io._models._system import StatePrior, System
from gpmark.io._models._system_export import exported

# A sample of so many levels estimates the scatter among all of them to about 5%.
SAMPLED_LEVELS = 200


class Predictor(NamedTuple):
    trees: tuple[Tree, ...]
    target: str
    classes: Any = None
    """A classifier's labels, as an array."""
    encoding: Encoding | None = None
    tables: tuple[LevelTable, ...] = ()
    """Those that the trees read."""
    functions: tuple[OwnFunction, ...] = ()
    """Those that the formulas call. The trees have any with a formula written out."""
    several: tuple[str, ...] = ()
    """A system's outputs, if it has more than one."""
    state: StatePrior | None = None

    @classmethod
    def of(cls, front: Front, target: str, classes: Any, member: Member | None = None) -> Self:
        """By default of the chosen member."""
        member = member or front.choice
        used = {name for tree in member.trees for name in tree.variables}
        tables = tuple(table for table in member.tables if table.name in used)
        return cls(
            front.guarded(member),
            target,
            classes,
            front.encoding,
            tables,
            tuple(front.called(member)),
            front.outputs,
            member.state,
        )

    @property
    def used_columns(self) -> set[str]:
        tables = {table.name: table.column for table in self.tables}
        columns = sources(self.encoding or {})
        names = (tables.get(name, name) for tree in self.trees for name in tree.variables)
        return {columns.get(name, name) for name in names}

    def variables(self, X: Table) -> Columns:
        """What the trees read. `X` needs only the used columns, but any numbers are checked."""
        columns = named_columns(X)[0]
        if self.encoding is None:
            return {name: as_numbers(columns[name], f"column {name!r}") for name in columns}
        return self._looked_up(self._encoded(columns))

    def _encoded(self, columns: Mapping[str, Any]) -> Columns:
        found: Columns = {}
        used = self.used_columns
        for name, column in (self.encoding or {}).items():
            if name in used or (name in columns and not column.levels):
                found |= column.variables(name, read(name, columns[name], column.kind))
        return found

    def _looked_up(self, found: Columns) -> Columns:
        """With the values of the tables in the place of the categories' codes."""
        constants = {table.name: table.looked_up(found) for table in self.tables}
        categories = {name for name, column in (self.encoding or {}).items() if column.levels}
        return {name: found[name] for name in found if name not in categories} | constants

    def outputs(self, X: Table, threads: int = 1) -> Floats:
        """A row for each tree."""
        # If a constant reads no column, the table still tells the number of rows.
        return self._evaluated(self.variables(X) or X, threads)

    def _evaluated(self, variables: Table, threads: int = 1) -> Floats:
        functions = [function.held() for function in self.functions if not function.formula]
        return evaluate(self.trees, variables, functions=functions, threads=threads)

    def scatters(self, X: Table, predicted: Floats) -> Iterator[tuple[Floats, int]]:
        """For each category of which `X` has a new level: the root mean square by which the known
        levels would change each such row's prediction, and how many they are."""
        counts = {one.column: len(one.values) for one in self.tables if one.first is None}
        found = self._encoded(named_columns(X)[0]) if counts else {}
        for name, count in counts.items():
            if not (is_new := found[name] == count).any():
                continue
            rows, scatter = {key: found[key][is_new] for key in found}, np.zeros(is_new.sum())
            codes = np.linspace(0, count - 1, min(count, SAMPLED_LEVELS)).round()
            for code in codes:
                outputs = self._evaluated(
                    self._looked_up(rows | {name: np.full(len(scatter), code)})
                )
                scatter = np.hypot(scatter, outputs[0] - predicted[is_new])
            whole = np.zeros(len(predicted))
            whole[is_new] = scatter / np.sqrt(len(codes))
            yield whole, count

    def export(
        self,
        language: str,
        columns: Sequence[str],
        name: str | None = None,
        cells: Mapping[str, str] | Iterable[str] | None = None,
        first_row: int | None = None,
    ) -> str:
        for function in self.functions:
            if not function.formula:
                raise ValueError(
                    f"the model calls the Python function {function.name!r}, which cannot be "
                    "exported; define it by a formula, and refit"
                )
        if self.classes is None and len(self.trees) > 1:
            return exported(self.system, language, columns, name, cells, first_row)
        labels = np.asarray(() if self.classes is None else self.classes)
        if labels.dtype.kind in "mMS":
            labels = labels.astype(str)  # Dates would become whole numbers.
        model = self.trees, labels.tolist(), self._encoding_json()
        return _core.export(language, model, columns, name, cells, first_row)

    def legend(
        self, language: str = "infix", digits: int | None = None, most_levels: int | None = None
    ) -> list[str]:
        """The lines that follow a formula, and say what its variables and functions are."""
        lines = _core.legend(language, self.trees, self._encoding_json(), digits, most_levels)
        return lines + [_definition(one, one.formula) for one in self.functions if one.formula]

    def _encoding_json(self) -> str:
        derived = "meaning", "origin_seconds", "unit_seconds"
        columns = {
            name: asdict(column) | {key: getattr(column, key) for key in derived}
            for name, column in (self.encoding or {}).items()
        }
        return json.dumps({"columns": columns, "tables": to_builtins(self.tables)})

    def labels(self, outputs: Floats) -> NDArray[Any]:
        labels: NDArray[Any] = self.classes[_class_scores(outputs).argmax(axis=0)]
        return labels

    @property
    def sides(self) -> list[str]:
        """What each tree computes."""
        if self.classes is None:
            return self.system.signals
        if len(self.trees) == 1:
            return [f"log odds({self.classes[-1]})"]
        return [f"score({label})" for label in self.classes]

    @property
    def system(self) -> System:
        return System(self.trees, self.several or (self.target,), self.state)


def _definition(function: OwnFunction, formula: str) -> str:
    arguments = [Node("variable", name, 1, 0, 0) for name in "abc"[: function.arity]]
    call = Tree.from_nodes([Node("opaque", function.name, 1, 0, function.arity), *arguments])
    return f"where {call.to_infix()} = {Tree.from_infix(formula).to_infix()}"


def _class_scores(outputs: Floats) -> Floats:
    """A row for each class. A NaN would count as the highest, and spoil every probability."""
    scores = np.nan_to_num(outputs).clip(-1e300, 1e300)
    return np.vstack([np.zeros_like(scores), scores]) if len(scores) == 1 else scores


def log_probabilities(outputs: Floats) -> Floats:
    """The softmax of a classifier's outputs, with a row for each class."""
    scores = _class_scores(outputs)
    scores -= scores.max(axis=0)
    scores -= np.log(np.exp(scores).sum(axis=0))
    return scores
