"""Several targets in one model."""

import _thread
import io
import json
import pickle
import threading
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from estimators import quick
from test_fit_command import line, run  # noqa: F401

import gpmark
from gpmark import SymbolicRegressor

# ruff: noqa: F811

SAMPLE = Path(__file__).parent / "samples/targets-v2.json"
X = pd.DataFrame(np.random.default_rng(0).uniform(1, 3, (60, 2)), columns=["u", "v"])
Y = pd.DataFrame({"area": X.eval("u*v"), "edge": X.eval("2*u + 2*v"), "ratio": X.eval("u/v")})
NOISY = Y + np.random.default_rng(1).normal(0, 0.05, Y.shape)


def test_each_target_gets_the_model_that_it_would_alone_at_any_thread_count():
    alone = tuple(quick(SymbolicRegressor).fit(X, NOISY[name]).tree_ for name in Y)
    for jobs in None, 2, 5:
        model = quick(SymbolicRegressor, n_jobs=jobs).fit(X, NOISY)
        assert model.trees_ == alone
        assert [one.n_jobs for one in model.estimators_] == [jobs] * 3
    low, high = model.predict_interval(X)
    assert low.shape == Y.shape
    assert ((low < model.predict(X)) & (model.predict(X) < high)).all()
    assert model.score(X, Y[["ratio", "area", "edge"]]) == model.score(X, Y.to_numpy()) > 0.98
    with pytest.raises(AttributeError, match="several targets; ask one of its estimators_"):
        _ = model.front_
    assert model.fit(X, Y["area"]).predict(X).shape == (60,)
    assert not hasattr(model, "estimators_")


def test_a_form_gaps_and_refit():
    targets = np.column_stack([2 * X["u"], 3 * X["u"]])
    targets[0, 1] = np.nan
    with pytest.warns(UserWarning, match="1 row"):
        model = SymbolicRegressor(form="k*u").fit(X, targets)
    assert model.constants_["value"].to_dict() == pytest.approx({("y0", "k"): 2, ("y1", "k"): 3})
    assert model.refit(X[1:], -targets[1:]).constants_["value"].tolist() == pytest.approx([-2, -3])
    with pytest.raises(ValueError, match="a column for each of the model's targets"):
        model.refit(X, Y)
    with pytest.raises(ValueError, match="for the target 'edge': the target is missing"):
        model.fit(X, Y.assign(edge=np.nan))


def test_one_file(tmp_path):
    model, path = quick(SymbolicRegressor).fit(X, Y), tmp_path / "model.json"
    model.save(path)
    for other in gpmark.load(path), gpmark.load(SAMPLE), pickle.loads(pickle.dumps(model)):
        assert other.target_names_ == list(Y)
        np.testing.assert_allclose(other.predict(X), Y)
        assert other.get_params()["max_evaluations"] == 3000
    content = json.loads(path.read_text("utf-8"))
    for targets in [], content["targets"][:1] * 2:
        path.write_text(json.dumps(content | {"targets": targets}), "utf-8")
        with pytest.raises(ValueError, match="not distinct regressions"):
            gpmark.load(path)


def test_ctrl_c_leaves_a_model_for_each():
    model = quick(SymbolicRegressor, max_evaluations=10**9, n_jobs=2)
    threading.Timer(1, _thread.interrupt_main).start()
    with pytest.raises(gpmark.Interrupted):
        model.fit(X, NOISY)
    assert model.predict(X).shape == Y.shape


def test_the_commands(run):
    X.join(Y).to_csv("table.csv", index=False)
    start = "fit table.csv --target area,edge --ignore ratio"
    found = json.loads(run(f"{start} --out model.json --json").out)["targets"]
    assert [(one["target"], one["inputs"]) for one in found] == [
        ("area", ["u", "v"]),
        ("edge", ["u", "v"]),
    ]
    predicted = pd.read_csv(io.StringIO(run("predict model.json table.csv").out))
    assert list(predicted) == ["prediction(area)", "prediction(edge)"]
    np.testing.assert_allclose(predicted, Y[["area", "edge"]])
    assert "area, edge" in run("export model.json --to c", status=2).err
    assert "u" in run("export model.json --to infix --target edge").out
    assert "is for one target" in run(f"{start} --report page.html", status=2).err
