"""The rest of the library on typed problems, on programs that act, and on chosen functions."""

import json
import pickle

import numpy as np
import pytest
from test_typed import table, words

import gpmark
from gpmark import cli, problems
from gpmark.diversity._monitors import BY_NAME
from gpmark.problems import Gaussian, Integers

PROBLEMS = {
    "words": words(),
    "rule": problems.classification(*table(300), constants=[Gaussian(), Integers(0, 2)]),
    **{name: problems.get(name) for name in ("ant", "lawnmower-8", "order-16", "quartic:+:/")},
}
SMALL = gpmark.DensityFitness(population_size=40, max_size=50, mutation_probability=0.2)
OPTIONS = {"seed": 1, "stop_when_solved": False}
each_problem = pytest.mark.parametrize("problem", PROBLEMS.values(), ids=PROBLEMS)


@each_problem
def test_markers_monitors_and_genealogy(problem):
    monitors = list(BY_NAME)
    options = {"max_generations": 3, "monitors": monitors, "genealogy": True}
    result = gpmark.evolve(problem, SMALL, **OPTIONS, **options)
    assert np.isfinite(result.history.iloc[-1]).all() and len(result.lineage()) >= 1
    population = result.population
    markers = [tree.marker(0, result.algorithm.marker_levels) for tree in population]
    assert np.allclose(population.density, [markers.count(one) / 40 for one in markers])
    assert gpmark.ItemSimilarity()(result.best, result.best) == 1


@each_problem
@pytest.mark.parametrize("islands", [1, 2])
def test_a_checkpoint_and_a_pickle_give_the_unbroken_run(problem, islands, tmp_path):
    options = {**OPTIONS, "islands": islands} | ({"migration_interval": 2} if islands > 1 else {})
    whole = gpmark.evolve(problem, SMALL, max_generations=6, **options)
    for generations in (3, 6):
        resumed = gpmark.evolve(
            problem, SMALL, max_generations=generations, checkpoint=tmp_path / "run", **options
        )
    assert resumed.population == whole.population
    if problem is not PROBLEMS["words"]:
        assert pickle.loads(pickle.dumps(whole)).population == whole.population


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (words(), words(constants=[Integers(0, 4), problems.Fixed(True)])),
        (PROBLEMS["rule"], problems.classification(*table(300), typed=False)),
        (problems.ant(trail="S#."), problems.ant(trail="S.#")),
        ("order-4", "majority-4"),
        ("parity-4:and:xor", "parity-4:or:xor"),
    ],
)
def test_a_checkpoint_refuses_another_problem(first, second, tmp_path):
    gpmark.evolve(first, SMALL, max_generations=1, checkpoint=tmp_path / "run")
    with pytest.raises(ValueError, match=r"problem\."):
        gpmark.evolve(second, SMALL, max_generations=2, checkpoint=tmp_path / "run")


def test_an_experiment_runs_on_workers_resumes_and_reports(tmp_path):
    def run(trials, jobs):
        experiment = gpmark.Experiment(PROBLEMS, {"a": SMALL}, trials=trials, max_generations=2)
        return experiment.run(tmp_path, jobs=jobs)

    run(1, 2)
    trials = run(2, 1).trials
    assert len(trials) == 2 * len(PROBLEMS)
    for trial in trials.itertuples():
        assert PROBLEMS[trial.problem].fitness([trial.best], trial.seed) == trial.fitness
    assert cli.main(["report", str(tmp_path)]) == 0


def test_the_command_line(tmp_path, capsys):
    trees = str(tmp_path / "trees.txt")
    assert cli.main(["run", "order-6", "--seed=1", "--json", "--save-trees", trees]) == 0
    assert json.loads(capsys.readouterr().out)["fitness"] == 6
    assert cli.main(["diversity", trees, "--opaque"]) == 0
    names = ["ant-100", "parity-3:xor:not"]
    options = ["--algorithms=standard", "--trials=1", "--max-generations=1", "--jobs=1"]
    assert cli.main(["compare", *names, *options]) == 0
    assert names[1] in capsys.readouterr().out
    with pytest.raises(SystemExit, match="2"):
        cli.main(["run", "ant:and"])
