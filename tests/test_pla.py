"""Reading PLA files."""

import itertools
from pathlib import Path

import numpy as np
import pytest

import gpmark
from gpmark import problems
from gpmark.cli import main

CLEAN = (Path(__file__).parent / "samples" / "full-adder.pla").read_text()


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "file.pla").write_bytes(text.encode(encoding))
        return problems.read_pla(tmp_path / "file.pla")

    return read


def table(problem):
    """Each row's inputs and outputs as text."""
    X, Y = problem.cases()
    rows = zip(np.column_stack(list(X.values())), np.ma.filled(Y.astype(int), 2), strict=True)
    return {"".join("01"[int(a)] for a in x): "".join("01-"[b] for b in y) for x, y in rows}


def meaning(cubes, kind, row, output):
    """What Espresso's manual says of one output on one row."""
    covers = [
        y[output] for x, y in cubes if all(a in ("-", b) for a, b in zip(x, row, strict=True))
    ]
    if kind == "esop":
        return str(covers.count("1") % 2)
    if "d" in kind and "-" in covers:
        return "-"
    if "f" in kind and "1" in covers:
        return "1"
    if "r" in kind and "0" in covers:
        return "0"
    return "-" if "f" in kind and "r" in kind else "0" if "f" in kind else "1"


@pytest.mark.parametrize("inputs", [2, 6, 9])
@pytest.mark.parametrize("kind", ["f", "fd", "fr", "fdr", "r", "dr", "esop"])
def test_each_type_has_its_meaning(read, kind, inputs):
    rng = np.random.default_rng(inputs)
    # The first input keeps the ones and the zeros apart.
    cubes = [
        (
            side + "".join(rng.choice(list("01--"), inputs - 1)),
            side + "".join(rng.choice([side, "-", "~"], 2)),
        )
        for side in "01" * 6
    ]
    text = f".i {inputs}\n.o 3\n.type {kind}\n" + "".join(f"{x} {y}\n" for x, y in cubes)
    rows = map("".join, itertools.product("01", repeat=inputs))
    expected = {row: "".join(meaning(cubes, kind, row, y) for y in range(3)) for row in rows}
    assert table(read(text)) == {row: y for row, y in expected.items() if y != "---"}


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", " \t# größer\n\n  "),
        CLEAN.replace(" ", "\t"),
        CLEAN.replace(" ", "\u00a0"),
        CLEAN.replace(" 10", "|10").replace(" 01", "01"),
        CLEAN.replace("11- 01", "1 1 2  0 4").replace("-11 01", "x11 ~1"),
        CLEAN.replace(".e\n", ""),
        CLEAN.replace(".e\n", ".END\nnotes\x1a"),
        CLEAN.replace(".p 7", ".model adder\n.phase 11\n.TYPE FD"),
        CLEAN.replace(".i 3\n.o 2\n", ""),
        CLEAN.replace("a b", "a \\\n  b"),
    ],
)
def test_a_file_as_people_save_it(read, text):
    problem = read(text)
    rows = itertools.product("01", repeat=3)
    assert table(problem) == {"".join(row): f"{row.count('1'):02b}"[::-1] for row in rows}
    assert (list(problem.cases().X), problem.outputs) == (["a", "b", "cin"], ("sum", "cout"))


def test_many_inputs_need_their_rows_listed(read):
    rows = {"01" * 35: "10", "1" * 70: "0-"}
    cubes = "".join(f"{x[:50]}\n{x[50:]} {y}\n" for x, y in [*rows.items()] * 2)
    assert table(read(f".i 70\n.o 2\n.type fr\n{cubes}")) == rows
    with pytest.raises(ValueError, match=r"70 inputs is too large.*\.type fr"):
        read(f".i 70\n.o 2\n{cubes}")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "there is no .i line"),
        (".i 2\n.o 1\n", "there are no cubes"),
        (".i two\n", "line 1: .i must be 1 to 10000, not 'two'"),
        (".i 2\n.o 0\n", "line 2: .o must be 1 to"),
        (".i 2\n.i 2\n", "line 2: .i is given twice"),
        ("\n011\n", "line 2: a cube comes before .i and .o"),
        ("01 1\n.i 3\n", "line 2: .i comes too late"),
        (".i 2\n.o 1\n011 1\n", "line 3: a cube needs 2 input and 1 output symbols.* 3 and 1"),
        (".i 2\n.o 1\n0 11\n", "line 3: .* 1 and 2"),
        (".i 2\n.o 2\n01\n10\n", "line 3: .* has 2"),
        (".i 2\n.o 1\n0z 1\n", "line 3: '0z 1' is no keyword or cube, as it holds 'z'"),
        (".i 2\n.o 1\n0~ 1\n", "line 3: an input is 0, 1 or -, not '~'"),
        (".i 2\n.o 1\n.ilb a\n01 1\n", "line 3: .ilb has 1 names, but .i is 2"),
        (".ilb a a\n01 1\n", "line 1: .ilb has 'a' twice"),
        (".p 2\n01 1\n", "line 1: .p says 2 cubes, but 1 follow"),
        (".type fx\n", "line 1: the type 'fx' is none of"),
        (".mv 3 2 4\n", "line 1: .mv is for states or variables that are not binary"),
        (".inputs a b\n", "line 1: unknown keyword '.inputs'"),
        (".type fr\n0- 1\n11 0\n-1 0\n", "line 4: the output 'y0' is 0 here, and 1"),
        ("-- -\n", "no output is given on any row"),
    ],
)
def test_a_malformed_file_is_named_with_its_line(read, text, message):
    with pytest.raises(ValueError, match=f"file.pla: {message}"):
        read(text)


def test_other_encodings_and_missing_files_are_refused(read, capsys):
    with pytest.raises(ValueError, match="save the file as UTF-8"):
        read(CLEAN, "utf-16")
    with pytest.raises(SystemExit, match="2"):
        main(["run", "absent.pla"])
    assert "absent.pla" in capsys.readouterr().err


def test_experiments_take_files(tmp_path, capsys):
    (tmp_path / "adder.pla").write_text(CLEAN)
    settings = 'problems = ["adder.pla"]\nalgorithms = ["hill-climbing"]\ntrials = 2\n'
    (tmp_path / "study.toml").write_text(settings)
    trials = gpmark.Experiment.from_toml(tmp_path / "study.toml").run(jobs=1).trials
    assert trials.solved.all() and set(trials.problem) == {"adder.pla"}
    options = ["--algorithms", "hill-climbing", "--trials", "2", "--jobs", "1"]
    assert main(["compare", str(tmp_path / "adder.pla"), *options]) == 0
    assert "hill-climbing" in capsys.readouterr().out
