"""Forms that the user writes, against SciPy and against the laws that made the data."""

import io
import json
import pickle
from pathlib import Path

import exported
import numpy as np
import pandas as pd
import pytest
from scipy.optimize import least_squares
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from test_fit_command import line, run  # noqa: F401

import gpmark
from gpmark import SymbolicClassifier, SymbolicRegressor

# ruff: noqa: F811

SAMPLE = Path(__file__).parent / "samples/form-v2.json"
TABLE = gpmark.datasets.load("puromycin")
X, y = TABLE[["conc", "state"]], TABLE["rate"]
CONC, IS_TREATED = X["conc"].to_numpy(), (X["state"] == "treated").to_numpy()
MENTEN = "Vm*conc/(K + conc)"


def fitted(form, X=X, y=y, sample_weight=None, **options):
    return SymbolicRegressor(form=form, **options).fit(X, y, sample_weight)


def classical(model, start, y, weights=1.0):
    """Least-squares values and standard errors, from a good start."""
    tight = dict.fromkeys(["xtol", "ftol", "gtol"], 1e-15)
    found = least_squares(
        lambda values: (model(*values) - y) * np.sqrt(weights), start, "3-point", **tight
    )
    variance = 2 * found.cost / (len(y) - len(start))
    return found.x, np.sqrt(variance * np.diag(np.linalg.inv(found.jac.T @ found.jac)))


def assert_classical(table, expected):
    np.testing.assert_allclose(table["value"], expected[0], rtol=1e-5)
    np.testing.assert_allclose(table["standard_error"], expected[1], rtol=1e-4)


def noisy(values, share=0.01):
    return values + share * np.std(values) * np.random.default_rng(0).normal(size=len(values))


@pytest.mark.parametrize("weights", [None, 1 / y.to_numpy()])
def test_a_form_gets_the_classical_answer(weights):
    model = fitted(MENTEN, sample_weight=weights)
    expected = classical(
        lambda Vm, K: Vm * CONC / (K + CONC), [200, 0.1], y, 1.0 if weights is None else weights
    )
    assert_classical(model.constants_.loc[["Vm", "K"]], expected)
    assert (model.form_.to_infix(), model.loss_, model.is_law_) == (MENTEN, "squared", True)
    Vm, K = model.constants_["value"]
    assert model.predict(X.assign(conc=500.0))[0] == pytest.approx(Vm * 500 / (K + 500), rel=1e-14)


def test_one_name_is_one_constant_in_the_fit_and_in_its_intervals():
    twice, once = fitted("Vm - 2*K*Vm/(2*K + 2*conc)"), fitted(MENTEN)
    pd.testing.assert_frame_equal(twice.constants_, once.constants_, rtol=1e-7)
    far = X.assign(conc=X["conc"] / 3)
    np.testing.assert_allclose(twice.predict_interval(far), once.predict_interval(far), rtol=1e-6)


@pytest.mark.parametrize(
    ("form", "span", "constants"),
    [
        ("V*x/(K + x)", (1e-9, 1e-7), {"V": 3e-4, "K": 2e-8}),
        ("L/(1 + exp(-k*(x - m)))", (1950, 2020), {"L": 8e6, "k": 0.13, "m": 1991}),
        ("A*exp(-x/t)*sin(w*x + p)", (0, 0.02), {"A": 2, "t": 0.008, "w": 4100, "p": -2.5}),
        ("a*exp(-b*x) + c*exp(-d*x)", (0, 9), {"a": 2, "b": 0.3, "c": 5, "d": 2.5}),
        ("A/s*exp(-((x - m)/s)**2)", (400, 500), {"A": 3, "s": 4, "m": 451}),
        ("a*log10(x) + sinh(b*x)", (1, 9), {"a": 5, "b": 0.3}),
    ],
)
def test_no_start_is_needed_and_symmetries_are_settled(form, span, constants):
    x = np.linspace(*span, 150)
    target = noisy(eval(form, vars(np) | constants | {"x": x}), 0.002)
    found = fitted(form, {"x": x}, target).constants_["value"]
    assert found.to_dict() == pytest.approx(constants, rel=0.05)


def test_a_start_chooses_among_equal_answers():
    x = np.linspace(0, 9, 60)
    target, form = noisy(2 * np.exp(-0.3 * x) + 5 * np.exp(-2.5 * x)), "a*exp(-b*x) + c*exp(-d*x)"
    values = fitted(form, {"x": x}, target, start={"b": 3, "d": 0.2}).constants_["value"]
    assert values["b"] > 2 > values["d"]


