import itertools
from math import inf, nan

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import reference

from gpmark import Tree, evaluate

SPECIAL = [
    0.0,
    -0.0,
    1.0,
    -1.0,
    0.5,
    -2.5,
    2.0,
    -3.0,
    90.0,
    -110.0,
    2.0**70,
    2.0**-70,
    inf,
    -inf,
    nan,
]
EXACT = [name for name in reference.FUNCTIONS if name not in reference.INEXACT]
TABLE = np.array([[1.0, 0.0], [0.0, 1.0], [1.0, 1.0], [1.0, 0.0]])


def normal_columns(rows):
    return dict(zip("xy", np.random.default_rng(rows).normal(size=(2, rows)), strict=True))


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("name", reference.FUNCTIONS)
def test_each_function_on_special_values(name, dtype):
    names = "abc"[: reference.FUNCTIONS[name][0]]
    # The square of 2^70, which aq takes, is beyond float32.
    values = [v for v in SPECIAL if (name, dtype, v) != ("aq", np.float32, 2.0**70)]
    rows = np.array(list(itertools.product(values, repeat=len(names))))
    text, columns = f"({name} {' '.join(names)})", dict(zip(names, rows.T, strict=True))
    with np.errstate(over="ignore"):
        expected = np.array(reference.evaluate(text, columns)).astype(dtype)
    found = evaluate([text], columns, dtype)[0]
    assert found.dtype == dtype
    np.testing.assert_allclose(found, expected, rtol=4 * np.finfo(dtype).eps)


@pytest.mark.parametrize("rows", [1, 7, 20, 257, 600])
def test_random_trees_give_the_references_bits(rng, rows):
    texts = [reference.random_tree(rng, EXACT, depth=4, max_lag=i % 3) for i in range(40)]
    columns = normal_columns(rows)
    expected = [reference.evaluate(text, columns) for text in texts]
    np.testing.assert_array_equal(evaluate(texts, columns), expected)


def test_random_trees_of_every_function_are_close(rng):
    texts, columns = [reference.random_tree(rng, depth=3) for _ in range(300)], normal_columns(20)
    expected = [reference.evaluate(text, columns) for text in texts]
    np.testing.assert_allclose(evaluate(texts, columns), expected, rtol=1e-8, atol=1e-12)


@pytest.mark.parametrize("rows", [1, 64, 65, 17_000])
def test_boolean_trees_match_the_reference(rng, rows):
    texts = [reference.random_tree(rng, reference.LOGIC, numbers=False) for _ in range(50)]
    cases = {"x": np.array([0, 1, 0, 1]), "y": np.array([0, 0, 1, 1])}
    picks = np.random.default_rng(0).integers(4, size=rows)
    found = evaluate(texts, {name: column[picks] for name, column in cases.items()}, bool)
    assert found.dtype == bool
    np.testing.assert_array_equal(
        found, np.array([reference.evaluate(text, cases) for text in texts])[:, picks]
    )


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_threads_and_other_trees_change_nothing(rng, dtype):
    texts, columns = [reference.random_tree(rng) for _ in range(100)], normal_columns(3000)
    alone = [evaluate([text], columns, dtype, threads=1)[0] for text in texts]
    np.testing.assert_array_equal(evaluate(texts, columns, dtype, threads=8), alone)


def test_a_lag_blanks_its_rows_even_in_a_branch_not_taken():
    found = evaluate(["2*x[-1]", "(if 1 x x[-2])", "x[-9]", "x"], {"x": [1, 2, 3]})
    np.testing.assert_array_equal(found, [[nan, 2, 4], [nan, nan, 3], [nan] * 3, [1, 2, 3]])


@pytest.mark.parametrize(
    "table",
    [
        np.asfortranarray(TABLE),
        TABLE.repeat(2, axis=0)[::2],
        np.broadcast_to(TABLE, TABLE.shape),
        *(TABLE.astype(dtype) for dtype in (int, np.uint8, np.float32, bool, ">f8", object)),
        np.frombuffer(b"\0" + TABLE.T.tobytes(), offset=1).reshape(2, 4).T,
        np.rec.fromarrays(TABLE.T, names="x0,x1"),
        TABLE.tolist(),
        pd.DataFrame(TABLE),
        pd.DataFrame({"x1": TABLE[:, 1], "note": "text", "x0": TABLE[:, 0]}, index=[3, 1, 2, 0]),
        pd.DataFrame(TABLE).astype("Int64"),
        pa.table({"x0": TABLE[:, 0], "x1": TABLE[:, 1]}),
    ],
)
def test_any_kind_of_table(table):
    assert evaluate(["(- x0 2*x1)"], table).tolist() == [[1, -2, -1, 1]]


