"""Formulas as MathML, which browsers typeset with no script."""

import re
from collections.abc import Iterator
from html import unescape
from xml.etree.ElementTree import Element, tostring

from latex2mathml.converter import convert_to_element
from markupsafe import Markup

from gpmark._core import Tree
from gpmark._trees import leaf

SIGNS = ("+", "−")
# A bracket of more letters than this may be broken across lines.
MOST_LETTERS = 30
TALL = ("mfrac", "msqrt")


def typeset(tree: Tree, digits: int, *, side: str | None = None, is_large: bool = True) -> Markup:
    """`side = tree`. Browsers do not break a formula, so each term is one of its own."""
    names: dict[str, str] = {}

    def disguised(name: str) -> str:
        """The converter would pass markup in a name on to the page, so it never sees one."""
        return name if _is_symbol(name) else names.setdefault(name, f"@{len(names)}")

    nodes = [
        node._replace(name=disguised(node.name or ""))
        if node.kind in ("variable", "opaque")
        else node
        for node in tree.nodes
    ]
    latex = Tree.from_nodes(nodes).to_latex(digits=digits)
    if side is not None:
        latex = f"{_latex(disguised(side))} = {latex}"
    [row] = convert_to_element(latex)
    originals = {disguise: name for name, disguise in names.items()}
    for element in row.iter():
        text = unescape(element.text or "")
        element.text = originals.get(text, text) if element.tag == "mtext" else text
        if element.tag == "mo" and text.isalpha():
            element.tag = "mi"
    _space(row)
    return Markup("<wbr>").join(_math(term, is_large) for term in _terms(row))


def _latex(name: str) -> str:
    return leaf(name).to_latex()


def _is_symbol(name: str) -> bool:
    """Whether it is set as a letter, with any index, and not as a word."""
    return name.isascii() and bool(re.fullmatch(r"\\?[A-Za-z]+(_\{\d+\})?", _latex(name)))


def _space(row: Element) -> None:
    """Browsers guess a sign's spacing from its place in a row, and stretch brackets too readily."""
    is_tall = any(element.tag in TALL for element in row.iter())
    follows_operand = False
    for element in row:
        if element.tag == "mo" and element.text in SIGNS:
            element.set("form", "infix" if follows_operand else "prefix")
        elif element.tag == "mo" and element.text == "·":
            element.attrib |= {"lspace": "0.12em", "rspace": "0.12em"}
        elif element.get("fence") and not is_tall:
            element.set("stretchy", "false")
        follows_operand = element.tag != "mo" or element.text == "]"
        _space(element)


def _terms(row: Element) -> list[list[Element]]:
    terms: list[list[Element]] = [[]]
    for element in _opened(row):
        if element.get("form") == "infix":
            terms.append([])
        terms[-1].append(element)
    return terms


def _opened(row: Element) -> Iterator[Element]:
    for element in row:
        if element.tag == "mrow" and len("".join(element.itertext())) > MOST_LETTERS:
            for fence in element.iterfind("mo[@fence]"):
                fence.set("stretchy", "false")
            yield from _opened(element)
        else:
            yield element


def _math(elements: list[Element], is_large: bool) -> Markup:
    math = Element("math", {"displaystyle": "true"} if is_large else {})
    math.extend(elements)
    return Markup(tostring(math, "unicode", short_empty_elements=False))
