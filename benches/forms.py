"""How well and how quickly forms are fitted. Times are CPU seconds on one thread.

python benches/forms.py nist DATA/measured/nist.json [--half tune]
python benches/forms.py made-up
python benches/forms.py unknown [--noise 0.01 --evaluations 25000]
python benches/forms.py sizes
"""

import argparse
import json
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.optimize import curve_fit

import gpmark

FUNCTIONS = {
    name: getattr(np, name) for name in ["exp", "log", "sqrt", "sin", "cos", "tanh", "pi", "abs"]
}
FUNCTIONS["atan"] = np.arctan

# The form, the range of x, and the constants.
MADE_UP = [
    ("Vm*x/(K + x)", (1e-9, 1e-7), {"Vm": 3e-4, "K": 2e-8}),
    ("lo + (hi - lo)/(1 + (x/c)**h)", (0.1, 300), {"lo": 5, "hi": 95, "c": 40, "h": 1.7}),
    ("A*exp(-E/(8.314*x))", (280, 360), {"A": 4e9, "E": 62000}),
    ("L/(1 + exp(-k*(x - m)))", (1950, 2020), {"L": 8e6, "k": 0.13, "m": 1991}),
    ("L/(1 + exp(a - b*x))", (1950, 2020), {"L": 80, "a": 258, "b": 0.13}),
    ("A*exp(-x/t)*sin(w*x + p) + c", (0, 0.02), {"A": 2, "t": 0.008, "w": 4100, "p": 1, "c": 0.3}),
    (
        "a*sin(u*x + p) + b*sin(v*x + q)",
        (0, 50),
        {"a": 1, "u": 1.3, "p": 0.4, "b": 0.6, "v": 4.1, "q": -2},
    ),
    ("a + b*x + A/(1 + ((x - m)/w)**2)", (400, 700), {"a": 3, "b": 0.01, "A": 5, "m": 589, "w": 4}),
    (
        "a*exp(-(x - b)**2/(2*c**2)) + d*exp(-(x - f)**2/(2*g**2)) + h*exp(-(x - i)**2/(2*j**2))",
        (0, 100),
        {"a": 3, "b": 20, "c": 4, "d": 5, "f": 45, "g": 7, "h": 2, "i": 60, "j": 3},
    ),
    ("D*(exp(-a*x) - exp(-b*x))/(b - a)", (0, 24), {"D": 30, "a": 0.15, "b": 1.4}),
    ("a*exp(-b*exp(-c*x))", (0, 40), {"a": 700, "b": 9, "c": 0.2}),
    ("a*(1 - exp(-(x/s)**k))", (10, 3000), {"a": 1, "s": 1200, "k": 3.2}),
    ("a*x**3/(exp(b*x) - 1)", (1e13, 1e15), {"a": 1.5e-50, "b": 8.3e-15}),
    ("a*(x - c)**n + b", (105, 160), {"a": 2, "c": 100, "n": 0.33, "b": 1}),
    (
        "(a + b*x + c*x**2)/(1 + d*x + g*x**2)",
        (0, 50),
        {"a": 1, "b": -0.3, "c": 0.05, "d": -0.1, "g": 0.006},
    ),
    ("a + b*max(x - c, 0)", (0, 1000), {"a": 2, "b": 0.04, "c": 620}),
    (
        "a + b*exp(-c*x) + d*exp(-g*x)",
        (0, 300),
        {"a": 0.4, "b": 2, "c": 0.012, "d": -1.5, "g": 0.05},
    ),
    ("D*(1 - exp(-a*(x - r)))**2 + c", (0.5, 4), {"D": 4.7, "a": 1.9, "r": 0.74, "c": -4.7}),
    ("A/sqrt((w**2 - x**2)**2 + (g*x)**2)", (100, 2000), {"A": 1e6, "w": 880, "g": 45}),
    ("a - b*x - atan(c/(x - d))/pi", (-4800, -460), {"a": 0.2, "b": -6e-6, "c": 1200, "d": -180}),
]

# The law and a form for it. Each column is uniform from 1 to 5.
PARTLY_KNOWN = [
    ("2.5*c**1.5*exp(-3/T) + 0.4*p*T", "A*c**n*f(T) + g(p, T)"),
    ("1.7*c**0.7*exp(-2.2/T) + sin(p)", "A*c**n*f(T) + g(p)"),
    ("3*c/(1.4 + c)*exp(-0.3*T)", "c/(K + c)*f(T)"),
    ("4*c/(0.5*T**2 + c)", "V*c/(f(T) + c)"),
    ("c*p*log(1 + 2*T)", "c*p*f(T)"),
    ("sin(1.3*c)*(T**2 + 3)", "f(c)*g(T)"),
    ("c**2/(1 + p) + 2*cos(T*q)", "f(c, p) + g(T, q)"),
    ("2*exp(-c*(0.2 + 0.1*T*p))", "A*exp(-c*f(T, p))"),
    ("c*p/(exp(0.8*T/q) - 1)", "c*p*f(T/q)"),
    ("c*p/sqrt(1 + 0.3*T**2) + 0.2*q**3", "c*p*f(T) + g(q)"),
    ("1.5*c**1.3*p**-0.6*tanh(0.4*T)", "A*c**a*p**b*f(T)"),
    ("q*(c**2 - p**2)/(2 + sin(T))", "q*f(c, p)/g(T)"),
]


def value(form: str, names: dict) -> np.ndarray:
    return eval(form, FUNCTIONS | {"max": np.maximum}, names)


def timed(model: gpmark.SymbolicRegressor, X: object, y: np.ndarray) -> float:
    started = time.process_time()
    model.fit(X, y)
    return time.process_time() - started


