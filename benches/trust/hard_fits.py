"""Small, skewed or untidy inputs, each with what a right answer must do."""

import json
from argparse import Namespace
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import cases
import numpy as np
import pandas as pd
from generators import NOISES, firms, typos
from numpy.random import Generator
from sklearn.model_selection import train_test_split
from tables import Report, ridge

import gpmark

Verdicts = Iterator[tuple[str, bool, Any]]
"""Each case's name, whether its answer is right, and the model."""
CASES: list[Callable[[Path, Generator, int], Verdicts]] = []


def fit(X: Any, y: Any, seed: int, weights: Any = None) -> Any:
    return gpmark.SymbolicRegressor(random_state=seed).fit(X, y, weights)


def is_near(model: Any, X: np.ndarray, truth: np.ndarray, share: float) -> bool:
    return bool(np.all(abs(model.predict(X) / truth - 1) < share))


def is_power_law(model: Any, X: np.ndarray, exponents: list[float], within: float) -> bool:
    """Whether it is a product of powers, with about these exponents and no idle column."""
    terms = np.c_[np.ones(len(X)), np.log(X)]
    with np.errstate(all="ignore"):
        logarithms = np.nan_to_num(np.log(model.predict(X)))
    found = np.linalg.lstsq(terms, logarithms)[0]
    allowed = np.where(np.equal(exponents, 0), 1e-9, within)
    return np.allclose(terms @ found, logarithms, atol=1e-9) and all(
        abs(found[1:] - exponents) < allowed
    )


@CASES.append
def made_up(folder: Path, rng: Generator, seed: int) -> Verdicts:
    model, fresh = fit(*typos(rng, 200), seed), rng.normal(10, 2, (500, 4))
    yield "typos", is_near(model, fresh, 2 * fresh[:, 0] + fresh[:, 1], 0.1), model
    model, (fresh, values) = fit(*firms(rng, 200), seed), firms(rng, 2000)
    yield "firms", cases.score(values, model.predict(fresh)) > -1, model
    for shape, rows in ("normal", 6), ("normal", 10), ("lognormal", 50), ("t3", 1000):
        model = fit(rng.normal(size=(rows, 3)), NOISES[shape](rng, rows), seed)
        yield f"{shape} noise on {rows} rows", not model.tree_.variables, model
    X = 10 ** rng.uniform(0, 3, (30, 1))
    model = fit(X, 2.5 * X[:, 0] ** 1.5 * rng.normal(1, 0.02, 30), seed)
    yield "three decades", is_power_law(model, X, [1.5], 0.02), model
    X = 1 + abs(rng.normal(size=(1000, 5)))
    model = fit(
        X, 13 * X[:, 0] ** 1.56 * X[:, 1] / X[:, 2] ** 1.76 * rng.normal(1, 0.4, 1000), seed
    )
    yield "40% noise", is_power_law(model, X, [1.56, 1, -1.76, 0, 0], 0.3), model
    X = 10 ** rng.uniform(-4, 4, (200, 2))
    y = 3.4 * X[:, 0] ** 1.5 / X[:, 1] ** 0.7
    model = fit(X, y, seed, 1 / y**2)
    yield "eight decades, weighted", is_near(model, X, y, 1e-6), model


@CASES.append
def balances(folder: Path, rng: Generator, seed: int) -> Verdicts:
    balance = rng.lognormal(5, 2.5, 400)
    labels = rng.random(400) < 1 / (1 + np.exp(4) / balance)
    is_negative = rng.random(400) < 0.002
    X = np.where(is_negative, -5, balance)[:, None]
    model = gpmark.SymbolicClassifier(random_state=seed).fit(X, labels & ~is_negative)
    yield "negative balances", model.predict_proba([[-5]])[0, 1] < 0.3, model


@CASES.append
def kepler(folder: Path, rng: Generator, seed: int) -> Verdicts:
    table = pd.read_csv(folder / "measured" / "kepler.csv").to_numpy()
    model = fit(table[:, :1], table[:, 1], seed)
    is_law = is_power_law(model, table[:, :1], [1.5], 1e-9)
    yield "kepler", is_law and is_near(model, [[30.07]], 60_190, 0.01), model


@CASES.append
def nist(folder: Path, rng: Generator, seed: int) -> Verdicts:
    for one in json.loads((folder / "measured" / "nist.json").read_text()):
        if "cos" in one["form"]:
            continue
        x, y = np.array(one["x"]), np.array(one["y"])
        model = fit(x[:, None], y, seed)
        is_right = not any(node.name in ("sin", "cos") for node in model.tree_.nodes)
        curve = model.predict(np.linspace(x.min(), x.max(), 100_000)[:, None])
        if one["name"] == "Eckerle4":
            is_high = curve > 0.1 * y.max()
            turns = np.diff(np.diff(curve[is_high]) > 0).sum()
            is_right &= turns == 1 and abs(curve.max() / y.max() - 1) < 0.2
        if one["name"] == "BoxBOD":
            is_right &= (np.diff(curve) > 0).all()
        yield one["name"], bool(is_right), model


@CASES.append
def prices(folder: Path, rng: Generator, seed: int) -> Verdicts:
    """With dummies for text, and medians for gaps."""
    files = [f"mixed/{name}" for name in ("auto-mpg", "automobile", "ames", "diamonds")]
    for file in *files, "pmlb/195_auto_price":
        table = pd.get_dummies(pd.read_csv(folder / f"{file}.csv.gz").dropna(subset="target"))
        table = table.astype(float).fillna(table.median())
        size = 5000 if "diamonds" in file else None
        X, X_test, y, y_test = train_test_split(
            table.drop(columns="target"), table.target, train_size=size, random_state=seed
        )
        model = fit(X, y, seed)
        ours, linear = (
            cases.score(y_test, one.predict(X_test)) for one in (model, ridge().fit(X, y))
        )
        yield file, ours > linear - 0.15, model


def run(options: Namespace) -> Report:
    rows = [
        {"case": name, "right": is_right, "formula": model.formula_}
        for seed in options.seeds
        for index, case in enumerate(CASES)
        for name, is_right, model in case(
            options.folder, np.random.default_rng([index, seed]), seed
        )
    ]
    fits = pd.DataFrame(rows)
    return fits, fits.groupby("case", sort=False).agg({"right": "sum", "formula": "first"})
