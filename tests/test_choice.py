"""The default choice on few, noisy rows, and what it predicts beyond them."""

import numpy as np
import pytest
from estimators import members, quick

import gpmark
from gpmark import SymbolicClassifier, SymbolicRegressor, evaluate

# The six planets that Kepler knew: distances from the sun in astronomical units, and days.
DISTANCES = np.array([[0.387], [0.723], [1.0], [1.524], [5.203], [9.537]])
DAYS = [87.97, 224.7, 365.26, 686.98, 4332.6, 10759.2]
FAR = [0, -1, 1e-300, -1e9, 1e9, 1e300, -1e300]


def regressor(**options):
    return quick(SymbolicRegressor, **options)


def dense(rows, seed):
    """Eight small effects, none of which 30 rows could prove alone."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 1)) + rng.normal(size=(rows, 8))
    return X, X.sum(axis=1) / 4 + np.tanh(X[:, 0]) + rng.normal(size=rows)


def test_noise_of_any_shape_nearly_always_gets_a_constant():
    rng = np.random.default_rng(0)
    shapes = rng.normal, rng.lognormal, rng.uniform, lambda size: rng.standard_t(3, size)
    models = [
        regressor().fit(rng.lognormal(size=(rows, 3)), draw(size=rows))
        for draw in shapes
        for rows in (6, 10, 30, 100, 300)
        for _ in range(3)
    ]
    assert np.mean([not model.tree_.variables for model in models]) >= 0.9


def test_six_planets_give_keplers_law_which_reaches_neptune():
    model = regressor(max_evaluations=30_000).fit(DISTANCES, DAYS)
    assert model.is_law_
    assert len(model.constants_) == 1
    assert model.predict([[30.07]]) == pytest.approx(60_190, rel=0.01)


def test_six_rising_points_give_a_rising_curve():
    x = np.array([[1.0], [2], [3], [5], [7], [10]])
    model = regressor(max_evaluations=30_000).fit(x, [100, 152, 148, 195, 210, 222])
    assert (np.diff(model.predict(np.linspace(1, 10, 500)[:, None])) > 0).all()


def test_two_peaks_on_a_slope_mostly_get_no_wave():
    x = np.linspace(1, 250, 250)
    truth = 90 * np.exp(-x / 80) + 80 * np.exp(-(((x - 60) / 20) ** 2))
    truth += 60 * np.exp(-(((x - 170) / 15) ** 2))
    noise = np.random.default_rng(0).normal(0, 2, 250)

    def is_right(seed):
        model = regressor(max_evaluations=None, random_state=seed).fit(x[:, None], truth + noise)
        has_wave = any(node.name in ("sin", "cos") for node in model.tree_.nodes)
        return not has_wave and abs(model.predict(x[:, None]) - truth).max() < 5

    assert sum(map(is_right, range(5))) >= 3


def test_a_wave_that_the_data_show_is_kept():
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 20, (200, 1))
    model = regressor(max_evaluations=30_000).fit(x, np.sin(x[:, 0]) + rng.normal(0, 0.5, 200))
    assert model.predict(x) == pytest.approx(np.sin(x[:, 0]), abs=0.25)


def test_a_pole_that_many_rows_show_is_kept():
    x = np.random.default_rng(0).uniform(-3, 3, (500, 1))
    model = regressor(max_evaluations=20_000).fit(x, 2 / (x[:, 0] - 1))
    assert model.predict([[0.999], [1.001]]) == pytest.approx([-2000, 2000])
    assert np.isfinite(model.predict([[1]])).all()


def test_few_rows_with_many_small_effects_get_an_average_that_predicts_better(monkeypatch):
    def fits():
        return [regressor().fit(*dense(30, seed)) for seed in range(12)]

    def score(models):
        return np.mean([model.score(*dense(2000, 99)) for model in models])

    averages = fits()
    monkeypatch.setattr(SymbolicRegressor, "_config", {"averaging": {"most_rows": 0}})
    assert sum(model.is_average_ for model in averages) > 6
    assert score(averages) > score(fits()) + 0.05


def test_an_average_stays_one_through_a_file_and_a_refit(tmp_path):
    model = next(
        model for seed in range(9) if (model := regressor().fit(*dense(30, seed))).is_average_
    )
    assert not model.is_law_
    model.save(tmp_path / "model.json")
    X, y = dense(40, 50)
    refitted = gpmark.load(tmp_path / "model.json").refit(X, y + 10)
    assert refitted.is_average_
    assert set(refitted.tree_.variables) <= set(model.tree_.variables)
    assert refitted.predict(X).mean() == pytest.approx(y.mean() + 10, abs=0.3)
    assert not refitted.select(size=1).is_average_


def test_a_sparse_law_among_idle_columns_is_not_averaged():
    rng = np.random.default_rng(0)
    X = rng.uniform(1, 4, (100, 6))
    model = regressor().fit(X, 2 * X[:, 0] * X[:, 1] + rng.normal(0, 1, 100))
    assert not model.is_average_
    assert set(model.tree_.variables) == {"x0", "x1"}


def test_an_approximation_is_the_formula_inside_its_domain_and_level_outside():
    X, y = dense(60, 0)
    model = regressor().fit(X, y)
    assert not model.is_law_
    low, high = model.domain_.low.to_numpy(), model.domain_.high.to_numpy()
    assert ((low < X) & (high > X)).all()
    rows = np.random.default_rng(0).normal(0, 6, (500, 8))
    assert (model.predict(rows) == evaluate([model.tree_], rows.clip(low, high))[0]).all()


@pytest.mark.parametrize("noise", [0, 0.4])
def test_no_finite_row_gets_nan_or_infinity_from_any_member(noise):
    rng = np.random.default_rng(0)
    X = rng.lognormal(0, 1.5, (200, 2))
    y = np.log(1 + X[:, 0]) / np.sqrt(X[:, 1]) * rng.lognormal(0, noise, 200)
    model, rows = regressor(max_evaluations=10_000).fit(X, y), rng.choice(FAR, (300, 2))
    for _ in members(model):
        assert np.isfinite([model.predict(rows), *model.predict_interval(rows)]).all()


def test_a_negative_balance_gets_the_class_of_the_smallest():
    rng = np.random.default_rng(0)
    balance = rng.lognormal(5, 2.5, (400, 1))
    labels = rng.random(400) < 1 / (1 + np.exp(4) / balance[:, 0])
    model = quick(SymbolicClassifier).fit(balance, labels)
    assert model.predict_proba([[-5]])[0, 1] < 0.1


def test_an_approximation_stays_near_its_fitted_values_in_an_empty_corner(tmp_path):
    rng = np.random.default_rng(0)
    a = rng.uniform(0, 10, 400)
    X = np.c_[a, a + rng.normal(0, 0.5, 400)]
    model = regressor().fit(X, X[:, 1] - a + rng.normal(0, 0.5, 400))
    fitted, corners = model.predict(X), np.array([[0.0, 10.0], [10.0, 0.0]])
    assert not model.is_law_
    assert fitted == pytest.approx(evaluate([model.tree_], X)[0])
    assert abs(evaluate([model.tree_], corners)).min() > 2 * np.ptp(fitted)
    held, margin = model.predict(corners), 0.25 * np.ptp(fitted)
    assert fitted.min() - margin <= held[1] < fitted.min()
    assert fitted.max() < held[0] <= fitted.max() + margin

    model.save(tmp_path / "model.json")
    scope = {}
    exec(gpmark.load(tmp_path / "model.json").export("python"), scope)
    assert (scope["formula"](dict(zip(["x0", "x1"], corners.T, strict=True))) == held).all()
