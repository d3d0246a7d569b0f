"""`gpmark fit`, `predict` and `example`."""

import io
import json
import shlex
from pathlib import Path

import exported
import numpy as np
import pandas as pd
import pytest

import gpmark
from gpmark import Tree, datasets, evaluate
from gpmark.cli import main
from gpmark.plots._models import confusion, front, predictions, simulation

QUICK = "--max-evaluations 1000 --seed 0 --threads 1"


@pytest.fixture(autouse=True)
def line(tmp_path, monkeypatch):
    """A table with an exact formula, which is also in line.csv of an empty folder."""
    monkeypatch.chdir(tmp_path)
    a, b = np.random.default_rng(0).uniform(1, 5, (2, 50)).round(2)
    table = pd.DataFrame({"a": a, "b": b, "y": 2 * a - 3 * b + 0.5})
    table.to_csv("line.csv", index=False)
    return table


@pytest.fixture
def run(capsys):
    def run(command, status=0):
        quick = shlex.split(QUICK) if command.startswith("fit") else []
        words = shlex.split(command)
        try:
            found = main([words[0], *quick, *words[1:]])
        except SystemExit as exit:
            found = exit.code
        printed = capsys.readouterr()
        assert found == status, printed.err
        return printed

    return run


def frame(printed):
    return pd.read_csv(io.StringIO(printed.out))


def test_fit_then_predict_by_name(run, line):
    printed = run("fit line.csv --target y --out model.json --plot fit.png")
    assert "explaining y by a, b" in printed.err
    assert "R² 1, " in printed.out
    assert "on 10 held-out rows" in printed.out
    model = gpmark.load("model.json")
    assert printed.out.splitlines()[-1] == f"y = {model.formula_}"
    assert Path("fit.png").read_bytes().startswith(b"\x89PNG")

    line.assign(note="x")[["b", "note", "a"]].to_parquet("new.parquet")
    predicted = frame(run("predict model.json new.parquet"))["prediction"]
    np.testing.assert_allclose(predicted, model.predict(line[["a", "b"]]), rtol=1e-13)
    np.testing.assert_allclose(predicted, line["y"], atol=1e-9)
    smaller = frame(run("predict model.json new.parquet --size 3"))["prediction"]
    np.testing.assert_allclose(smaller, model.select(size=3).predict(line[["a", "b"]]))
    assert not np.allclose(smaller, predicted)
    line[["a"]].to_csv("a.csv", index=False)
    assert "no column 'b'" in run("predict model.json a.csv", 2).err


def test_the_score_comes_before_the_refit(run, line):
    shifted = line.assign(y=line["y"] + 2 * (line.index >= 40))
    shifted.to_csv("shifted.csv", index=False)
    command = "fit shifted.csv --target y --holdout last:0.2 --loss squared --json"
    summary = json.loads(run(command).out)
    assert summary["scores"]["rmse"] == pytest.approx(2)
    errors = evaluate([Tree.from_infix(summary["formula"])], line)[0] - shifted["y"]
    chosen = next(row for row in summary["front"] if row["size"] == summary["size"])
    assert chosen["scores"] == summary["scores"]
    assert chosen["loss"] == pytest.approx(np.mean(errors**2))
    assert chosen["loss"] < 0.7  # Without the refit it is 0.8.


def test_a_messy_file_gives_the_same_model(run, line):
    messy = line.assign(day="2024-01-13", batch="A", none=None)
    text = messy.to_csv(sep=";", decimal=",", lineterminator="\r\n")
    Path("messy.csv").write_bytes(f"\ufeffTests\r\n\r\n{text};;;;;;\r\n".encode())
    clean, found = (run(f"fit {name}.csv --target Y --json") for name in ("line", "messy"))
    assert json.loads(found.out)["front"] == json.loads(clean.out)["front"]
    for note in ("row 3 as the header", "has no name", "'batch'", "'none'"):
        assert note in found.err


def test_choosing_rows_and_columns(run, line):
    table = line.assign(day=range(50), **{"c, d": line["a"] ** 2})
    table.loc[3, "b"] = None
    table.to_csv("gaps.csv", index=False)
    assert json.loads(run("fit gaps.csv --target y --json").out)["rows"] == 50
    printed = run("fit gaps.csv --target y --drop-missing --ignore 'c, d' --json")
    assert (json.loads(printed.out)["rows"], json.loads(printed.out)["inputs"]) == (
        49,
        ["a", "b", "day"],
    )
    assert "using 'day'" in printed.err
    summary = json.loads(run("fit gaps.csv --target y --inputs a --holdout 0 --json").out)
    assert (summary["rows"], summary["held_out_rows"], summary["inputs"]) == (50, 0, ["a"])

    run("fit line.csv --target y --out model.json")
    assert "'b', 1 row(s) have no value" in run("predict model.json gaps.csv").err
    predicted = frame(run("predict model.json gaps.csv --allow-missing"))["prediction"]
    assert (len(predicted), predicted.index[predicted.isna()].tolist()) == (50, [3])


