"""Fits of 2,000 trees with forms, categories, many classes or columns, and prior knowledge."""

import tempfile
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd
from estimators import drawn
from matplotlib.figure import Figure

import gpmark
from gpmark import SymbolicClassifier, SymbolicRegressor, plots

ROWS = (20, 2000, 20_000)
FOLDER = tempfile.TemporaryDirectory()
SEARCH = {"max_evaluations": 2000, "random_state": 0}
rng = np.random.default_rng()


def rates(rows, levels=None, columns=2):
    """A saturating rate, whose plateau depends on the batch if there are `levels`."""
    X = pd.DataFrame(rng.uniform(0.1, 5, (rows, columns))).add_prefix("x")
    y = 3 * X.x0 / (1.5 + X.x0) * np.exp(-0.2 * X.x1)
    if levels:
        batch = np.arange(rows) % levels
        X["batch"], y = [f"b{one}" for one in batch], y * rng.uniform(0.5, 2, levels)[batch]
    return X, rng.normal(y, 0.02)


def clusters(classes, rows=4000):
    y = np.arange(rows) % classes
    return rng.normal(3 * rng.normal(size=(classes, 4))[y]), y


def by_rows(levels=None, **options):
    return lambda scale: partial(
        SymbolicRegressor(**SEARCH, **options).fit, *rates(ROWS[scale], levels)
    )


def by_levels(**options):
    """2, 50 and 500 levels of 20 rows each."""

    def case(scale):
        levels = (2, 50, 500)[scale]
        return partial(SymbolicRegressor(**SEARCH, **options).fit, *rates(20 * levels, levels))

    return case


def with_gaps(scale):
    X, y = rates(ROWS[scale])
    return partial(SymbolicRegressor(**SEARCH).fit, X.mask(rng.random(X.shape) < 0.1), y)


def targets(scale):
    X, y = rates(500)
    Y = np.outer(y, rng.uniform(1, 2, (2, 3, 30)[scale]))
    return partial(SymbolicRegressor(**SEARCH).fit, X, Y)


@cache
def with_levels():
    return SymbolicRegressor(**SEARCH).fit(*rates(500, 5))


def of_model(call):
    return lambda scale: partial(call, with_levels(), *rates(ROWS[scale], 5))


def effects(model, X, y):
    plots.effects(model, X, y, figure=(figure := Figure()))
    figure.savefig(Path(FOLDER.name, "plot.png"))


def save_and_load(model, X, y):
    model.save(path := Path(FOLDER.name, "model.json"))
    gpmark.load(path)


CASES = {
    "plain": by_rows(),
    "2, 20 and 200 columns": lambda scale: partial(
        SymbolicRegressor(**SEARCH).fit, *rates(1000, columns=2 * 10**scale)
    ),
    "2, 10 and 100 classes": lambda scale: partial(
        SymbolicClassifier(**SEARCH).fit, *clusters((2, 10, 100)[scale])
    ),
    "2, 3 and 30 targets": targets,
    "a form": by_rows(form="V*x0/(K + x0)*exp(-k*x1)"),
    "a form, by levels": by_levels(form="V[batch]*x0/(K + x0)*exp(-k*x1)"),
    "a form with an unknown function": by_rows(form="V*x0/(K + x0)*f(x1)"),
    "a category, by rows": by_rows(5),
    "a category, by levels": by_levels(),
    "missing values": with_gaps,
    "units": by_rows(units={"x0": "mol", "x1": "s"}),
    "monotone and bounded": by_rows(monotone={"x0": 1}, bounds=(0, None)),
    "a loss as a formula": by_rows(loss="log(1 + (y - p)**2)"),
    "islands": by_rows(islands=4),
    "predict with a category": of_model(lambda model, X, y: model.predict(X)),
    "predict_interval with a category": of_model(lambda model, X, y: model.predict_interval(X)),
    "save and load with a category": of_model(save_and_load),
    "report": of_model(lambda model, X, y: model.report(Path(FOLDER.name, "r.html"), X, y)),
    "plots.residuals": of_model(partial(drawn, plots.residuals)),
    "plots.effects": of_model(effects),
}
