"""Constraints hold for every member of the front, on the domain and beyond it."""

import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from estimators import members, quick

import gpmark
from gpmark import SymbolicClassifier, SymbolicRegressor
from gpmark.cli import main

SHAPE = {"monotone": {"a": 1, "b": -1}, "bounds": (0, 10)}
ARITHMETIC = {"+", "-", "*", "/", "square"}


def table(law, noise=0.0, rows=150):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.uniform(0, 4, (rows, 3)), columns=list("abc"))
    return X, X.eval(law) + noise * rng.normal(size=rows)


def drawn(model, count, reach):
    """Rows of the domain, or of one `reach` times as wide. A tenth of the cells are at an end."""
    rng, rows = np.random.default_rng(1), {}
    for name, own in model.domain_.iterrows():
        if own["levels"]:
            rows[name] = pd.Categorical(rng.choice([*own["levels"], "unseen"], count))
            continue
        shares = rng.uniform(-0.55, 0.55, count).clip(-0.5, 0.5) * reach ** rng.random(count)
        rows[name] = (own["low"] + own["high"]) / 2 + shares * (own["high"] - own["low"])
    return pd.DataFrame(rows)


def assert_keeps_shape(model, count=20_000):
    is_classifier = hasattr(model, "classes_")
    predict = (lambda X: model.predict_proba(X)[:, 1]) if is_classifier else model.predict
    low, high = model.bounds or (None, None)
    for row in members(model):
        for X in drawn(model, count, 1), drawn(model, 20_000, 1e12):
            outputs = predict(X)
            assert low is None or outputs.min() >= low, row["formula"]
            assert high is None or outputs.max() <= high, row["formula"]
            for name, sign in (model.monotone or {}).items():
                other = np.roll(X[name], 1)
                rise = (predict(X.assign(**{name: other})) - outputs) * np.sign(other - X[name])
                assert (sign * rise >= -1e-12 * (1 + abs(outputs))).all(), row["formula"]


def test_no_member_breaks_them_on_a_million_rows():
    X, y = table("9 * a / (1 + a) * exp(-b) + 0.3 * sin(3 * a)", 0.2)
    model = quick(SymbolicRegressor, max_evaluations=20_000, **SHAPE).fit(X, y)
    assert model.score(X, y) > 0.9
    assert_keeps_shape(model, 1_000_000)


@pytest.mark.parametrize(
    ("law", "noise", "rows"),
    [("5 + a - b", 0, 150), ("5 + 3*sin(2*a) + cos(b*c)", 0.1, 150), ("5 + a - b + c", 2, 30)],
)
def test_they_hold_against_the_data_in_an_average_and_after_a_refit(law, noise, rows):
    X, y = table(law, noise, rows)
    model = quick(SymbolicRegressor, **SHAPE).fit(X, y)
    assert_keeps_shape(model)
    assert_keeps_shape(model.refit(X * 1.5, 10 - y))


def test_they_hold_for_every_level():
    X, y = table("a", 0.1, 600)
    X["a"], X["kind"] = (X.a * 2).round(), list("xyz") * 200
    y += X.kind.map({"x": 0.3, "y": 3, "z": 5}) * np.exp(-X.b) + (X.a == 3)
    model = quick(SymbolicRegressor, max_evaluations=10_000, **SHAPE).fit(X, y)
    assert set(model.levels_["column"]) == {"kind"}
    assert_keeps_shape(model)
    assert_keeps_shape(model.refit(X, y))


def test_they_hold_for_a_probability():
    X, y = table("a - b + sin(4 * a)", 0.5, 400)
    model = quick(SymbolicClassifier, **SHAPE | {"bounds": (0.02, 0.9)}).fit(X, y > 0)
    assert model.score(X, y > 0) > 0.7
    assert_keeps_shape(model)


def test_a_function_of_the_user_s_is_proved_through_its_formula():
    X, y = table("a / sqrt(1 + a * a) + 1", 0.01)
    options = SHAPE | {"function_costs": {"soft": 1}, "max_evaluations": 10_000}
    model = quick(SymbolicRegressor, functions=["+", {"soft": "a/sqrt(1 + a*a)"}], **options)
    assert "soft" in model.fit(X, y).formula_
    assert_keeps_shape(model)
    model.set_params(functions=["+", {"soft": lambda a: np.sin(3 * a)}]).fit(X, y)
    assert all("soft(a" not in row["formula"] for row in members(model))
    assert_keeps_shape(model)


def test_a_decay_to_a_bound_is_still_found():
    X, y = table("5 * exp(-2 * b)", 0.05)
    model = quick(SymbolicRegressor, max_evaluations=10_000, **SHAPE).fit(X, y)
    assert model.predict(X) == pytest.approx(5 * np.exp(-2 * X.b), abs=0.05)


