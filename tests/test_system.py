import pickle

import numpy as np
import pandas as pd
import pytest
import reference
from estimators import lags_of, members, quick, record
from sklearn.base import clone

from gpmark import ItemSimilarity, SystemIdentifier
from gpmark.diversity import Monitor

U, Y = record()
TRUE_LAGS = {("y", 1), ("y", 3), ("u", 1), ("u", 2)}


def identifier(**options):
    return quick(SystemIdentifier, **{"max_evaluations": 8000} | options)


def no_inputs(rows):
    return np.empty((rows, 0))


@pytest.fixture(scope="module")
def exact():
    return identifier(max_evaluations=30_000).fit(U, Y)


@pytest.fixture(scope="module")
def noisy():
    return identifier().fit(*record(noise=0.05))


def plain_run(tree, u, y, start, end):
    """The outputs before row `end`, running free from row `start`."""
    outputs = list(y[:start])
    for row in range(start, end):
        outputs.append(reference.value(tree, {"u": u, "y": outputs}, row))
    return outputs


def test_finds_the_exact_terms_and_lags(exact):
    u, y = record(seed=1)
    assert lags_of(exact.tree_) == TRUE_LAGS
    assert exact.max_lag_ == 3
    assert exact.simulate(u, y[:3]) == pytest.approx(y, abs=1e-12)
    assert exact.score(u, y) == pytest.approx(1)


def test_noise_on_the_output_does_not_bias_the_free_run(noisy):
    assert noisy.score(*record(seed=1)) > 0.99


@pytest.mark.parametrize("budget", [3000, 10_000])
def test_finds_two_lags_among_ten(budget):
    y = 2 * np.roll(U, 1) + 3 * np.roll(U, 3)
    model = identifier(input_lags=10, output_lags=10, max_evaluations=budget).fit(U, y)
    assert model.formula_ == "2*u[-1] + 3*u[-3]"
    assert model.tree_.to_excel() == "=2*A4 + 3*A2"


@pytest.mark.parametrize("input_lags", [{"b": [7], "a": [0, 2]}, [[0, 2], [7]]])
def test_each_input_has_its_own_lags(input_lags):
    inputs = pd.DataFrame({"a": U, "b": record(seed=1)[0]})
    y = pd.Series(U - 2 * np.roll(U, 2) + 3 * np.roll(inputs.b, 7), name="level")
    model = identifier(input_lags=input_lags, output_lags=[4]).fit(inputs, y)
    assert lags_of(model.tree_) == {("a", 0), ("a", 2), ("b", 7)}
    assert model.predict(inputs, y) == pytest.approx(y.to_numpy())
    # Another lag would now fit better, but is not allowed.
    model.fit(inputs, y + 5 * np.roll(U, 1) + np.roll(y, 4))
    used = set().union(*(lags_of(model.tree_) for _ in members(model)))
    assert used == {("a", 0), ("a", 2), ("b", 7), ("level", 4)}


def test_a_maximum_lag_leaves_out_the_present():
    model = identifier(input_lags=2, output_lags=0, max_evaluations=600).fit(U, U + np.roll(U, 2))
    assert set().union(*(lags_of(model.tree_) for _ in members(model))) <= {("u", 1), ("u", 2)}
    assert ("u", 2) in lags_of(model.tree_)


def test_a_decay_is_simulated_from_an_integer():
    model = identifier(output_lags=1).fit(no_inputs(30), 0.5 ** np.arange(30))
    assert model.simulate(no_inputs(3), [1]).tolist() == [1, 0.5, 0.25]


def test_an_exact_chaotic_equation_is_kept_although_its_free_run_drifts():
    y = [0.3]
    for _ in range(399):
        y.append(3.9 * y[-1] - 3.9 * y[-1] * y[-1])
    with pytest.warns(UserWarning, match="no free run follows"):
        model = identifier(output_lags=2).fit(no_inputs(400), y)
    assert model.predict(no_inputs(400), y) == pytest.approx(y, abs=1e-12)
    assert model.refit(no_inputs(400), y).predict(no_inputs(400), y) == pytest.approx(y, abs=1e-12)


def test_lags_never_reach_across_records(exact):
    # Each record starts far from where the last ended, so one row across a join would show.
    us, ys = zip(*(record(60, seed=seed, start=3 - 2.0 * seed) for seed in range(4)), strict=True)
    model = identifier(max_evaluations=30_000).fit(list(us), list(ys))
    assert lags_of(model.tree_) == TRUE_LAGS
    assert model.front_.loss.iloc[-1] < 1e-20
    assert model.simulate(U, Y[:3]) == pytest.approx(exact.simulate(U, Y[:3]))


