import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from estimators import members, quick, record, table
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

import gpmark
from gpmark import SymbolicClassifier, SymbolicRegressor, SystemIdentifier, Tree

SAMPLES = Path(__file__).parent / "samples"
X, y = table()
FRAME = pd.DataFrame(X, columns=["a", "flow rate", "température"])


def sample(kind, version=1):
    return SAMPLES / f"{kind}-v{version}.json"


def reopened(model, folder):
    model.save(folder / "model.json")
    return gpmark.load(folder / "model.json")


@pytest.mark.parametrize(
    ("kind", "options", "inputs", "target"),
    [
        (SymbolicRegressor, {"functions": ["+", "*", "sin"], "loss": "absolute"}, X, y),
        (SymbolicRegressor, {"initial": [Tree.parse("a"), "a^2"]}, FRAME, pd.Series(y, name="é")),
        (SymbolicRegressor, {"algorithm": gpmark.ALPS(), "max_size": np.int64(20)}, X, y),
        (SymbolicRegressor, {"random_state": np.random.RandomState(0)}, X, y),
        (SymbolicClassifier, {"class_weight": {0: 2, 1: 1, 2: 1}}, FRAME, np.digitize(y, [0, 2])),
        (SystemIdentifier, {"input_lags": {"u": range(3)}}, *record(noise=0.05)),
        (SystemIdentifier, {"output_lags": np.array([1, 3])}, np.empty((300, 0)), record()[1]),
    ],
)
def test_the_whole_front_and_the_options_are_kept(kind, options, inputs, target, tmp_path):
    model = quick(kind, max_evaluations=1000, **options).fit(inputs, target)
    loaded = reopened(model, tmp_path)
    assert type(loaded) is kind
    assert loaded.front_.equals(model.front_)
    for name in "trees_", "seed_", "evaluations_", "target_name_", "n_features_in_":
        assert getattr(loaded, name) == getattr(model, name)
    assert hasattr(loaded, "feature_names_in_") == (inputs is FRAME)
    assert clone(loaded).fit(inputs, target).front_.equals(model.front_)
    arguments = (inputs, target) if kind is SystemIdentifier else (inputs,)
    for _ in zip(members(model), members(loaded), strict=True):
        assert (loaded.predict(*arguments) == model.predict(*arguments)).all()
    assert loaded.refit(inputs, target).front_.equals(model.refit(inputs, target).front_)


def test_a_subclass_opens_as_the_estimator_that_it_extends(tmp_path):
    class Own(SymbolicRegressor):
        def __init__(self, effort=300):
            super().__init__(max_evaluations=effort)
            self.effort = effort

    model = Own().fit(X, y)
    assert reopened(model, tmp_path).tree_ == model.tree_


def test_a_selection_is_kept(tmp_path):
    model = quick(SymbolicRegressor).fit(X, y)
    assert model.tree_.size > 1
    assert reopened(model.select(size=1), tmp_path).tree_.size == 1


def test_python_functions_are_left_out(tmp_path):
    algorithm = gpmark.DensityFitness(parents=lambda pool, n, rng: rng.integers(len(pool), size=n))
    model = quick(SymbolicRegressor, max_evaluations=600, algorithm=algorithm, monitors=len)
    loaded = reopened(model.fit(X, y), tmp_path)
    assert (loaded.algorithm, loaded.monitors, loaded.tree_) == (None, None, model.tree_)


def test_an_unfitted_model_is_not_saved(tmp_path):
    with pytest.raises(NotFittedError):
        SymbolicRegressor().save(tmp_path / "model.json")
    assert not list(tmp_path.iterdir())


def test_a_stored_regressor_still_opens():
    model = gpmark.load(sample("regressor"))
    rows = pd.DataFrame({"a": [1, 2], "flow rate": [3, -1], "température": [0, 0]})
    assert model.predict(rows).tolist() == [4.5, -8]
    assert model.algorithm == gpmark.DensityFitness(population_size=100)
    assert model.select(size=1).tree_.size == 1


def test_a_stored_classifier_still_opens():
    model = gpmark.load(sample("classifier"))
    assert model.predict([[-2, 0, 0], [0, 0, 0], [2, 0, 0]]).tolist() == ["low", "middle", "high"]
    assert model.class_weight == {"low": 1, "middle": 2, "high": 1}


