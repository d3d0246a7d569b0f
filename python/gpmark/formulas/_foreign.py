"""Reads the programs that DEAP and gplearn print, such as `add(x, mul(0.5, y))`."""

import math
import re
from collections.abc import Callable, Mapping

from gpmark._core import MAX_NODES, Tree
from gpmark._functions import BUILT_IN
from gpmark._trees import Node

SHARED = {"add": "+", "sub": "-", "mul": "*"} | {
    name: name for name in ("neg", "abs", "min", "max", "sin", "cos", "tan")
}
"""gplearn's div, log, sqrt and inv are protected in ways of their own."""
DEAP = SHARED | {
    **{"truediv": "/", "subtract": "-", "multiply": "*", "negative": "neg", "absolute": "abs"},
    **{"minimum": "min", "maximum": "max", "square": "square", "tanh": "tanh", "exp": "exp"},
    **{"lt": "<", "gt": ">", "and_": "and", "or_": "or", "not_": "not", "xor": "xor"},
}
"""Names from `operator`, `math` and NumPy, less those that users often give to protected forms."""

_NUMBER = r"[-+]?(?:\d++\.?\d*+|\.\d++)(?:[eE][-+]?\d++)?|[-+]?inf|nan"
_CONSTANT = re.compile(rf"\s*(?:(?:np|numpy)\.\w+\(({_NUMBER})\)|({_NUMBER}))(?=\s*(?:[,)]|$))")
_CALL = re.compile(r"\s*([^\s(),'\"]+)\(")
_AFTER = re.compile(r"\s*([,)]|$)")
_DEAP_LEAF = re.compile(r"""\s*([^\W\d][\w.]*|'[^']*'|"[^"]*")""")
# A feature's name is printed as it is, with any spaces and brackets: sepal length (cm).
_GPLEARN_LEAF = re.compile(r"\s*([^\s(),](?:[^(),]|\([^()]*\))*)")
_TRUTHS = {
    name: Node("constant", None, float(truth), 0, 0)
    for truth in (False, True)
    for name in (str(truth), f"np.{truth}_")
}


def from_deap(text: object, *, functions: Mapping[str, str | None] | None = None) -> Tree:
    """Reads `str(individual)`, or the individual itself.

    `functions` maps a primitive's name to a built-in function, or to None to keep it opaque.
    """
    return _read(_printed(text, "searchSubtree"), DEAP | _checked(functions), _DEAP_LEAF.match)


def from_gplearn(text: object, *, functions: Mapping[str, str | None] | None = None) -> Tree:
    """Reads `str(program)`, or the program itself. gplearn prints constants to three decimals."""
    return _read(_printed(text, "program"), SHARED | _checked(functions), _GPLEARN_LEAF.match)


def _printed(program: object, telltale: str) -> str:
    if not isinstance(program, str) and not hasattr(program, telltale):
        raise TypeError(f"expected a program or its text, not {type(program).__name__}")
    # Encoding refuses a lone surrogate, as `Tree.parse` does.
    return str(program).encode().decode()


def _checked(functions: Mapping[str, str | None] | None) -> dict[str, str | None]:
    if not isinstance(functions, Mapping | None):
        raise TypeError(f"functions must map names to built-in functions, not {functions!r}")
    for name, ours in (functions or {}).items():
        if ours is not None and str(ours).lower() not in BUILT_IN:
            raise ValueError(
                f"cannot map {name} to {ours!r}; the functions are {' '.join(BUILT_IN)}"
            )
    return {name: ours and ours.lower() for name, ours in (functions or {}).items()}


def _read(
    text: str,
    functions: Mapping[str, str | None],
    match_leaf: Callable[[str, int], re.Match[str] | None],
) -> Tree:
    # Each node but the root follows a bracket or a comma.
    if text.count("(") + text.count(",") >= MAX_NODES:
        raise ValueError(f"a tree may have at most {MAX_NODES} nodes")
    nodes: list[Node] = []
    # For each open call: its place in `nodes`, its name, and its arguments so far.
    calls: list[tuple[int, str, int]] = []
    at = 0

    def error(problem: str) -> ValueError:
        near = text[at : at + 20].strip()
        return ValueError(
            f"at {f'character {at + 1} ({near!r})' if near else 'the end'}: {problem}"
        )

    while True:
        if token := _CONSTANT.match(text, at):
            node = Node("constant", None, float(token[1] or token[2]), 0, 0)
            if not math.isfinite(node.number):
                raise error("numbers must be finite")
        elif token := _CALL.match(text, at):
            calls.append((len(nodes), token[1], 0))
            nodes.append(Node("opaque", token[1], 1.0, 0, 0))
            at = token.end()
            continue
        elif token := match_leaf(text, at):
            name = token[1].strip()
            node = _TRUTHS.get(name) or Node("variable", name, 1.0, 0, 0)
        else:
            raise error("expected a number, a name or a call")
        nodes.append(node)
        at = token.end()
        while True:
            token = _AFTER.match(text, at)
            if not token or bool(token[1]) != bool(calls):
                raise error("expected ',' or ')'" if calls else "unexpected text after the tree")
            if not calls:
                return Tree.from_nodes(nodes)
            place, name, arguments = calls.pop()
            at = token.end()
            if token[1] == ",":
                calls.append((place, name, arguments + 1))
                break
            nodes[place] = _function(name, arguments + 1, functions)


def _function(name: str, arity: int, functions: Mapping[str, str | None]) -> Node:
    if (ours := functions.get(name)) is None:
        return Node("opaque", name, 1.0, 0, arity)
    if BUILT_IN[ours] != arity:
        raise ValueError(
            f"{name} is read as {ours}, which takes {BUILT_IN[ours]} argument(s), not {arity}; "
            "if it is a function of your own, map it to None"
        )
    return Node("function", ours, 1.0, 0, arity)