@pytest.mark.parametrize(("loss", "power"), [("squared", 2), ("absolute", 1)])
def test_the_front_holds_each_models_free_run_loss_on_all_records(loss, power):
    records = [record(rows, noise=0.05, seed=rows) for rows in (150, 90)]
    model = identifier(loss=loss, max_evaluations=2000).fit(*zip(*records, strict=True))
    assert len(model.front_) > 2
    for row in members(model):
        errors = np.concatenate([(model.simulate(u, y[:5]) - y)[5:] for u, y in records])
        assert np.mean(abs(errors) ** power) == pytest.approx(row["loss"])


def test_refit_moves_the_constants(exact):
    model = pickle.loads(pickle.dumps(exact)).refit(U, 3 * Y)
    assert lags_of(model.tree_) == TRUE_LAGS
    assert model.simulate(U, 3 * Y[:3]) == pytest.approx(3 * Y, abs=1e-9)


@pytest.mark.parametrize("steps", [1, 2, 3, 4, 9, 36, 37, 1000])
def test_predictions_match_a_plain_loop(noisy, steps):
    model, (u, y) = pickle.loads(pickle.dumps(noisy)), record(40, noise=0.3, seed=2)
    for _ in members(model):
        tree, known = reference.parse(model.tree_), model.max_lag_
        expected = [
            plain_run(tree, u, y, max(known, row - steps + 1), row + 1)[row] for row in range(40)
        ]
        assert model.predict(u, y, steps=steps) == pytest.approx(expected)


def test_long_records_match_a_plain_loop_across_blocks(exact):
    u, y = record(70_000, noise=0.3, seed=2)
    tree, ahead = reference.parse(exact.tree_), exact.predict(u, y, steps=4)
    assert np.allclose(exact.simulate(u, y[:7]), plain_run(tree, u, y, 7, len(u)))
    for row in [*range(6, 2100), len(u) - 1]:
        assert ahead[row] == pytest.approx(plain_run(tree, u, y, row - 3, row + 1)[row])


def test_a_free_run_never_reads_later_measurements(exact):
    spoilt = np.r_[Y[:3], np.full(len(Y) - 3, 1e6)]
    assert (exact.predict(U, spoilt, steps=len(Y)) == exact.simulate(U, Y[:3])).all()


def test_a_diverging_run_scores_lowest():
    model = identifier(output_lags=1).fit(no_inputs(40), 1.5 ** np.arange(40))
    assert model.score(no_inputs(3000), np.linspace(1, 2, 3000)) == -np.inf


@pytest.mark.parametrize(("scale", "shift"), [(1e20, 0), (1e-20, 0), (1, 1e9)])
def test_units_do_not_matter(scale, shift):
    (u, y), (new_u, new_y) = record(noise=0.02), record(seed=1)
    model = identifier().fit(u / scale, y * scale + shift)
    assert model.score(new_u / scale, new_y * scale + shift) > 0.98


def test_clones_refit_to_the_same_model(noisy):
    assert clone(noisy).fit(*record(noise=0.05)).front_.equals(noisy.front_)


def test_all_ten_terms_of_item_similarity_are_live():
    def only(term, **scales):
        return Monitor(ItemSimilarity(weights=np.eye(10)[term], **scales), every=100)

    monitors = {f"term{term}": only(term) for term in range(10)}
    # On this scale no two level deltas differ, so only the nodes' types count.
    monitors["types"] = only(0, max_height=1e300)
    monitors["own_lag"], monitors["other_lag"] = only(7, max_lag=6), only(7, max_lag=10)
    model = identifier(
        functions="+ * sin cos", input_lags=6, max_evaluations=1500, monitors=monitors
    )
    history = model.fit(*record(noise=0.05)).history_.dropna()
    assert history.stage.nunique() >= 2
    for term in range(10):
        assert (history[f"term{term}"] < history.types).all()
    assert (history.term7 == history.own_lag).all()
    assert (history.term7 < history.other_lag).all()


DAYS = pd.date_range("2020-01-01", periods=301)


@pytest.mark.parametrize(
    "index",
    [
        DAYS[:300],
        pd.bdate_range("2020-01-01", periods=300),
        pd.DatetimeIndex(pd.date_range("2020-01-01", periods=300, freq="MS", tz="UTC").tolist()),
        pd.period_range("2020-01", periods=300, freq="M"),
        np.arange(300) * 0.1 + U / 100,
        np.arange(900, 0, -3, dtype=np.uint16)[::-1],
        [f"row {row}" for row in range(300)],
    ],
    ids=["days", "business days", "months", "periods", "jitter", "unsigned", "text"],
)
def test_an_even_index_is_accepted(exact, index):
    assert (exact.predict(pd.Series(U, index), pd.Series(Y, index)) == exact.predict(U, Y)).all()


