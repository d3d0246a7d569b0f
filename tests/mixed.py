"""A table with every kind of column, and models of it whose formulas no search chose."""

from dataclasses import replace

import numpy as np
import pandas as pd
from estimators import quick

from gpmark import SymbolicClassifier, SymbolicRegressor, Tree
from gpmark.io._models import Member
from gpmark.io._models._levels import LevelTable

EFFECTS = {"europe": 0.0, "japan": 6.0, "usa": -5.0}


def cars(rows=200, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "weight": rng.uniform(1, 3, rows).round(3),
            "power": np.where(np.arange(rows) % 9, rng.uniform(50, 200, rows).round(), np.nan),
            "origin": rng.choice(list(EFFECTS), rows),
            "sold": pd.Timestamp("2021-03-10") + pd.to_timedelta(rng.integers(200, size=rows), "D"),
            "turbo": rng.random(rows) < 0.5,
        }
    )
    y = 30 - 4 * X["weight"] + X["origin"].map(EFFECTS) + rng.normal(0, 0.1, rows)
    return X, y.rename("mpg")


def model_of(X, *formulas, classes=None):
    """Fitted to `X`, but with these formulas. Level k of each table has the value 1.5 + k²."""
    kind = SymbolicRegressor if classes is None else SymbolicClassifier
    y = np.arange(len(X)) if classes is None else np.resize(classes, len(X))
    model = quick(kind, max_evaluations=3).fit(X, y)
    trees = tuple(one if isinstance(one, Tree) else Tree.from_infix(one) for one in formulas)
    tables = []
    for name in dict.fromkeys(name for tree in trees for name in tree.variables if "[" in name):
        column = name[name.index("[") + 1 : -1]
        levels = model.domain_.loc[column, "levels"]
        count, first = (len(levels), None) if levels else (3, 2.0)
        values = tuple(1.5 + place**2 for place in range(count))
        tables.append(LevelTable(name, column, values, (0.1,) * count, -7.0, first, (1,) * count))
    member = Member(trees, 0.0, True, tables=tuple(tables))
    model._front = replace(model._front, members=(member,), chosen=0)
    return model
