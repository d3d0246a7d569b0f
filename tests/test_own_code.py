"""A user's own loss and functions in the table estimators."""

import json
import pickle
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import exported
import numpy as np
import pandas as pd
import pytest
from estimators import members, quick, record, table
from scipy.optimize import minimize
from sklearn.base import clone

import gpmark
from gpmark import SymbolicClassifier, SymbolicRegressor, SystemIdentifier, Tree, cli

regressor = partial(quick, SymbolicRegressor)
LOG_COSH = "log(exp(y - p) + exp(p - y))"
HILL = {"hill": "a**2/(1 + a**2)"}
LOSSES = {
    LOG_COSH: lambda y, p: np.logaddexp(y - p, p - y),
    "(y - p)**4": lambda y, p: (y - p) ** 4,
    "max(0.9*(y - p), 0.1*(p - y))": lambda y, p: np.maximum(0.9 * (y - p), 0.1 * (p - y)),
    "max(abs(y - p) - 0.2, 0)": lambda y, p: np.maximum(abs(y - p) - 0.2, 0),
    "(log(y) - log(p))**2": lambda y, p: np.log(y / p) ** 2,
    "p - y*log(p)": lambda y, p: p - y * np.log(p),
    "1e9*(y - p)**2 - 7": lambda y, p: 1e9 * (y - p) ** 2 - 7,
}


def hill(a):
    return a**2 / (1 + a**2)


def squared(y, p):
    return (y - p) ** 2


def line(rows=300):
    """With skewed noise, so that each loss has its own optimum."""
    rng = np.random.default_rng(0)
    x = rng.uniform(1, 5, rows)
    return {"x": x}, 3.3 + 1.7 * x + rng.exponential(0.5, rows)


def doses(noise=0.0, rows=150):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"dose": rng.uniform(0, 12, rows), "age": rng.uniform(1, 3, rows)})
    return X, 7.3 * hill(0.37 * X.dose) + 1.1 + noise * rng.normal(size=rows)


@pytest.mark.parametrize("in_python", [False, True])
@pytest.mark.parametrize("formula", LOSSES)
def test_constants_minimise_the_loss(formula, in_python):
    (X, y), function = line(), LOSSES[formula]
    model = regressor(loss=function if in_python else formula, functions="+ *", max_size=3).fit(
        X, y
    )

    def excess(p):
        return np.mean(function(y, p) - function(y, y))

    best = minimize(lambda c: excess(c[0] + c[1] * X["x"]), [3.8, 1.7], method="Nelder-Mead").fun
    assert excess(model.predict(X)) == pytest.approx(best, rel=0.01)
    assert model.loss_ == ("custom" if in_python else formula)
    for row in members(model):
        assert row["loss"] == pytest.approx(excess(gpmark.evaluate([model.tree_], X)[0]), rel=1e-6)


@pytest.mark.parametrize("formula", LOSSES)
def test_a_loss_takes_the_real_terms_and_no_noise(formula):
    X, y = table(rows=400, noise=0.2)
    model = regressor(loss=formula, functions="+ - *", max_evaluations=6000).fit(X, y + 6)
    unseen, truth = table(noise=0, seed=1)
    assert np.std(model.predict(unseen) - truth) < 0.1


@pytest.mark.parametrize("loss", [LOG_COSH, "abs(y - p)", "(y - p)**4", squared])
def test_an_exact_law_ends_the_search(loss):
    X, y = table(noise=0)
    model = regressor(loss=loss, max_evaluations=50_000).fit(X, y)
    assert model.is_law_
    assert model.evaluations_ < 25_000
    assert model.predict(3 * X) == pytest.approx(9 * y, abs=1e-12)


