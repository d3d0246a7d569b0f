import errno
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import psutil
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from small_experiments import SMALL, assert_same, small

import gpmark
from gpmark import Results
from gpmark.experiments import _store

SAMPLE = Path(__file__).parent / "samples" / "experiment-v1"


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_the_files_are_plain_and_a_second_run_leaves_them_alone(tmp_path):
    results = small().run(tmp_path, jobs=1)
    plain = pd.read_parquet(tmp_path / "trials.parquet")
    pd.testing.assert_frame_equal(plain[results.trials.columns], results.trials)
    assert len(pd.read_parquet(tmp_path / "history.parquet")) == len(results.history)
    assert Results.load(tmp_path).config["algorithms"]["a"]["algorithm.population_size"] == 20
    before = contents(tmp_path)
    assert_same(small().run(tmp_path), results)
    assert contents(tmp_path) == before


def test_trials_that_solved_past_the_budget_resume(tmp_path):
    """Their stored fitness is not that of their best tree, which is no change in the problem."""
    problem = gpmark.problems.custom(
        lambda trees: [tree.size for tree in trees], functions="+", terminals="x", target=160
    )
    options = {"problems": problem, "algorithms": "standard", "max_evaluations": 501}
    late = small(**options, trials=2).run(tmp_path, jobs=1)
    assert (late.trials["stop_reason"] == "solved_late").all()
    assert len(small(**options, trials=3).run(tmp_path, jobs=1).trials) == 3


def test_an_experiment_grows_without_repeating_a_trial(tmp_path):
    first = small(problems="quartic", algorithms={"a": SMALL}, trials=2).run(tmp_path, jobs=1)
    grown = small().run(tmp_path, jobs=1)
    assert_same(grown, small().run(jobs=1))
    assert first.trials["seconds"].isin(grown.trials["seconds"]).all()
    assert len(small(problems="quartic", trials=1).run(tmp_path).trials) == 2
    assert_same(Results.load(tmp_path), grown)


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"seed": 1}, "seed was 0 and is now 1"),
        ({"max_evaluations": 300}, "max_evaluations was 200 and is now 300"),
        ({"stop_when_solved": False}, "stop_when_solved"),
        ({"monitors": "eve"}, "monitors"),
        ({"algorithms": {"a": gpmark.DensityFitness()}}, "'a', algorithm.population_size"),
        ({"problems": {"p": gpmark.problems.regression([[1], [3]], [1, 2])}}, "problem.columns.x0"),
    ],
)
def test_a_changed_experiment_is_refused(change, named, tmp_path):
    same = {"problems": {"p": gpmark.problems.regression([[1], [2]], [1, 2])}, "trials": 1}
    small(**same).run(tmp_path, jobs=1)
    before = contents(tmp_path)
    with pytest.raises(ValueError, match=named):
        small(**same | change).run(tmp_path, jobs=1)
    assert contents(tmp_path) == before


def test_a_hook_that_never_worked_may_be_mended(tmp_path):
    def using(objective):
        hooked = gpmark.Pareto(population_size=20, objectives=[objective])
        return small(algorithms={"a": SMALL, "hooked": hooked}, trials=1)

    with pytest.warns(RuntimeWarning, match="sises"):
        using(lambda p: p.sises).run(tmp_path, jobs=1)
    assert len(using(lambda p: p.sizes).run(tmp_path, jobs=1).trials) == 4
    with pytest.raises(ValueError, match="objectives"):
        using(lambda p: p.ages).run(tmp_path, jobs=1)


def test_what_a_hook_collects_is_no_change_of_config(tmp_path):
    seen = []
    for trials in (1, 2):
        small(trials=trials, monitors={"m": lambda p: seen.append(1)}).run(tmp_path, jobs=1)
    assert len(Results.load(tmp_path).trials) == 8


class Killed(BaseException):
    pass


