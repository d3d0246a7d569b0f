"""Tree evaluation, and regression runs without constant fitting, beside pyoperon on one core."""

import argparse
import os
import random
import subprocess
import sys
import time
from functools import partial

import numpy as np
import pyoperon as op
from pyoperon.sklearn import SymbolicRegressor
from timing import header, rate, row

import gpmark

OPERON_NAMES = {"+": "Add", "-": "Sub", "*": "Mul", "/": "Div"}
OPERON_NAMES |= {"sin": "Sin", "cos": "Cos", "exp": "Exp", "log": "Log"}
FUNCTION_SETS = ("+ - * /", "+ - * / sin cos exp log")
ROWS = (20, 1_000, 100_000)
COLUMNS, SIZE = 5, 50


def random_text(size: int, functions: list[str], rng: random.Random) -> str:
    """A tree with weighted leaves, of `size` nodes or, where arities forbid that, one more."""
    if size <= 1:
        return f"{rng.gauss(0, 1)}*x{rng.randrange(COLUMNS)}"
    unary = [name for name in functions if name.isalpha()]
    name = rng.choice(unary if size == 2 and unary else functions)
    if name in unary:
        return f"({name} {random_text(size - 1, functions, rng)})"
    left = rng.randrange(1, max(2, size - 1), 1 if unary else 2)
    arguments = (random_text(part, functions, rng) for part in (left, size - 1 - left))
    return f"({name} {' '.join(arguments)})"


def finite_trees(count: int, functions: str, X: np.ndarray) -> list[gpmark.Tree]:
    rng, trees = random.Random(0), []
    while len(trees) < count:
        tree = gpmark.Tree.parse(random_text(SIZE, functions.split(), rng))
        if all(
            np.isfinite(gpmark.evaluate([tree], part, np.float32)).all() for part in (X[:200], X)
        ):
            trees.append(tree)
    return trees


def operon_tree(tree: gpmark.Tree, hashes: list[int]) -> op.Tree:
    nodes = []
    for node in reversed(tree.nodes):
        if node.arity:
            nodes.append(getattr(op.Node, OPERON_NAMES[node.name])())
        else:
            nodes.append(op.Node.Variable(node.number))
            nodes[-1].HashValue = hashes[int(node.name[1:])]
    return op.Tree(nodes).UpdateNodes()


def race_evaluation(functions: str, rows: int) -> None:
    X = np.asfortranarray(np.random.default_rng(0).uniform(0.5, 2, (rows, COLUMNS)), np.float32)
    trees = finite_trees(1_000 if rows <= 1_000 else 100, functions, X)
    work = rows * sum(tree.size for tree in trees)
    dataset, span, out = op.Dataset(X), op.Range(0, rows), np.empty(len(trees) * rows, np.float32)
    hashes = [variable.Hash for variable in sorted(dataset.Variables, key=lambda v: v.Index)]
    peer_trees = [operon_tree(tree, hashes) for tree in trees]

    def peer(_: int) -> int:
        op.EvaluateTrees(peer_trees, dataset, span, out, 1)
        return work

    def ours(_: int) -> int:
        gpmark.evaluate(trees, X, np.float32, threads=1)
        return work

    rounds = [(rate(peer, 0.2), rate(ours, 0.2)) for _ in range(5)]
    # Both must have computed the same trees. Ill-conditioned ones differ by more than rounding.
    assert np.isclose(gpmark.evaluate(trees, X, np.float32).ravel(), out, 1e-2).mean() > 0.9
    theirs, own = np.median(rounds, axis=0) / 1e9
    row([f"`{functions}`", f"{rows:,}", f"{theirs:.2f}", f"{own:.2f}", f"{own / theirs:.1f}×"])


def operon_run(
    X: np.ndarray, y: np.ndarray, functions: str, budget: int, seed: int
) -> tuple[int, float]:
    symbols = ",".join(OPERON_NAMES[name].lower() for name in functions.split())
    model = SymbolicRegressor(
        allowed_symbols=f"{symbols},constant,variable",
        population_size=500,
        max_length=SIZE,
        max_evaluations=budget,
        generations=10**6,
        epsilon=0.0,
        random_state=seed,
    ).fit(X, y)
    return model.stats_["evaluation_count"], np.mean(
        [one.Genotype.Length for one in model.individuals_[:500]]
    )


def gpmark_run(
    X: np.ndarray, y: np.ndarray, functions: str, budget: int, seed: int
) -> tuple[int, float]:
    """Selection and mutation are as strong as Operon's, so that the trees grow as large."""
    problem = gpmark.problems.regression(X, y, functions=functions, coefficients=(-2, 2))
    algorithm = gpmark.StandardGP(max_size=SIZE, tournament_size=5, mutation_probability=0.25)
    result = gpmark.evolve(
        problem, algorithm, seed=seed, max_evaluations=budget, threads=1, progress=False
    )
    return result.evaluations, result.population.sizes.mean()


def race_runs(functions: str, rows: int) -> None:
    X = np.random.default_rng(0).uniform(0, 1, (rows, COLUMNS))
    y = (
        10 * np.sin(np.pi * X[:, 0] * X[:, 1])
        + 20 * (X[:, 2] - 0.5) ** 2
        + 10 * X[:, 3]
        + 5 * X[:, 4]
    )
    budget, seeds = (50_000, 5) if rows <= 1_000 else (15_000, 2)
    rates, cells = [], []
    for run in (operon_run, gpmark_run):
        start = time.process_time()
        evaluations, sizes = zip(
            *map(partial(run, X, (y - y.mean()) / y.std(), functions, budget), range(seeds)),
            strict=True,
        )
        rates.append(sum(evaluations) / (time.process_time() - start))
        cells.append(f"{rates[-1]:,.0f} (size {np.mean(sizes):.0f})")
    row([f"`{functions}`", f"{rows:,}", *cells, f"{rates[1] / rates[0]:.1f}×"])


def main() -> None:
    races = {
        "evaluate": (race_evaluation, "Billions of node-rows per second, in float32"),
        "runs": (race_runs, "Evaluations per second, and the last generation's mean size"),
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=races)
    parser.add_argument("--paths", nargs="+", choices=["avx512", "avx2"], help="default: the best")
    only, paths = vars(parser.parse_args()).values()
    for path in paths or ():
        # A process chooses its path once. The tables' titles name the one that the CPU allowed.
        command = [sys.executable, __file__, *(["--only", only] if only else [])]
        subprocess.run(command, env=os.environ | {"GPMARK_VECTOR": path}, check=True)
    if paths:
        return
    for race, title in [races[only]] if only else races.values():
        print(f"\n{title} ({gpmark.vector_path()})\n")
        header("Functions", "Rows", "pyoperon", "gpmark", "Ratio")
        for functions in FUNCTION_SETS:
            for rows in ROWS:
                race(functions, rows)


if __name__ == "__main__":
    main()
