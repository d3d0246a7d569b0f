"""The names that `import gpmark` offers, and what every command does with its output."""

import ast
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import gpmark
from gpmark.cli import COMMANDS, main

# Buffered, as it is for users: a failed write then shows only when the output is flushed.
BUFFERED = {name: value for name, value in os.environ.items() if name != "PYTHONUNBUFFERED"}


def command(*arguments, stdout=subprocess.PIPE, **environment):
    return subprocess.run(
        [sys.executable, "-m", "gpmark", *arguments],
        stdout=stdout,
        stderr=subprocess.PIPE,
        env=BUFFERED | environment,
        timeout=300,
    )


def test_type_checkers_are_told_of_exactly_the_names_that_exist():
    source = ast.parse(Path(gpmark.__file__).read_text(encoding="utf-8"))
    aliases = [node for node in ast.walk(source) if isinstance(node, ast.alias)]
    declared = {alias.name for alias in aliases if alias.asname == alias.name}
    assert declared | set(gpmark.algorithms.__all__) == set(dir(gpmark))
    assert all(getattr(gpmark, name) is not None for name in dir(gpmark))


@pytest.mark.parametrize("name", ["evolv", "StandardGp", "BY_NAME", ""])
def test_an_unknown_name_is_an_attribute_error(name):
    with pytest.raises(AttributeError, match=f"'gpmark' has no attribute '{name}'"):
        getattr(gpmark, name)


def test_importing_leaves_runs_for_later(fresh_python):
    loaded = fresh_python("import sys, gpmark; print(*sys.modules)").split()
    assert {"gpmark.algorithms", "gpmark.problems", "gpmark.run._evolve"}.isdisjoint(loaded)


def test_formulas_load_on_first_use(fresh_python):
    assert fresh_python("import gpmark; print(gpmark.formulas.to_infix('(sin x)'))") == "sin(x)\n"


def test_a_run_without_monitors_loads_no_measures(fresh_python):
    code = "import sys, gpmark; gpmark.evolve('mux-3', max_generations=1); print(*sys.modules)"
    assert "gpmark.diversity" not in fresh_python(code).split()


def test_version(capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["--version"])
    assert capsys.readouterr().out == f"gpmark {gpmark.__version__}\n"


def test_no_command_lists_the_commands(capsys):
    with pytest.raises(SystemExit, match="2"):
        main([])
    assert set(COMMANDS) <= set(re.findall(r"\w+", capsys.readouterr().err))


@pytest.mark.parametrize("arguments", [["--help"], ["run", "mux-6"]])
def test_a_closed_pipe_ends_a_command_quietly(arguments):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as pipe:
        done = command(*arguments, stdout=pipe)
    assert (done.returncode, done.stderr) == (1, b"")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_output_to_a_full_disk_is_one_line_of_error():
    with open("/dev/full", "wb") as full:
        done = command("run", "mux-6", stdout=full)
    [line] = done.stderr.splitlines()
    assert done.returncode == 2
    assert b"No space left" in line


def test_a_console_that_lacks_a_letter_still_gets_the_result(tmp_path):
    table = tmp_path / "table.csv"
    table.write_text("θ,y\n" + "".join(f"{x},{2 * x}\n" for x in range(30)), encoding="utf-8")
    options = ["--target", "y", "--max-evaluations", "500", "--seed", "0"]
    done = command("fit", table, *options, PYTHONIOENCODING="ascii")
    assert done.returncode == 0, done.stderr
    assert rb"\u03b8" in done.stdout
