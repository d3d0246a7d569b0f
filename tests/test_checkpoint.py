import errno
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from msgspec.structs import replace
from small_experiments import SMALL

import gpmark
from gpmark import algorithms, problems
from gpmark.cli import main
from gpmark.diversity import Monitor
from gpmark.run._checkpoint import Checkpoint

SAMPLE = Path(__file__).parent / "samples" / "run-v1.checkpoint"
evolve = partial(gpmark.evolve, seed=3, stop_when_solved=False)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.checkpoint"


def assert_same(a, b):
    for name in ("best", "fitness", "solved_at", "evaluations", "generations", "stop_reason"):
        assert getattr(a, name) == getattr(b, name), name
    assert a.population == b.population
    assert list(a.population.ages) == list(b.population.ages)
    pd.testing.assert_frame_equal(a.history, b.history, check_exact=True)


@pytest.mark.parametrize("problem", ["mux-6", "quartic"])
@pytest.mark.parametrize("name", algorithms.BY_NAME)
def test_a_resumed_run_is_the_unbroken_one(name, problem, path):
    settings = {"patience": 4} if name == "hill-climbing" else {"mutation_probability": 0.2}
    settings |= {"patience": 4, "opening": 2} if name == "density-lexicase" else {}
    algorithm = algorithms.get(name, population_size=40, **settings)
    monitors = [Monitor(lambda p: p.sizes.std(), every=4), "eve"]
    run = partial(evolve, problem, algorithm, monitors=monitors)
    for generations in (0, 7, 23):
        run(max_generations=generations, checkpoint=path)
    seen = []
    resumed = run(max_generations=50, checkpoint=path, callback=lambda p: seen.append(p.generation))
    assert seen == list(range(24, 51))
    assert_same(resumed, run(max_generations=50))


def test_ten_generations_and_ten_more_in_a_new_process_are_twenty(path, fresh_python):
    fresh_python(
        f"import gpmark; gpmark.evolve('parity-7', seed=3, max_generations=10, "
        f"checkpoint={str(path)!r})"
    )
    run = partial(evolve, "parity-7", max_generations=20)
    assert_same(run(checkpoint=path), run())


def test_a_finished_run_is_returned_as_it_was_with_its_seed_and_time(path):
    first = gpmark.evolve("mux-3", SMALL, checkpoint=path, callback=lambda p: time.sleep(0.05))
    again = gpmark.evolve("mux-3", SMALL, checkpoint=path)
    assert_same(again, first)
    assert again.seed == first.seed
    assert again.seconds >= 0.05


def test_trees_nested_5000_deep(path):
    algorithm = gpmark.StandardGP(population_size=6, max_depth=9000, max_size=9000)
    run = partial(evolve, "quartic", algorithm, initial=["(sin " * 5000 + "x" + ")" * 5000] * 6)
    run(max_generations=1, checkpoint=path)
    assert_same(run(max_generations=3, checkpoint=path), run(max_generations=3))


def test_time_is_a_total(path):
    first = evolve(
        "parity-7", SMALL, max_generations=3, callback=lambda p: time.sleep(0.02), checkpoint=path
    )
    again = evolve("parity-7", SMALL, max_time=0.05, checkpoint=path)
    assert (again.stop_reason, again.generations) == ("max_time", first.generations)
    budget = {"max_generations": first.generations + 3}
    assert_same(
        evolve("parity-7", SMALL, checkpoint=path, **budget), evolve("parity-7", SMALL, **budget)
    )


@pytest.mark.parametrize("place", ["callback", "monitor", "objective"])
def test_ctrl_c_anywhere_loses_nothing(place, path):
    pending = [7]

    def hook(where, population):
        if where == place and population.generation in pending:
            pending.clear()
            signal.raise_signal(signal.SIGINT)
        return population.sizes if where == "objective" else 0

    algorithm = gpmark.Pareto(population_size=30, objectives=[partial(hook, "objective")])
    hooks = {"callback": partial(hook, "callback"), "monitors": {"m": partial(hook, "monitor")}}
    run = partial(evolve, "quartic", algorithm, max_generations=15, **hooks)
    with pytest.raises(gpmark.Interrupted):
        run(checkpoint=path)
    assert Checkpoint.read(path).measured_rows >= 7
    assert_same(run(checkpoint=path), run())


