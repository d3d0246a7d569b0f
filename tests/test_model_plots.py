"""The pictures of a fitted model, checked against its own predictions."""

import numpy as np
import pandas as pd
import pytest
from estimators import members, quick, record, table
from matplotlib import dates, pyplot

from gpmark import SymbolicClassifier, SymbolicRegressor, SystemIdentifier, datasets, load, plots
from gpmark.plots._scales import calls_for_log


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")


def fitted(X, y, formula, **options):
    """A model that starts from the true formula, and has no room for more."""
    size = {"max_size": 9, "max_evaluations": 300, "initial": formula}
    return quick(SymbolicRegressor, **size | options).fit(X, y)


def dots_of(ax):
    return np.hstack([line.get_data() for line in ax.lines if line.get_marker() == "o"])


def curves_of(ax):
    return [line.get_data() for line in ax.lines if line.get_marker() == "None"]


def band_at(ax, x):
    corners = pd.DataFrame(ax.collections[0].get_paths()[0].vertices).groupby(0)[1]
    return [np.interp(x, ends.index, ends) for ends in (corners.min(), corners.max())]


@pytest.fixture(scope="module")
def product():
    rng = np.random.default_rng()
    X = pd.DataFrame(rng.uniform(1, 9, (400, 3)), columns=["a", "b", "spare"])
    y = (X.a * X.b * rng.gamma(100, 0.01, len(X))).rename("area")
    return fitted(X, y, "a*b", loss="relative", max_size=3), X, y


def test_with_one_input_the_dots_are_the_data_and_the_curve_is_the_prediction():
    X, _ = table()
    X, y = X[:, :1], X[:, 0] ** 2 + 0.1 * X[:, 1]
    model = fitted(X, y, "x0**2")
    ax = plots.effect(model, X, y, "x0", level=0.5)
    np.testing.assert_allclose(dots_of(ax), [X[:, 0], y], atol=1e-12)
    [(x, curve)] = curves_of(ax)
    np.testing.assert_allclose(curve, model.predict(x[:, None]))
    np.testing.assert_allclose(band_at(ax, x), model.predict_interval(x[:, None], 0.5))
    assert ax.get_ylabel() == "y"


def test_a_dot_is_in_the_band_when_its_row_is_in_its_interval(product):
    model, X, y = product
    ax = plots.effect(model, X, y, "a")
    x, adjusted = dots_of(ax)
    (low, high), (own_low, own_high) = band_at(ax, x), model.predict_interval(X)
    np.testing.assert_allclose(
        (adjusted - low) / (high - low), (y - own_low) / (own_high - own_low), atol=1e-3
    )
    assert ax.get_ylabel() == "area, adjusted"


def test_an_input_that_the_formula_missed_shows_in_its_dots(product):
    model, X, y = product
    x, adjusted = dots_of(plots.effect(model, X, y * X.spare, "spare"))
    assert np.corrcoef(x, adjusted)[0, 1] > 0.8


def test_there_is_a_panel_for_each_input_that_is_used(product):
    assert [ax.get_xlabel() for ax in plots.effects(*product).axes] == ["a", "b"]
    assert [ax.get_xlabel() for ax in plots.effects(*product, columns="spare").axes] == ["spare"]


@pytest.mark.parametrize("library", ["polars", "pyarrow"])
def test_frames_of_any_library_give_one_picture(product, library):
    model, X, y = product
    module = pytest.importorskip(library)
    other = module.from_pandas(X) if library == "polars" else module.table(X)
    expected = dots_of(plots.effect(model, X.set_axis(X.index[::-1]), y, "b"))
    np.testing.assert_array_equal(dots_of(plots.effect(model, other, list(y), "b")), expected)


def test_residuals_are_drawn_against_predictions_and_a_wild_one_is_counted(product):
    model, X, y = product
    y = y.mask(y.index == 3, 1e9)
    ax = plots.residuals(model, X, y)
    np.testing.assert_allclose(dots_of(ax), [model.predict(X), y - model.predict(X)])
    assert ax.get_ylim()[1] < 100
    assert "off the scale" in ax.texts[0].get_text()


def test_axes_are_logarithmic_only_for_skewed_positive_values():
    rng = np.random.default_rng()
    decades = 10 ** rng.uniform(-2, 3, 300)
    assert calls_for_log(decades)
    for values in (np.append(decades, 0), rng.uniform(0.001, 1, 300), np.ones(5), decades[:0]):
        assert not calls_for_log(values)
    X, y = decades[:, None], decades**1.5 * rng.uniform(0.9, 1.1, 300)
    model = fitted(X, y, "x0**1.5", loss="relative", max_size=5)
    for ax in plots.effect(model, X, y, "x0"), plots.predictions(y, model.predict(X)):
        assert (ax.get_xscale(), ax.get_yscale()) == ("log", "log")


def held_out_of(ax):
    return next(line.get_ydata() for line in ax.lines if line.get_label() == "held-out rows")


@pytest.mark.parametrize("loss", ["squared", "absolute", "relative", "poisson", 0.8])
def test_the_held_out_loss_is_measured_as_the_fronts(product, loss):
    _, X, y = product
    weights = np.arange(len(y)) % 3
    model = quick(SymbolicRegressor, loss=loss, max_evaluations=500).fit(X, y, weights)
    drawn = held_out_of(plots.front(model, X, y, sample_weight=weights))
    np.testing.assert_allclose(drawn, model.front_["loss"], rtol=1e-6)