def test_limits_and_fixed_values():
    held, limited = fitted(MENTEN, fixed={"K": 0.1}), fitted(MENTEN, limits={"K": (0.1, None)})
    expected = classical(lambda Vm: Vm * CONC / (0.1 + CONC), [200], y)
    assert_classical(held.constants_.loc[["Vm"]], expected)
    assert held.constants_.loc["K"].tolist() == [0.1, 0, 0.1, 0.1]
    np.testing.assert_allclose(limited.constants_["value"], held.constants_["value"], rtol=1e-8)
    capped = fitted("Vm[state]*conc/(K + conc)", limits={"Vm": (0, 190)}).levels_["value"]
    assert capped[0] == 190 > capped[1]
    assert fitted(MENTEN, fixed={"K": 1, "Vm": 2}).predict(X) == pytest.approx(
        2 * CONC / (1 + CONC)
    )


def test_each_level_has_its_own_constant():
    model = fitted("Vmax[state]*conc/(K + conc)")
    values, errors = classical(
        lambda a, b, K: np.where(IS_TREATED, a, b) * CONC / (K + CONC), [200, 160, 0.1], y
    )
    assert_classical(model.levels_[:2], (values[:2], errors[:2]))
    assert_classical(model.constants_, (values[2:], errors[2:]))
    assert model.form_.to_infix() == "Vmax[state]*conc/(K + conc)"


def test_two_categories_and_levels_far_apart():
    rng = np.random.default_rng(1)
    x, site, day = rng.uniform(0, 100, 600), rng.integers(3, size=600), rng.integers(2, size=600)

    def peak(*values):
        height, place, width = np.split(np.array(values), [2, 5])
        return height[day] * np.exp(-(((x - place[site]) / width) ** 2))

    truth = [2, 3, 15, 50, 85, 4]
    target, table = noisy(peak(*truth)), {"x": x, "site": site, "day": day == 1}
    model = fitted("h[day]*exp(-((x - m[site])/w)**2)", table, target)
    found = pd.concat([model.levels_.query("rows > 0"), model.constants_])
    assert_classical(found, classical(peak, truth, target))


def test_intervals_hold_their_share():
    rng, shares = np.random.default_rng(0), []
    for _ in range(40):
        x, group = rng.uniform(0.1, 5, 240), np.arange(240) % 4
        table = pd.DataFrame({"x": x, "group": group})
        target = (1 + group) * x / (1 + x) + rng.normal(0, 0.1, 240)
        low, high = fitted("V[group]*x/(K + x)", table[:40], target[:40]).predict_interval(
            table[40:]
        )
        shares.append(np.mean((low < target[40:]) & (target[40:] < high)))
    assert 0.86 < np.mean(shares) < 0.95


@pytest.mark.parametrize("loss", ["absolute", "relative", "robust", "poisson", 0.8])
def test_every_loss_is_minimised(loss):
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 3, 400)
    target = rng.poisson(300 * np.exp(-0.7 * x)).astype(float)
    model = fitted("A*exp(-k*x)", {"x": x}, target, loss=loss)
    assert model.loss_ == str(loss)
    assert model.constants_["value"].tolist() == pytest.approx([300, 0.7], rel=0.08)
    residuals, predicted = target - model.predict({"x": x}), model.predict({"x": x})
    balance = {
        "absolute": np.mean(residuals < 0) - 0.5,
        0.8: np.mean(residuals < 0) - 0.8,
        "relative": 1e4 * np.mean(residuals / predicted),
        "poisson": 1e3 * np.mean(residuals),
        "robust": np.median(residuals) / 100,
    }
    assert abs(balance[loss]) < 0.015


def test_only_overwhelming_evidence_leaves_least_squares():
    rng, x = np.random.default_rng(0), np.linspace(0, 10, 60)
    target = noisy(3 + 2 * x)
    target[7] += 50
    model = fitted("a + b*x", {"x": x}, target)
    assert (model.loss_, model.outliers_.tolist()) == ("robust", [7])
    assert model.constants_["value"].tolist() == pytest.approx([3, 2], rel=0.02)
    for rate, loss in (0.15, "squared"), (1.0, "relative"):
        target = np.exp(rate * x) * (1 + 0.05 * rng.normal(size=60))
        assert fitted("A*exp(k*x)", {"x": x}, target).loss_ == loss