def test_a_stored_system_still_opens():
    model, (u, y) = gpmark.load(sample("system")), record(seed=3)
    assert model.simulate(u, y[:3]) == pytest.approx(y, abs=1e-12)
    assert model.input_lags == {"u": (1, 2)}


def test_what_a_regressor_knows_is_kept(tmp_path):
    weights, target = (np.arange(100) >= 10).astype(float), 2 * X[:, 0] + (y - table(noise=0)[1])
    target[40] = 500
    model = quick(SymbolicRegressor).fit(FRAME, target, weights)
    assert (model.outliers_.tolist(), model.outliers_.dtype.kind) == ([40], "i")
    assert model.domain_.index.tolist() == list(FRAME)
    assert (model.domain_["low"] <= FRAME[10:].min()).all()
    assert (model.domain_["high"] >= FRAME[10:].max()).all()
    far = FRAME * 1e6
    for copy in reopened(model, tmp_path), pickle.loads(pickle.dumps(model)):
        assert (copy.loss_, copy.outliers_.tolist()) == (model.loss_, [40])
        for _ in zip(members(model), members(copy), strict=True):
            assert (copy.is_law_, copy.is_average_) == (model.is_law_, model.is_average_)
            assert copy.domain_.equals(model.domain_)
            assert set(copy.domain_.query("is_used").index) == set(copy.tree_.variables)
            assert copy.constants_.equals(model.constants_)
            assert np.array_equal(copy.predict_interval(far), model.predict_interval(far))


def test_a_classifier_keeps_its_domain_and_a_system_has_none(tmp_path):
    model = quick(SymbolicClassifier, max_evaluations=500).fit(X, y > 1)
    loaded = reopened(model, tmp_path)
    assert loaded.domain_.equals(model.domain_)
    assert (loaded.decision_function(X * 1e300) == model.decision_function(X * 1e300)).all()
    with pytest.raises(AttributeError, match="a system has no domain_"):
        _ = gpmark.load(sample("system")).domain_


def test_version_1_predicts_unguarded_until_it_is_refitted(tmp_path):
    model = reopened(gpmark.load(sample("regressor")), tmp_path)
    far = FRAME * 1e100
    assert (model.predict(far) == gpmark.evaluate([model.tree_], far)[0]).all()
    assert (model.loss, model.export("infix")) == ("squared", model.formula_)
    names = "domain_", "is_law_", "loss_", "outliers_", "constants_", "form_"
    for name in names:
        with pytest.raises(AttributeError, match=f"version 1 file has no {name}; refit"):
            getattr(model, name)
    model.refit(FRAME, y)
    assert all(hasattr(model, name) for name in names)
    assert (model.loss_, len(model.outliers_), model.outliers_.dtype.kind) == ("squared", 0, "i")
    assert len(gpmark.load(sample("classifier")).refit(X[:3], ["low", "middle", "high"]).domain_)


def test_version_2_still_opens():
    model = gpmark.load(sample("regressor", 2))
    assert (model.loss_, model.is_law_, model.outliers_.tolist()) == ("robust", True, [7])
    assert model.predict({"a": [1250, -1e300]}).tolist() == [2500.5, -2e13 + 0.5]
    assert model.constants_["value"].tolist() == [2, 0.5]
    assert model.predict_interval({"a": [1000]})[0] == pytest.approx(2000.5, abs=1)


def places(value, path=()):
    """The path to each entry of some JSON."""
    keys = value if isinstance(value, dict) else range(len(value) * isinstance(value, list))
    for key in list(keys)[: None if isinstance(value, dict) else 2]:
        yield (*path, key)
        if isinstance(value[key], dict | list):
            yield from places(value[key], (*path, key))


def test_damage_to_version_2_is_refused_or_harmless(tmp_path):
    text, path = sample("regressor", 2).read_text(), tmp_path / "model.json"
    for *parents, key in places(json.loads(text)):
        if (parents or [key])[0] not in ("front", "domain", "noise", "outliers"):
            continue
        for junk in None, -1, 0, 10**30, 1e308, np.nan, "a", [], [[]], {}:
            entry = content = json.loads(text)
            for parent in parents:
                entry = entry[parent]
            entry[key] = junk
            path.write_text(json.dumps(content))
            try:
                model = gpmark.load(path)
            except ValueError as error:
                assert "not a usable gpmark model" in str(error)
                continue
            assert np.isfinite(model.predict({"a": [1.0]}))
            if hasattr(model, "constants_"):
                with np.errstate(all="ignore"):
                    assert len(model.predict_interval({"a": [1.0]})) == 2


