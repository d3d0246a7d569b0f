"""A fit's islands, executor, checkpoint and warm start."""

import json
import os
import pickle
import shutil
import signal
import threading
import time
from concurrent.futures import BrokenExecutor, Future, ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from estimators import posix_only, quick, record, table
from msgspec.structs import replace
from sklearn.base import clone
from test_evolve import assert_same_run

import gpmark
from gpmark import SymbolicClassifier, SymbolicRegressor, SystemIdentifier
from gpmark.cli import main
from gpmark.run._checkpoint import Checkpoint, CheckpointFile

X, y = table(rows=150, noise=0.3)
WILD = y + np.random.default_rng(1).standard_t(1.5, len(y))
FITS = {
    "regression": (SymbolicRegressor, (X, y)),
    "heavy tails": (SymbolicRegressor, (X, WILD)),
    "classes": (SymbolicClassifier, (X, np.digitize(y, [0, 2]))),
    "system": (SystemIdentifier, record(rows=120, noise=0.05)),
}


@pytest.fixture(autouse=True)
def short_stages(monkeypatch):
    """So that a small budget has waves of restarts, and several islands."""
    config = {"schedule": {"restart_evaluations": 400}, "islands": {"least_share": 400}}
    monkeypatch.setattr(gpmark.estimators._base.SymbolicModel, "_config", config)


def fitted(case="regression", **options):
    kind, data = FITS[case]
    # Half of a system's budget goes to stepwise selection, which has no generations.
    budget = 20_000 if case == "system" else 8000
    return quick(kind, **{"max_evaluations": budget, "islands": 3} | options).fit(*data)


def assert_same(a, b):
    pd.testing.assert_frame_equal(a.front_, b.front_, check_exact=True)
    assert (a.formula_, a.evaluations_) == (b.formula_, b.evaluations_)


class Counting(ThreadPoolExecutor):
    tasks = 0

    def submit(self, *call):
        self.tasks += 1
        return super().submit(*call)


@pytest.mark.parametrize("case", FITS)
def test_threads_an_executor_and_monitors_change_nothing(case):
    model = fitted(case)
    assert_same(model, fitted(case, n_jobs=5))
    assert_same(model, fitted(case, monitors={"count": len}))
    with Counting(2) as pool:
        assert_same(model, fitted(case, executor=pool))
    assert pool.tasks > 10


def test_monitors_see_all_islands_of_the_long_stage():
    history = fitted(monitors={"count": len}).history_
    first, *_, long = history.groupby("stage")["count"].unique().map(list)
    assert (first, long) == ([200], [300])


def test_restarts_after_an_exact_one_do_not_count():
    exact = X[:, 0] * X[:, 1]
    models = [quick(SymbolicRegressor, max_evaluations=10**8, n_jobs=n) for n in (1, 4)]
    assert_same(*(model.fit(X, exact) for model in models))
    assert models[0].evaluations_ < 20_000


class Silent:
    def submit(self, *call):
        return Future()


class Broken:
    def submit(self, *call):
        future = Future()
        future.set_exception(BrokenExecutor("a process was killed"))
        return future


def test_max_time_holds_when_no_worker_answers():
    started = time.monotonic()
    assert fitted(max_evaluations=None, max_time=1.0, executor=Silent()).score(X, y) > 0.5
    assert time.monotonic() - started < 5


def test_a_broken_executor_loses_nothing():
    with pytest.warns(RuntimeWarning, match="this process does the rest"):
        assert_same(fitted(executor=Broken()), fitted())


def test_a_model_with_an_executor_is_cloned_pickled_and_saved(tmp_path):
    with ThreadPoolExecutor(1) as pool:
        model = fitted(max_evaluations=2000, executor=pool, checkpoint=tmp_path / "fit")
    assert clone(model).executor is model.executor is pool
    assert_same(pickle.loads(pickle.dumps(model)), model)
    model.save(tmp_path / "model.json")
    loaded = gpmark.load(tmp_path / "model.json")
    assert (loaded.islands, loaded.executor, loaded.checkpoint) == (3, None, None)