def test_a_law_extrapolates_as_far_as_it_is_proved(tmp_path):
    X, y = table("7 * a / (0.5 + a)")
    quick(SymbolicRegressor, max_evaluations=20_000, **SHAPE).fit(X, y).save(tmp_path / "model")
    model, far = gpmark.load(tmp_path / "model"), pd.DataFrame({"a": [-9, 1e4], "b": 1, "c": 1})
    assert model.predict(far) == pytest.approx([0, 7e4 / 10_000.5], abs=1e-6)
    namespace = {}
    exec(model.export("python", name="f"), namespace)
    assert namespace["f"](far) == pytest.approx(model.predict(far))
    assert_keeps_shape(model)


@pytest.mark.parametrize(
    "formula",
    [
        *("a**4/(0.001 + a**4)", "exp(9*a)/(1 + exp(9*a))", "sqrt(a)*b", "a**0.3", "a + sin(a)/2"),
        *("a - tanh(a)", "max(a, b) + min(a, 1)", "(a > 2)*b", "(b + 1.5)**a", "a - log(1 + a)"),
        *("a + 1.01*sin(a)", "(a - 0.1)**2", "a - (a > 3)/100", "abs(a - 4.2)", "a*(b - 0.1)"),
        *("a - 1.1*atan(a)", "a - 0.9*erf(a)", "a - 0.8*erf(a)", "a + cos(2*a)", "a*exp(-a/4)"),
        *("asin(a/5) - a/6", "acos(a/5) + a/4", "tan(a/4) - a/5", "(b + 0.9)**a", "a/(a**2 + 17)"),
    ],
)
def test_the_proof_agrees_with_a_fine_grid(formula):
    X, tree = table("a")[0], gpmark.Tree.from_infix(formula)
    X.iloc[0] = 0
    y, form = 2 * gpmark.evaluate([tree], X)[0], f"k*({formula}) + 0*b"
    ends = SymbolicRegressor(form=form).fit(X, y).domain_.loc[["a", "b"], ["low", "high"]]
    a, b = np.meshgrid(np.linspace(*ends.iloc[0], 5000), np.linspace(*ends.iloc[1], 5))
    values = gpmark.evaluate([tree], {"a": a.ravel(), "b": b.ravel()})[0].reshape(a.shape)
    constrained = SymbolicRegressor(form=form, monotone={"a": 1})
    if np.diff(values).min() >= -1e-14:
        constrained.fit(X, y)
    else:
        with pytest.raises(ValueError, match="could not be proved to keep `monotone`"):
            constrained.fit(X, y)
    SymbolicRegressor(form=form, bounds=(2 * values.min() - 0.02, None)).fit(X, y)
    with pytest.raises(ValueError, match="could not be proved to keep `bounds`"):
        SymbolicRegressor(form=form, bounds=(None, 2 * values.max() - 1e-9)).fit(X, y)


def test_required_inputs_are_in_every_member():
    X, y = table("a * a", 0.1)
    model = quick(SymbolicRegressor, required=["b", "c"]).fit(X, y)
    assert model.score(X, y) > 0.99
    assert all({"b", "c"} <= set(model.tree_.variables) for _ in members(model))


def terms(tree):
    is_sum = tree.nodes[0].name in ("+", "-")
    return [term for child in tree.children for term in terms(child)] if is_sum else [tree]


@pytest.mark.parametrize("shift", [0, 1000])
def test_no_member_has_an_offset(shift):
    X, y = table("5 + a * b", 0.1)
    model = quick(SymbolicRegressor, offset=False).fit(X.assign(a=X.a + shift), y)
    assert model.score(X.assign(a=X.a + shift), y) > 0.7
    for _ in members(model):
        assert str(model.tree_) == "0" or all(term.variables for term in terms(model.tree_))


def test_no_offset_is_meant_in_the_user_s_units():
    X = pd.DataFrame({"a": np.geomspace(10, 5000, 60)})
    model = quick(SymbolicRegressor, offset=False).fit(X, 2 * np.log(X.a))
    assert model.predict(X) == pytest.approx(2 * np.log(X.a), rel=1e-12)


def depth(tree, is_counted):
    return is_counted(tree) + max((depth(child, is_counted) for child in tree.children), default=0)


