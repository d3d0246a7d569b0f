"""A system of several equations in other languages."""

from collections.abc import Iterable, Mapping, Sequence
from textwrap import indent

from gpmark import _core
from gpmark._core import Tree
from gpmark._trees import leaf
from gpmark.io._models._system import System

NO_ENCODING = '{"columns": {}, "tables": []}'
STATE = """\
    state = columns[{state!r}] = np.full(rows, {mean!r})
    if {state!r} in getattr(X, "columns", X):
        state[:] = X[{state!r}]
    else:
        for row in range({lag}, rows):
            window = {{key: column[row - {lag} : row + 1] for key, column in columns.items()}}
            state[row] = equation{index}(window)[-1]
"""


def exported(
    system: System,
    language: str,
    columns: Sequence[str],
    name: str | None,
    cells: Mapping[str, str] | Iterable[str] | None,
    first_row: int | None,
) -> str:
    """One function in Python, and a line for each signal in the others."""
    columns = list(dict.fromkeys([*columns, *system.signals]))
    cells = cells if cells is None or isinstance(cells, Mapping) else [*cells, *system.signals]
    cells = list(dict.fromkeys(cells)) if isinstance(cells, list) else cells

    def text(tree: Tree, own: str | None) -> str:
        return _core.export(language, ([tree], [], NO_ENCODING), columns, own, cells, first_row)

    texts = [text(tree, name) for tree in system.trees]
    if language == "python":
        parts = [text(tree, f"equation{at}") for at, tree in enumerate(system.trees)]
        return _python(system, parts, name or "formula")
    if language == "excel":
        return "\n".join(texts)
    sides = map(leaf, system.signals)
    return "\n".join(f"{text(side, None)} = {own}" for side, own in zip(sides, texts, strict=True))


def _python(system: System, parts: list[str], name: str) -> str:
    read = dict.fromkeys(own for tree in system.trees for own in tree.variables)
    names = [own for own in read if not system.state or own != system.state.name]
    source = f'import numpy as np\n\n\ndef {name}(X):\n    """X is a data frame or a mapping."""\n'
    source += "".join(indent(part.removeprefix("import numpy as np\n\n"), "    ") for part in parts)
    source += f"\n    columns = {{key: np.asarray(X[key], float) for key in {names!r}}}\n"
    source += '    rows = len(X[next(iter(getattr(X, "columns", X)))])\n'
    if state := system.state:
        lag, index = system.least_rows, len(system.outputs)
        source += STATE.format(state=state.name, mean=state.mean, lag=lag, index=index)
    calls = [f"equation{at}(columns)" for at in range(len(system.outputs))]
    value = calls[0] if len(calls) == 1 else f"np.column_stack([{', '.join(calls)}])"
    return f"{source}    return {value}\n"