def test_a_killed_run_goes_on_in_another_process(path):
    code = f"""
import gpmark
from gpmark.run._checkpoint import Checkpointer
Checkpointer.PERIOD_SECONDS = 0.01
gpmark.evolve("parity-9", gpmark.{SMALL!r}, seed=3, max_time=60, checkpoint={str(path)!r},
              callback=lambda population: False)
"""
    with subprocess.Popen([sys.executable, "-c", code]) as process:
        while process.poll() is None and not (
            path.exists() and Checkpoint.read(path).measured_rows > 1
        ):
            time.sleep(0.01)
        process.kill()
    reached = evolve("parity-9", SMALL, max_generations=0, checkpoint=path).generations
    assert reached > 0
    run = partial(evolve, "parity-9", SMALL, max_generations=reached + 5)
    assert_same(run(checkpoint=path), run())


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"seed": 4}, "seed was 3 and is now 4"),
        ({"algorithm": "alps"}, "algorithm was"),
        ({"algorithm": gpmark.DensityFitness(population_size=31)}, "population_size"),
        ({"problem": problems.regression(np.eye(3), [1, 2, 4])}, "problem.target"),
        ({"initial": ["x0"]}, "initial"),
        ({"monitors": "eve"}, "monitors"),
    ],
)
def test_another_run_is_refused(change, named, path):
    same = {"problem": problems.regression(np.eye(3), [1, 2, 3]), "algorithm": SMALL}
    evolve(**same, max_generations=1, checkpoint=path)
    before = path.read_bytes()
    with pytest.raises(ValueError, match=named):
        evolve(**same | change, max_generations=2, checkpoint=path)
    assert path.read_bytes() == before


def test_damage_anywhere_is_reported_and_the_file_left_alone(path):
    evolve("mux-6", SMALL, max_generations=1, checkpoint=path)
    whole = path.read_bytes()
    places = [*range(1, 25), *range(25, len(whole), 97)]
    flipped = [whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :] for at in places]
    for content in [*flipped, *(whole[:at] for at in places), b"a thesis"]:
        path.write_bytes(content)
        with pytest.raises(ValueError, match=r"damaged|later gpmark"):
            evolve("mux-6", SMALL, max_generations=2, checkpoint=path)
        assert path.read_bytes() == content
    path.write_bytes(whole.replace(b"checkpoint 2", b"checkpoint 3"))
    with pytest.raises(ValueError, match="later gpmark"):
        evolve("mux-6", SMALL, checkpoint=path)


def test_a_failed_save_keeps_the_old_file_and_hands_over_the_result(path, monkeypatch):
    def full_disk(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    evolve("mux-6", SMALL, max_generations=1, checkpoint=path)
    before = path.read_bytes()
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError, match="No space") as caught:
        evolve("mux-6", SMALL, max_generations=5, checkpoint=path)
    assert caught.value.result.generations == 5
    assert path.read_bytes() == before


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on file size")
def test_a_full_disk_costs_the_command_no_file_and_no_result(path):
    trees = path.with_name("trees.txt")
    command = "run parity-7 --algorithm standard --seed 1 --json --max-generations"
    files = ["--checkpoint", str(path), "--save-trees", str(trees)]
    assert main([*command.split(), "1", *files]) == 0
    before = {file: file.read_bytes() for file in path.parent.iterdir()}
    code = """
import resource, sys, gpmark.cli
resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
gpmark.cli.main(sys.argv[1:])
"""
    arguments = [sys.executable, "-B", "-c", code, *command.split(), "3", *files]
    done = subprocess.run(arguments, capture_output=True, text=True)
    assert (done.returncode, json.loads(done.stdout)["generations"]) == (2, 3)
    assert "File too large" in done.stderr
    assert {file: file.read_bytes() for file in path.parent.iterdir()} == before


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL")
def test_a_process_killed_within_a_save_leaves_the_old_file(path):
    evolve("mux-6", SMALL, max_generations=1, checkpoint=path)
    before = path.read_bytes()
    code = f"""
import os, gpmark
os.fsync = lambda descriptor: os.kill(os.getpid(), 9)
gpmark.evolve("mux-6", gpmark.{SMALL!r}, max_generations=3, checkpoint={str(path)!r})
"""
    assert subprocess.run([sys.executable, "-c", code]).returncode == -signal.SIGKILL
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("age-fitness", b"\xa8children\xc0", b"\xa8children\x00", "another algorithm"),
        ("alps", b"\xa6layers\x0a", b"\xa6layers\x00", "another algorithm"),
        ("alps", b"\xa9filled_at\x00", b"\xa9filled_at\x09", "do not agree"),
        ("alps", b"\xaageneration\x02", b"\xaageneration\x03", "do not agree"),
    ],
)
def test_a_state_that_is_wrong_behind_its_checksum_is_refused(name, old, new, message, path):
    evolve("mux-6", name, max_generations=2, checkpoint=path)
    stored = Checkpoint.read(path)
    replace(stored, state=stored.state.replace(old, new)).write(path)
    with pytest.raises(ValueError, match=message):
        evolve("mux-6", name, max_generations=4, checkpoint=path)


