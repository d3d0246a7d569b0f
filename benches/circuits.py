"""The size of evolved circuits, and the effort of parity with defined functions.

python benches/circuits.py gates FOLDER   the PLA files of the suite by Kalkreuth et al. in FOLDER
python benches/circuits.py tuning         the generated circuits that the defaults were chosen on
python benches/circuits.py nodes          parity-5 and mux-11 after a million evaluations
python benches/circuits.py defined        parity-11, with defined functions and without
"""

import argparse
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from timing import header, row

import gpmark
from gpmark import problems

# No setting was chosen on these seeds.
FIRST_SEED = 1_000_000
# The two-input gates of the suite's own netlists.
NETLISTS = {"add3": 19, "add4": 31, "mul3": 33, "mcomp3": 24, "alu3": 81, "epar8": 7}
# Inputs, outputs, and the output word of each input word.
GENERATED: dict[str, tuple[int, int, Callable[[NDArray[Any]], NDArray[Any]]]] = {
    "subtractor-4": (9, 5, lambda c: (c & 15) - (c >> 4 & 15) - (c >> 8)),
    "adder-6": (12, 7, lambda c: (c & 63) + (c >> 6)),
    "multiply-add": (7, 5, lambda c: (c & 7) * (c >> 3 & 3) + (c >> 5)),
    "signed-multiplier-3": (6, 6, lambda c: ((c & 7 ^ 4) - 4) * ((c >> 3 ^ 4) - 4)),
    "multiplier-4": (8, 8, lambda c: (c & 15) * (c >> 4)),
    "maximum-4": (8, 4, lambda c: np.maximum(c & 15, c >> 4)),
    "count-7": (7, 3, lambda c: sum(c >> bit & 1 for bit in range(7)) + 0 * c),
    "random-6": (6, 3, lambda c: np.random.default_rng(0).integers(8, size=len(c))),
}


def generated(name: str) -> problems.Problem:
    inputs, outputs, word = GENERATED[name]
    cases = np.arange(2**inputs)
    X, Y = cases[:, None] >> np.arange(inputs) & 1, word(cases)[:, None] >> np.arange(outputs) & 1
    return problems.truth_table(X, Y, functions="and or nand nor xor xnor")


def shrunk(problem: problems.Problem, seconds: float, seed: int, **settings: Any) -> list[object]:
    """The gates and the nodes after so many CPU seconds, and the evaluations to a solution."""
    ends = time.process_time() + seconds
    algorithm = gpmark.HillClimbing(**settings)
    with gpmark.Run(problem, algorithm, seed=seed, threads=1) as run:
        while time.process_time() < ends:
            run.step(20)
        result = run.result()
    if not result.solved:
        return ["unsolved", "", ""]
    X, Y = problem.cases()
    assert (gpmark.evaluate(result.best.children, X, dtype=bool).T == Y).all()
    return [result.best.gates, result.best.size, result.solved_at]


def gates(options: argparse.Namespace) -> None:
    header("Circuit", "The suite's gates", "Gates", "Nodes", "Evaluations to solve")
    for name, known in NETLISTS.items():
        problem = problems.read_pla(Path(options.folder) / f"{name}.pla")
        row([name, known, *shrunk(problem, options.seconds, FIRST_SEED)])


def tuning(options: argparse.Namespace) -> None:
    header("Circuit", "Gates", "Nodes", "Evaluations to solve")
    for name in GENERATED:
        row([name, *shrunk(generated(name), options.seconds, FIRST_SEED)])


def runs(count: int, *arguments: Any, **options: Any) -> tuple[list[gpmark.Result], float]:
    start, seeds = time.process_time(), range(FIRST_SEED, FIRST_SEED + count)
    results = [gpmark.evolve(*arguments, seed=seed, threads=1, **options) for seed in seeds]
    return results, (time.process_time() - start) / count


def nodes(options: argparse.Namespace) -> None:
    header("Problem", "shrink_solutions", "Median nodes", "Range", "CPU seconds a run")
    for problem in ("parity-5", "mux-11"):
        for shrinks in (True, False):
            algorithm = gpmark.DensityLexicase(shrink_solutions=shrinks)
            budget = {"max_evaluations": 1_000_000, "stop_when_solved": False}
            results, seconds = runs(options.runs, problem, algorithm, **budget)
            sizes = [result.best.size if result.solved else np.inf for result in results]
            extremes = f"{min(sizes)} to {max(sizes)}"
            row([problem, shrinks, f"{np.median(sizes):g}", extremes, f"{seconds:.2g}"])


def defined(options: argparse.Namespace) -> None:
    header("Defined functions", "Solved", "Median evaluations", "CPU seconds a run")
    for arities in ((2, 3), ()):
        problem = problems.with_adfs("parity-11", *arities) if arities else "parity-11"
        results, seconds = runs(options.runs, problem, max_evaluations=1_000_000)
        solved = f"{sum(result.solved for result in results)} of {options.runs}"
        effort = np.median([result.evaluations for result in results])
        row([arities or "none", solved, f"{effort:,.0f}", f"{seconds:.2g}"])


if __name__ == "__main__":
    parts = {part.__name__: part for part in (gates, tuning, nodes, defined)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("part", choices=parts)
    parser.add_argument("folder", nargs="?", default=".")
    parser.add_argument("--seconds", type=float, default=30.0, help="of CPU, for each circuit")
    parser.add_argument("--runs", type=int, default=10)
    arguments = parser.parse_args()
    parts[arguments.part](arguments)
