"""Each export computes what `evaluate` does."""

import csv
import itertools
import random
import shutil
import subprocess
import warnings
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.special
import sympy
from matplotlib.mathtext import MathTextParser

from gpmark import Node, Tree, evaluate, formulas
from gpmark._functions import BUILT_IN

CALLS = [f"({name} {' '.join('abc'[:arity])})" for name, arity in BUILT_IN.items()]
FINITE = [-8.0, -1.0, -0.5, 0.0, 1 / 3, 1.0, 2.0]
SPECIAL = [*FINITE, -0.0, 1e300, -np.inf, np.inf, np.nan]
NAMES = ["E", "I", "N", "lambda", "sin", "x 1", "x_1", "x1", "rate_%", "température", "pi", "np"]
NAMES += ["X", "t0", "v0", "value", "True", "nan", "2", 'a"b\\', "a\nb", "$x$", "{a}", "ﬁ", "fi"]


def grid(values):
    return dict(zip("abc", np.array(list(itertools.product(values, repeat=3))).T, strict=True))


def random_tree(rng, depth, functions=tuple(BUILT_IN), lags=(0,)):
    def text(depth):
        if depth > 0 and rng.random() < 0.85:
            name = rng.choice(functions)
            return f"({name} {' '.join(text(depth - 1) for _ in range(BUILT_IN[name]))})"
        number = rng.choice([1.0, 1.0, -1.0, 2.0, 3.0, -2.0, 0.0, 1e-9, rng.uniform(-3, 3)])
        variable = f"{number}*{rng.choice('abc')}[-{rng.choice(lags)}]"
        return variable if rng.random() < 0.7 else str(number)

    return Tree.parse(text(depth))


def variable(name, coefficient=1.0):
    return Node("variable", name, coefficient, 0, 0)


def weighted_sum(names):
    plus = [Node("function", "+", 1.0, 0, 2)] * (len(names) - 1)
    return Tree.from_nodes(plus + [variable(name, 1.5 + i) for i, name in enumerate(names)])


def by_infix(tree, X):
    return evaluate([Tree.from_infix(tree.to_infix())], X)[0]


def by_python(tree, X):
    namespace = {}
    exec(tree.to_python(), namespace)
    return namespace["formula"](X)


def lambdified(expression, X):
    symbols, modules = [sympy.Symbol(name) for name in X], [{"erf": scipy.special.erf}, "numpy"]
    function = sympy.lambdify(symbols, expression, modules, dummify=True)
    with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
        return function(*X.values()) * np.ones(len(next(iter(X.values()))))


def by_sympy(tree, X):
    return lambdified(tree.to_sympy(), X)


def by_sympify(tree, X):
    return lambdified(sympy.sympify(tree.to_infix()), X)


def assert_computes(export, tree, X, rtol=1e-14):
    expected = evaluate([tree], X)[0]
    found = export(tree, X)
    assert (found.shape, found.dtype) == (expected.shape, expected.dtype)
    np.testing.assert_allclose(found, expected, rtol, err_msg=str(tree))


@pytest.mark.parametrize("export", [by_infix, by_python, by_sympy])
@pytest.mark.parametrize("call", CALLS)
def test_every_function_on_special_values(call, export):
    assert_computes(export, Tree.parse(call), grid(SPECIAL))


@pytest.mark.parametrize("call", CALLS)
def test_sympy_reads_the_infix_text(call):
    assert_computes(by_sympify, Tree.parse(call), grid(FINITE))
    assert_computes(by_sympify, Tree.parse(f"(- 9 (* 2 {call}))"), grid(FINITE))


def test_infix_keeps_every_bit_of_random_trees():
    rng, X = random.Random(0), grid(SPECIAL)
    for functions in (list(BUILT_IN), ["+", "-", "*", "/", "neg", "pow", "square"]) * 300:
        assert_computes(by_infix, random_tree(rng, 4, functions, lags=(0, 0, 2)), X, rtol=0)


def test_python_keeps_every_bit_of_random_trees():
    # NumPy's may differ from ours in the last bit, or in the sign of a zero.
    inexact = {"pow", "exp", "log", "rlog", "sin", "cos", "tan", "tanh", "min", "max"}
    inexact |= {"asin", "acos", "atan", "erf"}
    exact = [name for name in BUILT_IN if name not in inexact]
    rng, X = random.Random(1), grid(SPECIAL)
    for _ in range(300):
        assert_computes(by_python, random_tree(rng, 4, exact, lags=(0, 0, 2)), X, rtol=0)


