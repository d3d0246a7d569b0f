import json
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


def sample(kind):
    return SAMPLES / f"{kind}-v1.json"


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
