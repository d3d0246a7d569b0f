"""Constants that depend on a category's level."""

import numpy as np
import pandas as pd
import pytest
from mixed import model_of
from scipy import stats

import gpmark

NAMES = np.array(["p", "q", "r", "s"])
A, K = np.array([1.5, 2.5, 1.0, 4.0]), np.array([0.3, 0.9, 0.5, 1.4])


def rows(seed, count=240):
    rng = np.random.default_rng(seed)
    g, x = rng.integers(4, size=count), rng.uniform(1, 5, count)
    return pd.DataFrame({"x": x, "g": NAMES[g]}), g, x, rng


def fitted(X, y, seed, evaluations=4000, **options):
    model = gpmark.SymbolicRegressor(max_evaluations=evaluations, random_state=seed, **options)
    return model.fit(X, y)


def table(model, column="value"):
    return model.levels_.set_index("level").loc[NAMES, column].to_numpy()


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("law", "tables"),
    [
        (lambda g, x: A[g] * x + 3, 1),
        (lambda g, x: (A[g] - A.mean()) * (x - 3), 1),
        (lambda g, x: A[g] * np.exp(-K[g] * x), 2),
    ],
)
def test_an_exact_law_is_found_with_few_tables(law, tables, seed):
    X, g, x, _ = rows(seed)
    model = fitted(X, law(g, x), seed, 30_000)
    fresh, g, x, _ = rows(seed + 100)
    assert model.predict(fresh) == pytest.approx(law(g, x), abs=1e-7)
    assert model.levels_["constant"].nunique() <= tables + 1


@pytest.mark.parametrize("seed", range(3))
def test_values_and_errors_are_those_of_least_squares_with_dummies(seed):
    X, g, x, rng = rows(seed)
    y = A[g] * x + 3 + rng.normal(0, 0.1, len(x))
    model = fitted(X, y, seed, functions="+ - *", max_size=5, loss="squared")
    design = np.column_stack([np.eye(4)[g] * x[:, None], np.ones(len(x))])
    weights, squares, *_ = np.linalg.lstsq(design, y)
    errors = np.sqrt(np.diag(np.linalg.inv(design.T @ design)) * squares / (len(y) - 5))
    assert (abs(table(model) - weights[:4]) < errors[:4]).all()
    assert table(model, "standard_error") == pytest.approx(errors[:4], rel=0.1)
    assert model.constants_["standard_error"].item() == pytest.approx(errors[4], rel=0.1)


def test_a_category_of_noise_seldom_enters():
    entered = 0
    for seed in range(10):
        X, _, x, rng = rows(seed)
        X["id"] = rng.integers(80, size=len(x)).astype(str).astype(object) + "th"
        entered += len(fitted(X, 2 * x + rng.normal(0, 0.5, len(x)), seed).levels_) > 0
    assert entered <= 2


@pytest.mark.parametrize("seed", range(3))
def test_many_small_levels_are_shrunk_and_their_intervals_hold(seed):
    rng = np.random.default_rng(seed)
    truth = rng.normal(size=600)

    def draw():
        g, x = rng.permutation(np.arange(1800) % 600), rng.uniform(1, 5, 1800)
        X = pd.DataFrame({"x": x, "g": [f"level {one}" for one in g]})
        return X, truth[g] + 2 * x + rng.normal(size=1800), g

    (X, y, g), (X_new, y_new, g_new) = draw(), draw()
    model = fitted(X, y, seed)
    means = np.bincount(g, y - 2 * X["x"]) / 3
    unshrunk = means[g_new] + 2 * X_new["x"]
    assert np.mean((model.predict(X_new) - y_new) ** 2) < np.mean((unshrunk - y_new) ** 2)
    low, high = model.predict_interval(X_new, 0.9)
    assert 0.86 < np.mean((low <= y_new) & (y_new <= high)) < 0.96


def test_whole_numbers_get_a_table_only_where_no_curve_will_do():
    X, g, _, rng = rows(0, 2400)
    X["hour"] = hour = rng.integers(24, size=len(g))
    noise = A[g] + rng.normal(0, 0.3, len(g))
    rough = fitted(X, 3 * rng.normal(size=24)[hour] + noise, 0, 10_000)
    smooth = fitted(X, 0.02 * (hour - 10) ** 2 + noise, 0, 10_000)
    assert set(rough.levels_["column"]) == {"g", "hour"}
    assert set(smooth.levels_["column"]) == {"g"}