def test_each_formula_is_scored_on_the_given_rows_and_the_choice_stays():
    model, (X, y) = quick(SymbolicRegressor, loss="squared").fit(*table()), table(seed=1)
    formula, drawn = model.formula_, held_out_of(plots.front(model, X, y))
    assert model.formula_ == formula
    np.testing.assert_allclose(
        drawn, [np.mean((model.predict(X) - y) ** 2) for _ in members(model)]
    )


def test_a_robust_held_out_loss_is_not_ruled_by_an_outlier():
    model = fitted(*table(), "x0*x1 + x0**2", loss="robust")
    X, y = table(seed=1)
    y[0] = 1000
    assert held_out_of(plots.front(model, X, y)).min() < 0.05


@pytest.mark.parametrize("edges", [[1], [0, 2]])
def test_a_classifiers_pictures(edges):
    X, y = table(rows=300, noise=0.5)
    y = np.array(["_low", "$^^$", "high"])[np.digitize(y, edges)]
    model = quick(SymbolicClassifier, class_weight="balanced").fit(X, y)
    np.testing.assert_allclose(held_out_of(plots.front(model, X, y)), model.front_["loss"], 1e-6)
    ax = plots.effect(model, X[:150], y[:150], "x0")
    x, curve = curves_of(ax)[0]
    at_first = np.column_stack([np.full(150, x[0]), X[:150, 1:]])
    assert curve[0] == pytest.approx(model.predict_proba(at_first)[:, 2 - len(edges)].mean())
    for drawn in ax, plots.residuals(model, X, y):
        drawn.figure.canvas.draw()
        assert len(drawn.containers) == (1 if len(edges) == 1 else 3)


def test_a_systems_pictures():
    u, y = record(noise=0.001)
    true = "0.6*y[-1] - 0.2*y[-3] + u[-1]*u[-2]"
    model = quick(SystemIdentifier, initial=true, max_evaluations=500).fit(u, y)
    down, up, _ = curves_of(plots.effect(model, u, y, "u"))
    steady = np.quantile(u, [0.05, 0.95]) ** 2 / 0.6
    np.testing.assert_allclose([down[1][-1], up[1][-1]], steady, rtol=0.03)
    errors = (y - model.predict(u, y))[model.max_lag_ :]
    np.testing.assert_allclose(dots_of(plots.residuals(model, u, y))[1], errors)
    losses = held_out_of(plots.front(model, *record(seed=1)))
    assert losses.min() < 1e-5 < 0.05 < losses[0]


def test_a_model_from_version_1_has_a_curve_and_no_band(request):
    model = load(request.path.parent / "samples/regressor-v1.json")
    X = np.random.default_rng().uniform(1, 2, (30, model.n_features_in_))
    X = pd.DataFrame(X, columns=model._names)
    ax = plots.effects(model, X, model.predict(X)).axes[0]
    assert np.isfinite(curves_of(ax)[0]).all()
    assert not ax.collections[0].get_paths()


def test_mistakes_are_named(product):
    model, X, y = product
    for arguments, message in [
        ((model, X, y, "c"), "no input 'c'"),
        ((model, X.drop(columns="b"), y, "a"), "no column 'b'"),
        ((model, X, y[:5], "a"), "400 rows, but y has length 5"),
        ((model, X, y * np.nan, "a"), "no row with a target"),
        ((SymbolicRegressor(), X, y, "a"), "not fitted"),
    ]:
        with pytest.raises(ValueError, match=message):
            plots.effect(*arguments)
    with pytest.raises(ValueError, match="both X and y"):
        plots.front(model, X)
    with pytest.raises(TypeError, match="estimators, not DataFrame"):
        plots.residuals(X, X, y)


@pytest.fixture(scope="module")
def stops():
    table = datasets.load("stops")
    X, y = table.drop(columns="distance"), table["distance"]
    return quick(SymbolicRegressor, max_evaluations=20_000).fit(X, y), X, y


def test_a_category_has_a_place_and_a_curve_for_each_level(stops):
    model, X, y = stops
    ax = plots.effect(model, X, y, "surface")
    assert [label.get_text() for label in ax.get_xticklabels()] == ["dry", "snow", "wet"]
    places = X["surface"].map({"dry": 0, "snow": 1, "wet": 2})
    np.testing.assert_array_equal(np.sort(dots_of(ax)[0].round()), np.sort(places))
    dry, snow, wet = (curve[-1] for _, curve in curves_of(plots.effect(model, X, y, "speed")))
    assert dry < wet < snow


def test_rows_with_a_gap_are_drawn_beside_the_rest(stops):
    model, X, y = stops
    ax = plots.effect(model, X, y, "reaction")
    [beside] = ax.child_axes
    assert beside.get_xticklabels()[0].get_text() == "missing"
    assert dots_of(ax).shape[1] == X["reaction"].count() == len(X) - dots_of(beside).shape[1]


def test_dates_are_drawn_as_dates_however_they_are_given(stops):
    model, X, y = stops
    days = pd.to_datetime(X["date"])
    zoned = days.dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo")
    for cells in X["date"], days, days.dt.date, zoned:
        x = dots_of(plots.effect(model, X.assign(date=cells), y, "date"))[0]
        np.testing.assert_allclose(np.sort(x), np.sort(dates.date2num(days)))


def test_an_input_with_zeros_and_a_long_tail_keeps_its_zeros(product):
    model, X, y = product
    ax = plots.effect(model, X.assign(spare=3**X.spare * (X.index > 9)), y, "spare")
    assert ax.get_xscale() == "symlog" and ax.get_xlim()[0] <= 0
