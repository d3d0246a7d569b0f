"""Checkpoints and experiments with a user's own functions: what resumes, and what is stored."""

import itertools
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
import stored_runs
from small_experiments import SMALL, assert_same
from stored_runs import PASSWORD, SCALES, cubic, hooked, spread

import gpmark
from gpmark import Experiment, Results, problems

SAMPLES = Path(__file__).parent / "samples"
pytestmark = pytest.mark.filterwarnings("ignore:gpmark .* is adding to trials")


@pytest.fixture(params=["checkpoint", "experiment"])
def resume(request, tmp_path):
    """Each call goes further than the last, unless it is told how far."""
    steps = itertools.count(1)

    def go_on(problem, algorithm=SMALL, monitors=(), step=None):
        step = step or next(steps)
        if request.param == "checkpoint":
            options = {"max_generations": 4 * step, "checkpoint": tmp_path / "run"}
            return gpmark.evolve(problem, algorithm, seed=1, monitors=monitors, **options)
        options = {"trials": step, "max_generations": 4, "monitors": monitors}
        return Experiment({"p": problem}, {"a": algorithm}, **options).run(tmp_path, jobs=1)

    return go_on


@pytest.fixture(params=["hooks-v1", "hooks-v2"])
def sample(request, tmp_path):
    return shutil.copytree(SAMPLES / request.param, tmp_path / request.param)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def leaks(folder):
    return [path.name for path, data in contents(folder).items() if PASSWORD.encode() in data]


@pytest.mark.parametrize("is_finished", [False, True])
@pytest.mark.parametrize("part", SCALES)
def test_a_function_that_reads_another_value_is_refused(
    part, is_finished, resume, tmp_path, monkeypatch
):
    resume(cubic(), hooked(), spread)
    before = contents(tmp_path)
    monkeypatch.setitem(SCALES, part, -2.0)
    with pytest.raises(ValueError, match="a function of yours has changed"):
        resume(cubic(), hooked(), spread, step=1 if is_finished else 2)
    assert contents(tmp_path) == before
    monkeypatch.undo()
    resume(cubic(), hooked(), spread, step=2)


@pytest.mark.parametrize("place", ["attribute", "file", "environment"])
def test_a_counting_fitness_resumes_until_its_target_changes(
    place, resume, tmp_path_factory, monkeypatch
):
    class Counting:
        calls, target = 0, 7

        def __call__(self, trees):
            self.calls += 1
            target = self.target + len(file.read_text()) + int(os.environ.get("SHIFT", 0))
            return [-abs(tree.size - target) for tree in trees]

    file, fitness = tmp_path_factory.mktemp("data") / "target", Counting()
    file.touch()
    problem = problems.custom(fitness, terminals="x")
    resume(problem)
    resume(problem)
    if place == "attribute":
        fitness.target = 9
    file.write_text("xx" * (place == "file"))
    monkeypatch.setenv("SHIFT", str(2 * (place == "environment")))
    with pytest.raises(ValueError, match="the fitness of a stored tree was"):
        resume(problem)


def test_errors_may_look_up_what_the_fitness_function_computed(tmp_path):
    def run(trials):
        def fitness(trees):
            return [known.setdefault(tree, tree.size) for tree in trees]

        known = {}
        problem = problems.custom(
            fitness, terminals="x", errors=lambda ts: [[known[t]] for t in ts]
        )
        return Experiment(problem, SMALL, trials=trials, max_generations=2).run(tmp_path, jobs=1)

    assert [len(run(trials).trials) for trials in (1, 2)] == [1, 2]


def test_a_changed_behavior_function_is_refused(resume):
    def using(cap):
        def behavior(trees):
            return [[min(tree.size, cap)] for tree in trees]

        return problems.custom(lambda trees: [0] * len(trees), terminals="x", behavior=behavior)

    resume(using(99))
    resume(using(99))
    with pytest.raises(ValueError, match="behavior"):
        resume(using(0))


@pytest.mark.parametrize("kind", ["random", "relative to its batch"])
def test_a_noisy_fitness_resumes_with_a_warning(kind, resume):
    def fitness(trees):
        noise = rng.random(len(trees)) if kind == "random" else 1 / len(trees)
        return np.array([tree.size for tree in trees]) + noise

    rng, problem = np.random.default_rng(0), problems.custom(fitness, terminals="x")
    resume(problem)
    with pytest.warns(RuntimeWarning, match="noisy"):
        resume(problem)


def test_a_monitor_that_counts_is_noisy_and_hides_no_other_change(resume, monkeypatch):
    numbers = itertools.count()
    monitors = {"clock": lambda population: next(numbers), "spread": spread}
    resume("quartic", monitors=monitors)
    with pytest.warns(RuntimeWarning, match="clock .* noisy"):
        resume("quartic", monitors=monitors)
    monkeypatch.setitem(SCALES, "monitor", 2)
    with pytest.raises(ValueError, match="spread"):
        resume("quartic", monitors=monitors)


