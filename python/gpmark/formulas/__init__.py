"""Trees as formulas for people and for other programs. `Tree` has each of these as a method."""

import re
from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

from gpmark._checks import listed, whole
from gpmark._core import Program, Tree
from gpmark._functions import Functions, compiler, function_set

__all__ = ["from_infix", "to_dot", "to_excel", "to_infix", "to_latex", "to_python", "to_sympy"]

_NOTEBOOK_DIGITS = 6
# A larger tree is shown as its text, which a browser lays out at once.
_MOST_TYPESET_NODES = 300


def from_infix(text: str) -> Tree:
    """The tree of a formula such as `2.5*x + sin("flow rate"[-1])**2`.

    Operators have Python's precedence, and `^` is a power too. A number times a variable becomes
    one leaf. Text that is no formula raises a ValueError that names the place.
    """
    return Tree.from_infix(text)


def to_infix(tree: Tree | str, *, digits: int | None = None) -> str:
    """The formula as text that `from_infix` and SymPy read.

    `digits` rounds the numbers to that many significant digits, for display only.
    """
    return _as_tree(tree).to_infix(digits=_checked(digits))


def to_latex(tree: Tree | str, *, digits: int | None = None, unicode: bool = False) -> str:
    """The formula for LaTeX's maths mode, with amsmath. `digits` rounds the numbers.

    The text is ASCII, for pdfLaTeX. `unicode` keeps the letters of names as they are, for XeLaTeX,
    LuaLaTeX or MathJax.
    """
    return _as_tree(tree).to_latex(digits=_checked(digits), unicode=unicode)


def to_python(tree: Tree | str, name: str = "formula") -> str:
    """The source of a function of one table, which computes the tree with NumPy alone."""
    return _as_tree(tree).to_python(name)


def to_excel(
    tree: Tree | str, cells: Mapping[str, str] | Iterable[str] | None = None, *, first_row: int = 2
) -> str:
    """A formula for Excel, LibreOffice or Google Sheets, to fill down a column.

    `cells` maps each variable to its cell, or lists the sheet's column names from A on; the formula
    is then for the first row from `first_row` on that has all its lags. By default x0, x1, ... are
    columns A, B, ..., and other names are in the order of `tree.variables`.
    """
    return _as_tree(tree).to_excel(cells, first_row=whole("first_row", first_row, 1))


def to_dot(tree: Tree | str, marker: tuple[int, int] | None = None) -> str:
    """A Graphviz drawing. `marker`, a pair (start, levels), shades that genetic marker."""
    return _as_tree(tree).to_dot(marker)


def to_sympy(tree: Tree | str) -> Any:
    """The formula over plain symbols named as the variables are; a lagged one is `x[-2]`."""
    # SymPy is slow to import.
    from gpmark.formulas._sympy import expression

    return expression(_as_tree(tree))


def _as_tree(tree: Tree | str) -> Tree:
    if not isinstance(tree, Tree | str):
        raise TypeError(f"expected a Tree or its text, not {type(tree).__name__}")
    return Tree.parse(tree) if isinstance(tree, str) else tree


def _checked(digits: int | None) -> int | None:
    return None if digits is None else whole("digits", digits, 1, 17)


def _compiled(variables: Iterable[str] | None, functions: Functions | None, tree: Tree) -> Program:
    names = None if variables is None else listed("variables", variables)
    if not all(isinstance(name, str) for name in names or ()):
        raise TypeError(f"variables must be names, not {variables!r}")
    parts = function_set(() if functions is None else functions)
    return compiler(parts, names, partial(_compiled, names, parts))(tree)


def _notebook_latex(tree: Tree) -> str | None:
    if tree.size > _MOST_TYPESET_NODES:
        return None
    return rf"$\displaystyle {tree.to_latex(digits=_NOTEBOOK_DIGITS, unicode=True)}$"


def _notebook_html(tree: Tree) -> str | None:
    """MathML, but only for names with signs that a notebook's LaTeX would show wrongly."""
    if not re.search(r"\\text\{[^}]*\\", _notebook_latex(tree) or ""):
        return None
    from gpmark.pages import _model, _page

    return _page.fragment([_page.Section("", equations=[_model.equation(tree, None)])])
