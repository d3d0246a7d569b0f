"""Problems, runs, populations and checkpoints."""

import contextlib
import io
import pickle
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

import gpmark
from gpmark import algorithms, problems
from gpmark.cli import main

POPULATION = (10, 500, 5000)
ROWS = (5, 1000, 10_000)
GENERATIONS = (0, 20, 20)

Case = Callable[[int], Callable[[], object]]
evolve = partial(gpmark.evolve, stop_when_solved=False, progress=False)


def data(rows: int) -> tuple[np.ndarray, np.ndarray]:
    X = np.random.default_rng().normal(size=(rows, 5))
    return X, X[:, 0] * np.tanh(X[:, 1]) + X[:, 2]


def by_population(
    name: str | None, problem: object = "quartic", settings: object = (), **options: object
) -> Case:
    def case(scale: int) -> Callable[[], object]:
        algorithm = algorithms.get(name, population_size=POPULATION[scale], **dict(settings))
        return partial(evolve, problem, algorithm, max_generations=GENERATIONS[scale], **options)

    return case


def by_rows(make: Callable[[np.ndarray, np.ndarray], problems.Problem]) -> Case:
    return lambda scale: partial(
        evolve, make(*data(ROWS[scale])), max_generations=GENERATIONS[scale]
    )


def of_result(work: Callable[[gpmark.Result], object], **options: object) -> Case:
    return lambda scale: partial(work, by_population("standard", **options)(scale)())


def of_run(work: Callable[[gpmark.Run], object], problem: object = "quartic") -> Case:
    def case(scale: int) -> Callable[[], object]:
        run = gpmark.Run(problem, gpmark.StandardGP(population_size=POPULATION[scale]))
        return lambda: [work(run) for _ in range(20)]

    return case


def checkpoint(*, resumed: bool) -> Case:
    def case(scale: int) -> Callable[[], object]:
        folder, run = tempfile.TemporaryDirectory(), by_population("standard")(scale)
        if resumed:
            run(checkpoint=Path(folder.name, "run"))
        return lambda: run(checkpoint=Path(folder.name, "run"))

    return case


def command(scale: int) -> Callable[[], object]:
    sizes = f"--population-size {POPULATION[scale]} --max-generations {GENERATIONS[scale]}"

    def run() -> None:
        with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(io.StringIO()):
            files = ["--history", f"{folder}/history.csv", "--save-trees", f"{folder}/trees.txt"]
            main(["run", "parity-7", *sizes.split(), *files])

    return run


def truth_table(scale: int) -> Callable[[], object]:
    X, y = data(10 * ROWS[scale])
    return partial(problems.truth_table, X > 0, y > 0)


BY_SIZE = problems.custom(lambda trees: [-abs(tree.size - 30) for tree in trees], terminals="x y")
UNIFORM = {"parents": lambda population, n, rng: rng.integers(len(population), size=n)}
SWAP = {"crossover": lambda a, b, rng: a.replace(rng.integers(a.size), b.subtree(b.size // 2))}

CASES: dict[str, Case] = {
    **{f"evolve, {name}": by_population(name) for name in algorithms.BY_NAME},
    "evolve, Boolean": by_population(None, "mux-11"),
    "evolve, a benchmark": by_population(None, "nguyen-7"),
    "evolve, custom on trees": by_population("density-fitness", BY_SIZE),
    "evolve, a parents hook": by_population("density-fitness", settings=UNIFORM),
    "evolve, own crossover": by_population("standard", settings=SWAP),
    "evolve, a genealogy": by_population("standard", genealogy=True),
    **{
        f"evolve, {name} crossover": by_population("standard", settings={"crossover": name})
        for name in ("one-point", "uniform", "size-fair")
    },
    "evolve, four islands": by_population("standard", islands=4),
    "evolve, a callback": by_population("density-fitness", callback=lambda population: False),
    "evolve, regression": by_rows(partial(problems.regression, functions="+ - * tanh")),
    "evolve, a NumPy function": by_rows(
        partial(problems.regression, functions=["+ - *", {"own": np.tanh}])
    ),
    "evolve, custom on outputs": by_rows(
        lambda X, y: problems.custom(lambda outputs: outputs[:, 0], X=X)
    ),
    "evolve, to a checkpoint": checkpoint(resumed=False),
    "evolve, from a checkpoint": checkpoint(resumed=True),
    "problems.regression": lambda scale: partial(problems.regression, *data(10 * ROWS[scale])),
    "problems.truth_table": truth_table,
    "parity's cases": lambda scale: problems.parity((3, 14, 17)[scale]).cases,
    "problem.fitness": of_result(lambda result: result.problem.fitness(result.population)),
    "result.history": of_result(lambda result: result.history),
    "pickle a result": of_result(lambda result: pickle.loads(pickle.dumps(result))),
    "population.trees": of_result(lambda result: result.population.trees),
    "population.density": of_result(lambda result: result.population.density),
    "population.errors": of_result(lambda result: result.population.errors),
    "result.genealogy": of_result(lambda result: result.genealogy, genealogy=True),
    "result.ancestry": of_result(gpmark.Result.ancestry, genealogy=True),
    "result.lineage": of_result(gpmark.Result.lineage, genealogy=True),
    "result.operator_success": of_result(gpmark.Result.operator_success, genealogy=True),
    "Run.step, 20 times": of_run(gpmark.Run.step),
    "Run.insert, 20 times": of_run(lambda run: run.insert(["(* x x)"])),
    "Run.rescore, 20 times": of_run(gpmark.Run.rescore),
    "Run.result, 20 times": of_run(gpmark.Run.result),
    "Run.ask and tell, 20 times": of_run(
        lambda run: run.tell([-abs(tree.size - 30) for tree in run.ask()]),
        problems.custom(None, terminals="x y"),
    ),
    "gpmark run": command,
}