def inputs_of(run, table, options=""):
    table.to_csv("table.csv", index=False)
    return json.loads(run(f"fit table.csv --target y --json {options}").out)["inputs"]


@pytest.mark.parametrize(
    ("name", "numbers"),
    [("id", range(1, 51)), ("SampleId", range(900, 0, -18)), ("specimen", range(1, 51))],
)
def test_a_column_that_numbers_the_rows_is_an_input_only_if_named(run, line, name, numbers):
    table = line.sort_values("y").assign(**{name: numbers})
    assert inputs_of(run, table) == ["a", "b"]
    assert inputs_of(run, table, f"--inputs a,{name}") == ["a", name]


def test_an_id_is_left_out_of_a_table_sorted_by_class(run, line):
    table = line.assign(y=["z"] * 25 + ["a"] * 25, plant=range(50))
    assert inputs_of(run, table, "--task classification") == ["a", "b"]


def test_a_quantity_may_count_or_be_called_id(run, line):
    table = line.sort_values("y").assign(x=range(50), year=range(1, 51), Id=line["a"] / 7)
    assert inputs_of(run, table) == ["a", "b", "x", "year", "Id"]
    assert inputs_of(run, line.assign(dose=range(50))) == ["a", "b", "dose"]


def test_summary_rows_are_neither_fitted_nor_scored(run, line):
    run("fit line.csv --target y --out model.json")
    summaries = line.agg(["sum", "mean", "std"]).set_axis(["Total", "Mean", "SD"])
    pd.concat([line, summaries]).to_csv("sums.csv")
    for command in ("fit sums.csv --target y", "predict model.json sums.csv"):
        assert "row 52 looks like a summary" in run(command, 2).err


@pytest.mark.parametrize(
    ("fitted", "new", "expected"),
    [
        ("1.0{0};1{0},5", "a;b\n1.250;2", 1250),
        ("1.0{0};1{0},5", "a\n1.250", 1250),
        ("1.0{0};1{0},5", "a;b\n1,250;2", 1.25),
        ("1.0{0};1{0},5", "a;b\n1.250;2.5", 1.25),
        ("1.0{0};1{0},5", "a,b\n1.250,2", None),
        ("1{0}.5;1{0}.5", "a;b\n1.250;2", 1.25),
        ("1{0}.5,1{0}.5", 'a,b\n"1,250",2', 1250),
        ("1{0}.5,1{0}.5", "a;b\n1,250;2", None),
        ("1{0};1{0}", "a;b\n1.250;2", None),
    ],
)
def test_predict_reads_numbers_as_fit_did(run, fitted, new, expected):
    header = "a;y" if ";" in fitted else "a,y"
    Path("old.csv").write_text("\n".join([header, *map(fitted.format, range(10, 40))]))
    Path("new.csv").write_text(new)
    run("fit old.csv --target y --out model.json")
    model = gpmark.load("model.json")
    model.save("model.json")
    if expected is None:
        assert "give --decimal" in run("predict model.json new.csv", 2).err
    else:
        predicted = frame(run("predict model.json new.csv"))["prediction"]
        np.testing.assert_allclose(predicted, model.predict({"a": [expected]}))


def test_a_stored_model_keeps_its_notation(run):
    Path("new.csv").write_text("a;b\n1.250;2\n")
    model = Path(__file__).parent / "samples/regressor-v2.json"
    predicted = frame(run(f"predict {shlex.quote(model.as_posix())} new.csv"))["prediction"]
    np.testing.assert_allclose(predicted, [2500.5])


def test_the_class_na_is_not_dropped(run, line):
    line.assign(y=np.where(line["a"] > 3, "NA", "EU")).to_csv("regions.csv", index=False)
    run("fit regions.csv --target y --task classification --drop-missing --out m.json")
    assert gpmark.load("m.json").classes_.tolist() == ["EU", "NA"]
    assert set(run("predict m.json regions.csv").out.split()) == {"prediction", "EU", "NA"}


@pytest.mark.parametrize(("above", "row"), [("Tests\n\n", 4), ("sep=,\n", 2)])
def test_a_spreadsheet_formula_is_for_the_first_row_of_data(run, line, above, row):
    Path("titled.csv").write_text(above + line.to_csv(index=False, lineterminator="\n"))
    formula = run("fit titled.csv --target y --export excel").out
    assert exported.excel(formula.strip(), line, row) == pytest.approx(line["y"])


