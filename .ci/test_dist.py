"""Checks the wheel and the sdist in dist/, and uses the wheel from a fresh environment."""

import json
import os
import platform
import re
import shutil
import socket
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest

HERE = Path(__file__).parent
ROOT = HERE.parent


def run(*command, status=0, **options):
    done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=900, **options)
    assert done.returncode == status, done.stdout + done.stderr
    return done


def sources(folder):
    """The files that git does not ignore."""
    if not (ROOT / ".git").exists():
        pytest.skip("needs a git checkout")
    listing = run("git", "ls-files", "-z", "-co", "--exclude-standard", cwd=ROOT / folder)
    return set(listing.stdout.split("\0")[:-1])


@pytest.fixture(scope="module")
def wheel():
    [path] = ROOT.glob("dist/*.whl")
    return path


@pytest.fixture(scope="module")
def programs(wheel, tmp_path_factory):
    """The folder of programs of an environment that has only the wheel and what it requires."""
    folder = tmp_path_factory.mktemp("environment")
    run(sys.executable, "-m", "venv", folder)
    programs = folder / ("Scripts" if os.name == "nt" else "bin")
    run(programs / "pip", "install", "--no-compile", wheel)
    return programs


@pytest.fixture(autouse=True)
def away_from_the_source(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("PYTHONPATH", "PYTHONDONTWRITEBYTECODE", "GPMARK_VECTOR"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("PYTHONUTF8", "1")


def test_the_wheel_is_abi3_and_holds_the_package_and_nothing_else(wheel):
    assert "-cp311-abi3-" in wheel.name
    with zipfile.ZipFile(wheel) as archive:
        names = {name for name in archive.namelist() if ".dist-info/" not in name}
        assert any(name.endswith("/LICENSE") for name in archive.namelist())
    extension = "gpmark/_core.pyd" if os.name == "nt" else "gpmark/_core.abi3.so"
    assert names == sources("python") | {extension}
    assert {"gpmark/py.typed", "gpmark/_core.pyi"} <= names


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux wheels name a glibc")
def test_the_wheel_installs_on_old_linux(wheel):
    assert "manylinux_2_17_" in wheel.name


def test_the_sdist_holds_the_repository_and_nothing_else():
    [sdist] = ROOT.glob("dist/*.tar.gz")
    with tarfile.open(sdist) as archive:
        names = {member.name.partition("/")[2] for member in archive if member.isfile()}
    assert names == {name for name in sources(".") if not name.startswith(".github/")} | {
        "PKG-INFO"
    }


def test_run(programs):
    result = run(programs / "gpmark", "run", "mux-6", "--seed", "1", "--json")
    assert json.loads(result.stdout)["solved"]


def test_fit_and_predict(programs):
    gpmark = programs / "gpmark"
    table = run(gpmark, "example", "braking").stdout
    Path("table.csv").write_text(table, encoding="utf-8")
    options = "--target distance --max-evaluations 2000 --seed 0 --out model.json --plot fit.png"
    run(gpmark, "fit", "table.csv", *options.split())
    assert Path("fit.png").read_bytes().startswith(b"\x89PNG")
    assert run(gpmark, "predict", "model.json", "table.csv").stdout.count("\n") == table.count("\n")


def test_compare_writes_a_report(programs):
    options = "mux-6 --algorithms standard,alps --trials 2 --max-evaluations 2000 --out results"
    run(programs / "gpmark", "compare", *options.split())
    assert "mux-6" in Path("results/report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("page", sorted(ROOT.glob("docs/tutorial-*.md")), ids=lambda p: p.stem)
def test_a_tutorial_needs_no_checkout(programs, page, monkeypatch):
    monkeypatch.setenv("PATH", str(programs), prepend=os.pathsep)
    script = ["import subprocess"]
    blocks = re.findall(r"```(python|console)\n(.*?)```", page.read_text("utf-8"), re.DOTALL)
    for kind, text in blocks:
        command = text.removeprefix("$ ").strip()
        script.append(
            text if kind == "python" else f"subprocess.check_call({command!r}, shell=True)"
        )
    Path("tutorial.py").write_text("\n".join(script), encoding="utf-8")
    run(programs / "python", "tutorial.py")


def test_a_missing_extra_is_named_with_its_install_command(programs):
    with socket.create_server(("127.0.0.1", 0)) as server:
        options = f"mux-6 --out results --scheduler tcp://127.0.0.1:{server.getsockname()[1]}"
        message = run(programs / "gpmark", "compare", *options.split(), status=2).stderr
    assert 'pip install ".[cluster]"' in message
    assert message.count("\n") == 1


def test_a_type_checker_sees_real_types(programs):
    script = shutil.copy(HERE / "typed_user.py", ".")
    python = shutil.which("python", path=programs)
    run(sys.executable, "-m", "mypy", "--strict", "--python-executable", python, script)


@pytest.mark.skipif(
    platform.machine() != "x86_64" or not shutil.which("qemu-x86_64"), reason="needs qemu-user"
)
def test_a_cpu_without_avx_gives_the_same_bits(programs):
    command = (programs / "python", HERE / "fingerprint.py")
    # An inherited choice of NumPy's kernels would be for the real CPU.
    kernels = os.environ | {"OPENBLAS_CORETYPE": "Nehalem"}
    native, emulated = run(*command), run("qemu-x86_64", "-cpu", "Nehalem", *command, env=kernels)
    assert "vector path: portable" in emulated.stderr
    assert emulated.stdout == native.stdout != ""
