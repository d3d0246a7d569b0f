"""Weights, outliers, constants, intervals and the domain, in `gpmark fit` and `predict`."""

import json
from pathlib import Path

import exported
import numpy as np
import pandas as pd
import pytest
from test_fit_command import frame, line, run  # noqa: F401

import gpmark

# ruff: noqa: F811
FIT = "fit table.csv --target y --max-size 7 --functions + --out model.json"


@pytest.fixture
def noisy(line):
    table = line.assign(y=line["y"] + np.random.default_rng(1).normal(0, 0.05, len(line)))
    table.to_csv("table.csv", index=False)
    return table


def test_the_report_says_what_the_model_knows(run, noisy):
    summary, model = json.loads(run(f"{FIT} --json").out), gpmark.load("model.json")
    assert (summary["noise"], summary["is_law"]) == (model.loss_, model.is_law_)
    assert summary["form"] == model.form_.to_infix()
    assert summary["constants"] == model.constants_.to_dict("index")
    assert summary["domain"] == json.loads(json.dumps(model.domain_.to_dict("index")))
    printed = run(FIT).out
    for part in f"noise      {model.loss_}", summary["form"], "c0 = ", "±", "extrapolat":
        assert part in printed


@pytest.mark.parametrize("holdout", [0, 0.2])
def test_outliers_are_named_by_their_row_in_the_file(run, noisy, holdout):
    table = noisy.assign(w=1)
    table.loc[2, "a"], table.loc[5, "w"], table.loc[20, "y"] = None, 0, 500
    Path("table.csv").write_text("Tests\n\n" + table.to_csv(index=False, lineterminator="\n"))
    command = f"{FIT} --drop-missing --weights w --holdout {holdout}"
    assert json.loads(run(f"{command} --json").out)["outlier_rows"] == [24]
    printed = run(command)
    assert "outliers   row(s) 24\n" in printed.out
    assert "left out 1 row(s) of weight 0" in printed.err


@pytest.mark.parametrize("loss", ["squared", "absolute", "relative", "robust", "poisson", 0.9])
def test_every_loss(run, noisy, loss):
    noisy.assign(y=noisy["y"] + 20).to_csv("table.csv", index=False)
    run(f"{FIT} --loss {loss}")
    assert gpmark.load("model.json").loss == str(loss)


@pytest.mark.parametrize("unit", [1, 1e-200, 1e200])
def test_error_bars_over_many_decades(run, line, unit):
    errors = 10 ** np.random.default_rng(2).uniform(-4, 1, 50)
    y = line["y"] + errors * np.random.default_rng(3).normal(size=50)
    line.assign(y=y, bar=errors * unit).to_csv("table.csv", index=False)
    summary = json.loads(run(f"{FIT} --errors bar --json").out)
    assert (summary["inputs"], summary["weighted"]) == (["a", "b"], True)
    assert summary["scores"]["rmse"] < 0.05
    predicted = gpmark.load("model.json").predict(line[["a", "b"]])
    np.testing.assert_allclose(predicted, line["y"], atol=0.01)


def test_scores_are_weighted(run, noisy):
    w = np.arange(1, 51) ** 2
    noisy.assign(w=w).to_csv("table.csv", index=False)
    scores = json.loads(run(f"{FIT} --weights w --holdout 0 --json").out)["scores"]
    r2 = gpmark.load("model.json").score(noisy[["a", "b"]], noisy["y"], w)
    assert 1 - scores["r2"] == pytest.approx(1 - r2)

    labels = np.where(np.arange(50) % 7, noisy["a"] > 3, noisy["a"] < 3).astype(int)
    noisy.assign(w=w, y=labels).to_csv("table.csv", index=False)
    summary = json.loads(run(f"{FIT} --task classification --weights w --holdout 0 --json").out)
    accuracy = gpmark.load("model.json").score(noisy[["a", "b"]], labels, w)
    assert summary["scores"]["accuracy"] == pytest.approx(accuracy)
    assert "noise" not in summary


@pytest.mark.parametrize(
    ("cell", "options", "message"),
    [
        (-1, "--weights w", "column 'w', row 5: a weight must be at least 0, not -1"),
        (0, "--errors w", "column 'w', row 5: an error bar must be above 0, not 0"),
        (None, "--errors w", "column 'w', row 5: the value is missing"),
        ("big", "--errors w", "column 'w', row 5: 'big' is not a number"),
        (np.inf, "--weights w", "column 'w', row 5"),
        (1, "--weights y", "cannot be the target or an input"),
        (1, "--weights w --inputs a,w", "cannot be the target or an input"),
        (1, "--weights v", "no column 'v'"),
        (1, "--weights w --errors w", "not allowed with"),
        (1, "--errors w --task classification", "is for regression"),
        (1, "--weights w --task system", "is for regression"),
        (1, "--loss 1.5", "a quantile between 0 and 1"),
    ],
)
def test_bad_weights_and_losses(run, noisy, cell, options, message):
    noisy.assign(w=[1, 1, 1, cell] + [1] * 46).to_csv("table.csv", index=False)
    [error] = run(f"{FIT} {options}", 2).err.splitlines()
    assert message in error


def test_predict_outside_the_domain(run, noisy):
    run(FIT)
    model = gpmark.load("model.json")
    new = pd.DataFrame({"a": [2, 2, 1.7e308, -40, None], "b": [3, 4, 1.7e308, 3, 99]})
    new.to_csv("new.csv", index=False)
    printed = run("predict model.json new.csv --interval 0.8 --allow-missing")
    assert "2 row(s) are outside the domain, first row 4" in printed.err
    expected = [model.predict(new[:4]), *model.predict_interval(new[:4], 0.8)]
    assert list(frame(printed)) == ["prediction", "low", "high"]
    np.testing.assert_allclose(frame(printed)[:4].T, expected)
    assert frame(printed).loc[4].isna().all()
    assert frame(run("predict model.json new.csv --interval 0.8 --size 1")).shape == (5, 3)
    assert "outside" not in run("predict model.json table.csv").err
    assert "between 0 and 1" in run("predict model.json table.csv --interval 1", 2).err


def test_an_old_model_has_no_interval(run, noisy):
    Path("old.json").write_bytes((Path(__file__).parent / "samples/regressor-v1.json").read_bytes())
    noisy.rename(columns={"b": "flow rate"}).to_csv("new.csv", index=False)
    assert "fit it again" in run("predict old.json new.csv --interval 0.9", 2).err


def test_intervals_do_without_scikit_learn(run, noisy, fresh_python):
    run(FIT)
    command = "predict model.json table.csv --interval 0.9 --out p.csv"
    code = f"import sys, gpmark.cli as c; c.main({command!r}.split())"
    assert fresh_python(f"{code}; print('sklearn' in sys.modules)") == "False\n"


def test_a_formula_for_people_is_exported_without_guards(run, noisy):
    text = run(f"{FIT} --export infix").out.strip()
    assert text == gpmark.load("model.json").formula_


@pytest.mark.parametrize("language", sorted(exported.RUNNERS.keys() - {"infix"}))
def test_an_export_computes_what_predict_does(run, noisy, language):
    text = run(f"{FIT} --export {language}").out.strip()
    new = pd.DataFrame({"a": [2, -40, 1e300], "b": [3, 0, -1e300]})
    expected = gpmark.load("model.json").predict(new)
    np.testing.assert_allclose(exported.RUNNERS[language](text + "\n", new), expected)
