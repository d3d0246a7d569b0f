"""The estimators on 20, 10,000 and 100,000 rows of ten columns. A fit tries 2,000 trees."""

import copy
import tempfile
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import gpmark
from gpmark import plots

ROWS = (20, 10_000, 100_000)
FOLDER = tempfile.TemporaryDirectory()
KINDS = {
    "regressor": gpmark.SymbolicRegressor,
    "classifier": gpmark.SymbolicClassifier,
    "system": gpmark.SystemIdentifier,
}
rng = np.random.default_rng()


def table(kind, rows):
    X = rng.uniform(-2, 2, (rows, 10))
    y = X[:, 0] * X[:, 1] + np.sin(X[:, 2]) + rng.normal(0, 0.1, rows)
    if kind == "system":
        return pd.DataFrame(X[:, :3]).add_prefix("u"), np.convolve(y, [0, 1, 0.5, 0.25])[:rows]
    labels = np.array(["low", "middle", "high"])[np.digitize(y, np.quantile(y, [0.3, 0.7]))]
    return pd.DataFrame(X).add_prefix("column "), labels if kind == "classifier" else y


def unfitted(kind):
    return KINDS[kind](max_evaluations=2000, random_state=0)


@cache
def fitted(kind):
    return unfitted(kind).fit(*table(kind, 500))


def case(kind, call):
    """`call` takes a fitted model and a new table."""
    return lambda scale: partial(call, copy.copy(fitted(kind)), *table(kind, ROWS[scale]))


def save_and_load(model, X, y):
    model.save(path := Path(FOLDER.name, "model.json"))
    gpmark.load(path)


def drawn(plot, *arguments):
    figure = Figure()
    plot(*arguments, ax=figure.add_subplot())
    figure.savefig(Path(FOLDER.name, "plot.png"))


CASES = {
    **{f"{kind} fit": case(kind, KINDS[kind].fit) for kind in KINDS},
    **{f"{kind} refit": case(kind, KINDS[kind].refit) for kind in KINDS},
    **{f"{kind} score": case(kind, KINDS[kind].score) for kind in KINDS},
    "regressor predict": case("regressor", lambda model, X, y: model.predict(X)),
    "classifier predict": case("classifier", lambda model, X, y: model.predict(X)),
    "classifier predict_proba": case("classifier", lambda model, X, y: model.predict_proba(X)),
    "system predict, 5 steps": case("system", lambda model, u, y: model.predict(u, y, steps=5)),
    "system simulate": case("system", lambda model, u, y: model.simulate(u, y[:5])),
    "predict_interval": case("regressor", lambda model, X, y: model.predict_interval(X)),
    "constants_": case("regressor", lambda model, X, y: model.constants_),
    "export": case("regressor", lambda model, X, y: model.export("sql")),
    "front_ and select": case("regressor", lambda model, X, y: model.select(size=9).front_),
    "save and load": case("classifier", save_and_load),
    "plots.front": case("regressor", lambda model, X, y: drawn(plots.front, model)),
    "plots.predictions": case("regressor", lambda _, X, y: drawn(plots.predictions, y, y[::-1])),
    "plots.simulation": case("system", lambda _, u, y: drawn(plots.simulation, y, y[::-1])),
    "plots.confusion": case("classifier", lambda _, X, y: drawn(plots.confusion, y, y[::-1])),
}
