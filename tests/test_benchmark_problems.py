import hashlib
import pickle

import numpy as np
import pytest
from numpy import cos, log, sin

from gpmark import datasets, evolve, problems

# The target, and the rows and range of the training and then the test inputs.
NGUYEN = (20, -1, 1), (1000, -1, 1)
NGUYEN_XY = (100, 0, 1), (1000, 0, 1)
EXPECTED = {
    "nguyen-1": (lambda x: np.polyval([1] * 3 + [0], x), *NGUYEN),
    "nguyen-2": (lambda x: np.polyval([1] * 4 + [0], x), *NGUYEN),
    "nguyen-3": (lambda x: np.polyval([1] * 5 + [0], x), *NGUYEN),
    "nguyen-4": (lambda x: np.polyval([1] * 6 + [0], x), *NGUYEN),
    "nguyen-5": (lambda x: sin(x * x) * cos(x) - 1, *NGUYEN),
    "nguyen-6": (lambda x: sin(x) + sin(x + x * x), *NGUYEN),
    "nguyen-7": (lambda x: log((x + 1) * (x * x + 1)), (20, 0, 2), (1000, 0, 2)),
    "nguyen-8": (lambda x: x**0.5, (20, 0, 4), (1000, 0, 4)),
    "nguyen-9": (lambda x, y: sin(x) + sin(y * y), *NGUYEN_XY),
    "nguyen-10": (lambda x, y: sin(x + y) + sin(x - y), *NGUYEN_XY),
    "nguyen-11": (lambda x, y: x**y, *NGUYEN_XY),
    "nguyen-12": (lambda x, y: x**4 - x**3 + y * y / 2 - y, *NGUYEN_XY),
    "keijzer-6": (lambda x: [sum(1 / np.arange(1, n + 1)) for n in x], (50, 1, 50), (120, 1, 120)),
    "korns-12": (lambda *x: 2 - 2.1 * cos(9.8 * x[0]) * sin(1.3 * x[4]), *[(10_000, -50, 50)] * 2),
    "vladislavleva-4": (
        lambda *x: 10 / (5 + sum((column - 3) ** 2 for column in x)),
        (1024, 0.05, 6.05),
        (5000, -0.25, 6.35),
    ),
    "pagie-1": (lambda x, y: 1 / (1 + x**-4) + 1 / (1 + y**-4), (676, -5, 5), (1000, -5, 5)),
}


@pytest.mark.parametrize("name", EXPECTED)
def test_targets_and_sampling(name):
    problem, (target, *samplings) = problems.get(name), EXPECTED[name]
    for (X, y), (rows, low, high) in zip(
        (problem.cases(1), problem.test_cases(1)), samplings, strict=True
    ):
        np.testing.assert_allclose(y, target(*X.values()), rtol=1e-9, atol=1e-12)
        for column in X.values():
            assert len(column) == rows
            assert low <= column.min() < low + (high - low) / 4
            assert high - (high - low) / 4 < column.max() <= high
    assert eval(repr(problem)) == pickle.loads(pickle.dumps(problem)) == problem


def test_the_seed_draws_the_rows():
    problem = problems.get("nguyen-6")
    (X, y), other, test = problem.cases(1), problem.cases(2), problem.test_cases(1)
    assert (X["x"][0], y[0]) == (0.39806909487367137, 0.9158805526901467)
    assert not set(X["x"]) & {*other.X["x"], *test.X["x"]}


def test_the_rows_are_those_of_the_first_release_to_the_last_bit():
    digest = hashlib.sha256()
    for problem in map(problems.get, sorted(EXPECTED)):
        for X, y in (problem.cases(0), problem.test_cases(2**64 - 1)):
            digest.update(np.array([*X.values(), y], "<f8").tobytes())
    assert digest.hexdigest()[:16] == "bb71fb446ad440bf"


def test_the_example_tables_are_those_of_the_first_release():
    names = "braking", "bends", "oven"
    text = "".join(datasets.load(name).to_csv(lineterminator="\n") for name in names)
    assert hashlib.sha256(text.encode()).hexdigest()[:16] == "cb0092778c572d16"


def test_a_run_uses_its_seed_and_is_scored_on_the_test_rows():
    problem = problems.get("nguyen-1")
    result = evolve(problem, seed=2**63 - 1, max_generations=2)
    assert result.fitness == problem.fitness([result.best], result.seed)[0]
    assert result.test_fitness != result.fitness
    assert problem.test_fitness("(+ x (* x (+ x (* x x))))") == pytest.approx(1)
