import pickle
from math import inf, nan

import numpy as np
import pandas as pd
import pytest
import reference

from gpmark import evolve, problems

X = np.random.default_rng(0).uniform(1, 2, size=(300, 2))
Y = X[:, 0] * X[:, 1] + 0.1 * X[:, 0]
TREES = ["x0", "(* x0 x1)", "(sin 2*x1)"]


@pytest.mark.parametrize(("inputs", "address_bits"), [(3, 1), (6, 2), (11, 3)])
def test_a_multiplexer_picks_the_addressed_bit(inputs, address_bits):
    columns, target = problems.multiplexer(inputs).cases()
    assert len(set(zip(*columns.values(), strict=True))) == len(target) == 2**inputs
    address = sum(columns[f"a{bit}"] * 2**bit for bit in range(address_bits))
    assert list(target) == [columns[f"d{line}"][row] for row, line in enumerate(address)]


@pytest.mark.parametrize("inputs", [1, 5, 7])
def test_parity_is_even(inputs):
    columns, target = problems.get(f"parity-{inputs}").cases()
    assert len(set(zip(*columns.values(), strict=True))) == 2**inputs
    assert list(target) == list(sum(columns.values()) % 2 == 0)


@pytest.mark.parametrize(
    ("name", "functions"), [("mux-6", "and or not if"), ("parity-3", "and or nand nor")]
)
def test_boolean_fitness_is_the_share_correct(rng, name, functions):
    columns, target = problems.get(name).cases()
    texts = [
        reference.random_tree(rng, functions.split(), list(columns), 3, False) for _ in range(30)
    ]
    expected = [np.mean(reference.evaluate(text, columns) == target) for text in texts]
    assert list(problems.get(name).fitness(texts)) == expected


def test_the_quartic_draws_its_points_from_the_seed():
    (columns, target), other = problems.quartic().cases(1), problems.quartic().cases(2)
    x = columns["x"]
    assert len(set(x) - set(other.X["x"])) == 20
    assert -1 <= x.min() < 0 < x.max() <= 1
    np.testing.assert_allclose(target, 4 * x**4 + 3 * x**3 + 2 * x**2 + x)


def test_quartic_fitness_forgives_small_errors_and_caps_huge_ones():
    exact = "(* x (+ 1 (* x (+ 2 (* x (+ 3 4*x))))))"
    texts = [f"(+ {exact} {term})" for term in (0.009, 0.5, 1e20, "(- (exp 1000) (exp 1000))")]
    np.testing.assert_allclose(problems.quartic().fitness(texts), [1, 1 / 11, 5e-17, 5e-17])


def test_a_partial_truth_table_is_solved():
    table = pd.DataFrame({"rain": [0, 0, 1], "wet grass": [False, True, True]})
    result = evolve(problems.truth_table(table, [1, 0, 1], functions="NAND"), "standard", seed=0)
    assert reference.evaluate(result.best, table) == [1, 0, 1]


def test_regression_fitness():
    columns = {"x0": X[:, 0], "x1": X[:, 1]}
    losses = [np.mean((reference.evaluate(t, columns) - Y) ** 2) / Y.var() for t in TREES]
    problem = problems.regression(X, pd.Series(Y, index=range(300, 0, -1)))
    np.testing.assert_allclose(problem.fitness(TREES), 1 / (1 + np.array(losses)))
    assert list(problem.fitness(["(log (- x0 1.01))", "(/ x0 0)"])) == [0, 0]


@pytest.mark.parametrize(("scale", "shift"), [(1e20, 0), (1e-20, 0), (1e200, 0), (1, 1e9)])
def test_fitness_does_not_depend_on_units(scale, shift):
    scaled = problems.regression(X, Y * scale + shift)
    np.testing.assert_allclose(
        scaled.fitness([f"(+ {shift} (* {scale} {text}))" for text in TREES]),
        problems.regression(X, Y).fitness(TREES),
        rtol=1e-6,
    )


def test_weights_drop_and_repeat_rows():
    corrupt, rows = np.vstack([[nan, 1], [inf, 1], X[:3]]), [0, 1, 1, 2]
    weighted = problems.regression(corrupt, [1e300, nan, *Y[:3]], sample_weight=[0, 0, 1, 2, 1])
    repeated = problems.regression(X[rows], Y[rows])
    np.testing.assert_allclose(weighted.fitness(TREES), repeated.fitness(TREES))


