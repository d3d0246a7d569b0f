"""The losses, the choice among them, and weights."""

import numpy as np
import pytest
from estimators import quick

from gpmark import SymbolicRegressor, Tree, evaluate


def regressor(**options):
    return quick(SymbolicRegressor, **options)


def plane(rows=300, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.uniform(1, 10, (rows, 3))
    return rng, X, 2 * X[:, 0] + X[:, 1]


NOISES = {
    "squared": lambda rng, y: y + rng.normal(0, 1, len(y)),
    "relative": lambda rng, y: y**2 * rng.gamma(100, 0.01, len(y)),
    "robust": lambda rng, y: y + 0.5 * rng.standard_t(2, len(y)),
    "poisson": lambda rng, y: rng.poisson(y**3 / 100),
}


@pytest.mark.parametrize("name", NOISES)
def test_auto_names_the_noise_model(name):
    rng, X, truth = plane(600)
    assert regressor().fit(X, NOISES[name](rng, truth)).loss_ == name


@pytest.mark.parametrize("loss", ["squared", "absolute", "relative", "robust", "poisson"])
def test_a_loss_that_is_asked_for_is_used(loss):
    rng, X, truth = plane()
    model = regressor(loss=loss).fit(X, truth + rng.normal(0, 0.3, len(X)))
    assert model.loss_ == loss
    assert model.predict(X) == pytest.approx(truth, abs=0.2)


@pytest.mark.parametrize("quantile", [0.1, 0.5, 0.9])
def test_a_quantile_has_that_share_of_the_rows_below_it(quantile):
    rng, X, truth = plane(2000)
    y = truth * rng.lognormal(0, 0.3, len(X))
    below = np.mean(y <= regressor(loss=quantile).fit(X, y).predict(X))
    assert below == pytest.approx(quantile, abs=0.02)


@pytest.mark.parametrize(
    ("loss", "message"),
    [("relative", "one sign"), ("poisson", "at least 0"), (1.5, "quantile between 0 and 1")],
)
def test_a_loss_that_does_not_suit_is_refused(loss, message):
    _, X, truth = plane()
    with pytest.raises(ValueError, match=message):
        regressor(loss=loss).fit(X, truth - 10)


def test_typos_are_named_and_not_fitted():
    rng, X, truth = plane()
    y = truth + rng.normal(0, 1, len(X))
    y[[7, 107, 207]] *= 10
    model = regressor().fit(X, y, np.arange(len(X)) != 3)
    assert model.outliers_.tolist() == [7, 107, 207]
    assert model.predict(X) == pytest.approx(truth, abs=0.5)


def test_an_outlier_at_a_columns_end_gets_no_term():
    rng, X, truth = plane(40)
    y = truth + rng.normal(0, 1, len(X))
    X[5, 0], y[5] = 13, 9999
    model = regressor(max_evaluations=20_000).fit(X, y)
    assert model.outliers_.tolist() == [5]
    assert model.predict(X).max() < 50


def test_a_skewed_target_is_predicted_by_its_mean_and_not_its_median():
    rng, X, truth = plane(3000)
    model = regressor().fit(X, truth * rng.lognormal(0, 0.8, len(X)))
    assert np.mean(model.predict(X) / truth) == pytest.approx(np.exp(0.32), rel=0.06)


def test_proportional_noise_over_three_decades_gives_the_law_without_an_offset():
    rng = np.random.default_rng(0)
    x = 10 ** rng.uniform(0, 3, (30, 1))
    model = regressor().fit(x, 2.5 * x[:, 0] ** 1.5 * rng.normal(1, 0.02, 30))
    far = np.array([1e-3, 1, 1e6])
    assert model.predict(far[:, None]) == pytest.approx(2.5 * far**1.5, rel=0.02)


def test_a_power_law_with_much_noise_uses_no_idle_column():
    rng = np.random.default_rng(0)
    X = 1 + abs(rng.normal(size=(1000, 5)))
    truth = evaluate([Tree.from_infix("13*x0**1.56*x1/x2**1.76")], X)[0]
    model = regressor().fit(X, truth * rng.normal(1, 0.4, 1000))
    assert set(model.tree_.variables) == {"x0", "x1", "x2"}
    assert np.std(np.log(model.predict(X) / truth)) < 0.06


def test_weights_over_many_decades_give_the_law():
    X = 10 ** np.random.default_rng(0).uniform(-4, 4, (200, 2))
    y = 3.4 * X[:, 0] ** 1.5 / X[:, 1] ** 0.7
    assert regressor().fit(X, y, 1 / y**2).predict(X) == pytest.approx(y, rel=1e-6, abs=0)
