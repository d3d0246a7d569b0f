"""Files with a tree on each line."""

import sys
from collections.abc import Mapping

from gpmark import _core
from gpmark._checks import one_of
from gpmark._core import Tree
from gpmark.io._files import PathLike, user_path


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
    one_of("the notation", notation, _core.NOTATIONS)
    if functions and notation not in ("deap", "gplearn"):
        raise ValueError("functions can be mapped only in the notations deap and gplearn")
    content = sys.stdin.buffer.read() if path == "-" else user_path(path).read_bytes()
    return _core.read_trees(path, content, notation, opaque, functions)