@pytest.mark.parametrize("rows", [1, 3])
def test_a_constant_target_has_variance_one(rows):
    problem = problems.regression(np.ones((rows, 1)), [5] * rows)
    np.testing.assert_allclose(problem.fitness(["5", "3"]), [1, 0.2])
    assert evolve(problem, "density-fitness", seed=0, max_generations=100).solved


def test_tolerance_decides_what_is_solved():
    def solved(tolerance):
        problem = problems.regression(X, Y, tolerance=tolerance)
        return evolve(problem, initial=["(* x0 x1)"], seed=0, max_generations=0).solved

    assert solved(0.1)
    assert not solved(1e-6)


def test_test_rows_are_matched_by_name_and_never_searched():
    train, test = {"a": X[:9, 0], "b": X[:9, 1]}, ({"b": X[9:, 1], "a": X[9:, 0]}, Y[9:])
    plain, tested = (
        evolve(problems.regression(train, Y[:9], test=rows), seed=0, max_generations=3)
        for rows in (None, test)
    )
    assert (plain.best, plain.test_fitness) == (tested.best, None)
    assert tested.test_fitness == problems.regression(*test).fitness([tested.best])[0]


def test_constants_and_coefficients_come_from_their_ranges():
    def numbers(kind, **options):
        trees = evolve(problems.regression(X, Y, **options), seed=0, max_generations=0).population
        return {node.number for tree in trees[:50] for node in tree.nodes if node.kind == kind}

    assert numbers("constant", constants=None) == set()
    assert numbers("variable") == {1}
    for drawn in (numbers("constant", constants=(2, 3)), numbers("variable", coefficients=(2, 3))):
        assert 2 <= min(drawn) < 2.5 < max(drawn) <= 3


def test_a_problem_keeps_its_own_copy_and_pickles():
    table, target = np.asfortranarray(X), Y.copy()
    problem = problems.regression(table, target)
    table[:], target[:] = 0, 0
    loaded = pickle.loads(pickle.dumps(problem))
    assert list(loaded.fitness(TREES)) == list(problems.regression(X, Y).fitness(TREES))
    assert "300 rows by 2 columns" in repr(loaded)
    assert eval(repr(problems.parity(3))) == pickle.loads(pickle.dumps(problems.parity(3)))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"X": {"a": [1, nan, 3]}}, "column 'a', row 1: NaN is not a finite"),
        ({"X": {"a": [1, 2, "n/a"]}}, "column 'a', row 2: 'n/a' is not a number"),
        ({"X": np.empty((0, 1)), "y": []}, "no rows"),
        ({"y": [1, 2, inf]}, "the target, row 2: inf"),
        ({"y": [1, 2]}, "3 rows, but the target has length 2"),
        ({"y": np.ones((3, 2, 2))}, "one value in each row"),
        ({"sample_weight": [1, -1, 1]}, "sample_weight, row 1"),
        ({"sample_weight": [0, 0, 0]}, "every sample_weight is zero"),
        ({"functions": ""}, "function set is empty; the functions are"),
        ({"functions": "+ sine"}, 'unknown function "sine"; the functions are'),
        ({"functions": "+,+"}, "twice"),
        ({"constants": (2, 1)}, "finite range from low to high"),
        ({"constants": (0, inf)}, "finite range from low to high"),
        ({"constants": 5}, "constants must be a range"),
        ({"tolerance": -1}, "tolerance must be at least 0"),
        ({"test": X}, "a pair"),
        ({"test": (X[:3, :1], Y[:3])}, "the test columns are"),
        ({"test": (X[:3], [1, nan, 1])}, "in the test rows: the target, row 1"),
    ],
)
def test_bad_regression(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        problems.regression(**{"X": X[:3], "y": Y[:3]} | options)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: problems.get("parity5"), "the problems are"),
        (lambda: problems.get("mux-37"), "one of 3, 6, 11, 20"),
        (lambda: problems.parity(40), "at most 24"),
        (lambda: problems.parity(0), "at least 1"),
        (lambda: problems.truth_table([[0], [2]], [0, 1]), "column 'x0', row 1"),
        (lambda: problems.truth_table([[0], [1]], [0]), "outputs has length 1"),
        (lambda: problems.truth_table([[0], [1]], [0, 1], functions="+"), "arithmetic"),
        (lambda: problems.truth_table(np.empty((0, 1)), []), "no rows"),
    ],
)
def test_bad_boolean_problems(make, message):
    with pytest.raises(ValueError, match=message):
        make()
