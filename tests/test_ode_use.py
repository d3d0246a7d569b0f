"""Fitted differential equations in files, other languages, pictures and the command line."""

import ctypes
import io
import json
import pickle
import shlex
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from trajectories import PREY_FORMS, TIMES, noisy, path, prey

import gpmark
from gpmark import ItemSimilarity, ODEIdentifier, plots
from gpmark.cli import main
from gpmark.diversity import Monitor

SAMPLE = Path(__file__).parent / "samples" / "ode-v2.json"
FORCE = np.sin(TIMES)
NAME = "x */ <b>"


def spring(t, y):
    return [y[1], 2 * np.interp(t, TIMES, FORCE) - 4 * y[0] - 0.3 * y[1]]


@pytest.fixture(scope="module")
def model():
    states = {NAME: noisy(path(spring, [1, 0], rtol=1e-7)[:, 0], 0.01, 0)}
    options = {"interpolation": "linear", "max_evaluations": 5000, "random_state": 0}
    return ODEIdentifier(order=2, **options).fit(TIMES, states, {"t": FORCE})


def test_scipy_takes_the_python_export(model):
    names = {}
    exec(model.export("python", name="rates"), names)
    found = path(names["rates"], [0.5, 1], args=(lambda t: np.interp(t, TIMES, FORCE),), rtol=1e-8)
    assert found == pytest.approx(model.simulate(TIMES, [0.5, 1], FORCE, velocities=True), abs=1e-4)


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
def test_the_c_export_gives_the_same_rates(model, tmp_path):
    (tmp_path / "rates.c").write_text(model.export("c"))
    command = "cc -std=c99 -Wall -Wextra -Werror -shared -fPIC rates.c -o rates.so -lm"
    subprocess.run(command.split(), cwd=tmp_path, check=True)
    y, u, rates = ((ctypes.c_double * 2)(*own) for own in ([0.5, 1], [3], []))
    ctypes.CDLL(str(tmp_path / "rates.so")).formula(y, u, rates)
    names = {}
    exec(model.export("python"), names)
    assert list(rates) == pytest.approx(names["formula"](0, [0.5, 1], 3))


def test_text_exports():
    states = {"x": path(spring, [1, 0], rtol=1e-7)[:, 0]}
    model = ODEIdentifier(order=2, form="u - 4*x - x_dot").fit(TIMES, states, {"u": FORCE})
    assert model.export("infix") == model.formula_ == "x'' = u - 4*x - x_dot"
    assert model.export("latex") == r"\ddot{x} = u - 4 \cdot x - \dot{x}"
    with pytest.raises(ValueError, match="one of python, c, latex, infix"):
        model.export("sql")


def test_a_file_and_a_pickle_keep_everything(model, tmp_path):
    model.save(tmp_path / "model.json")
    for copy in (gpmark.load(tmp_path / "model.json"), pickle.loads(pickle.dumps(model))):
        assert copy.front_.equals(model.front_) and copy.constants_.equals(model.constants_)
        assert repr(copy) == repr(model) and copy.forms_ == model.forms_
        assert np.array_equal(copy.simulate(TIMES, 1, FORCE), model.simulate(TIMES, 1, FORCE))


def test_the_stored_sample_opens():
    model = gpmark.load(SAMPLE)
    assert model.constants_.loc["a", "unit"] == "1/a" and model.score(TIMES, prey()) > 0.99


@pytest.mark.parametrize(
    "damage",
    [
        lambda file: file["dynamics"].update(order=2),
        lambda file: file["dynamics"].update(scales=[1, -1]),
        lambda file: file["dynamics"].update(states=["prey", "wolf"]),
        lambda file: file["front"][0]["trees"].pop(),
        lambda file: file.update(chosen=99),
        lambda file: file.pop("dynamics"),
    ],
)
def test_a_damaged_file_is_refused(damage, tmp_path):
    content = json.loads(SAMPLE.read_text())
    damage(content)
    (tmp_path / "model.json").write_text(json.dumps(content))
    with pytest.raises(ValueError, match="not a usable gpmark model"):
        gpmark.load(tmp_path / "model.json")


def test_pictures_show_the_simulation():
    model, states = gpmark.load(SAMPLE), prey((3.0, 1.0))
    ax = plots.paths(model, TIMES, states, ax=Figure().add_subplot())
    assert ax.lines[1].get_ydata() == pytest.approx(states["prey"], abs=0.5)
    ax = plots.phase_portrait(model, TIMES, states, ax=Figure().add_subplot())
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("prey", "fox") and ax.collections
    assert ax.lines[1].get_xydata() == pytest.approx(states.to_numpy(), abs=0.5)
    assert len(plots.front(model, ax=Figure().add_subplot()).lines[0].get_xdata()) == len(
        model.front_
    )


