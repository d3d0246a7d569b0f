"""What the bar of a fit says."""

import re

import numpy as np
import pandas as pd
import pytest
from estimators import quick, record, table

from gpmark import SymbolicClassifier, SymbolicRegressor, SystemIdentifier, datasets, evaluate
from gpmark.estimators._search import Search
from gpmark.run._progress import ProgressBar


@pytest.fixture
def leaders(monkeypatch):
    seen = []
    monkeypatch.setattr(Search, "lead", lambda _, tree, loss: seen.append((tree, loss)))
    return seen


def test_the_leader_is_in_the_users_units_and_never_gets_worse(leaders):
    X, y = table(rows=3000)
    X, y = 1000 * X + [0, 0, 1e6], 50 * y + 7
    quick(SymbolicRegressor, loss="squared", progress=True, max_evaluations=20_000).fit(X, y)
    trees, losses = zip(*leaders, strict=True)
    np.testing.assert_allclose(np.mean((evaluate(trees, X) - y) ** 2, axis=1), losses, rtol=1e-6)
    assert list(losses) == sorted(losses, reverse=True)


def test_without_a_bar_no_leader_is_sought(leaders):
    quick(SymbolicRegressor, monitors="genotypes").fit(*table())
    assert leaders == []


@pytest.mark.parametrize(
    ("kind", "data"),
    [
        (SymbolicRegressor, table()),
        (SymbolicClassifier, (table()[0], np.digitize(table()[1], [0, 2]))),
        (SystemIdentifier, record(noise=0.01)),
    ],
)
def test_the_bar_shows_a_formula_and_leaves_the_result_alone(kind, data, capsys):
    watched = quick(kind, progress=True).fit(*data)
    assert re.search(r"left, loss [0-9.e+-]+: \S", capsys.readouterr().err)
    pd.testing.assert_frame_equal(watched.front_, quick(kind).fit(*data).front_)


def test_the_bar_outlasts_the_constants_for_levels_that_a_search_drops(leaders):
    X = datasets.load("stops")
    y = X.pop("distance")
    options = {"max_evaluations": 40_000}
    watched = quick(SymbolicRegressor, progress=True, **options).fit(X, y)
    assert any("[surface]" in name for tree, _ in leaders for name in tree.variables)
    assert watched.formula_ == quick(SymbolicRegressor, **options).fit(X, y).formula_


def test_a_status_keeps_to_one_line(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "70")
    with ProgressBar("fit", True) as bar:
        bar.update(0.5, "a\nb\x1b[2J{0} " + "x" * 200)
    line = capsys.readouterr().err.split("\r")[1]
    assert len(line) < 70 and line.isprintable()
    assert "a b [2J{0}" in line and line.endswith("x...")
