import datetime
import enum
import pickle

import numpy as np
import pandas as pd
import pytest
from estimators import assert_passes_checks, members, quick, table
from scipy.special import expit, softmax
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import gpmark
from gpmark import SymbolicClassifier, evaluate

X, NEW_X = table(200)[0], table(500, seed=1)[0]


def classifier(**options):
    return quick(SymbolicClassifier, **options)


def quadrant(X):
    return X[:, 0] * X[:, 1] > 0


def band(X):
    return np.digitize(X[:, 0], [-0.7, 0.7])


def test_passes_scikit_learns_checks():
    assert_passes_checks(classifier(max_evaluations=300))


def test_works_in_a_pipeline_under_grid_search():
    pipeline = make_pipeline(StandardScaler(), classifier())
    grid = {"symbolicclassifier__max_size": [1, 30]}
    search = GridSearchCV(pipeline, grid, cv=2, scoring="neg_log_loss").fit(X, quadrant(X))
    assert search.best_params_ == {"symbolicclassifier__max_size": 30}


def test_two_classes_have_one_formula_for_the_seconds_log_odds():
    model = classifier().fit(X, quadrant(X))
    odds = evaluate([model.tree_], NEW_X)[0]
    assert model.score(NEW_X, quadrant(NEW_X)) > 0.93
    assert (model.decision_function(NEW_X) == odds).all()
    assert model.predict_proba(NEW_X) == pytest.approx(np.c_[expit(-odds), expit(odds)])
    assert (model.predict(NEW_X) == (odds > 0)).all()


def test_more_classes_have_a_formula_each():
    model = classifier().fit(X, band(X))
    odds = evaluate(model.trees_, NEW_X).T
    assert model.score(NEW_X, band(NEW_X)) > 0.93
    assert (model.decision_function(NEW_X) == odds).all()
    assert model.predict_proba(NEW_X) == pytest.approx(softmax(odds, axis=1))
    assert [line[:3] for line in model.formula_.splitlines()] == ["0: ", "1: ", "2: "]
    with pytest.raises(AttributeError, match="use trees_"):
        _ = model.tree_


@pytest.mark.parametrize("seed", range(3))
def test_a_middle_class_is_predicted_from_few_rows(seed):
    X = table(50, seed=seed)[0]
    model = classifier(functions="+ *", max_size=3, max_evaluations=900).fit(X, band(X))
    is_middle = band(NEW_X) == 1
    assert np.mean(model.predict(NEW_X[is_middle]) == 1) > 0.8
    assert log_loss(band(NEW_X), model.predict_proba(NEW_X)) < 0.25


def test_many_classes_need_time_in_proportion():
    labels = np.arange(3000) % 1500
    with pytest.raises(
        ValueError, match=r"1500 classes on 3000 rows need a max_time of at least 15"
    ):
        classifier(max_evaluations=None, max_time=1).fit(labels[:, None], labels)


def test_a_hundred_classes_get_calibrated_formulas():
    labels = np.arange(1000) % 100
    model = classifier(max_evaluations=100, max_size=5).fit(labels[:, None], labels)
    loss = log_loss(labels, model.predict_proba(labels[:, None]))
    assert loss == pytest.approx(model._front.members[model._front.chosen].loss)
    assert loss < np.log(100) - 0.3


def test_probabilities_match_those_that_made_the_labels():
    X = table(12_000)[0]
    labels = np.random.default_rng(1).random(len(X)) < expit(2 * X[:, 0] - 1)
    found = classifier(max_evaluations=600).fit(X, labels).predict_proba(NEW_X)[:, 1]
    assert found == pytest.approx(expit(2 * NEW_X[:, 0] - 1), abs=0.05)


def test_a_handful_of_separable_rows_are_separated():
    x, labels = np.arange(6)[:, None], [0, 0, 0, 1, 1, 1]
    assert classifier().fit(x, labels).predict(x).tolist() == labels


@pytest.mark.parametrize("label", [quadrant, band])
def test_the_front_holds_each_models_log_loss(label):
    labels, weights = label(X), np.linspace(1, 3, len(X))
    model = classifier(max_size=12).fit(X, labels, weights)
    for _ in "fitted", "refitted":
        assert len(model.front_) > 1
        assert (np.diff(model.front_.loss) < 0).all()
        for row in members(model):
            assert max(tree.size for tree in model.trees_) == row["size"] <= 12
            loss = log_loss(labels, model.predict_proba(X), sample_weight=weights)
            assert loss == pytest.approx(row["loss"])
        weights = weights[::-1]
        model.refit(X, labels, weights)


def test_refit_follows_new_labels_but_refuses_unseen_ones():
    model = classifier().fit(X, X[:, 0] > 0)
    assert model.refit(X, X[:, 0] < 0).score(NEW_X, NEW_X[:, 0] < 0) > 0.95
    with pytest.raises(ValueError, match="was not seen in fit"):
        classifier(max_evaluations=1).fit(X, band(X) % 2).refit(X, band(X))


