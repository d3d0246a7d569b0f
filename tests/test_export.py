"""`export` computes what `predict` does, inside the domain and far outside it."""

import itertools
import random

import exported
import numpy as np
import pandas as pd
import pytest
from estimators import quick, record, table
from exported import RUNNERS, WITH_LABELS

from gpmark import SymbolicClassifier, SymbolicRegressor, SystemIdentifier, Tree, evaluate
from gpmark._functions import BUILT_IN
from gpmark.io._models import Front, Member

DOMAIN = {"a": (0.5, 4.0), "b": (-2.0, 3.0)}
VALUES = [-1.7e308, -1e300, -900.0, -1.5, -1e-300, 0.0, 1e-300, 0.7, 1.0, 2.5, 30.0, 1e5, 1e300]
ROWS = pd.DataFrame(itertools.product(VALUES, repeat=2), columns=list(DOMAIN))
INSIDE = pd.DataFrame(np.random.default_rng(0).uniform([0.5, -2], [4, 3], (40, 2)), columns=[*"ab"])
FORMULAS = [
    "2.5",
    "2*a - 3*b + 0.5",
    "1.5*a**1.7/(0.3 + a)",
    "b/a**2 - log(a)*sqrt(a + b**2)",
    "3*exp(-0.5*b**2)/exp(2*a)",
    "exp(exp(a))*exp(b)**3",
    "a**b + b**(-2)",
    "1/(a - 1) + tanh(b)/b",
    "3*(a > 2) + b*(b < a)/(a > 1)",
    "abs(a - 2)*min(a, b) - max(b, 0.5)/tan(0.3*a) + tan(b)",
    "asin(0.9*sin(b)) + acos(b/a)*atan(a/b)",
    "sqrt(1 - erf(b)) + acos(erf(a))",
]
TEXTS = ['it\'s "a" \\', "*/ ??/ -- );\n=1+1", "温度", "v0", "t0", "x" * 300]
each_language = pytest.mark.parametrize("language", RUNNERS)


def model_of(*formulas, is_law=True, domain=DOMAIN, classes=None):
    """A model with these formulas, so that no test depends on what a search finds."""
    model = SymbolicRegressor() if classes is None else SymbolicClassifier()
    trees = tuple(one if isinstance(one, Tree) else Tree.from_infix(one) for one in formulas)
    model._front = Front((Member(trees, 0.0, is_law),), 0, domain)
    model._names, model.target_name_ = tuple(domain), "y"
    if classes is not None:
        model.classes_ = np.array(classes)
    return model


def assert_exports(model, language, X=ROWS):
    expected, text = model.predict(X), model.export(language)
    assert np.isfinite(expected).all(), model.formula_
    found = RUNNERS[language](text, X)
    np.testing.assert_allclose(found, expected, 1e-9, 1e-100, err_msg=model.formula_)


def random_tree(rng, depth, functions):
    if depth > 0 and rng.random() < 0.85:
        name = rng.choice(functions)
        arguments = (random_tree(rng, depth - 1, functions) for _ in range(BUILT_IN[name]))
        return f"({name} {' '.join(arguments)})"
    number = rng.choice([1.0, 1.0, -1.0, 2.0, -2.0, 0.0, 0.5, rng.uniform(-3, 3)])
    return f"{number}*{rng.choice('ab')}" if rng.random() < 0.7 else str(number)


@each_language
@pytest.mark.parametrize("is_law", [True, False])
def test_formulas(language, is_law):
    for formula in FORMULAS:
        assert_exports(model_of(formula, is_law=is_law), language)


@each_language
def test_every_function(language):
    for name, arity in BUILT_IN.items():
        call = f"({name} {' '.join(['-1.0*a', 'b', '(< a b)'][:arity])})"
        assert_exports(model_of(Tree.parse(f"(- 9 (/ {call} 2))")), language)


@pytest.mark.parametrize("language", ["sql", "excel", "infix"])
def test_random_arithmetic(language):
    rng, functions = random.Random(0), ["+", "-", "*", "/", "neg", "square", "sqrt", "min"]
    for _ in range(40):
        assert_exports(model_of(Tree.parse(random_tree(rng, 4, functions))), language)


def test_guards_keep_any_formula_finite_and_leave_its_values_in_the_domain():
    rng = random.Random(1)
    for functions in (list(BUILT_IN), ["*", "/", "-", "pow", "exp", "log", "sqrt", "cube"]) * 400:
        tree = Tree.parse(random_tree(rng, 3, functions))
        model = model_of(tree, is_law=rng.random() < 0.7)
        assert np.isfinite(model.predict(ROWS)).all(), tree
        parts, pending = [], [tree]
        while pending:
            parts.append(pending.pop())
            pending += parts[-1].children
        values = evaluate(parts, INSIDE)
        is_ordinary = ((abs(values) < 1e30) & (abs(values) > 1e-30)).all(axis=0)
        # A negative number has a power only by chance, where an exponent that varies is whole.
        for part in parts:
            if part.name == "pow" and part.children[1].size + len(part.children[1].variables) > 1:
                is_ordinary &= evaluate(part.children[:1], INSIDE)[0] > 0
        found = model.predict(INSIDE)[is_ordinary]
        np.testing.assert_allclose(found, values[0, is_ordinary], 1e-9, err_msg=str(tree))


