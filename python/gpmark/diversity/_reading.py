"""Files with a tree on each line."""

import io
import sys
from collections.abc import Callable, Mapping
from functools import partial

from gpmark._checks import one_of
from gpmark._core import Tree
from gpmark.io._files import PathLike, user_path

NOTATIONS = ("gpmark", "infix", "deap", "gplearn")


def read_trees(
    path: PathLike,
    *,
    notation: str = "gpmark",
    opaque: bool = False,
    functions: Mapping[str, str | None] | None = None,
) -> list[Tree]:
    """The trees of a UTF-8 file, or of standard input for "-". It skips blank lines and # comments.

    Args:
        notation: "gpmark" (that of `str(tree)`), "infix", "deap" or "gplearn".
        opaque: In gpmark's notation, keep unknown functions by name.
        functions: For DEAP's and gplearn's, the built-in function that each name stands for.
    """
    readers: dict[str, Callable[[str], Tree]] = {
        "gpmark": partial(Tree.parse, opaque=opaque),
        "infix": Tree.from_infix,
        "deap": partial(Tree.from_deap, functions=functions),
        "gplearn": partial(Tree.from_gplearn, functions=functions),
    }
    read = readers[one_of("the notation", notation, NOTATIONS)]
    if functions and notation not in ("deap", "gplearn"):
        raise ValueError("functions can be mapped only in the notations deap and gplearn")
    trees = []
    for number, line in enumerate(io.StringIO(_text(path), newline=None), 1):
        try:
            text = line.strip()
            if text and not text.startswith("#"):
                trees.append(_unless_quoted(read(text)))
        except ValueError as error:
            others = ", ".join(other for other in NOTATIONS if other != notation)
            hint = "" if trees else f" (read in the notation {notation}; the others are {others})"
            raise ValueError(f"{path}, line {number}: {error}{hint}") from None
    return trees


def _text(path: PathLike) -> str:
    data = sys.stdin.buffer.read() if path == "-" else user_path(path).read_bytes()
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        number = len(error.object[: error.end].splitlines())
        cause = "this is not UTF-8 text; save the file as UTF-8"
        raise ValueError(f"{path}, line {number}: {cause}") from None


def _unless_quoted(tree: Tree) -> Tree:
    """A spreadsheet may put a whole line in quotes, which would make it one variable's name."""
    name = (tree.name or "").strip("\"'") if tree.size == 1 else ""
    if name.endswith(")") and not name.partition("(")[0].endswith(" "):
        raise ValueError("the whole tree is in quotes; remove them")
    return tree
