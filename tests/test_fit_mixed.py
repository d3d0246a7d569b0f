"""The commands on a file with categories, gaps and dates."""

import io
import json
from pathlib import Path

import exported
import numpy as np
import pandas as pd
import pytest
from mixed import cars, model_of
from test_fit_command import line, run  # noqa: F401

import gpmark

# ruff: noqa: F811

X, y = cars()


def predictions(printed):
    return pd.read_csv(io.StringIO(printed.out))["prediction"].to_numpy()


def test_a_file_as_it_is(run):
    table = X.assign(name=[f"car {row}" for row in X.index], blank=None, mpg=y.mask(X.index == 5))
    table.to_csv("cars.csv", index=False)
    printed = run("fit cars.csv --target mpg --out model.json")
    for note in (
        "1 row(s) with no target",
        "'name', which has 200 levels",
        "'blank', in which every",
    ):
        assert printed.err.count(f"note: left out {note}") == 1
    model = gpmark.load("model.json")
    assert printed.out.endswith(f"mpg = {model.formula_}\n") and "'japan': " in printed.out
    assert model.score(X, y) > 0.99
    assert predictions(run("predict model.json cars.csv")) == pytest.approx(model.predict(X))
    summary = json.loads(run("fit cars.csv --target mpg --drop-missing --json").out)
    assert summary["rows"] == X["power"].count() - 1
    assert {row["level"] for row in summary["levels"]} >= set(X["origin"])
    assert (
        "every value in column 'blank'"
        in run("fit cars.csv --target mpg --inputs blank,power", 2).err
    )


def test_codes_are_categories_if_named(run):
    codes = X["origin"].map({"europe": 10, "japan": 200, "usa": 3})
    X[["weight"]].assign(zone=codes, mpg=y).to_csv("cars.csv", index=False)
    run("fit cars.csv --target mpg --categories zone --out model.json")
    model = gpmark.load("model.json")
    assert model.domain_.loc["zone", "levels"] == ("3", "10", "200")
    assert model.score({"weight": X["weight"], "zone": codes}, y) > 0.99
    assert "is the target" in run("fit cars.csv --target mpg --categories mpg", 2).err
    assert "not system" in run("fit cars.csv --target mpg --categories zone --task system", 2).err


@pytest.mark.parametrize(
    ("levels", "cells", "expected"),
    [
        ([1.0, 2.0], ["1", "2.0", "3", ""], [1.5, 2.5, -7, -7]),
        ([0.5, 2, None], ["0.50", "2", "NA"], [1.5, 2.5, 5.5]),
        (["1", "x"], ["1.0", "1"], [1.5, 1.5]),
        (["007", "7"], ["7", "007"], [2.5, 1.5]),
        (["EU", "NA", None], ["NA", "", "?", "EU"], [2.5, 5.5, 5.5, 1.5]),
        (["a  b", "e\u0301"], ["a  b", "é"], [1.5, 2.5]),
        (["a", None], ["", ""], [2.5, 2.5]),
    ],
)
def test_levels_from_python_match_those_of_a_file(run, levels, cells, expected):
    model_of(pd.DataFrame({"c": pd.Categorical(levels * 4)}), "a[c]").save("model.json")
    Path("new.csv").write_text("id,c\n" + "".join(f"1,{cell}\n" for cell in cells), "utf-8")
    printed = run("predict model.json new.csv")
    assert predictions(printed).tolist() == expected
    assert ("pooled value" in printed.err) == (-7 in expected)


def test_predict_fills_gaps_and_says_so(run):
    model = model_of(X, "weight + sold")
    model.save("model.json")
    Path("new.csv").write_text("weight,sold\n,2021-03-02\n,31.03.2021\n")
    printed = run("predict model.json new.csv")
    assert predictions(printed) == pytest.approx(X["weight"].median() + np.array([1, 30]))
    assert "'weight', 2 row(s) have no value" in printed.err
    assert np.isnan(predictions(run("predict model.json new.csv --allow-missing"))).all()
    Path("new.csv").write_text("weight,sold\n1,5\n")
    assert "'sold' must hold dates" in run("predict model.json new.csv", 2).err


def test_the_interval_for_a_new_level_is_as_wide_as_in_python(run):
    model = gpmark.SymbolicRegressor(form="a[origin] + b*weight", random_state=0).fit(X, y)
    model.save("model.json")
    new = pd.DataFrame({"weight": 2.0, "origin": ["usa", "korea"]})
    new.to_csv("new.csv", index=False)
    found = pd.read_csv(io.StringIO(run("predict model.json new.csv --interval 0.9").out))
    low, high = model.predict_interval(X[:2].assign(**new))
    assert pytest.approx(np.array([low, high])) == found[["low", "high"]].to_numpy().T


def test_export(run, fresh_python):
    X.assign(mpg=y).to_csv("cars.csv", index=False)
    run("fit cars.csv --target mpg --out model.json")
    model = gpmark.load("model.json")
    run("export model.json --to sql --out mpg.sql")
    assert exported.sql(Path("mpg.sql").read_text(), X) == pytest.approx(model.predict(X))
    assert "double mpg(" in run("export model.json --to c --name mpg").out
    header = ["mpg", *X]
    printed = run(f"export model.json --to excel --header {','.join(header)}")
    assert printed.out == model.export("excel", cells=header) + "\n"
    assert (
        run("export model.json --to infix --size 1").out == model.select(1).export("infix") + "\n"
    )
    assert "--name is for" in run("export model.json --to sql --name f", 2).err
    assert "would overwrite" in run("export model.json --to c --out model.json", 2).err
    commands = ["export", "model.json", "--to", "c"], ["predict", "model.json", "cars.csv"]
    code = f"import sys; from gpmark.cli import main; [*map(main, {commands})]"
    assert fresh_python(f"{code}; print('sklearn' in sys.modules)").endswith("False\n")
