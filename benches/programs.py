"""The ant, typed GP on Spambase and a compiled tree's call, each beside DEAP.

Both libraries get the settings of DEAP's own example, within a depth of 17 and 300 nodes, and for
the ant also the standard GP of versus_deap.py. DEAP makes no deep copies.
"""

import argparse
import math
import operator
import random
import time
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import mean, stdev
from typing import Any

import numpy as np
from deap import algorithms, base, creator, gp, tools
from timing import duration, header, row
from versus_deap import deap_run

import gpmark
from gpmark import problems

GENERATIONS, STEPS, SIDE = 40, 600, 32
creator.create("Higher", base.Fitness, weights=(1.0,))
creator.create("Member", gp.PrimitiveTree, fitness=creator.Higher)


def deap_example(primitives: Any, fitness: Any, size: int, tournament: int, seed: int) -> Any:
    """The evaluations and the best tree of `eaSimple`."""

    def clone(member: Any) -> Any:
        copy = creator.Member(member)
        copy.fitness.wvalues = member.fitness.wvalues
        return copy

    def limited(vary: Any, *members: Any) -> list[Any]:
        pairs = zip(list(map(clone, members)), vary(*members), strict=True)
        return [new if len(new) <= 300 and new.height <= 17 else old for old, new in pairs]

    random.seed(seed)
    box, best = base.Toolbox(), tools.HallOfFame(1)
    mutate = partial(gp.mutUniform, expr=partial(gp.genFull, min_=0, max_=2), pset=primitives)
    box.clone, box.evaluate = clone, lambda tree: (fitness(tree),)
    box.mate, box.mutate = partial(limited, gp.cxOnePoint), partial(limited, mutate)
    box.select = partial(tools.selTournament, tournsize=tournament)
    members = [creator.Member(gp.genHalfAndHalf(primitives, 1, 2)) for _ in range(size)]
    log = algorithms.eaSimple(members, box, 0.5, 0.2, GENERATIONS, halloffame=best, verbose=False)
    return sum(log[1].select("nevals")), best[0]


def example_settings(size: int, tournament: int) -> gpmark.Algorithm:
    return gpmark.StandardGP(
        population_size=size,
        tournament_size=tournament,
        elites=0,
        initial_depth=(1, 2),
        crossover_probability=0.5,
        mutation_probability=0.2,
        mutations="subtree",
    )


def evolve(problem: Any, algorithm: Any, seed: int, **budget: Any) -> gpmark.Result:
    options = {"threads": 1, "progress": False, "stop_when_solved": False}
    return gpmark.evolve(problem, algorithm, seed=seed, **options, **budget)


class Ant:
    """The one simulator that both libraries drive. `seconds` is the time spent within programs."""

    def __init__(self) -> None:
        rows = problems.ant().trail.split()
        self.trail = bytes(mark == "#" for mark in "".join(rows))
        self.seconds = 0.0

    def eaten(self, program: Callable[[], object]) -> int:
        start = time.process_time()
        self.x, self.y, self.dx, self.dy, self.steps = 0, 0, 1, 0, STEPS
        self.food, self.count = bytearray(self.trail), 0
        while self.steps:
            program()
        self.seconds += time.process_time() - start
        return self.count

    def move(self) -> None:
        if self.steps:
            self.steps -= 1
            self.x, self.y = (self.x + self.dx) % SIDE, (self.y + self.dy) % SIDE
            if self.food[self.y * SIDE + self.x]:
                self.food[self.y * SIDE + self.x] = 0
                self.count += 1

    def left(self) -> None:
        if self.steps:
            self.dx, self.dy, self.steps = self.dy, -self.dx, self.steps - 1

    def right(self) -> None:
        if self.steps:
            self.dx, self.dy, self.steps = -self.dy, self.dx, self.steps - 1

    def if_food_ahead(self, then: Callable[[], None], otherwise: Callable[[], None]) -> None:
        ahead = (self.y + self.dy) % SIDE * SIDE + (self.x + self.dx) % SIDE
        then() if self.food[ahead] else otherwise()


