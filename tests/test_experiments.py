import importlib
import os
import pickle
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context

import numpy as np
import pandas as pd
import pytest
from small_experiments import SMALL, assert_same, small

import gpmark
from gpmark import Experiment, Results
from gpmark._core import thinned_rows


def with_hooks():
    weight = 2.0
    X = np.linspace(-1, 1, 12)[:, None]
    return small(
        problems={"own": gpmark.problems.regression(X, X[:, 0] ** 5, test=(X * 2, X[:, 0]))},
        algorithms={
            "hook": gpmark.Pareto(population_size=20, objectives=[lambda p: p.sizes * weight])
        },
        monitors={"spread": lambda p: p.sizes.std(), "kinds": "genotypes@2"},
    )


def test_any_row_can_be_replayed():
    experiment = with_hooks()
    results = experiment.run(jobs=1)
    assert len(results.trials) == 3
    for row in results.trials.itertuples():
        problem, algorithm = experiment.problems[row.problem], experiment.algorithms[row.algorithm]
        run = gpmark.evolve(
            problem, algorithm, seed=row.seed, max_evaluations=200, monitors=experiment.monitors
        )
        ours = (row.best, row.size, row.fitness, row.test_fitness, row.evaluations, row.solved)
        assert ours == (
            str(run.best),
            run.best.size,
            run.fitness,
            run.test_fitness,
            run.evaluations,
            run.solved,
        )
        history = results.history[results.history["trial"] == row.trial].reset_index()
        pd.testing.assert_frame_equal(history[run.history.columns], run.history)


def test_seeds_depend_on_the_seed_the_problem_and_the_trial_only():
    seeds = small().run(jobs=1).trials.set_index(["algorithm", "problem", "trial"])["seed"]
    assert list(seeds["a"]) == list(seeds["b"])
    assert seeds.nunique() == 6
    assert seeds["a", "mux-6", 0] == 99792064322634
    assert not small(seed=1).run(jobs=1).trials["seed"].isin(seeds).any()


def test_every_kind_of_worker_gives_the_same_results():
    expected = with_hooks().run(jobs=1)
    assert_same(with_hooks().run(jobs=2), expected)
    with ThreadPoolExecutor(2) as threads:
        assert_same(with_hooks().run(executor=threads), expected)


def test_a_custom_problem_whose_fitness_is_negative_or_not_finite(tmp_path):
    def cost(outputs):
        return np.where(outputs[:, 0] > 0, np.nan, 1 + outputs.std(axis=1))

    def experiment(trials):
        functions = ["+", {"half": lambda x: x / 2}, np.negative]
        own = gpmark.problems.custom(cost, X=[[1], [2]], functions=functions, maximize=False)
        hopeless = gpmark.problems.custom(lambda trees: [np.nan] * len(trees), terminals="x")
        return small(problems={"own": own, "hopeless": hopeless}, trials=trials)

    experiment(2).run(tmp_path, jobs=2)
    results = experiment(3).run(tmp_path, jobs=1)
    assert_same(results, experiment(3).run(jobs=1))
    assert list(results.summary()["median_fitness"]) == [-1, -1, -np.inf, -np.inf]
    assert list(results.compare()["p"]) == [1, 1]


def test_a_hook_from_a_module_that_workers_lack_is_sent_whole(tmp_path, monkeypatch):
    (tmp_path / "only_here.py").write_text("def largest(p):\n    return p.sizes.max()\n")
    with monkeypatch.context() as patch:
        patch.syspath_prepend(tmp_path)
        experiment = small(monitors=importlib.import_module("only_here").largest)
    with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as pool:
        assert_same(experiment.run(executor=pool), experiment.run(jobs=1))
    assert_same(experiment.run(jobs=2), experiment.run(jobs=1))
    del sys.modules["only_here"]


def test_a_script_needs_no_main_guard_and_hooks_may_print(tmp_path, fresh_python):
    code = """
import gpmark
noisy = gpmark.Experiment("mux-6", "alps", trials=2, max_generations=0, monitors={"m": print})
print(len(noisy.run(jobs=2).trials))
"""
    (tmp_path / "script.py").write_text(code)
    runner = f"import runpy; runpy.run_path({str(tmp_path / 'script.py')!r}, run_name='__main__')"
    assert fresh_python(runner) == "2\n"