def test_nesting_is_limited():
    X, y = table("sin(2 * sin(a)) + exp(sin(b))")
    options = {"functions": "+ - * / sin exp", "max_evaluations": 10_000}

    def deepest(limit, is_counted):
        model = quick(SymbolicRegressor, max_nesting=limit, **options).fit(X, y)
        return max(depth(model.tree_, is_counted) for _ in members(model))

    def is_call(tree):
        return bool(tree.children) and tree.nodes[0].name not in ARITHMETIC

    assert [deepest(limit, is_call) for limit in (0, 1)] == [0, 1]
    assert deepest(None, is_call) > 1
    assert deepest({"sin": {"sin": 0}}, lambda tree: tree.nodes[0].name == "sin") == 1


def test_a_cost_steers_the_choice():
    X, y = table("tanh(a - 2)", 0.05)
    options = {"functions": "+ - * / tanh exp", "max_evaluations": 10_000}
    for costly, other in ("tanh", "exp"), ("exp", "tanh"):
        model = quick(SymbolicRegressor, function_costs={costly: 500}, **options).fit(X, y)
        assert costly not in model.formula_
        assert model.score(X, y) > 0.98, other


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"monotone": {"dose": 1}}, "monotone names 'dose', which is no input"),
        ({"monotone": {"a": 2}}, "1 for rising and -1 for falling"),
        ({"monotone": ["a"]}, "must be a mapping"),
        ({"monotone": {"kind": 1}}, "levels have no order"),
        ({"bounds": (3, 1)}, "bounds contradict each other: 3 is not below 1"),
        ({"bounds": 0}, "must be a pair"),
        ({"bounds": (np.nan, 1)}, "a bound must be"),
        ({"bounds": (None, -5)}, "leave out every value of the target"),
        ({"required": "dose"}, "required names 'dose', which is no input"),
        ({"required": "one"}, "the same value in every row"),
        ({"required": "kind"}, "is a category"),
        ({"required": ["a", "b", "c"], "max_size": 4}, "required and max_size contradict"),
        ({"function_costs": {"sine": 1}}, "'sine', which is not in functions"),
        ({"function_costs": {"sin": -1}}, "the cost of sin must be"),
        ({"max_nesting": -1}, "max_nesting must be at least 0"),
        ({"max_nesting": {"sin": 0}}, "must be a mapping"),
        ({"offset": 0}, "True or False"),
    ],
)
def test_bad_constraints_are_named_before_the_search(options, message):
    X, y = table("a", 1)
    with pytest.raises((ValueError, TypeError), match=message):
        quick(SymbolicRegressor, max_evaluations=10**12, **options).fit(
            X.assign(kind=list("xy") * 75, one=1), y
        )


def test_constraints_that_no_formula_keeps_are_an_error():
    X, y = table("-a")
    options = {"required": "a", "monotone": {"a": 1}, "max_size": 1}
    with pytest.raises(ValueError, match="no formula was found that keeps all the constraints"):
        quick(SymbolicRegressor, **options).fit(X, y)
    with pytest.raises(ValueError, match="monotone is for two classes, and there are 5"):
        quick(SymbolicClassifier, monotone={"a": 1}).fit(X, y.round())


def test_they_reach_workers_and_belong_to_a_checkpoint(tmp_path):
    rows, options = table("5 + sin(2 * a) - b", 0.1), SHAPE | {"max_evaluations": 10_000}
    model = quick(SymbolicRegressor, **options, checkpoint=tmp_path / "fit").fit(*rows)
    with ThreadPoolExecutor(2) as pool:
        shipped = quick(SymbolicRegressor, **options, executor=pool).fit(*rows)
    assert shipped.front_.equals(model.front_)
    with pytest.raises(ValueError, match=r"another fit.*constraints"):
        model.set_params(bounds=(0, 11)).fit(*rows)


def test_the_command_takes_them_all(tmp_path, capsys):
    (X, y), path, out = table("3 * a * exp(-b)", 0.1), tmp_path / "rows.csv", tmp_path / "model"
    X.assign(y=y).to_csv(path, index=False)
    command = f"fit {path.as_posix()} --target y --max-evaluations 3000 --seed 0 --rising a"
    more = "--falling b --at-least 0 --required a --no-offset --costs sin=9 --max-nesting exp:exp=0"
    assert main([*command.split(), *more.split(), "--json", "--out", str(out)]) == 0
    assert json.loads(capsys.readouterr().out)["scores"]["r2"] > 0.9
    model = gpmark.load(out)
    assert (model.monotone, model.bounds, model.required) == (SHAPE["monotone"], (0, None), ("a",))
    assert (model.offset, model.function_costs) == (False, {"sin": 9})
    assert model.max_nesting == {"exp": {"exp": 0}}
    assert_keeps_shape(model)
    with pytest.raises(SystemExit):
        main([*command.split(), "--falling", "a"])
    assert "--rising and --falling contradict each other" in capsys.readouterr().err