def test_names_stay_text_in_a_page(model, tmp_path):
    states = model.simulate(TIMES, 1, FORCE)
    page = model.report(tmp_path / "page.html", TIMES, states, FORCE).read_text()
    assert page.count("<img") == 2 and "standard error" in model._repr_html_()
    assert "<b>" not in page + model._repr_html_()


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    starts = {"north": (6.0, 1.5), "south": (2.0, 2.0)}
    parts = [prey(start).assign(time=TIMES, site=site) for site, start in starts.items()]
    pd.concat(parts).sort_values("time").to_csv("paths.csv", index=False)

    def run(command, status=0):
        try:
            found = main(shlex.split(command))
        except SystemExit as exit:
            found = exit.code
        printed = capsys.readouterr()
        assert found == status, printed.err
        return printed

    return run


FIT = "fit paths.csv --task ode --target prey,fox --seed 0 --max-evaluations 5000"


def test_the_command_line_fits_predicts_and_exports(run):
    printed = run(f"{FIT} --trajectory site --out m.json --plot m.png --report m.html")
    assert "prey' = 1.3*prey - 0.45*prey*fox" in printed.out and "2 path(s)" in printed.err
    assert Path("m.png").stat().st_size and "<img" in Path("m.html").read_text()
    table = pd.read_csv("paths.csv")
    printed = run("predict m.json paths.csv --trajectory site --plot p.svg")
    predicted = pd.read_csv(io.StringIO(printed.out))
    assert predicted["prediction(fox)"].to_numpy() == pytest.approx(table["fox"], rel=1e-4)
    pd.DataFrame({"time": TIMES}).to_csv("times.csv", index=False)
    columns = json.loads(run("predict m.json times.csv --start 3,1 --json").out)["columns"]
    assert columns["prediction(prey)"] == pytest.approx(prey((3.0, 1.0))["prey"].tolist(), rel=1e-4)
    assert "give --start" in run("predict m.json times.csv", 2).err
    assert "def formula(t, y):" in run("export m.json --to python").out


def test_the_command_line_takes_forms(run):
    facts = json.loads(run(f"{FIT} --trajectory site --form '{';'.join(PREY_FORMS)}' --json").out)
    assert facts["constants"]["b"]["value"] == pytest.approx(0.45) and facts["scores"]["r2"] > 0.999


def test_the_command_line_names_the_row_at_fault(run):
    assert "column 'time', row 3: the time repeats or goes back" in run(FIT, 2).err
    Path("paths.csv").write_text(Path("paths.csv").read_text().replace("north", "North", 1))
    assert "that trajectory has only 1 row(s)" in run(f"{FIT} --trajectory site", 2).err
    assert "--order is for ode" in run("fit paths.csv --target fox --order 2", 2).err


def test_the_command_line_tells_of_dates_and_of_a_wild_value(run):
    level = np.where(np.arange(30) == 12, -999, np.exp(-0.06 * np.arange(30)))
    dates = pd.date_range("2024-03-01", periods=30, freq="min")
    pd.DataFrame({"when": dates, "level": level}).to_csv("tank.csv", index=False)
    facts = json.loads(run("fit tank.csv --task ode --target level --form k*level --json").out)
    assert facts["constants"]["k"]["value"] == pytest.approx(-0.001)
    assert facts["scores"]["r2"] > 0.999
    assert "in seconds" in facts["notes"][0] and "level at t = 720" in facts["notes"][1]


DAYS = pd.date_range("2020", periods=40, freq="D")
MASS = 100 * np.exp(-0.1 * np.arange(40))
DECAY = "fit d.csv --task ode --target m --form=-k*m --json"


@pytest.mark.parametrize("t", [DAYS, DAYS - DAYS[0], np.arange(40)])
def test_dates_and_durations_count_in_the_time_unit(t, tmp_path):
    model = ODEIdentifier(form="-k*m", units={"m": "kg"}, time_unit="d").fit(t, {"m": MASS})
    assert model.constants_.loc["k", ["value", "unit"]].tolist() == [pytest.approx(0.1), "1/d"]
    model.set_params(time_unit="h").save(tmp_path / "m.json")
    for own in (model, gpmark.load(tmp_path / "m.json")):
        assert own.simulate(DAYS, 100)[:, 0] == pytest.approx(MASS, rel=1e-4)
        assert own.score(DAYS, {"m": MASS}) > 0.9999
    with pytest.raises(ValueError, match="'m', is not a unit of time"):
        model.set_params(time_unit="m").fit(DAYS, {"m": MASS})


