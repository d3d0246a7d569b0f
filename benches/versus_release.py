"""This build beside another, such as the last release: engine speed, tables and laws.

The two take each case in turns, at default settings, and times are CPU seconds. FOLDER is as in
`cases.py`, with `feynman.csv` and `regression/`.
"""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

import cases
import pandas as pd
from timing import cpu_seconds

import gpmark


def run_engine(name: str, seed: int) -> dict[str, float]:
    problem, algorithm = name.split()
    budget: Any = {"max_evaluations": 500_000, "stop_when_solved": False, "threads": 1}
    return {"seconds": cpu_seconds(lambda: gpmark.evolve(problem, algorithm, seed=seed, **budget))}


def suites(folder: Path) -> dict[str, tuple[Any, list[Any]]]:
    problems, algorithms = ("parity-5", "mux-11", "quartic"), ("standard", "density-fitness")
    laws = [
        *cases.read_laws(folder / "feynman.csv"),
        *cases.read_laws(Path(__file__).with_name("laws.csv")),
    ]
    return {
        "engine": (run_engine, [f"{one} {other}" for one in problems for other in algorithms]),
        "pmlb": (cases.fit_table, cases.pmlb_tables(folder, "tune")),
        "regression": (cases.fit_table, sorted((folder / "regression").glob("*.csv"))),
        "laws": (cases.fit_law, laws),
    }


def serve(folder: Path) -> None:
    known = suites(folder)
    for line in sys.stdin:
        suite, index, seed = json.loads(line)
        measure, inputs = known[suite]
        print(json.dumps(measure(inputs[index], seed)), flush=True)


def by_case(names: list[str], this: pd.DataFrame, other: pd.DataFrame) -> pd.DataFrame:
    """Median seconds, and the median of the seeds' ratios, so that no case hides in a mean."""
    seconds = pd.DataFrame({"this": this.seconds, "other": other.seconds})
    seconds["ratio"] = seconds.this / seconds.other
    return seconds.groupby(lambda at: names[at % len(names)], sort=False).median().round(3)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("other", nargs="?", help="the folder that holds the other build's package")
    parser.add_argument("--suites", default="engine,pmlb,regression,laws")
    parser.add_argument("--seeds", type=int, default=2)
    options = parser.parse_args()
    if options.other is None:
        serve(options.folder)
        return
    command, pipe = [sys.executable, __file__, options.folder], subprocess.PIPE
    builds = {
        name: subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, env=os.environ | path)
        for name, path in {"this": {}, "other": {"PYTHONPATH": options.other}}.items()
    }
    for suite in options.suites.split(","):
        rows = []
        for seed in range(options.seeds):
            for index in range(len(suites(options.folder)[suite][1])):
                for build in builds.values():
                    print(json.dumps([suite, index, seed]), file=build.stdin, flush=True)
                    rows.append(json.loads(build.stdout.readline()))
        this, other = (pd.DataFrame(rows[at::2]) for at in range(2))
        figures = {
            "this": this.mean(),
            "other": other.mean(),
            "error of the gap": (this - other).sem(),
        }
        print(
            f"{suite}: means of {len(this)}", pd.DataFrame(figures).round(4), sep="\n", flush=True
        )
        if suite == "engine":
            print(by_case(suites(options.folder)[suite][1], this, other), flush=True)
    for build in builds.values():
        build.communicate()


if __name__ == "__main__":
    main()
