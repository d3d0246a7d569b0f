"""Evaluations per second on the paper's problems, beside DEAP's, over a run's first 50,000.

DEAP runs standard GP with the same primitives, limits, tournament and elites. Its cases are
packed into one integer or array, nothing is deep-copied, and copies are not evaluated again.
"""

import argparse
import operator
import random
from collections.abc import Callable
from functools import partial
from statistics import harmonic_mean

import numpy as np
from deap import gp
from timing import header, rate, row

import gpmark

EVALUATIONS = 50_000
ALGORITHMS = ("standard", "alps", "age-fitness", "density-fitness")
Task = tuple[gp.PrimitiveSet, Callable[[gp.PrimitiveTree], float]]


def primitive_set(inputs: int, functions: list[tuple[Callable, int]]) -> gp.PrimitiveSet:
    primitives = gp.PrimitiveSet("main", inputs)
    for index, (function, arity) in enumerate(functions):
        primitives.addPrimitive(function, arity, name=f"f{index}")
    return primitives


def boolean_task(name: str) -> Task:
    X, y = gpmark.problems.get(name).cases()
    *columns, target = (int.from_bytes(np.packbits(column)) for column in [*X.values(), y])
    ones = (1 << len(y)) - 1
    functions = [(operator.and_, 2), (operator.or_, 2)]
    if name.startswith("parity"):
        functions += [(lambda a, b: a & b ^ ones, 2), (lambda a, b: (a | b) ^ ones, 2)]
    else:
        functions += [(lambda a: a ^ ones, 1), (lambda a, b, c: c ^ (a & (b ^ c)), 3)]
    primitives = primitive_set(len(columns), functions)
    return primitives, lambda tree: -(gp.compile(tree, primitives)(*columns) ^ target).bit_count()


def quartic_task(seed: int) -> Task:
    X, y = gpmark.problems.quartic().cases(seed)
    functions = [(operator.add, 2), (operator.sub, 2), (operator.mul, 2)]
    functions += [(lambda a, b: np.where(b == 0, 1.0, a / b), 2)]
    functions += [(np.sin, 1), (np.cos, 1), (np.exp, 1), (lambda a: np.log(abs(a) + (a == 0)), 1)]
    primitives = primitive_set(1, functions)

    def fitness(tree: gp.PrimitiveTree) -> float:
        errors = np.fmin(abs(gp.compile(tree, primitives)(X["x"]) - y), 1e15)
        return 1 / (1 + errors[errors > 0.01].sum())

    return primitives, fitness


def deap_run(
    name: str,
    seed: int,
    evaluations: int = EVALUATIONS,
    crossover: Callable = partial(gp.cxOnePointLeafBiased, termpb=0.1),  # noqa: B008
    history: type | None = None,
    task: Task | None = None,
) -> int:
    random.seed(seed)
    primitives, fitness = task or (quartic_task(seed) if name == "quartic" else boolean_task(name))
    population: list[tuple[float, gp.PrimitiveTree]] = []
    while len(population) < 500:
        method = gp.genGrow if len(population) < 250 else gp.genFull
        tree = gp.PrimitiveTree(method(primitives, 3, 6))
        if len(tree) <= 300:
            population.append((fitness(tree), tree))
    by_fitness, most, evaluations = operator.itemgetter(0), evaluations, len(population)
    if history:
        crossover = history().decorator(crossover)

    def winner() -> tuple[float, gp.PrimitiveTree]:
        return max(random.sample(population, 2), key=by_fitness)

    while evaluations < most:
        children = []
        while len(children) < 450:
            if random.random() >= 0.9:
                children.append(winner())
                continue
            parents = winner(), winner()
            pair = crossover(*(gp.PrimitiveTree(tree) for _, tree in parents))
            for parent, child in list(zip(parents, pair, strict=True))[: 450 - len(children)]:
                fits = len(child) <= 300 and child.height <= 17
                children.append((fitness(child), child) if fits else parent)
                evaluations += fits
        population = children + sorted(population, key=by_fitness)[-50:]
    return evaluations


def gpmark_run(name: str, algorithm: str, first_seed: int, seed: int) -> int:
    budget = {"max_evaluations": EVALUATIONS, "stop_when_solved": False}
    return gpmark.evolve(
        name, algorithm, seed=first_seed + seed, threads=1, progress=False, **budget
    ).evaluations


def race(name: str, seeds: int) -> None:
    """The two take turns, so that both meet the same noise. All runs are equally long."""
    peer, ours = [], []
    for seed in range(seeds):
        peer.append(rate(lambda _, seed=seed: deap_run(name, seed), 0))
        ours.append([rate(partial(gpmark_run, name, one, 1000 * seed), 0.4) for one in ALGORITHMS])
    mean = harmonic_mean(peer)
    cells = [
        f"{own / 1e6:.2f} M ({own / mean:,.0f}×)"
        for own in map(harmonic_mean, zip(*ours, strict=True))
    ]
    row([name, f"{mean:,.0f} ({min(peer):,.0f} to {max(peer):,.0f})", *cells])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("problems", nargs="*", default=["parity-5", "mux-11", "quartic"])
    parser.add_argument("--seeds", type=int, default=6, help="DEAP's runs of each problem")
    options = parser.parse_args()
    np.seterr(all="ignore")
    header("Problem", "DEAP (its seeds' range)", *ALGORITHMS)
    for name in options.problems:
        race(name, options.seeds)


if __name__ == "__main__":
    main()
