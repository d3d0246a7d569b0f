"""What a researcher's own operators, a run in steps and a genealogy cost, beside DEAP.

All run standard GP on parity-6. DEAP has the same primitives, limits, tournament and elites, with
packed cases and no deep copies, and its crossover is the same two lines.
"""

import argparse
import random
import tempfile
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from deap import gp, tools
from timing import duration, header, rate, row
from versus_deap import deap_run

import gpmark

PROBLEM = "parity-6"


def crossover(a: gpmark.Tree, b: gpmark.Tree, rng: Any) -> gpmark.Tree:
    return a.replace(int(rng.integers(a.size)), b.subtree(int(rng.integers(b.size))))


def deap_crossover(a: gp.PrimitiveTree, b: gp.PrimitiveTree) -> tuple[Any, Any]:
    at, other = a.searchSubtree(random.randrange(len(a))), b.searchSubtree(random.randrange(len(b)))
    a[at], b[other] = b[other], a[at]
    return a, b


def options(evaluations: int, seed: int) -> dict[str, Any]:
    return {"seed": seed, "threads": 1, "max_evaluations": evaluations, "stop_when_solved": False}


def evolved(evaluations: int, seed: int, genealogy: Any = False, **settings: Any) -> gpmark.Result:
    algorithm, budget = gpmark.StandardGP(**settings), options(evaluations, seed)
    return gpmark.evolve(PROBLEM, algorithm, genealogy=genealogy, progress=False, **budget)


def plain(evaluations: int, seed: int, **settings: Any) -> int:
    return evolved(evaluations, seed, **settings).evaluations


def in_steps(evaluations: int, seed: int) -> int:
    run = gpmark.Run(PROBLEM, "standard", **options(evaluations, seed))
    while not run.done:
        run.step()
    return run.evaluations


def with_frame(evaluations: int, seed: int) -> int:
    return len(evolved(evaluations, seed, True).genealogy)


def streamed(evaluations: int, seed: int) -> int:
    with tempfile.TemporaryDirectory() as folder:
        return evolved(evaluations, seed, folder).evaluations


def own_share(evaluations: int) -> float:
    """The seconds for each evaluation that the function takes by itself, on a run's own parents."""
    calls: list[tuple[Any, ...]] = []

    def noted(*arguments: Any) -> gpmark.Tree:
        calls.append(arguments)
        return crossover(*arguments)

    count = evolved(evaluations, 0, crossover=noted).evaluations
    start = time.process_time()
    for arguments in calls:
        crossover(*arguments)
    return (time.process_time() - start) / count


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--evaluations", type=int, default=50_000, help="of a run beside DEAP")
    parser.add_argument("--long", type=int, default=3_000_000, help="of a run with a genealogy")
    parser.add_argument("--seconds", type=float, default=1.5, help="for each of gpmark's rows")
    given = parser.parse_args()
    short, long = given.evaluations, given.long
    streamed(1000, 0), with_frame(1000, 0)  # Imports are no part of a rate.

    def cost(work: Callable[[int], int]) -> float:
        return 1 / rate(work, given.seconds)

    deap = partial(deap_run, PROBLEM, evaluations=short, crossover=deap_crossover)
    peer = cost(deap)
    header(f"Over {short:,} evaluations", "An evaluation", "Beside DEAP")
    rows = {
        "DEAP, a Python crossover": peer,
        "A Python crossover": cost(partial(plain, short, crossover=crossover)),
        "The function's own share of that": own_share(short),
    }
    for name in ("subtree", "one-point", "uniform", "size-fair"):
        rows[f"`{name}`"] = cost(partial(plain, short, crossover=name))
    rows["`subtree`, by `Run.step`"] = cost(partial(in_steps, short))
    for name, seconds in rows.items():
        row([name, duration(seconds), f"{peer / seconds:,.1f}×"])

    print()
    header("Genealogy", "An evaluation", "Beside none")
    none = cost(partial(plain, long))
    for name, seconds in {
        "None": none,
        "In memory": cost(partial(plain, long, genealogy=True)),
        "In memory, and then as a frame": cost(partial(with_frame, long)),
        "Streamed to Parquet": cost(partial(streamed, long)),
    }.items():
        row([name, duration(seconds), f"{seconds / none:.2f}×"])
    history = cost(partial(deap, history=tools.History))
    row(["DEAP's `History`", duration(history), f"{history / peer:.2f}×"])


if __name__ == "__main__":
    main()