def test_sympy_agrees_where_random_trees_are_finite():
    rng = random.Random(2)
    X = dict(zip("abc", np.random.default_rng(2).uniform(-2, 2, (3, 30)), strict=True))
    for functions in (list(BUILT_IN), ["+", "-", "*", "%", "sin", "rlog"]) * 30:
        tree = random_tree(rng, 3, functions)
        expected = evaluate([tree], X)[0]
        kept = np.isfinite(expected)
        found = by_sympy(tree, X)[kept]
        np.testing.assert_allclose(found, expected[kept], 1e-6, 1e-12, err_msg=str(tree))
        # Substitution takes another path through SymPy than lambdify does. It makes an undefined
        # part complex, even one that has no effect, as in (pow 1 (max a (sqrt -1*b))).
        parts = [tree]
        for part in parts:
            parts += part.children
        for row in np.flatnonzero(kept & ~np.isnan(evaluate(parts, X)).any(axis=0))[:1]:
            value = tree.to_sympy().subs({name: column[row] for name, column in X.items()})
            assert float(value) == pytest.approx(expected[row]), tree


@pytest.mark.parametrize("export", [by_infix, by_python, by_sympy])
@pytest.mark.parametrize(
    "text",
    [
        "(/ a (- 0.50004 0.50001))",
        "1e-9*a",
        "0.30000000000000004*a",
        "(pow -2 a)",
        "(square (cube 700*a))",
        "(pow -3*a 4)",
        "(/ a 0)",
        "(+ a (/ 1 0))",
        "(max a (sqrt -1))",
        "(pow 999999 (pow 999999 9))",
        "5",
    ],
)
def test_constants_keep_their_digits_and_their_arithmetic(text, export):
    assert_computes(export, Tree.parse(text), grid(FINITE), rtol=1e-15)


@pytest.mark.parametrize(
    ("tree", "infix"),
    [
        ("(- a (- b c))", "a - (b - c)"),
        ("(/ a (* b c))", "a/(b*c)"),
        ("(neg (+ a b))", "-(a + b)"),
        ("(pow -2 a)", "(-2)**a"),
        ("(neg (pow 2 a))", "-2**a"),
        ("(pow a (pow b c))", "a**(b**c)"),
        ("(pow a 3)", "a**3.0"),
        ("(pow a 8)", "a**8.0"),
        ("(pow a 5)", "a**5"),
        ("(square (square (square u)))", "u**8"),
        ("(neg (square (square (+ a b))))", "-(a + b)**4"),
        ("(square " * 7 + "u" + ")" * 7, "(u**64)**2"),
        ("(+ (square 2*a) (cube b))", "(2*a)**2 + b**3"),
        ('(- 2.5*"flow rate"[-2] 1e-9*a)', '2.5*"flow rate"[-2] - 1e-09*a'),
        ("(and a (not (< b c)))", "And(a > 0, Not(b < c))"),
        ("(% a (+ b 1))", "Piecewise((1, Eq(b + 1, 0)), (a/(b + 1), True))"),
        ("(rlog a)", "Piecewise((0, Eq(a, 0)), (log(abs(a)), True))"),
        (
            "(if a (or b c) c)",
            "Piecewise((Piecewise((1, Or(b > 0, c > 0)), (0, True)), a > 0), (c, True))",
        ),
    ],
)
def test_infix_both_ways(tree, infix):
    assert Tree.parse(tree).to_infix() == infix
    assert Tree.from_infix(infix) == Tree.parse(tree)


