"""Reports, TOML files, and the commands compare, report and paper."""

import base64
import html
import json
import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from small_experiments import SMALL, small

import gpmark
from gpmark import Experiment, Results
from gpmark.cli import main
from gpmark.experiments import _page, _paper
from gpmark.experiments._figures import Figures, best_so_far
from gpmark.experiments._replication import published
from gpmark.experiments._tables import Tables
from gpmark.pages._page import SIZE_INCHES

TOML = """
problems = ["mux-6"]
trials = 2
max_evaluations = 1e3
monitors = ["eve@2"]

[algorithms]
alps = {}
plain = "standard"
"tiny ü" = { name = "density-fitness", population_size = 20 }
"""


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def no_drawing(monkeypatch):
    """Saving figures is slow, and one test does it."""

    def render(plot, formats):
        plot.draw(axes := Figure().add_subplot())
        assert axes.has_data()
        return dict.fromkeys(formats, b"")

    monkeypatch.setattr(_page, "render", render)


def test_a_report_stands_alone_and_labels_stay_text(tmp_path):
    labels = ["<script>alert(1)</script>", r"_$\x$ 5% & #", "=1+1"]
    experiment = small(problems={"../up": "mux-3"}, algorithms=dict.fromkeys(labels, SMALL))
    page = experiment.run(jobs=1).report("page.html").read_text(encoding="utf-8")
    assert "<script" not in page
    assert all(label in html.unescape(page) for label in labels)
    assert all(link.startswith(("data:", "#")) for link in re.findall('(?:src|href)="(.*?)"', page))
    first = ElementTree.fromstring(base64.b64decode(re.search('base64,(.*?)"', page)[1]))
    assert set(labels) <= set(first.itertext())
    files = tmp_path / "page-files"
    for figure in ("fitness", "success", "evaluations"):
        assert (files / f"up-{figure}.png").read_bytes().startswith(b"\x89PNG")
        assert (files / f"up-{figure}.pdf").read_bytes().startswith(b"%PDF")
    assert list(pd.read_csv(files / "summary.csv")["algorithm"]) == [*labels[:2], "'=1+1"]
    assert r"\_\$\textbackslash{}x\$ 5\% \& \#" in (files / "summary.tex").read_text("utf-8")


def test_one_unsolved_trial_with_test_rows_and_a_monitor(no_drawing, tmp_path):
    X = np.linspace(1, 2, 9)[:, None]
    problem = gpmark.problems.regression(X, np.tan(9 * X[:, 0]), test=(X + 1, X[:, 0]))
    results = small(problems=problem, trials=1, monitors="genotypes@3").run(jobs=1)
    page = results.report(files=False).read_text(encoding="utf-8")
    assert "final test fitness" in page
    assert "Mean genotypes" in page
    assert not re.search(r"\bnan\b", page)
    assert [path.name for path in tmp_path.iterdir()] == ["report.html"]


def test_a_report_of_nothing_but_failures(capsys):
    with pytest.warns(RuntimeWarning):
        results = small(monitors={"m": lambda p: 1 / 0}).run("out", jobs=1)
    assert results.summary().empty
    assert results.compare().empty
    assert main(["report", "out"]) == 0
    assert "12 trial(s) failed" in capsys.readouterr().err
    assert "ZeroDivisionError" in results.report().read_text(encoding="utf-8")


def test_a_curve_holds_only_what_was_known_within_each_budget():
    history = pd.DataFrame(
        {"trial": [0, 0, 1], "evaluations": [10, 20, 15], "best_fitness": [0.1, 0.2, 1.0]}
    )
    curves = best_so_far(history, np.array([10, 19, 20, 99]))
    np.testing.assert_array_equal(curves, [[0.1, 0.1, 0.2, 0.2], [np.nan, 1, 1, 1]])


def drawn(results, figure, *arguments):
    figures = Figures(results, "mux-6")
    axes = Figure(SIZE_INCHES, layout="constrained").add_subplot()
    getattr(figures, figure)(*arguments, axes)
    return axes