@pytest.mark.parametrize(("shift", "scale"), [(0, 1e-9), (0, 1e9), (1e6, 1)])
def test_a_loss_sees_the_targets_own_units(shift, scale):
    (X, y), seen = line(), set()
    y = shift + scale * y

    def loss(y_true, y_pred):
        assert np.isfinite(y_pred).all()
        seen.update(y_true[:20] if len(y_true) > 8 else ())
        return squared(y_true, y_pred)

    model = regressor(loss=loss, functions="+ *", max_size=3).fit(X, y)
    best = np.polyval(np.polyfit(X["x"], y, 1), X["x"])
    assert model.predict(X) == pytest.approx(best, abs=0.02 * scale)
    assert seen <= set(y)


def test_own_squared_error_has_the_standard_errors_of_least_squares():
    X, y = line()
    weights = np.r_[np.zeros(50), np.ones(250)]
    own, usual = (
        regressor(loss=loss, functions="+ *", max_size=3).fit(X, y, weights).constants_
        for loss in (squared, "squared")
    )
    assert own.standard_error.to_numpy() == pytest.approx(usual.standard_error.to_numpy(), rel=0.02)


def test_the_search_seldom_calls_a_python_loss():
    calls = []

    def loss(y, p):
        calls.append(threading.get_ident())
        return abs(y - p)

    model = regressor(loss=loss, max_evaluations=20_000, n_jobs=2).fit(*table(noise=0.3))
    assert len(calls) < model.evaluations_
    assert set(calls) == {threading.get_ident()}


@pytest.mark.parametrize(
    ("loss", "message"),
    [
        (lambda y, p: np.mean((y - p) ** 2), "'loss' must return a real number for each row"),
        (lambda y, p: (y - p)[:, None] ** 2, r"shape \(3, 1\)"),
        (lambda y, p: (y - p) ** 2 / y.var(), "from that row's arguments alone"),
        (lambda y, p: np.log(y - 100) * p, "finite for a perfect prediction, but it is NaN"),
        (lambda y, p: y - p, "must be lowest where the prediction p is the target y"),
        (lambda y, p: -abs(y - p), "must be lowest"),
        ("(y - 2*p)**2", "must be lowest"),
        ("exp(1000*abs(y - p))", "the target's median, but it is inf"),
        ("0*p", "does not rise"),
        ("y**2", "does not use the prediction"),
        ("(y - q)**2", "only y and p, not q"),
        ("abs(y - p", "missing"),
        ("log-cosh", "or a formula in y and p"),
        ("custom", "set_params"),
    ],
)
def test_bad_losses(loss, message):
    with pytest.raises(ValueError, match=message):
        regressor(loss=loss).fit(*line())


def failing(function, at, errors):
    """Raises the next of `errors` on each call from that one on."""
    calls, errors = [], list(errors)

    def own(*arguments):
        calls.append(None)
        if len(calls) >= at and errors:
            raise errors.pop()
        return function(*arguments)

    return own, calls


def with_code(option, code):
    return regressor(**{option: code if option == "loss" else ["+ *", {"hill": (code, 1)}]})


@pytest.mark.parametrize(("option", "function"), [("loss", squared), ("functions", hill)])
@pytest.mark.parametrize("share", [0.02, 0.3, 0.7, 1])
def test_errors_and_ctrl_c_in_the_users_code(option, function, share, capfd):
    X, y = doses(0.2)
    code, calls = failing(function, 0, [])
    with_code(option, code).fit(X, y)
    at, error = max(3, int(share * len(calls))), ZeroDivisionError("mine")

    model = with_code(option, failing(function, at, [error])[0])
    with pytest.raises(ZeroDivisionError) as raised:
        model.fit(X, y)
    assert raised.value is error
    assert not hasattr(model, "tree_")

    with pytest.raises(gpmark.Interrupted):
        (model := with_code(option, failing(function, at, [KeyboardInterrupt])[0])).fit(X, y)
    assert np.isfinite(model.predict(X)).all()

    with pytest.raises(KeyboardInterrupt):
        with_code(option, failing(function, at, [KeyboardInterrupt] * 2)[0]).fit(X, y)
    assert capfd.readouterr().err == ""