def test_missing_values_are_nan():
    for column in ([1, None], pd.array([1, None], "Int64"), np.ma.array([1, 2], mask=[0, 1])):
        np.testing.assert_array_equal(evaluate(["x"], {"x": column}), [[1, nan]])


def test_empty_inputs_and_generators():
    assert evaluate([], TABLE).shape == (0, 4)
    assert evaluate(["x0"], TABLE[:0]).shape == evaluate(["x0"], TABLE[:0], bool).shape == (1, 0)
    assert evaluate((Tree.parse(t) for t in "12"), np.empty((1, 0))).tolist() == [[1], [2]]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((["z"], TABLE), "'z', but the columns are 'x0', 'x1'"),
        (("x0", TABLE), "put a single tree in a list"),
        (([1], TABLE), "a Tree or its text, not int"),
        ((["x0", "(x0"], TABLE), "tree 1: "),
        ((["x0"], TABLE[0]), "reshape"),
        ((["x0"], TABLE, int), "dtype must be float64, float32 or bool"),
        ((["(+ x0 x1)"], TABLE, bool), "arithmetic"),
        ((["2*x0"], TABLE, bool), "arithmetic"),
        ((["x0"], 2 * TABLE, bool), "column 'x0', row 0: 2.0 is not 0, 1"),
        ((["x"], {"x": [1, "a"]}), "column 'x', row 1: 'a' is not a number"),
        ((["x"], {"x": ["2020_01"]}), "'2020_01' is not a number"),
        ((["x"], {"x": [1j]}), "complex128"),
        ((["x"], {"x": pd.date_range("2020", periods=2)}), "datetime64"),
        ((["x"], {"x": 1.0}), "must be a sequence"),
        ((["x"], {"x": [1], "y": [1, 2]}), "'x' has 1, 'y' has 2"),
        ((["x"], pd.DataFrame(TABLE, columns=["x", "x"])), "two columns are named 'x'"),
    ],
)
def test_bad_input(arguments, message):
    with pytest.raises((ValueError, TypeError), match=message):
        evaluate(*arguments)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("threads", [1, 3])
def test_a_tall_table_gives_what_its_pieces_give(dtype, threads):
    X = np.random.default_rng(0).normal(size=(300_001, 3)).astype(dtype)[::-1]
    trees = [Tree.from_infix(text) for text in ("x0*sin(x1) - x2", "x1", "2.5", "x0[-700] + x2")]
    outputs = evaluate(trees, X, dtype, threads=threads)
    pieces = [evaluate(trees[:3], piece.copy("F"), dtype) for piece in np.array_split(X, 7)]
    np.testing.assert_array_equal(outputs[:3], np.hstack(pieces))
    np.testing.assert_array_equal(outputs[3], np.r_[[nan] * 700, X[:-700, 0] + X[700:, 2]])


def test_columns_of_a_packed_record_array():
    table = np.array([(1, 2.5), (3, 4.5)], [("a", "i1"), ("b", "f8")])
    assert evaluate(["(+ a b)"], table).tolist() == [[3.5, 7.5]]


def test_whole_powers_in_single_precision_are_rounded_doubles():
    rng = np.random.default_rng(0)
    bases = np.r_[rng.normal(0, 3, 2000), 0.0, -0.0, np.inf, -np.inf, nan, 1e30, 1e-30]
    X = np.c_[np.tile(bases, 70), np.repeat(np.arange(-3, 67), len(bases))].astype(np.float32)
    with np.errstate(all="ignore"):
        exact = np.power(*X.T.astype(float)).astype(np.float32)
    np.testing.assert_allclose(evaluate(["(pow x0 x1)"], X, np.float32)[0], exact, 1.2e-7, 2e-45)