def test_hooks_without_source_are_judged_by_what_they_do(resume):
    resume("quartic", hooked(eval("lambda p: p.sizes")))
    resume("quartic", hooked(eval("lambda p: p.sizes + 0")))
    with pytest.raises(ValueError, match="has changed"):
        resume("quartic", hooked(eval("lambda p: -p.sizes")))


def test_a_later_gpmark_that_breeds_otherwise_still_resumes(resume, monkeypatch):
    for module in ("run._checkpoint", "experiments._trial"):
        monkeypatch.setattr(f"gpmark.{module}.__version__", "0.1.9")
    resume(cubic(), hooked(), spread)
    evolve = gpmark.evolve
    monkeypatch.setattr(
        "gpmark.run._replay.evolve", lambda *given, seed, **rest: evolve(*given, seed=5, **rest)
    )
    resume(cubic(), hooked(), spread)
    monkeypatch.setitem(SCALES, "fitness", 2)
    with pytest.raises(ValueError, match="fitness"):
        resume(cubic(), hooked(), spread)


def test_workers_check_a_folder_also_for_a_new_algorithm(tmp_path):
    def run(label, target):
        problem = problems.custom(lambda ts: [-abs(t.size - target) for t in ts], terminals="x")
        return Experiment(problem, {label: SMALL}, trials=2, max_generations=2).run(
            tmp_path, jobs=2
        )

    run("a", 7)
    with pytest.raises(ValueError, match="for 'a' on 'custom'"):
        run("b", 9)
    run("b", 7)
    assert len(Results.load(tmp_path).trials) == 4


def test_nothing_that_a_hook_holds_or_raises_is_stored_or_shown(tmp_path):
    stored_runs.evolve("hooks", tmp_path / "run", 2)
    failing = {"hooks": hooked(), "failing": hooked(stored_runs.failing)}
    with pytest.warns(RuntimeWarning, match="cannot log in"):
        results = Experiment(cubic(), failing, trials=1, max_generations=1).run(tmp_path, jobs=1)
    results.report(tmp_path / "report.html")
    assert leaks(tmp_path) == []
    assert "score=Fitness, errors=errors" in (tmp_path / "report-files/settings.csv").read_text()
    failure = Results.load(tmp_path).failures.iloc[0]
    assert failure.error == "ConnectionError"
    assert failure.traceback.endswith("in failing\n")


@pytest.mark.parametrize("name", stored_runs.runs())
def test_a_stored_checkpoint_resumes_and_sheds_its_captured_values(name, sample, monkeypatch):
    path = sample / f"{name}.checkpoint"
    with monkeypatch.context() as patch, pytest.raises(ValueError, match="has changed"):
        patch.setitem(SCALES, "function" if name == "tournament" else "fitness", 2)
        stored_runs.evolve(name, path, 8)
    for generations in (6, 8, 9):
        assert stored_runs.evolve(name, path, generations).generations == generations
        assert path.name not in leaks(sample)


def test_a_stored_folder_grows_and_sheds_its_captured_values(sample, monkeypatch):
    folder = sample / "experiment"
    stored = Results.load(folder)
    assert PASSWORD not in f"{stored.config}{stored.failures.to_dict()}"
    for part in ("fitness", "function", "objective", "monitor"):
        with monkeypatch.context() as patch, pytest.raises(ValueError, match="has changed"):
            patch.setitem(SCALES, part, -2)
            stored_runs.experiment(2).run(folder, jobs=1)
    assert_same(stored_runs.experiment(1).run(folder, jobs=1), stored)
    assert leaks(folder) == []
    for trials in (2, 3):
        assert len(stored_runs.experiment(trials).run(folder, jobs=1).trials) == 6 * trials


def test_a_report_on_a_folder_of_version_1_shows_no_captured_value(tmp_path):
    assert leaks(SAMPLES / "hooks-v1" / "experiment") == ["experiment.json"]
    Results.load(SAMPLES / "hooks-v1" / "experiment").report(tmp_path / "r.html", files=False)
    assert leaks(tmp_path) == []


def test_a_hook_that_read_the_founders_of_version_0_1_0_resumes(tmp_path):
    path = shutil.copy(SAMPLES / "hooks-v1" / "founders.checkpoint", tmp_path)
    algorithm = gpmark.Pareto(population_size=20, objectives=[lambda p: p.founders % 3])
    assert gpmark.evolve("mux-6", algorithm, max_generations=12, checkpoint=path).generations == 12


def test_a_stored_run_with_hooks_and_boolean_errors_keeps_its_markers(tmp_path):
    path = shutil.copy(SAMPLES / "hooks-v1" / "boolean-hooks.checkpoint", tmp_path)
    resumed = gpmark.evolve(cubic(stored_runs.wrong), hooked(), max_generations=4, checkpoint=path)
    assert (resumed.generations, resumed.algorithm.marker_levels) == (4, 3)
