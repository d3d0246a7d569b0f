"""The test error that each budget buys, and how soon it reaches another build's default fit.

Tables are named as in `regression/` and `pmlb/` of FOLDER, and are split 3 to 1. The error is
1 − R², averaged over the splits on a log scale. Times are CPU seconds on one thread.
"""

import argparse
import io
import json
import os
import subprocess
import sys
from pathlib import Path

import cases
import numpy as np
import pandas as pd

import gpmark


def measure(options: argparse.Namespace) -> pd.DataFrame:
    files = {file.name.split(".")[0]: file for file in sorted(options.folder.glob("*/*.csv*"))}
    names = options.tables or [name for name in files if files[name].parent.name == "regression"]
    limit, rows = "max_time" if options.seconds else "max_evaluations", []
    for name, seed in ((name, seed) for name in names for seed in options.splits):
        X, X_test, y, y_test = cases.split(files[name], seed)
        for budget in options.seconds or options.evaluations:
            settings = {limit: budget, "max_size": options.max_size}
            model, seconds = cases.timed_fit(X, y, seed, **settings)
            error = np.log(1 - cases.score(y_test, model.predict(X_test)))
            rows.append([name, budget, error, seconds, model.tree_.size])
    fits = pd.DataFrame(rows, columns=["table", "budget", "error", "seconds", "size"])
    means = fits.groupby(["table", "budget"]).mean().reset_index()
    return means.assign(error=np.exp(means.error))


def other_build(options: argparse.Namespace) -> pd.DataFrame:
    command = [sys.executable, __file__, options.folder, "--csv", "--splits", *options.splits]
    command += ["--tables", *options.tables] if options.tables else []
    environment = os.environ | {"PYTHONPATH": options.other}
    text = subprocess.check_output(list(map(str, command)), env=environment, text=True)
    return pd.read_csv(io.StringIO(text), index_col="table")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--tables", nargs="+", help="default: all of regression/")
    parser.add_argument("--splits", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--evaluations", type=int, nargs="+", default=[100_000])
    parser.add_argument("--seconds", type=float, nargs="+", help="in the place of evaluations")
    parser.add_argument("--max-size", type=int, default=50)
    parser.add_argument("--config", type=json.loads, default={}, help="changes to tuned numbers")
    parser.add_argument("--other", help="the folder that holds another build's package")
    parser.add_argument("--csv", action="store_true")
    options = parser.parse_args()
    gpmark.SymbolicRegressor._config = options.config
    fits = measure(options)
    if options.csv:
        print(fits.to_csv(index=False))
        return
    table = fits.pivot_table(["error", "seconds", "size"], "table", "budget")
    if options.other:
        other = other_build(options)
        reached = fits[fits.error <= fits.table.map(other.error)].groupby("table").seconds.min()
        table["other", "error"], table["other", "seconds"] = other.error, other.seconds
        table["time to that error", "share"] = reached / other.seconds
    table.loc["geometric mean"] = np.exp(np.log(table).mean(skipna=False))
    print(table.round(4).to_string())


if __name__ == "__main__":
    main()