def test_names_and_text_stay_text(run, line):
    table = line.set_axis(["lambda", "$\\rate_% 1$", "=température"], axis=1)
    table.assign(note=["=1+1", "-5", "@a", "-A1", "a,b"] * 10).to_csv("odd.csv", index=False)
    run("fit odd.csv --target =température --ignore note --out model.json --plot fit.svg")
    found = frame(run("predict model.json odd.csv --keep note,=température"))
    assert found["note"][:5].tolist() == ["'=1+1", "-5", "'@a", "'-A1", "a,b"]
    np.testing.assert_allclose(found["prediction"], found["'=température"], atol=1e-9)


def test_exports(run, line):
    namespace = {}
    exec(run("fit line.csv --target y --export python").out, namespace)
    np.testing.assert_allclose(namespace["formula"](line), line["y"], atol=1e-9)
    line[["y", "b", "a"]].to_csv("turned.csv", index=False)
    formula = run("fit turned.csv --target y --export excel").out
    assert exported.excel(formula.strip(), line[["y", "b", "a"]]) == pytest.approx(line["y"])


def test_a_model_fitted_on_arrays(run, line):
    X = line[["a", "b"]].to_numpy()
    model = gpmark.SymbolicRegressor(max_evaluations=1000, random_state=0).fit(X, line["y"])
    model.save("model.json")
    pd.DataFrame({"x1": X[:, 1], "x0": X[:, 0]}).to_csv("new.csv", index=False)
    found = json.loads(run("predict model.json new.csv --json").out)
    assert found == {"columns": {"prediction": model.predict(X).tolist()}, "scores": None}


def test_ctrl_c_saves_the_best_so_far(run, monkeypatch):
    fit = gpmark.SymbolicRegressor.fit

    def interrupted(*arguments):
        raise gpmark.Interrupted(fit(*arguments))

    monkeypatch.setattr(gpmark.SymbolicRegressor, "fit", interrupted)
    printed = run("fit line.csv --target y --out model.json", 130)
    assert gpmark.load("model.json").formula_ in printed.out
    assert "refitted" not in printed.out


@pytest.mark.parametrize("labels", [["low", "high"], [10, 2, 7], [True, False]])
def test_classification(run, line, labels):
    line["y"] = np.array(labels)[pd.qcut(line["a"], len(labels), labels=False)]
    line.to_csv("labels.csv", index=False)
    run("fit labels.csv --target y --task classification --balanced --out m.json --plot fit.png")
    printed = run("predict m.json labels.csv --probabilities")
    found = frame(printed)
    accuracy = np.mean(found["prediction"] == line["y"])
    assert accuracy > 0.9
    assert f"accuracy {accuracy:.5g}" in printed.err
    np.testing.assert_allclose(sum(found[f"p({label})"] for label in labels), 1)


@pytest.mark.parametrize("labels", [[0.0, 1.0], [False, True]])
def test_labels_from_python_match_those_of_a_file(run, line, labels):
    y = np.array(labels)[(line["a"] > 3).astype(int)]
    model = gpmark.SymbolicClassifier(max_evaluations=300, random_state=0).fit(line[["a"]], y)
    model.save("m.json")
    line.assign(y=np.char.upper(y.astype(str))).to_csv("labels.csv", index=False)
    assert f"accuracy {model.score(line[['a']], y):.5g}" in run("predict m.json labels.csv").err


def test_predict_says_why_it_gives_no_score(run, line):
    run("fit line.csv --target y --out model.json")
    line.assign(y=["oops"] + [1] * 49).to_csv("typo.csv", index=False)
    assert "no score, as column 'y', row 2: 'oops'" in run("predict model.json typo.csv").err


def test_predict_does_without_scikit_learn(run, fresh_python):
    run("fit line.csv --target y --out model.json")
    code = "import sys, gpmark.cli as c; c.main('predict model.json line.csv --out p.csv'.split())"
    assert fresh_python(f"{code}; print({{'sklearn', 'scipy'}} & set(sys.modules))") == "set()\n"


def test_a_systems_time_column_is_checked_and_is_no_input(run):
    record = datasets.load("oven")[:100].assign(time=np.arange(100) / 2)
    record.to_csv("even.csv", index=False)
    record.drop(index=40).to_csv("gap.csv", index=False)
    command = "--target temperature --task system --json --out m.json"
    assert json.loads(run(f"fit even.csv {command}").out)["inputs"] == ["current"]
    fault = "column 'time', row 42: 20.5 after 19.5 is not an even step"
    assert fault in run(f"fit gap.csv {command}", 2).err
    assert fault in run("predict m.json gap.csv").err
    run(f"fit gap.csv {command} --ignore time")
    days = pd.date_range("2024-01-01", periods=101).delete(40)
    record.set_axis(days).drop(columns="time").to_csv("index.csv")
    assert "--ignore 'column 1'" in run(f"fit index.csv {command}", 2).err
    run(f"fit index.csv {command} --ignore 'column 1'")