def deap_ant(ant: Ant) -> tuple[Any, Any]:
    def in_turn(*steps: Callable[[], None]) -> None:
        for step in steps:
            step()

    primitives = gp.PrimitiveSet("main", 0)
    primitives.addPrimitive(partial(partial, ant.if_food_ahead), 2, "if_food_ahead")
    for arity in (2, 3):
        primitives.addPrimitive(partial(partial, in_turn), arity, f"prog{arity}")
    for action in (ant.move, ant.left, ant.right):
        primitives.addTerminal(action)
    return primitives, lambda tree: ant.eaten(gp.compile(tree, primitives))


def own_ant(ant: Ant) -> problems.Problem:
    sensor = gpmark.Primitive(ant.if_food_ahead, lazy=True)
    sequences = {"prog2": (gpmark.progn, 2), "prog3": (gpmark.progn, 3)}
    return problems.custom(
        lambda programs: list(map(ant.eaten, programs)),
        functions=[sensor, sequences, ant.move, ant.left, ant.right],
        compiled=True,
    )


def race_ants(title: str, peer: Any, algorithm: Any, seeds: int, **budget: int) -> None:
    """The three take turns, so that all meet the same noise."""
    ant = Ant()

    def ours(problem: Any, runs: int, seed: int) -> int:
        seeds = range(runs * seed, runs * (seed + 1))
        return sum(evolve(problem, algorithm, one, **budget).evaluations for one in seeds)

    entrants = {
        "DEAP": partial(peer, deap_ant(ant)),
        "The same simulator, `compiled=True`": partial(ours, own_ant(ant), 1),
        "The built-in `ant`": partial(ours, "ant", 10),
    }
    totals = np.zeros((len(entrants), 3))
    for seed in range(seeds):
        for total, work in zip(totals, entrants.values(), strict=True):
            ant.seconds, start = 0.0, time.process_time()
            evaluations, seconds = work(seed), time.process_time() - start
            total += evaluations, seconds, seconds - ant.seconds
    header(title, "An evaluation", "Beside DEAP", "Outside the simulation")
    costs = totals[:, 1:] / totals[:, :1]
    for name, (whole, outside) in zip(entrants, costs, strict=True):
        share = duration(outside) if outside < whole else ""
        row([name, duration(whole), f"{costs[0, 0] / whole:.3g}×", share])
    print()


def deap_spambase(mails: list[list[float]], seed: int) -> tuple[int, Callable[[], float]]:
    """As in DEAP's example, each tree is scored on 400 mails of its own."""
    primitives = gp.PrimitiveSetTyped("main", [float] * (len(mails[0]) - 1), bool)
    numbers = [operator.add, operator.sub, operator.mul, lambda a, b: a / b if b else 1.0]
    parts = [(one, [float, float], float) for one in numbers]
    parts += [(one, [float, float], bool) for one in (operator.lt, operator.eq)]
    parts += [(one, [bool, bool], bool) for one in (operator.and_, operator.or_)]
    parts += [(operator.not_, [bool], bool)]
    parts += [(lambda test, a, b: a if test else b, [bool, float, float], float)]
    for index, part in enumerate(parts):
        primitives.addPrimitive(*part, name=f"f{index}")
    primitives.addEphemeralConstant("number", partial(random.uniform, 0, 100), float)
    for truth in (False, True):
        primitives.addTerminal(truth, bool)
    cases = [(mail[:-1], bool(mail[-1])) for mail in mails]

    def accuracy(tree: Any, count: int = 400) -> float:
        rule = gp.compile(tree, primitives)
        return sum(bool(rule(*x)) is y for x, y in random.sample(cases, count)) / count

    evaluations, best = deap_example(primitives, accuracy, 100, 3, seed)
    return evaluations, partial(accuracy, best, len(cases))


