"""How one fit gains from threads and from Dask workers, in wall time. It needs an idle machine.

The serial share on Dask is the calling process's CPU time over the time of the same fit on one
thread. Amdahl's law then bounds the gain from any number of workers. On threads it is the share
that explains the measured gain (Karp and Flatt 1990).
"""

import argparse
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import numpy as np
from cases import split
from timing import header, row

import gpmark

MANY_WORKERS = 64


class Timed(NamedTuple):
    seconds: float
    own_cpu_seconds: float
    formula: str


def friedman(rows: int) -> tuple[Any, Any]:
    rng = np.random.default_rng(0)
    X = rng.uniform(0, 1, (rows, 10))
    y = 10 * np.sin(np.pi * X[:, 0] * X[:, 1]) + 20 * (X[:, 2] - 0.5) ** 2 + X[:, 3:5] @ [10, 5]
    return X, y + rng.normal(size=rows)


def timed(data: tuple[Any, Any], **options: Any) -> Timed:
    model = gpmark.SymbolicRegressor(**options)
    wall, cpu = time.perf_counter(), time.process_time()
    model.fit(*data)
    return Timed(time.perf_counter() - wall, time.process_time() - cpu, model.formula_)


def pairs(data: tuple[Any, Any], seeds: int, spread: Any, **options: Any) -> list[list[Timed]]:
    """For each seed, the fit on one thread and the same fit with the options in `spread`."""
    found = [
        [timed(data, random_state=seed, **options, **more) for more in ({}, spread)]
        for seed in range(seeds)
    ]
    assert all(alone.formula == shared.formula for alone, shared in found)
    return found


def on_threads(tables: dict[str, tuple[Any, Any]], options: argparse.Namespace) -> None:
    count = options.count
    header("Table", "Islands", "One thread", f"{count} threads", "Gain", "Serial share")
    for name, data in tables.items():
        for islands in options.islands or [None]:
            found = pairs(data, options.seeds, {"n_jobs": count}, islands=islands)
            alone, shared = (median(pair[at].seconds for pair in found) for at in (0, 1))
            gain = median(one.seconds / many.seconds for one, many in found)
            serial = (count / gain - 1) / (count - 1)
            times = f"{alone:.2f} s", f"{shared:.2f} s"
            row([name, islands or "default", *times, f"{gain:.2f}×", f"{serial:.1%}"])


@contextmanager
def local_cluster(workers: int) -> Iterator[Any]:
    """The scheduler has a process of its own, so that its time does not count as the caller's."""
    from distributed import Client

    serve = (
        "import sys; from distributed import LocalCluster\n"
        f"with LocalCluster(n_workers={workers}, threads_per_worker=1, host='127.0.0.1',"
        " dashboard_address='127.0.0.1:0') as cluster:\n"
        "    print(cluster.scheduler_address, flush=True); sys.stdin.read()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", serve], text=True, **pipes) as cluster:
        with Client(cluster.stdout.readline().strip()) as client:
            yield client
        cluster.communicate()


def on_dask(tables: dict[str, tuple[Any, Any]], options: argparse.Namespace) -> None:
    count = options.count
    bound = f"Bound for {MANY_WORKERS}"
    header("Table", "Islands", "One thread", f"{count} workers", "Gain", "Serial share", bound)
    with local_cluster(count) as client:
        # The workers' imports are no part of a long fit.
        timed(friedman(100), executor=client, islands=2 * count)
        for name, data in tables.items():
            for islands in options.islands or [2 * count]:
                budget = {"islands": islands, "max_evaluations": options.evaluations}
                ((alone, shared),) = pairs(data, 1, {"executor": client}, **budget)
                serial = shared.own_cpu_seconds / alone.own_cpu_seconds
                gains = alone.seconds / shared.seconds, 1 / (serial + (1 - serial) / MANY_WORKERS)
                times = f"{alone.seconds:.1f} s", f"{shared.seconds:.1f} s"
                row(
                    [name, islands, *times, f"{gains[0]:.2f}×", f"{serial:.1%}", f"{gains[1]:.0f}×"]
                )


def main() -> None:
    races = {"threads": on_threads, "dask": on_dask}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("race", choices=races)
    parser.add_argument("tables", nargs="*", type=Path, help="CSV files; the target comes last")
    parser.add_argument("--count", type=int, default=2, help="of threads or workers")
    parser.add_argument("--islands", type=int, nargs="+")
    parser.add_argument("--seeds", type=int, default=3, help="on threads")
    parser.add_argument("--evaluations", type=int, default=2_000_000, help="on Dask")
    options = parser.parse_args()
    tables = {file.name: tuple(split(file, 0)[::2]) for file in options.tables}
    races[options.race](tables or {"Friedman, 10,000 rows": friedman(10_000)}, options)


if __name__ == "__main__":
    main()