def test_the_bars_do_not_flatter_an_algorithm_that_mostly_fails():
    results = small(problems="mux-6", trials=30).run(jobs=1)
    solved_at = [50] * 5 + [np.nan] * 25 + [150] * 30
    results.trials[["solved_at", "evaluations"]] = np.c_[solved_at, [200] * 60]
    results.trials["solved"] = results.trials["solved_at"].notna()
    axes, lucky = drawn(results, "evaluations", "expected"), results.summary().iloc[0]
    assert [bar.get_width() for bar in axes.patches] == [1050, 150]
    assert 150 < lucky.expected_low < 1050 < lucky.expected_high
    interval = axes.collections[0].get_segments()[0]
    assert interval[:, 0] == pytest.approx([lucky.expected_low, lucky.expected_high])


@pytest.mark.parametrize("arms", [13, 30])
def test_the_legend_is_whole_and_beside_the_curves(arms):
    algorithms = {f"an algorithm with a long name, number {n}": SMALL for n in range(arms)}
    axes = drawn(
        small(problems="mux-6", algorithms=algorithms, trials=1).run(jobs=1), "best_fitness"
    )
    axes.figure.draw_without_rendering()
    legend = axes.get_legend().get_window_extent()
    assert not legend.overlaps(axes.bbox)
    assert axes.figure.bbox.count_contains(legend.corners()) == 4
    assert min(axes.bbox.size / axes.figure.dpi) > 2.5


@pytest.mark.parametrize("stops", [True, False])
def test_a_success_past_the_budget_does_not_count(stops, tmp_path):
    large = gpmark.StandardGP(population_size=5000, parents="lexicase")
    budget = {"max_evaluations": 10_000, "stop_when_solved": stops}
    results = Experiment("mux-6", large, trials=8, **budget).run("out", jobs=1)
    trials = results.trials
    runs = [gpmark.evolve("mux-6", large, seed=seed, **budget) for seed in trials["seed"]]
    timely = [run.solved and run.solved_at <= 10_000 for run in runs]
    assert 0 < sum(timely) < sum(run.solved for run in runs)
    for table in (trials, Results.load("out").trials, pd.read_parquet("out/trials.parquet")):
        for counted in (table["solved"], table["solved_at"].notna(), table["fitness"] == 1):
            assert counted.tolist() == timely
    assert (trials["stop_reason"] == "solved_late").sum() == sum(r.solved for r in runs) - sum(
        timely
    )
    assert results.summary()["solved"][0] == sum(timely)
    assert results.history.groupby("trial")["best_fitness"].max().eq(1).tolist() == timely
    assert drawn(results, "success").lines[0].get_ydata().max() == np.mean(timely)
    for figure in ("success", "best_fitness"):
        assert drawn(results, figure).lines[0].get_xdata().max() == pytest.approx(10_000)


def test_late_successes_that_were_stored_as_solved_do_not_count(no_drawing, monkeypatch):
    """One is in the initial population, so nothing is known of it within the budget."""
    experiment = Experiment("mux-3", ["standard", "alps"], trials=6, max_evaluations=100)
    with monkeypatch.context() as patch:
        patch.setattr(Tables, "within", lambda tables, budget: tables)
        stored = experiment.run("out", jobs=1).trials
    late = stored["solved_at"] > 100
    assert late.any()
    for results in (Results.load("out"), experiment.run("out", jobs=1)):
        assert not results.trials["solved"][late].any()
        assert results.trials["fitness"][late].isna().any()
        pd.testing.assert_frame_equal(results.trials[~late], stored[~late])
        results.report(files=False)


