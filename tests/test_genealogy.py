"""The record of every tree, against what a callback sees and against plain walks of the frame."""

import json
import pickle
import shutil
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import pandas as pd
import pytest
from matplotlib.figure import Figure

from gpmark import (
    DensityFitness,
    Experiment,
    Run,
    StandardGP,
    Tree,
    algorithms,
    evolve,
    plots,
    problems,
)
from gpmark.cli import main
from gpmark.run import _genealogy

SAMPLES = Path(__file__).parent / "samples"
MIXED = DensityFitness(population_size=40, mutation_probability=0.3, join_probability=0.2)
ISLANDS = {"islands": 3, "migration_interval": 3}
run = partial(evolve, "parity-6", seed=1, max_generations=25, stop_when_solved=False)
each_spread = pytest.mark.parametrize("spread", [{}, ISLANDS], ids=["one", "islands"])


@each_spread
@pytest.mark.parametrize("name", algorithms.BY_NAME)
def test_there_is_a_true_row_for_every_tree(name, spread):
    algorithm, seen = algorithms.get(name, population_size=30), []
    result = run(algorithm, genealogy=True, genealogy_trees=True, callback=seen.append, **spread)
    plain, rows = run(algorithm, **spread), result.genealogy.set_index("id")
    assert result.population == plain.population
    assert plain.genealogy is None and (plain.population.ids == -1).all()
    made = rows[rows.operator != "migration"].groupby("generation").size()
    made = made.reindex(result.history.generation, fill_value=0).cumsum()
    assert rows.index.is_unique and made.tolist() == result.history.evaluations.tolist()
    for population in seen[::6]:
        own, levels = rows.loc[population.ids], getattr(result.algorithm, "marker_levels", 2)
        assert own.tree.tolist() == list(map(str, population))
        assert own.fitness.tolist() == population.fitness.tolist()
        assert own["size"].tolist() == population.sizes.tolist()
        if not name.endswith("marker"):
            assert own.marker.tolist() == [tree.marker(0, levels) for tree in population]
    born = rows[rows.parent.notna()]
    pairs = (rows.fitness[ids].to_numpy() for ids in (born.parent, born.mate.fillna(born.parent)))
    assert born.parent_fitness.tolist() == list(map(max, *pairs))
    assert result.lineage().tree.iloc[-1] == str(result.best)


def test_the_operators_and_their_parents():
    result = run(MIXED, genealogy=True, genealogy_trees=True, initial=["d0"], **ISLANDS)
    rows = result.genealogy.set_index("id")
    assert " ".join(result.genealogy).startswith("id generation parent mate operator fitness size")
    expected = {"random": 0, "given": 0, "migration": 1, "point mutation": 1, "join": 2}
    expected |= {"subtree crossover": 2, "subtree crossover + point mutation": 2}
    for operator, parents in expected.items():
        own = rows[rows.operator == operator]
        assert set(own[["parent", "mate"]].notna().sum(axis=1)) == {parents}, operator
    migrants = rows[rows.operator == "migration"]
    assert migrants.tree.tolist() == rows.tree[migrants.parent].tolist()
    for row in rows[rows.operator == "point mutation"].itertuples():
        nodes = Tree.parse(row.tree).nodes, Tree.parse(rows.tree[row.parent]).nodes
        assert sum(a != b for a, b in zip(*nodes, strict=True)) == 1


@each_spread
def test_ancestry_lineage_and_success(spread, tmp_path, monkeypatch):
    monkeypatch.setattr(_genealogy, "PART_ROWS", 100)
    steps = Run("parity-6", MIXED, seed=1, genealogy=tmp_path / "rows", **spread)
    for _ in range(5):
        steps.step(5)
        result = steps.result()
    rows, line = result.genealogy, result.lineage()
    assert len(list((tmp_path / "rows").iterdir())) == 5
    assert (line.fitness.iloc[-1], line["size"].iloc[-1]) == (result.fitness, result.best.size)
    assert line.parent.isna().tolist() == [True] + [False] * (len(line) - 1)
    assert line.parent[1:].tolist() == line.id[:-1].tolist()

    def ancestors(id):
        found, known = {id}, None
        while found != known:
            known, own = found, rows[rows.id.isin(found)]
            found = found | {*own.parent.dropna(), *own.mate.dropna()}
        return rows[rows.id.isin(found)]

    last, of_best = rows.id.iloc[-2], ancestors(line.id.iloc[-1])
    assert result.ancestry(last).id.tolist() == ancestors(last).id.tolist()
    assert result.ancestry().id.tolist() == of_best.id.tolist()
    own, success = rows[rows.operator == "join"], result.operator_success()
    before = own.parent_fitness
    shares = [(own.fitness > before), (own.fitness == before), (own.fitness < before)]
    expected = [len(own), *(one.mean() for one in shares), (of_best.operator == "join").sum()]
    assert success.loc["join"].tolist() == pytest.approx(expected)
    assert success.trees.sum() == len(rows)
    with pytest.raises(ValueError, match="no tree with the id 1000000"):
        result.ancestry(10**6)


