"""Columns far from 0, mistyped inputs and few noisy labels give no junk."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

import gpmark


def regressor(**options):
    return gpmark.SymbolicRegressor(**{"max_evaluations": 10_000, "random_state": 0} | options)


@pytest.mark.parametrize("noise", [0, 0.01])
def test_a_law_in_columns_far_from_zero_is_found_and_survives_a_refit(noise):
    rng = np.random.default_rng(1)
    X = {"T": rng.uniform(288, 303, 100), "P": rng.uniform(99e3, 103e3, 100)}
    y = X["P"] / X["T"] / 287.05
    y += noise * y.std() * rng.normal(size=100)
    model = regressor().fit(X, y)
    for _ in range(2):
        assert model.is_law_
        assert model.tree_.size <= 5, model.formula_
        assert model.predict({"T": [150.0], "P": [2e4]}) == pytest.approx(2e4 / 150 / 287.05, 1e-3)
        model.refit(X, y)


def test_a_curve_in_a_column_too_far_from_zero_is_still_fitted():
    seconds = 1.7e9 + np.linspace(0, 100, 60)
    y = (seconds - 1.7e9 - 30) ** 2
    assert regressor().fit({"t": seconds}, y).score({"t": seconds}, y) > 0.9999


def line(rows):
    rng = np.random.default_rng(rows)
    a, b = rng.uniform(2, 12, (2, rows))
    return {"a": a, "b": b}, 2 * a + b + rng.normal(0, 0.3, rows)


@pytest.mark.parametrize("rows", [25, 200])
@pytest.mark.parametrize("wrong", [7000.0, -999.0, 1e300])
def test_a_mistyped_input_costs_its_row_and_no_more(rows, wrong):
    X, y = line(rows)
    at = np.argsort(y)[rows // 2]
    clean = regressor().fit(X, y, sample_weight=np.arange(rows) != at)
    X["a"][at] = wrong
    model = regressor().fit(X, y)
    assert model.formula_ == clean.formula_
    assert model.outliers_.tolist() == [at]
    assert model.refit(X, y).outliers_.tolist() == [at]


def test_a_remote_input_stays_if_its_target_or_the_loss_says_so():
    X, y = line(50)
    X["a"][3] = 700.0
    assert regressor(loss="squared").fit(X, y).domain_.loc["a", "high"] > 700
    y[3] = 1400 + X["b"][3]
    assert regressor().fit(X, y).domain_.loc["a", "high"] > 700


def test_skewed_columns_and_rare_flags_keep_their_rows():
    rng = np.random.default_rng(0)
    X = {f"x{at}": rng.lognormal(0, 2, 200) for at in range(20)}
    X["flag"] = 100.0 * (np.arange(200) < 2)
    model = regressor(max_evaluations=500).fit(X, rng.normal(size=200))
    assert (model.domain_["high"] >= [column.max() for column in X.values()]).all()


def test_few_labels_with_weak_slopes_get_no_wild_odds():
    excess = []
    for seed in range(4):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(2100, 5))
        y = rng.logistic(size=len(X)) < X @ [0.6, -0.4, 0.4, 0, 0]
        ours = gpmark.SymbolicClassifier(max_evaluations=10_000, random_state=seed)
        own, linear = (
            log_loss(y[100:], model.fit(X[:100], y[:100]).predict_proba(X[100:]))
            for model in (ours, LogisticRegression())
        )
        excess.append(own - linear)
    assert np.mean(excess) < 0.08, excess
