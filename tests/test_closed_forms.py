"""Constants such as 4π and 1/3 are recognised by a fit, and shown so without changing a bit."""

import itertools
import math

import numpy as np
import pandas as pd
import pytest
import sympy

from gpmark import Node, SymbolicRegressor, Tree, evaluate

UNITS = ["1", "pi", "pi**2", "sqrt(2*pi)", "sqrt(pi)", "sqrt(2)", "sqrt(3)", "exp(1)", "log(2)"]
X = pd.DataFrame(np.random.default_rng(0).uniform(1, 3, (200, 2)), columns=["q", "r"])


def constant(number):
    return Tree.from_nodes([Node("constant", None, number, 0, 0)])


def fitted(y, start, rows=X, **options):
    """It starts from the right form, so that no test depends on what a search finds."""
    model = SymbolicRegressor(max_evaluations=200, initial=[start], random_state=0, **options)
    return model.fit(rows, y)


def test_every_form_is_read_back_as_the_same_leaf():
    shown = set()
    for above, below, unit in itertools.product(range(1, 33), range(1, 33), UNITS):
        texts = [f"{above}*{unit}/{below}", f"-{above}/({below}*{unit})"]
        for number in evaluate(map(Tree.from_infix, texts), {"x": [0]})[:, 0]:
            text = constant(number).to_infix()
            assert Tree.from_infix(text) == constant(number)
            if "." not in text and text not in shown:
                shown.add(text)
                assert float(sympy.sympify(text)) == pytest.approx(number, rel=1e-15, abs=0)
    assert {"4*pi/3", "-1/sqrt(2*pi)", "pi**2/6", "5/9", "exp(1)", "-3/(8*pi)"} <= shown


@pytest.mark.parametrize(
    "text",
    ["4*pi*r**2", "q/(4*pi*r**2)", "q - 2/3*r", "q**(1/3)", "(-pi)**r", "q*(pi/2) - pi**2", "q/pi"],
)
def test_forms_within_formulas(text):
    tree = Tree.from_infix(text)
    assert Tree.from_infix(tree.to_infix()) == tree and "." not in tree.to_infix(digits=2)
    assert sympy.simplify(tree.to_sympy() - sympy.sympify(text)) == 0
    assert not tree.to_sympy().has(sympy.Float)


def test_machines_and_near_misses_get_digits():
    tree = Tree.from_infix("4*pi*r**2")
    assert tree.to_latex() == r"4 \cdot \pi \cdot {r}^{2}"
    assert "12.566370614359172" in tree.to_python() and "12.566370614359172" in tree.to_excel()
    assert constant(math.nextafter(math.pi, 4)).to_infix() == "3.1415926535897936"
    assert constant(0.25).to_infix() == "0.25"


@pytest.mark.parametrize(
    ("name", "number"), [("pi", "pi"), ("π", "2*pi"), ("e", "exp(1)"), ("E", "exp(1)")]
)
def test_a_symbol_gives_way_to_a_variable_of_its_name(name, number):
    tree = Tree.from_infix(f'{number}*"{name}" + 1/3')
    value = tree.nodes[1].number
    assert Tree.from_infix(tree.to_infix()) == tree and tree.to_infix().endswith(" + 1/3")
    assert repr(value) in tree.to_infix() and repr(value) in tree.to_latex()
    assert sympy.lambdify(sympy.Symbol(name), tree.to_sympy())(2) == 2 * value + 1 / 3


@pytest.mark.parametrize("noise", [0, 1e-7])
@pytest.mark.parametrize(
    ("law", "start"),
    [
        ("4*pi*r**2", "r**2"),
        ("q/3", "q"),
        ("q/(4*pi*r**2)", "q/r**2"),
        ("4*pi/3*r**3.0", "r**3"),
        ("exp(-0.5*q**2)/sqrt(2*pi)", "exp(-0.4*q**2)"),
    ],
)
def test_a_fit_shows_them(law, start, noise):
    # Each row is there twice, with opposite errors, so that no draw of noise moves the constant.
    rows, signs = pd.concat([X, X]), np.repeat([1, -1], len(X))
    y = evaluate([Tree.from_infix(law)], rows)[0] + noise * signs
    model = fitted(y, start, rows, loss="squared")
    assert model.formula_ == law
    assert Tree.from_infix(model.formula_) == model.tree_


def test_a_divisor_needs_division_and_room():
    assert fitted(X.q / 3, "q", functions="+ *").formula_ == "1/3*q"
    assert fitted(X.q / 3, "q", max_size=2).formula_ == "1/3*q"


def test_a_constant_that_is_known_roughly_or_differs_keeps_digits():
    noise = np.random.default_rng(1).normal(size=len(X))
    assert "pi" not in fitted(np.pi * X.q + 0.5 * noise, "q").formula_
    assert fitted(3.14159 * X.q, "q").formula_ == "3.14159*q"
