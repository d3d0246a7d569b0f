"""Fuzzes the reader of PLA files, and the first steps of a search on what it reads."""

import sys
import tempfile
from pathlib import Path

import atheris
import numpy as np

with atheris.instrument_imports(include=["gpmark"]):
    import gpmark
    from gpmark import problems

EXAMPLES = (
    ".i 2\n.o 2\n.ilb a b\n.ob sum carry\n.p 3\n01 10\n10 10\n11 01\n.e\n",
    "# Rows that are left out do not matter.\n.type fr\n.i 3\n.o 2\n0-1|1~\n1 1 0 0 4\n.end",
    ".type esop\n.ilb a \\\n b\n1- 1\n-1 1\n",
    ".i 58\n.o 2\n.type fdr\n" + "01" * 29 + "\n1-\n",
)
FOLDER = tempfile.TemporaryDirectory()
FILE = Path(FOLDER.name) / "fuzzed.pla"


def check(data: bytes) -> None:
    FILE.write_bytes(data)
    try:
        problem = problems.read_pla(FILE)
    except (ValueError, MemoryError) as error:
        assert isinstance(error, MemoryError) or str(error).startswith(f"{FILE}: ")
        return
    X, Y = problem.cases()
    assert Y.shape == (len(next(iter(X.values()))), len(problem.outputs))
    if Y.size <= 1000:
        result = gpmark.evolve(problem, seed=0, max_generations=2)
        outputs = gpmark.evaluate(result.best.children, X, dtype=bool).T
        assert result.solved == np.ma.filled(outputs == Y, True).all()
        result.best.to_netlist(problem.outputs)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as corpus:
        for index, example in enumerate(EXAMPLES):
            Path(corpus, str(index)).write_text(example)
        atheris.Setup([*sys.argv, corpus], check)
        atheris.Fuzz()
