"""Writes formulas for spreadsheets."""

import re
from collections.abc import Iterable, Mapping

from gpmark._core import Tree
from gpmark._trees import Node
from gpmark.formulas._forms import Piece
from gpmark.formulas._writer import Writer, as_tree

# Excel's own limits.
MAX_CHARACTERS = 8192
MAX_NESTING = 64
MAX_COLUMNS = 16_384

CELL = re.compile(r"((?:\w+!|'[^']+'!)?\$?[A-Za-z]{1,3}\$?)([1-9][0-9]*)")
NUMBER = re.compile(r"-?[0-9.]+([eE][-+]?[0-9]+)?")
DEFINED_NAME = re.compile(r"[^\W\d][\w.]*")


class _Excel(Writer):
    form = "excel"
    condition_as_number = "IF({}, 1, 0)"
    max_characters = MAX_CHARACTERS - len("=IF(, 1, 0)")

    def __init__(self, cells: Mapping[str, str]) -> None:
        super().__init__()
        self.cells = cells

    def variable(self, node: Node) -> str:
        if node.name not in self.cells:
            raise ValueError(f"cells has no place for the variable {node.name!r}")
        cell = str(self.cells[str(node.name)])
        if match := CELL.fullmatch(cell):
            if int(match[2]) <= node.lag:
                raise ValueError(f"{node.name!r} needs {node.lag} row(s) above its cell {cell}")
            return f"{match[1]}{int(match[2]) - node.lag}"
        if node.lag or not DEFINED_NAME.fullmatch(cell):
            raise ValueError(f"the cell of {node.name!r} must be one such as B2, not {cell!r}")
        return cell

    def apply(self, name: str, arguments: list[Piece]) -> Piece:
        if name != "pow" or not NUMBER.fullmatch(arguments[1].text) or not float(arguments[1].text):
            return super().apply(name, arguments)
        # The tests that a power needs are decided here, as far as its exponent is known.
        base, exponent = self.operand(arguments[0]), arguments[1].text
        power = f"POWER({base}, {exponent})"
        return Piece(power if float(exponent).is_integer() else f"IF({base} < 0, NA(), {power})")


def to_excel(
    tree: Tree | str, cells: Mapping[str, str] | Iterable[str] | None = None, *, first_row: int = 2
) -> str:
    """A formula for Excel, LibreOffice or Google Sheets, to fill down a column.

    `cells` maps each variable to its cell, or lists the sheet's column names from A on; the formula
    is then for the first row from `first_row` on that has all its lags. By default x0, x1, ... are
    columns A, B, ..., and other names are in the order of `tree.variables`.
    """
    tree = as_tree(tree)
    if isinstance(cells, str):
        raise TypeError("cells must be a mapping or a list of column names, not one string")
    if not isinstance(cells, Mapping):
        places, row = _places(tree, cells), first_row + tree.max_lag
        cells = {name: f"{_letters(place)}{row}" for name, place in places.items()}
    writer = _Excel(cells)
    text = writer.operand(writer.write(tree))
    if _nesting(text) > MAX_NESTING:
        raise ValueError(f"a spreadsheet formula may nest at most {MAX_NESTING} functions")
    return f"={text}"


def _places(tree: Tree, columns: Iterable[str] | None) -> dict[str, int]:
    if columns is None and all(re.fullmatch(r"x(0|[1-9][0-9]*)", x) for x in tree.variables):
        return {name: int(name[1:]) for name in tree.variables}
    names = [str(name) for name in (tree.variables if columns is None else columns)]
    for name in tree.variables:
        if names.count(name) > 1:
            raise ValueError(f"two columns are named {name!r}")
    return {name: names.index(name) for name in tree.variables if name in names}


def _letters(place: int) -> str:
    if place >= MAX_COLUMNS:
        raise ValueError(f"a sheet has at most {MAX_COLUMNS:,} columns")
    return (_letters(place // 26 - 1) if place >= 26 else "") + chr(ord("A") + place % 26)


def _nesting(text: str) -> int:
    """The most function calls that are open at once."""
    depths, deepest = [0], 0
    for bracket in re.findall(r"'[^']*'|([A-Z]?\(|\))", text):
        if bracket == ")":
            deepest = max(deepest, depths.pop())
        elif bracket:
            depths.append(depths[-1] + (bracket != "("))
    return deepest
