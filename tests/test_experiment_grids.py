"""Grids of settings: their arms, columns, folders, commands and heat maps."""

import json
import pickle
import shutil
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from small_experiments import SMALL, small

import gpmark
from gpmark import Experiment, Grid, Results, plots
from gpmark.cli import main
from gpmark.experiments import _page

SAMPLE = Path(__file__).parent / "samples" / "grid-v2"
GRID = Grid(SMALL, marker_levels=[2, 1], max_size=[30, 40, 50])
TOML = """
problems = ["mux-6"]
trials = 2
max_evaluations = 200

[algorithms.standard]

[algorithms.mine]
name = "density-fitness"
population_size = 20
grid = { marker_levels = [2, 1], max_size = [30, 40, 50] }
"""


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def first(population, n, rng):
    return np.zeros(n, int)


def among(count, population, n, rng):
    return rng.integers(count, size=n)


def column(grid, name):
    return list(small(problems="mux-6", algorithms=grid, trials=1).run(jobs=1).summary()[name])


def test_each_row_replays_from_its_columns():
    trials = small(algorithms=["standard", GRID], trials=1).run(jobs=1).trials
    assert list(trials)[:6] == "problem algorithm grid marker_levels max_size trial".split()  # noqa: SIM905
    arms = trials[trials["grid"].notna()]
    assert set(trials["algorithm"].drop(arms.index)) == {"standard"}
    assert len(arms.drop_duplicates(["problem", "marker_levels", "max_size"])) == len(arms) == 12
    for row in arms.itertuples():
        settings = {"marker_levels": row.marker_levels, "max_size": row.max_size}
        algorithm = gpmark.DensityFitness(population_size=20, **settings)
        replay = gpmark.evolve(row.problem, algorithm, seed=row.seed, max_evaluations=200)
        assert str(replay.best) == row.best


@pytest.mark.parametrize(
    ("name", "values", "shown"),
    [
        ("max_size", range(30, 50, 10), [30, 40]),
        ("max_size", {1e2, 50}, [100, 50]),
        ("crossover_probability", np.arange(2, 4) * 0.1, [0.2, 0.3]),
        ("marker_levels", [None, 3], ["None", "3"]),
        ("mutate_crossed", [True, False], [True, False]),
        ("mutations", ["point", ["point", "delete"]], ["point", "[point, delete]"]),
        ("parents", ["lexicase", first, partial(among, 2)], ["lexicase", "first", "among"]),
        ("parents", [partial(among, 2), partial(among, 3)], ["among 1", "among 2"]),
        (
            "parents",
            [lambda p, n, rng: [0] * n, lambda p, n, rng: [1] * n],
            ["lambda 1", "lambda 2"],
        ),
        ("parents", {n: partial(among, n) for n in (2, 5)}, [2, 5]),
    ],
)
def test_any_value_gets_a_readable_column(name, values, shown):
    assert column(Grid(SMALL, mutation_probability=0.1, **{name: values}), name) == shown


def test_operators_and_depths_reach_workers_and_the_folder():
    def graft(a, b, rng):
        return a.replace(0, b.subtree(int(rng.integers(b.size))))

    grid = Grid(SMALL, crossover=["uniform", graft], initial_depth=[(2, 4), 3])
    small(problems="mux-6", algorithms=grid, trials=1).run("out", jobs=2)
    trials = Results.load("out").trials
    assert list(trials["crossover"]) == ["uniform", "uniform", "graft", "graft"]
    assert list(trials["initial_depth"]) == ["[2, 4]", "3"] * 2


def test_a_setting_needs_an_effect_in_one_arm_only():
    mutations = ["point", "delete"]
    assert len(column(Grid(SMALL, mutation_probability=[0, 0.1], mutations=mutations), "grid")) == 4
    with pytest.raises(ValueError, match="mutations has no effect"):
        column(Grid(SMALL, mutations=mutations), "grid")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"max_size": 5}, "a list of values"),
        ({"max_size": []}, "no values for max_size"),
        ({"max_size": [50, 50.0]}, "max_size=50 twice"),
        ({"max_size": [5, 0]}, "at max_size=0: max_size must be at least 1"),
        ({"size": [5]}, "no setting 'size'"),
        ({"max_size": range(1, 10**12)}, "at most 10,000"),
    ],
)
def test_a_bad_grid_is_named(settings, message):
    with pytest.raises((ValueError, TypeError), match=message):
        Grid("standard", **settings)


