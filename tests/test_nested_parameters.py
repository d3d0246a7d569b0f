"""An algorithm's settings are parameters of the estimator, as `algorithm__name`."""

import pytest
from estimators import quick, table
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from gpmark import ALPS, StandardGP, SymbolicClassifier, SymbolicRegressor, SystemIdentifier


@pytest.mark.parametrize("kind", [SymbolicRegressor, SymbolicClassifier, SystemIdentifier])
@pytest.mark.parametrize("algorithm", [None, "age-fitness", StandardGP(tournament_size=5)])
def test_one_setting_changes_and_the_others_stay(kind, algorithm):
    model = kind(algorithm=algorithm)
    before = model.get_params()
    assert model.set_params(**before).algorithm is algorithm
    after = clone(model.set_params(algorithm__population_size=50)).get_params()
    assert {key for key in before if before[key] != after[key]} == {
        "algorithm",
        "algorithm__population_size",
    }
    assert after["algorithm__population_size"] == model.algorithm.population_size == 50
    assert kind(algorithm=algorithm).get_params() == before


def test_settings_go_to_the_algorithm_that_is_set_with_them():
    model = SymbolicRegressor().set_params(algorithm__population_size=80, algorithm="alps")
    assert model.algorithm == ALPS(population_size=80)


@pytest.mark.parametrize("algorithm", [None, "age-fitness", StandardGP()])
def test_a_grid_search_runs_each_setting(algorithm):
    sizes = set()
    model = quick(
        SymbolicRegressor,
        algorithm=algorithm,
        max_evaluations=600,
        monitors=lambda population: sizes.add(len(population)),
    )
    grid = {"symbolicregressor__algorithm__population_size": [20, 30]}
    GridSearchCV(make_pipeline(model), grid, cv=2, error_score="raise").fit(*table())
    assert {20, 30} <= sizes


def test_wrong_settings_are_named():
    with pytest.raises(ValueError, match="Invalid parameter 'algorithm__max_size'"):
        SymbolicRegressor().set_params(algorithm__max_size=5)
    with pytest.raises(ValueError, match="population_size must be at least 2"):
        SymbolicRegressor().set_params(algorithm__population_size=1)
    assert SymbolicRegressor(algorithm="typo").get_params()["algorithm"] == "typo"