def race_spambase(file: Path, seeds: int) -> None:
    table = np.loadtxt(file, delimiter=",")
    choice = {"if": gpmark.Primitive(takes=[bool, float, float])}
    problem = problems.classification(
        table[:, :-1],
        table[:, -1],
        functions=["and or not < eq + - * %", choice],
        constants=[(0, 100), problems.Fixed(False, True)],
    )

    def ours(algorithm: Any, seed: int, **budget: int) -> tuple[int, Callable[[], float]]:
        result = evolve(problem, algorithm, seed, **budget)
        return result.evaluations, lambda: result.fitness

    same = partial(ours, example_settings(100, 3), max_generations=GENERATIONS)
    longer = partial(ours, max_evaluations=50_000)
    small = gpmark.DensityFitness(max_size=40, initial_depth=(1, 2))
    entrants = {
        "DEAP, on 400 rows a tree": (partial(deap_spambase, table.tolist()), 1),
        "The same settings, on all rows": (same, 10),
        "`DensityFitness()`": (partial(longer, gpmark.DensityFitness()), 1),
        "`DensityFitness(max_size=40, initial_depth=(1, 2))`": (partial(longer, small), 1),
    }
    found: dict[str, list[tuple[float, ...]]] = {name: [] for name in entrants}
    for seed in range(seeds):
        for name, (work, runs) in entrants.items():
            for one in range(runs * seed, runs * (seed + 1)):
                start = time.process_time()
                evaluations, accuracy = work(one)
                found[name].append((time.process_time() - start, evaluations, accuracy()))
    header("Spambase", "A run", "An evaluation", "Beside DEAP", "Mean accuracy")
    peer = None
    for name, runs in found.items():
        seconds, evaluations, accuracy = map(mean, zip(*runs, strict=True))
        cost, error = seconds / evaluations, stdev(run[2] for run in runs) / len(runs) ** 0.5
        peer = peer or cost
        row(
            [
                name,
                duration(seconds),
                duration(cost),
                f"{peer / cost:.3g}×",
                f"{accuracy:.1%} ± {error:.1%}",
            ]
        )
    print()


def race_calls() -> None:
    def relu(a: float) -> float:
        return a if a > 0 else 0.0

    scope = {"relu": relu, "sin": math.sin}
    primitives = gp.PrimitiveSet("main", 2)
    primitives.renameArguments(ARG0="x", ARG1="y")
    for function in (operator.add, operator.sub, operator.mul):
        primitives.addPrimitive(function, 2)
    for function in scope.values():
        primitives.addPrimitive(function, 1)
    term, text = "(x*y + 1.5)*(x - y*y)", "mul(add(mul(x, y), 1.5), sub(x, mul(y, y)))"
    formulas = {
        "x + y": "add(x, y)",
        term: text,
        f"sin({term}) + x*sin(y)": f"add(sin({text}), mul(x, sin(y)))",
        f"relu({term}) - relu(x)*relu(y)": f"sub(relu({text}), mul(relu(x), relu(y)))",
    }
    long = " + ".join([term] * 8), "add(" * 7 + text + f", {text})" * 7
    header("Formula", "Nodes", "A lambda", "Compiled", "Beside the lambda", "DEAP's `compile`")
    for formula, text in [*formulas.items(), long]:
        tree = gpmark.Tree.from_deap(text)
        calls = [eval(f"lambda x, y: {formula}", scope), tree.compile("x y", functions=[relu])]
        calls.append(gp.compile(text, primitives))
        assert np.allclose([call(0.7, 0.2) for call in calls], calls[0](0.7, 0.2))
        timers = [
            timeit.Timer("f(0.7, 0.2)", globals={"f": f}, timer=time.process_time) for f in calls
        ]
        hand, ours, peer = np.min(
            [[one.timeit(20_000) for one in timers] for _ in range(7)], axis=0
        )
        name = f"`{formula}`" if formula in formulas else "The second, added up eight times"
        times = [f"{one / 20_000 * 1e9:.0f} ns" for one in (hand, ours, peer)]
        row([name, tree.size, *times[:2], f"{ours / hand:.2f}×", times[2]])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--spambase", type=Path, help="the UCI table, with no header")
    parser.add_argument("--only", choices=["ant", "standard-ant", "spambase", "calls"])
    parser.add_argument("--seeds", type=int, default=5, help="of the examples' runs")
    given = parser.parse_args()
    evolve("ant", "standard", 0, max_generations=1)  # Imports are no part of a rate.
    if given.only in (None, "ant"):

        def example(task: Any, seed: int) -> int:
            return deap_example(*task, 300, 7, seed)[0]

        settings = example_settings(300, 7)
        race_ants(
            "The example's settings", example, settings, given.seeds, max_generations=GENERATIONS
        )
    if given.only in (None, "standard-ant"):

        def standard(task: Any, seed: int) -> int:
            return deap_run("ant", seed, task=task)

        race_ants("Standard GP", standard, "standard", 1, max_evaluations=50_000)
    if given.only in (None, "spambase") and given.spambase:
        race_spambase(given.spambase, 2 * given.seeds)
    if given.only in (None, "calls"):
        race_calls()


if __name__ == "__main__":
    main()
