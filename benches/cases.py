"""The tables and laws that several benchmarks fit, from a folder of public data.

`pmlb/` holds gzipped tables whose last column is the target, and `index.csv`, whose column `use`
marks each as `tune` or `report`. A file of laws has the columns name, formula and ranges.
"""

import csv
import time
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import sympy
from sklearn.metrics import r2_score
from sklearn.model_selection import train_test_split

import gpmark

SRBENCH_SEEDS = (23654, 15795, 860, 5390, 16850, 29910, 4426, 21962, 14423, 28020)
SRBENCH_ROWS = 10_000
LAW_ROWS = 1_000

Split = list[np.ndarray]
"""Training inputs, test inputs, training target, test target."""


def pmlb_tables(folder: Path, use: str) -> list[Path]:
    index = pd.read_csv(folder / "pmlb" / "index.csv")
    names = index.name[index.use.str.match(use)]
    return [folder / "pmlb" / f"{name}.csv.gz" for name in names]


def split(file: Path, index: int, rows: int | None = None) -> Split:
    """One of SRBench's splits. With `rows`, only so many of its training rows."""
    table = pd.read_csv(file).to_numpy(np.float64)
    X, X_test, y, y_test = train_test_split(
        table[:, :-1], table[:, -1], random_state=SRBENCH_SEEDS[index]
    )
    return [X[: rows or SRBENCH_ROWS], X_test, y[: rows or SRBENCH_ROWS], y_test]


def score(y: np.ndarray, predicted: np.ndarray) -> float:
    return float(r2_score(y, predicted)) if np.isfinite(predicted).all() else -np.inf


def read_laws(file: Path) -> list[dict[str, str]]:
    return list(csv.DictReader(file.read_text().splitlines()))


def law_rows(law: dict[str, str], seed: int) -> tuple[sympy.Expr, list[sympy.Symbol], np.ndarray]:
    """The formula, its variables, and uniform rows of them."""
    names, lows, highs = zip(*(part.split(":") for part in law["ranges"].split()), strict=True)
    symbols = list(sympy.symbols(f"x:{len(names)}", positive=True))
    known = {**dict(zip(names, symbols, strict=True)), "arcsin": sympy.asin}
    shape = (LAW_ROWS, len(names))
    X = np.random.default_rng(seed).uniform(np.float64(lows), np.float64(highs), shape)
    return sympy.sympify(law["formula"], known), symbols, X


def law_table(law: dict[str, str], seed: int, rows: int) -> tuple[np.ndarray, np.ndarray]:
    """Rows with a finite target. A range may end in :log, :whole, :signed or :negative."""
    rng, columns, count = np.random.default_rng(seed), {}, 200 * rows
    for name, low, high, *manner in (part.split(":") for part in law["ranges"].split()):
        ends = np.float64([low, high])
        is_log = "log" in manner
        values = np.exp(rng.uniform(*np.log(ends), count)) if is_log else rng.uniform(*ends, count)
        signs = rng.choice([-1, 1], count) if "signed" in manner else 1 - 2 * ("negative" in manner)
        columns[name] = signs * (np.round(values) if "whole" in manner else values)
    symbols = {name: sympy.Symbol(name) for name in columns}
    formula = sympy.sympify(law["formula"], symbols | {"arcsin": sympy.asin, "arccos": sympy.acos})
    with np.errstate(all="ignore"):
        y = sympy.lambdify(list(symbols.values()), formula, ["scipy", "numpy"])(*columns.values())
    kept = np.flatnonzero(np.isfinite(y))[:rows]
    return np.column_stack(list(columns.values()))[kept], y[kept]


def timed_fit(X: Any, y: Any, seed: int, **options: Any) -> tuple[Any, float]:
    """A fitted regressor, and the CPU seconds that it took."""
    model, start = gpmark.SymbolicRegressor(random_state=seed, **options), time.process_time()
    return model.fit(X, y), time.process_time() - start


def fit_table(file: Path, seed: int) -> dict[str, float]:
    X, X_test, y, y_test = split(file, seed)
    model, seconds = timed_fit(X, y, seed)
    r2 = max(0.0, score(y_test, model.predict(X_test)))
    return {"R²": r2, "log error": np.log(1 - r2), "size": model.tree_.size, "seconds": seconds}


def fit_law(law: dict[str, str], seed: int) -> dict[str, float]:
    """A law is recovered if the model is exact on fresh rows."""
    truth, symbols, X = law_rows(law, seed)
    values, fresh = sympy.lambdify(symbols, truth), law_rows(law, seed + 1000)[2]
    model, seconds = timed_fit(X, values(*X.T), seed)
    error = np.std(model.predict(fresh) - values(*fresh.T)) / np.std(values(*fresh.T))
    return {"recovered": float(error < 1e-7), "seconds": seconds}


def fit_noisy_law(law: dict[str, str], seed: int) -> tuple[float, float]:
    """From 50 rows with 20% noise: the R² against the law itself on fresh rows, and the seconds."""
    truth, symbols, X = law_rows(law, seed)
    y = sympy.lambdify(symbols, truth)(*X.T)
    noisy = y[:50] + np.random.default_rng(seed).normal(0, 0.2 * y.std(), 50)
    model, seconds = timed_fit(X[:50], noisy, seed)
    return max(0.0, score(y[50:], model.predict(X[50:]))), seconds
