"""Standard errors and prediction intervals, against textbook formulas and in simulation."""

import numpy as np
import pytest
from estimators import quick
from scipy.optimize import curve_fit

from gpmark import SymbolicRegressor, evaluate


def decay(x, height, rate):
    return height * np.exp(rate * x)


def fitted_decay(seed, rows=60):
    rng = np.random.default_rng(seed)
    x = rng.uniform(0, 5, rows)
    y = decay(x, 3.3, -0.7) + rng.normal(0, 0.05, rows)
    model = quick(SymbolicRegressor, loss="squared", initial="exp(-x0)", max_evaluations=1)
    return x, y, model.fit(x[:, None], y)


def test_standard_errors_are_those_of_least_squares_and_rounding_stays_within_them():
    x, y, model = fitted_decay(0)
    values, covariance = curve_fit(decay, x, y, [3, -1])
    constants = model.constants_
    assert constants.standard_error.tolist() == pytest.approx(np.diag(covariance) ** 0.5, rel=0.03)
    assert (abs(constants.value - values) < 0.5 * constants.standard_error).all()
    assert all(len(str(value)) < 7 for value in constants.value)


def test_the_form_with_its_constants_is_the_formula():
    x, _, model = fitted_decay(0)
    columns = {name: np.full_like(x, value) for name, value in model.constants_.value.items()}
    found = evaluate([model.form_], columns | {"x0": x})[0]
    assert found == pytest.approx(model.predict(x[:, None]))


def test_the_constants_intervals_hold_the_truth():
    frames = [fitted_decay(seed, 25)[2].constants_ for seed in range(150)]
    own = [frame for frame in frames if len(frame) == 2]
    assert len(own) > 130
    assert 0.9 <= np.mean([(f.low <= [3.3, -0.7]) & (f.high >= [3.3, -0.7]) for f in own]) <= 0.98


@pytest.mark.parametrize("level", [0.5, 0.9])
@pytest.mark.parametrize(
    "disturbed",
    [
        lambda rng, y: y + rng.normal(size=len(y)),
        lambda rng, y: y + rng.standard_t(2, len(y)),
        lambda rng, y: y * rng.lognormal(0, 0.5, len(y)),
    ],
)
def test_prediction_intervals_hold_new_rows_at_both_ends_of_the_range(disturbed, level):
    rng = np.random.default_rng(0)
    X = rng.uniform(1, 10, (6000, 2))
    truth = X[:, 0] * X[:, 1]
    y = disturbed(rng, truth)
    low, high = quick(SymbolicRegressor).fit(X[:1000], y[:1000]).predict_interval(X, level=level)
    is_inside = (low <= y) & (y <= high)
    for rows in truth < 15, truth > 45:
        assert is_inside[rows].mean() == pytest.approx(level, abs=0.05)


def test_a_laws_interval_widens_away_from_the_data():
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 1, (30, 1))
    model = quick(SymbolicRegressor).fit(x, 3 * x[:, 0] + 2 + rng.normal(0, 0.05, 30))
    low, high = model.predict_interval([[0.5], [100]])
    assert (high - low)[1] > 10 * (high - low)[0]


@pytest.mark.parametrize("level", [0, 1, 90, "high"])
def test_a_level_must_be_a_probability(level):
    with pytest.raises((ValueError, TypeError), match="level"):
        fitted_decay(0)[2].predict_interval([[1]], level=level)