def test_the_command_line_counts_dates_in_the_time_unit(run):
    pd.DataFrame({"when": DAYS, "m": MASS}).to_csv("d.csv", index=False)
    k = json.loads(run(f"{DECAY} --time-unit d --units m=kg --out m.json").out)["constants"]["k"]
    assert (k["value"], k["unit"]) == (pytest.approx(0.1), "1/d")
    columns = json.loads(run("predict m.json d.csv --json").out)["columns"]
    assert columns["prediction(m)"] == pytest.approx(MASS, rel=1e-4)


@pytest.mark.parametrize(
    ("header", "options", "unit", "note"),
    [
        ("t,m\nmin,kg", "", "1/min", "'t' in minute"),
        ("t,m\nmin,kg", "--units m=g", "1/min", ""),
        ("t,m\nmin,kg", "--time-unit h", "1/h", "marked as min"),
        ("t,m\nmin,kg", "--no-units", None, ""),
        ("t (min),m", "--time 't (min)' --units m=kg", "1/min", ""),
        ("t,m", "--units m=kg t=h", "1/h", ""),
        ("t,m", "--units m=kg", "1/s", "give --time-unit"),
        ("t,m", "", None, ""),
    ],
)
def test_the_command_line_takes_the_tables_units(run, header, options, unit, note):
    Path("d.csv").write_text("\n".join([header, *(f"{t},{m}" for t, m in enumerate(MASS))]))
    printed = run(f"{DECAY} {options}")
    k = json.loads(printed.out)["constants"]["k"]
    assert (k["value"], k.get("unit")) == (pytest.approx(0.1), unit) and note in printed.err


@pytest.mark.parametrize("options", ["", "--no-units", "--units m=kg"])
def test_an_unknown_time_unit_is_refused(run, options):
    pd.DataFrame({"t": range(40), "m": MASS}).to_csv("d.csv", index=False)
    [line] = run(f"{DECAY} --time-unit dayz {options}", 2).err.splitlines()
    assert "the time unit, 'dayz', is none that pint knows" in line
    with pytest.raises(ValueError, match="the time unit, 'dayz'"):
        ODEIdentifier(time_unit="dayz").fit(range(40), MASS)


def test_a_model_remembers_the_column_of_its_paths(run):
    run(f"{FIT} --trajectory site --form '{';'.join(PREY_FORMS)}' --out m.json")
    gpmark.load("m.json").save("m.json")
    given = run("predict m.json paths.csv --trajectory site").out
    assert run("predict m.json paths.csv").out == given


def test_predicting_does_without_scikit_learn(run, fresh_python):
    command = ["predict", str(SAMPLE), "paths.csv", "--trajectory", "site", "--out", "p.csv"]
    code = f"import sys; from gpmark.cli import main; main({command})"
    assert fresh_python(f"{code}; print('sklearn' in sys.modules)") == "False\n"


def test_a_value_may_begin_with_a_minus(run):
    pd.DataFrame({"t": [0, 0.1]}).to_csv("t.csv", index=False)
    printed = run(f"predict {shlex.quote(str(SAMPLE))} t.csv --start -1,0 --json")
    assert json.loads(printed.out)["columns"]["prediction(prey)"][0] == -1
    assert "write --form=VALUE" in run(f"{FIT} --form -k*prey", 2).err


def test_monitors_that_saw_nothing_say_so():
    monitor = Monitor(ItemSimilarity())
    model = ODEIdentifier(max_evaluations=3000, monitors=monitor, random_state=0)
    with pytest.raises(AttributeError, match="the monitors saw no generation"):
        _ = model.fit(TIMES, prey()).history_


@pytest.mark.parametrize("place", [0, 7])
def test_a_missing_time_of_a_system_is_named_by_its_own_row(run, place):
    t = np.where(np.arange(40) == place, np.nan, np.arange(40) / 2)
    pd.DataFrame({"time": t, "u": np.sin(MASS), "m": MASS}).to_csv("d.csv", index=False)
    printed = run("fit d.csv --task system --target m", 2)
    assert f"column 'time', row {place + 2}: a missing time" in printed.err