def test_a_model_file_keeps_a_formula_loss_and_names_a_python_one(tmp_path):
    X, y = line()
    regressor(loss=LOG_COSH).fit(X, y).save(tmp_path / "formula.json")
    assert gpmark.load(tmp_path / "formula.json").refit(X, y).loss_ == LOG_COSH
    model = regressor(loss=squared).fit(X, y)
    model.save(tmp_path / "python.json")
    loaded = gpmark.load(tmp_path / "python.json")
    assert (loaded.predict(X) == model.predict(X)).all()
    with pytest.raises(ValueError, match="set_params"):
        loaded.refit(X, y)
    assert loaded.set_params(loss=squared).refit(X, y).loss_ == "custom"


@pytest.mark.parametrize("function", [HILL, hill])
def test_constants_inside_and_outside_a_function_are_fitted(function):
    X, y = doses()
    model = regressor(functions=["+ *", function]).fit(X, y)
    assert model.formula_.splitlines()[0] == "7.3*hill(0.37*dose) + 1.1"
    assert model.is_law_
    assert gpmark.evaluate([model.tree_], X, functions=model.functions)[0] == pytest.approx(y)


@pytest.mark.parametrize(
    ("function", "law"),
    [
        ({"f": "sqrt(a**2 + b**2)"}, np.hypot),
        ({"f": np.hypot}, np.hypot),
        ({"f": "a/(b + c**2)"}, lambda a, b: a / (b + b**2)),
        ({"f": lambda a, b, c: a / (b + c**2)}, lambda a, b: a / (b + b**2)),
    ],
)
def test_functions_of_several_arguments(function, law):
    X, _ = doses()
    y = 2.5 * law(X.dose, 3.7 * X.age)
    model = regressor(functions=["+ *", function], max_evaluations=30_000).fit(X, y)
    assert model.predict(X) == pytest.approx(y, rel=1e-6)


@pytest.mark.parametrize("function", [HILL, hill])
def test_standard_errors_pass_through_a_function(function):
    from scipy.optimize import curve_fit

    X, y = doses(0.1)
    model = regressor(functions=["+ *", function], loss="squared", max_size=6).fit(X, y)
    assert model.form_.to_infix() == "c0*hill(c1*dose) + c2"
    _, covariance = curve_fit(lambda x, a, b, c: a * hill(b * x) + c, X.dose, y, [7, 0.4, 1])
    errors = model.constants_.standard_error.to_numpy()
    assert errors == pytest.approx(np.sqrt(np.diag(covariance)), rel=0.02)
    low, high = model.predict_interval(X)
    assert 0.8 < np.mean((low < y) & (y < high)) < 0.98


@pytest.fixture(scope="module")
def saturating():
    return regressor(functions=["+ *", HILL], loss=LOG_COSH, max_size=9).fit(*doses(0.1))


def test_a_formula_function_is_named_and_explained(saturating):
    formula, legend = saturating.formula_.splitlines()
    assert "hill(" in formula
    assert legend == "where hill(a) = a**2/(1 + a**2)"
    X, _ = doses()
    plain = saturating.expand(saturating.tree_)
    assert gpmark.evaluate([plain], X)[0] == pytest.approx(saturating.predict(X))


@pytest.mark.parametrize("language", ["python", "c", "sql", "excel", "infix"])
def test_exports_write_a_formula_function_out(saturating, language):
    X, text = pd.concat([doses()[0][:5], doses()[0][:5] * -1e200]), saturating.export(language)
    assert "hill" not in text
    assert getattr(exported, language)(text, X) == pytest.approx(saturating.predict(X))


def test_a_model_file_keeps_formula_functions(saturating, tmp_path):
    (X, y), path = doses(0.1), tmp_path / "model.json"
    saturating.save(path)
    loaded = gpmark.load(path)
    assert loaded.formula_ == saturating.formula_
    assert np.array_equal(loaded.predict_interval(X), saturating.predict_interval(X))
    assert "hill(" in loaded.refit(X, y).formula_
    content = json.loads(path.read_text())
    for functions, cause in [
        ({"other": "a"}, "no function hill"),
        ({"hill": "a*b"}, "no function hill of 1 argument"),
        ({"hill": "a +"}, "formula of the function"),
        ({}, "unknown function"),
    ]:
        path.write_text(json.dumps(content | {"functions": functions}))
        with pytest.raises(ValueError, match=f"not a usable gpmark model.*{cause}"):
            gpmark.load(path)