@pytest.mark.parametrize(
    ("options", "sample_weight", "share"),
    [
        ({}, None, 0.2),
        ({"class_weight": "balanced"}, None, 0.5),
        ({"class_weight": {"rare": 16}}, None, 0.8),
        ({}, np.repeat([16, 1], [200, 800]), 0.8),
        ({"class_weight": {"rare": 2}}, np.repeat([8, 1], [200, 800]), 0.8),
        ({"class_weight": "balanced"}, np.repeat([8, 1], [200, 800]), 0.5),
    ],
)
def test_weights_set_the_classes_shares(options, sample_weight, share):
    labels = np.repeat(["rare", "common"], [200, 800])
    model = classifier(max_evaluations=1, **options).fit(np.ones((1000, 1)), labels, sample_weight)
    assert model.predict_proba([[1]])[0] == pytest.approx([1 - share, share], abs=0.03)


def test_a_class_of_weight_zero_is_never_predicted():
    model = classifier().fit(X, band(X), band(X) != 1)
    assert model.classes_.tolist() == [0, 1, 2]
    assert set(model.predict(NEW_X)) == {0, 2}


class Colour(enum.Enum):
    RED, GREEN = 1, 2


# As many programs from before StrEnum have it.
Size = enum.Enum("Size", {"SMALL": "s", "LARGE": "l"}, type=str)


@pytest.mark.parametrize(
    "labels",
    [
        [0.5, 0.0],
        ["1", "0"],
        [True, False],
        list(Colour),
        list(Size),
        list(pd.to_datetime(["2020", "2021"])),
    ],
    ids=str,
)
def test_class_weights_go_by_labels_of_any_type(labels):
    rare, common = labels
    model = classifier(max_evaluations=1, class_weight={rare: 16, common: 1})
    model.fit(np.ones((1000, 1)), [rare] * 200 + [common] * 800)
    assert model.predict([[1]])[0] == rare
    assert model.predict_proba([[1]]).max() == pytest.approx(0.8, abs=0.03)


STORABLE = [
    np.array(["no", "sí"]),
    np.array(["no", "yes"], object),
    np.array([b"no", b"yes"]),
    np.array([False, True]),
    np.array([-7, 2**62 + 1]),
    np.array([0.5, 1.5]),
    np.array(["2020-01-01", "2021-06-01"], "datetime64[D]"),
    np.array([1, 60], "timedelta64[s]"),
    pd.Series(["low", "high"], dtype="category"),
    pd.Series(["low", "high"], dtype="string"),
    pd.Series([3, 4], dtype="Int64"),
]
ONLY_PICKLED = [
    pd.Series(list(Colour)),
    pd.Series([(1, "a"), (2, "b")]),
    pd.Series([datetime.date(2020, 1, 1), datetime.date(2021, 1, 1)]),
]


def fitted_to(pair):
    model = classifier(max_evaluations=1).fit(X, pair.take((X[:, 0] > 0).astype(int)))
    assert list(model.predict([[-2, 0, 0], [2, 0, 0]])) == list(pair)
    return model


@pytest.mark.parametrize("pair", STORABLE, ids=lambda pair: str(pair.dtype))
def test_labels_keep_their_type_through_a_model_file(pair, tmp_path):
    model = fitted_to(pair)
    model.save(tmp_path / "model.json")
    loaded = gpmark.load(tmp_path / "model.json")
    assert loaded.classes_.dtype == model.classes_.dtype
    assert (loaded.predict(NEW_X) == model.predict(NEW_X)).all()


@pytest.mark.parametrize("pair", ONLY_PICKLED, ids=["enum", "tuple", "date"])
def test_any_other_labels_work_and_pickle(pair, tmp_path):
    model = fitted_to(pair)
    assert (pickle.loads(pickle.dumps(model)).predict(X) == model.predict(X)).all()
    with pytest.raises(TypeError, match=r"cannot hold labels of type \w+; use pickle"):
        model.save(tmp_path / "model.json")
    assert not list(tmp_path.iterdir())


def test_an_undefined_formula_does_not_win_and_is_reported():
    model = classifier(max_evaluations=1).fit(X, band(X))
    trees = tuple(map(gpmark.Tree.parse, ["(log x0)", "-9", "x1"]))
    model._front = type(model._front)((model._front.members[0]._replace(trees=trees),), 0)
    rows = [[50, 1, 0], [-1, 5, 0]]
    with pytest.warns(RuntimeWarning, match=r"undefined on 1 row\(s\), first on row 1"):
        assert model.predict(rows).tolist() == [0, 2]
    with pytest.warns(RuntimeWarning):
        assert model.predict_proba(rows).sum(axis=1) == pytest.approx(1)


@pytest.mark.parametrize(
    ("labels", "options", "message"),
    [
        (["a"] * 200, {}, "only one class, a"),
        (["a", "b"] * 100, {"class_weight": {"a": 0}}, "only one class, b"),
        (["a", "b"] * 100, {"class_weight": {"a": -1}}, "class_weight must be finite"),
        (["a", "b"] * 100, {"class_weight": {"c": 2}}, "not in class_weight"),
        (["a", "b"] * 100, {"class_weight": "even"}, "balanced"),
        (["a", "b"] * 99, {}, "200 rows, but the target has length 198"),
        ([None] * 200, {}, "missing or NaN in every row"),
        ([0, 1, np.inf, 1] * 50, {}, "row 2: inf"),
        (pd.Series(["a", 1] * 100), {}, "mixed types: int, str"),
        (X[:, 0], {}, "continuous"),
    ],
)
def test_bad_labels_are_named_before_the_search(labels, options, message):
    with pytest.raises(ValueError, match=message):
        classifier(max_evaluations=10**15, **options).fit(X, labels)