@pytest.mark.parametrize(
    ("infix", "tree"),
    [
        ("x*2 + -y", "(+ 2*x -1*y)"),
        ("2*(3*x)", "(* 2 3*x)"),
        ("2*x^2", "(* 2 (square x))"),
        ("a^b^c", "(pow a (pow b c))"),
        ("a**-2*b", "(* (pow a -2) b)"),
        (" LN (x) × .5e1\n", "(* (log x) 5)"),
        ("arcsin(a) + ArcCos(b)*arctan(c)", "(+ (asin a) (* (acos b) (atan c)))"),
        ("pi*E", "3.141592653589793*E"),
        ("max(a, b, c)", "(max (max a b) c)"),
        ("aq(a, pdiv(b, rlog(c)))", "(aq a (% b (rlog c)))"),
        ("Piecewise((2, Eq(a, b)), (3, True))", "(if (eq a b) 2 3)"),
    ],
)
def test_other_spellings(infix, tree):
    assert Tree.from_infix(infix) == Tree.parse(tree)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "expected a number"),
        ("a +", "at the end"),
        ("2x", r"character 2 .*needs its \*"),
        ("(a", "missing"),
        ("a)", "without a"),
        ("sin()", "expected a number"),
        ("sin(a, b)", "takes 1 argument"),
        ("gamma(a)", "unknown function gamma"),
        ("a % b", "pdiv"),
        ("a < b < c", "do not chain"),
        ("a <= b", "expected a number"),
        ("(a, b)", "only in Piecewise"),
        ("Piecewise((a, b > 0))", "last one with True"),
        ("1e999", "finite"),
        ("a[1]", "a lag is written"),
        ("os.system", "double quotes"),
    ],
)
def test_bad_formulas(text, message):
    with pytest.raises(ValueError, match=message):
        Tree.from_infix(text)


def test_rounding_is_for_display_only():
    tree = Tree.parse("(+ 1.23456789*x -98765.4321)")
    assert formulas.to_infix(tree, digits=3) == "1.23*x - 98800"
    assert formulas.to_latex(tree, digits=3) == r"1.23 \cdot x - 98800"
    assert tree.to_infix() == "1.23456789*x - 98765.4321"
    with pytest.raises(ValueError, match="digits"):
        formulas.to_infix(tree, digits=0)


@pytest.mark.parametrize("export", [by_infix, by_python, by_sympy])
def test_awkward_names_survive(export):
    X = dict(zip(NAMES, np.random.default_rng(0).random((len(NAMES), 4)), strict=True))
    assert_computes(export, weighted_sum(NAMES), X)


def test_the_python_function_takes_what_evaluate_does():
    X = np.arange(12).reshape(4, 3)
    assert_computes(by_python, Tree.parse("(/ x2[-1] x0)"), X)
    assert_computes(by_python, Tree.parse("(+ a[-9] b)"), pd.DataFrame(X, columns=list("abc")))
    assert_computes(by_python, Tree.parse("x1"), pd.DataFrame(X))
    assert_computes(by_python, Tree.parse("2"), X)
    assert "def area(X)" in Tree.parse("x").to_python("area")
    with pytest.raises(ValueError, match="identifier"):
        Tree.parse("x").to_python("f(): pass #")


@pytest.mark.parametrize("table", [dict, pd.DataFrame, pl.DataFrame, pa.table, pa.record_batch])
def test_the_python_function_reads_any_table_by_name(table):
    X = table({"x1": [1.0, 2.0, None], "id": [7, 8, 9], "x0": [10.0, 20.0, 30.0]})
    np.testing.assert_array_equal(by_python(Tree.parse("(+ x0 x1)"), X), [11, 22, np.nan])
    np.testing.assert_array_equal(by_python(Tree.parse("(- id x0)"), X), [-3, -12, -21])
    np.testing.assert_array_equal(by_python(Tree.parse("2"), X), [2, 2, 2])


def test_the_python_function_reads_fields_and_labels_that_are_not_text():
    X = pd.DataFrame({"x1": [1.0, 2.0], "x0": [10.0, 20.0]})
    assert_computes(by_python, Tree.parse("(- x0 x1)"), X.to_records(index=False))
    assert_computes(by_python, Tree.parse('(- "2020" "2021")'), X.set_axis([2021, 2020], axis=1))
    assert_computes(by_python, Tree.parse("x0"), X.set_axis([0, "x0"], axis=1))
    assert_computes(by_python, Tree.parse("x0"), X.set_axis([1, 0], axis=1))


@pytest.mark.parametrize(
    "text",
    [
        "(% a (% b (% a b)))",
        "(% a (% b (% c (% a b))))",
        "(/ a (rlog b))",
        "(/ a (< b 1))",
        "(/ a (* c (square (if b 0 c))))",
        "(* a (pow (> b 0) -1))",
        "(exp (neg (log (rlog a))))",
        "(pow 0 (neg a))",
        "(< 1e-9*a -2.0774245953337487*a)",
        "(+ (rlog (< a b)) (rlog (> a c)))",
    ],
)
def test_lambdify_of_cases_within_cases_and_divisors(text):
    assert_computes(by_sympy, Tree.parse(text), grid(FINITE))