@pytest.mark.parametrize(
    "times",
    [
        DAYS.astype("timestamp[ns][pyarrow]"),
        pd.Index(DAYS.date, "date32[pyarrow]"),
        (DAYS - DAYS[0]).astype("duration[ns][pyarrow]"),
        pd.Index(DAYS.date),
        DAYS.tz_localize("Europe/Paris").astype(object),
        pd.Index(pd.date_range("2020", periods=301, freq="min").time),
        DAYS.strftime("%Y-%m-%d"),
        pd.CategoricalIndex(DAYS),
        pd.Index(range(301), object),
    ],
    ids=lambda times: f"{times.dtype} of {type(times[0]).__name__}",
)
def test_a_gap_is_found_in_times_of_any_type(exact, times):
    assert (exact.predict(pd.Series(U, times[:300]), Y) == exact.predict(U, Y)).all()
    for u in (pd.Series(U, times.delete(9)), {"u": pd.Series(U, times.delete(9))}):
        with pytest.raises(ValueError, match=r"row 9: .* a gap"):
            exact.predict(u, Y)


def with_nan(values):
    return np.where(np.arange(len(values)) == 7, np.nan, values)


@pytest.mark.parametrize(
    ("u", "y", "options", "message"),
    [
        (U[:5], Y[:5], {}, "5 rows, too short for lags up to 5"),
        ([U, U[:4]], [Y, Y[:4]], {}, "record 1: the record has 4 rows"),
        (with_nan(U), Y, {}, "column 'u', row 7: NaN"),
        (U, with_nan(Y), {}, "the output, row 7: NaN"),
        ([U, U], [Y, with_nan(Y)], {}, "record 1: the output, row 7: NaN"),
        (U[1:], pd.Series(with_nan(Y)).dropna(), {}, "row 7: the index goes from 6 to 8"),
        (pd.DataFrame({"a": U}, DAYS.delete(9)), Y, {}, "u, row 9: .* a gap"),
        (U, pd.Series(Y, DAYS.to_period().delete(9)), {}, "row 9: .* a gap"),
        (U, pd.Series(Y, DAYS[:0:-1]), {}, "out of order"),
        (U, pd.Series(Y).sample(frac=1, random_state=0), {}, "out of order"),
        (U, Y[1:], {}, "the inputs have 300 rows, but the output has 299"),
        (no_inputs(9), Y, {}, "the inputs have 9 rows, but the output has 300"),
        (U, [Y, Y], {}, "list of 2 records, so u must be"),
        ([U, np.c_[U, U]], [Y, Y], {}, "2 features"),
        (U, np.c_[Y, Y], {"initial": "u"}, "initial is for a system of one output"),
        ([U, U], [np.c_[Y, Y], Y], {}, "record 1: the output must have a column for each"),
        (U, None, {}, "y is None"),
        (None, Y, {}, "no inputs, give numpy.empty"),
        ({"y": U}, Y, {}, "also among the inputs"),
        (U, Y, {"output_lags": [0, 1]}, "output_lags must be at least 1"),
        (U, Y, {"input_lags": -1}, "input_lags must be at least 0"),
        (U, Y, {"input_lags": 0, "output_lags": []}, "leave no variable"),
        (U, Y, {"input_lags": {"flow": 2}}, r"names \['flow'\], but the inputs are \['u'\]"),
        (U, Y, {"input_lags": [[1], [2]]}, "2 entries for 1 inputs"),
        (U, Y, {"initial": "y[-9]"}, r"y\[-9\] is neither a variable"),
    ],
)
def test_bad_input_is_named_before_the_search(u, y, options, message):
    def began(population):
        pytest.fail("the search began")

    with pytest.raises(ValueError, match=message):
        identifier(monitors=began, **options).fit(u, y)


@pytest.mark.parametrize(
    ("method", "arguments", "message"),
    [
        ("simulate", (U, [0, 0]), "2 initial values, but the formula needs 3"),
        ("simulate", (U[:3], Y[:4]), "but only 3 rows"),
        ("simulate", (U, [0, np.nan, 0]), "y0, row 1: NaN"),
        ("simulate", (with_nan(U), Y[:3]), "row 7: NaN"),
        ("simulate", (no_inputs(9), Y[:3]), "no columns, but the system has 1 inputs"),
        ("predict", (U[:3], Y[:3]), "3 rows, but the formula reaches 3 rows back"),
        ("predict", (U, Y[1:]), "300 rows, but the output has 299"),
        ("predict", (U, Y, 0), "steps must be at least 1"),
        ("score", (U, pd.Series(Y, DAYS.delete(9))), "a gap"),
    ],
)
def test_bad_input_to_a_fitted_system_is_named(exact, method, arguments, message):
    with pytest.raises(ValueError, match=message):
        getattr(exact, method)(*arguments)