def test_a_stored_sample_predicts():
    model, (X, y) = gpmark.load(Path(__file__).parent / "samples/own-code-v2.json"), doses()
    assert (model.loss_, "where hill(a)" in model.formula_) == (LOG_COSH, True)
    assert model.predict(X) == pytest.approx(y, abs=0.1)


@pytest.mark.parametrize("function", [{"root": "sqrt(a)"}, {"root": lambda a: np.sqrt(a)}])
def test_predictions_are_finite_where_a_function_is_not(function):
    X, _ = doses()
    model = regressor(functions=["+ * exp", function]).fit(X, 3 * np.sqrt(X.dose) * X.age)
    assert "root(" in model.formula_
    wild = pd.DataFrame({"dose": [-5, 0, 1e308, -1e308], "age": [1, -1e308, 1e308, 0]})
    for _ in members(model):
        assert np.isfinite(model.predict(wild)).all()


def test_a_model_with_a_python_function_pickles_and_is_not_written(tmp_path):
    X, y = doses()
    model = regressor(functions=["+ *", hill], loss=squared).fit(X, y)
    assert (pickle.loads(pickle.dumps(model)).predict(X) == model.predict(X)).all()
    assert clone(model).fit(X, y).formula_ == model.formula_
    with pytest.raises(ValueError, match="cannot hold the Python function 'hill'"):
        model.save(tmp_path / "model.json")
    assert not list(tmp_path.iterdir())
    with pytest.raises(ValueError, match="Python function 'hill', which cannot be exported"):
        model.export("c")
    model.set_params(functions=["+ *", HILL]).refit(X, y)
    assert exported.python(model.export("python"), X) == pytest.approx(y)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        ({"f": "x**2"}, 'function "f": it may use only a, not x'),
        ({"f": "a*c"}, "only a and b, not c"),
        ({"f": "3"}, "does not use its argument"),
        ({"f": "g(a)"}, "unknown function g"),
        ({"f": "a[-1]"}, r"not a\[-1\]"),
        ({"sin": "a/2"}, "name of a built-in function"),
        ({"f": 2}, "an arity but no meaning"),
        ({"f": lambda a: a - a.mean()}, "from that row's arguments alone"),
        ({"f": lambda a: a.sum()}, "a real number for each row"),
    ],
)
def test_bad_functions(function, message):
    with pytest.raises(ValueError, match=message):
        regressor(functions=["+ *", function]).fit(*line())


def test_a_system_takes_neither():
    with pytest.raises(TypeError, match="functions must be names"):
        quick(SystemIdentifier, functions=["+", HILL]).fit(*record())
    with pytest.raises(ValueError, match="loss"):
        quick(SystemIdentifier, loss=LOG_COSH).fit(*record())


@pytest.mark.parametrize("function", [HILL, hill])
def test_functions_with_categories_and_classes(function):
    X, y = doses(0.05, rows=300)
    X["site"] = np.resize(["a", "b", "c"], len(X))
    y = y + X.site.map({"a": 0, "b": 2, "c": 5})
    options = {"functions": ["+ *", function], "max_evaluations": 8000}
    model = regressor(loss=LOG_COSH, **options).fit(X, y)
    assert "hill(" in model.formula_
    assert model.refit(X, y).score(X, y) > 0.995
    labels = np.digitize(y, [6, 9])
    assert quick(SymbolicClassifier, **options).fit(X, labels).score(X, labels) > 0.9


