"""Other libraries' trials beside an experiment's."""

import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from small_experiments import small

import gpmark
from gpmark.cli import main

CSV = """\
problem,algorithm,solved,evaluations,fitness,seconds
mux-6,DEAP,True,120,1.0,2.5
mux-6,DEAP,False,200,0.75,4.5
quartic,DEAP,False,200,0.25,3.25
"""
pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@pytest.fixture(scope="module")
def results():
    return small().run(jobs=1)


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(text, encoding="utf-8"):
    Path("deap.csv").write_text(text, encoding=encoding)
    return "deap.csv"


def test_our_own_trials_give_the_same_statistics_when_imported():
    def run(algorithms):
        return gpmark.Experiment(
            ["mux-6", "nguyen-7"], algorithms, trials=8, max_evaluations=12_000
        ).run(jobs=1)

    whole = run(["alps", "standard"])
    whole.trials.query("algorithm == 'standard'").to_csv("standard.csv", index=False)
    joined = run("alps").with_trials("standard.csv")
    pd.testing.assert_frame_equal(joined.compare(), whole.compare())
    kept = "solved mean_evaluations median_fitness median_test_fitness median_size".split()  # noqa: SIM905
    pd.testing.assert_frame_equal(joined.summary()[kept], whole.summary()[kept])


def test_frames_and_files_as_people_save_them_agree(results):
    frame = pd.read_csv(io.StringIO(CSV))
    trials = results.with_trials(frame).trials
    assert len(results.trials) == 12
    assert list(trials["algorithm"][5:9]) == ["b", "DEAP", "DEAP", "a"]
    assert trials.iloc[6][["trial", "solved_at", "seconds"]].tolist() == [0, 120, 2.5]
    german = CSV.replace(",", ";").replace(".", ",").title().replace("Deap", "DEAP")
    german = german.replace("Mux", "mux").replace("Quartic", "quartic")
    frame.to_parquet("deap.parquet")
    frame.to_excel("deap.xlsx", index=False)
    sources = [pl.from_pandas(frame), frame.to_dict("records"), frame.astype({"solved": int})]
    sources += [
        frame.convert_dtypes(),
        saved(german, "utf-8-sig"),
        Path("deap.parquet"),
        "deap.xlsx",
    ]
    for source in sources:
        pd.testing.assert_frame_equal(results.with_trials(source).trials, trials)


def test_what_was_not_recorded_is_not_compared(results):
    rows = {"problem": "mux-6", "algorithm": "x", "solved": [True, False], "fitness": [1, 0.1]}
    joined = results.with_trials(rows)
    row = joined.summary().iloc[2]
    assert row.solved == 1
    assert row[["expected_evaluations", "median_size", "mean_seconds"]].isna().all()
    assert joined.compare().iloc[1][["metric", "a12"]].tolist() == ["fitness", 0.5]
    for metric in ("size", "evaluations"):
        assert np.isnan(joined.compare(metric=metric)["p"][1])
    assert "not run by this experiment" in joined.report(files=False).read_text(encoding="utf-8")


def test_their_trials_get_our_budget_and_problems(results):
    with pytest.warns(RuntimeWarning, match=r"1 trial\(s\) ran past the budget of 200"):
        late = results.with_trials(saved(CSV.replace("120", "900"))).trials.iloc[6]
    assert (late.solved, late.evaluations, late.stop_reason) == (False, 200, "solved_late")
    with pytest.warns(RuntimeWarning, match="left out the trials on ant"):
        assert len(results.with_trials(saved(CSV.replace("quartic", "ant"))).trials) == 14
    with pytest.warns(RuntimeWarning, match="passed over 'secs'"):
        results.with_trials(saved(CSV.replace("seconds", "secs")))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("solved", "success", "no column 'solved'"),
        ("DEAP", "a", "has an algorithm 'a' too"),
        ("problem,algorithm", "algorithm,problem", "no trial is on a problem"),
        ("quartic,DEAP", "quartic,", "'algorithm', row 4: an empty cell"),
        ("True", "maybe", "'solved', row 2: 'maybe'"),
        ("True", "", "'solved', row 2: an empty cell"),
        ("120", "-3", "'evaluations', row 2: -3.0 is not a count"),
        ("120", "many", "row 2.*many"),
        ("120", "0", "too few for a solved trial"),
        (",4.5", ",", "'seconds', row 3: an empty cell is among filled ones"),
        ("1.0", "0.0", "higher must be better"),
        ("seconds", "Fitness", "two columns"),
    ],
)
def test_a_slip_is_named(old, new, message, results):
    with pytest.raises(ValueError, match=rf"^deap\.csv: .*{message}"):
        results.with_trials(saved(CSV.replace(old, new)))


def test_no_trial_counts_twice(results):
    with pytest.raises(ValueError, match="trial 0 of DEAP on mux-6 is there already"):
        results.with_trials(saved(CSV)).with_trials("deap.csv")
    with pytest.raises(ValueError, match=r"row 1: 7.* comes twice"):
        results.with_trials(pd.read_csv("deap.csv").assign(trial=7))


def test_the_commands(capsys):
    command = "compare mux-6 quartic --algorithms alps,standard --trials 2 --max-evaluations 200"
    command += " --jobs 1 --out out --baseline DÉAP --with-trials deap.csv --no-report"
    saved(CSV.replace("DEAP", "DÉAP"), "cp1252")
    with pytest.raises(SystemExit, match="2"):
        main(command.split())
    assert "--encoding" in capsys.readouterr().err and not Path("out").exists()
    assert main([*command.split(), "--encoding", "cp1252", "--json"]) == 0
    printed = json.loads(capsys.readouterr().out)
    assert {row["baseline"] for row in printed["comparison"]} == {"DÉAP"}
    assert "DÉAP" in printed["friedman"]["mean_ranks"]
    assert main(["report", "out", "--no-files", "--with-trials", saved(CSV)]) == 0
    assert "<td>DEAP</td>" in Path("out/report.html").read_text(encoding="utf-8")
    assert len(gpmark.Results.load("out").trials) == 8