def test_a_classifier_takes_the_form_as_log_odds():
    rng = np.random.default_rng(0)
    dose = rng.uniform(0, 4, 300)
    labels = np.where(rng.random(300) < 1 / (1 + np.exp(3 - 1.5 * dose)), "lives", "dies")
    model = SymbolicClassifier(form="a + b*dose").fit({"dose": dose}, labels)
    peer = LogisticRegression(C=1e12, tol=1e-12).fit(dose[:, None], labels)
    shares, design = peer.predict_proba(dose[:, None]), np.column_stack([np.ones(300), dose])
    errors = np.sqrt(np.diag(np.linalg.inv(design.T * shares.prod(axis=1) @ design)))
    assert_classical(model.constants_, ([*peer.intercept_, *peer.coef_[0]], errors))
    np.testing.assert_allclose(model.predict_proba({"dose": dose}), shares, atol=1e-5)
    with pytest.raises(ValueError, match="two classes, and the target has 3"):
        model.fit({"dose": dose}, np.arange(300) % 3)


def test_rows_with_gaps_are_left_out():
    with pytest.warns(UserWarning, match=r"left out 1 row\(s\) with no 'conc'"):
        model = fitted(MENTEN, X.assign(conc=X["conc"].mask(X.index == 0)))
    pd.testing.assert_frame_equal(model.constants_, fitted(MENTEN, X[1:], y[1:]).constants_)


def test_refit_exports_and_files(tmp_path):
    form = "Vm[state]*conc/(K + conc)"
    model = fitted(form, X[: 12 + 6], y[: 12 + 6], limits={"K": (0, np.inf)}).refit(X, y)
    pd.testing.assert_frame_equal(model.constants_, fitted(form).constants_)
    for language in "python", "c", "sql":
        computed = getattr(exported, language)(model.export(language), X)
        np.testing.assert_allclose(computed, model.predict(X), rtol=1e-12)
    model.save(tmp_path / "model.json")
    copies = gpmark.load(tmp_path / "model.json"), pickle.loads(pickle.dumps(model))
    for other in (*copies, gpmark.load(SAMPLE), clone(copies[0]).fit(X, y)):
        np.testing.assert_allclose(other.predict_interval(X), model.predict_interval(X), rtol=1e-7)
        pd.testing.assert_frame_equal(other.refit(X, y).levels_, model.levels_)
    assert "form that was given" in model.report(tmp_path / "page.html", X, y).read_text("utf-8")


def test_a_fitted_form_is_a_form(tmp_path):
    fitted(fitted(MENTEN).form_).save(tmp_path / "model.json")
    assert gpmark.load(tmp_path / "model.json").form == MENTEN


def law_table(rows=300, high=5):
    return pd.DataFrame(np.random.default_rng(rows).uniform(1, high, (rows, 3)), columns=[*"cTp"])


@pytest.mark.parametrize(
    ("law", "form", "constants"),
    [
        ("2.5*c**1.5/T + 0.4*p*T", "A*c**n*f(T) + g(p, T)", {"A": 2.5, "n": 1.5}),
        ("4*c/(0.5*T**2 + c)", "V*c/(f(T) + c)", {"V": 4}),
        ("p*(c**2 - T**2)", "p*(f(c) - f(T))", {}),
        ("p*(c - 0.7*T)**2", "p*f(c - v*T)", {"v": 0.7}),
    ],
)
def test_unknown_functions_are_found_and_stop_the_search(law, form, constants):
    table, far = law_table(), law_table(50, 20)
    model = fitted(form, table, table.eval(law))
    np.testing.assert_allclose(model.predict(far), far.eval(law), rtol=1e-7)
    assert model.constants_["value"][list(constants)].to_dict() == pytest.approx(constants)
    assert model.evaluations_ < model.DEFAULT_EVALUATIONS / 2
    before = model.form_
    assert model.refit(far, far.eval(law)).form_ == before


def test_the_limit_on_a_form_counts_the_nodes_of_own_functions():
    functions = ["+ *", {"h": "sin(" * 120 + "a" + ")" * 120}]
    with pytest.raises(ValueError, match=r"written out the form has 18,005 nodes.* at most 500"):
        fitted("a*" + "h(" * 150 + "b*conc" + ")" * 150, functions=functions)