def test_the_search_sees_every_class(run, line):
    line.assign(y=["a"] * 49 + ["rare"]).to_csv("rare.csv", index=False)
    command = "fit rare.csv --target y --task classification --holdout"
    assert "log odds(rare)" in run(f"{command} 0.9").out
    assert "no row of the class 'rare'" in run(f"{command} last:0.2", 2).err


def test_a_system(run):
    u, y = np.random.default_rng(0).uniform(-1, 1, 100), np.zeros(100)
    for k in range(1, 100):
        y[k] = 0.5 * y[k - 1] + 2 * u[k - 1]
    record = pd.DataFrame({"u": u, "y": y})
    record.to_csv("record.csv", index=False)
    command = "fit record.csv --target y --task system --input-lags u=1, --output-lags 1"
    command += " --max-evaluations 10000"
    summary = json.loads(run(f"{command} --out m.json --plot fit.png --json").out)
    assert (summary["held_out_rows"], summary["scores"]["rmse"]) == (20, pytest.approx(0, abs=1e-6))

    record.assign(y=[0] + [9] * 99).to_csv("wrong.csv", index=False)
    np.testing.assert_allclose(frame(run("predict m.json wrong.csv"))["prediction"], y, atol=1e-6)
    ahead = frame(run("predict m.json wrong.csv --steps 1"))["prediction"]
    np.testing.assert_allclose(ahead[2:], 4.5 + 2 * u[1:-1], atol=1e-6)
    record[["u"]].to_csv("u.csv", index=False)
    assert "--start" in run("predict m.json u.csv", 2).err
    np.testing.assert_allclose(
        frame(run("predict m.json u.csv --start 0"))["prediction"], y, atol=1e-6
    )

    late = json.loads(run(f"{command} --input-lags u=3, --json").out)
    assert not any("u[-1]" in row["formula"] for row in late["front"])
    own_past = json.loads(run("fit record.csv --target y --task system --ignore u --json").out)
    assert own_past["inputs"] == []

    record.loc[50, "u"] = None
    record.to_csv("record.csv", index=False)
    assert "row 52 has a missing value" in run(f"{command} --drop-missing", 2).err


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("fit none.csv --target y", "No such file"),
        ("fit line.csv", "--target"),
        ("fit line.csv --target z", "the columns are 'a', 'b', 'y'"),
        ("fit line.csv --target y --ignore c", "no column 'c'"),
        ("fit line.csv --target y --ignore a,b", "no column is left"),
        ("fit line.csv --target y --inputs y", "is the target"),
        ("fit line.csv --target y --holdout 1", "below 1"),
        ("fit line.csv --target y --holdout 0.001", "cannot split 50"),
        ("fit line.csv --target y --functions sine", "unknown function"),
        ("fit line.csv --target y --initial a+", "end of the formula"),
        ("fit line.csv --target y --max-size 0", "at least 1"),
        ("fit line.csv --target y --seed -1", "at least 0"),
        ("fit line.csv --target y --input-lags 0", "is for system"),
        ("fit line.csv --target y --task classification", "too many for classes"),
        ("fit line.csv --target y --out line.csv", "would overwrite"),
        ("fit line.csv --target y --out none/m.json", "No such file"),
        ("fit line.csv --target y --plot fit.doc", ".png"),
        ("fit line.csv --target y --sep ab", "one character"),
        ("fit line.csv --target y --encoding none", "unknown encoding"),
        ("predict line.csv line.csv", "line.csv"),
    ],
)
def test_bad_input_gets_one_line(run, command, message):
    printed = run(command, 2)
    assert printed.out == ""
    assert len(printed.err.splitlines()) == 1
    assert message in printed.err


@pytest.mark.parametrize("name", datasets.NAMES)
def test_examples(run, name):
    pd.testing.assert_frame_equal(frame(run(f"example {name}")), datasets.load(name))


def test_plots_show_the_data(line):
    model = gpmark.SymbolicRegressor(max_evaluations=1000, random_state=0)
    model.fit(line[["a", "b"]], line["y"])
    assert front(model).lines[1].get_xdata().tolist() == [model.tree_.size]
    ax = confusion([2, 2, 10], [2, 10, 10])
    assert [text.get_text() for text in ax.texts] == ["1", "1", "0", "1"]
    assert [label.get_text() for label in ax.get_yticklabels()] == ["2", "10"]
    for plot in (predictions, simulation):
        ax = plot([1, 2, 3], [1, 1e300, np.nan])
        assert (ax.texts[0].get_text()[0], ax.get_ylim()) == ("2", (-1, 5))
        with pytest.raises(ValueError, match="one length"):
            plot([1, 2], [1])
