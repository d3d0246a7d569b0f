"""How often a fit of 1,000 rows has a law's true form, with and without noise.

Noise is Gaussian, with a deviation of the level times the target's root mean square. A formula has
the true form if it is exact to 1e-7 once its constants are refitted to 400 fresh rows without
noise, and no constant but an offset has become idle. Whole and half exponents are not refitted.

Every third law of a list is `unseen`: no default was chosen by it.
"""

import argparse
import json
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import sympy
from cases import LAW_ROWS, law_table, read_laws
from scipy.linalg import norm
from scipy.optimize import least_squares
from timing import row

import gpmark

FILES = {
    "feynman": "feynman.csv",
    "bonus": "laws/feynman-bonus.csv",
    "srsd": "laws/srsd.csv",
    "livermore2": "laws/livermore2.csv",
    "strogatz": "laws/strogatz.csv.gz",
    "units": "laws/feynman-units.csv",
}
FRESH_ROWS, TRAJECTORY_ROWS, TOLERANCE = 400, 300, 1e-7
Law = dict[str, str]


def laws_of(folder: Path, suite: str) -> list[Law]:
    file = folder / FILES[suite]
    if suite != "strogatz":
        return read_laws(file)
    return pd.read_csv(file)[["name", "formula"]].drop_duplicates().to_dict("records")


def tables(folder: Path, law: Law, seed: int) -> list[tuple[np.ndarray, np.ndarray]]:
    """The rows to fit, and the fresh ones."""
    if "ranges" in law:
        return [law_table(law, seed, LAW_ROWS), law_table(law, seed + 1000, FRESH_ROWS)]
    rows = pd.read_csv(folder / FILES["strogatz"]).query("name == @law['name']")
    X = np.random.default_rng(seed).permutation(rows[["x", "y"]].to_numpy())
    y = sympy.lambdify(sympy.symbols("x y"), sympy.sympify(law["formula"]))(*X.T)
    return [(X[:TRAJECTORY_ROWS], y[:TRAJECTORY_ROWS]), (X, y)]


def has_true_form(model: gpmark.SymbolicRegressor, X: np.ndarray, y: np.ndarray) -> bool:
    form, start = getattr(model, "form_", model.tree_), getattr(model, "constants_", None)
    start = pd.Series(dtype=float) if start is None else start["value"]
    columns = {f"x{index}": column for index, column in enumerate(X.T)}
    sizes = np.where(start == 0, 1, abs(start))

    def errors(scaled: np.ndarray) -> np.ndarray:
        constants = dict(zip(start.index, np.outer(scaled * sizes, np.ones(len(y))), strict=True))
        relative = (gpmark.evaluate([form], columns | constants, threads=1)[0] - y) / y.std()
        return np.nan_to_num(relative, nan=1e6).clip(-1e6, 1e6)

    def is_exact(scaled: np.ndarray) -> bool:
        return bool(np.sqrt(np.mean(errors(scaled) ** 2)) < TOLERANCE)

    best = start.to_numpy() / sizes
    if len(best) and not is_exact(best):
        best = least_squares(errors, best, method="lm", xtol=1e-15, ftol=1e-15, max_nfev=600).x
    if not is_exact(best):
        return False
    formula = sympy.sympify(form.to_infix(), {name: sympy.Symbol(name) for name in start.index})
    offsets = {str(term) for part in formula.atoms(sympy.Add) for term in part.args}
    others = [at for at, name in enumerate(start.index) if name not in offsets]
    return not any(is_exact(best * (np.arange(len(best)) != at)) for at in others)


def trial(options: argparse.Namespace, law: Law) -> tuple[bool, float, str]:
    warnings.simplefilter("ignore")
    (X, y), fresh = tables(options.folder, law, options.seed)
    scale = options.noise * norm(y) / np.sqrt(len(y))
    y = y + np.random.default_rng([options.seed, 1]).normal(0, scale, len(y))
    settings = {"max_time": options.seconds, "algorithm": options.algorithm}
    if "units" in law:
        units = {f"x{index}": unit for index, unit in enumerate(law["units"].split())}
        settings |= {"units": units, "target_unit": law["target_unit"]}
    gpmark.SymbolicRegressor._config = options.config
    model = gpmark.SymbolicRegressor(random_state=options.seed, **settings)
    start = time.process_time()
    try:
        model.fit(X, y)
    except ValueError as error:
        return False, 0.0, f"refused: {error}"
    return has_true_form(model, *fresh), time.process_time() - start, model.tree_.to_infix()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("suite", choices=FILES)
    parser.add_argument("--noise", type=float, default=0)
    parser.add_argument("--seconds", type=float, help="default: the default number of evaluations")
    parser.add_argument("--part", choices=["tune", "unseen", "all"], default="tune")
    parser.add_argument("--every", type=int, default=1, help="take only every nth law of the part")
    parser.add_argument("--names", nargs="+", help="take only these laws")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--algorithm")
    parser.add_argument("--config", type=json.loads, default={}, help="changes to tuned numbers")
    parser.add_argument("--processes", type=int, default=1)
    options = parser.parse_args()
    laws = [
        law | {"part": "unseen" if index % 3 == 2 else "tune"}
        for index, law in enumerate(laws_of(options.folder, options.suite))
    ]
    laws = [law for law in laws if options.part in ("all", law["part"])][:: options.every]
    laws = [law for law in laws if law["name"] in (options.names or [law["name"]])]
    found = []
    with ProcessPoolExecutor(options.processes) as pool:
        trials = pool.map(partial(trial, options), laws)
        for law, (is_true, seconds, formula) in zip(laws, trials, strict=True):
            found.append({"part": law["part"], "true": is_true, "seconds": seconds})
            verdict = "yes" if is_true else "no"
            row([law["name"], verdict, f"{seconds:.1f} s", law["formula"], formula[:200]])
    for part, own in pd.DataFrame(found).groupby("part"):
        print(f"{part}: {own.true.sum()} of {len(own)}, {own.seconds.mean():.1f} s each")


if __name__ == "__main__":
    main()