def test_two_grids_need_labels_only_if_their_arms_clash():
    other = Grid("density-fitness", marker_levels=[1], max_size=[30])
    with pytest.raises(ValueError, match="two algorithms are called"):
        small(algorithms=[GRID, other])
    experiment = small(algorithms={"a": pickle.loads(pickle.dumps(GRID)), "b": other})
    assert list(experiment.algorithms)[-1] == "b, marker_levels=1, max_size=30"
    assert "6 arms" in repr(GRID)


def test_the_stored_sample_opens_and_its_grid_grows(tmp_path):
    shutil.copytree(SAMPLE, "out")
    stored = Results.load("out").trials
    assert list(stored["marker_levels"]) == [2, 2, 1, 1]
    assert list(stored["max_size"]) == [30, 40, 30, 40]
    grown = small(problems="mux-6", algorithms=GRID, trials=1).run("out", jobs=1).trials
    pd.testing.assert_frame_equal(grown.query("max_size < 50").reset_index(drop=True), stored)
    pd.testing.assert_frame_equal(Results.load("out").trials, grown)
    assert "grid" not in small(problems="mux-6", trials=1).run("out", jobs=1).trials
    assert Results.load("out").summary()["max_size"].count() == 6


def test_a_file_and_options_give_the_same_grid(capsys):
    Path("e.toml").write_text(TOML, encoding="utf-8")
    expected = small(problems="mux-6", algorithms={"standard": "standard", "mine": GRID})
    assert Experiment.from_toml("e.toml").algorithms == expected.algorithms
    command = "compare mux-6 --algorithms standard --trials 1 --max-generations 0 --jobs 1 --json"
    grid = ["--grid", "mutation-probability=0.5", "--grid", 'mutations=point,["point", "insert"]']
    assert main([*command.split(), *grid]) == 0
    rows = json.loads(capsys.readouterr().out)["summary"]
    assert [row["mutations"] for row in rows] == ["point", "[point, insert]"]
    assert rows[0]["mutation_probability"] == 0.5


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("size = 20", "size = [20, 30]", r"values to try go in \[algorithms.mine.grid\]"),
        ("max_size", "population_size", "both fixed and in the grid"),
        ("max_size", "size", "no setting 'size'"),
        ("grid = {", "grid = 3 # {", "grid must be a table"),
    ],
)
def test_a_slip_in_a_file_is_named(old, new, message):
    Path("e.toml").write_text(TOML.replace(old, new), encoding="utf-8")
    with pytest.raises(ValueError, match=message):
        Experiment.from_toml("e.toml")


def test_each_cell_of_a_heat_map_is_its_arm():
    grid = Grid(SMALL, marker_levels=[2, 1], parents=["uniform", first], max_size=[50, 9, 30])
    results = small(algorithms=["standard", grid]).run(jobs=1)
    ax = plots.grid(results, problem="quartic", value="mean_seconds", ax=Figure().add_subplot())
    down, across = ([t.get_text() for t in a.get_ticklabels()] for a in (ax.yaxis, ax.xaxis))
    assert down == ["1, uniform", "1, first", "2, uniform", "2, first"]
    assert across == ["9", "30", "50"]
    for row in results.summary().query("problem == 'quartic' and grid.notna()").itertuples():
        place = (
            down.index(f"{row.marker_levels:g}, {row.parents}"),
            across.index(f"{row.max_size:g}"),
        )
        assert ax.images[0].get_array()[place] == row.mean_seconds
    with pytest.raises(ValueError, match="problem must be one of mux-6, quartic"):
        plots.grid(results)
    with pytest.raises(ValueError, match="no trials of a Grid"):
        plots.grid(small().run(jobs=1))


def test_a_report_of_many_arms_maps_all_and_draws_the_best(monkeypatch):
    drawn = {}

    def render(plot, formats):
        plot.draw(drawn.setdefault(plot.name, Figure().add_subplot()))
        return dict.fromkeys(formats, b"")

    monkeypatch.setattr(_page, "render", render)
    grid = Grid(SMALL, marker_levels=range(1, 6), max_size=range(10, 40, 5))
    results = small(algorithms=["standard", grid], trials=1).run(jobs=1)
    page = results.report(metric="fitness", all_pairs=True).read_text(encoding="utf-8")
    assert drawn["quartic-grid"].images[0].get_array().shape == (5, 6)
    assert drawn["quartic-pairs"].images[0].get_array().shape == (31, 31)
    labels = {line.get_label() for line in drawn["quartic-fitness"].lines}
    fitness = results.trials.query("problem == 'quartic'").set_index("algorithm")["fitness"]
    assert "standard" in labels and len(labels) <= 7
    assert fitness[list(labels - {"standard"})].min() >= fitness.drop(list(labels)).max()
    assert "Of the 31 algorithms" in page and "These are the 20 best" in page
    assert len(pd.read_csv("report-files/settings.csv")) == 5
