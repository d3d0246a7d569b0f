"""Circuits, defined functions, typed and compiled trees."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from runs import ROWS, by_population, by_rows, evolve
from trees import LOGIC, NODES, of_tree, text

from gpmark import Tree, TreeGenerator, problems

FOLDER = tempfile.TemporaryDirectory()


def adder(scale):
    """A PLA file with 4, 256 or 4,096 rows."""
    bits = (1, 4, 6)[scale]
    numbers = range(2**bits)
    cubes = (f"{a:0{bits}b}{b:0{bits}b} {a + b:0{bits + 1}b}\n" for a in numbers for b in numbers)
    (path := Path(FOLDER.name, "adder.pla")).write_text("".join(cubes))
    return path


def of_circuit(work):
    return lambda scale: partial(work, Tree.parse(text(NODES[scale], LOGIC)))


def inline(scale):
    main = text(NODES[scale], ("+", "adf0"))
    return Tree.parse(f"(program {main} (* arg0 (sin arg1)))").inline


def random_trees(scale):
    rng = TreeGenerator("quartic")
    return lambda: [rng.tree() for _ in range(ROWS[scale])]


COMPILED = problems.custom(
    lambda programs: [-abs(one(1.0, 2.0) - 7) for one in programs], terminals="x y", compiled=True
)
CASES = {
    "read_pla": lambda scale: partial(problems.read_pla, adder(scale)),
    "evolve, a circuit": lambda scale: partial(evolve, adder(scale), max_evaluations=500),
    "tree.gates": of_circuit(lambda tree: tree.gates),
    "tree.to_netlist": of_circuit(Tree.to_netlist),
    "tree.simplify": of_circuit(Tree.simplify),
    "tree.inline": inline,
    "tree.compile": of_tree(Tree.compile),
    "tree.sizes": of_tree(lambda tree: tree.sizes),
    "tree.replace": of_tree(lambda tree: tree.replace(1, tree.subtree(2))),
    "TreeGenerator.tree": random_trees,
    **{
        f"evolve, {name}": by_population("standard", name)
        for name in ("parity-9+adfs-2-3", "ant", "lawnmower-8", "order-16", "majority-16")
    },
    "evolve, compiled": by_population("standard", COMPILED),
    "evolve, typed rules": by_rows(lambda X, y: problems.classification(X, y > 0)),
    "evolve, two targets": by_rows(lambda X, y: problems.regression(X, np.c_[y, y**2])),
}