def test_compare_from_a_file_then_report(no_drawing, tmp_path, capsys):
    (tmp_path / "e.toml").write_text(TOML, encoding="utf-8-sig", newline="\r\n")
    assert main(["compare", "e.toml", "--trials", "3", "--jobs", "1", "--json"]) == 0
    printed = json.loads(capsys.readouterr().out)
    assert [row["algorithm"] for row in printed["summary"]] == ["alps", "plain", "tiny ü"]
    results = Results.load("e-results")
    assert len(results.trials) == 9
    assert results.history["eve"].max() <= 500
    assert results.config["algorithms"]["tiny ü"]["algorithm.population_size"] == 20
    assert main(["report", "e-results", "--baseline", "plain", "--out", "other.html"]) == 0
    assert re.search(r"mux-6 +alps +plain +fitness", capsys.readouterr().out)
    assert (tmp_path / "e-results" / "report.html").exists()
    assert "multiples of those of plain" in (tmp_path / "other.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("trials", "trails", "unknown key 'trails'"),
        ("trials = 2", "trials = 'two'", "trials must be a whole number"),
        ("trials = 2", "trials 2", "line 3"),
        ("trials = 2", "trials =\xa02", r"line 3.*trials =\\xa02"),
        ("trials = 2", "trials = " + "[" * 5000, "nested"),
        ("alps = {}", "alps = {seed = 1}", "move it above"),
        ("trials = 2", "stop_when_solved = 'no'", "stop_when_solved"),
        ('problems = ["mux-6"]', "", "'problems' is missing"),
        ("mux-6", "muks", "unknown problem 'muks'"),
        ('"standard"', '"standart"', "standart"),
        ("alps = {}", "mine = {}", r"\[algorithms.mine\]"),
        ("population_size", "size", "unknown key 'size'"),
        ("= 20", "= 1", "population_size must be at least 2"),
        ("eve@2", "adam", "adam"),
    ],
)
def test_a_slip_in_the_file_is_named(old, new, message, tmp_path):
    (tmp_path / "e.toml").write_text(TOML.replace(old, new), encoding="utf-8")
    with pytest.raises(ValueError, match=rf"^e\.toml: .*{message}"):
        Experiment.from_toml("e.toml")


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_a_file_in_another_encoding(encoding, tmp_path):
    (tmp_path / "e.toml").write_text(TOML, encoding=encoding)
    with pytest.raises(ValueError, match="save the file as UTF-8"):
        Experiment.from_toml("e.toml")


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("compare missing.toml", "missing.toml"),
        ("compare mux-6 --algorithms alps,nope --out d", "nope"),
        ("compare mux-6 --baseline nope --out d", "--baseline"),
        ("compare mux-6 --metric nope --out d", "--metric"),
        ("compare mux-6 --jobs 0 --out d", "jobs"),
        ("report nowhere", "not a folder of results"),
        ("paper --trials 0", "trials"),
    ],
)
def test_bad_commands_give_one_line_before_any_work(command, message, tmp_path, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(command.split())
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert not list(tmp_path.iterdir())


def test_the_paper_on_a_small_budget(no_drawing, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(_paper, "BUDGET", 500)
    monkeypatch.setattr(_paper, "MARKER_GENERATIONS", 10)
    assert main(["paper", "--out", "p", "--trials", "2", "--jobs", "1", "--asides", "--json"]) == 0
    tables = json.loads(capsys.readouterr().out)
    verdicts = {(row["problem"], row["algorithm"]): row["verdict"] for row in tables["cells"]}
    assert list(verdicts) == list(published().set_index(["problem", "algorithm"]).index)
    assert verdicts["mux-11", "density-fitness"] == "DIFFERS in rate"
    assert tables["pooled"][0]["verdict"] == "DIFFERS: fewer solved"
    assert verdicts["parity-8", "density-fitness"] == "agrees"
    assert [row["paper_factor"] for row in tables["factors"][:3]] == pytest.approx(
        [17.89, 15.18, 4.4]
    )
    assert [row["verdict"] for row in tables["paper-tests"]] == ["not shown"] * 9
    figures = {path.stem for path in (tmp_path / "p" / "report-files").glob("*.png")}
    assert figures == {f"figure-{n}" for n in range(3, 11)}