def by_scipy(form: str, names: list[str], x: np.ndarray, y: np.ndarray, start: list) -> tuple:
    """The constants and their standard errors, or NaN if it gives up."""

    def model(x: np.ndarray, *values: float) -> np.ndarray:
        return value(form, dict(zip(names, values, strict=True)) | {"x": x})

    try:
        values, covariance = curve_fit(model, x, y, start)
    except RuntimeError:
        values, covariance = np.full(len(names), np.nan), np.eye(len(names))
    return values, np.sqrt(np.diag(covariance)), np.mean((model(x, *values) - y) ** 2)


def digits(found: object, certified: dict) -> float:
    error = np.max(np.abs(np.asarray(found) / list(certified.values()) - 1))
    return 0.0 if np.isnan(error) else float(np.clip(-np.log10(error + 1e-11), 0, 11))


def nist(options: argparse.Namespace) -> None:
    cases, rows = json.loads(options.file.read_text()), []
    for case in {"all": cases, "tune": cases[::2], "report": cases[1::2]}[options.half]:
        x, y, names = np.array(case["x"]), np.array(case["y"]), list(case["constants"])
        values, errors, loss = by_scipy(case["form"], names, x, y, [1.0] * len(names))
        peer = {
            "scipy digits": digits(values, case["constants"]),
            "scipy errors": digits(errors, case["standard_errors"]),
            "scipy minimum": loss * len(y) < case["residual_sum_of_squares"] * (1 + 1e-6),
        }
        for seed in range(options.seeds):
            model = gpmark.SymbolicRegressor(form=case["form"], random_state=seed)
            seconds = timed(model, {"x": x}, y)
            found = model.constants_.loc[names]
            own = {
                "digits": digits(found["value"], case["constants"]),
                "errors": digits(found["standard_error"], case["standard_errors"]),
            }
            own["reached"] = own["digits"] >= 6 and own["errors"] >= 3
            rows.append({"name": case["name"], "seconds": seconds} | own | peer)
    worst = dict.fromkeys(rows[0], "min") | {"seconds": "max", "reached": "sum"}
    del worst["name"]
    print(pd.DataFrame(rows).groupby("name").agg(worst).round(2).to_string())


def made_up(options: argparse.Namespace) -> None:
    """A fit succeeds if it is as good as SciPy's from the true constants."""
    rows = []
    for form, (low, high), constants in MADE_UP:
        for seed in range(options.seeds):
            rng, names = np.random.default_rng(seed), list(constants)
            x = np.sort(rng.uniform(low, high, 120))
            y = value(form, constants | {"x": x})
            y += 0.02 * y.std() * rng.normal(size=len(y))
            best = by_scipy(form, names, x, y, list(constants.values()))[2] * (1 + 1e-5)
            model = gpmark.SymbolicRegressor(form=form, random_state=seed)
            seconds = timed(model, {"x": x}, y)
            own = np.mean((model.predict({"x": x}) - y) ** 2) <= best
            peer = by_scipy(form, names, x, y, [1.0] * len(names))[2] <= best
            rows.append({"form": form[:45], "seconds": seconds, "gpmark": own, "scipy": peer})
    summarise(rows, "form")


def unknown(options: argparse.Namespace) -> None:
    """A law is recovered if it holds on rows beyond those fitted, to well within any noise."""
    rows = []
    for law, form in PARTLY_KNOWN:
        for seed in range(options.seeds):
            rng, names = np.random.default_rng(seed), [name for name in "cTpq" if name in form]
            X, far = ({name: rng.uniform(1, high, 500) for name in names} for high in (5, 8))
            y, truth = value(law, X), value(law, far)
            y += options.noise * y.std() * rng.normal(size=len(y))
            row = {"law": law}
            for label, given in {"form": form, "free": None}.items():
                model = gpmark.SymbolicRegressor(form=given, random_state=seed)
                model.set_params(max_evaluations=options.evaluations if given else None)
                row[f"{label} seconds"] = timed(model, X, y)
                error = np.std(gpmark.evaluate([model.tree_], far)[0] - truth) / truth.std()
                row[label] = error <= max(options.noise, 1e-8)
            rows.append(row)
    summarise(rows, "law")


def sizes(_: argparse.Namespace) -> None:
    rng = np.random.default_rng(0)
    for rows, levels in (20, 1), (10_000, 1), (1_000_000, 1), (20_000, 1000):
        x, group = rng.uniform(0, 10, rows), np.arange(rows) % levels
        top, half = rng.uniform(1, 3, (2, levels))[:, group]
        y = top * x / (half + x) + rng.normal(0, 0.02, rows)
        form = "V[group]*x/(K[group] + x)" if levels > 1 else "V*x/(K + x)"
        seconds = timed(gpmark.SymbolicRegressor(form=form), {"x": x, "group": group}, y)
        print(f"{form} on {rows:,} rows and {levels:,} level(s): {seconds:.3f} s")


def summarise(rows: list[dict], by: str) -> None:
    table = pd.DataFrame(rows)
    means = table.groupby(by, sort=False).mean()
    means.loc["all"] = means.mean()
    print(means.round(2).to_string())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parts = {"nist": nist, "made-up": made_up, "unknown": unknown, "sizes": sizes}
    parser.add_argument("part", choices=parts)
    parser.add_argument("file", type=Path, nargs="?", help="nist.json")
    parser.add_argument("--half", choices=["all", "tune", "report"], default="all")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--noise", type=float, default=0.0, help="as a share of the deviation")
    parser.add_argument(
        "--evaluations", type=int, help="with a form; the free search has its default"
    )
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    parts[arguments.part](arguments)