def front(*models):
    return {"front": [{"loss": 1.0, "trees": trees} for trees in models], "chosen": 0}


@pytest.mark.parametrize(
    ("kind", "change", "message"),
    [
        ("regressor", {"format": "other"}, "some other kind of JSON"),
        ("regressor", {"version": 99}, "version 99; upgrade gpmark"),
        ("regressor", {"estimator": "Forest"}, "its estimator must be one of"),
        ("regressor", {"options": {"depth": 3}}, "depth"),
        ("regressor", {"columns": ["a", "a", "flow rate"]}, "two of its columns"),
        ("regressor", {"chosen": 99}, "the chosen formula must be at most"),
        ("regressor", front(), "1 formula"),
        ("regressor", front(["a", "a"]), "1 formula"),
        ("regressor", front(["(sin a)"], ["a"]), "not in order of size"),
        ("regressor", front(["(sine a)"]), "unknown function"),
        ("regressor", front(["b"]), "uses 'b'"),
        ("regressor", front(["a[-1]"]), "not among its columns and lags"),
        ("regressor", {"domain": {"a": [0, 1]}}, "its domain"),
        ("regressor", {"domain": dict.fromkeys(FRAME, (1, 0))}, "its domain"),
        ("regressor", {"outliers": [-1]}, "outliers"),
        ("system", {"domain": {"u": [0, 1]}}, "its domain"),
        ("classifier", {"classes": ["a", "b"]}, "1 formula"),
        ("classifier", {"classes": ["a", "a", "b"]}, "distinct labels"),
        ("classifier", {"class_type": "|V999999999"}, "cannot be of type"),
        ("regressor", front("a"), "Expected `array`.*trees"),
        ("system", {"lags": [["v", 1]]}, "a signal that it does not have"),
        ("system", {"lags": [["u", -1]]}, "a lag must be at least 0"),
        ("system", front(["y"]) | {"lags": [["y", 0]]}, "a lag must be at least 1"),
    ],
)
def test_a_damaged_file_is_refused_with_the_cause(kind, change, message, tmp_path):
    path = tmp_path / "damaged.json"
    path.write_text(json.dumps(json.loads(sample(kind).read_bytes()) | change))
    with pytest.raises(ValueError, match=f"damaged.json is not a usable gpmark model: .*{message}"):
        gpmark.load(path)


@pytest.mark.parametrize("kind", ["regressor", "classifier", "system"])
def test_any_missing_or_mistyped_entry_is_refused(kind, tmp_path):
    content, path = json.loads(sample(kind).read_bytes()), tmp_path / "model.json"
    for key in content.keys() - {"written_by"}:
        without = {other: content[other] for other in content if other != key}
        for damaged in without, *(without | {key: junk} for junk in (None, -1.5, [[]], {"a": 1})):
            path.write_text(json.dumps(damaged))
            with pytest.raises(ValueError, match="not a usable gpmark model"):
                gpmark.load(path)


@pytest.mark.parametrize(
    "content",
    [b"", b"[]", b"a,b\n1,2\n", b"\x80\x04K\x01.", b"[" * 10**6, b'{"format": "gpmark-model", "v'],
    ids=["empty", "list", "table", "pickle", "deep", "cut short"],
)
def test_other_files_are_refused(content, tmp_path):
    (tmp_path / "model.json").write_bytes(content)
    with pytest.raises(ValueError, match="not a usable gpmark model"):
        gpmark.load(tmp_path / "model.json")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_again_by_an_editor_opens(encoding, tmp_path):
    text = sample("regressor").read_text(encoding="utf-8")
    (tmp_path / "model.json").write_text(text, encoding=encoding, newline="\r\n")
    assert gpmark.load(tmp_path / "model.json").front_.equals(
        gpmark.load(sample("regressor")).front_
    )