@pytest.mark.parametrize("steps", range(7))
def test_a_stop_between_any_two_changes_on_disk_loses_nothing(steps, tmp_path, monkeypatch):
    def dying(original):
        def step(path, *arguments):
            if ".parquet" in f"{path}{arguments}" and next(countdown, None) is None:
                raise Killed
            return original(path, *arguments)

        return step

    first = small(trials=1).run(tmp_path, jobs=1)
    countdown = iter(range(steps))
    with monkeypatch.context() as patch:
        patch.setattr(_store, "BATCH_SECONDS", 1000)
        for name in ("replace", "unlink"):
            patch.setattr(Path, name, dying(getattr(Path, name)))
        try:
            small(trials=2).run(tmp_path, jobs=1)
            assert steps == 6
        except Killed:
            pass
    left = Results.load(tmp_path)
    assert len(left.trials) == (4 if steps < 2 else 8)
    resumed = small(trials=2).run(tmp_path, jobs=1)
    assert_same(resumed, small(trials=2).run(jobs=1))
    assert first.trials["seconds"].isin(resumed.trials["seconds"]).all()


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_a_killed_run_resumes_and_leaves_no_workers(how, tmp_path):
    hold, out = tmp_path / "hold", tmp_path / "out"
    code = f"""
import os, time, gpmark
def slow(population):
    while population.outputs.dtype != bool and os.path.exists({str(hold)!r}):
        time.sleep(0.01)
experiment = gpmark.Experiment(
    ["mux-6", "quartic"], "alps", trials=4, max_generations=2, monitors=slow
)
"""
    hold.touch()
    command = [sys.executable, "-c", f"{code}experiment.run({str(out)!r}, jobs=2)"]
    scope = {"__name__": "__main__"}
    exec(code, scope)
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        try:
            while process.poll() is None and not list(out.glob("batches/*-trials.parquet")):
                time.sleep(0.02)
            workers = psutil.Process(process.pid).children()
            with pytest.raises(OSError, match="in use by another run"):
                scope["experiment"].run(out)
            process.send_signal(how)
            process.wait(30)
        finally:
            process.kill()
    assert len(workers) == 2
    deadline = time.monotonic() + 30
    while any(map(is_alive, workers)):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    kept = Results.load(out).trials
    assert 0 < len(kept) < 8
    hold.unlink()
    resumed = scope["experiment"].run(out, jobs=1)
    assert_same(resumed, scope["experiment"].run(jobs=1))
    assert kept["seconds"].isin(resumed.trials["seconds"]).all()


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.parametrize("name", ["trials.parquet", "history.parquet", "experiment.json"])
def test_a_damaged_file_is_named_and_nothing_is_overwritten(name, tmp_path):
    small(trials=1).run(tmp_path, jobs=1)
    whole = (tmp_path / name).read_bytes()
    for content in (b"", b"[]", whole[:-9], whole[:200] + bytes(40) + whole[240:]):
        (tmp_path / name).write_bytes(content)
        before = contents(tmp_path)
        for read in (Results.load, small().run):
            with pytest.raises(ValueError, match=f"{name} is damaged"):
                read(tmp_path)
        assert contents(tmp_path) == before


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format": "other"}, "not an experiment's"),
        ({"format_version": "1"}, "Expected `int`.*format_version"),
        ({"format_version": 3}, "needs a later gpmark"),
        ({"settings": []}, "Expected `object`.*settings"),
        ({"gpmark": None}, "Expected `str`.*gpmark"),
        ({"problems": {"mux-6": 6}}, "Expected `object`.*problems"),
        ({"algorithms": {"a": {}}}, "lacks 'b'"),
        ({"failures": [{"trial": 1}]}, "missing required field.*failures"),
        ({"failures": [3]}, "Expected `object`.*failures"),
    ],
)
def test_a_wrong_part_of_the_manifest_is_named(change, cause, tmp_path):
    path = shutil.copytree(SAMPLE, tmp_path / "out") / "experiment.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(ValueError, match=rf"experiment\.json .*{cause}"):
        Results.load(path.parent)


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("trials", lambda table: table.drop_columns("seed")),
        ("trials", lambda table: table.set_column(2, "trial", table["best"])),
        ("trials", lambda table: table.set_column(2, "trial", pa.nulls(len(table), pa.int64()))),
        ("history", lambda table: table.append_column("note", table["problem"])),
    ],
)
def test_a_table_with_other_columns_is_named(name, change, tmp_path):
    path = shutil.copytree(SAMPLE, tmp_path / "out") / f"{name}.parquet"
    pq.write_table(change(pq.read_table(path)), path)
    with pytest.raises(ValueError, match=rf"{name}\.parquet is damaged"):
        Results.load(path.parent)