def test_a_cluster_that_loses_a_worker_gives_the_local_results(cluster, capsys):
    client, (victim, _) = cluster
    victims_id = victim.pid

    def parents(pool, count, rng):
        if os.getpid() == victims_id and pool.generation > 1:
            os._exit(9)
        return rng.integers(len(pool), size=count)

    assert_same(fitted(executor=client), fitted())
    algorithm = gpmark.StandardGP(population_size=50, parents=parents)
    options = {"seed": 1, "islands": 6, "migration_interval": 5, "max_generations": 20}
    run = gpmark.evolve("parity-7", algorithm, executor=client, **options)
    assert victim.wait(10) == 9
    assert_same_run(run, gpmark.evolve("parity-7", algorithm, **options))
    command = ["run", "mux-6", "--islands", "2", "--max-generations", "3", "--json"]
    assert main([*command, "--scheduler", client.scheduler.address]) == 0
    assert json.loads(capsys.readouterr().out)["evaluations"] > 0


def interrupting(generations):
    calls = iter(range(generations))

    def monitor(_):
        if next(calls, None) is None:
            raise KeyboardInterrupt

    return {"stop": monitor}


@pytest.mark.parametrize("case", FITS)
def test_a_fit_that_is_interrupted_again_and_again_ends_as_an_unbroken_one(case, tmp_path):
    path = tmp_path / "fit"
    for generations in (5, 14, 4):
        with pytest.raises(gpmark.Interrupted):
            fitted(case, checkpoint=path, monitors=interrupting(generations))
    unbroken = fitted(case)
    assert_same(fitted(case, checkpoint=path, random_state=None, n_jobs=2), unbroken)
    # Nothing is left to evolve.
    assert_same(fitted(case, checkpoint=path, monitors=interrupting(0)), unbroken)


@posix_only
@pytest.mark.parametrize("options", [{"islands": 1}, {"n_jobs": 1}, {"n_jobs": 4}])
def test_ctrl_c_within_a_generation(options, tmp_path):
    options |= {"max_evaluations": 30_000}
    started = time.monotonic()
    unbroken = fitted(**options)
    delay = (time.monotonic() - started) / 5
    for _ in range(2):
        timer = threading.Timer(delay, os.kill, (os.getpid(), signal.SIGINT))
        with pytest.raises(KeyboardInterrupt):
            timer.start()
            fitted(checkpoint=tmp_path / "fit", **options)
            time.sleep(60)
    assert_same(fitted(checkpoint=tmp_path / "fit", **options), unbroken)