def test_nested_squares_are_one_power():
    tree = Tree.parse("(square (square (square u)))")
    assert tree.to_latex() == "{u}^{8}"
    assert tree.to_excel() == "=POWER(A2, 8)"
    assert str(tree.to_sympy()) == "u**8"


def test_latex():
    tree = Tree.parse('(/ (square (- x0 1e-9*lambda)) (sqrt "rate_%"))')
    numerator = r"{\left(x_{0} - 1 \cdot 10^{-9} \cdot \lambda\right)}^{2}"
    assert tree.to_latex() == r"\frac{" + numerator + r"}{\sqrt{\mathrm{rate\_\%}}}"
    assert Tree.parse(r'"$\\end{a}"').to_latex() == r"\text{\$\textbackslash{}end\{a\}}"
    assert len({Tree.from_nodes([variable(name)]).to_latex() for name in NAMES}) == len(NAMES)
    for call in CALLS:
        MathTextParser("path").parse(f"${Tree.parse(f'(square {call})').to_latex()}$")


def test_excel_cells():
    tree = Tree.parse("(- (neg (square b)) 2*a[-1])")
    assert tree.to_excel() == "=-POWER(A3, 2) - 2*B2"
    assert tree.to_excel([*map(str, range(26)), "a", "b"]) == "=-POWER(AB3, 2) - 2*AA2"
    assert tree.to_excel({"a": "Data!$C9", "b": "speed"}) == "=-POWER(speed, 2) - 2*Data!$C8"
    assert Tree.parse("(< x2 x0)").to_excel() == "=IF(1*C2 < 1*A2, 1, 0)"
    for cells, message in [
        (["a"], "no place for the variable 'b'"),
        (["a", "b", "a"], "two columns"),
        ({"a": "A1", "b": "B1"}, "above its cell"),
        ({"a": "A2", "b": "1+RAND()"}, "such as B2"),
    ]:
        with pytest.raises(ValueError, match=message):
            tree.to_excel(cells)


@pytest.mark.parametrize(
    ("tree", "formula"),
    [
        ("a", "=1*A2"),
        ("(max a 0.5)", "=MAX(1*A2, 0.5)"),
        ("(min (neg -1*a) 2*b)", "=MIN(1*A2, 2*B2)"),
        ("(if a b 2)", "=IF(1*A2 > 0, 1*B2, 2)"),
        ("(not a)", "=IF(NOT(1*A2 > 0), 1, 0)"),
        ("(% a b)", "=IF(1*B2 = 0, 1, A2/B2)"),
        ("(rlog a)", "=IF(1*A2 = 0, 0, LN(ABS(A2)))"),
    ],
)
def test_a_cell_that_holds_a_truth_value_is_made_a_number(tree, formula):
    """Excel's MIN and MAX skip TRUE in a cell, and to its comparisons FALSE is greater than 0."""
    assert formulas.to_excel(tree) == formula


@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")
def test_a_spreadsheet_computes_the_same(tmp_path):
    rng, X = random.Random(3), pd.DataFrame(grid(FINITE))[::4].reset_index(drop=True)
    signs = ["+", "-", "*", "neg", "square", "cube", "aq", "abs", "min", "if", "and", "<"]
    trees = [*map(Tree.parse, CALLS), *(random_tree(rng, 3, signs) for _ in range(40))]
    with open(tmp_path / "in.csv", "w", newline="") as file:
        for row, values in enumerate(X.to_numpy().tolist(), 1):
            cells = {name: f"{name.upper()}{row}" for name in X}
            values = [{0: "=FALSE()", 1: "=TRUE()"}.get(x, x) if row % 2 else x for x in values]
            csv.writer(file).writerow(values + [tree.to_excel(cells) for tree in trees])
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", "csv", "--outdir", "out", "in.csv"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    sheet = pd.read_csv(tmp_path / "out/in.csv", header=None).apply(pd.to_numeric, errors="coerce")
    for tree, found in zip(trees, sheet.to_numpy().T[3:], strict=True):
        expected = evaluate([tree], X)[0]
        expected[np.isinf(expected)] = np.nan
        np.testing.assert_allclose(found, expected, 1e-12, 1e-13, err_msg=tree.to_excel())