@pytest.mark.parametrize("loss", [LOG_COSH, squared])
def test_a_form_takes_a_loss_and_formula_functions(loss):
    X, y = doses(0.05)
    model = regressor(form="top*hill(dose/K) + base", functions=["+ *", HILL], loss=loss).fit(X, y)
    values = model.refit(X, y).constants_["value"].abs().to_dict()
    assert values == pytest.approx({"top": 7.3, "K": 1 / 0.37, "base": 1.1}, abs=0.05)
    with pytest.raises(ValueError, match="a form cannot call the Python function 'hill'"):
        model.set_params(functions=["+ *", hill]).fit(X, y)


def test_several_targets(tmp_path):
    X, y = doses()
    Y = np.c_[y, 2 * y]
    regressor(functions=["+ *", HILL], loss=squared, n_jobs=2).fit(X, Y).save(tmp_path / "m.json")
    model = gpmark.load(tmp_path / "m.json")
    assert pytest.approx(Y) == gpmark.evaluate(map(model.expand, model.trees_), X).T


def test_threads_and_executors_change_no_result():
    X, y = doses(0.3)
    make = partial(regressor, functions=["+ *", HILL], loss=LOG_COSH, max_evaluations=12_000)
    front = make().fit(X, y).front_
    assert make(n_jobs=2).fit(X, y).front_.equals(front)
    with ThreadPoolExecutor(2) as executor:
        assert make(executor=executor).fit(X, y).front_.equals(front)
        for code in {"loss": squared}, {"functions": hill}:
            with pytest.raises(ValueError, match="cannot be sent to an executor"):
                make(executor=executor, **code).fit(X, y)


def test_a_checkpoint_knows_the_code(tmp_path):
    (X, y), path = doses(0.3), tmp_path / "fit"
    make = partial(regressor, functions=["+ *", hill], loss=squared, checkpoint=path)
    assert make().fit(X, y).front_.equals(make().fit(X, y).front_)
    with pytest.raises(ValueError, match="the code of loss has changed"):
        make(loss=lambda y, p: abs(y - p)).fit(X, y)
    with pytest.raises(ValueError, match=r"own_functions\.hill"):
        make(functions=["+ *", HILL]).fit(X, y)


def test_starting_formulas_and_warm_starts_call_own_functions():
    X, y = doses()
    start = Tree.parse("(hill 0.5*dose)", opaque=True)
    for initial in start, str(start), "hill(dose/2)":
        model = regressor(functions=["+ *", HILL], initial=initial, max_evaluations=1).fit(X, y)
        assert model.predict(X) == pytest.approx(y)
    assert model.set_params(initial=(), warm_start=True).fit(X, y).predict(X) == pytest.approx(y)


@pytest.mark.parametrize("options", [{"loss": squared, "functions": ["+", hill]}, {}])
def test_a_report(saturating, options, tmp_path):
    X, y = doses(0.1)
    model = clone(saturating).set_params(**options).fit(X, y)
    page = model.report(tmp_path / "page.html", X, y, held_out=(X, y)).read_text(encoding="utf-8")
    assert "The loss is your own" in page
    assert "hill" in page


def test_the_command_line(tmp_path, capsys):
    (X, y), data, saved = doses(0.05), tmp_path / "doses.csv", tmp_path / "model.json"
    X.assign(effect=y).to_csv(data, index=False)
    fit = ["fit", str(data), "--target=effect", "--seed=0", "--max-evaluations=3000"]
    fit += [
        "--initial=hill(dose)",
        "--functions=+ *",
        "--define",
        "hill = a^2/(1 + a^2)",
        "--loss",
        LOG_COSH,
    ]
    assert cli.main([*fit, f"--out={saved}", "--export=infix"]) == 0
    out, err = capsys.readouterr()
    assert "where hill(a) = a**2/(1 + a**2)" in err
    assert exported.infix(out, X) == pytest.approx(gpmark.load(saved).predict(X))
    assert cli.main(["predict", str(saved), str(data), "--interval=0.9"]) == 0
    assert cli.main(["export", str(saved), "--to=sql"]) == 0
    with pytest.raises(SystemExit, match="2"):
        cli.main([*fit, "--define=f=x + 1"])
    assert "may use only a, not x" in capsys.readouterr().err
