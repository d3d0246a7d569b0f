"""`evolve` on islands."""

import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from estimators import posix_only
from test_evolve import assert_same_run

import gpmark
from gpmark import algorithms, evolve
from gpmark.cli import main

SAMPLES = Path(__file__).parent / "samples"
SMALL = {"seed": 1, "islands": 3, "migration_interval": 4, "max_evaluations": 6000}


def small(name="density-fitness", **settings):
    return algorithms.get(name, population_size=100, **settings)


@pytest.mark.parametrize("name", algorithms.BY_NAME)
def test_threads_an_executor_and_a_watcher_change_nothing(name):
    options = SMALL | {"stop_when_solved": False}
    run = evolve("parity-7", small(name), **options, threads=1)
    assert_same_run(run, evolve("parity-7", small(name), **options, threads=4))
    assert_same_run(run, evolve("parity-7", small(name), **options, callback=lambda _: None))
    with ThreadPoolExecutor(2) as pool:
        assert_same_run(run, evolve("parity-7", small(name), **options, executor=pool))
    assert run.history.evaluations.iloc[-2] < 6000 <= run.evaluations


def test_without_migrants_the_first_island_is_the_plain_run():
    budget = {"seed": 3, "max_generations": 12, "stop_when_solved": False}
    plain = evolve("quartic", small(), **budget)
    apart = evolve("quartic", small(), **budget, islands=2, migration_interval=3, migrants=0)
    assert apart.population[:100] == plain.population.trees != apart.population[100:]
    assert not set(apart.population.founders[:100]) & set(apart.population.founders[100:])


def test_the_fittest_move_to_the_next_island_only():
    # Nothing is varied, so a tree can only have come by migration.
    algorithm, seen = small("standard", crossover_probability=0.0, elites=50), []
    options = {"islands": 3, "migration_interval": 1, "migrants": 1, "max_generations": 2}
    evolve("quartic", algorithm, seed=1, callback=seen.append, stop_when_solved=False, **options)
    before, after = (one.fitness.reshape(3, 100).max(axis=1) for one in seen[1:])
    assert after.tolist() == np.maximum(before, np.roll(before, 1)).tolist() != before.tolist()


def test_the_history_and_monitors_are_of_all_islands():
    seen = []
    run = evolve("parity-7", small(), **SMALL, monitors={"count": len}, callback=seen.append)
    assert [one.generation for one in seen] == run.history.generation.tolist()
    assert set(run.history["count"]) == {300}
    np.testing.assert_allclose(run.history.mean_size, [one.sizes.mean() for one in seen])
    assert run.fitness == run.history.best_fitness.iloc[-1] >= run.population.fitness.max()


def test_the_first_solution_ends_the_run_however_it_is_watched():
    run = evolve("mux-6", seed=2, islands=4, threads=3)
    watched = evolve("mux-6", seed=2, islands=4, threads=1, callback=lambda _: None)
    assert run.solved and run.problem.fitness([run.best]) == 1
    assert (run.best, run.solved_at) == (watched.best, watched.solved_at)
    assert run.history.equals(watched.history)
    assert run.history.evaluations.iloc[-2] < run.solved_at == run.evaluations
    assert run.history.best_fitness.iloc[-2] < 1


def test_hooks_stay_on_the_calling_thread():
    threads = set()

    def parents(pool, count, rng):
        threads.add(threading.get_ident())
        return rng.integers(len(pool), size=count)

    evolve("parity-7", small("standard", parents=parents), **SMALL, threads=4)
    assert threads == {threading.get_ident()}


def test_a_checkpoint_with_a_growing_budget(tmp_path):
    path = tmp_path / "run"
    evolve("parity-7", small(), **SMALL | {"max_evaluations": 2500}, checkpoint=path)
    resumed = evolve("parity-7", small(), **SMALL, checkpoint=path)
    assert_same_run(resumed, evolve("parity-7", small(), **SMALL))
    with pytest.raises(ValueError, match="islands was 3 and is now 2"):
        evolve("parity-7", small(), **SMALL | {"islands": 2}, checkpoint=path)


def test_a_stored_checkpoint_goes_on(tmp_path):
    path = tmp_path / "run"
    path.write_bytes((SAMPLES / "islands-v2.checkpoint").read_bytes())
    algorithm = algorithms.get("standard", population_size=10)
    options = {"islands": 2, "migration_interval": 2, "checkpoint": path}
    assert evolve("parity-5", algorithm, max_generations=0, **options).generations == 3
    assert evolve("parity-5", algorithm, max_generations=6, **options).generations == 6


@posix_only
@pytest.mark.parametrize("threads", [1, 3])
def test_ctrl_c_between_migrations_and_resuming(threads, tmp_path):
    options = {"seed": 1, "islands": 3, "migration_interval": 10**6, "threads": threads}
    path = tmp_path / "run"
    threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(gpmark.Interrupted) as caught:
        evolve("parity-12", small(), max_generations=10**6, checkpoint=path, **options)
    assert caught.value.result.evaluations > 0
    # No island has made more generations than there have been evaluations, over 50.
    options["max_generations"] = caught.value.result.evaluations // 50
    resumed = evolve("parity-12", small(), checkpoint=path, **options)
    assert_same_run(resumed, evolve("parity-12", small(), **options))


@pytest.mark.parametrize("seconds", [0, 0.2])
def test_max_time(seconds):
    run = evolve("parity-12", small(), islands=3, migration_interval=10**6, max_time=seconds)
    assert run.stop_reason == "max_time" and run.seconds < seconds + 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"islands": 0}, "islands"),
        ({"islands": 2, "migration_interval": 0}, "migration_interval"),
        ({"islands": 2, "migrants": -1}, "migrants"),
        ({"migrants": 2}, "need islands=2 or more"),
        ({"islands": 2, "executor": "dask"}, "executor must be"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        evolve("mux-6", **options)


def test_the_command(capsys):
    options = "--islands 3 --migration-interval 4 --seed 1 --max-evaluations 6000"
    assert main(["run", "parity-7", "--algorithm", "standard", *options.split()]) == 0
    assert str(evolve("parity-7", "standard", **SMALL).best) in capsys.readouterr().out