def test_dot_shades_the_marker():
    lines = Tree.parse("(+ (sin 2*x) 1)").to_dot(marker=(1, 1)).splitlines()
    assert [line.split('"')[1] for line in lines if "filled" in line] == ["sin", "1.0"]
    assert [line.strip() for line in lines if "->" in line] == [
        "n0 -> n1;",
        "n1 -> n2;",
        "n0 -> n3;",
    ]
    with pytest.raises(ValueError, match="levels"):
        Tree.parse("x").to_dot(marker=(0, 0))


@pytest.mark.skipif(not shutil.which("dot"), reason="needs Graphviz")
def test_graphviz_shows_names_as_they_are():
    tree = weighted_sum(['"]; x [', "\\N", "<b>", "&lt;", "température"])
    svg = subprocess.run(["dot", "-Tsvg"], input=tree.to_dot().encode(), capture_output=True).stdout
    texts = [text.text for text in ElementTree.fromstring(svg).findall(".//{*}text")]
    assert set(texts) == {"+", *(str(Tree.from_nodes([x])) for x in tree.nodes if x.arity == 0)}


def test_opaque_functions_are_shown_but_never_taken_for_ours():
    tree = Tree.parse('(div x ("log" y))', opaque=True)
    assert tree.to_infix() == 'div(x, "log"(y))'
    assert str(tree.to_sympy()) == "div(x, opaque_log(y))"
    assert tree.to_latex().startswith(r"\mathrm{div}")
    for export in (tree.to_python, tree.to_excel):
        with pytest.raises(ValueError, match="known by name alone"):
            export()


def nested(call, depth):
    return Tree.parse(f"({call} " * depth + "a" + ")" * depth)


def test_deep_trees_work_or_meet_a_stated_limit():
    tree, X = nested("- b", 5000), grid(FINITE)
    assert_computes(by_infix, tree, X)
    assert_computes(by_python, tree, X)
    assert_computes(by_python, nested("% b", 5000), X)
    assert nested("- b", 1000).to_sympy() == sympy.Symbol("a")
    assert tree.to_latex().count(r"\left(") == 4999
    assert tree.to_dot().count("->") == 10_000
    assert str(nested("sin", 50).to_sympy()).count("sin") == 50
    for export, limit in [
        (nested("sin", 51).to_sympy, "50 levels"),
        (tree.to_sympy, "3,000 nodes"),
        (nested("sin", 65).to_excel, "64 functions"),
        (tree.to_excel, "characters"),
        (nested("rlog", 100).to_infix, "1,000,000 characters"),
        (nested("sin", 10_001).to_infix, "10,000 levels"),
        (lambda: Tree.from_infix("(" * 10**5 + "a" + ")" * 10**5), "50,000 deep"),
    ]:
        with pytest.raises(ValueError, match=limit):
            export()


def test_from_nodes_is_the_inverse_of_nodes():
    tree = Tree.parse('(+ (f 2*"a b"[-1] -0.0) (sin x))', opaque=True)
    assert Tree.from_nodes(iter(tree.nodes)) == tree


@pytest.mark.parametrize(
    ("nodes", "message"),
    [
        ([], "lacks 1"),
        ([variable("a"), variable("b")], "more than one tree"),
        ([variable("a", np.nan)], "finite"),
        ([Node("variable", "a", 1.0, -1, 0)], "a lag must be"),
        ([Node("constant", None, 1.0, 1, 0)], "only a variable"),
        ([Node("constant", "a", 1.0, 0, 0)], "a constant without"),
        ([Node("function", "sin", 1.0, 0, 2)], "takes 1"),
        ([Node("function", "sin", 2.0, 0, 1)], "must be 1"),
        ([Node("function", "f", 1.0, 0, 1)], "unknown function"),
        (["a"], "expected a Node"),
    ],
)
def test_bad_nodes(nodes, message):
    with pytest.raises((ValueError, TypeError), match=message):
        Tree.from_nodes(nodes)


def test_a_spreadsheet_power_with_a_known_exponent_has_no_needless_test():
    assert Tree.from_infix("x**4").to_excel() == "=POWER(A2, 4)"
    assert Tree.from_infix("x**-1.5").to_excel() == "=IF(1*A2 < 0, NA(), POWER(A2, -1.5))"
