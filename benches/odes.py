"""Differential equations from trajectories, beside PySINDy, in CPU time on one core.

    python benches/odes.py DATA/odebench.json     # or benches/odes.json, which set the defaults
    python benches/odes.py --emps DATA/sysid

A fit sees 150 even rows from the first start, each value times N(1, noise). A system is
reconstructed if a simulation from that start has a variance-weighted R² above 0.9 against the clean
path, and generalised if one from the second start does. SciPy runs all those simulations.
"""

import argparse
import json
import time
import warnings
from collections import Counter
from collections.abc import Callable
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.integrate import solve_ivp

import gpmark

TIMES = np.linspace(0, 10, 150)
Rates = Callable[[float, Any], Any]


def true_rates(texts: list[str]) -> Rates:
    code = compile(f"[{', '.join(texts)}]", "rates", "eval")
    names = vars(np) | {"cot": lambda angle: 1 / np.tan(angle)}
    return lambda _, y: eval(code, names, {f"x{at}": value for at, value in enumerate(y)})


def simulate(rates: Rates, start: Any, tolerance: float = 1e-8, calls: int = 30_000) -> Any:
    """NaN if it fails, or takes too long."""
    budget = iter(range(calls))

    def bounded(t: float, y: Any) -> Any:
        values = rates(t, y)
        if next(budget, None) is None or not np.isfinite(values).all():
            raise FloatingPointError
        return values

    try:
        path = solve_ivp(
            bounded, (0, 10), start, "LSODA", TIMES, rtol=tolerance, atol=tolerance / 100
        ).y
    except FloatingPointError:
        path = np.empty((0, 0))
    return path.T if path.shape[1] == len(TIMES) else np.full((len(TIMES), len(start)), np.nan)


def r_squared(truth: Any, path: Any) -> float:
    return float(
        np.nan_to_num(1 - ((path - truth) ** 2).mean(0).sum() / truth.var(0).sum(), nan=-np.inf)
    )


def ours(states: Any, options: argparse.Namespace) -> tuple[Rates, str]:
    budget = (
        {"max_evaluations": options.evaluations}
        if options.evaluations
        else {"max_time": options.seconds}
    )
    model = gpmark.ODEIdentifier(random_state=options.seed, **budget)
    model._config = json.loads(options.config)
    names: dict[str, Any] = {}
    exec(model.fit(TIMES, states).export("python"), names)
    return names["formula"], "; ".join(tree.to_infix(digits=3) for tree in model.trees_)


def sindy(states: Any, _: argparse.Namespace) -> tuple[Rates, str]:
    """The best of its usual libraries, derivatives and thresholds, by the BIC of its simulation."""
    import pysindy as ps

    libraries = [
        lambda: ps.PolynomialLibrary(2),
        lambda: ps.PolynomialLibrary(3),
        lambda: ps.PolynomialLibrary(2) + ps.FourierLibrary(1),
    ]
    derivatives = [ps.FiniteDifference(4), ps.SmoothedFiniteDifference()]
    found = {}
    for library, derivative, threshold in product(libraries, derivatives, (0.003, 0.02, 0.1, 0.3)):
        model = ps.SINDy(ps.STLSQ(threshold), library(), derivative).fit(states, TIMES)
        # Its own simulation is many times slower than these formulas.
        terms = [name.replace("^", "**").replace(" ", "*") for name in model.get_feature_names()]
        texts = [
            " + ".join(
                f"{weight}*{term}" for weight, term in zip(row, terms, strict=True) if weight
            )
            or "0"
            for row in model.coefficients()
        ]
        left = 1 - r_squared(states, simulate(true_rates(texts), states[0], 1e-6, 5000))
        count = np.count_nonzero(model.coefficients())
        found[states.size * np.log(left + 1e-12) + count * np.log(states.size)] = texts
    return true_rates(found[min(found)]), "; ".join(found[min(found)])


def suite(options: argparse.Namespace) -> None:
    systems = json.loads(Path(options.data).read_text())
    methods = {"gpmark": ours} | ({} if options.alone else {"PySINDy": sindy})
    for noise in options.noise:
        totals: Counter[tuple[str, str]] = Counter()
        for index, system in enumerate(systems):
            if options.only and index not in options.only:
                continue
            paths = [
                simulate(true_rates(system["rates"]), one, 1e-10, 10**6) for one in system["starts"]
            ]
            rng = np.random.default_rng([options.seed, index])
            states = paths[0] * rng.normal(1, noise, paths[0].shape)
            for name, method in methods.items():
                started = time.process_time()
                rates, text = method(states, options)
                seconds = time.process_time() - started
                scores = [r_squared(path, simulate(rates, path[0])) for path in paths]
                results = {
                    "reconstructed": scores[0] > 0.9,
                    "generalised": scores[1] > 0.9,
                    "seconds": seconds,
                }
                totals.update({(name, key): value for key, value in results.items()})
                shown = " ".join(f"{max(score, -9):6.3f}" for score in scores)
                print(f"{index:2} {name:7} {shown} {seconds:4.1f} s  {text[:150]}", flush=True)
        for name in methods:
            counts = (f"{key} {value:.0f}" for (own, key), value in totals.items() if own == name)
            print(f"noise {noise:.0%}, {name}: {', '.join(counts)}\n")


def emps(options: argparse.Namespace) -> None:
    """The RMSE of a free run on the test record, from its first 20 outputs."""
    train, test = (
        pd.read_csv(Path(options.data) / f"emps-{part}.csv.gz") for part in ("train", "test")
    )
    for seed in range(5):
        started = time.process_time()
        model = gpmark.ODEIdentifier(order=2, random_state=seed)
        model.fit(train.index / 1000, train[["y"]], train[["u"]])
        seconds = time.process_time() - started
        simulated = model.simulate(test.index / 1000, test[["y"]][:20], test[["u"]])
        error = 1000 * np.sqrt(np.mean((simulated[20:, 0] - test["y"][20:]) ** 2))
        print(f"seed {seed}: {error:.2f} mm, {seconds:.1f} s  {model.formula_}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("data")
    parser.add_argument("--emps", action="store_true")
    parser.add_argument("--noise", type=float, nargs="+", default=[0, 0.05])
    parser.add_argument("--seconds", type=float, default=6)
    parser.add_argument("--evaluations", type=int, help="in the place of --seconds")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", type=int, nargs="+", help="the places of some systems")
    parser.add_argument("--alone", action="store_true", help="without PySINDy")
    parser.add_argument("--config", default="{}", help="changes to config.rs, as JSON")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    (emps if arguments.emps else suite)(arguments)
