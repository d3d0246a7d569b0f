"""Fuzzes the readers of tree text: `Tree.parse`, `from_deap`, `from_gplearn` and unpickling."""

import pickle
import sys
import tempfile
from contextlib import suppress
from functools import partial
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["gpmark"]):
    import gpmark
    from gpmark import Tree

READERS = (Tree.parse, partial(Tree.parse, opaque=True), Tree.from_deap, Tree.from_gplearn)
EXAMPLES = (
    '(+ (* 2.5 x) (sin 0.5*"flow \\"rate\\""[-2]))',
    '(if (< -1e-9 x) (mine a b c d) ("sin" x))',
    "add(mul(ARG0, np.float64(-0.5)), protectedDiv('a b', True))",
    "sub(sepal length (cm), div(X0, 0.125))",
)


def check(data: bytes) -> None:
    text = data.decode(errors="surrogateescape")
    for read in READERS:
        try:
            tree = read(text)
        except ValueError:
            continue
        assert Tree.parse(str(tree), opaque=True) == tree
        assert pickle.loads(pickle.dumps(tree)) == tree
        assert Tree.from_nodes(tree.nodes) == tree
        assert sum(child.size for child in tree.children) == tree.size - 1
        assert tree.marker(0, tree.depth + 1)
        with suppress(ValueError):
            gpmark.evaluate([tree], {name: [-1.0, 0.0, 2.0] for name in tree.variables})


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as corpus:
        for index, example in enumerate(EXAMPLES):
            Path(corpus, str(index)).write_text(example)
        atheris.Setup([*sys.argv, corpus], check)
        atheris.Fuzz()