def test_anothers_table_is_not_overwritten(tmp_path):
    (tmp_path / "history.parquet").write_text("mine")
    with pytest.raises(ValueError, match="use another folder"):
        small().run(tmp_path)
    assert (tmp_path / "history.parquet").read_text() == "mine"


def test_a_long_run_gathers_its_batches(tmp_path, monkeypatch):
    def add_and_write(store, finished):
        store._unwritten.extend(finished)
        store._write_batch()
        files.append(len(list(tmp_path.glob("batches/*"))))
        stored.append(len(Results.load(tmp_path).trials))

    files, stored, expected = [], [], small(trials=2).run(jobs=1)
    monkeypatch.setattr(_store, "GATHERED", 3)
    monkeypatch.setattr(_store, "BATCH_SECONDS", 1000)
    monkeypatch.setattr(_store.Store, "add", add_and_write)
    assert_same(small(trials=2).run(tmp_path, jobs=1), expected)
    assert files == [2, 4, 2, 4, 6, 4, 6, 8]
    assert stored == list(range(1, 9))


@pytest.mark.parametrize("code", [errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP])
def test_without_locks_a_job_that_was_killed_on_another_host_resumes(code, tmp_path, monkeypatch):
    def flock(*arguments):
        raise OSError(code, os.strerror(code))

    small(trials=1).run(tmp_path, jobs=1)
    (tmp_path / ".lock").write_text("4242\nanother-host\n")
    monkeypatch.setattr(pytest.importorskip("fcntl"), "flock", flock)
    with pytest.warns(RuntimeWarning, match="has no locks"):
        assert len(small().run(tmp_path, jobs=1).trials) == 12


def test_a_reader_that_keeps_the_tables_open_on_windows_costs_no_trial(tmp_path, monkeypatch):
    def replace(draft, target, original=os.replace):
        if Path(target) == tmp_path / "trials.parquet":
            raise PermissionError(errno.EACCES, "Access is denied")
        original(draft, target)

    small(trials=1).run(tmp_path, jobs=1)
    monkeypatch.setattr(os, "replace", replace)
    monkeypatch.setattr("gpmark.io._files.RETRY_SECONDS", [0])
    assert_same(small().run(tmp_path, jobs=1), Results.load(tmp_path))


def test_no_flipped_bit_changes_a_result_unnoticed(tmp_path, rng):
    results = small(trials=1).run(tmp_path, jobs=1)
    path = tmp_path / "trials.parquet"
    whole = path.read_bytes()
    for at in rng.sample(range(len(whole)), 60):
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 1 << at % 8]) + whole[at + 1 :])
        try:
            loaded = Results.load(tmp_path)
        except ValueError as error:
            assert "is damaged" in str(error)
        else:
            pd.testing.assert_frame_equal(loaded.trials, results.trials)


def test_trials_outlive_their_history_but_need_their_config(tmp_path):
    results = small().run(tmp_path, jobs=1)
    (tmp_path / "history.parquet").unlink()
    pd.testing.assert_frame_equal(small().run(tmp_path).trials, results.trials)
    (tmp_path / "experiment.json").unlink()
    with pytest.raises(ValueError, match=r"no experiment\.json"):
        small().run(tmp_path)


def test_a_folder_that_cannot_be_written(tmp_path, monkeypatch):
    def full_disk(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    (tmp_path / "file").touch()
    for folder in (tmp_path / "file", tmp_path / "file" / "below"):
        with pytest.raises(OSError, match="cannot write results to"):
            small().run(folder)
    first = small(trials=1).run(tmp_path, jobs=1)
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError, match="No space"):
        small().run(tmp_path, jobs=1)
    assert_same(Results.load(tmp_path), first)


@pytest.mark.filterwarnings("ignore:gpmark .* is adding to trials")
def test_the_stored_sample_opens_and_grows(tmp_path):
    shutil.copytree(SAMPLE, tmp_path, dirs_exist_ok=True)
    stored = Results.load(tmp_path)
    assert len(stored.trials) == 8
    assert stored.history["genotypes"].max() == 20
    grown = small(monitors="genotypes@2").run(tmp_path, jobs=1)
    assert list(grown.trials.query("trial < 2")["best"]) == list(stored.trials["best"])
    assert len(grown.trials) == 12
