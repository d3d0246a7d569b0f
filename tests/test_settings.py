"""Every setting of an algorithm has an effect, or is refused with the reason."""

import shutil
from dataclasses import fields
from pathlib import Path

import pytest

from gpmark import ALPS, DensityLexicase, StandardGP, algorithms, evolve, problems
from gpmark.experiments import Experiment

SAMPLES = Path(__file__).parent / "samples"
# For each setting, a value that is no algorithm's default.
OTHER = {
    "population_size": 31,
    "max_depth": 4,
    "max_size": 20,
    "initialization": "full",
    "initial_depth": (1, 3),
    "crossover": "uniform",
    "parsimony": 2,
    "crossover_probability": 0.4,
    "join_probability": 0.6,
    "mutation_probability": 0.5,
    "mutations": ["insert"],
    "tournament_size": 7,
    "lexicase_pool": 3,
    "lexicase_epsilon": 5,
    "elites": 1,
    "elite_ties": "child",
    "layers": 3,
    "age_gap": 3,
    "marker_start": 1,
    "marker_levels": 1,
    "children": 7,
    "patience": 1,
    "opening": 3,
    "shrink_solutions": False,
    "objectives": ["size"],
    "every": 2,
    "steps": 1,
    "radius": 0.9,
    "quota": 1,
    "exponent": 6,
    "neighbors": 2,
    "archive_size": 1,
    "archive_probability": 0.9,
    "inflow": 0.6,
    "calibration_interval": 1,
}


def trees(problem, algorithm):
    seen = []
    options = {"max_generations": 45, "stop_when_solved": False, "callback": seen.append}
    evolve(problem, algorithm, seed=1, **options)
    return [(population.sizes.tolist(), population.fitness.tolist()) for population in seen]


@pytest.mark.parametrize("problem", ["mux-6", "quartic"])
@pytest.mark.parametrize("name", algorithms.BY_NAME)
def test_each_setting_changes_the_run_or_is_refused(name, problem):
    base = algorithms.get(name, population_size=60)
    usual, resolved = trees(problem, base), base.resolve(boolean=problem == "mux-6")
    others = OTHER | {
        "parents": "tournament" if base.parents == "uniform" else "uniform",
        "mutate_crossed": not base.mutate_crossed,
        "discard_twins": not getattr(resolved, "discard_twins", False),
    }
    for setting in (field.name for field in fields(base)):
        try:
            changed = trees(problem, algorithms.get(base, **{setting: others[setting]}))
        except ValueError as error:
            assert f"{setting} has no effect, as " in str(error)
        else:
            is_solved = any(max(fitness) == 1 for _, fitness in usual)
            assert changed != usual or (setting == "shrink_solutions" and not is_solved), setting


@pytest.mark.parametrize(
    ("name", "settings", "reason"),
    [
        ("standard", {"mutations": ["insert"]}, "mutation_probability is 0"),
        ("standard", {"parents": "lexicase", "lexicase_pool": 8}, "Boolean"),
        ("standard", {"parents": "lexicase", "tournament_size": 3}, "parents is not"),
        ("standard", {"crossover_probability": 0, "join_probability": 0.5}, "crossover_prob"),
        ("standard", {"population_size": 9, "elite_ties": "child"}, "elites is 0"),
        ("alps", {"layers": 1, "age_gap": 5}, "one layer"),
        ("hfc", {"layers": 2, "calibration_interval": 5}, "two layers"),
        ("pareto", {"objectives": "age", "marker_levels": 4}, "objectives"),
        ("density-fitness", {"marker_start": 18, "marker_levels": 4}, "empty"),
        ("density-lexicase", {"parents": "uniform", "opening": 5}, "uniform"),
        ("density-lexicase", {"crossover_probability": 0, "mutate_crossed": True}, "crossover"),
        ("fitness-sharing", {"parents": "lexicase", "radius": 0.5}, "shared fitness"),
        ("structure-sharing", {"exponent": 0, "quota": 2}, "exponent is 0"),
        ("structure-sharing", {"exponent": 2, "quota": 500}, "whole population"),
        ("novelty", {"parents": "uniform", "neighbors": 3}, "ignore novelty"),
        ("novelty", {"archive_size": 0, "archive_probability": 0.5}, "archive_size is 0"),
    ],
)
def test_a_setting_that_another_silences_is_refused(name, settings, reason):
    with pytest.raises(ValueError, match=f"has no effect, as .*{reason}"):
        evolve("mux-6", algorithms.get(name, **settings), max_generations=0)


def test_defaults_that_a_result_filled_in_are_not_refused():
    first = evolve("quartic", DensityLexicase(mutation_probability=0), max_generations=6)
    again = evolve("quartic", first.algorithm, seed=first.seed, max_generations=6)
    assert again.population == first.population


def test_an_experiment_needs_an_effect_on_one_of_its_problems():
    algorithm = StandardGP(population_size=20, parents="lexicase", lexicase_pool=4)
    options = {"trials": 1, "max_generations": 1}
    assert len(Experiment(["mux-6", "quartic"], algorithm, **options).run(jobs=1).trials) == 2
    with pytest.raises(ValueError, match="lexicase_pool has no effect"):
        Experiment(["mux-6", "parity-3"], algorithm, **options).run(jobs=1)


def test_a_checkpoint_of_0_1_0_with_a_setting_without_effect_resumes(tmp_path):
    path = shutil.copy(SAMPLES / "unused-setting-v1.checkpoint", tmp_path)
    settings = {"population_size": 12, "layers": 3, "age_gap": 2, "max_size": 15}
    given = ALPS(**settings, mutations=["insert"])
    assert evolve("mux-6", given, max_generations=9, checkpoint=path).population.founders.min() >= 0
    resumed = evolve("mux-6", given, max_generations=20, checkpoint=path)
    unbroken = evolve("mux-6", ALPS(**settings), seed=3, max_generations=20)
    assert resumed.population == unbroken.population


def test_a_checkpoint_of_0_1_0_with_boolean_errors_keeps_the_real_defaults(tmp_path):
    path = shutil.copy(SAMPLES / "boolean-errors-v1.checkpoint", tmp_path)
    problem = problems.custom(
        lambda trees: [str(tree).count("move") for tree in trees],
        errors=lambda trees: [[word not in str(t) for word in ("move", "left")] for t in trees],
        functions={"do": 2},
        terminals="move left",
    )
    algorithm = DensityLexicase(population_size=8, max_size=15)
    for generations in (4, 6):
        resumed = evolve(problem, algorithm, max_generations=generations, checkpoint=path)
        assert resumed.algorithm == algorithm.resolve(boolean=False)
