"""What each heuristic of a fit earns: the default, and then the default without it.

FOLDER is as in `cases.py`, with `feynman.csv`. Only the tables marked `tune` are used. Each figure
is the mean change from the default on the same cases and seeds, with its standard error.
"""

import argparse
import json
import re
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).with_name("trust")))

import cases
import generators
import numpy as np
import pandas as pd
from timing import header, row

import gpmark

WITHOUT: dict[str, dict[str, Any]] = {
    "Restarts": {"schedule": {"restart_share": 0}},
    "Restarts' sparsity": {"restart": {"sparsity": 0}},
    "Power-law templates": {"restart": {"template_start": 0}},
    "Rewrites": {
        "rewrites": {"attempts": 0},
        "search": {"rewrite_rate": 0},
        "restart": {"rewrite_rate": 0},
    },
    "Terms from the residuals": {
        "search": {"residual_rates": [0, 0]},
        "restart": {"residual_rates": [0, 0]},
    },
    "Smaller problems": {"reductions": {"share": 0}},
    "Refusing fitted shapes": {"evolution": {"most_visits": 255}},
    "A first power law": {"evolution": {"power_law_variables": 0}},
    "Giving up early": {"search": {"leeway": 50}, "restart": {"leeway": 50}},
    "Pruning": {"optimiser": {"pruning_rounds": 1}},
    "A low price in the search": {"search": {"price": 1}},
    "Rare rows": {"sampling": {"rare_share": 0}, "search": {"has_extremes": False}},
    "The choice of noise model": {"noise": {"fewest_rows": [10**9, 10**9]}},
    "A price for heavy tails": {"noise": {"kurtosis_power": 0}},
    "The jackknife": {"criterion": {"jackknife_credit": 1e300}},
    "Interval arithmetic": {"criterion": {"instability": [0, 0]}},
    "The small-sample price": {"criterion": {"small_sample": 0}},
    "Averaging": {"averaging": {"most_rows": 0}},
    "The ridge in the average": {"averaging": {"ridge_rows": 0}},
}
COLUMNS = ["Whole tables, R²", "30 rows, R²", "Messy, R²", "Noise", "Laws", "Noisy laws"]


def held_out(split: cases.Split, seed: int, floor: float) -> tuple[float, float]:
    X, X_test, y, y_test = split
    model, seconds = cases.timed_fit(X, y, seed)
    return max(floor, cases.score(y_test, model.predict(X_test))), seconds


def measure(task: tuple[dict[str, Any], str, Any, int]) -> tuple[float, float]:
    """A figure, of which more is better, and the seconds that the fit took."""
    gpmark.SymbolicRegressor._config, column, case, seed = task
    rng = np.random.default_rng(seed)
    if column in COLUMNS[:2]:
        return held_out(cases.split(case, seed, 30 if "30" in column else None), seed, 0)
    if column == "Messy, R²":
        (X, y), (X_test, y_test) = case(rng, 100), case(rng, 2000)
        return held_out([X, X_test, y, y_test], seed, -1)
    if column == "Noise":
        shape, rows = case
        y = generators.NOISES[shape](rng, rows)
        model, seconds = cases.timed_fit(rng.lognormal(size=(rows, 3)), y, seed)
        return float(not model.tree_.variables), seconds
    if column == "Laws":
        return tuple(cases.fit_law(case, seed).values())
    return cases.fit_noisy_law(case, seed)


def suites(folder: Path) -> dict[str, list[Any]]:
    tables, laws = cases.pmlb_tables(folder, "tune"), cases.read_laws(folder / "feynman.csv")
    real = [file for file in tables if "_fri_" not in file.name]
    noises = [(shape, rows) for shape in generators.NOISES for rows in (8, 50)]
    inputs = tables, real, generators.MESSY, noises, laws[::3], laws[1::8]
    return dict(zip(COLUMNS, inputs, strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--only", default="", help="the suites whose names match this")
    parser.add_argument("--change", type=json.loads, action="append", help="a config to try")
    options = parser.parse_args()
    chosen = {
        name: own for name, own in suites(options.folder).items() if re.search(options.only, name)
    }
    seeds = range(3, 3 + options.seeds)
    tasks = [(name, case, seed) for name in chosen for case in chosen[name] for seed in seeds]
    changes = {json.dumps(one): one for one in options.change} if options.change else WITHOUT
    header("Without", *chosen, "Time")
    with ProcessPoolExecutor(options.jobs) as pool:

        def run(config: dict[str, Any]) -> pd.DataFrame:
            results = pool.map(measure, [(config, *task) for task in tasks])
            return pd.DataFrame(results, [task[0] for task in tasks], ["figure", "seconds"])

        default = run({})
        means = [f"{default.figure[name].mean():.3f}" for name in chosen]
        row(["(The default)", *means, f"{default.seconds.mean():.2f} s"])
        for label, config in changes.items():
            changed = run(config)
            gaps = [changed.figure[name] - default.figure[name] for name in chosen]
            cells = [f"{gap.mean():+.3f} ± {gap.sem():.3f}" for gap in gaps]
            row([label, *cells, f"×{changed.seconds.sum() / default.seconds.sum():.2f}"])


if __name__ == "__main__":
    main()