def test_a_refit_keeps_a_column_that_the_found_function_ignores():
    table = law_table(40)
    model = fitted("f(c, T)", table, 2 * table["c"])
    assert model.tree_.variables == ("c",)
    np.testing.assert_allclose(model.refit(table, 3 * table["c"]).predict(table), 3 * table["c"])


def test_an_unknown_function_reads_only_its_arguments_at_any_thread_count():
    table = law_table()
    target = noisy(table.eval("c*T**2 + p").to_numpy())
    options = {"max_evaluations": 6000, "random_state": 1}
    one, two = (fitted("c*f(T)", table, target, n_jobs=jobs, **options) for jobs in (1, 2))
    assert one.tree_ == two.tree_
    np.testing.assert_allclose(
        one.predict(table.assign(c=2 * table["c"], p=0)), 2 * one.predict(table)
    )


@pytest.mark.parametrize(
    ("form", "options", "message"),
    [
        ("Vm*conc/(K + conc", {}, r"cannot be read.*missing '\)'"),
        ("rate = Vm*conc", {}, "only the right side"),
        ("Vm*conc/(K + cocn)", {}, "cocn in the form is no column; did you mean conc"),
        ("Vm*Conc/(K + Conc)", {}, "did you mean conc"),
        ("Vm*S/(K + S)", {}, "every name in the form is a constant.*conc, state"),
        ("a*conc + rate", {}, "the target"),
        ("a*b*conc", {}, "cannot tell b from a"),
        ("a*b*f(conc)", {}, "cannot tell b from a"),
        ("a[state] + b + c*conc", {}, r"cannot tell b from a\[state\]"),
        ("a*conc + b - b", {}, "do not determine b"),
        ("a*conc + state", {}, "'state' is a category"),
        ("a[stat]*conc", {}, "levels of 'stat'"),
        ("a[state]*conc + a", {}, "uses a in two ways"),
        ("a*expp(conc)", {}, "did you mean exp"),
        ("a*arcsinh(conc)", {}, "not a built-in function"),
        ("K(1 + conc) + K", {}, r"a product needs its \*"),
        ("f(g(conc))", {}, "another within it"),
        ("f(conc) + f(conc, conc)", {}, r"1 argument\(s\) in one place and 2"),
        ("a*log(-conc)", {}, "undefined on some row"),
        ("a*conc[-1]", {}, "no lag"),
        (MENTEN, {"start": {"k": 1}}, "start names 'k', but the form's constants are Vm, K"),
        (MENTEN, {"start": {"K": np.nan}}, r"start\['K'\]"),
        (MENTEN, {"limits": {"K": (2, 1)}}, "limits of K must rise"),
        (MENTEN, {"limits": {"K": (0, 1)}, "fixed": {"K": 2}}, "beyond its limits"),
        (MENTEN, {"initial": "conc"}, "go in start"),
        (None, {"fixed": {"K": 2}}, "there is none"),
    ],
)
def test_bad_forms(form, options, message):
    with pytest.raises(ValueError, match=message):
        fitted(form, **options)


def test_too_few_rows():
    with pytest.raises(ValueError, match="2 values to fit"):
        fitted(MENTEN, X[1:3], y[1:3])
    with pytest.raises(ValueError, match=r"K\[state\] at the level 'untreated' from Vm\[state\]"):
        fitted("Vm[state]*conc/(K[state] + conc)", X[:14], y[:14])


def test_the_command(run):
    TABLE.to_csv("rates.csv", index=False)
    start = "fit rates.csv --target rate --form 'Vm[state]*conc/(K + conc)'"
    printed = run(f"{start} --limits K=0: --start K=1 Vm=100 --out model.json")
    assert "Vm[treated] = 208.63 ± 5.8" in printed.out
    predicted = pd.read_csv(io.StringIO(run("predict model.json rates.csv").out))["prediction"]
    np.testing.assert_allclose(predicted, fitted("Vm[state]*conc/(K + conc)").predict(X))
    assert json.loads(run(f"{start} --fixed K=0.5 --json").out)["constants"]["K"]["value"] == 0.5
    TABLE.assign(conc=X["conc"].mask(X.index == 0)).to_csv("rates.csv", index=False)
    assert json.loads(run(f"{start} --json").out)["rows"] == 22
    assert "which is no input" in run(f"{start} --ignore conc", status=2).err
