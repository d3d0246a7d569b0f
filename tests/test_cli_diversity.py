import json

import numpy as np
import pandas as pd
import pytest

import gpmark
from gpmark.cli import main

TREES = ["(+ x (sin y))", "(+ x (sin y))", '(* x "débit")']
TEXT = "\n".join(TREES)


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Runs a command beside a file trees.txt, and returns its JSON."""
    monkeypatch.chdir(tmp_path)

    def run(line, content=TEXT):
        data = content if isinstance(content, bytes) else content.encode()
        (tmp_path / "trees.txt").write_bytes(data)
        assert main([*line.split(), "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    return run


@pytest.mark.parametrize(
    "content", [TEXT, "\ufeff# mine\r\n\r\n" + " \r\n".join(TREES) + "\r\n\r\n"]
)
def test_the_report(command, content):
    report = command("diversity trees.txt", content)
    assert (report["trees"], report["genotypes"], report["edit_distance"]) == (3, 2, 2)
    assert report["similarity"] == pytest.approx(gpmark.ItemSimilarity()(TREES))


def test_similarity_above_its_baseline(command):
    report = command("diversity trees.txt")
    baseline = report["excess_similarity_baseline"]
    assert report["excess_similarity"] == pytest.approx(report["similarity"] - baseline)
    other = command("diversity trees.txt --measure excess-similarity:mode=additive:seed=1")
    assert other["excess_similarity_baseline"] != baseline


def test_matrices_and_pictures(command, tmp_path):
    report = command("diversity trees.txt --measure edit-distance --matrix m.csv --plot m.png")
    assert list(report) == ["trees", "mean_size", "edit_distance", "edit_distance_min"]
    assert np.loadtxt("m.csv", delimiter=",")[2].tolist() == [3, 3, 0]
    assert (tmp_path / "m.png").read_bytes().startswith(b"\x89PNG")
    command("diversity trees.txt --matrix m.npy")
    assert np.array_equal(np.load("m.npy"), gpmark.ItemSimilarity().matrix(TREES))
    assert command("diversity trees.txt --against trees.txt")["similarity_max"] == 1


def test_other_notations(command):
    line = "diversity trees.txt --notation deap --function plus=+"
    assert command(line, "add(x, y)\nplus(x, y)")["genotypes"] == 1
    assert command("diversity trees.txt --notation infix", "x + y\n(x+y)")["genotypes"] == 1


def test_watching_a_run(command, tmp_path):
    report = command(
        "run parity-5 --seed 1 --population-size 30 --max-generations 4 --monitor similarity@2 "
        "--monitor eve --history h.csv --save-trees last.txt --plot run.svg"
    )
    history = pd.read_csv("h.csv")
    assert history.similarity.notna().tolist() == [True, False, True, False, True]
    assert report["monitors"]["eve"] == history.eve[4]
    assert command("diversity last.txt")["similarity"] == pytest.approx(history.similarity[4])
    assert "<svg" in (tmp_path / "run.svg").read_text()


@pytest.mark.parametrize(
    ("line", "content", "message"),
    [
        ("diversity trees.txt", "x\n\n(+ x\ny", "trees.txt, line 3: "),
        ("diversity trees.txt", "x\n(foo x)", "line 2: at character 2"),
        ("diversity trees.txt", 'x\n"(+ x y)"', "line 2: the whole tree is in quotes"),
        ("diversity trees.txt", TEXT.encode("cp1252"), "line 3: this is not UTF-8"),
        ("diversity trees.txt", "x + y\nx", "the others are infix, deap"),
        ("diversity trees.txt", "x\n", "at least two trees, not 1"),
        ("diversity absent.txt", TEXT, "absent.txt"),
        ("diversity trees.txt --measure entropy", TEXT, "entropy needs a run"),
        ("diversity trees.txt --measure similarity:weights=2,1", TEXT, "from 0 to 1"),
        ("diversity trees.txt --plot m.doc", TEXT, "must end in"),
        ("run parity-5 --plot absent/run.png", TEXT, "absent"),
        ("run parity-5 --monitor colour", TEXT, "a measure must be one of"),
    ],
)
def test_bad_input_gets_one_line(command, capsys, line, content, message):
    with pytest.raises(SystemExit) as stop:
        command(line, content)
    [printed] = capsys.readouterr().err.splitlines()
    assert stop.value.code == 2 and message in printed


@pytest.mark.parametrize("inputs", ["mine.csv", "trees.txt --against mine.csv"])
def test_the_matrix_does_not_overwrite_the_trees(command, tmp_path, capsys, inputs):
    (tmp_path / "mine.csv").write_text("x\ny\n")
    with pytest.raises(SystemExit):
        command(f"diversity {inputs} --matrix ./mine.csv")
    assert "would overwrite" in capsys.readouterr().err
    assert (tmp_path / "mine.csv").read_text() == "x\ny\n"


def test_a_checkpoint_carries_the_monitors_on(command):
    line = "run parity-5 --seed 1 --population-size 30 --monitor genotypes@2 --max-generations"
    command(f"{line} 6 --history straight.csv")
    command(f"{line} 3 --checkpoint kept")
    command(f"{line} 6 --checkpoint kept --history resumed.csv")
    assert pd.read_csv("resumed.csv").equals(pd.read_csv("straight.csv"))
    with pytest.raises(SystemExit):
        command(f"{line} 6 --checkpoint kept --seed 2")
