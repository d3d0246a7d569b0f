"""Truth tables with several outputs, and PLA files."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpmark import _core
from gpmark._functions import Functions, FunctionSet, function_set
from gpmark.io._data import Columns, as_truths, require_rows
from gpmark.io._files import PathLike, user_path
from gpmark.problems._base import Cases, Problem
from gpmark.problems._primitives import primitives

TWO_INPUT_GATES = "and or nand nor xor xnor"


@dataclass(frozen=True, eq=False, repr=False)
class Circuit(Problem):
    columns: Columns
    targets: Columns
    cares: NDArray[np.bool_]
    """A row for each output, which is false where that may be anything."""
    functions: FunctionSet
    label: str = "circuit"

    boolean = True
    is_circuit = True
    _has_gates = True

    def __post_init__(self) -> None:
        self._build(0)

    @property
    def name(self) -> str:
        return self.label

    @property
    def outputs(self) -> tuple[str, ...]:
        return tuple(self.targets)

    def _build(self, seed: int) -> _core.Problem:
        parts, rows = primitives(self.functions, self.columns), self.cares.shape[1]
        outputs = list(zip(self.targets.values(), self.cares, strict=True))
        return _core.circuit_problem(parts, self.columns, rows, outputs)

    def cases(self, seed: int = 0) -> Cases:
        y: NDArray[Any] = np.column_stack(list(self.targets.values()))
        X = {name: values.copy() for name, values in self.columns.items()}
        return Cases(X, y if self.cares.all() else np.ma.array(y, mask=~self.cares.T))

    def __repr__(self) -> str:
        shape = f"{self.cares.shape[1]} rows, {len(self.columns)} inputs, {len(self.cares)} outputs"
        return f"<{self.name} problem: {shape}, functions {' '.join(map(str, self.functions))}>"


def circuit(columns: Columns, rows: int, outputs: dict[str, Any], gates: FunctionSet) -> Circuit:
    """An output's masked entries do not matter."""
    targets, cares = {}, np.ones((len(outputs), rows), np.bool_)
    for matters, (name, values) in zip(cares, outputs.items(), strict=True):
        require_rows(values, f"output {name!r}", rows)
        if isinstance(values, np.ma.MaskedArray):
            matters[:], values = ~np.ma.getmaskarray(values), values.filled(0)
        targets[name] = as_truths(values, f"output {name!r}").copy()
    return Circuit(columns, targets, cares, gates)


def read_pla(path: PathLike, *, functions: Functions = TWO_INPUT_GATES) -> Problem:
    """The circuit that a PLA file describes, in the format of Berkeley's Espresso."""
    file = user_path(path)
    try:
        inputs, outputs, matters = _core.read_pla(file.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise ValueError(f"{path}: this is not UTF-8 text; save the file as UTF-8") from None
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
    cares = np.array(list(matters.values()))
    if not (kept := cares.any(axis=0)).any():
        raise ValueError(f"{path}: no output is given on any row")
    inputs, outputs = (
        {name: one[kept] for name, one in side.items()} for side in (inputs, outputs)
    )
    gates = function_set(functions, computed_in=np.bool_)
    chosen = () if functions == TWO_INPUT_GATES else map(str, gates)
    label = ":".join([file.stem, *chosen])
    return Circuit(inputs, outputs, cares.compress(kept, axis=1), gates, label)