def test_threads_pauses_and_workers_change_no_row():
    whole = run(MIXED, genealogy=True, threads=3, **ISLANDS)
    with ThreadPoolExecutor(2) as pool:
        for options in ({"callback": lambda _: False, "threads": 1}, {"executor": pool}):
            other = run(MIXED, genealogy=True, **ISLANDS, **options)
            assert pickle.loads(pickle.dumps(other)).genealogy.equals(whole.genealogy)
            assert other.lineage().equals(whole.lineage())


@each_spread
def test_a_stream_resumes_after_a_kill(spread, tmp_path):
    folder, file = tmp_path / "rows.parquet", tmp_path / "run"
    go = partial(run, MIXED, genealogy=folder, checkpoint=file, **spread)
    go(max_generations=7)
    saved = file.read_bytes()
    go(max_generations=12)
    file.write_bytes(saved)  # As if killed between writing a part and the checkpoint.
    resumed, whole = go(), run(MIXED, genealogy=True, **spread)
    assert resumed.genealogy.equals(whole.genealogy)
    assert pd.read_parquet(folder).id.tolist() == whole.genealogy.id.tolist()
    with pytest.raises(ValueError, match="genealogy was 'on disk' and is now 'absent'"):
        go(genealogy=False)
    max(folder.iterdir()).unlink()
    with pytest.raises(ValueError, match="is missing"):
        go()


def test_another_folder_is_left_alone(tmp_path):
    run(MIXED, genealogy=tmp_path / "a", checkpoint=tmp_path / "run")
    run(MIXED, genealogy=tmp_path / "b")
    files = sorted(tmp_path.glob("b/*"))
    for options, message in [
        ({"genealogy": tmp_path / "b"}, "is not empty"),
        ({"genealogy": tmp_path / "b", "checkpoint": tmp_path / "run"}, "not the next part"),
        ({"genealogy": tmp_path / "run"}, "is a file"),
        ({"genealogy_trees": True}, "no effect"),
    ]:
        with pytest.raises(ValueError, match=message):
            run(MIXED, **options)
    assert files and sorted(tmp_path.glob("b/*")) == files


def test_a_long_stream_holds_few_rows(tmp_path, monkeypatch):
    monkeypatch.setattr(_genealogy, "PART_ROWS", 30_000)
    sizes = []
    watch = lambda _: sizes.append(len(list(tmp_path.iterdir())))  # noqa: E731
    run("standard", genealogy=tmp_path, max_generations=300, callback=watch)
    assert sizes[0] == 0 and sizes[-1] >= 3


def test_a_generation_that_failed_leaves_no_rows():
    calls = []

    def fitness(trees):
        calls.append(len(trees))
        return [tree.size for tree in trees] if len(calls) < 4 else 1 / 0

    with pytest.raises(ZeroDivisionError) as raised:
        evolve(problems.custom(fitness, terminals="x"), StandardGP(), genealogy=True)
    assert len(raised.value.result.genealogy) == sum(calls[:3])
    with pytest.raises(ValueError, match="repeat it with genealogy=True"):
        run(MIXED).lineage()


def test_a_stored_checkpoint_with_a_genealogy_resumes(tmp_path):
    path = shutil.copy(SAMPLES / "genealogy-v2.checkpoint", tmp_path)
    go = partial(run, StandardGP(population_size=10, max_size=15), genealogy=True)
    assert go(checkpoint=path).genealogy.equals(go().genealogy)


def test_an_experiment_repeats_a_trial_with_its_genealogy():
    experiment = Experiment(["mux-6", "quartic"], {"mixed": MIXED}, trials=2, max_generations=4)
    for row in experiment.run(jobs=1).trials.itertuples():
        result = experiment.repeat(row.problem, row.algorithm, row.trial, genealogy=True)
        assert (str(result.best), result.lineage().fitness.iloc[-1]) == (row.best, row.fitness)
    with pytest.raises(ValueError, match="label must be one of mixed"):
        experiment.repeat("mux-6", "standard", 0)


def test_the_picture_shows_the_line_and_names_its_markers():
    result = run(MIXED, genealogy=True)
    line, ax = result.lineage(), plots.lineage(result, ax=Figure().add_subplot())
    points = sorted(tuple(point) for dots in ax.collections for point in dots.get_offsets())
    assert points == sorted(zip(line.generation, line.fitness, strict=True))
    labels = {text.get_text() for text in ax.get_legend().get_texts()}
    assert {line.marker.iloc[-1], *line.operator} <= labels


def test_the_command(tmp_path, capsys):
    command = ["run", "mux-6", "--seed=1", "--max-generations=5", "--set", "crossover=uniform"]
    command += ["--set", "initial_depth=[2,4]", "--json", f"--lineage={tmp_path / 'line.svg'}"]
    assert main([*command, f"--genealogy={tmp_path / 'rows'}", "--genealogy-trees"]) == 0
    facts, rows = json.loads(capsys.readouterr().out), pd.read_parquet(tmp_path / "rows")
    counts = {name: row["trees"] for name, row in facts["operators"].items()}
    assert counts == rows.operator.value_counts().to_dict() and "uniform crossover" in counts
    assert facts["best"] in set(rows.tree) and (tmp_path / "line.svg").stat().st_size
