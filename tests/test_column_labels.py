"""Columns go by their labels, whatever the labels' type and the frame's library."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from estimators import quick, table

import gpmark
from gpmark import SymbolicClassifier, SymbolicRegressor, SystemIdentifier, evaluate, problems

X = table()[0][:, :2]
Y = 2 * X[:, 0] - X[:, 1]


def labelled(*labels):
    return lambda order: pd.DataFrame(X, columns=pd.Index(labels, object))[
        [labels[i] for i in order]
    ]


def made_by(make):
    return lambda order: make({"ab"[i]: X[:, i] for i in order})


FRAMES = {
    "years": labelled(2020, 2021),
    "positions": labelled(0, 1),
    "mixed": labelled("a", 7),
    "numpy text": labelled(*np.array(["a", "b"])),
    "two levels": lambda order: pd.DataFrame({("x", "ab"[i]): X[:, i] for i in order}),
    "arrow batch": made_by(pa.RecordBatch.from_pydict),
    "arrow table": made_by(pa.table),
    "polars": made_by(pl.DataFrame),
    "records": made_by(lambda columns: pd.DataFrame(columns).to_records(index=False)),
}


@pytest.fixture(params=FRAMES)
def frames(request):
    """A frame, and the same with its columns swapped."""
    return FRAMES[request.param]([0, 1]), FRAMES[request.param]([1, 0])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", [SymbolicRegressor, SymbolicClassifier, SystemIdentifier])
def test_swapped_columns_are_refused(frames, kind, tmp_path):
    frame, swapped = frames
    y = Y > 0 if kind is SymbolicClassifier else Y
    fitted = quick(kind, max_evaluations=1).fit(frame, y)
    fitted.save(tmp_path / "model.json")
    for model in (fitted, gpmark.load(tmp_path / "model.json")):
        assert model.score(frame, y) == fitted.score(frame, y)
        with pytest.raises(ValueError, match="same order"):
            model.score(swapped, y)


def test_evaluate_and_problems_find_swapped_columns(frames):
    frame, swapped = frames
    tree = quick(SymbolicRegressor, max_evaluations=400).fit(frame, Y).tree_
    assert evaluate([tree], swapped)[0] == pytest.approx(Y)
    assert problems.regression(frame, Y, test=(swapped, Y)).test_fitness(tree) == pytest.approx(1)


def test_other_labels_are_refused():
    model = quick(SymbolicRegressor, max_evaluations=1).fit(FRAMES["years"]([0, 1]), Y)
    with pytest.raises(ValueError, match="feature names should match"):
        model.predict(labelled(2021, 2022)([0, 1]))


def test_a_model_fitted_on_an_array_knows_its_own_names():
    model = quick(SymbolicRegressor, max_evaluations=1).fit(X, Y)
    with pytest.raises(ValueError, match="same order"):
        model.predict(labelled("x0", "x1")([1, 0]))