def test_threads_do_not_change_the_tables():
    X, g, x, rng = rows(0, 3000)
    y = A[g] * x**2 + K[g] + rng.normal(0, 0.3, len(x))
    assert fitted(X, y, 0, n_jobs=1).formula_ == fitted(X, y, 0, n_jobs=3).formula_


@pytest.mark.parametrize("wild", [999, 1e6])
@pytest.mark.parametrize("seed", range(3))
def test_a_wild_target_in_a_level_of_one_row_spoils_no_other(wild, seed):
    X, g, x, rng = rows(seed)
    y = A[g] * x + rng.normal(0, 0.1, len(x))
    X.loc[0, "g"], y[0] = "rare", wild
    model = fitted(X, y, seed)
    assert model.score(X[1:], y[1:]) > 0.99
    assert model.predict({"x": [2.0], "g": ["new"]}) == pytest.approx(2 * A.mean(), abs=1)


@pytest.mark.parametrize("seed", range(4, 10))
def test_a_refit_on_the_same_rows_stays_about_as_good(seed):
    X, g, x, rng = rows(seed, 100)
    y = rng.poisson(3 * np.exp(0.7 * (x + g - 4.5)))
    model = fitted(X, y, seed)
    before = model.score(X, y)
    assert model.refit(X, y).score(X, y) > before - 0.15
    known = model.predict({"x": [4.0] * 4, "g": NAMES})
    assert known.min() <= model.predict({"x": [4.0], "g": ["new"]})[0] <= known.max()


@pytest.mark.parametrize("form", [None, "a[g]*x + b[g]"])
def test_intervals_hold_for_new_levels(form):
    rng = np.random.default_rng(0)

    def draw(names, count):
        g, x = np.arange(count) % len(names), rng.uniform(1, 5, count)
        slopes = rng.normal(2, 1, len(names))[g]
        return pd.DataFrame({"x": x, "g": names[g]}), slopes * (x - 2) + rng.normal(0, 0.2, count)

    names = np.array([f"level {one}" for one in range(2100)])
    (X, y), (X_new, y_new) = draw(names[:100], 1000), draw(names[100:], 2000)
    model = fitted(X, y, 0, form=form)
    low, high = model.predict_interval(pd.concat([X_new, X]), 0.9)
    assert 0.84 < np.mean((low[:2000] <= y_new) & (y_new <= high[:2000])) < 0.96
    assert np.array_equal([low[2000:], high[2000:]], model.predict_interval(X, 0.9))
    assert np.mean(high[2000:] - low[2000:]) < 1


def test_intervals_for_a_new_level_allow_for_how_few_are_known():
    X, g, x, _ = rows(0)
    model = fitted(X, A[g] + x, 0, form="a[g] + x")
    [low], [high] = model.predict_interval({"x": [3], "g": ["new"]}, 0.9)
    reach = stats.t.ppf(0.95, 3) * A.std(ddof=1) * np.sqrt(1 + 1 / 4)
    assert (low, high) == pytest.approx((A.mean() + 3 - reach, A.mean() + 3 + reach))


def test_a_warm_start_keeps_formulas_with_tables():
    X, g, x, _ = rows(0, 80)
    model = model_of(X, "a[g]*sin(3*x + x**2/2)")
    X, y = X.replace("s", "a new one"), A[g] * np.sin(3 * x + x**2 / 2)
    model.set_params(warm_start=True, max_evaluations=1, random_state=0).fit(X, y)
    assert model.score(X, y) > 0.9999


def test_a_warm_start_gives_each_class_its_own_tables():
    X, g, x, _ = rows(0, 150)
    waves = "sin(3*x + x**2/2)", "sin(7*x - x**2)"
    model = model_of(X, "0", f"a[g]*{waves[0]}", f"b[g]*{waves[1]}", classes=[0, 1, 2])
    signs = np.array([1, -1, 1, -1])[g]
    y = np.argmax([0 * x, signs * np.sin(3 * x + x**2 / 2), -signs * np.sin(7 * x - x**2)], axis=0)
    model.set_params(warm_start=True, max_evaluations=1, random_state=0).fit(X, y)
    assert model.score(X, y) > 0.8
