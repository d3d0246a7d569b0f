"""Exact formulas from noise-free data, in the plainest form."""

import numpy as np
import pytest
from estimators import members

from gpmark import SymbolicRegressor, Tree, evaluate

COLUMNS = dict(zip("abcd", np.random.default_rng(0).uniform(1, 2, (4, 200)), strict=True))
FAR_AWAY = {name: 3 * values + 1 for name, values in COLUMNS.items()}


def fitted(law, **options):
    target = evaluate([Tree.from_infix(law)], COLUMNS)[0]
    return SymbolicRegressor(max_evaluations=60_000, random_state=0, **options).fit(COLUMNS, target)


@pytest.mark.parametrize(
    "law",
    [
        "a*b/sqrt(c**2 + 3*d**2)",
        "-a/(1 + b*c/d**2)**2",
        "(a*b + c*d)/(a + c)",
        "a*exp(-0.5*b*c/d)",
        "a**3/(exp(b*c/d) - 1)",
        "sqrt(a*b/(c*d))",
    ],
)
def test_a_law_is_found_and_written_about_as_briefly_as_it_was_given(law):
    truth, model = Tree.from_infix(law), fitted(law)
    assert model.predict(FAR_AWAY) == pytest.approx(evaluate([truth], FAR_AWAY)[0], rel=1e-8)
    assert model.tree_.size <= truth.size + 2


@pytest.mark.parametrize("functions", ["+ - * /", "+ * / sqrt", "+ * / log sin", "+ * sqrt exp"])
def test_a_template_leaves_no_function_that_was_not_given(functions):
    model = fitted("sqrt(a)*exp(b/c)/(1 + d**1.7)", functions=functions, max_size=25)
    used = {node.name for _ in members(model) for node in model.tree_.nodes if node.arity}
    assert used <= {"+", "-", "*", *functions.split()}


def test_templates_are_the_same_on_any_cpu_and_thread_count(fresh_python):
    code = """
import gpmark
table = gpmark.datasets.load("braking")
model = gpmark.SymbolicRegressor(max_evaluations=20_000, random_state=1, n_jobs={})
print(list(model.fit(table.iloc[:32, :-1], table.distance[:32]).front_.formula))
"""
    assert fresh_python(code.format(1)) == fresh_python(code.format(4), GPMARK_VECTOR="portable")


def test_noise_in_very_many_columns_gets_no_formula():
    rng = np.random.default_rng(0)
    fits = [
        SymbolicRegressor(max_evaluations=2000, random_state=0).fit(
            rng.normal(size=(60, 3000)), rng.normal(size=60)
        )
        for _ in range(5)
    ]
    assert np.median([model.tree_.size for model in fits]) == 1
