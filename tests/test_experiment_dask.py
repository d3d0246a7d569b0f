"""A real scheduler and two worker processes on loopback."""

import os
import socket
import subprocess
import threading
import time

import numpy as np
import pytest
from small_experiments import assert_same, small

from gpmark import Experiment, Pareto, Results, problems
from gpmark.cli import main

distributed = pytest.importorskip("distributed")


def test_a_cluster_that_loses_a_worker_gives_the_local_table(cluster, tmp_path, capsys):
    client, (victim, _) = cluster
    busy, victims_id = tmp_path / "busy", victim.pid

    def hang_on_the_victim(population):
        if os.getpid() == victims_id:
            busy.touch()
            time.sleep(600)

    def kill_in_mid_trial():
        while not busy.exists() and victim.poll() is None:
            time.sleep(0.02)
        victim.kill()

    threading.Thread(target=kill_in_mid_trial, daemon=True).start()
    experiment = small(trials=10, monitors=hang_on_the_victim)
    results = experiment.run(tmp_path / "out", executor=client)
    assert busy.exists()
    assert victim.poll() is not None
    assert_same(results, experiment.run(jobs=1))

    command = ["compare", "mux-6", "--trials", "2", "--max-generations", "1", "--no-report"]
    assert main([*command, "--out", f"{tmp_path}/a", "--scheduler", client.scheduler.address]) == 0
    assert main([*command, "--out", f"{tmp_path}/b", "--jobs", "1"]) == 0
    assert_same(Results.load(tmp_path / "a"), Results.load(tmp_path / "b"))


def test_a_trial_that_crashes_its_worker_costs_two_of_them(cluster, tmp_path):
    def crash(population):
        with open(tmp_path / "deaths", "a") as file:
            file.write("x")
        os._exit(9)

    client, workers = cluster
    workers.append(subprocess.Popen(workers[0].args, cwd=tmp_path, stderr=subprocess.DEVNULL))
    fatal = Pareto(population_size=20, objectives=[crash])
    experiment = small(problems="mux-6", algorithms={"fatal": fatal, "a": "alps"}, trials=1)
    with pytest.warns(RuntimeWarning, match="trial 0 of fatal"):
        results = experiment.run(executor=client)
    assert (tmp_path / "deaths").read_text() == "xx"
    assert list(results.trials["algorithm"]) == ["a"]


def test_hooks_custom_problems_and_numpy_functions_give_the_local_table(cluster):
    weight, X = 2, np.linspace(-1, 1, 9)[:, None]

    def young(population, n, rng):
        return rng.choice(population.ages.argsort(kind="stable")[:10], n)

    def errors(outputs):
        return abs(outputs - X[:, 0] ** 3)

    functions = ["+", "*", np.arctan, np.sinc, {"half": lambda x: x / weight}]
    own = {
        "mux": "mux-6",
        "numpy": problems.regression(X, np.cos(X[:, 0]), functions=functions, test=(X, X[:, 0])),
        "outputs": problems.custom(
            lambda outputs: -errors(outputs).sum(axis=1), X=X, functions=functions, errors=errors
        ),
        "trees": problems.custom(
            lambda trees: [-abs(tree.size - 11) for tree in trees],
            functions={"step": 2},
            terminals="left right",
        ),
    }
    objectives = ["density", lambda population: population.sizes // weight]
    hooked = Pareto(population_size=20, parents=young, objectives=objectives)
    experiment = Experiment(own, {"hooked": hooked}, trials=3, max_generations=8)
    results = experiment.run(executor=cluster[0])
    assert len(results.trials) == 12
    assert_same(results, experiment.run(jobs=1))
    assert_same(results, experiment.run(jobs=2))


def test_a_result_that_cannot_be_fetched_yet_is_asked_for_again(monkeypatch):
    result, asked = distributed.Future.result, set()

    def late(future, timeout):
        if future.key not in asked:
            asked.add(future.key)
            raise TimeoutError
        return result(future, timeout)

    monkeypatch.setattr(distributed.Future, "result", late)
    options = {"protocol": "tcp://", "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with distributed.Client(processes=False, **options) as client:
        assert_same(small().run(executor=client), small().run(jobs=1))
    assert asked


def test_a_scheduler_that_is_not_there(monkeypatch, capsys):
    monkeypatch.setattr("gpmark.cli._cluster.CONNECT_SECONDS", 0.2)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        with pytest.raises(SystemExit, match="2"):
            main(["compare", "mux-6", "--scheduler", address])
    assert f"no Dask scheduler answers at {address}" in capsys.readouterr().err
