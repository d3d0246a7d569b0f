"""Experiments, their folders, statistics and reports. The usual one is 8 cells of 100 trials."""

import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

from plots import saved

import gpmark
from gpmark import Experiment, Grid, Results, plots

SCRATCH = tempfile.TemporaryDirectory()
TRIALS = (2, 100, 1000)
PROBLEMS = ["mux-6", "parity-4"]
# Small populations, so that the time is the driver's and not the trials'.
ALGORITHMS = {f"p{size}": gpmark.StandardGP(population_size=size) for size in (4, 6, 8, 10)}


def experiment(scale: int) -> Experiment:
    return Experiment(PROBLEMS, ALGORITHMS, trials=TRIALS[scale], max_generations=100)


def scratch() -> Path:
    return Path(tempfile.mkdtemp(dir=SCRATCH.name))


@cache
def finished(scale: int) -> Path:
    experiment(scale).run(folder := scratch(), jobs=1, progress=False)
    return folder


def loaded(scale: int) -> Results:
    return Results.load(finished(scale))


@cache
def gridded(scale: int) -> Path:
    """4, 40 or 400 arms of 30 trials, on one problem."""
    grid = Grid("standard", population_size=[10, 15, 20, 25], max_size=range(20, 20 + 10**scale))
    Experiment("mux-3", grid, max_evaluations=400).run(folder := scratch(), jobs=1, progress=False)
    return folder


def with_trials(scale: int) -> Callable[[], object]:
    results = loaded(scale)
    others = results.trials.assign(algorithm="other " + results.trials["algorithm"])
    others.to_csv(path := scratch() / "others.csv", index=False)
    return partial(results.with_trials, path)


def command(*arguments: object) -> Callable[[], object]:
    line = [sys.executable, "-m", "gpmark", *map(str, arguments)]
    return partial(subprocess.run, line, check=True, capture_output=True)


def running(jobs: int, scale: int) -> Callable[[], object]:
    short = Experiment(PROBLEMS, ALGORITHMS, trials=TRIALS[scale], max_generations=0)
    return partial(short.run, scratch(), jobs=jobs, progress=False)


def from_toml(scale: int) -> Callable[[], object]:
    tables = (f'[algorithms.a{n}]\nname = "alps"\nage_gap = {n + 1}\n' for n in range(10**scale))
    (path := scratch() / "study.toml").write_text('problems = ["mux-6"]\n' + "".join(tables))
    return partial(Experiment.from_toml, path)


def killed(scale: int) -> Callable[[], object]:
    """A folder with many batches that were never merged."""
    folder = scratch()
    (folder / "batches").mkdir()
    shutil.copy(finished(0) / "experiment.json", folder)
    for number in range((1, 30, 300)[scale]):
        for name in ("trials.parquet", "history.parquet"):
            shutil.copy(finished(0) / name, folder / "batches" / f"{number}-{name}")
    return partial(Results.load, folder)


CASES: dict[str, Callable[[int], Callable[[], object]]] = {
    "run, empty trials, jobs=1": partial(running, 1),
    "run, empty trials, jobs=2": partial(running, 2),
    "run, nothing left to do": lambda scale: partial(experiment(scale).run, finished(scale)),
    "from_toml": from_toml,
    "Results.load": lambda scale: partial(Results.load, finished(scale)),
    "Results.load after a kill": killed,
    "trials": lambda scale: partial(getattr, loaded(scale), "trials"),
    "history": lambda scale: partial(getattr, loaded(scale), "history"),
    "summary": lambda scale: loaded(scale).summary,
    "compare": lambda scale: loaded(scale).compare,
    "compare, all pairs": lambda scale: partial(loaded(scale).compare, all_pairs=True),
    "friedman": lambda scale: loaded(scale).friedman,
    "summary, a grid": lambda scale: Results.load(gridded(scale)).summary,
    "compare, a grid": lambda scale: Results.load(gridded(scale)).compare,
    "plots.grid": lambda scale: partial(saved, plots.grid, Results.load(gridded(scale))),
    "plots.critical_difference": lambda scale: partial(
        saved, plots.critical_difference, loaded(scale).friedman()
    ),
    "with_trials": with_trials,
    "report, page only": lambda scale: partial(loaded(scale).report, scratch() / "r", files=False),
    "gpmark report": lambda scale: command("report", finished(scale), "--out", scratch() / "r"),
    "gpmark report, a grid": lambda scale: command("report", gridded(scale)),
    "gpmark compare": lambda scale: command("compare", "mux-3", "--trials", (1, 30, 300)[scale]),
}