@pytest.mark.parametrize(
    "change",
    [{"seed": None}, {"seconds": "1"}, {"identity": []}, {"readings": {"eve": {9: 0.5}}}],
)
def test_a_header_that_is_wrong_behind_its_checksum_is_refused(change, path):
    evolve("mux-6", SMALL, max_generations=2, checkpoint=path)
    replace(Checkpoint.read(path), **change).write(path)
    with pytest.raises(ValueError, match=r"damaged|cannot be used"):
        evolve("mux-6", SMALL, max_generations=4, checkpoint=path)


def test_a_damaged_genealogy_is_named(path, tmp_path):
    run = partial(evolve, "mux-6", SMALL, max_generations=2)
    run(genealogy=True, checkpoint=path)
    stored = Checkpoint.read(path)
    replace(stored, births=stored.births[:4] + bytes(40) + stored.births[44:]).write(path)
    with pytest.raises(ValueError, match="cannot be used: its genealogy is damaged"):
        run(genealogy=True, checkpoint=path)
    result = run(genealogy=tmp_path / "births")
    [part] = (tmp_path / "births").glob("*.parquet")
    part.write_bytes(part.read_bytes()[:-9])
    with pytest.raises(ValueError, match=f"{part.name} is damaged"):
        result.ancestry()


def test_a_second_run_on_the_file_is_refused(path):
    def second_run(population):
        with pytest.raises(OSError, match="in use by another run"):
            evolve("mux-6", SMALL, max_generations=1, checkpoint=path)

    evolve("mux-6", SMALL, max_generations=2, checkpoint=path, callback=second_run)
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.filterwarnings("ignore:.*has no locks")
def test_without_locks_no_run_overwrites_another(path, monkeypatch):
    def flock(*arguments):
        raise OSError(errno.ENOSYS, "Function not implemented")

    def overtake(population):
        evolve("mux-6", SMALL, max_generations=20, checkpoint=path)

    monkeypatch.setattr(pytest.importorskip("fcntl"), "flock", flock)
    with pytest.raises(OSError, match="in use by another run"):
        evolve("mux-6", SMALL, max_generations=1, checkpoint=path, callback=overtake)
    assert evolve("mux-6", SMALL, max_generations=0, checkpoint=path).generations == 20


def test_a_path_that_cannot_be_written_is_reported_before_the_search(tmp_path):
    with pytest.raises(FileNotFoundError, match="missing"):
        evolve("mux-6", SMALL, checkpoint=tmp_path / "missing" / "run", callback=pytest.fail)


def test_the_stored_sample_opens_and_goes_on(path):
    shutil.copy(SAMPLE, path)
    run = partial(evolve, "quartic", SMALL, seed=None, monitors="genotypes@2", checkpoint=path)
    stored = run(max_generations=5)
    assert (stored.seed, stored.generations, len(stored.population)) == (2015, 5, 20)
    assert stored.history["genotypes"].count() == 3
    later = run(max_generations=9)
    assert later.generations == 9
    pd.testing.assert_frame_equal(later.history[:6], stored.history)