def test_the_series_for_erf_in_sql():
    X = pd.DataFrame({"b": np.r_[np.linspace(-7, 7, 2001), np.geomspace(1e-300, 1, 300)]})
    model = model_of("erf(b)", domain={"b": (-7, 7)})
    np.testing.assert_allclose(exported.sql(model.export("sql"), X), model.predict(X), 1e-15)


def test_guards_stand_only_where_they_are_needed():
    held = model_of("sqrt(a**2 + b**2)/a + log(a)", is_law=False).export("infix")
    a, b = "Min(Max(a, 0.5), 4)", "Min(Max(b, -2), 3)"
    assert held == f"sqrt({a}**2 + {b}**2)/{a} + log({a})"
    held = model_of("tan(a) + asin(0.2*a) + acos(a)", is_law=False).export("infix")
    assert held == f"tan({a}) + asin(0.2*{a}) + acos(Min({a}, 1))"
    assert model_of("a*exp(a) + a").export("c").count("fmax(v0") == 1
    assert model_of("a*exp(a) + a").export("python").count("np.maximum(a") == 1


@each_language
@pytest.mark.parametrize("layer", ["(/ b {})", "(pow {} a)", "(pow {} 0.7)", "(log (exp {}))"])
def test_the_deepest_formula_of_fifty_nodes(language, layer):
    text = "a"
    for _ in range(24):
        text = layer.format(text)
    assert_exports(model_of(Tree.parse(text)), language, INSIDE[:5])


@each_language
def test_any_column_names(language):
    X = pd.DataFrame(np.arange(18).reshape(3, 6) - 2, columns=TEXTS)
    quoted = [name.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") for name in TEXTS]
    formula = '"{5}"/"{4}" + 2*"{3}" + 3*"{2}" + 4*"{1}" + 5*"{0}"'.format(*quoted)
    assert_exports(model_of(formula, domain=dict.fromkeys(TEXTS, (1, 12))), language, X)


@pytest.mark.parametrize("language", WITH_LABELS)
@pytest.mark.parametrize(
    "classes", [[False, True], [-1, 7, 9], [0.5, 2.0], TEXTS[:2], [*TEXTS[1:3], TEXTS[5]]]
)
def test_a_classifier_gives_its_labels(language, classes):
    formulas = ["log(a) - b"] if len(classes) == 2 else ["a - 1", "0", "b/a - 0.1"]
    model = model_of(*formulas, classes=classes)
    found = WITH_LABELS[language](model.export(language), ROWS)
    assert found.tolist() == model.predict(ROWS).tolist()
    assert set(found) == set(classes)
    constant = model_of(*["1", "2", "2"][: len(formulas)], classes=classes)
    assert set(WITH_LABELS[language](constant.export(language), ROWS)) == {classes[1]}


def test_other_labels_are_text():
    days = np.array(["2024-01-01", "2024-01-02"], "M8[ns]")
    assert "'2024-01-02T00:00" in model_of("b", classes=days).export("sql")
    assert '"9007199254740993"' in model_of("b", classes=[0, 2**53 + 1]).export("c")


def test_infix_and_latex_give_a_classifiers_scores():
    model = model_of("a - 1", "0", "b/a", classes=[*"xyz"])
    scores = [exported.infix(line, ROWS) for line in model.export("infix").splitlines()]
    assert (np.transpose(scores) == model.decision_function(ROWS)).all()
    assert len(model.export("latex").splitlines()) == 3


def test_without_a_fill_a_missing_input_gives_no_prediction():
    model, X = model_of("a + b"), pd.DataFrame({"a": [1, np.nan], "b": [1, 1]})
    for language in "python", "c", "sql":
        assert pd.isna(RUNNERS[language](model.export(language), X)).tolist() == [False, True]


@each_language
def test_a_fitted_model(language):
    X, y = table()
    model = quick(SymbolicRegressor).fit(X, y)
    rows = pd.DataFrame(np.vstack([X, 3 * X, 1e300 * X[:5]]), columns=["x0", "x1", "x2"])
    found = RUNNERS[language](model.export(language), rows)
    np.testing.assert_allclose(found, model.predict(rows.to_numpy()), 1e-6, 1e-9)


def test_a_system_is_exported_one_step_ahead():
    u, y = record()
    model = quick(SystemIdentifier, max_evaluations=500).fit(u, y)
    found = exported.python(model.export("python"), {"u": u, "y": y})
    np.testing.assert_allclose(found[model.max_lag_ :], model.predict(u, y)[model.max_lag_ :])
    assert model.export("excel") == model.tree_.to_excel(["u", "y"])
    for language in "c", "sql":
        with pytest.raises(ValueError, match="lags cannot be exported"):
            model.export(language)


def test_options():
    model = model_of("b", is_law=False)
    assert "def speed(X)" in model.export("python", name="speed")
    assert "double speed(const double x[])" in model.export("c", name="speed")
    assert model.export("excel", cells=[*"xyb"], first_row=5) == "=MIN(MAX(1*C5, -2), 3)"
    assert "$F$1" in model.export("excel", cells={"b": "$F$1"})
    for error, message, language, options in [
        (ValueError, "one of python, c, sql", "fortran", {}),
        (ValueError, "C identifier", "c", {"name": "f() {} int g"}),
        (ValueError, "no row -1", "excel", {"first_row": -1}),
        (TypeError, "sql has no option name", "sql", {"name": "f"}),
    ]:
        with pytest.raises(error, match=message):
            model.export(language, **options)