@pytest.mark.parametrize("crashes", [False, True])
def test_a_failing_trial_is_reported_and_tried_again_later(crashes, tmp_path):
    expected = small(problems="quartic", algorithms={"a": SMALL}).run(jobs=1)
    doomed = expected.history.query("trial == 1")["mean_fitness"].iloc[0]
    fixed = tmp_path / "fixed"

    def fragile(population):
        if abs(population.fitness.mean() - doomed) < 1e-12 and not fixed.exists():
            return os._exit(9) if crashes else 1 / 0
        return None

    experiment = small(problems="quartic", algorithms={"a": SMALL}, monitors=fragile)
    cause = "status 9" if crashes else "ZeroDivisionError"
    with pytest.warns(RuntimeWarning, match=f"trial 1 of a on quartic.*{cause}"):
        results = experiment.run(tmp_path / "out", jobs=2 if crashes else 1)
    assert list(results.trials["trial"]) == [0, 2]
    assert list(results.summary()["failed"]) == [1]
    assert list(Results.load(tmp_path / "out").failures["seed"]) == [expected.trials["seed"][1]]
    fixed.touch()
    again = experiment.run(tmp_path / "out", jobs=1)
    assert list(again.trials["best"]) == list(expected.trials["best"])
    assert Results.load(tmp_path / "out").failures.empty


def test_workers_that_cannot_start_stop_the_run_at_once(monkeypatch):
    monkeypatch.setattr("gpmark.experiments._processes.START", "print('hello')")
    with pytest.raises(OSError, match="could not start"):
        small(trials=1000).run(jobs=2)
    with pytest.raises(ValueError, match="jobs must be at most"):
        small().run(jobs=50_000)


def test_a_worker_with_another_python_is_refused(monkeypatch):
    monkeypatch.setattr("gpmark.experiments._workers.VERSIONS", "gpmark 0.1.0 on Python 3.9")
    with pytest.raises(ImportError, match=r"this process has gpmark 0\.1\.0 on Python 3\.9"):
        small().run(jobs=2)


def test_what_cannot_be_sent_to_workers_runs_here():
    numbers = (n for n in range(10**6))
    experiment = small(monitors={"n": lambda p: next(numbers)})
    with pytest.raises(TypeError, match="jobs=1"):
        experiment.run(jobs=2)
    assert experiment.run(jobs=1).history["n"].is_unique


def test_ctrl_c_hands_over_the_finished_trials():
    def on_the_second_problem(population):
        if population.outputs.dtype != bool:
            raise KeyboardInterrupt

    with pytest.raises(gpmark.Interrupted) as caught:
        small(monitors=on_the_second_problem).run(jobs=1)
    assert list(caught.value.result.trials["problem"]) == ["mux-6", "mux-6"]


def test_progress_shows_the_time_left(capsys):
    small().run(jobs=1, progress=True)
    assert "left, 1 of 12" in capsys.readouterr().err


def test_thinning_keeps_the_ends_and_the_rare_readings_of_a_monitor():
    generations = np.arange(100_001)
    rare = np.where(generations % 4999 == 0, 1.0, np.nan)
    rows = thinned_rows([generations.astype(float), rare])
    kept = {"generation": generations[rows], "rare": rare[rows]}
    assert len(kept["generation"]) < 450
    assert np.nansum(kept["rare"]) == np.nansum(rare)
    assert list(kept["generation"][[0, 63, -1]]) == [0, 63, 100_000]
    assert (np.diff(kept["generation"][64:]) / kept["generation"][64:-1]).max() <= 1 / 32


def test_only_a_missing_budget_gets_the_default():
    assert Experiment("mux-6", "alps").budget.max_evaluations == 10_000_000
    assert Experiment("mux-6", "alps", max_time=600).budget.max_evaluations is None


def test_pickles_and_reprs():
    experiment = pickle.loads(pickle.dumps(small()))
    results = experiment.run(jobs=1)
    assert_same(pickle.loads(pickle.dumps(results)), results)
    assert repr(experiment) == "<Experiment: 3 trials of a, b on mux-6, quartic, seed 0>"
    assert repr(results) == "<Results: 12 trials of a, b on mux-6, quartic>"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"problems": []}, "at least one"),
        ({"problems": ["mux-7"]}, "multiplexer"),
        ({"algorithms": [SMALL, "density-fitness"]}, "give each a label"),
        ({"algorithms": {1: "alps"}}, "label"),
        ({"trials": 0}, "trials must be at least 1"),
        ({"trials": 250_001}, "at most 1,000,000 trials"),
        ({"seed": -1}, "seed"),
        ({"monitors": {"trial": len}}, "cannot be named 'trial'"),
    ],
)
def test_bad_arguments(change, message):
    with pytest.raises((ValueError, TypeError), match=message):
        small(**change)
