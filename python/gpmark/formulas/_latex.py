"""Writes formulas for LaTeX."""

import re

from gpmark._core import Tree
from gpmark._trees import Node
from gpmark.formulas._forms import Binding, Piece
from gpmark.formulas._writer import Writer, as_tree
from gpmark.io._escapes import LATEX

GREEK = re.compile(
    "alpha|beta|[Gg]amma|[Dd]elta|epsilon|zeta|eta|[Tt]heta|iota|kappa|[Ll]ambda|mu|nu|[Xx]i|rho|"
    "[Ss]igma|tau|[Pp]hi|chi|[Pp]si|[Oo]mega"
)


def _name(name: str) -> str:
    if match := re.fullmatch(r"([A-Za-z])([0-9]*)", name):
        return f"{match[1]}_{{{match[2]}}}" if match[2] else name
    if GREEK.fullmatch(name):
        return f"\\{name}"
    if re.fullmatch(r"[A-Za-z0-9_ %]+", name):
        return r"\mathrm{" + name.translate(LATEX).replace(" ", r"\ ") + "}"
    return r"\text{" + name.translate(LATEX) + "}"


class _Latex(Writer):
    form = "latex"
    brackets = r"\left({}\right)"
    condition_as_number = r"\left[{}\right]"

    def variable(self, node: Node) -> str:
        return _name(str(node.name)) + (f"[-{node.lag}]" if node.lag else "")

    def opaque(self, node: Node, arguments: list[str]) -> str:
        return _name(str(node.name)) + self.brackets.format(", ".join(arguments))

    def number(self, value: float) -> Piece:
        plain = super().number(value)
        mantissa, _, exponent = plain.text.partition("e")
        if not exponent:
            return plain
        return Piece(rf"{mantissa} \cdot 10^{{{int(exponent)}}}", Binding.PRODUCT)


def to_latex(tree: Tree | str, *, digits: int | None = None) -> str:
    """The formula for LaTeX's maths mode, with amsmath. `digits` rounds the numbers."""
    return _Latex(digits).write(as_tree(tree)).text