def test_every_periodic_save_can_be_resumed(tmp_path, monkeypatch):
    saves, write = [], CheckpointFile._write
    monkeypatch.setattr(CheckpointFile, "PERIOD_SECONDS", 0.0)
    monkeypatch.setattr(CheckpointFile, "_write", lambda _, save: saves.append(save))
    unbroken = fitted(checkpoint=tmp_path / "unused")
    monkeypatch.setattr(CheckpointFile, "_write", write)
    assert len(saves) > 2
    for save in saves[: -1 : 1 + len(saves) // 4]:
        save.write(tmp_path / "fit")
        assert_same(fitted(checkpoint=tmp_path / "fit"), unbroken)


def test_a_timed_fit_keeps_its_course_and_its_time(tmp_path):
    options = {"max_evaluations": None, "max_time": 1.0, "checkpoint": tmp_path / "fit"}
    assert_same(fitted(**options), fitted(**options, monitors=interrupting(0)))


def test_a_checkpoint_refuses_another_fit_and_stays_whole(tmp_path):
    path = tmp_path / "fit"
    options = {"max_evaluations": 500, "checkpoint": path}
    model, stored = fitted(**options), path.read_bytes()
    for change, message in [
        ({"max_size": 20}, "max_size was 50 and is now 20"),
        ({"max_evaluations": 600}, "max_evaluations was 500"),
        ({"random_state": 5}, "seed was 0"),
        ({"islands": 2}, "islands was 3"),
        ({"loss": "absolute"}, "loss was 'auto'"),
    ]:
        with pytest.raises(ValueError, match=f"is of another fit: .*{message}"):
            fitted(**options | change)
    with pytest.raises(ValueError, match=r"data\.target was"):
        clone(model).fit(X, y + 1)
    with pytest.raises(ValueError, match="is of a fit"):
        gpmark.evolve("mux-6", checkpoint=path)
    assert path.read_bytes() == stored
    path.write_bytes(stored[:-5])
    with pytest.raises(ValueError, match="is damaged"):
        fitted(**options)


def test_the_stored_sample_goes_on_under_its_own_version_only(tmp_path, monkeypatch):
    """It was interrupted in its second stage."""
    path = shutil.copy(Path(__file__).parent / "samples/fit-v2.checkpoint", tmp_path)
    options = {"max_evaluations": 4000, "islands": 1, "checkpoint": path}
    monkeypatch.setattr("gpmark.run._fit_checkpoint.__version__", "0.3.0")
    with pytest.raises(ValueError, match=r"of another fit: gpmark was '0\.2\.0'"):
        fitted(**options)
    monkeypatch.setattr("gpmark.run._fit_checkpoint.__version__", "0.2.0")
    model = fitted(**options, monitors={"count": len})
    assert model.history_["generation"][model.history_["count"].notna()].iloc[0] > 0
    assert model.evaluations_ >= 4000 and model.score(X, y) > 0.95


def test_an_archive_that_is_wrong_behind_its_checksum_is_refused(tmp_path):
    path = tmp_path / "fit"
    with pytest.raises(gpmark.Interrupted):
        fitted(checkpoint=path, monitors=interrupting(1))
    stored = Checkpoint.read(path)
    # In MessagePack, a size of 1 becomes one of 2**62.
    state = stored.state.replace(b"\xa4size\x01", b"\xa4size\xcf\x40" + bytes(7))
    replace(stored, state=state).write(path)
    with pytest.raises(ValueError, match="cannot be used: its parts do not agree"):
        fitted(checkpoint=path)


@pytest.mark.parametrize("case", FITS)
def test_a_warm_start_is_the_same_after_loading(case, tmp_path):
    model, data = fitted(case, max_evaluations=2000, warm_start=True), FITS[case][1]
    model.save(tmp_path / "model.json")
    spent = model.evaluations_
    assert_same(model.fit(*data), gpmark.load(tmp_path / "model.json").fit(*data))
    # Stepwise selection ends when it gains nothing more.
    assert model.evaluations_ >= spent + (1500 if case == "system" else 2000)


def test_a_warm_start_keeps_what_was_found():
    hard = np.sin(3 * X[:, 0] + X[:, 1] ** 2) * np.exp(X[:, 2])
    model = quick(SymbolicRegressor, max_evaluations=1, initial="sin(3*x0 + x1^2)*exp(x2)")
    model.fit(X, hard).set_params(initial=(), warm_start=True)
    assert model.fit(X, hard).score(X, hard) > 0.9999
    with pytest.raises(ValueError, match="expecting 3 features"):
        model.fit(X[:, :2], hard)
    assert model.score(X, hard) > 0.9999
    assert model.set_params(warm_start=False).fit(X, hard).score(X, hard) < 0.99


def test_the_command_resumes_and_continues(tmp_path, capsys):
    pd.DataFrame(X).assign(y=y).to_csv(tmp_path / "t.csv", index=False, header=[*"abcy"])

    def run(options):
        command = f"fit {tmp_path}/t.csv --target y --json --max-evaluations 2000 {options}"
        assert main(command.split()) == 0
        return json.loads(capsys.readouterr().out) | {"seconds": None}

    kept = f"--islands 2 --checkpoint {tmp_path}/fit --out {tmp_path}/model.json"
    first = run(kept)
    assert run(kept) == first
    warm = run(f"--warm-start {tmp_path}/model.json")
    assert warm["seed"] == first["seed"] and warm["evaluations"] >= first["evaluations"] + 2000
